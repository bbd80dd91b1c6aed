//! A host that is stale, careless or hostile.

use std::sync::{Arc, Mutex};

use super::{Files, files, importing, publish};
use crate::support::User;
use crate::support::mock::Mock;
use crate::support::profiles::SHOP;

/// A web server that answers from copies of a folder.
struct Host {
    mock: Mock,
    /// What a cache on the way has, for a URL with no query, and what the host itself has.
    copies: Arc<Mutex<(Files, Files)>>,
}

impl Host {
    /// `missing` is the status for a file that it lacks.
    fn start(owner: &User, missing: &'static str) -> Self {
        let copies = Arc::<Mutex<(Files, Files)>>::default();
        let shared = copies.clone();
        let mock = Mock::start(move |url| {
            let (copies, (path, query)) = (shared.lock().unwrap(), url.split_once('?').unzip());
            let copy = if query.is_some() { &copies.1 } else { &copies.0 };
            match copy.get(&path.unwrap_or(url)[1..]) {
                Some(bytes) => ("200 OK".to_owned(), bytes.clone()),
                None => (missing.to_owned(), b"<html>Nothing here</html>".to_vec()),
            }
        });
        let host = Self { mock, copies };
        host.serve(files(&owner.path("public")));
        host
    }

    fn serve(&self, copy: Files) {
        *self.copies.lock().unwrap() = (copy.clone(), copy);
    }

    fn visitor(&self) -> User {
        User::new().with("TOSCAPKG_REGISTRY", &self.mock.url)
    }

    fn take_requests(&self) -> Vec<String> {
        let heads = std::mem::take(&mut *self.mock.requests.lock().unwrap());
        heads.iter().map(|head| head.split(' ').nth(1).unwrap()[1..].to_owned()).collect()
    }
}

fn release(owner: &User, id: &str) -> Files {
    publish(owner.profile("shop", id, SHOP), "shop").ok();
    files(&owner.path("public"))
}

fn fingerprint(user: &User) -> String {
    user.sh("key show --format json").ok().json()["fingerprint"].as_str().unwrap().to_owned()
}

#[test]
fn a_changed_file_is_refused() {
    let owner = User::new();
    let (sound, host) = (release(&owner, "shop:1.0"), Host::start(&owner, "404 Not Found"));
    let part = sound.keys().find(|path| path.starts_with("index/")).unwrap();
    let resigned = release(&User::new(), "shop:1.0")["packages/shop/1.0.csar"].clone();
    let edited = |path: &str, old, new| String::from_utf8_lossy(&sound[path]).replace(old, new);
    for (path, bytes, reason) in [
        (
            &**part,
            edited(part, "\"yanked\":false", "\"yanked\":true ").into(),
            "is not the file that",
        ),
        ("packages/shop/1.0.csar", resigned, "is not the file that"),
        ("index.json", edited("index.json", "example.com", "example.org").into(), "does not match"),
        (
            "index.json",
            edited("index.json", "{\"sig", "{\"more\": 1, \"sig").into(),
            "does not match",
        ),
        ("index.json", edited("index.json", "\n", "\r\n").into(), "line ends"),
        (
            "index.json",
            edited("index.json", "\"format\": 1", "\"format\": 9").into(),
            "upgrade toscapkg",
        ),
    ] {
        host.serve(sound.clone().into_iter().chain([(path.to_owned(), bytes)]).collect());
        host.visitor().sh("pull shop --out shop").exits(1).says(reason);
    }
}

#[test]
fn an_older_index_and_another_signer_are_refused() {
    let (owner, stranger) = (User::new(), User::new());
    let (old, new) = (release(&owner, "shop:1.0"), release(&owner, "shop:1.1"));
    let host = Host::start(&owner, "404 Not Found");
    let user = host.visitor();
    user.sh("info shop").ok().says("shop:1.1");
    host.serve(old);
    user.sh("info shop").exits(1).says("older than one that was seen");
    user.sh(&format!("key trust {}", fingerprint(&owner))).ok();
    user.sh("info shop").exits(1).says("older than one that was seen");

    // Nor does the host get past the signature by answering as a server.
    let list = br#"{"name": "shop", "latest": null, "versions": []}"#.to_vec();
    host.serve(Files::from([("api/v1/profiles/shop".to_owned(), list)]));
    user.sh("info shop").exits(1).says("was a static registry");

    host.serve(release(&stranger, "shop:6.6"));
    let (trust, wary) = (format!("key trust {}", fingerprint(&stranger)), host.visitor());
    user.sh("info shop").exits(1).says("another signer").says(&trust);
    wary.sh(&format!("key trust {}", fingerprint(&owner))).ok();
    wary.sh("info shop").exits(1).says("another signer");
    user.sh(&trust).ok();
    user.sh("info shop").ok().says("shop:6.6");
    host.serve(new);
    user.sh("key forget").ok();
    user.sh("info shop").ok().says("shop:1.1");
}

