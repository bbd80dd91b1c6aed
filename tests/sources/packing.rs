//! Which of a folder's files are packed, and which stop the build.

use super::{digest, packed};
use crate::support::User;
use crate::support::profiles::{SHOP, ids, profile, template};

fn shop_with(files: &[&str]) -> User {
    let user = User::new();
    user.profile("shop", "shop:1.0", SHOP);
    files.iter().for_each(|file| _ = user.write(&format!("shop/{file}"), "text"));
    user
}

#[test]
fn a_profile_given_as_a_file_keeps_what_its_readme_shows() {
    let shown = ["docs/deep.png", "docs/guide.md", "img/a b.png", "img/logo.svg", "spec.pdf"];
    let user =
        shop_with(&[&shown[..], &["diary.txt", "prod.env", "img/other.png", "run.log"]].concat());
    let readme = "![a](img/a%20b.png) [guide](docs/guide.md#top) [spec][s] <IMG SRC='img/logo.svg'>\n\
        [env](prod.env) [log](run.log) [up](../outside.txt) [all](img) `[no](diary.txt)` diary.txt\n\n\
        [s]: ./spec.pdf\n";
    user.write("shop/README.md", readme).write("shop/.gitignore", "*.log").write("outside.txt", "");
    user.write("shop/docs/guide.md", "![deep](deep.png) [back](../README.md)");
    let mut expected = [&shown[..], &["README.md", "profile.yaml"]].concat();
    expected.sort();
    assert_eq!(packed(&user, "shop/profile.yaml", "shop-1.0.csar"), expected);
}

#[test]
fn editors_backups_are_not_packed() {
    let backups = ["profile.yaml~", ".profile.yaml.swp", "a/.x.swo", "#x#", ".#x", "x.yaml.bak"];
    let user = shop_with(&[&backups[..], &["data.bak", "movie.swf"]].concat());
    assert_eq!(packed(&user, "shop", "shop-1.0.csar"), ["data.bak", "movie.swf", "profile.yaml"]);
}

#[test]
fn a_path_that_windows_cannot_create_is_refused_and_never_made() {
    for path in ["aux.sh", "bin/COM1/x", "a:b.txt", "why?", "end.", "end "] {
        let user = shop_with(&[path]);
        for line in ["build shop --out dist", "check shop"] {
            user.sh(line).exits(1).says(&format!("`{path}`"));
        }
        user.write("shop/.toscapkgignore", path.replace(' ', "\\ "))
            .sh("build shop --out dist")
            .ok();
    }
    let user = User::new();
    user.profile(
        "con",
        "con.tools:1.0",
        "functions:\n  aux:\n    signatures: [{result: string}]\n",
    );
    user.sh("init b --implements con.tools:1.0 --processor p -I con").ok();
    user.sh("build con b --out dist").ok().says("con~.tools-1.0.csar");
}

#[test]
fn check_has_the_limits_of_a_release() {
    let user = shop_with(&["a", "b", "c"]);
    user.write("shop/big", vec![0; 4000]);
    let artifact =
        "artifact_types: {F: {}}\nnode_types:\n  A: {artifacts: {a: {type: F, file: big}}}\n";
    user.write("shop/one.yaml", template(artifact));
    for (line, refusal) in [
        ("shop --max-files 8", Some("limit of 8 files")),
        ("shop --max-files 9", None),
        ("shop --max-unpacked 4000", Some("limit of 4000 bytes")),
        ("shop/one.yaml --name one --version 1 --max-unpacked 4000", Some("limit of 4000 bytes")),
        ("shop/profile.yaml --max-unpacked 4000", None),
    ] {
        for command in ["check", "build --out dist"] {
            let ran = user.sh(&format!("{command} {line}"));
            match refusal {
                Some(refusal) => ran.exits(1).says(refusal),
                None => ran.ok(),
            };
        }
    }
    user.sh("check shop --max-upload 500").exits(1).says("upload limit");
    user.sh("check shop --max-upload 4000").ok();
}

#[test]
fn ignore_files_are_read_as_git_reads_them() {
    let user = shop_with(&["a.log", "b.tmp", "c.txt"]);
    user.write(".git/HEAD", "").write(".git/info/exclude", "*.tmp\n");
    user.write(".gitignore", b"x{y\n[z-a]\n# caf\xe9\n*.log\n");
    assert_eq!(packed(&user, "shop", "shop-1.0.csar"), ["c.txt", "profile.yaml"]);
}

