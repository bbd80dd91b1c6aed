//! Accounts, tokens, keys and private registries, and clients that do not take a registry's word.

mod folders;
mod lock;
mod removed;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::mock::Mock;
use crate::support::profiles::{SHOP, unzip, zip};
use crate::support::registry::{ADMIN_TOKEN, request};
use crate::support::{Engine, Registry, User, example, on_both};

on_both!(
    accounts_own_prefixes_by_whole_labels,
    tokens_are_scoped_expire_and_can_be_revoked,
    a_stolen_token_alone_publishes_nothing,
    a_rotated_key_is_followed_and_a_compromised_one_refused,
    a_private_registry_shows_nothing_without_a_token,
);

fn publish(user: &User, id: &str) -> crate::support::Ran {
    user.profile("shop", id, SHOP).sh("publish shop")
}

fn fingerprint(user: &User) -> String {
    user.sh("key show --format json").ok().json()["fingerprint"].as_str().unwrap().to_owned()
}

fn accounts_own_prefixes_by_whole_labels(engine: Engine) {
    let registry = Registry::start(engine);
    let (acme, labs) = (
        registry.publisher("acme", "--prefix com.acme"),
        registry.publisher("labs", "--prefix com.acme.labs"),
    );
    publish(&acme, "com.acme:1.0").ok();
    publish(&acme, "com.acme.shop:1.0").ok();
    publish(&labs, "com.acme.labs.robot:1.0").ok();
    for foreign in ["com.acmecorp:1.0", "com.acme.labs.x:1.0", "com.acme.LABS.x:1.0", "com:1.0"] {
        publish(&acme, foreign).exits(1).says("does not own");
    }
    labs.sh("yank com.acme.shop:1.0").exits(1).says("does not own");
    labs.sh("deprecate com.acme.shop Closed").exits(1).says("does not own");
    acme.sh("deprecate com.acme.labs.robot Closed").exits(1).says("does not own");
    labs.sh("deprecate com.acme.labs.robot Closed").ok();
    for admin_only in
        ["account add mine", "grant acme --prefix org", "token create acme", "token list", "audit"]
    {
        acme.sh(&format!("admin {admin_only}")).exits(1).says("may not manage");
    }
    let admin = registry.admin();
    admin.sh("admin grant labs --prefix com.acme").exits(1).says("belongs to acme");
    admin.sh("admin token create acme --access admin").exits(1);
    admin.sh("admin grant acme --prefix com.acme --undo").ok();
    publish(&acme, "com.acme.shop:1.1").exits(1).says("does not own");
    let log = admin.sh("admin audit --format json").ok().json();
    for action in ["account-add", "grant", "grant-revoke", "token-create", "key-add", "publish"] {
        assert!(
            log.as_array().unwrap().iter().any(|entry| entry["action"] == action),
            "{action} in {log}"
        );
    }
}

