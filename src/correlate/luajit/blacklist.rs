//! Which starts LuaJIT gave up on. No line says so: a start aborts a fixed number of times, and is
//! never tried again.

use crate::model::{Abort, FastMap, Fate, FrameId};

/// The penalty starts at 72 and doubles with each abort, until it passes 60,000.
const ABORTS_TO_BLACKLIST: usize = 11;

/// Aborts by which LuaJIT finds the right start for a trace, in any program.
const ROUTINE: [&str; 7] = [
    "leaving loop in root trace",
    "inner loop in root trace",
    "loop unroll limit reached",
    "call unroll limit reached",
    "down-recursion, restarting",
    "retry recording",
    "NYI: return to lower frame",
];

pub(super) fn first_fate(reason: &str) -> Fate {
    if ROUTINE.contains(&reason) { Fate::Routine } else { Fate::Unknown }
}

/// By start: the root traces that aborted there since one was compiled, as indexes of aborts.
#[derive(Default)]
pub(super) struct Penalties(FastMap<FrameId, Vec<usize>>);

impl Penalties {
    pub(super) fn aborted(&mut self, start: FrameId, abort: usize) {
        self.0.entry(start).or_default().push(abort);
    }

    pub(super) fn compiled(&mut self, start: FrameId) {
        self.0.swap_remove(&start);
    }

    /// At a flush, which clears the penalties and keeps the blacklist, and at the end.
    pub(super) fn settle(&mut self, aborts: &mut [Abort]) {
        // Each copy of a chunk, and each start on one line, has a penalty of its own.
        let is_blacklisted = |all: &Vec<usize>| all.len().is_multiple_of(ABORTS_TO_BLACKLIST);
        for abort in std::mem::take(&mut self.0).into_values().filter(is_blacklisted).flatten() {
            aborts[abort].fate = Fate::Blacklisted;
        }
    }
}
