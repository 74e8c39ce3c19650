//! The end of a recording: what the compile phase turned out to depend on, and where its inputs have ended up.

use super::replay::{Holder, Trace};
use super::steps::{Argument, Check};
use super::{Question, Recorder, Topic, spelled};
use crate::base::{Result, Vm};
use crate::process::{inherited_entry, is_locale_loaded, signal_name};
use keshi_runtime::Value;
use keshi_runtime::io::Tap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The interpreter itself reads these as it starts.
const OWN_VARIABLES: [&str; 3] = ["PERL_UNICODE", "PERLIO", "PERL_SIGNALS"];

/// What the builder learns from a recording.
#[derive(Default)]
pub struct Findings {
    /// Each input's name, where it was first read, and what a run may change of it.
    pub inputs: Vec<[String; 3]>,
    /// Those of `@INC`, at the end.
    pub directories: Vec<Vec<u8>>,
    /// Why there can be no image.
    pub obstacle: Option<String>,
    /// The same for two recordings that took the same path.
    pub fingerprint: u64,
    /// Whether that path might be another with another `$0`, without the whole of that being pinned.
    pub tests_name: bool,
    pub tests_arguments: bool,
    pub pins_arguments: bool,
    /// The variables of the environment that the program may have copied.
    pub exposed_variables: Vec<String>,
}

/// How far a result decides what the image is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    None,
    Tested,
    /// With the number of the result that is pinned.
    Pinned(usize),
}

fn variable(_: &mut Vm, arguments: &[Value]) -> Result<Value> {
    Ok(std::env::var(&*arguments[0].plain_str().text()).ok().into())
}

fn locale(vm: &mut Vm, _: &[Value]) -> Result<Value> {
    vm.load_locale();
    Ok(keshi_os::locale::set_or_ask(keshi_os::locale::LC_ALL, None).map(|name| Value::from(&name[..])).into())
}

/// Whether a signal is ignored. The builder's action may have been changed since, so that is given.
fn is_ignored(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let now = || inherited_entry(arguments[0].plain_number().to_int() as i32).is_defined();
    Ok(if vm.pack().is_some() { now().into() } else { arguments[1].clone() })
}

impl Recorder {
    /// For each step, the most that any of its results bears on the image, itself or through later steps.
    fn bearings(&self) -> Vec<Bearing> {
        let of_answer = |(number, answer): (usize, &super::Answer)| match answer.check {
            Check::Text | Check::Number => Bearing::None,
            Check::Truth(_) | Check::Tag(_) => Bearing::Tested,
            Check::Digest(_) => Bearing::Pinned(number),
        };
        let mut results: Vec<_> = self.answers.iter().enumerate().map(of_answer).collect();
        let mut steps = vec![Bearing::None; self.steps.len()];
        for (bearing, (step, _)) in steps.iter_mut().zip(&self.steps).rev() {
            *bearing = results[step.results.clone()].iter().copied().max().unwrap_or(Bearing::None);
            // A digest, a position or a listing tells nothing of what it was asked about.
            let is_opaque = matches!(step.action, super::steps::Action::Function(_));
            for argument in &step.arguments {
                if let Argument::Result(number) = argument {
                    let passed = if is_opaque { Bearing::Tested.min(*bearing) } else { *bearing };
                    results[*number as usize] = results[*number as usize].max(passed);
                }
            }
        }
        steps
    }

    fn findings(&mut self) -> Findings {
        let mut findings = Findings { obstacle: self.obstacle.take(), ..Findings::default() };
        let (mut named, mut pins_name) = (Vec::<(&str, String, Bearing)>::new(), false);
        let mut hasher = DefaultHasher::new();
        for ((step, question), bearing) in self.steps.iter().zip(self.bearings()) {
            step.place.line.hash(&mut hasher);
            self.answers[step.results.clone()].iter().for_each(|answer| answer.check.hash(&mut hasher));
            let Some(Question { topic, name: Some(name) }) = question else { continue };
            let is_pinned = matches!(bearing, Bearing::Pinned(_));
            match (topic, bearing) {
                (Topic::Volatile, Bearing::Pinned(number)) => {
                    let used = self.answers[number].use_place.as_ref().map(spelled).unwrap_or_default();
                    let read = spelled(&step.place);
                    findings.obstacle.get_or_insert(format!("it builds on {name}, read at {read} and used at {used}"));
                }
                (Topic::Environment, Bearing::Pinned(_)) => {
                    let key = name.strip_prefix("$ENV{").and_then(|name| name.strip_suffix('}'));
                    findings.exposed_variables.extend(key.map(String::from));
                }
                (Topic::ProgramName, _) => {
                    findings.tests_name |= bearing == Bearing::Tested;
                    pins_name |= is_pinned;
                }
                (Topic::Arguments, _) => {
                    findings.tests_arguments |= bearing != Bearing::None;
                    findings.pins_arguments |= is_pinned && step.arguments.len() > 1;
                }
                _ => {}
            }
            match named.iter_mut().find(|known| known.0 == name) {
                Some(known) => known.2 = known.2.max(bearing),
                None => named.push((name, spelled(&step.place), bearing)),
            }
        }
        let verdict = |bearing| match bearing {
            Bearing::None => "filled in",
            Bearing::Tested => "tested",
            Bearing::Pinned(_) => "compared",
        };
        findings.inputs =
            named.into_iter().map(|(name, place, bearing)| [name.into(), place, verdict(bearing).into()]).collect();
        findings.tests_name &= !pins_name;
        Findings { fingerprint: hasher.finish(), ..findings }
    }
}

