//! Counts, held against what each sample's program is known to do.

use crate::common::*;

#[test]
fn a_branch_splits_the_loop_as_the_program_does() {
    let lines = rows(&["annotate", &sample("count_branch.log")]);
    near(sum(on_line(&lines, "count_branch.py", 8), "executions"), 25_000.0, 0.03);
    near(sum(on_line(&lines, "count_branch.py", 10), "executions"), 75_000.0, 0.03);
}

#[test]
fn an_empty_file_is_an_error() {
    let scratch = Scratch::new();
    assert!(error(&[&scratch.file("none.log", "")]).contains("none.log"));
}

#[test]
fn every_read_checks_the_map() {
    let sites = rows(&["maps", &sample("maps_poly.log")]);
    assert_eq!(row_with(&sites, "label", "check")["maps"], 3);
}
