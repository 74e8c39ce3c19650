//! Definitions of subs and methods, and phase blocks. See perlsub.

use super::declaration::Declarator;
use super::scope::Target;
use super::statement::Outcome;
use super::*;
use crate::host::{Attributed, Declaration, Phase, Use};
use crate::warnings::Category;

/// What comes between a sub's name and its signature or body.
#[derive(Default)]
pub(super) struct Header {
    pub prototype: Option<Rc<str>>,
    attributes: Vec<Name>,
    is_lvalue: bool,
    is_method: bool,
}

impl Parser<'_> {
    pub(super) fn named_sub(&mut self, declarator: Option<Declarator>, is_method: bool, mark: Mark) -> Parse<Outcome> {
        let Some(word) = self.eat_name() else {
            return self.fatal(&format!("Missing name in \"{} sub\"", declarator.map_or("my", Declarator::name)));
        };
        if is_method {
            self.check_in_class("method")?;
        }
        if declarator == Some(Declarator::Our) {
            if self.words[word].is_qualified {
                self.token_before = (mark.offset - self.input.base) as usize;
                self.error_behind(&format!("No package name allowed for subroutine &{} in \"our\"", self.name(word)));
            }
            self.declare_our(Sigil::Code, word);
        }
        let package = match (declarator, self.binding(Sigil::Code, word).map(|binding| &binding.target)) {
            (Some(Declarator::My | Declarator::State), _) | (None, Some(Target::Lexical { .. })) => {
                return self.lexical_sub(declarator, word, is_method, mark);
            }
            (None, Some(Target::Our { package })) => *package,
            _ => self.scope.package,
        };
        self.words[word].plain_epoch = 0;
        let full_word = self.qualify_in(package, word);
        let full = self.name(full_word);
        let (package, name) = full.rsplit_once("::").unwrap_or_default();
        let is_our = declarator.is_some() || self.binding(Sigil::Code, word).is_some();
        let header = self.header(if is_our { name } else { &full }, is_method)?;
        if header.attributes.iter().any(|attribute| &**attribute == "const") {
            self.error(":const is not permitted on named subroutines");
        }
        if !matches!(self.peek(), b'{' | b'(') {
            if !matches!(self.at(0), b';' | b'}') && !self.is_at_end() {
                let is_special = self.words[word].keyword == Keyword::SpecialSub;
                return self
                    .fatal(&format!("Illegal declaration of subroutine {}", if is_special { name } else { &full }));
            } else if self.error_count > 0 {
                return Ok(Outcome::Nothing);
            }
            let Header { prototype, attributes, is_lvalue, is_method } = header;
            let declaration = Declaration {
                name: &full,
                offset: mark.offset,
                prototype,
                attributes: &attributes,
                is_lvalue,
                is_method,
            };
            self.host.declare_sub(declaration, Place { site: &self.site, line: mark.line })?;
            return Ok(Outcome::Nothing);
        }
        let phase = match name {
            "BEGIN" => Some(Phase::Begin),
            "UNITCHECK" => Some(Phase::UnitCheck),
            "CHECK" => Some(Phase::Check),
            // Perl makes this exception for an old installer that came to rely on it.
            "INIT" if package == "Module::Install::DSL" => {
                self.warn_always(&format!("Treating {package}::INIT block as BEGIN block as workaround"), mark.line);
                Some(Phase::Begin)
            }
            "INIT" => Some(Phase::Init),
            "END" => Some(Phase::End),
            _ => None,
        };
        let mut header = header;
        if phase == Some(Phase::Begin) {
            if header.prototype.is_some() {
                self.warn_by_default(Category::Syntax, "Prototype on BEGIN block ignored");
            }
            if header.is_lvalue || header.is_method || !header.attributes.is_empty() {
                self.warn_by_default(Category::Syntax, "Attribute on BEGIN block ignored");
            }
        }
        // A call of itself comes too early for a prototype that has not been declared.
        let is_early = header.prototype.is_some() && self.host.find_sub(&full).is_none();
        if let Some(declared) = self.host.find_sub(&full).filter(|declared| !declared.is_defined) {
            header.is_lvalue |= declared.is_lvalue;
            header.is_method |= declared.is_method;
        }
        self.open_function(SubKind::Named, mark);
        self.function.is_phase_block = phase.is_some();
        self.function.prototyped_name = is_early.then_some(full_word);
        let mut sub = self.sub_body(header, is_method.then_some(name))?;
        if *sub.package != *package {
            sub.package = package.into();
        }
        match phase {
            Some(phase) => self.run_phase_block(phase, sub, None)?,
            None => self.define_sub(sub, name)?,
        }
        self.words[word].plain_epoch = 0;

        Ok(Outcome::Nothing)
    }

    pub(super) fn define_sub(&mut self, mut sub: Sub, name: &str) -> Parse<()> {
        if self.error_count > 0 {
            return Ok(());
        }
        sub.name = Some(name.into());
        self.host.define_sub(Rc::new(sub))
    }

    pub(super) fn anonymous_sub(&mut self, is_method: bool, mark: Mark) -> Parse {
        if is_method {
            self.check_in_class("method")?;
        }
        let header = self.header("?", is_method)?;
        if !matches!(self.peek(), b'{' | b'(') {
            return self.fatal("Illegal declaration of anonymous subroutine");
        }
        self.open_function(SubKind::Anonymous, mark);
        let sub = self.sub_body(header, is_method.then_some("__ANON__"))?;
        self.anonymous(sub, mark)
    }

    /// The node for an anonymous sub that has just been closed.
    pub(super) fn anonymous(&mut self, mut sub: Sub, mark: Mark) -> Parse {
        sub.placed_name = self.host.name_anonymous_sub(&sub);
        let (sub, is_sound) = (Rc::new(sub), self.error_count == 0);
        let attributes: Vec<Name> = sub.attributes.iter().filter(|name| &***name != "const").cloned().collect();
        if attributes.is_empty() || !is_sound {
            return Ok(self.closure(sub, mark));
        }
        let Attributed { code, is_const } = self.host.apply_attributes(&sub, &attributes)?;
        let is_const = is_const || attributes.len() < sub.attributes.len();
        let node = match code {
            Some(code) => {
                let code = self.node(Kind::Constant(code), mark);
                let code = self.wrap(Kind::Deref(Sigil::Code, code), code);
                self.reference(code)
            }
            None => self.node(Kind::Closure(sub), mark),
        };
        Ok(if is_const { self.call_builtin(Builtin::SubConstant, vec![node], mark) } else { node })
    }

    pub(super) fn closure(&mut self, sub: Rc<Sub>, mark: Mark) -> NodeId {
        let (constant, attributes): (Vec<Name>, Vec<Name>) =
            sub.attributes.iter().cloned().partition(|name| &**name == "const");
        let (is_constant, mut node) = (!constant.is_empty(), self.closure_or_constant(sub, mark));
        if !attributes.is_empty() {
            node = self.apply_attributes(node, &attributes);
        }
        if is_constant { self.call_builtin(Builtin::SubConstant, vec![node], mark) } else { node }
    }

    pub(super) fn header(&mut self, name: &str, is_method: bool) -> Parse<Header> {
        let mut header = Header::default();
        if self.peek() == b'(' && !is_method && !self.has(Feature::Signatures) {
            let start = self.input.position;
            let Some(quoted) = self.delimited(Contents::String) else { return self.fatal("Prototype not terminated") };
            self.finish_token(TokenKind::Quote, start);
            header.prototype = Some(self.source_text(quoted.bytes).to_unicode().into());
        }
        let written = header.prototype.clone();
        let mut from_attribute = None;
        if let Some(prototype) = &written {
            self.check_prototype(name, prototype);
        }
        for attribute in self.attributes()? {
            match (&*attribute, attribute.strip_prefix("prototype(").and_then(|rest| rest.strip_suffix(')'))) {
                ("lvalue", _) => header.is_lvalue = true,
                ("method", _) => header.is_method = true,
                (_, Some(prototype)) => {
                    if from_attribute.replace(Rc::<str>::from(prototype)).is_some() {
                        self.warn(
                            Category::Misc,
                            &format!("Attribute {attribute} discards earlier prototype attribute in same sub"),
                        );
                    }
                }
                _ => header.attributes.push(attribute),
            }
        }
        if let Some(prototype) = from_attribute {
            let name = &if name == "?" { format!("{}::__ANON__", self.site.package) } else { name.into() };
            self.check_prototype(name, &prototype);
            if let Some(written) = written {
                let message =
                    format!("Prototype '{written}' overridden by attribute 'prototype({prototype})' in {name}");
                self.warn(Category::Prototype, &message);
            }
            header.prototype = Some(prototype);
        }
        Ok(header)
    }

    /// Parses the signature and block of the sub that has just been opened, and closes it.
    pub(super) fn sub_body(&mut self, header: Header, method_name: Option<&str>) -> Parse<Sub> {
        let mark = self.function.start;
        let (signature, body) = self.scoped(|parser| {
            if method_name.is_some() {
                let word = parser.words.intern("self");
                parser.function.invocant = Some(parser.declare_lexical(Sigil::Scalar, word, Origin::My));
                parser.move_declaration(parser.input.base + parser.last_token.1 as u32, false);
                parser.introduce();
            }
            let has_signature = parser.peek() == b'(' && (method_name.is_some() || parser.has(Feature::Signatures));
            let signature = if has_signature { Some(parser.signature()?) } else { None };
            if has_signature && parser.peek() == b':' {
                return parser.fatal("Subroutine attributes must come before the signature");
            }
            Ok((signature, parser.block_in_scope()?))
        })?;
        let mut prologue = method_name.map(|name| self.method_prologue(name, mark)).unwrap_or_default();
        let signature = match signature {
            Some(parsed) if method_name.is_some() || !parsed.named.is_empty() => {
                self.spell_out_signature(parsed, method_name.is_some(), &mut prologue, mark);
                None
            }
            parsed => parsed.map(|parsed| parsed.signature),
        };
        self.prepend(prologue, body);
        let Header { prototype, attributes, is_lvalue, is_method } = header;
        Ok(Sub { prototype, attributes, is_lvalue, is_method, signature, ..self.close_function(body) })
    }

    /// Puts statements at the start of a block without letting them become its value.
    pub(super) fn prepend(&mut self, mut nodes: Vec<NodeId>, block: NodeId) {
        if nodes.is_empty() {
            return;
        }
        if matches!(self.kind(block), Kind::Block(statements) if statements.is_empty()) {
            nodes.push(self.wrap(Kind::List(Vec::new()), block));
        }
        let added: Vec<Statement> = nodes.into_iter().map(|node| self.implied_statement(node)).collect();
        if let Kind::Block(statements) = self.kind_mut(block) {
            statements.splice(0..0, added);
        }
    }

    pub(super) fn open_phase_block(&mut self, mark: Mark) {
        self.open_function(SubKind::Named, mark);
        self.function.is_phase_block = true;
    }

    pub(super) fn run_phase_block(&mut self, phase: Phase, mut block: Sub, origin: Option<Use>) -> Parse<()> {
        self.check_encoding();
        self.check_stopped()?;
        if block.site.file != self.site.file {
            // The block counts as called from its end.
            let Site { package, pragmas, .. } = &*block.site;
            block.site =
                Rc::new(Site { file: self.site.file.clone(), package: package.clone(), pragmas: pragmas.clone() });
        }
        block.name = Some(["BEGIN", "UNITCHECK", "CHECK", "INIT", "END"][phase as usize].into());
        match phase {
            Phase::Begin if self.error_count > 0 => {
                return self.fatal("BEGIN not safe after errors--compilation aborted");
            }
            Phase::Begin => self.save_pragmas(),
            _ if self.error_count > 0 => return Ok(()),
            _ => return self.host.phase_block(phase, Rc::new(block), None).map(drop),
        }
        for export in self.host.phase_block(phase, Rc::new(block), origin)? {
            self.bind_export(Rc::new(export));
        }
        self.reload_pragmas();
        self.notice_filter();
        Ok(())
    }

    pub(super) fn save_pragmas(&mut self) {
        if !std::mem::replace(&mut self.scope.has_saved_pragmas, true) {
            self.host.save_pragmas();
        }
    }

    pub(super) fn reload_pragmas(&mut self) {
        let pragmas = self.host.pragmas();
        if !Rc::ptr_eq(&pragmas, &self.site.pragmas) {
            let before = self.site.pragmas.hints;
            self.site = Rc::new(Site { file: self.site.file.clone(), package: self.site.package.clone(), pragmas });
            self.recheck_encoding(before);
        }
        self.epoch += 1;
    }
}
