//! A growing string is copied on each iteration.
//!
//! The log has no lengths. A string is taken to be long when its loop runs long without a restart,
//! and when the collector runs about as often as long strings would make it.

use super::draft::{Context, Cost, Draft, NANOSECONDS_PER_OP, grouped_by, ranked, sum};
use super::{Kind, Severity};
use crate::model::figures::{count, grouped};
use crate::model::{CarriedCopy, FastMap, FastSet, RunId};

const FEWEST_COPIES: u64 = 2000;
const SHORTEST_STREAK: u64 = 500;
/// Short strings fill a nursery only after tens of thousands of copies.
const MOST_COPIES_PER_COLLECTION: u64 = 1000;
const FEWEST_COLLECTIONS: u64 = 10;
/// A loop with this much of the work can be blamed for the run's collections.
const DOMINANT_SHARE: f64 = 0.25;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let function =
        |copy: &&CarriedCopy| profile.top(copy.stack).map(|frame| profile.groups[frame].function);
    let causes =
        grouped_by(&profile.copies, |copy| (profile.events[copy.event].run, function(copy)));
    let mut gc: FastMap<RunId, (u64, u64)> = FastMap::default();
    let drafts = causes.iter().filter_map(|(&(run, _), copies)| {
        let times = || context.collections(run).map(|id| context.view.timing.own(id).unwrap_or(0));
        let (collections, time) =
            *gc.entry(run).or_insert_with(|| (times().count() as u64, sum(times())));
        let nanoseconds = context.nanoseconds(run).map_or(0, |_| time);
        draft(context, copies, profile.runs[run].holds.gc_time.then_some(collections), nanoseconds)
    });
    drafts.collect()
}

fn draft(
    context: &Context,
    copies: &[&CarriedCopy],
    collections: Option<u64>,
    gc_nanoseconds: u64,
) -> Option<Draft> {
    let profile = context.view.profile;
    let executions = sum(copies.iter().map(|copy| context.executions(copy.event)));
    let loops: FastSet<_> =
        copies.iter().filter_map(|copy| profile.loop_of(&profile.events[copy.event])).collect();
    let jumps = profile
        .transfers
        .iter()
        .filter(|it| it.is_jump && loops.contains(&it.target))
        .map(|it| context.executions(it.event));
    let starts = sum(loops
        .iter()
        .filter_map(|&owner| context.view.entries(profile.loops[owner].root))
        .chain(jumps));
    // Until its bridges are compiled, a loop is left and entered some hundred times without restarting.
    let streak = executions / starts.saturating_sub(1000).max(1);
    let share =
        context.share_of_work(sum(loops.iter().map(|&owner| context.loops[owner].work)) as f64);
    let is_long = match collections {
        Some(collections) => {
            collections >= FEWEST_COLLECTIONS.max(executions / MOST_COPIES_PER_COLLECTION)
                && (streak >= SHORTEST_STREAK || share >= DOMINANT_SHARE)
        }
        None => streak >= SHORTEST_STREAK,
    };
    if executions < FEWEST_COPIES || !is_long {
        return None;
    }
    let anchor = copies.iter().max_by_key(|copy| context.executions(copy.event))?.event;
    let message = format!("A growing string is copied whole {} times", count(executions));
    let evidence = [("copies", Some(executions)), ("collections", collections)];
    // The discarded strings are what the collector spends its time on.
    let copying = executions as f64 * streak.max(SHORTEST_STREAK) as f64 / 2.0 * NANOSECONDS_PER_OP;
    let cost = Cost::Nanoseconds(copying + gc_nanoseconds as f64);
    Some(Draft {
        lines: ranked(copies.iter().map(|copy| {
            (
                profile.top(copy.stack).map(|frame| context.view.line_of(frame)),
                context.executions(copy.event),
            )
        })),
        details: collections
            .map(|all| {
                format!("The run has {} collections, as long strings would cause.", grouped(all))
            })
            .into_iter()
            .collect(),
        evidence: evidence
            .into_iter()
            .filter_map(|(name, value)| Some((name, value? as f64)))
            .collect(),
        ..Draft::new(Kind::QuadraticCopy, Severity::Warning, anchor, message, cost)
    })
}
