//! `completions` and `man`, which clap makes from the definitions of the arguments.

use std::io;

use clap::CommandFactory;
use clap_mangen::Man;

use crate::cli::args::Arguments;
use crate::cli::{Exit, Failure, terminal};

pub(in crate::cli) fn completions(shell: clap_complete::Shell) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "installplan", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Fine)
}

pub(in crate::cli) fn man() -> Result<Exit, Failure> {
    let page = manual_page().map_err(|error| Failure::Output("the manual".to_owned(), error))?;
    terminal::print(&page)?;
    Ok(Exit::Fine)
}

/// One page, with a section for each command.
fn manual_page() -> io::Result<String> {
    let mut root = Arguments::command().disable_help_subcommand(true);
    root.build();
    let mut overview = Vec::new();
    Man::new(root.clone()).render(&mut overview)?;
    let mut page = String::from_utf8_lossy(&overview).into_owned();
    for command in root.get_subcommands() {
        page += &command_section(command)?;
    }
    Ok(page)
}

fn command_section(command: &clap::Command) -> io::Result<String> {
    let manual = Man::new(command.clone());
    let mut roff = Vec::new();
    manual.render_synopsis_section(&mut roff)?;
    manual.render_options_section(&mut roff)?;
    // In roff, `.SH` starts a section and `.SS` a subsection.
    let subsections = String::from_utf8_lossy(&roff).replace(".SH ", ".SS ");
    let name = command.get_name().to_uppercase();
    Ok(format!(".SH \"INSTALLPLAN {name}\"\n{subsections}"))
}
