//! Hand-written bundles: what they can bind, and what they cannot.

mod changes;
mod implementing;

use crate::support::profiles::{SHOP, template};
use crate::support::{Ran, User};

const CONTRACT: &str = "\
data_types:
  Name: {derived_from: string}
capability_types:
  Shelf: {}
interface_types:
  Standard:
    operations: {create: {}}
    notifications: {sold: {}}
relationship_types:
  Holds:
    interfaces:
      Configure: {type: Standard}
node_types:
  Store:
    requirements:
    - shelf: {capability: Shelf, relationship: Holds}
    interfaces:
      Standard: {type: Standard}
  Kiosk: {derived_from: Store}
functions:
  clamp:
    signatures:
    - {name: whole, arguments: [integer, {type: list, entry_schema: integer}]}
    - {arguments: [float, {type: list, entry_schema: float}]}
  greet:
    signatures:
    - {arguments: [Name]}
    - {arguments: [Name], optional_arguments: [string], variadic: true}
";

fn with_bundle(rest: &str) -> User {
    let user = User::new();
    let head = "metadata: {toscapkg.processor: acme}\nimports:\n- {profile: 'shop:1.0', namespace: shop}\n";
    user.profile("all/contract", "shop:1.0", CONTRACT).profile(
        "all/bundle",
        "shop.acme:1.0",
        &format!("{head}{rest}"),
    );
    ["a.py", "b.py", "c.py"]
        .iter()
        .for_each(|name| _ = user.write(&format!("all/bundle/{name}"), name));
    user
}

fn check(bindings: &str) -> Ran {
    with_bundle(&format!("implementations: {bindings}\n")).sh("check all")
}

/// The implementation at a path of keys and positions in a linked file.
fn at(text: &str, path: &str) -> String {
    let root = tosca::yaml::parse(text.to_owned(), &tosca::Limits::default(), &mut Vec::new()).root;
    let node = path.split('/').try_fold(&root, |node, step| {
        step.parse().map_or_else(|_| node.get(step), |position: usize| node.items().get(position))
    });
    node.and_then(|node| node.get("implementation"))
        .map_or_else(|| "nothing".to_owned(), tosca::yaml::emit_flow)
}

#[test]
fn every_kind_of_binding_lands_where_it_belongs() {
    let user = with_bundle(
        "\
implementations:
  functions:
    shop:clamp:
      signatures:
        whole: {implementation: &first a.py}
        ( float,list<float> ): b.py
    shop:greet:
      signatures:
        (shop:Name): {implementation: 'builtin://hello'}
        (Name, string?, ...): {implementation: 'fission://shop/greet'}
  node_types:
    shop:Kiosk:
      interfaces:
        Standard:
          operations: {create: *first}
          notifications: {sold: {implementation: 'https://hooks.example.com/sold'}}
      requirements:
        shelf: {relationship: {interfaces: {Configure: {operations: {create: b.py}}}}}
  relationship_types:
    shop:Holds: {interfaces: {Configure: {operations: {create: c.py}}}}
",
    );
    user.sh("link shop:1.0 -I all --processor acme --out linked").ok().omits("unbound");
    let linked = user.read("linked/profiles/shop/1.0/profile.yaml");
    let expected = [
        ("functions/clamp/signatures/0", "a.py"),
        ("functions/clamp/signatures/1", "b.py"),
        ("functions/greet/signatures/0", "nothing"),
        ("functions/greet/signatures/1", "\"fission://shop/greet\""),
        ("node_types/Kiosk/interfaces/Standard/operations/create", "a.py"),
        (
            "node_types/Kiosk/interfaces/Standard/notifications/sold",
            "\"https://hooks.example.com/sold\"",
        ),
        (
            "node_types/Kiosk/requirements/0/shelf/relationship/interfaces/Configure/operations/create",
            "b.py",
        ),
        ("node_types/Store/interfaces/Standard/operations/create", "nothing"),
        ("relationship_types/Holds/interfaces/Configure/operations/create", "c.py"),
    ];
    for (path, implementation) in expected {
        assert_eq!(at(&linked, path), implementation, "{path} in\n{linked}");
    }
    user.sh("check --offline linked").ok().omits("missing-artifact");
}

