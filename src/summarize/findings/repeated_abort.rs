//! Tracing aborts again and again at one place.

use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity};
use super::{Kind, Severity};
use crate::model::figures::{grouped, some};
use crate::model::{Abort, Fate, FrameId};

const ABORTS: [f64; 3] = [4.0, 10.0, 500.0];

/// Between two attempts a loop runs about a thousand iterations in the interpreter.
const OPS_LOST_PER_ABORT: f64 = 1e6;

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let aborts = profile.aborts.iter().filter(|abort| context.view.timing.includes(abort.event));
    // Generated functions share a name and a made-up file, and each may be too long once.
    let is_generated = |abort: &Abort| {
        let file = abort.start.and_then(|start| profile.frames[start].file);
        file.is_some_and(|file| profile.text(profile.files[file].path).starts_with('<'))
    };
    let aborts = aborts
        .filter(|abort| abort.fate != Fate::Routine && !(abort.is_too_long && is_generated(abort)));
    // Many loops can stop in one function, and that function is then the one cause.
    let function = |abort: &Abort| line(context, abort).map(|line| profile.groups[line].function);
    let causes = grouped_by(aborts, |abort| (profile.events[abort.event].label, function(abort)));
    causes.values().filter_map(|aborts| draft(context, aborts)).collect()
}

/// Where tracing stopped, unless that is in a library and it started in the user's code.
fn line(context: &Context, abort: &Abort) -> Option<FrameId> {
    let start = abort.start.filter(|&start| {
        context.is_in_library(abort.event) && !context.ownership.is_library(start)
    });
    start.map(|start| context.view.line_of(start)).or(context.line(abort.event))
}

fn draft(context: &Context, aborts: &[&Abort]) -> Option<Draft> {
    let profile = context.view.profile;
    let lines = ranked(aborts.iter().map(|abort| (line(context, abort), 1)));
    let typical =
        aborts.iter().find(|abort| line(context, abort) == lines.first().map(|&(line, _)| line))?;
    // A long trace is tried again with one function less each time, so only one start's repeats count.
    let starts = ranked(aborts.iter().map(|abort| (abort.start, 1)));
    let repeats = if typical.is_too_long { starts.first()?.1 / 2 } else { aborts.len() as u64 };
    let severity = severity(repeats as f64, ABORTS)
        .filter(|&it| it > Severity::Info || !typical.is_too_long)?;
    let reason = context.label(typical.event);
    let given_up = aborts.iter().filter(|abort| abort.fate == Fate::Blacklisted);
    let blacklisted = ranked(given_up.map(|abort| (abort.start, 1)));
    let end = if blacklisted.is_empty() { "" } else { ", until it is blacklisted" };
    let message =
        format!("Tracing aborts {} times here{end}: {reason}", grouped(aborts.len() as u64));
    let meaning = context
        .words(typical.event)
        .meaning(reason)
        .map(|meaning| format!("This means that {meaning}."));
    let start = starts
        .first()
        .map(|&(start, _)| start)
        .filter(|&start| Some(context.view.line_of(start)) != line(context, typical));
    let start = start.map(|start| format!("Most attempts began at {}.", profile.location(start)));
    let stop = context.line(typical.event).filter(|&stop| Some(stop) != line(context, typical));
    let stop = stop.map(|stop| {
        format!("It stops in library code that this calls, at {}.", profile.location(stop))
    });
    let mut evidence = vec![("aborts", aborts.len() as f64)];
    evidence.extend((!blacklisted.is_empty()).then_some(("blacklisted", blacklisted.len() as f64)));
    let fate = blacklisting(context, &blacklisted);
    Some(Draft {
        lines,
        details: meaning.into_iter().chain(start).chain(stop).chain(fate).collect(),
        evidence,
        topic: reason.to_owned(),
        ..Draft::new(
            Kind::RepeatedAbort,
            severity,
            typical.event,
            message,
            Cost::Ops(repeats as f64 * OPS_LOST_PER_ABORT),
        )
    })
}

fn blacklisting(context: &Context, starts: &[(FrameId, u64)]) -> Option<String> {
    let places =
        some(starts.iter().map(|&(start, _)| context.view.profile.location(start)), 3, ", ");
    (!starts.is_empty())
        .then(|| format!("Blacklisted as a result, and never compiled from there again: {places}."))
}
