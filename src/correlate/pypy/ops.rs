//! Turns each op of each trace into an event, with its class, count, location and inline stack.

use rayon::prelude::*;

use super::flow::Flow;
use super::guards::{GuardRules, RuleSet, Value};
use super::links::Node;
use super::meaning::{Meaning, Role};
use super::replay::{Replays, Resumption, is_closing, resumptions};
use super::variables::{Definition, Variables};
use crate::model::{
    Count, CountId, Event, EventId, EventKind, FrameId, Id, Profile, RunId, StackId, TraceId,
    Transfer, Visit,
};
use crate::parse::pypy::{Shape, Variable};

/// What a bridge takes over from the place where it resumes.
#[derive(Clone, Default)]
struct Inheritance {
    position: Position,
    inputs: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) stack: Option<StackId>,
    /// The guard rules that this bytecode satisfies.
    rules: Option<RuleSet>,
}

/// What became of one op.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    /// Absent for a merge point.
    pub(super) event: Option<EventId>,
    pub(super) position: Position,
}

#[derive(Default)]
struct Plan {
    resumptions: Vec<Resumption>,
    stretches: Vec<(usize, Option<Count>)>,
}

pub(super) struct OpWalker<'a> {
    nodes: &'a [Node<'a>],
    traces: &'a [TraceId],
    /// By trace. They need nothing but the listings, so all cores work them out beforehand.
    plans: Vec<Plan>,
    guards: &'a GuardRules,
    any_opcode: RuleSet,
    inheritances: Vec<Inheritance>,
    /// By stack: the depth that the log gave it. Orphans and damage make that differ from its length.
    depths: Vec<u32>,
    pub(super) variables: Variables,
    /// By op, for the trace that was walked last.
    pub(super) placed: Vec<Placed>,
    pub(super) resumptions: Vec<Resumption>,
}

