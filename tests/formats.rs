//! Every later toscapkg must open the samples of each stored format, and refuses a format from after its time.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::csars::with_signature;
use crate::support::profiles::{ids, unzip, zip};
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, User, on_both, repository};

on_both!(
    the_export_of_format_2_imports,
    the_export_of_format_3_imports,
    the_database_opens,
    the_database_of_schema_6_opens,
    an_older_search_index_is_made_again,
    a_third_partys_bundle_stays_one,
    the_export_imports,
    the_mirror_folder_and_the_lock_file_work
);

const CSAR: &str = "mirror/packages/org.sample.shop/1.0.csar";
const NEWER: &str = "has format version 999, and this toscapkg reads up to version";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &to)
        } else {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}

fn with_samples(user: User) -> User {
    copy(&repository().join("tests/samples/1"), &user.path(""));
    user
}

fn make_newer(user: &User, file: &str) {
    let text = user.read(file);
    user.write(
        file,
        text.replace("\"format\": 1", "\"format\": 999").replace("format = 1", "format = 999"),
    );
}

fn assert_has_the_releases(registry: &Registry) {
    let closure =
        registry.get("/api/v1/resolve?profile=org.sample.shop&processor=engine").is(200).json();
    assert_eq!(
        ids(&closure["packages"]),
        ["org.outside.units:1.0", "org.sample.shop:1.0", "org.sample.shop.engine:1.0"]
    );
    registry
        .get("/api/v1/profiles/org.sample.shop/1.1")
        .says(r#""yanked":true"#)
        .says("Use 1.0.")
        .says(r#""publisher":"sample""#);
    registry.get("/api/v1/profiles/org.outside.units/1.0").says(r#""mirrored":true"#);
    registry.get("/flat/engine/org.sample.shop/1.0.yaml").is(200).says("open.sh");
    registry.get("/api/v1/search?q=store").is(200).says("org.sample.shop");
    registry
        .admin()
        .profile("new", "new:1.0", "imports: [{profile: 'org.sample.shop:1.0'}]")
        .sh("publish new")
        .ok();
}

fn assert_is_the_sample_registry(storage: &Storage) {
    assert_eq!(storage.verified_releases(), 4);
    let registry = storage.serve();
    assert_has_the_releases(&registry);
    registry.admin().sh("admin account list").ok().says("org.sample");
    registry.admin().sh("admin audit").ok().says("yank");
    registry.get("/profiles").is(200).says("org.outside.units");
    // Who yanked and deprecated was carried over, so doing the same again changes nothing.
    let sample = registry.visitor().with("TOSCAPKG_TOKEN", &registry.token("sample"));
    let audit = || registry.admin().sh("admin audit").ok().stdout;
    let before = audit();
    sample.sh("yank org.sample.shop:1.1").ok();
    let headers = [
        ("authorization", &*format!("Bearer {}", sample.variable("TOSCAPKG_TOKEN").unwrap())),
        ("content-type", "application/json"),
    ];
    let again = br#"{"versions": ["1.1"], "message": "Use 1.0."}"#;
    registry.request("PATCH", "/api/v1/profiles/org.sample.shop", &headers, again).is(200);
    assert_eq!(audit(), before);
}

fn sample_database(engine: Engine, folder: &str) -> (Storage, User) {
    let storage = Storage::new(engine);
    let operator = storage.operator();
    copy(&repository().join("tests/samples").join(folder), &operator.path(""));
    copy(&operator.path("export/packages"), &storage.data().join("packages"));
    storage.execute(&operator.read(if engine == Engine::Sqlite {
        "sqlite.sql"
    } else {
        "postgres.sql"
    }));
    (storage, operator)
}

fn a_third_partys_bundle_stays_one(engine: Engine) {
    let (storage, _) = sample_database(engine, "1");
    storage.execute("UPDATE releases SET info = replace(info, 'contract_owner', 'third_party')");
    let registry = storage.serve();
    let closure = registry.get("/api/v1/resolve?profile=org.sample.shop&processor=engine").json();
    assert_eq!(ids(&closure["packages"]), ["org.outside.units:1.0", "org.sample.shop:1.0"]);
    let bundles = &registry.get("/api/v1/profiles/org.sample.shop/1.0").json()["bundles"];
    assert_eq!(bundles[0]["standing"], "third_party");
}

fn an_older_search_index_is_made_again(engine: Engine) {
    let (storage, _) = sample_database(engine, "1");
    storage.execute("UPDATE search_terms SET term = 'outdated' || term");
    let registry = storage.serve();
    let finds = |word: &str| {
        registry.get(&format!("/api/v1/search?q={word}")).is(200).json()["results"] != json!([])
    };
    let deadline = Instant::now() + Duration::from_secs(300);
    while finds("outdated") || !finds("store") {
        assert!(Instant::now() < deadline, "{}", registry.log());
        std::thread::sleep(Duration::from_millis(50));
    }
    registry.get("/profiles").is(200).says("org.outside.units");
}

fn the_database_opens(engine: Engine) {
    let (storage, operator) = sample_database(engine, "1");
    assert_is_the_sample_registry(&storage);

    storage.execute(
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
         SELECT 999, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1",
    );
    for command in ["serve --listen 127.0.0.1:0", "admin fsck"] {
        operator.sh(command).exits(3).says("schema version 999").says("upgrade toscapkg");
    }
}

fn the_database_of_schema_6_opens(engine: Engine) {
    let (storage, operator) = sample_database(engine, "3");
    assert_eq!(storage.verified_releases(), 3);
    let registry = storage.serve();
    assert_has_results_and_a_service(&registry.visitor());
    operator.sh("admin recover").ok();
}

fn the_export_imports(engine: Engine) {
    let storage = Storage::new(engine);
    let operator = with_samples(storage.operator());
    operator.sh("admin import export").ok();
    assert_is_the_sample_registry(&storage);

    make_newer(&operator, "export/export.json");
    operator.sh("admin import export").exits(1).says(&format!("the export {NEWER}"));
}

fn the_export_of_format_2_imports(engine: Engine) {
    let (storage, export) = (Storage::new(engine), repository().join("tests/samples/2/export"));
    storage.operator().run(&["admin", "import", export.to_str().unwrap()]).ok();
    assert_is_the_sample_registry(&storage);
    storage.serve().get("/packages/org.sample.shop/1.2.csar").is(410);
}

fn the_export_of_format_3_imports(engine: Engine) {
    let (storage, export) = (Storage::new(engine), repository().join("tests/samples/3/export"));
    storage.operator().run(&["admin", "import", export.to_str().unwrap()]).ok();
    assert_has_results_and_a_service(&storage.serve().visitor());
}

fn assert_has_results_and_a_service(user: &User) {
    user.sh("info org.sample.sums.engine").ok().says("2 function cases passed");
    user.sh("link org.sample.counter --processor engine --out linked").ok();
    user.sh("search double").ok().says("org.sample.sums:1.0");
}

#[test]
fn the_static_registry_opens() {
    let user = User::new().with("TOSCAPKG_REGISTRY", "public");
    copy(&repository().join("tests/samples/3/static"), &user.path("public"));
    assert_has_results_and_a_service(&user);
    user.sh("mirror --to copy --public-url https://tosca.example.com").ok().says("3 releases");
    assert!(user.read("copy/flat/engine/org.sample.sums/1.0.yaml").contains("code.py"));
}

fn the_mirror_folder_and_the_lock_file_work(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = with_samples(registry.admin());
    admin.sh("mirror --from mirror").ok();
    assert_has_the_releases(&registry);
    let link = "link org.sample.shop --processor engine --locked --out linked";
    admin.sh(link).ok();

    make_newer(&admin, "mirror/mirror.json");
    admin.sh("mirror --from mirror").exits(1).says(&format!("the mirror folder {NEWER}"));
    make_newer(&admin, "linked/toscapkg.lock");
    admin.sh(link).exits(1).says(&format!("the lock file {NEWER}"));
}

#[test]
fn the_manifest_of_format_2_verifies() {
    let csar = repository().join("tests/samples/3/static/packages/org.sample.counter/1.0.csar");
    User::new()
        .run(&["verify", "--offline", csar.to_str().unwrap()])
        .ok()
        .says("org.sample.counter:1.0");
    let entries = unzip(&fs::read(csar).unwrap());
    let (.., manifest) = entries.iter().find(|(name, ..)| name == package::Manifest::PATH).unwrap();
    assert_eq!(package::Manifest::parse(manifest).unwrap().format, 2);
}

#[test]
fn the_baseline_knows_its_faults() {
    let user = User::new();
    copy(&repository().join("tests/samples/3/baseline"), &user.path(""));
    user.sh("check . --offline").exits(1).says("2 errors");
    let check = "check . --offline --baseline baseline.json";
    user.sh(check).ok().says("0 errors");
    user.write(
        "baseline.json",
        user.read("baseline.json").replace("\"version\": 1", "\"version\": 999"),
    );
    user.sh(check).exits(1).says("use a newer toscapkg");
}

#[test]
fn the_signed_archive_verifies() {
    let user = with_samples(User::new());
    user.sh(&format!("verify --offline {CSAR}")).ok().says("org.sample.shop:1.0");

    let mut entries = unzip(&fs::read(user.path(CSAR)).unwrap());
    let (.., manifest) = entries.iter().find(|(name, ..)| name == package::Manifest::PATH).unwrap();
    user.write("manifest.json", manifest);
    make_newer(&user, "manifest.json");
    entries.retain(|(name, ..)| !name.starts_with(package::Manifest::PATH));
    user.write("newer.csar", zip(&with_signature(entries, user.read("manifest.json").into())));
    user.sh("verify --offline newer.csar").exits(1).says(&format!("the manifest {NEWER}"));
}