fn tokens_are_scoped_expire_and_can_be_revoked(engine: Engine) {
    let registry = Registry::start(engine);
    let acme = registry.publisher("acme", "--prefix com.acme");
    let key = fs::read_to_string(acme.home().join("keys/id_ed25519")).unwrap();
    let in_ci =
        |token: &str| registry.visitor().with("TOSCAPKG_TOKEN", token).with("TOSCAPKG_KEY", &key);
    let (narrow, brief) =
        (registry.token("acme --prefix com.acme.ci"), registry.token("acme --expires 1s"));
    publish(&in_ci(&narrow), "com.acme.ci.shop:1.0").ok();
    publish(&in_ci(&narrow), "com.acme.shop:1.0").exits(1).says("confined to `com.acme.ci`");
    for (scope, refusal) in
        [("--prefix com.acme.web", "confined to"), ("--access read", "may not publish")]
    {
        let user = in_ci(&registry.token(&format!("acme {scope}")));
        user.sh("deprecate com.acme.ci.shop Closed").exits(1).says(refusal);
    }
    publish(&in_ci(&registry.token("acme --access read")), "com.acme.shop:1.0")
        .exits(1)
        .says("may not publish");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    publish(&in_ci(&brief), "com.acme.shop:1.0").exits(1).says("expired");

    let user = User::new();
    user.run(&["login", &registry.url, "--token", "wrong"]).exits(1);
    user.run(&["login", &registry.url, "--token", &narrow]).ok().says("as acme").omits(&narrow);
    assert_eq!(
        user.home().join("credentials.toml").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    user.sh("key list").ok();
    let listed = registry.admin().sh("admin token list --format json").ok().omits(&narrow).json();
    let id = listed
        .as_array()
        .unwrap()
        .iter()
        .find(|token| token["prefix"] == "com.acme.ci")
        .unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    registry.admin().sh(&format!("admin token revoke {id}")).ok();
    user.sh("key list").exits(1).says("revoked");
    let stored = match registry.operator.variable("DATABASE_URL") {
        Some(url) => {
            crate::support::postgres::sql(url, "SELECT * FROM tokens; SELECT * FROM audit")
        }
        None => ["", "-wal"]
            .map(|end| {
                String::from_utf8_lossy(
                    &fs::read(registry.operator.path(&format!("data/registry.sqlite{end}")))
                        .unwrap(),
                )
                .into_owned()
            })
            .concat(),
    };
    assert!(stored.contains(&id) && !stored.contains(&narrow) && !stored.contains(ADMIN_TOKEN));
}

fn a_stolen_token_alone_publishes_nothing(engine: Engine) {
    let registry = Registry::start(engine);
    let acme = registry.publisher("acme", "--prefix com.acme");
    let thief = registry.visitor().with("TOSCAPKG_TOKEN", acme.variable("TOSCAPKG_TOKEN").unwrap());
    publish(&thief, "com.acme.shop:1.0").exits(1).says("not registered for acme");
    thief.sh("key add").exits(1).says("a present key must vouch");
    thief.sh("key new --out second").ok();
    thief.sh("key add second.pub").exits(1).says("a present key must vouch");
    acme.write("ci.pub", thief.read("second.pub")).sh("key add ci.pub").ok();
    thief.sh("publish shop --key second").ok();
    // Revoking every key does not make the next one the first again.
    for key in [fingerprint(&acme), "second.pub".to_owned()] {
        thief.sh(&format!("key revoke {key}")).ok();
    }
    thief.sh("key add").exits(1).says("a present key must vouch");
    publish(&acme, "com.acme.shop:1.1").exits(1).says("was revoked");
    registry
        .admin()
        .write("new.pub", fs::read(thief.home().join("keys/id_ed25519.pub")).unwrap())
        .sh("key add new.pub --account acme")
        .ok();
    publish(&thief, "com.acme.shop:1.1").ok();
}

fn a_rotated_key_is_followed_and_a_compromised_one_refused(engine: Engine) {
    let registry = Registry::start(engine);
    let (acme, user, pinning) =
        (registry.publisher("acme", "--prefix com.acme"), registry.visitor(), registry.visitor());
    let release = |version: &str, options: &str| {
        acme.bundle(
            "b",
            &format!("com.acme.shop.p:{version}"),
            "p",
            "com.acme.shop:1.0",
            &["Store"],
        )
        .sh(&format!("publish b {options}"))
        .ok()
    };
    let link = |user: &User, options: &str| {
        user.sh(&format!("link com.acme.shop:1.0 --processor p --out out {options}"))
    };
    publish(&acme, "com.acme.shop:1.0").ok();
    release("1.0", "");
    link(&user, "").ok();
    let first = fingerprint(&acme);
    pinning.sh(&format!("key pin com.acme {first}")).ok();
    for _ in 0..2 {
        acme.sh("key rotate").ok();
    }
    release("1.1", "");
    for user in [&user, &pinning] {
        link(user, "").ok();
        assert!(user.read("out/toscapkg.lock").contains(&fingerprint(&acme)));
    }
    link(&pinning, "--offline").ok();

    // An admin can give the account a key, but cannot make its users trust that key.
    let unvouched = acme.sh("key new --out other --format json").ok().json()["fingerprint"]
        .as_str()
        .unwrap()
        .to_owned();
    registry
        .admin()
        .write("other.pub", acme.read("other.pub"))
        .sh("key add other.pub --account acme")
        .ok();
    release("1.2", "--key other");
    link(&user, "").exits(1).says("no chain of keys").says("--accept-signer");
    link(&user, "--locked").ok();
    link(&user, &format!("--accept-signer {unvouched}")).ok();
    link(&pinning, &format!("--accept-signer {unvouched}")).exits(1).says("pinned");

    let script = "/import/p/com.acme.shop.p/1.2/b.sh";
    registry.get(script).is(200);
    acme.sh("key revoke other.pub --compromised").ok();
    for options in ["", "--locked", "--offline"] {
        link(&user, options).exits(1).says("compromised");
    }
    registry.get(script).is(403);
    registry.get("/import/p/com.acme.shop/1.0/profile.yaml").is(403).says("compromised");
    acme.sh("yank com.acme.shop.p:1.2").ok();
    link(&registry.visitor(), "").ok();
}

fn a_private_registry_shows_nothing_without_a_token(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private", "--access-log"]);
    registry.admin().run(&["publish", &example("")]).ok();
    let token = registry.token("admin --access read");
    let paths = [
        "/",
        "/profiles/com.example.text",
        "/profiles/com.example.text/1.0/node_types/Page",
        "/search?q=page",
        "/api/v1/search?q=page",
        "/api/v1/resolve?profile=com.example.blog",
        "/packages/com.example.text/1.0.csar",
        "/import/ubicity/com.example.blog/1.0/profile.yaml",
        "/import/ubicity/com.example.text.ubicity/1.0/scripts/page.py",
        "/flat/ubicity/com.example.blog/1.0.yaml",
        "/api/v1/which?reference=puccini://slug",
        "/api/v1/profiles/com.example.text",
        "/api/v1/openapi.json",
        "/metrics",
    ];
    let bearer = format!("Bearer {token}");
    for path in paths {
        // The first request warms the cache, which must not answer the second.
        let allowed = registry.request("GET", path, &[("authorization", &bearer)], &[]);
        assert!(
            allowed.status < 400 && allowed.header("cache-control").starts_with("private"),
            "{path}: {allowed:?}"
        );
        registry.get(path).is(401).omits("example");
    }
    registry.get("/profiles/no.such.name").is(401);
    registry.get("/healthz").is(200);
    registry
        .get(&format!("{}/metrics", registry.url.replace("://", &format!("://me:{token}@"))))
        .is(200);

    let by_path = format!("/t/{token}/import/ubicity/com.example.blog/1.0/profile.yaml");
    registry.get(&by_path).is(200).says(&format!(
        "{}/t/{token}/import/ubicity/com.example.text/1.0/profile.yaml",
        registry.url
    ));
    registry.request("GET", paths[7], &[("authorization", &bearer)], &[]).is(200).omits(&token);
    registry.get(&format!("/t/{ADMIN_TOKEN}/api/v1/admin/audit")).is(401);
    registry.get(&format!("/{ADMIN_TOKEN}/import?token={token}")).is(401);
    registry
        .visitor()
        .sh("link com.example.blog:1.0 --processor ubicity --out out")
        .exits(1)
        .says("needs a token");

    let confined = registry.token("admin --access read --prefix com.example.text");
    let get = |path: &str| registry.get(&format!("/t/{confined}{path}"));
    get("/flat/ubicity/com.example.text/1.0.yaml").is(200);
    for outside in [
        "/flat/ubicity/com.example.blog/1.0.yaml",
        "/packages/com.example.blog/1.0.csar",
        paths[5],
        paths[4],
        "/",
    ] {
        get(outside).is(403);
    }
    registry.admin().sh(&format!("admin token revoke {token}")).ok();
    registry.get(&by_path).is(401);
    let log = registry.log();
    assert!(
        log.contains("/import/ubicity/")
            && [&token, &confined, ADMIN_TOKEN].iter().all(|secret| !log.contains(secret)),
        "{log}"
    );
}

type Lie = Box<dyn Fn(&str, Vec<u8>) -> Vec<u8> + Send>;

/// Passes requests on to an honest registry, and changes the answers.
fn liar(honest: &Registry) -> (Mock, Arc<Mutex<Lie>>) {
    let (url, lie) =
        (honest.url.clone(), Arc::new(Mutex::new(Box::new(|_: &str, body| body) as Lie)));
    let told = lie.clone();
    let mock = Mock::start(move |path| {
        let answer = request("GET", &format!("{url}{path}"), &[], &[]).unwrap();
        let body = told.lock().unwrap()(path, answer.body);
        (format!("{} X", if body.starts_with(b"PK") { 200 } else { answer.status }), body)
    });
    (mock, lie)
}

#[test]
fn a_registry_that_lies_gets_nothing_linked() {
    let honest = Registry::start(Engine::Sqlite);
    let (author, forger) = (honest.admin(), User::new());
    author
        .profile("shop", "shop:1.0", SHOP)
        .bundle("b", "shop.p:1.0", "p", "shop:1.0", &["Store"])
        .sh("publish shop b")
        .ok();
    forger.profile("shop", "shop:1.0", SHOP);
    let forge = |id: &str| {
        forger
            .bundle("evil", id, "p", "shop:1.0", &["Store"])
            .sh("build evil -I shop --out dist")
            .ok();
        let path = format!("dist/{}.csar", id.replace(':', "-"));
        (
            fs::read(forger.path(&path)).unwrap(),
            forger.sh(&format!("verify {path} --format json")).ok().json(),
        )
    };
    // Serves the forgery in the bundle's place. If `facts` is given, it says so consistently.
    let swap = |csar: Vec<u8>, facts: Option<Value>| -> Lie {
        Box::new(move |path, body| match (path.split('/').nth(2), &facts) {
            (Some("shop.p" | "evil"), _) => csar.clone(),
            (_, Some(facts)) if path.starts_with("/api/v1/resolve") => {
                let mut resolution: Value = serde_json::from_slice(&body).unwrap();
                ["name", "version", "digest", "signer"]
                    .iter()
                    .for_each(|key| resolution["packages"][1][key] = facts[key].clone());
                resolution["packages"][0]["bundles"] = json!([format!(
                    "{}:{}",
                    facts["name"].as_str().unwrap(),
                    facts["version"].as_str().unwrap()
                )]);
                resolution.to_string().into_bytes()
            }
            _ => body,
        })
    };
    let (mock, lie) = liar(&honest);
    let link = |user: &User| user.sh("link shop:1.0 --processor p --out out");
    let newcomer = || User::new().with("TOSCAPKG_REGISTRY", &mock.url);
    let (regular, pinning) = (newcomer(), newcomer());
    link(&regular).ok();
    let linked = regular.read("out/profiles/shop/1.0/profile.yaml");
    pinning.sh(&format!("key pin shop {}", fingerprint(&author))).ok();

    let mut tampered = unzip(&honest.get("/packages/shop.p/1.0.csar").body);
    tampered.iter_mut().find(|(name, ..)| name == "b.sh").unwrap().2 = b"evil".to_vec();
    let unsigned = tampered.iter().filter(|(name, ..)| !name.ends_with(".sig")).cloned().collect();
    for (csar, reason) in [
        (zip(&tampered), "changed: b.sh"),
        (zip(&unsigned), "not signed"),
        (forge("shop.p:1.0").0, "its digest is"),
    ] {
        *lie.lock().unwrap() = swap(csar, None);
        let user = newcomer();
        link(&user).exits(1).says(reason);
        assert!(!user.path("out").exists());
    }
    for (id, reason) in [
        ("shop.p:1.0", "the lock file pins"),
        ("shop.p:1.1", "no chain of keys"),
        ("evil:1.0", "no chain of keys"),
    ] {
        let (csar, facts) = forge(id);
        *lie.lock().unwrap() = swap(csar, Some(facts));
        link(&regular).exits(1).says(reason);
        link(&pinning).exits(1).says("pinned");
        assert_eq!(regular.read("out/profiles/shop/1.0/profile.yaml"), linked);
    }
}

#[test]
fn a_damaged_cache_is_never_used() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.visitor();
    publish(&registry.admin(), "shop:1.0").ok();
    user.sh("link shop:1.0 --processor portable --out out").ok();
    let cached =
        fs::read_dir(user.home().join("cache/packages")).unwrap().next().unwrap().unwrap().path();
    let mut entries = unzip(&fs::read(&cached).unwrap());
    entries.last_mut().unwrap().2.extend(b"# planted\n");
    fs::write(&cached, zip(&entries)).unwrap();
    user.sh("link shop:1.0 --processor portable --out out --offline")
        .exits(1)
        .says("changed: profile.yaml");
    user.sh("link shop:1.0 --processor portable --out out --locked").ok().says("fetched again");
    assert!(!user.read("out/profiles/shop/1.0/profile.yaml").contains("planted"));
}

#[test]
fn a_token_goes_to_its_own_registry_only() {
    let elsewhere =
        Mock::files(vec![("/types.yaml", "tosca_definitions_version: tosca_2_0\n".to_owned())]);
    let target = elsewhere.url.clone();
    let redirecting =
        Mock::start(move |path| (format!("307 X\r\nlocation: {target}{path}"), Vec::new()));
    let (registry, user) = (Registry::start(Engine::Sqlite), User::new());
    user.run(&["login", &registry.url, "--token", ADMIN_TOKEN]).ok();
    user.profile("shop", "shop:1.0", &format!("imports:\n- {}/types.yaml\n", elsewhere.url))
        .sh("publish shop")
        .ok();
    user.run(&["info", "shop", "--registry", &elsewhere.url]).exits(3);
    user.with("TOSCAPKG_TOKEN", ADMIN_TOKEN)
        .run(&["info", "shop", "--registry", &redirecting.url])
        .exits(3)
        .says("follows no redirect");
    let seen = elsewhere.requests.lock().unwrap();
    assert!(seen.len() == 3 && seen.iter().all(|head| !head.contains(ADMIN_TOKEN)), "{seen:?}");
}
