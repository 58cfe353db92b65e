//! Checks that time and memory grow linearly, on logs that are extreme in one way each.
//!
//! Usage: `cargo bench --bench scale`. `JITLENS_BENCH_KEEP` names a folder to leave the logs in.

#[path = "support/cost.rs"]
mod cost;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

const COMMANDS: &[&str] = &[
    "report",
    "show --loop 1 --ops",
    "events --by label,loop",
    "events --by location --mine",
    "guards",
    "maps",
    "annotate",
    "tree --of work --invert",
    "export --to html -o -",
    "diff LOG",
];

type Generator = fn(u64) -> String;

const SHAPES: [(&str, u64, Generator); 3] = [
    ("bridges in one chain", 100_000, |count| bridges(count, true)),
    ("bridges in one loop", 100_000, |count| bridges(count, false)),
    ("distinct labels", 1_000_000, labels),
];

fn main() -> Result<()> {
    // `cargo test --benches` runs this too, and only `cargo bench` passes the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let folder =
        std::env::var_os("JITLENS_BENCH_KEEP").map_or(scratch.path().to_owned(), PathBuf::from);
    for (name, size, generate) in SHAPES {
        let logs = [size / 10, size]
            .map(|size| (size, folder.join(format!("{size}-{}.log", name.replace(' ', "-")))));
        logs.iter().try_for_each(|(size, log)| std::fs::write(log, generate(*size)))?;
        println!("\n| {:<28} | {:>9} s | {size:>9} s | × time | × memory |", name, size / 10);
        for command in COMMANDS {
            let (small, large) = (measure(command, &logs[0].1)?, measure(command, &logs[1].1)?);
            let memory = large
                .megabytes
                .zip(small.megabytes)
                .map_or(f64::NAN, |(large, small)| large / small);
            println!(
                "| {command:<28} | {:11.3} | {:11.3} | {:6.1} | {memory:8.1} |",
                small.seconds,
                large.seconds,
                large.seconds / small.seconds
            );
        }
    }
    Ok(())
}

fn measure(command: &str, log: &Path) -> Result<cost::Cost> {
    cost::median(&mut cost::jitlens(command, log), 1)
}

fn position(line: u64) -> String {
    format!("debug_merge_point(0, 0, 'main;/app/main.py:1-{line}~#{line} LOAD_ATTR')\n")
}

fn map_check(guard: u64) -> String {
    let load = format!("p{guard} = getfield_gc_r(p0, descr=<FieldP Object.inst_map 8>)");
    format!("{load}\nguard_value(p{guard}, ConstPtr(ptr1), descr=<Guard{guard:#x}>) [p0]\n")
}

const JUMP: &str = "jump(p0, descr=TargetToken(1))\n";

fn listing(log: &mut String, kind: &str, header: &str, ops: &str) {
    let (ticks, count) = (log.len(), ops.lines().count());
    _ = write!(
        log,
        "[{ticks:x}] {{jit-log-opt-{kind}\n# {header} with {count} ops\n[p0]\n{ops}[{:x}] jit-log-opt-{kind}}}\n",
        ticks + 1
    );
}

fn root(ops: impl Iterator<Item = String>) -> String {
    let (mut log, ops) = (String::new(), ops.collect::<String>());
    listing(
        &mut log,
        "loop",
        "Loop 1 : loop",
        &format!("label(p0, descr=TargetToken(1))\n{ops}{JUMP}"),
    );
    log
}

fn counters(mut log: String, passes: u64, bridges: &str) -> String {
    let ticks = log.len();
    _ = write!(
        log,
        "[{ticks:x}] {{jit-backend-counts\nentry 1:1\nTargetToken(1):{passes}\n{bridges}[{ticks:x}] jit-backend-counts}}\n"
    );
    log
}

fn bridges(count: u64, is_chain: bool) -> String {
    let mut log = root(
        (1..=if is_chain { 1 } else { count }).map(|guard| position(guard) + &map_check(guard)),
    );
    let mut counts = String::new();
    for guard in 1..=count {
        let retry = if is_chain { map_check(guard + 1) } else { String::new() };
        listing(
            &mut log,
            "bridge",
            &format!("bridge out of Guard {guard:#x}"),
            &format!("{retry}{}{JUMP}", position(0)),
        );
        _ = writeln!(
            counts,
            "bridge {guard}:{}",
            if is_chain { (count - guard + 1) * 1000 } else { 1000 }
        );
    }
    counters(log, count * 2000, &counts)
}

fn labels(count: u64) -> String {
    counters(
        root((0..count).map(|label| {
            position(label / 100) + &format!("jit_debug('label {label}', {label})\n")
        })),
        1000,
        "",
    )
}
