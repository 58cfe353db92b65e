//! One line of a listing.

use memchr::memrchr;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::{char, i64};
use nom::combinator::{opt, rest};
use nom::sequence::{delimited, preceded, terminated};

use super::shape::ShapeRef;
use super::{Op, Variable};
use crate::parse::tokens::{Parsed, decimal, hex, split_last, whole};

pub(crate) const MERGE_POINT: &str = "debug_merge_point";
pub(crate) const DEBUG: &str = "jit_debug";

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OpLine<'a> {
    pub(crate) shape: ShapeRef<'a>,
    /// For a merge point, its depth.
    pub(crate) offset: u32,
    pub(crate) result: Variable,
    /// The id in a guard's or target token's descr.
    pub(crate) id: Option<u64>,
    pub(crate) fail_args: &'a [u8],
    /// From the result up to the descr or the closing parenthesis.
    pub(crate) own_text: &'a [u8],
}

/// Parses `+12: i3 = name(args, descr=D) [fail args]`, and appends the arguments to `args`.
pub(super) fn op_line<'a>(line: &'a [u8], args: &mut Vec<Variable>) -> Option<OpLine<'a>> {
    let (start, offset) = opt(offset).parse_complete(line).ok()?;
    let result = opt(terminated(variable, tag(" = ")));
    let (tail, (result, name)) =
        (result, terminated(name, char('('))).parse_complete(start).ok()?;
    let mut op = OpLine {
        shape: ShapeRef { name, ..ShapeRef::default() },
        offset: offset.unwrap_or(Op::NO_OFFSET),
        result: result.unwrap_or(Variable::NONE),
        id: None,
        fail_args: b"",
        own_text: &start[..start.len() - 1],
    };
    // Quoted text is never escaped, so these two are read from both ends.
    if name == MERGE_POINT.as_bytes() {
        (op.offset, op.shape.subject) = merge_point(tail.strip_suffix(b")")?)?;
        return Some(op);
    }
    if name == DEBUG.as_bytes() {
        let (message, args) = split_last(tail.strip_prefix(b"'")?.strip_suffix(b")")?, "'")?;
        (op.shape.subject, op.shape.detail) = (message, args.strip_prefix(b", ").unwrap_or(args));
        return Some(op);
    }
    let mut inner = tail;
    if let [before @ .., b']'] = tail {
        let bracket = memrchr(b'[', before)?;
        (inner, op.fail_args) = (before[..bracket].trim_ascii_end(), &before[bracket + 1..]);
    }
    let inner = inner.strip_suffix(b")")?;
    let descr = arguments(inner, args, &mut op.shape.subject);
    op.own_text = &start[..start.len() - tail.len() + inner.len() - descr.len()];
    let descr = descr.strip_prefix(b"descr=").unwrap_or(descr);
    op.id = descr_id(descr).ok().map(|(_, id)| id);
    op.shape.detail = if op.id.is_some() { b"" } else { descr };
    Some(op)
}

pub(super) fn offset(input: &[u8]) -> Parsed<'_, u32> {
    delimited(char('+'), decimal.map_res(u32::try_from), tag(": ")).parse_complete(input)
}

/// Op names change over the years, so any identifier is one.
fn name(input: &[u8]) -> Parsed<'_, &[u8]> {
    // A table, since comparisons would mispredict at every underscore.
    static IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte] = matches!(byte as u8, b'a'..=b'z' | b'_' | b'0'..=b'9');
            byte += 1;
        }
        table
    };
    take_while1(|byte| IN_NAME[usize::from(byte)]).parse_complete(input)
}

#[inline(always)]
fn variable(input: &[u8]) -> Parsed<'_, Variable> {
    let kind = match input.first() {
        Some(b'p') => 0,
        Some(b'i') => 1,
        Some(b'f') => 2,
        Some(b'v') => 3,
        _ => return Err(nom::Err::Error(())),
    };
    let packed =
        |number| u32::try_from(number).ok()?.checked_mul(4).map(|number| Variable(number + kind));
    decimal.map_opt(packed).parse_complete(&input[1..])
}

/// The variables in a list such as `p0, None, i2`.
pub(crate) fn variables(list: &[u8]) -> impl Iterator<Item = Variable> {
    list.split(|&byte| byte == b',').filter_map(|item| whole(variable, item.trim_ascii()))
}

