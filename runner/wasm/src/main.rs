//! Runs one Floria plugin behind the runner protocol, which `docs/testing.md` specifies.

mod host;
mod interface;
mod plugin;

use std::io::{BufRead, Write};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use host::Limits;
use plugin::Plugin;

const USAGE: &str = "usage: toscapkg-wasm PLUGIN.wasm MILLISECONDS_PER_CALL MEMORY_BYTES
`toscapkg test` starts this program by itself.";

#[derive(Deserialize)]
struct Request {
    id: u64,
    function: String,
    arguments: Vec<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Result(Value),
    Error(String),
    Fault(String),
    Unavailable(String),
}

fn reply(id: u64, outcome: Outcome) -> std::io::Result<()> {
    #[derive(Serialize)]
    struct Reply {
        id: u64,
        #[serde(flatten)]
        outcome: Outcome,
    }
    let mut line = serde_json::to_vec(&Reply { id, outcome })?;
    line.push(b'\n');
    std::io::stdout().write_all(&line)
}

/// The first reply has the id 0, and says whether the plugin loaded.
fn serve(path: &str, limits: Limits) -> std::io::Result<()> {
    let mut plugin = match Plugin::load(path, limits) {
        Ok(plugin) => plugin,
        Err(error) => return reply(0, Outcome::Fault(format!("it does not load: {error:#}"))),
    };
    reply(0, Outcome::Result(Value::Null))?;
    for line in std::io::stdin().lock().lines() {
        let Request { id, function, arguments } = serde_json::from_str(&line?)?;
        reply(id, plugin.call(&function, &arguments))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let served = match &words[..] {
        [path, time, memory] if let (Ok(time), Ok(memory)) = (time.parse(), memory.parse()) => {
            serve(path, Limits { time: std::time::Duration::from_millis(time), memory })
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    served
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
