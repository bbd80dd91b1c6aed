//! What the pages say is what `check` says: of their snippets, and of the targets that they list.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;
use regex::Regex;
use serde_json::Value;

use crate::support::crawl::{crawl_folder, snippet};
use crate::support::profiles::template;
use crate::support::{User, corpus};

const SCHEMAS: [&str; 20] = [
    "type: string",
    "type: string, validation: {$valid_values: [$value, [red, 'no']]}",
    "type: string, validation: {$matches: [$value, '^[0-9]{3}-[a-f]+$']}",
    "type: string, validation: {$greater_than: [{$length: [$value]}, 12]}",
    "type: integer, validation: {$and: [{$greater_than: [$value, 1023]}, {$less_than: [$value, 2000]}]}",
    "type: integer, validation: {$BASEodd: [$value]}",
    "type: float, validation: {$less_than: [$value, 0.0]}",
    "type: boolean, validation: {$equal: [$value, true]}",
    "type: timestamp",
    "type: version",
    "type: bytes",
    "type: list, entry_schema: BASEPort, validation: {$equal: [{$length: [$value]}, 2]}",
    "type: map, entry_schema: BASEAddress, validation: {$has_key: [$value, main]}",
    "type: scalar-unit.size, constraints: [{greater_or_equal: 4 GB}]",
    "type: BASEPort",
    "type: BASEMass",
    "type: BASEAddress",
    "type: BASEAddress, validation: {$equal: [{$value: [port]}, 8080]}",
    "type: BASEChain",
    "type: integer, default: {$get_input: size}",
];

const DATA: &str = "\
functions:
  odd: {signatures: [{arguments: [integer], result: boolean}]}
  reach: {signatures: [{arguments: [Address, Mass, Chain], result: string}]}
data_types:
  Port: {derived_from: integer, validation: {$greater_or_equal: [$value, 80]}}
  Mass: {derived_from: scalar, units: {g: 1.0}, prefixes: {'': 1.0, k: 1000.0}}
  Address: {properties: {host: {type: string}, port: {type: Port}, $$ref: {type: nil}}}
  Chain: {properties: {next: {type: Chain}}}
interface_types:
  Life: {operations: {start: {}}}
";

struct Generator {
    rng: Rng,
    /// By section, the types that the profile that is being written can name.
    visible: BTreeMap<&'static str, Vec<String>>,
    base: &'static str,
}

impl Generator {
    /// `before`, a type of that section and `after`; or in some cases, nothing.
    fn maybe(&mut self, one_in: u8, section: &str, before: &str, after: &str) -> String {
        let chosen = self.visible.get(section).and_then(|all| self.rng.choice(all));
        let chosen = chosen.filter(|_| self.rng.u8(..one_in) == 0);
        chosen.map(|name| format!("{before}{name}{after}")).unwrap_or_default()
    }

    fn body(&mut self, section: &str, name: &str) -> String {
        let parent = self.maybe(2, section, "derived_from: ", ", ");
        let schema = self.rng.choice(SCHEMAS).unwrap().replace("BASE", self.base);
        let mut body = format!(
            "{parent}properties: {{$${name}: {{type: boolean}}, of_{name}: {{{schema}}}}}, "
        );
        if section == "relationship_types" && parent.is_empty() {
            body += &self.maybe(3, "capability_types", "valid_capability_types: [", "], ");
            body += &self.maybe(4, "node_types", "valid_target_node_types: [", "], ");
        }
        if section == "node_types" {
            body += "capabilities: {";
            for number in 0..2 {
                let sources = self.maybe(4, "node_types", "valid_source_node_types: [", "], ");
                let links =
                    self.maybe(5, "relationship_types", "valid_relationship_types: [", "], ");
                let before = format!("{name}_{number}: {{{sources}{links}type: ");
                body += &self.maybe(1 + number, "capability_types", &before, "}, ");
            }
            let least = self.rng.choice([0, 1, 1, 2]).unwrap();
            write!(body, "}}, requirements: [{{by_{name}: {{count_range: [{least}, UNBOUNDED], ")
                .unwrap();
            body += &self.maybe(1, "capability_types", "capability: ", ", ");
            body += &self.maybe(1, "relationship_types", "relationship: ", ", ");
            body += &self.maybe(3, "node_types", "node: ", ", ");
            body += "}}]";
        }
        body
    }

