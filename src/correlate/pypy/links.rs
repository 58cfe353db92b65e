//! Joins traces to each other: bridges to guards, jumps to labels, calls to loops.
//!
//! Ids are addresses and get reused, so each reference means the latest earlier definition.

use super::meaning::{Meaning, Role};
use super::process::Process;
use crate::model::{Count, FastMap, FastSet};
use crate::parse::pypy::{AnchorKind, Code, CounterKey, Header, Listing};

/// A listing and what is known about its place among the others.
pub(super) struct Node<'a> {
    pub(super) process: usize,
    pub(super) section: u32,
    pub(super) listing: &'a Listing,
    pub(super) meanings: &'a [Meaning],
    pub(super) code: Option<&'a Code>,
    /// The guard that it is attached to.
    pub(super) parent: Option<AnchorRef>,
    /// The anchor and node of each bridge, by ascending anchor.
    pub(super) bridges: Vec<(usize, usize)>,
    /// The label that its last op jumps to.
    pub(super) jump: Option<AnchorRef>,
    /// The op and the node of each call or jump that names a loop.
    pub(super) loop_targets: Vec<(usize, usize)>,
    pub(super) entries: Option<Count>,
    /// By anchor, for those labels that have a counter.
    pub(super) label_counts: FastMap<usize, Count>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct AnchorRef {
    pub(super) node: usize,
    pub(super) anchor: usize,
}

impl Node<'_> {
    pub(super) fn meaning(&self, op: usize) -> &Meaning {
        &self.meanings[self.listing.ops[op].shape as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Guard(u64),
    Label(u64),
    Loop(i64),
}

/// The loop number in a call to a function that has no compiled code yet.
const STUB: i64 = -1;

/// The nodes of all processes, each after the trace that it descends from.
pub(super) fn link<'a>(
    processes: &[Process<'a>],
    parents: &[Option<usize>],
    meanings: &'a [Vec<Meaning>],
) -> Vec<Node<'a>> {
    let listings = || processes.iter().flat_map(Process::listings);
    let bridged: FastSet<u64> = listings().flat_map(|(_, listing, _)| guard_ids(listing)).collect();
    let mut nodes: Vec<Node> = Vec::new();
    let mut names: Vec<FastMap<Name, Vec<AnchorRef>>> = vec![FastMap::default(); processes.len()];
    for process in parents_first(parents) {
        let recursive: FastSet<&String> =
            processes[process].attempts().flat_map(|(_, attempt)| &attempt.recursive).collect();
        for (section, listing, code) in processes[process].listings() {
            let node = nodes.len();
            let find = |names: &[FastMap<Name, Vec<AnchorRef>>], name: Name| {
                let own = names[process].get(&name).and_then(|found| found.last());
                own.copied().or_else(|| {
                    ancestors(parents, process).find_map(|(ancestor, child)| {
                        let before_fork = |found: &&AnchorRef| {
                            processes[ancestor].opened_at(nodes[found.node].section)
                                <= processes[child].first_ticks()
                        };
                        names[ancestor].get(&name)?.iter().rfind(before_fork).copied()
                    })
                })
            };
            let parent = guard_ids(listing).find_map(|id| find(&names, Name::Guard(id)));
            let mut define = |name, anchor| {
                names[process].entry(name).or_default().push(AnchorRef { node, anchor })
            };
            if let Header::Root { number: Some(number), .. } = listing.header {
                define(Name::Loop(number), 0);
            }
            for (index, anchor) in listing.anchors.iter().enumerate() {
                match anchor.kind {
                    AnchorKind::Guard if bridged.contains(&anchor.id) => {
                        define(Name::Guard(anchor.id), index)
                    }
                    AnchorKind::Label => define(Name::Label(anchor.id), index),
                    _ => {}
                }
            }
            let jump = listing.anchors.last().filter(|anchor| anchor.kind == AnchorKind::Jump);
            let jump = jump.and_then(|anchor| find(&names, Name::Label(anchor.id)));
            let meanings = &meanings[processes[process].log_index];
            // A recursive function calls itself through a stub, which is then redirected to it.
            let calls_itself = matches!(
                &listing.header,
                Header::Root { is_entry: true, location: Some(at), .. } if recursive.contains(at)
            );
            let loop_targets = listing.ops.iter().enumerate().filter_map(|(index, op)| {
                let meaning = &meanings[op.shape as usize];
                let target = meaning
                    .target
                    .filter(|_| matches!(meaning.role, Role::CallLoop | Role::Jump))?;
                if target == STUB && calls_itself {
                    return Some((index, node));
                }
                Some((index, find(&names, Name::Loop(target))?.node))
            });
            let loop_targets = loop_targets.collect();
            if let Some(parent) = parent {
                nodes[parent.node].bridges.push((parent.anchor, node));
            }
            nodes.push(Node {
                process,
                section,
                listing,
                meanings,
                code,
                parent,
                bridges: Vec::new(),
                jump,
                loop_targets,
                entries: None,
                label_counts: FastMap::default(),
            });
        }
    }
    nodes.iter_mut().for_each(|node| node.bridges.sort_unstable());
    nodes
}

