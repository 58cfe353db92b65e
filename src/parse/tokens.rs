//! Small nom parsers that several formats share.

use std::borrow::Cow;

use nom::bytes::complete::{tag, take_while1};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// Failures carry nothing: a line either has a form or is tried as the next one.
pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// Log text is raw bytes. Invalid UTF-8 becomes U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

fn digits<const RADIX: u32>(input: &[u8]) -> Parsed<'_, u64> {
    take_while1(|byte| char::from(byte).is_digit(RADIX))
        .map_opt(|digits: &[u8]| {
            digits.iter().try_fold(0u64, |number, &digit| {
                let digit = char::from(digit).to_digit(RADIX)?;
                number.checked_mul(RADIX.into())?.checked_add(digit.into())
            })
        })
        .parse_complete(input)
}

/// Fails on overflow.
pub(crate) fn decimal(input: &[u8]) -> Parsed<'_, u64> {
    digits::<10>(input)
}

/// Fails on overflow.
pub(crate) fn hex(input: &[u8]) -> Parsed<'_, u64> {
    digits::<16>(input)
}

/// Nothing for a time that is negative, not a number, or past 64 bits.
pub(crate) fn nanoseconds(seconds: f64) -> Option<u64> {
    let nanoseconds = (seconds * 1e9).round();
    (0.0..u64::MAX as f64).contains(&nanoseconds).then_some(nanoseconds as u64)
}

/// Seconds such as `0.25` or `4.1e-5`, as nanoseconds.
pub(crate) fn seconds(input: &[u8]) -> Parsed<'_, u64> {
    nom::number::complete::double.map_opt(nanoseconds).parse_complete(input)
}

/// Hex, with or without `0x`.
pub(crate) fn address(input: &[u8]) -> Parsed<'_, u64> {
    preceded(opt(tag("0x")), hex).parse_complete(input)
}

/// The value of `parser`, if it takes all of `input`.
pub(crate) fn whole<'a, T>(
    mut parser: impl Parser<&'a [u8], Output = T, Error = ()>,
    input: &'a [u8],
) -> Option<T> {
    parser.parse_complete(input).ok().and_then(|(rest, value)| rest.is_empty().then_some(value))
}

/// Splits at the last `separator`.
pub(crate) fn split_last<'a>(input: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = memchr::memmem::rfind(input, separator.as_bytes())?;
    Some((&input[..at], &input[at + separator.len()..]))
}

/// The start of a line, to quote in a problem.
pub(crate) fn excerpt(line: &[u8]) -> String {
    const LENGTH: usize = 60;
    let more = if line.len() > LENGTH { "…" } else { "" };
    format!("`{}{more}`", text(&line[..line.len().min(LENGTH)]))
}
