//! What a sub's body is, how it is lowered on its first call, and how closures are made.

use crate::{Context, Result, Vm};
use keshi_bytecode::{Chunk, Constant, Instruction, RegionKind};
use keshi_runtime::HashMap;
use keshi_runtime::{Array, Code, Description, Detail, Glob, Hash, Holder, Ptr, Scalar, Str, Value, Walk};
use keshi_syntax::tree::{Kind, NodeId, Opaque, Origin, Sigil, Site, Sub, Text, Variable, VariableId};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// A built-in function or a sub written in Rust. It returns one value, or pushes a list and returns [`crate::LIST`].
pub type NativeFunction = fn(&mut Vm, &[Value], Context) -> Result<Value>;

/// The function for each [`crate::Builtin`].
pub type Builtins = [NativeFunction; crate::Builtin::COUNT];

/// It captures no Perl values, which no walk could find there.
pub type NativeClosure = dyn Fn(&mut Vm, &[Value], Context) -> Result<Value>;

pub enum Body {
    Perl(PerlFunction),
    /// With `aliases` the arguments are cells; otherwise they are plain values.
    Native {
        function: Box<NativeClosure>,
        aliases: bool,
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
                visit_tree(&function.sub, walk);
                function.unit.visit(walk);
                function.routines.visit(walk);
                function.inner.visit(walk);
            }
            Body::Constant { values, .. } => values.visit(walk),
            Body::Native { .. } => {}
        }
    }
}

keshi_runtime::holders! {
    Unit { statics }
    Routine { constants, patterns, plain_closures, methods }
}

/// Visits the globs, constants and hints that the parser was given for a sub and for those inside it.
fn visit_tree(sub: &Rc<Sub>, walk: &mut Walk) {
    let visit_site = |site: &Rc<Site>, walk: &mut Walk| site.pragmas.hint_hash.as_ref().map(from_opaque).visit(walk);
    let mut waiting = vec![sub];
    while let Some(sub) = waiting.pop() {
        if !walk.is_first(sub) {
            continue;
        }
        visit_site(&sub.site, walk);
        sub.symbols.iter().for_each(|symbol| from_opaque(&symbol.glob).visit(walk));
        for node in &sub.nodes {
            match &node.kind {
                Kind::Constant(value) => from_opaque(value).visit(walk),
                Kind::Closure(inner) => waiting.push(inner),
                Kind::Block(statements) => statements.iter().for_each(|statement| visit_site(&statement.site, walk)),
                _ => {}
            }
        }
    }
}

// SAFETY: no other type implements it.
unsafe impl keshi_runtime::CodeBody for Body {}

/// What the subs of one file or `eval` string share.
#[derive(Default)]
pub struct Unit {
    /// Variables that exist before their declarations run, because a named sub captures them, and those that an `eval`
    /// takes from outside. Each is a cell, an array reference or a hash reference.
    pub statics: RefCell<HashMap<VariableId, Value>>,
    pub source: crate::SourceText,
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
    pub sub: Rc<Sub>,
    pub unit: Rc<Unit>,
    pub(crate) description: Rc<Description>,
    pub(crate) has_state: bool,
    /// False until it has been lowered.
    pub(crate) only_reads_arguments: Cell<bool>,
    /// One for each context that it has been called in.
    pub(crate) routines: [OnceCell<Rc<Routine>>; 3],
    inner: RefCell<HashMap<NodeId, Rc<Body>>>,
}

/// A chunk, linked to this interpreter.
pub struct Routine {
    pub chunk: Chunk,
    pub sub: Rc<Sub>,
    pub(crate) unit: Rc<Unit>,
    pub constants: Box<[Value]>,
    pub(crate) patterns: Box<[crate::patterns::Site]>,
    pub(crate) translations: Box<[OnceCell<crate::patterns::Translation>]>,
    pub(crate) closures: Box<[Rc<Body>]>,
    /// The code of each closure that captures nothing, once it has been made.
    pub(crate) plain_closures: Box<[OnceCell<Ptr<Code>>]>,
    /// A method call's note is its index here.
    pub methods: Box<[crate::machine::MethodCache]>,
    /// The bits of `$^H` that any of its statements has.
    pub(crate) hints: u32,
    /// All it does is return a field of its first argument, which its second instruction reads.
    pub(crate) is_accessor: bool,
    /// It has an `eval` or `try` block.
    pub(crate) catches: bool,

