//! The flat columns of each kind of row: CSV's header, and what can be sorted by.

use std::cmp::Ordering;

use serde::Serialize;
use serde_json::Value;

use crate::{Category, Error, Result};

/// A row with flat columns.
pub trait Row: Serialize + Sync {
    /// Its JSON fields, separated by spaces. A dot reaches into an object; `location`, `measures`
    /// and `categories` each stand for several columns.
    const COLUMNS: &'static str;
}

macro_rules! rows {
    ($($row:ident: $columns:literal,)*) => {$(
        impl Row for crate::$row<'_> {
            const COLUMNS: &'static str = $columns;
        }
    )*};
}

rows! {
    LoopRow: "id run kind location bridges iterations iterations_min iterations_max work work_share lower_bound \
        compile_seconds compile_ticks run_seconds samples categories",
    EventRow: "label category arg arg_kind loop location track run measures total_seconds total_samples decision_work decision_seconds \
        decisions.kept decisions.removed decisions.bridged",
    ListedEvent: "run line category label loop location stack args measures decision.outcome decision.label decision.line",
    GuardRow: "label category location source measures failures failure_rate bridges loops chain",
    MapRow: "label location source attribute measures maps traffic megamorphic layouts",
    LineRow: "location source measures work_share guards bridges failures calls allocations aborts debug",
    TraceRow: "number parent depth line guard_category guard location entries measures work_share",
    Finding: "kind severity location source loop message details advice seconds impact",
    DiffRow: "subject name location source before after change status",
    TreeRow: "name depth self total self_share total_share category location",
    OpRow: "trace line text descr category label location source depth bridge executions seconds samples",
}

impl<R: Row> Row for &R {
    const COLUMNS: &'static str = R::COLUMNS;
}

const MEASURES: &str = "sites executions executions_min executions_max work occurrences recorded seconds ticks samples lower_bound estimated";

/// The columns of `R`, without those whose field `example` lacks.
pub(super) fn columns<R: Row>(example: Option<&Value>) -> Vec<String> {
    let within = |object: &str, fields: &str| {
        fields.split(' ').map(|field| format!("{object}.{field}")).collect::<Vec<_>>()
    };
    let expanded = R::COLUMNS.split_whitespace().flat_map(|name| match name {
        "location" => within(name, "function file line column first_line text"),
        "measures" => MEASURES.split(' ').map(str::to_owned).collect(),
        "categories" => {
            let of = |category: &Category| {
                within(&format!("{name}.{}", category.name()), "sites executions seconds")
            };
            Category::ALL.iter().flat_map(of).collect()
        }
        _ => vec![name.to_owned()],
    });
    let exists = |column: &String| {
        example.is_none_or(|row| {
            column.split('.').next().is_some_and(|field| row.get(field).is_some())
        })
    };
    expanded.filter(exists).collect()
}

pub(super) fn cell<'a>(row: &'a Value, column: &str) -> &'a Value {
    column.split('.').fold(row, |value, field| &value[field])
}

/// Sorts by a column: numbers from the largest, text from the first, and unknown values last.
pub fn sort<R: Row>(rows: Vec<R>, column: &str) -> Result<Vec<R>> {
    let value = |row: &R| serde_json::to_value(row).unwrap_or_default();
    let names = columns::<R>(rows.first().map(value).as_ref());
    let is_place = column == "location" && names.iter().any(|name| name == "location.file");
    if !is_place && !names.iter().any(|name| name == column) {
        let names: Vec<_> =
            names.into_iter().filter(|name| !name.starts_with("categories.")).collect();
        return Err(Error::Query(format!(
            "there is no column {column}; the columns are {}",
            names.join(", ")
        )));
    }
    let mut keyed: Vec<(Value, R)> =
        rows.into_iter().map(|row| (cell(&value(&row), column).clone(), row)).collect();
    keyed.sort_by(|(a, _), (b, _)| compare(a, b));
    Ok(keyed.into_iter().map(|(_, row)| row).collect())
}

fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            b.as_f64().partial_cmp(&a.as_f64()).unwrap_or(Ordering::Equal)
        }
        (Value::String(a), Value::String(b)) => {
            // Loop ids are numbers written as text.
            let numbers = |text: &str| {
                text.split([':', '.']).map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>()
            };
            (numbers(a).ok_or(a)).cmp(&numbers(b).ok_or(b))
        }
        (Value::Bool(a), Value::Bool(b)) => b.cmp(a),
        (Value::Array(a), Value::Array(b)) => b.len().cmp(&a.len()),
        (Value::Object(_), Value::Object(_)) => compare(&a["file"], &b["file"])
            .then(compare(&b["line"], &a["line"]))
            .then(compare(&a["text"], &b["text"])),
        _ => a.is_null().cmp(&b.is_null()),
    }
}
