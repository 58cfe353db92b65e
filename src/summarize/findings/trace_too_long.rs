//! A hot path lost its inlining, and now pays for a real call each time.

use super::Kind;
use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity, sum};
use crate::model::figures::{count, plural};
use crate::model::{FastSet, LoopId, LoopKind};

/// Building a frame, boxing the arguments and taking both apart again.
const OPS_PER_CALL: f64 = 60.0;
const SHARE_OF_WORK: [f64; 3] = [0.05, 0.1, f64::INFINITY];
const FEWEST_CALLS: u64 = 100_000;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let function =
        |owner: LoopId| profile.loops[owner].frame.map(|frame| profile.groups[frame].function);
    // No limit is high enough to inline a recursion.
    let recursive: FastSet<_> = profile
        .transfers
        .iter()
        .filter(|call| !call.is_jump && profile.loops[call.target].kind == LoopKind::Entry)
        .filter_map(|call| {
            let caller = function(profile.loop_of(&profile.events[call.event])?);
            caller.filter(|_| caller == function(call.target))
        })
        .collect();
    let lost: FastSet<_> = profile
        .lost_inlining
        .iter()
        .filter(|it| !recursive.contains(&profile.groups[it.function].function))
        .map(|it| (profile.events[it.event].run, profile.groups[it.function].function))
        .collect();
    let entries =
        profile.loops.entries().filter(|(_, owner)| owner.kind == LoopKind::Entry).filter_map(
            |(id, owner)| {
                let frame = owner
                    .frame
                    .filter(|&frame| lost.contains(&(owner.run, profile.groups[frame].function)))?;
                Some((id, context.view.line_of(frame), context.view.entries(owner.root)?))
            },
        );
    // One deep chain of calls loses several of its functions in turn.
    let files = grouped_by(entries, |&(_, line, _)| profile.frames[line].file);
    let drafts = files.values().filter_map(|entries| {
        let calls = sum(entries.iter().map(|&(.., calls)| calls));
        let cost = calls as f64 * OPS_PER_CALL;
        let severity = severity(context.share_of_work(cost), SHARE_OF_WORK)
            .filter(|_| calls >= FEWEST_CALLS)?;
        let lines = ranked(entries.iter().map(|&(_, line, calls)| (Some(line), calls)));
        let &(busiest, ..) = entries.iter().max_by_key(|&&(.., calls)| calls)?;
        // The largest function goes first, and small ones that it calls may follow it.
        let notable = lines.iter().filter(|&&(_, own)| own >= calls / 1000).map(|&(line, _)| line);
        let run = profile.loops[busiest].run;
        let place =
            notable.min_by_key(|&line| lost.get_index_of(&(run, profile.groups[line].function)));
        let what = match lines[..] {
            [(only, _)] => format!("{} is", profile.text(profile.frames[only].name())),
            _ => format!("{} are", plural(Some(lines.len() as u64), "function")),
        };
        let message = format!(
            "A trace grew too long, so {what} no longer inlined: {} real calls",
            count(calls)
        );
        Some(Draft {
            evidence: vec![("calls", calls as f64), ("functions", lines.len() as f64)],
            lines,
            place,
            ..Draft::new(
                Kind::TraceTooLong,
                severity,
                context.first_op(busiest)?,
                message,
                Cost::Ops(cost),
            )
        })
    });
    drafts.collect()
}
