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

use memchr::memchr;

use crate::input::{Stream, limits, without_terminal_codes};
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

macro_rules! format_of {
    ($($module:ident)::+ => $log:path) => {
        Format {
            recognises: $($module)::+::recognises,
            parse: |stream, settings| $($module)::+::parse(stream, settings).map($log),
        }
    };
}

/// The first that recognises the input gets it.
const FORMATS: &[Format] = &[
    format_of!(jitlog => Log::PyPy),
    format_of!(pypy => Log::PyPy),
    format_of!(clang::trace => Log::Outline),
    format_of!(clang::report => Log::Outline),
    format_of!(luajit => Log::LuaJit),
    format_of!(julia => Log::Julia),
    format_of!(v8 => Log::V8),
];

/// A program's own output can look like this, so it is tried only once a log had room to start.
const LAST_RESORT: (Format, usize) = (format_of!(folded => Log::Outline), 1 << 20);

pub(crate) fn parse(mut stream: Stream, settings: Settings) -> Result<Log> {
    // A log can start with any amount of the program's own output, so the search widens.
    let mut size = 16 << 10;
    loop {
        let head = stream.peek(size);
        let (is_all, plain) = (head.len() < size, without_terminal_codes(head));
        let last_resort = (is_all || size >= LAST_RESORT.1).then_some(&LAST_RESORT.0);
        let misfit = misfit(&plain).filter(|_| !jitlog::recognises(&plain));
        let mut formats = FORMATS.iter().chain(last_resort);
        if misfit.is_none()
            && let Some(format) = formats.find(|it| (it.recognises)(&plain))
        {
            return (format.parse)(stream, settings);
        }
        if is_all || size >= limits::LINE.value {
            let reason = match (misfit, plain.trim_ascii().is_empty(), is_all) {
                (Some(misfit), ..) => misfit,
                (_, true, _) => "it is empty",
                (_, _, true) => "it is not a log in a format that jitlens reads",
                _ => "no log starts within the limit of 64 MiB from its beginning",
            };
            let damage = stream.damage.as_ref();
            let reason = damage.map_or(reason.to_owned(), |damage| {
                format!("it is cut, or cannot be unpacked, before any log starts: {damage}")
            });
            return Err(Error::NotALog { name: stream.name, reason });
        }
        size *= 8;
    }
}

/// Why `head` is no text that the parsers can read, though parts of it may pass for a log.
fn misfit(head: &[u8]) -> Option<&'static str> {
    let has_wide_start = || head.chunks_exact(2).take(8).all(|it| (it[0] == 0) != (it[1] == 0));
    if head.starts_with(b"P*M\x18") {
        Some("it is from pzstd: pipe it through `zstd -dc`")
    } else if head.len() > 2 && has_wide_start() {
        Some("it looks like UTF-32, or UTF-16 with no byte order mark: save it as UTF-8")
    } else if memchr(b'\n', head).is_none() && memchr(b'\r', head.trim_ascii()).is_some() {
        Some("its lines end in a carriage return alone: save it with LF or CRLF")
    } else {
        None
    }
}

/// The log of a forked child that wrote nothing. Only PyPy's children have logs of their own.
pub(crate) fn parse_empty(stream: Stream, settings: Settings) -> Result<Log> {
    pypy::parse(stream, settings).map(Log::PyPy)
}