/// Appends the arguments and returns the rest, from `descr=` on.
pub(crate) fn arguments<'a>(
    mut input: &'a [u8],
    args: &mut Vec<Variable>,
    class: &mut &'a [u8],
) -> &'a [u8] {
    while !input.is_empty() && !input.starts_with(b"descr=") {
        let constant = take_till(|byte| byte == b',').map(|text: &'a [u8]| {
            if let ([], Some([name @ .., b')'])) = (*class, text.strip_prefix(b"ConstClass(")) {
                *class = name;
            }
            Variable::NONE
        });
        let Ok((rest, arg)) = alt((variable, constant)).parse_complete(input) else { break };
        args.push(arg);
        input = rest.strip_prefix(b",").unwrap_or(rest).trim_ascii_start();
    }
    input
}

fn descr_id(descr: &[u8]) -> Parsed<'_, u64> {
    let guard = preceded(tag("<Guard"), alt((preceded(tag("0x"), hex), decimal)));
    alt((guard, target_token)).parse_complete(descr)
}

pub(super) fn target_token(input: &[u8]) -> Parsed<'_, u64> {
    // 32-bit builds print tokens as negative numbers.
    delimited(tag("TargetToken("), i64.map(i64::cast_unsigned), char(')')).parse_complete(input)
}

/// The depth and location, from `D, ID, 'LOC'`, `D, 'LOC'`, `'LOC', D` or `'LOC'`.
fn merge_point(inner: &[u8]) -> Option<(u32, &[u8])> {
    fn depth(input: &[u8]) -> Parsed<'_, u32> {
        decimal.map_res(u32::try_from).parse_complete(input)
    }
    let ids = opt((opt(char('-')), decimal, tag(", ")));
    let leading = opt(terminated(depth, (tag(", "), ids)));
    let (leading, quoted) = whole((leading, preceded(char('\''), rest)), inner)?;
    if let [location @ .., b'\''] = quoted {
        return Some((leading.unwrap_or(0), location));
    }
    let (location, trailing) = split_last(quoted, "', ")?;
    Some((whole(depth, trailing)?, location))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> (OpLine<'_>, Vec<Variable>) {
        let mut args = Vec::new();
        (op_line(line.as_bytes(), &mut args).expect(line), args)
    }

    #[test]
    fn a_guard_with_a_result() {
        let (op, args) =
            parsed("+9: p2 = guard_exception(ConstClass(Stop), descr=<Guard0x1f>) [p0, None]");
        assert_eq!((op.offset, op.result, op.id), (9, Variable(8), Some(31)));
        assert_eq!((op.shape.subject, op.fail_args), (&b"Stop"[..], &b"p0, None"[..]));
        assert_eq!(args, [Variable::NONE]);
    }

    #[test]
    fn nested_descrs_and_odd_floats() {
        let (op, args) = parsed("set(p1, inf, -1.500000, f3, descr=<Interior <FieldP a.b 8>>)");
        assert_eq!(op.shape.detail, b"<Interior <FieldP a.b 8>>");
        assert_eq!(args, [Variable(4), Variable::NONE, Variable::NONE, Variable(14)]);
    }

    #[test]
    fn merge_points_of_every_year() {
        for (args, depth) in
            [("2, 7, 'a', b)'", 2), ("2, 'a', b)'", 2), ("'a', b)', 2", 2), ("'a', b)'", 0)]
        {
            let line = format!("debug_merge_point({args})");
            let (op, _) = parsed(&line);
            assert_eq!((op.offset, op.shape.subject), (depth, &b"a', b)"[..]), "{line}");
        }
    }

    #[test]
    fn debug_messages_keep_their_quotes() {
        let (op, _) = parsed("jit_debug('every: a. 'b' (c)', 7, box)");
        assert_eq!(
            (op.shape.subject, op.shape.detail),
            (&b"every: a. 'b' (c)"[..], &b"7, box"[..])
        );
    }

    #[test]
    fn cut_lines_are_refused() {
        for line in ["i1 = int_add(i0, ", "guard_true(i1, descr=<Guard0x1>) [p0, p", "+3: ", "f("] {
            assert_eq!(op_line(line.as_bytes(), &mut Vec::new()), None, "{line}");
        }
    }
}
