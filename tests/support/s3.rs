//! A throwaway MinIO on loopback, with one bucket.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::User;
use super::postgres::free_port;
use super::registry::request;
use super::storage::eventually;

pub const USER: &str = "tests";
pub const PASSWORD: &str = "only-for-tests";

pub struct S3 {
    pub url: String,
    process: Child,
    _folder: tempfile::TempDir,
}

fn program() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::iter::once(super::repository().join("target/tools/s3/bin"))
        .chain(std::env::split_paths(&path));
    let found = folders.map(|folder| folder.join("minio")).find(|program| program.exists());
    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "MinIO is not installed");
        super::say_skipped("no MinIO, which `scripts/install-s3` installs");
    }
    found
}

impl S3 {
    pub fn start() -> Option<Self> {
        Self::start_with(None)
    }

    /// With TLS, if it is given a folder of `certificates`.
    pub fn start_with(certificates: Option<&std::path::Path>) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        // MinIO takes each folder of its drive for a bucket.
        std::fs::create_dir_all(folder.path().join("drive/bucket")).unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let process = Command::new(program()?)
            .args(["server", "drive", "--quiet", "--address", &address])
            .args(certificates.iter().flat_map(|path| ["--certs-dir".as_ref(), path.as_os_str()]))
            .current_dir(&folder)
            .env_clear()
            .env("HOME", folder.path())
            .envs([
                ("MINIO_ROOT_USER", USER),
                ("MINIO_ROOT_PASSWORD", PASSWORD),
                ("MINIO_BROWSER", "off"),
                ("MINIO_UPDATE", "off"),
            ])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        if certificates.is_some() {
            eventually(|| std::net::TcpStream::connect(&address).is_ok());
            let url = format!("https://{}", address.replace("127.0.0.1", "localhost"));
            return Some(Self { url, process, _folder: folder });
        }
        let s3 = Self { url: format!("http://{address}"), process, _folder: folder };
        let health = format!("{}/minio/health/cluster", s3.url);
        eventually(|| request("GET", &health, &[], &[]).is_ok_and(|answer| answer.status == 200));
        Some(s3)
    }

    /// With the keys spelled out, so that the client looks nowhere else for them.
    pub fn configure(&self, operator: User) -> User {
        operator
            .with("TOSCAPKG_PACKAGES_URL", "s3://bucket/registry")
            .with("AWS_ENDPOINT", &self.url)
            .with("AWS_ALLOW_HTTP", "true")
            .with("AWS_ACCESS_KEY_ID", USER)
            .with("AWS_SECRET_ACCESS_KEY", PASSWORD)
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