#[test]
fn inserting_a_signature_rebinds_nothing() {
    let user = with_bundle(
        "implementations:\n  functions:\n    shop:clamp:\n      signatures: {whole: a.py, '(float, list<float>)': b.py}\n",
    );
    user.profile(
        "all/contract",
        "shop:1.1",
        &CONTRACT.replace("    - {name: whole", "    - {arguments: [string]}\n    - {name: whole"),
    );
    user.write(
        "all/bundle/profile.yaml",
        user.read("all/bundle/profile.yaml").replace("shop:1.0", "shop:1.1"),
    );
    user.sh("link shop:1.1 -I all --processor acme --out linked")
        .ok()
        .says("`clamp` is unbound for acme");
    let linked = user.read("linked/profiles/shop/1.1/profile.yaml");
    assert_eq!(
        [0, 1, 2].map(|position| at(&linked, &format!("functions/clamp/signatures/{position}"))),
        ["nothing", "a.py", "b.py"]
    );
}

#[test]
fn a_binding_to_nothing_is_an_error_with_a_suggestion() {
    let operation = |interface: &str, name: &str| {
        format!(
            "{{node_types: {{shop:Store: {{interfaces: {{{interface}: {{operations: {{{name}: a.py}}}}}}}}}}}}"
        )
    };
    check("{functions: {shop:clampp: a.py}}")
        .exits(1)
        .says("did you mean `shop:clamp`?")
        .says("1 error,");
    check("{functions: {shop:clamp: {signatures: {'(string)': a.py}}}}")
        .exits(1)
        .says("no signature `(string)`")
        .says("whole");
    check(&operation("Standard", "craete")).exits(1).says("did you mean `create`?");
    check(&operation("standard", "create")).exits(1).says("did you mean `Standard`?");
    check(&operation("Standard", "sold")).exits(1).says("no operation `sold`");
}

#[test]
fn a_bundle_changes_nothing_but_implementations_and_binds_each_once() {
    check(
        "{functions: {shop:clamp: {signatures: {whole: a.py, '(integer, list<integer>)': b.py}}}}",
    )
    .exits(1)
    .says("duplicate-binding");
    check("{functions: {shop:clamp: {implementation: a.py, signatures: {whole: b.py}}}}")
        .exits(1)
        .says("duplicate-binding");
    check("{functions: {shop:clamp: {signatures: [{implementation: a.py}]}}}")
        .exits(1)
        .says("never bound by its position");
    check("{node_types: {shop:Store: {properties: {size: {type: integer}}}}}")
        .exits(1)
        .says("cannot set `properties`");
    check(
        "{node_types: {shop:Store: {interfaces: {Standard: {operations: \
         {create: {implementation: a.py, inputs: {}}}}}}}}",
    )
    .exits(1)
    .says("cannot set `inputs`");
    with_bundle("node_types: {Mine: {}}\nimplementations: {functions: {shop:clamp: a.py}}\n")
        .sh("check all")
        .exits(1)
        .says("cannot define the node type");
}

#[test]
fn each_runtime_validates_its_locations() {
    let located = |location: &str| check(&format!("{{functions: {{shop:clamp: '{location}'}}}}"));
    for valid in [
        "a.py",
        "builtin://clamp",
        "http://localhost:8000/clamp",
        "https://example.com/f?x=1",
        "fission://default/clamp-2",
    ] {
        located(valid).ok().omits("invalid-location");
    }
    for invalid in [
        "builtin://",
        "builtin://a/b",
        "https://",
        "http:///clamp",
        "fission://only",
        "fission://Upper/name",
        "fission://a/b/c",
    ] {
        located(invalid).exits(1).says("invalid-location");
    }
    located("lambda://eu/clamp")
        .exits(1)
        .says("`builtin://NAME`")
        .says("`https://HOST/PATH`")
        .says("`fission://NAMESPACE/NAME`");
}

