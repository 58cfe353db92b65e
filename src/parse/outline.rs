//! What every profile format comes down to: nested entries, each with a weight of its own.

use crate::input::Origin;
use crate::model::{Category, FastSet, Interval, Problems, Unit};

#[derive(Debug)]
pub(crate) struct Outline {
    pub(crate) origin: Origin,
    /// The grammar that says which files are source and which are library code.
    pub(crate) grammar: &'static str,
    /// The first is the run itself. The others measure the same time again, and are never added to it.
    pub(crate) tracks: Vec<Track>,
    /// What the format lacks and how to get it, a sentence each.
    pub(crate) notes: Vec<String>,
    pub(crate) problems: Problems,
}

#[derive(Debug)]
pub(crate) struct Track {
    pub(crate) name: Option<String>,
    /// Absent where the format has no weights. Seconds are given as nanoseconds.
    pub(crate) unit: Option<Unit>,
    pub(crate) subjects: FastSet<Subject>,
    /// Each after its parent. Siblings with an interval are in order of time, and do not overlap.
    pub(crate) entries: Vec<Entry>,
}

/// What entries are about. Many entries share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub(crate) category: Category,
    /// The event's label, and the function in call trees.
    pub(crate) name: String,
    /// The log's own words for it, where they are more than the name.
    pub(crate) text: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) column: Option<u32>,
    /// The event's argument, such as the template that a region instantiates.
    pub(crate) detail: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) parent: Option<u32>,
    /// An index into [`Track::subjects`].
    pub(crate) subject: u32,
    /// The line of the log.
    pub(crate) line: u32,
    pub(crate) weight: Weight,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Weight {
    /// Self weight, in a format with no clock.
    Own(u64),
    /// From the start of the run. Its self time is what its children leave of it.
    During(Interval),
    /// A row of a flat profile: its total overlaps those of other rows.
    Flat {
        own: Option<u64>,
        total: u64,
    },
    Unknown,
}

impl Subject {
    pub(crate) fn named(category: Category, name: impl Into<String>) -> Self {
        Self {
            category,
            name: name.into(),
            text: None,
            file: None,
            line: None,
            column: None,
            detail: None,
        }
    }
}

impl Track {
    pub(crate) fn new(unit: Option<Unit>) -> Self {
        Self { name: None, unit, subjects: FastSet::default(), entries: Vec::new() }
    }

    /// Adds an entry, and returns its index.
    pub(crate) fn push(
        &mut self,
        parent: Option<u32>,
        subject: Subject,
        line: u32,
        weight: Weight,
    ) -> u32 {
        let subject = self.subjects.insert_full(subject).0 as u32;
        self.entries.push(Entry { parent, subject, line, weight });
        self.entries.len() as u32 - 1
    }
}
