//! `build` and `verify`: what is packed, and that any change shows.

mod output;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::profiles::{Entries, SHOP, ids, unzip, zip};
use crate::support::{Ran, User, example};

const MIXED: &str = "\
artifact_types:
  Bash: {}
interface_types:
  Standard: {operations: {create: {}}}
node_types:
  Store:
    # Opens the shutters.
    interfaces:
      Standard:
        type: Standard
        operations:
          create:
            implementation: {primary: {type: Bash, file: scripts/create.sh}}
";

fn mixed() -> User {
    let user = User::new();
    user.profile("shop", "shop:1.0", MIXED).write("shop/README.md", "# Shop\n");
    user.write("shop/scripts/create.sh", "#!/bin/sh\n")
        .write("shop/scripts/common_lib.sh", "# helper\n");
    fs::set_permissions(user.path("shop/scripts/create.sh"), fs::Permissions::from_mode(0o755))
        .unwrap();
    user
}

fn entries(user: &User, csar: &str) -> Entries {
    unzip(&fs::read(user.path(csar)).unwrap())
}

fn own_files(user: &User, csar: &str) -> Vec<String> {
    entries(user, csar)
        .into_iter()
        .map(|(name, ..)| name)
        .filter(|name| !name.starts_with("TOSCA-Metadata/"))
        .collect()
}

#[test]
fn a_mixed_profile_becomes_a_contract_and_a_bundle() {
    let user = mixed();
    user.sh("build shop --out dist").exits(1).says("--processor");
    assert!(!user.path("dist").exists());
    let built = user
        .sh("build shop --processor acme --bundle-version 1.0.3 --out dist --format json")
        .ok()
        .json();
    assert_eq!(ids(&built["packages"]), ["shop:1.0", "shop.acme:1.0.3"]);
    assert_eq!(own_files(&user, "dist/shop-1.0.csar"), ["README.md", "profile.yaml"]);
    assert_eq!(
        own_files(&user, "dist/shop.acme-1.0.3.csar"),
        ["profile.yaml", "scripts/common_lib.sh", "scripts/create.sh"]
    );
    assert_eq!(entries(&user, "dist/shop.acme-1.0.3.csar").last().unwrap().1, 0o755);
    let contract =
        String::from_utf8(entries(&user, "dist/shop-1.0.csar").pop().unwrap().2).unwrap();
    assert!(
        !contract.contains("implementation")
            && contract.contains("# Opens the shutters.")
            && contract.contains("create: {}"),
        "{contract}"
    );
    user.sh("check --strict --offline dist/shop-1.0.csar dist/shop.acme-1.0.3.csar")
        .ok()
        .says("0 warnings");
}