impl Vm {
    /// Adds the steps for what the interpreter has read for itself.
    pub(super) fn record_start(&mut self) {
        for name in OWN_VARIABLES {
            self.guard(variable, &[name.into()], Question::unnamed());
        }
    }

    /// Adds the step that takes the locale from the environment, once the interpreter has done so.
    pub(super) fn record_locale(&mut self) {
        if is_locale_loaded() && self.recording().is_some_and(|it| !std::mem::replace(&mut it.has_locale, true)) {
            self.guard(locale, &[], Question::about(Topic::Other, "the locale"));
        }
    }

    /// Takes each input out of the variables and elements that hold it.
    fn take_out_inputs(&mut self) -> Vec<(Holder, u32)> {
        let mut holders = Vec::new();
        let number = |slot: Value| slot.as_input().map(|input| input.number);
        for object in self.reachable(Vec::new()) {
            match object {
                Value::ScalarRef(scalar) => holders.extend(number(scalar.get()).map(|it| (Holder::Scalar(scalar), it))),
                Value::ArrayRef(array) => holders.extend((0..array.len()).filter_map(|index| {
                    number(array.slot(index)).map(|it| (Holder::Element(array.clone(), index), it))
                })),
                Value::HashRef(hash) => holders.extend(
                    hash.iter().filter_map(|(key, slot)| number(slot).map(|it| (Holder::Entry(hash.clone(), key), it))),
                ),
                _ => {}
            }
        }
        holders.iter().for_each(|(holder, _)| holder.set(Value::Undef));
        holders
    }

    /// Ends the recording. The trace is of use only if there is no obstacle.
    pub(crate) fn finish_recording(&mut self) -> Option<(Trace, Findings)> {
        self.record_locale();
        for (number, was_ignored) in self.asked_signals() {
            let question = Question::about(Topic::Other, format!("$SIG{{{}}}", signal_name(number)));
            self.guard(is_ignored, &[number.into(), was_ignored.into()], question);
        }
        self.pin_keys();
        self.take_reads();
        self.forget_matches();
        let (retied, tap) = (self.unwatch_variables(), Tap::exchange(None)?);
        let mut holders = self.take_out_inputs();
        let (mut recorder, place) = (self.recorder.take()?, self.place());
        self.divert_calls(false);
        self.restore_functions(recorder.builtins);
        if let Some((verb, number)) = tap.other_use {
            let name = ["input", "output", "error"][number as usize];
            recorder.obstacle.get_or_insert(format!("it {verb} standard {name}"));
        } else if let Err(name) = retied {
            recorder.obstacle.get_or_insert(format!("it ties {name}"));
        }
        // What is left is in the constants of code, or in native state. There it stays an input, which only a string
        // can do without showing.
        for number in 0..recorder.answers.len() as u32 {
            let answer = &recorder.answers[number as usize];
            if let Value::Rich(rich) = &answer.value
                && let Some(input) = answer.value.as_input().filter(|_| rich.count() > 1)
            {
                let is_number = input.peek().is_number();
                holders.push((Holder::Input(answer.value.clone()), number));
                if is_number {
                    let read = recorder.steps.iter().find(|(step, _)| step.results.contains(&(number as usize)));
                    let place = read.map_or(place.clone(), |(step, _)| step.place.clone());
                    recorder.pin(number, &place);
                }
            }
        }
        let findings = recorder.findings();
        holders.iter().for_each(|(holder, _)| holder.set(Value::Undef));
        recorder.arguments.clear();
        let trace = Trace {
            checks: recorder.answers.iter().map(|answer| answer.check).collect(),
            steps: recorder.steps.into_iter().map(|(step, _)| step).collect(),
            salt: recorder.settings.salt,
            holders,
            arguments: recorder.arguments,
            untouched_arguments: recorder.untouched_arguments,
            output: tap.output,
        };
        Some((trace, findings))
    }
}
