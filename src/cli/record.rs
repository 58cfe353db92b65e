//! The command that records a program, and then reports on standard error.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use anstream::AutoStream;
use anyhow::Result;
use jitlens::{Profile, Sources};

use crate::commands::{REPORT_LOOPS, draw_report};
use crate::output::{complain, report_problems, screen};

/// Returns the command's exit status, whatever becomes of the report.
pub(crate) fn run(command: &[OsString], folder: Option<&Path>) -> Result<u8> {
    let recorded = jitlens::record(command, folder)?;
    recorded.failure.as_deref().inspect(|failure| complain(failure));
    match recorded.no_log {
        Some(reason) => complain(&format!("{} wrote no log: {reason}", command[0].display())),
        None => report(&recorded.folder).unwrap_or_else(|error| complain(&format!("{error:#}"))),
    }
    Ok(recorded.status)
}

fn report(folder: &Path) -> Result<()> {
    let profile = Profile::open(folder)?;
    let (view, sources) = (profile.all(), Sources::new(&profile, &[]));
    let mut screen =
        screen(AutoStream::choice(&io::stderr()), terminal_size::terminal_size_of(io::stderr()));
    draw_report(&mut screen, &view.report(&sources), REPORT_LOOPS, &[folder.to_owned()]);
    screen.notes(&view.notes());
    anstream::stderr().write_all(format!("\n{screen}").as_bytes())?;
    report_problems(profile.problems());
    Ok(())
}
