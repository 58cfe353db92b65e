//! Frames that compiled code had optimized away are built at a high rate.

use super::Kind;
use super::draft::{Context, Cost, Draft, ranked, severity, sum};
use crate::model::figures::count;
use crate::model::{Category, EventId, RunId, labels};

const PER_SECOND: [f64; 3] = [50_000.0, 100_000.0, f64::INFINITY];
const FEWEST: u64 = 20_000;
const OPS_PER_FRAME: f64 = 2000.0;
/// What the grammar calls the helpers that hand out a frame. The VM's own total leaves most of those out.
pub(super) const TOPIC: &str = "forced frames";
/// Such a frame is often built already, so it takes several requests to weigh as one forced frame.
const REQUESTS_PER_FRAME: u64 = 3;
const OPS_PER_REQUEST: f64 = 100.0;
const FEWEST_REQUESTS: u64 = 100_000;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let runs = context.view.profile.runs.ids().filter(|_| !context.view.filter.has_window());
    runs.filter_map(|run| draft(context, run)).collect()
}

fn draft(context: &Context, run: RunId) -> Option<Draft> {
    let profile = context.view.profile;
    let seconds = context.nanoseconds(run).filter(|&it| it > 0.0)? / 1e9;
    let counted = profile.runs[run].forced_frames.filter(|&forced| forced >= FEWEST).unwrap_or(0);
    let calls = context.ops_of(run).filter(|&id| context.slow_call(id) == Some(TOPIC));
    let calls: Vec<_> = calls.map(|id| (id, context.executions(id))).collect();
    let requests = sum(calls.iter().map(|&(_, count)| count));
    let weighed = if requests >= FEWEST_REQUESTS { requests / REQUESTS_PER_FRAME } else { 0 };
    let severity = severity(counted.max(weighed) as f64 / seconds, PER_SECOND)?;
    let (forced, ops, suspects, detail) = if weighed > counted {
        (
            requests,
            OPS_PER_REQUEST,
            calls,
            "An exception that leaves a function forces its frame and its caller's, so look at what these functions raise.",
        )
    } else {
        (
            counted,
            OPS_PER_FRAME,
            suspects(context, run),
            "The log counts them without saying where. These lines are the likeliest.",
        )
    };
    let rate = forced as f64 / seconds;
    let &(anchor, _) = suspects.iter().max_by_key(|&&(_, count)| count)?;
    let message = format!(
        "Compiled code forces {} frames a second, which it could otherwise optimize away",
        count(rate as u64)
    );
    Some(Draft {
        lines: ranked(suspects.iter().map(|&(event, count)| (context.line(event), count))),
        details: vec![detail.to_owned()],
        evidence: vec![("forced_frames", forced as f64), ("per_second", rate.round())],
        ..Draft::new(Kind::ForcedFrames, severity, anchor, message, Cost::Ops(forced as f64 * ops))
    })
}

/// Guards that an exception or a forced frame fails; with none, the guards after calls that can force one.
fn suspects(context: &Context, run: RunId) -> Vec<(EventId, u64)> {
    let profile = context.view.profile;
    let is_guard = |id: EventId, labels: &[&str]| {
        profile.events[id].run == run
            && profile.events[id].category == Category::Guard
            && labels.contains(&context.label(id))
    };
    let bridged = profile
        .traces
        .entries()
        .filter_map(|(id, trace)| Some((trace.guard?, context.view.entries(id)?)));
    let failing: Vec<_> = bridged
        .filter(|&(guard, count)| {
            count >= FEWEST / 10 && is_guard(guard, &[labels::EXCEPTION, labels::FRAME_FORCING])
        })
        .collect();
    if !failing.is_empty() {
        return failing;
    }
    context
        .ops_of(run)
        .filter(|&id| is_guard(id, &[labels::FRAME_FORCING]))
        .map(|id| (id, context.executions(id)))
        .collect()
}
