//! The filters that every command shares.

use std::collections::BTreeSet;

use crate::common::*;

fn labels(filters: &[&str]) -> Vec<String> {
    let events = rows(&[&["events", "samples/orders.log"], filters].concat());
    let labels: BTreeSet<_> =
        events.iter().map(|row| row["label"].as_str().unwrap().to_owned()).collect();
    labels.into_iter().collect()
}

#[test]
fn repeated_filters_mean_or_and_different_ones_mean_and() {
    assert_eq!(labels(&["--label", "map: *"]), ["map: read", "map: write"]);
    assert_eq!(labels(&["--label", "*read", "--label", "check"]), ["check", "map: read"]);
    assert_eq!(labels(&["--label-regex", "^map.*e$"]), ["map: write"]);
    assert_eq!(labels(&["--category", "debug", "--exclude-label", "*write"]), ["map: read"]);
    assert_eq!(labels(&["--category", "debug", "--function", "rev*"]), ["map: read"]);
    assert_eq!(labels(&["--category", "debug", "--at", "app/orders.py:25"]), ["map: write"]);
    assert_eq!(labels(&["--category", "debug", "--loop", "4"]), ["map: write"]);
    assert!(labels(&["--at", "ders.py"]).is_empty());
}

#[test]
fn a_filter_changes_neither_iterations_nor_the_whole() {
    let all = json(&["report", "samples/count_branch.log"]);
    let guards = &rows(&["loops", "samples/count_branch.log", "--category", "guard"])[0];
    assert_eq!(guards["iterations"], all["rows"][0]["iterations"]);
    assert_eq!(guards["work"], all["rows"][0]["categories"]["guard"]["work"]);
    let share = guards["work"].as_f64().unwrap() / all["totals"]["work"].as_f64().unwrap();
    near(guards["work_share"].clone(), share, 1e-9);
}

#[test]
fn no_match_is_a_success_that_says_why() {
    for (log, filter, value, reason) in [
        ("orders.log", "--label", "mpa*", "map: read, map: write"),
        ("orders.log", "--at", "other.py", "no file that ends in other.py"),
        ("particles.log", "--at", "particles.py:34", "no line numbers"),
    ] {
        let answer = json(&["events", &sample(log), filter, value]);
        assert_eq!(answer["rows"].as_array().unwrap().len(), 0);
        assert!(answer["notes"].to_string().contains(reason), "{answer}");
    }
}

#[test]
fn a_malformed_filter_is_an_error_that_quotes_it() {
    for (flag, value) in [
        ("--label-regex", "(open"),
        ("--category", "gaurd"),
        ("--loop", "99"),
        ("--since", "soon"),
        ("--sort", "weight"),
        ("--by", "colour"),
    ] {
        assert!(error(&["events", "samples/orders.log", flag, value]).contains(value), "{flag}");
    }
}
