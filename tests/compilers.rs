//! Unmodified compilers read what the registry serves and what `link` and `build` write.

use crate::support::compilers::Compiler::{self, GoPuccini, RustPuccini, ToscaParser};
use crate::support::profiles::{ids, template};
use crate::support::{Engine, Ran, Registry, User, corpus, example, on_both};

on_both!(
    older_compilers_import_a_library_by_url,
    older_compilers_import_the_oasis_library_by_url,
    older_compilers_read_a_private_registry,
    older_compilers_read_every_layout,
    rust_puccini_calls_a_function_of_the_wasm_bundle,
    rust_puccini_accepts_flat_community_profiles,
);

const OLDER: [Compiler; 2] = [ToscaParser, GoPuccini];
const VERSION: &str = "tosca_definitions_version: tosca_simple_yaml_1_3\n";
const QUEUE: &str = "acme.nodes.Queue";

/// `nodes` needs `data`, and names a script in another folder.
const LIBRARY: [(&str, &str); 3] = [
    ("main.yaml", "imports:\n- types/nodes.yaml\n"),
    (
        "types/data.yaml",
        "data_types:
  acme.datatypes.Retention:
    derived_from: tosca.datatypes.Root
    properties:
      days: {type: integer, default: 7}
",
    ),
    (
        "types/nodes.yaml",
        "imports:
- data.yaml
node_types:
  acme.nodes.Queue:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      retention: {type: acme.datatypes.Retention, default: {days: 30}}
    artifacts:
      installer: {type: tosca.artifacts.Implementation.Bash, file: ../scripts/install.sh}
    interfaces:
      Standard:
        operations:
          create: ../scripts/install.sh
",
    ),
];

fn compile(compiler: Compiler, user: &User, location: &str) -> Ran {
    Ran::of(&mut compiler.command(user, location))
}

fn write_library(user: &User) -> &User {
    for (path, body) in LIBRARY {
        user.write(&format!("queues/{path}"), format!("{VERSION}{body}"));
    }
    user.write("queues/scripts/install.sh", "#!/bin/sh\n")
}

fn publish_library(registry: &Registry) {
    write_library(&registry.admin())
        .sh("publish queues --entry main.yaml --name acme.queues --version 1.0")
        .ok();
}

fn older_service(import: &str, node_type: &str) -> String {
    format!(
        "{VERSION}imports:
- {import}
topology_template:
  node_templates:
    server:
      type: tosca.nodes.Compute
    orders:
      type: {node_type}
      requirements:
      - host: server
"
    )
}

/// Both compilers find `node_type` at `url`, and only there, and refuse a type that it lacks.
#[track_caller]
fn assert_importable(url: &str, node_type: &str) {
    let user = User::new();
    user.write("good.yaml", older_service(url, node_type));
    user.write("bad.yaml", older_service(url, "acme.nodes.Absent"));
    user.write("empty.yaml", VERSION).write("alone.yaml", older_service("empty.yaml", node_type));
    for compiler in OLDER {
        compile(compiler, &user, "good.yaml").ok().says("orders");
        compile(compiler, &user, "bad.yaml").exits(1).says("acme.nodes.Absent");
        compile(compiler, &user, "alone.yaml").exits(1).says(node_type);
    }
}

fn older_compilers_import_a_library_by_url(engine: Engine) {
    let registry = Registry::start(engine);
    publish_library(&registry);
    let base = format!("{}/import/portable/acme.queues/1.0", registry.url);
    for url in [
        format!("{base}/main.yaml"),
        format!("{}/flat/portable/acme.queues/1.0.yaml", registry.url),
    ] {
        assert_importable(&url, QUEUE);
        let (user, script) = (User::new(), format!("{base}/scripts/install.sh"));
        user.write("service.yaml", older_service(&url, QUEUE));
        compile(GoPuccini, &user, "service.yaml").ok().says(&script);
        registry.get(&script).is(200).says("#!/bin/sh");
    }
}

fn older_compilers_import_the_oasis_library_by_url(engine: Engine) {
    let library = corpus!("v1/oasis-non-normative-1.3");
    let registry = Registry::start(engine);
    registry.admin().run(&["publish", &library, "--name", "oasis", "--version", "1.3"]).ok();
    for path in ["import/portable/oasis/1.3/profile.yaml", "flat/portable/oasis/1.3.yaml"] {
        assert_importable(&format!("{}/{path}", registry.url), "tosca.nodes.WebServer.Apache");
    }
}

