//! Variables, their declarations, dereferences and subscripts.

use super::*;

fn is_always_in_main(name: &str) -> bool {
    matches!(name, "_" | "ENV" | "INC" | "ARGV" | "ARGVOUT" | "SIG" | "STDIN" | "STDOUT" | "STDERR")
        || !name.starts_with(|first: char| first == '_' || first.is_alphabetic())
}

impl Output<'_> {
    /// The shortest name that reaches this package variable or sub from here, without its sigil.
    pub(super) fn global_name(&self, sigil: Sigil, full: &str) -> String {
        if full == "main:::" {
            return ":".into();
        }
        let Some((package, name)) = full.rsplit_once("::").filter(|(_, name)| !name.is_empty()) else {
            return full.into();
        };
        if let ("main", &[control @ ..0x20, ..]) = (package, name.as_bytes()) {
            let name = format!("^{}{}", char::from(control ^ 64), &name[1..]);
            return if name.len() > 2 { format!("{{{name}}}") } else { name };
        }
        let is_strict = self.scope.pragmas.has(hint::STRICT_VARS)
            && !matches!((sigil, name), (Sigil::Code | Sigil::Glob, _) | (Sigil::Scalar, "a" | "b"));
        let is_reached = match self.names.get(&format!("{}{name}", sigil.character())).and_then(|it| it.last()) {
            Some(declared) => declared.as_deref() == Some(package),
            None if is_always_in_main(name) => package == "main",
            None => *self.scope.package == *package && !is_strict,
        };
        if is_reached { name } else { full }.into()
    }
}

impl Writer<'_, '_> {
    pub(super) fn is_simple_scalar(&self, node: NodeId) -> bool {
        match *self.at(node) {
            Kind::Lexical(_) => self.sigil_of(node) == Some(Sigil::Scalar),
            Kind::Global(Sigil::Scalar, symbol) => {
                !self.is_our(node)
                    && self.sub.symbol(symbol).name.ends_with(|last: char| last.is_alphanumeric() || last == '_')
            }
            Kind::Deref(Sigil::Scalar, inner) => self.is_simple_scalar(inner),
            _ => false,
        }
    }

    /// What follows the sigil of a variable or a dereference.
    pub(super) fn after_sigil(&mut self, node: NodeId) -> String {
        match *self.at(node) {
            Kind::Lexical(index) | Kind::Declare(index) => self.sub.variable(index).name[1..].into(),
            Kind::Global(sigil, symbol) => {
                let full = self.full_name(sigil, symbol);
                self.name_from_outer_our(node, sigil, symbol).unwrap_or_else(|| self.out.global_name(sigil, &full))
            }
            Kind::Deref(_, inner) if self.is_simple_scalar(inner) && !self.has_braces(node) => {
                self.expression(inner, level::ARROW)
            }
            Kind::Deref(_, inner) => self.inline_block(inner),
            _ => self.inline_block(node),
        }
    }

    /// A lone sub does not show the `our` that let it name a variable briefly, but it keeps the brief name.
    fn name_from_outer_our(&self, node: NodeId, sigil: Sigil, symbol: SymbolIndex) -> Option<String> {
        let (package, name) = self.sub.symbol(symbol).name.rsplit_once("::").filter(|_| self.out.defined.is_none())?;
        let is_masked = self.out.names.get(&format!("{}{name}", sigil.character())).is_some_and(|it| !it.is_empty());
        let is_brief = sigil != Sigil::Code
            && *self.out.scope.package == *package
            && !is_always_in_main(name)
            && self.glob(symbol).imported.get() == 0
            && !self.out.verbatim(self.span(node))?.contains([':', '\'']);
        (is_brief && !is_masked).then(|| name.into())
    }

    /// A sub that was exported into a lexical scope, as `use builtin` does, goes by its own name.
    pub(super) fn full_name(&mut self, sigil: Sigil, symbol: SymbolIndex) -> String {
        let (name, glob) = (&self.sub.symbol(symbol).name, self.glob(symbol));
        match glob.code().filter(|_| sigil == Sigil::Code) {
            Some(code)
                if self.out.vm.find_glob(name).is_none_or(|named| named != glob)
                    && code.full_name().starts_with("builtin::") =>
            {
                code.full_name()
            }
            _ => name.to_string(),
        }
    }

    /// A block, or an expression as one, as it is written inside an expression.
    pub(super) fn inline_block(&mut self, node: NodeId) -> String {
        match *self.at(node) {
            Kind::Do(block) => self.inline_block(block),
            Kind::Block(_) => format!("{{{}}}", self.statements(node)),
            _ => format!("{{{};}}", self.scoped(|writer| writer.simple_statement(node, level::TOP))),
        }
    }

