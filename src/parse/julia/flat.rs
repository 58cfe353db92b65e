//! `Profile.print(format=:flat)`: `COUNT [OVERHEAD] FILE LINE FUNCTION`.

use memchr::memchr_iter;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::space1;
use nom::combinator::{eof, opt};
use nom::sequence::terminated;

use super::frame::{EMPTY, Frame, LISTENER, idle_note, line_number};
use super::{Reader, Remarks};
use crate::Result;
use crate::model::{Problems, Unit};
use crate::parse::outline::{Track, Weight};
use crate::parse::tokens::{decimal, whole};

const OVERLAP: &str = "This profile is flat: it has no callers, and its totals overlap. For a call tree, use Profile.print(format=:tree).";
const NO_SELF: &str =
    "This Julia prints no self counts in a flat profile, and leaves out frames that have no line.";

pub(super) struct Row<'a> {
    count: u64,
    overhead: Option<u64>,
    pub(super) frame: Frame<'a>,
}

pub(super) fn is_header(line: &[u8]) -> bool {
    let word = |word| (tag(word), space1);
    let header =
        (word("Count"), opt(word("Overhead")), word("File"), word("Line"), tag("Function"));
    whole(header, line).is_some()
}

/// Long paths overflow their column, so the file ends at the first word that is a line number.
pub(super) fn row(line: &[u8]) -> Option<Row<'_>> {
    let number = || terminated(decimal, space1);
    let (rest, (count, overhead)) = (number(), opt(number())).parse_complete(line).ok()?;
    let placed = memchr_iter(b' ', rest).find_map(|at| {
        let (function, line) =
            terminated(line_number, alt((space1, eof))).parse_complete(&rest[at + 1..]).ok()?;
        Some(Frame { file: rest[..at].trim_ascii_end(), line, function })
    });
    let unknown =
        || rest.starts_with(b"[any unknown").then(|| Frame { function: rest, ..Frame::default() });
    Some(Row { count, overhead, frame: placed.or_else(unknown)? })
}

pub(super) struct Flat {
    track: Track,
    idle: u64,
}

impl Default for Flat {
    fn default() -> Self {
        Self { track: Track::new(Some(Unit::Samples)), idle: 0 }
    }
}

impl Reader for Flat {
    fn read(&mut self, line: &[u8], number: u32, problems: &mut Problems) -> bool {
        let Some(Row { count, overhead, frame }) = row(line.trim_ascii_start()) else {
            return false;
        };
        if overhead > Some(count) {
            problems.add(number, "this row's overhead is more than its count");
        }
        if frame.function.starts_with(LISTENER.as_bytes()) {
            self.idle = self.idle.saturating_add(count);
        }
        let weight = Weight::Flat { own: overhead.map(|own| own.min(count)), total: count };
        self.track.push(None, frame.subject(), number, weight);
        true
    }

    fn finish(self: Box<Self>, remarks: &mut Remarks) -> Result<Track> {
        let notes: &[&str] = match self.track.entries.first().map(|entry| entry.weight) {
            None => &[EMPTY],
            Some(Weight::Flat { own: None, .. }) => &[OVERLAP, NO_SELF],
            Some(_) => &[OVERLAP],
        };
        remarks.notes.extend(notes.iter().map(|&note| note.to_owned()));
        remarks.notes.extend((self.idle > 0).then(|| idle_note(self.idle)));
        Ok(self.track)
    }
}
