//! Mixed profiles and a template over them, in which types, templates and capabilities share a few names.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use crate::support::User;
use crate::support::profiles::template;

const NAMES: [&str; 3] = ["A", "B", "C"];
const SECTIONS: [&str; 8] = [
    "data_types",
    "capability_types",
    "relationship_types",
    "artifact_types",
    "functions",
    "group_types",
    "node_types",
    "policy_types",
];
/// YAML 1.1 reads most of these differently with and without quotes.
const SCALARS: [&str; 16] = [
    "no",
    "On",
    "1_000",
    "-1_0",
    "+1_0",
    ".5_0",
    "12:30",
    "+12:30",
    "-0b1",
    "0x_1",
    "2001-02-03",
    "2001-02-03 04:05:06",
    "1.5e+3x",
    "._1",
    "A",
    "plain text",
];

struct Generator<'u> {
    user: &'u User,
    rng: Rng,
    /// By section, how the file that is being written can name each definition.
    visible: [Vec<String>; 8],
    /// The prefix under which it sees the first profile.
    base: &'static str,
    count: usize,
}

impl Generator<'_> {
    fn pick(&mut self, section: &str) -> String {
        let position = SECTIONS.iter().position(|each| *each == section).unwrap();
        self.rng.choice(&self.visible[position]).unwrap().clone()
    }

    fn name(&mut self) -> &'static str {
        self.rng.choice(NAMES).unwrap()
    }

    /// A list that has one scalar in several notations.
    fn payload(&mut self) -> String {
        self.count += 1;
        let (text, anchor) = (self.rng.choice(SCALARS).unwrap(), self.count);
        format!("[{text}, '{text}', !!str {text} , &s{anchor} {text}, *s{anchor} ]")
    }

    /// Writes a new file, and gives its path from a file in `defs/`.
    fn file(&mut self, folder: &str) -> String {
        self.count += 1;
        let ending = self.rng.choice(["sh", "yaml"]).unwrap();
        let name = format!("{}{}.{ending}", self.rng.choice(["", "../bin/"]).unwrap(), self.count);
        self.user.write(&format!("{folder}/defs/{name}"), template(&format!("# {}\n", self.count)));
        name
    }

    fn body(&mut self, section: &str, folder: &str) -> String {
        let base = self.base;
        match section {
            "data_types" => "derived_from: string".to_owned(),
            "capability_types" => format!("derived_from: {base}Feature"),
            "relationship_types" => format!("derived_from: {base}Link"),
            "functions" => {
                format!("signatures: [{{result: string, implementation: {}}}]", self.file(folder))
            }
            "policy_types" => {
                format!("targets: [{}, {}]", self.pick("group_types"), self.pick("node_types"))
            }
            "node_types" => {
                let (anchor, payload) = (format!("d{}", self.count), self.payload());
                let code = if self.rng.u8(..4) == 0 {
                    "'builtin://noop'".to_owned()
                } else {
                    self.file(folder)
                };
                let (data, call) = (self.pick("data_types"), self.pick("functions"));
                let (artifact, file) = (self.pick("artifact_types"), self.file(folder));
                let (name, offered) = (self.name(), self.pick("capability_types"));
                let wanted = if self.rng.bool() {
                    self.pick("capability_types")
                } else {
                    self.name().to_owned()
                };
                let own = if NAMES.contains(&&*wanted) {
                    format!("node: {base}Root, ")
                } else {
                    String::new()
                };
                let wanted = if own.is_empty() { wanted } else { "C".to_owned() };
                format!(
                    "derived_from: {base}Root, \
                     properties: {{payload: {{default: {payload}}}, typed: &{anchor} {{type: {data}, default: x}}, \
                     copy: {{type: map, entry_schema: string, default: *{anchor} }}, \
                     called: {{type: string, default: {{${call}: []}}}}}}, \
                     capabilities: {{{name}: {offered}}}, \
                     requirements: [{{own: {{{own}capability: {wanted}, relationship: {base}Link}}}}], \
                     artifacts: {{data: {{type: {artifact}, file: {file}}}}}, \
                     interfaces: {{Life: {{operations: {{start: {code}}}}}}}"
                )
            }
            _ => "metadata: {}".to_owned(),
        }
    }

    /// Some definitions in each section. They are then visible, and their names are returned.
    fn definitions(&mut self, folder: &str, text: &mut String) -> [Vec<&'static str>; 8] {
        std::array::from_fn(|position| {
            let section = SECTIONS[position];
            let names: BTreeSet<&str> = [self.name(), self.name()].into();
            let is_for_profiles = section == "functions" && folder == "service";
            let names = Vec::from_iter(names.into_iter().filter(|_| !is_for_profiles));
            for (at, name) in names.iter().enumerate() {
                let head = if at == 0 { format!("{section}:\n") } else { String::new() };
                let body = self.body(section, folder);
                writeln!(text, "{head}  {name}: {{description: {folder} {name}, {body}}}").unwrap();
            }
            self.visible[position].extend(names.iter().map(|name| name.to_string()));
            names
        })
    }

    fn see(&mut self, imports: &[(&str, &[Vec<&str>; 8])]) {
        self.visible = std::array::from_fn(|position| {
            let names = imports.iter().flat_map(|(prefix, all)| {
                all[position].iter().map(move |name| format!("{prefix}{name}"))
            });
            names.collect()
        });
    }

    fn service(&mut self, text: &mut String) {
        let link = self.pick("relationship_types");
        writeln!(
            text,
            "service_template:\n  relationship_templates: {{{}: {{type: {link}}}}}",
            self.name()
        )
        .unwrap();
        text.push_str("  node_templates:\n");
        for name in [self.name(), "other"] {
            let (of, payload) = (self.pick("node_types"), self.payload());
            let artifact = format!(
                "{{type: {}, file: {}}}",
                self.pick("artifact_types"),
                self.file("service")
            );
            writeln!(
                text,
                "    {name}:\n      type: {of}\n      properties: {{payload: {payload}}}"
            )
            .unwrap();
            writeln!(
                text,
                "      artifacts: {{more: {artifact}}}\n      requirements:\n      - any: other"
            )
            .unwrap();
            for _ in 0..12 {
                let keys = ["node", "capability", "relationship"].map(|key| {
                    let name = if self.rng.bool() {
                        self.pick(&format!("{key}_types"))
                    } else {
                        self.name().to_owned()
                    };
                    format!("{key}: {name}")
                });
                writeln!(text, "      - any: {{{}}}", keys.join(", ")).unwrap();
            }
        }
        let policy = self.pick("policy_types");
        writeln!(text, "  policies: [{{rule: {{type: {policy}}}}}]").unwrap();
    }
}

