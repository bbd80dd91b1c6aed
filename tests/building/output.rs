//! Output is whole, or the command says that it is not.

use std::fs;
use std::process::{Child, Command, Stdio};

use crate::support::profiles::SHOP;
use crate::support::{Ran, User};

const FILES: usize = 400;

/// A profile with many files, each of which holds `text`.
fn write_shop(user: &User, text: &str) {
    user.profile("shop", "shop:1.0", &format!("description: {text}\n{SHOP}"));
    (0..FILES).for_each(|number| _ = user.write(&format!("shop/notes/{number}.md"), text));
}

/// Starts the command, and sends it `signal` as soon as `is_time`. It may have ended by then.
fn interrupt(user: &User, line: &str, signal: &str, is_time: impl Fn() -> bool) {
    let mut command = user.command(&line.split(' ').collect::<Vec<_>>());
    let mut child: Child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !is_time() {
        if child.try_wait().unwrap().is_some() {
            return;
        }
    }
    if signal == "KILL" {
        child.kill().unwrap();
    } else {
        Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).ok();
    }
    child.wait().unwrap();
}

/// Every file under `folder`, with its bytes.
fn contents(user: &User, folder: &str) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let (root, mut files) = (user.path(folder), Vec::new());
    let mut pending = Vec::from_iter(root.exists().then(|| root.clone()));
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                files.push((path.strip_prefix(&root).unwrap().into(), fs::read(&path).unwrap()))
            }
        }
    }
    files.sort();
    files
}

#[test]
fn ctrl_c_leaves_the_old_output_or_the_new() {
    for command in ["link shop --processor portable", "build shop", "doc shop", "split shop"] {
        let user = User::new();
        write_shop(&user, "old");
        if command != "split shop" {
            user.sh(&format!("{command} --out out")).ok();
        }
        write_shop(&user, "new");
        user.sh(&format!("{command} --out whole")).ok();
        let (old, new) = (contents(&user, "out"), contents(&user, "whole"));
        let line = format!("{command} --out out");
        for signal in ["INT", "TERM"] {
            interrupt(&user, &line, signal, || user.path("out/.toscapkg-stage").exists());
            let left = contents(&user, "out");
            assert!(left == old || left == new, "{command}");
        }
        user.sh(&line).ok();
        assert!(contents(&user, "out") == new, "{command}");
    }
}

#[test]
fn a_link_that_is_killed_while_it_moves_its_files_can_be_run_again() {
    let (user, line) = (User::new(), "link shop --processor portable --out out");
    write_shop(&user, "old");
    user.sh(line).ok();
    write_shop(&user, "new");
    let notes = [0, 1, 2, 3].map(|number| format!("out/profiles/shop/1.0/notes/{number}.md"));
    interrupt(&user, line, "KILL", || notes.iter().any(|note| user.read(note) == "new"));
    write_shop(&user, "newer");
    user.sh(line).ok();
    user.sh("link shop --processor portable --out whole").ok();
    assert!(contents(&user, "out") == contents(&user, "whole"));
}

#[test]
fn a_full_stdout_is_a_failure_and_a_closed_pipe_is_not() {
    let user = User::new();
    user.profile("shop", "shop:1.0", SHOP);
    for line in ["check shop --format json", "build shop --out dist", "key show", "--help"] {
        let run = |stdout: Stdio| {
            Ran::of(user.command(&line.split(' ').collect::<Vec<_>>()).stdout(stdout))
        };
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        run(full.into()).exits(3).says("cannot write to stdout");
        run(std::io::pipe().unwrap().1.into()).ok().omits("stdout");
    }
}
