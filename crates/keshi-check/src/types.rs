//! What is known of a value, and of a sub.

use crate::files::Place;
use std::sync::Arc;

/// What a value may be, as a set of bits.
pub type Kinds = u16;

pub mod kind {
    use super::Kinds;

    /// An undef that is there to be filled in.
    pub const UNDEF: Kinds = 1;
    /// An undef that means failure or absence. It excuses nothing that is wrong for the other kinds.
    pub const NOTHING: Kinds = 1 << 1;
    pub const NUMBER: Kinds = 1 << 2;
    /// A string that may look like a number.
    pub const STRING: Kinds = 1 << 3;
    /// A string that does not.
    pub const WORD: Kinds = 1 << 4;
    pub const SCALAR: Kinds = 1 << 5;
    pub const ARRAY: Kinds = 1 << 6;
    pub const HASH: Kinds = 1 << 7;
    pub const CODE: Kinds = 1 << 8;
    pub const GLOB: Kinds = 1 << 9;
    pub const PATTERN: Kinds = 1 << 10;

    pub const UNDEFINED: Kinds = UNDEF | NOTHING;
    pub const PLAIN: Kinds = NUMBER | STRING | WORD;
    pub const REFERENCE: Kinds = SCALAR | ARRAY | HASH | CODE | GLOB | PATTERN;
    pub const ANY: Kinds = UNDEFINED | PLAIN | REFERENCE;
}

const NAMES: [(Kinds, &str, &str); 9] = [
    (kind::NUMBER, "number", "a number"),
    (kind::STRING | kind::WORD, "string", "a string"),
    (kind::SCALAR, "scalarref", "a scalar reference"),
    (kind::ARRAY, "arrayref", "an array reference"),
    (kind::HASH, "hashref", "a hash reference"),
    (kind::CODE, "coderef", "a code reference"),
    (kind::GLOB, "globref", "a glob reference"),
    (kind::PATTERN, "regexp", "a pattern"),
    (kind::UNDEFINED, "undef", "undef"),
];

/// The kinds in a message.
pub fn phrase(kinds: Kinds) -> String {
    NAMES.iter().filter(|name| kinds & name.0 != 0).map(|name| name.2).collect::<Vec<_>>().join(" or ")
}

/// The kinds in a signature.
pub fn names(kinds: Kinds) -> Vec<String> {
    NAMES.iter().filter(|name| kinds & name.0 != 0).map(|name| name.1.into()).collect()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Blessed {
    #[default]
    No,
    Maybe,
    Yes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Exact,
    /// That class or one that inherits from it.
    Derived,
    /// The class that the running method was called on, which a call replaces with its own.
    Invocant,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Class {
    pub name: Arc<str>,
    pub binding: Binding,
}

/// An array or hash whose contents are followed. See [`crate::infer`].
pub type SiteId = usize;

/// The default has no kinds: no value has been seen yet.
#[derive(Clone, Default)]
pub struct Type {
    pub kinds: Kinds,
    /// If it is a reference.
    pub blessed: Blessed,
    /// Of an object, or that a string names.
    pub class: Option<Class>,
    /// The class whose `new` gave it, where what that returns is not known.
    pub maker: Option<Arc<str>>,
    pub site: Option<SiteId>,
    /// What its site held, in a value that comes from another file or a declaration.
    pub layout: Option<Arc<Layout>>,
    pub code: Option<Arc<Summary>>,
    /// It is this argument of the running sub, as it was passed.
    pub parameter: Option<usize>,
    pub origin: Option<Place>,
}

/// The contents of an array or hash that a sub makes anew for each call.
#[derive(Default)]
pub struct Layout {
    /// By key or index, with whether each is always there.
    pub entries: Vec<(String, Type, bool)>,
    pub rest: Type,
    pub is_shuffled: bool,
}

impl Type {
    pub fn unknown() -> Type {
        Type { kinds: kind::ANY, blessed: Blessed::Maybe, ..Type::default() }
    }

    pub fn may_be(&self, kinds: Kinds) -> bool {
        self.kinds & kinds != 0
    }

    /// Whether it is one of these kinds whenever it is there at all.
    pub fn is(&self, kinds: Kinds) -> bool {
        self.may_be(kinds) && !self.may_be(!(kinds | kind::NOTHING))
    }

    pub fn or_nothing(self) -> Type {
        Type { kinds: self.kinds | kind::NOTHING, ..self }
    }

    pub fn undef_as_nothing(self) -> Type {
        if self.kinds == kind::UNDEF { Type { kinds: kind::NOTHING, ..self } } else { self }
    }

    pub fn describe(&self) -> String {
        match &self.class {
            Some(class) if self.may_be(kind::REFERENCE) => format!("an object of class {}", class.name),
            _ => phrase(self.kinds),
        }
    }
}

/// The values of a list: some in known places, and then any number more.
#[derive(Clone, Default)]
pub struct List {
    pub items: Vec<Type>,
    pub rest: Option<Type>,
}

impl List {
    pub fn one(item: Type) -> List {
        List { items: vec![item], rest: None }
    }

    pub fn any_of(rest: Type) -> List {
        List { items: Vec::new(), rest: Some(rest) }
    }

    pub fn unknown() -> List {
        List::any_of(Type::unknown())
    }
}

/// A use that only some values survive.
#[derive(Clone, PartialEq, Eq)]
pub enum Need {
    /// Under `use strict 'refs'`, or not.
    Reference(Kinds, bool),
    Method(Arc<str>),
    Number,
}

#[derive(Clone, Copy)]
pub struct Arity {
    pub least: usize,
    pub most: Option<usize>,
    /// The arguments from here on go into a hash.
    pub pairs_from: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: Option<String>,
    /// What the sub does with it on every path, and where.
    pub needs: Vec<(Need, Place)>,
}

/// The arguments from some position on go into a hash, as in `my ($self, %options) = @_`.
#[derive(Clone)]
pub struct Pairs {
    pub from: usize,
    pub variable: keshi_syntax::tree::VariableId,
    pub place: Place,
}

/// What a call gives in each context.
#[derive(Clone)]
pub struct Returned {
    pub scalar: Type,
    pub list: List,
}

impl Returned {
    pub fn unknown() -> Returned {
        List::unknown().into()
    }

    pub fn values(&mut self) -> impl Iterator<Item = &mut Type> {
        [&mut self.scalar].into_iter().chain(&mut self.list.items).chain(&mut self.list.rest)
    }
}

impl From<List> for Returned {
    fn from(list: List) -> Returned {
        let scalar = if let ([only], None) = (&list.items[..], &list.rest) { only.clone() } else { Type::unknown() };
        Returned { scalar, list }
    }
}

/// What an accessor returns when it is given a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Setter {
    GivesValue,
    GivesInvocant,
}

#[derive(Clone)]
pub struct Summary {
    pub place: Place,
    pub parameters: Vec<Parameter>,
    pub arity: Option<Arity>,
    /// It may assign to its arguments through `@_`.
    pub changes_arguments: bool,
    pub pairs: Option<Pairs>,
    pub result: Returned,
    /// It is an accessor that a class builder has made, and `result` is for a call without arguments.
    pub setter: Option<Setter>,
    /// The name of the array or hash that takes the arguments after `parameters`.
    pub rest: Option<String>,
    /// A module that every call requires, and that is not installed.
    pub lacks: Option<(String, Place)>,
}
