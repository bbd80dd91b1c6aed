//! A service with many small uses of a profile, each on a line of its own. Many of them are wrong.

use tosca::effective::{EffectiveInterface, EffectiveType, Properties, Table};
use tosca::{DefId, Kind, Program};

use super::Random;
use super::profiles::NAMES;

const VALUES: [&str; 17] = [
    "0", "1", "5", "80", "x", "abc", "'1.2'", "'1.11'", "2 m", "1 km", "null", "[1]", "[x]", "{}",
    "{a: 9}", "{b: x}", "{k: 1}",
];

/// Of each sort, so that a round stays quick.
const MOST_TYPES: usize = 6;
const MOST_MEMBERS: usize = 5;

/// What a template may assign, with `@` for a value.
type Assignments = Vec<String>;

fn some<'t>(names: impl Iterator<Item = &'t str>, random: &mut Random) -> Vec<&'t str> {
    let mut names: Vec<&str> = names.collect();
    while names.len() > MOST_MEMBERS {
        names.swap_remove(random.below(names.len()));
    }
    names
}

/// Gives each required property a value of no known type, and `probed` the value `@`.
fn properties(table: &Properties, probed: Option<&str>) -> String {
    let required = table.wanting().filter(|name| Some(*name) != probed);
    let required = required.map(|name| format!("'{name}': {{$get_input: any}}"));
    let all: Vec<String> = required.chain(probed.map(|name| format!("'{name}': @"))).collect();
    format!("properties: {{{}}}", all.join(", "))
}

/// Inputs may be assigned whether or not they are defined.
fn interfaces(table: &Table<EffectiveInterface>, random: &mut Random) -> Assignments {
    let mut all = vec![format!("interfaces: {{a: {{inputs: {{{}: @}}}}}}", random.pick(&NAMES))];
    for name in some(table.names(), random) {
        let operations = some(table.get(name).unwrap().operations.names(), random);
        for input in NAMES {
            let mut bodies = vec![format!("inputs: {{{input}: @}}")];
            for operation in &operations {
                bodies.push(format!("operations: {{{operation}: {{inputs: {{{input}: @}}}}}}"));
                let attribute = random.pick(&NAMES);
                bodies.push(format!(
                    "operations: {{{operation}: {{outputs: {{{input}: [SELF, {attribute}]}}}}}}"
                ));
            }
            all.extend(bodies.iter().map(|body| format!("interfaces: {{{name}: {{{body}}}}}")));
        }
    }
    all
}

/// The bodies of templates of one type, without their `type`.
fn bodies(of: &EffectiveType, targets: usize, random: &mut Random) -> Assignments {
    let capabilities = |probed: Option<(&str, &str)>| {
        let all = of.capabilities.members().into_iter().map(|each| {
            let probed =
                probed.filter(|(name, _)| *name == each.name).map(|(_, property)| property);
            format!("'{}': {{{}}}", each.name, properties(&each.properties, probed))
        });
        let all: Vec<String> = all.collect();
        if all.is_empty() {
            String::new()
        } else {
            format!(", capabilities: {{{}}}", all.join(", "))
        }
    };
    let least = properties(&of.properties, None) + &capabilities(None);
    let mut all = vec![least.clone()];
    for name in some(of.properties.names(), random) {
        all.push(properties(&of.properties, Some(name)) + &capabilities(None));
    }
    for name in some(of.capabilities.names(), random) {
        for property in some(of.capabilities.get(name).unwrap().properties.names(), random) {
            all.push(properties(&of.properties, None) + &capabilities(Some((name, property))));
        }
    }
    let attributes = some(of.attributes.names().chain(of.properties.names()), random);
    let mut more: Assignments =
        attributes.iter().map(|name| format!("attributes: {{'{name}': @}}")).collect();
    more.extend(interfaces(&of.interfaces, random));
    for name in some(of.requirements.names(), random) {
        let table = &of.requirements.get(name).unwrap().properties;
        let probes = some(table.names(), random).into_iter().map(Some).chain([None]);
        for relationship in probes.map(|probed| properties(table, probed)) {
            let nodes = (0..targets).map(|target| format!("node: target{target}"));
            let others = ["count: 0", "count: 2", "count: 3", "capability: a"].map(str::to_owned);
            let assignment = |keys| {
                format!(
                    "requirements: [{{'{name}': {{{keys}, relationship: {{{relationship}}}}}}}]"
                )
            };
            more.extend(nodes.chain(others).map(assignment));
        }
    }
    all.extend(more.iter().map(|more| format!("{least}, {more}")));
    all
}

