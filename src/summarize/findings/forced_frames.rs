//! Frames that compiled code had optimized away are built at a high rate.

use super::Kind;
use super::draft::{Context, Cost, Draft, ranked, severity};
use crate::model::figures::count;
use crate::model::{Category, EventId, RunId, labels};

const PER_SECOND: [f64; 3] = [50_000.0, 100_000.0, f64::INFINITY];
const FEWEST: u64 = 20_000;
const OPS_PER_FRAME: f64 = 2000.0;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let runs = context.view.profile.runs.ids().filter(|_| !context.view.filter.has_window());
    runs.filter_map(|run| draft(context, run)).collect()
}

fn draft(context: &Context, run: RunId) -> Option<Draft> {
    let forced = context.view.profile.runs[run].forced_frames.filter(|&forced| forced >= FEWEST)?;
    let rate = forced as f64 / context.nanoseconds(run)? * 1e9;
    let severity = severity(rate, PER_SECOND)?;
    let suspects = suspects(context, run);
    let &(anchor, _) = suspects.iter().max_by_key(|&&(_, count)| count)?;
    let message = format!(
        "Compiled code has to build {} frames a second that it had optimized away",
        count(rate as u64)
    );
    Some(Draft {
        lines: ranked(suspects.iter().map(|&(event, count)| (context.line(event), count))),
        details: vec!["The log counts them without saying where. This is where exceptions or calls most often cross compiled code.".to_owned()],
        evidence: vec![("forced_frames", forced as f64), ("per_second", rate.round())],
        ..Draft::new(Kind::ForcedFrames, severity, anchor, message, Cost::Ops(forced as f64 * OPS_PER_FRAME))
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
    profile
        .events
        .ids()
        .filter(|&id| is_guard(id, &[labels::FRAME_FORCING]))
        .map(|id| (id, context.executions(id)))
        .collect()
}
