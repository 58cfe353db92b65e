//! What a `map-details` row says of a map.

use memchr::memmem;

use super::escapes::unescape;
use crate::parse::tokens::decimal;

/// Some forty fields. Maps with thousands are never told apart by eye.
const KEPT_BYTES: usize = 4096;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    /// The constructor, or for a primitive value its type.
    pub(crate) class: Option<String>,
    /// Absent for a dictionary, whose objects each have their own.
    pub(crate) fields: Option<Vec<String>>,
    /// More fields follow.
    pub(crate) is_cut: bool,
}

/// The part of the text that is worth keeping until a site sees the map.
pub(super) fn start(text: &[u8]) -> &[u8] {
    &text[..text.len().min(KEPT_BYTES)]
}

fn after<'a>(text: &'a [u8], marker: &str) -> Option<&'a [u8]> {
    memmem::find(text, marker.as_bytes()).map(|at| &text[at + marker.len()..])
}

pub(super) fn parse(raw: &[u8]) -> Details {
    let text = unescape(raw);
    let item =
        |name: &str| text.lines().find_map(|line| line.strip_prefix(" - ")?.strip_prefix(name));
    let constructor = item("constructor: ")
        .and_then(|item| Some(item.split_once("<JSFunction ")?.1.split_once("(sfi")?.0.trim()))
        .filter(|name| !name.is_empty());
    let class = match constructor.or(item("type: ")) {
        // Arrays differ by what they hold, and not by their fields.
        Some("Array") => item("elements kind: ").map(|kind| format!("Array of {kind}")),
        class => class.map(str::to_owned),
    };
    // A map shares its list of fields with the longer maps that came from it.
    let count = item("instance descriptors ")
        .and_then(|item| decimal(after(item.as_bytes(), "#")?).ok())
        .map(|(_, count)| count as usize)
        .filter(|_| item("dictionary_map").is_none());
    let fields = count.map(|count| text.lines().filter_map(field).take(count).collect::<Vec<_>>());
    Details { class, is_cut: fields.as_ref().map(Vec::len) < count, fields }
}

/// The name in `  [0]: 0x1: [String]: #x (const data field 0:s, p: 0, attrs: [WEC]) @ Any`.
fn field(line: &str) -> Option<String> {
    let (_, rest) = line.strip_prefix("  [")?.split_once("]: ")?;
    let end =
        [" (const ", " (data ", " (accessor "].iter().filter_map(|it| rest.rfind(it)).max()?;
    let key = &rest[..end];
    Some(match (key.split_once("<Symbol: "), key.split_once('#')) {
        (Some((_, symbol)), _) => format!("[{}]", symbol.trim_end_matches('>')),
        (_, Some((_, name))) => unescape(name.as_bytes()).into_owned(),
        _ => "?".to_owned(),
    })
}
