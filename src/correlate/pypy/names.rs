//! What an op's name, descr and callee say by themselves.

use super::meaning::Role;
use crate::model::{Category, labels};
use crate::parse::pypy::ShapeText;

pub(super) fn role(name: &str) -> (Role, Category) {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        "label" => (Role::Label, Category::Control),
        "jump" => (Role::Jump, Category::Control),
        "new" | "new_with_vtable" => (Role::NewObject, Category::Alloc),
        "strlen" | "unicodelen" | "arraylen_gc" | "strgetitem" | "unicodegetitem" | "strhash"
        | "unicodehash" => (Role::Load, Category::Memory),
        "enter_portal_frame" | "leave_portal_frame" | "force_token" => {
            (Role::Note, Category::Control)
        }
        _ if starts(&["guard_"]) => (Role::Guard, Category::Guard),
        _ if starts(&["call_assembler"]) => (Role::CallLoop, Category::Call),
        _ if starts(&["cond_call_gc_wb"]) => (Role::Store, Category::Memory),
        _ if starts(&["call", "cond_call"]) => (Role::Call, Category::Call),
        _ if starts(&["new"]) => (Role::NewOther, Category::Alloc),
        _ if starts(&["get", "gc_load", "raw_load", "load_", "vec_load"]) => {
            (Role::Load, Category::Memory)
        }
        _ if starts(&[
            "set",
            "strset",
            "unicodeset",
            "copy",
            "zero_",
            "gc_store",
            "raw_store",
            "vec_store",
        ]) =>
        {
            (Role::Store, Category::Memory)
        }
        _ if starts(&["same_as", "cast_opaque", "cast_ptr", "cast_int_to_ptr"]) => {
            (Role::Copy, Category::Compute)
        }
        _ if starts(&[
            "int_",
            "uint_",
            "float_",
            "ptr_",
            "instance_ptr_",
            "cast_",
            "convert_",
            "vec_",
            "oo",
        ]) =>
        {
            (Role::Compute, Category::Compute)
        }
        _ => (Role::Other, Category::Control),
    }
}

/// The name and offset in `<FieldP a.b.Class.inst_x 48>`, which can sit inside another descr.
pub(super) fn field(descr: &str) -> (&str, u32) {
    let inner = descr.rsplit('<').next().unwrap_or("").trim_end_matches('>');
    let mut words = inner.split(' ');
    match (words.next(), words.next(), words.next()) {
        (Some(kind), Some(name), Some(offset)) if kind.contains("Field") => {
            (name, offset.parse().unwrap_or(0))
        }
        _ => ("", 0),
    }
}

pub(super) fn allocated_type<'a>(shape: &'a ShapeText) -> &'a str {
    match &*shape.name {
        _ if !shape.subject.is_empty() => &shape.subject,
        "newstr" | "newunicode" => "string",
        "new" | "new_with_vtable" => "object",
        _ => "array",
    }
}

/// A callee's name without what the translator added.
pub(super) fn callee_name<'a>(shape: &'a ShapeText) -> &'a str {
    let callee = &*shape.subject;
    match callee {
        "" if shape.name.starts_with("call_release_gil") => return "external function",
        "" if shape.name.starts_with("call_may_force") => return labels::INDIRECT_CALL,
        "" => return "indirect helper",
        _ => {}
    }
    // A specialisation's types follow two underscores, which in a method's name come after a dot.
    let types = callee
        .match_indices("__")
        .map(|(at, _)| at)
        .find(|&at| at > 0 && !callee[..at].contains('.'));
    let name = &callee[..types.unwrap_or(callee.len())];
    let name = name
        .strip_prefix("_ll_")
        .or(name.strip_prefix("ll_"))
        .map_or(name, |rest| rest.trim_start_matches(|character: char| character.is_ascii_digit()));
    let name = name
        .trim_end_matches("_trampoline")
        .trim_end_matches("_look_inside_iff")
        .trim_start_matches('_');
    if name.is_empty() { callee } else { name }
}
