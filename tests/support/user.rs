//! Runs the binary as someone with their own home and working folder.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct User {
    folder: tempfile::TempDir,
    variables: BTreeMap<String, String>,
    launcher: Vec<String>,
}

/// A command that has ended. Each assertion shows all of its output when it fails.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    arguments: String,
}

impl User {
    pub fn new() -> Self {
        let user = Self {
            folder: tempfile::tempdir().unwrap(),
            variables: BTreeMap::new(),
            launcher: Vec::new(),
        };
        std::fs::create_dir(user.path("")).unwrap();
        user
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.insert(variable.to_owned(), value.to_owned());
        self
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// Starts the binary through this command, which gets it as its next argument.
    pub fn through(self, launcher: &[&str]) -> Self {
        Self { launcher: launcher.iter().map(|word| word.to_string()).collect(), ..self }
    }

    /// A path in the working folder.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("work").join(path)
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), bytes).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut words = self.launcher.iter().map(String::as_str).chain([super::program()]);
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(arguments)
            .current_dir(self.path(""))
            .env_clear()
            .env("TOSCAPKG_HOME", self.home());
        command.envs(&self.variables).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// For arguments that have no spaces.
    pub fn sh(&self, line: &str) -> Ran {
        self.run(&line.split_whitespace().collect::<Vec<_>>())
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let arguments =
            format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot run {arguments}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            arguments,
        }
    }

    #[track_caller]
    fn expect(self, holds: bool, expectation: &str) -> Self {
        assert!(
            holds,
            "expected {expectation}\n$ {}\n[{}]\n{}\n{}",
            self.arguments, self.status, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let holds = self.status == status;
        self.expect(holds, &format!("exit status {status}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.expect(holds, &format!("it to say `{text}`"))
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.expect(holds, &format!("it not to say `{text}`"))
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in the output of {self:#?}"))
    }
}
