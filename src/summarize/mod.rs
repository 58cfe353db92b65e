//! Questions about a profile, answered as plain rows. Nothing here knows a VM.

mod attributes;
mod callers;
mod chains;
mod decisions;
mod detail;
mod diff;
mod events;
mod filter;
mod findings;
mod guards;
mod lines;
mod list;
mod loops;
mod maps;
mod mine;
mod notes;
mod report;
mod tally;
mod time;
mod timing;
mod view;

pub use decisions::{DecisionCounts, Outcome};
pub use detail::{CallerRow, LoopDetail, OpRow, TraceRow};
pub use diff::{Diff, DiffRow, Status, Subject};
pub use events::{EventRow, Key};
pub use filter::Filter;
pub use findings::{Finding, Kind, Related, Severity};
pub use guards::{GuardRow, Hop};
pub use lines::{Activity, LineRow};
pub use list::{LinkedDecision, ListedEvent};
pub use loops::LoopRow;
pub use maps::MapRow;
pub use report::{Report, RunRow, Totals};
pub use tally::Measures;
pub use time::{Period, TimeSplit, Timeline};
pub use view::View;
