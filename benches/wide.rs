//! Every command, route and kind of page, cold and warm, at a usual size and at ten times that.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use crate::Options;
use crate::measure::seconds;
use crate::shapes::Shape;
use crate::support::registry::{ADMIN_TOKEN, request};
use crate::support::{self, Registry, User};
use crate::table::Figure::Seconds;

/// Ten times the work may take this many times as long, which allows for noise and for sorting.
const MOST_GROWTH: f64 = 20.0;
/// Shorter times are mostly noise.
const NOTICEABLE: f64 = 0.02;
const PATIENCE: Duration = Duration::from_secs(60);

/// In order. `#` is the run's number, so that each writes to a new place.
const COMMANDS: &str = "\
check tree --offline
build tree/subject -I tree --processor demo --out dist#
verify dist0/subject-1.0.csar
split tree/subject -I tree --processor demo --out split#
diff tree/subject next -I tree
doc tree/subject -I tree --processor demo --out site#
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
deprecate subject superseded#
deprecate subject --undo
yank subject:1.1
yank subject:1.1 --undo
key list
admin account add account#
admin account list
admin grant account0 --prefix granted#
admin token create account0
admin token list
admin audit
admin fsck
admin export export#
completions bash";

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

/// The seconds of a first and a second run, or why one failed.
type Times = Result<[f64; 2], String>;

fn twice(mut run: impl FnMut(usize) -> Result<f64, String>) -> Times {
    Ok([run(0)?, run(1)?])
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

/// A cold run has an empty download cache and a server that has just started.
fn command(registry: &mut Registry, user: &User, line: &str) -> Times {
    registry.restart(&[]);
    std::fs::remove_dir_all(user.home().join("cache")).ok();
    twice(|run| {
        let line = line.replace('#', &run.to_string());
        time_command(user.command(&line.split(' ').collect::<Vec<_>>()))
    })
}

fn route(registry: &mut Registry, path: &str) -> Times {
    registry.restart(&[]);
    let (url, token) = (format!("{}{path}", registry.url), format!("Bearer {ADMIN_TOKEN}"));
    let is_guarded = ["/me", "/keys", "/admin/"].iter().any(|part| path.contains(part));
    let headers = Vec::from_iter(is_guarded.then_some(("authorization", &*token)));
    twice(|_| {
        let mut status = Ok(0);
        let time =
            seconds(|| status = request("GET", &url, &headers, &[]).map(|reply| reply.status));
        match status.map_err(|error| error.to_string())? {
            200..400 => Ok(time),
            status => Err(format!("status {status}")),
        }
    })
}

fn measure(shape: Shape, size: usize) -> Vec<Times> {
    let database = support::database();
    let mut registry = support::serve(&database, &[]);
    let data = registry.operator.path("data").display().to_string();
    let user = registry.admin().with("DATABASE_URL", &database).with("TOSCAPKG_DATA", &data);
    shape.write(&user, size);
    user.sh("key new").ok();
    let mut times: Vec<Times> =
        COMMANDS.lines().map(|line| command(&mut registry, &user, line)).collect();
    times.extend(ROUTES.lines().map(|path| route(&mut registry, path)));
    times
}

/// The row's cells after its title, and whether it is flagged.
fn cells(usual: &Times, large: &Times) -> (String, bool) {
    let (usual, large) = match (usual, large) {
        (Ok(usual), Ok(large)) => (usual, large),
        (Err(reason), _) | (_, Err(reason)) => {
            return (format!("| | | | | | **{reason}** |"), true);
        }
    };
    let growth = |run: usize| large[run] / usual[run];
    let is_steep = (0..2).any(|run| growth(run) > MOST_GROWTH && large[run] > NOTICEABLE);
    let [cold, warm] = [0, 1].map(|run| {
        format!("{} | {} | {:.1}x", Seconds(usual[run]), Seconds(large[run]), growth(run))
    });
    (format!("{cold} | {warm} | {} |", if is_steep { "**steep**" } else { "" }), is_steep)
}

pub fn run(options: &Options) {
    let shapes = if options.shapes.is_empty() { Shape::value_variants() } else { &options.shapes };
    let mut flagged = Vec::new();
    for shape in shapes {
        let (size, unit) = (options.scaled(shape.usual().0), shape.usual().1);
        let (usual, large) = (measure(*shape, size), measure(*shape, size * 10));
        println!("\n### {shape:?}: {size} and {} {unit}\n", size * 10);
        println!("| Work | Cold | Cold, 10x | Growth | Warm | Warm, 10x | Growth | Flag |");
        println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
        for ((work, usual), large) in COMMANDS.lines().chain(ROUTES.lines()).zip(usual).zip(large) {
            let (work, (cells, is_flagged)) = (work.replace('#', ""), cells(&usual, &large));
            println!("| `{work}` | {cells}");
            flagged.extend(is_flagged.then(|| format!("- {shape:?}: `{work}`\n")));
        }
    }
    println!(
        "\n{} failed or grew more than {MOST_GROWTH}x.\n\n{}",
        flagged.len(),
        flagged.concat()
    );
}
