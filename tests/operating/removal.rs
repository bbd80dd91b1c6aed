//! Removing a release for good, and the archives that no release names.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::support::csars::Upload;
use crate::support::storage::{Storage, eventually};
use crate::support::{Engine, on_both};

on_both!(a_removed_release_is_gone_for_good, orphan_archives_are_pruned);

fn archive_path(storage: &Storage, bytes: &[u8]) -> PathBuf {
    let hex = package::Digest::of(bytes).hex();
    storage.data().join(format!("packages/{}/{hex}.csar", &hex[..2]))
}

fn a_removed_release_is_gone_for_good(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, replica) = (storage.serve(), storage.serve());
    let (admin, sound) = (registry.admin(), Upload::small("shop:1.0"));
    let body = "description: hunter2\nnode_types:\n  Store: {description: hunter2}\n";
    let leaky = Upload::with_files("shop:1.1", body, &[("notes.txt", b"hunter2")]);
    sound.send(&registry).is(201);
    leaky.send(&registry).is(201);
    admin.profile("top", "top:1.0", "imports: [{profile: 'shop:1.1'}]").sh("publish top").ok();
    let gone = [
        &leaky.path,
        "/api/v1/resolve?profile=shop:1.1",
        "/api/v1/resolve?profile=top",
        "/api/v1/profiles/shop/1.1",
        "/import/portable/shop/1.1/notes.txt",
        "/flat/portable/top/1.0.yaml",
        "/profiles/shop/1.1",
        "/profiles/shop/1.1/raw/notes.txt",
    ];
    for server in [&registry, &replica] {
        gone.iter().for_each(|path| drop(server.get(path).is(200)));
    }

    registry.publisher("shop", "--prefix shop").sh("admin remove shop:1.1").exits(1);
    admin.sh("admin remove shop:1.2").exits(1).says("no profile");
    for _ in 0..2 {
        admin.sh("admin remove shop:1.1 --reason leak").ok().says("top:1.0 depends on it");
    }
    assert!(!archive_path(&storage, &leaky.bytes).exists());
    for file in std::fs::read_dir(storage.data()).unwrap().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("hunter2"), "{file:?}");
    }
    eventually(|| replica.get(&leaky.path).status == 410);

    let (exporter, restored) = (storage.operator(), Storage::new(engine));
    exporter.sh("admin export backup").ok();
    assert!(!exporter.read("backup/records.jsonl").contains("hunter2"));
    restored.operator().run(&["admin", "import", exporter.path("backup").to_str().unwrap()]).ok();
    assert_eq!([&storage, &restored].map(Storage::verified_releases), [2, 2]);
    for server in [&registry, &replica, &restored.serve()] {
        gone.iter()
            .for_each(|path| drop(server.get(path).is(410).says("shop:1.1").says("removed")));
        for path in ["/", "/profiles", "/profiles/shop", "/api/v1/search?q=store"] {
            server.get(path).is(200).says("shop").omits("hunter2");
        }
        leaky.send(server).is(410).says("cannot be published again");
        Upload::small("shop:1.1.0").send(server).is(410);
    }
    let audit = admin.sh("admin audit --format json --limit 1").ok().json();
    assert_eq!([&audit[0]["action"], &audit[0]["detail"]], ["remove", "leak"]);
    Upload::small("shop:1.2").send(&registry).is(201);
    admin.sh("yank top:1.0").ok();
    admin.sh("admin remove top:1.0").ok();
    registry.get("/profiles").omits("top:1.0").omits("/top/");
}

fn make_old(path: &Path) {
    let long_ago = SystemTime::now() - Duration::from_secs(3600);
    std::fs::File::open(path).unwrap().set_modified(long_ago).unwrap();
}

fn orphan_archives_are_pruned(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, operator) = (storage.serve(), storage.operator());
    let kept = Upload::small("shop:1.0");
    kept.send(&registry).is(201);
    make_old(&archive_path(&storage, &kept.bytes));
    let [old, recent, second] = ["old", "recent", "second"].map(|text| {
        let path = archive_path(&storage, text.as_bytes());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).map(|()| path).unwrap()
    });
    make_old(&old);
    operator.sh("admin fsck").ok().says("no release names 1 archive");
    operator.sh("admin prune --dry-run").ok().says(old.file_name().unwrap().to_str().unwrap());
    assert!(old.exists());

    make_old(&second);
    operator.sh("admin prune").exits(1).says("names only 1 of the 3 archives");
    operator.sh("admin prune --force").ok().says("2 archives");
    assert_eq!([&old, &second, &recent].map(|path| path.exists()), [false, false, true]);
    assert!(kept.is_on(&registry));
    registry.admin().sh("admin audit").says("prune");
}
