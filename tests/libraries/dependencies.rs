//! An import of a registry's URL is a dependency on a release.

use super::{VERSION, archive_texts, compile, template, texts};
use crate::support::compilers::Compiler::{GoPuccini, ToscaParser, Unfurl, XOpera};
use crate::support::mock::Mock;
use crate::support::profiles::ids;
use crate::support::{Engine, Registry, User};

const QUEUE: &str = "acme.nodes.Queue";
const FAST_QUEUE: &str = "acme.nodes.FastQueue";
const QUEUES: &str = "import/portable/acme.queues/1.0/main.yaml";
const FAST: &str = "import/portable/acme.fast/1.0/fast.yaml";
const HOST: &str = "127.0.0.1";

/// Publishes `acme.queues`, and `acme.fast`, which imports it from `base`.
fn publish(registry: &Registry, base: &str) {
    let queue = "node_types:
  acme.nodes.Queue:
    derived_from: tosca.nodes.Root
    interfaces:
      Standard:
        operations:
          create: ../playbooks/create.yml
";
    let fast = format!("node_types:\n  {FAST_QUEUE}: {{derived_from: {QUEUE}}}\n");
    let admin = registry.admin();
    admin
        .write("queues/main.yaml", format!("{VERSION}imports:\n- types/queue.yaml\n"))
        .write("queues/types/queue.yaml", format!("{VERSION}{queue}"))
        .write("queues/playbooks/create.yml", "- hosts: all\n")
        .write("fast/fast.yaml", format!("{VERSION}imports:\n- {base}/{QUEUES}\n{fast}"));
    admin.sh("publish queues --name acme.queues --version 1.0").ok();
    admin.sh("publish fast --name acme.fast --version 1.0").ok();
}

fn registry() -> Registry {
    let registry = Registry::start(Engine::Sqlite);
    publish(&registry, &registry.url);
    registry
}

/// Links `service.yaml`, and gives the releases that it took.
#[track_caller]
fn link(user: &User, out: &str, options: &str) -> Vec<String> {
    let line =
        format!("link service.yaml --processor portable --format json --out {out} {options}");
    let packages = ids(&user.sh(&line).ok().json()["packages"]);
    for (path, text) in texts(&user.path(out)) {
        assert!(!text.contains(HOST) && !text.contains("toscapkg://"), "{path}: {text}");
    }
    packages
}

#[test]
fn a_release_records_the_dependency_and_names_no_host() {
    let registry = registry();
    let files = archive_texts(&registry.get("/packages/acme.fast/1.0.csar").is(200).body);
    assert!(files.values().all(|text| !text.contains(HOST)), "{files:#?}");
    let manifest: serde_json::Value =
        serde_json::from_str(&files[package::Manifest::PATH]).unwrap();
    assert_eq!(ids(&manifest["dependencies"]), ["acme.queues:1.0"]);
    registry.get(&format!("/{FAST}")).is(200).says(&format!("{}/{QUEUES}", registry.url));
    registry
        .get("/flat/portable/acme.fast/1.0.yaml")
        .is(200)
        .says("acme.queues/1.0/playbooks/create.yml");
}

#[test]
fn unmodified_compilers_import_a_release_that_has_a_dependency() {
    let (registry, user) = (registry(), User::new());
    let url = format!("{}/{FAST}", registry.url);
    user.write("good.yaml", template(&url, FAST_QUEUE))
        .write("bad.yaml", template(&url, "acme.nodes.Absent"));
    for compiler in [Unfurl, ToscaParser, GoPuccini] {
        compile(compiler, &user, "good.yaml").ok();
        let refused = compile(compiler, &user, "bad.yaml").says("acme.nodes.Absent");
        assert_ne!(refused.status, 0);
    }
}

#[test]
fn link_vendors_the_closure_for_xopera() {
    let registry = registry();
    let user = registry.visitor();
    user.write("service.yaml", template(&format!("{}/{FAST}", registry.url), FAST_QUEUE));
    for layout in ["tree", "flat", "csars"] {
        assert_eq!(
            link(&user, layout, &format!("--layout {layout}")),
            ["acme.fast:1.0", "acme.queues:1.0"]
        );
    }
    drop(registry);
    for output in ["tree", "tree/service.yaml", "flat", "csars/service.csar"] {
        compile(XOpera, &user, output).ok();
    }
    for compiler in [ToscaParser, GoPuccini] {
        compile(compiler, &user, "csars/service.csar").ok().says("orders");
    }
    for entry in ["tree/service.yaml", "flat/service.yaml"] {
        compile(Unfurl, &user, entry).ok();
    }
    link(&user, "tree", "--locked");
    std::fs::remove_file(user.path("tree/profiles/acme.queues/1.0/playbooks/create.yml")).unwrap();
    compile(XOpera, &user, "tree").exits(1).says("create.yml");
}

