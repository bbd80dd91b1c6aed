//! The `toscapkg` command.

mod commands;
mod drawing;
mod failure;
mod interrupt;
mod options;
mod outdir;
mod output;
mod signing;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == drawing::ARGUMENT) {
        return u8::from(drawing::run().is_err()).into();
    }
    drawing::use_child_processes();
    let status = match commands::Cli::from_arguments() {
        Ok(cli) => {
            let format = cli.global.format;
            cli.run().map_or_else(|failure| failure.report(format) as u8, |()| 0)
        }
        Err(usage) => output::usage(&usage),
    };
    let flushed = output::flush().map_err(|failure| failure.report(output::Format::Text) as u8);
    // The usual exit has the allocator give back its pages one by one, which the system does at once.
    signal_hook::low_level::exit(flushed.err().unwrap_or(status).into())
}
