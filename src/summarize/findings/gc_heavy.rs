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
    let message = format!(
        "GC takes {} of the run, in {} collections",
        percent(share),
        grouped(collections.len() as u64)
    );
    let detail =
        "The log does not say whose objects survive. This is where compiled code allocates most.";
    Some(Draft {
        details: lines.first().map(|_| detail.to_owned()).into_iter().collect(),
        lines,
        evidence: vec![("share_of_run", share), ("collections", collections.len() as f64)],
        ..Draft::new(
            Kind::GcHeavy,
            severity,
            *collections.first()?,
            message,
            Cost::Nanoseconds(nanoseconds),
        )
    })
}
