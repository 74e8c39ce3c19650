//! `my`, `our`, `state` and `local`, and attribute lists.

use super::variable::Spelling;
use super::*;
use crate::host::Phase;
use crate::usage::Role;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declarator {
    My,
    Our,
    State,
}

impl Declarator {
    pub fn of(keyword: Keyword) -> Option<Declarator> {
        match keyword {
            Keyword::My => Some(Declarator::My),
            Keyword::Our => Some(Declarator::Our),
            Keyword::State => Some(Declarator::State),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        ["my", "our", "state"][self as usize]
    }

    pub fn origin(self) -> Origin {
        if self == Declarator::State { Origin::State } else { Origin::My }
    }
}

impl Parser<'_> {
    /// Parses what follows `my`, `our` or `state` in an expression.
    pub(super) fn declaration(&mut self, declarator: Declarator, mark: Mark) -> Parse {
        let node = self.declared_variables(declarator)?;
        let declared = &mut self.function.nodes[node.0 as usize];
        (declared.span.start, declared.line) = (mark.offset, mark.line);
        self.check_missing_parentheses(node, declarator.name());
        if self.peek() != b':' || !self.starts_attributes() {
            return Ok(node);
        }
        let attributes = self.attributes()?;
        if attributes.is_empty() { Ok(node) } else { self.with_attributes(node, &attributes) }
    }

    /// Tells `my $x : Name` from the colon of `?:`, after which an expression follows.
    fn starts_attributes(&mut self) -> bool {
        let start = self.token_after(self.input.position + 1);
        let Some(next) = self.word_at(start) else { return matches!(self.byte(start), b'=' | b';') };
        next.keyword == Keyword::None
    }

    fn with_attributes(&mut self, node: NodeId, attributes: &[Name]) -> Parse {
        let mark = self.mark_of(node);
        match *self.kind(node) {
            Kind::List(ref items) => {
                let items: Parse<_> =
                    items.clone().into_iter().map(|item| self.with_attributes(item, attributes)).collect();
                Ok(self.node(Kind::List(items?), mark))
            }
            Kind::Reference(inner) => {
                let inner = self.with_attributes(inner, attributes)?;
                Ok(self.node(Kind::Reference(inner), mark))
            }
            Kind::Global(sigil, symbol) => {
                let name = self.function.symbols[symbol.0 as usize].name.clone();
                self.open_phase_block(mark);
                let variable = self.named_global(sigil, &name, mark);
                let reference = self.reference(variable);
                let call = self.apply_attributes(reference, attributes);
                let body = self.implied_block(&[call], mark);
                let block = self.close_function(body);
                self.run_phase_block(Phase::Begin, block, None)?;
                Ok(node)
            }
            _ => {
                let Some(sigil) = self.sigil_of(node) else { return Ok(node) };
                let reference = self.reference(node);
                let call = self.apply_attributes(reference, attributes);
                Ok(self.node(Kind::Deref(sigil, call), mark))
            }
        }
    }

    /// The variable, if the node gives one attributes, and otherwise the node.
    pub(super) fn without_attributes(&self, node: NodeId) -> NodeId {
        if let Kind::Deref(_, call) = *self.kind(node)
            && let Kind::Builtin(Builtin::AttributesApply, arguments) = self.kind(call)
            && let Kind::Reference(variable) = *self.kind(arguments[1])
        {
            return variable;
        }
        node
    }

    /// An assignment. A `state` variable gets its attributes only the once that it gets its value.
    pub(super) fn assignment_of(&mut self, target: NodeId, value: NodeId) -> Kind {
        if let Kind::Deref(_, call) = *self.kind(target)
            && let variable = self.without_attributes(target)
            && let Kind::Declare(index) = *self.kind(variable)
            && self.function.variables[index.0 as usize].origin == Origin::State
        {
            *self.kind_mut(variable) = Kind::Lexical(index);
            *self.kind_mut(target) = Kind::Declare(index);
            let block = self.implied_block(&[call, value], self.mark_of(value));
            return Kind::Assign { target, value: self.wrap(Kind::Do(block), block) };
        }
        Kind::Assign { target, value }
    }

    pub(super) fn apply_attributes(&mut self, reference: NodeId, attributes: &[Name]) -> NodeId {
        let mark = self.mark_of(reference);
        let class =
            if let Kind::Reference(variable) = *self.kind(reference) { self.declared_class(variable) } else { None };
        let mut arguments =
            vec![self.string(&class.map_or_else(|| self.site.package.clone(), |(_, class)| class), mark), reference];
        arguments.extend(attributes.iter().map(|attribute| self.string(attribute, mark)));
        self.call_builtin(Builtin::AttributesApply, arguments, mark)
    }

