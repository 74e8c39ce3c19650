//! What the parser needs from the outside. Perl cannot be parsed without running `BEGIN` blocks and asking about subs.
//!
//! Names of globs always come with their package, as in [`crate::tree::Symbol::name`].

use crate::pragmas::Pragmas;
use crate::tree::{Name, NodeId, Opaque, Sigil, Site, Sub, Text};
use std::rc::Rc;

/// Parsing must stop. Whoever returns this has kept the reason.
#[derive(Clone, Copy, Debug)]
pub struct Stop;

/// Where the parser is, for code that the host runs on its behalf and for messages.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub site: &'a Rc<Site>,
    pub line: u32,
}

/// What decides how a call of a sub is parsed.
#[derive(Clone, Default)]
pub struct SubInfo {
    pub prototype: Option<Rc<str>>,
    /// The scalar that replaces calls of a constant sub.
    pub constant: Option<Opaque>,
    /// The built-in function that it is, if it comes from the `CORE` package.
    pub keyword: Option<Name>,
    /// Assigned to its glob from another package, which lets it override a built-in function.
    pub is_imported: bool,
    pub is_defined: bool,
    pub is_lvalue: bool,
    pub is_method: bool,
    /// Its name in the `builtin` package, if a call of it gets a warning.
    pub experimental: Option<Name>,
}

/// `sub name;`, with what may follow the name.
pub struct Declaration<'a> {
    pub name: &'a str,
    /// Where it is in the source.
    pub offset: u32,
    pub prototype: Option<Rc<str>>,
    pub attributes: &'a [Name],
    pub is_lvalue: bool,
    pub is_method: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Begin,
    UnitCheck,
    Check,
    Init,
    End,
}

/// The `use` or `no` that a `BEGIN` block stands for, for a host that does not run the block.
#[derive(Clone)]
pub struct Use {
    pub module: Name,
    pub is_no: bool,
    /// Nodes of the block. `None` for `use Module ()`.
    pub arguments: Option<Vec<NodeId>>,
}

/// A name that a `BEGIN` block added to the scope being compiled. It stands for that slot of a private glob.
#[derive(Clone)]
pub struct LexicalExport {
    pub sigil: Sigil,
    /// Without its sigil.
    pub name: Name,
    pub glob: Opaque,
    pub info: SubInfo,
}

/// A literal's usual value, for a handler of `overload::constant`.
#[derive(Clone, PartialEq)]
pub enum Literal {
    Integer(i64),
    Unsigned(u64),
    Float(f64),
    String(Text),
}

/// A step in the definition of a `class`. Its subs are of kind `Named` and take the object as their argument.
pub enum ClassEvent {
    /// With the parent's name and least version.
    Open {
        parent: Option<(Name, Option<Name>)>,
    },
    Field(Field),
    Adjust(Rc<Sub>),
    Close,
}

pub struct Field {
    /// With its sigil.
    pub name: Name,
    pub sigil: Sigil,
    pub parameter: Option<Name>,
    /// The operator is `None` for `=`. The sub returns the value.
    pub default: Option<(Option<crate::tree::LogicalOp>, Rc<Sub>)>,
}

/// An anonymous sub after its attributes have been applied.
#[derive(Default)]
pub struct Attributed {
    /// A reference to the code that the handlers saw, if it is no closure and so is the only one.
    pub code: Option<Opaque>,
    /// A handler has given it `:const`.
    pub is_const: bool,
}

pub enum MissingHandler {
    NoHash,
    NoKey,
}
pub trait Host {
    /// Finds or makes a glob. A glob that is asked for only once in a program, with `may_be_typo`, was "used only
    /// once".
    fn glob(&mut self, name: &str, sigil: Sigil, may_be_typo: bool, place: Place) -> Opaque;

    /// The sub of that name, if it has been declared or defined.
    fn find_sub(&mut self, name: &str) -> Option<SubInfo>;

    /// Whether `use strict` lets the variable go without its package.
    fn is_imported(&mut self, name: &str, sigil: Sigil) -> bool;

    /// Whether the package variable exists; with [`Sigil::Glob`], whether its glob does.
    fn has_variable(&mut self, name: &str, sigil: Sigil) -> bool;

    fn has_handle(&mut self, name: &str) -> bool;

    /// Whether a constant is true, if that is known.
    fn truth(&self, _constant: &Opaque) -> Option<bool> {
        None
    }

    /// A constant's value, if it is known and is no reference. The inner `None` is `undef`.
    fn literal_of(&self, _constant: &Opaque) -> Option<Option<Literal>> {
        None
    }

    /// Asks an object whether it is true, as perl does when it folds a constant. `None` if it is none, or dies.
    fn overloaded_truth(&mut self, _constant: &Opaque) -> Option<bool> {
        None
    }

    /// Hears that the tree is getting this deep. False if there is no stack for going through such a tree.
    fn prepare_for_depth(&mut self, _levels: u32) -> bool {
        true
    }

    /// Whether the source is an `eval` string that is to give a scalar.
    fn wants_scalar(&self) -> bool {
        false
    }

    /// A constant that is this string, and as a number the version that it spells.
    fn version_constant(&mut self, _: &Text, _number: f64) -> Option<Opaque> {
        None
    }

    /// The constant that `__FILE__` is here, if it is not simply the name of the file.
    fn file_constant(&mut self, _: Place) -> Option<Opaque> {
        None
    }

