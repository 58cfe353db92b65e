//! The joins for logs of RPython VMs.

mod clock;
mod code_map;
mod copies;
mod counters;
mod coverage;
mod decisions;
mod flow;
mod guards;
mod life;
mod links;
mod locations;
mod meaning;
mod objects;
mod ops;
mod process;
mod replay;
mod samples;
mod sections;
mod traces;
mod variables;

use self::clock::Clock;
use self::code_map::Layout;
use self::flow::Flow;
use self::guards::GuardRules;
use self::links::Node;
use self::locations::Locations;
use self::meaning::{Meaning, Meanings};
use self::ops::OpWalker;
use self::process::Process;
use self::samples::Joiner;
use self::sections::Sections;
use crate::grammar::Grammar;
use crate::model::{Access, FastMap, Problems, Profile, RunId, TraceId};
use crate::parse::pypy::{Header, Log};
use crate::parse::recording::Recording;

pub(super) fn correlate(
    profile: &mut Profile,
    mut logs: Vec<Log>,
    recordings: &[Recording],
    grammar: &Grammar,
) {
    profile.adopt(grammar);
    for (opcodes, access) in
        [(&grammar.map.load_opcodes, Access::Load), (&grammar.map.store_opcodes, Access::Store)]
    {
        profile
            .attribute_opcodes
            .extend(opcodes.iter().map(|opcode| (profile.texts.add(opcode), access)));
    }
    let mut problems: Vec<Problems> =
        logs.iter_mut().map(|log| std::mem::take(&mut log.problems)).collect();
    let processes: Vec<Process> = logs
        .iter()
        .enumerate()
        .flat_map(|(index, log)| Process::split(log, index, recordings))
        .collect();
    let runs = processes
        .iter()
        .map(|process| profile.runs.push(process.log.origin.run(process.section_range.start == 0)));
    let runs: Vec<RunId> = runs.collect();
    let parents = links::fork_parents(&processes);

    let guards = GuardRules::new(profile, grammar);
    let mut locations = Locations::new(profile, grammar, &logs);
    let mut reader = Meanings {
        profile,
        locations: &mut locations,
        grammar,
        guards: &guards,
        opcode_rules: FastMap::default(),
    };
    let meanings: Vec<Vec<Meaning>> =
        logs.iter().map(|log| log.shapes.iter().map(|shape| reader.of(shape)).collect()).collect();

    let mut nodes = links::link(&processes, &parents, &meanings);
    counters::join(&mut nodes, &processes, &parents);
    let traces = traces::add(profile, &mut locations, &nodes, &runs);
    let mut report =
        |node: &Node, line, message| problems[processes[node.process].log_index].add(line, message);
    for node in nodes.iter().filter(|node| {
        node.parent.is_none() && matches!(node.listing.header, Header::Bridge { .. })
    }) {
        report(
            node,
            node.listing.line,
            "this bridge's guard is in no earlier trace, so it stands as a loop of its own",
        );
    }
    let flow = Flow::new(&nodes, |label| {
        let listing = nodes[label.node].listing;
        let line = listing.ops[listing.anchors[label.anchor].op as usize].line;
        report(
            &nodes[label.node],
            line,
            "this label's counter is above all that leads to it: a trace is missing, or counters are wrong",
        );
    });

    let rows = |count: fn(&Process) -> usize| processes.iter().map(count).sum::<usize>();
    profile.events.reserve(
        nodes.iter().map(|node| node.listing.ops.len()).sum::<usize>()
            + rows(|process| process.sections().len()),
    );
    let mut walker = OpWalker::new(&nodes, &traces, &flow, &guards);
    let mut ordinals = vec![0; nodes.len()];
    let mut listed: Vec<Vec<(u32, TraceId)>> = vec![Vec::new(); processes.len()];
    let mut layouts = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        walker.walk(profile, index, runs[node.process]);
        walker.keep_text(profile, node, &processes[node.process].log.shapes);
        objects::refine(profile, node, &walker);
        copies::find(profile, node, &walker);
        decisions::link_debug_events(profile, grammar, node, &walker);
        decisions::link_retry(profile, traces[index], ordinals[index]);
        decisions::guard_ordinals(profile, &walker, &mut ordinals);
        listed[node.process].push((node.section, traces[index]));
        if processes[node.process].life.is_some() {
            layouts.extend(Layout::new(
                node,
                &walker,
                traces[index],
                processes[node.process].opened_at(node.section),
            ));
        }
    }

    let mut rates: Vec<Option<f64>> = vec![None; processes.len()];
    for index in links::parents_first(&parents) {
        // A child's summary includes its parent's time, and both read the same clock.
        rates[index] = parents[index]
            .and_then(|parent| rates[parent])
            .or_else(|| clock::ticks_per_second(&processes[index]));
    }
    let clock = |index: usize| Clock {
        origin: processes[index].first_ticks(),
        ticks_per_second: rates[index],
    };
    let clocks: FastMap<RunId, Clock> =
        runs.iter().enumerate().map(|(index, &run)| (run, clock(index))).collect();
    let mut slices = vec![profile.slices.len()];
    for (index, process) in processes.iter().enumerate() {
        let (run, clock) = (runs[index], clock(index));
        if !process.log.has_clock {
            coverage::describe_untimed(&mut profile.runs[run], process, grammar);
            slices.push(profile.slices.len());
            continue;
        }
        profile.runs[run].unit = Some(clock.unit());
        let overlaps = Sections {
            profile,
            locations: &mut locations,
            grammar,
            process,
            clock,
            run,
            traces: &listed[index],
        }
        .add();
        coverage::describe(&mut profile.runs[run], process, grammar, parents[index].is_some());
        if overlaps > 0 {
            profile.runs[run].notes.extend(grammar.hint("overlap"));
        }
        slices.push(profile.slices.len());
    }
    let mut joiner = Joiner { profile, clocks: &clocks, extras: FastMap::default() };
    for (index, life) in
        processes.iter().enumerate().filter_map(|(index, process)| Some((index, process.life?)))
    {
        let is_inherited = |layout: &Layout| {
            links::ancestors(&parents, index).any(|(ancestor, child)| {
                layout.process == ancestor && layout.compiled_at <= processes[child].first_ticks()
            })
        };
        let runnable: Vec<&Layout> = layouts
            .iter()
            .filter(|layout| layout.process == index || is_inherited(layout))
            .collect();
        joiner.join(runs[index], life, &runnable, slices[index]..slices[index + 1]);
    }
    for (log, problems) in logs.iter().zip(problems) {
        profile.problems.extend(problems.of_file(&log.origin.name));
    }
}