#[test]
fn readers_follow_a_new_key_that_the_old_one_vouches_for() {
    let (owner, heir) = (User::new(), User::new());
    release(&owner, "shop:1.0");
    let folder = owner.path("public").display().to_string();
    let (user, first) = (User::new().with("TOSCAPKG_REGISTRY", &folder), fingerprint(&owner));
    user.sh("link shop --processor portable --out linked").ok();
    owner.sh(&format!("key revoke {first} --to public")).exits(1).says("key rotate --to public");
    owner.sh("key rotate --to public").ok();
    release(&owner, "shop:1.1");
    user.sh("link shop --processor portable --out linked").ok();

    heir.profile("shop", "shop:1.2", SHOP).sh("key new").ok();
    let line = format!("publish shop --to {folder}");
    heir.sh(&line).exits(1).says("and your key is");
    let key = heir.home().join("keys/id_ed25519.pub");
    owner.sh(&format!("key add {} --to public", key.display())).ok();
    // Anyone could have endorsed that key, so its holder must know the signer.
    heir.sh(&line).exits(1).says("would vouch for all of it");
    heir.sh(&format!("key trust {} --registry {folder}", fingerprint(&owner))).ok();
    heir.sh(&line).ok();
    user.sh("info shop").ok().says("shop:1.2");
    owner.sh("yank shop:1.2 --to public").exits(1).says("and your key is");

    heir.sh(&format!("key revoke {first} --compromised --to {folder}")).ok();
    user.sh("pull shop:1.0 --out pulled").exits(1).says("compromised");
    assert!(!owner.path("public/import/portable/shop/1.0").exists());
    assert!(owner.path("public/import/portable/shop/1.1").exists());
}

#[test]
fn stale_copies_and_pages_for_missing_files_are_passed_by() {
    let owner = User::new();
    let copies = ["shop:1.0", "shop:1.1", "shop:1.2", "shop:1.3"].map(|id| release(&owner, id));
    let with_index = |rest: &Files, of: &Files| {
        let index = ("index.json".to_owned(), of["index.json"].clone());
        Files::from_iter(rest.clone().into_iter().chain([index]))
    };
    for missing in ["404 Not Found", "200 OK", "403 Forbidden"] {
        let host = Host::start(&owner, missing);
        let user = host.visitor();
        user.sh("info absent").exits(1).says("no profile `absent`");
        // An old index for someone who has seen the new; a new one beside old files; an old one whose parts are gone.
        for (cached, user) in [
            (copies[2].clone(), user),
            (with_index(&copies[2], &copies[3]), host.visitor()),
            (with_index(&copies[3], &copies[0]), host.visitor()),
        ] {
            host.copies.lock().unwrap().0 = cached;
            user.sh("pull shop --out shop").ok().says("shop:1.3");
        }
        host.serve(Files::new());
        host.visitor().sh("info shop").exits(3);
    }
}

#[test]
fn a_deep_closure_takes_few_round_trips_and_little_of_the_index() {
    const DEPTH: usize = 12;
    let (owner, filler) = (User::new(), format!("description: {}\n", "word ".repeat(60)));
    // Each level has many neighbours in the order of names, so that no two levels share a part.
    for number in 0..DEPTH * 60 {
        let (level, name) = (number / 60, |level: usize, own| format!("n{level:02}.p{own:02}:1.0"));
        let is_link = number % 60 == 0 && level > 0;
        let imports = if is_link { importing(&name(level - 1, 0)) } else { String::new() };
        owner.profile(&format!("all/{number}"), &name(level, number % 60), &(imports + &filler));
    }
    publish(&owner, "all").ok();
    let host = Host::start(&owner, "404 Not Found");
    let is_part = |path: &&String| path.starts_with("index/");
    let parts = files(&owner.path("public")).keys().filter(is_part).count();
    host.visitor().sh("pull n01.p00 --out shallow").ok();
    let fetched = host.take_requests().iter().filter(is_part).count();
    assert!(fetched * 5 < parts, "{fetched} of {parts}");

    // If the host has no part of the second level, a client that went level by level would stop there.
    let mut copy = files(&owner.path("public"));
    let holds = |bytes: &[u8], level: usize| {
        String::from_utf8_lossy(bytes).contains(&format!("name/n{level:02}.p00/release"))
    };
    let deepest = copy.iter().find(|(_, bytes)| holds(bytes, 0)).unwrap().0.clone();
    copy.retain(|_, bytes| !holds(bytes, DEPTH - 2));
    host.serve(copy);
    host.visitor()
        .sh(&format!("pull n{}.p00 --out deep", DEPTH - 1))
        .exits(1)
        .says("lacks `index/");
    assert!(host.take_requests().contains(&deepest));
}

#[test]
fn another_registry_of_the_same_signer_is_refused() {
    let owner = User::new();
    release(&owner, "shop:1.0");
    let host = Host::start(&owner, "404 Not Found");
    let user = host.visitor();
    user.sh("info shop").ok();
    owner.profile("trial", "shop:6.6", SHOP);
    owner.sh("publish trial --to staging --public-url https://staging.example.com").ok();
    host.serve(files(&owner.path("staging")));
    user.sh("info shop").exits(1).says("another registry of the same signer");

    std::fs::remove_dir_all(owner.path("public")).unwrap();
    host.serve(release(&owner, "shop:1.1"));
    user.sh("info shop").ok().says("shop:1.1");
    owner.sh("publish shop --to public --public-url https://moved.example.com").ok();
    host.serve(files(&owner.path("public")));
    user.sh("info shop").ok().says("shop:1.1");
}

#[test]
fn a_revoked_key_cannot_sign_on_its_old_endorsement() {
    let (owner, thief) = (User::new(), User::new());
    release(&owner, "shop:1.0");
    thief.sh("key new").ok();
    let key = thief.home().join("keys/id_ed25519.pub");
    owner.sh(&format!("key add {} --to public", key.display())).ok();
    for (path, bytes) in files(&owner.path("public")) {
        thief.write(&format!("public/{path}"), bytes);
    }
    owner.sh(&format!("key revoke {} --compromised --to public", fingerprint(&thief))).ok();
    let host = Host::start(&owner, "404 Not Found");
    let user = host.visitor();
    user.sh("info shop").ok();
    thief.sh(&format!("key trust {} --registry public", fingerprint(&owner))).ok();
    host.serve(release(&thief, "shop:6.6"));
    user.sh("info shop").exits(1).says("another signer");
}
