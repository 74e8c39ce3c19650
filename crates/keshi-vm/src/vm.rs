//! The one object from which all of an interpreter's state hangs.

use crate::Result;
use crate::frame::Frame;
use crate::function::NativeFunction;
use crate::local::Undo;
use crate::stack::Stack;
use crate::symbols::{Globs, Symbols};
use keshi_runtime::HashMap;
use keshi_runtime::{Str, Value, World};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// What a function returns after pushing its results with [`Vm::push`]. In scalar context the last one counts.
pub const LIST: Value = Value::Hole;

pub struct Vm {
    pub world: Rc<World>,
    pub globs: Globs,
    /// Which match `$1` refers to. Scopes that match, and subs, put it back when they end.
    pub last_match: u32,
    pub options: crate::Options,
    pub provenance: crate::Provenance,
    pub(crate) compiler: crate::compile::Compiler,
    pub(crate) stack: Stack,
    pub(crate) registers: Stack,
    /// The innermost frame, or null.
    pub(crate) frame: *mut Frame,
    /// Calls fail once the native stack has grown down to here.
    pub(crate) native_limit: usize,
    pub(crate) patterns: crate::patterns::Patterns,
    /// That of `rand`, once it has been seeded.
    pub(crate) random_state: Option<u64>,
    /// The next seed that `PERL_RAND_SEED` asks for, or zero, once that has been looked at.
    pub(crate) seed_series: Option<u64>,
    /// `*/`, once `chomp` has needed it.
    pub(crate) files: crate::io::Files,
    /// What `%ENV` holds, once a program has named it.
    pub(crate) environment: Option<keshi_runtime::Ptr<keshi_runtime::Hash>>,

    pub(crate) samples: Option<Box<crate::Samples>>,
    pub(crate) undo: Vec<Undo>,
    pub(crate) symbols: Symbols,
    pub(crate) builtins: &'static crate::Builtins,
    /// What `Native` instructions call: the same, except under taint checks.
    pub(crate) functions: &'static crate::Builtins,
    pub(crate) extensions: Vec<Box<dyn crate::Extension>>,
    /// Short constants, so that equal hash keys are usually the same pointer.
    interned: keshi_runtime::Interner,
    characters: [Option<Str>; 256],
    pub(crate) empty: Str,
    /// What `\undef` refers to.
    pub(crate) undefined: keshi_runtime::Ptr<keshi_runtime::Scalar>,
    /// What `\!1` and `\!0` refer to.
    truths: [keshi_runtime::Ptr<keshi_runtime::Scalar>; 2],
    /// `ARRAY` and `HASH`.
    pub(crate) type_names: [Str; 2],
    /// The class that `bless` last used, and the generation then.
    pub(crate) last_blessing: Option<(u64, Rc<keshi_runtime::Package>)>,
    /// The JIT is consulted after this many calls of a sub or passes of a loop.
    pub(crate) heat_step: u32,
    pub(crate) machine_compiler: Option<Box<dyn crate::machine::Compiler>>,
    /// Set while the `__DIE__` or `__WARN__` hook runs, which turns it off.
    pub(crate) active_hooks: [bool; 2],
    /// The instruction that last warned of an undefined value, and how often in a row.
    pub(crate) last_uninitialized: (usize, usize),
    /// The frame whose operator is converting an operand, and that operand's position.
    pub(crate) operand_position: Option<(usize, usize)>,
    /// The instruction that last got an object from a tie, and a weak reference to the scalar that it read.
    pub(crate) last_tied_object: Option<(usize, keshi_runtime::Ptr<keshi_runtime::Scalar>)>,
    /// The frame and register height at which a chain of `goto &sub` is running.
    pub(crate) tail_calls: (usize, usize),
    pub(crate) taint: crate::taint::Taint,
    /// See [`Vm::add_string_observer`].
    pub(crate) string_observers: Vec<keshi_runtime::Ptr<keshi_runtime::Glob>>,
    /// Whether the place of the last `die` wants to hear of it, should a destructor be what it leaves.
    pub(crate) reports_cleanup: bool,
}

