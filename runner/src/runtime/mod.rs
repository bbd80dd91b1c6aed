//! Chooses the runtime of a binding, asks whether it may run, and keeps what has been started.

mod http;
mod launch;
mod process;
mod stage;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value as Json;
use tosca::bind::Runtime;
use tosca::path;
use url::Url;

use crate::implementations::{Code, Implementation};
use crate::inspect::{Interface, interface_of};
use crate::protocol::Address;
use crate::{Obstacle, Outcome, Remedy};
use http::Service;
use launch::Launch;
use process::Process;
use stage::Stages;

/// What one call may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// In bytes, for the whole process or plugin.
    pub memory: u64,
}

impl Limits {
    /// In bytes, for a reply, and again for what a call prints beside it.
    pub(crate) const OUTPUT: usize = 4 << 20;
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 1 << 30 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// Code outside a sandbox may run, wherever it is from.
    pub allow_run: bool,
    /// A shell command for the functions that no runtime of ours runs.
    pub runner: Option<String>,
    pub fission_router: Option<Url>,
    pub offline: bool,
}

enum Runner {
    Process(Box<Process>),
    Service(Service),
}

/// What tells one runner from another. A number is the address of a unit that `Stages` keeps alive.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// For one folder, since a process can hold only one module of each name.
    Python(usize, String),
    Wasm(usize, String),
    Command,
    Service(Url),
}

/// Where the calls of one signature go.
pub(crate) struct Route {
    runner: usize,
    address: Address,
}

pub(crate) struct Runtimes {
    settings: Settings,
    /// They come first, so that they end before their files are removed.
    runners: IndexMap<Key, Runner>,
    stages: Stages,
}

impl Runtimes {
    pub fn new(settings: Settings) -> Self {
        Self { settings, runners: IndexMap::new(), stages: Stages::default() }
    }

    /// The error is what each call of the function then comes to.
    pub fn route(
        &mut self,
        processor: &str,
        implementation: Option<&Implementation>,
        address: Address,
    ) -> Result<Route, Outcome> {
        let Some(found) = implementation else {
            let runner = self.command(format!("no bundle for {processor} binds it"))?;
            return Ok(Route { runner, address });
        };
        let (runner, location) = match &found.code {
            Code::Missing(path) => {
                return Err(Outcome::Fault(format!("{} has no file `{path}`", found.owner)));
            }
            Code::File(file) => self.file(found, file)?,
            Code::Address(runtime @ (Runtime::Http | Runtime::Fission), location) => {
                self.ask_consent(found)?;
                let url = http::url_of(*runtime, location, &self.settings)?;
                let service = Runner::Service(Service::new(url.clone(), self.settings.limits));
                (self.runner(Key::Service(url), |_| Ok(service))?, location.clone())
            }
            Code::Address(_, location) => {
                (self.command(format!("{processor} has it built in"))?, location.clone())
            }
            Code::Elsewhere(location) => {
                let reason = format!("`{location}` is not in {}", found.owner);
                return Err(Obstacle::new(Remedy::None, reason).into());
            }
        };
        Ok(Route { runner, address: Address { location: Some(location), ..address } })
    }

    /// The runner for a file, by its ending, and where that runner finds the file.
    fn file(&mut self, found: &Implementation, file: &str) -> Result<(usize, String), Outcome> {
        let (unit, limits) = (Arc::as_ptr(&found.unit).addr(), self.settings.limits);
        let runner = match path::extension(file).as_str() {
            "wasm" => self.runner(Key::Wasm(unit, file.to_owned()), |stages| {
                check_plugin(found, file)?;
                let program = launch::wasm_program()?;
                Ok(Launch::wasm(program, &stages.file(&found.unit, file)?, limits).into())
            })?,
            "py" => {
                self.ask_consent(found)?;
                self.runner(Key::Python(unit, path::folder(file).to_owned()), |stages| {
                    let requirements = launch::requirements_of(&found.unit, file);
                    Ok(Launch::python(stages, &found.unit, requirements.as_deref(), limits)?.into())
                })?
            }
            _ => {
                let runner = self.command(format!("toscapkg has no runtime for `{file}`"))?;
                self.ask_consent(found).map(|()| runner)?
            }
        };
        let staged = self.stages.file(&found.unit, file)?;
        Ok((runner, Path::to_string_lossy(&staged).into_owned()))
    }

    /// The user's own runner. `reason` says why a function needs one.
    fn command(&mut self, reason: String) -> Result<usize, Outcome> {
        let hint =
            "to test what the processor runs by itself, pass `--runner COMMAND` to `toscapkg test`";
        let command = self.settings.runner.as_deref();
        let command = command.ok_or_else(|| Obstacle::new(Remedy::None, reason).hint(hint))?;
        let launch = Launch::shell(command, self.settings.limits);
        self.runner(Key::Command, |_| Ok(launch.into()))
    }

    fn ask_consent(&self, found: &Implementation) -> Result<(), Outcome> {
        if found.is_users || self.settings.allow_run {
            return Ok(());
        }
        let reason = format!("the code of {} would run outside a sandbox", found.owner);
        let hint = format!("if you trust {}, pass `--allow-run`", found.owner);
        Err(Obstacle::new(Remedy::Consent, reason).hint(hint).into())
    }

    fn runner(
        &mut self,
        key: Key,
        make: impl FnOnce(&mut Stages) -> Result<Runner, Outcome>,
    ) -> Result<usize, Outcome> {
        match self.runners.get_index_of(&key) {
            Some(index) => Ok(index),
            None => Ok(self.runners.insert_full(key, make(&mut self.stages)?).0),
        }
    }

    /// Whether any call has had a runtime to go to.
    pub fn is_used(&self) -> bool {
        !self.runners.is_empty()
    }

    /// The outcomes of the first of `calls`, and of as many more as could be had without a new start.
    pub fn call(&mut self, route: &Route, calls: &[Vec<Json>]) -> Vec<Outcome> {
        match &mut self.runners[route.runner] {
            Runner::Process(process) => process.call(&route.address, calls),
            Runner::Service(service) => {
                calls.iter().take(1).map(|each| service.call(&route.address, each)).collect()
            }
        }
    }
}

impl From<Launch> for Runner {
    fn from(launch: Launch) -> Self {
        Self::Process(Process::new(launch).into())
    }
}

fn check_plugin(found: &Implementation, file: &str) -> Result<(), Outcome> {
    let bytes = found.unit.files.read(file).map_err(|error| error.to_string());
    match bytes.and_then(|bytes| interface_of(&bytes)) {
        Ok(Interface::Released) => Ok(()),
        Ok(Interface::Later) => {
            let reason = format!("`{file}` has a later interface than Floria 0.0.5's");
            Err(Obstacle::new(Remedy::None, reason).into())
        }
        Err(reason) => Err(Outcome::Fault(format!("`{file}` is not a Floria plugin: {reason}"))),
    }
}
