//! `admin export`, `import`, `fsck` and `recover`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use package::Digest;

use crate::support::csars::Upload;
use crate::support::profiles::SHOP;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, User, example, on_both};

on_both!(
    everything_moves_to_the_other_database,
    an_export_is_a_snapshot_of_a_busy_registry,
    an_import_is_all_or_nothing,
    fsck_names_each_bad_release,
    recover_logs_in_whoever_can_open_the_database,
);

fn import(storage: &Storage, folder: &Path) -> crate::support::Ran {
    storage.operator().run(&["admin", "import", folder.to_str().unwrap()])
}

fn archive(folder: &Path, upload: &Upload) -> PathBuf {
    let hex = Digest::of(&upload.bytes).hex();
    folder.join(format!("packages/{}/{hex}.csar", &hex[..2]))
}

fn assert_private(path: &Path) {
    let mode = path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
    fs::read_dir(path)
        .into_iter()
        .flatten()
        .for_each(|entry| assert_private(&entry.unwrap().path()));
}

/// What an admin can see of a registry.
fn view(registry: &Registry, last_change: u64) -> Vec<String> {
    let paths = [
        &format!("/api/v1/admin/audit?before={}", last_change + 1),
        "/api/v1/admin/accounts",
        "/api/v1/admin/tokens",
        "/api/v1/keys",
        "/api/v1/search?q=store",
        "/api/v1/search?q=page",
        "/api/v1/resolve?profile=com.example.blog&profile=com.acme.shop&processor=ubicity",
        "/api/v1/profiles/com.acme.shop/1.0",
        "/api/v1/profiles/com.acme.shop/1.1",
        "/api/v1/which?reference=puccini://slug",
        "/flat/ubicity/com.example.blog/1.0.yaml",
        "/packages/com.example.text/1.0.csar",
    ];
    let headers = [("authorization", &*format!("Bearer {ADMIN_TOKEN}"))];
    paths
        .map(|path| {
            registry.request("GET", path, &headers, &[]).is(200).text().replace(&registry.url, "")
        })
        .into()
}

fn everything_moves_to_the_other_database(engine: Engine) {
    let old = Storage::new(engine);
    let (registry, operator) = (&old.serve(), old.operator());
    registry.admin().run(&["publish", &example("")]).ok();
    let acme = registry.publisher("acme", "--prefix com.acme --processor engine");
    for id in ["com.acme.shop:1.0", "com.acme.shop:1.1"] {
        acme.profile("shop", id, SHOP).sh("publish shop").ok();
    }
    acme.sh("yank com.acme.shop:1.1").ok();
    acme.run(&["deprecate", "com.acme.shop:1.0", "--message", "It's \"größer\"\nnow."]).ok();
    let revoked = registry.token("acme");
    registry.admin().sh(&format!("admin token revoke {revoked}")).ok();

    let exported = operator.sh("admin export backup --format json").ok().json();
    assert_eq!(exported["releases"], 6);
    assert_private(&operator.path("backup"));
    assert!(!operator.read("backup/records.jsonl").contains(ADMIN_TOKEN));
    operator.sh("admin export backup").exits(1).says("not empty");

    let storage =
        Storage::new(if engine == Engine::Sqlite { Engine::Postgres } else { Engine::Sqlite });
    import(&storage, &operator.path("backup")).ok().says("6 releases");
    let (new, last_change) = (storage.serve(), exported["generation"].as_u64().unwrap());
    assert_eq!(view(&new, last_change), view(registry, last_change));
    let acme = acme.with("TOSCAPKG_REGISTRY", &new.url);
    acme.profile("shop", "com.acme.shop:1.2", SHOP).sh("publish shop").ok();
    acme.with("TOSCAPKG_TOKEN", &revoked).sh("publish shop").exits(1).says("revoked");
    assert_eq!(storage.verified_releases(), 7);
    import(&storage, &operator.path("backup")).exits(1).says("not empty");
}

