//! The language server. It holds no rule of the language: it asks [`tosca::check::editor`].
//!
//! One thread does all the work, and never waits for the network. A keystroke parses and checks the
//! edited file alone. The files that import it follow when the editor has nothing more to say.

mod buffers;
mod completion;
mod describe;
mod diagnostics;
mod fixes;
mod hover;
mod loaded;
mod marker;
mod navigation;
mod network;
mod project;
mod protocol;
mod rename;
mod server;
mod symbols;
mod text;
mod transport;

pub use describe::{Detail, effective_definition};
pub use server::serve;
use workspace::{Home, Options, SourceOptions};

/// What the server is told once, on its command line.
#[derive(Clone)]
pub struct Settings {
    /// Its `paths` become the editor's workspace folders.
    pub sources: SourceOptions,
    pub options: Options,
    pub home: Home,
}
