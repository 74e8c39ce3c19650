//! Terms that start with a word: which of keyword, sub, method, class or string it is.

use super::declaration::Declarator;
use super::words::Lookahead;
use super::*;
use crate::host::SubInfo;

impl Parser<'_> {
    pub(super) fn word_term(&mut self, next: Lookahead, mark: Mark) -> Parse {
        use Keyword as K;
        let start = self.input.position;
        let is_quote =
            matches!(next.keyword, K::Q | K::Qq | K::Qw | K::Qx | K::Qr | K::Match | K::Substitute | K::Transliterate);
        // A comment cannot come straight after a quote operator, which takes `#` as its delimiter.
        let has_delimiter = is_quote && self.byte(next.end) == b'#';
        let is_plain = !next.is_core && !self.words[next.word].is_qualified;
        if is_plain && !has_delimiter && self.is_arrow_after(next.end) {
            self.take_to(TokenKind::Word, next.end);
            self.settle_line();
            return Ok(self.string(&self.name(next.word), mark));
        }
        if next.keyword == K::None || !next.is_core && self.binding(Sigil::Code, next.word).is_some() {
            return self.bareword(next, mark);
        }
        if is_quote {
            self.settle_line();
            self.input.position = next.end;
            return self.quote(next.keyword, start, mark);
        }
        if !next.is_core
            && matches!(next.keyword, K::Function | K::File | K::Line | K::PackageName | K::EvalBytes | K::Break)
            && let Some((word, info)) = self.override_of(next.word)
        {
            self.take_to(TokenKind::Word, next.end);
            return self.call_by_name(word, Some(info), mark);
        }
        if !next.is_core && self.words[next.word].builtin == Some(Builtin::Dump) {
            return self.fatal("dump() must be written as CORE::dump() as of Perl 5.30");
        }
        match next.keyword {
            K::X => return self.bareword(next, mark),
            K::Use | K::No => {
                self.take_to(TokenKind::Keyword, next.end);
                self.error_with(&format!("\"{}\" not allowed in expression", self.name(next.word)), "at end of line");
                return self.syntax_error();
            }
            K::Else | K::Elsif | K::Catch | K::Finally | K::Package | K::Format | K::Try | K::Defer | K::Given => {
                return self.syntax_error();
            }
            K::Default | K::Class | K::Field | K::Adjust | K::End | K::Data => return self.syntax_error(),
            keyword if keyword.is_infix() => return self.syntax_error(),
            _ => self.take_to(TokenKind::Keyword, next.end),
        }
        self.keyword_term(next, mark)
    }

    /// Parses what follows a keyword that has been read, or the name of a sub that is one.
    pub(super) fn keyword_term(&mut self, next: Lookahead, mark: Mark) -> Parse {
        use Keyword as K;
        if let Some(declarator) = Declarator::of(next.keyword) {
            return self.declaration(declarator, mark);
        }
        match next.keyword {
            K::Local => self.local(mark),
            K::Sub | K::Method => self.anonymous_sub(next.keyword == K::Method, mark),
            K::File
                if let Some(name) =
                    self.host.file_constant(crate::host::Place { site: &self.site, line: mark.line }) =>
            {
                Ok(self.node(Kind::Constant(name), mark))
            }
            K::File => Ok(self.node(Kind::String(Text { bytes: self.site.file.to_vec(), utf8: false }), mark)),
            K::Line => Ok(self.integer(mark.line.into(), mark)),
            K::PackageName => Ok(self.string(&self.site.package.clone(), mark)),
            K::ClassName => self.class_name(mark),
            K::Break | K::Continue => Ok(self.leave_when(next.keyword == K::Break, mark)),
            _ => self.keyword_operator(next, mark),
        }
        .and_then(|node| {
            if matches!(next.keyword, K::File | K::Line | K::PackageName | K::ClassName | K::Break | K::Continue) {
                self.no_arguments(&self.name(next.word))?;
            }
            Ok(node)
        })
    }

    /// The sub that stands in for a built-in function: one imported into this package, or one in `CORE::GLOBAL`.
    pub(super) fn override_of(&mut self, word: Word) -> Option<(Word, SubInfo)> {
        let entry = &self.words[word];
        if entry.plain_epoch == self.epoch {
            return None;
        }
        let name = entry.name.clone();
        let builtin = entry.builtin;
        if builtin.is_none_or(|builtin| builtin.can_be_overridden) {
            // A sub named `lock` wins even without being imported, since the function came late to Perl.
            let own = self.find_sub(word);
            if let Some(info) =
                own.clone().filter(|info| info.is_imported || builtin == Some(Builtin::Lock) && !info.is_method)
            {
                return Some((word, info));
            }
            let global = ["CORE::GLOBAL::", &name].concat();
            if let Some(info) = self.host.find_sub(&global).filter(|info| info.is_imported) {
                return Some((self.words.intern(&global), info));
            }
            if own.is_some_and(|info| !info.is_method)
                && self.input.bytes[self.input.position..].starts_with(name.as_bytes())
            {
                self.check_ambiguous_call(word);
                return None;
            }
        }
        self.words[word].plain_epoch = self.epoch;
        None
    }

    /// Calls a built-in function that syntax stands for, such as `readline` for `<$handle>`, or its override.
    pub(super) fn overridable_call(&mut self, function: Builtin, argument: NodeId, mark: Mark) -> NodeId {
        let word = self.words.intern(function.name);
        match self.override_of(word) {
            Some((word, info)) => {
                if info.prototype.as_deref() == Some("") {
                    let name = self.called_name(word);
                    self.error_after_call(&format!("Too many arguments for {name}"));
                }
                let callee = self.global(Sigil::Code, word, mark);
                self.node(Kind::Call { callee, arguments: Some(vec![argument]) }, mark)
            }
            None => self.call_builtin(function, vec![argument], mark),
        }
    }

    fn bareword(&mut self, next: Lookahead, mark: Mark) -> Parse {
        self.settle_line();
        let (word, name) = (next.word, self.name(next.word));
        let is_version = name.strip_prefix('v').is_some_and(|digits| {
            digits.starts_with(|first: char| first.is_ascii_digit())
                && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_')
        });
        let is_dotted = self.byte(next.end) == b'.' && self.byte(next.end + 1).is_ascii_digit();
        if is_version && (is_dotted || self.find_sub(word).is_none()) {
            return Ok(self.version_string(mark));
        }
        self.take_to(TokenKind::Word, next.end);
        if self.looking_at("::$")
            || self.at(0) == b'\'' && self.has(Feature::Apostrophe) && self.find_sub(word).is_none()
        {
            return self.fatal(&format!("Bad name after {name}{}", if self.at(0) == b':' { "::" } else { "'" }));
        }
        if &*name == "elseif" {
            self.warn_by_default(Category::Syntax, "elseif should be elsif");
        }
        if let Some(package) = name.strip_suffix("::").filter(|_| self.at(0) != b'(') {
            if self.warns(Category::Bareword) && !self.host.has_package(package) {
                self.warn(Category::Bareword, &format!("Bareword \"{name}\" refers to nonexistent package"));
            }
            return Ok(self.string(package, mark));
        }
        if name.strip_prefix("CORE::").is_some_and(|rest| !rest.contains(':')) {
            return self.fatal(&format!("{name} is not a keyword"));
        }
        let info = self.find_sub(word);
        let following = self.peek();
        if following != b'(' && self.has(Feature::Indirect) {
            if info.is_none() && matches!(following, b'$' | b'{') {
                let invocant = if following == b'$' { self.plain_variable() } else { self.block_value() }?;
                return self.indirect_call(word, invocant, mark);
            }
            if let Some(class) = self.indirect_class(word, info.as_ref(), self.input.position) {
                let class_mark = self.mark();
                self.take_to(TokenKind::Word, class.end);
                let invocant = self.string(self.name(class.word).trim_end_matches("::"), class_mark);
                return self.indirect_call(word, invocant, mark);
            }
        }
        if following == b'(' && info.is_none() && !self.is_dead_code && self.warns(Category::Prototype) {
            let full = self.qualify(word);
            self.function.early_calls.push((full, mark.offset));
        }
        if following == b'(' || info.is_some() {
            return self.call_by_name(word, info, mark);
        }
        let node = self.string(&name, mark);
        let is_quoted = following == b'=' && self.at(1) == b'>';
        if !is_quoted {
            self.check_sigil_as_operator(&name);
            if !self.has_hint(hint::STRICT_SUBS) && self.byte(self.token_before) != b'-' {
                self.check_reserved(&name);
            }
            self.function.barewords.push((node, self.has_hint(hint::STRICT_SUBS) && !self.is_dead_code));
        }
        Ok(node)
    }

    /// The class in `new Class`, if the word at this position makes `method` a method.
    pub(super) fn indirect_class(
        &mut self,
        method: Word,
        info: Option<&SubInfo>,
        position: usize,
    ) -> Option<Lookahead> {
        let class = self.word_at(position).filter(|class| class.keyword == Keyword::None)?;
        let prototype = info.and_then(|info| info.prototype.as_deref());
        let full = self.qualify(method);
        if !self.has(Feature::Indirect)
            || prototype.is_some_and(|prototype| prototype.trim_start_matches([';', ' ']).starts_with('*'))
            || self.binding(Sigil::Code, method).is_some()
            || self.host.has_handle(&self.words[full].name)
        {
            return None;
        }
        let name = self.name(class.word);
        if name.ends_with("::") {
            return Some(class);
        }
        let is_repetition = name.strip_prefix('x').is_some_and(|count| count.bytes().all(|byte| byte.is_ascii_digit()));
        if is_repetition || self.find_sub(class.word).is_some() || self.is_arrow_after(class.end) {
            return None;
        }
        let handle = self.qualify(class.word);
        Some(class).filter(|_| {
            info.is_none() || self.host.has_package(&name) || self.host.has_handle(&self.words[handle].name)
        })
    }

    fn indirect_call(&mut self, method: Word, invocant: NodeId, mark: Mark) -> Parse {
        let method = self.string(&self.name(method), mark);
        let mut arguments = if self.peek() == b'(' { self.optional_arguments() } else { self.list() }?;
        let mut invocant = invocant;
        // A block gives a list, whose first item is the invocant.
        if let Kind::Do(block) = *self.kind(invocant)
            && matches!(self.kind(block), Kind::Block(statements) if statements.is_empty())
        {
            invocant = if arguments.is_empty() { self.string("", mark) } else { arguments.remove(0) };
        }
        if let (Kind::Lexical(_) | Kind::Global(..), Some(Sigil::Array)) =
            (self.kind(invocant), self.sigil_of(invocant))
        {
            let (index, from, to) =
                (self.integer(0, mark), self.integer(1, mark), self.node(Kind::LastIndex(invocant), mark));
            let keys = self.node(Kind::Range { from, to, deferred: false }, mark);
            arguments.insert(0, self.node(Kind::Slice { container: invocant, keys, pairs: false }, mark));
            invocant = self.node(Kind::ArrayElement { array: invocant, index }, mark);
        }
        Ok(self.node(Kind::MethodCall { invocant, method, arguments }, mark))
    }

    /// If the node is a bareword, gives its name and notes that it has found a meaning.
    pub(super) fn take_bareword(&mut self, id: NodeId) -> Option<Word> {
        let Kind::String(text) = &self.function.nodes[id.0 as usize].kind else { return None };
        let position = self.function.barewords.binary_search_by_key(&id.0, |bareword| bareword.0.0).ok()?;
        self.function.barewords.remove(position);
        Some(self.words.intern(&text.to_unicode()))
    }

    pub(super) fn check_reserved(&mut self, name: &str) {
        if name.bytes().all(|byte| byte.is_ascii_lowercase())
            && self.warns(Category::Reserved)
            && !self.host.has_package(name)
        {
            self.warn(Category::Reserved, &format!("Unquoted string \"{name}\" may clash with future reserved word"));
        }
    }

    /// The same as [`Parser::as_handle`], for the word just after a function, which gets its warning even under
    /// `use strict`.
    pub(super) fn as_first_handle(&mut self, id: NodeId) -> NodeId {
        let Some(word) = self.take_bareword(self.unwrapped(id)) else { return id };
        if self.has_hint(hint::STRICT_SUBS) {
            self.check_reserved(&self.name(word));
        }
        self.handle_named(word, self.mark_of(id))
    }

    /// The value of a short sum or product of constants.
    pub(super) fn known_integer(&self, node: NodeId, depth: u32) -> Option<i64> {
        use crate::tree::{BinaryOp, UnaryOp};
        let part = |part: NodeId| (depth < 10).then(|| self.known_integer(part, depth + 1)).flatten();
        match *self.kind(self.unwrapped(node)) {
            Kind::Integer(number) => Some(number),
            Kind::Constant(ref value) => (!self.host.truth(value)?).then_some(0),
            Kind::Unary(UnaryOp::Negate, operand) => part(operand)?.checked_neg(),
            Kind::Binary(BinaryOp::Add, left, right) => part(left)?.checked_add(part(right)?),
            Kind::Binary(BinaryOp::Subtract, left, right) => part(left)?.checked_sub(part(right)?),
            Kind::Binary(BinaryOp::Multiply, left, right) => part(left)?.checked_mul(part(right)?),
            _ => None,
        }
    }

    /// The truth of a condition that is made of constants.
    pub(super) fn known_truth(&self, condition: NodeId) -> Option<bool> {
        match self.kind(self.unwrapped(condition)) {
            Kind::Integer(number) => Some(*number != 0),
            Kind::Constant(value) => self.host.truth(value),
            Kind::Unary(crate::tree::UnaryOp::Not, operand) => self.known_truth(*operand).map(|truth| !truth),
            Kind::Logical(op, left, right)
                if *op != crate::tree::LogicalOp::DefinedOr && matches!(self.kind(*left), Kind::Constant(_)) =>
            {
                match self.known_truth(*left)? {
                    truth if truth == (*op == crate::tree::LogicalOp::And) => self.known_truth(*right),
                    truth => Some(truth),
                }
            }
            _ => None,
        }
    }

    /// Parses code that runs only if `condition` has the truth `wanted`. Perl drops code that cannot run before it
    /// looks for barewords, so programs name there the constants of modules that may be missing.
    pub(super) fn reached_if(
        &mut self,
        condition: NodeId,
        wanted: bool,
        rule: impl FnOnce(&mut Self) -> Parse,
    ) -> Parse {
        let outer = self.is_dead_code;
        self.is_dead_code |= self.known_truth(condition) == Some(!wanted);
        let node = rule(self);
        self.is_dead_code = outer;
        node
    }

    /// The same for the statement before a modifier.
    pub(super) fn excuse_barewords(&mut self, body: NodeId, condition: NodeId, wanted: bool) {
        if self.known_truth(condition) == Some(!wanted) {
            let (start, nodes) = (self.mark_of(body).offset, &self.function.nodes);
            self.function
                .barewords
                .iter_mut()
                .rev()
                .take_while(|(id, _)| nodes[id.0 as usize].span.start >= start)
                .for_each(|bareword| bareword.1 = false);
        }
    }

    /// Turns a bareword into the glob of that name, and leaves anything else alone.
    pub(super) fn as_handle(&mut self, id: NodeId) -> NodeId {
        match self.take_bareword(self.unwrapped(id)) {
            Some(word) => self.handle_named(word, self.mark_of(id)),
            None => id,
        }
    }

    /// Refuses a bareword handle where the feature is off. Returns whether it is one of perl's own.
    pub(super) fn check_bareword_handle(&mut self, word: Word, mark: Mark) -> bool {
        let name = self.name(word);
        let is_standard = matches!(
            name.strip_prefix("main::").unwrap_or(&name),
            "STDIN" | "STDOUT" | "STDERR" | "ARGV" | "ARGVOUT" | "DATA" | "_"
        );
        if !is_standard && !self.has(Feature::BarewordHandles) {
            let message =
                format!("Bareword filehandle \"{name}\" not allowed under 'no feature \"bareword_filehandles\"'");
            self.error_at(&message, mark.line);
        }
        is_standard
    }

    pub(super) fn handle_named(&mut self, word: Word, mark: Mark) -> NodeId {
        let is_standard = self.check_bareword_handle(word, mark);
        let (handle, full) = (self.global(Sigil::Glob, word, mark), self.qualify(word));
        if !is_standard {
            self.host.add_handle(&self.words[full].name);
        }
        handle
    }
}
