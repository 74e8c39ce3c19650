//! Patterns as Perl sees them: `m//`, `s///`, `split`, `qr`, `tr` and the capture variables.
//!
//! It owns the records of matches, the cache of compiled patterns and the list of engines.
//!
//! Each use of a pattern in the code is a `Site`, and owns a record of its last success. `Vm::last_match` is the
//! number of the record that `$1` reads, so a scope restores the captures by restoring one integer.

mod blocks;
mod cache;
mod compile;
mod engine;
mod inputs;
mod locale;
mod lookup;
mod matching;
mod natives;
mod split;
mod substitute;
mod transliterate;
mod variables;

pub use engine::uses_locale;
pub use engine::{CustomPattern, Found, Modifiers, Pattern, Program, RegexEngine};
pub use locale::CharacterType;
pub(crate) use matching::resume;
pub(crate) use transliterate::Translation;

use crate::base::parts::{self, Part};
use crate::base::{Context, Result, Vm};
use compile::Given;
use keshi_bytecode::PatternSite;
use keshi_regex::{Captures, GroupName, Matcher, Screened};
use keshi_runtime::{Glob, HashMap, Ptr, Scalar, Str, Value};
use keshi_runtime::{Packer, Unpacker};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use variables::NamedGroups;

type BySource<T> = HashMap<Box<[u8]>, Vec<T>>;

#[derive(Default)]
pub(crate) struct Patterns {
    /// The first stands for "no match yet". Empty until there is a second.
    records: Vec<Record>,
    free_records: Rc<RefCell<Vec<u32>>>,
    /// Taken out during a search, because a code block may start another.
    matcher: Option<Box<Matcher>>,
    cache: cache::Cache,
    /// Patterns that had to be compiled along with the program, waiting for their sites.
    compiled_early: BySource<(usize, Rc<Pattern>)>,
    /// By its origin, a site with `/o`, its pattern, and whether that was an object.
    fixed: HashMap<usize, (Weak<PatternSite>, Rc<Pattern>, Given)>,
    /// Those that `$^H{regcomp}` can name, from 1.
    engines: Vec<Rc<dyn RegexEngine>>,
    /// What each sub that defines a property returned, with and without `/i`.
    properties: HashMap<(String, bool), String>,
    /// The program has mentioned `$'`, so records need the whole of their subjects.
    needs_postmatch: bool,
    /// The record for matches that have no site, such as those of `~~`.
    spare: Option<Lease>,
    /// The record that was last hidden because its site took a new pattern. A subject such as `$'` still reads it.
    hidden: u32,
    /// `*^R`, once a code block has needed it.
    result_glob: Option<Ptr<Glob>>,
    /// What the last search with code has left for the next: its record, and an empty list of checkpoints.
    leftovers: Option<(Lease, Vec<(usize, Value)>)>,
    /// The address of the code block that is running.
    running_block: usize,
    /// The record that `$1` reads in that block, and the one that it read outside the pattern.
    block_records: Option<(u32, u32)>,
    /// How often each package has called `reset` for its `m?...?` patterns.
    resets: HashMap<Rc<str>, u32>,
    /// By its origin, each such pattern that has matched, and its package's count then.
    spent: HashMap<usize, (Weak<PatternSite>, u32)>,
}

impl Part for parts::Patterns {
    type State = Patterns;
}

impl keshi_runtime::Holder for Patterns {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        self.records.iter().for_each(|record| record.source.visit(walk));
        self.cache.visit(walk);
        self.compiled_early.visit(walk);
        self.fixed.values().for_each(|(_, pattern, _)| pattern.visit(walk));
        self.engines.visit(walk);
        self.result_glob.visit(walk);
    }
}

/// A successful match.
#[derive(Default)]
struct Record {
    /// The pattern and its subject, or enough of the subject's start.
    source: Option<(Rc<Pattern>, Str)>,
    offsets: Vec<usize>,
    /// How many groups have numbers, the whole match included. The rest have only names.
    numbered: usize,
    last_closed: usize,
    /// Those that an engine other than the built-in one gave with the match.
    names: Vec<GroupName>,
    /// Its site has `/p`.
    preserves: bool,
    /// What is read from it is tainted, or may have stand-ins.
    is_marked: bool,
    stand_ins: Option<Box<inputs::StandIns>>,
}

impl Record {
    #[inline]
    fn captures(&self) -> Captures<'_> {
        Captures { offsets: &self.offsets, last_closed: self.last_closed }
    }

    pub fn names(&self) -> &[GroupName] {
        self.source.as_ref().and_then(|source| source.0.regex()).map_or(&self.names, |regex| regex.names())
    }

    #[inline]
    fn numbered_group(&self, group: usize) -> Option<std::ops::Range<usize>> {
        self.captures().get(group).filter(|_| group < self.numbered)
    }
}

/// The right to use a record.
struct Lease {
    index: u32,
    free_records: Rc<RefCell<Vec<u32>>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.free_records.borrow_mut().push(self.index);
    }
}

impl Patterns {
    #[cold]
    fn lease_for(&mut self, site: &PatternSite) -> Lease {
        let lease = self.lease();
        self.records[lease.index as usize].preserves = site.modifiers.contains('p');
        lease
    }

    #[cold]
    fn lease(&mut self) -> Lease {
        let free = self.free_records.borrow_mut().pop();
        let index = free.unwrap_or_else(|| {
            self.records.resize_with(self.records.len().max(1) + 1, Record::default);
            self.records.len() as u32 - 1
        });
        self.records[index as usize].preserves = false;
        Lease { index, free_records: self.free_records.clone() }
    }
}

