//! Keeps text from a log or a source file from acting on whatever displays it.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and those that reorder the text around them.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Whether all of it is visible ASCII. Never stopping early lets the compiler use vectors.
pub(super) fn is_plain(text: &[u8]) -> bool {
    text.iter().fold(true, |plain, byte| plain & (b' '..=b'~').contains(byte))
}

/// JSON text, with the control characters that JSON allows as escapes.
pub(super) fn json_escaped(json: &str) -> Cow<'_, str> {
    if is_plain(json.as_bytes()) {
        return json.into();
    }
    // In UTF-8, each of those starts with one of these bytes.
    let starts = memchr::memchr3_iter(0x7f, 0xc2, 0xe2, json.as_bytes());
    let found = starts.filter_map(|at| Some((at, json[at..].chars().next()?)));
    let (mut escaped, mut done) = (String::with_capacity(json.len()), 0);
    for (at, character) in found.filter(|&(_, it)| is_unsafe(it)) {
        _ = write!(escaped, "{}\\u{:04x}", &json[done..at], u32::from(character));
        done = at + character.len_utf8();
    }
    (escaped + &json[done..]).into()
}

/// `text` with tabs as spaces, and other control characters as escapes such as `\n` and `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_plain(text.as_bytes()) || !text.contains(is_unsafe) {
        return text.into();
    }
    let escaped = text.chars().map(|character| match character {
        '\t' => "    ".to_owned(),
        _ if is_unsafe(character) => character.escape_default().to_string(),
        _ => character.to_string(),
    });
    escaped.collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_every_character_and_shows_no_unsafe_one() {
        let all: String = (char::MIN..=char::MAX).collect();
        let escaped = json_escaped(&serde_json::to_string(&all).unwrap()).into_owned();
        assert!(!escaped.contains(is_unsafe));
        assert!(serde_json::from_str::<String>(&escaped).unwrap() == all);
    }
}
