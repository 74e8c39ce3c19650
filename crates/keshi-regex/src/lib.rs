//! Perl's pattern language: parser, optimiser and matcher.
//!
//! [`Regex::new`] only parses, so that every syntax error is reported at once and an unused
//! pattern costs little. The first search compiles a program for the subject's encoding:
//!
//! ```text
//! parse ─ tree ─ lower ─ pieces ─ emit ─ program ─ matcher
//!                           └──── start (where a match can begin)
//! ```
//!
//! Patterns and subjects are bytes with a flag: Latin-1, or Perl's extended UTF-8. Every offset is
//! in bytes. Whatever needs Perl values is asked of a [`Resolver`] or a [`Host`].
#![deny(unsafe_code)]

mod byte_set;
mod caseless;
mod class;
mod emit;
mod flags;
mod host;
mod listing;
mod locale;
mod longest;
mod lower;
mod matcher;
mod musts;
mod names;
mod parse;
mod program;
mod scan;
mod start;
#[cfg(test)]
mod tests;
pub mod text;
mod tree;
mod trie;
pub mod unicode;

use std::cell::OnceCell;
use std::ops::Range;

pub use flags::{Charset, Flags};
pub use host::{Diagnostic, Host, NoHost, Progress, Resolver, Stop, Warning, WarningKind};
pub use locale::Locale;
pub use matcher::{Captures, Input, Matcher, UNSET, Verdict, machine_code_patience, use_machine_code};
use program::Program;
use tree::Tree;

/// A parsed pattern, with the programs compiled from it so far.
pub struct Regex {
    tree: Tree,
    is_self_contained: bool,
    /// For Latin-1 subjects and for UTF-8 subjects.
    programs: [OnceCell<Box<Program>>; 2],
    /// The same again for searches that have backtracked heavily, and then for `(??{ })`.
    remembering: OnceCell<Box<[OnceCell<Box<Program>>; 4]>>,
}

/// All that another thread needs to make a [`Regex`] of its own.
#[derive(Clone)]
pub struct Blueprint(Tree, bool);

impl From<Blueprint> for Regex {
    fn from(Blueprint(tree, is_self_contained): Blueprint) -> Regex {
        Regex { tree, is_self_contained, programs: Default::default(), remembering: OnceCell::new() }
    }
}

/// The language that a pattern is written in.
#[derive(Clone, Copy, Default)]
pub enum Dialect<'a> {
    #[default]
    Perl5,
    /// The part of Perl 5's that can be matched in linear time.
    Linear,
    /// With the declarations of the rules that are in scope, in the pattern's encoding.
    Perl6(&'a [u8]),
}

/// Which character [`Regex::screen`] is about.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Screened {
    #[default]
    Start,
    /// The one at `\G`.
    Position,
    /// One that is the whole subject.
    Alone,
}

/// Checks declarations of Perl 6 rules.
pub fn check_rules(declarations: &[u8], utf8: bool) -> Result<(), Diagnostic> {
    parse::check_rules(declarations, utf8)
}

/// A group name and the numbers of the groups that carry it, leftmost first.
#[derive(Clone)]
pub struct GroupName {
    /// In UTF-8.
    pub name: Box<[u8]>,
    pub groups: Vec<u32>,
}

impl Regex {
    /// Parses `pattern`. Warnings go to the resolver.
    pub fn new(pattern: &[u8], utf8: bool, flags: Flags, resolver: &mut dyn Resolver) -> Result<Self, Diagnostic> {
        Self::in_dialect(pattern, utf8, flags, Dialect::Perl5, resolver)
    }

    pub fn in_dialect(
        pattern: &[u8],
        utf8: bool,
        flags: Flags,
        dialect: Dialect<'_>,
        resolver: &mut dyn Resolver,
    ) -> Result<Self, Diagnostic> {
        let tree = parse::parse(pattern, utf8, flags, dialect, resolver)?;
        let is_self_contained = tree.code_blocks.is_empty()
            && !tree.non_unicode
            && !(tree.features.verbs || tree.features.provisional || tree.features.locale);
        Ok(Self { tree, is_self_contained, programs: Default::default(), remembering: OnceCell::new() })
    }

