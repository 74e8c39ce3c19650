//! What a sub's body is, and the routines that it is lowered to.

use super::Builtin;
use super::parts::{self, State};
use crate::base::{Context, Result, Vm};
use keshi_bytecode::Chunk;
use keshi_runtime::{Array, Code, Description, Hash, HashMap, Holder, Packer, Ptr, Scalar, Str, Unpacker, Value, Walk};
use keshi_syntax::transcript::Pending;
use keshi_syntax::tree::{Copied, NodeId, Opaque, Origin, Sigil, Sub, Text, Variable, VariableId};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

/// A built-in function or a sub written in Rust. It returns one value, or pushes a list and returns
/// [`crate::base::LIST`].
pub type NativeFunction = fn(&mut Vm, &[Value], Context) -> Result<Value>;

/// The function for each [`crate::base::Builtin`].
pub type Builtins = [NativeFunction; Builtin::COUNT];

/// The Rust code of a sub. It cannot capture: what it keeps between calls is the `S`, where a walk finds it.
pub type NativeEntry<S> = fn(&mut Vm, &[Value], Context, &S) -> Result<Value>;

/// The usual cases of a native function, which machine code calls without a frame. It gives one plain value, and must not
/// run Perl code, warn, die, free anything or look at the caller. If it gives `None` it has changed nothing.
///
/// There is none for a statement under `use bytes` or `use locale`.
pub type Shortcut = fn(&mut Vm, &[Value]) -> Option<Value>;

/// A [`NativeEntry`] with its state, of whatever type.
pub trait NativeBody: Holder {
    fn call(&self, vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value>;

    /// What reads that which [`Holder::pack_into`] writes.
    fn unpacker(&self) -> NativeUnpacker;
}

type NativeUnpacker = fn(&mut Unpacker) -> Box<dyn NativeBody>;

struct Bound<S> {
    entry: NativeEntry<S>,
    state: S,
}

impl<S: Holder> NativeBody for Bound<S> {
    fn call(&self, vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
        (self.entry)(vm, arguments, context, &self.state)
    }

