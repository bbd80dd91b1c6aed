//! A plugin that is compiled once, and started afresh after each crash.

use std::time::Duration;

use serde_json::Value;
use wasmtime::component::{Component, InstancePre};
use wasmtime::{Config, Engine, Result, Store, Trap};

use crate::Outcome;
use crate::host::{self, Host, Limits, NeedsService};
use crate::interface::Exports;

/// How often the running plugin is asked whether its time is up.
const TICK: Duration = Duration::from_millis(20);

pub struct Plugin {
    compiled: InstancePre<Host>,
    limits: Limits,
    running: Option<(Store<Host>, Exports)>,
}

impl Plugin {
    pub fn load(path: &str, limits: Limits) -> Result<Self> {
        let engine = Engine::new(Config::new().epoch_interruption(true))?;
        let component = Component::from_binary(&engine, &std::fs::read(path)?)?;
        let compiled = host::linker(&engine)?.instantiate_pre(&component)?;
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(TICK);
                engine.increment_epoch();
            }
        });
        let mut plugin = Self { compiled, limits, running: None };
        plugin.running = Some(plugin.start()?);
        Ok(plugin)
    }

    fn set_deadline(&self, store: &mut Store<Host>) {
        store.set_epoch_deadline(self.limits.time.div_duration_f64(TICK) as u64 + 2);
    }

    fn start(&self) -> Result<(Store<Host>, Exports)> {
        let mut store = Store::new(self.compiled.engine(), Host::new(self.limits));
        store.limiter(|host| host);
        self.set_deadline(&mut store);
        let instance = self.compiled.instantiate(&mut store)?;
        let exports = Exports::initialize(&mut store, &instance)?;
        Ok((store, exports))
    }

    pub fn call(&mut self, function: &str, arguments: &[Value]) -> Outcome {
        match self.try_call(function, arguments) {
            Ok(Ok(result)) => Outcome::Result(result),
            Ok(Err(reason)) => Outcome::Error(reason),
            Err(error) if error.is::<NeedsService>() => {
                Outcome::Unavailable(NeedsService.to_string())
            }
            Err(error) => Outcome::Fault(match error.downcast_ref::<Trap>() {
                Some(Trap::Interrupt) => format!("it did not end within {:?}", self.limits.time),
                Some(trap) => format!("it crashed: {trap}"),
                None => error.root_cause().to_string(),
            }),
        }
    }

    /// An instance that has trapped cannot be entered again, so only a sound one is put back.
    fn try_call(&mut self, function: &str, arguments: &[Value]) -> Result<Result<Value, String>> {
        let (mut store, exports) = self.running.take().map_or_else(|| self.start(), Ok)?;
        self.set_deadline(&mut store);
        let result = exports.dispatch(&mut store, function, arguments)?;
        self.running = Some((store, exports));
        Ok(result)
    }
}
