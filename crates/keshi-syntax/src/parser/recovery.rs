//! Going on after a syntax error, for a source that is only examined.
//!
//! The statement that fails is left out of the tree, but what it declares stays declared. Half-typed code has brackets
//! and quotes that do not match, so indentation says where the next statement starts.

use super::scope::Target;
use super::statement::Outcome;
use super::words::Lookahead;
use super::*;

/// How many lines are searched for the end of one that was never read.
const LONGEST_HERE_DOCUMENT: usize = 1000;

/// What a statement that fails leaves in disorder.
struct Checkpoint {
    position: usize,
    scope: Scope,
    site: Rc<Site>,
    functions: usize,
    bindings: usize,
    late_bodies: usize,
    barewords: usize,
    topicalizers: usize,
    eval_depth: u32,
    depth: u32,
    open_brackets: u32,
    is_dead_code: bool,
}

fn indentation(line: &[u8]) -> usize {
    let blanks = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.fold(0, |width, &byte| if byte == b'\t' { width / 8 * 8 + 8 } else { width + 1 })
}

impl Parser<'_> {
    /// Whether parsing can go on, since the host has taken every error.
    fn can_recover(&self) -> bool {
        self.outline.is_some()
            && self.outer_inputs.is_empty()
            && self.errors.bytes.is_empty()
            && matches!(self.cause, Some(Cause::Syntax | Cause::Fatal))
    }

    fn skip_to(&mut self, start: usize, end: usize) {
        self.host.note_skipped(Span { start: start as u32, end: end as u32 });
        (self.cause, self.input.position, self.long_string) = (None, end, None);
    }

    #[inline(never)]
    pub(super) fn statement_or_nothing(&mut self, word: Option<Lookahead>, mark: Mark) -> Parse<Outcome> {
        let checkpoint = Checkpoint {
            position: self.input.position,
            scope: self.scope.clone(),
            site: self.site.clone(),
            functions: self.outer_functions.len(),
            bindings: self.bindings.len(),
            late_bodies: self.late_bodies.len(),
            barewords: self.function.barewords.len(),
            topicalizers: self.function.topicalizers.len(),
            eval_depth: self.function.eval_depth,
            depth: self.depth,
            open_brackets: self.open_brackets,
            is_dead_code: self.is_dead_code,
        };
        let outcome = self.statement(word, mark).and_then(|outcome| self.check_stopped().map(|()| outcome));
        if outcome.is_ok() || !self.can_recover() {
            return outcome;
        }
        let start = checkpoint.position.min(self.input.bytes.len());
        let end = self.end_on_first_line(start).unwrap_or_else(|| self.next_statement_line(start));
        if self.input.line_end(start) < end && end <= self.input.skip.0 {
            self.input.forget_here_documents();
        }
        self.return_to(checkpoint);
        self.skip_to(start, end);
        Ok(Outcome::Nothing)
    }

    fn return_to(&mut self, checkpoint: Checkpoint) {
        if let Some(function) = self.outer_functions.drain(checkpoint.functions..).next() {
            self.function = function;
        }
        self.unbind_from(checkpoint.bindings);
        let level = self.function_depth();
        self.pending.retain(|binding| !matches!(binding.target, Target::Lexical { depth, .. } if depth > level));
        self.late_bodies.truncate(checkpoint.late_bodies);
        self.function.barewords.truncate(checkpoint.barewords);
        self.function.topicalizers.truncate(checkpoint.topicalizers);
        self.function.eval_depth = checkpoint.eval_depth;
        self.scope = checkpoint.scope;
        (self.site, self.epoch) = (checkpoint.site, self.epoch + 1);
        (self.depth, self.reach, self.open_brackets) = (checkpoint.depth, checkpoint.depth, checkpoint.open_brackets);
        (self.is_dead_code, self.is_in_pattern) = (checkpoint.is_dead_code, false);
    }

    /// After a semicolon on the statement's first line, or at the brace that closes its block there.
    fn end_on_first_line(&self, start: usize) -> Option<usize> {
        let mut open = Vec::new();
        let end = self.input.line_end(start);
        if self.after_line(start) != self.input.after_newline(end) {
            return None;
        }
        for position in start..end {
            let is_past_error = position >= self.input.position.max(start + 1);
            match self.byte(position) {
                byte @ (b'(' | b'[' | b'{') => open.push(byte),
                b';' if is_past_error && open.is_empty() => return Some(position + 1),
                b'}' if is_past_error && !open.contains(&b'{') => return Some(position),
                b')' | b']' | b'}' => _ = open.pop(),
                _ => {}
            }
        }
        None
    }

    /// The next line that is not indented more than the statement, and does not continue it.
    fn next_statement_line(&self, start: usize) -> usize {
        let bytes = &self.input.bytes;
        let line_start = |at: usize| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        let own = indentation(&bytes[line_start(start)..]);
        // Where nothing is indented, the lines before the error are as likely to be part of the statement.
        let earliest = if own == 0 && !self.is_at_end() { line_start(self.input.position) } else { 0 };
        let mut position = self.after_line(start);
        while position < bytes.len() {
            let end = self.input.line_end(position);
            let (line, width) = (bytes[position..end].trim_ascii(), indentation(&bytes[position..end]));
            let continues = match line {
                [] | [b'#', ..] => true,
                [b')' | b']' | b'{', ..] => true,
                [b'}', ..] => width >= own,
                _ => width > own || line.starts_with(b"else") || line.starts_with(b"elsif"),
            };
            if !continues && position >= earliest {
                break;
            }
            position = self.after_line(position);
        }
        position.min(bytes.len())
    }

    /// Where the code goes on after a line, and after any here-document that the line starts.
    fn after_line(&self, start: usize) -> usize {
        let (bytes, end) = (&self.input.bytes, self.input.line_end(start));
        let next = self.input.after_newline(end);
        let after_body = memchr::memmem::rfind(&bytes[start..end], b"<<").filter(|_| next == end + 1).and_then(|at| {
            let name = self.run_end(start + at + 2, |byte| b"~'\"".contains(&byte));
            let terminator = Some(&bytes[name..self.run_end(name, input::is_word_byte)]).filter(|it| !it.is_empty())?;
            let ends = memchr::memchr_iter(b'\n', &bytes[end..]).map(|at| end + at).take(LONGEST_HERE_DOCUMENT);
            ends.map(|at| at + 1..self.input.line_end(at + 1))
                .find(|line| bytes[line.clone()].trim_ascii() == terminator)
        });
        after_body.map_or(next, |line| self.input.after_newline(line.end))
    }

    /// A block that the end of the source cuts short is taken as it is.
    #[cold]
    pub(super) fn unclosed_block(&mut self) -> Parse<()> {
        let failure = self.syntax_error();
        if !self.can_recover() {
            return failure;
        }
        self.skip_to(self.input.position, self.input.position);
        Ok(())
    }

    /// Passes over a closing brace that has no opening one.
    #[cold]
    pub(super) fn unopened_block(&mut self) -> Parse<()> {
        self.unclosed_block().map(|()| self.input.position += 1)
    }
}