fn older_compilers_read_a_private_registry(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private"]);
    publish_library(&registry);
    registry.admin().sh("admin account add reader").ok();
    let (token, user) = (registry.token("reader --access read"), User::new());
    for path in ["import/portable/acme.queues/1.0/main.yaml", "flat/portable/acme.queues/1.0.yaml"]
    {
        assert_importable(&format!("{}/t/{token}/{path}", registry.url), QUEUE);
        user.write("service.yaml", older_service(&format!("{}/{path}", registry.url), QUEUE));
        for compiler in OLDER {
            compile(compiler, &user, "service.yaml").exits(1);
        }
    }
    assert!(!registry.log().contains(&token));
}

fn older_compilers_read_every_layout(engine: Engine) {
    let registry = Registry::start(engine);
    publish_library(&registry);
    let user = registry.visitor();
    for layout in ["tree", "flat", "csars"] {
        user.sh(&format!(
            "link acme.queues:1.0 --processor portable --layout {layout} --out {layout}"
        ))
        .ok();
    }
    drop(registry);
    for entry in ["tree/profiles/acme.queues/1.0/main.yaml", "flat/main.yaml"] {
        assert_importable(user.path(entry).to_str().unwrap(), QUEUE);
    }
    for compiler in OLDER {
        compile(compiler, &user, "csars/acme.queues-1.0.csar").ok();
    }
}

#[test]
fn older_compilers_read_a_linked_template() {
    let user = User::new();
    write_library(&user).write("service.yaml", older_service("queues/main.yaml", QUEUE));
    for (layout, entry) in
        [("tree", "service.yaml"), ("flat", "service.yaml"), ("csars", "service.csar")]
    {
        user.sh(&format!(
            "link service.yaml --processor portable --layout {layout} --out {layout}"
        ))
        .ok();
        for compiler in OLDER {
            compile(compiler, &user, &format!("{layout}/{entry}")).ok().says("orders");
        }
    }
}

fn rust_puccini_calls_a_function_of_the_wasm_bundle(engine: Engine) {
    let registry = Registry::start(engine);
    registry.admin().run(&["publish", &example("")]).ok();
    let user = registry.visitor();
    let link = |processor: &str, layout: &str| {
        let out = format!("{processor}-{layout}");
        let options = ["--processor", processor, "--layout", layout, "--out", &out];
        user.run(&[&["link", &example("service")], &options[..]].concat()).ok();
        format!("{out}/service.yaml")
    };
    // `text` is the prefix that the bundle gives its plug-in, so only a bound call is printed so.
    for layout in ["flat", "tree"] {
        compile(RustPuccini, &user, &link("puccini", layout))
            .ok()
            .says("text:slug")
            .says("text:clamp");
    }
    compile(RustPuccini, &user, &link("portable", "flat")).omits("text:slug");

    let python = user.read(&link("ubicity", "flat"));
    assert!(python.contains("scripts/functions.py") && !python.contains(".wasm"), "{python}");
    assert!(user.path("ubicity-flat/profiles/com.example.text/1.0/scripts/functions.py").exists());

    let service = format!(
        "imports:
- {{url: '{}/flat/puccini/com.example.blog/1.0.yaml', namespace: blog}}
service_template:
  node_templates:
    journal: {{type: blog:Blog, properties: {{root: {{$blog:slug: [About us]}}}}}}
",
        registry.url
    );
    user.write("served.yaml", template(&service));
    compile(RustPuccini, &user, "served.yaml").ok().says("text:slug");
    user.write("served.yaml", template(&service.replace("blog:slug", "blog:slugs")));
    compile(RustPuccini, &user, "served.yaml").exits(1).says("slugs");
}

fn rust_puccini_accepts_flat_community_profiles(engine: Engine) {
    let profiles = corpus!("community/profiles");
    let registry = Registry::start(engine);
    let user = registry.admin();
    let published = user.run(&["publish", &profiles, "--processor", "ubicity", "--format", "json"]);
    let mut accepted = ids(&published.json()["packages"]);
    accepted.retain(|id| {
        let url = format!("{}/flat/portable/{}.yaml", registry.url, id.replace(':', "/"));
        compile(RustPuccini, &user, &url).status == 0
    });
    accepted.sort();
    assert_eq!(
        accepted,
        [
            "com.ubicity.core:2.5",
            "com.ubicity.scalar:1.0",
            "community.tosca.abstract.base:0.1",
            "community.tosca.abstract.data:0.1",
            "community.tosca.abstract.network:0.1",
            "community.tosca.abstract.platform:0.1",
            "community.tosca.core:0.1",
            "community.tosca.technology.base:0.1"
        ]
    );
}

#[test]
fn both_puccinis_open_built_archives() {
    let user = User::new();
    user.run(&["build", &example("text"), "--out", "dist"]).ok();
    compile(RustPuccini, &user, "dist/com.example.text-1.0.csar").ok();
    write_library(&user)
        .sh("build queues --entry main.yaml --name acme.queues --version 1.0 --out dist")
        .ok();
    compile(GoPuccini, &user, "dist/acme.queues-1.0.csar").ok();
}
