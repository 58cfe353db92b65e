//! Lists of entry points, with no nesting: those of `@snoopi`, and those of `--trace-compile`.

use nom::Parser;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::space0;
use nom::combinator::opt;
use nom::number::complete::double;
use nom::sequence::delimited;

use super::{Reader, Remarks};
use crate::Result;
use crate::model::{Category, Problems, Unit};
use crate::parse::outline::{Subject, Track, Weight};
use crate::parse::tokens::{Parsed, excerpt, nanoseconds, seconds, text};

const ENTRY_POINTS: &str = "@snoopi lists entry points only, each with all that was inferred below it. For the nested form, record tinf = @snoop_inference f() (@snoopi_deep in SnoopCompile 2) and write it with print_tree(io, tinf; maxdepth=1000).";
const ELIDED: &str = "The REPL left rows out of this list, and their time is missing. To get all, use foreach(println, list).";
const STATEMENTS: &str =
    "--trace-compile lists entry points only, each with all that was compiled for it.";
const UNTIMED: &str =
    "Compile times are unknown: add --trace-compile-timing, which needs Julia 1.12.";

/// The start of `(SECONDS, MethodInstance for SIGNATURE)`.
fn timed(input: &[u8]) -> Parsed<'_, u64> {
    delimited(tag("("), seconds, tag(", MethodInstance for ")).parse_complete(input)
}

/// `println` puts a whole list on one line, after its type.
fn without_list_type(line: &[u8]) -> &[u8] {
    let element = opt((tag::<_, _, ()>("Tuple{Float64,"), take_until("}"), tag("}")));
    (element, tag("[")).parse_complete(line).map_or(line, |(rest, _)| rest)
}

pub(super) fn starts_entry_points(line: &[u8]) -> bool {
    timed(without_list_type(line)).is_ok()
}

pub(super) struct EntryPoints {
    track: Track,
    is_elided: bool,
}

impl Default for EntryPoints {
    fn default() -> Self {
        Self { track: Track::new(Some(Unit::Seconds)), is_elided: false }
    }
}

impl Reader for EntryPoints {
    fn read(&mut self, line: &[u8], number: u32, problems: &mut Problems) -> bool {
        let line = without_list_type(line.trim_ascii_start());
        if line == "⋮".as_bytes() || line == b"..." {
            self.is_elided = true;
            return true;
        }
        let mut rest = line;
        while let Ok((after, nanoseconds)) = timed(rest) {
            let next = memchr::memchr_iter(b'(', after).find(|&at| timed(&after[at..]).is_ok());
            let row;
            (row, rest) = after.split_at(next.unwrap_or(after.len()));
            let row = text(row);
            self.is_elided |= row.trim_end().ends_with('…');
            let signature = row.trim_end_matches([' ', ',', ']', '…']).strip_suffix(')');
            if signature.is_none() {
                problems.add(number, format!("this row is cut short: {}", excerpt(row.as_bytes())));
            }
            let subject = Subject::named(Category::Compile, signature.unwrap_or(&row));
            self.track.push(None, subject, number, Weight::Own(nanoseconds));
        }
        rest.len() < line.len()
    }

    fn finish(self: Box<Self>, remarks: &mut Remarks) -> Result<Track> {
        remarks.notes.push(ENTRY_POINTS.to_owned());
        remarks.notes.extend(self.is_elided.then(|| ELIDED.to_owned()));
        Ok(self.track)
    }
}

pub(super) struct Statement<'a> {
    milliseconds: Option<f64>,
    types: &'a [u8],
    is_recompile: bool,
}

/// `[#= MILLISECONDS ms =# ]precompile(Tuple{TYPES})[ # recompile]`
pub(super) fn statement(line: &[u8]) -> Option<Statement<'_>> {
    let time = delimited((tag::<_, _, ()>("#="), space0), double, tag(" ms =# "));
    let (rest, (milliseconds, _)) =
        (opt(time), tag("precompile(Tuple{")).parse_complete(line).ok()?;
    let unmarked = rest.strip_suffix(b" # recompile");
    let types = unmarked.unwrap_or(rest).strip_suffix(b")")?;
    let types = types.strip_suffix(b"}").unwrap_or(types);
    Some(Statement { milliseconds, types, is_recompile: unmarked.is_some() })
}

/// `typeof(f), A, B` reads better as `f(A, B)`.
fn as_call(types: &str) -> Option<String> {
    let (function, arguments) = types
        .strip_prefix("typeof(")?
        .split_once("), ")
        .or_else(|| Some((types.strip_prefix("typeof(")?.strip_suffix(')')?, "")))?;
    Some(format!("{function}({arguments})"))
}

pub(super) struct Statements(Track);

impl Default for Statements {
    fn default() -> Self {
        Self(Track::new(None))
    }
}

impl Reader for Statements {
    fn read(&mut self, line: &[u8], number: u32, problems: &mut Problems) -> bool {
        let Some(statement) = statement(line.trim_ascii_start()) else { return false };
        let time = statement.milliseconds.and_then(|time| nanoseconds(time / 1e3));
        if time.is_none() && statement.milliseconds.is_some() {
            problems.add(number, format!("this time is out of range: {}", excerpt(line)));
        }
        let types = text(statement.types);
        let subject = Subject {
            detail: statement.is_recompile.then(|| "recompile".to_owned()),
            ..Subject::named(
                Category::Compile,
                as_call(&types).unwrap_or_else(|| types.into_owned()),
            )
        };
        self.0.unit = self.0.unit.or(time.map(|_| Unit::Seconds));
        self.0.push(None, subject, number, time.map_or(Weight::Unknown, Weight::Own));
        true
    }

    fn finish(self: Box<Self>, remarks: &mut Remarks) -> Result<Track> {
        remarks.notes.push(STATEMENTS.to_owned());
        remarks.notes.extend(self.0.unit.is_none().then(|| UNTIMED.to_owned()));
        Ok(self.0)
    }
}