    /// The word that declares this variable.
    fn declarator(&self, node: NodeId) -> Option<&'static str> {
        match *self.at(node) {
            Kind::Declare(index) if self.sub.variable(index).origin == Origin::State => Some("state"),
            Kind::Declare(_) => Some("my"),
            Kind::Global(..) if self.is_our(node) => Some("our"),
            _ => None,
        }
    }

    /// Declares a variable, and gives its name.
    fn declared_name(&mut self, node: NodeId) -> String {
        let (name, package) = match *self.at(node) {
            Kind::Declare(index) => (self.sub.variable(index).name.to_string(), None),
            Kind::Global(sigil, symbol) => {
                let (package, name) = self.sub.symbol(symbol).name.rsplit_once("::").unwrap_or_default();
                (format!("{}{name}", sigil.character()), Some(package.into()))
            }
            _ => return "undef".into(),
        };
        self.out.declare(&name, package);
        name
    }

    /// `my(...)`, if one word declares all of these.
    pub(super) fn declaration_list(&mut self, items: &[NodeId]) -> Option<String> {
        let is_placeholder =
            |item| matches!(self.at(item), Kind::Builtin(Builtin::Undef, arguments) if arguments.is_empty());
        let mut words = items.iter().filter(|&&item| !is_placeholder(item)).map(|&item| self.declarator(item));
        let word = words.next()??;
        if !words.all(|other| other == Some(word)) {
            return None;
        }
        let names: Vec<String> = items.iter().map(|&item| self.declared_name(item)).collect();
        Some(format!("{}({})", self.keyword(word), names.join(", ")))
    }

    pub(super) fn variable(&mut self, node: NodeId, level: Level) -> String {
        let sigil = self.sigil_of(node).unwrap_or(Sigil::Scalar).character();
        if let Some(word) = self.declarator(node) {
            let text = format!("{} {}", self.keyword(word), self.declared_name(node));
            return if level >= level::ARROW { format!("({text})") } else { text };
        }
        if let Kind::Global(Sigil::Code, symbol) = *self.at(node)
            && self.out.scope.pragmas.has(hint::STRICT_VARS)
        {
            return format!("&{}", self.full_name(Sigil::Code, symbol));
        }
        let Kind::Deref(_, inner) = *self.at(node) else { return format!("{sigil}{}", self.after_sigil(node)) };
        if let Kind::Builtin(Builtin::AttributesApply, arguments) = self.at(inner)
            && let Kind::Reference(declaration) = *self.at(arguments[1])
        {
            let text =
                |&node: &NodeId| if let Kind::String(text) = self.at(node) { text.to_unicode() } else { String::new() };
            let attributes: Vec<String> = arguments[2..].iter().map(text).collect();
            return format!("{} :{}", self.variable(declaration, level::TOP), attributes.join(" "));
        }
        if self.is_postfix(node) && level < level::STRING && sigil != '&' {
            return format!("{}->{sigil}*", self.expression(inner, level::ARROW));
        }
        format!("{sigil}{}", self.after_sigil(node))
    }

    /// Whether it is a dereference, of more than a variable, that was written with an arrow.
    pub(super) fn is_postfix(&self, node: NodeId) -> bool {
        matches!(*self.at(node), Kind::Deref(_, inner) if self.is_implied(inner, node) && !self.is_simple_scalar(inner))
    }

    /// The left side of an assignment, where parentheses matter.
    pub(super) fn target(&mut self, node: NodeId) -> String {
        let is_container = self.is_container(node);
        match self.at(node) {
            Kind::List(items) => self.declaration_list(items).unwrap_or_else(|| format!("({})", self.items(items))),
            &Kind::Local(inner) if is_container && self.declarator(inner).is_none() => {
                format!("local({})", self.expression(inner, level::COMMA))
            }
            _ if is_container
                && self.declarator(node) != Some("state")
                && let Some(text) = self.declaration_list(&[node]) =>
            {
                text
            }
            _ => self.expression(node, level::ASSIGN),
        }
    }

    pub(super) fn local(&mut self, inner: NodeId, level: Level) -> String {
        if let Kind::List(_) = self.at(inner) {
            let list = self.target(inner);
            return format!("local{}{list}", if list.starts_with('(') { "" } else { " " });
        }
        let text = format!("local {}", self.expression(inner, level::PREFIX));
        if level > level::NAMED_UNARY { format!("({text})") } else { text }
    }

    pub(super) fn element(&mut self, node: NodeId, container: NodeId, index: NodeId, level: Level) -> String {
        let start = match *self.at(container) {
            Kind::Deref(_, inner)
                if self.is_postfix(container)
                    && matches!(self.at(inner), Kind::ArrayElement { .. } | Kind::HashElement { .. }) =>
            {
                self.expression(inner, level.max(level::ARROW))
            }
            Kind::Deref(_, inner) if self.is_postfix(container) => self.expression(inner, level::ARROW) + "->",
            Kind::Deref(_, inner)
                if matches!(self.at(inner), Kind::Lexical(_) | Kind::Global(..))
                    && self.is_simple_scalar(inner)
                    && !self.has_braces(container)
                    && self.ops.fused_elements.contains(&node) =>
            {
                self.expression(inner, level::ARROW) + "->"
            }
            _ => format!("${}", self.after_sigil(container)),
        };
        start + &self.subscript(container, index)
    }

    pub(super) fn subscript(&mut self, container: NodeId, keys: NodeId) -> String {
        let text = self.expression(keys, level::MODIFIER);
        match self.sigil_of(container) {
            Some(Sigil::Array) => format!("[{text}]"),
            // A lone word there would be a string.
            _ if text.starts_with(char::is_alphabetic) && text.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                format!("{{+{text}}}")
            }
            _ => format!("{{{text}}}"),
        }
    }

    pub(super) fn last_index(&mut self, array: NodeId, level: Level) -> String {
        match *self.at(array) {
            Kind::Deref(_, inner) if level < level::STRING && !self.has_braces(array) => {
                self.expression(inner, level::ARROW) + "->$#*"
            }
            _ => format!("$#{}", self.after_sigil(array)),
        }
    }
}
