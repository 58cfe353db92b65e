//! Runs the real binary and reads what it prints.

pub(crate) mod answers;
pub(crate) mod made_up;

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// How a run of the binary ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// The binary, started in the project's root so that `samples/NAME` is a valid path.
pub(crate) fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jitlens"));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.env("COLUMNS", "120").env_remove("CLICOLOR_FORCE");
    command
}

pub(crate) fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    Outcome {
        status: output.status.code().expect("no signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) fn run(args: &[&str]) -> Outcome {
    finish(&mut command(args))
}

/// Standard output of a run that must succeed.
#[track_caller]
pub(crate) fn text(args: &[&str]) -> String {
    let outcome = run(args);
    assert_eq!(outcome.status, 0, "{args:?}: {}", outcome.stderr);
    outcome.stdout
}

/// Standard error of a run that must end in an error.
#[track_caller]
pub(crate) fn error(args: &[&str]) -> String {
    let outcome = run(args);
    assert_eq!(outcome.status, 2, "{args:?}: {outcome:?}");
    outcome.stderr
}

#[track_caller]
pub(crate) fn json(args: &[&str]) -> Value {
    serde_json::from_str(&text(&[args, &["--format", "json"]].concat())).unwrap()
}

#[track_caller]
pub(crate) fn rows(args: &[&str]) -> Vec<Value> {
    json(args)["rows"].as_array().unwrap().clone()
}

/// The full path of a file in `samples/`.
pub(crate) fn sample(name: &str) -> String {
    format!("{}/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The rows located on a line of the file whose path ends in `file`.
pub(crate) fn on_line<'a>(rows: &'a [Value], file: &str, line: u64) -> Vec<&'a Value> {
    let in_file = |row: &Value| row["location"]["file"].as_str().is_some_and(|f| f.ends_with(file));
    rows.iter().filter(|row| in_file(row) && row["location"]["line"] == line).collect()
}

/// The one row whose `field` is `value`.
#[track_caller]
pub(crate) fn row_with<'a>(rows: &'a [Value], field: &str, value: &str) -> &'a Value {
    let found: Vec<_> = rows.iter().filter(|row| row[field] == value).collect();
    assert_eq!(found.len(), 1, "{field} = {value} in {rows:#?}");
    found[0]
}

/// The sum of a field over the rows that know it.
pub(crate) fn sum<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> f64 {
    rows.into_iter().filter_map(|row| row[field].as_f64()).sum()
}

/// Asserts that `actual` is within `share` of `expected`: 0.01 is one percent.
#[track_caller]
pub(crate) fn near(actual: impl Into<Value>, expected: f64, share: f64) {
    let actual = actual.into();
    let close = actual.as_f64().is_some_and(|n| (n - expected).abs() <= expected.abs() * share);
    assert!(close, "{actual} is not within {share} of {expected}");
}

/// A folder that is removed when the test ends.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, with the folders that lead to it, and returns its path.
    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

/// A small sample of each text format, and of each form that has a reader of its own.
pub(crate) const TEXT_SAMPLES: &[&str] = &[
    "orders.log",
    "luajit/branches.txt",
    "luajit/luajit2022-dump-rsxa.txt.gz",
    "julia/julia1.12-misattr-tree.txt",
    "julia/julia1.9-flat-groupby-thread.txt",
    "julia/julia1.9-snoopi.txt",
    "julia/julia1.9-snoopi-deep-tree-cut.txt",
    "julia/julia1.12-trace-compile-timing.txt",
    "clang/clang14-stdlib.json.gz",
    "clang/clang14-time-report.txt",
    "v8/deopt_loop.txt",
    "v8/mega.log.gz",
    "after.folded.txt",
];

/// Those, and the binary format.
pub(crate) fn every_format() -> Vec<&'static str> {
    [TEXT_SAMPLES, &["both_logs.jitlog.gz"]].concat()
}

/// The decompressed bytes of a file in `samples/`.
pub(crate) fn sample_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    niffler::from_path(sample(name)).unwrap().0.read_to_end(&mut bytes).unwrap();
    bytes
}
