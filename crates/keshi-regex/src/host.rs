//! What the engine asks of the program that embeds it.

use std::rc::Rc;

use crate::text::CodePoint;
use crate::{Captures, Flags, Regex};

/// The text of an error or warning, without the closing " at FILE line N.".
///
/// It quotes the pattern, and is in the pattern's encoding.
#[derive(Debug, PartialEq, Eq)]
pub struct Diagnostic(pub Vec<u8>);

#[derive(Debug)]
pub struct Warning {
    pub kind: WarningKind,
    pub text: Diagnostic,
}

/// The `warnings` category of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningKind {
    Regexp,
    Digit,
    Syntax,
    /// `experimental::vlb`, on by default.
    VariableLookbehind,
    /// `experimental::enhanced_xx`, on by default.
    EnhancedExtended,
    /// On by default.
    Deprecated,
    Portable,
    /// `experimental::uniprop_wildcards`, on by default.
    Wildcard,
    /// `deprecated::unicode_property_name`, on by default.
    PropertyName,
}

/// Answers questions that come up while a pattern is parsed.
pub trait Resolver {
    /// Whether warnings of this kind are on.
    fn wants(&self, _kind: WarningKind) -> bool {
        false
    }

    fn warn(&mut self, _warning: Warning) {}

    /// The offset of the `}` that ends the code block whose text starts at `start`, if it is known.
    /// Otherwise the parser counts braces.
    fn code_block_end(&mut self, _start: usize) -> Option<usize> {
        None
    }

    /// What the sub that defines the property `name` returns, or the text it died with; `None` if
    /// there is no such sub. See perlunicode, "User-Defined Character Properties".
    fn user_property(&mut self, _name: &str, _ignore_case: bool) -> Option<Result<String, String>> {
        None
    }

    /// Whether the pattern is tainted, and so may not have the sub of that property called.
    fn refuses_property(&mut self, _name: &str) -> bool {
        false
    }
    /// The ranges, in the same form, of a property of Unicode's that the engine has no table for.
    fn library_property(&mut self, _name: &str) -> Option<String> {
        None
    }

    /// The name of a property's sub with its package.
    fn full_property_name(&self, name: &str) -> String {
        name.into()
    }

    /// What to call a property whose definition has failed. It keeps the name that it first failed under.
    fn blamed_property(&mut self, name: &str) -> String {
        name.into()
    }
    /// Whether the pattern is being parsed again for its first match, when errors no longer quote it.
    fn is_settling(&self) -> bool {
        false
    }

    /// How deep groups may nest, if the program has chosen.
    fn nesting_limit(&mut self) -> Option<u32> {
        None
    }
    /// Whether an unknown `Is...` or `In...` property may be defined before the first match.
    fn may_defer_properties(&self) -> bool {
        false
    }

    /// The characters that a name of Unicode's stands for, however loosely it is spelt. It may be a named sequence.
    fn named_sequence(&mut self, _name: &str) -> Option<Vec<CodePoint>> {
        None
    }
    /// The characters of `\N{name}`.
    fn named_character(&mut self, name: &str) -> Option<Vec<CodePoint>> {
        crate::unicode::character_named(name).map(|code| vec![code])
    }
}

/// Why a search ended with no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The host asked for it, and knows why.
    Host,
    /// The match cannot go on; the text is perl's.
    Error(&'static str),
}

/// The state of a match that has reached a code block.
pub struct Progress<'a> {
    /// The index of the block in [`Regex::code_blocks`].
    pub block: usize,
    /// 0 in the outermost pattern, else the tag that [`Host::postponed_pattern`] gave.
    pub owner: usize,
    /// Group 0 runs from the start of the attempt to the current position.
    pub captures: Captures<'a>,
    /// The modifiers in force at the block.
    pub flags: Flags,
    /// The latest `(*MARK:name)`.
    pub mark: Option<&'a [u8]>,
}

const NO_CODE: Stop = Stop::Error("Eval-group not allowed at runtime");

/// Runs Perl code for a match in progress. It may start other matches, each with its own matcher.
pub trait Host {
    /// Called now and then in a long match, to handle signals.
    fn poll(&mut self) -> Result<(), Stop> {
        Ok(())
    }

    /// Runs `(?{ })`.
    fn run_block(&mut self, _progress: &Progress<'_>) -> Result<(), Stop> {
        Err(NO_CODE)
    }

    /// Runs the block of `(?(?{ })yes|no)`.
    fn test_block(&mut self, _progress: &Progress<'_>) -> Result<bool, Stop> {
        Err(NO_CODE)
    }

    /// Runs `(??{ })`, giving the pattern to match and a tag for its own code blocks.
    fn postponed_pattern(&mut self, _progress: &Progress<'_>) -> Result<(Rc<Regex>, usize), Stop> {
        Err(NO_CODE)
    }

    /// A token for the state that backtracking restores: `$^R` and what blocks have localised.
    fn checkpoint(&mut self) -> usize {
        0
    }

    /// Goes back to a checkpoint.
    fn rewind(&mut self, _checkpoint: usize) -> Result<(), Stop> {
        Ok(())
    }
}

/// For patterns that need nothing from outside.
pub struct NoHost;

impl Resolver for NoHost {}
impl Host for NoHost {}
