//! A recursive-descent parser that reads bytes directly.
//!
//! What a byte means in Perl depends on whether a term or an operator comes next, and on code that has run since the
//! last statement. Each grammar rule knows what it expects, so there is no token stream.
//!
//! Invariant: nothing past a `BEGIN` block or a `use` is read until that has run.

mod bareword;
mod build;
mod checks;
mod class;
mod constant_sub;
mod declaration;
mod describe;
mod diagnostics;
mod encoding;
mod escape;
mod expression;
mod format;
mod function;
mod heredoc;
mod input;
mod interpolate;
mod late;
mod lexical_sub;
mod module;
mod number;
mod outlining;
mod pattern;
mod prototype;
mod quote;
mod recovery;
mod scope;
mod signature;
mod slips;
mod statement;
mod subroutine;
mod switch;
mod term;
mod transliterate;
mod useless;
mod variable;
mod words;

pub use input::{from_utf16, line_directive};
pub use words::{continues_name, is_keyword};

use crate::features::Feature;
use crate::host::{Host, Place, Stop};
use crate::outline::Outline;
use crate::pragmas::{debug, hint};
use crate::token::{Token, TokenKind};
use crate::tree::*;
use crate::warnings::Category;
use build::Mark;
use expression::Level;
use input::Input;
use keshi_ops::{Alias, Context, Family};
use quote::Contents;
use scope::{Binding, Function, Mention, Scope};
use std::rc::Rc;
use words::{Keyword, Word, Words};

/// How deeply blocks and expressions may nest. Each level takes at most a few kilobytes of native stack.
pub const NESTING_LIMIT: u32 = 120_000;
/// The host hears of the depth in steps of this.
const DEPTH_STEP: u32 = 500;

type Parse<T = NodeId> = Result<T, Stop>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// The main program, whose last statement is in void context.
    Program,
    File,
    Eval,
}

pub struct Source<'a> {
    pub kind: SourceKind,
    /// If the text is UTF-8 it is read as characters, with or without `use utf8`.
    pub text: Text,
    pub file: Rc<[u8]>,
    pub first_line: u32,
    pub package: Name,
    /// The names, with sigils, of the lexicals around an `eval`. They get the first [`VariableId`]s, in this order.
    pub outer_variables: &'a [Name],
    /// The other names around an `eval`.
    pub outer_scope: Option<&'a EvalScope>,
    /// Code that follows the text, even after `__END__`, as the loop of `-n` needs.
    pub epilogue: &'static str,
    pub record_tokens: bool,
    /// It is not going to run: make an [`Outline`], and go on after each syntax error that the host takes.
    pub is_examined: bool,
    /// The text is only the first lines, and [`Host::read_source`] gives the rest.
    pub is_unfinished: bool,
}

impl Source<'_> {
    pub fn new(kind: SourceKind, file: &[u8], bytes: Vec<u8>) -> Self {
        Source {
            kind,
            text: Text { bytes, utf8: false },
            file: file.into(),
            first_line: 1,
            package: "main".into(),
            outer_variables: &[],
            outer_scope: None,
            epilogue: "",
            record_tokens: false,
            is_examined: false,
            is_unfinished: false,
        }
    }
}

pub struct Parsed {
    pub unit: Rc<Sub>,
    /// What spans refer to: the source, after any filters.
    pub text: Vec<u8>,
    pub tokens: Vec<Token>,
    pub outline: Option<Box<Outline>>,
    pub data: Option<DataSection>,
    /// The `module_true` feature was on at the end.
    pub is_always_true: bool,
}

/// What follows `__DATA__`, or `__END__` in the main program.
pub struct DataSection {
    pub package: Name,
    /// Into [`Parsed::text`].
    pub offset: usize,
    pub utf8: bool,
}

pub struct Failure {
    /// Every error so far, each ending in a newline.
    pub messages: Text,
    /// Where the parser had got to.
    pub site: Rc<Site>,
    pub line: u32,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The end was reached, with errors on the way.
    Errors,
    /// A syntax error, after which perl says that execution was aborted.
    Syntax,
    /// The last message says it all.
    Fatal,
    /// The host returned [`Stop`].
    Host,
}