#[test]
fn every_form_of_the_import_is_a_dependency() {
    let registry = registry();
    let (user, base) = (registry.visitor(), &registry.url);
    let repository =
        format!("repositories:\n  shelf: {{url: '{base}/import/portable/acme.queues/1.0/'}}\n");
    for (import, more) in [
        (format!("queues: {{file: '{base}/{QUEUES}'}}"), ""),
        (format!("{base}/import/portable/acme.queues/1.0/types/queue.yaml"), ""),
        (format!("{base}/flat/portable/acme.queues/1.0.yaml"), ""),
        ("{file: main.yaml, repository: shelf}".to_owned(), &*repository),
    ] {
        user.write("service.yaml", template(&import, QUEUE) + more);
        assert_eq!(link(&user, "tree", ""), ["acme.queues:1.0"], "{import}");
    }
    user.write(
        "service.yaml",
        template(&format!("{base}/{}", QUEUES.replace("main", "mian")), QUEUE),
    );
    user.sh("check service.yaml").exits(1).says("has no file `mian.yaml`").says("`main.yaml`");
    user.write(
        "service.yaml",
        template(&format!("{base}/{}", QUEUES.replace("1.0", "7.0")), QUEUE),
    );
    user.sh("check service.yaml").exits(1).says("import-not-found");
}

#[test]
fn a_url_of_the_latest_version_is_pinned() {
    let (registry, user) = (registry(), User::new());
    let url = format!("{}/{}", registry.url, QUEUES.replace("1.0", "latest"));
    user.write("service.yaml", template(&url, QUEUE));
    assert_eq!(link(&user, "first", ""), ["acme.queues:1.0"]);
    let admin = registry.admin();
    admin.write("next/main.yaml", format!("{VERSION}node_types: {{{QUEUE}: {{}}}}\n"));
    admin.sh("publish next --name acme.queues --version 2.0").ok();
    assert_eq!(link(&user, "first", "--locked"), ["acme.queues:1.0"]);
}

#[test]
fn a_processor_needs_no_bundle_to_link_libraries() {
    let registry = registry();
    for user in [registry.admin(), User::new()] {
        user.write("service.yaml", template(&format!("{}/{FAST}", registry.url), FAST_QUEUE));
        user.sh("link service.yaml --processor opera --out tree").ok().says("2 packages");
    }
}

#[test]
fn a_library_in_the_nfv_dialect_publishes() {
    let registry = Registry::start(Engine::Sqlite);
    let (admin, types) =
        (registry.admin(), "node_types: {Edge: {derived_from: tosca.nodes.nfv.VDU}}");
    let text = format!("tosca_definitions_version: tosca_simple_profile_for_nfv_1_0_0\n{types}\n");
    admin.write("edge/main.yaml", &text).sh("check edge").ok().says("not checked");
    admin.sh("publish edge --name acme.edge --version 1.0").ok();
    registry.get("/import/portable/acme.edge/1.0/main.yaml").is(200).says(types);
}

#[test]
fn the_url_says_which_registry_and_brings_its_token() {
    let private = Registry::start_as(Engine::Sqlite.operator(), &["--private"]);
    publish(&private, &private.url);
    private.admin().sh("admin account add reader").ok();
    let url = format!("{}/t/{}/{FAST}", private.url, private.token("reader --access read"));
    let user = User::new();
    user.write("service.yaml", template(&url, FAST_QUEUE));
    assert_eq!(link(&user, "tree", "").len(), 2);
    drop(private);
    assert_eq!(link(&user, "offline", "--offline").len(), 2);
}

#[test]
fn a_release_that_differs_from_the_locked_one_is_refused() {
    let registry = registry();
    let user = registry.visitor();
    user.write("service.yaml", template(&format!("{}/{QUEUES}", registry.url), QUEUE));
    link(&user, "tree", "");
    let digest = regex::Regex::new("sha256:[0-9a-f]{8}").unwrap();
    user.write(
        "toscapkg.lock",
        &*digest.replace(&user.read("tree/toscapkg.lock"), "sha256:00000000"),
    );
    user.sh("link service.yaml --processor portable --out tree")
        .exits(1)
        .says("the lock file pins");
}

#[test]
fn a_host_that_is_no_registry_gives_a_plain_file_and_gets_no_token() {
    let types = format!("{VERSION}node_types:\n  {QUEUE}: {{derived_from: tosca.nodes.Root}}\n");
    let host = Mock::files(vec![("/import/portable/acme.queues/1.0/main.yaml", types)]);
    let user = User::new().with("TOSCAPKG_TOKEN", "for-my-own-registry");
    user.write("service.yaml", template(&format!("{}/{QUEUES}", host.url), QUEUE));
    user.sh("link service.yaml --processor portable --out tree")
        .ok()
        .says("not verified or locked");
    assert!(host.requests.lock().unwrap().iter().all(|head| !head.contains("for-my-own-registry")));
}

#[test]
fn a_folder_stands_for_the_host_that_will_serve_it() {
    let (user, base) = (User::new(), "http://127.0.0.1:1/tosca");
    let types =
        |name: &str, parent: &str| format!("node_types:\n  {name}: {{derived_from: {parent}}}\n");
    user.write("queues/main.yaml", format!("{VERSION}{}", types(QUEUE, "tosca.nodes.Root"))).write(
        "fast/fast.yaml",
        format!("{VERSION}imports:\n- {base}/{QUEUES}\n{}", types(FAST_QUEUE, QUEUE)),
    );
    for name in ["queues", "fast"] {
        user.sh(&format!(
            "publish {name} --name acme.{name} --version 1.0 --to site --public-url {base}"
        ))
        .ok();
    }
    assert!(user.read(&format!("site/{FAST}")).contains(&format!("{base}/{QUEUES}")));
    user.write("service.yaml", template(&format!("{base}/{FAST}"), FAST_QUEUE));
    assert_eq!(link(&user, "tree", "--registry site"), ["acme.fast:1.0", "acme.queues:1.0"]);
}
