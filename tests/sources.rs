//! Finding the text of a line, without trusting the log to name files.

use crate::common::made_up::loop_at;
use crate::common::*;

fn program(line: &str) -> String {
    format!("def spin():\n{line}\n")
}

/// What `annotate` shows for line 2 of `logged`, from a log in the folder `logs`.
fn source(scratch: &Scratch, logged: &str, extra: &[&str]) -> Option<String> {
    let log = scratch.file("logs/a.log", loop_at(&format!("spin;{logged}:1-2~#0 NOP")));
    let lines = rows(&[&["annotate", &log], extra].concat());
    assert_eq!(lines[0]["executions"], 500, "missing source costs only the text");
    lines[0]["source"].as_str().map(str::to_owned)
}

#[test]
fn source_is_found_at_the_logged_path_before_beside_the_log() {
    let scratch = Scratch::new();
    let logged = scratch.path("src/work.py");
    assert_eq!(source(&scratch, &logged, &[]), None);
    scratch.file("logs/work.py", program("beside"));
    assert_eq!(source(&scratch, &logged, &[]).unwrap(), "beside");
    scratch.file("src/work.py", program("logged"));
    assert_eq!(source(&scratch, &logged, &[]).unwrap(), "logged");
}

#[test]
fn under_a_source_root_the_longest_tail_wins() {
    let scratch = Scratch::new();
    scratch.file("root/util.py", program("short"));
    scratch.file("root/shop/util.py", program("long"));
    let root = ["--source-root", &scratch.path("root")];
    assert_eq!(source(&scratch, "/deployed/shop/util.py", &root).unwrap(), "long");
    assert_eq!(source(&scratch, r"D:\deployed\shop\util.py", &root).unwrap(), "long");
    assert_eq!(source(&scratch, "/deployed/bank/util.py", &root).unwrap(), "short");
}

#[test]
fn only_source_files_are_read() {
    let scratch = Scratch::new();
    assert_eq!(source(&scratch, &scratch.file("notes.txt", program("private")), &[]), None);
    scratch.file("folder.py/inner.py", program("private"));
    assert_eq!(source(&scratch, &scratch.path("folder.py"), &[]), None);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_to_a_source_file() {
    let scratch = Scratch::new();
    for (target, link, expected) in [("notes.txt", "a.py", None), ("real.py", "b.py", Some("text"))]
    {
        std::os::unix::fs::symlink(scratch.file(target, program("text")), scratch.path(link))
            .unwrap();
        assert_eq!(source(&scratch, &scratch.path(link), &[]).as_deref(), expected);
    }
}

#[test]
fn a_file_edited_since_the_run_is_not_shown() {
    let scratch = Scratch::new();
    let edited = scratch.file("work.py", format!("import os\n{}", program("moved")));
    assert_eq!(source(&scratch, &edited, &[]), None);
}

#[test]
fn annotate_puts_the_hottest_function_first() {
    let shown = text(&["annotate", "samples/orders.log"]);
    let position = |line| shown.find(line).unwrap();
    assert!(position("for i in range(count):") < position("total += orders[i % 400].price"));
    assert!(position("total += orders[i % 400].price") < position("order.price = i"));
}

#[test]
fn python_2_gives_functions_but_no_lines() {
    let lines = rows(&["annotate", "samples/particles.log", "--function", "step"]);
    let mut first_lines: Vec<_> =
        lines.iter().map(|row| row["location"]["first_line"].as_u64()).collect();
    first_lines.sort();
    assert_eq!(first_lines, [Some(14), Some(25)]);
    assert!(lines.iter().all(|row| row["location"]["line"].is_null()));
}
