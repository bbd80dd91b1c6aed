//! Draws the Mermaid diagrams of one file in a child process, since a layout cannot be stopped from within.
//!
//! The child reads the sources as a JSON list, and writes a line of JSON for each as soon as it is drawn.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use site::diagrams::{self, Drawings, MOST_MEMORY};

/// The child's only argument.
pub const ARGUMENT: &str = "--draw-diagrams";
/// A limit on processor time gives the same page on a busy machine as on an idle one.
#[cfg(unix)]
const PROCESSOR_SECONDS: u64 = 5;
/// For a child that the system does not stop.
const LONGEST_RUN: Duration = Duration::from_secs(60);
const MOST_OUTPUT: u64 = 2 << 20;

/// Its path is taken at the start, as the system forgets it when an upgrade replaces the file.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub fn use_child_processes() {
    if let Ok(program) = std::env::current_exe() {
        PROGRAM.set(program).ok();
    }
    diagrams::draw_with(in_child);
}

fn in_child(sources: &[String]) -> io::Result<Drawings> {
    let request = serde_json::to_vec(sources)?;
    let ((input, mut stdin), (stdout, output)) = (io::pipe()?, io::pipe()?);
    // It ends when the pipes close, which they do with the child.
    let exchange = thread::Builder::new().spawn(move || -> Drawings {
        stdin.write_all(&request).ok();
        drop(stdin);
        let lines = BufReader::new(stdout.take(MOST_OUTPUT)).lines();
        lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()).collect()
    })?;
    let mut child = Command::new(PROGRAM.get().ok_or(io::ErrorKind::NotFound)?)
        .arg(ARGUMENT)
        .stdin(input)
        .stdout(output)
        .stderr(Stdio::null())
        .spawn()?;
    let start = Instant::now();
    while !exchange.is_finished()
        && start.elapsed() < LONGEST_RUN
        && memory_of(child.id()).is_none_or(|bytes| bytes <= MOST_MEMORY)
    {
        thread::sleep(Duration::from_millis(4));
    }
    child.kill().ok();
    child.wait()?;
    Ok(exchange.join().unwrap_or_default())
}

/// Only Linux tells.
fn memory_of(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// The child's work.
pub fn run() -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setpriority_process, setrlimit};
        for (resource, limit) in [(Resource::Cpu, PROCESSOR_SECONDS), (Resource::Core, 0)] {
            // It fails only where the limit is lower already.
            setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
        }
        setpriority_process(None, 5).ok();
    }
    let sources: Vec<String> = serde_json::from_reader(io::stdin().lock())?;
    for drawing in diagrams::draw_here(&sources) {
        writeln!(io::stdout(), "{}", serde_json::to_string(&drawing)?)?;
    }
    Ok(())
}
