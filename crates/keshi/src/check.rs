//! The command line of `keshi --check`.

use crate::library;
use crate::library::Environment;
use keshi_check::Options;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const USAGE: &str = "Usage: keshi --check [--format=text|json] [--types] [-I DIR] FILE-OR-DIRECTORY...";

fn path(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Takes the arguments after `--check`, and returns the exit status.
pub fn run(mut arguments: VecDeque<Vec<u8>>) -> Result<i32, String> {
    let mut options = Options { embedded: Some(keshi_stdlib::embedded), ..Options::default() };
    while let Some(argument) = arguments.pop_front() {
        match &argument[..] {
            b"--" => options.paths.extend(arguments.drain(..).map(path)),
            b"--format=text" => options.is_json = false,
            b"--format=json" => options.is_json = true,
            b"--types" => options.shows_types = true,
            b"-I" => {
                options.include_directories.push(path(arguments.pop_front().ok_or("No directory specified for -I")?))
            }
            [b'-', b'I', directory @ ..] => options.include_directories.push(path(directory.into())),
            [b'-', ..] => {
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
    options.include_directories.extend(library::from_environment("PERL5LIB").unwrap_or_default().into_iter().map(path));
    options.library_directories = library::directories(Environment::Trusted).0.into_iter().map(path).collect();
    Ok(keshi_check::run(&options))
}
