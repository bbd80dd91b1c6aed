//! What a run does to the folder.

use std::collections::BTreeSet;

use super::{Files, files, importing, publish};
use crate::support::profiles::{SHOP, ids};
use crate::support::{Engine, Registry, User, example, repository};

fn touched(before: &Files, after: &Files) -> BTreeSet<String> {
    let paths = before.keys().chain(after.keys());
    paths.filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}

fn published(user: &User) -> Vec<String> {
    let copy = User::new();
    let line = format!("mirror --from {} --to copy --format json", user.path("public").display());
    ids(&copy.sh(&line).ok().json()["packages"])
}

#[test]
fn a_rerun_changes_nothing_and_a_release_little() {
    let user = User::new();
    user.write("public/CNAME", "tosca.example.com").write("public/.gitattributes", "*.md text");
    let state = || files(&user.path("public"));
    let untouched = state();
    publish(&user, &format!("{} --dry-run", example(""))).ok().says("would publish");
    assert!(state() == untouched);
    publish(&user, &example("")).ok();
    let first = state();
    publish(&user, &example("")).ok().says("unchanged").omits("published");
    user.sh("yank com.example.blog:1.0 --undo --to public").ok();
    assert_eq!(touched(&first, &state()), BTreeSet::new());

    user.profile("shop", "shop:1.0", SHOP).sh("publish shop --to public").ok();
    let second = state();
    let others = Vec::from_iter(
        touched(&first, &second).into_iter().filter(|path| path.contains("com.example")),
    );
    assert_eq!(others, [""; 0]);
    assert!(second["CNAME"] == untouched["CNAME"] && second.contains_key(".nojekyll"));
    assert!(user.read("public/.gitattributes").starts_with("*.md text\n/index.json -text\n"));
    let folded = BTreeSet::from_iter(second.keys().map(|path| path.to_lowercase()));
    assert_eq!(folded.len(), second.len());
    assert_eq!(
        second.keys().find(|path| path.contains("toscapkg-work") || path.contains("/_")),
        None
    );

    user.sh("publish shop --to public --public-url https://moved.example.com").ok();
    let stale = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("tosca.example.com/r");
    assert_eq!(state().iter().find(|(_, bytes)| stale(bytes)).map(|(path, _)| path), None);
}

#[test]
fn a_registry_within_the_sources_is_not_taken_for_them() {
    let user = User::new();
    user.profile(".", "shop:1.0", SHOP).profile("mall", "mall:1.0", &importing("shop:1.0"));
    publish(&user, ".").ok().says("published mall:1.0");
    let again = publish(&user, ". --format json").ok().omits("published").json();
    assert_eq!(ids(&again["packages"]), ["shop:1.0", "mall:1.0"]);
    let (other, folder) = (User::new(), user.path("public").display().to_string());
    other.sh(&format!("link mall:1.0 -I {folder} --processor portable --out linked")).ok();
    assert!(other.read("linked/toscapkg.lock").contains("signer"));
}

#[test]
fn mistakes_are_refused_and_cost_no_file() {
    let user = User::new();
    user.profile("profiles/shop", "shop:1.0", SHOP);
    user.sh("publish profiles --to public").exits(2).says("--public-url");
    user.sh("publish profiles --to public --public-url tosca.example.com").exits(2);
    user.sh("publish profiles --to https://tosca.example.com").exits(2).says("--registry");
    user.sh("yank shop:1.0 --to public").exits(1).says("is not a registry");
    user.sh("info shop --registry public").exits(2).says("or a static registry's folder");
    user.sh("info shop --registry ./public").exits(1).says("is not a registry");
    user.sh("info shop --registry profiles").exits(1).says("is not a registry");
    user.sh("publish profiles --to . --public-url https://a.example")
        .exits(1)
        .says("`profiles` of its own");
    assert_eq!(Vec::from_iter(files(&user.path("")).into_keys()), ["profiles/shop/profile.yaml"]);

    publish(&user, "profiles").ok();
    for line in ["publish profiles", "yank shop:1.0", "whoami"] {
        user.sh(&format!("{line} --registry public")).exits(2).says("is a static registry");
    }
    let (before, stranger) = (files(&user.path("public")), User::new());
    let line = format!("publish next --to {}", user.path("public").display());
    stranger.profile("next", "shop:1.1", SHOP).sh(&line).exits(1).says("you have no signing key");
    stranger.sh(&format!("{line} --dry-run")).ok().says("would publish shop:1.1");
    assert!(files(&user.path("public")) == before);

    user.write("public/packages/shop/1.0.csar", "damaged");
    publish(&user, "profiles").ok();
    assert!(
        files(&user.path("public"))["packages/shop/1.0.csar"] == before["packages/shop/1.0.csar"]
    );
}

#[test]
fn an_interrupted_run_leaves_a_sound_registry() {
    let user = User::new();
    user.profile("shop", "shop:1.0", SHOP).profile("mall", "mall:1.0", &importing("shop:1.0"));
    user.bundle("own", "shop.engine:1.0", "engine", "shop:1.0", &["Store"]);
    publish(&user, "shop").ok();
    let is_content = |path: &String| !path.starts_with("index") && !path.starts_with("search");
    let before = files(&user.path("public"));
    // A file in the place of a folder stops the run after the archives and the linked files.
    user.write("public/profiles/mall", "in the way");
    publish(&user, "mall own").exits(3).omits("published mall");
    assert!(user.path("public/import/engine/mall/1.0/profile.yaml").exists());
    assert_eq!(published(&user), ["shop:1.0"]);

    std::fs::remove_file(user.path("public/profiles/mall")).unwrap();
    publish(&user, "shop").ok();
    let after = files(&user.path("public"));
    let mentions = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("mall:1.0");
    assert_eq!(after.iter().find(|(_, bytes)| mentions(bytes)).map(|(path, _)| path), None);
    let left = touched(&before, &after);
    assert_eq!(Vec::from_iter(left.into_iter().filter(is_content)), [""; 0]);
    publish(user.profile("mall", "mall:1.0", SHOP), "mall").ok().says("published mall:1.0");
}

