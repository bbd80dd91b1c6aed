//! `toscapkg doc`.

mod bounds;
mod oracle;
mod readme;
mod types;

use crate::support::crawl::{assert_shows, crawl_folder, visible};
use crate::support::shelf::{ODD_NAMES, assert_inert, write_farm, write_odd};
use crate::support::{User, corpus, example};

#[test]
fn documents_a_profile_with_all_that_it_imports() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm/dairy -I farm --out site").ok().says("Documented 2 releases");
    crawl_folder(&user.path("site"));
    assert_shows(
        &user.read("site/profiles/org.farm.dairy/1.0/node_types/MilkingParlour.html"),
        &[
            "area Acres required from Building org.farm.base:1.0",
            "refined by this type",
            "default white",
        ],
    );
    assert_shows(
        &user.read("site/profiles/org.farm.base/1.0/node_types/Animal.html"),
        &["satisfied by Building, Windmill, MilkingParlour org.farm.dairy:1.0"],
    );
}

#[test]
fn shows_changes_and_portability() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm --out site").ok();
    crawl_folder(&user.path("site"));
    let changes = visible(&user.read("site/profiles/org.farm.base/2.0/changes/1.0.html"));
    assert!(
        changes.contains("Breaking Windmill") && changes.contains("Compatible Silo"),
        "{changes}"
    );
    assert_shows(
        &user.read("site/profiles/org.farm.base/1.0/portability.html"),
        &["tractor links 1 of 2 bound", "weigh(integer) missing", "weigh(string) built in"],
    );
}

#[test]
fn odd_names_get_their_own_files_and_nothing_runs() {
    let user = User::new();
    write_odd(&user);
    user.sh("doc odd --out site").ok();
    let pages = crawl_folder(&user.path("site"));
    pages.values().for_each(|page| assert_inert(page));
    let folder = std::fs::read_dir(user.path("site/profiles/org.odd/1.0/node_types")).unwrap();
    let files = folder.map(|file| file.unwrap().file_name().to_string_lossy().to_lowercase());
    assert_eq!(files.collect::<std::collections::BTreeSet<_>>().len(), ODD_NAMES.len() + 1);
    for packaged in ["page.html", "logo.svg"] {
        assert!(!user.path("site/profiles/org.odd/1.0/raw").join(packaged).exists());
    }
    assert!(user.path("site/profiles/org.odd/1.0/raw/images/dot one.png").exists());
}

#[test]
fn a_second_run_drops_stale_pages_and_spares_other_files() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm --out site").ok();
    user.write("site/CNAME", "docs.example.com");
    user.sh("doc farm/base --out site").ok();
    assert!(!user.path("site/profiles/org.farm.dairy").exists());
    assert_eq!(user.read("site/CNAME"), "docs.example.com");
}

#[test]
fn a_faulty_profile_writes_nothing() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm/dairy --offline --out site").exits(1).says("org.farm.base:1.0");
    assert!(!user.path("site").exists());
}

#[test]
fn documents_a_library_with_its_normative_parents() {
    let user = User::new();
    user.write(
        "old/types.yaml",
        "tosca_definitions_version: tosca_simple_yaml_1_3\n\
         node_types:\n  old.Server:\n    derived_from: tosca.nodes.Compute\n    \
         interfaces:\n      Standard:\n        create: create.sh\n",
    );
    user.write("old/create.sh", "true\n")
        .sh("doc old --name org.old --version 1.0 --out site")
        .ok();
    crawl_folder(&user.path("site"));
    assert_shows(
        &user.read("site/profiles/org.old/1.0/node_types/old.Server.html"),
        &[
            "tosca.nodes.Compute",
            "implementation create.sh",
            "topology_template",
            "private_address",
        ],
    );
}

#[test]
fn a_snippet_has_what_is_required_and_brings_its_targets() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm --out site").ok();
    assert_shows(
        &user.read("site/profiles/org.farm.base/1.0/node_types/Animal.html"),
        &["node_templates: animal: type: farm_base:Animal requirements: - home: building \
           building: type: farm_base:Building properties: area: 1 # placeholder Copy"],
    );
}

#[test]
fn the_examples_have_no_broken_link() {
    let user = User::new();
    user.run(&["doc", &example(""), "--out", "site"]).ok();
    assert!(crawl_folder(&user.path("site")).len() > 30);
}

#[test]
fn the_corpus_has_no_broken_link() {
    let user = User::new();
    // One community profile has a true fault.
    let profiles = corpus!("community/profiles");
    user.run(&["doc", &profiles, "--processor", "ubicity", "--out", "site"]).exits(1);
    assert!(crawl_folder(&user.path("site")).len() > 1000);
}

#[test]
fn real_libraries_have_no_broken_link() {
    for library in ["v1/indigo", "v1/oasis-non-normative-1.3"] {
        let user = User::new();
        user.run(&[
            "doc",
            &corpus!(library),
            "--name",
            "library",
            "--version",
            "1.0",
            "--out",
            "site",
        ])
        .ok();
        assert!(crawl_folder(&user.path("site")).len() > 10, "{library}");
    }
}