    pub(crate) tiers: crate::machine::Tiers,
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
    #[inline(always)]
    pub fn of(code: &Code) -> Option<Rc<Body>> {
        keshi_runtime::downcast(code.body()?)
    }

    /// Asks `test`, which must not redefine any sub, about the code's body. False if it has none.
    #[inline(always)]
    pub fn with(code: &Code, test: impl FnOnce(&Body) -> bool) -> bool {
        // SAFETY: `Body` is the only `CodeBody`.
        unsafe { code.body_pointer().cast::<Body>().as_ref() }.is_some_and(test)
    }

    fn perl(vm: &mut Vm, sub: Rc<Sub>, unit: Rc<Unit>) -> Rc<Body> {
        let (package, home) = vm.home_named(&sub.package);
        let name = Str::from(sub.name.as_deref().or(sub.placed_name.as_deref()).unwrap_or("__ANON__"));
        let description = Rc::new(Description {
            prototype: sub.prototype.clone(),
            is_lexical: sub.name.is_some() && sub.kind == keshi_syntax::tree::SubKind::Anonymous,
            is_lvalue: sub.is_lvalue,
            is_method: sub.is_method,
            is_declared: true,
            ..Description::named(package, name, home)
        });
        let has_state = sub.variables.iter().any(|variable| variable.origin == Origin::State);
        let (routines, inner, only_reads_arguments) = Default::default();
        Rc::new(Body::Perl(PerlFunction { sub, unit, description, has_state, only_reads_arguments, routines, inner }))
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
    if sub.has_shared_value { constant } else { Rc::new(keshi_bytecode::Copied(constant)) }
}

pub fn from_opaque(opaque: &Opaque) -> Value {
    let opaque = opaque.downcast_ref::<keshi_bytecode::Copied>().map_or(opaque, |copied| &copied.0);
    opaque.downcast_ref::<Value>().cloned().unwrap_or_default()
}

impl Vm {
    /// Makes code of a named sub, a format, a phase block or a whole unit. It captures from [`Unit::statics`].
    pub fn instantiate(&mut self, sub: Rc<Sub>, unit: &Rc<Unit>) -> Ptr<Code> {
        let capture = |variable: &Variable| match variable.origin {
            Origin::VisibleToEval => weak_capture(unit.variable(variable)),
            _ => unit.variable(variable),
        };
        let mut captures = sub.captures().map(capture).collect();
        let body = Body::perl(self, sub, unit.clone());
        let Body::Perl(function) = &*body else { unreachable!("the body was just made") };
        function.add_state(&mut captures);
        Code::new(function.description.clone(), Some(body), captures.into())
    }

    /// The package and the stash for the description of a sub.
    fn home_named(&mut self, package: &str) -> (Str, Option<Rc<keshi_runtime::Stash>>) {
        match self.find_package(package).filter(|found| found.given_name.bytes() == package.as_bytes()) {
            Some(found) => (found.given_name.clone(), Some(found.home.clone())),
            None => (package.into(), None),
        }
    }
    pub(crate) fn new_code(&mut self, name: &str, body: Body) -> Ptr<Code> {
        let (package, name) = crate::symbols::split_name(name);
        let prototype = matches!(body, Body::Constant { .. }).then(|| "".into());
        let (package, home) = self.home_named(if package.is_empty() { "main" } else { package });
        let description =
            Description { prototype, is_declared: true, ..Description::named(package, name.into(), home) };
        Code::new(Rc::new(description), Some(Rc::new(body)), Box::default())
    }

