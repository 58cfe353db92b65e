//! Writes rows in order while all cores format them, a batch at a time.

use std::io::{self, Write};

use rayon::prelude::*;

const ROWS_PER_TASK: usize = 512;
const ROWS_PER_BATCH: usize = 16 * ROWS_PER_TASK;

/// `format` turns some neighbouring rows into bytes. `separator` goes between two such pieces.
pub(super) fn write<R: Sync>(
    out: &mut impl Write,
    mut rows: impl Iterator<Item = R>,
    separator: &[u8],
    format: impl Fn(&[R]) -> io::Result<Vec<u8>> + Sync + Send,
) -> io::Result<()> {
    let mut before: &[u8] = b"";
    loop {
        let batch: Vec<R> = rows.by_ref().take(ROWS_PER_BATCH).collect();
        for piece in batch.par_chunks(ROWS_PER_TASK).map(&format).collect::<io::Result<Vec<_>>>()? {
            out.write_all(std::mem::replace(&mut before, separator))?;
            out.write_all(&piece)?;
        }
        if batch.len() < ROWS_PER_BATCH {
            return Ok(());
        }
    }
}
