//! A bundle's test results: who may add them, and that they go wherever the bundle goes.

use package::keys::SigningKey;
use package::tested::{SignedResults, TestResults};
use serde_json::{Value, json};

use super::publish;
use crate::running::equipped;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, User, on_both};

on_both!(results_travel_with_their_bundle, only_true_results_of_the_signer_are_stored);

const BUNDLE: &str = "/api/v1/profiles/sums.engine/1.0";

fn write_sources(user: &User) -> &User {
    let functions =
        "functions:\n  double: {signatures: [{arguments: [integer], result: integer}]}\n";
    let bundle = "metadata: {toscapkg.processor: engine}\nimports:\n- profile: sums:1.0\n\
        implementations:\n  functions:\n    double: {implementation: code.py}\n";
    let cases = "functions: {double: [{arguments: [3], result: 6}, {arguments: [0], result: 0}]}";
    user.profile("sums", "sums:1.0", functions).write("sums/toscapkg-tests.yaml", cases);
    user.profile("own", "sums.engine:1.0", bundle)
        .write("own/code.py", "double = lambda a: a[0] * 2\n")
}

fn tested(user: &User, registry: &str) -> Value {
    let line = format!("info sums.engine --registry {registry} --format json");
    user.sh(&line).ok().json()["tested"].clone()
}

fn results_travel_with_their_bundle(engine: Engine) {
    let (first, restored) = (Storage::new(engine), Storage::new(engine));
    let (source, target) = (first.serve(), Registry::start(engine));
    let user = source.admin().with("PATH", "/nowhere").with("TOSCAPKG_TO_TOKEN", ADMIN_TOKEN);
    write_sources(&user).sh("publish sums own").ok().says("is not tested");
    user.sh("info sums.engine").ok().says("not tested");
    user.sh("mirror --to usb").ok();

    // The runtime is installed later, and the release stays as it is.
    let user = equipped(user);
    user.sh("publish sums own").ok().says("unchanged sums.engine:1.0");
    user.sh("info sums.engine").ok().says("2 function cases passed");
    user.sh("publish sums own").ok().omits("passed");
    let results = tested(&user, &source.url);
    user.sh("mirror --to usb").ok().says("updated sums.engine:1.0");
    user.sh(&format!("mirror --from usb --to {}", target.url)).ok();
    publish(&user, "sums own").ok();
    let export = user.path("export").display().to_string();
    first.operator().run(&["admin", "export", &export]).ok();
    restored.operator().run(&["admin", "import", &export]).ok();
    let restored = restored.serve();
    for registry in ["usb", "public", &target.url, &restored.url] {
        assert_eq!(tested(&user, registry), results, "{registry}");
    }
}

fn only_true_results_of_the_signer_are_stored(engine: Engine) {
    let registry = Registry::start(engine);
    let user = equipped(registry.admin());
    write_sources(&user).sh("publish sums own").ok();
    let stored = registry.get(BUNDLE).json()["tested"].clone();
    let sound = serde_json::from_value::<SignedResults>(stored.clone()).unwrap().parse().unwrap();
    let key = std::fs::read_to_string(user.home().join("keys/id_ed25519")).unwrap();
    let key = SigningKey::parse(&key).unwrap();
    let send = |token: &str, results: SignedResults| {
        let bearer = format!("Bearer {token}");
        let headers = [("authorization", &*bearer), ("content-type", "application/json")];
        let body = json!(results).to_string();
        registry.request("PUT", &format!("{BUNDLE}/tests"), &headers, body.as_bytes())
    };
    let changed = |change: fn(&mut TestResults)| {
        let mut results = sound.clone();
        change(&mut results);
        results.sign(&key).unwrap()
    };
    let edited = SignedResults { results: "{}".to_owned(), ..changed(|_| {}) };
    for (results, status, reason) in [
        (
            sound.sign(&SigningKey::generate().unwrap()).unwrap(),
            422,
            "only from the key that signed",
        ),
        (edited, 422, "does not match"),
        (changed(|own| own.bundle = package::Digest::of("")), 422, "another bundle's"),
        (changed(|own| own.contracts[0].cases = own.bundle), 422, "not for the cases"),
        (changed(|own| own.contracts[0].passed[0].site.definition.push('s')), 422, "cannot pass"),
        (changed(|own| own.contracts = vec![own.contracts[0].clone(); 99]), 413, "limit"),
    ] {
        send(ADMIN_TOKEN, results).is(status).says(reason);
    }
    registry.admin().sh("admin account add stranger --prefix org.stranger").ok();
    send(&registry.token("stranger"), changed(|own| own.contracts.clear())).is(403);
    assert_eq!(registry.get(BUNDLE).json()["tested"], stored);
}
