//! Files that are imported by URL, or from outside the package's folder.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::packed;
use crate::support::User;
use crate::support::mock::Mock;
use crate::support::profiles::{SHOP, template};

fn importing(url: &str) -> User {
    let user = User::new();
    user.profile("shop", "shop:1.0", &format!("imports:\n- {url}\n"));
    user
}

fn ok(body: &str) -> (String, Vec<u8>) {
    ("200 OK".to_owned(), template(body).into_bytes())
}

fn bare(status: &str) -> (String, Vec<u8>) {
    (status.to_owned(), Vec::new())
}

/// The files that the release has from `host`.
fn embedded(host: &Mock, path: &str) -> Vec<String> {
    let files = packed(&importing(&format!("{}{path}", host.url)), "shop", "shop-1.0.csar");
    files.iter().filter_map(|file| Some(file.splitn(3, '/').nth(2)?.to_owned())).collect()
}

#[test]
fn a_downloaded_file_cannot_import_a_local_one() {
    let victim = User::new();
    let secret = victim.write("private.yaml", template(SHOP)).path("private.yaml");
    let (file, folder) = (secret.display(), secret.parent().unwrap().display());
    for body in [
        format!("imports:\n- file://{file}\n"),
        format!("imports:\n- FILE://localhost{file}\n"),
        format!(
            "repositories:\n  r: {{url: 'file://{folder}'}}\nimports:\n- {{url: private.yaml, repository: r}}\n"
        ),
    ] {
        let host = Mock::files(vec![("/types.yaml", template(&body))]);
        let user = importing(&format!("{}/types.yaml", host.url));
        user.sh("build shop --out dist").exits(1).says("only local sources may import");
    }
    let redirect = format!("302 X\r\nlocation: file://{file}");
    let host = Mock::start(move |_| bare(&redirect));
    importing(&format!("{}/types.yaml", host.url)).sh("check shop").exits(1).says("not HTTP");
    importing(&format!("file://{file}")).sh("check shop").ok();
}

#[test]
fn every_embedded_file_is_named() {
    let artifact = "artifact_types: {File: {}}\nnode_types:\n  A:\n    artifacts:\n      a: {type: File, file: a.sql}\n";
    let host = Mock::files(vec![("/types.yaml", template(artifact)), ("/a.sql", "1".to_owned())]);
    let user = importing(&format!("{}/types.yaml\n- ../common/base.yaml", host.url));
    user.write("common/base.yaml", template(""));
    for line in ["build shop --out dist", "link shop --processor portable --out out"] {
        user.sh(line)
            .ok()
            .says(&format!("Embedding {}/types.yaml in shop:1.0", host.url))
            .says(&format!("Embedding {}/a.sql", host.url))
            .says("Embedding shop/../common/base.yaml");
    }
}

#[test]
fn relative_imports_follow_a_redirect() {
    let host = Mock::start(|path| match (path, path.strip_prefix("/raw")) {
        (_, Some(rest)) => bare(&format!("302 X\r\nlocation: /v2{rest}")),
        ("/latest.yaml", _) => bare("301 X\r\nlocation: /v2/types.yaml"),
        ("/signed.yaml", _) => bare("302 X\r\nlocation: /v2/base.yaml?signature=1"),
        ("/v2/types.yaml", _) => {
            ok("imports:\n- base.yaml\nnode_types:\n  A: {derived_from: Store}\n")
        }
        ("/v2/base.yaml" | "/v2/base.yaml?signature=1", _) => ok(SHOP),
        ("/base.yaml", _) => ok(""),
        _ => bare("404 X"),
    });
    assert_eq!(embedded(&host, "/latest.yaml"), ["v2/base.yaml", "v2/types.yaml"]);
    // Where the redirect changes no meaning, the release does not depend on its target.
    assert_eq!(embedded(&host, "/raw/types.yaml"), ["raw/base.yaml", "raw/types.yaml"]);
    assert_eq!(embedded(&host, "/signed.yaml"), ["signed.yaml"]);
}

#[test]
fn an_escaped_slash_stays_escaped() {
    let host = Mock::files(vec![
        ("/group%2Fshop/a%2Ftypes.yaml", template("imports:\n- base.yaml\n")),
        ("/group%2Fshop/base.yaml", template(SHOP)),
    ]);
    let user = importing(&format!("{}/group%2Fshop/a%2Ftypes.yaml", host.url));
    user.sh("build shop --out dist").ok();
    user.sh("check --offline dist/shop-1.0.csar").ok().says("3 files: 0 errors");
}

#[test]
fn a_passing_fault_is_tried_again_and_a_lasting_one_is_no_fault_of_the_input() {
    let count = AtomicUsize::new(0);
    let host = Mock::start(move |path| match (path, count.fetch_add(1, Ordering::SeqCst)) {
        (_, 0) => bare("503 X"),
        (_, 1) => bare("429 X"),
        ("/types.yaml", _) => ok(SHOP),
        ("/with-artifact.yaml", _) => ok(
            "artifact_types: {F: {}}\nnode_types:\n  A: {artifacts: {a: {type: F, file: busy}}}\n",
        ),
        ("/busy", _) => bare("429 X\r\nretry-after: 3600"),
        _ => bare("404 X"),
    });
    let check = |path: &str| importing(&format!("{}/{path}", host.url)).sh("check shop");
    check("types.yaml").ok();
    check("busy").exits(3).says("429");
    check("with-artifact.yaml").exits(3).says("429");
    check("gone.yaml").exits(1).says("404");
}
