//! The manual's GitHub workflow.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::importing;
use crate::support::compilers::python;
use crate::support::profiles::SHOP;
use crate::support::{Ran, User, repository, say_skipped};

fn workflow() -> PathBuf {
    repository().join("docs/workflows/tosca.yml")
}

#[test]
fn actionlint_accepts_it() {
    let tools = std::env::var_os("TOSCAPKG_TOOLS").map(PathBuf::from);
    let actionlint =
        tools.unwrap_or(repository().join("target/tools")).join("actionlint/bin/actionlint");
    if !actionlint.exists() && std::env::var_os("CI").is_none() {
        return say_skipped("`scripts/install-actionlint` has not installed actionlint");
    }
    Ran::of(Command::new(&actionlint).arg(workflow())).ok();
    let user = User::new();
    user.write(
        "wrong.yml",
        std::fs::read_to_string(workflow()).unwrap().replace("ref_type", "ref_kind"),
    );
    Ran::of(Command::new(actionlint).arg(user.path("wrong.yml"))).exits(1).says("ref_kind");
}

/// Runs `script` as GitHub runs a step, with the binary on the path.
fn shell(user: &User, folder: &str, script: &str) -> Command {
    let binaries = Path::new(env!("CARGO_BIN_EXE_toscapkg")).parent().unwrap().display();
    let mut command = Command::new("bash");
    command.args(["-e", "-c", script]).current_dir(user.path(folder)).env_clear();
    command.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    command.env("HOME", user.home());
    command
}

/// Runs a job's commands on a fresh machine, up to the first that fails.
fn run_job(job: &str, origin: &User, key: &str) -> Ran {
    let machine = User::new();
    let as_json = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))";
    let file = Ran::of(python(&machine).args(["-c", as_json]).arg(workflow())).ok().json();
    let clone = format!("git clone --quiet {} checkout", origin.path("").display());
    let mut last = Ran::of(&mut shell(&machine, "", &clone)).ok();
    let mut output = String::new();
    for step in file["jobs"][job]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str().filter(|_| step["name"] != "Install toscapkg")
        else {
            continue;
        };
        let mut command = shell(&machine, "checkout", script);
        let variables = [&file["env"], &step["env"]].into_iter().filter_map(Value::as_object);
        for (name, value) in variables.flatten() {
            let value = value.as_str().unwrap().replace("${{ secrets.TOSCAPKG_KEY }}", key);
            command.env(
                name,
                value.replace("${{ vars.PUBLIC_URL }}", "https://example.github.io/tosca"),
            );
        }
        command.env("RUNNER_TEMP", machine.path("")).env("GITHUB_ACTOR", "actor");
        last = Ran::of(command.env("GITHUB_REF_NAME", "v1"));
        output += &last.stdout;
        if last.status != 0 {
            break;
        }
    }
    last.stdout = output;
    last
}

#[test]
fn its_commands_gate_and_publish_a_repository() {
    let (origin, owner) = (User::new(), User::new());
    owner.sh("key new --out ci").ok();
    let key = owner.read("ci");
    let git = |line: &str| Ran::of(&mut shell(&origin, "", line)).ok().stdout;
    let commit = |shop: &str, body: &str| {
        origin.profile("profiles/shop", shop, body);
        git("git add -A && git -c user.name=a -c user.email=a@example.com commit -qm Change");
    };
    git("git init --quiet --initial-branch main");
    origin.profile("profiles/mall", "mall:1.0", &importing("shop:1.0"));
    commit("shop:1.0", SHOP);
    run_job("gate", &origin, "").ok().says("would publish mall:1.0");
    run_job("publish", &origin, "").exits(1).says("add the private key");
    run_job("publish", &origin, &key).ok().says("published mall:1.0");
    let first = git("git rev-parse registry");

    // Work goes on under a version that is out already.
    commit("shop:1.0", &format!("description: Sells things.\n{SHOP}"));
    run_job("gate", &origin, "").ok().says("skipped shop:1.0");
    run_job("publish", &origin, &key).ok().says("unchanged mall:1.0");
    assert_eq!(git("git rev-parse registry"), first);

    origin.profile("profiles/mall", "mall:1.1", &importing("shop:1.1"));
    commit("shop:1.1", "");
    run_job("gate", &origin, "").exits(1).says("breaking");
    commit("shop:1.1", SHOP);
    run_job("publish", &origin, &key).ok().says("published mall:1.1");
    let clone = format!(
        "git -c core.autocrlf=true clone -q -b registry {} pages",
        origin.path("").display()
    );
    Ran::of(&mut shell(&owner, "", &clone)).ok();
    owner.sh("link mall --processor portable --registry pages --out linked").ok();
    assert!(owner.path("linked/profiles/shop/1.1").exists());
}