#[test]
fn concurrent_runs_lose_nothing() {
    let user = User::new();
    let names = ["a", "b", "c", "d"];
    names.iter().for_each(|name| _ = user.profile(name, &format!("{name}:1.0"), SHOP));
    std::thread::scope(|scope| {
        for name in names {
            scope.spawn(|| publish(&user, name).ok());
        }
    });
    assert_eq!(published(&user), names.map(|name| format!("{name}:1.0")));
}

#[test]
fn the_folder_of_an_earlier_toscapkg_opens_and_is_upgraded() {
    let user = User::new();
    for (path, bytes) in files(&repository().join("tests/samples/1/mirror")) {
        user.write(&format!("public/{path}"), bytes);
    }
    let link = "link org.sample.shop --processor engine --registry public --out linked";
    let (before, all) = (files(&user.path("public")), published(&user));
    user.sh(link).ok();
    assert!(files(&user.path("public")) == before && all.len() == 4);

    publish(user.profile("shop", "shop:1.0", &importing("org.sample.shop:1.0")), "shop").ok();
    assert!(!user.path("public/mirror.json").exists());
    assert!(user.read("public/flat/engine/shop/1.0.yaml").contains("open.sh"));
    assert_eq!(published(&user).len(), 5);
    user.sh(link).ok();
    user.sh("info org.sample.shop:1.1 --registry public").ok().says("Use 1.0.").says("yanked");
}

#[test]
fn a_mirror_is_a_static_registry_whose_own_yanks_stay() {
    let (source, user) = (Registry::start(Engine::Sqlite), User::new());
    source.admin().run(&["publish", &example("")]).ok();
    let line = format!("mirror --from {} --to public", source.url);
    user.sh(&line).ok();
    assert!(user.path("public/index.html").exists() && !user.path("public/import").exists());
    user.sh(&format!("{line} --public-url https://tosca.example.com")).ok();
    assert!(
        user.read("public/flat/ubicity/com.example.blog/1.0.yaml").contains("tosca.example.com")
    );

    user.sh("yank com.example.blog:1.0 --to public").ok();
    source.admin().sh("deprecate com.example.blog Old").ok();
    user.sh(&line).ok().says("updated com.example.blog:1.0");
    user.sh("info com.example.blog --registry public").ok().says("yanked").says("Old");
    let before = files(&user.path("public"));
    user.sh(&line).ok().omits("updated");
    assert!(files(&user.path("public")) == before);
}

#[test]
fn a_strangers_files_do_not_become_pages_of_a_mirror() {
    let (author, stranger) = (User::new(), User::new());
    let pages: [(&str, &[u8]); 7] = [
        ("index.HTML", b"Hello <script></script>"),
        ("index.html.j2", b"Hello <b>"),
        ("run.php5", b"#!/bin/php\n<?php"),
        ("page.html.gz", b"\x1F\x8B"),
        ("logo.svg", b"\xEF\xBB\xBF\r\n<svg/>"),
        ("feed.atom", b"\xFE\xFF\0<\0a\0/\0>"),
        ("notice", b" <html>"),
    ];
    let scripts = [
        ("html/html.sh", "echo '<b>'"),
        ("deploy.php.sh", "php < job"),
        ("create.ps1", "<# Help #>"),
        ("merge.yaml", "<<: {a: b}"),
    ];
    author.profile("shop", "shop:1.0", "");
    scripts.iter().for_each(|(name, text)| _ = author.write(&format!("shop/{name}"), text));
    pages.iter().for_each(|(name, bytes)| _ = author.write(&format!("shop/{name}"), bytes));
    publish(&author, "shop").ok().omits("left out");
    let from = author.path("public");
    let mirror =
        format!("mirror --from {} --to copy --public-url https://a.example", from.display());
    author.sh(&mirror).ok().omits("left out");
    author.sh("key rotate --to copy").ok();
    author.sh("deprecate shop Old --to copy").ok().omits("left out");
    stranger.sh(&mirror).ok().says("left out 7 files").says("shop:1.0: logo.svg");
    stranger.sh("link shop:1.0 --processor portable --registry copy --out linked").ok();
    let linked = files(&stranger.path("linked"));
    for (name, _) in pages {
        let served = |user: &User, folder: &str| {
            user.path(&format!("{folder}/import/portable/shop/1.0/{name}")).exists()
        };
        assert!(served(&author, "public") && served(&author, "copy"), "{name}");
        assert!(!served(&stranger, "copy"), "{name}");
        assert!(linked.keys().any(|path| path.ends_with(name)), "{name}");
    }
    for (name, text) in scripts {
        assert_eq!(stranger.read(&format!("copy/import/portable/shop/1.0/{name}")), text);
    }
}

#[test]
fn an_older_copy_is_not_signed_again() {
    let owner = User::new();
    let release = |id: &str| publish(owner.profile("next", id, ""), "next");
    release("first:1.0").ok();
    let older = files(&owner.path("public"));
    release("second:1.0").ok();
    older.iter().for_each(|(path, bytes)| _ = owner.write(&format!("public/{path}"), bytes));
    let before = files(&owner.path("public"));
    release("third:1.0").exits(1).says("`public` is older than the index that you have seen");
    owner.sh("yank first:1.0 --to public").exits(1).says("key forget");
    assert!(files(&owner.path("public")) == before);
    owner.sh("key forget --registry public").ok();
    release("third:1.0").ok();
}
