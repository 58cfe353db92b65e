//! From bytes to what each format says, plus problems. One module a format.

mod clang;
mod folded;
mod jitlog;
mod julia;
pub(crate) mod luajit;
pub(crate) mod outline;
pub(crate) mod pypy;
pub(crate) mod recording;
mod tokens;
pub(crate) mod v8;

use crate::input::{Stream, limits, without_colour};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) block_size: usize,
    pub(crate) keep_op_text: bool,
}

pub(crate) enum Log {
    PyPy(pypy::Log),
    LuaJit(luajit::Log),
    Julia(outline::Outline),
    Outline(outline::Outline),
    V8(v8::Log),
}

struct Format {
    /// Looks at the start of the input, which may stop in mid-line.
    recognises: fn(&[u8]) -> bool,
    parse: fn(Stream, Settings) -> Result<Log>,
}

/// The first that recognises the input gets it.
const FORMATS: &[Format] = &[
    Format {
        recognises: jitlog::recognises,
        parse: |stream, settings| jitlog::parse(stream, settings).map(Log::PyPy),
    },
    Format {
        recognises: pypy::recognises,
        parse: |stream, settings| pypy::parse(stream, settings).map(Log::PyPy),
    },
    Format {
        recognises: clang::trace::recognises,
        parse: |stream, settings| clang::trace::parse(stream, settings).map(Log::Outline),
    },
    Format {
        recognises: clang::report::recognises,
        parse: |stream, settings| clang::report::parse(stream, settings).map(Log::Outline),
    },
    Format {
        recognises: luajit::recognises,
        parse: |stream, settings| luajit::parse(stream, settings).map(Log::LuaJit),
    },
    Format {
        recognises: julia::recognises,
        parse: |stream, settings| julia::parse(stream, settings).map(Log::Julia),
    },
    Format {
        recognises: v8::recognises,
        parse: |stream, settings| v8::parse(stream, settings).map(Log::V8),
    },
    // Last, since it asks the least of a file.
    Format {
        recognises: folded::recognises,
        parse: |stream, settings| folded::parse(stream, settings).map(Log::Outline),
    },
];

pub(crate) fn parse(mut stream: Stream, settings: Settings) -> Result<Log> {
    // A log can start with any amount of the program's own output, so the search widens.
    let mut size = 16 << 10;
    loop {
        let head = stream.peek(size);
        let (is_all, plain) = (head.len() < size, without_colour(head));
        if let Some(format) = FORMATS.iter().find(|format| (format.recognises)(&plain)) {
            return (format.parse)(stream, settings);
        }
        if is_all || size >= limits::LINE.value {
            let is_blank = plain.trim_ascii().is_empty();
            let reason = match &stream.damage {
                Some(damage) => format!("it is cut or damaged before any log starts: {damage}"),
                None if is_blank => "it is empty".to_owned(),
                None if is_all => "it is not a log in a format that jitlens reads".to_owned(),
                None => "no log starts within the limit of 64 MiB from its beginning".to_owned(),
            };
            return Err(Error::NotALog { name: stream.name, reason });
        }
        size *= 8;
    }
}

/// The log of a forked child that wrote nothing. Only PyPy's children have logs of their own.
pub(crate) fn parse_empty(stream: Stream, settings: Settings) -> Result<Log> {
    pypy::parse(stream, settings).map(Log::PyPy)
}