    fn unpacker(&self) -> NativeUnpacker {
        |unpacker| match unpacker.plain().zip(unpacker.take()) {
            Some((entry, state)) => Box::new(Bound::<S> { entry, state }),
            None => {
                let message = "This sub can be called only in the thread that defined it\n";
                let entry: NativeEntry<&str> = |_, _, _, message| Err(Box::new(super::Unwind::Die((*message).into())));
                Box::new(Bound { entry, state: message })
            }
        }
    }
}

impl<S: Holder> Holder for Bound<S> {
    fn visit(&self, walk: &mut Walk) {
        self.state.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.plain(self.entry);
        packer.put(&self.state);
    }
}

pub enum Body {
    Perl(PerlFunction),
    /// With `aliases` the arguments are cells; otherwise they are plain values.
    Native {
        function: Box<dyn NativeBody>,
        aliases: bool,
        shortcut: Option<Shortcut>,
    },
    /// One value, which the parser may inline, or a list.
    Constant {
        values: Vec<Value>,
        is_list: bool,
    },
}

impl Holder for Body {
    fn visit(&self, walk: &mut Walk) {
        match self {
            Body::Perl(function) => {
                function.sub.visit(walk);
                function.unit.visit(walk);
                function.routines.visit(walk);
                function.inner.visit(walk);
            }
            Body::Constant { values, .. } => values.visit(walk),
            Body::Native { function, .. } => function.visit(walk),
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        match self {
            Body::Perl(function) => {
                packer.number(0);
                packer.put(&function.sub);
                packer.put(&function.unit);
                packer.put(&function.description);
                packer.put(&function.has_state);
            }
            Body::Native { function, aliases, shortcut } => {
                packer.number(1);
                packer.plain((function.unpacker(), *aliases, *shortcut));
                function.as_ref().pack_into(packer);
            }
            Body::Constant { values, is_list } => {
                packer.number(2);
                packer.put(values);
                packer.put(is_list);
            }
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(match unpacker.number() {
            0 => {
                let (sub, unit, description, has_state) =
                    (unpacker.take()?, unpacker.take()?, unpacker.take()?, unpacker.take()?);
                let (routines, inner, only_reads_arguments) = Default::default();
                Body::Perl(PerlFunction { sub, unit, description, has_state, only_reads_arguments, routines, inner })
            }
            1 => {
                let (unpack, aliases, shortcut): (NativeUnpacker, _, _) = unpacker.plain()?;
                Body::Native { function: unpack(unpacker), aliases, shortcut }
            }
            _ => Body::Constant { values: unpacker.take()?, is_list: unpacker.take()? },
        })
    }
}

keshi_runtime::travellers! { Unit { statics, source } }

keshi_runtime::holders! {
    Routine { constants, patterns, plain_closures, methods }
}

// SAFETY: no other type implements it.
unsafe impl keshi_runtime::CodeBody for Body {}

/// What the subs of one file or `eval` string share.
#[derive(Default)]
pub struct Unit {
    /// Variables that exist before their declarations run, because a named sub captures them, and those that an `eval`
    /// takes from outside. Each is a cell, an array reference or a hash reference.
    pub statics: RefCell<HashMap<VariableId, Value>>,
    pub source: SourceText,
}

impl Unit {
    pub(crate) fn variable(&self, variable: &Variable) -> Value {
        self.statics.borrow_mut().entry(variable.id).or_insert_with(|| new_variable(variable.sigil)).clone()
    }
}

pub(crate) fn new_variable(sigil: Sigil) -> Value {
    match sigil {
        Sigil::Array => Array::new().into(),
        Sigil::Hash => Hash::new().into(),
        _ => Value::Cell(Scalar::new(Value::Undef)),
    }
}

/// A variable that only an `eval` might need is held through a weak reference, in a scalar of its own.
pub(crate) fn weak_capture(variable: Value) -> Value {
    let holder = Scalar::new(match variable {
        Value::ScalarRef(_) => return variable,
        Value::Cell(cell) => Value::ScalarRef(cell),
        container => container,
    });
    holder.weaken();
    Value::ScalarRef(holder)
}

/// Undoes [`weak_capture`]; `None` if the variable is gone.
pub(crate) fn strong_capture(capture: Value) -> Option<Value> {
    let Value::ScalarRef(holder) = capture else { return Some(capture) };
    match holder.get() {
        Value::Undef => None,
        Value::ScalarRef(cell) => Some(Value::Cell(cell)),
        container => Some(container),
    }
}

pub struct PerlFunction {
    pub sub: super::LazyTree,
    pub unit: Rc<Unit>,
    pub(crate) description: Rc<Description>,
    pub(crate) has_state: bool,
    /// False until it has been lowered.
    pub(crate) only_reads_arguments: Cell<bool>,
    /// One for each context that it has been called in.
    pub(crate) routines: [OnceCell<Rc<Routine>>; 3],
    pub(crate) inner: RefCell<HashMap<NodeId, Rc<Body>>>,
}

/// A chunk, linked to this interpreter.
pub struct Routine {
    pub chunk: Chunk,
    pub sub: Rc<Sub>,
    pub(crate) unit: Rc<Unit>,
    pub constants: Box<[Value]>,
    pub(crate) patterns: Box<[State<parts::PatternSite>]>,
    pub(crate) translations: Box<[OnceCell<State<parts::Translation>>]>,
    pub(crate) closures: Box<[Rc<Body>]>,
    /// The code of each closure that captures nothing, once it has been made.
    pub(crate) plain_closures: Box<[OnceCell<Ptr<Code>>]>,
    /// A method call's note is its index here.
    pub(crate) methods: Box<[State<parts::MethodCache>]>,
    /// The bits of `$^H` that any of its statements has.
    pub(crate) hints: u32,

    /// It has an `eval` or `try` block.
    pub(crate) catches: bool,

    pub(crate) tiers: State<parts::Tiers>,
}

impl Routine {
    /// What a call of the code in this context runs, once there has been one. It lasts while the code keeps its body.
    #[inline(always)]
    pub(crate) fn of(code: &Code, context: Context) -> Option<&Routine> {
        // SAFETY: `Code::set_entry` requires this.
        unsafe { code.entry(context as usize).cast::<Routine>().as_ref() }
    }
}

impl Body {
    /// A native whose arguments are plain values.
    pub fn native<S: Holder>(state: S, entry: NativeEntry<S>) -> Body {
        Body::Native { function: Box::new(Bound { entry, state }), aliases: false, shortcut: None }
    }

    /// A native whose arguments are cells.
    pub fn aliasing_native<S: Holder>(state: S, entry: NativeEntry<S>) -> Body {
        Body::Native { function: Box::new(Bound { entry, state }), aliases: true, shortcut: None }
    }

    #[inline(always)]
    pub fn of(code: &Code) -> Option<Rc<Body>> {
        // SAFETY: `Body` is the only `CodeBody`.
        code.body().map(|body| unsafe { Rc::from_raw(Rc::into_raw(body).cast::<Body>()) })
    }

    /// Asks `test`, which must not redefine any sub, about the code's body. False if it has none.
    #[inline(always)]
    pub fn with(code: &Code, test: impl FnOnce(&Body) -> bool) -> bool {
        // SAFETY: `Body` is the only `CodeBody`.
        unsafe { code.body_pointer().cast::<Body>().as_ref() }.is_some_and(test)
    }
}

impl PerlFunction {
    /// After the captures come two slots for each `state` variable: itself, and whether it has been initialised.
    pub(crate) fn add_state(&self, captures: &mut Vec<Value>) {
        for variable in self.sub.variables.iter().filter(|variable| variable.origin == Origin::State) {
            let early = variable.captured_early.then(|| self.unit.statics.borrow_mut().remove(&variable.id)).flatten();
            captures.extend([early.unwrap_or_else(|| new_variable(variable.sigil)), Value::Undef]);
        }
    }
}

pub fn text_to_str(text: &Text) -> Str {
    Str::new(&text.bytes, text.utf8)
}

/// How the parser holds a value or a glob. A glob is wrapped as `Value::Glob`.
pub fn to_opaque(value: Value) -> Opaque {
    Rc::new(value)
}

/// What the parser puts in place of a call of a constant sub.
pub(crate) fn inlined(sub: &Description, value: &Value) -> Opaque {
    let constant = to_opaque(value.clone());
    if sub.has_shared_value { constant } else { Rc::new(Copied(constant)) }
}

pub fn from_opaque(opaque: &Opaque) -> Value {
    opaque.downcast_ref::<Value>().cloned().unwrap_or_else(|| {
        let copied = opaque.downcast_ref::<Copied>().map(|copied| &copied.0);
        copied.or_else(|| opaque.downcast_ref::<Pending>()?.0.get()).map(from_opaque).unwrap_or_default()
    })
}

/// The text of a file or `eval` string, once all of it has been parsed.
pub type SourceText = Arc<OnceLock<Text>>;
