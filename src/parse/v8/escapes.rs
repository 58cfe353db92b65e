//! The escapes of `v8.log`: `\n`, `\\`, `\xNN` for a Latin-1 character, and `\uNNNN` for a UTF-16 unit.

use std::borrow::Cow;

use memchr::memchr;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take};
use nom::sequence::preceded;

use crate::parse::tokens::{Parsed, hex, text, whole};

fn escape(input: &[u8]) -> Parsed<'_, u16> {
    let digits = |count: usize| take(count).map_opt(|digits| Some(whole(hex, digits)? as u16));
    alt((
        tag("\\n").map(|_| u16::from(b'\n')),
        tag("\\\\").map(|_| u16::from(b'\\')),
        preceded(tag("\\x"), digits(2)),
        preceded(tag("\\u"), digits(4)),
    ))
    .parse_complete(input)
}

fn units(mut field: &[u8]) -> impl Iterator<Item = u16> {
    std::iter::from_fn(move || {
        let (&first, rest) = field.split_first()?;
        let escaped = (first == b'\\').then(|| escape(field).ok()).flatten();
        let (rest, unit) = escaped.unwrap_or((rest, first.into()));
        field = rest;
        Some(unit)
    })
}

pub(super) fn unescape(field: &[u8]) -> Cow<'_, str> {
    if memchr(b'\\', field).is_none() {
        return text(field);
    }
    String::from_utf16_lossy(&units(field).collect::<Vec<_>>()).into()
}

/// For names that V8 writes as UTF-8, escaped byte by byte.
pub(super) fn unescape_utf8(field: &[u8]) -> Cow<'_, str> {
    let unescaped = unescape(field);
    if unescaped.is_ascii() {
        return unescaped;
    }
    let bytes: Option<Vec<u8>> = unescaped.chars().map(|it| u8::try_from(it).ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map_or(unescaped, Cow::Owned)
}

pub(super) fn line_starts(source: &[u8]) -> Box<[u32]> {
    let ends = units(source).zip(1..).filter(|&(unit, _)| unit == u16::from(b'\n'));
    ends.map(|(_, next)| next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_is_one_unit() {
        assert_eq!(unescape(br"f\x2C\xe9\\n\u20ac\x"), r"f,é\n€\x");
        assert_eq!(*line_starts(br"\u20ac\\n\nb\x2C\n"), [4, 7]);
    }
}
