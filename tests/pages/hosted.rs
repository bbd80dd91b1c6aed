//! The pages of a static registry.

use std::collections::BTreeMap;

use crate::support::User;
use crate::support::crawl::{assert_shows, crawl_folder};
use crate::support::shelf::{DAIRY, HERD, write_farm};

/// Gives each page by its path in `folder`, without its dates.
fn change(user: &User, folder: &str, command: &str) -> BTreeMap<String, String> {
    let url =
        if command.starts_with("publish") { "--public-url https://example.com/r" } else { "" };
    user.sh(format!("{command} --to {folder} {url}").trim()).ok();
    let root = url::Url::from_directory_path(user.path(folder)).unwrap();
    let date = regex::Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    let pages = crawl_folder(&user.path(folder)).into_iter();
    pages
        .map(|(url, page)| {
            (root.make_relative(&url).unwrap(), date.replace_all(&page, "").into_owned())
        })
        .collect()
}

#[test]
fn release_by_release_gives_the_pages_of_one_run() {
    let user = User::new();
    write_farm(&user);
    let without_parlour =
        DAIRY.replace("dairy:1.0", "dairy:2.0").replace("MilkingParlour", "Creamery");
    user.write("farm/dairy-2/profile.yaml", without_parlour).write("herd/main.yaml", HERD);
    let herd = "publish herd --name org.farm.herd --version 1.0 -I farm";
    for folder in ["base", "dairy", "scales", "base-2", "dairy-2"] {
        change(&user, "steps", &format!("publish farm/{folder} -I farm"));
    }
    change(&user, "once", "publish farm");
    let steps = change(&user, "steps", herd);
    for (path, page) in change(&user, "once", herd) {
        assert_eq!(steps.get(&path), Some(&page), "{path}");
    }
    let base = "profiles/org.farm.base/1.0";
    let building = format!("{base}/node_types/Building.html");
    assert_shows(
        &steps[&building],
        &["Known subtypes Windmill Creamery org.farm.dairy:2.0", "not the latest"],
    );
    assert_shows(
        &steps[&format!("{base}/node_types/Animal.html")],
        &["substitute for it org.farm.herd:1.0"],
    );
    assert_shows(
        &steps[&format!("{base}/index.html")],
        &["https://example.com/r/import/tractor/", "Download"],
    );
    assert_shows(
        &steps["profiles/org.farm.base/versions.html"],
        &["2.0 breaking", "What changed since 1.0"],
    );

    let yanked = change(&user, "steps", "yank org.farm.dairy:2.0");
    assert_shows(
        &yanked[&building],
        &["Known subtypes Windmill MilkingParlour org.farm.dairy:1.0"],
    );
    assert!(!yanked["profiles/org.farm.dairy/1.0/index.html"].contains("not the latest"));
    let deprecated = change(&user, "steps", "deprecate org.farm.base:1.0 --message Sold.");
    let notice = "It depends on org.farm.base:1.0 deprecated: Sold.";
    assert_shows(&deprecated["profiles/org.farm.dairy/1.0/index.html"], &[notice]);
    assert!(
        change(&user, "steps", "yank org.farm.dairy:2.0 --undo")[&building].contains("Creamery")
    );
}
