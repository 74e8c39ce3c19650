//! Statements and blocks. See perlsyn.

use super::declaration::Declarator;
use super::words::Lookahead;
use super::*;

/// What a statement leaves in its block.
pub(super) enum Outcome {
    /// A declaration, which has done its work.
    Nothing,
    Simple(NodeId),
    /// It reports the line of its keyword.
    Compound(NodeId),
    /// It is run when the block is entered.
    Hoisted(NodeId),
}

/// What becomes of the text after the end of the code.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Ignored,
    /// The `DATA` handle reads it.
    Data,
}

impl Parser<'_> {
    /// Parses up to a closing brace or the end.
    pub(super) fn statements(&mut self) -> Parse<Vec<Statement>> {
        let (mut statements, mut hoisted) = (Vec::<Statement>::new(), Vec::new());
        let (mut labels, mut may_continue) = (Vec::new(), false);
        let mut label_line = u32::MAX;
        loop {
            self.check_stopped()?;
            self.statement_line = if labels.is_empty() { u32::MAX } else { label_line };
            match self.peek() {
                b'}' => break,
                0 if self.is_at_end() => break,
                0x04 | 0x1a => {
                    self.finish_source(Rest::Ignored);
                    continue;
                }
                b'=' if self.is_at_pod() => {
                    self.skip_pod();
                    continue;
                }
                _ => {}
            }
            let (mark, site) = (self.mark_here(), self.site.clone());
            let word = self.word_at(self.input.position);
            if let Some(word) = word.filter(|_| may_continue) {
                self.looked_ahead = self.input.base + word.end as u32 + 1 + u32::from(self.byte(word.end) == b'(');
            }
            may_continue = false;
            if let Some(label) = word.and_then(|word| self.label(word)) {
                label_line = if labels.is_empty() { mark.line } else { label_line };
                labels.push(label);
                continue;
            }
            let outcome =
                if self.outline.is_some() { self.statement_or_nothing(word, mark) } else { self.statement(word, mark) };
            let (node, line) = match outcome? {
                Outcome::Nothing => (None, mark.line),
                Outcome::Simple(node) if self.statement_line == u32::MAX => (Some(node), mark.line),
                Outcome::Simple(node) => (Some(node), self.statement_line),
                Outcome::Compound(node) => {
                    may_continue = self.may_continue(node);
                    (Some(node), self.line_of_compound(node, mark))
                }
                Outcome::Hoisted(node) => {
                    hoisted.push(self.implied_statement(node));
                    (None, mark.line)
                }
            };
            self.introduce();

            if node.is_some() || !labels.is_empty() {
                statements.push(Statement { labels: std::mem::take(&mut labels), node, line, site, is_written: true });
            }
        }
        self.check_statements(&statements);
        if !labels.is_empty() {
            statements.push(Statement {
                labels,
                node: None,
                line: self.line(),
                site: self.site.clone(),
                is_written: true,
            });
        }
        if !hoisted.is_empty() {
            let own = self.late_bodies.extract_if(.., |(id, _)| id.0 >= self.scope.first_variable);
            hoisted.extend(own.map(|(_, assignment)| assignment));
            statements.splice(0..0, hoisted);
        }
        Ok(statements)
    }

    /// Perl looks past the brace of a bare block before it notes the line. Only a debugger can tell.
    fn line_of_compound(&self, node: NodeId, mark: Mark) -> u32 {
        match self.kind(node) {
            Kind::Loop(it)
                if self.site.is_debugged(debug::STATEMENTS) && self.mark_of(it.body).offset == mark.offset =>
            {
                self.first_line_of(it.body)
            }
            _ => mark.line,
        }
    }

    /// Whether an `else` or a `continue` could have followed the statement.
    fn may_continue(&self, mut node: NodeId) -> bool {
        while let Kind::If { otherwise: Some(next), .. } = self.kind(node) {
            node = *next;
        }
        match self.kind(node) {
            Kind::If { .. } => true,
            Kind::Foreach(it) => it.step.is_none(),
            Kind::Loop(it) => it.step.is_none() && it.init.is_none(),
            _ => false,
        }
    }

    fn label(&mut self, next: Lookahead) -> Option<Name> {
        use Keyword::*;
        let colon = self.run_end(next.end, input::is_space);
        if self.byte(colon) != b':'
            || self.byte(colon + 1) == b':'
            || next.is_core
            || self.words[next.word].is_qualified
            || matches!(next.keyword, Match | Substitute | Transliterate | Q | Qq | Qr | Qw | Qx | Sub | Method)
        {
            return Option::None;
        }
        self.take_to(TokenKind::Label, colon + 1);
        Some(self.name(next.word))
    }

    pub(super) fn statement(&mut self, word: Option<Lookahead>, mark: Mark) -> Parse<Outcome> {
        match self.at(0) {
            b';' => {
                self.eat(b';');
                return Ok(Outcome::Nothing);
            }
            b'{' if !self.is_anonymous_hash() => return self.bare_block(mark).map(Outcome::Compound),
            b'.' if self.looking_at("...") => {
                self.take(TokenKind::Operator, 3);
                let message = self.string("Unimplemented", mark);
                let node = self.call_builtin(Builtin::Die, vec![message], mark);
                self.end_statement()?;
                return Ok(Outcome::Simple(node));
            }
            _ => {}
        }
        if let Some(word) = word
            && let Some(outcome) = self.keyword_statement(word, mark)?
        {
            return Ok(outcome);
        }
        let node = self.expression()?;
        let node = self.modifier(node)?;
        self.end_statement()?;
        Ok(Outcome::Simple(node))
    }

    pub(super) fn end_statement(&mut self) -> Parse<()> {
        if !self.eat(b';') && self.peek() != b'}' && !self.is_at_end() {
            let is_marker = |next: Lookahead| matches!(next.keyword, Keyword::End | Keyword::Data);
            if !matches!(self.at(0), 0x04 | 0x1a) && !self.next_word().is_some_and(is_marker) {
                return self.operator_expected();
            }
        }
        self.settle_line();
        Ok(())
    }

    fn keyword_statement(&mut self, next: Lookahead, mark: Mark) -> Parse<Option<Outcome>> {
        use Keyword as K;
        let keyword = if self.words[next.word].keyword == K::SpecialSub { K::SpecialSub } else { next.keyword };
        let is_statement = match keyword {
            K::If | K::Unless | K::While | K::Until | K::For | K::Use | K::No | K::Package | K::Format => true,
            K::Try
            | K::Defer
            | K::Given
            | K::When
            | K::Default
            | K::Class
            | K::Field
            | K::Adjust
            | K::End
            | K::Data => true,
            K::SpecialSub => matches!(self.byte_after(next.end), b'{' | b'(' | b':' | b';' | b'<'),
            K::Sub | K::Method => {
                let name = self.token_after(next.end);
                self.starts_name(name) || self.byte(name) == b'\''
            }
            K::My | K::Our | K::State => {
                let after = self.token_after(next.end);
                self.word_at(after).is_some_and(|after| matches!(after.keyword, K::Sub | K::Method))
            }
            _ => false,
        };
        let is_marker = matches!(keyword, K::End | K::Data);
        let arrow = if is_marker { self.blanks_end(next.end) } else { self.token_after(next.end) };
        if !is_statement
            || self.input.bytes[arrow..].starts_with(b"=>")
            || !next.is_core && self.binding(Sigil::Code, next.word).is_some()
        {
            return Ok(None);
        }
        if keyword != K::SpecialSub {
            self.take_to(TokenKind::Keyword, next.end);
        }
        let node = match keyword {
            K::If | K::Unless => self.scoped(|parser| parser.conditional(keyword == K::Unless, mark))?,
            K::While | K::Until => self.scoped(|parser| parser.while_loop(keyword, mark))?,
            K::For => self.scoped(|parser| parser.for_loop(mark))?,
            K::Try => self.try_statement(mark)?,
            K::Defer => {
                self.warn_by_default(Category::ExperimentalDefer, "defer is experimental");
                let block = self.deferred_block("defer")?;
                self.node(Kind::Defer(block), mark)
            }
            K::Given => self.scoped(|parser| parser.given(mark))?,
            K::When | K::Default => self.scoped(|parser| parser.when(keyword == K::When, mark))?,
            K::Package | K::Class => return self.package(keyword == K::Class, mark).map(Some),
            K::Sub | K::SpecialSub | K::Method => return self.named_sub(None, keyword == K::Method, mark).map(Some),
            K::My | K::Our | K::State => {
                let is_method = !self.eat_keyword(K::Sub) && self.eat_keyword(K::Method);
                return self.named_sub(Declarator::of(keyword), is_method, mark).map(Some);
            }
            _ => {
                match keyword {
                    K::Use | K::No => self.use_statement(keyword == K::No, mark)?,
                    K::Format => self.format(mark)?,
                    K::Field => self.field(mark)?,
                    K::Adjust => self.adjust_block(mark)?,
                    _ if keyword == K::Data || self.kind == SourceKind::Program => self.finish_source(Rest::Data),
                    _ => self.finish_source(Rest::Ignored),
                }
                if matches!(keyword, K::Field | K::Adjust) {
                    self.host.note_declaration(self.span_from(mark), Place { site: &self.site, line: mark.line });
                }
                return Ok(Some(Outcome::Nothing));
            }
        };
        Ok(Some(Outcome::Compound(node)))
    }

    /// Ends the code at `__END__` or its kin.
    fn finish_source(&mut self, rest: Rest) {
        self.check_encoding();
        let offset = self.input.after_newline(self.input.line_end(self.input.position));
        if rest == Rest::Data && self.kind != SourceKind::Eval && self.outer_inputs.is_empty() {
            let is_end = self.input.bytes[..self.input.position].ends_with(b"__END__");
            let package = if is_end { self.name(Word::MAIN) } else { self.site.package.clone() };
            self.data = Some(DataSection { package, offset, utf8: self.is_utf8() });
        }
        self.input.stop_at(self.input.position);
    }

    pub(super) fn modifier(&mut self, body: NodeId) -> Parse {
        let Some(next) = self.next_word().filter(|next| next.keyword.is_infix()) else { return Ok(body) };
        let mark = self.mark_of(body);
        self.take_to(TokenKind::Keyword, next.end);
        if next.keyword == Keyword::When {
            return self.when_modifier(body, mark);
        }
        let operand = self.expression()?;
        let kind = match next.keyword {
            Keyword::If | Keyword::Unless => {
                self.check_condition(operand);
                let op = if next.keyword == Keyword::If { LogicalOp::And } else { LogicalOp::Or };
                self.check_dead_declaration(op, operand, body)?;
                self.excuse_barewords(body, operand, op == LogicalOp::And);
                Kind::Logical(op, operand, body)
            }
            Keyword::For => {
                self.check_useful(body);
                let variables = vec![self.topic(mark)];
                Kind::Foreach(Box::new(Foreach { variables, items: operand, body, step: None }))
            }
            _ => {
                self.check_useful(body);
                let condition = Some(self.loop_condition(operand, next.keyword));
                let kind =
                    if matches!(self.kind(body), Kind::Do(_)) { LoopKind::DoModifier } else { LoopKind::Modifier };
                Kind::Loop(Box::new(Loop { kind, init: None, condition, body, step: None }))
            }
        };
        Ok(self.node(kind, mark))
    }

    /// Parses `{ ... }` in a scope of its own.
    pub(super) fn block(&mut self) -> Parse {
        self.scoped(Self::block_in_scope)
    }

    pub(super) fn block_in_scope(&mut self) -> Parse {
        let mark = self.mark();
        if !self.eat(b'{') {
            return self.syntax_error();
        }
        let statements = self.statements()?;
        if !self.eat(b'}') {
            self.unclosed_block()?;
        }
        self.statement_line = mark.line;
        Ok(self.node(Kind::Block(statements), mark))
    }

    /// A block that is run as a sub of kind [`SubKind::Block`].
    pub(super) fn block_closure(&mut self) -> Parse {
        let mark = self.mark();
        self.open_function(SubKind::Block, mark);
        let body = self.block()?;
        let sub = self.close_function(body);
        self.statement_line = mark.line;
        Ok(self.node(Kind::Closure(Rc::new(sub)), mark))
    }

    fn deferred_block(&mut self, keyword: &str) -> Parse {
        let block = self.block_closure()?;
        if let Kind::Closure(sub) = self.kind(block)
            && sub.nodes.iter().any(|node| matches!(node.kind, Kind::Return(_)))
        {
            return self.fatal(&format!("Can't \"return\" out of a \"{keyword}\" block"));
        }
        Ok(block)
    }

    fn loop_body(&mut self) -> Parse {
        let body = self.block()?;
        self.check_useful(body);
        Ok(body)
    }

    fn continue_block(&mut self) -> Parse<Option<NodeId>> {
        match self.next_word() {
            Some(next) if next.keyword == Keyword::Continue && self.byte_after(next.end) == b'{' => {
                self.take_to(TokenKind::Keyword, next.end);
                self.loop_body().map(Some)
            }
            _ => Ok(None),
        }
    }

    fn bare_block(&mut self, mark: Mark) -> Parse {
        let body = self.block()?;
        let step = self.continue_block()?;
        Ok(self.bare_loop(body, step, mark))
    }

    pub(super) fn bare_loop(&mut self, body: NodeId, step: Option<NodeId>, mark: Mark) -> NodeId {
        self.node(Kind::Loop(Box::new(Loop { kind: LoopKind::Bare, init: None, condition: None, body, step })), mark)
    }

    /// Parses `(EXPR)` before a block, in which its declarations are visible.
    pub(super) fn head(&mut self) -> Parse {
        self.expect(b'(')?;
        let node = self.expression()?;
        self.close(b')')?;
        self.introduce();
        Ok(node)
    }

    fn conditional(&mut self, negated: bool, mut mark: Mark) -> Parse {
        let (mut branches, outer) = (Vec::new(), self.is_dead_code);
        loop {
            let condition = self.head()?;
            self.check_condition(condition);
            let wanted = !(negated && branches.is_empty());
            branches.push((condition, self.reached_if(condition, wanted, Self::block)?, mark));
            self.is_dead_code |= self.known_truth(condition) == Some(wanted);
            mark = self.mark();
            if !self.eat_keyword(Keyword::Elsif) {
                break;
            }
        }
        let mut otherwise = if self.eat_keyword(Keyword::Else) { Some(self.block()?) } else { None };
        self.is_dead_code = outer;
        let mut node = branches[0].1;
        for (position, (condition, then, mark)) in branches.into_iter().enumerate().rev() {
            node = self.node(Kind::If { condition, negated: negated && position == 0, then, otherwise }, mark);
            otherwise = Some(node);
        }
        Ok(node)
    }

    fn while_loop(&mut self, keyword: Keyword, mark: Mark) -> Parse {
        self.expect(b'(')?;
        let condition = self.optional_condition(keyword, b')')?;
        let body = self.loop_body()?;
        let step = self.continue_block()?;
        Ok(self.node(Kind::Loop(Box::new(Loop { kind: LoopKind::While, init: None, condition, body, step })), mark))
    }

    fn optional_condition(&mut self, keyword: Keyword, closer: u8) -> Parse<Option<NodeId>> {
        let condition = self.optional_expression(closer)?;
        self.introduce();
        Ok(condition.map(|condition| self.loop_condition(condition, keyword)))
    }

    fn optional_expression(&mut self, closer: u8) -> Parse<Option<NodeId>> {
        let node = if self.peek() == closer { None } else { Some(self.expression()?) };
        self.close(closer)?;
        Ok(node)
    }

    /// Writes out the assignment and the `defined` that a loop over an iterator implies.
    fn loop_condition(&mut self, condition: NodeId, keyword: Keyword) -> NodeId {
        const ITERATORS: &[Builtin] =
            &[Builtin::Readline, Builtin::ReadlineFiles, Builtin::Readdir, Builtin::Glob, Builtin::Each];
        self.check_assignment_as_condition(condition);
        if keyword == Keyword::Until {
            if let Kind::Constant(value) = &self.function.nodes[condition.0 as usize].kind
                && let Some(truth) = self.host.overloaded_truth(value)
            {
                return self.integer((!truth).into(), self.mark_of(condition));
            }
            return self.negated(condition);
        }
        let (inner, mark) = (self.unwrapped(condition), self.mark_of(condition));
        let tested = match *self.kind(inner) {
            Kind::Assign { target, value } if !self.is_list_target(target) => {
                Some(inner).filter(|_| self.is_call_of(self.unwrapped(value), ITERATORS))
            }
            _ if self.is_call_of(inner, ITERATORS) => {
                let topic = self.topic(mark);
                Some(self.assign(topic, inner))
            }
            _ => None,
        };
        tested.map_or(condition, |tested| self.call_builtin(Builtin::Defined, vec![tested], mark))
    }

    fn for_loop(&mut self, mark: Mark) -> Parse {
        let mut variables = self.loop_variables()?;
        self.expect(b'(')?;
        let list_mark = self.mark();
        let first = if matches!(self.at(0), b';' | b')') { None } else { Some(self.expression()?) };
        let is_modified = variables.is_empty() && self.starts_identifier(self.input.position);
        let first = first.map(|first| if is_modified { self.modifier(first) } else { Ok(first) }).transpose()?;
        if is_modified && self.peek() != b';' {
            return self.operator_expected();
        }
        if variables.is_empty() && self.eat(b';') {
            self.introduce();
            let condition = self.optional_condition(Keyword::For, b';')?;
            let step =
                if self.peek() == b')' { None } else { Some(self.expression().and_then(|step| self.modifier(step))?) };
            self.close(b')')?;
            [step, first].into_iter().flatten().for_each(|part| self.check_useful(part));
            self.introduce();
            let body = self.loop_body()?;
            let kind = Kind::Loop(Box::new(Loop { kind: LoopKind::While, init: first, condition, body, step }));
            return Ok(self.node(kind, mark));
        }
        self.close(b')')?;
        self.introduce();
        let items = first.unwrap_or_else(|| self.node(Kind::List(Vec::new()), list_mark));
        if variables.is_empty() {
            variables.push(self.topic(mark));
        }
        self.open_topicalizer(None);
        let body = self.loop_body()?;
        self.function.topicalizers.pop();
        let step = self.continue_block()?;
        Ok(self.node(Kind::Foreach(Box::new(Foreach { variables, items, body, step })), mark))
    }

    fn loop_variables(&mut self) -> Parse<Vec<NodeId>> {
        let mark = self.mark();
        if self.at(0) == b'(' {
            return Ok(Vec::new());
        }
        let is_alias = self.eat(b'\\');
        let variable = match self.next_word().and_then(|next| Some((Declarator::of(next.keyword)?, next))) {
            Some((declarator, keyword)) => {
                self.take_to(TokenKind::Keyword, keyword.end);
                match self.peek() {
                    _ if (keyword.is_core || declarator == Declarator::State)
                        && self.starts_name(self.input.position) =>
                    {
                        return self.fatal("Missing $ on loop variable");
                    }
                    b'(' if declarator == Declarator::My && !is_alias => return self.several_loop_variables(),
                    b'(' | b'*' | b'&' if !is_alias => return self.fatal("Missing $ on loop variable"),
                    _ => {}
                }
                self.declared_variables(declarator)?
            }
            None if is_alias || self.at(0) == b'$' => self.plain_variable()?,
            None => return self.fatal("Missing $ on loop variable"),
        };
        let variable = if is_alias { self.node(Kind::Reference(variable), mark) } else { variable };
        if matches!(self.kind(variable), Kind::Reference(_)) {
            self.check_aliasing()?;
        } else if self.sigil_of(variable) != Some(Sigil::Scalar) {
            return self.fatal("Missing $ on loop variable");
        }
        Ok(vec![variable])
    }

    /// Parses the `($key, \@items)` of `for my`.
    fn several_loop_variables(&mut self) -> Parse<Vec<NodeId>> {
        self.expect(b'(')?;
        let (mut variables, mut has_alias) = (Vec::new(), false);
        while variables.is_empty() || !self.eat(b')') {
            let (mark, is_alias) = (self.mark(), self.eat(b'\\'));
            if !is_alias && self.peek() != b'$' {
                return self.syntax_error();
            }
            has_alias |= is_alias;
            let (sigil, word) = self.variable_name("my")?;
            let index = self.declare_lexical(sigil, word, Origin::My);
            let variable = self.node(Kind::Declare(index), mark);
            variables.push(if is_alias { self.reference(variable) } else { variable });
            if self.peek() != b')' && !self.eat_comma() {
                return self.syntax_error();
            }
            while self.eat_comma() {}
        }
        if has_alias {
            self.check_declared_references()?;
            self.check_aliasing()?;
        }
        Ok(variables)
    }

    fn try_statement(&mut self, mark: Mark) -> Parse {
        let body = self.block()?;
        if !self.eat_keyword(Keyword::Catch) {
            return self.syntax_error();
        }
        let catch = self.scoped(|parser| {
            if parser.peek() == b'{' {
                parser.error("catch block requires a (VAR)");
                return parser.abort();
            }
            parser.expect(b'(')?;
            if let Some(next) = parser.next_word()
                && let Some(declarator) = Declarator::of(next.keyword)
            {
                parser.error(&format!("Can't redeclare catch variable as \"{}\"", declarator.name()));
                let end = parser.run_end(next.end, input::is_space);
                parser.error_near("syntax error", parser.last_token, parser.input.position, end);
                return parser.abort();
            } else if parser.peek() != b'$' {
                return parser.syntax_error();
            }
            let (_, word) = parser.variable_name("my")?;
            let variable = parser.declare_lexical(Sigil::Scalar, word, Origin::My);
            parser.expect(b')')?;
            parser.introduce();
            Ok((variable, parser.block()?))
        })?;
        let mut finally = None;
        if self.eat_keyword(Keyword::Finally) {
            self.warn_by_default(Category::ExperimentalTry, "try/catch/finally is experimental");
            finally = Some(self.deferred_block("finally")?);
        }
        Ok(self.node(Kind::Try { body, catch: Some(catch), finally }, mark))
    }

    /// Perl's guess at whether the brace that comes next opens a hash, where a block could stand too.
    pub(super) fn is_anonymous_hash(&mut self) -> bool {
        let start = self.token_after(self.input.position + 1);
        let first = self.byte(start);
        let quoted_end = |parser: &Self, open: usize| {
            let close = quote::closer_of(parser.byte(open));
            let (mut position, mut depth) = (open + 1, 1);
            while position < parser.input.bytes.len() && depth > 0 {
                match parser.byte(position) {
                    b'\\' => position += 1,
                    byte if byte == close => depth -= 1,
                    byte if byte == parser.byte(open) => depth += 1,
                    _ => {}
                }
                position += 1;
            }
            position
        };
        let end = match first {
            b'}' => return true,
            b'"' | b'\'' | b'`' => quoted_end(self, start),
            _ => {
                let end = self.identifier_end(start);
                let open = self.run_end(end, input::is_space);
                let is_quote = matches!(self.input.bytes.get(start..end), Some(b"q" | b"qq" | b"qx"));
                if is_quote && !self.input.bytes[open..].starts_with(b"=>") { quoted_end(self, open) } else { end }
            }
        };
        let after = self.run_end(end, input::is_space);
        end > start
            && (self.byte(after) == b',' && (first == b'q' || !first.is_ascii_lowercase())
                || self.byte(after) == b'=' && self.byte(after + 1) == b'>')
    }
}
