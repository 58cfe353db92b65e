//! Garbage collection takes much of the run.

use super::Kind;
use super::draft::{Context, Cost, Draft, ranked, severity, sum};
use super::never_warm::SHORTEST_RUN;
use crate::model::figures::{grouped, percent};
use crate::model::{Category, EventId, RunId};

const SHARE_OF_RUN: [f64; 3] = [0.12, 0.15, 0.5];

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let long_runs = context
        .view
        .profile
        .runs
        .ids()
        .filter(|&run| context.nanoseconds(run) >= Some(SHORTEST_RUN));
    long_runs.filter_map(|run| draft(context, run)).collect()
}

fn draft(context: &Context, run: RunId) -> Option<Draft> {
    let (view, profile) = (&context.view, context.view.profile);
    let collections: Vec<EventId> = context.collections(run).collect();
    let nanoseconds = sum(collections.iter().filter_map(|&id| view.timing.own(id))) as f64;
    let share = nanoseconds / context.nanoseconds(run)?;
    let severity = severity(share, SHARE_OF_RUN)?;
    let has_file = |id| context.line(id).is_some_and(|line| profile.frames[line].file.is_some());
    let allocations = context
        .ops_of(run)
        .filter(|&id| profile.events[id].category == Category::Alloc && has_file(id));
    let lines = ranked(
        allocations
            .map(|id| (context.line(id), context.executions(id)))
            .filter(|&(_, count)| count > 0),
    );
    // Samples miss the short collections, and so give no count.
    let count = (!profile.events[*collections.first()?].is_sampled()).then_some(collections.len());
    let counted = count.map(|count| format!(", in {} collections", grouped(count as u64)));
    let message = format!("GC takes {} of the run{}", percent(share), counted.unwrap_or_default());
    let detail =
        "The log does not say whose objects survive. This is where compiled code allocates most.";
    Some(Draft {
        details: lines.first().map(|_| detail.to_owned()).into_iter().collect(),
        lines,
        evidence: [("share_of_run", share)]
            .into_iter()
            .chain(count.map(|count| ("collections", count as f64)))
            .collect(),
        ..Draft::new(
            Kind::GcHeavy,
            severity,
            *collections.first()?,
            message,
            Cost::Nanoseconds(nanoseconds),
        )
    })
}
