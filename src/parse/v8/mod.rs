//! V8's `v8.log`, and what `--trace-opt` and `--trace-deopt` print.

mod details;
mod escapes;
mod log;
mod records;
mod trace;

pub(crate) use self::details::Details;
pub(crate) use self::records::*;
use super::Settings;
use super::tokens::excerpt;
use crate::Result;
use crate::input::{Blocks, Line, Stream, without_terminal_codes};
use crate::model::Problems;

pub(super) fn recognises(head: &[u8]) -> bool {
    log::recognises(head) || trace::recognises(head)
}

pub(super) fn parse(mut stream: Stream, settings: Settings) -> Result<Log> {
    let is_printed = !log::recognises(&without_terminal_codes(stream.peek(0)));
    let mut blocks = Blocks::new(stream, settings.block_size);
    let (mut content, mut problems) = (Content::default(), Problems::default());
    let mut reader = log::Reader::default();
    let last = blocks.each_line(|Line { text: line, number, is_cut }| {
        let read = match is_printed {
            true => trace::read(&mut content, number, line).ok_or("not a whole record"),
            // A printed record closes its bracket, but a cut row can look whole.
            false if is_cut => Err("the log is cut in this line"),
            false => reader.read(&mut content, number, line).ok_or("not a whole record"),
        };
        if let Err(fault) = read {
            problems.add(number, format!("{fault}: {}", excerpt(line)));
        }
        Ok(())
    })?;
    Ok(Log { origin: blocks.finish(last, &mut problems), is_printed, content, problems })
}
