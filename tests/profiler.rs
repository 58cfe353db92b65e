//! Loads exports with Firefox Profiler's own command, which `.ci/run profiler` installs.
//!
//! It succeeds on broken profiles too, so only its numbers count.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::common::*;
use crate::tree::{BEFORE, nested_sections, paths};

/// A loaded export, whose background process is stopped on drop.
struct Loaded(Scratch);

impl Loaded {
    fn new(args: &[&str]) -> Self {
        let loaded = Self(Scratch::new());
        let path = loaded.0.path("profile.json");
        text(&[&["export", "--to", "firefox", "-o", &path], args].concat());
        // Without this flag, loading would contact a symbol server.
        assert!(std::fs::read_to_string(&path).unwrap().contains(r#""symbolicated":true"#));
        let outcome = finish(&mut loaded.command(&["load", &path, "--session", "test"]));
        assert_eq!(outcome.status, 0, "{outcome:?}");
        loaded
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("profiler-cli");
        command.args(args).env("PROFILER_CLI_SESSION_DIR", self.0.path("state"));
        command
    }

    fn ask(&self, question: &[&str]) -> Value {
        let args = [&["thread"], question, &["--session", "test", "--json"]].concat();
        serde_json::from_str(&finish(&mut self.command(&args)).stdout).unwrap()
    }

    /// Self and total by path.
    fn tree(&self, view: &str, field: &str) -> BTreeMap<String, [f64; 2]> {
        let answer = self.ask(&[view, "--include-idle", "--max-lines", "1000000"]);
        let (mut nodes, mut waiting) = (BTreeMap::new(), vec![(String::new(), &answer[field])]);
        while let Some((outer, node)) = waiting.pop() {
            for child in node["children"].as_array().into_iter().flatten() {
                let path = format!("{outer}{}", child["name"].as_str().unwrap());
                waiting.push((format!("{path};"), child));
                let weights = ["selfSamples", "totalSamples"].map(|it| child[it].as_f64().unwrap());
                assert!(nodes.insert(path, weights).is_none());
            }
        }
        nodes
    }

    /// The milliseconds of each marker with this name, or in this category.
    fn markers(&self, field: &str, value: &str) -> Vec<f64> {
        let answer = self.ask(&["markers", "--list", "--limit", "0"]);
        let found =
            answer["flatMarkers"].as_array().unwrap().iter().filter(|it| it[field] == value);
        found.map(|marker| marker["duration"].as_f64().unwrap()).collect()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        _ = self.command(&["stop", "test"]).output();
    }
}

/// Compares the top-down and the inverted tree, node by node.
fn check(args: &[&str]) -> Loaded {
    let loaded = Loaded::new(args);
    for (flag, view, field) in [
        ("--min-share=0", "samples-top-down", "regularCallTree"),
        ("--invert", "samples-bottom-up", "invertedCallTree"),
    ] {
        let tree = json(&[&["tree", flag], args].concat());
        let scale = if tree["unit"] == "seconds" { 1e3 } else { 1.0 };
        let (ours, theirs) = (paths(tree["rows"].as_array().unwrap()), loaded.tree(view, field));
        assert!(ours.len() > 1);
        assert_eq!(ours.len(), theirs.len(), "{args:?} {view}");
        for (path, own, total) in ours {
            let found = theirs.get(&path).unwrap_or_else(|| panic!("{view} lacks {path}"));
            near(found[0], own * scale, 1e-6);
            near(found[1], total * scale, 1e-6);
        }
    }
    loaded
}

#[test]
#[ignore = "needs profiler-cli"]
fn a_time_tree_and_its_markers() {
    let loaded = check(&["samples/aborts.log"]);
    let log = std::fs::read_to_string(sample("aborts.log")).unwrap();
    let events = rows(&["events", "samples/aborts.log"]);
    let aborts = log.matches("~~~ ABORTING").count();
    assert_eq!(loaded.markers("category", "abort").len(), aborts);
    let opened = |name: &str| log.matches(&format!("{{{name}\n")).count();
    // An attempt that was aborted is named after the reason.
    for (label, count) in
        [("minor", opened("gc-minor")), ("tracing", opened("jit-tracing") - aborts)]
    {
        let markers = loaded.markers("name", label);
        assert_eq!(markers.len(), count);
        let seconds = row_with(&events, "label", label)["total_seconds"].as_f64().unwrap();
        near(markers.iter().sum::<f64>(), seconds * 1e3, 1e-6);
    }
}

#[test]
#[ignore = "needs profiler-cli"]
fn markers_of_known_length() {
    let scratch = Scratch::new();
    let loaded = check(&[&scratch.file("a.log", nested_sections(true))]);
    for (name, milliseconds) in [("load", 2000.0), ("minor", 500.0)] {
        let markers = loaded.markers("name", name);
        assert_eq!(markers.len(), 1);
        near(markers[0], milliseconds, 1e-5);
    }
}

#[test]
#[ignore = "needs profiler-cli"]
fn a_work_tree() {
    check(&["samples/cliffs/abc_check.log.gz", "--of", "work"]);
}

#[test]
#[ignore = "needs profiler-cli"]
fn folded_stacks() {
    check(&[BEFORE]);
}

#[test]
#[ignore = "needs profiler-cli"]
fn a_recording_of_two_processes() {
    check(&["samples/recording-v1"]);
}

#[test]
#[ignore = "needs profiler-cli"]
fn a_clang_trace() {
    let loaded = check(&["samples/clang/clang14-templates-g0.json.gz"]);
    assert_eq!(loaded.markers("name", "ExecuteCompiler").len(), 1);
}

#[test]
#[ignore = "needs profiler-cli"]
fn a_julia_profile() {
    check(&["samples/julia/julia1.12-tree-wide.txt"]);
}