#[test]
fn an_ignore_file_whose_rules_would_not_hold_is_refused() {
    let utf16: Vec<u8> = "\u{feff}*.log\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (folder, bytes) in [("shop", &utf16[..]), ("shop/deep", b"*.log\rbuild/\r")] {
        let user = shop_with(&["deep/a.log"]);
        user.write(&format!("{folder}/.toscapkgignore"), bytes);
        user.sh("build shop --out dist").exits(1).says(".toscapkgignore` must be saved as UTF-8");
    }
}

#[test]
fn a_hard_link_in_a_tar_is_a_copy() {
    let (user, entry) = (shop_with(&["one", "two"]), profile("shop:1.0", SHOP));
    let mut builder = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o644);
    for (name, text) in [("./shop/profile.yaml", &*entry), ("./shop/one", "text")] {
        header.set_size(text.len() as u64);
        builder.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Link);
    builder.append_link(&mut header, "./shop/two", "./shop/one").unwrap();
    user.write("shop.tar", builder.into_inner().unwrap());
    assert_eq!(digest(&user, "shop.tar"), digest(&user, "shop"));
}

#[test]
fn a_file_that_two_paths_lead_to_counts_once() {
    let (user, importer) = (User::new(), template("imports: [hub.yaml]"));
    user.write("hub.yaml", template(SHOP)).write("a.yaml", &importer).write("b.yaml", &importer);
    user.write("other/README.md", "");
    std::os::unix::fs::symlink(user.path(""), user.path("linked")).unwrap();
    for second in [user.path("b.yaml").to_str().unwrap(), "other/../b.yaml", "linked/b.yaml"] {
        user.run(&["check", "a.yaml", second]).ok().says("3 files: 0 errors");
    }
}

#[test]
fn no_file_of_a_folder_is_passed_over_in_silence() {
    let (user, faulty) = (User::new(), template("node_types: {A: {derived_from: Nope}}"));
    user.write("top/main.yaml", template("imports: [types/a.yaml]"));
    user.write("top/types/a.yaml", template(SHOP)).write("top/types/play.yaml", "- hosts: all");
    user.write("top/examples/b.yaml", &faulty);
    user.sh("check top").exits(1).says("top/examples/b.yaml").says("3 files: 1 error");

    let assert_is_counted = || {
        let result = user.sh("check top --format json").ok().json();
        let [file] = &result["not_checked"].as_array().unwrap()[..] else { panic!("{result}") };
        assert_eq!([&file["file"], &file["reason"]], ["top/examples/b.yaml", "not-imported"]);
        user.sh("check top").ok().says("this file was not checked").says("1 not checked");
        user.sh("check top --exclude examples").ok().omits("not checked");
        user.sh("check top ./top/examples").exits(1).omits("not checked");
    };
    user.write("top/TOSCA.meta", "CSAR-Version: 2.0\nEntry-Definitions: main.yaml\n");
    assert_is_counted();
    user.write("top/main.yaml", profile("shop:1.0", "imports: [types/a.yaml]"));
    assert_is_counted();
}

#[test]
fn malformed_settings_stop_only_their_own_package() {
    let user = User::new();
    user.profile("tree/good", "good:1.0", SHOP).profile("tree/bad", "bad:1.0", SHOP);
    user.profile("tree/user", "user:1.0", "imports:\n- profile: bad:1.0\n");
    user.write("tree/bad/toscapkg.toml", "version = ").write("tree/empty/toscapkg.toml", "[");
    let built = user.sh("build tree --out dist --format json").exits(1).json();
    assert_eq!(ids(&built["packages"]), ["good:1.0"]);
    assert_eq!(built["failed"].as_array().unwrap().len(), 3, "{built}");
    user.sh("check tree")
        .exits(1)
        .says("tree/bad/toscapkg.toml: line 1")
        .says("tree/empty/toscapkg.toml: line 1")
        .says("2 files: 3 errors");
    user.profile("top", "top:1.0", "imports:\n- profile: good:1.0\n");
    user.sh("build top -I tree --out dist").ok();
    user.write("top/toscapkg.toml", "entry = ''")
        .sh("check top")
        .exits(1)
        .says("`entry` names no file");
}

#[test]
fn a_long_chain_of_local_profiles_builds_on_a_small_stack() {
    let user = User::new().through(&["/bin/sh", "-c", "ulimit -s 1024; exec \"$0\" \"$@\""]);
    user.profile("lib/0", "p0:1.0", "");
    for level in 1..=200 {
        let imports = format!("imports:\n- {{profile: 'p{}:1.0', namespace: b}}\n", level - 1);
        user.profile(&format!("lib/{level}"), &format!("p{level}:1.0"), &imports);
    }
    user.sh("build lib/200 -I lib --out dist").ok();
}