fn an_export_is_a_snapshot_of_a_busy_registry(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, operator, is_done) =
        (storage.serve(), storage.operator(), AtomicBool::new(false));
    let exports = std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                Upload::small(&format!("n{number}:1.0")).send(&registry).is(201);
            }
        });
        let exports =
            [0, 1, 2, 3].map(|number| operator.sh(&format!("admin export {number} --format json")));
        is_done.store(true, Ordering::Relaxed);
        exports
    });
    for (number, ran) in exports.into_iter().enumerate() {
        // Every change but the first is a publish.
        let (contents, records) =
            (ran.ok().json(), operator.read(&format!("{number}/records.jsonl")));
        let publishes = records.matches(r#""action":"publish""#).count();
        assert_eq!(
            (&contents["releases"], &contents["generation"]),
            (&publishes.into(), &(publishes + 1).into())
        );
    }
    import(&Storage::new(engine), &operator.path("3")).ok();
}

fn an_import_is_all_or_nothing(engine: Engine) {
    let source = Storage::new(Engine::Sqlite);
    let (registry, operator) = (source.serve(), source.operator());
    let uploads = ["first:1.0", "last:1.0"].map(Upload::small);
    uploads.iter().for_each(|upload| drop(upload.send(&registry).is(201)));
    operator.sh("admin export backup").ok();
    let (backup, target) = (operator.path("backup"), Storage::new(engine));
    for (file, refusal) in [
        (archive(&backup, &uploads[1]), "last:1.0: its archive is damaged"),
        (backup.join("records.jsonl"), "records.jsonl has changed"),
        (backup.join("export.json"), "the export is not valid"),
    ] {
        let whole = fs::read(&file).unwrap();
        fs::write(&file, &whole[..whole.len() - 9]).unwrap();
        import(&target, &backup).exits(1).says(refusal);
        target.operator().sh("admin fsck").exits(1).says("there is no registry");
        fs::write(&file, whole).unwrap();
    }
    import(&target, &operator.path("")).exits(1).says("not a finished export");
    import(&target, &backup).ok();
    assert_eq!(target.verified_releases(), 2);
}

fn fsck_names_each_bad_release(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, operator) = (storage.serve(), storage.operator());
    let uploads =
        ["sound:1.0", "lost:1.0", "flipped:1.0", "resigned:1.0", "garbled:1.0"].map(Upload::small);
    uploads.iter().for_each(|upload| drop(upload.send(&registry).is(201)));
    operator.sh("admin export backup").ok();
    assert_eq!(storage.verified_releases(), 5);

    fs::remove_file(archive(&storage.data(), &uploads[1])).unwrap();
    let mut flipped = uploads[2].bytes.clone();
    flipped[50] ^= 1;
    fs::write(archive(&storage.data(), &uploads[2]), flipped).unwrap();
    operator.sh("admin export second").exits(3).says("lost:1.0");
    storage.execute(
        "UPDATE releases SET info = REPLACE(info, 'SHA256:', 'SHA256:x') WHERE name = 'resigned'",
    );
    storage.execute("UPDATE releases SET info = '{' WHERE name = 'garbled'");
    let faults = || {
        let found = operator.sh("admin fsck --format json").exits(1).json();
        found["faults"]
            .as_array()
            .unwrap()
            .iter()
            .map(|fault| fault["release"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(faults(), ["lost:1.0", "flipped:1.0", "resigned:1.0", "garbled:1.0"]);
    operator
        .sh("admin fsck")
        .exits(1)
        .says("disagree on its signer")
        .says("4 of 5 releases")
        .omits("sound");

    for upload in &uploads[1..3] {
        fs::copy(archive(&operator.path("backup"), upload), archive(&storage.data(), upload))
            .unwrap();
    }
    assert_eq!(faults(), ["resigned:1.0", "garbled:1.0"]);
}

fn recover_logs_in_whoever_can_open_the_database(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, operator) = (storage.serve(), storage.operator());
    registry.admin().sh(&format!("admin token revoke {ADMIN_TOKEN}")).ok();
    operator.sh(&format!("admin recover --registry {}", registry.url)).ok().omits("tpk_");
    operator.sh("admin audit --limit 1").ok().says("token-create");

    let elsewhere = User::new();
    elsewhere.sh("admin recover --data mistyped").exits(1).says("there is no registry");
    assert!(!elsewhere.path("mistyped").exists());
}
