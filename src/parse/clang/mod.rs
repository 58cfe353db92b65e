//! What clang says of its own time.

mod events;
pub(super) mod report;
pub(super) mod trace;
