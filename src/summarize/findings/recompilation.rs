//! One location is compiled many times.

use super::Kind;
use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity, sum};
use crate::model::figures::grouped;
use crate::model::{Category, EventId, LoopId, RunId};

/// Long runs free idle code and compile it again, a few times each.
const COMPILATIONS: [f64; 3] = [10.0, 20.0, 500.0];

/// Each time, the code is first interpreted until it is hot again, and then traced.
const OPS_LOST_PER_COMPILATION: f64 = 2e6;

const NOT_THE_CAUSE: &str =
    "The log shows the line that suffers, not the one that makes that change.";

/// A place may cost its code once for each map or type that it learns, in each tier.
const DISCARDS: [f64; 3] = [8.0, 12.0, 500.0];

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let mut drafts = repeated_loops(context);
    drafts.extend(repeated_discards(context));
    drafts
}

/// Where the log says what threw each loop away: one function loses its code again and again, at
/// one place and for one reason.
fn repeated_discards(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let in_window = profile.discards.iter().copied().filter(|&id| context.view.timing.includes(id));
    let causes = grouped_by(in_window, |&id| {
        let event = &profile.events[id];
        (event.run, event.label, event.stack)
    });
    let drafts = causes.values().filter_map(|events| {
        let (anchor, times) = (events[0], events.len());
        let severity = severity(times as f64, DISCARDS)?;
        let label = context.label(anchor);
        let is_invalidation = profile.events[anchor].category == Category::Invalidation;
        let message =
            format!("Compiled code is thrown away here {} times: {label}", grouped(times as u64));
        let meaning = context.words(anchor).meaning(label).map(|it| format!("Each time, {it}."));
        let caveat = is_invalidation.then(|| NOT_THE_CAUSE.to_owned());
        let cost = Cost::Ops(times as f64 * OPS_LOST_PER_COMPILATION);
        Some(Draft {
            details: meaning.into_iter().chain(caveat).collect(),
            evidence: vec![("compilations", times as f64)],
            topic: if is_invalidation { format!("invalidated {label}") } else { label.to_owned() },
            ..Draft::new(Kind::Recompilation, severity, anchor, message, cost)
        })
    });
    drafts.collect()
}

fn repeated_loops(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    // Built-in drivers share one location among all their specialisations.
    let in_source = profile
        .loops
        .entries()
        .filter(|(_, owner)| owner.frame.is_some_and(|frame| profile.frames[frame].file.is_some()));
    let in_window = in_source
        .filter(|&(id, _)| context.first_op(id).is_some_and(|op| context.view.timing.includes(op)));
    let places =
        grouped_by(in_window, |(_, owner)| (owner.run, owner.frame, <&str>::from(owner.kind)));
    let repeated = places.into_iter().filter(|(_, loops)| loops.len() as f64 >= COMPILATIONS[0]);
    let repeated = repeated.map(|((run, ..), loops)| (run, loops[0].0, loops.len() as u64));
    grouped_by(repeated, |&(run, ..)| run)
        .iter()
        .filter_map(|(&run, places)| draft(context, run, places))
        .collect()
}

fn draft(context: &Context, run: RunId, places: &[(RunId, LoopId, u64)]) -> Option<Draft> {
    let profile = context.view.profile;
    let &(_, worst, most) = places.iter().max_by_key(|&&(.., count)| count)?;
    let all = sum(places.iter().map(|&(.., count)| count));
    let message = format!("This code is compiled {} times", grouped(most));
    let cost = Cost::Ops(all as f64 * OPS_LOST_PER_COMPILATION);
    let mut draft = Draft::new(
        Kind::Recompilation,
        severity(most as f64, COMPILATIONS)?,
        context.first_op(worst)?,
        message,
        cost,
    );
    let mut lines: Vec<_> = places
        .iter()
        .filter_map(|&(_, owner, count)| Some((profile.loops[owner].frame?, count)))
        .collect();
    lines.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    draft.lines = ranked(
        grouped_by(lines, |&(frame, _)| context.view.line_of(frame))
            .into_iter()
            .map(|(line, all)| (Some(line), all[0].1)),
    );
    draft.evidence.push(("compilations", most as f64));
    if let Some((event, times)) =
        commonest_invalidation(context, run).filter(|&(_, times)| times >= most / 2)
    {
        let field = context.label(event);
        let cause =
            context.words(event).meaning(field).map_or(format!("{field} changed"), str::to_owned);
        draft.details.push(format!(
            "Compiled code was thrown away {} times because {cause}.",
            grouped(times)
        ));
        draft.details.push(NOT_THE_CAUSE.to_owned());
        draft.evidence.push(("invalidations", times as f64));
        draft.topic = format!("invalidated {field}");
    } else {
        draft.details.push("No invalidation in the log explains it, so these are likely separate copies of one function.".to_owned());
    }
    Some(draft)
}

/// The field whose changes threw code away most often, and how often.
fn commonest_invalidation(context: &Context, run: RunId) -> Option<(EventId, u64)> {
    let profile = context.view.profile;
    let harmful = profile
        .invalidations
        .iter()
        .filter(|it| it.loops > 0 && profile.events[it.event].run == run);
    let fields = grouped_by(harmful, |it| profile.events[it.event].label);
    fields.values().map(|all| (all[0].event, all.len() as u64)).max_by_key(|&(_, times)| times)
}