impl Vm {
    pub fn new(builtins: &'static crate::Builtins) -> Box<Vm> {
        let world = Rc::new(World::default());
        let symbols = Symbols::new(&world);
        let globs = Globs::new(&symbols);
        let mut vm = Box::new(Vm {
            files: crate::io::Files::new(&globs.topic),
            globs,
            world,
            last_match: 0,
            options: Default::default(),
            provenance: Default::default(),
            compiler: Default::default(),
            stack: Stack::new(),
            registers: Stack::new(),
            frame: std::ptr::null_mut(),
            native_limit: 0,
            patterns: Default::default(),
            random_state: None,
            seed_series: None,
            environment: None,

            samples: None,
            undo: Vec::new(),
            symbols,
            extensions: Vec::new(),
            builtins,
            functions: builtins,
            interned: Default::default(),
            characters: [const { None }; 256],
            empty: Str::default(),
            undefined: keshi_runtime::Scalar::literal(Value::Undef),
            truths: [Value::False, Value::True].map(keshi_runtime::Scalar::literal),
            type_names: ["ARRAY".into(), "HASH".into()],
            last_blessing: None,
            heat_step: u32::MAX,
            machine_compiler: None,
            active_hooks: [false; 2],
            last_uninitialized: (0, 0),
            operand_position: None,
            last_tied_object: None,
            tail_calls: (0, 0),
            taint: Default::default(),
            string_observers: Vec::new(),
            reports_cleanup: false,
        });
        for register in
            [crate::compile::register, crate::io::register, crate::patterns::register, crate::system::register]
        {
            register(&mut vm);
        }
        vm
    }

    /// Adds one result of a function that will return [`LIST`].
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) {
        self.stack.push(value.into());
    }

    /// Pushes `values` and returns [`LIST`].
    pub fn list(&mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Result<Value> {
        values.into_iter().for_each(|value| self.push(value));
        Ok(LIST)
    }

    /// The one scalar that is undef, true or false, wherever an operator gives that.
    pub fn immortal(&self, value: &Value) -> Option<keshi_runtime::Ptr<keshi_runtime::Scalar>> {
        match value {
            Value::Undef => Some(self.undefined.clone()),
            Value::False | Value::True => Some(self.truths[usize::from(value.plain_truth())].clone()),
            _ => None,
        }
    }

    #[inline]
    pub fn empty_string(&self) -> Str {
        self.empty.clone()
    }

    pub fn intern(&mut self, text: &[u8]) -> Str {
        self.interned.intern(text)
    }

    /// Like [`Str::new`], but allocates nothing for an empty string or a single byte.
    #[inline]
    pub fn string(&mut self, bytes: &[u8], utf8: bool) -> Str {
        match bytes {
            [] if !utf8 => self.empty.clone(),
            [byte] if !utf8 => match &self.characters[*byte as usize] {
                Some(known) => known.clone(),
                None => self.add_character(*byte),
            },
            _ => Str::new(bytes, utf8),
        }
    }

    /// The same for a range of bytes of another string.
    #[inline(always)]
    pub fn substring(&mut self, text: &Str, range: std::ops::Range<usize>) -> Str {
        if range.len() > 1 { text.part(range) } else { self.string(&text.bytes()[range], text.is_utf8()) }
    }

    #[cold]
    fn add_character(&mut self, byte: u8) -> Str {
        let text = self.intern(&[byte]);
        self.characters[byte as usize].insert(text).clone()
    }

    /// Runs the destructors and signal handlers that are due.
    #[inline(always)]
    pub fn poll(&mut self) -> Result<()> {
        if self.world.attention.load(Ordering::Relaxed) { self.attend() } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn attend(&mut self) -> Result<()> {
        self.world.attention.store(false, Ordering::Relaxed);
        self.take_sample();
        self.run_destructors()?;
        self.warn_of_lost_output()?;
        self.obey_interruption()?;
        self.run_signal_handlers()
    }
}