    /// The name that the sub in this glob was defined with.
    fn original_name(&mut self, _name: &str) -> Option<Name> {
        None
    }

    /// What is wrong with the UTF-8 character that starts these bytes.
    fn describe_malformed(&mut self, _: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Whether the source is a file that `require` has asked for.
    fn is_required(&self) -> bool {
        false
    }

    /// Sees each anonymous sub, and may give it a [`Sub::placed_name`].
    fn name_anonymous_sub(&mut self, _: &Sub) -> Option<Name> {
        None
    }

    /// Calls the handlers of an anonymous sub's attributes, which perl does once, as it compiles.
    fn apply_attributes(&mut self, _: &Rc<Sub>, _attributes: &[Name]) -> Result<Attributed, Stop> {
        Ok(Attributed::default())
    }

    /// Why `overload::constant` has no handler under this key of `%^H`, if it has none.
    fn missing_handler(&mut self, _key: &str) -> Option<MissingHandler> {
        None
    }

    /// Whether the glob has been made another name for `*_`.
    fn is_topic(&mut self, _name: &str) -> bool {
        false
    }

    /// Gives the glob an I/O object, as naming it for a handle does.
    fn add_handle(&mut self, _: &str) {}

    /// Whether the class has a `%FIELDS` without this key.
    fn lacks_field(&mut self, _class: &str, _key: &str) -> bool {
        false
    }

    /// Puts a lexical sub in its variable before the declaration runs.
    fn define_lexical_sub(&mut self, _: crate::tree::VariableId, _: Rc<Sub>) {}

    fn has_package(&mut self, name: &str) -> bool;

    /// Makes the package, and sets its `$VERSION` if a version is given.
    fn open_package(&mut self, name: &str, version: Option<&str>);

    /// The package's own name, if `name` is only an alias for it.
    fn aliased_package(&mut self, _name: &str) -> Option<Name> {
        None
    }

    fn declare_sub(&mut self, declaration: Declaration, place: Place) -> Result<(), Stop>;

    fn define_sub(&mut self, sub: Rc<Sub>) -> Result<(), Stop>;

    fn define_format(&mut self, format: Rc<Sub>) -> Result<(), Stop>;

    /// Sees `class`, `field`, `ADJUST` and `package NAME VERSION`, which leave nothing in the tree.
    fn note_declaration(&mut self, _: crate::tree::Span, _: Place) {}

    /// Returns how many fields the class has so far, its parents' included.
    fn define_class(&mut self, class: &Name, event: ClassEvent, place: Place) -> Result<u32, Stop>;

    /// Runs a `BEGIN` block, or queues a block of a later phase.
    fn phase_block(&mut self, phase: Phase, block: Rc<Sub>, origin: Option<Use>) -> Result<Vec<LexicalExport>, Stop>;

    /// The pragmas now in force. The parser asks at the start and after each `BEGIN` block.
    fn pragmas(&mut self) -> Rc<Pragmas>;

    /// Sets `$^H` and `${^WARNING_BITS}`, for `use VERSION`.
    fn set_pragmas(&mut self, pragmas: &Pragmas);

    /// Called before a block first changes the pragmas, and matched by [`Host::restore_pragmas`] at its end.
    fn save_pragmas(&mut self);

    fn restore_pragmas(&mut self) -> Result<(), Stop>;

    /// Called for each `eval STRING`, which keeps the objects in `%^H` alive.
    fn keep_hints(&mut self) {}

    /// `$^W`.
    fn warns_everywhere(&mut self) -> bool;

    /// Sees each error, with the last token read. If this returns true, the error is left out of the failure, and if
    /// the parser can go on it does so as though there had been none.
    fn takes_error(&mut self, _: &Text, _: crate::tree::Span) -> bool {
        false
    }

    /// In a source that is only examined, hears which text is left out because of the last error.
    fn note_skipped(&mut self, _: crate::tree::Span) {}

    /// Reports a warning, which already ends with its place.
    fn warn(&mut self, message: Text, place: Place) -> Result<(), Stop>;

    /// Whether the file belongs to the library of another perl, which may be older than some of the warnings.
    fn is_borrowed(&self, _file: &[u8]) -> bool {
        false
    }

    /// The characters that `\N{name}` stands for.
    fn character_name(&mut self, name: &str, place: Place) -> Result<Option<Vec<u32>>, Stop>;

    /// Calls the handler that `overload::constant` put under `key` in `%^H`. `None` leaves the literal as it is.
    fn overload_literal(
        &mut self,
        _key: &str,
        _source: Text,
        _value: Literal,
        _usage: Option<&str>,
        _: Place,
    ) -> Result<Option<Opaque>, Stop> {
        Ok(None)
    }

    /// Sees each pattern that has no variables, so that a faulty one can be reported at once.
    fn check_pattern(&mut self, _pattern: &Text, _modifiers: &str, _: Place) -> Result<(), Stop> {
        Ok(())
    }

    /// Whether a `BEGIN` block has installed a source filter. If so, the parser hands back the text that it has not
    /// reached with [`Host::start_filtering`], and reads the rest through [`Host::read_source`].
    fn has_filter(&mut self) -> bool {
        false
    }

    fn start_filtering(&mut self, _unread: Vec<u8>) {}

    /// Appends one or more whole lines, or returns false at the end.
    fn read_source(&mut self, _buffer: &mut Vec<u8>) -> Result<bool, Stop> {
        Ok(false)
    }
}
