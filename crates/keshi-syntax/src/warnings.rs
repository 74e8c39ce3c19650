//! Warning categories, numbered as perl numbers them, because modules read and write `${^WARNING_BITS}`.

use std::rc::Rc;

macro_rules! categories {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Category { $($variant,)* }

        /// Each category's name, in the order of the bits.
        pub const NAMES: &[&str] = &[$($name,)*];
    };
}

categories! {
    All "all",
    Closure "closure",
    Deprecated "deprecated",
    Exiting "exiting",
    Glob "glob",
    Io "io",
    Closed "closed",
    Exec "exec",
    Layer "layer",
    Newline "newline",
    Pipe "pipe",
    Unopened "unopened",
    Misc "misc",
    Numeric "numeric",
    Once "once",
    Overflow "overflow",
    Pack "pack",
    Portable "portable",
    Recursion "recursion",
    Redefine "redefine",
    Regexp "regexp",
    Severe "severe",
    Debugging "debugging",
    Inplace "inplace",
    Internal "internal",
    Malloc "malloc",
    Signal "signal",
    Substr "substr",
    Syntax "syntax",
    Ambiguous "ambiguous",
    Bareword "bareword",
    Digit "digit",
    Parenthesis "parenthesis",
    Precedence "precedence",
    Printf "printf",
    Prototype "prototype",
    Qw "qw",
    Reserved "reserved",
    Semicolon "semicolon",
    Taint "taint",
    Threads "threads",
    Uninitialized "uninitialized",
    Unpack "unpack",
    Untie "untie",
    Utf8 "utf8",
    Void "void",
    Imprecision "imprecision",
    Illegalproto "illegalproto",
    DeprecatedUnicodePropertyName "deprecated::unicode_property_name",
    NonUnicode "non_unicode",
    Nonchar "nonchar",
    Surrogate "surrogate",
    Experimental "experimental",
    ExperimentalRegexSets "experimental::regex_sets",
    Syscalls "syscalls",
    ExperimentalReStrict "experimental::re_strict",
    ExperimentalRefaliasing "experimental::refaliasing",
    Locale "locale",
    Missing "missing",
    Redundant "redundant",
    ExperimentalDeclaredRefs "experimental::declared_refs",
    DeprecatedDotInInc "deprecated::dot_in_inc",
    Shadow "shadow",
    ExperimentalPrivateUse "experimental::private_use",
    ExperimentalUnipropWildcards "experimental::uniprop_wildcards",
    ExperimentalVlb "experimental::vlb",
    ExperimentalTry "experimental::try",
    ExperimentalArgsArrayWithSignatures "experimental::args_array_with_signatures",
    ExperimentalBuiltin "experimental::builtin",
    ExperimentalDefer "experimental::defer",
    ExperimentalExtraPairedDelimiters "experimental::extra_paired_delimiters",
    Scalar "scalar",
    DeprecatedVersionDowngrade "deprecated::version_downgrade",
    DeprecatedDelimiterWillBePaired "deprecated::delimiter_will_be_paired",
    ExperimentalClass "experimental::class",
    DeprecatedSubsequentUseVersion "deprecated::subsequent_use_version",
    ExperimentalKeywordAll "experimental::keyword_all",
    ExperimentalKeywordAny "experimental::keyword_any",
    ExperimentalEnhancedXx "experimental::enhanced_xx",
    ExperimentalSignatureNamedParameters "experimental::signature_named_parameters",
    MissingImport "missing_import",
}

/// The value of `${^WARNING_BITS}`: two bits for each category, "enabled" and then "fatal".
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Warnings(
    /// `None` outside any `use warnings` or `no warnings`, where `$^W` decides.
    pub Option<Rc<[u8]>>,
);

impl Warnings {
    /// Whether a pragma turned the category on or off, or `None` if no pragma is in force.
    pub fn enabled(&self, category: Category) -> Option<bool> {
        self.bit(2 * category as usize)
    }

    pub fn is_fatal(&self, category: Category) -> bool {
        self.bit(2 * category as usize + 1) == Some(true)
    }

    fn bit(&self, position: usize) -> Option<bool> {
        let bits = self.0.as_ref()?;
        Some(bits.get(position / 8).is_some_and(|byte| byte >> (position % 8) & 1 != 0))
    }
}