    /// The same pattern, with the classes and cases of a locale of one byte to a character under `/l`.
    pub fn in_locale(&self, locale: &dyn Locale) -> Self {
        let mut tree = self.tree.clone();
        locale::localize(&mut tree, locale);
        Self { tree, is_self_contained: false, programs: Default::default(), remembering: OnceCell::new() }
    }

    pub fn blueprint(&self) -> Blueprint {
        Blueprint(self.tree.clone(), self.is_self_contained)
    }

    /// Makes it not [self-contained](Self::is_self_contained), for a host that must see every search.
    pub fn supervise(&mut self) {
        self.is_self_contained = false;
    }
    /// How many of the last groups have no number that Perl can see.
    #[inline]
    pub fn hidden_count(&self) -> usize {
        self.tree.hidden_count as usize
    }

    /// How many groups Perl can see.
    pub fn group_count(&self) -> u32 {
        self.tree.group_count - self.hidden_count() as u32
    }

    /// For a Perl 6 pattern, the declarations that it needs in order to stand alone.
    pub fn perl6_preamble(&self) -> Option<&[u8]> {
        self.tree.features.perl6.then_some(&self.tree.preamble)
    }

    /// The program for subjects that are not in UTF-8, as text.
    pub fn listing(&self) -> String {
        self.program(text::LATIN1).listing()
    }

    /// The longest text that every match has at a fixed offset, and the longest at a varying one, with whether they are
    /// in UTF-8. Either may be empty.
    pub fn musts(&self) -> ([Vec<u8>; 2], bool) {
        let utf8 = self.has_wide_literal();
        let root = lower::Lowering::new(&self.tree, utf8).lower(&self.tree.root);
        (if self.tree.features.accept { Default::default() } else { musts::longest(&root) }, utf8)
    }
    /// The group names in order of first appearance.
    pub fn names(&self) -> &[GroupName] {
        self.tree.names.all()
    }

    /// The numbers of the groups that have a name.
    pub fn groups_named(&self, name: &[u8]) -> Option<&[u32]> {
        self.tree.names.get(name)
    }

    /// Where the Perl text of each code block is in the pattern, without its braces.
    pub fn code_blocks(&self) -> &[Range<usize>] {
        &self.tree.code_blocks
    }

    /// Whether the pattern uses a property that may yet be defined by the program. Such a pattern
    /// has to be parsed again before it is matched.
    pub fn is_provisional(&self) -> bool {
        self.tree.features.provisional
    }

    /// Whether a literal has a character above 255, for which perl shows `/d` as `/u`.
    pub fn has_wide_literal(&self) -> bool {
        self.tree.characters.iter().any(|&code| code > 0xFF)
    }

    /// Whether the pattern ends inside a `/x` comment, so that embedding it needs a newline.
    pub fn ends_in_comment(&self) -> bool {
        self.tree.features.ends_in_comment
    }

    /// Whether a search needs nothing of its host but polling, and leaves nothing but captures.
    #[inline]
    pub fn is_self_contained(&self) -> bool {
        self.is_self_contained
    }

    /// Whether the pattern has a backtracking verb, and so sets `$REGMARK` and `$REGERROR`.
    #[inline]
    pub fn has_verbs(&self) -> bool {
        self.tree.features.verbs
    }

    /// Whether the pattern has `(?p)`.
    pub fn preserves_subject(&self) -> bool {
        self.tree.features.preserve
    }

    /// Whether anything in the pattern follows `/l` rules.
    pub fn uses_locale(&self) -> bool {
        self.tree.features.locale
    }

