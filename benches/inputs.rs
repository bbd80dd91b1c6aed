//! Generated TOSCA. The same arguments always give the same text.

use std::ops::Range;

pub const VERSION_2: &str = "tosca_definitions_version: tosca_2_0\n";

/// About the size of what [`types`] writes for each number.
pub const TYPE_BYTES: usize = 1_000;

pub fn profile(id: &str, body: &str) -> String {
    format!("{VERSION_2}profile: {id}\n{body}")
}

/// Scatters numbers, as the last step of SplitMix64 does.
pub fn scatter(seed: usize) -> u64 {
    let mut bits = (seed as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// One of 8,000 made-up words.
pub fn word(rank: usize) -> String {
    const SYLLABLES: [&str; 20] = [
        "ba", "ce", "di", "fo", "gu", "ha", "je", "ki", "lo", "mu", "na", "pe", "qui", "ro", "su",
        "ta", "ve", "wi", "xo", "zu",
    ];
    [rank, rank / 20, rank / 400].map(|digit| SYLLABLES[digit % 20]).concat()
}

/// Low ranks are the most common, as in real prose.
pub fn sentence(seed: usize, words: usize) -> String {
    let rank = |index| 8000_f64.powf((scatter(seed * 64 + index) % 1000) as f64 / 1000.0) as usize;
    (0..words).map(|index| word(rank(index))).collect::<Vec<_>>().join(" ")
}

fn properties(number: usize, minimum: &str) -> String {
    let [first, second, third] = [1, 2, 3].map(|part| sentence(number * 8 + part, 9));
    format!(
        "    properties:
      name{number}:
        description: {first}
        type: string
        required: false
      count{number}:
        description: {second}
        type: integer
        default: 3
        {minimum}
      tags{number}:
        description: {third}
        type: list
        entry_schema:
          type: string
        required: false
"
    )
}

/// A data type and a node type for each number, in families of five. `node_types` comes last.
fn sections(numbers: Range<usize>, minimum: &str, root: &str) -> String {
    let (mut data, mut nodes) = ("data_types:\n".to_owned(), "node_types:\n".to_owned());
    for (index, number) in numbers.enumerate() {
        let description = format!("    description: {}\n", sentence(number * 8, 14));
        data += &format!("  Settings{number}:\n{description}{}", properties(number, minimum));
        let parent = match index % 5 {
            0 => root.to_owned(),
            _ => format!("    derived_from: Service{}\n", number - 1),
        };
        nodes += &format!(
            "  Service{number}:\n{description}{parent}    properties:
      settings{number}:
        type: Settings{number}
        required: false
    attributes:
      address{number}:
        description: {}
        type: string
",
            sentence(number * 8 + 4, 12)
        );
    }
    data + &nodes
}

/// In the part of TOSCA 2.0 that Rust Puccini accepts.
pub fn types(numbers: Range<usize>) -> String {
    sections(numbers, "validation: {$greater_or_equal: [$value, 1]}", "")
}

pub fn library(numbers: Range<usize>) -> String {
    let root = "    derived_from: tosca.nodes.Root\n";
    let body = sections(numbers, "constraints: [{greater_or_equal: 1}]", root);
    format!("tosca_definitions_version: tosca_simple_yaml_1_3\n{body}")
}

/// Follows `node_types:`. With the file [`SCRIPT`], it makes a profile mixed.
pub const IMPLEMENTED: &str = "  Top:
    description: The topmost type.
    interfaces:
      Standard:
        type: Standard
        operations:
          create: {implementation: {primary: {type: Script, file: run.sh}}}
interface_types:
  Standard:
    operations: {create: {}}
artifact_types:
  Script: {}
relationship_types:
  Uses: {}
functions:
  total:
    signatures:
    - {arguments: [integer], result: integer, implementation: {primary: {type: Script, file: run.sh}}}
";
pub const SCRIPT: &str = "run.sh";

/// `count` files of `each` pairs of types, and the `imports` that name them all.
pub fn parts(count: usize, each: usize) -> (Vec<(String, String)>, String) {
    let path = |part| format!("parts/part{part}.yaml");
    let text = |part| format!("{VERSION_2}{}", types(part * each..(part + 1) * each));
    let imports = (0..count).map(|part| format!("- {{url: {}, namespace: p{part}}}\n", path(part)));
    let imports = format!("imports:\n{}", imports.collect::<String>());
    ((0..count).map(|part| (path(part), text(part))).collect(), imports)
}

/// A repository of schemas as converters write them, with about 10 kB in each file. Each family
/// has a file that imports other families', in cycles, and eight versions that nothing imports.
pub fn repository(families: usize) -> Vec<(String, String)> {
    let mut files = vec![("common.yaml".to_owned(), format!("{VERSION_2}{}", types(0..10)))];
    for family in 0..families {
        let capabilities = format!("{VERSION_2}capability_types:\n  Feature{family}: {{}}\n");
        files.push((format!("family{family}_caps.yaml"), capabilities));
        for version in 0..9 {
            let mut imports = format!(
                "- {{url: common.yaml, namespace: common}}\n\
                 - {{url: family{family}_caps.yaml, namespace: caps}}\n"
            );
            let mut uses = format!(
                "  Resource:\n    derived_from: common:Service4\n    \
                 capabilities: {{feature: caps:Feature{family}}}\n    properties:\n"
            );
            for link in 0..4 {
                let other = scatter(family * 4 + link) as usize % families;
                imports += &format!("- {{url: family{other}.yaml, namespace: link{link}}}\n");
                uses +=
                    &format!("      link{link}: {{type: 'link{link}:Settings{}'}}\n", other * 11);
            }
            let own = types(family * 11..(family + 1) * 11);
            let suffix = if version == 0 { String::new() } else { format!(".v1_{version}") };
            let text = format!("{VERSION_2}imports:\n{imports}{own}{uses}");
            files.push((format!("family{family}{suffix}.yaml"), text));
        }
    }
    files
}