    fn profile(&mut self, initial: char) -> String {
        let mut text = String::new();
        for (section, count) in [
            ("capability", 2),
            ("relationship", 2),
            ("node", 4),
            ("group", 1),
            ("policy", 1),
            ("artifact", 1),
        ] {
            let section = &*format!("{section}_types").leak();
            writeln!(text, "{section}:").unwrap();
            for number in 0..count {
                let name = format!("{initial}{}{number}", &section[..1]);
                writeln!(text, "  {name}: {{{}}}", self.body(section, &name)).unwrap();
                self.visible.entry(section).or_default().push(name);
            }
        }
        text
    }
}

/// `base`, and `left` and `right`, which import it and not each other. Types start with their profile's initial.
fn write_profiles(user: &User, seed: u64) {
    let mut generator = Generator { rng: Rng::with_seed(seed), visible: BTreeMap::new(), base: "" };
    user.profile("all/base", "base:1.0", &format!("{DATA}{}", generator.profile('B')));
    let mut imported = generator.visible.clone();
    imported.values_mut().flatten().for_each(|name| name.insert_str(0, "B:"));
    for (name, initial) in [("left", 'L'), ("right", 'R')] {
        (generator.visible, generator.base) = (imported.clone(), "B:");
        let body = format!(
            "imports: [{{profile: 'base:1.0', namespace: B}}]\n{}",
            generator.profile(initial)
        );
        user.profile(&format!("all/{name}"), &format!("{name}:1.0"), &body);
    }
}

/// The pages of definitions, by `PROFILE/VERSION/SECTION/NAME`.
fn definition_pages(user: &User) -> BTreeMap<String, String> {
    let path = Regex::new(r"/profiles/([^/]+/[^/]+/(\w+_types|functions)/[^/]+)\.html$").unwrap();
    let pages = crawl_folder(&user.path("site")).into_iter();
    pages.filter_map(|(url, page)| Some((path.captures(url.path())?[1].to_owned(), page))).collect()
}

fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// Checks every page's snippet as it is. Gives the snippets.
fn check_snippets(user: &User, pages: &BTreeMap<String, String>, profiles: &str) -> Vec<String> {
    let mut arguments: Vec<String> =
        ["check", "--offline", "--format", "json", "-I", profiles].map(String::from).into();
    let mut snippets = Vec::new();
    for (path, page) in pages {
        assert!(!page.contains("no room here"), "{path} is cut");
        if let Some(text) = snippet(page) {
            arguments.push(format!("snippets/{path}.yaml"));
            user.write(&arguments[arguments.len() - 1], &text);
            snippets.push(text);
        }
    }
    let report = user.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).json();
    let all = report["diagnostics"].as_array().unwrap().iter();
    // An assignment with no target in sight may be warned of, and a type of 1.x always is.
    let is_fault = |each: &&Value| {
        each["severity"] == "error"
            || !["unmatched-requirement", "legacy-form"].contains(&each["code"].as_str().unwrap())
    };
    let mut faults =
        all.filter(|each| each["file"].as_str().unwrap().starts_with("snippets/")).filter(is_fault);
    if let Some(fault) = faults.next() {
        panic!(
            "{fault:#}\n{}\nand {} more",
            user.read(fault["file"].as_str().unwrap()),
            faults.count()
        );
    }
    assert_eq!(report["errors"], 0, "{report:#}");
    snippets
}

fn listed(markup: &str) -> BTreeSet<String> {
    markup
        .split("class=\"name\">")
        .skip(1)
        .map(|rest| rest.split('<').next().unwrap().to_owned())
        .collect()
}

/// For each `(source type, requirement, target type)`, the messages with which `check` refuses that target.
fn refusals(
    user: &User,
    own_types: &str,
    triples: &[(String, String, String)],
) -> Vec<Vec<String>> {
    let spelled = |name: &str| {
        if name.starts_with('U') { name.to_owned() } else { format!("{}:{name}", &name[..1]) }
    };
    let imports = "[{profile: 'base:1.0', namespace: B}, {profile: 'left:1.0', namespace: L}, \
                   {profile: 'right:1.0', namespace: R}]";
    let mut text =
        template(&format!("imports: {imports}\n{own_types}service_template:\n  node_templates:\n"));
    let first = text.lines().count() as u64 + 1;
    for (at, (source, requirement, target)) in triples.iter().enumerate() {
        let (source, target) = (spelled(source), spelled(target));
        writeln!(text, "    s{at}: {{type: {source}, requirements: [{{{requirement}: t{at}}}]}}")
            .unwrap();
        writeln!(text, "    t{at}: {{type: {target}}}").unwrap();
    }
    let report =
        user.write("pairs.yaml", text).sh("check pairs.yaml -I all --offline --format json").json();
    let mut refusals = vec![Vec::new(); triples.len()];
    for each in report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|each| each["code"] == "unsuitable-target")
    {
        refusals[(each["line"].as_u64().unwrap() - first) as usize / 2]
            .push(each["message"].to_string());
    }
    refusals
}

