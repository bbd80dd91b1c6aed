//! Runs the commands of the tutorial, and holds their output against what it shows.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::postgres::free_port;
use crate::support::{Ran, User, repository};

/// Each `$ command` in a `console` block, with the lines that follow it.
fn steps(text: &str) -> Vec<(String, Vec<&str>)> {
    let mut steps: Vec<(String, Vec<&str>)> = Vec::new();
    for block in text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()) {
        for line in block.lines() {
            match (line.strip_prefix("$ "), steps.last_mut()) {
                (_, Some((command, _)))
                    if command.contains("<<'EOF'") && !command.ends_with("\nEOF") =>
                {
                    *command += &format!("\n{line}")
                }
                (Some(command), _) => steps.push((command.to_owned(), Vec::new())),
                (None, last) => last.unwrap().1.push(line),
            }
        }
    }
    steps
}

struct Background(std::process::Child);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// With an empty home folder, far from the checkout.
fn follow_tutorial(binary: &Path) {
    let (user, listen) = (User::new(), format!("127.0.0.1:{}", free_port()));
    let text = std::fs::read_to_string(repository().join("docs/tutorial.md"))
        .unwrap()
        .replace("127.0.0.1:8750", &listen);
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let shell = |line: &str| {
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(user.path(""))
            .env_clear()
            .env("HOME", user.home())
            .env("PATH", &path);
        command.env("TOSCAPKG_LISTEN", &listen).stdin(Stdio::null());
        command
    };
    let (steps, mut server) = (steps(&text), None);
    assert!(steps.len() > 15);
    for (line, shown) in steps {
        let ran = if line == "toscapkg serve" {
            server = Some(Background(shell("exec toscapkg serve 2>serve.log").spawn().unwrap()));
            Ran::of(&mut shell(
                "for _ in $(seq 600); do grep -q Listening serve.log && break; sleep 0.1; done; cat serve.log",
            ))
        } else {
            Ran::of(&mut shell(&line))
        };
        let fails = shown.iter().any(|line| line.starts_with("error"));
        shown
            .iter()
            .flat_map(|line| line.split("..."))
            .fold(ran.exits(i32::from(fails)), |ran, part| ran.says(part.trim()));
    }
    assert!(server.is_some());
    let page = crate::support::registry::request(
        "GET",
        &format!("http://{listen}/profiles/com.example.shop/1.0/node_types/Service"),
        &[],
        &[],
    );
    page.unwrap().is(200).says("A service that listens on a port.");
}

#[test]
fn the_tutorial_works() {
    follow_tutorial(Path::new(env!("CARGO_BIN_EXE_toscapkg")));
}

#[test]
#[ignore = "makes release builds"]
fn it_works_when_installed_from_git_and_from_a_release_archive() {
    let (user, target) = (User::new(), repository().join("target/install"));
    let git = format!("file://{}", repository().display());
    // The packaging is under test, and optimising two programs would add twenty minutes.
    let unoptimised = [
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
        ("CARGO_PROFILE_RELEASE_LTO", "off"),
        ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16"),
    ];
    let mut install = Command::new(env!("CARGO"));
    install
        .args(["install", "--locked", "--git", &git, "--root", "installed", "--target-dir"])
        .arg(&target)
        .envs(unoptimised);
    Ran::of(install.current_dir(user.path(""))).ok();
    follow_tutorial(&user.path("installed/bin/toscapkg"));

    let archive = Ran::of(
        Command::new(repository().join("scripts/release"))
            .arg(user.path("dist"))
            .env("CARGO_TARGET_DIR", &target)
            .envs(unoptimised),
    )
    .ok();
    Ran::of(
        Command::new("tar")
            .args(["-xzf", archive.stdout.trim(), "--strip-components=1"])
            .current_dir(user.path("")),
    )
    .ok();
    assert!(
        user.read("completions/toscapkg.bash").contains("publish")
            && user.read("LICENSE").contains("Apache")
    );
    assert!(user.read("editors/neovim/toscapkg.lua").contains("lsp"));
    assert!(user.path("toscapkg-wasm").is_file(), "the archive has no Wasm runner");
    // It must be found beside `toscapkg`, with no setting.
    let mut test = Command::new(user.path("toscapkg"));
    test.args(["test", "examples", "--processor", "puccini", "--offline"]);
    test.env_remove("TOSCAPKG_WASM").env("TOSCAPKG_HOME", user.home());
    Ran::of(test.current_dir(user.path(""))).ok().says("0 failed");
    follow_tutorial(&user.path("toscapkg"));
}

fn listed_commands(help: &str) -> impl Iterator<Item = &str> {
    let lines = help.lines().take_while(|line| !["Arguments:", "Options:"].contains(line));
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name))
}

#[test]
fn the_help_puts_every_command_under_a_task() {
    let user = User::new();
    let (help, script) = (user.sh("--help").ok().stdout, user.sh("completions fish").ok().stdout);
    let completed = script
        .lines()
        .filter_map(|line| line.split("needs_command\" -f -a \"").nth(1)?.split('"').next());
    let [mut listed, mut all] =
        [listed_commands(&help).collect(), Vec::from_iter(completed.filter(|it| *it != "help"))];
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
    assert!(help.contains("\nRelease:\n  diff "), "{help}");
}

#[test]
fn every_command_has_an_example_and_is_in_the_manual() {
    let (user, manual) =
        (User::new(), std::fs::read_to_string(repository().join("docs/cli.md")).unwrap());
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = user.sh(&format!("{command} --help")).ok().says("Example:").stdout;
        assert!(manual.contains(command.trim()), "`{command}` is not in docs/cli.md");
        let names = listed_commands(&help);
        pending.extend(names.map(|name| format!("{command} {name}")));
    }
}
