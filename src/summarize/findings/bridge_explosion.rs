//! A few branches are compiled in very many combinations.

use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity, sum};
use super::{Kind, Severity};
use crate::model::figures::grouped;
use crate::model::{Category, EventId, FastSet, LoopId, labels};

const BRIDGES: [f64; 3] = [24.0, 48.0, 400.0];
/// A long `if` chain has one bridge a branch. An explosion has many.
const FEWEST_BRIDGES_PER_BRANCH: usize = 4;
/// A bridge entered less often than this is cold.
const FEWEST_ENTRIES: u64 = 20;
const HOT_SHARE: f64 = 0.05;
/// Each path is interpreted for some hundred iterations, and then traced.
const OPS_LOST_PER_BRIDGE: f64 = 2e6;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let bridges = profile.traces.entries().filter_map(|(id, trace)| {
        let guard = trace.guard.filter(|&guard| {
            may_be_branch(context, guard) && context.view.timing.includes(guard)
        })?;
        let entries = context.view.entries(id);
        entries.is_none_or(|entries| entries >= FEWEST_ENTRIES).then_some((
            trace.owner,
            guard,
            entries,
        ))
    });
    let loops = grouped_by(bridges, |&(owner, ..)| owner);
    let drafts = loops.iter().filter_map(|(&owner, bridges)| draft(context, owner, bridges));
    // Loops that inline one function explode for one reason.
    let function =
        |draft: &Draft| draft.lines.first().map(|&(line, _)| profile.groups[line].function);
    grouped_by(drafts, function)
        .into_values()
        .filter_map(|all| all.into_iter().max_by_key(|draft| draft.severity))
        .collect()
}

fn may_be_branch(context: &Context, guard: EventId) -> bool {
    let (profile, event) = (context.view.profile, &context.view.profile.events[guard]);
    context.label(guard) == labels::BRANCH
        || (event.category == Category::Guard && profile.runs[event.run].guards_share_exits)
}

fn draft(
    context: &Context,
    owner: LoopId,
    bridges: &[(LoopId, EventId, Option<u64>)],
) -> Option<Draft> {
    let profile = context.view.profile;
    let branches: FastSet<_> =
        bridges.iter().map(|&(_, guard, _)| profile.events[guard].stack).collect();
    let severity = severity(bridges.len() as f64, BRIDGES)
        .filter(|_| bridges.len() >= branches.len() * FEWEST_BRIDGES_PER_BRANCH)?;
    let work = context.loops[owner]
        .executions
        .map(|_| context.share_of_work(context.loops[owner].work as f64));
    let severity = match work {
        Some(share) if share < HOT_SHARE / 2.0 => return None,
        Some(share) if share < HOT_SHARE => Severity::Info,
        _ => severity,
    };
    let lines = ranked(bridges.iter().map(|&(_, guard, _)| (context.line(guard), 1)));
    let message = format!(
        "{} branches in one loop are compiled as {} separate paths",
        branches.len(),
        grouped(bridges.len() as u64)
    );
    let entries = sum(bridges.iter().filter_map(|&(.., entries)| entries));
    let cost = Cost::Ops(bridges.len() as f64 * OPS_LOST_PER_BRIDGE + entries as f64 * 20.0);
    let &(_, anchor, _) = bridges
        .iter()
        .find(|&&(_, guard, _)| context.line(guard) == lines.first().map(|&(line, _)| line))?;
    Some(Draft {
        lines,
        evidence: vec![("bridges", bridges.len() as f64), ("branches", branches.len() as f64)],
        ..Draft::new(Kind::BridgeExplosion, severity, anchor, message, cost)
    })
}
