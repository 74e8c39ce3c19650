//! Compiled patterns, and the interface that any regex engine has.

use crate::base::{Result, Vm, from_opaque};
use keshi_regex::{Charset, Flags, GroupName, Input, Regex};
use keshi_runtime::{Code, Detail, Holder, Ptr, Scalar, Str, TaintedPattern, Value, Walk};
use keshi_runtime::{Packer, Unpacker};
use keshi_syntax::pragmas::{Pragmas, hint};
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// Turns source into a program. A scope chooses an engine by putting the number from [`Vm::add_regex_engine`] in
/// `$^H{regcomp}`, and a pattern stays with the engine that compiled it.
pub trait RegexEngine: Holder + ErasedEngine {
    /// The place of the VM is the pattern's, so that its pragmas can be read.
    fn compile(&self, vm: &mut Vm, source: &Str, modifiers: Modifiers) -> Result<Program>;

    /// Whether one program may serve every use of the same source and modifiers.
    fn is_cacheable(&self) -> bool {
        true
    }

    /// Whether `$<`, `$$` and whatever is in quotes are to be left alone when variables are interpolated.
    fn has_perl6_syntax(&self) -> bool {
        false
    }
}

keshi_runtime::erasable!(RegexEngine, ErasedEngine);
keshi_runtime::erasable!(CustomPattern, ErasedPattern);

pub enum Program {
    /// The built-in engine's, which is called directly because most matches take a few nanoseconds.
    Builtin(Rc<Regex>),
    Custom(Rc<dyn CustomPattern>),
}

/// A pattern of an engine other than the built-in one.
pub trait CustomPattern: Holder + ErasedPattern {
    fn search(&self, vm: &mut Vm, subject: &Str, input: &Input<'_>) -> Result<Option<Found>>;

    /// Whether its offsets are real, so that it can be a part of a larger pattern.
    fn can_be_embedded(&self) -> bool {
        true
    }

    /// The value of `$1` and its kin, or `None` to take it from the offsets.
    fn capture(&self, _vm: &mut Vm, _group: usize) -> Result<Option<Value>> {
        Ok(None)
    }

    fn set_capture(&self, vm: &mut Vm, _group: usize, _value: Value) -> Result<()> {
        Err(vm.read_only())
    }

    /// What `qr` blesses into.
    fn class(&self) -> &str;
}

/// A match of a [`CustomPattern`].
pub struct Found {
    /// Laid out as in [`keshi_regex::Captures`], with at least those of the whole match.
    pub offsets: Vec<usize>,
    pub names: Vec<GroupName>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub flags: Flags,
    /// `/p`
    pub preserve: bool,
    /// Whether the character set is one of the letters, and not a pragma's default.
    pub has_charset: bool,
    /// `use re 'debug'`
    pub debug: bool,
    /// Some of the source is tainted.
    pub is_tainted: bool,
}

impl Modifiers {
    /// The letters as written, over the defaults that pragmas set.
    pub(super) fn new(letters: &str, pragmas: &Pragmas) -> Modifiers {
        let setting = |key| if pragmas.has(hint::RE_FLAGS) { hint_number(pragmas, key) } else { None };
        let defaults = setting("reflags").unwrap_or(0);
        let count = |letter| letters.bytes().filter(|byte| *byte == letter).count();
        let has = |letter, bit: i64| count(letter) > 0 || defaults & bit != 0;
        let charset = match setting("reflags_charset") {
            _ if count(b'a') > 1 => Charset::StrictAscii,
            _ if count(b'a') > 0 => Charset::Ascii,
            _ if count(b'u') > 0 => Charset::Unicode,
            _ if count(b'l') > 0 => Charset::Locale,
            _ if count(b'd') > 0 => Charset::Depends,
            Some(1) => Charset::Locale,
            Some(2) => Charset::Unicode,
            Some(3) => Charset::Ascii,
            Some(4) => Charset::StrictAscii,
            Some(_) => Charset::Depends,
            None if uses_locale(pragmas) => Charset::Locale,
            None if pragmas.has(hint::LOCALE) && hint_number(pragmas, "locale").is_some_and(|bits| bits & 1 != 0) => {
                Charset::Unicode
            }
            None if pragmas.has(hint::UNICODE_STRINGS) && !pragmas.has(hint::BYTES) => Charset::Unicode,
            None => Charset::Depends,
        };
        let flags = Flags {
            multiline: has(b'm', 1),
            single_line: has(b's', 2),
            ignore_case: has(b'i', 4),
            extended: has(b'x', 8),
            extended_more: count(b'x') > 1 || defaults & 16 != 0,
            no_capture: has(b'n', 32),
            enhanced: pragmas.features.has(keshi_syntax::features::Feature::EnhancedXx),
            strict: defaults & 1024 != 0,
            utf8_locale: false,
            charset,
        };
        let has_charset = letters.contains(['a', 'd', 'l', 'u']);
        Modifiers { flags, preserve: has(b'p', 64), has_charset, debug: defaults & 1 << 20 != 0, is_tainted: false }
    }

