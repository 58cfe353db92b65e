//! Completions and the man page, from the same definition as `--help`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::{Cli, EXAMPLES, EXIT_STATUS, USAGE};

const DESCRIPTION: &str = "\
jitlens says what a JIT did with each loop: at which source line, how often, at what cost, and what
to change. It recognises a log by its content, compressed or not. With no command, it reports.
Every command that reads logs takes the options under FILTERS and INPUT, and all but export take
those under OUTPUT.";

pub(crate) fn completions(shell: Shell) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "jitlens", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// One page. The groups of options that commands share come once, after the commands.
pub(crate) fn man_page() -> Result<()> {
    let (cli, mut out) = (Cli::command(), io::stdout().lock());
    let page = Man::new(cli.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    writeln!(out, ".SH SYNOPSIS\n{USAGE}\n.SH DESCRIPTION\n{DESCRIPTION}\n.SH COMMANDS")?;
    let is_shared = |arg: &Arg| arg.get_help_heading().is_some();
    for command in cli.get_subcommands() {
        let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
        let usage = command.clone().bin_name(format!("jitlens {name}")).render_usage().to_string();
        writeln!(out, ".SS {name}\n{}\n.PP\n{about}.", usage.trim_start_matches("Usage: "))?;
        out.write_all(
            options(command, |arg| !is_shared(arg))?.replace(".SH OPTIONS\n", "").as_bytes(),
        )?;
    }
    let report = cli.find_subcommand("report").context("there is no report command")?;
    out.write_all(options(report, is_shared)?.as_bytes())?;
    Ok(writeln!(out, ".SH EXAMPLES\n.nf\n{EXAMPLES}\n.fi\n.SH \"EXIT STATUS\"\n{EXIT_STATUS}")?)
}

fn options(command: &Command, is_wanted: impl Fn(&Arg) -> bool) -> io::Result<String> {
    let wanted = command.clone().disable_help_flag(true).mut_args(|arg| {
        let is_hidden = !is_wanted(&arg);
        arg.hide(is_hidden)
    });
    let mut text = Vec::new();
    Man::new(wanted).render_options_section(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
