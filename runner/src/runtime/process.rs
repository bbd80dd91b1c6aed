//! A runner that is a child process: one serves a whole run, and a new one follows each that breaks.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::Limits;
use super::launch::Launch;
use crate::protocol::{Address, read_reply, write_request};
use crate::{Obstacle, Outcome, Remedy};

/// How long a runner may take to get ready. Compiling a large plugin is part of that.
const START_TIME: Duration = Duration::from_secs(120);
/// How long a runner that has closed its output may take to exit.
const EXIT_TIME: Duration = Duration::from_secs(2);

pub fn too_slow(limit: Duration) -> Outcome {
    Outcome::Fault(format!("it did not end within {limit:?}"))
}

pub fn too_much_output() -> Outcome {
    Outcome::Fault(format!("it wrote more than {} MiB", Limits::OUTPUT >> 20))
}

enum Event {
    Line(Vec<u8>),
    LongLine,
    /// The log has passed its limit since the last reply.
    Flood,
    Closed,
    /// The log has ended with this line.
    LastWords(String),
}

/// Why a process is of no more use.
enum Breakdown {
    Flood,
    Call(Outcome),
}

pub struct Process {
    launch: Launch,
    running: Option<Running>,
    /// What every call comes to, once the runner has failed to start.
    refusal: Option<Outcome>,
    last_id: u64,
}

impl Process {
    pub fn new(launch: Launch) -> Self {
        Self { launch, running: None, refusal: None, last_id: 0 }
    }

    fn start(&self) -> Result<Running, Outcome> {
        let mut running = Running::spawn(&self.launch).map_err(|error| {
            let program = self.launch.words[0].to_string_lossy();
            Obstacle::new(Remedy::Environment, format!("cannot start `{program}`: {error}"))
        })?;
        match self.launch.greets.then(|| running.reply(0, START_TIME)) {
            None | Some(Ok(Outcome::Result(_))) => Ok(running),
            Some(Ok(outcome) | Err(Breakdown::Call(outcome))) => Err(outcome),
            Some(Err(Breakdown::Flood)) => Err(too_much_output()),
        }
    }

    /// The outcomes of `calls`, up to the first that breaks the process.
    pub fn call(&mut self, address: &Address, calls: &[Vec<Json>]) -> Vec<Outcome> {
        let ready = self.refusal.clone().map_or(Ok(()), Err);
        let mut running =
            match ready.and_then(|()| self.running.take().map_or_else(|| self.start(), Ok)) {
                Ok(running) => running,
                Err(outcome) => return vec![self.refusal.insert(outcome).clone(); calls.len()],
            };
        let ids = self.last_id + 1..=self.last_id + calls.len() as u64;
        self.last_id = *ids.end();
        let mut requests = Vec::new();
        ids.clone()
            .zip(calls)
            .for_each(|(id, each)| write_request(&mut requests, id, address, each));
        // If the process has gone, reading its reply says so.
        running.requests.send(requests).ok();
        let mut outcomes = Vec::with_capacity(calls.len());
        for id in ids {
            match running.reply(id, self.launch.limits.time) {
                Ok(outcome) => outcomes.push(outcome),
                // The log and the replies come by two pipes, so only a lone call is surely the cause.
                Err(Breakdown::Flood) if calls.len() > 1 => {
                    drop(running);
                    let next = outcomes.len();
                    return [outcomes, self.call(address, &calls[next..=next])].concat();
                }
                Err(Breakdown::Flood) => return vec![too_much_output()],
                Err(Breakdown::Call(outcome)) => return [outcomes, vec![outcome]].concat(),
            }
        }
        self.running = Some(running);
        outcomes
    }
}

struct Running {
    child: Child,
    watchdog: Option<Child>,
    requests: Sender<Vec<u8>>,
    events: Receiver<Event>,
    has_replied: bool,
    last_words: Option<String>,
}

/// The command, within its memory limit and in a new process group.
///
/// The group's first member is a watchdog, which kills the group when its stdin closes. So whatever
/// the runner starts ends with it, also when toscapkg itself is killed.
#[cfg(unix)]
fn confined(launch: &Launch) -> io::Result<(Command, Option<Child>)> {
    use std::os::unix::process::CommandExt;
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", "read -r line; kill -s KILL 0"]).process_group(0);
    let watchdog =
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"ulimit -c 0; ulimit -d "$1" 2>/dev/null; shift; exec "$@""#, "sh"]);
    command.arg((launch.limits.memory >> 10).to_string()).args(&launch.words);
    command.process_group(watchdog.id().cast_signed());
    Ok((command, Some(watchdog)))
}

#[cfg(not(unix))]
fn confined(launch: &Launch) -> io::Result<(Command, Option<Child>)> {
    let mut command = Command::new(&launch.words[0]);
    command.args(&launch.words[1..]);
    Ok((command, None))
}

