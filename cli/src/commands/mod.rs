//! One file for each command, with its arguments.

mod admin;
mod build;
mod check;
mod diff;
mod doc;
mod info;
mod init;
mod key;
mod link;
mod login;
mod mirror;
mod publish;
mod retire;
mod search;
#[cfg(feature = "serve")]
mod serve;
mod split;
mod verify;
mod which;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Outcome;
use crate::options::Global;

/// Checks, packages, publishes and links TOSCA profiles, and runs their registry
#[derive(Parser)]
#[command(name = "toscapkg", version, max_term_width = 110)]
#[command(
    after_help = "Example:\n  toscapkg init com.example.shop && toscapkg check com.example.shop

Exit status: 0 success; 1 faults, a refusal or a breaking change; 2 usage; 3 environment."
)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Check(check::Check),
    Build(build::Build),
    Verify(verify::Verify),
    Publish(publish::Publish),
    Split(split::Split),
    Link(link::Link),
    Which(which::Which),
    Diff(diff::Diff),
    Doc(doc::Doc),
    Search(search::Search),
    Info(info::Info),
    Yank(retire::Yank),
    Deprecate(retire::Deprecate),
    Login(login::Login),
    Key(key::Key),
    Admin(admin::Admin),
    Mirror(mirror::Mirror),
    #[cfg(feature = "serve")]
    Serve(Box<serve::Serve>),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  toscapkg completions bash > ~/.local/share/bash-completion/completions/toscapkg"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn run(self) -> Outcome {
        let global = &self.global;
        match self.command {
            Command::Init(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Build(command) => command.run(global),
            Command::Verify(command) => command.run(global),
            Command::Publish(command) => command.run(global),
            Command::Split(command) => command.run(global),
            Command::Link(command) => command.run(global),
            Command::Which(command) => command.run(global),
            Command::Diff(command) => command.run(global),
            Command::Doc(command) => command.run(global),
            Command::Search(command) => command.run(global),
            Command::Info(command) => command.run(global),
            Command::Yank(command) => command.run(global),
            Command::Deprecate(command) => command.run(global),
            Command::Login(command) => command.run(global),
            Command::Key(command) => command.run(global),
            Command::Admin(command) => command.run(global),
            Command::Mirror(command) => command.run(global),
            #[cfg(feature = "serve")]
            Command::Serve(command) => command.run(global),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "toscapkg", &mut script);
                crate::output::data(String::from_utf8_lossy(&script));
                Ok(())
            }
        }
    }
}
