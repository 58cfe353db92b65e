//! What `--trace-opt` and `--trace-deopt` print, among the program's own output.

use memchr::memchr_iter;
use nom::Parser;
use nom::bytes::complete::{tag, take_until};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded, terminated};

use super::{Content, Deopt, DeoptKind, Deoptimized, Printed, Record, Tier};
use crate::parse::tokens::{Parsed, address, decimal, seconds, text};

type Read = fn(&mut Content, &[u8]) -> Option<Record>;

const FORMS: [(&str, Read); 4] = [
    ("[compiling method 0x", compiling),
    ("[completed compiling 0x", compiled),
    ("[bailout (kind: ", bailout),
    ("[marking dependent code 0x", dependency),
];

/// The program's output need not end its line before a record starts.
fn find(text: &[u8]) -> Option<(Read, &[u8])> {
    memchr_iter(b'[', text).find_map(|at| {
        FORMS
            .iter()
            .find_map(|&(start, read)| Some((read, text[at..].strip_prefix(start.as_bytes())?)))
    })
}

pub(super) fn recognises(head: &[u8]) -> bool {
    find(head).is_some()
}

/// Nothing if the line starts a record, and is damaged.
pub(super) fn read(content: &mut Content, number: u32, line: &[u8]) -> Option<()> {
    if let Some((read, rest)) = find(line) {
        let record = read(content, rest.strip_suffix(b"]")?)?;
        content.records.push((number, record));
    } else if let Some(chain) = line.trim_ascii_start().strip_prefix(b";;; deoptimize at ") {
        let places = content.places(&text(chain));
        if let Some((_, Record::Deopt(deopt))) = content.records.last_mut() {
            deopt.places = places;
        }
    }
    Some(())
}

/// The text up to `marker`, which is then skipped.
fn until<'a>(marker: &'static str) -> impl Parser<&'a [u8], Output = &'a [u8], Error = ()> {
    terminated(take_until(marker), tag(marker))
}

/// The name and the address in `<JSFunction name (sfi = 0x1)>`.
fn function(input: &[u8]) -> Parsed<'_, (&[u8], u64)> {
    delimited(until("<JSFunction "), (until("(sfi = "), address), tag(")>")).parse_complete(input)
}

fn printed(content: &mut Content, (name, address): (&[u8], u64), tier: &[u8]) -> Printed {
    let tier = if tier.starts_with(b"MAGLEV") { Tier::Maglev } else { Tier::Turbofan };
    Printed { name: content.texts.add(&text(name.trim_ascii())), address, tier }
}

/// The function, and what follows its target.
fn target<'a>(content: &mut Content, input: &'a [u8]) -> Option<(Printed, &'a [u8])> {
    let (rest, (function, _, tier)) =
        (function, tag(" (target "), until(")")).parse_complete(input).ok()?;
    Some((printed(content, function, tier), rest))
}

fn compiling(content: &mut Content, input: &[u8]) -> Option<Record> {
    Some(Record::Compiling(target(content, input)?.0))
}

fn compiled(content: &mut Content, input: &[u8]) -> Option<Record> {
    let (function, rest) = target(content, input)?;
    let mut phases = delimited(until("took "), separated_list1(tag(", "), seconds), tag(" ms"));
    let (_, phases) = phases.parse_complete(rest).ok()?;
    // They were read as seconds, and are milliseconds.
    let took = phases.into_iter().fold(0, u64::saturating_add) / 1000;
    Some(Record::Compiled { function, is_osr: rest.starts_with(b" OSR"), took })
}

fn bailout(content: &mut Content, input: &[u8]) -> Option<Record> {
    let code = (function, preceded(until("<Code "), until(">, opt id ")), decimal);
    let (_, (kind, reason, (function, tier, id))) =
        (until(", reason: "), until("): begin. "), code).parse_complete(input).ok()?;
    let code = Deoptimized::Printed { function: printed(content, function, tier), id };
    Some(deopt(content, code, DeoptKind::of(kind, reason), reason))
}

fn dependency(content: &mut Content, input: &[u8]) -> Option<Record> {
    let tier = preceded(until("<Code "), until("> ("));
    let name = preceded(tag(" <SharedFunctionInfo"), until(">) (opt id "));
    let (reason, (tier, address, name, id, _)) =
        (tier, address, name, decimal, until("reason: ")).parse_complete(input).ok()?;
    let code = Deoptimized::Printed { function: printed(content, (name, address), tier), id };
    Some(deopt(content, code, DeoptKind::Dependency, reason))
}

fn deopt(content: &mut Content, code: Deoptimized, kind: DeoptKind, reason: &[u8]) -> Record {
    let reason = content.texts.add(&text(reason));
    Record::Deopt(Box::new(Deopt { code, kind, reason, places: Vec::new() }))
}
