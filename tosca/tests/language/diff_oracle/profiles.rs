//! Small profiles with few names, so that members often refine each other.

use tosca::yaml::{self, Node};
use tosca::{Limits, Severity};

use super::{Generated, Random, Subject};

pub const NAMES: [&str; 3] = ["a", "b", "c"];

/// A type, values of it, and tests of them.
const TYPES: [(&str, &[&str], &[&str]); 8] = [
    ("integer", &["1", "5", "80"], &NUMBER_TESTS),
    ("Count", &["1", "5", "80"], &NUMBER_TESTS),
    (
        "string",
        &["x", "abc"],
        &[
            "$valid_values: [$value, [x, abc]]",
            "$equal: [$value, x]",
            "$has_prefix: [$value, a]",
            "$less_than: [{$length: $value}, 3]",
        ],
    ),
    (
        "version",
        &["'1.2'", "1.10", "1.1"],
        &[
            "$greater_than: [$value, 1.1]",
            "$greater_than: [$value, 1.10]",
            "$less_than: [$value, '2.0']",
        ],
    ),
    (
        "Length",
        &["2 m", "1 km", "1000 m"],
        &[
            "$less_than: [$value, 1 km]",
            "$less_or_equal: [$value, 1000 m]",
            "$greater_than: [$value, 2 m]",
        ],
    ),
    ("list", &["[1]", "[]"], &["$has_entry: [$value, 1]"]),
    ("Open", &["{}"], &["$has_key: [$value, a]"]),
    ("Record", &["{}"], &["$has_key: [$value, b]", "$less_than: [{$value: [a]}, 5]"]),
];

const NUMBER_TESTS: [&str; 7] = [
    "$greater_than: [$value, 0]",
    "$greater_or_equal: [$value, 1]",
    "$greater_than: [$value, 1]",
    "$less_than: [5, $value]",
    "$not: {$equal: [$value, 5]}",
    "$valid_values: [$value, [1, 80]]",
    "$or: [{$equal: [$value, 0]}, {$greater_than: [$value, 4]}]",
];

pub fn parse(text: &str) -> Node {
    yaml::parse(text.to_owned(), &Limits::default(), &mut Vec::new()).root
}

/// One keyname of a property of the type `of`, which is any type if it is `None`.
pub fn property_key(of: Option<&str>, random: &mut Random) -> (&'static str, Node) {
    let known = TYPES.into_iter().find(|(name, ..)| Some(*name) == of);
    let (name, values, tests) = known.unwrap_or_else(|| random.pick(&TYPES[..4]));
    let (key, text) = match random.below(9) {
        0 | 1 => ("required", random.pick(&["true", "false"]).to_owned()),
        2 | 3 => ("default", random.pick(values).to_owned()),
        4 => ("value", random.pick(values).to_owned()),
        5 if name == "list" => ("entry_schema", random.pick(&["integer", "Count"]).to_owned()),
        5 => (
            "validation",
            format!("{{$and: [{{{}}}, {{{}}}]}}", random.pick(tests), random.pick(tests)),
        ),
        _ => ("validation", format!("{{{}}}", random.pick(tests))),
    };
    (key, parse(&text))
}

fn property(random: &mut Random) -> Node {
    let of = random.pick(&TYPES).0;
    let mut body = parse(&format!("{{type: {of}, required: {}}}", random.one_in(4)));
    if random.one_in(5) {
        body.remove("type");
    }
    for _ in 0..random.below(3) {
        let (key, value) = property_key(Some(of), random);
        body.set(key, value);
    }
    body
}

/// A member of `group`, such as `capabilities`.
pub fn member(group: &str, random: &mut Random) -> Node {
    let (text, nested): (String, &[&str]) = match group {
        "capabilities" => {
            (format!("{{type: C{}}}", random.below(2)), &["properties", "attributes"])
        }
        "interfaces" => (format!("{{type: I{}}}", random.below(2)), &["inputs", "operations"]),
        "operations" => ("{}".to_owned(), &["inputs", "outputs"]),
        "requirements" => {
            let more = random.pick(&[
                "",
                ", node: N0",
                ", node: N1",
                ", count_range: [0, 1]",
                ", count_range: [1, 2]",
            ]);
            let (capability, relationship) = (random.below(2), random.below(2));
            (
                format!(
                    "{{capability: C{capability}, relationship: {{type: R{relationship}}}{more}}}"
                ),
                &[],
            )
        }
        _ => return property(random),
    };
    let mut body = parse(&text);
    for group in nested {
        if random.one_in(2) {
            add_member(&mut body, group, random);
        }
    }
    body
}

pub fn add_member(owner: &mut Node, group: &str, random: &mut Random) {
    let (name, body) = (random.pick(&NAMES), member(group, random));
    put_member(owner, group, name, body);
}

pub fn put_member(owner: &mut Node, group: &str, name: &str, body: Node) {
    if group != "requirements" {
        return owner.get_or_insert(group).set(name, body);
    }
    owner.get_or_insert(group).edit_items(|items| {
        items.retain(|item| item.get(name).is_none());
        items.push(Node::map([yaml::Entry::new(name, body)]));
    });
}

pub fn groups_of(section: &str) -> &'static [&'static str] {
    match section {
        "node_types" => &["properties", "attributes", "capabilities", "requirements", "interfaces"],
        "relationship_types" => &["properties", "interfaces"],
        "capability_types" => &["properties", "attributes"],
        "interface_types" => &["inputs", "operations"],
        _ => &["properties"],
    }
}

const SKELETON: &str = "
tosca_definitions_version: tosca_2_0
profile: org.example:1.0
data_types:
  Count: {derived_from: integer, validation: {$greater_or_equal: [$value, 0]}}
  Length: {derived_from: scalar, units: {m: 1, km: 1000}}
  Open: {}
  Record: {properties: {a: {type: integer, default: 1}, b: {type: string, required: false}}}
capability_types: {C0: {}, C1: {derived_from: C0}}
relationship_types: {R0: {}, R1: {derived_from: R0}}
interface_types: {I0: {operations: {a: {}, b: {}}}, I1: {derived_from: I0}}
node_types: {N0: {}, N1: {derived_from: N0}, N2: {derived_from: N1}, N3: {derived_from: N0}, N4: {}}
";

/// Adds members at random, and keeps those that leave the profile valid.
pub fn valid(random: &mut Random) -> Node {
    let mut profile = parse(SKELETON);
    for _ in 0..24 {
        let mut next = profile.clone();
        let section = random.pick(&[
            "capability_types",
            "relationship_types",
            "interface_types",
            "node_types",
            "node_types",
            "node_types",
        ]);
        let types = next.get_or_insert(section).entries_mut();
        let body = &mut types[random.below(types.len())].value;
        add_member(body, random.pick(groups_of(section)), random);
        if tosca::check::check(&Generated.load(&next)).count(Severity::Error) == 0 {
            profile = next;
        }
    }
    profile
}
