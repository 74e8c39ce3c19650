//! What a program can learn about the calls that led to where it is.

use crate::base::{CallKind, Context, Frame, Place, Vm};
use keshi_runtime::{Code, Ptr, Value};
use keshi_syntax::tree::SubKind;

/// One level of `caller`.
pub struct Caller {
    pub kind: CallKind,
    /// Where the call was made.
    pub place: Place,
    /// The expression that made it.
    pub excerpt: Option<crate::report::Excerpt>,
    pub context: Context,
    /// `None` if the call shares its caller's `@_`, or is not of a sub. Filled in only on request.
    pub arguments: Option<Vec<Value>>,
}

impl Vm {
    /// What `caller(level)` describes. If the call has arguments of its own, their list is left empty.
    pub fn caller(&self, level: usize) -> Option<Caller> {
        self.find_caller(level, |frame| (!frame.first_argument.is_null()).then(Vec::new))
    }

    /// The same, with the arguments, which are values or cells.
    pub fn caller_with_arguments(&self, level: usize) -> Option<Caller> {
        self.find_caller(level, Frame::arguments)
    }

    fn find_caller(&self, mut level: usize, arguments_of: fn(&Frame) -> Option<Vec<Value>>) -> Option<Caller> {
        let mut is_wanted = || level.checked_sub(1).map(|rest| level = rest).is_none();
        for frame in self.frames() {
            if frame.routine().is_some_and(|routine| routine.catches) {
                for (start, context, is_eval) in frame.catchers() {
                    if is_eval && is_wanted() {
                        let (place, excerpt) = (frame.routine()?.chunk.place(start).clone(), frame.excerpt_at(start));
                        return Some(Caller { kind: CallKind::EvalBlock, place, excerpt, context, arguments: None });
                    }
                }
            }
            let is_call = match frame.routine() {
                Some(routine) => matches!(routine.sub.kind, SubKind::Named | SubKind::Anonymous),
                None => frame.label_kind().is_some(),
            };
            if !is_call || self.is_wrapper(frame) || !is_wanted() {
                continue;
            }
            let (code, frame) = (frame.code(), if frame.code().is_some() { self.outward(frame) } else { frame });
            let (kind, from) = match code {
                Some(code) => (CallKind::Sub(Ptr::to(code)), frame.parent().unwrap_or(frame)),
                None => (frame.label_kind()?.clone(), frame),
            };
            let arguments = arguments_of(frame);
            let excerpt = frame.parent().and_then(|parent| parent.excerpt_at(parent.index()));
            return Some(Caller { kind, place: from.place()?.clone(), excerpt, context: frame.context, arguments });
        }
        None
    }

    /// Whether a `die` here would be caught, for `$^S`.
    pub fn is_in_eval(&self) -> bool {
        self.frames().any(|frame| {
            frame.catchers().next().is_some()
                || matches!(frame.label_kind(), Some(CallKind::EvalBlock | CallKind::EvalString(_) | CallKind::Do(_)))
        })
    }

    /// The running sub, looking through blocks and `eval` strings, for `__SUB__`.
    pub fn current_sub(&self) -> Option<Ptr<Code>> {
        let frame = self.frames().find(|frame| match frame.routine() {
            Some(routine) => {
                matches!(routine.sub.kind, SubKind::Named | SubKind::Anonymous) && !self.is_pattern_block(frame)
            }
            None => !matches!(frame.label_kind(), Some(CallKind::EvalString(_))),
        })?;
        frame.code().map(Ptr::to)
    }
}
