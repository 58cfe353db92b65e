//! Everything that comes from listings: loops, traces, and an event for each op.

use super::code_map::Layout;
use super::flow::Flow;
use super::guards::GuardRules;
use super::links::Node;
use super::locations::Locations;
use super::meaning::{Meaning, Meanings};
use super::ops::OpWalker;
use super::{Family, copies, counters, decisions, links, objects, traces};
use crate::grammar::Grammar;
use crate::model::{Access, FastMap, Problems, Profile, TraceId};
use crate::parse::pypy::Header;

/// What one process compiled, in order.
#[derive(Default)]
pub(super) struct Compiled {
    /// Each listing's section and trace.
    pub(super) traces: Vec<(u32, TraceId)>,
    /// Only where there are samples to join.
    pub(super) layouts: Vec<Layout>,
}

/// Returns what each process compiled. `problems` are by log.
pub(super) fn add(
    profile: &mut Profile,
    family: &Family,
    locations: &mut Locations,
    grammar: &Grammar,
    problems: &mut [Problems],
) -> Vec<Compiled> {
    let Family { logs, processes, runs, parents } = family;
    for (opcodes, access) in
        [(&grammar.map.load_opcodes, Access::Load), (&grammar.map.store_opcodes, Access::Store)]
    {
        profile
            .attribute_opcodes
            .extend(opcodes.iter().map(|opcode| (profile.texts.add(opcode), access)));
    }
    let guards = GuardRules::new(profile, grammar);
    let mut reader =
        Meanings { profile, locations, grammar, guards: &guards, opcodes: FastMap::default() };
    // Logs of one program have most of their shapes in common.
    let mut known = FastMap::default();
    let mut meaning = |shape| {
        if logs.len() > 1 {
            *known.entry(shape).or_insert_with(|| reader.of(shape))
        } else {
            reader.of(shape)
        }
    };
    let meanings: Vec<Vec<Meaning>> =
        logs.iter().map(|log| log.shapes.iter().map(&mut meaning).collect()).collect();

    let mut nodes = links::link(processes, parents, &meanings);
    counters::join(&mut nodes, processes, parents);
    let traces = traces::add(profile, locations, &nodes, runs);
    let flow = check(&nodes, |node, line, message| {
        problems[processes[node.process].log_index].add(line, message)
    });

    let ops: usize = nodes.iter().map(|node| node.listing.ops.len()).sum();
    profile.events.reserve(ops + logs.iter().map(|log| log.sections.len()).sum::<usize>());
    let mut walker = OpWalker::new(&nodes, &traces, &flow, &guards);
    let mut ordinals = vec![0; nodes.len()];
    let mut compiled: Vec<Compiled> = processes.iter().map(|_| Compiled::default()).collect();
    for (index, (node, &trace)) in nodes.iter().zip(&traces).enumerate() {
        let (process, own) = (&processes[node.process], &mut compiled[node.process]);
        walker.walk(profile, index, runs[node.process]);
        walker.keep_text(profile, node, &process.log.shapes);
        objects::refine(profile, node, &walker);
        copies::find(profile, node, &walker);
        decisions::link_debug_events(profile, grammar, node, &walker);
        decisions::link_retry(profile, trace, ordinals[index]);
        decisions::guard_ordinals(profile, &walker, &mut ordinals);
        own.traces.push((node.section, trace));
        own.layouts.extend(
            process
                .life
                .and_then(|_| Layout::new(node, &walker, trace, process.opened_at(node.section))),
        );
    }
    compiled
}

/// Works out the flow between traces, and reports what does not fit.
fn check(nodes: &[Node], mut report: impl FnMut(&Node, u32, &'static str)) -> Flow {
    for node in nodes.iter().filter(|node| {
        node.parent.is_none() && matches!(node.listing.header, Header::Bridge { .. })
    }) {
        report(
            node,
            node.listing.line,
            "this bridge's guard is in no earlier trace, so it stands as a loop of its own",
        );
    }
    Flow::new(nodes, |label| {
        let node = &nodes[label.node];
        let line = node.listing.ops[node.listing.anchors[label.anchor].op as usize].line;
        report(
            node,
            line,
            "this label's counter is above all that leads to it: a trace is missing, or counters are wrong",
        );
    })
}
