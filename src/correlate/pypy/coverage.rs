//! What a process's log leaves out, and the setting that would give it.

use super::process::Process;
use crate::grammar::Grammar;
use crate::model::{Holds, Run, Unit};
use crate::parse::pypy::SectionKind;

/// `is_fork` spares the hints that the parent's log already answers.
pub(super) fn describe(run: &mut Run, process: &Process, grammar: &Grammar, is_fork: bool) {
    let has_bodies = !process.log.contents.is_empty();
    let has_listings = process.listings().next().is_some();
    let has_attempts = process.attempts().next().is_some();
    let summary = process.summary().map(|(_, summary)| summary);
    let compiled_nothing = match summary.and_then(|summary| summary.backend) {
        Some((count, _)) => count == 0,
        None => has_attempts && !process.attempts().any(|(_, attempt)| attempt.compiled),
    };
    let has_every_setting = is_fork || process.life.is_some();
    let lists_traces = has_listings || compiled_nothing || has_every_setting;
    run.holds = Holds {
        callers: false,
        counters: true,
        sampled_sections: false,
        code: true,
        loops: lists_traces,
        entries: lists_traces,
        bridges: lists_traces,
        aborts: has_attempts || has_every_setting,
        compile_time: process.has(SectionKind::Tracing)
            || process.has(SectionKind::Backend)
            || has_every_setting,
        gc_time: process.has(SectionKind::MinorGc)
            || process.has(SectionKind::MajorGc)
            || has_every_setting,
    };
    run.words = grammar.words.clone();
    // A child's count includes its parent's.
    run.forced_frames = summary.and_then(|summary| summary.forced_frames).filter(|_| !is_fork);
    run.unlisted_aborts = summary.and_then(|summary| summary.aborts).filter(|_| !run.holds.aborts);

    let has_jit = is_fork
        || process
            .sections()
            .iter()
            .any(|section| process.log.names[section.name as usize].starts_with("jit-"));
    let lacks_counts = has_listings && process.counters().is_none();
    let counts_are_empty = process
        .sections()
        .last()
        .is_some_and(|last| last.kind == SectionKind::Counters && last.close.is_some());
    let lacks = [
        ("jit", !has_jit),
        ("traces", has_jit && !lists_traces && !process.has(SectionKind::Listing)),
        (if counts_are_empty { "empty-counts" } else { "counts" }, lacks_counts),
        ("tracing", has_jit && !is_fork && !process.has(SectionKind::Tracing)),
        ("gc", !run.holds.gc_time),
        ("clock", run.unit == Some(Unit::Ticks)),
    ];
    let markers_only = has_jit
        && process.life.is_none()
        && !has_bodies
        && process.sections().iter().all(|section| section.close.is_some());
    let keys = if markers_only {
        vec!["bodies"]
    } else if process.life.is_some() {
        // A recording has every setting on, so only the program can be the cause.
        [
            ("never-started", !has_jit),
            ("killed", has_jit && process.counters().is_none() && summary.is_none()),
        ]
        .into_iter()
        .filter(|&(_, lacks)| lacks)
        .map(|(key, _)| key)
        .collect()
    } else if !lists_traces && process.counters().is_some() {
        vec!["parent"]
    } else {
        lacks.into_iter().filter(|&(_, lacks)| lacks).map(|(key, _)| key).collect()
    };
    run.notes.extend(keys.into_iter().filter_map(|key| grammar.hint(key)));
}

/// The binary log holds traces and counters, and nothing else.
pub(super) fn describe_untimed(run: &mut Run, process: &Process, grammar: &Grammar) {
    let listed = process.listings().next().is_some();
    run.holds = Holds {
        code: true,
        counters: true,
        loops: listed,
        entries: listed,
        bridges: listed,
        ..Holds::default()
    };
    run.words = grammar.words.clone();
    run.notes.extend(grammar.hint("binary"));
    if listed && process.counters().is_none() {
        run.notes.extend(grammar.hint("binary-counts"));
    }
}
