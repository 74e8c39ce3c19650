//! Lexical scopes, captures, and the resolution of names to lexicals and globs.
//!
//! Invariant: each word points at its innermost binding for each sigil, and each binding at the one that it hides.

use super::switch::Topicalizer;
use super::*;
use crate::host::{LexicalExport, SubInfo};
use foldhash::HashMap;

/// A sub whose end has not been reached.
pub(super) struct Function {
    pub kind: SubKind,
    pub site: Rc<Site>,
    pub start: Mark,
    pub nodes: Vec<Node>,
    pub variables: Vec<Variable>,
    pub symbols: Vec<Symbol>,
    /// Each glob's index, and the epoch in which it was last mentioned for a second time.
    known_symbols: HashMap<(Word, bool), (SymbolIndex, u32, bool)>,
    captures: HashMap<VariableId, VariableIndex>,
    /// Barewords that nothing has given a meaning yet, and whether `use strict` forbids each.
    pub barewords: Vec<(NodeId, bool)>,
    /// The nodes that `our` has made, in order.
    pub our_declarations: Vec<u32>,
    /// Calls of subs that had not been declared: the full name, and the offset.
    pub early_calls: Vec<(Word, u32)>,
    /// Its own full name, if it has a prototype.
    pub prototyped_name: Option<Word>,
    pub late_warnings: Vec<super::late::LateWarning>,
    /// Where it uses `@_` although it has a signature.
    pub argument_uses: Vec<NodeId>,
    /// Each `sub () { $x }` in it.
    pub variable_subs: Vec<NodeId>,
    /// How many `eval` blocks are open.
    pub eval_depth: u32,
    /// In a method, `$self` and the fields in use, by number.
    pub invocant: Option<VariableIndex>,
    pub fields: Vec<(u32, VariableIndex)>,
    pub topicalizers: Vec<Topicalizer>,
    pub has_signature: bool,
    /// How many names were bound when it began.
    outer_bindings: usize,
    /// Runs once at most, so a variable that it captures does stay shared.
    pub is_phase_block: bool,
    /// Sees the variables of the running sub around it, so they stay shared too.
    pub is_format: bool,
    statement_line: u32,
}

impl Function {
    pub fn new(kind: SubKind, site: Rc<Site>, start: Mark) -> Function {
        Function {
            kind,
            site,
            start,
            nodes: Vec::new(),
            variables: Vec::new(),
            symbols: Vec::new(),
            known_symbols: HashMap::default(),
            captures: HashMap::default(),
            barewords: Vec::new(),
            our_declarations: Vec::new(),
            early_calls: Vec::new(),
            prototyped_name: None,
            late_warnings: Vec::new(),
            argument_uses: Vec::new(),
            eval_depth: 0,
            variable_subs: Vec::new(),
            invocant: None,
            fields: Vec::new(),
            topicalizers: Vec::new(),
            has_signature: false,
            outer_bindings: 0,
            is_phase_block: false,
            is_format: false,
            statement_line: u32::MAX,
        }
    }

    fn add_variable(&mut self, id: VariableId, name: Name, sigil: Sigil, origin: Origin) -> VariableIndex {
        self.variables.push(Variable { id, name, sigil, origin, captured_early: false });
        VariableIndex(self.variables.len() as u32 - 1)
    }
}

/// What the end of a block undoes.
#[derive(Clone)]
pub(super) struct Scope {
    first_binding: usize,
    first_pending: usize,
    /// The first variable declared in this block or inside it.
    pub first_variable: u32,
    pub package: Word,
    /// The minor version of the `use VERSION` in force.
    pub version: Option<u32>,
    pub is_class: bool,
    /// Whether this block opened the class, and so must close it.
    pub owns_class: bool,
    pub has_saved_pragmas: bool,
}

impl Scope {
    pub fn outermost(package: Word) -> Scope {
        Scope {
            first_binding: 0,
            first_pending: 0,
            first_variable: 0,
            package,
            version: None,
            is_class: false,
            owns_class: false,
            // The host restores them around a whole file.
            has_saved_pragmas: true,
        }
    }
}

#[derive(Clone)]
pub(super) struct Binding {
    word: Word,
    sigil: Sigil,
    hidden: u32,
    pub target: Target,
    /// Of a lexical sub.
    pub prototype: Option<Rc<str>>,
}

