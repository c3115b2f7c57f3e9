//! `explain`, `completions` and `man`.

use std::fmt::Write;

use clap::CommandFactory;

use crate::Code;
use crate::cli::args::{Arguments, Explain};
use crate::cli::{Exit, Failure, Outcome, terminal};

const PAGE_START: &str = "# Findings

Every problem has one of these codes, and a code keeps its name. An **error** fails on any cluster, in the plan or when
the operator starts. A **warning** depends on the cluster or its data, or is something that OLM silently loses.
[Gate an upgrade](gate-an-upgrade.md) says how to tune them, and what no rule sees.

`installplan explain --markdown` writes this page.
";

pub(in crate::cli) fn explain(args: &Explain) -> Outcome {
    let mut text = String::from(if args.markdown { PAGE_START } else { "" });
    if let Some(code) = args.code {
        let _ = writeln!(
            text,
            "{code} ({})\n\n{}\n{}",
            code.severity(),
            code.summary(),
            code.explanation()
        );
    }
    let mut topic = "";
    for code in Code::all().filter(|_| args.code.is_none()) {
        if std::mem::replace(&mut topic, code.topic()) != code.topic() {
            let _ = match args.markdown {
                true => write!(
                    text,
                    "\n## {topic}\n\n| Code | Severity | Meaning |\n|---|---|---|\n"
                ),
                false => writeln!(text, "{topic}"),
            };
        }
        let (severity, summary) = (code.severity(), code.summary());
        let _ = match args.markdown {
            true => writeln!(
                text,
                "| `{code}` | {severity} | {summary} {} |",
                code.explanation().replace('|', "\\|")
            ),
            false => writeln!(text, "  {code:<24} {severity:<8} {summary}"),
        };
    }
    terminal::print(&text).map(|()| Exit::Fine)
}

pub(in crate::cli) fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "installplan", &mut script);
    terminal::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Fine)
}

/// One page, with a section for each command.
pub(in crate::cli) fn man() -> Outcome {
    let render = || -> std::io::Result<String> {
        let (mut root, mut page) = (
            Arguments::command().disable_help_subcommand(true),
            Vec::new(),
        );
        root.build();
        clap_mangen::Man::new(root.clone()).render(&mut page)?;
        let mut page = String::from_utf8_lossy(&page).into_owned();
        for command in root.get_subcommands() {
            let (manual, mut section) = (clap_mangen::Man::new(command.clone()), Vec::new());
            manual.render_synopsis_section(&mut section)?;
            manual.render_options_section(&mut section)?;
            let body = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
            page += &format!(
                ".SH \"INSTALLPLAN {}\"\n{body}",
                command.get_name().to_uppercase()
            );
        }
        Ok(page)
    };
    terminal::print(&render().map_err(|error| Failure::Output("the manual".to_owned(), error))?)
        .map(|()| Exit::Fine)
}