    /// Defines the sub `name`, which comes with its package. References taken to it while it had no body see this one.
    pub fn define(&mut self, name: &str, prototype: Option<&str>, body: Body) -> Ptr<Code> {
        let glob = self.glob(name);
        self.define_in(&glob, prototype, body)
    }

    fn define_in(&mut self, glob: &Glob, prototype: Option<&str>, body: Body) -> Ptr<Code> {
        let prototype = prototype.or(matches!(body, Body::Constant { .. }).then_some("")).map(Rc::from);
        let description = Description { prototype, is_declared: true, ..crate::deref::name_after(glob) };
        self.put_code(glob, Code::new(Rc::new(description), Some(Rc::new(body)), Box::default()))
    }

    /// Puts new code in a glob, or into the undefined code that is already there. Returns whichever it now holds.
    pub(crate) fn install_code(&mut self, glob: &Glob, code: Ptr<Code>) -> Ptr<Code> {
        // The sub may have been made before its package.
        if glob.is_alias() || code.description().home.is_none() && glob.package == code.description().package {
            let Description { package, name, home, .. } = crate::deref::name_after(glob);
            code.describe(|it| (it.package, it.name, it.home) = (package, name, home));
        }
        self.put_code(glob, code)
    }

    fn put_code(&mut self, glob: &Glob, code: Ptr<Code>) -> Ptr<Code> {
        self.world.invalidate_methods();
        if let Some(stub) = glob.code().filter(|stub| !stub.is_defined())
            && stub.set_body(code.body(), code.captures().into())
        {
            stub.describe(|description| *description = Description::clone(&code.description()));
            return stub;
        }
        if let Some(old) = glob.replace_code(Some(code.clone())) {
            self.forget_methods();
            glob.note_departure(old);
        }
        code
    }

    /// Defines subs of one package that take plain values. Each has a name, and a prototype after a space if it has one.
    pub fn define_natives(&mut self, package: &str, functions: &[(&str, NativeFunction)]) {
        self.define_each(package, functions, false);
    }

    /// The same for subs whose arguments are all cells, so that they can be changed.
    pub fn define_aliasing_natives(&mut self, package: &str, functions: &[(&str, NativeFunction)]) {
        self.define_each(package, functions, true);
    }

    fn define_each(&mut self, package: &str, functions: &[(&str, NativeFunction)], aliases: bool) {
        let package = self.package(package);
        package.stash.reserve(functions.len());
        for (heading, function) in functions {
            let space = heading.bytes().position(|byte| byte == b' ');
            let (name, prototype) = space.map_or((*heading, None), |at| (&heading[..at], Some(&heading[at + 1..])));
            let glob = if name.as_bytes().contains(&b':') {
                self.glob(&format!("{}::{name}", package.name))
            } else {
                self.glob_in(&package, name)
            };
            self.define_in(&glob, prototype, Body::Native { function: Box::new(*function), aliases });
        }
    }

    pub fn define_constant(&mut self, name: &str, value: Value) -> Ptr<Code> {
        self.define(name, None, Body::Constant { values: vec![value], is_list: false })
    }

    /// The function's routine for a context, lowered now if need be.
    pub fn routine(&mut self, function: &PerlFunction, context: Context) -> Result<Rc<Routine>> {
        if let Some(routine) = function.routines[context as usize].get() {
            return Ok(routine.clone());
        }
        let options = keshi_bytecode::Options { notes_strings: self.notes_strings(), is_tainting: self.is_tainting() };
        let chunk =
            keshi_bytecode::lower_with(&function.sub, context, options).map_err(|message| self.error(message))?;
        // A sub that ends with a call passes its arguments on in every context, or in none.
        function.only_reads_arguments.set(chunk.only_reads_arguments);
        let routine = Rc::new(self.link(function, chunk));
        for (index, slot) in function.routines.iter().enumerate() {
            if index == context as usize || routine.chunk.ignores_context {
                slot.get_or_init(|| routine.clone());
            }
        }
        Ok(routine)
    }

