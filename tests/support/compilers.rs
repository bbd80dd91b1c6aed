//! Real TOSCA compilers, as `scripts/install-compilers` leaves them.

use std::path::PathBuf;
use std::process::Command;

use super::{User, repository};

#[derive(Clone, Copy, Debug)]
pub enum Compiler {
    ToscaParser,
    GoPuccini,
    RustPuccini,
    Unfurl,
    XOpera,
}

/// Go Puccini's Python package has no command.
const GO_PUCCINI: &str = "import sys, puccini.tosca as t; \
    sys.excepthook = lambda _, error, __: print(vars(error) or error); \
    print(t.compile(sys.argv[1]))";

fn tool(user: &User, path: &str) -> Command {
    let tools = std::env::var_os("TOSCAPKG_TOOLS")
        .map_or_else(|| repository().join("target/tools"), PathBuf::from);
    assert!(tools.join(path).exists(), "`{path}` is not installed; `scripts/test` installs it");
    let mut command = Command::new(tools.join(path));
    command.current_dir(user.path("")).env_clear();
    command
}

/// The compilers' Python. It has PyYAML, which reads YAML 1.1.
pub fn python(user: &User) -> Command {
    tool(user, "venv/bin/python")
}

impl Compiler {
    /// Compiles a path in the user's working folder, or a URL.
    pub fn command(self, user: &User, location: &str) -> Command {
        let (program, arguments): (_, &[&str]) = match self {
            Self::ToscaParser => ("venv/bin/tosca-parser", &["--template-file"]),
            Self::GoPuccini => ("venv/bin/python", &["-c", GO_PUCCINI]),
            Self::RustPuccini => ("puccini-driver", &[]),
            Self::Unfurl => ("unfurl/bin/unfurl", &["--home", "", "--no-runtime", "validate"]),
            Self::XOpera => ("xopera/bin/opera", &["validate"]),
        };
        let mut command = tool(user, program);
        // Unfurl looks for git, and both it and xOpera load Ansible, which writes in the home folder.
        command.args(arguments).env("HOME", user.home()).env("LANG", "C.UTF-8");
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        if location.contains("://") {
            command.arg(location);
        } else {
            command.arg(user.path(location));
        }
        command
    }
}
