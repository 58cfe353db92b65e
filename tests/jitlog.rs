//! The binary log, against the text log of the same run and against logs written field by field.

use std::io::Read;

use serde_json::{Value, json};

use crate::common::{self, Scratch, error, near, on_line, rows, sample, text};

const BINARY: &str = "samples/both_logs.jitlog.gz";
const TEXT: &str = "samples/both_logs.log.gz";

fn digest(command: &str, log: &str, fields: &[&str]) -> Vec<Vec<Value>> {
    let row = |row: &Value| {
        let place = ["function", "file", "line"].map(|part| &row["location"][part]);
        fields.iter().map(|&field| &row[field]).chain(place).cloned().collect()
    };
    rows(&[command, log]).iter().map(row).collect()
}

#[test]
fn both_logs_of_a_run_agree() {
    for (command, fields) in [
        ("loops", &["id", "kind", "bridges", "iterations", "work"][..]),
        ("guards", &["label", "executions", "failures", "bridges"]),
        ("maps", &["label", "executions", "maps"]),
        ("annotate", &["executions", "work"]),
    ] {
        let expected = digest(command, TEXT, fields);
        assert!(!expected.is_empty(), "{command}");
        assert_eq!(digest(command, BINARY, fields), expected, "{command}");
    }
}

#[test]
fn lines_have_the_programs_counts() {
    let lines = rows(&["annotate", BINARY]);
    // About a thousand iterations are interpreted, and so are a branch's first 200.
    near(on_line(&lines, "both_logs.py", 20)[0]["executions"].clone(), 29_000.0, 0.01);
    near(on_line(&lines, "both_logs.py", 22)[0]["executions"].clone(), 10_000.0, 0.1);
}

#[test]
fn time_and_aborts_are_unknown() {
    let report = common::json(&["report", BINARY]);
    assert_eq!(report["problems"], json!([]));
    assert!(report["totals"]["seconds"].is_null() && report["totals"]["aborts"].is_null());
    assert!(report["rows"][0]["compile_seconds"].is_null());
    assert!(text(&["report", BINARY]).contains("A JITLOG has no times"));
    assert!(error(&["tree", BINARY, "--of", "time"]).contains("--of work"));
}

#[test]
fn a_cut_log_gives_its_start() {
    let file = std::fs::File::open(sample("both_logs.jitlog.gz")).unwrap();
    let mut whole = Vec::new();
    niffler::get_reader(Box::new(file)).unwrap().0.read_to_end(&mut whole).unwrap();
    let scratch = Scratch::new();
    let half = common::json(&["loops", &scratch.file("half", &whole[..whole.len() / 2])]);
    assert!(half["problems"][0]["message"].as_str().unwrap().contains("cut inside record"));
    assert!(half["rows"][0]["iterations"].is_null() && half["rows"][0]["id"].is_string());
    for end in (5..whole.len()).step_by(9973) {
        text(&["report", &scratch.file("cut", &whole[..end])]);
    }
}

/// A 32-bit log.
struct Writer(Vec<u8>);

