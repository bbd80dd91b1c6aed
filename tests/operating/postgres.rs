//! Postgres as it is really run: with failovers, TLS, a pooler, other encodings and roles.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};

use crate::support::csars::Upload;
use crate::support::postgres::{
    Postgres, as_owner, free_port, make_certificates, sql, unprivileged_folder,
};
use crate::support::storage::{Storage, eventually};
use crate::support::{Registry, example};

const SERVE: &str = "serve --listen 127.0.0.1:0";

fn name_of(url: &str) -> &str {
    url.rsplit('/').next().unwrap()
}

#[test]
fn writes_resume_after_a_spell_of_read_only() {
    let url = Postgres::shared().create_database();
    let (name, registry) = (name_of(&url), Storage::on(Some(url.clone())));
    let (registry, _storage) = (registry.serve(), registry);
    let run = |statement: String| sql(&url.replace(name, "postgres"), &statement);
    Upload::small("before:1.0").send(&registry).is(201);

    // A connection keeps the setting that it started with, as one keeps the server that it reached.
    run(format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    run(format!(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    ));
    eventually(|| registry.get("/readyz").text().contains("read-only"));
    let after = Upload::small("after:1.0");
    eventually(|| after.send(&registry).is(503).text().contains("read-only"));
    registry.get("/api/v1/resolve?profile=before").is(200);

    run(format!("ALTER DATABASE {name} RESET default_transaction_read_only"));
    after.send(&registry).is(201);
    registry.get("/readyz").is(200);
}

#[test]
fn an_encoding_that_lacks_letters_is_refused_at_the_start() {
    let url = Postgres::shared().create_database_with("ENCODING 'LATIN1' TEMPLATE template0");
    Storage::on(Some(url)).operator().sh(SERVE).exits(3).says("LATIN1").says("UTF8");
}

#[test]
fn a_role_is_told_that_it_must_own_the_database() {
    let url = Postgres::shared().create_database();
    let name = name_of(&url);
    sql(&url, &format!("CREATE ROLE of_{name} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC"));
    let storage = Storage::on(Some(url.replace("postgres@", &format!("of_{name}@"))));
    storage.operator().sh(SERVE).exits(3).says("the role must own it");
    sql(
        &url,
        &format!(
            "ALTER DATABASE {name} OWNER TO of_{name}; GRANT CREATE ON SCHEMA public TO of_{name}"
        ),
    );
    Upload::small("shop:1.0").send(&storage.serve()).is(201);
}

#[test]
fn verify_full_trusts_the_systems_roots() {
    let folder = unprivileged_folder();
    make_certificates(folder.path());
    let at = folder.path().display();
    let postgres = Postgres::start(&format!(
        "-c ssl=on -c ssl_cert_file={at}/public.crt -c ssl_key_file={at}/private.key"
    ));
    let by_address = format!("{}?sslmode=verify-full", postgres.create_database());
    let storage = Storage::on(Some(by_address.replace("127.0.0.1", "localhost")));
    storage.operator().sh(SERVE).exits(3).says("certificate");

    // This variable stands for the system's store.
    let trusting = || storage.operator().with("SSL_CERT_FILE", &format!("{at}/ca.crt"));
    trusting().with("DATABASE_URL", &by_address).sh(SERVE).exits(3).says("certificate");
    Upload::small("shop:1.0").send(&Registry::start_as(trusting(), &[])).is(201);
}

struct PgBouncer {
    process: Child,
    _folder: tempfile::TempDir,
}

impl PgBouncer {
    /// Also gives the URL that leads through it. Few connections make clients change theirs often.
    fn before(url: &str, mode: &str, connections: usize) -> (Self, String) {
        let (folder, port, mut url) =
            (unprivileged_folder(), free_port(), url::Url::parse(url).unwrap());
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = any\npool_mode = {mode}\ndefault_pool_size = {connections}\nserver_round_robin = 1\n",
            url.port().unwrap()
        );
        let file = folder.path().join("pgbouncer.ini");
        std::fs::write(&file, settings).unwrap();
        let debian = Some(Path::new("/usr/sbin/pgbouncer")).filter(|path| path.exists());
        let mut command = as_owner(debian.unwrap_or(Path::new("pgbouncer")), folder.path());
        let process = command.arg(file).stderr(Stdio::null()).spawn();
        let process = process.expect("PgBouncer is not installed; `scripts/test` installs it");
        let bouncer = Self { process, _folder: folder };
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        url.set_port(Some(port)).unwrap();
        (bouncer, url.into())
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
fn it_works_through_pgbouncer_in_each_mode() {
    for (mode, connections) in [("transaction", 4), ("session", 40)] {
        let (_bouncer, url) =
            PgBouncer::before(&Postgres::shared().create_database(), mode, connections);
        let storage = Storage::on(Some(url));
        let servers = [storage.serve(), storage.serve()];
        servers[0].admin().run(&["publish", &example("")]).ok();
        std::thread::scope(|scope| {
            for client in 0..6 {
                let (own, other) = (&servers[client % 2], &servers[1 - client % 2]);
                scope.spawn(move || {
                    for number in 0..5 {
                        let upload = Upload::small(&format!("c{client}.n{number}:1.0"));
                        upload.send(own).is(201);
                        assert!(upload.is_on(other));
                        other.get(&format!("/api/v1/search?q=page+{number}")).is(200);
                    }
                });
            }
        });
        assert_eq!(storage.verified_releases(), 34);
        storage.operator().sh("admin export backup").ok();
    }
}
