//! Ties each bridge to its guard, and finds the guard in it that tests the same thing again.

use super::ops::OpWalker;
use super::shard::TraceEvents;
use crate::model::{Event, EventId, FastMap};

/// How far back like guards are counted.
const LONGEST_BYTECODE: usize = 64;

struct Failed {
    id: EventId,
    guard: Event,
    /// How many like guards it comes after, counted from where its bridge resumes.
    ordinal: usize,
}

/// By the node of a bridge that is still to come.
#[derive(Default)]
pub(super) struct Retries(FastMap<usize, Failed>);

impl Retries {
    /// The guard and the retry of `node`, which `walker` has just walked.
    pub(super) fn link(
        &mut self,
        node: usize,
        events: &TraceEvents,
        walker: &OpWalker,
    ) -> (Option<EventId>, Option<EventId>) {
        for resumption in &walker.resumptions {
            let Some(id) = walker.placed[resumption.guard].event else { continue };
            let earlier = walker.placed[resumption.resumes_at..resumption.guard].iter().rev();
            let in_bytecode = earlier.map_while(|placed| placed.event).take(LONGEST_BYTECODE);
            let ordinal = in_bytecode.filter(|&it| events[it].label == events[id].label).count();
            self.0.insert(resumption.bridge, Failed { id, guard: events[id], ordinal });
        }
        let Some(Failed { id, guard, ordinal }) = self.0.swap_remove(&node) else {
            return (None, None);
        };
        let site = |event: &Event| (event.stack, event.label, event.category);
        (Some(id), events.ids().filter(|&it| site(&events[it]) == site(&guard)).nth(ordinal))
    }
}
