//! Takes one registry and one user through every command, route and kind of page.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::editing::editor::{Editor, position};
use crate::load;
use crate::measure::seconds;
use crate::shapes::Shape;
use crate::steps::steps;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::{self, Ran, Registry, User};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Cost {
    /// Of a first and a second run.
    pub seconds: [f64; 2],
    /// Of the first run.
    pub queries: usize,
}

/// The error says why a run failed.
pub type Outcome = Result<Cost, String>;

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
    for line in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm All"] {
        Ran::of(Command::new("git").args(line.split(' ')).current_dir(user.path("tree"))).ok();
    }
    let mut tour = Tour { database, registry, other, user, editor: None };
    steps(shape.subject()).map(|step| tour.twice(step)).collect()
}

struct Tour {
    database: String,
    registry: Registry,
    /// Starts empty, and is mirrored to.
    other: Registry,
    user: User,
    /// It lasts for the two runs of a step.
    editor: Option<Editor>,
}

impl Tour {
    /// The first run has an empty download cache and a server that has just started. An editor's
    /// includes starting the language server and opening the file.
    fn twice(&mut self, step: &str) -> Outcome {
        self.registry.restart(&[]);
        self.editor = None;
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
            "OWN_KEY" => field("key show", "fingerprint"),
            "OWN_KEY_IN_URL" => tosca::path::url_encode_segment(&self.word("OWN_KEY")),
            _ => word.to_owned(),
        }
    }

    fn run(&mut self, step: &str) -> Result<f64, String> {
        if step == "serve" {
            Ok(seconds(|| self.registry.restart(&[])))
        } else if step.starts_with('/') {
            self.get(step)
        } else if let Some((folder, method)) =
            step.strip_prefix("lsp ").and_then(|it| it.split_once(' '))
        {
            self.edit(folder, method)
        } else {
            let words = Vec::from_iter(step.trim_start_matches('!').split(' '));
            time_command(self.user.command(&words), step.starts_with('!'))
        }
    }

    /// The cursor is on the parent of `Heir`.
    fn edit(&mut self, folder: &str, method: &str) -> Result<f64, String> {
        let file = if folder == "tree" { "subject/main.yaml" } else { "main.yaml" };
        let text = self.user.read(&format!("{folder}/{file}"));
        let lead = "Heir: {derived_from: T";
        let (cursor, end) = (text.find(lead).unwrap() + lead.len(), position(&text, text.len()));
        let start = Instant::now();
        let editor = self.editor.get_or_insert_with(|| {
            let options = ["--offline", "-I", "tree"];
            let mut editor = Editor::start_in(&self.user, &self.user.path(folder), &options);
            editor.check(file, &text);
            editor
        });
        if method == "textDocument/didChange" {
            let version = editor.replace(file, text.len()..text.len(), "\n");
            editor.wait(file, |published| published["version"] == version);
        } else {
            let mut params = editor.at(file, cursor);
            (params["newName"], params["query"]) = (json!("Summit"), json!("top"));
            params["range"] = json!({"start": position(&text, 0), "end": end});
            if editor.try_request(method, params)["result"].is_null() {
                return Err("no answer".to_owned());
            }
        }
        Ok(start.elapsed().as_secs_f64())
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

fn time_command(mut command: Command, may_find_faults: bool) -> Result<f64, String> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (stderr, (sender, ended)) = (child.stderr.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || sender.send(std::io::read_to_string(stderr).unwrap_or_default()));
    let said = ended.recv_timeout(PATIENCE).inspect_err(|_| drop(child.kill()));
    let status = child.wait().unwrap();
    match (status.success() || may_find_faults && status.code() == Some(1), said) {
        (true, _) => Ok(start.elapsed().as_secs_f64()),
        (_, Ok(said)) => {
            Err(said.lines().find(|line| line.starts_with("error")).unwrap_or("failed").to_owned())
        }
        (_, Err(_)) => Err(format!("stopped after {PATIENCE:?}")),
    }
}
