//! `check` and `build`, as whole processes.

use std::path::Path;
use std::process::Command;

use crate::measure::{peak_memory, process, race};
use crate::support::User;
use crate::support::compilers::Compiler::{GoPuccini, RustPuccini, ToscaParser};
use crate::table::Figure::{Mebibytes, Seconds};
use crate::table::Target::{Faster, Within};
use crate::table::compare;
use crate::{Options, inputs};

const PAIRS: usize = 500_000 / inputs::TYPE_BYTES;

pub fn parse_only(folder: &Path) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let text = std::fs::read_to_string(path).unwrap();
            let yaml = tosca::yaml::parse(text, &tosca::Limits::default(), &mut Vec::new());
            assert!(yaml.root.is_map());
            // Freeing the tree is no part of parsing it.
            std::mem::forget(yaml);
        }
    }
}

/// A mixed profile's title, its folder, and the folder that has its imports.
fn large_profile(options: &Options, user: &User) -> (&'static str, String, String) {
    if let Some(profiles) = options.corpus("community/profiles") {
        return ("`io.kubernetes:1.35`", format!("{profiles}/io/kubernetes/1.35"), profiles);
    }
    let (parts, imports) = inputs::parts(20, PAIRS / 20);
    for (path, text) in parts {
        user.write(&format!("mixed/{}", path.replace("parts/", "")), text);
    }
    let body = format!("{}node_types:\n{}", imports.replace("parts/", ""), inputs::IMPLEMENTED);
    user.write("mixed/profile.yaml", inputs::profile("bench.mixed:1.0", &body));
    user.write(&format!("mixed/{}", inputs::SCRIPT), "#!/bin/sh\n");
    let folder = user.path("mixed").display().to_string();
    ("a generated profile of 21 files", folder.clone(), folder)
}

pub fn check(options: &Options) {
    let (user, rounds) = (User::new(), options.scaled(41));
    let check = |path: &str| user.command(&["check", "--offline", path]);

    let text = inputs::profile("bench.large:1.0", &inputs::types(0..PAIRS));
    let work = format!("`check`, a 2.0 profile of {} kB", text.len() / 1000);
    user.write("large.yaml", text);
    let (ours, theirs) = (|| check("large.yaml"), || RustPuccini.command(&user, "large.yaml"));
    let [our_time, their_time] = race(rounds, [&|_| process(ours()), &|_| process(theirs())]);
    compare(&work, Seconds(our_time), ("Rust Puccini", Seconds(their_time)), Faster(8.0));
    let [ours, theirs] = [ours(), theirs()].map(|command| Mebibytes(peak_memory(&command)));
    compare("The same, peak memory", ours, ("Rust Puccini", theirs), Within(0.5));

    user.write("library.yaml", inputs::library(0..50));
    let oasis = options.corpus("v1/oasis-non-normative-1.3/profile.yaml");
    let generated = ("a generated 1.3 library of 100 types", "library.yaml".to_owned());
    let oasis = oasis.map(|path| ("`oasis-non-normative-1.3`", path));
    for (title, path) in [generated].into_iter().chain(oasis) {
        let [ours, go, python] = race(
            rounds.div_ceil(2),
            [&|_| process(check(&path)), &|_| process(GoPuccini.command(&user, &path)), &|_| {
                process(ToscaParser.command(&user, &path))
            }],
        );
        let peer = if go < python { "Go Puccini" } else { "tosca-parser" };
        let work = format!("`check`, {title}");
        compare(&work, Seconds(ours), (peer, Seconds(go.min(python))), Faster(20.0));
    }

    let (title, folder, imports) = large_profile(options, &user);
    let check = |_| process(user.command(&["check", "--offline", &folder, "-I", &imports]));
    let parse = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--parse-only", &folder]);
        process(command)
    };
    let [ours, bare] = race(rounds, [&check, &parse]).map(Seconds);
    compare(&format!("`check`, {title}"), ours, ("parsing its YAML", bare), Within(2.5));
    check_repository(options);
}

fn check_repository(options: &Options) {
    let (user, files) = (User::new(), inputs::repository(options.scaled(740)));
    let megabytes = files.iter().map(|(_, text)| text.len()).sum::<usize>() / 1_000_000;
    let work = format!("`check`, a repository of {} files and {megabytes} MB", files.len());
    files.into_iter().for_each(|(path, text)| _ = user.write(&format!("schemas/{path}"), text));
    let check = |_| process(user.command(&["check", "--offline", "schemas"]));
    let zip = |round| zip(&user.path("schemas"), &user.path(&format!("{round}.zip")));
    let [ours, theirs] = race(3, [&check, &zip]).map(Seconds);
    compare(&work, ours, ("`zip -r`", theirs), Within(2.0));
}

fn zip(folder: &Path, archive: &Path) -> f64 {
    let mut command = Command::new("zip");
    command.arg("-qr").arg(archive).arg(".").current_dir(folder);
    process(command)
}

pub fn build(options: &Options) {
    let user = User::new();
    let (title, folder, imports) = large_profile(options, &user);
    let build = |round| {
        let mut command = user.command(&["build", "--offline", &folder, "-I", &imports]);
        command.args(["--processor", "ubicity", "--out", &format!("dist{round}")]);
        process(command)
    };
    let zip = |round| zip(folder.as_ref(), &user.path(&format!("{round}.zip")));
    let [ours, theirs] = race(options.scaled(101), [&build, &zip]).map(Seconds);
    compare(&format!("`build`, {title}"), ours, ("`zip -r`", theirs), Faster(1.0));
}
