//! The pages in headless Chromium.

use crate::support::browser::Browser;
use crate::support::shelf::{farm_registry, write_farm, write_odd};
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
