//! A token that is confined to a prefix is told no name outside it.

use crate::support::profiles::SHOP;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::{Engine, Registry, on_both};

on_both!(no_reply_names_what_the_token_cannot_read);

/// Every name outside the token's reach has this in it.
const HIDDEN: &str = "bank";

fn no_reply_names_what_the_token_cannot_read(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private"]);
    let acme = registry.publisher("acme", "--prefix com.acme --prefix com.bank.branch");
    let bank =
        registry.publisher("bank", "--prefix com.bank --processor bankos --processor engine");
    bank.profile("merger", "com.bank.merger:1.0", SHOP).profile("gone", "com.bank.gone:1.0", "");
    bank.sh("publish merger gone").ok();
    acme.profile("shop", "com.acme.shop:1.0", SHOP)
        .bundle("own", "com.acme.shop.p:1.0", "p", "com.acme.shop:1.0", &["Store"])
        .profile("user", "com.acme.user:1.0", "imports: [{profile: 'com.bank.merger:1.0'}]")
        .profile("left", "com.acme.left:1.0", "imports: [{profile: 'com.bank.gone:1.0'}]")
        .sh("publish shop own user left")
        .ok();
    bank.bundle("os", "com.bank.os:1.0", "bankos", "com.acme.shop:1.0", &["Till"])
        .bundle("engine", "com.bank.engine:1.0", "engine", "com.acme.shop:1.0", &["Till"])
        .sh("publish os engine")
        .ok();
    registry.admin().sh("admin remove com.bank.gone:1.0").ok();

    let token = registry.token("acme --access read --prefix com.acme");
    let ask = |token: &str, method, path: &str, body: &[u8]| {
        let headers =
            [("authorization", &*format!("Bearer {token}")), ("content-type", "application/json")];
        registry.request(method, path, &headers, body)
    };
    let signer = |path| {
        let signer =
            ask(ADMIN_TOKEN, "GET", path, &[]).json()["signer"].as_str().unwrap().to_owned();
        format!("/api/v1/keys/chain?fingerprint={}", signer.replace('+', "%2B"))
    };
    let mut paths = vec![signer("/api/v1/profiles/com.bank.merger/1.0")];
    for name in ["merger", "shop", "user", "left", "shopp"].map(|name| format!("com.acme.{name}")) {
        for processor in ["portable", "p", "engine", "unknown"] {
            paths.push(format!("/api/v1/resolve?profile={name}&processor={processor}"));
            paths.push(format!("/import/{processor}/{name}/1.0/profile.yaml"));
            paths.push(format!("/import/{processor}/{name}/1.0/TOSCA-Metadata/TOSCA.meta"));
            paths.push(format!("/flat/{processor}/{name}/1.0.yaml"));
        }
        paths.extend([
            format!("/packages/{name}/2.0.csar"),
            format!("/api/v1/profiles/{name}/1.0"),
            format!("/profiles/{name}"),
        ]);
        let yank =
            ask(&token, "PATCH", &format!("/api/v1/profiles/{name}/1.0"), br#"{"yanked": true}"#);
        yank.is(403).omits(HIDDEN);
    }
    let others = "/ /profiles /search?q=merger /api/v1/search?q=merger /api/v1/which?reference=total /api/v1/me /api/v1/keys /api/v1/admin/audit /metrics /nowhere";
    paths.extend(others.split(' ').map(str::to_owned));
    let mut told_to_admin = 0;
    for path in paths {
        // The admin goes first, so that the reply is cached.
        told_to_admin += usize::from(ask(ADMIN_TOKEN, "GET", &path, &[]).text().contains(HIDDEN));
        assert!(ask(&token, "GET", &path, &[]).omits(HIDDEN).status < 500, "{path}");
    }
    assert!(told_to_admin > 30, "only {told_to_admin} of the replies could have leaked");

    ask(&token, "GET", "/api/v1/resolve?profile=com.acme.shopp", &[])
        .says("did you mean `com.acme.shop`");
    ask(&token, "GET", "/api/v1/resolve?profile=com.acme.shop&processor=q", &[])
        .says("are: p, portable");
    ask(&token, "GET", "/api/v1/resolve?profile=com.acme.user&processor=bankos", &[]).is(403);
    ask(&token, "GET", "/import/bankos/com.acme.shop/1.0/profile.yaml", &[]).is(404);
    ask(&token, "GET", "/import/p/com.acme.shop/1.0/profile.yaml", &[]).is(200);
    ask(&token, "GET", &signer("/api/v1/profiles/com.acme.shop/1.0"), &[]).says("acme");
}
