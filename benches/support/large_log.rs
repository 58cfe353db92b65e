//! Builds one long run from copies of the samples, each with its own ids and times.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;

/// Samples from one stock PyPy that between them have calls, aborts, invalidations and maps.
const SAMPLES: &[&str] =
    &["count_calls", "guard_kinds", "maps_poly", "maps_transition", "aborts", "invalidate"];

/// Bytes that no command reads for each byte of a sample, as under `PYPYLOG=jit,gc:`.
const SKIPPED_RATIO: usize = 3;
const SKIPPED_SECTIONS: [&str; 3] =
    ["jit-log-noopt", "jit-log-compiling-loop", "jit-log-rewritten-loop"];

/// Copies are spread over this many folders, so that locations do not all repeat.
const PACKAGES: u64 = 64;
/// Keeps the addresses of one copy apart from those of the next.
const ADDRESS_STEP: u64 = 1 << 32;
const TICKS_PER_SECOND: f64 = 2.6e9;
const JIT_START: &str = "JIT starting (x86)\n";

/// What differs between copies. The groups are in the order of [`FIELDS`].
const VARYING: &str = r"(?m)^\[([0-9a-f]+)\] |Guard ?0x([0-9a-f]+)|(?:TargetToken\(|^bridge )([0-9]+)|(?:Loop ?(?:# )?|^entry )([0-9]+)|/app/()";
const FIELDS: [fn(&str) -> Option<Field>; 5] = [
    |text| u64::from_str_radix(text, 16).ok().map(Field::Ticks),
    |text| u64::from_str_radix(text, 16).ok().map(Field::HexAddress),
    |text| text.parse().ok().map(Field::DecimalAddress),
    |text| text.parse().ok().map(Field::LoopNumber),
    |_| Some(Field::Package),
];

#[derive(Clone, Copy)]
enum Field {
    Ticks(u64),
    HexAddress(u64),
    DecimalAddress(u64),
    LoopNumber(u64),
    Package,
}

/// Text, cut at each field.
struct Template {
    pieces: Vec<(String, Field)>,
    end: String,
}

struct Sample {
    body: Template,
    counters: Template,
    first_ticks: u64,
    duration: u64,
    loop_numbers: u64,
}

/// Where the next copy starts.
#[derive(Default)]
struct Position {
    copy: u64,
    ticks: u64,
    loop_number: u64,
}

/// Writes a log of at least `size` bytes.
pub(crate) fn write(path: &Path, size: u64) -> Result<()> {
    let samples: Vec<Sample> = SAMPLES.iter().copied().map(Sample::read).collect::<Result<_>>()?;
    let mut file = File::create(path)?;
    let (mut at, mut counters) =
        (Position { ticks: 1 << 42, ..Position::default() }, String::new());
    let start = at.ticks;
    file.write_all(section("jit-tracing", start, JIT_START).as_bytes())?;
    for sample in samples.iter().cycle() {
        file.write_all(sample.body.fill(sample, &at)?.as_bytes())?;
        counters += &sample.counters.fill(sample, &at)?;
        at.copy += 1;
        at.ticks += sample.duration;
        at.loop_number += sample.loop_numbers;
        if file.metadata()?.len() >= size {
            break;
        }
    }
    let total = format!("TOTAL:\t\t{:.6}\n", (at.ticks - start) as f64 / TICKS_PER_SECOND);
    file.write_all(section("jit-summary", at.ticks, &total).as_bytes())?;
    Ok(file.write_all(section("jit-backend-counts", at.ticks, &counters).as_bytes())?)
}

fn section(name: &str, ticks: u64, body: &str) -> String {
    format!("[{ticks:x}] {{{name}\n{body}[{ticks:x}] {name}}}\n")
}

impl Sample {
    fn read(name: &str) -> Result<Self> {
        let path = format!("{}/samples/{name}.log", env!("CARGO_MANIFEST_DIR"));
        let log = fs::read_to_string(&path).context(path)?.replace(JIT_START, "");
        let parts = Regex::new(r"(?s)^(.*)\[\w+\] \{jit-summary.*\{jit-backend-counts\n([^\[]*)")?;
        let (_, [body, counters]) = parts.captures(&log).context("no counters")?.extract();
        let body = Template::new(&with_skipped_sections(body)?)?;
        let (mut first_ticks, mut last_ticks, mut last_loop) = (u64::MAX, 0, 0);
        for (_, field) in &body.pieces {
            match *field {
                Field::Ticks(ticks) => (first_ticks, last_ticks) = (first_ticks.min(ticks), ticks),
                Field::LoopNumber(number) => last_loop = last_loop.max(number),
                _ => {}
            }
        }
        Ok(Self {
            body,
            counters: Template::new(counters)?,
            first_ticks,
            duration: last_ticks - first_ticks,
            loop_numbers: last_loop + 1,
        })
    }
}

/// Puts the earlier stages of each trace before its listing, filled with the listing's own ops.
fn with_skipped_sections(log: &str) -> Result<String> {
    let listing = Regex::new(r"(?s)\[(\w+)\] \{jit-log-opt-\w+\n(.*?)\[\w+\] jit-log-opt-")?;
    let listed: usize = listing.find_iter(log).map(|found| found.len()).sum();
    let (mut padded, mut done) = (String::new(), 0);
    for found in listing.captures_iter(log) {
        let (whole, ticks) = (found.get_match(), u64::from_str_radix(&found[1], 16)?);
        let share = SKIPPED_RATIO * log.len() * whole.len() / listed / SKIPPED_SECTIONS.len();
        let is_op = |line: &&str| line.starts_with('+') || line.starts_with("debug_merge_point");
        let mut body = String::new();
        for op in found[2].split_inclusive('\n').filter(is_op).cycle() {
            if body.len() >= share {
                break;
            }
            body += op;
        }
        padded += &log[done..whole.start()];
        padded.extend(SKIPPED_SECTIONS.map(|name| section(name, ticks, &body)));
        done = whole.start();
    }
    Ok(padded + &log[done..])
}

impl Template {
    fn new(text: &str) -> Result<Self> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for found in Regex::new(VARYING)?.captures_iter(text) {
            let mut groups = found.iter().skip(1).zip(FIELDS);
            let (group, read) =
                groups.find_map(|(group, read)| Some((group?, read))).context("no group")?;
            let field = read(group.as_str()).context("a number is too large")?;
            pieces.push((text[done..group.start()].to_owned(), field));
            done = group.end();
        }
        Ok(Self { pieces, end: text[done..].to_owned() })
    }

    fn fill(&self, sample: &Sample, at: &Position) -> Result<String> {
        let (mut text, shift) = (String::new(), at.copy * ADDRESS_STEP);
        let package = at.copy / SAMPLES.len() as u64 % PACKAGES;
        // Half are libraries, so that `--mine` has something to charge.
        let root = if package.is_multiple_of(2) { "src" } else { "site-packages" };
        for (literal, field) in &self.pieces {
            text += literal;
            match *field {
                Field::Ticks(ticks) => write!(text, "{:x}", ticks - sample.first_ticks + at.ticks),
                Field::HexAddress(address) => write!(text, "{:x}", address + shift),
                Field::DecimalAddress(address) => write!(text, "{}", address + shift),
                Field::LoopNumber(number) => write!(text, "{}", number + at.loop_number),
                Field::Package => write!(text, "{root}/package{package}/"),
            }?;
        }
        Ok(text + &self.end)
    }
}
