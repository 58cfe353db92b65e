//! One JSON object: `rows`, whatever the command adds, `problems` and `notes`.
//!
//! `docs/output.md` lists the fields. Bytes of a log that are not UTF-8 appear as U+FFFD.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::batches;
use super::escape::is_unsafe;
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
        write_escaped(out, fragment)
    }
}

/// Writes JSON text, with the control characters that JSON allows as escapes.
pub(super) fn write_escaped(out: &mut (impl Write + ?Sized), json: &str) -> io::Result<()> {
    let mut done = 0;
    if json.bytes().any(|byte| byte >= 0x7f) {
        for (at, character) in json.char_indices().filter(|&(_, it)| it >= ' ' && is_unsafe(it)) {
            write!(out, "{}\\u{:04x}", &json[done..at], u32::from(character))?;
            done = at + character.len_utf8();
        }
    }
    out.write_all(&json.as_bytes()[done..])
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
    batches::write(&mut out, rows.into_iter(), b",", |rows| unwrapped(rows))?;
    out.write_all(b"],")?;
    out.write_all(&unwrapped(AfterRows { beside, problems, notes })?)?;
    writeln!(out, "}}")
}

/// The JSON of an array or object, without its outer brackets.
fn unwrapped(value: impl Serialize) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut text, TerminalSafe))?;
    text.pop();
    text.remove(0);
    Ok(text)
}
