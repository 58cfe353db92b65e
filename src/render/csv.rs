//! Rows as CSV. An unknown value is an empty cell.

use std::io::{self, Write};

use serde_json::Value;

use super::batches;
use super::columns::{Row, cell, columns};
use super::printable;

/// Writes a header and a line a row.
pub fn csv<R: Row>(mut out: impl Write, rows: impl IntoIterator<Item = R>) -> io::Result<()> {
    let mut rows = rows.into_iter().peekable();
    let columns = columns::<R>(rows.peek().map(serde_json::to_value).transpose()?.as_ref());
    // Names of columns need no quotes.
    writeln!(out, "{}", columns.join(","))?;
    batches::write(&mut out, rows, b"", |rows| {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in rows {
            let row = serde_json::to_value(row)?;
            writer.write_record(columns.iter().map(|column| inert(cell(&row, column))))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    })?;
    out.flush()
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