/// The bodies of a user's subtypes. One that narrows a property gives it a default of its own.
fn refinements(of: &EffectiveType, random: &mut Random) -> Assignments {
    let mut all = Vec::new();
    for name in some(of.properties.names(), random) {
        for keys in ["required: false", "required: true", "value: @", "default: @"] {
            all.push(format!("properties: {{'{name}': {{{keys}}}}}"));
        }
    }
    for name in some(of.requirements.names(), random) {
        for keys in ["count_range: [0, 1]", "count_range: [2, 2]", "node: N0", "node: N3"] {
            all.push(format!("requirements: [{{'{name}': {{{keys}}}}}]"));
        }
    }
    all
}

/// It favours the types that have to do with the one called `edited`.
pub fn service(
    profile: &Program,
    import: &str,
    edited: &str,
    with_interfaces: bool,
    random: &mut Random,
) -> String {
    let (types, prefixes) = (profile.types(), profile.prefixes(profile.root()));
    let mut chosen = |kind: Kind| -> Vec<(DefId, String)> {
        let all =
            profile.definitions_of(profile.root_unit()).filter(|id| profile.kind(*id) == kind);
        let mut all: Vec<DefId> = all.collect();
        let is_near =
            |id| profile.lineage(id).any(|each| *profile.definition(each).name == *edited);
        all.sort_by_cached_key(|id| (!is_near(*id), random.below(1000)));
        let spelled = |id| Some((id, profile.spell(profile.root(), &prefixes, id)?));
        all.into_iter().filter_map(spelled).take(MOST_TYPES).collect()
    };
    let (nodes, relationships, data) =
        (chosen(Kind::Node), chosen(Kind::Relationship), chosen(Kind::Data));
    let mut count = 0;
    let mut lines = |head: &str, bodies: Assignments, random: &mut Random| {
        let mut text = String::new();
        for body in bodies.iter().filter(|body| with_interfaces || !body.contains("interfaces:")) {
            for _ in 0..if body.contains('@') { 4 } else { 1 } {
                count += 1;
                let body = body.replace('@', random.pick(&VALUES));
                text += &format!("    user{count}: {{{head}, {body}}}\n");
            }
        }
        text
    };
    let mut text = format!(
        "tosca_definitions_version: tosca_2_0\nimports: [{{profile: '{import}'}}]\nnode_types:\n"
    );
    for (id, name) in &nodes {
        text +=
            &lines(&format!("derived_from: '{name}'"), refinements(types.of(*id), random), random);
    }
    text += "service_template:\n  inputs:\n    any: {}\n";
    for (_, name) in &data {
        text += &lines(&format!("type: '{name}'"), vec!["default: @".to_owned(); 4], random);
    }
    text += "  relationship_templates:\n";
    for (id, name) in &relationships {
        text += &lines(&format!("type: '{name}'"), bodies(types.of(*id), 0, random), random);
    }
    text += "  node_templates:\n";
    for (position, (id, name)) in nodes.iter().enumerate() {
        let bodies = bodies(types.of(*id), nodes.len(), random);
        text += &format!("    target{position}: {{type: '{name}', {}}}\n", bodies[0]);
        text += &lines(&format!("type: '{name}'"), bodies, random);
    }
    text
}
