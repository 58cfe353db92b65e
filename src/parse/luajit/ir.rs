//! The lines of an IR listing.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::space1;
use nom::sequence::preceded;

use super::log::{Ir, Op, Shape, Slot, Texts};
use super::marker::number;
use crate::model::{FastMap, Text};
use crate::parse::tokens::{Parsed, split_last, text, whole};

/// The column that `-jdump=r` adds.
const REGISTER_WIDTH: usize = 6;

/// What is known so far in one trace's listing.
#[derive(Default)]
pub(super) struct Listing {
    exit: Option<u16>,
    /// By ascending reference.
    loads: Vec<Load>,
    /// The hash mask that each table was checked for. Constant tables share one entry.
    masks: FastMap<Option<u32>, u32>,
}

#[derive(Clone, Copy)]
struct Load {
    reference: u32,
    object: Option<u32>,
    field: Text,
}

fn snapshot(input: &[u8]) -> Parsed<'_, u32> {
    preceded((tag("...."), space1, tag("SNAP"), space1, tag("#")), number).parse_complete(input)
}

/// Splits `>+ int ADD    0001  +1` after the name.
fn columns(input: &[u8]) -> Option<([u8; Shape::WIDTH], &[u8])> {
    let [b' ' | b'>' | b'}', b' ' | b'+', b' ', b'a'..=b'z', _, _, b' ', b'A'..=b'Z', ..] = input
    else {
        return None;
    };
    let (head, operands) = input.split_at(input.len().min(Shape::WIDTH));
    let mut columns = [b' '; Shape::WIDTH];
    columns[..head.len()].copy_from_slice(head);
    Some((columns, operands.trim_ascii_start()))
}

/// The first operand if it refers to an instruction, and what follows it.
fn first_reference(operands: &[u8]) -> (Option<u32>, &[u8]) {
    number(operands).map_or((None, operands), |(left, it)| (Some(it), left.trim_ascii_start()))
}

impl Listing {
    /// Nothing if `line` is no part of a listing.
    pub(super) fn read(
        &mut self,
        (line_number, line): (u32, &[u8]),
        ir: &mut Ir,
        texts: &mut Texts,
        keep_text: bool,
    ) -> Option<()> {
        let Ok((body, reference)) = number(line) else {
            self.exit = Some(snapshot(line).ok()?.1.try_into().ok()?);
            return Some(());
        };
        let body = body.strip_prefix(b" ")?;
        let body = if body.starts_with(b"------") { b"   nil LOOP" } else { body };
        let (columns, operands) = columns(body).or_else(|| columns(body.get(REGISTER_WIDTH..)?))?;
        let (mut shape, mut slot) = (Shape { columns, subject: None }, None);
        shape.subject = match shape.name() {
            b"FLOAD" => split_last(operands, " ").map(|(object, field)| {
                let field = texts.add(&text(field));
                self.loads.push(Load { reference, object: first_reference(object).0, field });
                field
            }),
            b"EQ" | b"NE" => self.compared_field(operands, texts),
            b"HREFK" => {
                ir.slots.push(self.slot(operands, texts)?);
                slot = Some(ir.slots.len() as u32 - 1);
                None
            }
            // A foreign function has only an address.
            b"CALLN" | b"CALLA" | b"CALLL" | b"CALLS" => {
                operands.split(|&byte| byte == b' ').next().map(|name| texts.add(&text(name)))
            }
            _ => None,
        };
        let shape = ir.shapes.insert_full(shape).0 as u32;
        ir.ops.push(Op { line: line_number, shape, exit: self.exit, slot });
        if keep_text {
            let listed = format!("{reference:04} {} {}", text(&columns), text(operands));
            ir.listing.push(listed.trim_end().into());
        }
        Some(())
    }

    fn load(&self, reference: Option<u32>) -> Option<Load> {
        let index = self.loads.binary_search_by_key(&reference?, |load| load.reference).ok()?;
        Some(self.loads[index])
    }

    fn compared_field(&mut self, operands: &[u8], texts: &Texts) -> Option<Text> {
        let (first, second) = first_reference(operands);
        let load = self.load(first)?;
        if &*texts[load.field] == "tab.hmask" {
            let mask = whole(preceded(tag("+"), number), second);
            self.masks.extend(mask.map(|mask| (load.object, mask)));
        }
        Some(load.field)
    }

    /// `0007  "x"  @2`
    fn slot(&self, operands: &[u8], texts: &mut Texts) -> Option<Slot> {
        let (nodes, placed) = first_reference(operands);
        let (key, index) = split_last(placed, " @")?;
        Some(Slot {
            key: texts.add(&text(key.trim_ascii())),
            index: whole(number, index)?,
            mask: self.load(nodes).and_then(|load| self.masks.get(&load.object).copied()),
        })
    }
}
