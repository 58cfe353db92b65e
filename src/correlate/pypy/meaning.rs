//! What each shape of op means: its category, its label and its part in the joins.

use super::guards::{GuardRules, RuleSet, Value, is_field};
use super::locations::Locations;
use crate::grammar::Grammar;
use crate::model::{ARG_SEPARATOR, Category, FastMap, FrameId, Profile, Text, labels};
use crate::parse::pypy::{DEBUG, MERGE_POINT, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    MergePoint(FrameId),
    Debug,
    Guard,
    Label,
    Jump,
    /// A call into compiled code.
    CallLoop,
    Call,
    /// An object of a type that only the stores into it reveal.
    NewObject,
    NewOther,
    Load,
    Store,
    MapStore,
    /// Gives its argument another name.
    Copy,
    Compute,
    /// Bookkeeping that is no side effect.
    Note,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Meaning {
    pub(super) role: Role,
    pub(super) category: Category,
    pub(super) label: Text,
    pub(super) is_noise: bool,
    /// It copies strings into a new one.
    pub(super) joins_strings: bool,
    /// It loads the string out of a string object.
    pub(super) unwraps_string: bool,
    /// It is the merge point of a bytecode such as `+=`.
    pub(super) may_add_strings: bool,
    /// The arguments of a `jit_debug`, or the field of a load or store.
    pub(super) args: Option<Text>,
    /// For a guard or a merge point, the guard rules that it satisfies.
    pub(super) rules: RuleSet,
    pub(super) result: Value,
    /// For a field: its offset, and the class that declares it.
    pub(super) owner: Option<(u32, Text)>,
    /// The number in a `<LoopN>` descr.
    pub(super) target: Option<i64>,
}

impl Meaning {
    /// Whether a later guard must resume after it rather than before.
    pub(super) fn has_side_effect(&self) -> bool {
        matches!(
            self.role,
            Role::Store | Role::MapStore | Role::Call | Role::CallLoop | Role::Label | Role::Other
        )
    }
}

pub(super) struct Meanings<'a, 'b> {
    pub(super) profile: &'b mut Profile,
    pub(super) locations: &'b mut Locations<'a>,
    pub(super) grammar: &'b Grammar,
    pub(super) guards: &'b GuardRules,
    /// By opcode: its guard rules, and whether it can add strings.
    pub(super) opcodes: FastMap<Option<Text>, (RuleSet, bool)>,
}

impl Meanings<'_, '_> {
    pub(super) fn of(&mut self, shape: &Shape) -> Meaning {
        let (role, category) = role(&shape.name);
        let mut meaning = Meaning {
            role,
            category,
            label: self.profile.texts.add(&shape.name),
            is_noise: false,
            joins_strings: matches!(&*shape.name, "copystrcontent" | "copyunicodecontent")
                || (role == Role::Call && shape.subject.contains("ll_strconcat")),
            unwraps_string: false,
            may_add_strings: false,
            args: None,
            rules: 0,
            result: Value::default(),
            owner: None,
            target: shape
                .detail
                .strip_prefix("<Loop")
                .and_then(|rest| rest.strip_suffix('>')?.parse().ok()),
        };
        if shape.name == MERGE_POINT {
            let frame = self.locations.frame(self.profile, &shape.subject);
            let opcode = self.profile.frames[frame].opcode;
            let (rules, may_add_strings) = *self.opcodes.entry(opcode).or_insert_with(|| {
                let opcode = opcode.map_or("", |opcode| self.profile.text(opcode));
                (
                    self.guards.for_opcode(opcode),
                    self.grammar.string.opcodes.iter().any(|name| name == opcode),
                )
            });
            return Meaning { role: Role::MergePoint(frame), rules, may_add_strings, ..meaning };
        }
        let texts = &mut self.profile.texts;
        let (field, offset) = field(&shape.detail);
        match role {
            Role::Debug => {
                meaning.label = texts.add(&shape.subject.replace(',', "."));
                meaning.args = (!shape.detail.is_empty())
                    .then(|| texts.add(&shape.detail.replace(", ", ARG_SEPARATOR)));
                return meaning;
            }
            Role::Guard => meaning.rules = self.guards.for_guard(&shape.name),
            Role::Call => {
                let rule = self
                    .grammar
                    .callees
                    .iter()
                    .find(|rule| rule.contains.iter().any(|part| shape.subject.contains(part)));
                meaning.label = texts.add(
                    rule.and_then(|rule| rule.label.as_deref())
                        .unwrap_or_else(|| callee_name(shape)),
                );
                // An unknown helper that can force frames can run any code.
                let topic = rule
                    .map_or(shape.name.starts_with("call_may_force").then_some(""), |rule| {
                        rule.slow.as_deref()
                    });
                self.profile
                    .slow_calls
                    .extend(topic.map(|topic| (meaning.label, texts.add(topic))));
            }
            Role::Load => {
                meaning.unwraps_string =
                    self.grammar.string.fields.iter().any(|name| is_field(field, name))
            }
            Role::CallLoop => meaning.label = texts.add("compiled code"),
            Role::NewObject | Role::NewOther => {
                meaning.label = texts.add(allocated_type(shape));
                meaning.role = if shape.subject.is_empty() { role } else { Role::NewOther };
            }
            Role::Store if self.grammar.map.fields.iter().any(|map| is_field(field, map)) => {
                (meaning.role, meaning.category) = (Role::MapStore, Category::Map);
                meaning.label = texts.add(labels::MAP_TRANSITION);
            }
            _ => {}
        }
        if let Some((path, _)) = field.rsplit_once('.') {
            let class = path.rsplit('.').next().unwrap_or(path);
            meaning.owner = Some((offset, texts.add(class)));
            meaning.args = Some(texts.add(&field[path.len() - class.len()..]));
        }
        meaning.is_noise = self.grammar.noise.iter().any(|part| {
            [&shape.name, field, &shape.subject].iter().any(|text| text.contains(part))
        });
        meaning.result = self.guards.result_of(
            &shape.name,
            field,
            if role == Role::Call { &shape.subject } else { "" },
        );
        meaning
    }
}

fn role(name: &str) -> (Role, Category) {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        DEBUG => (Role::Debug, Category::Debug),
        "label" => (Role::Label, Category::Control),
        "jump" => (Role::Jump, Category::Control),
        "new" | "new_with_vtable" => (Role::NewObject, Category::Alloc),
        "strlen" | "unicodelen" | "arraylen_gc" | "strgetitem" | "unicodegetitem" | "strhash"
        | "unicodehash" => (Role::Load, Category::Memory),
        "enter_portal_frame" | "leave_portal_frame" | "force_token" | MERGE_POINT => {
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
fn field(descr: &str) -> (&str, u32) {
    let inner = descr.rsplit('<').next().unwrap_or("").trim_end_matches('>');
    let mut words = inner.split(' ');
    match (words.next(), words.next(), words.next()) {
        (Some(kind), Some(name), Some(offset)) if kind.contains("Field") => {
            (name, offset.parse().unwrap_or(0))
        }
        _ => ("", 0),
    }
}

fn allocated_type(shape: &Shape) -> &str {
    match shape.name.as_str() {
        _ if !shape.subject.is_empty() => &shape.subject,
        "newstr" | "newunicode" => "string",
        "new" | "new_with_vtable" => "object",
        _ => "array",
    }
}

/// A callee's name without what the translator added.
fn callee_name(shape: &Shape) -> &str {
    let callee = shape.subject.as_str();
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
