//! One thing that a compile phase asked or worked out, and how it is done again.

use crate::base::{BinaryOp, Body, Builtin, Context, Place, Result, Vm};
use crate::magic::Tie;
use crate::patterns::Site;
use keshi_bytecode::{Function as Unary, Mode};
use keshi_runtime::{Code, Ptr, Scalar, Str, Value};
use sha2::{Digest, Sha256};
use std::ops::Range;
use std::rc::Rc;

pub(super) type Function = fn(&mut Vm, &[Value]) -> Result<Value>;

pub(super) enum Action {
    Binary(BinaryOp, Mode),
    Unary(Unary),
    Concat,
    /// Gives whether it matches, and each group.
    Match(Box<Site>),
    /// Gives whether it matches, the new text and the count.
    Substitute(Box<Site>),
    Builtin(Builtin),
    Native(Ptr<Code>),
    /// Gets a special variable, or with an argument sets it.
    Variable(Ptr<Scalar>),
    /// A method of `%ENV`.
    Environment(Rc<dyn Tie>, String),
    Function(Function),
}

pub(super) enum Argument {
    Constant(Value),
    /// The result that has this number.
    Result(u32),
}

impl Argument {
    pub fn of(value: &Value) -> Argument {
        value.as_input().map_or_else(|| Argument::Constant(value.clone()), |input| Argument::Result(input.number))
    }
}

pub(super) struct Step {
    pub action: Action,
    pub arguments: Vec<Argument>,
    pub context: Context,
    /// For its pragmas, and for the summary.
    pub place: Place,
    /// Their numbers.
    pub results: Range<usize>,
    /// What it set `$!` to, or zero, and whether the program looked.
    pub errno: i32,
    pub checks_errno: bool,
}

/// What a run's result must be.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Check {
    Text,
    Number,
    Truth(bool),
    /// Undef, true or false.
    Tag(u64),
    Digest([u8; 32]),
}

impl Check {
    /// `None` for a value that cannot be an input.
    pub fn of_kind(value: &Value) -> Option<Check> {
        if value.is_number() { Some(Check::Number) } else { value.as_str().map(|_| Check::Text) }
    }

    pub fn exactly(value: &Value, salt: u64) -> Check {
        if matches!(value, Value::Undef | Value::False | Value::True) {
            return Check::Tag(value.tag());
        }
        let text = value.plain_str();
        let bits = if let Value::Float(number) = value { number.to_bits() } else { 0 };
        let heading = [salt, bits, value.is_number().into(), text.is_utf8().into()].map(u64::to_ne_bytes);
        Check::Digest(Sha256::new_with_prefix(heading.as_flattened()).chain_update(text.bytes()).finalize().into())
    }

    pub fn passes(self, value: &Value, salt: u64) -> bool {
        match self {
            Check::Text | Check::Number => Check::of_kind(value) == Some(self),
            Check::Truth(truth) => value.plain_truth() == truth,
            Check::Tag(tag) => value.tag() == tag,
            Check::Digest(_) => Check::exactly(value, salt) == self,
        }
    }
}

impl Vm {
    /// The results, and what `$!` was set to or zero. `None` if it warns or dies, of which nothing is heard.
    pub(super) fn perform(
        &mut self,
        action: &Action,
        arguments: &[Value],
        context: Context,
    ) -> Option<(Vec<Value>, i32)> {
        let before = self.errno();
        self.set_errno(0);
        let results = self.quietly(|vm| vm.act(action, arguments, context));
        let errno = self.errno();
        self.set_errno(if errno == 0 { before } else { errno });
        Some((results?, errno))
    }

    fn act(&mut self, action: &Action, arguments: &[Value], context: Context) -> Result<Vec<Value>> {
        let in_context = |vm: &mut Vm, work: &dyn Fn(&mut Vm) -> Result<Value>| match context {
            Context::List => vm.list_result(work),
            _ => vm.scalar_result(work).map(|value| vec![value]),
        };
        let result = match (action, arguments) {
            (Action::Binary(op, mode), _) => self.operate(*op, *mode, &arguments[0], &arguments[1])?,
            (Action::Unary(function), _) => self.apply_function(*function, &arguments[0])?,
            (Action::Concat, _) => {
                let join = |text: Value, part| self.binary(BinaryOp::Concat, &text, part);
                arguments.iter().try_fold(Str::default().into(), join)?
            }
            (Action::Match(site), _) => return self.match_aside(site, &arguments[0].plain_str()),
            (Action::Substitute(site), _) => {
                let (text, count) = self.scoped(|vm| vm.substitute(site, arguments[0].plain_str(), 0, None, |_| {}))?;
                return Ok(vec![(count > 0).into(), text.into(), count.into()]);
            }
            (Action::Builtin(function), _) => {
                return in_context(self, &|vm| vm.call_builtin_in(*function, arguments, context));
            }
            (Action::Native(code), _) => {
                let body = Body::of(code);
                let Some(Body::Native { function, .. }) = body.as_deref() else {
                    return Err(self.error("The sub has been replaced"));
                };
                return in_context(self, &|vm| vm.call_unrecorded(&**function, arguments, context));
            }
            (Action::Variable(scalar), []) => self.get_scalar(scalar)?,
            (Action::Variable(scalar), [value, ..]) => self.set_scalar(scalar, value.clone()).map(|()| Value::Undef)?,
            (Action::Environment(tie, method), _) => self.call_tie(&**tie, method, arguments)?,
            (Action::Function(function), _) => function(self, arguments)?,
        };
        Ok(vec![result])
    }
}
