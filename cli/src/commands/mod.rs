//! One file for each command, with its arguments.

mod admin;
mod build;
mod bump;
mod check;
mod dependencies;
mod diff;
mod doc;
mod help;
mod info;
mod init;
mod key;
mod link;
mod login;
mod lsp;
mod mirror;
mod publish;
mod pull;
mod retire;
mod search;
#[cfg(feature = "serve")]
mod serve;
mod show;
mod split;
mod test;
mod upgrade;
mod verify;
mod which;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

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

// Only the chosen command's options are set up. A doc comment on those would replace its summary.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start a contract, or a bundle for someone's contract
    Init(init::Init),
    /// Check profiles, bundles, libraries and service templates
    Check(check::Check),
    /// Run a contract's functions on one processor's bundle
    Test(test::Test),
    /// Build signed CSARs, splitting a mixed profile
    Build(build::Build),
    /// Check a CSAR's signature and files
    Verify(verify::Verify),
    /// Build, sign and upload a profile or a whole tree
    Publish(publish::Publish),
    /// Download a release, verify it and unpack it
    Pull(pull::Pull),
    /// Split a mixed profile's sources into a contract and a bundle
    Split(split::Split),
    /// Turn a TOSCA 1.x template or library into TOSCA 2.0
    Upgrade(upgrade::Upgrade),
    /// Join a template and one processor's bundles into plain TOSCA
    Link(link::Link),
    /// Write an import of a published profile
    Add(dependencies::Add),
    /// Show all imports and bundles, and why each is there
    Tree(dependencies::Tree),
    /// List newer versions of imports, and whether each is breaking
    Outdated(dependencies::Outdated),
    /// Move imports and the lock file to newer versions
    Update(dependencies::Update),
    /// Find the signature and code that a function reference means
    Which(which::Which),
    /// Show what changed between versions, and whether it is breaking
    Diff(diff::Diff),
    /// Raise profiles' versions, and the imports of them in their tree
    Bump(bump::Bump),
    /// Write profiles' documentation as a static site
    Doc(doc::Doc),
    /// Run the language server, for an editor
    Lsp(lsp::Lsp),
    /// Search the registry's profiles, types and functions
    Search(search::Search),
    /// Show a release's versions, signer, dependencies and bundles
    Info(info::Info),
    /// Print a definition as it is in effect, with a snippet to copy
    Show(show::Show),
    /// Withdraw a release; exact imports and lock files keep working
    Yank(retire::Yank),
    /// Attach a message that `link` and the pages show
    Deprecate(retire::Deprecate),
    /// Store a registry's token, and make that registry the default
    Login(login::Login),
    /// Forget the stored token of a registry
    Logout(login::Logout),
    /// Show the registry, account and signing key in use
    Whoami(login::Whoami),
    /// Create, register, rotate, revoke and pin signing keys
    Key(key::Key),
    /// Manage accounts, names, tokens, the audit log and backups
    Admin(admin::Admin),
    /// Copy releases, with all they need, to a registry or a folder
    Mirror(mirror::Mirror),
    /// Run a registry
    #[cfg(feature = "serve")]
    Serve(Box<serve::Serve>),
    /// Print a shell's completion script
    #[command(after_help = "Example:
  toscapkg completions bash > ~/.local/share/bash-completion/completions/toscapkg")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The command that does what other package managers call `word`.
fn command_for(word: &str) -> Option<&'static str> {
    Some(match word {
        "new" | "create" => "init",
        "validate" | "lint" => "check",
        "pack" | "package" => "build",
        "push" | "upload" => "publish",
        "install" => "link",
        "fetch" | "download" => "pull",
        "list" | "find" => "search",
        "view" => "show",
        "unpublish" | "delete" | "remove" => "yank",
        _ => return None,
    })
}

impl Cli {
    /// The error is wrong usage, or the text for `--help` or `--version`.
    pub fn from_arguments() -> Result<Self, clap::Error> {
        let mut command = help::by_task(Self::command());
        // CI systems give an empty text for a variable that has no value.
        if std::env::var_os("TOSCAPKG_REGISTRY").is_some_and(|value| value.is_empty()) {
            command = command.mut_arg("registry", |option| option.env(None));
        }
        let parsed = command.try_get_matches().and_then(|found| Self::from_arg_matches(&found));
        parsed.map_err(|mut error| {
            let first = std::env::args_os().nth(1).unwrap_or_default();
            if let Some(meant) = first.to_str().and_then(command_for) {
                error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(meant.into()));
            }
            error
        })
    }

    pub fn run(self) -> Outcome {
        if !matches!(self.command, Command::Check(_)) {
            self.global.format.refuse_reports()?;
        }
        let global = &self.global;
        match self.command {
            Command::Init(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Test(command) => command.run(global),
            Command::Build(command) => command.run(global),
            Command::Verify(command) => command.run(global),
            Command::Publish(command) => command.run(global),
            Command::Pull(command) => command.run(global),
            Command::Split(command) => command.run(global),
            Command::Upgrade(command) => command.run(global),
            Command::Link(command) => command.run(global),
            Command::Add(command) => command.run(global),
            Command::Tree(command) => command.run(global),
            Command::Outdated(command) => command.run(global),
            Command::Update(command) => command.run(global),
            Command::Which(command) => command.run(global),
            Command::Diff(command) => command.run(global),
            Command::Bump(command) => command.run(global),
            Command::Doc(command) => command.run(global),
            Command::Lsp(command) => command.run(global),
            Command::Search(command) => command.run(global),
            Command::Info(command) => command.run(global),
            Command::Show(command) => command.run(global),
            Command::Yank(command) => command.run(global),
            Command::Deprecate(command) => command.run(global),
            Command::Login(command) => command.run(global),
            Command::Logout(command) => command.run(global),
            Command::Whoami(command) => command.run(global),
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
