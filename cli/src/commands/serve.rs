use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use server::{Config, Server, StartError, Storage};
use workspace::{Address, Client, Home};

use super::publish::Publish;
use crate::failure::{Failure, Outcome};
use crate::options::{self, Global, Imports, Splitting};
use crate::output;

pub const USUAL_ADDRESS: &str = "127.0.0.1:8750";
const ADMIN_TOKEN: &str = "TOSCAPKG_ADMIN_TOKEN";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg serve --publish examples
  toscapkg serve --listen 0.0.0.0:8750 --database-url postgres://db/toscapkg --public-url https://tosca.example.com

TOSCAPKG_ADMIN_TOKEN sets the first admin's token. Without it, a first start logs you in as that admin.")]
pub struct Serve {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, env = "TOSCAPKG_LISTEN", value_name = "ADDR", default_value = USUAL_ADDRESS)]
    listen: String,
    #[command(flatten)]
    storage: StorageOptions,
    /// The URL that users reach it at, which may have a sub-path [default: the listen address]
    #[arg(long, env = "TOSCAPKG_PUBLIC_URL", value_name = "URL", value_parser = Address::of_url)]
    public_url: Option<Address>,
    /// Require a token for reading too
    #[arg(long, env = "TOSCAPKG_PRIVATE", value_parser = clap::builder::FalseyValueParser::new())]
    private: bool,
    /// Publish this profile or tree once the registry is up, as `publish --skip-existing` does
    #[arg(long, value_name = "PATH")]
    publish: Vec<PathBuf>,
    #[command(flatten)]
    splitting: Splitting,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    imports: Imports,
}

#[derive(clap::Args)]
pub struct StorageOptions {
    /// The folder for the packages and the SQLite database [default: TOSCAPKG_HOME/registry]
    #[arg(long, env = "TOSCAPKG_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Use this Postgres database in place of SQLite
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// Keep the packages in S3, as s3://BUCKET/PREFIX; AWS_* variables and AWS_PROFILE's keys apply
    #[arg(long, env = "TOSCAPKG_PACKAGES_URL", value_name = "URL")]
    packages_url: Option<url::Url>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
struct Tuning {
    /// The memory for all caches together
    #[arg(long, env = "TOSCAPKG_CACHE_SIZE", value_name = "SIZE", value_parser = options::size, default_value = "256MiB")]
    cache_size: u64,
    /// How many uploads one account may have under way
    #[arg(long, env = "TOSCAPKG_MAX_UPLOADS", value_name = "N", default_value = "4")]
    max_uploads: NonZeroU32,
    /// Publishes for each minute and account; admins have no limit
    #[arg(long, env = "TOSCAPKG_PUBLISH_RATE", value_name = "N", default_value = "600")]
    publish_rate: NonZeroU32,
    /// Wrong tokens for each minute and client address
    #[arg(long, env = "TOSCAPKG_LOGIN_RATE", value_name = "N", default_value = "20")]
    login_rate: NonZeroU32,
    /// Seconds for a reply, or for a pause in an upload or download; four times that for a request's head
    #[arg(long, env = "TOSCAPKG_TIMEOUT", value_name = "SECONDS", default_value = "30")]
    timeout: NonZeroU32,
    /// Take the client's address from the last entry of X-Forwarded-For
    #[arg(long, env = "TOSCAPKG_BEHIND_PROXY", value_parser = clap::builder::FalseyValueParser::new())]
    behind_proxy: bool,
    /// Also log the requests that the cache answers
    #[arg(long, env = "TOSCAPKG_ACCESS_LOG", value_parser = clap::builder::FalseyValueParser::new())]
    access_log: bool,
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Self {
        Self::environment(error.to_string())
    }
}

impl StorageOptions {
    pub fn storage(&self) -> Outcome<Storage> {
        let data = self
            .data
            .clone()
            .map_or_else(|| Home::locate().map(|home| home.path("registry")), Ok)?;
        Ok(Storage {
            data,
            database_url: self.database_url.clone().filter(|url| !url.is_empty()),
            packages_url: self.packages_url.clone(),
        })
    }
}

pub fn runtime() -> Outcome<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(8 << 20)
        .max_blocking_threads(32)
        .build();
    runtime.map_err(|error| Failure::environment(format!("cannot start threads: {error}")))
}

