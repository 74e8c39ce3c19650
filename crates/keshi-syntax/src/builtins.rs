//! The built-in functions and the arguments that each takes.

#[derive(Debug)]
pub struct Builtin {
    /// Perl's name. Functions that only the parser calls have a space in theirs, as in `"require file"`.
    pub name: &'static str,
    /// One letter for each argument, which says how it is parsed and evaluated:
    ///
    /// - `$` a scalar; `_` the same, and the parser supplies `$_` if it is missing;
    /// - `@` all the rest, as a list of values; `M` all the rest, as a list of aliases to modify;
    /// - `L` a scalar to modify, passed as an alias;
    /// - `*` a handle: a scalar, with a bareword turned into a glob;
    /// - `H` the same, but an undefined variable is first given a new glob;
    /// - `\` an array, a hash or a scalar variable, passed as a reference;
    /// - `?` any one expression, which lowering treats specially;
    /// - `;` the rest are optional.
    pub parameters: &'static str,
}