    fn link(&mut self, function: &PerlFunction, mut chunk: Chunk) -> Routine {
        let mut inner = function.inner.borrow_mut();
        let closure = |site: &keshi_bytecode::ClosureSite| {
            inner.entry(site.node).or_insert_with(|| Body::perl(self, site.sub.clone(), function.unit.clone())).clone()
        };
        let closures = chunk.closures.iter().map(closure).collect();
        let calls = chunk.code.iter().filter(|op| matches!(op.instruction, Instruction::CallMethod { .. }));
        let constants: Box<[Value]> =
            std::mem::take(&mut chunk.constants).iter().map(|constant| self.constant(constant)).collect();
        for op in &chunk.code {
            if let Instruction::MakeHash { mark, items, .. } = op.instruction
                && mark.is_none()
            {
                op.note.set(has_distinct_keys(chunk.list(items), &constants).into());
            }
        }
        Routine {
            constants,
            plain_closures: chunk.closures.iter().map(|_| OnceCell::new()).collect(),
            patterns: chunk.patterns.iter().map(crate::patterns::Site::new).collect(),
            translations: chunk.transliterations.iter().map(|_| OnceCell::new()).collect(),
            closures,
            methods: calls.zip(0..).map(|(op, index)| op.note.set(index)).map(|()| Default::default()).collect(),
            catches: chunk.regions.iter().any(|region| matches!(region.kind, RegionKind::Catch { .. })),
            sub: function.sub.clone(),
            unit: function.unit.clone(),
            tiers: Default::default(),
            hints: chunk.places.iter().fold(0, |hints, place| hints | place.site.pragmas.hints),
            is_accessor: is_accessor(&chunk) && !function.sub.is_lvalue,
            chunk,
        }
    }

    fn constant(&mut self, constant: &Constant) -> Value {
        match constant {
            Constant::Undef => Value::Undef,
            Constant::Boolean(truth) => (*truth).into(),
            Constant::Integer(number) => Value::Int(*number),
            Constant::Unsigned(number) => (*number).into(),
            Constant::Float(number) => Value::Float(*number),
            Constant::String(text) if !text.utf8 && text.bytes.len() <= 40 => self.intern(&text.bytes).into(),
            Constant::String(text) => text_to_str(text).into(),
            Constant::Version(text, literal) => Value::rich(text_to_str(text), Detail::Version(Str::from(&**literal))),
            Constant::Value(opaque) | Constant::Glob(opaque, _) => from_opaque(opaque).read(),
            Constant::Topic => Value::Glob(self.globs.topic.clone()),
            Constant::Hole => Value::Hole,
            Constant::Cell => Value::Cell(Scalar::new(Value::Undef)),
        }
    }
}

/// Whether the items are pairs whose keys are different constant strings.
fn has_distinct_keys(items: &[keshi_bytecode::Operand], constants: &[Value]) -> bool {
    let mut keys = std::collections::BTreeSet::new();
    items.chunks(2).all(|pair| {
matches!(pair, [key, value] if key.is_constant() && !value.is_raw() && matches!(&constants[key.index() as usize], Value::Str(key) if keys.insert(key)))
})
}

fn is_accessor(chunk: &Chunk) -> bool {
    let [first, second, third, ..] = &chunk.code[..] else { return false };
    let object = match first.instruction {
        Instruction::ShiftArgument { dst } | Instruction::Argument { dst, index: 0, .. } => dst,
        Instruction::UnpackArguments { skip: 0, targets }
            if let [only] = *chunk.list(targets)
                && !only.is_raw() =>
        {
            only
        }
        _ => return false,
    };
    matches!((second.instruction, third.instruction), (Instruction::FieldGet { dst, hash, .. }, Instruction::Return { value, .. })
if hash.same_slot(object) && value == dst && object.as_register().is_some() && dst.is_temporary())
}
