//! The real binary and the public API, against the samples. One test binary keeps linking short.

mod common;

mod counts;
