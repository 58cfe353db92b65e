//! A slow runtime helper runs on most iterations of a hot loop.

use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity, sum};
use super::{Kind, Severity, forced_frames};
use crate::model::figures::count;
use crate::model::{EventId, FastSet, labels};

const OPS_PER_CALL: f64 = 100.0;
/// The guessed cost of the calls, against the work of the whole run.
const SHARE_OF_WORK: [f64; 3] = [0.15, 0.3, f64::INFINITY];
const HOT_SHARE: f64 = 0.05;
const FEWEST_CALLS: u64 = 100_000;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let is_hot = |owner| context.share_of_work(context.loops[owner].work as f64) >= HOT_SHARE;
    let ops = profile
        .traces
        .iter()
        .filter(|trace| is_hot(trace.owner))
        .flat_map(|trace| trace.op_events());
    // An unknown helper in a library is likely what that library is there to call.
    let calls = ops.filter(|&op| match context.slow_call(op) {
        None | Some(forced_frames::TOPIC) => false,
        Some("") => !context.is_in_library(op),
        Some(_) => true,
    });
    let sites = grouped_by(calls, |&op| {
        (profile.loop_of(&profile.events[op]), context.line(op), profile.events[op].label)
    });
    let frequent = sites.into_iter().filter(|((owner, ..), calls)| {
        let iterations = owner.and_then(|owner| profile.loops[owner].iterations);
        iterations.is_some_and(|all| {
            sum(calls.iter().map(|&call| context.executions(call))) > all.estimate / 2
        })
    });
    let cause = |&op: &EventId| {
        (
            context.line(op).map(|line| profile.groups[line].function),
            profile.slow_calls[&profile.events[op].label],
        )
    };
    let causes = grouped_by(frequent.flat_map(|(_, calls)| calls), cause);
    causes
        .into_iter()
        .filter_map(|((_, topic), calls)| draft(context, profile.text(topic), calls))
        .collect()
}

fn draft(context: &Context, topic: &str, mut calls: Vec<EventId>) -> Option<Draft> {
    let executions = sum(calls.iter().map(|&call| context.executions(call)));
    let cost = executions as f64 * OPS_PER_CALL;
    let severity = severity(context.share_of_work(cost), SHARE_OF_WORK)
        .filter(|_| executions >= FEWEST_CALLS)?;
    calls.sort_by_key(|&call| std::cmp::Reverse(context.executions(call)));
    let is_actionable = !context.is_in_library(calls[0])
        && calls.iter().any(|&call| context.label(call) != labels::INDIRECT_CALL);
    let severity = if is_actionable { severity } else { Severity::Info };
    let callees: FastSet<&str> = calls.iter().map(|&call| context.label(call)).collect();
    let callees = callees.into_iter().take(4).collect::<Vec<_>>().join(", ");
    let what = match topic {
        "" => "a helper that the JIT cannot see into".to_owned(),
        _ => format!("helpers for {topic}"),
    };
    let message = format!(
        "Most iterations of a hot loop call {what}: {} calls ({callees})",
        count(executions)
    );
    Some(Draft {
        lines: ranked(calls.iter().map(|&call| (context.line(call), context.executions(call)))),
        evidence: vec![("calls", executions as f64)],
        topic: topic.to_owned(),
        ..Draft::new(Kind::CostlyCall, severity, calls[0], message, Cost::Ops(cost))
    })
}
