//! SnoopCompile's timings: `InferenceTiming[Node]: EXCLUSIVE/INCLUSIVE on SIGNATURE[ with N direct children]`.
//!
//! Version 3 counts children twice in the inclusive time, so only the exclusive one is read.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::sequence::{delimited, terminated};

use super::{Reader, Remarks, width};
use crate::Result;
use crate::input::limits;
use crate::model::{Category, Problems, Unit};
use crate::parse::outline::{Subject, Track, Weight};
use crate::parse::tokens::{Parsed, decimal, seconds, split_last, text, whole};

const CUT: &str = "This inference tree is cut, and the time of its missing nodes is left out. Print it with print_tree(io, tinf; maxdepth=1000).";
const FLATTENED: &str = "These timings are flattened, so each total is its self time. For nesting, use print_tree(io, tinf; maxdepth=1000).";

pub(super) struct Row {
    indent: usize,
    is_node: bool,
    nanoseconds: u64,
    /// To the end of the row, which constant arguments can spread over many lines.
    rest: Vec<u8>,
    unclosed: isize,
}

fn branches(input: &[u8]) -> Parsed<'_, &[u8]> {
    recognize(many0_count(alt((tag(" "), tag("│"), tag("├"), tag("└"), tag("─")))))
        .parse_complete(input)
}

pub(super) fn row(line: &[u8]) -> Option<Row> {
    let kind = delimited(tag("InferenceTiming"), opt(tag("Node")), tag(": "));
    let wrapper = opt(alt((tag("MethodInstance for "), tag("InferenceFrameInfo for "))));
    let time = terminated(seconds, (tag("/"), seconds, tag(" on "), wrapper));
    let (rest, (prefix, node, nanoseconds)) = (branches, kind, time).parse_complete(line).ok()?;
    let mut row = Row {
        indent: width(prefix),
        is_node: node.is_some(),
        nanoseconds,
        rest: Vec::new(),
        unclosed: 0,
    };
    row.extend(rest);
    Some(row)
}

impl Row {
    fn extend(&mut self, more: &[u8]) {
        if self.rest.ends_with(b",") {
            self.rest.push(b' ');
        }
        self.rest.extend(more);
        let step = |&byte: &u8| isize::from(byte == b'(') - isize::from(byte == b')');
        self.unclosed += more.iter().map(step).sum::<isize>();
    }

    fn continues(&self) -> bool {
        self.unclosed > 0 && !self.rest.ends_with(b" direct children")
    }

    fn signature_and_children(&self) -> Option<(&[u8], u64)> {
        if !self.is_node {
            return Some((&self.rest, 0));
        }
        let (signature, count) = split_last(&self.rest, " with ")?;
        Some((signature, whole(terminated(decimal, tag(" direct children")), count)?))
    }
}

#[derive(Default)]
pub(super) struct Inference {
    rows: Vec<(u32, Row)>,
    is_elided: bool,
}

impl Reader for Inference {
    fn read(&mut self, line: &[u8], number: u32, _: &mut Problems) -> bool {
        let content = branches(line).map_or(line, |(content, _)| content);
        if let Some(row) = row(line) {
            self.rows.push((number, row));
        } else if content == "⋮".as_bytes() {
            self.is_elided = true;
        } else if let Some((_, row)) = self.rows.last_mut().filter(|(_, row)| row.continues())
            && !content.starts_with(b"InferenceTiming")
        {
            row.extend(content);
        } else {
            return false;
        }
        true
    }

    fn finish(self: Box<Self>, remarks: &mut Remarks) -> Result<Track> {
        let mut track = Track::new(Some(Unit::Seconds));
        let mut open: Vec<(usize, Option<u32>)> = Vec::new();
        let (mut stated, mut found) = (0u64, 0);
        for (line, row) in &self.rows {
            let (signature, children) = row.signature_and_children().unwrap_or_else(|| {
                remarks.problems.add(*line, "this row is cut short");
                (&row.rest, 0)
            });
            open.truncate(open.partition_point(|&(indent, _)| row.is_node && indent < row.indent));
            stated = stated.saturating_add(children);
            found += u64::from(!open.is_empty());
            // The root's own time is all that was not inference.
            let entry = (!signature.ends_with(b"Timings.ROOT()")).then(|| {
                let subject = Subject::named(Category::Compile, text(signature));
                let parent = open.last().and_then(|&(_, entry)| entry);
                track.push(parent, subject, *line, Weight::Own(row.nanoseconds))
            });
            open.push((row.indent, entry));
            limits::DEPTH.check(open.len(), remarks.name, *line)?;
        }
        remarks.notes.extend((self.is_elided || found < stated).then(|| CUT.to_owned()));
        remarks
            .notes
            .extend(self.rows.iter().any(|(_, row)| !row.is_node).then(|| FLATTENED.to_owned()));
        Ok(track)
    }
}
