//! Calls of built-in functions, and the keywords that look like them. See perlfunc.

use super::words::Lookahead;
use super::*;
use keshi_ops::{Form, Parameter};

/// What `//` is, just after a named unary operator.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slashes {
    EmptyPattern,
    DefinedOr,
}

impl Parser<'_> {
    /// Parses what follows a keyword that starts a term.
    pub(super) fn keyword_operator(&mut self, next: Lookahead, mark: Mark) -> Parse {
        let kind = match next.keyword {
            Keyword::Not if self.peek() == b'(' => {
                let items = self.optional_arguments()?;
                Kind::Unary(UnaryOp::Not, self.one_node(items, mark))
            }
            Keyword::Not => {
                let items = self.list()?;
                Kind::Unary(UnaryOp::Not, self.one_node(items, mark))
            }
            Keyword::Return => {
                let lacks_comma = self.skip_stray_word();
                let mut items = self.list()?;
                if lacks_comma {
                    self.error("Missing comma after first argument to return");
                }
                if self.function.kind == SubKind::Unit
                    && self.function.eval_depth == 0
                    && self.has(Feature::ModuleTrue)
                    && self.host.is_required()
                {
                    items.push(self.integer(1, mark));
                }
                Kind::Return((!items.is_empty()).then(|| self.one_node(items, mark)))
            }
            Keyword::Next => Kind::LoopControl(LoopOp::Next, self.label_operand()?),
            Keyword::Last => Kind::LoopControl(LoopOp::Last, self.label_operand()?),
            Keyword::Redo => Kind::LoopControl(LoopOp::Redo, self.label_operand()?),
            Keyword::Goto => {
                let target = self.label_operand()?.unwrap_or_else(|| self.string("", mark));
                let inner = self.unwrapped(target);
                self.name_subs_in(inner);
                if self.sigil_of(inner) == Some(Sigil::Code) {
                    let code = self.reference(inner);
                    let jump = self.node(Kind::Goto(code), mark);
                    return Ok(self.note_argument_use(jump));
                }
                Kind::Goto(target)
            }
            Keyword::Do if self.peek() == b'{' => Kind::Do(self.block()?),
            Keyword::Do => {
                let start = self.input.position + usize::from(self.at(0) == b'$');
                if let Some(next) = self.word_at(start).filter(|next| next.keyword == Keyword::None)
                    && self.byte_after(next.end) == b'('
                    && &*self.name(next.word) != "CORE"
                {
                    return self.syntax_error();
                }
                let Some(file) = self.unary_argument(Slashes::EmptyPattern)? else { return self.syntax_error() };
                return Ok(self.loader_call(next, Builtin::DoFile, file, mark));
            }
            Keyword::Eval if self.peek() == b'{' => {
                self.function.eval_depth += 1;
                let block = self.block()?;
                self.function.eval_depth -= 1;
                Kind::EvalBlock(block)
            }
            Keyword::Eval | Keyword::EvalBytes => {
                let mut arguments = self.unary_arguments(Slashes::EmptyPattern)?;
                let code = arguments.pop().unwrap_or_else(|| self.topic(mark));
                self.host.keep_hints();
                Kind::EvalString { code, bytes: next.keyword == Keyword::EvalBytes, scope: self.eval_scope() }
            }
            Keyword::Require => return self.require(next, mark),
            Keyword::Map => self.iterate(IterateOp::Map)?,
            Keyword::Grep => self.iterate(IterateOp::Grep)?,
            Keyword::Any => {
                self.warn_by_default(Category::ExperimentalKeywordAny, "any is experimental");
                self.iterate(IterateOp::Any)?
            }
            Keyword::All => {
                self.warn_by_default(Category::ExperimentalKeywordAll, "all is experimental");
                self.iterate(IterateOp::All)?
            }
            Keyword::Sort => self.sort()?,
            Keyword::Split => self.split(mark)?,
            _ => match self.words[next.word].builtin {
                Some(function) => return self.builtin_call(function, mark),
                None => return self.syntax_error(),
            },
        };
        Ok(self.node(kind, mark))
    }

    fn one_node(&mut self, items: Vec<NodeId>, mark: Mark) -> NodeId {
        if let [only] = items[..] { only } else { self.node(Kind::List(items), mark) }
    }

    fn label_operand(&mut self) -> Parse<Option<NodeId>> {
        let mark = self.mark();
        if let Some(next) = self.next_word().filter(|next| next.keyword == Keyword::None)
            && self.byte_after(next.end) != b'('
            && !self.input.bytes[next.end..].starts_with(b"->")
        {
            self.take_to(TokenKind::Label, next.end);
            return Ok(Some(self.string(&self.name(next.word), mark)));
        }
        if !self.starts_term() {
            return Ok(None);
        }
        let operand = self.operand(Level::Assign)?;
        self.take_bareword(self.unwrapped(operand));
        Ok(Some(operand).filter(|_| !matches!(self.kind(operand), Kind::List(items) if items.is_empty())))
    }

    /// Reads a bareword that stands before a term as a handle would, where the function takes none.
    fn skip_stray_word(&mut self) -> bool {
        let Some(next) = self.next_word().filter(|next| next.keyword == Keyword::None) else { return false };
        let after = self.token_after(next.end);
        let starts_term = matches!(self.byte(after), b'0'..=b'9' | b'"' | b'\'' | b'@')
            || self.word_at(after).is_some_and(|word| {
                matches!(word.keyword, Keyword::Function | Keyword::Map | Keyword::Grep | Keyword::Sort)
            });
        let is_stray = starts_term && self.find_sub(next.word).is_none();
        if is_stray {
            self.take_to(TokenKind::Word, next.end);
            self.warn_of_missing_operator();
        }
        is_stray
    }

    /// The operand of a named unary operator that has no parentheses.
    pub(super) fn unary_argument(&mut self, slashes: Slashes) -> Parse<Option<NodeId>> {
        if !self.starts_term() || slashes == Slashes::DefinedOr && self.looking_at("//") {
            return Ok(None);
        }
        if self.at(0) == b'(' {
            let mark = self.mark();
            let items = self.optional_arguments()?;
            return Ok((!items.is_empty()).then(|| self.one_node(items, mark)));
        }
        self.operand(Level::Shift).map(Some)
    }

    /// Reads the parentheses that may follow a function without parameters.
    pub(super) fn no_arguments(&mut self, name: &str) -> Parse<()> {
        if !self.optional_arguments()?.is_empty() {
            self.error_after_call(&format!("Too many arguments for {name}"));
        }
        Ok(())
    }

    pub(super) fn unary_arguments(&mut self, slashes: Slashes) -> Parse<Vec<NodeId>> {
        self.check_ambiguous_operand();
        if self.peek() == b'(' {
            return self.optional_arguments();
        }
        Ok(self.unary_argument(slashes)?.into_iter().collect())
    }

    /// Parses a list operator's items, and the closing parenthesis if there was an opening one.
    fn remaining_items(&mut self, has_parentheses: bool) -> Parse<Vec<NodeId>> {
        if has_parentheses { self.items_until(b')') } else { self.list() }
    }

    fn open_list_operator(&mut self) -> bool {
        self.settle_line();
        self.eat(b'(')
    }

    fn require(&mut self, keyword: Lookahead, mark: Mark) -> Parse {
        let has_parentheses = self.peek() == b'(';
        let start = if has_parentheses { self.token_after(self.input.position + 1) } else { self.input.position };
        let is_version = self.byte(start) == b'v' && self.byte(start + 1).is_ascii_digit();
        let module = self.word_at(start).filter(|next| {
            let after = self.token_after(next.end);
            let is_call = self.byte(after) == b'(' || self.input.bytes[after..].starts_with(b"->");
            next.keyword == Keyword::None
                && !is_version
                && !is_call
                && (!has_parentheses || self.byte(after) == b')' && self.find_sub(next.word).is_none())
        });
        if let Some(module) = module {
            self.eat(b'(');
            self.peek();
            self.take_to(TokenKind::Word, module.end);
            self.settle_line();
            if has_parentheses {
                self.expect(b')')?;
            }
            let name = self.name(module.word);
            let path = self.module_path(&name, mark)?;
            self.host.open_package(name.trim_end_matches("::"), None);
            return Ok(self.loader_call(keyword, Builtin::Require, path, mark));
        }
        if self.peek() == b'<' {
            self.error_with("<> at require-statement should be quotes", "at end of line");
        }
        let is_bare_version = is_version
            && !has_parentheses
            && self.identifier_end(start) == self.run_end(start + 1, |byte| byte.is_ascii_digit());
        let argument =
            if is_bare_version { Some(self.version_string(mark)) } else { self.unary_argument(Slashes::EmptyPattern)? };
        let argument = argument.unwrap_or_else(|| self.topic(mark));
        let is_number = matches!(self.kind(argument), Kind::Integer(_) | Kind::Float(_) | Kind::Version(..));
        Ok(self.loader_call(
            keyword,
            if is_number { Builtin::RequireVersion } else { Builtin::Require },
            argument,
            mark,
        ))
    }

    /// Calls `require` or `do FILE`, whose overrides do not change how they are parsed.
    fn loader_call(&mut self, keyword: Lookahead, function: Builtin, argument: NodeId, mark: Mark) -> NodeId {
        match self.override_of(keyword.word).filter(|_| !keyword.is_core) {
            Some((word, _)) => {
                self.give_version_a_number(argument);
                let (callee, argument) = (self.global(Sigil::Code, word, mark), self.in_scalar_context(argument));
                self.node(Kind::Call { callee, arguments: Some(vec![argument]) }, mark)
            }
            None => self.call_builtin(function, vec![argument], mark),
        }
    }

    /// An override of `require` can compare a v-string with `$]`.
    pub(super) fn give_version_a_number(&mut self, id: NodeId) {
        let Kind::Version(text, written) = &self.function.nodes[id.0 as usize].kind else { return };
        let number =
            crate::version::parts(written).iter().rev().fold(0.0, |rest, &part| f64::from(part) + rest / 1000.0);
        if let Some(constant) = self.host.version_constant(text, number) {
            *self.kind_mut(id) = Kind::Constant(constant);
        }
    }

    fn iterate(&mut self, op: IterateOp) -> Parse<Kind> {
        let has_parentheses = self.open_list_operator();
        let needs_block = matches!(op, IterateOp::Any | IterateOp::All);
        if self.peek() == b'{' && (needs_block || !self.is_anonymous_hash()) {
            let body = self.expression_block()?;
            if self.peek() == b',' {
                return self.syntax_error();
            }
            return Ok(Kind::Iterate { op, body, items: self.remaining_items(has_parentheses)? });
        }
        if needs_block {
            return self.syntax_error();
        }
        let end = self.identifier_end(self.input.position + 1);
        if self.at(0) == b'$' && end > self.input.position + 1 && self.byte(self.blanks_end(end)) == b'(' {
            let body = self.plain_variable()?;
            let (items, name) = (self.remaining_items(has_parentheses)?, op.symbol);
            self.error_after_call(&format!("Missing comma after first argument to {name} function"));
            return Ok(Kind::Iterate { op, body, items });
        }
        let mut items = self.remaining_items(has_parentheses)?;
        // In `map((BODY, ITEMS))` the inner parentheses only group.
        if let [only] = items[..]
            && let Kind::List(inner) = self.kind(only)
        {
            items = inner.clone();
        }
        if items.is_empty() {
            self.error_after_call(&format!("Not enough arguments for {}", op.symbol));
            let mark = self.mark();
            items.push(self.topic(mark));
        }
        Ok(Kind::Iterate { op, body: items.remove(0), items })
    }

    fn sort(&mut self) -> Parse<Kind> {
        self.check_looks_like_function("sort");
        let has_parentheses = self.open_list_operator();
        let mark = self.mark();
        let comparison = match self.next_word() {
            _ if self.at(0) == b'{' => Some(self.block_closure()?),
            _ if self.is_at_indirect_scalar() => Some(self.plain_variable()?),
            Some(next) if next.keyword == Keyword::None && self.is_sort_name(next) => {
                self.take_to(TokenKind::Word, next.end);
                Some(if self.binding(Sigil::Code, next.word).is_some() {
                    let sub = self.resolve(Sigil::Code, next.word, mark)?;
                    self.reference(sub)
                } else {
                    let full = self.qualify(next.word);
                    let symbol = self.symbol(Sigil::Glob, full, Mention::Deliberate, mark);
                    self.node(Kind::Global(Sigil::Glob, symbol), mark)
                })
            }
            _ => None,
        };
        if let Some(block) = comparison {
            self.check_sort_block(block);
        }
        let items = self.remaining_items(has_parentheses)?;
        if items.is_empty() && comparison.is_none() {
            self.error_after_call("Not enough arguments for sort");
        }
        Ok(Kind::Sort { comparison, items })
    }

    fn is_sort_name(&mut self, next: Lookahead) -> bool {
        let after = self.token_after(next.end);
        let is_inner_call = self.byte(self.last_token.0) == b'(' && self.byte(next.end) == b'(';
        !is_inner_call
            && !matches!(self.byte(after), b',' | b';' | b')' | b'=')
            && !self.input.bytes[after..].starts_with(b"->")
    }

    fn split(&mut self, mark: Mark) -> Parse<Kind> {
        let has_parentheses = self.open_list_operator();
        let arguments = self.remaining_items(has_parentheses)?;
        if arguments.len() > 3 {
            self.error_after_call("Too many arguments for split");
        }
        let first = arguments.first().copied().unwrap_or_else(|| self.string(" ", mark));
        let text = arguments.get(1).copied().unwrap_or_else(|| self.topic(mark));
        let pattern = self.take_pattern(self.unwrapped(first));
        if pattern.modifiers.contains('g') {
            self.warn(Category::Regexp, "Use of /g modifier is meaningless in split");
        }
        Ok(Kind::Split { pattern, text, limit: arguments.get(2).copied() })
    }

    /// Whether a scalar variable comes next and then, with no comma, a term: `print $handle LIST`.
    fn is_at_indirect_scalar(&mut self) -> bool {
        if self.peek() != b'$' {
            return false;
        }
        let start = self.run_end(self.input.position, |byte| byte == b'$');
        let end = match self.byte(start) {
            b'{' => self.run_end(start + 1, |byte| byte != b'}' && byte != b'{' && byte != b'\n') + 1,
            _ if self.starts_name(start) => self.name_at(start).1,
            _ => return false,
        };
        if self.byte(start) == b'{' && self.byte(end - 1) != b'}' {
            return false;
        }
        let next = self.token_after(end);
        let (first, second) = (self.byte(next), self.byte(next + 1));
        let is_tight = next > end && !input::is_space(second) && second != b'=';
        match first {
            b'$' | b'@' | b'"' | b'\'' | b'`' | b'\\' | b'(' | b'0'..=b'9' => true,
            b'!' => second != b'=' && second != b'~',
            b'~' => second != b'~',
            b'&' | b'*' | b'%' => {
                is_tight && (self.starts_identifier(next + 1) || first == b'&' && matches!(second, b'$' | b'{'))
            }
            b'<' if second == b'<' => {
                next > end && !input::is_space(self.byte(next + 2)) && self.byte(next + 2) != b'='
            }
            b'<' => is_tight && self.starts_identifier(next + 1),
            b'.' => next > end && second.is_ascii_digit(),
            b'-' | b'+' => is_tight && second != b'>',
            b'/' => is_tight && second != b'/',
            b'x' if second.is_ascii_digit() => false,
            _ => self.word_at(next).is_some_and(|word| !word.keyword.is_infix() && word.keyword != Keyword::X),
        }
    }

    /// Parses `print`, `printf`, `say`, `system` or `exec`.
    fn indirect_object_call(&mut self, function: Builtin, mark: Mark) -> Parse {
        let takes_handle = function.form == Form::WithHandle;
        if takes_handle {
            self.check_looks_like_function(function.name);
        }
        let has_parentheses = self.open_list_operator();
        let object_mark = self.mark();
        let object = match self.next_word() {
            _ if self.at(0) == b'{' && !self.is_anonymous_hash() => Some(self.block_value_with_handle()?),
            _ if self.is_at_indirect_scalar() => Some(self.plain_variable()?),
            Some(next) if self.is_bareword_object(next) => {
                self.take_to(TokenKind::Word, next.end);
                if takes_handle && self.peek() == b',' {
                    return self.fatal("No comma allowed after filehandle");
                }
                self.check_reserved(&self.name(next.word));
                Some(match takes_handle {
                    true => self.handle_named(next.word, object_mark),
                    false => self.string(&self.name(next.word), object_mark),
                })
            }
            _ => None,
        };
        let mut arguments = self.remaining_items(has_parentheses)?;
        if arguments.is_empty() && takes_handle {
            arguments.push(self.topic(mark));
        }
        Ok(self.node(Kind::Indirect { builtin: function, object, arguments }, mark))
    }

    fn block_value_with_handle(&mut self) -> Parse {
        let start = self.token_after(self.input.position + 1);
        match self.word_at(start) {
            Some(next) if self.byte_after(next.end) == b'}' && self.is_bareword_object(next) => {
                self.eat(b'{');
                let mark = self.mark();
                self.take_to(TokenKind::Word, next.end);
                self.eat(b'}');
                Ok(self.handle_named(next.word, mark))
            }
            _ => self.block_value(),
        }
    }

    fn is_bareword_object(&mut self, next: Lookahead) -> bool {
        let name = self.name(next.word);
        let is_version =
            name.strip_prefix('v').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        if next.keyword != Keyword::None || is_version || name.ends_with("::") || self.find_sub(next.word).is_some() {
            return false;
        }
        let (after, full) = (self.token_after(next.end), self.qualify(next.word));
        let rest = &self.input.bytes[after..];
        if matches!(rest, [b'-', b'>', ..] | [b'=' | b'|' | b'?', ..] | [b'&', b'&', ..])
            || matches!(rest, [b'!', b'=' | b'~', ..] | [b'.', ..b'0' | b':'.., ..])
        {
            return false;
        }
        if self.byte(next.end) == b'(' {
            return self.host.has_handle(&self.words[full].name);
        }
        // In `print new Class`, the word is a method only if the class is known.
        let class = self.indirect_class(next.word, None, after);
        !class.is_some_and(|class| self.host.has_package(&self.words[class.word].name))
    }

    pub(super) fn is_file_test(&mut self) -> bool {
        let after = self.input.position + 2;
        b"rwxoRWXOezsfdlpSbcugktTBAMC".contains(&self.at(1))
            && self.identifier_end(after) == after
            && !self.input.bytes[after..].starts_with(b"::")
            && !self.is_arrow_after(after)
    }

    pub(super) fn file_test(&mut self, mark: Mark) -> Parse {
        let letter = self.at(1);
        self.take(TokenKind::Operator, 2);
        let is_spaced = self.at(0) != b'(';
        self.check_ambiguous_operand();
        let operand = match self.next_word() {
            _ if is_spaced && self.at(0) == b'(' => {
                let operand = self.operand(Level::Shift)?;
                self.as_handle(operand)
            }
            Some(next) if next.word == Word::UNDERSCORE && self.byte(next.end) != b'(' => {
                self.take_to(TokenKind::Word, next.end);
                self.handle_named(next.word, mark)
            }
            _ => match self.unary_argument(Slashes::DefinedOr)? {
                Some(operand) => self.as_first_handle(operand),
                None if letter == b't' => self.named_global(Sigil::Glob, "STDIN", mark),
                None => self.topic(mark),
            },
        };
        Ok(self.node(Kind::FileTest(letter, operand), mark))
    }

    fn builtin_call(&mut self, mut function: Builtin, mark: Mark) -> Parse {
        let name = function.name;
        if function == Builtin::Open {
            self.check_open_precedence();
        }
        if matches!(function.form, Form::WithHandle | Form::WithProgram) {
            return self.indirect_object_call(function, mark);
        }
        let is_unary = function.form == Form::Unary;
        let mut arguments = if function == Builtin::Dump {
            self.label_operand()?;
            Vec::new()
        } else if function.form == Form::Term {
            self.no_arguments(name)?;
            Vec::new()
        } else if matches!(function, Builtin::Stat | Builtin::Lstat)
            && let Some(next) = self.next_word().filter(|next| next.word == Word::UNDERSCORE)
            && self.byte(next.end) != b'('
        {
            self.take_to(TokenKind::Word, next.end);
            vec![self.handle_named(next.word, mark)]
        } else if is_unary {
            let has_parentheses = self.peek() == b'(';
            let slashes = match function {
                Builtin::Shift
                | Builtin::Pop
                | Builtin::Getc
                | Builtin::Pos
                | Builtin::Readline
                | Builtin::Readlink
                | Builtin::Readpipe
                | Builtin::Undef
                | Builtin::Umask => Slashes::DefinedOr,
                _ => Slashes::EmptyPattern,
            };
            let arguments = self.unary_arguments(slashes)?;
            if function == Builtin::Eof && has_parentheses && arguments.is_empty() {
                function = Builtin::EofAll;
            }
            arguments
        } else {
            let has_parentheses = self.open_list_operator();
            let lacks_comma = self.skip_stray_word();
            let arguments = self.remaining_items(has_parentheses)?;
            if lacks_comma {
                self.error_after_call(&format!(
                    "Missing comma after first argument to {} function",
                    function.description
                ));
                return Ok(self.node(Kind::List(arguments), mark));
            }
            arguments
        };
        // Extra parentheses around all the arguments, or `qw`, only group them.
        if let [only] = arguments[..]
            && let Kind::List(items) = self.kind(only)
            && (!is_unary || function.parameters.sole() == Some(Parameter::Topic))
            && items.len() > 1
            && function.parameters.iter().next().is_none_or(|first| first.context() == keshi_ops::Context::Scalar)
        {
            arguments = items.clone();
        }
        self.finish_builtin_call(function, arguments, mark)
    }

    /// Supplies the arguments that have been left out, and checks them all.
    pub(super) fn finish_builtin_call(
        &mut self,
        mut function: Builtin,
        mut arguments: Vec<NodeId>,
        mark: Mark,
    ) -> Parse {
        let name = function.name;
        match (function, arguments.len()) {
            (Builtin::Select, 2..) => function = Builtin::SelectBits,
            (Builtin::Scalar, 1) => self.check_scalar_use(arguments[0]),
            (Builtin::Scalar, 2..) => arguments = vec![self.node(Kind::List(arguments), mark)],

            (Builtin::Shift | Builtin::Pop, 0) => arguments.push(self.default_array(name, mark)),
            (Builtin::Readline, 0) => arguments.push(self.named_global(Sigil::Glob, "ARGV", mark)),
            (
                Builtin::Chomp
                | Builtin::Chop
                | Builtin::Defined
                | Builtin::Pos
                | Builtin::Stat
                | Builtin::Lstat
                | Builtin::Unlink,
                0,
            ) => arguments.push(self.topic(mark)),
            _ => {}
        }
        let errors = self.error_count;
        self.fit_arguments(function, &mut arguments, mark);
        if self.error_count == errors {
            self.check_call(function, &mut arguments)?;
        }
        Ok(self.node(Kind::Builtin(function, arguments), mark))
    }

    fn default_array(&mut self, name: &str, mark: Mark) -> NodeId {
        let sub = self.functions().find(|function| function.kind != SubKind::Block);
        if sub.is_none_or(|sub| sub.kind == SubKind::Unit || sub.is_phase_block) {
            return self.named_global(Sigil::Array, "ARGV", mark);
        }
        if self.is_in_signatured_sub() {
            let message = format!("Implicit use of @_ in {name} with signatured subroutine is experimental");
            self.warn_late(Category::ExperimentalArgsArrayWithSignatures, message, mark.offset);
        }
        self.arguments_array(mark)
    }

    /// Checks the number of arguments, supplies `$_`, and turns barewords into handles.
    fn fit_arguments(&mut self, function: Builtin, arguments: &mut Vec<NodeId>, mark: Mark) {
        for (position, parameter) in function.parameters.iter().enumerate() {
            match (parameter, arguments.get(position).copied()) {
                (Parameter::Values | Parameter::Aliases, _) => return,
                (Parameter::Topic, None) => arguments.push(self.topic(mark)),
                (_, None) if position >= function.parameters.required() => return,
                (_, None) => {
                    return self.error_after_call(&format!("Not enough arguments for {}", function.description));
                }
                (_, Some(argument)) if parameter.is_handle() && position == 0 => {
                    arguments[0] = self.as_first_handle(argument)
                }
                (_, Some(argument)) if parameter.is_handle() => arguments[position] = self.as_handle(argument),
                (Parameter::Variable, Some(argument)) => arguments[position] = self.unwrapped(argument),
                (Parameter::Changed, Some(argument))
                    if matches!(function, Builtin::Read | Builtin::Sysread | Builtin::Shmread | Builtin::Recv) =>
                {
                    self.check_scalar_target(argument, function.name);
                }
                _ => {}
            }
        }
        if function.parameters.iter().count() < arguments.len() {
            self.error_after_call(&format!("Too many arguments for {}", function.description));
        }
    }
}
