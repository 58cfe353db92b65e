//! Writes rows in order while all cores format them, a batch at a time.

use std::io::{self, Write};

use rayon::prelude::*;

const ROWS_PER_TASK: usize = 128;
const TASKS_PER_BATCH: usize = 32;

/// `format` appends the bytes of some neighbouring rows. `separator` goes between two such pieces.
pub(super) fn write<R: Sync>(
    out: &mut impl Write,
    rows: impl Iterator<Item = R>,
    separator: &[u8],
    format: impl Fn(&[R], &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let (mut rows, mut batch, mut next) = (rows.fuse(), Vec::new(), Vec::new());
    let (mut pieces, mut ready): (Vec<Vec<u8>>, Vec<Vec<u8>>) = Default::default();
    let mut before: &[u8] = b"";
    loop {
        pieces.resize_with(batch.len().div_ceil(ROWS_PER_TASK), Vec::new);
        let (tasks, mut formatted) = (batch.par_chunks(ROWS_PER_TASK).zip(&mut pieces), Ok(()));
        // Meanwhile this thread writes the batch before, and builds the rows of the one after.
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                formatted = tasks.with_max_len(1).try_for_each(|(rows, piece)| {
                    piece.clear();
                    format(rows, piece)
                });
            });
            next.clear();
            next.extend(rows.by_ref().take(ROWS_PER_TASK * TASKS_PER_BATCH));
            ready.iter().try_for_each(|piece| {
                out.write_all(std::mem::replace(&mut before, separator))?;
                out.write_all(piece)
            })
        })?;
        formatted?;
        if batch.is_empty() && next.is_empty() {
            return Ok(());
        }
        (batch, next, pieces, ready) = (next, batch, ready, pieces);
    }
}