    /// A character past Unicode that a search has tested for one of Unicode's properties since this was last asked.
    pub fn take_non_unicode(&self) -> Option<text::CodePoint> {
        self.tree.non_unicode.then(|| class::NON_UNICODE.take())?
    }
    /// Whether the locale decides what some part of it matches.
    pub fn depends_on_locale(&self) -> bool {
        self.uses_locale() && self.tree.root.has(|node| self.tree.asks_locale(node))
    }
    /// The bytes to look for, if the pattern is nothing but a literal.
    #[inline]
    pub fn literal(&self, utf8: bool) -> Option<&[u8]> {
        self.program(utf8).start.whole_literal()
    }

    /// For a pattern that has been searched for, a bit for each ASCII character that shows that it cannot match.
    #[inline]
    pub fn screen(&self, utf8: bool) -> Option<(Screened, [u64; 2])> {
        self.programs[usize::from(utf8)].get()?.start.screen()
    }

    /// Searches without a [`Matcher`], if that is easy. The pattern must be [self-contained](Self::is_self_contained).
    /// A match goes to `offsets`, laid out as in [`Captures`].
    #[inline(always)]
    pub fn search_quickly(&self, input: &Input<'_>, offsets: &mut Vec<usize>) -> Verdict {
        let Some(program) = self.programs[usize::from(input.utf8)].get() else { return Verdict::Unknown };
        match program.quick.get() {
            _ if program.credit.get() > 0 && self.fails_precheck(program, input) => Verdict::NotFound,
            Some(Some(quick)) => quick.search(program, input, offsets),
            Some(None) => Verdict::Unknown,
            None => {
                program.searches.set(program.searches.get().saturating_add(1));
                Verdict::Unknown
            }
        }
    }

    /// Whether the subject lacks some text that every match has.
    #[inline(never)]
    fn fails_precheck(&self, program: &Program, input: &Input<'_>) -> bool {
        let text = input.text.get(input.start..).unwrap_or_default();
        program.credit.set((program.credit.get() as usize).saturating_sub(text.len() + 64) as u32);
        let root = || lower::Lowering::new(&self.tree, input.utf8).lower(&self.tree.root);
        let precheck = || program.precheck.get_or_init(|| Box::new(musts::Precheck::thorough(&root())));
        let fails = !(self.tree.features.position || self.tree.features.accept)
            && precheck().rules_out(text, program.start.anchor == start::Anchor::Start);
        program.doubt.set(if fails { program.doubt.get() / 2 } else { program.doubt.get().saturating_add(32) });
        if !fails {
            program.credit.set(program.credit.get() / 2);
        }
        fails
    }

    /// Whether the pattern is a lone `^`, which `split` reads as `/^/m`.
    pub fn is_lone_caret(&self) -> bool {
        matches!(self.tree.root, tree::Node::Assert(tree::Assertion::Caret))
    }

    /// Whether the pattern is empty, apart from comments and modifiers.
    pub fn is_empty(&self) -> bool {
        matches!(self.tree.root, tree::Node::Empty)
    }

    #[inline]
    fn program(&self, utf8: bool) -> &Program {
        self.programs[usize::from(utf8)].get_or_init(|| {
            let memory = if self.tree.has_no_history() { emit::Memory::Without } else { emit::Memory::AtLoops };
            emit::compile(&self.tree, utf8, memory)
        })
    }

    fn remembering_program(&self, utf8: bool) -> &Program {
        let programs = self.remembering.get_or_init(Box::default);
        programs[usize::from(utf8)].get_or_init(|| emit::compile(&self.tree, utf8, emit::Memory::With))
    }

    /// The program for matching as a part of another pattern, whose attempt cannot be started again.
    fn inner_program(&self, utf8: bool) -> &Program {
        let programs = self.remembering.get_or_init(Box::default);
        programs[2 + usize::from(utf8)].get_or_init(|| emit::compile(&self.tree, utf8, emit::Memory::AtLoops))
    }
}