#[test]
fn generated_pages_agree_with_check() {
    let (mut accepted, mut refused, mut all_snippets) = (0, 0, String::new());
    for seed in 72..80 {
        let user = User::new();
        write_profiles(&user, seed);
        user.sh("doc all --offline --out site").ok();
        let pages = definition_pages(&user);
        let snippets = check_snippets(&user, &pages, "all");
        assert!(
            snippets.len() + 4 >= pages.len(),
            "seed {seed}: {} of {}",
            snippets.len(),
            pages.len()
        );
        all_snippets += &snippets.concat();

        let of_section = |section: &'static str| {
            pages.iter().filter_map(move |(path, page)| Some((path.split_once(section)?.1, page)))
        };
        let (mut triples, mut claims, mut own_types) =
            (Vec::new(), Vec::new(), "node_types:\n".to_owned());
        for (target, _) in of_section("/node_types/") {
            for (source, page) in of_section("/node_types/") {
                for section in page
                    .split("id=\"requirement.")
                    .skip(1)
                    .filter(|rest| !rest.split('"').next().unwrap().contains(':'))
                {
                    let name = section.split('"').next().unwrap();
                    let list = between(section, "satisfied by", "</dl>").unwrap();
                    assert!(!list.contains("perhaps"), "seed {seed}: {source}");
                    triples.push((source.to_owned(), name.to_owned(), target.to_owned()));
                    claims.push(listed(list).contains(target));
                }
            }
            for (capability, page) in of_section("/capability_types/") {
                triples.push((format!("U{capability}"), "wants".to_owned(), target.to_owned()));
                claims.push(
                    listed(between(page, "id=\"offered-by\"", "</ul>").unwrap()).contains(target),
                );
            }
        }
        for (name, _) in of_section("/capability_types/") {
            writeln!(own_types, "  U{name}: {{requirements: [{{wants: {}:{name}}}]}}", &name[..1])
                .unwrap();
        }
        // `check` stops at some thousands of faults, and these templates lack many values.
        let verdicts = triples.chunks(150).flat_map(|some| refusals(&user, &own_types, some));
        for ((triple, claim), mut messages) in triples.iter().zip(claims).zip(verdicts) {
            // A capability is offered even where it admits only some sources.
            messages.retain(|message| triple.1 != "wants" || message.contains("has no capability"));
            assert_eq!(claim, messages.is_empty(), "seed {seed}: {triple:?}: {messages:?}");
            *if claim { &mut accepted } else { &mut refused } += 1;
        }
        for text in snippets.iter().filter(|text| text.contains("node_templates:\n")) {
            assert!(!text.contains("properties:") || text.contains("  # placeholder"), "{text}");
        }
    }
    assert!(accepted > 300 && refused > 300, "{accepted}, {refused}");
    for form in [
        "$get_input",
        "derived_from: ",
        "type: Example  # placeholder",
        "capability: ",
        "relationship:",
        "_2:\n",
        "1024  # placeholder",
        "red  # placeholder",
    ] {
        assert!(all_snippets.contains(form), "no snippet has `{form}`");
    }
}

#[test]
fn the_snippets_of_the_community_profiles_pass_check() {
    let (user, profiles) = (User::new(), corpus!("community/profiles"));
    user.run(&["build", &profiles, "--processor", "ubicity", "--out", "dist"]).exits(1);
    user.sh("doc dist --offline --out site").ok();
    let pages = definition_pages(&user);
    let with_snippets = check_snippets(&user, &pages, "dist").len();
    let without: Vec<&String> =
        pages.iter().filter(|(_, page)| snippet(page).is_none()).map(|(path, _)| path).collect();
    assert!(with_snippets > 800 && without.is_empty(), "{with_snippets}, and none on {without:?}");
}
