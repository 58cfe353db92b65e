//! Completions and the man page, from the same definition as `--help`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::args::Cli;

pub(crate) fn completions(shell: Shell) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "jitlens", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// One page, with each command's options under its name.
pub(crate) fn man_page() -> Result<()> {
    let (cli, mut out) = (Cli::command(), io::stdout().lock());
    let page = Man::new(cli.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    page.render_extra_section(&mut out)?;
    for command in cli.get_subcommands() {
        let (page, mut text) = (
            Man::new(command.clone().bin_name(format!("jitlens {}", command.get_name()))),
            Vec::new(),
        );
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        writeln!(out, ".SH \"JITLENS {}\"", command.get_name().to_uppercase())?;
        write!(out, "{}", String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS "))?;
    }
    Ok(())
}
