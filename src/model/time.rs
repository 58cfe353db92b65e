//! Measured time. It is in slices of wall time and samples of CPU time; spans say how the events that own them nest.

use serde::Serialize;

use super::{EventId, SpanId, StackId};

/// What a weight counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Measured seconds.
    Seconds,
    /// Ticks of a clock whose rate the log does not give.
    Ticks,
    /// Samples of a profile whose interval is not known.
    Samples,
    /// Executed ops: work, not time.
    Ops,
}

impl Unit {
    /// A stored weight as users see it. Seconds are stored as nanoseconds.
    pub(crate) fn value(self, weight: f64) -> f64 {
        if self == Self::Seconds { weight / 1e9 } else { weight }
    }

    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Ticks => "ticks",
            Self::Samples => "samples",
            Self::Ops => "ops",
        }
    }
}

/// A stretch of a run, counted from its start in the run's unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) start: u64,
    pub(crate) end: u64,
}

/// An event's place among nested events. Spans are stored parents first, each subtree in one piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) event: EventId,
    pub(crate) parent: Option<SpanId>,
    /// The event's node in the tree of time.
    pub(crate) path: StackId,
    /// Absent where the run has no clock.
    pub(crate) interval: Option<Interval>,
    /// Whether having no slice means no self time, rather than an unknown one.
    pub(crate) is_measured: bool,
}

/// A piece of one event's self time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    pub(crate) event: EventId,
    /// Zero where the run has no clock.
    pub(crate) start: u64,
    pub(crate) weight: u64,
}

/// One period of CPU time, spent on an event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) event: EventId,
    /// On the clock of the event's run.
    pub(crate) at: u64,
    pub(crate) kind: SampleKind,
    /// The program's own section around it, whose wall time includes it.
    pub(crate) section: Option<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SampleKind {
    /// In compiled code.
    Code,
    /// Under a call from compiled code.
    Helper,
    /// In the interpreter, or elsewhere in the VM.
    Rest,
}
