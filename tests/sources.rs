//! Packages as people really have them: folders, archives, odd encodings and files imported by URL.

mod packing;
mod urls;

use std::fs;
use std::io::Write;

use crate::support::mock::Mock;
use crate::support::profiles::{Entries, SHOP, ids, profile, template, unzip, zip};
use crate::support::{Ran, User};

fn files(entry: &str) -> Entries {
    let file = |name: &str, text: String| (name.to_owned(), 0o644, text.into_bytes());
    vec![
        file(
            entry,
            profile(
                "shop:1.0",
                "imports:\n- my types/100% base.yml\nnode_types:\n  Küche: {derived_from: Store}\n",
            ),
        ),
        file("my types/100% base.yml", template(SHOP)),
    ]
}

fn tar(entries: &Entries) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, mode, bytes) in entries {
        let mut header = tar::Header::new_ustar();
        header.set_mode(*mode);
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, format!("./{name}"), &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

fn digest(user: &User, path: &str) -> serde_json::Value {
    user.run(&["build", path, "--out", "dist", "--format", "json"]).ok().json()["packages"][0]["digest"].clone()
}

#[test]
fn every_kind_of_archive_gives_the_release_that_its_folder_does() {
    let (user, plain) = (User::new(), files("profile.yaml"));
    plain.iter().for_each(|(name, _, bytes)| _ = user.write(&format!("shop/{name}"), bytes));
    let expected = digest(&user, "shop");
    let renamed = |rename: fn(&str) -> String| {
        plain
            .iter()
            .map(|(name, mode, bytes)| (rename(name), *mode, bytes.clone()))
            .collect::<Entries>()
    };
    let litter = ["__MACOSX/shop/._profile.yaml", "shop/.DS_Store"]
        .map(|name| (name.to_owned(), 0o644, vec![0, 5, 22, 7]));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(&tar(&renamed(|name| format!("shop-main/{name}")))).unwrap();
    let archives = [
        ("plain.csar", zip(&plain)),
        ("desktop.zip", zip(&[renamed(|name| format!("shop/{name}")), litter.to_vec()].concat())),
        ("windows.zip", zip(&renamed(|name| name.replace('/', "\\")))),
        ("named-wrongly.zip", tar(&plain)),
        ("no-ending", gzip.finish().unwrap()),
    ];
    for (name, bytes) in archives {
        user.write(name, &bytes).run(&["check", name]).ok().says("2 files: 0 errors");
        assert_eq!(digest(&user, name), expected, "{name}");
        user.write("cut.csar", &bytes[..bytes.len() / 4])
            .sh("check cut.csar")
            .exits(1)
            .says("damaged");
    }
}

#[test]
fn every_spelling_of_tosca_meta_names_the_entry_among_several_root_files() {
    let user = User::new();
    let decoy = (
        "another.yaml".to_owned(),
        0o644,
        template("node_types:\n  Bad: {derived_from: Nothing}\n").into_bytes(),
    );
    let metas = [
        ("TOSCA.meta", "CSAR-Version: 2.0\nEntry-Definitions: my entry.tosca"),
        ("TOSCA.meta", "CSAR-Version: 2.0\rEntry-Definitions: my entry.tosca\r"),
        ("TOSCA.meta", "CSAR-Version: 2.0\n\nEntry-Definitions:\n my\n entry.tosca\n"),
        (
            "TOSCA-Metadata/TOSCA.meta",
            "\u{feff}CSAR-Version: '1.1'\r\nCreated-by: x\r\nEntry-Definition: ./my entry.tosca\r\n\r\nEntry-Definitions: another.yaml\r\n",
        ),
        ("tosca-metadata/tosca.meta", "\nentry-definitions: \"my\n  entry.tosca\"\n"),
    ];
    for (path, text) in metas {
        let meta = (path.to_owned(), 0o644, text.as_bytes().to_vec());
        user.write(
            "shop.csar",
            zip(&[files("my entry.tosca"), vec![meta, decoy.clone()]].concat()),
        );
        user.sh("check shop.csar").ok().says("2 files: 0 errors");
        user.sh("build shop.csar --out dist").ok();
        let metas: Entries = unzip(&fs::read(user.path("dist/shop-1.0.csar")).unwrap())
            .into_iter()
            .filter(|(name, ..)| name.ends_with(".meta"))
            .collect();
        assert!(
            matches!(&metas[..], [(name, _, text)] if name == "TOSCA-Metadata/TOSCA.meta" && text.starts_with(b"CSAR-Version: 2.0\n"))
        );
    }
}

#[test]
fn an_explicit_entry_file_wins_over_several_root_yaml_files() {
    let user = User::new();
    let library = |body: &str| {
        format!("tosca_definitions_version: tosca_simple_yaml_1_3\nnode_types:\n  {body}\n")
    };
    user.write("both/good.yaml", library("Good: {derived_from: Compute}"))
        .write("both/bad.yaml", library("Bad: {derived_from: Nothing}"));
    user.sh("check both").exits(1);
    user.sh("link both --processor portable --out linked")
        .exits(1)
        .says("both/bad.yaml")
        .says("--entry");
    user.sh("check both/good.yaml").ok();
    user.sh("check both --entry good.yaml").ok();
}

#[test]
fn a_file_that_the_entry_imports_is_never_a_second_package() {
    let user = User::new();
    user.profile("tree/outer", "outer:1.0", "imports:\n- parts/profile.yaml\n").profile(
        "tree/outer/parts",
        "inner:1.0",
        SHOP,
    );
    user.profile("tree/outer/nested", "nested:1.0", SHOP);
    assert_eq!(
        ids(&user.sh("build tree --out dist --format json").ok().json()["packages"]),
        ["nested:1.0", "outer:1.0"]
    );
    let packed: Vec<String> = unzip(&fs::read(user.path("dist/outer-1.0.csar")).unwrap())
        .into_iter()
        .map(|(name, ..)| name)
        .collect();
    assert!(
        packed.contains(&"parts/profile.yaml".to_owned())
            && !packed.contains(&"nested/profile.yaml".to_owned()),
        "{packed:?}"
    );
}

#[test]
fn results_do_not_depend_on_the_working_directory() {
    let user = User::new();
    files("profile.yaml")
        .iter()
        .for_each(|(name, _, bytes)| _ = user.write(&format!("shop/{name}"), bytes));
    user.write("elsewhere/my types/100% base.yml", "not: tosca").write(".gitignore", "*.yml\n");
    let expected = digest(&user, "shop");
    for (folder, path) in [
        ("shop", "."),
        ("shop", "profile.yaml"),
        ("elsewhere", "../shop/"),
        ("shop/my types", ".."),
    ] {
        let mut command = user.command(&[
            "build",
            path,
            "--format",
            "json",
            "--out",
            user.path("dist").to_str().unwrap(),
        ]);
        assert_eq!(
            Ran::of(command.current_dir(user.path(folder))).ok().json()["packages"][0]["digest"],
            expected,
            "{path} in {folder}"
        );
    }
}

#[test]
fn an_import_in_another_letter_case_is_named_as_that() {
    let user = User::new();
    user.profile("shop", "shop:1.0", "imports:\n- types.yaml\n")
        .write("shop/Types.yaml", template(SHOP));
    user.sh("check shop")
        .exits(1)
        .says("profile.yaml:4")
        .says("the file is `Types.yaml`: letter case matters");
}

#[test]
fn a_file_imported_by_url_is_embedded_with_what_it_needs() {
    let base = "imports:\n- more.yaml\nnode_types:\n  Remote:\n    derived_from: Store\n    artifacts:\n      data: {type: Script, file: data/seed.sql}\n";
    let served = [
        ("/v1/base.yaml", template(base)),
        ("/v1/more.yaml", template(SHOP)),
        ("/v1/data/seed.sql", "select 1;".to_owned()),
    ];
    let (user, host) = (User::new(), Mock::files(served.to_vec()));
    user.profile(
        "shop",
        "shop:1.0",
        &format!(
            "imports:\n- {}/v1/base.yaml\nnode_types:\n  Local: {{derived_from: Remote}}\n",
            host.url
        ),
    );
    let fetched = digest(&user, "shop");
    user.sh("build shop --offline --out dist").exits(1).says("--map");
    served.iter().for_each(|(path, text)| _ = user.write(&format!("copy{path}"), text));
    let map = format!("{}/v1=copy/v1", host.url);
    drop(host);
    user.sh("build shop --out dist").exits(3).says("cannot reach");
    assert_eq!(
        user.sh(&format!("build shop --offline --map {map} --out dist --format json")).ok().json()
            ["packages"][0]["digest"],
        fetched
    );
    user.sh("check --offline dist/shop-1.0.csar").ok().says("3 files: 0 errors, 0 warnings");
}

#[test]
fn a_profile_that_imports_its_own_files_by_url_builds_with_a_map() {
    let user = User::new();
    let url = "https://git.example.com/shop/raw/main";
    user.profile("shop", "shop:1.0", &format!("imports:\n- {url}/types/a.yaml\n- types/b.yaml\n"));
    user.write("shop/types/a.yaml", template(&format!("imports:\n- url: {url}/types/b.yaml\n")))
        .write("shop/types/b.yaml", template(SHOP));
    user.sh(&format!("build shop --offline --map {url}/=shop --out dist")).ok().omits("warning");
    let entries = unzip(&fs::read(user.path("dist/shop-1.0.csar")).unwrap());
    assert_eq!(entries.iter().filter(|(name, ..)| name.ends_with(".yaml")).count(), 3);
    user.sh("check --offline dist/shop-1.0.csar").ok().says("3 files: 0 errors, 0 warnings");
}

fn packed(user: &User, line: &str, csar: &str) -> Vec<String> {
    user.sh(&format!("build {line} --out dist")).ok();
    let entries = unzip(&fs::read(user.path("dist").join(csar)).unwrap());
    entries.into_iter().map(|(name, ..)| name).filter(|name| !name.starts_with("TOSCA-")).collect()
}

#[test]
fn an_archive_packs_no_more_than_its_folder() {
    let user = User::new();
    user.sh("key new --out key").ok();
    let body = "artifact_types: {File: {}}\nnode_types:\n  Stack:\n    artifacts:\n      heat: {type: File, file: base.env}\n";
    let (entry, key) = (profile("shop:1.0", body), user.read("key"));
    let files = [
        ("profile.yaml", &*entry),
        ("base.env", "parameters: {}"),
        (".gitignore", "*.log\nbuild/\n"),
        ("deep/.gitignore", "!kept.log\n"),
        ("deep/kept.log", ""),
        ("deep/run.log", "secret"),
        ("build/out.txt", "secret"),
        (".git/config", "secret"),
        (".env", "secret"),
        ("prod.env", "secret"),
        ("deploy", &key),
    ];
    for (name, text) in files {
        user.write(&format!("shop/{name}"), text);
    }
    let entries: Entries = files.map(|(name, text)| (name.to_owned(), 0o644, text.into())).into();
    user.write("shop.tar", tar(&entries));
    for source in ["shop", "shop.tar"] {
        assert_eq!(
            packed(&user, source, "shop-1.0.csar"),
            [".gitignore", "base.env", "deep/.gitignore", "deep/kept.log", "profile.yaml"]
        );
    }
}

#[test]
fn the_repositorys_ignore_files_count_unless_they_exclude_the_package() {
    let user = User::new();
    user.write(".gitignore", "*.txt\n").write("repository/.git/HEAD", "");
    user.write("repository/.gitignore", "*.secret\nscratch/\n");
    for (folder, expected) in [
        ("repository/profiles/shop", &["notes.txt", "profile.yaml"][..]),
        ("repository/scratch/shop", &["a.secret", "notes.txt", "profile.yaml"]),
    ] {
        user.profile(folder, "shop:1.0", SHOP);
        user.write(&format!("{folder}/a.secret"), "").write(&format!("{folder}/notes.txt"), "");
        assert_eq!(packed(&user, folder, "shop-1.0.csar"), expected);
    }
}

#[test]
fn a_profile_given_as_a_file_keeps_the_helpers_beside_its_scripts() {
    let user = User::new();
    let body = "interface_types:\n  Life: {operations: {create: {}}}\nnode_types:\n  Store:\n    interfaces:\n      Life: {type: Life, operations: {create: create.sh}}\n";
    user.profile("shop", "shop:1.0", body);
    for name in ["create.sh", "common_lib.sh", "diary.txt"] {
        user.write(&format!("shop/{name}"), "");
    }
    assert_eq!(
        packed(&user, "shop/profile.yaml --processor ubicity", "shop.ubicity-1.0.csar"),
        ["common_lib.sh", "create.sh", "profile.yaml"]
    );
}

#[test]
fn an_entry_outside_its_package_is_refused() {
    let markings = [
        ("TOSCA.meta", "Entry-Definitions: ../far.yaml"),
        ("TOSCA.meta", "Entry-Definitions: near.yaml\nOther-Definitions: ../far.yaml"),
        ("toscapkg.toml", "entry = '../far.yaml'"),
    ];
    for (file, text) in markings {
        let user = User::new();
        let yaml = "tosca_definitions_version: tosca_2_0\n";
        user.write("tree/far.yaml", yaml).write("tree/a-long-name/near.yaml", yaml);
        user.write(&format!("tree/a-long-name/{file}"), text).write("deep/out/mine", "");
        for line in [
            "check tree",
            "check tree/a-long-name",
            "link tree/a-long-name --processor portable --out deep/out",
        ] {
            user.sh(line).exits(1).says("it is outside the package");
        }
        assert!(!user.path("deep/far.yaml").exists());
    }
}
