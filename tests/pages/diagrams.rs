//! No README holds up the server, however long its diagrams take.

use std::process::Command;

use crate::support::{Engine, Ran, Registry};

const DRAWN: &str = "A diagram, whose source follows";

fn child_of(parent: u32) -> Option<String> {
    std::fs::read_dir("/proc").unwrap().flatten().find_map(|entry| {
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        let command = std::fs::read_to_string(entry.path().join("cmdline")).ok()?;
        (status.contains(&format!("\nPPid:\t{parent}\n")) && command.contains("--draw-diagrams"))
            .then(|| entry.file_name().into_string().unwrap())
    })
}

fn signal(name: &str, process: &str) {
    Ran::of(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, process])).ok();
}

#[test]
fn a_diagram_that_never_ends_leaves_its_source_and_holds_up_nothing() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    let edges =
        (0..24).map(|at| format!("n{} -->|label {at}| n{}\n", at % 8, (at * 3 + at / 8) % 8));
    let dense = format!("```mermaid\nflowchart TD\n{}```\n\n", String::from_iter(edges));
    admin.profile("slow", "org.slow:1.0", "").write("slow/README.md", dense.repeat(2));
    admin.write("slow/plain.md", "```Mermaid\ngraph TD\n  A --> B\n```\n").sh("publish slow").ok();
    let (overview, plain) = ("/profiles/org.slow/1.0", "/profiles/org.slow/1.0/source/plain.md");
    let child = std::thread::scope(|scope| {
        let reader = scope.spawn(|| registry.get(overview));
        let child = loop {
            assert!(!reader.is_finished(), "the page was made without a child process");
            if let Some(child) = child_of(registry.pid()) {
                break child;
            }
        };
        signal("STOP", &child);
        registry.get(&format!("{overview}/source/profile.yaml")).is(200);
        let late = reader.join().unwrap().is(200).says("not drawn yet").says("flowchart TD");
        assert_eq!(late.header("cache-control"), "no-store");
        child
    });
    signal("KILL", &child);
    let settled = |path: &str| {
        let mut answers = (0..12).map(|_| registry.get(path).is(200));
        answers.find(|answer| !answer.text().contains("not drawn yet")).unwrap()
    };
    settled(overview).says("could not be drawn");
    settled(plain).says(DRAWN);
}
