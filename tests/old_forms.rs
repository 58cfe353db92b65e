//! Logs from earlier RPython releases. Each test rewrites one part of the same small log.

use serde_json::Value;

use crate::common::*;

const PLACE: &str = "<code object tick. file 'clock.py'. line 3> #9 LOAD_FAST";

/// A loop that starts 900 times, and leaves through its bridge 300 times.
fn current() -> String {
    format!(
        "[a000] {{jit-log-opt-loop
# Loop 0 ({PLACE}) : loop with 5 ops
[p0, i1]
+10: label(p0, i1, descr=TargetToken(55))
debug_merge_point(0, 0, '{PLACE}')
+20: i2 = getfield_gc_i(p0, descr=<FieldS Clock.inst_hour 16>)
+30: guard_true(i2, descr=<Guard0x1c>) [p0, i1]
+40: jump(p0, i2, descr=TargetToken(55))
[a100] jit-log-opt-loop}}
[a200] {{jit-log-opt-bridge
# bridge out of Guard 0x1c with 2 ops
[p0, i1]
+10: i3 = int_sub(i1, 1)
+20: finish(i3)
[a300] jit-log-opt-bridge}}
[a400] {{jit-backend-counts
entry 0:300
TargetToken(55):900
bridge 28:300
[a500] jit-backend-counts}}
"
    )
}

fn rewritten(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(current(), |log, (from, to)| {
        assert!(log.contains(from), "{from}");
        log.replace(from, to)
    })
}

fn loops(log: &str) -> Value {
    let scratch = Scratch::new();
    json(&["loops", &scratch.file("old.log", log)])
}

#[track_caller]
fn assert_reads_the_same(log: &str) {
    let answer = loops(log);
    assert_eq!(answer["problems"], serde_json::json!([]));
    let row = &answer["rows"][0];
    assert_eq!(row["location"]["function"], "tick", "{row}");
    assert_eq!(row["location"]["file"], "clock.py");
    assert_eq!([&row["iterations"], &row["bridges"]], [900, 1]);
    assert_eq!(row["categories"]["memory"]["executions"], 900);
    assert_eq!(row["categories"]["compute"]["executions"], 300);
}

const NO_LABELS: [(&str, &str); 3] = [
    ("+10: label(p0, i1, descr=TargetToken(55))\n", ""),
    ("descr=TargetToken(55)", "descr=<Loop0>"),
    ("5 ops", "4 ops"),
];

#[test]
fn the_current_form() {
    assert_reads_the_same(&current());
}

#[test]
fn merge_points_with_fewer_arguments() {
    // Without a place in the header, only the merge point can give one.
    let bare = (&*format!("0 ({PLACE}) :"), "0 :");
    assert_reads_the_same(&rewritten(&[bare]));
    assert_reads_the_same(&rewritten(&[bare, ("(0, 0, '", "(0, '")]));
    assert_reads_the_same(&rewritten(&[bare, ("(0, 0, '", "('")]));
    assert_reads_the_same(&rewritten(&[bare, ("(0, 0, '", "('"), ("FAST')", "FAST', 0)")]));
    assert_reads_the_same(&rewritten(&[
        bare,
        ("tick. file 'clock.py'.", "tick, file 'clock.py',"),
    ]));
}

#[test]
fn a_listing_with_no_header() {
    let answer = loops(&rewritten(&[(&format!("# Loop 0 ({PLACE}) : loop with 5 ops\n"), "")]));
    assert_eq!(answer["rows"][0]["location"]["function"], "tick");
    assert_eq!(answer["rows"][0]["bridges"], 1);
}

#[test]
fn ops_indented_or_without_offsets() {
    for start in ["", "    "] {
        assert_reads_the_same(&rewritten(
            &["+10: ", "+20: ", "+30: ", "+40: "].map(|offset| (offset, start)),
        ));
    }
}

#[test]
fn guard_ids_in_decimal() {
    assert_reads_the_same(&rewritten(&[("0x1c", "28")]));
}

#[test]
fn no_labels_and_bare_counters() {
    let counters = ("entry 0:300\nTargetToken(55):900\nbridge 28:300", "0:900\n1:300");
    assert_reads_the_same(&rewritten(&[&NO_LABELS[..], &[counters]].concat()));
}

#[test]
fn several_counts_sections() {
    let empty = "[a310] {jit-backend-counts\n[a320] jit-backend-counts}\n[a400]";
    assert_reads_the_same(&rewritten(&[("[a400]", empty)]));
    assert_reads_the_same(
        &(current() + "[a600] {jit-backend-counts\n[a700] jit-backend-counts}\n"),
    );
}

#[test]
fn counts_past_32_bits() {
    let answer = loops(&rewritten(&[(":900", ":90000000000")]));
    assert_eq!(answer["rows"][0]["iterations"], 90_000_000_000_u64);
}

#[test]
fn old_op_names_and_nameless_descrs() {
    let descr = ("<FieldS Clock.inst_hour 16>", "<SignedFieldDescr 16>");
    assert_reads_the_same(&rewritten(&[("getfield_gc_i", "getfield_gc"), descr]));
}

#[test]
fn addresses_without_a_prefix() {
    let addresses = "[9000] {jit-backend-addr
Loop 0 (tick) has address 7f10 to 7f90 (bootstrap 7f00)
[9100] jit-backend-addr}
[a000]";
    assert_reads_the_same(&rewritten(&[("[a000]", addresses)]));
}

#[test]
fn thread_numbers_line_endings_and_colour() {
    assert_reads_the_same(&rewritten(&[("[a", "0# [a")]));
    assert_reads_the_same(&rewritten(&[("\n", "\r\n")]));
    assert_reads_the_same(&rewritten(&[
        ("[a", "\x1b[1m\x1b[31m[a"),
        ("-loop\n", "-loop\n\x1b[0m"),
    ]));
}

#[test]
fn comments_and_blank_lines() {
    assert_reads_the_same(&rewritten(&[("+30: ", "\n# the hour is never zero\n+30: ")]));
}

#[test]
fn a_wrong_op_count_is_a_problem_but_no_loss() {
    let answer = loops(&rewritten(&[("5 ops", "9 ops")]));
    assert_eq!(answer["problems"].as_array().unwrap().len(), 1);
    assert_eq!(answer["rows"][0]["iterations"], 900);
}

#[test]
fn unknown_locations_are_kept_as_text() {
    for place in [
        "(let ((x 1)) (f x))",
        "(Integer >> #timesRepeat:) [7]: <0x10>pushTemp(0)",
        "<Code object at 0x7f3a>",
    ] {
        let answer = loops(&rewritten(&[(PLACE, place)]));
        assert_eq!(answer["rows"][0]["location"]["text"], place);
        assert!(answer["rows"][0]["location"]["file"].is_null());
    }
}

#[test]
fn unknown_ops_and_sections_are_kept() {
    let log = rewritten(&[("int_sub", "quantum_sub")])
        + "[a600] {vm-novelty\nwords\n[a700] vm-novelty}\n";
    let scratch = Scratch::new();
    let events = rows(&["events", &scratch.file("new.log", log), "--strict"]);
    assert_eq!(row_with(&events, "label", "quantum_sub")["executions"], 300);
    assert_eq!(row_with(&events, "label", "vm-novelty")["category"], "section");
}

#[test]
fn the_same_run_appended_twice() {
    let answer = loops(&current().repeat(2));
    let rows = answer["rows"].as_array().unwrap();
    assert_eq!(["1:0", "2:0"].map(|id| &row_with(rows, "id", id)["iterations"]), [900, 900]);
}
