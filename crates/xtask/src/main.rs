use std::process::ExitCode;

fn main() -> ExitCode {
    xtask::run().inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
