//! The sandbox: what a plugin may import, and how much it may use.

use std::fmt;
use std::time::Duration;

use wasmtime::component::{Linker, ResourceTable, ResourceType};
use wasmtime::{Engine, ResourceLimiter, Result, ensure};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

#[derive(Clone, Copy)]
pub struct Limits {
    /// For one call.
    pub time: Duration,
    /// In bytes, for all of the plugin's memories and tables together.
    pub memory: usize,
}

pub struct Host {
    wasi: WasiCtx,
    resources: ResourceTable,
    memory_used: usize,
    memory_limit: usize,
}

/// The plugin asked Floria about the running service, and a test has none.
#[derive(Debug)]
pub struct NeedsService;

impl fmt::Display for NeedsService {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("it asks Floria about a running service")
    }
}

impl std::error::Error for NeedsService {}

impl Host {
    /// It has no files, network, environment or arguments. What it prints goes to stderr.
    pub fn new(limits: Limits) -> Self {
        let mut wasi = WasiCtx::builder();
        wasi.stdout(std::io::stderr()).stderr(std::io::stderr());
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let (wasi, resources) = (wasi.build(), ResourceTable::new());
        Self { wasi, resources, memory_used: 0, memory_limit: limits.memory }
    }

    fn grow(&mut self, bytes: usize) -> Result<bool> {
        self.memory_used = self.memory_used.saturating_add(bytes);
        ensure!(self.memory_used <= self.memory_limit, "it ran out of memory");
        Ok(true)
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(&mut self, old: usize, new: usize, _: Option<usize>) -> Result<bool> {
        self.grow(new.saturating_sub(old))
    }

    fn table_growing(&mut self, old: usize, new: usize, _: Option<usize>) -> Result<bool> {
        self.grow(new.saturating_sub(old).saturating_mul(size_of::<usize>()))
    }
}

/// WASI 0.2, and `floria:plugins/floria`, of which only `log` works without a service.
pub fn linker(engine: &Engine) -> Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    let mut floria = linker.instance("floria:plugins/floria")?;
    floria.func_wrap("log", |_, (source, message): (String, String)| {
        eprintln!("{source}: {message}");
        Ok(())
    })?;
    // The host's own collections serve only as these two functions' arguments and results.
    let mut functions = vec!["evaluate-expression".to_owned(), "get-entity".to_owned()];
    for (number, kind) in (0..).zip(["list", "map", "custom", "call"]) {
        let name = format!("{kind}-resource");
        floria.resource(&name, ResourceType::host_dynamic(number), |_, _| Ok(()))?;
        functions.push(format!("[constructor]{name}"));
        functions.extend(["inner", "length"].map(|method| format!("[method]{name}.{method}")));
    }
    for name in functions {
        floria.func_new(&name, |_, _, _, _| Err(NeedsService.into()))?;
    }
    Ok(linker)
}
