//! The built-in functions as an enum, each with its row of the table.

use crate::*;

/// All that is known of a built-in function without running it.
pub struct Row {
    /// Perl's name, or a few words for a function that stands for syntax.
    pub name: &'static str,
    pub parameters: Parameters,
    pub gives: Gives,
    pub effects: Effects,
    pub alias: Alias,
    pub taint: Taint,
    pub refuses: Refuses,
    pub form: Form,
    pub prototype: Prototype,
    /// What messages call it.
    pub description: &'static str,
    /// The name of its op in `B`.
    pub op: &'static str,
    /// A call in void context earns a warning.
    pub warns_if_unused: bool,
    /// An imported sub of its name takes its place.
    pub can_be_overridden: bool,
    /// `&CORE::name` can be called, and not only aliased.
    pub has_core_sub: bool,
}

impl Row {
    /// What a row has in the columns that it does not name.
    const fn new(name: &'static str, letters: &'static str, gives: Gives, effects: Effects) -> Row {
        let parameters = Parameters::new(letters);
        let form = match parameters.sole() {
            _ if letters.is_empty() => Form::Term,
            Some(only) if matches!(only.context(), Context::Scalar) => Form::Unary,
            _ => Form::ListOperator,
        };
        Row {
            name,
            parameters,
            gives,
            effects,
            alias: Alias::Fresh,
            taint: Taint::Passes,
            refuses: Refuses::Nothing,
            form,
            prototype: Prototype::OfParameters,
            description: name,
            op: name,
            warns_if_unused: effects.are_none(),
            can_be_overridden: true,
            has_core_sub: true,
        }
    }
}

macro_rules! define {
    ($($(#[$doc:meta])* $variant:ident $function:tt $name:literal $letters:literal $gives:ident $effects:ident
        $({ $($column:ident: $value:expr),* })?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];
        }

        static ROWS: [Row; Builtin::COUNT] = [$(Row {
            $($($column: $value,)*)?
            ..Row::new($name, $letters, Gives::$gives, Effects::$effects)
        }),*];
    };
}
for_each_builtin!(define);

/// How many rows are of functions that a program can name. They come first.
const KEYWORDS: usize = Builtin::Write as usize + 1;

/// Where the keywords that begin with each byte start.
static STARTS: [u8; 257] = {
    let (mut starts, mut byte, mut index) = ([0; 257], 0, 0);
    while byte < starts.len() {
        while index < KEYWORDS && (ROWS[index].name.as_bytes()[0] as usize) < byte {
            assert!(ROWS[index].name.as_bytes()[0] as usize == byte - 1, "the keywords are out of order");
            index += 1;
        }
        assert!(index <= u8::MAX as usize, "too many keywords for this index");
        starts[byte] = index as u8;
        byte += 1;
    }
    starts
};

impl Builtin {
    pub const COUNT: usize = Builtin::ALL.len();
    /// Those that a program can name.
    pub const KEYWORDS: &[Builtin] = Builtin::ALL.split_at(KEYWORDS).0;

    /// The function that a program calls by this name.
    pub fn named(name: &str) -> Option<Builtin> {
        let first = usize::from(*name.as_bytes().first()?);
        let candidates = &Builtin::KEYWORDS[STARTS[first].into()..STARTS[first + 1].into()];
        let is_like = |own: &str| own.len() == name.len() && own.as_bytes().last() == name.as_bytes().last();
        candidates.iter().copied().find(|builtin| is_like(builtin.name) && builtin.name == name)
    }

    /// The word that is written for it, as `eof` is for `eof()`.
    pub fn word(self) -> &'static str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn prototype(self) -> Option<String> {
        match self.prototype {
            Prototype::OfParameters => Some(self.parameters.0.replace('H', "*").replace('L', "$").replace('M', "@")),
            Prototype::Written(written) => Some(written.into()),
            Prototype::None => None,
        }
    }
}

impl std::ops::Deref for Builtin {
    type Target = Row;

    #[inline]
    fn deref(&self) -> &Row {
        &ROWS[*self as usize]
    }
}

impl std::fmt::Debug for Builtin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "<{}>", self.name)
    }
}

/// What `prototype "CORE::name"` gives, for the keywords that are syntax too.
pub fn keyword_prototype(name: &str) -> Option<String> {
    let written = match name {
        "__CLASS__" | "__FILE__" | "__LINE__" | "__PACKAGE__" | "break" | "continue" => "",
        "all" | "any" => r"\&@",
        "evalbytes" => "_",
        "not" => "$;",
        _ => return Builtin::named(name)?.prototype(),
    };
    Some(written.into())
}

/// The functions of the `builtin` package that `use v5.40` imports, with spaces between them.
pub const BUNDLE: &str =
    "blessed ceil false floor indexed is_tainted is_weak refaddr reftype trim true unweaken weaken";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keywords_are_found_by_name() {
        for (index, builtin) in Builtin::ALL.iter().enumerate() {
            assert_eq!(Builtin::named(builtin.name), Some(*builtin).filter(|_| index < KEYWORDS));
        }
    }

    #[test]
    fn a_prototype_follows_from_the_parameters_unless_the_row_has_one() {
        assert_eq!(keyword_prototype("open").as_deref(), Some("*;$@"));
        assert_eq!(keyword_prototype("keys").as_deref(), Some(r"\[%@]"));
        assert_eq!(keyword_prototype("print"), None);
    }

    #[test]
    fn what_changes_an_argument_has_effects() {
        let changes = |parameter| matches!(parameter, Parameter::Changed | Parameter::Aliases | Parameter::NewHandle);
        for builtin in Builtin::ALL.iter().filter(|builtin| builtin.parameters.iter().any(changes)) {
            assert!(!builtin.effects.are_none(), "{builtin:?}");
        }
    }
}
