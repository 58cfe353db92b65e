//! Timed sections: the clock, nesting, aborts and windows.

use std::fs;

use crate::common::made_up::Log;
use crate::common::*;

/// A million ticks a second: collections of 0.1, 0.2 and 0.3 s that start at 1, 2 and 3 s.
fn three_collections() -> Log {
    let start = Log::default().section("jit-mem-collect", "Current generation: 2");
    (1..=3).fold(start, |log, n| {
        log.at(n * 1_000_000).open("gc-minor").at(n * 1_100_000).close("gc-minor")
    })
}

fn with_anchor(log: Log) -> String {
    log.at(4_000_000).section("jit-summary", "TOTAL:      \t\t4.000000").text()
}

#[test]
fn the_summary_turns_ticks_into_seconds() {
    let scratch = Scratch::new();
    let report = json(&["report", &scratch.file("a.log", with_anchor(three_collections()))]);
    near(report["totals"]["seconds"].clone(), 4.0, 1e-4);
    for (field, seconds) in [("gc", 0.6), ("longest_pause", 0.3), ("other", 3.4)] {
        near(report["time"][field].clone(), seconds, 1e-4);
    }
}

#[test]
fn without_an_anchor_time_stays_in_ticks() {
    let scratch = Scratch::new();
    let path = scratch.file("a.log", three_collections().text());
    let events = rows(&["events", &path]);
    let minor = row_with(&events, "label", "minor");
    assert!(minor["seconds"].is_null());
    assert_eq!(minor["ticks"], 600_000);
    assert!(json(&["report", &path])["totals"]["seconds"].is_null());
    assert!(text(&["report", &path]).contains("clock ticks"));
}

#[test]
fn collection_time_agrees_with_the_collector_s_own_clock() {
    let log = fs::read_to_string(sample("gc_churn.log")).unwrap();
    let stated = log.lines().filter_map(|line| line.strip_prefix("time taken:"));
    let stated: f64 = stated.map(|seconds| seconds.trim().parse::<f64>().unwrap()).sum();
    let events = rows(&["events", "samples/gc_churn.log", "--category", "gc"]);
    near(sum(&events, "seconds"), stated, 0.02);
    assert_eq!(
        row_with(&events, "label", "minor")["executions"],
        log.matches("{gc-minor\n").count()
    );
}

#[test]
fn self_times_and_the_rest_add_up_to_the_run() {
    for name in ["aborts.log", "nested_tracing.log", "threads.log.gz", "stack_switch.log"] {
        let time = &json(&["report", &sample(name)])["time"];
        let part = |field: &str| time[field].as_f64().unwrap();
        assert!(part("other") > 0.0, "{name}");
        near(part("compile") + part("gc") + part("other"), part("total"), 1e-4);
        let events = rows(&["events", &sample(name), "--by", "loop"]);
        near(sum(&events, "seconds"), part("compile") + part("gc"), 0.01);
    }
}

#[test]
fn a_program_s_own_sections_nest() {
    let events = rows(&["events", "samples/own_sections.log", "--category", "section"]);
    let (load, parse) =
        (row_with(&events, "label", "load data"), row_with(&events, "label", "parse"));
    assert_eq!([&load["executions"], &parse["executions"]], [3, 6]);
    // Sleeps overshoot.
    near(load["seconds"].clone(), 0.15, 0.15);
    near(parse["seconds"].clone(), 0.06, 0.15);
    near(load["total_seconds"].clone(), sum(&events, "seconds"), 1e-6);
}

#[test]
fn aborts_have_a_reason_a_start_and_a_stop() {
    let aborts = rows(&["events", "samples/aborts.log", "--category", "abort", "--list"]);
    let too_long = row_with(&aborts, "label", "trace too long");
    assert_eq!(too_long["started_at"]["function"], "too_long");
    assert_eq!(too_long["stopped_at"]["function"], "leaf");
    // The log's own summary counts four of these.
    let bad: Vec<_> = aborts.iter().filter(|row| row["label"] == "bad loop").collect();
    assert_eq!((bad.len(), aborts.len()), (4, 5));
    assert!(bad.iter().all(|row| row["location"]["function"] == "force_quasi"));
}

#[test]
fn a_sleep_while_tracing_belongs_to_the_outer_attempt() {
    let events = rows(&[
        "events",
        "samples/nested_tracing.log",
        "--category",
        "compile,abort",
        "--by",
        "location",
    ]);
    assert_eq!(events[0]["location"]["function"], "outer");
    near(events[0]["seconds"].clone(), 0.2, 0.03);
    let inner = rows(&["loops", "samples/nested_tracing.log", "--function", "inner"]);
    assert!((1e-6..0.01).contains(&sum(&inner, "compile_seconds")));
}

#[test]
fn attempts_in_two_threads_are_flagged_and_counted_once() {
    let report = json(&["report", "samples/threads.log.gz"]);
    assert!(report["notes"].to_string().contains("overlap"));
    let loops = report["rows"].as_array().unwrap();
    let both = [on_line(loops, "threads.py", 6), on_line(loops, "threads.py", 11)].concat();
    assert_eq!(both.len(), 2);
    // Two sleeps of 0.1 s that start 0.02 s apart.
    near(sum(both, "compile_seconds"), 0.12, 0.1);
}

#[test]
fn a_section_that_never_closes_is_a_problem_and_hides_nothing() {
    let report = json(&["report", "samples/stack_switch.log"]);
    let problems = report["problems"].as_array().unwrap();
    assert_eq!(problems.len(), 1);
    let log = fs::read_to_string(sample("stack_switch.log")).unwrap();
    let line = problems[0]["line"].as_u64().unwrap() as usize;
    assert!(log.lines().nth(line - 1).unwrap().ends_with("{jit-tracing"));
    let two = on_line(report["rows"].as_array().unwrap(), "stack_switch.py", 12);
    near(sum(two, "iterations"), 200.0, 0.02);
}

#[test]
fn a_window_selects_timed_events() {
    let scratch = Scratch::new();
    let path = scratch.file("a.log", with_anchor(three_collections()));
    for (window, count, seconds) in [
        (&["--since", "1.5"][..], 2.0, 0.5),
        (&["--until", "1500ms"], 1.0, 0.1),
        (&["--since", "1.5", "--until", "2.5s"], 1.0, 0.2),
    ] {
        let events = rows(&[&["events", &path, "--category", "gc"], window].concat());
        assert_eq!(sum(&events, "executions"), count);
        near(sum(&events, "seconds"), seconds, 1e-4);
    }
}

#[test]
fn a_window_cannot_divide_counters() {
    let answer = json(&["loops", "samples/count_branch.log", "--since", "1ms"]);
    assert!(answer["rows"][0]["compile_seconds"].is_number());
    assert!(answer["rows"][0]["work"].is_null());
    assert!(answer["notes"].to_string().contains("Counters cover the whole run"));
}
