//! What a compile phase takes from outside, so that a frozen program can tell whether its image is still true.
//!
//! It owns the recorder while a program is compiled for freezing, and makes the [`Trace`] that a run replays.
//!
//! Each question to the outside is a [`Step`], whose answers the program gets as [`Input`]s. Copying one costs nothing:
//! a run puts its own answer wherever the input has ended up. An operation on one that this module knows is one more
//! step. Anything else reads the input, which *pins* it: a run must then give the same value.
//!
//! Invariant: if a replay passes every check, the compile phase would have taken the same path, and left the same heap
//! but for the inputs. What cannot be replayed is an *obstacle*, and there is then no image.

mod files;
mod finish;
mod functions;
mod instructions;
mod keys;
mod replay;
mod steps;
mod variables;

pub use finish::Findings;
pub use functions::Contact;
pub(crate) use replay::Trace;

use crate::base::parts::{self, Part};
use crate::base::{Builtins, Context, Place, Result, Unwind, Vm};
use keshi_runtime::io::Tap;
use keshi_runtime::{Array, Detail, Input, Ptr, Reads, Str, Value};
use std::rc::Rc;
use steps::{Action, Argument, Check, Step};

/// Replaying more would take as long as compiling.
const MOST_STEPS: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Settings {
    /// What the digests are salted with.
    pub salt: u64,
    /// The program has been compiled once already, so this time it gets to do nothing that anyone could notice.
    pub is_trial: bool,
    /// Tells of a native sub by its package and name.
    pub contact: fn(&str, &str) -> Contact,
}

/// What a step asks about.
#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Environment,
    Arguments,
    ProgramName,
    /// Something that no two runs agree on.
    Volatile,
    Other,
}

/// A step's question to the outside.
struct Question {
    topic: Topic,
    /// What the summary calls it, if it is worth naming.
    name: Option<String>,
}

impl Question {
    fn about(topic: Topic, name: impl Into<String>) -> Option<Question> {
        Some(Question { topic, name: Some(name.into()) })
    }

    fn unnamed() -> Option<Question> {
        Some(Question { topic: Topic::Other, name: None })
    }
}

/// One result of a step, as this process got it.
struct Answer {
    /// An input, or else a value that a run must repeat.
    value: Value,
    check: Check,
    /// Where it was pinned.
    use_place: Option<Place>,
}

pub(crate) struct Recorder {
    settings: Settings,
    steps: Vec<(Step, Option<Question>)>,
    /// The results of all the steps in turn. An input's number is its place here.
    answers: Vec<Answer>,
    reads: Rc<Reads>,
    obstacle: Option<String>,
    /// A step is being taken, and whatever it does in turn is part of that.
    is_in_step: bool,
    has_locale: bool,
    instruction_count: u64,
    /// The last step that could have set `$!`.
    last_question: Option<usize>,
    /// The functions that the recorder's own stand in front of.
    builtins: &'static Builtins,
    watched: Vec<variables::Watch>,
    /// What the program was given as `@ARGV`, and that array itself until the program changes it.
    arguments: Ptr<Array>,
    untouched_arguments: Option<Ptr<Array>>,
    /// The directories that `@INC` began with.
    library: Vec<Str>,
    keys: Vec<keys::Key>,
    /// The input that names the file which is being opened.
    opening: Option<Value>,
}

impl Part for parts::Recorder {
    type State = Recorder;
}

fn spelled(place: &Place) -> String {
    format!("{} line {}", String::from_utf8_lossy(&place.site.file), place.line)
}

/// The value of an input, which this does not pin, or any other as it is.
fn peek(value: &Value) -> Value {
    value.as_input().map_or_else(|| value.clone(), Input::peek)
}

impl Recorder {
    fn pin(&mut self, number: u32, place: &Place) {
        let answer = &mut self.answers[number as usize];
        if answer.use_place.is_none() {
            answer.check = Check::exactly(&peek(&answer.value), self.settings.salt);
            answer.use_place = Some(place.clone());
        }
    }
}

impl Vm {
    pub(crate) fn start_recording(&mut self, settings: Settings) {
        let library = self.glob("INC").array().to_vec().iter().map(Value::plain_str).collect();
        self.recorder = Some(Box::new(Recorder {
            settings,
            steps: Vec::new(),
            answers: Vec::new(),
            reads: Rc::default(),
            obstacle: None,
            is_in_step: false,
            has_locale: false,
            instruction_count: 0,
            last_question: None,
            builtins: self.builtins,
            watched: Vec::new(),
            arguments: Array::new(),
            untouched_arguments: None,
            library,
            keys: Vec::new(),
            opening: None,
        }));
        Tap::exchange(Some(Box::new(Tap { is_silent: settings.is_trial, ..Tap::default() })));
        self.divert_calls(true);
        self.divert_functions();
        self.watch_variables();
        self.record_start();
    }