#[test]
fn wasm_must_be_a_valid_module_or_component() {
    let user = with_bundle("implementations: {functions: {shop:clamp: code.wasm}}\n");
    for valid in ["(module (func (export \"f\")))", "(component)"] {
        user.write("all/bundle/code.wasm", wat::parse_str(valid).unwrap())
            .sh("build all --out dist")
            .ok();
    }
    for invalid in
        [b"#!/bin/sh\n".to_vec(), wat::parse_str("(module (func (result i32)))").unwrap()]
    {
        user.write("all/bundle/code.wasm", invalid)
            .sh("build all --out dist")
            .exits(1)
            .says("invalid-wasm");
    }
}

#[test]
fn one_bundle_binds_several_contracts_with_its_own_and_provided_types() {
    let user = User::new();
    let bundle = "\
metadata: {toscapkg.processor: acme, toscapkg.provided: [acme.runtime]}
imports:
- {profile: 'north:1.0', namespace: n}
- {profile: 'south:1.0', namespace: s}
- {profile: acme.runtime, namespace: rt}
artifact_types:
  Own: {derived_from: n:Script}
implementations:
  functions:
    n:total: {implementation: {primary: {type: rt:Plugin, file: README.md}}}
    s:total: {implementation: {primary: {type: Own, file: README.md}, dependencies: [{type: n:Script, file: README.md}]}}
";
    user.profile("all/north", "north:1.0", SHOP).profile("all/south", "south:1.0", SHOP).profile(
        "all/bundle",
        "both.acme:1.0",
        bundle,
    );
    user.write("all/bundle/README.md", "the bundle's")
        .write("all/south/README.md", "the contract's");
    user.write(
        "main.yaml",
        template(
            "imports:\n- {profile: 'north:1.0', namespace: n}\n\
             - {profile: 'south:1.0', namespace: s}\n\
             service_template:\n  node_templates:\n    a: {type: s:Store}\n",
        ),
    );
    for layout in ["tree", "flat", "csars"] {
        user.sh(&format!(
            "link main.yaml -I all --processor acme --layout {layout} --out {layout}"
        ))
        .ok();
        user.sh(&format!("check --strict --offline {layout}")).ok().says("0 warnings");
    }
    let (flat, south) =
        (user.read("flat/main.yaml"), user.read("tree/profiles/south/1.0/profile.yaml"));
    assert!(flat.contains("profile: acme.runtime") && !flat.contains("implementations:"), "{flat}");
    assert!(
        south.contains("bundles/both.acme/README.md") && !south.contains("acme.runtime"),
        "{south}"
    );
    assert_eq!(user.read("tree/profiles/south/1.0/README.md"), "the contract's");
    user.sh("link north:1.0 -I all --processor acme --out alone").ok();
    assert!(!user.path("alone/profiles/south").exists());
}

#[test]
fn a_library_gets_an_added_import_in_its_own_grammar() {
    let user = User::new();
    let library = "tosca_definitions_version: tosca_simple_yaml_1_3\nnode_types:\n  Cache: {derived_from: tosca.nodes.Root}\n";
    let bundle = "\
tosca_definitions_version: tosca_2_0
profile: cache.acme:1.0
metadata: {toscapkg.processor: acme}
imports: [{profile: 'cache:1.0'}]
artifact_types: {Python: {}}
implementations:
  node_types:
    Cache:
      interfaces:
        Standard:
          operations:
            create: {implementation: {primary: {type: Python, file: create.py}}}
";
    user.write("cache/types.yaml", library)
        .write("cache/toscapkg.toml", "name = 'cache'\nversion = '1.0'\n");
    user.write("bundle/profile.yaml", bundle).write("bundle/create.py", "");
    user.sh("link cache -I bundle --processor acme --out out").ok();
    let linked = user.read("out/profiles/cache/1.0/types.yaml");
    let import = "- file: ../../cache.acme/1.0/profile.yaml\n  namespace_prefix: acme_types";
    assert!(linked.contains(import), "{linked}");
}