    /// Parses `: name(argument) : name ...`, if that comes next.
    pub(super) fn attributes(&mut self) -> Parse<Vec<Name>> {
        let mut attributes = Vec::new();
        if self.peek() != b':' {
            return Ok(attributes);
        }
        if self.at(1) == b'=' {
            return self.fatal("Use of := for an empty attribute list is not allowed");
        }
        loop {
            self.eat(b':');
            let ends_list = |next: words::Lookahead| next.keyword.is_infix() && next.keyword != Keyword::Isa;
            if self.next_word().is_none_or(ends_list) || self.at(0) == b':' {
                break;
            }
            let (start, line) = (self.input.position, self.line());
            self.input.position = self.identifier_end(start);
            if self.at(0) == b'(' && self.delimited(Contents::String).is_none() {
                return self.fatal_at("Unterminated attribute parameter in attribute list", line);
            }
            self.finish_token(TokenKind::Word, start);
            attributes
                .push(self.source_text(self.input.bytes[start..self.input.position].to_vec()).to_unicode().into());
        }
        if !matches!(self.peek(), b';' | b'}' | b')' | b'=' | b'{' | b'(' | b'/' | b'|' | 0)
            && self.next_word().is_none()
        {
            let separator = char::from(self.at(0));
            let quote = if separator == '\'' { '"' } else { '\'' };
            self.error(&format!("Invalid separator character {quote}{separator}{quote} in attribute list"));
            return self.abort();
        }
        Ok(attributes)
    }

    /// Parses one variable or a list of them, with an optional class before it.
    pub(super) fn declared_variables(&mut self, declarator: Declarator) -> Parse {
        if let Some(class) = self.eat_name() {
            let constant = self.find_sub(class).and_then(|info| info.constant);
            let name = match constant.as_ref().and_then(|constant| self.host.literal_of(constant)) {
                Some(Some(crate::host::Literal::String(text))) => text.to_unicode().into(),
                _ => self.name(class),
            };
            if &*name != "__PACKAGE__"
                && constant.as_ref().is_none_or(|constant| self.host.literal_of(constant).is_some())
                && !self.host.has_package(name.trim_end_matches("::"))
            {
                self.error_behind(&format!("No such class {}", self.name(class)));
            }
            let (first, node) = (self.variable_count, self.declared_item(declarator)?);
            let class =
                if &*name == "__PACKAGE__" { self.site.package.clone() } else { name.trim_end_matches("::").into() };
            self.classes.push((first..self.variable_count, class));
            return Ok(node);
        }
        self.declared_item(declarator)
    }

    pub(super) fn check_declared_references(&mut self) -> Parse<()> {
        if !self.has(Feature::DeclaredRefs) {
            return self.fatal("The experimental declared_refs feature is not enabled");
        }
        self.warn_by_default(Category::ExperimentalDeclaredRefs, "Declaring references is experimental");
        Ok(())
    }

