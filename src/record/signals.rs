//! Lets signals reach the command as if the recorder were not there.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Cause;

pub(super) struct Signals(SignalsInfo<WithOrigin>);

impl Signals {
    /// A signal that is ignored, as under `nohup`, stays so: the command inherits that.
    pub(super) fn catch() -> io::Result<Self> {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        SignalsInfo::new(wanted.into_iter().filter(|&signal| !is_ignored(signal))).map(Self)
    }

    /// What the terminal sends, such as Ctrl-C, has reached the command already.
    pub(super) fn pass_on(&mut self, pid: u32) {
        let is_for_us_alone = |origin: &signal_hook::low_level::siginfo::Origin| {
            matches!(origin.cause, Cause::Sent(_))
                && origin.process.is_none_or(|sender| sender.pid != pid.cast_signed())
        };
        for origin in self.0.pending().filter(is_for_us_alone) {
            // SAFETY: `kill` takes plain numbers.
            unsafe { libc::kill(pid.cast_signed(), origin.signal) };
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub(super) fn shell_status(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
