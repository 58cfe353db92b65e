//! Rows as CSV. An unknown value is an empty cell.

use std::io::{self, Write};

use serde_json::Value;

use super::columns::{Row, cell, columns};
use super::printable;

/// Writes a header and a line a row.
pub fn csv<R: Row>(out: impl Write, rows: impl IntoIterator<Item = R>) -> io::Result<()> {
    let mut rows = rows.into_iter().map(serde_json::to_value).peekable();
    let columns = columns::<R>(rows.peek().and_then(|row| row.as_ref().ok()));
    let mut writer = csv::Writer::from_writer(out);
    let mut write = |cells: &mut dyn Iterator<Item = String>| {
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    };
    write(&mut columns.iter().cloned())?;
    for row in rows {
        let row = row?;
        write(&mut columns.iter().map(|column| inert(cell(&row, column))))?;
    }
    writer.flush()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(value: &Value) -> String {
    let text = plain(value);
    let is_formula = !value.is_number() && text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text }
}

fn plain(value: &Value) -> String {
    let join = |values: &mut dyn Iterator<Item = &Value>, separator| {
        values.map(plain).collect::<Vec<_>>().join(separator)
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text).into_owned(),
        Value::Array(items) => join(&mut items.iter(), " | "),
        Value::Object(fields) => {
            fields.get("text").map_or_else(|| join(&mut fields.values().rev(), " "), plain)
        }
        other => other.to_string(),
    }
}