#[test]
fn the_same_sources_and_key_give_the_same_bytes() {
    let (user, elsewhere) = (mixed(), mixed());
    let first = user.sh("build shop --processor acme --out dist --format json").ok().json();
    let key = user.home().join("keys/id_ed25519");
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::File::open(elsewhere.path("shop/README.md"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    elsewhere
        .run(&[
            "build",
            "./shop/profile.yaml",
            "--processor",
            "acme",
            "--out",
            "dist",
            "--key",
            key.to_str().unwrap(),
        ])
        .ok();
    for csar in ["dist/shop-1.0.csar", "dist/shop.acme-1.0.csar"] {
        assert!(
            fs::read(user.path(csar)).unwrap() == fs::read(elsewhere.path(csar)).unwrap(),
            "{csar}"
        );
    }
    let other_key =
        elsewhere.sh("build shop --processor acme --out other --format json").ok().json();
    assert_eq!(other_key["packages"][0]["digest"], first["packages"][0]["digest"]);
}

#[test]
fn openssh_and_unzip_accept_a_csar_and_an_openssh_key_signs_one() {
    let user = mixed();
    let tool = |program: &str, line: &str, input: Option<&str>| {
        let mut command = Command::new(program);
        command.args(line.split(' ')).current_dir(user.path(""));
        command.stdin(input.map_or_else(std::process::Stdio::null, |input| {
            fs::File::open(user.path(input)).unwrap().into()
        }));
        Ran::of(&mut command)
    };
    tool("ssh-keygen", "-q -t ed25519 -N secret-words -f id", None).ok();
    user.sh("build shop --processor acme --out dist --key id")
        .exits(1)
        .says("TOSCAPKG_KEY_PASSPHRASE");
    Ran::of(
        user.command(&["build", "shop", "--processor", "acme", "--out", "dist", "--key", "id"])
            .env("TOSCAPKG_KEY_PASSPHRASE", "secret-words"),
    )
    .ok();
    tool("unzip", "-q dist/shop.acme-1.0.csar -d unpacked", None).ok();
    assert_eq!(
        user.path("unpacked/scripts/create.sh").metadata().unwrap().permissions().mode() & 0o111,
        0o111
    );
    user.write("signers", format!("author {}", user.read("id.pub")));
    let verify = "-Y verify -f signers -I author -n toscapkg -s unpacked/TOSCA-Metadata/toscapkg-manifest.json.sig";
    tool("ssh-keygen", verify, Some("unpacked/TOSCA-Metadata/toscapkg-manifest.json"))
        .ok()
        .says("Good");
    user.sh("verify dist/shop-1.0.csar --signer id.pub").ok();
    user.sh("key new --out other").ok();
    user.sh("verify dist/shop-1.0.csar --signer other.pub").exits(1).says("is signed by");
    assert_eq!(
        tool("ssh-keygen", "-y -f other", None).ok().stdout.trim(),
        user.read("other.pub").trim()
    );
}

#[test]
fn any_changed_added_or_removed_file_fails_verify() {
    let user = mixed();
    user.sh("build shop --processor acme --out dist").ok();
    let honest = entries(&user, "dist/shop.acme-1.0.csar");
    let verify = |entries: &Entries| user.write("copy.csar", zip(entries)).sh("verify copy.csar");
    verify(&honest).ok();
    for position in 0..honest.len() {
        let mut changed = honest.clone();
        let middle = changed[position].2.len() / 2;
        changed[position].2[middle] ^= 1;
        verify(&changed).exits(1);
        changed.remove(position);
        verify(&changed).exits(1);
    }
    let mut changed = honest.clone();
    changed.last_mut().unwrap().1 = 0o644;
    verify(&changed).exits(1).says("run bit changed: scripts/create.sh");
    for extra in ["extra.sh", "TOSCA-Metadata/extra", "__MACOSX/extra", ".DS_Store"] {
        verify(&[honest.clone(), vec![(extra.to_owned(), 0o644, Vec::new())]].concat())
            .exits(1)
            .says(&format!("added: {extra}"));
        user.sh("check copy.csar").exits(1).says("not those that were signed");
    }
}

#[test]
fn secrets_ignored_files_and_links_out_are_never_packed() {
    let user = User::new();
    user.sh("key new --out shop/deploy_key").ok();
    user.profile("shop", "shop:1.0", SHOP)
        .write("outside.txt", "secret")
        .write("shop/.gitignore", "*.log\nbuild/\n");
    for left_out in [
        ".git/config",
        ".env",
        "deep/.env.production",
        "prod.env",
        "run.log",
        "build/out.txt",
        ".DS_Store",
    ] {
        user.write(&format!("shop/{left_out}"), "secret");
    }
    user.write(
        "shop/docs/keys.md",
        "A key starts with\n-----BEGIN OPENSSH PRIVATE KEY-----\nand goes on.\n",
    );
    user.write("shop/deep/bundle.pem", format!("a certificate\n{}", user.read("shop/deploy_key")));
    for (target, link) in [
        ("../outside.txt", "out.txt"),
        ("..", "parent"),
        (".env", "settings"),
        ("docs/keys.md", "KEYS.md"),
        (".", "loop"),
    ] {
        symlink(target, user.path("shop").join(link)).unwrap();
    }
    for _ in 0..2 {
        user.sh("build shop --out shop/dist").ok();
        assert_eq!(
            own_files(&user, "shop/dist/shop-1.0.csar"),
            [".gitignore", "KEYS.md", "deploy_key.pub", "docs/keys.md", "profile.yaml"]
        );
    }
    for named in ["out.txt", "run.log", "deploy_key", "../outside.txt"] {
        let body = format!(
            "artifact_types:\n  File: {{}}\nnode_types:\n  Store:\n    artifacts:\n      data: {{type: File, file: {named}}}\n"
        );
        user.profile("shop", "shop:1.0", &body)
            .sh("build shop --out refused")
            .exits(1)
            .says("cannot-pack")
            .says(named);
    }
}

#[test]
fn a_missing_artifact_is_an_error_in_build_and_in_a_strict_check() {
    let user = mixed();
    fs::rename(user.path("shop/scripts/create.sh"), user.path("shop/scripts/Create.sh")).unwrap();
    user.sh("check shop")
        .ok()
        .says("warning[missing-artifact]")
        .says("did you mean `scripts/Create.sh`?");
    user.sh("check --strict shop").exits(1).says("error[missing-artifact]");
    user.sh("build shop --processor acme --out dist").exits(1).says("error[missing-artifact]");
}

#[test]
fn a_name_and_version_come_from_the_profile_the_options_or_the_settings() {
    let user = User::new();
    user.profile("shop", "shop", SHOP).sh("build shop --out dist").exits(1).says("--version");
    user.sh("build shop --version 1.10 --out dist").ok().says("shop-1.10.csar");
    user.write("shop/toscapkg.toml", "\u{feff}version = \"v2\"\r\n")
        .sh("build shop --out dist")
        .ok()
        .says("shop-v2.csar");
    user.write("shop/toscapkg.toml", "verison = \"1\"\n")
        .sh("build shop --out dist")
        .exits(1)
        .says("unknown field `verison`");
    user.profile("fixed", "shop:1.0", SHOP)
        .sh("build fixed --version 2.0 --out dist")
        .exits(1)
        .says("declares `1.0`");
    user.write(
        "old/types.yml",
        "tosca_definitions_version: tosca_simple_yaml_1_3\nmetadata:\n  template_version: 1.10\n",
    );
    user.sh("build old --out dist").exits(1).says("--name");
    user.sh("build old --name legacy --out dist").ok().says("legacy-1.10.csar");
}

#[test]
fn an_import_without_a_version_takes_the_latest_and_the_manifest_records_it() {
    let user = User::new();
    user.profile("lib/a", "base:1.9", SHOP).profile("lib/b", "base:1.10", SHOP).profile(
        "top",
        "top:1.0",
        "imports:\n- profile: base\n",
    );
    user.sh("build top -I lib --out dist").ok();
    assert_eq!(
        ids(&user.sh("verify dist/top-1.0.csar --format json").ok().json()["dependencies"]),
        ["base:1.10"]
    );
}

#[test]
fn profiles_that_import_each_other_are_refused() {
    let user = User::new();
    user.profile("tree/a", "a:1.0", "imports:\n- profile: b:1.0\n").profile(
        "tree/b",
        "b:1.0",
        "imports:\n- profile: a:1.0\n",
    );
    user.sh("check tree").ok();
    user.sh("build tree --out dist").exits(1).says("cycle");
}

#[test]
fn init_gives_a_contract_that_builds_and_touches_nothing_of_the_users() {
    let user = User::new();
    user.sh("init com.acme.shop").ok();
    user.sh("build com.acme.shop --strict --out dist")
        .ok()
        .says("com.acme.shop-1.0.csar")
        .omits("warning");
    user.write("com.acme.shop/profile.yaml", "mine")
        .sh("init com.acme.shop")
        .exits(1)
        .says("profile.yaml");
    assert_eq!(user.read("com.acme.shop/profile.yaml"), "mine");
    user.run(&[
        "init",
        "mine",
        "--implements",
        "com.example.text:1.0",
        "--processor",
        "acme",
        "-I",
        &example(""),
    ])
    .ok();
    let bundle = user.read("mine/profile.yaml");
    for binding in ["slug:", "clamp:", "create:", "delete:"] {
        assert!(bundle.contains(binding), "{binding} in {bundle}");
    }
    user.run(&[
        "link",
        &example("service"),
        "-I",
        &example(""),
        "--bundle",
        "mine",
        "--processor",
        "acme",
        "--out",
        "linked",
    ])
    .ok()
    .omits("warning");
}

#[test]
fn a_file_that_is_rewritten_past_the_size_limit_keeps_its_meaning() {
    let user = mixed();
    let imports = "imports:\n- url: ../x.yaml\n- profile: base:1.0\n";
    user.profile("shop", "shop:1.0", &format!("{imports}{MIXED}"))
        .profile("base", "base:1.0", "")
        .write("x.yaml", "tosca_definitions_version: tosca_2_0\n");
    let tight = format!("--max-yaml {}", user.read("shop/profile.yaml").len());
    for (out, limit) in [("usual", ""), ("tight", &*tight)] {
        user.sh(&format!("build shop -I base --processor demo --out {out} {limit}")).ok();
        user.sh(&format!("link shop -I base --processor demo --out {out}/linked {limit}")).ok();
    }
    for file in ["shop-1.0.csar", "shop.demo-1.0.csar", "linked/profiles/shop/1.0/profile.yaml"] {
        let [usual, tight] =
            ["usual", "tight"].map(|out| fs::read(user.path(&format!("{out}/{file}"))));
        assert!(usual.unwrap() == tight.unwrap(), "{file}");
    }
}

#[test]
fn a_key_with_an_unsupported_cipher_is_named_as_that() {
    for (cipher, passphrase, status, reason) in [
        ("3des-cbc", "secret-words", 1, "3des-cbc, is not supported"),
        ("aes256-gcm@openssh.com", "wrong", 1, "the passphrase is wrong"),
        ("chacha20-poly1305@openssh.com", "secret-words", 0, "shop-1.0.csar"),
    ] {
        let user = User::new().with("TOSCAPKG_KEY_PASSPHRASE", passphrase);
        let arguments =
            ["-q", "-t", "ed25519", "-a", "1", "-N", "secret-words", "-Z", cipher, "-f"];
        Ran::of(Command::new("ssh-keygen").args(arguments).arg(user.path("id"))).ok();
        user.profile("shop", "shop:1.0", SHOP);
        user.sh("build shop --key id --out dist").exits(status).says(reason);
    }
}