    pub(super) fn of(flags: Flags) -> Modifiers {
        Modifiers { flags, ..Modifiers::default() }
    }

    /// The letters of the character set, and then the others.
    pub fn letters(self) -> String {
        let Modifiers { flags, preserve, .. } = self;
        let charset = match flags.charset {
            Charset::Depends => "",
            Charset::Unicode => "u",
            Charset::Ascii => "a",
            Charset::StrictAscii => "aa",
            Charset::Locale => "l",
        };
        let switches = [flags.multiline, flags.single_line, flags.ignore_case, flags.extended, flags.extended_more];
        let switches = switches.into_iter().chain([flags.no_capture, preserve]);
        charset.chars().chain("msixxnp".chars().zip(switches).filter(|pair| pair.1).map(|pair| pair.0)).collect()
    }
}

/// Whether `use locale` covers the character type. With no list of categories it covers all.
pub fn uses_locale(pragmas: &Pragmas) -> bool {
    pragmas.has(hint::LOCALE)
        && hint_number(pragmas, "locale").is_none_or(|bits| bits == 0 || bits & 2 << keshi_os::locale::LC_CTYPE != 0)
}

pub(super) fn hint_value(pragmas: &Pragmas, key: &str) -> Option<Value> {
    let Value::HashRef(hints) = from_opaque(pragmas.hint_hash.as_ref()?) else { return None };
    hints.get_named(key).filter(Value::is_defined)
}

pub(super) fn hint_number(pragmas: &Pragmas, key: &str) -> Option<i64> {
    Some(hint_value(pragmas, key)?.plain_number().to_int())
}

/// A locale's name, and a pattern's program in it.
type Localized = (Box<[u8]>, Rc<Regex>);
pub struct Pattern {
    pub source: Str,
    pub modifiers: Modifiers,
    pub program: Program,
    /// The number of its engine, or 0 for the built-in one.
    pub(super) engine: usize,
    /// The closure of each code block.
    pub(super) blocks: Vec<Ptr<Code>>,
    /// For a pattern that names a property which was not yet defined: the package to look in, and the real program.
    pub(super) provisional: Option<(Rc<str>, OnceCell<Rc<Regex>>)>,
    /// For a pattern with `/l`, its program in a UTF-8 locale.
    pub(super) in_utf8_locale: OnceCell<Rc<Regex>>,
    /// Its program in the last other locale but C that it met.
    pub(super) in_narrow_locale: RefCell<Option<Localized>>,
    text: OnceCell<Str>,
}

impl Holder for Pattern {
    fn visit(&self, walk: &mut Walk) {
        self.blocks.visit(walk);
        if let Program::Custom(custom) = &self.program {
            custom.visit(walk);
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.source);
        packer.put(&self.blocks);
        let provisional = self.provisional.as_ref().map(|it| it.0.to_string());
        packer.plain((self.modifiers, self.engine, provisional, self.regex().map(|regex| regex.blueprint())));
        if let Program::Custom(custom) = &self.program {
            packer.put(custom);
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let (source, blocks) = (unpacker.take()?, unpacker.take()?);
        let (modifiers, engine, package, blueprint): (_, _, Option<String>, Option<keshi_regex::Blueprint>) =
            unpacker.plain()?;
        let program = match blueprint {
            Some(blueprint) => Program::Builtin(Rc::new(blueprint.into())),
            None => Program::Custom(unpacker.take()?),
        };
        let provisional = package.map(|package| (package.into(), OnceCell::new()));
        Some(Pattern { engine, blocks, provisional, ..Pattern::new(source, modifiers, program) })
    }
}

impl Pattern {
    pub(super) fn new(source: Str, modifiers: Modifiers, program: Program) -> Pattern {
        Pattern {
            source,
            modifiers,
            program,
            engine: 0,
            blocks: Vec::new(),
            provisional: None,
            in_utf8_locale: OnceCell::new(),
            in_narrow_locale: Default::default(),
            text: OnceCell::new(),
        }
    }

