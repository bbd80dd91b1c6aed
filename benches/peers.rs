//! nginx and CNCF Distribution, each on a port of loopback, and the clients Helm and ORAS.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use package::Digest;
use serde_json::json;

use crate::load::{self, MANIFEST_TYPE};
use crate::support::User;
use crate::support::postgres::free_port;

pub struct Peer {
    pub url: String,
    process: Child,
}

impl Peer {
    fn start(command: &mut Command, port: u16) -> Self {
        let process = command.env_clear().stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let process = process.expect("a peer is not installed; `scripts/bench` installs it");
        let peer = Self { url: format!("http://127.0.0.1:{port}"), process };
        let deadline = Instant::now() + Duration::from_secs(30);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "{command:?} did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        peer
    }

    /// Serves the folder `www`, and `FILE.gz` for `FILE` to those who accept gzip.
    pub fn nginx(owner: &User) -> Self {
        let port = free_port();
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let folders = folders.map(|name| format!("{name}_temp_path {name};")).concat();
        // `user` counts only for root, whose workers could not otherwise read the folder.
        let config = format!(
            "daemon off; user root; worker_processes auto; pid nginx.pid; events {{}}
            http {{
                access_log off; keepalive_requests 100000000; open_file_cache max=100; {folders}
                server {{ listen 127.0.0.1:{port}; root www; gzip_static on; gzip_vary on; }}
            }}"
        );
        owner.write("nginx.conf", config);
        let mut command = Command::new(program("nginx"));
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(owner.path(""));
        Self::start(&mut command, port)
    }

    /// Keeps its data in the folder `images`.
    pub fn distribution(owner: &User) -> Self {
        let port = free_port();
        let config = json!({
            "version": "0.1",
            "log": {"level": "error", "accesslog": {"disabled": true}},
            "storage": {
                "filesystem": {"rootdirectory": owner.path("images")},
                "cache": {"blobdescriptor": "inmemory"},
            },
            "http": {"addr": format!("127.0.0.1:{port}")},
        });
        owner.write("distribution.yml", config.to_string());
        let mut command = Command::new(program("docker-registry"));
        Self::start(command.arg("serve").arg(owner.path("distribution.yml")), port)
    }

    pub fn manifest_url(&self, name: &str) -> String {
        format!("{}/v2/{name}/manifests/1.0", self.url)
    }

    /// Pushes an OCI artifact in the fewest requests: the CSAR is its only blob.
    pub fn push(&self, agent: &ureq::Agent, name: &str, csar: &[u8]) {
        let url = format!("{}/v2/{name}/blobs/uploads/", self.url);
        let started = agent.post(&url).send_empty().unwrap();
        let location = started.headers()["location"].to_str().unwrap();
        let url = format!("{location}&digest=sha256:{}", Digest::of(csar).hex());
        load::body(&url, agent.put(&url).send(csar));
        let url = self.manifest_url(name);
        load::body(&url, agent.put(&url).content_type(MANIFEST_TYPE).send(manifest(csar)));
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // nginx ends its workers only when it is asked to end.
        Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status().ok();
        self.process.wait().ok();
    }
}

/// Looked up here, since a peer starts with no environment.
fn program(name: &str) -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join(name));
    candidates.find(|program| program.exists()).unwrap_or_else(|| name.into())
}

/// `line` is Helm or ORAS with its arguments. The user's working folder is its home.
pub fn tool(user: &User, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(program(words.next().unwrap()));
    command.args(words).current_dir(user.path("")).env_clear().env("HOME", user.path(""));
    command
}

/// The text of a `Chart.yaml`.
pub fn chart(name: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
}

fn manifest(csar: &[u8]) -> String {
    let digest = format!("sha256:{}", Digest::of(csar).hex());
    let blob = json!({"mediaType": "application/zip", "digest": digest, "size": csar.len()});
    json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": blob, "layers": [blob]})
        .to_string()
}

/// Writes what a push would leave for serving the manifest. Pushing thousands would take minutes.
pub fn store_manifest(owner: &User, name: &str, csar: &[u8]) {
    let manifest = manifest(csar);
    let (root, hash) = ("images/docker/registry/v2", Digest::of(&manifest).hex());
    owner.write(&format!("{root}/blobs/sha256/{}/{hash}/data", &hash[..2]), manifest);
    for link in [&format!("revisions/sha256/{hash}"), "tags/1.0/current"] {
        let path = format!("{root}/repositories/{name}/_manifests/{link}/link");
        owner.write(&path, format!("sha256:{hash}"));
    }
}
