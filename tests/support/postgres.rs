//! A throwaway Postgres cluster on loopback.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::user::Ran;

/// Postgres refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: PathBuf,
    port: u16,
    /// Stops and removes the cluster when its input closes, which happens however the tests end.
    keeper: Child,
    databases: AtomicUsize,
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Debian keeps the server's programs off the PATH.
fn program(name: &str) -> PathBuf {
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    let folders: Vec<PathBuf> = debian
        .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()))
        .collect();
    let folder = folders.into_iter().find(|folder| folder.join("initdb").exists());
    folder.expect("Postgres is not installed; `scripts/test` installs it").join(name)
}

/// Runs as the owner of `folder`.
pub fn as_owner(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    if folder.metadata().unwrap().uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir("/");
    command
}

/// A private folder whose owner is not root.
pub fn unprivileged_folder() -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("toscapkg-postgres-").tempdir().unwrap();
    if folder.path().metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o700)).unwrap();
    folder
}

/// Writes a new authority's `ca.crt` to `folder`, and its `public.crt` and `private.key` for `localhost`.
pub fn make_certificates(folder: &Path) {
    let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let script = format!(
        "{request} -subj /CN=tests -keyout ca.key -out ca.crt &&
         {request} -subj /CN=localhost -keyout private.key -out public.crt -CA ca.crt -CAkey ca.key \
           -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    );
    Ran::of(as_owner(Path::new("sh"), folder).current_dir(folder).args(["-c", &script])).ok();
}

impl Postgres {
    /// The one that tests share, each with a database of its own.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> =
            LazyLock::new(|| Postgres::start("-c fsync=off -c max_connections=400"));
        &SHARED
    }

    pub fn start(settings: &str) -> Self {
        let folder = unprivileged_folder().keep();
        Ran::of(
            as_owner(&program("initdb"), &folder)
                .args(["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"])
                .arg(&folder),
        )
        .ok();
        let port = free_port();
        let script = r#""$0" -D "$1" -l "$1/log" -o "$2" -w start >/dev/null; echo $?; read -r _; "$0" -D "$1" -m immediate stop >/dev/null; rm -rf "$1""#;
        let options = format!("-p {port} -h 127.0.0.1 -c unix_socket_directories= {settings}");
        let mut command = as_owner(Path::new("sh"), &folder);
        command
            .args(["-c", script])
            .arg(program("pg_ctl"))
            .arg(&folder)
            .arg(options)
            .process_group(0);
        let mut keeper = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut status = String::new();
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut status).unwrap();
        // If it did not start, whatever answers on that port is someone else's.
        assert_eq!(status, "0\n", "{:?}", std::fs::read_to_string(folder.join("log")));
        Self { folder, port, keeper, databases: AtomicUsize::new(0) }
    }

    /// Runs `pg_ctl`, and waits for it to take effect.
    pub fn control(&self, arguments: &[&str]) {
        let mut command = as_owner(&program("pg_ctl"), &self.folder);
        Ran::of(
            command
                .arg("-D")
                .arg(&self.folder)
                .arg("-l")
                .arg(self.folder.join("log"))
                .arg("-w")
                .args(arguments),
        )
        .ok();
    }

    /// The URL of a new, empty database.
    pub fn create_database(&self) -> String {
        self.create_database_with("")
    }

    /// `options` follow `CREATE DATABASE name`.
    pub fn create_database_with(&self, options: &str) -> String {
        let name = format!("test{}", self.databases.fetch_add(1, Ordering::Relaxed));
        let server = format!("postgres://postgres@127.0.0.1:{}", self.port);
        assert!(self.folder.join("postmaster.pid").exists(), "Postgres did not start");
        sql(&format!("{server}/postgres"), &format!("CREATE DATABASE {name} {options}"));
        format!("{server}/{name}")
    }
}

pub fn sql(url: &str, statement: &str) -> String {
    Ran::of(Command::new(program("psql")).args([url, "-XAt", "-c", statement])).ok().stdout
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.keeper.stdin.take());
        self.keeper.wait().ok();
    }
}
