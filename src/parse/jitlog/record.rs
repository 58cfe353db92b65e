//! One record: a mark byte, then little-endian fields. No record states its length.

use nom::Parser;
use nom::combinator::cond;
use nom::multi::{length_count, length_data};
use nom::number::streaming::{le_i64, le_u8, le_u16, le_u32, le_u64};

use crate::parse::pypy::CounterKey;
use crate::parse::tokens::Parsed;

pub(super) const HEADER: u8 = 0x1e;
pub(super) const VERSION: u16 = 4;

pub(super) enum Record<'a> {
    Header,
    OpNames(Vec<(u16, &'a [u8])>),
    /// An attempt to compile. A function entry has a `guard` too, which is no guard's id.
    Start {
        guard: Option<u64>,
        driver: &'a [u8],
    },
    /// The ops that follow are this trace's, after the optimizer.
    Optimized(i64),
    /// The ops that follow are as recorded or as assembled, or the trace was rejected.
    OtherStage,
    Inputs(&'a [u8]),
    Op(Op<'a>),
    Layout,
    Prefix(u8, &'a [u8]),
    /// Its fields, for [`field`] to read.
    MergePoint(&'a [u8]),
    Attached(u64),
    Counter(CounterKey, u64),
    /// Machine code, call stubs and their redirection.
    Unused,
    UnknownMark(u8),
    UnknownVersion(u16),
}

pub(super) struct Op<'a> {
    pub(super) number: u16,
    /// The result, the arguments and any descr, with commas between them.
    pub(super) text: &'a [u8],
    pub(super) descr_id: Option<u64>,
    pub(super) fail_args: &'a [u8],
}

/// One field of a merge point.
#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Number(i64),
    Whole(&'a [u8]),
    AfterPrefix(&'a [u8]),
    Prefix,
}

#[derive(Clone, Copy)]
pub(super) struct FieldKind {
    pub(super) meaning: u8,
    is_text: bool,
}

/// What earlier records said about the form of later ones.
#[derive(Default)]
pub(super) struct Encoding {
    is_32_bit: bool,
    pub(super) layout: Vec<FieldKind>,
}

impl Encoding {
    pub(super) fn record<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, Record<'a>> {
        let is_32_bit = self.is_32_bit;
        let address = |input: &'a [u8]| -> Parsed<'a, u64> {
            if is_32_bit { le_u32.map(u64::from).parse(input) } else { le_u64(input) }
        };
        let (input, mark) = le_u8(input)?;
        match mark {
            0x11 => string.map(Record::Inputs).parse(input),
            0x12 => length_count(le_u16, (le_u16, string)).map(Record::OpNames).parse(input),
            0x13 | 0x14 => {
                let (input, (number, text)) = (le_u16, string).parse(input)?;
                let (input, descr_id) = cond(mark == 0x14, address).parse(input)?;
                let (input, fail_args) = string(input)?;
                Ok((input, Record::Op(Op { number, text, descr_id, fail_args })))
            }
            0x15 => (address, address).map(|_| Record::Unused).parse(input),
            0x16 => (le_u16, string).map(|_| Record::Unused).parse(input),
            0x17 | 0x19 | 0x21 => address.map(|_| Record::OtherStage).parse(input),
            0x18 => address.map(|id| Record::Optimized(id.cast_signed())).parse(input),
            0x1a => (address, address).map(|(guard, _)| Record::Attached(guard)).parse(input),
            0x1b => (address, string, address, string)
                .map(|(_, kind, guard, driver)| Record::Start {
                    guard: (kind == b"bridge").then_some(guard),
                    driver,
                })
                .parse(input),
            0x1c => (address, le_u8, le_i64).map_opt(counter).parse(input),
            0x1d => {
                let kind = (le_u8, le_u8)
                    .map(|(meaning, kind)| FieldKind { meaning, is_text: kind == b's' });
                let (input, layout) = length_count(le_u16, kind).parse(input)?;
                self.layout = layout;
                Ok((input, Record::Layout))
            }
            HEADER => self.header(input),
            0x1f => {
                let mut rest = input;
                for &kind in &self.layout {
                    (rest, _) = field(kind, rest)?;
                }
                Ok((rest, Record::MergePoint(&input[..input.len() - rest.len()])))
            }
            0x20 => (le_u8, string).map(|(field, text)| Record::Prefix(field, text)).parse(input),
            0x23 => (address, address, address).map(|_| Record::Unused).parse(input),
            0x24 => (address, le_i64).map(|_| Record::Unused).parse(input),
            _ => Ok((input, Record::UnknownMark(mark))),
        }
    }

    fn header<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, Record<'a>> {
        let (input, version) = le_u16(input)?;
        if version != VERSION {
            return Ok((input, Record::UnknownVersion(version)));
        }
        let (input, (is_32_bit, _machine)) = (le_u8, string).parse(input)?;
        self.is_32_bit = is_32_bit != 0;
        Ok((input, Record::Header))
    }
}

fn string(input: &[u8]) -> Parsed<'_, &[u8]> {
    length_data(le_u32).parse(input)
}

fn counter<'a>((id, kind, count): (u64, u8, i64)) -> Option<Record<'a>> {
    let key = match kind {
        b'e' => CounterKey::Entry(id.cast_signed()),
        b'l' => CounterKey::Label(id),
        b'b' => CounterKey::Bridge(id),
        _ => return None,
    };
    Some(Record::Counter(key, count.try_into().ok()?))
}

pub(super) fn field(kind: FieldKind, input: &[u8]) -> Parsed<'_, Field<'_>> {
    let (input, form) = le_u8(input)?;
    match (kind.is_text, form) {
        (false, 0x00) => le_i64.map(Field::Number).parse(input),
        (true, 0xff) => string.map(Field::Whole).parse(input),
        (true, 0x00) => string.map(Field::AfterPrefix).parse(input),
        (true, 0xef) => Ok((input, Field::Prefix)),
        _ => Err(nom::Err::Error(())),
    }
}
