//! The one way out to the terminal: everything written here is made printable and fitted.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::render::escape::{is_plain, printable};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const PLACE: Style = AnsiColor::Cyan.on_default();
pub(super) const WARM: Style = AnsiColor::Yellow.on_default();
pub(super) const HOT: Style = AnsiColor::Red.on_default().bold();

/// Lines of text no wider than a terminal. Display it to get them.
#[derive(Debug)]
pub struct Screen {
    text: String,
    pub(super) width: usize,
    colour: bool,
}

impl Display for Screen {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Screen {
    /// An empty screen of `width` columns, with or without ANSI colours.
    pub fn new(width: usize, colour: bool) -> Self {
        Self { text: String::new(), width: width.max(20), colour }
    }

    /// Writes the parts side by side, cut at the right edge.
    pub(super) fn line(&mut self, parts: &[(Style, &str)]) {
        let mut room = self.width;
        for &(style, text) in parts {
            let text = printable(text);
            let text = cut_end(&text, room);
            room = room.saturating_sub(width_of(&text));
            if self.colour && !text.trim().is_empty() {
                _ = write!(self.text, "{style}{text}{style:#}");
            } else {
                self.text.push_str(&text);
            }
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// Writes prose after `lead`, wrapped and indented to its width.
    pub(super) fn paragraph(&mut self, lead: (Style, &str), style: Style, text: &str) {
        let indent = " ".repeat(width_of(lead.1));
        let options = textwrap::Options::new(self.width.saturating_sub(indent.len()).max(10));
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&printable(text), options).iter().enumerate() {
            self.line(&[if index == 0 { lead } else { (PLAIN, &indent) }, (style, line)]);
        }
    }

    /// Leaves one empty line, unless there is one already or nothing at all.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub(super) fn heading(&mut self, title: &str, remark: &str) {
        self.gap();
        self.line(&[(BOLD, title), (PLAIN, " "), (DIM, remark)]);
    }

    /// Says that `count` rows were left out.
    pub(super) fn more(&mut self, count: usize) {
        if count > 0 {
            self.line(&[(
                DIM,
                &format!("{} more; --limit 0 shows all", super::numbers::grouped(count as u64)),
            )]);
        }
    }

    /// Writes [`View::notes`](crate::View::notes).
    pub fn notes(&mut self, notes: &[String]) {
        if !notes.is_empty() {
            self.gap();
        }
        for note in notes {
            self.paragraph((WARM, "Note: "), PLAIN, note);
        }
    }

    /// Suggests a command to run next. It is never cut, so that it can be copied.
    pub fn next_step(&mut self, command: &str) {
        self.gap();
        let width = std::mem::replace(&mut self.width, usize::MAX);
        self.line(&[(DIM, "Next: "), (PLAIN, command)]);
        self.width = width;
    }
}

/// How many of `characters` fit in `width` columns beside an ellipsis, in bytes.
fn fitting(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 1;
    let fits = characters.take_while(|character| {
        used += character.width().unwrap_or(0);
        used <= width
    });
    fits.map(char::len_utf8).sum()
}

/// In columns.
pub(super) fn width_of(text: &str) -> usize {
    if is_plain(text.as_bytes()) { text.len() } else { text.width() }
}

pub(super) fn cut_end(text: &str, width: usize) -> Cow<'_, str> {
    match width {
        _ if width_of(text) <= width => text.into(),
        0 => "".into(),
        _ => format!("{}…", &text[..fitting(text.chars(), width)]).into(),
    }
}

/// Shortens `folder/file:line function`: folders go first, then the function, and the line last.
pub(super) fn cut_place(text: &str, width: usize) -> String {
    let path = text.split(' ').next().unwrap_or(text);
    let mut shortest = text.to_owned();
    for (at, _) in path.match_indices(['/', '\\']) {
        if width_of(&shortest) <= width {
            break;
        }
        shortest = format!("…{}", &text[at..]);
    }
    match shortest.split(' ').next().filter(|place| width_of(place) >= width && place.contains(':'))
    {
        Some(place) if width_of(place) > width => {
            format!("…{}", &place[place.len() - fitting(place.chars().rev(), width)..])
        }
        Some(place) => place.to_owned(),
        None => cut_end(&shortest, width).into(),
    }
}
