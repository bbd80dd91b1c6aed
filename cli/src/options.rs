//! Options that several commands share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use package::{Limits, PackageName, Processor, Version};
use workspace::{
    Address, Client, Home, Mode, Options, RegistryOptions, SourceOptions, Sources, Workspace,
};

use crate::failure::Outcome;
use crate::output::{Format, Terminal};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// A server's URL, or a static registry's URL or folder [default: the one last logged in to]
    #[arg(long, global = true, env = "TOSCAPKG_REGISTRY", value_name = "URL|DIR")]
    pub registry: Option<Address>,
    /// Use only local folders and the download cache
    #[arg(long, global = true)]
    pub offline: bool,
}

impl From<&Global> for RegistryOptions {
    fn from(global: &Global) -> Self {
        Self { address: global.registry.clone(), offline: global.offline }
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Finding imports")]
pub struct Imports {
    /// Look for imported profiles in this folder, before the registry
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Read URLs that start with URL_PREFIX from DIR
    #[arg(long, value_name = "URL_PREFIX=DIR", value_parser = mapping)]
    pub map: Vec<(String, PathBuf)>,
    /// The entry file, for a folder or archive that has no TOSCA.meta
    #[arg(long, value_name = "FILE")]
    pub entry: Option<String>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

impl Imports {
    pub fn source_options(&self, paths: &[PathBuf], identity: &Identity) -> SourceOptions {
        SourceOptions {
            paths: paths.to_vec(),
            include: self.include.clone(),
            entry: self.entry.clone(),
            name: identity.name.clone(),
            version: identity.version.clone(),
            limits: self.limits.limits(),
            ..SourceOptions::default()
        }
    }

    pub fn options(&self, global: &Global, mode: Mode) -> Outcome<Options> {
        let (registry, map) = (Client::configured(global)?, self.map.clone());
        Ok(Options { mode, registry, offline: global.offline, map, ..Options::default() })
    }

    pub fn open(
        &self,
        paths: &[PathBuf],
        identity: &Identity,
        options: Options,
    ) -> Outcome<Workspace> {
        open_workspace(self.source_options(paths, identity), options)
    }
}

pub fn open_workspace(sources: SourceOptions, options: Options) -> Outcome<Workspace> {
    let sources = Sources::open(sources, Arc::new(Terminal))?;
    Ok(Workspace::new(sources, options, &Home::locate()?)?)
}

fn mapping(text: &str) -> Result<(String, PathBuf), String> {
    let (prefix, folder) = text.split_once('=').ok_or("write URL_PREFIX=DIR")?;
    let prefix =
        url::Url::parse(prefix).map_err(|error| format!("`{prefix}` is not a URL: {error}"))?;
    Ok((prefix.into(), folder.into()))
}

// What a profile's own files may leave open.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Naming")]
pub struct Identity {
    /// The name of a library or service, which declares none
    #[arg(long)]
    pub name: Option<PackageName>,
    /// The version of a library or service, or of a profile whose name has none
    #[arg(long)]
    pub version: Option<Version>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct Splitting {
    /// The processor that a mixed profile's implementations are for
    #[arg(long, value_name = "P")]
    pub processor: Option<Processor>,
    /// The version of the bundle that is split off [default: the contract's]
    #[arg(long, value_name = "V")]
    pub bundle_version: Option<Version>,
}

impl Splitting {
    pub fn apply(&self, options: Options) -> Options {
        let Self { processor, bundle_version } = self.clone();
        Options { processor, bundle_version, ..options }
    }
}

// Hidden from the short help. Each size is in bytes, or has a unit: `200MiB`.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// The largest archive [default: 100MiB]
    #[arg(long, env = "TOSCAPKG_MAX_UPLOAD", value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_upload: Option<u64>,
    /// The largest package, unpacked [default: 512MiB]
    #[arg(long, env = "TOSCAPKG_MAX_UNPACKED", value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_unpacked: Option<u64>,
    /// The most files in a package [default: 20000]
    #[arg(long, env = "TOSCAPKG_MAX_FILES", value_name = "N", hide_short_help = true)]
    max_files: Option<usize>,
    /// The largest YAML file [default: 16MiB]
    #[arg(long, env = "TOSCAPKG_MAX_YAML", value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_yaml: Option<u64>,
    /// The deepest nesting of YAML, up to 256 [default: 128]
    #[arg(long, env = "TOSCAPKG_MAX_DEPTH", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256), hide_short_help = true)]
    max_depth: Option<u16>,
    /// The most nodes that aliases may add to a YAML file [default: 1000000]
    #[arg(long, env = "TOSCAPKG_MAX_ALIAS_NODES", value_name = "N", hide_short_help = true)]
    max_alias_nodes: Option<u32>,
    /// The most entries of maps and lists in a package's YAML, with its imports [default: 5000000]
    #[arg(long, env = "TOSCAPKG_MAX_YAML_ENTRIES", value_name = "N", hide_short_help = true)]
    max_yaml_entries: Option<usize>,
    /// The most memory that a package's TOSCA may need, with its imports [default: 832MiB]
    #[arg(long, env = "TOSCAPKG_MAX_MODEL", value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_model: Option<u64>,
    /// The most packages in an import closure [default: 1000]
    #[arg(long, env = "TOSCAPKG_MAX_CLOSURE", value_name = "N", hide_short_help = true)]
    max_closure: Option<usize>,
}

pub fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.as_u64())
        .map_err(|_| "write a number of bytes, or a size such as `200MiB`".to_owned())
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        let language = tosca::Limits {
            // Spans are 32 bits wide.
            yaml_bytes: self
                .max_yaml
                .map_or(default.language.yaml_bytes, |bytes| bytes.min(1 << 30) as usize),
            yaml_depth: self.max_depth.map_or(default.language.yaml_depth, usize::from),
            alias_nodes: self
                .max_alias_nodes
                .map_or(default.language.alias_nodes, |nodes| nodes as usize),
            yaml_entries: self.max_yaml_entries.unwrap_or(default.language.yaml_entries),
            weight: self.max_model.unwrap_or(default.language.weight),
            closure_packages: self.max_closure.unwrap_or(default.language.closure_packages),
        };
        Limits {
            archive_bytes: self.max_upload.unwrap_or(default.archive_bytes),
            unpacked_bytes: self.max_unpacked.unwrap_or(default.unpacked_bytes),
            files: self.max_files.unwrap_or(default.files),
            language,
        }
    }
}