impl Serve {
    pub fn run(self, global: &Global) -> Outcome {
        if let Some(missing) = self.publish.iter().find(|path| !path.exists()) {
            return Err(Failure::usage(format!(
                "`--publish {}`: there is no such file or folder",
                missing.display()
            )));
        }
        let runtime = runtime()?;
        let in_use = |error| {
            Failure::environment(format!("cannot listen on {}: {error}", self.listen))
                .hint("choose another address with `--listen`")
        };
        let listener =
            runtime.block_on(tokio::net::TcpListener::bind(&self.listen)).map_err(in_use)?;
        let mut address = listener.local_addr().map_err(in_use)?;
        let server = runtime.block_on(Server::open(self.config()?, address))?;
        name_storage(&self.storage.storage()?);
        if address.ip().is_unspecified() {
            address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
            if self.public_url.is_none() {
                output::warning(format_args!(
                    "without `--public-url`, every link and import will point to {}",
                    server.url()
                ));
            }
        }
        let local: Address = format!("http://{address}").parse().map_err(Failure::environment)?;
        let token = runtime.block_on(log_in(&server, &local))?;
        let stop = runtime
            .block_on(async { stop_signal() })
            .map_err(|error| Failure::environment(format!("cannot listen for signals: {error}")))?;
        // The requests of `--publish` would bury its own report.
        if self.publish.is_empty() {
            start_log();
        }
        let serving = runtime.spawn(server.clone().run(listener, stop));
        if !self.publish.is_empty() {
            const AN_HOUR: u32 = 3600;
            let token =
                token.map_or_else(|| runtime.block_on(server.operator_token(Some(AN_HOUR))), Ok)?;
            let mut publish = Publish::default();
            (publish.packages.paths, publish.packages.splitting, publish.packages.imports) =
                (self.publish.clone(), self.splitting, self.imports);
            // The data folder may have an earlier state of the same versions.
            publish.skip_existing = true;
            // What did get published is still worth serving.
            publish
                .run_with(global, &Client::new(local.clone(), Some(token)))
                .unwrap_or_else(|failure| failure.print());
            start_log();
        }
        announce(&local, server.url(), &self.publish);
        runtime
            .block_on(serving)
            .map_err(|error| Failure::environment(format!("the server stopped: {error}")))
    }

    fn config(&self) -> Outcome<Config> {
        let tuning = &self.tuning;
        Ok(Config {
            storage: self.storage.storage()?,
            public_url: self.public_url.as_ref().map(|address| address.url().clone()),
            private: self.private,
            limits: self.imports.limits.limits(),
            cache_bytes: tuning.cache_size,
            concurrent_uploads: tuning.max_uploads,
            publishes_per_minute: tuning.publish_rate,
            failed_logins_per_minute: tuning.login_rate,
            timeout: Duration::from_secs(tuning.timeout.get().into()),
            behind_proxy: tuning.behind_proxy,
            access_log: tuning.access_log,
        })
    }
}

/// Sees to the first admin, and gives a token that is valid here if one is at hand.
async fn log_in(server: &Server, local: &Address) -> Outcome<Option<String>> {
    if let Some(chosen) = std::env::var(ADMIN_TOKEN)
        .ok()
        .map(|token| token.trim().to_owned())
        .filter(|token| !token.is_empty())
    {
        server.bootstrap(Some(&chosen)).await?;
        let is_valid = server.accepts(&chosen).await?;
        if !is_valid {
            output::warning(format_args!(
                "{ADMIN_TOKEN} sets only the first admin's token, and this registry has its admin already"
            ));
        }
        return Ok(is_valid.then_some(chosen));
    }
    let home = Home::locate()?;
    let stored = home.credentials()?;
    if let Some(token) = server.bootstrap(None).await? {
        let path = home
            .log_in(local, &token)
            .map_err(|failure| failure.hint("`toscapkg admin recover` makes a new admin token"))?;
        output::status(
            "Created",
            format_args!(
                "the account admin; you are logged in, with the token in {}",
                path.display()
            ),
        );
        return Ok(Some(token));
    }
    // The same registry may come back on another port, and the login follows it.
    for (url, token) in stored
        .tokens
        .iter()
        .filter(|(url, _)| url.parse::<Address>().is_ok_and(|address| address.is_loopback()))
    {
        if server.accepts(token).await? {
            if *url != local.to_string() {
                home.log_in(local, token)?;
            }
            return Ok(Some(token.clone()));
        }
    }
    Ok(None)
}

/// A forgotten `--database-url` or `--data` would otherwise go unseen. URLs may hold passwords.
fn name_storage(storage: &Storage) {
    let folder = storage.data.display();
    let database = match &storage.database_url {
        Some(url) if url.starts_with("postgres") => "Postgres",
        _ => "SQLite",
    };
    let packages = match &storage.packages_url {
        Some(_) => "at `--packages-url`".to_owned(),
        None => format!("in {folder}"),
    };
    output::status("Using", format_args!("{database}, with the packages {packages}"));
}

fn announce(local: &Address, url: &str, published: &[PathBuf]) {
    output::status("Listening", format_args!("on {local}"));
    let program =
        if std::env::var_os("CARGO").is_some() { "cargo run --release --" } else { "toscapkg" };
    output::line(format_args!("\nOpen {url}/ in a browser. In another terminal, try:"));
    match published
        .iter()
        .map(|path| path.join("service/service.yaml"))
        .find(|template| template.exists())
    {
        Some(template) => output::line(format_args!(
            "  {program} link {} --processor ubicity --out linked",
            template.display()
        )),
        None => output::line(format_args!(
            "  {program} init com.example.shop\n  {program} publish com.example.shop"
        )),
    }
    output::line("");
}

/// Plain lines for a person at a terminal, and JSON for anything else.
fn start_log() {
    let log = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    if std::io::stderr().is_terminal() {
        log.try_init()
    } else {
        log.json().flatten_event(true).try_init()
    }
    .ok();
}

fn stop_signal() -> std::io::Result<impl Future<Output = ()> + use<>> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) =
        (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
