//! Which guard a side trace leaves. The log names only an exit, and several guards can share one.

use std::ops::Range;

use crate::model::{Category, EventId, FastMap, Id, Profile, Trace, labels};
use crate::parse::luajit::{Ir, Slot};

/// A compiled trace's ops, both in the log and among the events.
pub(super) struct Listed<'a> {
    pub(super) trace: &'a Trace,
    pub(super) ops: Range<usize>,
}

pub(super) enum Failed {
    /// The side trace looks up the same key in another layout.
    Layout {
        guard: EventId,
        retry: EventId,
    },
    Class(EventId),
    /// The first of guards that differ in class.
    OneOf(EventId),
}

impl Listed<'_> {
    /// Its events with their slots, for the ops in `part`.
    fn events(&self, ir: &Ir, part: Range<usize>) -> impl Iterator<Item = (EventId, Option<Slot>)> {
        let ops = &ir.ops[self.ops.clone()][part.clone()];
        let events = self.trace.ops.start + part.start as u32..self.trace.ops.end;
        events.zip(ops).map(|(event, op)| {
            (EventId::new(event as usize), op.slot.map(|slot| ir.slots[slot as usize]))
        })
    }
}

/// Nothing where the log lacks the parent's IR or snapshots.
pub(super) fn failed_guard(
    profile: &Profile,
    ir: &Ir,
    (parent, exit): (Listed, u32),
    side: Listed,
) -> Option<Failed> {
    let (ops, exit) = (&ir.ops[parent.ops.clone()], Some(exit.try_into().ok()?));
    let first = ops.partition_point(|op| op.exit < exit);
    let shared = first..first + ops[first..].iter().take_while(|op| op.exit == exit).count();

    let mut lookups = FastMap::default();
    for (event, slot) in side.events(ir, 0..side.ops.len()) {
        slot.inspect(|&slot| _ = lookups.entry(slot.key).or_insert((event, slot)));
    }
    let moved = parent.events(ir, shared.clone()).find_map(|(guard, slot)| {
        let &(retry, found) = lookups.get(&slot?.key)?;
        (Some(found) != slot).then_some(Failed::Layout { guard, retry })
    });

    let class = |event: EventId| (profile.events[event].category, profile.events[event].label);
    let guards: Vec<EventId> = parent
        .events(ir, shared)
        .map(|(event, _)| event)
        .filter(|&event| match class(event) {
            (Category::Map, label) => profile.text(label) == labels::MAP_CHECK,
            (category, _) => category == Category::Guard,
        })
        .collect();
    let plain = guards.iter().find(|&&guard| class(guard).0 == Category::Guard);
    let &guard = plain.or(guards.first())?;
    let is_certain = guards.iter().all(|&other| class(other) == class(guard));
    moved.or(Some(if is_certain { Failed::Class(guard) } else { Failed::OneOf(guard) }))
}
