//! Packages that are each large in one way.

use crate::inputs::{self, VERSION_2, profile};
use crate::support::User;
use crate::templates;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    TinyFiles,
    HugeFile,
    DeepInheritance,
    WideImports,
    Versions,
    Dependents,
    BinaryArtifact,
    Functions,
    Members,
    Profiles,
    Service,
    OlderService,
    OlderLibrary,
    OlderFiles,
    OlderExamples,
}

/// What a shape's subject is, which decides the steps that it can take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Profile,
    Library,
    Service,
}

/// The files of a package by their paths.
pub type Files = Vec<(String, String)>;

pub fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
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
            Self::Functions => (300, "functions with cases"),
            Self::Members => (300, "members of each kind in one type"),
            Self::Profiles => (40, "mixed profiles that build on one another"),
            Self::Service => (300, "nodes"),
            Self::OlderService => (300, "nodes in TOSCA 1.3"),
            Self::OlderLibrary => (200, "node types in a file of TOSCA 1.3"),
            Self::OlderFiles => (100, "files of TOSCA 1.3"),
            Self::OlderExamples => (30, "templates in a library of TOSCA 1.3 with as many types"),
        }
    }

    pub fn subject(self) -> Subject {
        match self {
            Self::Service | Self::OlderService => Subject::Service,
            Self::OlderLibrary | Self::OlderFiles | Self::OlderExamples => Subject::Library,
            _ => Subject::Profile,
        }
    }

    /// Writes `tree`, in which `tree/subject` is `subject:1.0`. Its 1.1 is in `next`, and `faulty` is that
    /// with a name misspelt throughout. Each has the entry `main.yaml`, where `Heir` derives from `Top`.
    pub fn write(self, user: &User, size: usize) {
        let files = match self {
            Self::Service => templates::service(size),
            Self::OlderService => templates::older_service(size),
            Self::OlderLibrary => templates::older_library(size),
            Self::OlderFiles => templates::older_files(size),
            Self::OlderExamples => templates::older_examples(size),
            _ => self.profile(user, size),
        };
        // Something to import and to remove. With it, any registry knows the processor.
        for version in ["1.0", "1.1"] {
            let (folder, body) = (format!("tree/extra-{version}"), inputs::IMPLEMENTED);
            let text = profile(&format!("extra:{version}"), &format!("node_types:\n{body}"));
            user.write(&format!("{folder}/profile.yaml"), text);
            user.write(&format!("{folder}/{}", inputs::SCRIPT), "#!/bin/sh\n");
        }
        for (folder, version) in [("tree/subject", "1.0"), ("next", "1.1"), ("faulty", "1.1")] {
            for (path, text) in &files {
                let mut text =
                    text.replace("profile: subject\n", &format!("profile: subject:{version}\n"));
                if version != "1.0" {
                    text = text.replace("\n  Top:\n", "\n  Added: {}\n  Top:\n");
                }
                if folder == "faulty" {
                    text = text.replace("integer", "integre");
                }
                user.write(&format!("{folder}/{path}"), text);
            }
            let settings =
                format!("name = 'subject'\nversion = '{version}'\nentry = 'main.yaml'\n");
            if self.subject() != Subject::Profile {
                user.write(&format!("{folder}/toscapkg.toml"), settings);
            }
            if self == Self::BinaryArtifact {
                let noise =
                    (0..size * 125_000).flat_map(|word| inputs::scatter(word).to_le_bytes());
                user.write(&format!("{folder}/image.bin"), Vec::from_iter(noise));
            }
        }
    }

    /// A mixed profile. What stands around it is written at once: the rest of `tree`, with its
    /// bundle `tree/rival`, and a template `app` that uses it.
    fn profile(self, user: &User, size: usize) -> Files {
        let other = |id: String, body: &str| {
            user.write(&format!("tree/{}/profile.yaml", id.replace(':', "-")), profile(&id, body));
        };
        let small = inputs::types(0..2);
        let (mut files, mut used) = (Files::new(), String::new());
        let mut top = inputs::IMPLEMENTED.to_owned();
        let mut extend_top = |keys: &str| top = top.replacen("Top:\n", &format!("Top:\n{keys}"), 1);
        let body = match self {
            Self::TinyFiles => {
                let (parts, imports) = inputs::parts(size, 1);
                files = parts;
                imports + &small
            }
            Self::HugeFile => inputs::types(0..size * 1000 / inputs::TYPE_BYTES),
            Self::DeepInheritance => {
                extend_top(&format!("    derived_from: Level{size}\n"));
                let level = |parent| {
                    let level = parent + 1;
                    let property = format!("p{level}: {{type: integer, default: 1}}");
                    format!(
                        "  Level{level}: {{derived_from: Level{parent}, properties: {{{property}}}}}\n"
                    )
                };
                format!("node_types:\n  Level0: {{}}\n{}", repeat(size, level))
            }
            Self::WideImports => {
                (0..size).for_each(|number| other(format!("base{number}:1.0"), &small));
                let import =
                    |number| format!("- {{profile: 'base{number}:1.0', namespace: b{number}}}\n");
                format!("imports:\n{}{small}", repeat(size, import))
            }
            Self::Versions => {
                (1..size).for_each(|minor| other(format!("subject:0.{minor}"), &small));
                small.clone()
            }
            Self::Dependents => {
                let body =
                    "imports:\n- profile: subject:1.0\nnode_types:\n  Own: {derived_from: Top}\n";
                (0..size).for_each(|number| other(format!("user{number}:1.0"), body));
                small.clone()
            }
            Self::BinaryArtifact => {
                extend_top("    artifacts: {image: {type: Image, file: image.bin}}\n");
                top = top.replace("  Script: {}", "  Script: {}\n  Image: {}");
                small.clone()
            }
            Self::Members => {
                let members = |section: &str, lead: &str, definition: &str| {
                    let member = |number| format!("      {lead}{number}: {definition}\n");
                    format!("    {section}:\n{}", repeat(size, member))
                };
                extend_top(&members("properties", "p", "{type: integer, default: 1}"));
                extend_top(&members("attributes", "a", "{type: integer}"));
                extend_top(&members("capabilities", "c", "Feature"));
                let need = "{capability: Feature, relationship: Uses, count_range: [0, 1]}";
                extend_top(&members("requirements", "- r", need));
                let bound = repeat(size, |number| format!("          o{number}: run.sh\n"));
                let declared = repeat(size, |number| format!("o{number}: {{}}, "));
                top = top.replace("operations:\n", &format!("operations:\n{bound}"));
                top = top.replace("operations: {", &format!("operations: {{{declared}"));
                format!("capability_types:\n  Feature: {{}}\n{small}")
            }
            Self::Profiles => {
                for number in 1..=size {
                    let (base, parent) = match number / 2 {
                        0 => ("subject".to_owned(), "Top"),
                        half => (format!("part{half}"), "Own"),
                    };
                    let body = format!(
                        "imports:\n- {{profile: '{base}:1.0', namespace: base}}\nnode_types:\n  Own:\n    \
                         derived_from: base:{parent}\n    interfaces: {{Standard: {{operations: {{create: own.sh}}}}}}\n"
                    );
                    other(format!("part{number}:1.0"), &body);
                    user.write(&format!("tree/part{number}-1.0/own.sh"), "#!/bin/sh\n");
                    used += &format!("- {{profile: 'part{number}:1.0', namespace: p{number}}}\n");
                }
                small.clone()
            }
            _ => small.clone(),
        };
        let functions = if self == Self::Functions { size } else { 1 };
        let each = |text: &str| repeat(functions, |at| text.replace('#', &at.to_string()));
        let code = each("def add#(arguments):\n    return arguments[0] % 9 + #\n");
        let signature = "{arguments: [integer], result: integer, implementation: code.py}";
        top += &each(&format!("  add#:\n    signatures:\n    - {signature}\n"));
        let cases =
            each("  add#:\n  - {arguments: [0], result: #}\n  - {arguments: [9], result: #}\n");

        let nodes = "service_template:\n  node_templates:\n    top: {type: Top}\n";
        user.write(
            "app/main.yaml",
            format!("{VERSION_2}imports:\n- profile: subject:1.0\n{used}{nodes}"),
        );
        let rival = format!(
            "metadata: {{toscapkg.processor: rival}}\nimports:\n- profile: subject:1.0\n\
             implementations:\n  functions:\n{}",
            each("    add#: {implementation: code.py}\n")
        );
        user.write("tree/rival/profile.yaml", profile("subject.rival:1.0", &rival));
        user.write("tree/rival/code.py", &code);

        let own = [
            (
                "main.yaml",
                profile("subject", &format!("{body}  Heir: {{derived_from: Top}}\n{top}")),
            ),
            ("toscapkg-tests.yaml", format!("functions:\n{cases}")),
            ("code.py", code),
            (inputs::SCRIPT, "#!/bin/sh\n".to_owned()),
        ];
        own.into_iter().map(|(path, text)| (path.to_owned(), text)).chain(files).collect()
    }
}
