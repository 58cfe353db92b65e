//! A grammar file teaches another VM's text without a rebuild.

use crate::common::made_up::loop_at;
use crate::common::*;

const GRAMMAR: &str = r#"
[[location]]
pattern = '^\[(?<function>\S+) in (?<file>\S+) at (?<line>\d+)\]$'

[source]
extensions = ["scm"]
"#;

#[test]
fn a_grammar_alone_gives_functions_files_and_lines() {
    let scratch = Scratch::new();
    let log = scratch.file("vm.log", loop_at("[count-up in sums.scm at 2]"));
    scratch.file("sums.scm", "(define (count-up n)\n  (count-up (+ n 1)))\n");
    assert!(rows(&["loops", &log])[0]["location"]["function"].is_null());

    let lines = rows(&["annotate", &log, "--grammar", &scratch.file("vm.toml", GRAMMAR)]);
    let line = on_line(&lines, "sums.scm", 2)[0];
    assert_eq!(line["location"]["function"], "count-up");
    assert_eq!(line["source"], "  (count-up (+ n 1)))");
    assert_eq!(line["executions"], 500);
}

#[test]
fn a_user_s_rules_come_before_the_built_in_ones() {
    let scratch = Scratch::new();
    let grammar =
        scratch.file("vm.toml", "[[guard]]\nlabel = 'too big'\nop = ['guard_no_overflow']\n");
    let events = rows(&["events", "samples/count_branch.log", "--grammar", &grammar]);
    let plain = rows(&["events", "samples/count_branch.log"]);
    assert_eq!(
        row_with(&events, "label", "too big")["work"],
        row_with(&plain, "label", "overflow")["work"]
    );
}

#[test]
fn a_bad_grammar_is_an_error_at_its_line() {
    let scratch = Scratch::new();
    for mistake in
        ["pattern = '(?<line>'", "pattern = unquoted", "patern = 'x'", "pattern = '(?<fiel>.*)'"]
    {
        let grammar = scratch.file("bad.toml", format!("# Mine.\n[[location]]\n{mistake}\n"));
        let message = error(&["samples/orders.log", "--grammar", &grammar]);
        assert!(message.contains("bad.toml:3:"), "{mistake}: {message}");
    }
}
