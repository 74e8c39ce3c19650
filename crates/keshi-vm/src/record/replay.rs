//! Taking the steps of a compile phase again, as a frozen program starts.

use super::steps::{Action, Argument, Check, Step};
use crate::base::{Builtin, Context, Vm};
use keshi_os::file::replace_creation_mask;
use keshi_os::{c_string, environment};
use keshi_runtime::io::Descriptor;
use keshi_runtime::{Array, Hash, Ptr, Scalar, Str, Value};
use std::ffi::{OsStr, OsString};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Where an input was when the compile phase ended.
pub(super) enum Holder {
    Scalar(Ptr<Scalar>),
    Element(Ptr<Array>, usize),
    Entry(Ptr<Hash>, Str),
    /// Somewhere that cannot be changed, so the input itself is.
    Input(Value),
}

impl Holder {
    pub fn set(&self, value: Value) {
        match self {
            Holder::Scalar(scalar) => drop(scalar.replace(value)),
            Holder::Element(array, index) => drop(array.replace(*index, value)),
            Holder::Entry(hash, key) => hash.insert(key, value),
            Holder::Input(input) => input.as_input().into_iter().for_each(|input| input.replace(value.clone())),
        }
    }
}

pub(crate) struct Trace {
    pub(super) steps: Vec<Step>,
    /// One for each result.
    pub(super) checks: Vec<Check>,
    pub(super) salt: u64,
    /// Each with the number of its result.
    pub(super) holders: Vec<(Holder, u32)>,
    /// Where the steps find the program's arguments, and `@ARGV` if the compile phase has left that as it was.
    pub(super) arguments: Ptr<Array>,
    pub(super) untouched_arguments: Option<Ptr<Array>>,
    /// What the compile phase wrote to each standard descriptor.
    pub(super) output: Vec<(i32, Vec<u8>)>,
}

/// A part of the process, as it was before a step changed it.
enum Saved {
    Variable(OsString, Option<OsString>),
    Directory(PathBuf),
    Mask(u32),
}

impl Saved {
    /// What the step is about to change. `None` if that could not be put back.
    fn before(step: &Step, arguments: &[Value]) -> Option<Vec<Saved>> {
        Some(match &step.action {
            Action::Builtin(Builtin::Chdir) => vec![Saved::Directory(std::env::current_dir().ok()?)],
            Action::Builtin(Builtin::Umask) if !arguments.is_empty() => {
                let mask = replace_creation_mask(0o077);
                replace_creation_mask(mask);
                vec![Saved::Mask(mask)]
            }
            Action::Environment(_, method) if method == "CLEAR" => {
                std::env::vars_os().map(|(name, value)| Saved::Variable(name, Some(value))).collect()
            }
            Action::Environment(_, method) if method == "STORE" || method == "DELETE" => {
                let name = OsStr::from_bytes(c_string(arguments.first()?.plain_str().bytes()).as_bytes()).to_owned();
                let value = std::env::var_os(&name);
                vec![Saved::Variable(name, value)]
            }
            _ => Vec::new(),
        })
    }

    fn restore(self) {
        match self {
            Saved::Variable(name, None) => drop(environment::remove(&c_string(name.as_bytes()))),
            Saved::Variable(name, Some(value)) => {
                drop(environment::set(c_string(name.as_bytes()), &c_string(value.as_bytes())));
            }
            Saved::Directory(path) => drop(std::env::set_current_dir(path)),
            Saved::Mask(mask) => _ = replace_creation_mask(mask),
        }
    }
}

impl Vm {
    /// Takes the steps, and fills in their results. The error is where they part from the recording, and the process is
    /// then as it was.
    pub(crate) fn replay(&mut self, trace: Trace, arguments: Vec<Value>) -> Result<(), String> {
        // Freeing it would only copy its pages.
        let mut trace = ManuallyDrop::new(trace);
        trace.arguments.extend(arguments.iter().cloned());
        let (mut results, mut saved) = (Vec::<Value>::with_capacity(trace.checks.len()), Vec::new());
        for step in &trace.steps {
            let value = |argument: &Argument| match argument {
                Argument::Constant(value) => value.clone(),
                Argument::Result(number) => results[*number as usize].clone(),
            };
            let arguments: Vec<_> = step.arguments.iter().map(value).collect();
            let outcome = Saved::before(step, &arguments).and_then(|before| {
                saved.extend(before);
                self.with_frame(step.place.clone(), None, Context::Void, |vm| {
                    vm.perform(&step.action, &arguments, step.context)
                })
            });
            let checks = &trace.checks[step.results.clone()];
            let agrees = |(values, errno): &(Vec<Value>, i32)| {
                values.len() == checks.len()
                    && checks.iter().zip(values).all(|(check, value)| check.passes(value, trace.salt))
                    && (!step.checks_errno || *errno == step.errno)
            };
            let Some((values, _)) = outcome.filter(agrees) else {
                saved.into_iter().rev().for_each(Saved::restore);
                return Err(format!("an input differs at {}", super::spelled(&step.place)));
            };
            results.extend(values);
        }
        trace.holders.drain(..).for_each(|(holder, number)| holder.set(results[number as usize].clone()));
        trace.untouched_arguments.take().into_iter().for_each(|array| array.extend(arguments.iter().cloned()));
        for (number, bytes) in &trace.output {
            let (file, mut rest) = (Descriptor::new(*number), &bytes[..]);
            while let Some(count) = (!rest.is_empty()).then(|| file.write(rest).ok()).flatten() {
                rest = &rest[count..];
            }
        }
        Ok(())
    }
}
