//! Side tables: what correlators know about an event beyond its label and place.

use super::{EventId, FrameId};

/// An attempt to compile that was given up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Abort {
    pub(crate) event: EventId,
    pub(crate) start: Option<FrameId>,
    pub(crate) stop: Option<FrameId>,
}

/// What became of the map or guard decision behind a debug event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    pub(crate) debug: EventId,
    /// Absent where the optimizer removed it.
    pub(crate) op: Option<EventId>,
}

/// What a bytecode does with an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
}
