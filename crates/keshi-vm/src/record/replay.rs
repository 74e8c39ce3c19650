//! Taking the steps of a compile phase again, as a frozen program starts.

use super::steps::{Argument, Check, Step};
use crate::base::{Context, Vm};
use keshi_os::file::{File, O_RDONLY, replace_creation_mask};
use keshi_os::{c_string, environment};
use keshi_runtime::io::Descriptor;
use keshi_runtime::{Array, Hash, Ptr, Scalar, Str, Value};
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;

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

/// What steps can change, as it was before the first of them.
struct Process {
    variables: Vec<(OsString, OsString)>,
    directory: Descriptor,
    mask: u32,
}

impl Process {
    fn save() -> Option<Process> {
        let (directory, mask) = (Descriptor::open(c".", O_RDONLY, 0).ok()?, replace_creation_mask(0o022));
        replace_creation_mask(mask);
        Some(Process { variables: std::env::vars_os().collect(), directory, mask })
    }

    fn restore(self) {
        drop(File::Open(self.directory.number()).enter());
        replace_creation_mask(self.mask);
        std::env::vars_os().for_each(|(name, _)| drop(environment::remove(&c_string(name.as_bytes()))));
        for (name, value) in self.variables {
            drop(environment::set(c_string(name.as_bytes()), &c_string(value.as_bytes())));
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
        let (mut results, mut saved) = (Vec::<Value>::with_capacity(trace.checks.len()), None);
        for step in &trace.steps {
            if step.changes_process() && saved.is_none() {
                saved = Some(Process::save().ok_or("the current directory cannot be opened")?);
            }
            let value = |argument: &Argument| match argument {
                Argument::Constant(value) => value.clone(),
                Argument::Result(number) => results[*number as usize].clone(),
            };
            let arguments: Vec<_> = step.arguments.iter().map(value).collect();
            let outcome = self.with_frame(step.place.clone(), None, Context::Void, |vm| {
                vm.perform(&step.action, &arguments, step.context)
            });
            let checks = &trace.checks[step.results.clone()];
            let agrees = |(values, errno): &(Vec<Value>, i32)| {
                values.len() == checks.len()
                    && checks.iter().zip(values).all(|(check, value)| check.passes(value, trace.salt))
                    && (!step.checks_errno || *errno == step.errno)
            };
            let Some((values, _)) = outcome.filter(agrees) else {
                saved.into_iter().for_each(Process::restore);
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
