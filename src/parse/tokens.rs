//! Small nom parsers that several formats share.

use std::borrow::Cow;

use nom::bytes::complete::tag;
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// Failures carry nothing: a line either has a form or is tried as the next one.
pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// Log text is raw bytes. Invalid UTF-8 becomes U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// In one pass, since most of a log's tokens are numbers.
#[inline(always)]
fn digits<const RADIX: u8>(input: &[u8]) -> Parsed<'_, u64> {
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 128 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                values[byte] = digit as u8;
            }
            byte += 1;
        }
        values
    };
    let (mut number, mut length) = (0u64, 0);
    for digit in
        input.iter().map(|&byte| VALUES[usize::from(byte)]).take_while(|&digit| digit < RADIX)
    {
        let next =
            number.checked_mul(RADIX.into()).and_then(|number| number.checked_add(digit.into()));
        (number, length) = (next.ok_or(nom::Err::Error(()))?, length + 1);
    }
    if length == 0 { Err(nom::Err::Error(())) } else { Ok((&input[length..], number)) }
}

/// Fails on overflow.
#[inline]
pub(crate) fn decimal(input: &[u8]) -> Parsed<'_, u64> {
    digits::<10>(input)
}

/// Fails on overflow.
#[inline]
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
#[inline]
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
