//! Runs a program with logging and sampling on, into a folder that [`Profile`](crate::Profile) reads.

mod folder;
#[cfg_attr(not(target_os = "linux"), path = "no_sampler.rs")]
mod sampler;
#[cfg_attr(not(unix), path = "no_signals.rs")]
mod signals;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::Duration;

use self::sampler::Sampler;
use self::signals::Signals;
use crate::grammar::Capture;
use crate::model::recording::{ClockPair, FORMAT, Manifest, ProcessLife, SAMPLES_FILE, VERSION};
use crate::{Error, Result};

/// A finished recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The folder that holds it.
    pub folder: PathBuf,
    /// The command's exit status as a shell gives it: 128 plus the signal, if one ended it.
    pub status: u8,
    /// If the command wrote no log: why that may be.
    pub no_log: Option<String>,
    /// What went wrong in the recorder while the command ran. The command was left to finish.
    pub failure: Option<String>,
}

const POLL: Duration = Duration::from_millis(20);
/// Pairs this far apart follow the clocks through drift and suspension.
const PAIR_INTERVAL: u64 = 60_000_000_000;

/// Runs `command` to its end, with this process's standard streams.
///
/// The recording goes into `folder`, which must be new or empty; by default, into the first free
/// `jitlens-N`. On Unix this handles termination signals for the rest of the process's life, and
/// while the command runs it passes them on.
pub fn record(command: &[OsString], folder: Option<&Path>) -> Result<Recorded> {
    let [program, arguments @ ..] = command else {
        return Err(Error::Query("there is no command to record".to_owned()));
    };
    let capture = Capture::of(Path::new(program))?;
    let folder = folder::create(folder)?;
    let failed = |cause| Error::io(folder.display(), cause);
    let absolute = folder::for_logs(&folder)?;
    let mut manifest = Manifest {
        format: FORMAT.to_owned(),
        version: VERSION,
        command: command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        directory: std::env::current_dir().map_err(failed)?.to_string_lossy().as_ref().into(),
        ..Manifest::default()
    };
    let mut sampler = None;
    if capture.sample {
        match Sampler::open(&folder.join(SAMPLES_FILE)) {
            Ok(opened) => (sampler, manifest.sample_period) = (Some(opened), Some(sampler::PERIOD)),
            Err(reason) => manifest.not_sampled = Some(reason),
        }
    }
    let mut signals = Signals::catch().map_err(failed)?;
    manifest.clock_pairs.extend(clock_pair());
    let start = sampler::now();
    let fill = |text: &String| text.replace("{folder}", &absolute);
    let spawned = Command::new(program)
        .args(capture.arguments.iter().map(fill))
        .args(arguments)
        .envs(capture.environment.iter().map(|(name, value)| (name, fill(value))))
        .spawn();
    let child = spawned.map_err(|cause| {
        folder::discard(&folder);
        Error::io(program.display(), cause)
    })?;
    manifest.processes.push(ProcessLife {
        pid: child.id(),
        parent: None,
        exec: true,
        start,
        end: None,
    });
    let (status, failure) = watch(child, &folder, &mut manifest, sampler, &mut signals);
    let no_log = (!folder::has_log(&folder)).then_some(capture.no_log);
    Ok(Recorded {
        folder,
        status,
        no_log,
        failure: failure.map(|cause| format!("the recording is incomplete: {cause}")),
    })
}

/// Waits for `child`, and keeps the folder up to date in case the recorder itself is killed.
fn watch(
    mut child: Child,
    folder: &Path,
    manifest: &mut Manifest,
    mut sampler: Option<Sampler>,
    signals: &mut Signals,
) -> (u8, Option<std::io::Error>) {
    let (pid, (sender, ended)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || sender.send((child.wait(), sampler::now())));
    let (mut failure, mut next_save) = (None, 0);
    loop {
        let end = ended.recv_timeout(POLL).ok();
        if let Some(sampler) = &mut sampler {
            failure = failure.or(sampler.drain(manifest).err());
        }
        if let Some((status, time)) = end {
            manifest.status = Some(status.map_or(1, signals::shell_status));
            manifest.processes[0].end.get_or_insert(time);
        } else {
            signals.pass_on(pid);
        }
        if manifest.status.is_some() || sampler::now() >= next_save {
            manifest.clock_pairs.extend(clock_pair());
            failure = failure.or(folder::save(folder, manifest).err());
            // Early saves come sooner, so that a short recording that is killed has a usable clock.
            next_save =
                sampler::now() + (sampler::now() - manifest.processes[0].start).min(PAIR_INTERVAL);
        }
        if let Some(status) = manifest.status {
            return (status, failure);
        }
    }
}

/// Logs on x86 are stamped with the timestamp counter. Elsewhere their clock cannot be read from outside.
fn clock_pair() -> Option<ClockPair> {
    #[cfg(target_arch = "x86_64")]
    {
        let pairs = (0..5).map(|_| {
            let before = sampler::now();
            // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
            let ticks = unsafe { std::arch::x86_64::_rdtsc() };
            let spread = sampler::now() - before;
            (spread, ClockPair { ticks, nanoseconds: before + spread / 2 })
        });
        pairs.min_by_key(|&(spread, _)| spread).map(|(_, pair)| pair)
    }
    #[cfg(not(target_arch = "x86_64"))]
    None
}