const ROOTS: &str = "\
capability_types: {Feature: {}}
relationship_types: {Link: {}}
interface_types: {Life: {operations: {start: {}}}}
node_types:
  Root:
    properties: {payload: {type: list, entry_schema: string, required: false}}
    capabilities: {C: Feature}
    requirements: [{any: {capability: Feature, relationship: Link}}]
    interfaces: {Life: {type: Life, operations: {start: root.sh}}}
";

/// Writes the profiles in `lib/`, and the template `service/defs/main.yaml`, which passes `check`.
pub fn write(user: &User, seed: u64) {
    let mut generator = Generator {
        user,
        rng: Rng::with_seed(seed),
        visible: Default::default(),
        base: "",
        count: 0,
    };
    let profile = |generator: &mut Generator, name: &str, imports: &str| {
        let (folder, mut text) = (format!("lib/{name}"), format!("imports: [{imports}]\n"));
        let names = generator.definitions(&folder, &mut text);
        let entry = "metadata: {toscapkg.processor: acme}\nimports: [defs/types.yaml]\n";
        user.profile(&folder, &format!("{name}:1.0"), entry);
        user.write(&format!("{folder}/defs/types.yaml"), template(&text));
        names
    };
    user.write("lib/one/defs/roots.yaml", template(ROOTS)).write("lib/one/defs/root.sh", "root");
    let one = profile(&mut generator, "one", "roots.yaml");
    generator.see(&[("o:", &one)]);
    generator.base = "o:";
    let two = profile(&mut generator, "two", "{profile: 'one:1.0', namespace: o}");
    generator.see(&[("o:", &one), ("t:", &two), ("t:o:", &one)]);
    let mut text =
        "imports: [{profile: 'one:1.0', namespace: o}, {profile: 'two:1.0', namespace: t}]\n"
            .to_owned();
    if generator.rng.bool() {
        generator.definitions("service", &mut text);
    }
    generator.service(&mut text);
    // The assignments are drawn blindly, and those that `check` refuses are left out.
    let (path, text) = ("service/defs/main.yaml", template(&text));
    let report =
        user.write(path, &text).sh(&format!("check {path} -I lib --offline --format json")).json();
    let errors =
        report["diagnostics"].as_array().unwrap().iter().filter(|each| each["severity"] == "error");
    let repeats = errors.clone().filter_map(|each| each["also"].as_array()).flatten();
    let refused: BTreeSet<u64> =
        errors.chain(repeats).map(|each| each["line"].as_u64().unwrap()).collect();
    let kept = text
        .lines()
        .zip(1..)
        .filter(|(line, number)| !(refused.contains(number) && line.contains("- any: {")));
    user.write(path, kept.map(|(line, _)| format!("{line}\n")).collect::<String>());
}
