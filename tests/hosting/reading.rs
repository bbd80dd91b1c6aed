//! One body of tests for a server, a static site and a folder.

use serde_json::{Value, json};

use super::{FOLDER, Site, files, importing};
use crate::support::profiles::{SHOP, ids};
use crate::support::registry::request;
use crate::support::{Engine, Ran, Registry, User, example};

/// A registry of any kind, with someone who may change it.
enum Host {
    Server(Registry, User),
    Site(Site),
    Folder(Site),
}

impl Host {
    fn server() -> Self {
        let registry = Registry::start(Engine::Sqlite);
        let admin = registry.admin();
        Self::Server(registry, admin)
    }

    fn owner(&self) -> &User {
        match self {
            Self::Server(_, admin) => admin,
            Self::Site(site) | Self::Folder(site) => &site.owner,
        }
    }

    fn url(&self) -> &str {
        match self {
            Self::Server(registry, _) => &registry.url,
            Self::Site(site) | Self::Folder(site) => &site.url,
        }
    }

    /// Runs `publish`, `yank` or `deprecate`.
    fn change(&self, line: &str) -> Ran {
        let words: Vec<&str> = line.split_whitespace().collect();
        match (self, words[0]) {
            (Self::Server(_, admin), _) => admin.run(&words),
            (Self::Site(site) | Self::Folder(site), "publish") => site.publish(&words[1..]),
            _ => self.owner().sh(&format!("{line} --to {FOLDER}")),
        }
    }

    fn visitor(&self) -> User {
        let folder = self.owner().path(FOLDER).display().to_string();
        let address = if matches!(self, Self::Folder(_)) { &folder } else { self.url() };
        User::new().with("TOSCAPKG_REGISTRY", address)
    }

    /// `shop` has three versions, of which the newest is yanked, and `mall` imports the first.
    fn filled(self) -> Self {
        let owner = self.owner();
        owner.profile("shop", "shop:1.0", SHOP).profile("mall", "mall:1.0", &importing("shop:1.0"));
        owner.bundle("own", "shop.engine:1.0", "engine", "shop:1.0", &["Store"]);
        owner.bundle("rival", "shop.rival:1.0", "rival", "shop:1.0", &["Store", "Till"]);
        self.change("publish shop mall own").ok();
        self.change("publish rival").ok();
        for id in ["shop:1.1", "shop:1.2"] {
            owner.profile(
                "shop",
                id,
                &format!("{SHOP}data_types:\n  Price: {{derived_from: float}}\n"),
            );
            self.change("publish shop").ok().says("since 1.");
        }
        self.change("yank shop:1.2").ok();
        self.change("deprecate shop:1.0 Closing").ok();
        self.change(&format!("publish {}", example("text"))).ok();
        self
    }
}

fn every_reading_command_works(host: Host) {
    let (host, mall) = (host.filled(), importing("mall:1.0"));
    let user = host.visitor();
    let info = user.sh("info shop --format json").ok().json();
    assert_eq!((&info["version"], &info["versions"][0]["yanked"]), (&json!("1.1"), &json!(true)));
    let old = user.sh("info shop:1.0").ok().says("Closing").says("shop.engine:1.0, shop.rival:1.0");
    let page = old.stdout.split_whitespace().last().unwrap();
    request("GET", page, &[], &[]).unwrap().is(200).says("Closing");
    user.sh("info shopp").exits(1).says("did you mean `shop`?");
    user.sh("info Shop").exits(1).says("did you mean `shop`?");

    user.profile("mine", "mine:1.0", &mall).sh("check mine").ok();
    user.profile("wrong", "wrong:1.0", &importing("shop:7.0"));
    user.sh("check wrong").exits(1).says("its versions are: 1.2 (yanked), 1.1, 1.0");

    let link = |arguments: &str| user.sh(&format!("link mall {arguments} --out linked"));
    link("--processor rival").ok().says("Closing");
    assert!(user.read("linked/profiles/shop/1.0/profile.yaml").contains("rival.sh"));
    link("--processor rival --locked --offline").ok();
    link("--processor engine").exits(1).says("Till");
    link("--processor enigne").exits(1).says("the processors are: engine, ");
    link("--processor engine --bundle shop.rival")
        .exits(1)
        .says("is not a bundle for the processor");

    let found = |words: &str| {
        let hits = user.sh(&format!("search {words} --format json")).ok().json()["results"].clone();
        let hit = |hit: &Value| format!("{}:{}/{}", hit["profile"], hit["version"], hit["name"]);
        Vec::from_iter(hits.as_array().unwrap().iter().map(|each| hit(each).replace('"', "")))
    };
    assert_eq!(found("price"), ["shop:1.1/Price"]);
    assert_eq!(found("store --kind functions"), [""; 0]);
    assert_eq!(found("slug --kind functions"), ["com.example.text:1.0/slug"]);

    user.sh("which total(float)").ok().says("shop:1.1/total(float)");
    user.sh("which shop:1.0/total").exits(1).says("it has 2 candidates");
    user.sh("which absent").exits(1).says("no function matches");
    user.sh("diff shop:1.0 shop:1.1").ok().says("Price");
    user.sh("diff shop:1.1 shop:1.0").exits(1).says("breaking");

    user.sh("pull shop.engine --out pulled").ok().says("shop.engine:1.0 (bundle");
    assert_eq!(user.read("pulled/own.sh"), host.owner().read("own/own.sh"));
    user.write("pulled/own.sh", "mine").sh("pull shop.engine --out pulled").exits(1);
    assert_eq!(user.read("pulled/own.sh"), "mine");
    user.sh("pull shop:1.2 --out yanked").ok().says("shop:1.2 is yanked");

    let some = user.sh("mirror mall --to some --processor rival --format json").ok().json();
    assert_eq!(ids(&some["packages"]), ["shop:1.0", "mall:1.0", "shop.rival:1.0"]);
    user.sh("mirror --to all").ok().says("7 releases");
    user.sh("info shop:1.0 --registry all").ok().says("Closing").says("(mirrored)");
}

