//! `docs/reference.md`, generated from the command line's own definition.

use clap::{Arg, Command};

const INTRODUCTION: &str = "# Command reference

Every command and flag, generated from the same text as `--help`. A flag wins over its environment variable.
[Commands](commands.md) shows them in use.
";

#[test]
fn generated_reference_is_checked_in() {
    let mut root = appset::cli::command().disable_help_subcommand(true);
    root.build();
    let sections: String = root.get_subcommands().map(|command| section("appset", command)).collect();
    crate::crds::is_current("docs/reference.md", &format!("{INTRODUCTION}{sections}"));
}

fn section(parent: &str, command: &Command) -> String {
    let name = format!("{parent} {}", command.get_name());
    if command.has_subcommands() {
        return command.get_subcommands().map(|child| section(&name, child)).collect();
    }
    let about = command.get_long_about().or(command.get_about()).unwrap_or_else(|| panic!("{name} has no help"));
    let mut text = format!("\n## {name}\n\n{}.\n", about.to_string().trim_end_matches('.'));
    let mut arguments: Vec<_> =
        command.get_arguments().filter(|of| !of.is_hide_set() && of.get_id() != "help").collect();
    arguments.sort_by_key(|argument| !argument.is_positional());
    if !arguments.is_empty() {
        text += "\n| Argument | Meaning |\n|---|---|\n";
    }
    text + &arguments.into_iter().map(row).collect::<String>()
}

fn row(argument: &Arg) -> String {
    let help = argument.get_help().unwrap_or_else(|| panic!("{argument} has no help")).to_string();
    let mut meaning = vec![help.trim_end_matches('.').replace('<', "&lt;").replace('*', r"\*")];
    let quoted = |words: Vec<String>| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ");
    if argument.get_action().takes_values() {
        let values: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let is_choice = !values.is_empty() && !values.iter().any(|value| value == "true");
        meaning.extend(is_choice.then(|| format!("One of {}", quoted(values))));
        let defaults: Vec<_> = argument.get_default_values().iter().map(|value| value.display().to_string()).collect();
        meaning.extend((!defaults.concat().is_empty()).then(|| format!("Default {}", quoted(defaults))));
    }
    meaning.extend(argument.get_env().map(|name| format!("Environment `{}`", name.display())));
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let cell = |text: String| text.replace('|', r"\|");
    format!("| `{}` | {} |\n", cell(format!("{short}{argument}")), cell(meaning.join(". ")))
}
