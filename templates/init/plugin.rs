//! The functions of CONTRACT, as a Floria plugin. To build it, run these in this crate's folder:
//!
//! ```sh
//! rustup target add wasm32-wasip2
//! cargo build --release --target wasm32-wasip2
//! cp target/wasm32-wasip2/release/plugin.wasm ..
//! ```
//!
//! A function gives `Ok(Some(result.into()))`, or `Err(reason)` to refuse its arguments.

use floria_plugin_sdk::data::Expression;
use floria_plugin_sdk::{DispatchResult, impl_dispatcher};

impl_dispatcher!("PREFIX", arguments, _call_site, {
});
