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
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cli.run());
    match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => failure.exit(format),
        Ok(Err(_)) => ExitCode::from(101),
        Err(error) => {
            failure::Failure::environment(format!("cannot start a thread: {error}")).exit(format)
        }
    }
}
