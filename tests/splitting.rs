//! `split`, and the round trip: linked as CSARs, the two halves are the profile again.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tosca::yaml::{Entry, Node};

use crate::support::profiles::{ids, profile, template, unzip};
use crate::support::{User, corpus};

/// Each file's run bit and bytes.
type Files = BTreeMap<String, (bool, Vec<u8>)>;

fn folder(root: &Path, within: &str, files: &mut Files) {
    for entry in fs::read_dir(root.join(within)).unwrap().map(Result::unwrap) {
        let path = format!("{within}{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() {
            folder(root, &format!("{path}/"), files);
        } else {
            files.insert(
                path,
                (
                    entry.metadata().unwrap().permissions().mode() & 0o100 != 0,
                    fs::read(entry.path()).unwrap(),
                ),
            );
        }
    }
}

/// The YAML data, with each operation in long notation.
fn data(bytes: &[u8]) -> Node {
    fn lengthen(node: &mut Node, holds_operations: bool) {
        for Entry { key, value } in node.entries_mut() {
            if (holds_operations || key.text() == Some("legacy_op")) && value.text().is_some() {
                *value = Node::map([Entry::new("implementation", value.clone())]);
            }
            lengthen(value, matches!(key.text(), Some("operations" | "notifications")));
        }
        node.items_mut().iter_mut().for_each(|item| lengthen(item, false));
    }
    let mut root = tosca::yaml::parse(
        tosca::yaml::decode(bytes).0.into_owned(),
        &tosca::Limits::default(),
        &mut Vec::new(),
    )
    .root;
    lengthen(&mut root, false);
    root
}

#[track_caller]
fn assert_same(source: &Path, csar: &Path) {
    let mut original = Files::new();
    folder(source, "", &mut original);
    let mut linked: Files = unzip(&fs::read(csar).unwrap())
        .into_iter()
        .map(|(name, mode, bytes)| (name, (mode & 0o100 != 0, bytes)))
        .collect();
    [&mut original, &mut linked]
        .into_iter()
        .for_each(|files| files.retain(|path, _| !path.ends_with("TOSCA.meta")));
    assert_eq!(original.keys().collect::<Vec<_>>(), linked.keys().collect::<Vec<_>>());
    for ((path, (was_executable, before)), (is_executable, after)) in
        original.iter().zip(linked.values())
    {
        let is_same =
            if path.ends_with(".yaml") { data(before) == data(after) } else { before == after };
        assert!(
            is_same && was_executable == is_executable,
            "{path} changed:\n{}\n{}",
            String::from_utf8_lossy(before),
            String::from_utf8_lossy(after)
        );
    }
}

/// Splits `source`, which is `shop:1.0`, and links the halves. Gives the contract's entry.
#[track_caller]
fn round_trip(user: &User, processor: &str, options: &str) -> String {
    user.sh(&format!("split source --processor {processor} --out halves {options}")).ok();
    user.sh(&format!("check halves {options}")).ok().omits("missing-artifact");
    user.sh(&format!(
        "link shop:1.0 -I halves --processor {processor} --layout csars --out linked {options}"
    ))
    .ok();
    assert_same(&user.path("source"), &user.path("linked/shop-1.0.csar"));
    user.read("halves/contract/profile.yaml")
}

