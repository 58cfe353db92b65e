//! Measures as the cells of a table.

pub(super) use crate::model::figures::*;
use crate::{Measures, Unit};

/// Marks a lower bound with `≥`, and an estimated split with `~`.
pub(super) fn marked(text: String, measures: &Measures) -> String {
    let mark = if measures.lower_bound {
        "≥"
    } else if measures.estimated {
        "~"
    } else {
        ""
    };
    format!("{mark}{text}")
}

pub(super) fn executions(measures: &Measures) -> Option<String> {
    measures.executions.map(|executions| marked(count(executions), measures))
}

pub(super) fn work(measures: &Measures) -> Option<String> {
    measures.work.map(|work| marked(count(work), measures))
}

/// Self time, in whichever unit it has.
pub(super) fn time(measures: &Measures) -> Option<String> {
    let in_seconds = measures.seconds.map(seconds);
    let others = [
        (measures.ticks, Unit::Ticks),
        (measures.samples.filter(|_| in_seconds.is_none()), Unit::Samples),
    ];
    let others = others.into_iter().filter_map(|(value, unit)| Some(amount(value? as f64, unit)));
    in_seconds.into_iter().chain(others).reduce(|first, second| format!("{first} + {second}"))
}
