//! Restores the full list of counters that the text log prints.
//!
//! A flush gives the counters in compile order, leaves out those at zero, and resets them. Ids get
//! reused, so a counter belongs to the first owner of its id after the previous counter's owner.

use crate::model::FastMap;
use crate::parse::pypy::{AnchorKind, CounterKey, Header, Listing};

#[derive(Default)]
pub(super) struct Counters {
    /// Each entry and label in compile order, with its sum so far.
    slots: Vec<(CounterKey, u64)>,
    owners: FastMap<CounterKey, Vec<usize>>,
    /// Within a flush, the first slot that it has not passed.
    next: Option<usize>,
    /// How many slots a flush has covered. The others are unknown rather than zero.
    flushed: usize,
}

impl Counters {
    pub(super) fn declare(&mut self, listing: &Listing) {
        let entry = match listing.header {
            Header::Root { number, .. } => number.map(CounterKey::Entry),
            Header::Bridge { guard: [guard, _] } => guard.map(CounterKey::Bridge),
        };
        let labels = listing.anchors.iter().filter(|anchor| anchor.kind == AnchorKind::Label);
        for key in entry.into_iter().chain(labels.map(|label| CounterKey::Label(label.id))) {
            self.owners.entry(key).or_default().push(self.slots.len());
            self.slots.push((key, 0));
        }
    }

    pub(super) fn add(&mut self, key: CounterKey, count: u64) {
        let next = self.next.get_or_insert(0);
        // Call stubs are counted, but never listed.
        let Some(owners) = self.owners.get(&key) else { return };
        // With no owner ahead, another flush has begun.
        let slot = *owners.get(owners.partition_point(|slot| slot < next)).unwrap_or(&owners[0]);
        self.slots[slot].1 = self.slots[slot].1.saturating_add(count);
        *next = slot + 1;
        self.flushed = self.flushed.max(*next);
    }

    /// Marks the counters that the current flush left out as zero.
    pub(super) fn end_flush(&mut self) {
        if self.next.take().is_some() {
            self.flushed = self.slots.len();
        }
    }

    pub(super) fn into_known(mut self) -> Vec<(CounterKey, u64)> {
        self.slots.truncate(self.flushed);
        // The join could not tell which owners of a reused id the known counts belong to.
        self.slots.retain(|(key, _)| self.owners[key].last() < Some(&self.flushed));
        self.slots
    }
}
