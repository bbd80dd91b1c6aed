//! The pages in headless Chromium.

use crate::support::browser::Browser;
use crate::support::shelf::{HERD, farm_registry, write_farm, write_odd};
use crate::support::{Engine, Registry, User};

const ENTER: &str = "\u{E007}";
const PASTE: &str = if cfg!(target_os = "macos") { "\u{E03D}v" } else { "\u{E009}v" };

/// From the results for `milk`.
fn follow_an_inherited_property(browser: &Browser) {
    browser.click("#results a.title");
    assert_eq!(browser.text(".titled h1"), "MilkingParlour");
    browser.click("[id='property.area'] .origin a");
    assert!(browser.text(".member:target").contains("The ground that it covers."));
    assert_eq!(browser.text("h1"), "Building");
    assert_eq!(browser.text(".release .title"), "org.farm.base");
}

fn switch_to(browser: &Browser, version: &str) {
    browser.click(".switcher summary");
    browser.click(&format!(".switcher a[href*='/{version}/']"));
    browser.text(&format!(".switcher summary[aria-label^='Version {version}']"));
}

#[test]
fn a_reader_searches_follows_switches_and_copies() {
    let (registry, _) = farm_registry(Engine::Postgres);
    let browser = Browser::start();
    browser.open(&registry.url);
    browser.press("/");
    browser.press(&format!("milk{ENTER}"));
    follow_an_inherited_property(&browser);

    switch_to(&browser, "2.0");
    assert!(browser.url().ends_with("/org.farm.base/2.0/node_types/Building"));
    browser.click(".titled .source");
    assert!(browser.text(".listing > :target").ends_with("Building:"));

    // Version 1.0 has no such type.
    browser.open(&format!("{}/profiles/org.farm.base/2.0/node_types/Silo", registry.url));
    switch_to(&browser, "1.0");
    assert!(browser.url().ends_with("/profiles/org.farm.base/1.0"));

    browser.click("label[for=usage-2]");
    browser.click(":checked + label + div button");
    browser.press("/");
    browser.press(PASTE);
    let pasted = browser.evaluate("document.activeElement.value");
    let url = format!(
        "url: {}/import/tractor/org.farm.base/1.0/profile.yaml   namespace: farm_base",
        registry.url
    );
    assert!(pasted.as_str().unwrap().contains(&url), "{pasted}");
}

#[test]
fn pages_work_without_javascript() {
    let (registry, _) = farm_registry(Engine::Sqlite);
    let browser = Browser::without_javascript();
    browser.open(&registry.url);
    browser.click(".hero input");
    browser.press(&format!("milk{ENTER}"));
    follow_an_inherited_property(&browser);
    switch_to(&browser, "2.0");
    browser.click(".release .title");
    browser.click("label[for=usage-3]");
    assert_eq!(
        browser.text(":checked + label + div .copyable"),
        format!(
            "toscapkg link org.farm.base:2.0 --processor portable --out linked --registry {}",
            registry.url
        )
    );
}

#[test]
fn a_static_site_works_from_disk() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm --out site").ok();
    let browser = Browser::start();
    browser.open(url::Url::from_file_path(user.path("site/index.html")).unwrap().as_str());
    browser.press("/");
    browser.press(&format!("milk{ENTER}"));
    follow_an_inherited_property(&browser);
    assert_eq!(
        browser.evaluate("getComputedStyle(document.querySelector('.top')).position"),
        "sticky"
    );
}

#[test]
fn odd_profiles_run_nothing_and_fit_a_phone() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    write_odd(&admin);
    admin.sh("publish odd").ok();
    let browser = Browser::start();
    let release = format!("{}/profiles/org.odd/1.0", registry.url);
    for file in ["page.html", "logo.svg"] {
        browser.open(&format!("{release}/raw/{file}"));
        assert_eq!(browser.evaluate("window.ran === undefined"), true, "{file}");
    }
    browser.resize(390);
    for page in ["/node_types", "/node_types/Twin", "/source/README.md", ""] {
        browser.open(&format!("{release}{page}"));
        assert_eq!(browser.evaluate("window.ran === undefined"), true, "{page}");
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{page}"
        );
    }
    assert_eq!(browser.evaluate("document.querySelector('img[alt=own]').naturalWidth"), 9);
}

#[test]
fn every_kind_of_page_is_accessible_and_fits_a_phone() {
    let (registry, admin) = farm_registry(Engine::Sqlite);
    let long = "AVeryLongNameThatHasNoPlaceToBreak".repeat(3);
    let types = format!(
        "node_types:\n  {long}: {{properties: {{{long}: {{type: {long}}}}}}}\n  Child: {{derived_from: {long}}}\n\
         data_types:\n  {long}: {{properties: {{{long}: {{type: string}}}}}}\n"
    );
    let readme = format!("# Long\n\n- [ ] open\n\n| {long} | b |\n|---|---|\n| a | [b](#long) |\n");
    admin.profile("long", &format!("org.{long}:1.0"), &types).write("long/README.md", readme);
    admin.write("herd/main.yaml", HERD).sh("publish herd --name org.farm.herd --version 1.0").ok();
    admin.sh("publish long").ok();
    let (base, long_release) = ("/profiles/org.farm.base/1.0", format!("/profiles/org.{long}/1.0"));
    let of_base = [
        "",
        "/node_types",
        "/node_types/Animal",
        "/functions/weigh",
        "/portability",
        "/relationships",
        "/files",
        "/source/profile.yaml",
        "/versions",
        "/changes/2.0",
        "/dependents",
    ];
    let others = [
        "/",
        "/profiles",
        "/search?q=a",
        "/api",
        "/nowhere",
        "/profiles/org.farm.base.tractor",
        "/profiles/org.farm.herd",
    ];
    let of_long =
        ["", "/node_types", "/node_types/Child"].map(|path| format!("{long_release}{path}"));
    let paths =
        of_base.map(|path| format!("{base}{path}")).into_iter().chain(others.map(str::to_owned));
    let (browser, mut faults) = (Browser::start(), Vec::new());
    browser.resize(390);
    for path in paths.chain(of_long) {
        browser.open(&format!("{}{path}", registry.url));
        let is_wide = browser.evaluate("document.documentElement.scrollWidth > innerWidth") == true;
        // The API's page repeats one form many times, and checking takes time in a page's length.
        browser.evaluate("[...document.querySelectorAll('section.member')].slice(6, -2).forEach((each) => each.remove())");
        let found = browser.accessibility_faults();
        faults.extend(found.as_array().unwrap().iter().map(|fault| format!("{path}: {fault}")));
        if is_wide {
            faults.push(format!("{path} is wider than the screen"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(browser.text(".contents").contains("Properties"));
}

#[test]
fn a_filter_says_when_nothing_matches_and_holds_after_going_back() {
    let (registry, _) = farm_registry(Engine::Sqlite);
    let browser = Browser::start();
    browser.open(&format!("{}/profiles/org.farm.base/1.0/node_types", registry.url));
    browser.click(".filter");
    browser.press("windx");
    assert_eq!(browser.text(".unmatched"), "Nothing on this page matches.");
    browser.press("\u{E003}");
    // Without this listener the browser would keep the whole page, and not only its fields.
    browser.evaluate("addEventListener('unload', () => {})");
    browser.click(".list tr:not([hidden]) a");
    browser.text(".titled h1");
    browser.back();
    browser.text(".list tr[hidden]");
    assert!(browser.text(".list").starts_with("Windmill"));
}
