//! One JSON object: `rows`, whatever the command adds, `problems` and `notes`.
//!
//! `docs/output.md` lists the fields. Bytes of a log that are not UTF-8 appear as U+FFFD.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::batches;
use super::escape::{is_plain, json_escaped};
use crate::Problem;

#[derive(Serialize)]
struct AfterRows<'a, B> {
    #[serde(flatten)]
    beside: B,
    problems: &'a [Problem],
    notes: &'a [String],
}

/// Also escapes the control characters that JSON allows, since it is often read in a terminal.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(json_escaped(fragment).as_bytes())
    }
}

pub(super) fn write(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, TerminalSafe))?)
}

/// Writes `rows`, the fields of `beside` (or `()`), `problems` and `notes` as one object.
pub fn json(
    mut out: impl Write,
    rows: impl IntoIterator<Item: Serialize + Sync>,
    beside: impl Serialize,
    problems: &[Problem],
    notes: &[String],
) -> io::Result<()> {
    out.write_all(b"{\"rows\":[")?;
    batches::write(&mut out, rows.into_iter(), b",", append_rows)?;
    let mut rest = Vec::new();
    write(&mut rest, &AfterRows { beside, problems, notes })?;
    out.write_all(b"],")?;
    out.write_all(&rest[1..])?;
    writeln!(out)
}

/// Appends the rows with commas between them.
fn append_rows(rows: &[impl Serialize], bytes: &mut Vec<u8>) -> io::Result<()> {
    for row in rows {
        serde_json::to_writer(&mut *bytes, row)?;
        bytes.push(b',');
    }
    bytes.pop();
    // One look at all of it is much quicker than one at each name and value.
    if !is_plain(bytes) {
        *bytes = json_escaped(&String::from_utf8_lossy(bytes)).into_owned().into();
    }
    Ok(())
}