    /// The recorder, if what happens now is its concern.
    fn recording(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_deref_mut().filter(|recorder| !recorder.is_in_step)
    }

    /// Says that the running statement is about to do what cannot be replayed. A trial ends here.
    pub fn note_obstacle(&mut self, what: &str) -> Result<()> {
        let Some(recorder) = self.recorder.as_deref() else { return Ok(()) };
        let is_trial = recorder.settings.is_trial;
        self.give_up(what);
        if is_trial { Err(Box::new(Unwind::Exit(1))) } else { Ok(()) }
    }

    /// The same, for what does no harm.
    fn give_up(&mut self, what: &str) {
        let place = spelled(&self.place());
        if let Some(recorder) = &mut self.recorder {
            recorder.obstacle.get_or_insert_with(|| format!("it {what} at {place}"));
        }
    }

    /// Pins the inputs that have been read since this was last called.
    fn take_reads(&mut self) {
        if self.recorder.as_ref().is_some_and(|recorder| !recorder.reads.borrow().is_empty()) {
            let place = self.place();
            let Some(recorder) = &mut self.recorder else { return };
            recorder.reads.take().into_iter().for_each(|number| recorder.pin(number, &place));
        }
    }

    /// Takes a step, and returns its results. `None` if it warns or dies, in which case the caller does it the usual way.
    fn record(
        &mut self,
        action: Action,
        arguments: &[Value],
        context: Context,
        question: Option<Question>,
    ) -> Option<Vec<Value>> {
        let (place, is_tainting) = (self.place(), self.is_tainting());
        let recorder = self.recording()?;
        let count = recorder.instruction_count;
        recorder.is_in_step = true;
        let outcome = self.perform(&action, &arguments.iter().map(peek).collect::<Vec<_>>(), context);
        let recorder = self.recorder.as_deref_mut()?;
        recorder.is_in_step = false;
        let name = question.as_ref().map(|question| question.name.as_deref().unwrap_or("the system"));
        match &outcome {
            None if let Some(name) = name => self.give_up(&format!("gets a warning or an error from {name}")),
            Some((results, _)) if count != recorder.instruction_count || results.iter().any(Value::is_reference) => {
                self.give_up(&format!("asks {} what only running it can tell", name.unwrap_or("a function")));
            }
            Some(_) if recorder.steps.len() >= MOST_STEPS => self.give_up("has used its inputs too often"),
            _ => {}
        }
        let ((results, errno), recorder) = (outcome?, self.recorder.as_deref_mut()?);
        if recorder.steps.len() >= MOST_STEPS {
            return Some(results);
        }
        let first = recorder.answers.len();
        for value in results {
            let (number, salt) = (recorder.answers.len() as u32, recorder.settings.salt);
            let kind = Check::of_kind(&value).filter(|_| !is_tainting && recorder.obstacle.is_none());
            recorder.answers.push(match kind {
                Some(check) => {
                    let input = Box::new(Input::new(number, value, Rc::downgrade(&recorder.reads)));
                    Answer { value: Value::rich(Str::default(), Detail::Input(input)), check, use_place: None }
                }
                None => Answer { check: Check::exactly(&value, salt), value, use_place: Some(place.clone()) },
            });
        }
        if question.is_some() {
            recorder.last_question = Some(recorder.steps.len());
        }
        let arguments = arguments.iter().map(Argument::of).collect();
        let results = first..recorder.answers.len();
        let step = Step { action, arguments, context, place, results, errno, checks_errno: false };
        recorder.steps.push((step, question));
        Some(recorder.answers[first..].iter().map(|answer| answer.value.clone()).collect())
    }

    /// The same, for one result.
    fn record_one(&mut self, action: Action, arguments: &[Value], question: Option<Question>) -> Option<Value> {
        self.record(action, arguments, Context::Scalar, question)?.pop()
    }

    /// Has a run check that a function of these arguments gives what it does now.
    fn guard(&mut self, function: steps::Function, arguments: &[Value], question: Option<Question>) {
        self.record_one(Action::Function(function), arguments, question).as_ref().map(Value::plain_str);
        self.take_reads();
    }
}
