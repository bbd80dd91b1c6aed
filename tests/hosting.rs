//! Static registries: a folder that any web server can host.

mod community;
mod folder;
mod reading;
mod releasing;
mod results;
mod untrusted;
mod workflow;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::support::{Ran, User};

/// The registry's folder, within its owner's working folder and on the web.
const FOLDER: &str = "www/some/tosca";

/// Python's file server, with a folder whose owner publishes to it.
struct Site {
    owner: User,
    /// Of the registry.
    url: String,
    server: Child,
}

impl Site {
    fn start() -> Self {
        let owner = User::new();
        owner.write("www/index.html", "Another site.");
        let mut command = Command::new("python3");
        command.args(["-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]);
        command.current_dir(owner.path("www")).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut server, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let port = line.split_once(" port ").unwrap().1.split(' ').next().unwrap();
        Self { url: format!("http://127.0.0.1:{port}/some/tosca"), owner, server }
    }

    fn publish(&self, arguments: &[&str]) -> Ran {
        self.owner
            .run(&[&["publish", "--to", FOLDER, "--public-url", &self.url], arguments].concat())
    }

    fn visitor(&self) -> User {
        User::new().with("TOSCAPKG_REGISTRY", &self.url)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// Each file below a folder, by its path there.
type Files = BTreeMap<String, Vec<u8>>;

fn files(folder: &Path) -> Files {
    let (mut found, mut pending) = (Files::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if let Ok(bytes) = std::fs::read(&path) {
            found.insert(path.strip_prefix(folder).unwrap().display().to_string(), bytes);
        }
    }
    found
}

/// Publishes to `public`, for a test that needs no web server.
fn publish(user: &User, arguments: &str) -> Ran {
    user.sh(&format!("publish {arguments} --to public --public-url https://tosca.example.com/r"))
}

fn importing(id: &str) -> String {
    format!("imports:\n- {{profile: '{id}', namespace: other}}\n")
}