/// Parses a file or `eval` string. After a failure, calls of [`Host::save_pragmas`] may be left unmatched.
pub fn parse(source: Source, host: &mut dyn Host) -> Result<Parsed, Failure> {
    let mut parser = Parser::new(source, host);
    let result = parser.unit();
    let line = result.as_ref().map_or_else(|_| parser.line(), |parsed| parsed.unit.last_line);
    let cause = match (result, parser.cause) {
        (Ok(parsed), None) if parser.error_count == 0 => return Ok(parsed),
        (Ok(_), cause) => cause.unwrap_or(Cause::Errors),
        (Err(Stop), cause) => cause.unwrap_or(Cause::Host),
    };
    Err(Failure { line, messages: parser.errors, site: parser.site, cause })
}

struct Parser<'a> {
    host: &'a mut dyn Host,
    kind: SourceKind,
    is_characters: bool,
    input: Input,
    /// The inputs that a quoted construct has interrupted, outermost first.
    outer_inputs: Vec<Input>,
    is_filtering: bool,
    epilogue: &'static str,
    /// Where the epilogue starts, once it has been reached.
    text_end: usize,
    tokens: Option<Vec<Token>>,
    outline: Option<Box<Outline>>,
    data: Option<DataSection>,
    words: Words,
    /// Counts the events after which a name may mean something else: `BEGIN` blocks and changes of package.
    epoch: u32,
    site: Rc<Site>,
    scope: Scope,
    function: Function,
    outer_functions: Vec<Function>,
    bindings: Vec<Binding>,
    /// Declared, but not visible before the next statement.
    pending: Vec<Binding>,
    variable_count: u32,
    label_count: u32,
    /// How much of the source has been held to its declared encoding.
    encoding_checked: usize,
    /// The end of the last conflict marker that has been reported.
    conflicts_seen: usize,
    /// The word that was last looked at, where it starts, and in which epoch. Several rules often ask for the same one.
    last_word: Option<(usize, u32, words::Lookahead)>,
    /// Whether the innermost quoted construct is a pattern.
    is_in_pattern: bool,
    /// The body of each lexical sub that has one, until the host has been given it.
    lexical_subs: foldhash::HashMap<crate::tree::VariableId, Option<Rc<Sub>>>,
    /// What gives each lexical sub that was declared ahead its body, until the block of the declaration ends.
    late_bodies: Vec<(crate::tree::VariableId, Statement)>,
    /// The variables of each `my Class ...`, and the class.
    classes: Vec<(std::ops::Range<u32>, Name)>,
    /// The last string, if it took several lines: its delimiters, and its first and last lines.
    long_string: Option<(String, u32, u32)>,
    /// The line that the current statement will report, or `u32::MAX` until a token settles it.
    statement_line: u32,
    /// The end of what perl would have read to find the end of a compound statement. That settles no line.
    looked_ahead: u32,
    is_dead_code: bool,
    /// The last token read, as a range of the input, for "near" in messages.
    last_token: (usize, usize),
    token_before: usize,
    depth: u32,
    /// The depth of the deepest node that the innermost rule has parsed.
    reach: u32,
    /// The depth for which the host has stack.
    prepared_reach: u32,
    open_brackets: u32,
    errors: Text,
    error_count: u32,
    /// Set once parsing cannot go on, even by code that has no way to return [`Stop`].
    cause: Option<Cause>,
}

