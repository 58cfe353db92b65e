//! What a command costs: wall time, and peak memory where the system reports it.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    pub(crate) megabytes: Option<f64>,
}

/// `jitlens` with the words of `line` and then `log`, for which the word `LOG` stands too.
pub(crate) fn jitlens(line: &str, log: &Path) -> Command {
    let args = line.split(' ').map(|arg| if arg == "LOG" { log.as_os_str() } else { arg.as_ref() });
    let mut command = Command::new(env!("CARGO_BIN_EXE_jitlens"));
    command.args(args).arg(log);
    command
}

/// The run with the median time among `repeats`, after one that warms the caches.
pub(crate) fn median(command: &mut Command, repeats: usize) -> Result<Cost> {
    once(command)?;
    let mut costs: Vec<Cost> = (0..repeats).map(|_| once(command)).collect::<Result<_>>()?;
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(costs[repeats / 2])
}

fn once(command: &mut Command) -> Result<Cost> {
    forget_own_peak();
    let start = Instant::now();
    // A pipe, since a program may skip work when it writes to the null device.
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    if let Some(mut output) = child.stdout.take() {
        std::io::copy(&mut output, &mut std::io::sink())?;
    }
    let (succeeded, megabytes) = wait(child)?;
    ensure!(succeeded, "{command:?} failed");
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), megabytes })
}

/// On Linux a child's peak starts from its parent's.
fn forget_own_peak() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this only hands free memory back to the system.
        unsafe { libc::malloc_trim(0) };
        _ = std::fs::write("/proc/self/clear_refs", "5");
    }
}

#[cfg(target_os = "linux")]
fn wait(child: Child) -> Result<(bool, Option<f64>)> {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills in its two arguments.
    let (mut status, mut usage): (i32, libc::rusage) = (1, unsafe { std::mem::zeroed() });
    ensure!(
        unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } > 0,
        "wait4 failed"
    );
    Ok((status == 0, Some(usage.ru_maxrss as f64 * 1024.0 / 1e6)))
}

#[cfg(not(target_os = "linux"))]
fn wait(mut child: Child) -> Result<(bool, Option<f64>)> {
    Ok((child.wait()?.success(), None))
}