#[derive(Clone)]
pub(super) enum Target {
    /// `depth` counts subs from one, the unit. Zero is the code around an `eval`.
    Lexical {
        id: VariableId,
        depth: usize,
        index: VariableIndex,
    },
    Our {
        package: Word,
    },
    Export(Rc<LexicalExport>),
    Field {
        number: u32,
        depth: usize,
        class: Word,
    },
}

/// Whether a name can earn the warning that it is used only once.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mention {
    MayBeTypo,
    Deliberate,
}

impl Parser<'_> {
    pub(super) fn bind_outer_names(&mut self, variables: &[Name], scope: Option<&EvalScope>) {
        let split = |parser: &mut Self, name: &str| {
            let sigil = name.bytes().next().and_then(Sigil::from_byte)?;
            Some((sigil, parser.words.intern(&name[1..])))
        };
        for name in variables {
            let id = self.new_variable_id();
            if let Some((sigil, word)) = split(self, name) {
                let prototype = scope.and_then(|scope| scope.prototypes.iter().find(|(sub, _)| sub == name));
                let target = Target::Lexical { id, depth: 0, index: VariableIndex(0) };
                self.bind(sigil, word, target, prototype.map(|(_, prototype)| prototype.clone()));
            }
        }
        for (name, package) in scope.iter().flat_map(|scope| &scope.ours) {
            if let Some((sigil, word)) = split(self, name) {
                let package = self.words.intern(package);
                self.bind(sigil, word, Target::Our { package }, None);
            }
        }
        for export in scope.iter().flat_map(|scope| &scope.exports) {
            self.bind_export(export.clone());
        }
        self.introduce();
        self.scope.first_binding = self.bindings.len();
        if let Some(scope) = scope {
            (self.scope.version, self.function.has_signature) = (scope.version, scope.has_signature);
        }
    }

    pub(super) fn bind_export(&mut self, export: Rc<LexicalExport>) {
        let word = self.words.intern(&export.name);
        self.bind(export.sigil, word, Target::Export(export), None);
    }

    pub(super) fn bind(&mut self, sigil: Sigil, word: Word, target: Target, prototype: Option<Rc<str>>) {
        if self.outline.is_some() {
            self.outline_declaration(sigil, word, &target);
        }
        self.pending.push(Binding { word, sigil, hidden: 0, target, prototype });
    }

    /// Makes the declarations so far visible.
    pub(super) fn introduce(&mut self) {
        if self.pending.len() == self.scope.first_pending {
            return;
        }
        for mut binding in self.pending.drain(self.scope.first_pending..) {
            let innermost = &mut self.words[binding.word].bindings[binding.sigil as usize];
            binding.hidden = std::mem::replace(innermost, self.bindings.len() as u32 + 1);
            self.bindings.push(binding);
        }
    }

    /// Runs a rule in a new block scope.
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let inner = Scope {
            first_binding: self.bindings.len(),
            first_pending: self.pending.len(),
            first_variable: self.variable_count,
            owns_class: false,
            has_saved_pragmas: false,
            ..self.scope.clone()
        };
        let (outer, site) = (std::mem::replace(&mut self.scope, inner), self.site.clone());
        let start = self.last_token.1;
        let result = self.nested(rule)?;
        if self.outline.is_some() {
            self.outline_scope(start);
        }
        if self.scope.has_saved_pragmas {
            self.check_encoding();
        }
        self.close_class()?;
        let inner = std::mem::replace(&mut self.scope, outer);
        self.pending.truncate(inner.first_pending);
        self.unbind_from(inner.first_binding);
        if !Rc::ptr_eq(&site, &self.site) {
            let (file, package, pragmas) = (self.site.file.clone(), site.package.clone(), site.pragmas.clone());
            self.site = if file == site.file { site } else { Rc::new(Site { file, package, pragmas }) };
            self.epoch += 1;
        }
        if inner.has_saved_pragmas {
            // Freeing `%^H` can run code that removes subs.
            self.host.restore_pragmas()?;
            self.epoch += 1;
        }
        Ok(result)
    }

    #[inline]
    pub(super) fn unbind_from(&mut self, first: usize) {
        for binding in self.bindings.drain(first..).rev() {
            self.words[binding.word].bindings[binding.sigil as usize] = binding.hidden;
        }
    }

    pub(super) fn open_function(&mut self, kind: SubKind, start: Mark) {
        self.function.statement_line = self.statement_line;
        let inner = Function {
            outer_bindings: self.bindings.len(),
            nodes: Vec::with_capacity(32),
            ..Function::new(kind, self.site.clone(), start)
        };
        self.outer_functions.push(std::mem::replace(&mut self.function, inner));
    }

    pub(super) fn close_function(&mut self, body: NodeId) -> Sub {
        self.report_late();
        let outer = self.outer_functions.pop().expect("each sub is opened before it is closed");
        let function = std::mem::replace(&mut self.function, outer);
        self.statement_line = if function.kind == SubKind::Block { self.function.statement_line } else { u32::MAX };
        self.seal(function, body)
    }

    pub(super) fn seal(&mut self, mut function: Function, body: NodeId) -> Sub {
        // Most trees are kept until the program ends.
        if function.kind != SubKind::Unit {
            for node in &mut function.nodes {
                if let Kind::Block(statements) = &mut node.kind {
                    statements.shrink_to_fit();
                }
            }
        }
        if function.kind != SubKind::Unit || self.kind != SourceKind::Eval {
            function.nodes.shrink_to_fit();
            function.variables.shrink_to_fit();
            function.symbols.shrink_to_fit();
        }
        Sub {
            kind: function.kind,
            name: None,
            placed_name: None,
            package: function.site.package.clone(),
            prototype: None,
            attributes: Vec::new(),
            is_lvalue: false,
            is_method: false,
            signature: None,
            body,
            nodes: function.nodes,
            variables: function.variables,
            symbols: function.symbols,
            our_declarations: function.our_declarations,
            site: function.site,
            line: function.start.line,
            last_line: self.line(),
            usages: Default::default(),
            span: self.span_from(function.start),
        }
    }

    pub(super) fn function_depth(&self) -> usize {
        self.outer_functions.len() + 1
    }

    fn function_at(&mut self, depth: usize) -> &mut Function {
        self.outer_functions.get_mut(depth - 1).unwrap_or(&mut self.function)
    }

    /// The open subs, innermost first.
    pub(super) fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.function).chain(self.outer_functions.iter().rev())
    }

    fn new_variable_id(&mut self) -> VariableId {
        self.variable_count += 1;
        VariableId(self.variable_count - 1)
    }

    pub(super) fn spelled(&self, sigil: Sigil, word: Word) -> Name {
        let name = &self.words[word].name;
        let mut spelled = String::with_capacity(name.len() + 1);
        spelled.push(sigil.character());
        spelled.push_str(name);
        spelled.into()
    }

    /// A lexical that no code can name.
    pub(super) fn hidden_variable(&mut self, sigil: Sigil) -> VariableIndex {
        let id = self.new_variable_id();
        self.function.add_variable(id, format!("{}(hidden)", sigil.character()).into(), sigil, Origin::My)
    }

    pub(super) fn declare_lexical(&mut self, sigil: Sigil, word: Word, origin: Origin) -> VariableIndex {
        self.check_masking(sigil, word, if origin == Origin::State { "state" } else { "my" });
        let (id, name) = (self.new_variable_id(), self.spelled(sigil, word));
        let index = self.function.add_variable(id, name, sigil, origin);
        self.bind(sigil, word, Target::Lexical { id, depth: self.function_depth(), index }, None);
        index
    }

    pub(super) fn declare_our(&mut self, sigil: Sigil, word: Word) {
        self.check_masking(sigil, word, "our");
        self.bind(sigil, word, Target::Our { package: self.scope.package }, None);
    }

    pub(super) fn check_masking(&mut self, sigil: Sigil, word: Word, declarator: &str) {
        // Only the latest few are searched, which keeps a huge `my (...)` linear.
        let mut recent = self.pending[self.scope.first_pending..].iter().rev().take(64);
        let pending = recent.find(|binding| binding.word == word && binding.sigil == sigil);
        let Some(earlier) = pending.or(self.binding(sigil, word)) else { return };
        let is_pending = pending.is_some();
        let is_same_scope = is_pending || self.words[word].bindings[sigil as usize] as usize > self.scope.first_binding;
        let name = self.spelled(sigil, word);
        let noun = if sigil == Sigil::Code { "subroutine" } else { "variable" };
        match earlier.target {
            Target::Our { package } if declarator == "our" && package != self.scope.package => {}
            Target::Our { .. }
                if !is_pending
                    && self.words[word].bindings[sigil as usize] as usize <= self.function.outer_bindings => {}
            Target::Our { .. } if declarator == "our" => {
                self.warn(Category::Shadow, &format!("\"our\" {noun} {name} redeclared"));
                if !is_same_scope {
                    self.warn_note(Category::Shadow, "\t(Did you mean \"local\" instead of \"our\"?)\n");
                }
            }
            Target::Field { .. } if declarator != "field" => {}
            Target::Lexical { index, .. } if Some(index) == self.function.invocant && &*name == "$self" => {}
            _ if is_same_scope => {
                let place = if is_pending { "statement" } else { "scope" };
                let message = format!("\"{declarator}\" {noun} {name} masks earlier declaration in same {place}");
                self.warn(Category::Shadow, &message);
            }
            _ => {}
        }
    }

    pub(super) fn binding(&self, sigil: Sigil, word: Word) -> Option<&Binding> {
        self.bindings.get((self.words[word].bindings[sigil as usize] as usize).wrapping_sub(1))
    }

    pub(super) fn binding_mut(&mut self, sigil: Sigil, word: Word) -> Option<&mut Binding> {
        self.bindings.get_mut((self.words[word].bindings[sigil as usize] as usize).wrapping_sub(1))
    }

    /// The node for a variable, or for a sub without calling it.
    pub(super) fn resolve(&mut self, sigil: Sigil, word: Word, mark: Mark) -> Parse {
        let is_new_our = |binding: &&Binding| {
            binding.word == word
                && binding.sigil == sigil
                && sigil != Sigil::Code
                && matches!(binding.target, Target::Our { .. })
        };
        let binding = self.binding(sigil, word).or_else(|| self.pending.iter().rev().take(64).find(is_new_our));
        let kind = match binding.map(|binding| binding.target.clone()) {
            // `use English` makes `*ARG` another name for `*_`, whose array only a mention of `@_` fills.
            None if sigil == Sigil::Array && &*self.words[word].name == "ARG" && self.is_topic(word) => {
                return Ok(self.arguments_array(mark));
            }
            None if sigil == Sigil::Array && word == Word::UNDERSCORE => {
                let array = self.arguments_array(mark);
                return Ok(self.note_argument_use(array));
            }
            None => {
                let errors = self.error_count;
                self.check_strict_variable(sigil, word, mark);
                // A refused name must not become a variable of its package.
                let word = if self.error_count > errors {
                    self.words.intern(&format!("<none>::{}", self.name(word)))
                } else {
                    word
                };
                return Ok(self.global(sigil, word, mark));
            }
            Some(Target::Our { package }) => {
                let full = self.qualify_in(package, word);
                Kind::Global(sigil, self.symbol(sigil, full, Mention::Deliberate, mark))
            }
            Some(Target::Export(export)) => {
                let name = format!("{}::{}", self.site.package, export.name).into();
                self.function.symbols.push(Symbol { name, glob: export.glob.clone() });
                Kind::Global(sigil, SymbolIndex(self.function.symbols.len() as u32 - 1))
            }
            Some(target) => match self.reach(sigil, word, &target, Origin::Captured) {
                Some(index) => {
                    if self.outline.is_some() {
                        self.outline_mention(&target, mark);
                    }
                    Kind::Lexical(index)
                }
                None => {
                    let name = self.spelled(sigil, word);
                    let message = match target {
                        Target::Field { class, .. } if self.functions().any(|function| function.invocant.is_some()) => {
                            let (owner, user) = (self.name(class), &self.site.package);
                            format!("Field {name} of \"{owner}\" is not accessible in a method of \"{user}\"")
                        }
                        _ => format!("Field {name} is not accessible outside a method"),
                    };
                    return self.fatal(&message);
                }
            },
        };
        Ok(self.node(kind, mark))
    }

    fn is_topic(&mut self, word: Word) -> bool {
        let full = self.qualify(word);
        self.host.is_topic(&self.words[full].name)
    }

    /// This sub's index for a lexical or a field, captured through the subs in between as need be.
    fn reach(&mut self, sigil: Sigil, word: Word, target: &Target, origin: Origin) -> Option<VariableIndex> {
        let (id, depth, index) = match *target {
            Target::Lexical { id, depth, index } => (id, depth, index),
            Target::Field { number, depth, class } if class == self.scope.package => {
                let depth =
                    (depth + 1..=self.function_depth()).rfind(|&depth| self.function_at(depth).invocant.is_some())?;
                let known = self.function_at(depth).fields.iter().find(|field| field.0 == number).map(|field| field.1);
                let index = known.unwrap_or_else(|| {
                    let (id, name) = (self.new_variable_id(), self.spelled(sigil, word));
                    let method = self.function_at(depth);
                    let index = method.add_variable(id, name, sigil, Origin::My);
                    method.fields.push((number, index));
                    index
                });
                (self.function_at(depth).variables[index.0 as usize].id, depth, index)
            }
            _ => return None,
        };
        if depth == self.function_depth() {
            return Some(index);
        }
        let mut name = None;
        for level in (depth + 1..=self.function_depth()).rev() {
            let function = self.function_at(level);
            if let Some(known) = function.captures.get(&id) {
                let variable = &mut function.variables[known.0 as usize];
                if variable.origin == Origin::Captured || origin == Origin::VisibleToEval {
                    break;
                }
                variable.origin = origin;
            } else {
                let name = name.get_or_insert_with(|| self.spelled(sigil, word)).clone();
                let function = self.function_at(level);
                let added = function.add_variable(id, name, sigil, origin);
                function.captures.insert(id, added);
            }
            let function = self.function_at(level);
            if function.kind == SubKind::Named {
                let is_quiet = function.is_phase_block || function.is_format || origin != Origin::Captured;
                if depth > 0 {
                    self.capture_early(depth, index, is_quiet);
                }
                if sigil == Sigil::Code {
                    self.define_early(id);
                }
                break;
            }
        }
        self.function.captures.get(&id).copied()
    }

    /// The object of the innermost method.
    pub(super) fn reach_invocant(&mut self) -> Option<VariableIndex> {
        let depth = (1..=self.function_depth()).rfind(|&depth| self.function_at(depth).invocant.is_some())?;
        let method = self.function_at(depth);
        let index = method.invocant?;
        let (id, word) = (method.variables[index.0 as usize].id, self.words.intern("self"));
        self.reach(Sigil::Scalar, word, &Target::Lexical { id, depth, index }, Origin::Captured)
    }

    fn capture_early(&mut self, depth: usize, index: VariableIndex, is_quiet: bool) {
        let owner = self.function_at(depth);
        let variable = &mut owner.variables[index.0 as usize];
        variable.captured_early = true;
        let problem = match owner.kind {
            _ if is_quiet || owner.is_phase_block => return,
            SubKind::Named if variable.origin == Origin::My => "will not stay shared",
            SubKind::Anonymous => "is not available",
            _ => return,
        };
        let noun = if variable.sigil == Sigil::Code { "Subroutine" } else { "Variable" };
        let message = format!("{noun} \"{}\" {problem}", variable.name);
        self.warn(Category::Closure, &message);
    }

    /// Everything that a string `eval` here could name.
    pub(super) fn eval_scope(&mut self) -> Rc<EvalScope> {
        let mut scope = EvalScope {
            version: self.scope.version,
            has_signature: self.is_in_signatured_sub(),
            ..EvalScope::default()
        };
        for position in (0..self.bindings.len()).rev() {
            let Binding { word, sigil, target, prototype, .. } = self.bindings[position].clone();
            if self.words[word].bindings[sigil as usize] as usize != position + 1 {
                continue;
            }
            match target {
                Target::Our { package } => scope.ours.push((self.spelled(sigil, word), self.name(package))),
                Target::Export(export) => scope.exports.push(export),
                _ => {
                    scope.lexicals.extend(self.reach(sigil, word, &target, Origin::VisibleToEval));
                    scope.prototypes.extend(prototype.map(|prototype| (self.spelled(sigil, word), prototype)));
                }
            }
        }
        Rc::new(scope)
    }

    pub(super) fn check_strict_variable(&mut self, sigil: Sigil, word: Word, mark: Mark) {
        let entry = &self.words[word];
        if !self.has_hint(hint::STRICT_VARS)
            || matches!(sigil, Sigil::Code | Sigil::Glob)
            || entry.is_qualified
            || is_always_in_main(&entry.name)
            || !self.is_utf8() && !entry.name.is_ascii()
            || sigil == Sigil::Scalar && matches!(&*entry.name, "a" | "b")
        {
            return;
        }
        let full = self.qualify(word);
        if !self.host.is_imported(&self.words[full].name, sigil) {
            let (name, full) = (self.spelled(sigil, word), self.name(full));
            let has_sub = self.host.find_sub(&full).is_some();
            if self.host.has_variable(&full, Sigil::Glob) {
                self.warn_by_default(Category::Misc, &format!("Variable \"{name}\" is not imported"));
                if has_sub {
                    self.warn_note(Category::Misc, &format!("\t(Did you mean &{} instead?)\n", &name[1..]));
                }
            }
            let message = format!(
                "Global symbol \"{name}\" requires explicit package name (did you forget to declare \"my {name}\"?)"
            );
            let line = self.mention_line(mark);
            self.error_at(&message, line);
        }
    }

    /// Perl looks a `$name` or `@name` up only when it has found the next token.
    fn mention_line(&mut self, mark: Mark) -> u32 {
        let start = self.last_token.0;
        let is_late = self.input.base + start as u32 == mark.offset
            && matches!(self.byte(start), b'$' | b'@')
            && self.byte(start + 1) != b'#';
        if is_late && self.outer_inputs.is_empty() { self.line() } else { mark.line }
    }

    /// The name with its package.
    pub(super) fn qualify(&mut self, word: Word) -> Word {
        self.qualify_in(self.scope.package, word)
    }

    pub(super) fn qualify_in(&mut self, package: Word, word: Word) -> Word {
        let entry = &self.words[word];
        if let Some((known, full)) = entry.qualified
            && known == package
        {
            return full;
        }
        let full = if entry.is_qualified {
            let mut name = entry.name.strip_prefix("::").unwrap_or(&entry.name);
            while let Some(rest) =
                name.strip_prefix("main::").filter(|rest| rest.contains("::") && !rest.starts_with("::"))
            {
                name = rest;
            }
            match name {
                "" => "main::".to_string(),
                _ if name.contains("::") => name.to_string(),
                _ => ["main::", name].concat(),
            }
        } else {
            let package = if is_always_in_main(&entry.name) { Word::MAIN } else { package };
            [&self.words[package].name, "::", &entry.name].concat()
        };
        let full = self.words.intern(&full);
        self.words[word].qualified = Some((package, full));
        full
    }

    pub(super) fn global(&mut self, sigil: Sigil, word: Word, mark: Mark) -> NodeId {
        let full = self.qualify(word);
        let mention = if sigil == Sigil::Code { Mention::Deliberate } else { Mention::MayBeTypo };
        let symbol = self.symbol(sigil, full, mention, mark);
        self.node(Kind::Global(sigil, symbol), mark)
    }

    /// The host hears of a glob's first two mentions in each sub and epoch, which is enough to find typos.
    pub(super) fn symbol(&mut self, sigil: Sigil, full: Word, mention: Mention, mark: Mark) -> SymbolIndex {
        // Hashes are kept apart because the mention of one, such as `%!`, can load a module.
        let key = (full, sigil == Sigil::Hash);
        let known = self.function.known_symbols.get(&key).copied().filter(|known| known.1 == self.epoch);
        if let Some((index, _, true)) = known {
            return index;
        }
        let name = self.name(full);
        let may_be_typo = mention == Mention::MayBeTypo && self.kind == SourceKind::Program;
        let line = if may_be_typo { self.mention_line(mark) } else { mark.line };
        let glob = self.host.glob(&name, sigil, may_be_typo, Place { site: &self.site, line });
        let index = known.map(|known| known.0).unwrap_or_else(|| {
            self.function.symbols.push(Symbol { name, glob });
            SymbolIndex(self.function.symbols.len() as u32 - 1)
        });
        self.function.known_symbols.insert(key, (index, self.epoch, known.is_some()));
        index
    }

    /// The sub that a call by this name would reach, if it has been declared.
    pub(super) fn find_sub(&mut self, word: Word) -> Option<SubInfo> {
        let package = match self.binding(Sigil::Code, word) {
            None => self.scope.package,
            Some(Binding { target: Target::Our { package }, .. }) => *package,
            Some(Binding { target: Target::Export(export), .. }) => return Some(export.info.clone()),
            Some(binding) => {
                return Some(SubInfo { prototype: binding.prototype.clone(), is_defined: true, ..SubInfo::default() });
            }
        };
        let full = self.qualify_in(package, word);
        self.host.find_sub(&self.words[full].name)
    }
}

pub(super) fn is_always_in_main(name: &str) -> bool {
    matches!(name, "_" | "ENV" | "INC" | "ARGV" | "ARGVOUT" | "SIG" | "STDIN" | "STDOUT" | "STDERR")
        || name.chars().next().is_none_or(|first| first != '_' && !unicode_ident::is_xid_start(first))
}