    fn declared_item(&mut self, declarator: Declarator) -> Parse {
        let mark = self.mark();
        if self.eat(b'\\') {
            self.check_declared_references()?;
            let inner = self.nested(|parser| parser.declared_item(declarator))?;
            if self.peek() == b'*' && self.at(1) == b'*' {
                let whole = self.operators(inner, Level::Power)?;
                self.error(&format!("Can't declare {} in \"{}\"", self.describe(whole), declarator.name()));
            }
            return Ok(self.node(Kind::Reference(inner), mark));
        }
        if self.eat(b'(') {
            let mut items = Vec::new();
            while !self.eat(b')') {
                let item = match self.next_word() {
                    Some(next) if self.words[next.word].builtin == Some(Builtin::Undef) => {
                        self.take_to(TokenKind::Keyword, next.end);
                        self.call_builtin(Builtin::Undef, Vec::new(), mark)
                    }
                    Some(next) if let Some(inner) = Declarator::of(next.keyword) => {
                        self.error(&format!("Can't redeclare \"{}\" in \"{}\"", inner.name(), declarator.name()));
                        self.operand(Level::Assign)?
                    }
                    Some(_) => self.operand(Level::Assign)?,
                    None => self.nested(|parser| parser.declared_item(declarator))?,
                };
                let whole = self.operators(item, Level::Assign)?;
                if whole != item || matches!(self.kind(item), Kind::String(_) | Kind::Call { .. } | Kind::Do(_)) {
                    let message = format!("Can't declare {} in \"{}\"", self.describe(whole), declarator.name());
                    self.error(&message);
                }
                items.push(item);
                while self.eat_comma() {}
            }
            return Ok(self.node(Kind::List(items), mark));
        }
        self.settle_line();
        let (sigil, word) = self.variable_name(declarator.name())?;
        if matches!(self.at(0), b'[' | b'{') && sigil != Sigil::Hash {
            let shape = if self.at(0) == b'[' { "array" } else { "hash" };
            let part = if sigil == Sigil::Scalar { "element" } else { "slice" };
            self.slice_keys(self.at(0))?;
            self.error(&format!("Can't declare {shape} {part} in \"{}\"", declarator.name()));
        }
        if sigil != Sigil::Hash {
            // A warning about the name gives the line of the next token.
            self.peek();
        }
        let kind = if declarator == Declarator::Our {
            self.declare_our(sigil, word);
            self.function.our_declarations.push(self.function.nodes.len() as u32);
            let full = self.qualify(word);
            Kind::Global(sigil, self.symbol(sigil, full, Mention::Deliberate, mark))
        } else {
            Kind::Declare(self.declare_lexical(sigil, word, declarator.origin()))
        };
        Ok(self.node(kind, mark))
    }

    /// Reads the variable that is being declared.
    pub(super) fn variable_name(&mut self, declarator: &str) -> Parse<(Sigil, Word)> {
        let Some(sigil @ (Sigil::Scalar | Sigil::Array | Sigil::Hash)) = Sigil::from_byte(self.peek()) else {
            return self.syntax_error();
        };
        let mut start = self.token_after(self.input.position + 1);
        let is_braced = self.byte(start) == b'{';
        if is_braced {
            start = self.blanks_end(start + 1);
        }
        let spelling = if is_braced { Spelling::Braced } else { Spelling::Bare };
        let name = self.simple_name(start, spelling)?.filter(|&(_, end)| {
            let is_dereference = self.byte(start) == b'$' && self.starts_name(end);
            !is_dereference && (!is_braced || self.byte(self.blanks_end(end)) == b'}')
        });
        let Some((word, end)) = name else {
            let reference = self.plain_variable()?;
            self.error(&format!("Can't declare {} in \"{declarator}\"", self.describe(reference)));
            return Ok((sigil, Word::UNDERSCORE));
        };
        self.take_to(TokenKind::Variable, if is_braced { self.blanks_end(end) + 1 } else { end });
        if self.words[word].is_qualified {
            let name = self.spelled(sigil, word);
            self.error_behind(&match declarator {
                "our" => format!("No package name allowed for variable {name} in \"our\""),
                _ => format!("\"{declarator}\" variable {name} can't be in a package"),
            });
        } else if declarator != "our" && (word == Word::UNDERSCORE || !self.starts_identifier(start)) {
            let name = self.name(word);
            let shown = match name.as_bytes() {
                [control @ ..b' ', ..] => format!("^{}{}", char::from(control ^ 64), &name[1..]),
                _ => name.to_string(),
            };
            let declarator = if declarator == "field" { "my" } else { declarator };
            self.error_behind(&format!("Can't use global {}{shown} in \"{declarator}\"", sigil.character()));
        }
        Ok((sigil, word))
    }

    pub(super) fn local(&mut self, mark: Mark) -> Parse {
        let operand = self.operand(Level::Power)?;
        self.check_localizable(operand)?;
        self.check_missing_parentheses(operand, "local");
        self.localized(operand, Role::Localized, mark)
    }

    /// Moves `local` inside any backslashes, and inside the lists under them too, whose `role` is `Referred`.
    fn localized(&mut self, operand: NodeId, role: Role, mark: Mark) -> Parse {
        let kind = match self.kind(operand) {
            &Kind::Reference(inner) => {
                if role != Role::Referred {
                    self.check_declared_references()?;
                }
                Kind::Reference(self.localized(inner, Role::Referred, mark)?)
            }
            Kind::List(items)
                if role == Role::Referred
                    || items.iter().any(|&item| matches!(self.kind(item), Kind::Reference(_))) =>
            {
                Kind::List(
                    items.clone().into_iter().map(|item| self.localized(item, role, mark)).collect::<Parse<_>>()?,
                )
            }
            _ => Kind::Local(operand),
        };
        Ok(self.node(kind, mark))
    }
}
