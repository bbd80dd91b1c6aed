//! A running `toscapkg serve`, on either database.

use std::fs::File;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{self, HeaderMap};

use super::User;
use super::postgres::Postgres;

pub const ADMIN_TOKEN: &str = "the-first-admin-token";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

/// Makes two tests of each `fn name(engine: Engine)`, one for each database.
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name($crate::support::Engine::Sqlite);
            }

            #[test]
            fn postgres() {
                super::$name($crate::support::Engine::Postgres);
            }
        }
    )*};
}
pub(crate) use on_both;

pub struct Registry {
    /// Where it listens, whatever its public URL is.
    pub url: String,
    /// Runs the server. Its working folder has `data`.
    pub operator: User,
    pub process: Child,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Engine {
    /// Someone whose `serve` uses a new, empty database of this kind.
    pub fn operator(self) -> User {
        let user =
            User::new().with("TOSCAPKG_ADMIN_TOKEN", ADMIN_TOKEN).with("TOSCAPKG_DATA", "data");
        if self == Self::Postgres {
            user.with("DATABASE_URL", &Postgres::shared().create_database())
        } else {
            user
        }
    }
}

impl Registry {
    pub fn start(engine: Engine) -> Self {
        Self::start_as(engine.operator(), &[])
    }

    pub fn start_as(operator: User, arguments: &[&str]) -> Self {
        let (process, url) = launch(&operator, "127.0.0.1:0", arguments);
        Self { url, operator, process }
    }

    /// Kills it at once, as a crash would.
    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().unwrap();
    }

    /// On the same address and data.
    pub fn restart(&mut self, arguments: &[&str]) {
        self.kill();
        self.process = launch(&self.operator, self.url.trim_start_matches("http://"), arguments).0;
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// In MiB. `field` is such as `VmRSS` for now, or `VmHWM` for the peak. Only Linux tells.
    pub fn memory(&self, field: &str) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).ok()?;
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        Some(line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0)
    }

    /// The value of a line of `/metrics`.
    pub fn metric(&self, name: &str) -> u64 {
        let text = self.get("/metrics").text();
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap().parse().unwrap()
    }

    /// Until it ends by itself.
    pub fn wait(&mut self) -> std::process::ExitStatus {
        self.process.wait().unwrap()
    }

    pub fn log(&self) -> String {
        self.operator.read("serve.log")
    }

    /// Someone who knows the registry, and has no token.
    pub fn visitor(&self) -> User {
        User::new().with("TOSCAPKG_REGISTRY", &self.url)
    }

    pub fn admin(&self) -> User {
        self.visitor().with("TOSCAPKG_TOKEN", ADMIN_TOKEN)
    }

    /// A new account with a publish token and a registered key. `grants` is such as `--prefix com.acme`.
    pub fn publisher(&self, account: &str, grants: &str) -> User {
        self.admin().sh(&format!("admin account add {account} {grants}")).ok();
        let user = self.visitor().with("TOSCAPKG_TOKEN", &self.token(account));
        user.sh("key new").ok();
        user.sh("key add").ok();
        user
    }

    /// `arguments` are those of `admin token create`.
    pub fn token(&self, arguments: &str) -> String {
        self.admin().sh(&format!("admin token create {arguments}")).ok().stdout.trim().to_owned()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path, &[], &[])
    }

    /// `path` may also be a whole URL.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Answer {
        let url =
            if path.starts_with("http") { path.to_owned() } else { format!("{}{path}", self.url) };
        request(method, &url, headers, body)
            .unwrap_or_else(|error| panic!("{method} {url}: {error}\n{}", self.log()))
    }

    /// As the admin.
    pub fn put(&self, path: &str, body: &[u8]) -> Answer {
        self.request("PUT", path, &[("authorization", &format!("Bearer {ADMIN_TOKEN}"))], body)
    }
}

pub fn request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Result<Answer, ureq::Error> {
    let agent = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .build()
        .new_agent();
    let request = headers
        .iter()
        .fold(http::Request::builder().method(method).uri(url), |request, (name, value)| {
            request.header(*name, *value)
        });
    let (head, mut body) = if body.is_empty() {
        agent.run(request.body(())?)
    } else {
        agent.run(request.body(body)?)
    }?
    .into_parts();
    Ok(Answer {
        status: head.status.as_u16(),
        headers: head.headers,
        body: body.with_config().limit(1 << 30).read_to_vec()?,
    })
}

fn launch(operator: &User, listen: &str, arguments: &[&str]) -> (Child, String) {
    let log = File::create(operator.path("serve.log")).unwrap();
    let mut command = operator.command(&["serve", "--listen", listen]);
    let mut process =
        command.args(arguments).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        let log = operator.read("serve.log");
        if let Some((url, _)) =
            log.split_once("Listening on ").and_then(|(_, rest)| rest.split_once('\n'))
        {
            return (process, url.to_owned());
        }
        if process.try_wait().unwrap().is_some() || Instant::now() > deadline {
            process.kill().ok();
            panic!(
                "the server did not start ({:?}):\n{}",
                process.wait(),
                operator.read("serve.log")
            );
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("{error} in {}", self.text()))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "expected `{text}` in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "did not expect `{text}` in:\n{}", self.text());
        self
    }
}
