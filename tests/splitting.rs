//! `split`, and the round trip: linked as CSARs, the two halves are the profile again.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::long_notation::data;
use crate::support::profiles::{ids, unzip};
use crate::support::{Engine, Registry, User, corpus};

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

/// Splits `source`, which is `shop:1.0`, and links the halves.
#[track_caller]
fn round_trip(user: &User, options: &str) {
    user.sh(&format!("split source --processor acme --out halves {options}")).ok();
    user.sh(&format!("check halves {options}")).ok().omits("missing-artifact");
    user.sh(&format!(
        "link shop:1.0 -I halves --processor acme --layout csars --out linked {options}"
    ))
    .ok();
    assert_same(&user.path("source"), &user.path("linked/shop-1.0.csar"));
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

#[test]
fn the_halves_keep_run_bits_and_build_to_the_releases_of_the_whole() {
    let user = User::new();
    let case = include_str!("../tosca/tests/language/splits/notations.yaml");
    for file in format!("profile.yaml\n{case}").split("#--- ") {
        let (path, text) = file.split_once('\n').unwrap();
        user.write(&format!("source/{path}"), text);
    }
    fs::set_permissions(user.path("source/scripts/long.sh"), fs::Permissions::from_mode(0o755))
        .unwrap();
    round_trip(&user, "");
    let digests = |line: &str| {
        let packages = user.sh(line).ok().json()["packages"].take();
        Vec::from_iter(packages.as_array().unwrap().iter().map(|package| package["digest"].clone()))
    };
    assert_eq!(
        digests("build halves --out a --format json"),
        digests("build source --processor acme --out b --format json")
    );
}

const LENDER: &str = "artifact_types:\n  Bash: {}\ninterface_types:\n  Standard: {operations: {create: {}, delete: {}}}\nnode_types:\n  Base:\n    artifacts:\n      run: {type: Bash, file: run.sh}\n    interfaces:\n      Standard: {type: Standard, operations: {create: run}}\n";
const BORROWER: &str = "imports:\n- {profile: 'base:1.0', namespace: b}\nnode_types:\n  Shop:\n    derived_from: b:Base\n    interfaces:\n      Standard: {operations: {delete: run}}\n";

#[test]
fn an_inherited_artifact_resolves_in_the_ancestors_bundle() {
    let user = User::new();
    user.profile(
        "lib/base",
        "base:1.0",
        &format!("metadata: {{toscapkg.processor: acme}}\n{LENDER}"),
    )
    .write("lib/base/run.sh", "");
    user.profile("source", "shop:1.0", BORROWER);
    round_trip(&user, "-I lib");
    user.sh("build halves -I lib --out dist").ok();
    assert_eq!(
        ids(&user.sh("verify dist/shop.acme-1.0.csar --format json").json()["dependencies"]),
        ["base.acme:1.0", "shop:1.0"]
    );
}

#[test]
fn an_inherited_artifact_resolves_before_the_processor_is_known() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    user.profile("tree/base", "base:1.0", LENDER).write("tree/base/run.sh", "");
    user.profile("tree/shop", "shop:1.0", BORROWER);
    for command in ["check --strict tree", "doc tree --out site", "show shop/Shop -I tree"] {
        user.sh(command).ok().omits("missing-artifact");
    }
    user.sh("build tree/shop -I tree --out dist").exits(1).says("nothing says which processor");
    user.sh("publish tree --processor acme").ok();
    user.sh("publish tree/base --processor other").ok();
    for command in
        ["diff tree", "diff tree/shop", "bump tree --dry-run", "check --strict tree/shop"]
    {
        user.sh(command).ok().omits("missing-artifact");
    }
    // `check` asks the bundles that `publish` will.
    for (processor, status) in [("acme", 0), ("third", 1)] {
        user.write("tree/shop/toscapkg.toml", format!("processor = '{processor}'"));
        user.sh("check --strict tree/shop").exits(status);
        user.sh("publish tree/shop").exits(status);
    }
    user.profile("typo", "typo:1.0", &BORROWER.replace("run", "ran"));
    user.sh("check --strict typo").exits(1).says("no artifact or file `ran`");
}
