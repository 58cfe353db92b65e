//! What a `map-details` row says of a map.

use memchr::{memchr_iter, memmem};

use super::escapes::unescape;
use crate::parse::tokens::{decimal, text};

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
    // Only the few names are unescaped, since the whole text is many times longer.
    let (text, mut start) = (text(raw), 0);
    let ends = memmem::find_iter(text.as_bytes(), br"\n");
    let lines: Vec<&str> =
        ends.map(|end| &text[std::mem::replace(&mut start, end + 2)..end]).collect();
    let item =
        |name: &str| lines.iter().find_map(|line| line.strip_prefix(" - ")?.strip_prefix(name));
    let constructor = item("constructor: ")
        .and_then(|item| Some(item.split_once("<JSFunction ")?.1.split_once("(sfi")?.0.trim()))
        .filter(|name| !name.is_empty());
    let class = match constructor.or(item("type: ")) {
        // Arrays differ by what they hold, and not by their fields.
        Some("Array") => item("elements kind: ").map(|kind| format!("Array of {kind}")),
        class => class.map(name),
    };
    // A map shares its list of fields with the longer maps that came from it.
    let count = item("instance descriptors ")
        .and_then(|item| decimal(after(item.as_bytes(), "#")?).ok())
        .map(|(_, count)| count as usize)
        .filter(|_| item("dictionary_map").is_none());
    let fields =
        count.map(|count| lines.iter().copied().filter_map(field).take(count).collect::<Vec<_>>());
    Details { class, is_cut: fields.as_ref().map(Vec::len) < count, fields }
}

/// The name in `  [0]: 0x1: [String]: #x (const data field 0:s, p: 0, attrs: [WEC]) @ Any`.
fn field(line: &str) -> Option<String> {
    let rest = line.strip_prefix("  [")?;
    let starts = |at: &usize| {
        ["(const ", "(data ", "(accessor "].iter().any(|it| rest[*at..].starts_with(it))
    };
    let key = &rest[..memchr_iter(b'(', rest.as_bytes()).find(starts)?];
    let key = key.strip_suffix(' ')?;
    Some(match key.split_once('#').filter(|(before, _)| !before.contains('<')) {
        Some((_, escaped)) => name(escaped),
        None => key.split_once("<Symbol: ").map_or("?".to_owned(), |(_, symbol)| {
            format!("[{}]", name(symbol.trim_end_matches('>')))
        }),
    })
}

/// A name is escaped once within the details, and once more with them.
fn name(escaped: &str) -> String {
    unescape(unescape(escaped.as_bytes()).as_bytes()).into_owned()
}
