//! The ops of the optimized stage, added to a listing as the text log's would be.

use memchr::{memchr, memchr_iter, memrchr};

use super::record;
use crate::parse::pypy::{DEBUG, Listing, Op, OpLine, ShapeRef, Shapes, Variable};
use crate::parse::pypy::{arguments, variables};

/// The log keeps only the address of a `jit_debug` message.
const UNKNOWN_MESSAGE: &[u8] = b"unknown message";

pub(super) struct ListingWriter<'a> {
    pub(super) listing: &'a mut Listing,
    pub(super) shapes: &'a mut Shapes,
    pub(super) keep_text: bool,
    pub(super) line: u32,
}

impl ListingWriter<'_> {
    pub(super) fn op(&mut self, name: &[u8], op: &record::Op) {
        let (text, descr) =
            if op.descr_id.is_some() { split_descr(op.text) } else { (op.text, &[][..]) };
        let (result, args) = split_at_comma(text, memchr(b',', text));
        let mut shape = ShapeRef { name, ..ShapeRef::default() };
        arguments(args, &mut self.listing.args, &mut shape.subject);
        if name == DEBUG.as_bytes() {
            shape.subject = UNKNOWN_MESSAGE;
        }
        let is_anchor = name.starts_with(b"guard_") || descr.starts_with(b"TargetToken(");
        shape.detail = if is_anchor { b"" } else { descr };
        let own_text = if self.keep_text { as_printed(result, name, args) } else { Vec::new() };
        let op = OpLine {
            shape,
            offset: Op::NO_OFFSET,
            result: variables(result).next().unwrap_or(Variable::NONE),
            id: op.descr_id.filter(|_| is_anchor),
            fail_args: op.fail_args,
            own_text: &own_text,
        };
        self.listing.push(&op, self.line, self.shapes, self.keep_text);
    }

    /// The log has no inlining depth, so every merge point is at the root.
    pub(super) fn merge_point(&mut self, shape: u32) {
        let args_end = self.listing.args.len() as u32;
        let op = Op { shape, line: self.line, offset: 0, result: Variable::NONE, args_end };
        self.listing.ops.push(op);
    }
}

/// The descr comes last. One in angle brackets can hold commas.
fn split_descr(text: &[u8]) -> (&[u8], &[u8]) {
    let mut before_bracket = memchr_iter(b'<', text).filter_map(|bracket| bracket.checked_sub(1));
    let comma = before_bracket.find(|&before| text[before] == b',');
    split_at_comma(text, comma.or_else(|| memrchr(b',', text)))
}

fn split_at_comma(text: &[u8], comma: Option<usize>) -> (&[u8], &[u8]) {
    comma.map_or((text, b""), |comma| (&text[..comma], &text[comma + 1..]))
}

/// `i3 = int_add(i1, 2`, as far as [`OpLine::own_text`] goes.
fn as_printed(result: &[u8], name: &[u8], args: &[u8]) -> Vec<u8> {
    let args = args.split(|&byte| byte == b',').collect::<Vec<_>>().join(&b", "[..]);
    let parts = [result, b" = ", name, b"(", &args];
    parts[if result == b"?" { 2 } else { 0 }..].concat()
}
