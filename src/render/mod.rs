//! Rows to text, JSON, CSV, HTML and other viewers' formats. Nothing here computes a result.

mod batches;
mod columns;
mod csv;
mod escape;
pub mod export;
mod html;
mod json;
pub mod text;

pub use self::columns::{Row, sort};
pub use self::csv::csv;
pub use self::escape::printable;
pub use self::html::html;
pub use self::json::json;
