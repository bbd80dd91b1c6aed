//! The commands in `--help`, grouped by task. clap by itself has one list.

use clap::Command;

const TASKS: [(&str, &[&str]); 7] = [
    ("Write", &["init", "check", "test", "lsp", "doc", "split", "upgrade"]),
    ("Find", &["search", "info", "show", "which"]),
    ("Use", &["add", "link", "tree", "outdated", "update", "pull", "verify"]),
    ("Release", &["diff", "bump", "build", "publish", "yank", "deprecate"]),
    ("Sign in", &["login", "logout", "whoami", "key"]),
    ("Run a registry", &["serve", "admin", "mirror"]),
    ("Set up", &["completions"]),
];

pub fn by_task(command: Command) -> Command {
    let (heading, literal) =
        (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (task, names) in TASKS {
        template += &format!("\n{heading}{task}:{heading:#}\n");
        for each in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) = (each.get_name(), each.get_about().cloned().unwrap_or_default());
            template += &format!("  {literal}{name:11}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}\n");
    command.help_template(template)
}
