//! Rows to text, JSON and CSV. Nothing here computes a result.

mod columns;
mod csv;
mod escape;
mod json;
pub mod text;

pub use self::columns::{Row, sort};
pub use self::csv::csv;
pub use self::escape::printable;
pub use self::json::json;