impl Running {
    fn spawn(launch: &Launch) -> io::Result<Self> {
        let (mut command, watchdog) = confined(launch)?;
        if let Some(folder) = &launch.folder {
            command.current_dir(folder);
        }
        // These hold the user's token and the passphrase of their key.
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"TOSCAPKG_") {
                command.env_remove(name);
            }
        }
        let ((input, mut stdin), (stdout, output), (stderr, log)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let child = command.stdin(input).stdout(output).stderr(log).spawn()?;
        let ((requests, unsent), (sender, events)) =
            (mpsc::channel::<Vec<u8>>(), mpsc::sync_channel(16));
        let running =
            Self { child, watchdog, requests, events, has_replied: false, last_words: None };
        let logged = Arc::new(AtomicUsize::new(0));
        let (log_sender, log_count) = (sender.clone(), logged.clone());
        thread::Builder::new()
            .spawn(move || unsent.iter().try_for_each(|each| stdin.write_all(&each)))?;
        thread::Builder::new().spawn(move || read_replies(stdout, &logged, &sender))?;
        thread::Builder::new().spawn(move || read_log(stderr, &log_count, &log_sender))?;
        Ok(running)
    }

    fn reply(&mut self, id: u64, limit: Duration) -> Result<Outcome, Breakdown> {
        loop {
            let outcome = match self.events.recv_timeout(limit) {
                Ok(Event::Line(line)) => {
                    self.has_replied = true;
                    return read_reply(&line, id)
                        .map_err(|fault| Breakdown::Call(Outcome::Fault(fault)));
                }
                Ok(Event::LastWords(words)) => {
                    self.last_words = Some(words);
                    continue;
                }
                Ok(Event::Flood) => return Err(Breakdown::Flood),
                Ok(Event::LongLine) => too_much_output(),
                Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => self.crash(),
                Err(RecvTimeoutError::Timeout) if self.has_replied => too_slow(limit),
                Err(RecvTimeoutError::Timeout) => Outcome::Fault(format!(
                    "it did not end within {limit:?}, or the runner does not flush its replies"
                )),
            };
            return Err(Breakdown::Call(outcome));
        }
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < EXIT_TIME {
            if let Some(status) = self.child.try_wait().ok()? {
                return Some(status);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    fn crash(&mut self) -> Outcome {
        let status = self.exit_status();
        let words = self.last_words.take().or_else(|| match self.events.recv_timeout(EXIT_TIME) {
            Ok(Event::LastWords(words)) => Some(words),
            _ => None,
        });
        let words = words
            .filter(|words| !words.is_empty())
            .map_or_else(String::new, |words| format!(": {words}"));
        match status {
            // A shell ends so when it cannot find or start a program.
            Some(status) if !self.has_replied && matches!(status.code(), Some(126 | 127)) => {
                Obstacle::new(Remedy::Environment, format!("the runner does not start{words}"))
                    .into()
            }
            Some(status) => Outcome::Fault(format!("it crashed ({status}){words}")),
            None => Outcome::Fault(format!("it closed its output{words}")),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        // Waiting closes the watchdog's stdin.
        for process in self.watchdog.iter_mut().chain([&mut self.child]) {
            process.wait().ok();
        }
    }
}

fn read_replies(stdout: impl Read, logged: &AtomicUsize, events: &SyncSender<Event>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let event = match (&mut stdout).take(Limits::OUTPUT as u64 + 1).read_until(b'\n', &mut line)
        {
            Ok(0) | Err(_) => Event::Closed,
            Ok(length) if length > Limits::OUTPUT => Event::LongLine,
            Ok(_) => Event::Line(line),
        };
        logged.store(0, Ordering::Relaxed);
        let is_last = !matches!(event, Event::Line(_));
        if events.send(event).is_err() || is_last {
            return;
        }
    }
}

/// Counts what the runner prints, and keeps only its end.
fn read_log(mut stderr: impl Read, logged: &AtomicUsize, events: &SyncSender<Event>) {
    const KEPT: usize = 500;
    let (mut buffer, mut tail) = (vec![0; 64 << 10], Vec::new());
    while let Ok(length @ 1..) = stderr.read(&mut buffer) {
        if logged.fetch_add(length, Ordering::Relaxed) + length > Limits::OUTPUT {
            events.send(Event::Flood).ok();
            return;
        }
        tail.extend_from_slice(&buffer[..length]);
        tail.drain(..tail.len().saturating_sub(KEPT));
    }
    let words = String::from_utf8_lossy(&tail).trim().lines().last().unwrap_or_default().to_owned();
    events.send(Event::LastWords(words)).ok();
}
