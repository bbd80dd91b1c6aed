//! Takes one registry and one user through every command, route and kind of page.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::load;
use crate::measure::seconds;
use crate::shapes::Shape;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::{self, Registry, User};

const PATIENCE: Duration = Duration::from_secs(60);

/// In order. `#` is the run's number, so that each writes to a new place. [`Tour::word`] fills in the rest.
const COMMANDS: &str = "\
check tree --offline
build tree/subject -I tree --processor demo --out dist#
verify dist0/subject-1.0.csar
split tree/subject -I tree --processor demo --out split#
diff tree/subject next -I tree
doc tree/subject -I tree --processor demo --out site#
login REGISTRY
publish tree --processor demo
publish next --processor demo --dry-run
publish next --processor demo
link subject:1.0 --processor demo --layout tree --out tree#
link subject:1.0 --processor demo --layout csars --out csars#
link subject:1.0 --processor demo --layout flat --out flat#
init bundle# --implements subject:1.0 --processor other
diff subject:1.0 subject:1.1
which demo://subject:1.0/total
info subject
search top
mirror subject --to mirror#
mirror --from mirror0 --to OTHER_REGISTRY
deprecate subject superseded#
deprecate subject --undo
yank subject:1.1
yank subject:1.1 --undo
key new --out key#
key show
key add key#.pub
key list
key pin elsewhere key#.pub
key revoke key#.pub --compromised
key rotate
admin account add account#
admin account list
admin grant account0 --prefix granted#
admin token create account0
admin token list
admin token revoke NEW_TOKEN
admin audit
admin fsck
admin export export#
admin import export0 --data import# --database-url NEW_DATABASE
admin recover
completions bash
serve";

const ROUTES: &str = "\
/api/v1/resolve?profile=subject:1.0&processor=demo
/api/v1/resolve?profile=subject
/packages/subject/1.0.csar
/import/demo/subject/1.0/profile.yaml
/import/demo/subject.demo/1.0/run.sh
/flat/demo/subject/1.0.yaml
/api/v1/which?reference=total
/api/v1/profiles/subject
/api/v1/profiles/subject/1.0
/api/v1/profiles/subject/1.0/node_types/Top
/api/v1/search?q=top
/api/v1/me
/api/v1/keys
/api/v1/keys/chain?fingerprint=OWN_KEY
/api/v1/admin/accounts
/api/v1/admin/tokens
/api/v1/admin/audit
/api/v1/openapi.json
/healthz
/readyz
/metrics
/
/api
/search?q=top
/profiles
/profiles/subject
/profiles/subject/1.0
/profiles/subject/1.0/node_types
/profiles/subject/1.0/node_types/Top
/profiles/subject/1.0/functions/total
/profiles/subject/1.0/relationships
/profiles/subject/1.0/portability
/profiles/subject/1.0/files
/profiles/subject/1.0/source/profile.yaml
/profiles/subject/1.0/versions
/profiles/subject/1.0/dependents
/profiles/subject/1.1/changes/1.0
/profiles/subject.demo/1.0";

pub struct Cost {
    /// Of a first and a second run.
    pub seconds: [f64; 2],
    /// Of the first run.
    pub queries: usize,
}

/// The error says why a run failed.
pub type Outcome = Result<Cost, String>;

pub fn steps() -> impl Iterator<Item = &'static str> {
    COMMANDS.lines().chain(ROUTES.lines())
}

/// One outcome for each of the [`steps`].
pub fn measure(shape: Shape, size: usize) -> Vec<Outcome> {
    let database = support::counting_database();
    let registry = support::serve(&database, &[]);
    let other = support::serve(&support::counting_database(), &[]);
    let data = registry.operator.path("data").display().to_string();
    let user = registry.admin().with("DATABASE_URL", &database).with("TOSCAPKG_DATA", &data);
    let user = user.with("TOSCAPKG_TO_TOKEN", ADMIN_TOKEN);
    shape.write(&user, size);
    user.sh("key new").ok();
    let mut tour = Tour { database, registry, other, user };
    steps().map(|step| tour.twice(step)).collect()
}

struct Tour {
    database: String,
    registry: Registry,
    /// Starts empty, and is mirrored to.
    other: Registry,
    user: User,
}

impl Tour {
    /// The first run has an empty download cache and a server that has just started.
    fn twice(&mut self, step: &str) -> Outcome {
        self.registry.restart(&[]);
        std::fs::remove_dir_all(self.user.home().join("cache")).ok();
        let [first, second] = [0, 1].map(|run| self.fill(step, run));
        support::take_query_count(&self.database);
        let cold = self.run(&first)?;
        let queries = support::take_query_count(&self.database);
        Ok(Cost { seconds: [cold, self.run(&second)?], queries })
    }

    fn fill(&self, step: &str, run: usize) -> String {
        let step = step.replace('#', &run.to_string());
        match step.rsplit_once([' ', '=']) {
            Some((_, last)) => format!("{}{}", &step[..step.len() - last.len()], self.word(last)),
            None => step,
        }
    }

    fn word(&self, word: &str) -> String {
        let field = |line: &str, key: &str| {
            let json = self.user.sh(&format!("{line} --format json")).ok().json();
            json[key].as_str().unwrap().to_owned()
        };
        match word {
            "REGISTRY" => self.registry.url.clone(),
            "OTHER_REGISTRY" => self.other.url.clone(),
            "NEW_DATABASE" => support::counting_database(),
            "NEW_TOKEN" => field("admin token create account0", "id"),
            "OWN_KEY" => tosca::path::url_encode_segment(&field("key show", "fingerprint")),
            _ => word.to_owned(),
        }
    }

    fn run(&mut self, step: &str) -> Result<f64, String> {
        if step == "serve" {
            Ok(seconds(|| self.registry.restart(&[])))
        } else if step.starts_with('/') {
            self.get(step)
        } else {
            time_command(self.user.command(&step.split(' ').collect::<Vec<_>>()))
        }
    }

    fn get(&self, path: &str) -> Result<f64, String> {
        let (url, token) =
            (format!("{}{path}", self.registry.url), format!("Bearer {ADMIN_TOKEN}"));
        let is_guarded = ["/me", "/keys", "/admin/"].iter().any(|part| path.contains(part));
        let mut request = load::agent().get(&url).config().max_redirects(0).build();
        if is_guarded {
            request = request.header("authorization", token);
        }
        let start = Instant::now();
        let mut reply = request.call().map_err(|error| error.to_string())?;
        // Keeping a large body would take longer than receiving it.
        std::io::copy(&mut reply.body_mut().as_reader(), &mut std::io::sink())
            .map_err(|error| error.to_string())?;
        match reply.status().as_u16() {
            200..400 => Ok(start.elapsed().as_secs_f64()),
            status => Err(format!("status {status}")),
        }
    }
}

fn time_command(mut command: Command) -> Result<f64, String> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (stderr, (sender, ended)) = (child.stderr.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || sender.send(std::io::read_to_string(stderr).unwrap_or_default()));
    let said = ended.recv_timeout(PATIENCE).inspect_err(|_| drop(child.kill()));
    match (child.wait().unwrap().success(), said) {
        (true, _) => Ok(start.elapsed().as_secs_f64()),
        (_, Ok(said)) => {
            Err(said.lines().find(|line| line.starts_with("error")).unwrap_or("failed").to_owned())
        }
        (_, Err(_)) => Err(format!("stopped after {PATIENCE:?}")),
    }
}
