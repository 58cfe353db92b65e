//! Samples the command, its threads and its children through `perf_event_open`.

use std::io::{self, ErrorKind};
use std::ops::Range;

use perf_event::data::{Record, Sample};
use perf_event::events::Software;
use perf_event::{Builder, Clock, SampleFlag};

use crate::model::FastMap;
use crate::model::recording::{Manifest, ProcessLife};

/// 999 a second, which does not beat against millisecond timers.
pub(super) const PERIOD: u64 = 1_001_001;
const STACK_BYTES: u32 = 1024;
/// For each processor: a fifth of a second, and within what an ordinary user may lock.
const BUFFER_BYTES: usize = 256 << 10;
const MAX_WORDS: usize = 8;
const WORD: usize = size_of::<usize>();

pub(super) struct Sampler {
    buffers: Vec<perf_event::Sampler>,
    /// Those of the samples file that are not yet handed over.
    lines: String,
    /// By live process: its anonymous executable memory, which is where a JIT puts code.
    code: FastMap<u32, Vec<Range<u64>>>,
}

/// The samples' clock, in nanoseconds.
pub(super) fn now() -> u64 {
    // SAFETY: all zeros is a valid `timespec`, and the call only fills it in.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Sampler {
    /// Arms the sampling of whatever this thread runs next. The error is a reason with its remedy.
    pub(super) fn open() -> Result<Self, String> {
        let buffers = open_buffers().map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::PermissionDenied => "run `sudo sysctl kernel.perf_event_paranoid=2`, and in a container add --cap-add PERFMON",
                _ => "record on a kernel, or outside a sandbox, that has perf_event_open",
            };
            format!("the kernel refused to sample ({error}); {remedy}")
        })?;
        let lines = "# nanoseconds pid thread address stack-words...\n".to_owned();
        Ok(Self { buffers, lines, code: FastMap::default() })
    }

    /// Returns the lines of the new samples, and notes processes and losses in `manifest`.
    pub(super) fn drain(&mut self, manifest: &mut Manifest) -> Vec<u8> {
        let mut records = Vec::new();
        for buffer in &mut self.buffers {
            while let Some(record) = buffer.next_record() {
                records.extend(Happening::of(&record));
            }
        }
        // Each processor has its own buffer, and a mapping must come before the samples in it.
        records.sort_by_key(|&(time, _)| time);
        for (time, happening) in records {
            match happening {
                Happening::Sample { pid, thread, address, stack } => {
                    self.add_line(time, pid, thread, address, &stack)
                }
                Happening::Code { pid, range } => self.code.entry(pid).or_default().push(range),
                Happening::Fork { pid, parent } => {
                    self.code.insert(pid, self.code.get(&parent).cloned().unwrap_or_default());
                    manifest.processes.push(ProcessLife {
                        pid,
                        parent: Some(parent),
                        exec: false,
                        start: time,
                        end: None,
                    });
                }
                Happening::Exec { pid } => {
                    self.code.swap_remove(&pid);
                    update(manifest, pid, |life| life.exec = true);
                }
                Happening::Exit { pid } => {
                    self.code.swap_remove(&pid);
                    update(manifest, pid, |life| life.end = Some(time));
                }
                Happening::Lost(count) => manifest.lost_samples += count,
            }
        }
        std::mem::take(&mut self.lines).into_bytes()
    }

    /// The stack holds the program's data, and folders get shared: only pointers into code are kept.
    fn add_line(&mut self, time: u64, pid: u32, thread: u32, address: u64, stack: &[u8]) {
        self.lines += &format!("{time} {pid} {thread} {address:x}");
        let code = self.code.get(&pid).map_or(&[][..], Vec::as_slice);
        let words =
            stack.as_chunks::<WORD>().0.iter().map(|&word| usize::from_ne_bytes(word) as u64);
        for word in
            words.filter(|word| code.iter().any(|range| range.contains(word))).take(MAX_WORDS)
        {
            self.lines += &format!(" {word:x}");
        }
        self.lines.push('\n');
    }
}

/// Ids get reused, so this is about the latest process that had `pid`.
fn update(manifest: &mut Manifest, pid: u32, change: impl FnOnce(&mut ProcessLife)) {
    if let Some(life) = manifest.processes.iter_mut().rfind(|life| life.pid == pid) {
        change(life);
    }
}

/// The events sit on this thread, switched off. A child inherits them, and its exec switches them on.
fn open_buffers() -> io::Result<Vec<perf_event::Sampler>> {
    let mut builder = Builder::new(Software::CPU_CLOCK);
    builder
        .sample_period(PERIOD)
        .sample(SampleFlag::IP | SampleFlag::TID | SampleFlag::TIME | SampleFlag::STACK_USER)
        .sample_stack_user(STACK_BYTES)
        .sample_id_all(true)
        .clockid(Clock::MONOTONIC)
        .exclude_kernel(true)
        .enabled(false)
        .enable_on_exec(true)
        .inherit(true)
        .mmap(true)
        .comm(true)
        .comm_exec(true)
        .task(true);
    // SAFETY: `sysconf` takes a plain number.
    let processors = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) }.max(1) as usize;
    let opened =
        (0..processors).map(|processor| builder.one_cpu(processor).build()?.sampled(BUFFER_BYTES));
    let is_offline = |opened: &io::Result<_>| {
        opened.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::ENODEV))
    };
    let buffers: Vec<_> = opened.filter(|opened| !is_offline(opened)).collect::<io::Result<_>>()?;
    if buffers.is_empty() { Err(ErrorKind::Unsupported.into()) } else { Ok(buffers) }
}

enum Happening {
    Sample { pid: u32, thread: u32, address: u64, stack: Vec<u8> },
    Code { pid: u32, range: Range<u64> },
    Fork { pid: u32, parent: u32 },
    Exec { pid: u32 },
    Exit { pid: u32 },
    Lost(u64),
}

impl Happening {
    fn of(raw: &perf_event::Record) -> Option<(u64, Self)> {
        const COMM_EXEC: u16 = 1 << 13;
        let sample = |sample: &Sample| {
            let stack = sample.stack_user().unwrap_or_default().to_vec();
            Some((
                sample.time()?,
                Self::Sample {
                    pid: sample.pid()?,
                    thread: sample.tid()?,
                    address: sample.ip()?,
                    stack,
                },
            ))
        };
        let happening = match raw.parse_record().ok()? {
            Record::Sample(it) => return sample(&it),
            Record::Mmap(it) if it.filename.starts_with(b"//anon") => {
                Self::Code { pid: it.pid, range: it.addr..it.addr.saturating_add(it.len) }
            }
            // Threads start and end under their process's id.
            Record::Fork(it) if it.pid != it.ppid => Self::Fork { pid: it.pid, parent: it.ppid },
            Record::Exit(it) if it.pid == it.tid => Self::Exit { pid: it.pid },
            Record::Comm(it) if raw.misc() & COMM_EXEC != 0 => Self::Exec { pid: it.pid },
            Record::Lost(it) => Self::Lost(it.lost),
            _ => return None,
        };
        // With these sample flags, every other record ends in its time.
        Some((u64::from_ne_bytes(*raw.to_contiguous().last_chunk()?), happening))
    }
}
