//! Rows to text, JSON, CSV, HTML and other viewers' formats. Nothing here computes a result.

mod batches;
mod cells;
mod columns;
mod csv;
mod escape;
pub mod export;
mod html;
mod json;
mod sort;
pub mod text;

pub use self::columns::Row;
pub use self::csv::csv;
pub use self::escape::printable;
pub use self::html::html;
pub use self::json::json;
pub use self::sort::{order, sort};
