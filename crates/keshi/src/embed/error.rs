//! The ways in which a call into Perl can fail.

use super::Interrupter;
use keshi_vm::{Unwind, Vm};
use std::fmt::{self, Display};

/// Why a call into Perl gave no value. The interpreter can still be used after any of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The code died, or did not compile.
    #[non_exhaustive]
    Died {
        /// `$@` as a string.
        message: String,
        /// Where it happened. The code of an [`eval`](crate::Interpreter::eval) has a name such as `(code 1)`.
        file: String,
        /// From 1, or 0 if no Perl code was running.
        line: u32,
    },
    /// The code called `exit` with this status.
    Exited(i32),
    /// An [`Interrupter`] stopped the code.
    Interrupted,
    /// A value does not fit the type that was asked for, or cannot be passed.
    Conversion(String),
}

impl Error {
    pub(super) fn new(vm: &mut Vm, failure: Failure, interrupter: &Interrupter) -> Error {
        let exception = match failure {
            Failure::Data(message) => return Error::Conversion(message),
            Failure::Perl(unwind) => match *unwind {
                Unwind::Exit(_) if interrupter.take_request() => return Error::Interrupted,
                Unwind::Exit(status) => return Error::Exited(status),
                Unwind::Die(exception) => exception,
                _ => "Can't jump out of the interpreter\n".into(),
            },
        };
        let thrown = vm
            .provenance_mut()
            .last_throw
            .take()
            .map(|it| (String::from_utf8_lossy(&it.site.file).into_owned(), it.line));
        let message = vm.to_str(&exception).unwrap_or_else(|_| exception.plain_str()).to_string();
        let (file, line) = place_in(&message).or(thrown).unwrap_or_default();
        Error::Died { message, file, line }
    }
}

/// The place that a message names, which for `croak` or a syntax error is not that of the running code.
fn place_in(message: &str) -> Option<(String, u32)> {
    message.match_indices(" line ").find_map(|(at, _)| {
        let line =
            message[at + " line ".len()..].split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
        Some((message[..at].rsplit_once(" at ")?.1.into(), line))
    })
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Died { message, .. } | Error::Conversion(message) => formatter.write_str(message.trim_end()),
            Error::Exited(status) => write!(formatter, "the Perl code exited with status {status}"),
            Error::Interrupted => formatter.write_str("the Perl code was interrupted"),
        }
    }
}

impl std::error::Error for Error {}

/// An error on its way through `serde`. Reading a value can run Perl code, such as an overloaded conversion.
pub enum Failure {
    Perl(Box<Unwind>),
    Data(String),
}

impl Failure {
    pub fn too_deep() -> Failure {
        Failure::Data(format!("the data has a cycle, or nests more than {} levels deep", super::DEEPEST))
    }
}

impl From<Box<Unwind>> for Failure {
    fn from(unwind: Box<Unwind>) -> Failure {
        Failure::Perl(unwind)
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if let Failure::Data(message) = self { message } else { "Perl code died" })
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: Display>(message: T) -> Failure {
        Failure::Data(message.to_string())
    }
}

impl serde::de::Error for Failure {
    fn custom<T: Display>(message: T) -> Failure {
        Failure::Data(message.to_string())
    }
}
