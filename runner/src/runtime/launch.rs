//! The command that starts each kind of runner.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tosca::{Unit, path};

use super::Limits;
use super::stage::Stages;
use crate::{Obstacle, Outcome, Remedy};

const REQUIREMENTS: &str = "requirements.txt";

pub struct Launch {
    /// The program and its arguments.
    pub words: Vec<OsString>,
    pub folder: Option<PathBuf>,
    /// Whether it writes a reply with the id 0 when it is ready.
    pub greets: bool,
    pub limits: Limits,
}

/// The program that `variable` names, or else the first called `name` in `folders` or on the PATH.
fn find_program(variable: &str, name: &str, folders: Option<PathBuf>) -> Result<PathBuf, String> {
    let named = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let candidates: Vec<PathBuf> = match &named {
        Some(file) if file.components().count() > 1 => vec![file.clone()],
        _ => {
            let mut file = named.clone().unwrap_or_else(|| name.into()).into_os_string();
            file.push(std::env::consts::EXE_SUFFIX);
            // A relative folder would let a checkout choose the program.
            let folders = folders.into_iter().chain(std::env::split_paths(&path));
            folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(&file)).collect()
        }
    };
    let found = candidates.into_iter().find(|each| each.is_file());
    found.and_then(|each| std::path::absolute(each).ok()).ok_or_else(|| match named {
        Some(file) => format!("{variable} names `{}`, which is not there", file.display()),
        None => format!("`{name}` is not installed"),
    })
}

pub fn wasm_program() -> Result<PathBuf, Outcome> {
    let beside = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    find_program("TOSCAPKG_WASM", "toscapkg-wasm", beside).map_err(|reason| {
        let hint = "the release archive has `toscapkg-wasm`; in toscapkg's sources, \
                    `cargo install --locked --path runner/wasm --examples` installs it";
        Obstacle::new(Remedy::Environment, reason).hint(hint).into()
    })
}

/// The `requirements.txt` that is nearest above `file`.
pub fn requirements_of(unit: &Unit, file: &str) -> Option<String> {
    let within = |folder| format!("{folder}/{REQUIREMENTS}");
    path::folders_above(file).find_map(|up| unit.files.locate(within(up).trim_start_matches('/')))
}

/// The packages that are needed everywhere. pip's options, paths and lines with a marker are passed over.
fn package_names(requirements: &str) -> impl Iterator<Item = &str> {
    requirements.lines().filter_map(|line| {
        let line = line.split('#').next()?.trim();
        let end =
            line.find(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
        let (name, rest) = line.split_at(end.unwrap_or(line.len()));
        let is_name = name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && !rest.starts_with([':', '/', '+']);
        (is_name && !rest.contains(';')).then_some(name)
    })
}

impl Launch {
    pub fn wasm(program: PathBuf, plugin: &Path, limits: Limits) -> Self {
        let (time, memory) = (limits.time.as_millis().to_string(), limits.memory.to_string());
        // It holds the plugin to the limits itself, which spares compiling it again. These are a backstop.
        let limits = Limits {
            time: limits.time.saturating_add(Duration::from_secs(5)),
            memory: limits.memory.saturating_add(2 << 30),
        };
        let words = vec![program.into(), plugin.into(), time.into(), memory.into()];
        Self { words, folder: None, greets: true, limits }
    }

    pub fn python(
        stages: &mut Stages,
        unit: &Arc<Unit>,
        requirements: Option<&str>,
        limits: Limits,
    ) -> Result<Self, Outcome> {
        let program = find_program("TOSCAPKG_PYTHON", "python3", None).map_err(|reason| {
            let hint = "install Python 3.9 or later, or name an interpreter in TOSCAPKG_PYTHON";
            Obstacle::new(Remedy::Environment, reason).hint(hint)
        })?;
        let script = stages.script("python_runner.py", include_str!("python_runner.py"))?;
        let mut words = vec![program.into(), "-B".into(), script.into()];
        if let Some(path) = requirements {
            let unreadable = |error| Outcome::Fault(format!("cannot read `{path}`: {error}"));
            let bytes = unit.files.read(path).map_err(unreadable)?;
            words.extend(package_names(&tosca::yaml::decode(&bytes).0).map(OsString::from));
        }
        Ok(Self { words, folder: Some(stages.folder(unit)?), greets: true, limits })
    }

    pub fn shell(command: &str, limits: Limits) -> Self {
        let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
        let words = shell.into_iter().chain([command]).map(OsString::from).collect();
        Self { words, folder: None, greets: false, limits }
    }
}
