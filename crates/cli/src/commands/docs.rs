//! Output generated from the command-line definition: completions, a man page and a Markdown
//! reference.

use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::exit::ExitStatus;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc completions bash > ~/.local/share/bash-completion/completions/skillc
  skillc completions zsh > ~/.zfunc/_skillc
  skillc completions fish > ~/.config/fish/completions/skillc.fish")]
pub struct CompletionsArgs {
    /// The shell to generate completions for
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Print Markdown, as in docs/reference/commands.md
    #[arg(long)]
    markdown: bool,
}

pub fn print_completions(mut cli: clap::Command, args: &CompletionsArgs) -> ExitStatus {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "skillc", &mut script);
    terminal::print_bytes(&script);
    ExitStatus::Success
}

pub fn print_man_page(cli: clap::Command, args: &ManArgs) -> ExitStatus {
    // A fixed width, so that the result does not depend on the terminal.
    let mut cli = cli.term_width(100).disable_help_subcommand(true);
    cli.build();
    let commands = cli.get_subcommands().filter(|command| !command.is_hide_set());
    let help = |command: &clap::Command| {
        let text = command.clone().term_width(100).render_help().to_string();
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>()
    };
    let help_texts = commands.map(|command| (command.get_name(), help(command)));
    if args.markdown {
        let sections: String =
            help_texts.map(|(name, help)| format!("\n## {name}\n\n```text\n{help}```\n")).collect();
        let page = format!(
            "# Commands\n\nThis page is the output of `skillc man --markdown`.\n\n```text\n{}```\n{sections}",
            help(&cli)
        );
        terminal::print_bytes(page.as_bytes());
        return ExitStatus::Success;
    }
    let (man, mut page) = (Man::new(cli.clone()), Vec::new());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page).expect("writing to memory cannot fail");
    }
    let mut roff = Roff::new();
    let overview = ("DESCRIPTION".to_owned(), help(&cli));
    let commands = help_texts.map(|(name, help)| (format!("SKILLC {}", name.to_uppercase()), help));
    for (title, help) in [overview].into_iter().chain(commands) {
        roff.control("SH", [title.as_str()]).control("nf", []);
        roff.text([roman(help.trim_end())]).control("fi", []);
    }
    page.extend(roff.render().into_bytes());
    terminal::print_bytes(&page);
    ExitStatus::Success
}
