//! The command lines of `keshi --check` and `keshi --lsp`.

use crate::library;
use crate::library::Environment;
use keshi_check::{Format, Options};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const USAGE: &str = "Usage: keshi --check [--format=text|json|sarif] [--types] [-I DIR] FILE-OR-DIRECTORY...";

fn path(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Takes the arguments after `--check`, and returns the exit status.
pub fn run(mut arguments: VecDeque<Vec<u8>>) -> Result<i32, String> {
    let mut options = Options::default();
    while let Some(argument) = arguments.pop_front() {
        match &argument[..] {
            b"--" => options.paths.extend(arguments.drain(..).map(path)),
            b"--format=text" => options.format = Format::Text,
            b"--format=json" => options.format = Format::Json,
            b"--format=sarif" => options.format = Format::Sarif,
            b"--types" => options.shows_types = true,
            [b'-', b'I', directory @ ..] => options.include_directories.push(directory_of(directory, &mut arguments)?),
            [b'-', _, ..] => {
                return Err(format!(
                    "Unrecognized switch for --check: {}\n{USAGE}",
                    String::from_utf8_lossy(&argument)
                ));
            }
            _ => options.paths.push(path(argument)),
        }
    }
    if options.paths.is_empty() {
        return Err(USAGE.into());
    }
    if options.shows_types && options.format == Format::Sarif {
        return Err("SARIF has no place for what --types prints.".into());
    }
    Ok(keshi_check::run(&with_library(options)))
}

/// Takes the arguments after `--lsp`, and returns the exit status.
pub fn serve(mut arguments: VecDeque<Vec<u8>>) -> Result<i32, String> {
    let mut options = Options::default();
    while let Some(argument) = arguments.pop_front() {
        match &argument[..] {
            // Some editors pass this to every server.
            b"--stdio" => {}
            [b'-', b'I', directory @ ..] => options.include_directories.push(directory_of(directory, &mut arguments)?),
            _ => return Err("Usage: keshi --lsp [-I DIR]...".into()),
        }
    }
    keshi_lsp::run(with_library(options)).map_err(|error| format!("The language server has stopped: {error}"))
}

/// What follows `-I`, in the same argument or in the next.
fn directory_of(attached: &[u8], arguments: &mut VecDeque<Vec<u8>>) -> Result<PathBuf, String> {
    let directory = if attached.is_empty() { arguments.pop_front() } else { Some(attached.into()) };
    directory.map(path).ok_or("No directory specified for -I".into())
}

/// Adds the modules that a program would find.
fn with_library(mut options: Options) -> Options {
    options.include_directories.extend(library::from_environment("PERL5LIB").unwrap_or_default().into_iter().map(path));
    let on_disk = library::directories(Environment::Trusted)
        .0
        .into_iter()
        .filter(|it| it != keshi_vm::EMBEDDED_DIRECTORY.as_bytes());
    let library_directories = on_disk.map(path).collect();
    Options { library_directories, embedded: keshi_stdlib::FILES, native: Some(crate::natives::describe), ..options }
}
