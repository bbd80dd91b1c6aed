//! The `toscapkg` command.

mod commands;
mod failure;
mod home;
mod options;
mod outdir;
mod output;
mod registry;
mod signing;
mod sources;
mod workspace;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Building a profile builds its local dependencies first, and such a chain may be 1,000 long.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let cli = commands::Cli::from_arguments();
    let format = cli.global.format;
    // The worker ends the process itself, which spares taking down its thread first.
    let work = move || match cli.run() {
        Ok(()) => std::process::exit(0),
        Err(failure) => failure.exit(format),
    };
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work) {
        Ok(worker) => worker.join().unwrap_or(ExitCode::from(101)),
        Err(error) => {
            failure::Failure::environment(format!("cannot start a thread: {error}")).exit(format)
        }
    }
}