/// One use of a pattern in a routine.
pub(crate) struct Site {
    info: Rc<PatternSite>,
    /// `/g`
    global: bool,
    /// `/c`
    keeps_position: bool,
    /// `/r`
    returns_copy: bool,
    /// `/o`
    compiles_once: bool,
    /// `m?...?`
    matches_once: bool,

    /// The pattern that is about to be used.
    pattern: RefCell<Option<Rc<Pattern>>>,
    /// Whether a search for it needs no more than [`Vm::find_quickly`].
    is_simple: Cell<bool>,
    /// For each encoding, the ASCII characters at which it is known to fail and change nothing.
    screens: [[Cell<u64>; 2]; 2],
    screened: Cell<Screened>,
    in_bytes: bool,
    /// The strings that it was joined from.
    parts: RefCell<Vec<Str>>,
    /// It is an empty string, which stands for the last pattern to have matched.
    is_empty: Cell<bool>,
    /// It is `split`'s single space.
    is_space: Cell<bool>,
    lease: OnceCell<Lease>,
    /// Holds the `pos` of a subject that is a constant.
    constant_subject: OnceCell<Ptr<Scalar>>,
}

impl Part for parts::PatternSite {
    type State = Site;
}

keshi_runtime::holders! { Site { pattern, constant_subject } }

impl Site {
    pub(crate) fn new(info: &Rc<PatternSite>) -> Site {
        let has = |letter| info.modifiers.as_bytes().contains(&letter);
        Site {
            info: info.clone(),
            global: has(b'g'),
            keeps_position: has(b'c'),
            returns_copy: has(b'r'),
            compiles_once: has(b'o'),
            matches_once: has(b'?'),

            pattern: RefCell::new(None),
            is_simple: Cell::new(false),
            screens: Default::default(),
            screened: Cell::default(),
            in_bytes: info.in_bytes,
            parts: RefCell::default(),
            is_empty: Cell::new(false),
            is_space: Cell::new(false),
            lease: OnceCell::new(),
            constant_subject: OnceCell::new(),
        }
    }

    /// Whether the match is sure to fail and to change nothing. Most tests in a lexer end here.
    #[inline(always)]
    pub(crate) fn rules_out(&self, subject: &Str, position: usize) -> bool {
        let at = match self.screened.get() {
            Screened::Position => position,
            Screened::Alone if subject.len() > 1 => return false,
            _ => 0,
        };
        match subject.bytes().get(at) {
            Some(&byte @ ..0x80) => {
                self.screens[usize::from(subject.is_utf8())][usize::from(byte >> 6)].get() >> (byte & 63) & 1 != 0
            }
            _ => false,
        }
    }

    /// For machine code that does the same.
    pub(crate) fn screen(&self) -> (&Cell<Screened>, &[[Cell<u64>; 2]; 2]) {
        (&self.screened, &self.screens)
    }

    #[inline(always)]
    pub(crate) fn is_simple(&self) -> bool {
        self.is_simple.get()
    }

    /// Whether it has a pattern whose blocks all pass a test, which is also given the entry of each one's closure.
    #[inline]
    pub(crate) fn has_blocks(&self, test: impl Fn(usize, &keshi_runtime::Code) -> bool) -> bool {
        let (pattern, closures) = (self.pattern.borrow(), &self.info.closures);
        let blocks = pattern.as_ref().map_or(&[][..], |pattern| &pattern.blocks);
        !blocks.is_empty()
            && blocks.len() == closures.len()
            && (0..blocks.len()).all(|index| test(closures.start + index, &blocks[index]))
    }

    /// Whether a failure leaves `pos` alone.
    #[inline]
    fn fails_quietly(&self) -> bool {
        !self.global || self.keeps_position
    }

    #[inline]
    pub(crate) fn returns_copy(&self) -> bool {
        self.returns_copy
    }

    pub(crate) fn sets_position(&self) -> bool {
        self.info.sets_position
    }

    pub(crate) fn calls_out(&self) -> bool {
        self.info.calls_out
    }

    pub(crate) fn eval_site(&self) -> Option<u32> {
        self.info.eval_site
    }

    /// The scalar that keeps `pos` for a subject which is a constant.
    pub(crate) fn constant_subject(&self, value: &Value) -> Ptr<Scalar> {
        self.constant_subject.get_or_init(|| Scalar::new(value.read())).clone()
    }

    #[inline]
    fn record(&self, vm: &mut Vm) -> u32 {
        self.lease.get_or_init(|| vm.patterns.lease_for(&self.info)).index
    }
}

pub(crate) fn register(vm: &mut Vm) {
    vm.add_special_variables(variables::install);
    natives::register(vm);
}

pub fn pattern_list(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.pattern_list(arguments)
}

pub fn named_capture(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(vm.named_group(&arguments[0].plain_str(), NamedGroups::Captured))
}

impl Patterns {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.list(self.engines.iter());
        packer.plain((self.properties.clone(), self.needs_postmatch, keshi_regex::machine_code_patience()));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let (engines, (properties, needs_postmatch, patience)) = (unpacker.take()?, unpacker.plain()?);
    keshi_regex::use_machine_code(patience);
    let patterns = &mut unpacker.destination::<Vm>().patterns;
    (patterns.engines, patterns.properties, patterns.needs_postmatch) = (engines, properties, needs_postmatch);
    Some(())
}
