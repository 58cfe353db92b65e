//! Ties debug events to the decisions behind them, and bridges to the guards that they retry.

use super::links::Node;
use super::meaning::Role;
use super::ops::OpWalker;
use crate::grammar::Grammar;
use crate::model::{
    Category, Decision, EventId, FastMap, FastSet, Profile, StackId, Text, TraceId,
};
use crate::parse::pypy::Variable;

const INSTRUMENTATION: &str = "instrumentation";

/// Links the debug events of the trace that `walker` has just walked.
pub(super) fn link_debug_events(
    profile: &mut Profile,
    grammar: &Grammar,
    node: &Node,
    walker: &OpWalker,
) {
    let ops = 0..node.listing.ops.len();
    let debug_ops: Vec<usize> =
        ops.clone().filter(|&op| node.meaning(op).role == Role::Debug).collect();
    if debug_ops.is_empty() {
        return;
    }
    label_instrumentation(profile, node, walker);
    // A bytecode recurs after each label, where a loop was unrolled.
    let labels: Vec<usize> = ops.filter(|&op| node.meaning(op).role == Role::Label).collect();
    let bytecode =
        |op: usize, stack: Option<StackId>| (labels.partition_point(|&label| label < op), stack);
    let mut candidates: FastMap<_, Vec<EventId>> = FastMap::default();
    for (op, id) in
        walker.placed.iter().enumerate().filter_map(|(op, placed)| Some((op, placed.event?)))
    {
        let event = &profile.events[id];
        let is_guard = event.category == Category::Guard && !event.is_noise;
        if is_guard || event.category == Category::Map {
            candidates.entry(bytecode(op, event.stack)).or_default().push(id);
        }
    }
    // A label that repeats within a bytecode met a decision that the optimizer removed as redundant.
    let mut claimed: FastSet<(Text, EventId)> = FastSet::default();
    for (op, debug) in debug_ops.into_iter().filter_map(|op| Some((op, walker.placed[op].event?))) {
        let event = profile.events[debug];
        let rule =
            grammar.debug.iter().find(|rule| profile.text(event.label).starts_with(&rule.label));
        let wanted = rule.and_then(|rule| rule.decision.as_deref());
        let fitting =
            candidates.get(&bytecode(op, event.stack)).into_iter().flatten().take(64).filter(
                |&&id| {
                    wanted.is_none_or(|label| profile.text(profile.events[id].label) == label)
                        && !claimed.contains(&(event.label, id))
                },
            );
        let distance = |id: EventId| profile.events[id].line.abs_diff(event.line);
        let decision = fitting
            .copied()
            .min_by_key(|&id| (profile.events[id].category != Category::Map, distance(id)));
        claimed.extend(decision.map(|id| (event.label, id)));
        profile.decisions.push(Decision { debug, op: decision });
        if let Some(kind) = rule.and_then(|rule| rule.arg.as_deref()) {
            let kind = profile.texts.add(kind);
            profile.arg_kinds.insert(event.label, kind);
        }
    }
}

/// A call just before a debug op, whose result nothing else uses, only computes its argument.
fn label_instrumentation(profile: &mut Profile, node: &Node, walker: &OpWalker) {
    let listing = node.listing;
    let users = (0..listing.ops.len()).filter(|&op| node.meaning(op).role != Role::Debug);
    let used: FastSet<_> = users.flat_map(|op| listing.args(op)).collect();
    let mut unused_calls = Vec::new();
    for (op, placed) in walker.placed.iter().enumerate() {
        let result = listing.ops[op].result;
        match node.meaning(op).role {
            Role::Call if result != Variable::NONE && !used.contains(&result) => {
                unused_calls.extend(placed.event);
            }
            Role::Debug => {
                for call in unused_calls.drain(..) {
                    profile.events[call].label = profile.texts.add(INSTRUMENTATION);
                }
            }
            Role::Call | Role::CallLoop | Role::MergePoint(_) => unused_calls.clear(),
            _ => {}
        }
    }
}

/// For each bridge of the trace just walked: how many like guards its own guard comes after,
/// counted from where the bridge resumes.
pub(super) fn guard_ordinals(profile: &Profile, walker: &OpWalker, ordinals: &mut [usize]) {
    for resumption in &walker.resumptions {
        let Some(guard) = walker.placed[resumption.guard].event.map(|id| &profile.events[id])
        else {
            continue;
        };
        let earlier = walker.placed[resumption.resumes_at..resumption.guard].iter().rev();
        let in_bytecode = earlier.map_while(|placed| Some(&profile.events[placed.event?])).take(64);
        ordinals[resumption.bridge] =
            in_bytecode.filter(|event| event.label == guard.label).count();
    }
}

/// Finds the guard in `trace` that tests again what its parent's guard tested.
pub(super) fn link_retry(profile: &mut Profile, trace: TraceId, ordinal: usize) {
    let Some(guard) = profile.traces[trace].guard.map(|id| profile.events[id]) else { return };
    let is_like = |&id: &EventId| {
        let event = &profile.events[id];
        (event.stack, event.label, event.category) == (guard.stack, guard.label, guard.category)
    };
    profile.traces[trace].retry = profile.traces[trace].op_events().filter(is_like).nth(ordinal);
}
