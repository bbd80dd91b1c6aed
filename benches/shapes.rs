//! Trees of profiles that are each large in one way.

use crate::inputs::{self, profile};
use crate::support::User;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    TinyFiles,
    HugeFile,
    DeepInheritance,
    WideImports,
    Versions,
    Dependents,
    BinaryArtifact,
}

impl Shape {
    /// The usual size, and its unit. Ten times as much is within the default limits.
    pub fn usual(self) -> (usize, &'static str) {
        match self {
            Self::TinyFiles => (300, "files"),
            Self::HugeFile => (500, "kB"),
            Self::DeepInheritance => (200, "levels"),
            Self::WideImports => (90, "imports"),
            Self::Versions => (100, "versions"),
            Self::Dependents => (100, "dependents"),
            Self::BinaryArtifact => (8, "MB"),
        }
    }

    /// Writes `tree`, in which `tree/subject` is the mixed profile `subject:1.0`, and its 1.1 in `next`.
    pub fn write(self, user: &User, size: usize) {
        let other = |id: String, body: &str| {
            user.write(&format!("tree/{}/profile.yaml", id.replace(':', "-")), profile(&id, body));
        };
        let small = inputs::types(0..2);
        let mut files = vec![(inputs::SCRIPT.to_owned(), b"#!/bin/sh\n".to_vec())];
        let mut top = inputs::IMPLEMENTED.to_owned();
        let mut extend_top = |keys: &str| top = top.replacen("Top:\n", &format!("Top:\n{keys}"), 1);
        let body = match self {
            Self::TinyFiles => {
                let (parts, imports) = inputs::parts(size, 1);
                files.extend(parts.into_iter().map(|(path, text)| (path, text.into_bytes())));
                imports + &small
            }
            Self::HugeFile => inputs::types(0..size * 1000 / inputs::TYPE_BYTES),
            Self::DeepInheritance => {
                extend_top(&format!("    derived_from: Level{size}\n"));
                let level = |level| {
                    let property = format!("p{level}: {{type: integer, default: 1}}");
                    let parent = level - 1;
                    format!(
                        "  Level{level}: {{derived_from: Level{parent}, properties: {{{property}}}}}\n"
                    )
                };
                format!(
                    "node_types:\n  Level0: {{}}\n{}",
                    (1..=size).map(level).collect::<String>()
                )
            }
            Self::WideImports => {
                (0..size).for_each(|number| other(format!("base{number}:1.0"), &small));
                let import =
                    |number| format!("- {{profile: 'base{number}:1.0', namespace: b{number}}}\n");
                format!("imports:\n{}{small}", (0..size).map(import).collect::<String>())
            }
            Self::Versions => {
                (1..size).for_each(|minor| other(format!("subject:0.{minor}"), &small));
                small
            }
            Self::Dependents => {
                let body =
                    "imports:\n- profile: subject:1.0\nnode_types:\n  Own: {derived_from: Top}\n";
                (0..size).for_each(|number| other(format!("user{number}:1.0"), body));
                small
            }
            Self::BinaryArtifact => {
                extend_top("    artifacts: {image: {type: Image, file: image.bin}}\n");
                top = top.replace("  Script: {}", "  Script: {}\n  Image: {}");
                let noise =
                    (0..size * 125_000).flat_map(|word| inputs::scatter(word).to_le_bytes());
                files.push(("image.bin".to_owned(), noise.collect()));
                small
            }
        };
        for (folder, id, added) in
            [("tree/subject", "subject:1.0", ""), ("next", "subject:1.1", "  Added: {}\n")]
        {
            user.write(
                &format!("{folder}/profile.yaml"),
                profile(id, &format!("{body}{added}{top}")),
            );
            for (path, bytes) in &files {
                user.write(&format!("{folder}/{path}"), bytes);
            }
        }
    }
}