impl<'a> OpWalker<'a> {
    pub(super) fn new(
        nodes: &'a [Node<'a>],
        traces: &'a [TraceId],
        flow: &Flow,
        guards: &'a GuardRules,
    ) -> Self {
        let plan = |(index, node)| Plan {
            resumptions: resumptions(nodes, node),
            stretches: flow.stretches(nodes, index),
        };
        Self {
            nodes,
            traces,
            plans: nodes.par_iter().enumerate().with_min_len(64).map(plan).collect(),
            guards,
            any_opcode: guards.for_opcode(""),
            inheritances: vec![Inheritance::default(); nodes.len()],
            depths: Vec::new(),
            variables: Variables::default(),
            placed: Vec::new(),
            resumptions: Vec::new(),
        }
    }

    /// Traces must be walked in order, since a bridge continues its parent.
    pub(super) fn walk(&mut self, profile: &mut Profile, index: usize, run: RunId) {
        let (node, trace) = (&self.nodes[index], self.traces[index]);
        let Inheritance { mut position, inputs } = std::mem::take(&mut self.inheritances[index]);
        if node.parent.is_none() {
            let header = profile.loops[profile.traces[trace].owner].frame;
            position.stack = header.map(|frame| self.enter(profile, None, frame, 0));
        }
        self.variables.start(node.listing, &inputs);
        self.placed.clear();
        let plan = std::mem::take(&mut self.plans[index]);
        self.resumptions = plan.resumptions;
        let mut replays = Replays::new(self.nodes, &self.resumptions);
        let mut stretches = plan.stretches.into_iter().peekable();
        let (first_event, mut count) = (profile.events.len() as u32, None);
        for (op_index, op) in node.listing.ops.iter().enumerate() {
            while let Some((_, next)) = stretches.next_if(|&(start, _)| start <= op_index) {
                count = next.map(|next| profile.counts.push(next));
            }
            let meaning = node.meaning(op_index);
            let mut event = Event {
                stack: position.stack,
                trace: Some(trace),
                count,
                args: meaning.args,
                is_noise: meaning.is_noise,
                ..Event::new(run, meaning.category, EventKind::Op, meaning.label, op.line)
            };
            match meaning.role {
                Role::MergePoint(frame) => {
                    let stack = self.enter(profile, position.stack, frame, op.offset);
                    position = Position { stack: Some(stack), rules: Some(meaning.rules) };
                    if !is_closing(node, op_index, |call| {
                        self.called_header(profile, node, call) == Some(frame)
                    }) {
                        let count = without(profile, count, replays.at(op_index));
                        profile.visits.push(Visit { stack, trace, count });
                    }
                    self.placed.push(Placed { event: None, position });
                    continue;
                }
                Role::Debug => {
                    (event.kind, event.count) =
                        (EventKind::Marker, without(profile, count, replays.at(op_index)))
                }
                Role::Guard => {
                    let argument = node
                        .listing
                        .args(op_index)
                        .first()
                        .map(|&arg| self.variables.get(arg).value);
                    let candidates = meaning.rules & position.rules.unwrap_or(self.any_opcode);
                    if let Some(class) =
                        self.guards.classify(candidates, argument.unwrap_or_default())
                    {
                        (event.category, event.label, event.is_noise) =
                            (class.category, class.label, class.is_incidental);
                    }
                }
                _ => {}
            }
            self.define_result(node, op_index, meaning);
            self.placed.push(Placed { event: Some(profile.events.push(event)), position });
        }
        profile.traces[trace].ops = first_event..profile.events.len() as u32;
        self.hand_over(profile, node);
        self.add_transfers(profile, node, trace);
    }

    /// The stack of a merge point at `depth`, which keeps the shallower frames of `current`.
    fn enter(
        &mut self,
        profile: &mut Profile,
        mut current: Option<StackId>,
        frame: FrameId,
        depth: u32,
    ) -> StackId {
        while let Some(stack) = current.filter(|stack| self.depths[stack.index()] >= depth) {
            current = profile.stacks[stack].parent;
        }
        let stack = profile.push_frame(current, frame);
        if stack.index() >= self.depths.len() {
            self.depths.resize(stack.index() + 1, 0);
        }
        self.depths[stack.index()] = depth;
        stack
    }

    fn called_header(&self, profile: &Profile, node: &Node, op: usize) -> Option<FrameId> {
        let found = node.loop_targets.binary_search_by_key(&op, |&(op, _)| op).ok()?;
        let target = &profile.loops[profile.traces[self.traces[node.loop_targets[found].1]].owner];
        target.frame
    }

    fn define_result(&mut self, node: &Node, op: usize, meaning: &Meaning) {
        if node.listing.ops[op].result == Variable::NONE {
            return;
        }
        let mut arguments = node.listing.args(op).iter().map(|&arg| self.variables.get(arg));
        let definition = match meaning.role {
            Role::Copy => arguments.next().unwrap_or_default(),
            Role::Compute => {
                let source = arguments.fold(0, |source, argument| source | argument.value.source);
                Definition { op: Some(op), value: Value { source, ..meaning.result } }
            }
            _ => Definition { op: Some(op), value: meaning.result },
        };
        self.variables.define(node.listing.ops[op].result, definition);
    }

    fn hand_over(&mut self, profile: &mut Profile, node: &Node) {
        for (resumption, &(anchor, _)) in self.resumptions.iter().zip(&node.bridges) {
            let inputs = node.listing.bridge_inputs(&node.listing.anchors[anchor]);
            self.inheritances[resumption.bridge] = Inheritance {
                position: self.placed[resumption.resumes_at].position,
                inputs: inputs.map(|input| self.variables.get(input).value).collect(),
            };
            profile.traces[self.traces[resumption.bridge]].guard =
                self.placed[resumption.guard].event;
        }
    }

    fn add_transfers(&self, profile: &mut Profile, node: &Node, trace: TraceId) {
        let jump = node
            .jump
            .zip(node.listing.anchors.last())
            .map(|(label, jump)| (jump.op as usize, label.node));
        for (op, target) in node.loop_targets.iter().copied().chain(jump) {
            let (target, is_jump) =
                (profile.traces[self.traces[target]].owner, node.meaning(op).role == Role::Jump);
            if let Some(event) =
                self.placed[op].event.filter(|_| !is_jump || target != profile.traces[trace].owner)
            {
                profile.transfers.push(Transfer { event, target, is_jump });
            }
        }
    }

    /// Keeps the text of the last trace's ops, if the parser did.
    pub(super) fn keep_text(&self, profile: &mut Profile, node: &Node, shapes: &[Shape]) {
        if node.listing.text.is_empty() {
            return;
        }
        let text = String::from_utf8_lossy(&node.listing.text);
        for ((own, placed), (index, op)) in
            text.split('\n').zip(&self.placed).zip(node.listing.ops.iter().enumerate())
        {
            let Some(event) = placed.event else { continue };
            let descr = &shapes[op.shape as usize].detail;
            let has_descr = !descr.is_empty() && node.meaning(index).role != Role::Debug;
            let shared = has_descr.then(|| profile.texts.add(descr));
            profile.op_texts.push(event, own.trim_end_matches([',', ' ']), shared);
        }
    }
}

fn without(profile: &mut Profile, count: Option<CountId>, replayed: Count) -> Option<CountId> {
    if replayed.max == 0 {
        return count;
    }
    let rest = profile.counts[count?].minus(replayed);
    Some(profile.counts.push(Count { estimate: rest.estimate.max(rest.min).min(rest.max), ..rest }))
}
