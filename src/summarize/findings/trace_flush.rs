//! All compiled code is thrown away at once.

use super::Kind;
use super::draft::{Context, Cost, Draft, grouped_by, severity, sum};
use crate::model::figures::plural;
use crate::model::{Invalidation, labels};

/// A program may ask for a flush or two. A full cache asks again and again.
const FLUSHES: [f64; 3] = [1.0, 3.0, 100.0];

/// Each loop is interpreted until it is hot again, and then traced.
const OPS_LOST_PER_LOOP: f64 = 2e6;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let flushes = profile.invalidations.iter().filter(|it| {
        it.loops > 0
            && context.label(it.event) == labels::FLUSH
            && context.view.timing.includes(it.event)
    });
    let runs = grouped_by(flushes, |it| profile.events[it.event].run);
    runs.values().filter_map(|flushes| draft(context, flushes)).collect()
}

fn draft(context: &Context, flushes: &[&Invalidation]) -> Option<Draft> {
    let (times, anchor) = (flushes.len() as u64, flushes.first()?.event);
    let loops = sum(flushes.iter().map(|flush| flush.loops));
    let message = format!(
        "All compiled code is thrown away {}, {} in all",
        plural(Some(times), "time"),
        plural(Some(loops), "loop")
    );
    let meaning = context.words(anchor).meaning(labels::FLUSH);
    let cost = Cost::Ops(loops as f64 * OPS_LOST_PER_LOOP);
    Some(Draft {
        details: meaning.map(|it| format!("This means that {it}.")).into_iter().collect(),
        evidence: vec![("flushes", times as f64), ("loops", loops as f64)],
        ..Draft::new(Kind::TraceFlush, severity(times as f64, FLUSHES)?, anchor, message, cost)
    })
}
