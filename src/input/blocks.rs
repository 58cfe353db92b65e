//! Text in blocks of whole lines, so that memory does not grow with the log.

use std::borrow::Cow;
use std::io::Read;
use std::sync::LazyLock;

use memchr::{memchr, memrchr};
use regex::bytes::Regex;

use super::{Origin, Stream, limits};
use crate::Result;
use crate::model::Problems;

pub(crate) struct Blocks<'a> {
    stream: Stream<'a>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that were read and not yet handed out.
    waiting: std::ops::Range<usize>,
    plain: Vec<u8>,
}

pub(crate) struct Line<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) number: u32,
    pub(crate) is_cut: bool,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(stream: Stream<'a>, block_size: usize) -> Self {
        Self { stream, buffer: vec![0; block_size.max(1)], waiting: 0..0, plain: Vec::new() }
    }

    pub(crate) fn name(&self) -> &str {
        &self.stream.name
    }

    /// The next lines, without terminal codes. `line` is the number of the first, for errors.
    pub(crate) fn next(&mut self, line: u32) -> Result<Option<&[u8]>> {
        limits::LINES.check(line as usize, &self.stream.name, line)?;
        self.buffer.copy_within(self.waiting.clone(), 0);
        let mut filled = self.waiting.len();
        let end = loop {
            if filled == self.buffer.len() {
                limits::LINE.check(filled, &self.stream.name, line)?;
                self.buffer.resize((filled * 2).min(limits::LINE.value + 1), 0);
            }
            // The stream turns every error but an interruption into its end.
            let Ok(size) = self.stream.read(&mut self.buffer[filled..]) else { continue };
            filled += size;
            match memrchr(b'\n', &self.buffer[filled - size..filled]) {
                Some(newline) => break filled - size + newline + 1,
                None if size == 0 => break filled,
                None => {}
            }
        };
        self.waiting = end..filled;
        Ok((end > 0).then(|| match without_terminal_codes(&self.buffer[..end]) {
            Cow::Borrowed(block) => block,
            Cow::Owned(block) => {
                self.plain = block;
                &self.plain
            }
        }))
    }

    /// Calls `read` with each line, and returns how many there were.
    #[inline]
    pub(crate) fn each_line(&mut self, mut read: impl FnMut(Line) -> Result<()>) -> Result<u32> {
        let mut number = 0;
        while let Some(block) = self.next(number + 1)? {
            // Only the last block can lack its line ending, and it is then one line.
            let is_cut = !block.ends_with(b"\n");
            for text in lines(block) {
                number += 1;
                read(Line { text, number, is_cut })?;
            }
        }
        Ok(number)
    }

    pub(crate) fn finish(self, last_line: u32, problems: &mut Problems) -> Origin {
        self.stream.finish(last_line, problems)
    }
}

/// Those are the codes for colour, cursor, mode, window title and character set.
pub(crate) fn without_terminal_codes(text: &[u8]) -> Cow<'_, [u8]> {
    const CODE: &str =
        r"(?-u)\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0B]|[=>78])\r?";
    static CODES: LazyLock<Regex> = LazyLock::new(|| Regex::new(CODE).expect("a valid pattern"));
    if memchr(0x1b, text).is_none() { Cow::Borrowed(text) } else { CODES.replace_all(text, b"") }
}

/// The lines of `text`, without line endings or trailing spaces.
pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let end = memchr(b'\n', text).map_or(text.len(), |newline| newline + 1);
        let (line, rest) = text.split_at(end);
        text = rest;
        (end > 0).then(|| line.trim_ascii_end())
    })
}
