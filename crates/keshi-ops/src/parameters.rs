//! How each argument of a built-in function is parsed and evaluated.

use crate::Context;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Parameter {
    /// `$`
    Scalar,
    /// `_`: a scalar, for which the parser supplies `$_`.
    Topic,
    /// `L`: a scalar to change, passed as an alias.
    Changed,
    /// `*`: a scalar, with a bareword turned into a glob.
    Handle,
    /// `H`: the same, but an undefined variable is first given a new glob.
    NewHandle,
    /// `\`: an array, a hash or a scalar variable, passed as a reference.
    Variable,
    /// `?`: any one expression, which is named and not evaluated, such as the element of `exists`.
    Named,
    /// `@`: all the rest, as values.
    Values,
    /// `M`: all the rest, as aliases to change.
    Aliases,
}

impl Parameter {
    const fn of(letter: u8) -> Option<Parameter> {
        Some(match letter {
            b'$' => Parameter::Scalar,
            b'_' => Parameter::Topic,
            b'L' => Parameter::Changed,
            b'*' => Parameter::Handle,
            b'H' => Parameter::NewHandle,
            b'\\' => Parameter::Variable,
            b'?' => Parameter::Named,
            b'@' => Parameter::Values,
            b'M' => Parameter::Aliases,
            _ => return None,
        })
    }

    pub const fn context(self) -> Context {
        if matches!(self, Parameter::Values | Parameter::Aliases) { Context::List } else { Context::Scalar }
    }

    pub const fn is_handle(self) -> bool {
        matches!(self, Parameter::Handle | Parameter::NewHandle)
    }
}

/// The letter of each [`Parameter`], with `;` before those that are optional.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Parameters(pub(crate) &'static str);

impl Parameters {
    /// Panics at a letter that means nothing, which in a constant is an error of compilation.
    pub const fn new(letters: &'static str) -> Parameters {
        let mut rest = letters.as_bytes();
        while let [letter, others @ ..] = rest {
            assert!(*letter == b';' || Parameter::of(*letter).is_some(), "not the letter of a parameter");
            rest = others;
        }
        Parameters(letters)
    }

    pub fn iter(self) -> impl Iterator<Item = Parameter> {
        self.0.bytes().filter_map(Parameter::of)
    }

    /// The parameter of each argument in turn, without end. Those past the last are a list.
    pub fn for_arguments(self) -> impl Iterator<Item = Parameter> {
        let rest = if self.0.ends_with('M') { Parameter::Aliases } else { Parameter::Values };
        self.iter().chain(std::iter::repeat(rest))
    }

    /// How many come before the optional ones.
    pub fn required(self) -> usize {
        self.0.bytes().position(|letter| letter == b';').unwrap_or(self.0.len())
    }

    /// The only one, if there are no others.
    pub const fn sole(self) -> Option<Parameter> {
        match self.0.as_bytes() {
            [letter] | [b';', letter] => Parameter::of(*letter),
            _ => None,
        }
    }
}