#[test]
fn every_corpus_profile_that_publishes_comes_back_whole() {
    let (user, profiles) = (User::new(), corpus!("community/profiles"));
    let built = user
        .run(&["build", &profiles, "--processor", "ubicity", "--out", "dist", "--format", "json"])
        .json();
    let mut all = Files::new();
    folder(Path::new(&profiles), "", &mut all);
    let mut compared = 0;
    for (entry, (_, bytes)) in all.iter().filter(|(path, _)| path.ends_with("/profile.yaml")) {
        let id = data(bytes).get("profile").unwrap().text().unwrap().to_owned();
        if ids(&built["packages"]).contains(&id) {
            user.sh(&format!(
                "link {id} -I dist --processor ubicity --layout csars --out linked --offline"
            ))
            .ok();
            assert_same(
                Path::new(&profiles).join(entry).parent().unwrap(),
                &user.path(&format!("linked/{}.csar", id.replace(':', "-"))),
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 22);
}

const NOTATIONS: &str = "
# The head comment.
dsl_definitions:
  shared: &shared {type: Bash, file: shared.sh}

imports:
  - url: types/more.yaml   # a neighbour
    namespace: more

artifact_types:
  Bash: {}
  Data: {}

capability_types:
  Shelf: {}

interface_types:
  Standard:
    operations: {short: {}, long: {}, named: {}, flow: {}, anchored: {}, aliased: {}, legacy_op: {}}
    notifications: {done: {}}

relationship_types:
  Holds:
    interfaces:
      Configure: {type: Standard}

node_types:
  Store:
    description: |
      Stays as it is.
    artifacts:
      script: {type: Bash, file: scripts/named.sh}
      unused: {type: Bash, file: scripts/unused.sh}
      fetched: {type: Bash, file: scripts/fetched.sh}
      catalogue: {type: Data, file: data/catalogue.csv}
    requirements:
      - shelf:
          capability: Shelf
          relationship:
            type: Holds
            interfaces:
              Configure:
                operations:
                  named:
                    implementation: script
    interfaces:
      Standard:
        type: Standard
        operations:
          short: scripts/short.sh  # goes with its line
          long:
            description: >
              Folded text.
            implementation:
              primary: scripts/long.sh
              # About the dependencies.
              dependencies:
                - script
                - {type: Bash, file: ./scripts/dependency.sh}
            inputs:
              helper: {$get_artifact: [SELF, fetched]}
          named: {implementation: script, inputs: {level: 1}}
          anchored:
            implementation: &code
              primary: *shared
          aliased:
            implementation: *code
        notifications:
          done: scripts/short.sh
  Kiosk:
    derived_from: Store
    interfaces:
      Standard:
        legacy_op: script

functions:
  total:
    signatures:
      - implementation: shared.sh
        arguments: [integer]
      - {arguments: [float], implementation: scripts/long.sh}
";

fn notations(respell: fn(String) -> Vec<u8>) -> User {
    let user = User::new();
    let more = "artifact_types:\n  Python: {}\nfunctions:\n  tax:\n    signatures:\n    - implementation:\n        primary: {type: Python, file: ../scripts/tax.py}\n        dependencies: [./near.py]\n";
    user.write("source/profile.yaml", respell(profile("shop:1.0", NOTATIONS)))
        .write("source/types/more.yaml", respell(template(more)));
    let scripts = [
        "named.sh",
        "unused.sh",
        "fetched.sh",
        "short.sh",
        "long.sh",
        "dependency.sh",
        "common_lib.sh",
        "tax.py",
    ]
    .map(|name| format!("scripts/{name}"));
    for path in scripts.iter().map(String::as_str).chain([
        "shared.sh",
        "types/near.py",
        "data/catalogue.csv",
        "README.md",
        "LICENSE",
        "images/a.png",
    ]) {
        user.write(&format!("source/{path}"), path);
    }
    fs::set_permissions(user.path("source/scripts/long.sh"), fs::Permissions::from_mode(0o755))
        .unwrap();
    user
}

#[test]
fn every_notation_splits_and_comes_back() {
    let user = notations(String::into_bytes);
    let contract = round_trip(&user, "acme", "");
    for kept in [
        "# The head comment.",
        "# a neighbour",
        "    description: |\n      Stays as it is.",
        "              Folded text.\n            # About the dependencies.\n            inputs:",
        "short: {}",
    ] {
        assert!(contract.contains(kept), "`{kept}` is not in:\n{contract}");
    }
    assert!(!contract.contains("implementation") && !contract.contains("unused"), "{contract}");
    let mut staying = Files::new();
    folder(&user.path("halves/contract"), "", &mut staying);
    let expected = [
        "LICENSE",
        "README.md",
        "TOSCA-Metadata/TOSCA.meta",
        "data/catalogue.csv",
        "images/a.png",
        "profile.yaml",
        "scripts/fetched.sh",
        "types/more.yaml",
    ];
    assert_eq!(staying.keys().collect::<Vec<_>>(), expected);
    // The halves, kept apart, build to the releases that the mixed profile does.
    let digests = |line: &str| {
        user.sh(line).ok().json()["packages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|package| package["digest"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        digests("build halves --out a --format json"),
        digests("build source --processor acme --out b --format json")
    );
}

#[test]
fn crlf_a_byte_order_mark_and_utf_16_split_alike() {
    let clean = round_trip(&notations(String::into_bytes), "acme", "");
    let windows = round_trip(
        &notations(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
        "acme",
        "",
    );
    assert_eq!(windows, clean.replace('\n', "\r\n"));
    let wide = notations(|text| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    });
    assert_eq!(round_trip(&wide, "acme", ""), clean);
}

#[test]
fn a_provided_import_moves_to_the_bundle_and_back() {
    let metadata = [
        "",
        "metadata:\n  author: us\n  toscapkg.processor: puccini\n  toscapkg.provided: [puccini]\n",
    ];
    for metadata in metadata {
        let user = User::new();
        let imports = "imports:\n- {profile: puccini, namespace: puccini}\n- types.yaml\n";
        let function = "functions:\n  slug:\n    signatures:\n    - implementation:\n        primary: {type: puccini:WasmPlugin, file: text.wasm}\n";
        user.profile("source", "shop:1.0", &format!("{metadata}{imports}{function}"))
            .write("source/types.yaml", template(""));
        user.write("source/text.wasm", wat::parse_str("(module)").unwrap());
        let contract = round_trip(&user, "puccini", "");
        assert!(!contract.contains("puccini"), "{contract}");
        assert!(user.read("halves/bundle/profile.yaml").contains("profile: puccini"));
    }
}

#[test]
fn an_inherited_artifact_resolves_in_the_ancestors_bundle() {
    let user = User::new();
    let base = "artifact_types:\n  Bash: {}\ninterface_types:\n  Standard: {operations: {create: {}, delete: {}}}\nnode_types:\n  Base:\n    artifacts:\n      run: {type: Bash, file: run.sh}\n    interfaces:\n      Standard: {type: Standard, operations: {create: run}}\n";
    user.profile(
        "lib/base",
        "base:1.0",
        &format!("metadata: {{toscapkg.processor: acme}}\n{base}"),
    )
    .write("lib/base/run.sh", "");
    let derived = "imports:\n- {profile: 'base:1.0', namespace: b}\nnode_types:\n  Shop:\n    derived_from: b:Base\n    interfaces:\n      Standard: {operations: {delete: run}}\n";
    user.profile("source", "shop:1.0", derived);
    round_trip(&user, "acme", "-I lib");
    user.sh("build halves -I lib --out dist").ok();
    assert_eq!(
        ids(&user.sh("verify dist/shop.acme-1.0.csar --format json").json()["dependencies"]),
        ["base.acme:1.0", "shop:1.0"]
    );
}

const OVERRIDES: &str = "\
interface_types:
  Life: {operations: {go: {}, halt: halt.sh, wait: {}}}
relationship_types:
  Uses: {interfaces: {Life: {type: Life, operations: {go: run.sh}}}}
capability_types: {Any: {}}
node_types:
  Parent: {interfaces: {Life: {type: Life, operations: {go: run.sh}}}}
  Child:
    derived_from: Parent
    interfaces:
      Life: {operations: {go: 'builtin://a', halt: 'builtin://b', wait: 'builtin://c'}}
    requirements:
    - peer:
        capability: Any
        relationship: {type: Uses, interfaces: {Life: {operations: {go: 'builtin://d'}}}}
";

#[test]
fn a_builtin_comes_back_and_never_uncovers_the_code_that_it_overrides() {
    let user = User::new();
    user.profile("source", "shop:1.0", OVERRIDES);
    user.write("source/run.sh", "").write("source/halt.sh", "");
    round_trip(&user, "acme", "");
    for (layout, entry) in [("tree", "profiles/shop/1.0/profile.yaml"), ("flat", "profile.yaml")] {
        user.sh(&format!("link source --processor acme --layout {layout} --out {layout}")).ok();
        let linked = user.read(&format!("{layout}/{entry}"));
        let kept = ["a", "b", "c", "d"].map(|name| linked.contains(&format!("builtin://{name}")));
        assert_eq!(kept, [true, true, false, true], "{linked}");
    }
}

#[test]
fn an_anchor_moves_with_its_code_unless_the_contract_uses_it_too() {
    let user = User::new();
    let body = "\
dsl_definitions:
  code: &code {primary: {type: Bash, file: code.sh}, timeout: &seconds 30}
  path: &path path.sh
  both: &both {type: Bash, file: both.sh}
  port: &port 80
artifact_types: {Bash: {}}
interface_types:
  Life: {operations: {a: {}, b: {}, c: {}}}
node_types:
  Store:
    properties:
      port: {type: integer, default: *port}
      patience: {type: integer, default: *seconds}
      helper: {type: string, default: {$get_artifact: [SELF, helper]}}
    artifacts: {helper: *both}
    interfaces:
      Life:
        type: Life
        operations: {a: {implementation: *code}, b: *path, c: {implementation: {primary: *both}}}
";
    user.profile("source", "shop:1.0", body);
    for file in ["code.sh", "path.sh", "both.sh"] {
        user.write(&format!("source/{file}"), "");
    }
    let contract = round_trip(&user, "acme", "");
    assert!(!contract.contains("code.sh") && !contract.contains("path.sh"), "{contract}");
    assert!(contract.contains("&port 80") && contract.contains("default: 30"), "{contract}");
    assert!(user.path("halves/contract/both.sh").exists());
}

#[test]
fn signatures_that_only_their_position_tells_apart_need_names() {
    let user = User::new();
    let function = |names: [&str; 2]| {
        format!(
            "functions:\n  root:\n    signatures:\n    - {{{}arguments: [float], implementation: a.py}}\n    - {{{}arguments: [float], implementation: b.py}}\n",
            names[0], names[1]
        )
    };
    user.profile("source", "shop:1.0", &function(["", ""]))
        .write("source/a.py", "a")
        .write("source/b.py", "b");
    user.sh("split source --processor acme --out halves")
        .exits(1)
        .says("cannot-split")
        .says("`name:`");
    round_trip(user.profile("source", "shop:1.0", &function(["name: small, ", ""])), "acme", "");
}

/// One operation in one of the notations, indented for its place, with `N` for a number that is its own.
fn operation() -> impl Strategy<Value = String> {
    let forms = [
        " scripts/N.sh",
        " \"scripts/N.sh\" # quoted",
        " tool",
        " {}",
        "",
        " {implementation: tool, description: 'it: runs'}",
        "\n>implementation: scripts/N.sh",
        "\n>description: |\n>  Text # not a comment\n>implementation:\n>  primary: tool\n>  # inside\n>  dependencies: [scripts/N.sh]\n# outside",
        "\n>implementation: &aN\n>  primary: {type: Bash, file: scripts/N.sh}\n\n>inputs: {copy: *aN}",
        "\n><<: *common\n>description: merged",
        "\n>implementation: >-\n>  scripts/N.sh\n>inputs:\n>  flag: no",
        " *common",
    ];
    proptest::sample::select(forms.to_vec()).prop_map(str::to_owned)
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn generated_profiles_come_back_whole(
        types in prop::collection::vec(prop::collection::vec(operation(), 1..4), 1..4),
        step in 1..5usize,
        is_crlf: bool,
        ends_with_break: bool,
    ) {
        let (user, indent) = (User::new(), |depth: usize| " ".repeat(depth * step));
        let mut body = String::from("dsl_definitions:\n  common: &common\n    implementation: scripts/0.sh\nartifact_types: {Bash: {}}\n");
        body += "interface_types:\n  Standard: {operations: {op0: {}, op1: {}, op2: {}}}\nnode_types:\n";
        let mut number = 0;
        for (position, operations) in types.iter().enumerate() {
            let lines = [(1, format!("Type{position}:")), (2, "artifacts:".into()), (3, "tool: {type: Bash, file: scripts/0.sh}".into()), (2, "interfaces:".into()), (3, "Standard:".into()), (4, "type: Standard".into()), (4, "operations:".into())];
            body.extend(lines.iter().map(|(depth, line)| format!("{}{line}\n", indent(*depth))));
            for (position, form) in operations.iter().enumerate() {
                number += 1;
                body += &format!("{}op{position}:{}\n", indent(5), form.replace("\n>", &format!("\n{}", indent(6))).replace('N', &number.to_string()));
            }
        }
        (0..=number).for_each(|number| _ = user.write(&format!("source/scripts/{number}.sh"), number.to_string()));
        let text = profile("shop:1.0", if ends_with_break { &body } else { body.trim_end() }) ;
        user.write("source/profile.yaml", format!("# head\n{text}").replace('\n', if is_crlf { "\r\n" } else { "\n" }));
        let contract = round_trip(&user, "acme", "");
        prop_assert!(contract.starts_with("# head"), "the layout was lost:\n{}\n{}", text, contract);
    }
}

#[test]
fn each_spelling_of_a_path_and_each_comment_survives() {
    let user = User::new();
    let types = "\
interface_types:
  Life:
    operations: {a: {}, b: {}, c: {}, d: {}, e: {}}
node_types:
  Store:
    interfaces:
      Life:
        type: Life
        operations:
          a: # on the key
            # above
            implementation: scripts/run.sh # after
          b:
            description: |
              # no comment
            implementation:
              # within
              primary: ../scripts/run.sh
              dependencies: ['odd #name.sh']
          c: /scripts/run.sh
          d: {
            # in brackets
            implementation: my%20file.sh }
          e: ./near.sh
";
    user.profile("source", "shop:1.0", "imports: [types/store.yaml]\n");
    user.write("source/types/store.yaml", template(types));
    for file in ["scripts/run.sh", "types/my file.sh", "types/near.sh", "types/odd #name.sh"] {
        user.write(&format!("source/{file}"), "");
    }
    round_trip(&user, "ubicity", "");
    let contract = user.read("halves/contract/types/store.yaml");
    let comments: Vec<&str> =
        contract.lines().filter_map(|line| Some(line.split_once('#')?.1.trim())).collect();
    assert_eq!(comments, ["on the key", "above", "after", "no comment", "within", "in brackets"]);
}