    /// The same program, with other closures for its code blocks.
    pub(super) fn with_blocks(self: &Rc<Self>, blocks: Vec<Ptr<Code>>) -> Rc<Pattern> {
        let Some(regex) = self.regex().filter(|_| blocks != self.blocks) else { return self.clone() };
        let bare = Pattern::new(self.source.clone(), self.modifiers, Program::Builtin(regex.clone()));
        Rc::new(Pattern { blocks, text: self.text.clone(), ..bare })
    }

    /// The pattern that a `qr` object refers to, or that a dereferenced one is.
    #[inline]
    pub fn of(value: &Value) -> Option<Rc<Pattern>> {
        let held = if let Value::ScalarRef(scalar) = value { &scalar.get() } else { value };
        let Value::Rich(rich) = held else { return None };
        let Detail::Pattern(pattern) = &rich.detail else { return None };
        match (pattern.clone() as Rc<dyn Any>).downcast() {
            Ok(pattern) => Some(pattern),
            Err(other) => keshi_runtime::downcast(other.downcast_ref::<TaintedPattern>()?.0.clone()),
        }
    }

    #[inline]
    pub fn regex(&self) -> Option<&Rc<Regex>> {
        if let Program::Builtin(regex) = &self.program { Some(regex) } else { None }
    }

    /// Whether, under taint checks, it taints what it captures.
    pub(super) fn spreads_taint(&self) -> bool {
        self.modifiers.is_tainted || self.regex().is_some_and(|regex| regex.depends_on_locale())
    }

    /// The modifiers as `re::regexp_pattern` gives them.
    pub fn letters(&self) -> String {
        let mut modifiers = self.modifiers;
        if modifiers.flags.charset == Charset::Depends
            && (self.source.is_utf8() && !self.source.is_empty()
                || self.regex().is_some_and(|regex| regex.has_wide_literal()))
        {
            modifiers.flags.charset = Charset::Unicode;
        }
        modifiers.letters()
    }

    /// The string form, which means the same wherever it is interpolated.
    pub fn text(&self) -> &Str {
        self.text.get_or_init(|| {
            let preamble = self.regex().and_then(|regex| regex.perl6_preamble());
            let mut letters = match preamble {
                Some(_) => String::from(if self.modifiers.flags.ignore_case { "6i" } else { "6" }),
                None => self.letters(),
            };
            let charset_length = letters.bytes().take_while(|letter| b"alu".contains(letter)).count();
            if letters.ends_with('p') {
                letters.pop();
                letters.insert(charset_length, 'p');
            }
            let sets_all = charset_length > 0 && letters.ends_with("msixxn");
            let mut text = Str::with_capacity(self.source.len() + 12, self.source.is_utf8());
            text.push_bytes(if sets_all { b"(?" } else { b"(?^" });
            text.push_bytes(letters.as_bytes());
            text.push_bytes(b":");
            text.push_text(preamble.unwrap_or_default(), preamble.is_some_and(|preamble| !preamble.is_ascii()));
            text.push(&self.source);
            text.push_bytes(if self.regex().is_some_and(|regex| regex.ends_in_comment()) { b"\n)" } else { b")" });
            text
        })
    }
}

impl Vm {
    /// Returns the number that stands for the engine in `$^H{regcomp}`.
    pub fn add_regex_engine(&mut self, engine: Rc<dyn RegexEngine>) -> usize {
        self.patterns.engines.push(engine);
        self.patterns.engines.len()
    }

    /// Whether the engine that `$^H{regcomp}` names with `number` has Perl 6 syntax.
    pub(crate) fn is_perl6_engine(&self, number: &Value) -> bool {
        let index = (number.plain_number().to_int() as usize).wrapping_sub(1);
        self.patterns.engines.get(index).is_some_and(|engine| engine.has_perl6_syntax())
    }

    /// A new `qr` object.
    pub(crate) fn quote_pattern(&mut self, pattern: Rc<Pattern>) -> Result<Value> {
        let class =
            self.package(if let Program::Custom(custom) = &pattern.program { custom.class() } else { "Regexp" });
        let text = pattern.text().clone();
        let held: Rc<dyn Holder> =
            if self.is_tainting() && pattern.spreads_taint() { Rc::new(TaintedPattern(pattern)) } else { pattern };
        let object = Value::ScalarRef(Scalar::new(Value::rich(text, Detail::Pattern(held))));
        self.bless(&object, &class).map(|()| object)
    }
}