impl<'a> Parser<'a> {
    fn new(source: Source, host: &'a mut dyn Host) -> Parser<'a> {
        let mut words = Words::new(source.text.bytes.len());
        let package = words.intern(&source.package);
        let site = Rc::new(Site { file: source.file, package: source.package, pragmas: host.pragmas() });
        let mut parser = Parser {
            host,
            kind: source.kind,
            is_characters: source.text.utf8,
            input: Input::new(source.text.bytes, 0, source.first_line),
            outer_inputs: Vec::new(),
            is_filtering: source.is_unfinished,
            epilogue: source.epilogue,
            text_end: usize::MAX,
            tokens: source.record_tokens.then(Vec::new),
            outline: source.is_examined.then(Box::default),
            data: None,
            words,
            epoch: 1,
            scope: Scope::outermost(package),
            function: Function::new(SubKind::Unit, site.clone(), Mark { offset: 0, line: source.first_line }),
            site,
            outer_functions: Vec::new(),
            bindings: Vec::new(),
            pending: Vec::new(),
            variable_count: 0,
            label_count: 0,
            encoding_checked: 0,
            conflicts_seen: 0,
            is_in_pattern: false,
            last_word: None,
            lexical_subs: Default::default(),
            late_bodies: Vec::new(),
            classes: Vec::new(),
            long_string: None,
            statement_line: u32::MAX,
            looked_ahead: 0,
            is_dead_code: false,
            last_token: (0, 0),
            token_before: 0,
            depth: 0,
            reach: 0,
            prepared_reach: DEPTH_STEP,
            open_brackets: 0,
            errors: Text::default(),
            error_count: 0,
            cause: None,
        };
        parser.bind_outer_names(source.outer_variables, source.outer_scope);
        parser
    }

    fn unit(&mut self) -> Parse<Parsed> {
        if self.input.bytes.len() > u32::MAX as usize / 2 {
            return self.fatal("Source text is larger than 2 GiB");
        }
        self.start_of_source();
        self.function.nodes.reserve((self.input.bytes.len() / 3).min(64));
        let mark = self.function.start;
        let mut statements = self.statements()?;
        while self.peek() == b'}' {
            self.unopened_block()?;
            statements.extend(self.statements()?);
        }
        self.check_encoding();
        self.check_stopped()?;
        if self.kind == SourceKind::Program {
            self.check_last_is_useful(&statements);
        } else if let Some(last) = statements.last().and_then(|last| last.node).filter(|_| self.host.wants_scalar()) {
            self.check_scalar_use(last);
        }
        self.close_class()?;
        let body = self.node(Kind::Block(statements), mark);
        self.report_late();
        let empty = Function::new(SubKind::Unit, self.site.clone(), mark);
        let function = std::mem::replace(&mut self.function, empty);
        let unit = Rc::new(self.seal(function, body));
        let mut text = std::mem::take(&mut self.input.bytes);
        text.truncate(self.text_end);
        text.extend(self.input.tail.take().unwrap_or_default());
        Ok(Parsed {
            unit,
            text,
            tokens: self.tokens.take().unwrap_or_default(),
            outline: self.outline.take(),
            data: self.data.take(),
            is_always_true: self.has(Feature::ModuleTrue),
        })
    }

    fn has(&self, feature: Feature) -> bool {
        self.site.pragmas.features.has(feature)
    }

    fn has_hint(&self, hint: u32) -> bool {
        self.site.pragmas.has(hint)
    }

    fn is_utf8(&self) -> bool {
        self.is_characters || self.has_hint(hint::UTF8)
    }

    /// Runs one level of a recursive rule.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = std::mem::replace(&mut self.reach, self.depth);
        self.deepen()?;
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        self.reach = self.reach.max(outer);
        result
    }

    /// Counts one more level above what the innermost rule has parsed. A chain of operators nests without recursion.
    #[inline]
    fn deepen(&mut self) -> Parse<()> {
        self.reach += 1;
        if self.reach > self.prepared_reach { self.prepare_to_deepen() } else { Ok(()) }
    }

    #[cold]
    fn prepare_to_deepen(&mut self) -> Parse<()> {
        if self.reach > NESTING_LIMIT {
            return self.fatal(&format!("Code is nested more than {NESTING_LIMIT} levels deep"));
        }
        self.prepared_reach = (self.reach + DEPTH_STEP).min(NESTING_LIMIT);
        if self.host.prepare_for_depth(self.prepared_reach) {
            Ok(())
        } else {
            self.fatal("Out of memory in deep recursion")
        }
    }
}
