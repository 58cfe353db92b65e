//! Keeps text from a log or a source file from acting on whatever displays it.

use std::borrow::Cow;

/// Control characters, and those that reorder the text around them.
pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// `text` with tabs as spaces, and other control characters as escapes such as `\n` and `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let escaped = text.chars().map(|character| match character {
        '\t' => "    ".to_owned(),
        _ if is_unsafe(character) => character.escape_default().to_string(),
        _ => character.to_string(),
    });
    escaped.collect::<String>().into()
}