pub(super) fn guard_ids(listing: &Listing) -> impl Iterator<Item = u64> + use<> {
    let ids = if let Header::Bridge { guard } = listing.header { guard } else { [None; 2] };
    ids.into_iter().flatten()
}

/// Each ancestor of `process`, nearest first, with its child on the way down.
pub(super) fn ancestors(
    parents: &[Option<usize>],
    process: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let with_parent = |child: usize| Some((parents[child]?, child));
    std::iter::successors(with_parent(process), move |&(parent, _)| with_parent(parent))
}

pub(super) fn parents_first(parents: &[Option<usize>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..parents.len()).collect();
    order.sort_by_cached_key(|&process| ancestors(parents, process).count());
    order
}

/// For each process, the one it was forked from: by the recording's word, or else the one whose
/// guards and labels it mentions without listing them.
pub(super) fn fork_parents(processes: &[Process]) -> Vec<Option<usize>> {
    if processes.len() < 2 {
        return vec![None; processes.len()];
    }
    // Small ids are serial numbers, which every process has.
    let is_address = |id: &u64| *id > 1 << 24;
    let mut definitions: FastMap<u64, Vec<(usize, u64)>> = FastMap::default();
    let may_be_child = |process: &Process| {
        process.life.is_none_or(|life| life.entry.is_none())
            && !process.attempts().any(|(_, attempt)| attempt.backend.is_some())
    };
    if processes.iter().any(may_be_child) {
        for (index, process) in processes.iter().enumerate() {
            for (section, listing, _) in process.listings() {
                for anchor in
                    listing.anchors.iter().filter(|anchor| anchor.kind != AnchorKind::Jump)
                {
                    definitions
                        .entry(anchor.id)
                        .or_default()
                        .push((index, process.opened_at(section)));
                }
            }
        }
    }
    let parent = |(index, process): (usize, &Process)| {
        if let Some(life) = process.life.filter(|life| life.entry.is_some()) {
            return processes
                .iter()
                .position(|other| other.life.is_some_and(|other| life.is_forked_from(&other)));
        }
        let counted = process.counters().into_iter().flat_map(|(_, counters)| counters).filter_map(
            |(key, _)| match key {
                CounterKey::Label(id) | CounterKey::Bridge(id) => Some(*id),
                _ => None,
            },
        );
        let mentioned =
            counted.chain(process.listings().flat_map(|(_, listing, _)| guard_ids(listing)));
        let foreign = mentioned.filter(is_address).filter_map(|id| definitions.get(&id));
        let foreign =
            foreign.filter(|found| found.iter().all(|&(owner, _)| owner != index)).flatten();
        // A parent starts first, which also rules out cycles.
        let start = process.first_ticks();
        let before = foreign
            .filter(|&&(owner, ticks)| ticks <= start && processes[owner].first_ticks() < start);
        before
            .max_by_key(|&&(_, ticks)| ticks)
            .map(|&(owner, _)| owner)
            .filter(|_| may_be_child(process))
    };
    processes.iter().enumerate().map(parent).collect()
}
