//! Which code is at an address, and which source positions an address in it stands for.

use std::collections::BTreeMap;

use crate::model::{FastMap, Text, TraceId};
use crate::parse::v8::{Code, Position, Positions, Tier};

/// V8 inlines far less deeply. The limit keeps a damaged table from looping.
const MAX_INLINE_DEPTH: usize = 64;

pub(super) struct Entry {
    /// For a function, with its place.
    pub(super) name: Text,
    pub(super) tier: Tier,
    pub(super) trace: Option<TraceId>,
    positions: Option<Box<Positions>>,
    pub(super) inlined: Vec<Option<Text>>,
}

/// A function, and the line and column within it where those are known.
pub(super) type Spot = (Text, Option<(u32, u32)>);

/// The state of the heap at one moment of the log.
#[derive(Default)]
pub(super) struct CodeMap {
    pub(super) entries: Vec<Entry>,
    /// By start: the size and the entry. Ranges never overlap.
    ranges: BTreeMap<u64, (u64, usize)>,
    /// Names by the address of their SharedFunctionInfo.
    functions: FastMap<u64, Text>,
    script_of: FastMap<Text, u64>,
    pub(super) line_starts: FastMap<u64, Box<[u32]>>,
}

impl CodeMap {
    pub(super) fn add(&mut self, code: &Code, trace: Option<TraceId>) {
        self.functions.extend(code.function.map(|address| (address, code.name)));
        self.place(code.start, code.size, self.entries.len());
        let Code { name, tier, .. } = *code;
        self.entries.push(Entry { name, tier, trace, positions: None, inlined: Vec::new() });
    }

    /// The log does not say when code is freed, so whatever was there before is gone.
    fn place(&mut self, start: u64, size: u64, entry: usize) {
        let end = start.saturating_add(size.max(1));
        while let Some((&old, &(old_size, _))) = self.ranges.range(..end).next_back()
            && old.saturating_add(old_size) > start
        {
            self.ranges.remove(&old);
        }
        self.ranges.insert(start, (size.max(1), entry));
    }

    pub(super) fn move_code(&mut self, from: u64, to: u64) {
        if let Some((size, entry)) = self.ranges.remove(&from) {
            self.place(to, size, entry);
        }
    }

    pub(super) fn move_function(&mut self, from: u64, to: u64) {
        let name = self.functions.swap_remove(&from);
        self.functions.extend(name.map(|name| (to, name)));
    }

    /// Returns the entry that the positions belong to.
    pub(super) fn describe(&mut self, positions: Box<Positions>) -> Option<&Entry> {
        let &(_, entry) = self.ranges.get(&positions.start)?;
        let entry = &mut self.entries[entry];
        self.script_of.insert(entry.name, positions.script);
        // This list has tagged pointers, which are one past the address.
        let name = |address: &u64| self.functions.get(&(address & !1)).copied();
        entry.inlined = positions.functions.iter().map(name).collect();
        entry.positions = Some(positions);
        Some(entry)
    }

    /// The entry that holds `address`, and the offset in it.
    pub(super) fn find(&self, address: u64) -> Option<(usize, u64)> {
        let (&start, &(size, entry)) = self.ranges.range(..=address).next_back()?;
        (address - start < size).then_some((entry, address - start))
    }

    /// As [`Self::find`] for the place of a call: compiled code gives the address after it.
    pub(super) fn find_call(&self, address: u64) -> Option<(usize, u64)> {
        let (entry, offset) = self.find(address)?;
        Some((entry, offset.saturating_sub(self.entries[entry].trace.is_some().into())))
    }

    /// The inline stack at an offset in an entry, innermost first.
    pub(super) fn spots_at(&self, entry: usize, offset: u64) -> Vec<Spot> {
        let table = self.entries[entry].positions.as_ref().map_or(&[][..], |it| &it.table);
        let before = table[..table.partition_point(|&(start, _)| start <= offset)].last();
        let unknown = Position { offset: u64::MAX, inlining: None };
        self.spots(entry, before.map_or(unknown, |&(_, position)| position))
    }

    pub(super) fn spots(&self, entry: usize, mut position: Position) -> Vec<Spot> {
        let (entry, mut spots) = (&self.entries[entry], Vec::new());
        let inlinings = entry.positions.as_ref().map_or(&[][..], |it| &it.inlinings);
        for _ in 0..MAX_INLINE_DEPTH {
            let Some(&(function, call)) =
                position.inlining.and_then(|id| inlinings.get(id as usize))
            else {
                break;
            };
            // With no index, the function inlines itself.
            let name = function.map_or(Some(entry.name), |it| *entry.inlined.get(it as usize)?);
            spots.extend(name.map(|name| (name, self.line(name, position.offset))));
            position = call;
        }
        let line = self.line(entry.name, position.offset).filter(|_| position.inlining.is_none());
        spots.push((entry.name, line));
        spots
    }

    fn line(&self, function: Text, offset: u64) -> Option<(u32, u32)> {
        let starts = self.line_starts.get(self.script_of.get(&function)?)?;
        let offset = u32::try_from(offset).ok()?;
        let before = starts.partition_point(|&start| start <= offset);
        let start = starts[..before].last().unwrap_or(&0);
        Some((before as u32 + 1, (offset - start).saturating_add(1)))
    }
}