fn the_rules_of_publishing_hold(host: Host) {
    let (host, owner) = (&host.filled(), User::new());
    let refused = |folder: &str, code: &str, reason: &str| {
        let line = format!("publish {} --format json", owner.path(folder).display());
        let ran = host.change(&line).exits(1).says(reason);
        assert_eq!(ran.json()["failed"][0]["error"]["code"], code);
    };
    owner.profile("same", "shop:1.0", "").profile("spelled", "shop:1.0.0", SHOP);
    refused("same", "conflict", "changed: profile.yaml");
    refused("spelled", "conflict", "is the same version");
    owner.profile("case", "Shop:3.0", SHOP).profile("breaking", "shop:1.3", "");
    refused("case", "conflict", "only in letter case");
    refused("breaking", "breaking-change", "breaks users of 1.1");
    owner.bundle("overlap", "shop.more:1.0", "engine", "shop:1.0", &["Store"]);
    owner.bundle("kind", "mall:2.0", "other", "shop:1.0", &["Store"]);
    refused("overlap", "bundle-overlap", "overlaps shop.engine:1.0");
    refused("kind", "conflict", "every version must be");
    owner.profile("needy", "needy:1.0", &importing("absent:1.0")).profile(
        "absent",
        "absent:1.0",
        "",
    );
    let (needy, absent) = (owner.path("needy"), owner.path("absent"));
    let line = format!("publish {} -I {}", needy.display(), absent.display());
    host.change(&line).exits(1).says("a dependency is missing");

    host.change("yank shop.engine:1.0").ok();
    host.change(&format!("publish {}", owner.path("overlap").display())).ok();
    host.change("yank shop.engine:1.0 --undo").exits(1).says("overlaps shop.more:1.0");
    host.change(&format!("deprecate shop {}", "x".repeat(1001))).exits(1).says("1000 bytes");
    host.change("yank shop:9.0").exits(1).says("no profile `shop:9.0`");
    host.change(&format!("publish {} --allow-breaking", owner.path("breaking").display())).ok();
    host.visitor().sh("info shop").ok().says("--allow-breaking");
}

macro_rules! on_each_kind {
    ($($name:ident),*) => {$(
        mod $name {
            use super::{Host, Site};

            #[test]
            fn server() {
                super::$name(Host::server());
            }

            #[test]
            fn site() {
                super::$name(Host::Site(Site::start()));
            }

            #[test]
            fn folder() {
                super::$name(Host::Folder(Site::start()));
            }
        }
    )*};
}

on_each_kind!(every_reading_command_works, the_rules_of_publishing_hold);

/// The server is the oracle: a folder has a file just where that answers, and with its bytes.
#[test]
fn compilers_get_the_same_files_as_from_a_server() {
    let (server, site) = (Host::server().filled(), Host::Site(Site::start()).filled());
    let agree = || {
        let written = files(&site.owner().path(FOLDER));
        let mut expected = Vec::new();
        for processor in ["portable", "engine", "rival"] {
            for release in ["shop/1.0", "shop/1.1", "shop/1.2", "mall/1.0"] {
                expected.push(format!("import/{processor}/{release}/profile.yaml"));
                expected.push(format!("flat/{processor}/{release}.yaml"));
            }
        }
        let is_linked = |path: &&String| {
            (path.starts_with("import/") || path.starts_with("flat/")) && !path.contains("/.")
        };
        for path in expected.iter().chain(written.keys().filter(is_linked)) {
            let answer = request("GET", &format!("{}/{path}", server.url()), &[], &[]).unwrap();
            let served =
                (answer.status == 200).then(|| answer.text().replace(server.url(), site.url()));
            let text = written.get(path).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            assert_eq!(text, served, "{path}");
        }
        written
    };
    let before = agree();
    assert!(before.contains_key("import/rival/shop.rival/1.0/rival.sh"));
    assert!(!before.contains_key("flat/engine/mall/1.0.yaml"));
    // With this one gone, nothing binds the operation that the other leaves out.
    for host in [&server, &site] {
        host.change("yank shop.rival:1.0").ok();
    }
    let after = agree();
    assert!(after.contains_key("flat/engine/mall/1.0.yaml"));
    assert!(!after.contains_key("flat/rival/mall/1.0.yaml"));
}

#[test]
fn the_cache_is_searched_offline() {
    let host = Host::server().filled();
    let user = host.visitor();
    user.sh("search store --offline").ok().says("Nothing in the download cache matches");
    user.sh("link mall --processor portable --out linked").ok();
    drop(host);
    user.sh("search store --offline").ok().says("shop:1.0");
    user.sh("search slug --offline").ok().says("Nothing in the download cache matches");
}