impl Writer {
    fn new() -> Self {
        let mut log = Self(Vec::new());
        log.bytes(&[0x1e, 4, 0, 1]).text("x86").bytes(&[0x12, 3, 0]);
        for (number, name) in [(0, "label"), (1, "jump"), (2, "int_add")] {
            log.bytes(&[number, 0]).text(name);
        }
        log
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn word(&mut self, word: u32) -> &mut Self {
        self.bytes(&word.to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.word(text.len() as u32).bytes(text.as_bytes())
    }

    fn start(&mut self, number: u32) -> &mut Self {
        self.bytes(&[0x1b]).word(number).text("loop").word(0).text("")
    }

    /// A loop around line 7 of `app.py`, where its function's name is `run_all` as a prefix.
    fn add_loop(&mut self, number: u32, token: u32, name: (u8, &str)) -> &mut Self {
        let target = format!("?,i0,TargetToken({token})");
        self.start(number).bytes(&[0x18]).word(number).bytes(&[0x11]).text("i0");
        self.bytes(&[0x14, 0, 0]).text(&target).word(token).text("");
        self.bytes(&[0x1d, 3, 0, 1, b's', 2, b'i', 8, b's', 0x20, 2]).text("run_all");
        self.bytes(&[0x1f, 0xff]).text("app.py").bytes(&[0]).word(7).word(0);
        self.bytes(&[name.0]).text(name.1);
        self.bytes(&[0x13, 2, 0]).text("i1,i0,1").text("");
        self.bytes(&[0x1f, 0xff]).text("app.py").bytes(&[0]).word(7).word(0);
        self.bytes(&[name.0]).text(name.1);
        self.bytes(&[0x14, 1, 0]).text(&target).word(token).text("")
    }

    fn count(&mut self, kind: u8, id: u32, count: u32) -> &mut Self {
        self.bytes(&[0x1c]).word(id).bytes(&[kind]).word(count).word(0)
    }

    fn loops(&self) -> Value {
        common::json(&["loops", &Scratch::new().file("log", &self.0)])
    }

    fn by_id(&self, pointer: &str) -> Value {
        let rows = self.loops()["rows"].as_array().unwrap().clone();
        let pair =
            |row: &Value| (row["id"].as_str().unwrap().to_owned(), row.pointer(pointer).cloned());
        rows.iter().map(pair).collect()
    }
}

const WHOLE: (u8, &str) = (0xff, "run");
const GARBLED: (u8, &str) = (0, "");

#[test]
fn counters_are_summed_and_follow_reused_ids() {
    let mut log = Writer::new();
    log.add_loop(1, 80, WHOLE).add_loop(2, 80, WHOLE);
    log.start(3).bytes(&[0x21]).word(3);
    log.bytes(&[0x24]).word(96).word(u32::MAX).word(u32::MAX).add_loop(4, 80, WHOLE);
    log.count(b'e', 1, 1).count(b'l', 80, 500).count(b'e', u32::MAX, 9);
    log.count(b'e', 4, 1).count(b'l', 80, 30);
    log.count(b'e', 4, 1).count(b'l', 80, 12);
    log.add_loop(5, 160, WHOLE);
    assert_eq!(log.by_id("/iterations"), json!({"1": 500, "2": 0, "4": 42, "5": null}));
}

#[test]
fn counters_after_a_cut_are_unknown() {
    let mut log = Writer::new();
    log.add_loop(1, 80, WHOLE).add_loop(2, 160, WHOLE);
    log.count(b'e', 1, 1).count(b'l', 80, 500).bytes(&[0x1c, 2]);
    assert_eq!(log.by_id("/iterations"), json!({"1": 500, "2": null}));
}

#[test]
fn a_garbled_name_is_recovered_or_unknown() {
    let mut log = Writer::new();
    log.add_loop(1, 80, GARBLED);
    assert_eq!(log.by_id("/location/function"), json!({"1": null}));
    assert_eq!(log.by_id("/location/line"), json!({"1": 7}));
    log.add_loop(2, 160, WHOLE);
    assert_eq!(log.by_id("/location/function"), json!({"1": "run", "2": "run"}));
}

#[test]
fn what_cannot_be_read_is_named() {
    for (tail, words) in [(&[0x7b, 0][..], "unknown record 0x7b"), (&[0x1e, 5, 0], "version 5")] {
        let loops = Writer::new().add_loop(1, 80, WHOLE).bytes(tail).loops();
        assert_eq!(loops["rows"][0]["id"], "1");
        // The header, the op names, and the loop's ten records come first.
        assert_eq!(loops["problems"][0]["line"], 13);
        assert!(loops["problems"][0]["message"].as_str().unwrap().contains(words), "{loops}");
    }
}

#[test]
fn a_huge_record_is_refused_by_its_length() {
    let mut log = Writer::new();
    log.bytes(&[0x11]).word(u32::MAX);
    assert!(error(&["loops", &Scratch::new().file("log", &log.0)]).contains("64 MiB"));
}
