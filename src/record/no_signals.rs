//! Where there are no Unix signals, the console sends Ctrl-C to the command too. The recorder only
//! has to outlive it.

use std::io;
use std::process::ExitStatus;

pub(super) struct Signals;

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())
            .map(|_| Self)
    }

    pub(super) fn pass_on_to(&self, _pid: u32) {}
}

pub(super) fn shell_status(status: ExitStatus) -> u8 {
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}
