//! Renaming a sub. The workspace is taken to hold all the code that uses it, and every mention of its name there must
//! be known to be of this sub or of another.

use super::index::{Occurrence, Role, Symbol};
use super::{Analysis, IsCancelled, Refusal, Workspace};
use crate::facts::{string, text_of};
use crate::files::{File, Place, word_in};
use crate::module::split_name;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::*;
use std::rc::Rc;

/// Class builders and exporters call subs whose names they make with these.
const DERIVED_PREFIXES: [&str; 4] = ["_build_", "_trigger_", "_generate_", "_expand_"];

/// A file without any of these calls no sub by a name that it computes.
const COMPUTING_SIGNS: [&str; 5] = ["->$", "can", "&{", "&$", "eval"];

struct Renaming<'a> {
    full: &'a str,
    package: &'a str,
    old: &'a str,
    new: &'a str,
    /// The file that defines it.
    home: Rc<Analysis>,
    is_class: bool,
}

/// Whether a name could come from a string that has a NUL for each part that is computed.
fn could_spell(pattern: &str, name: &str) -> bool {
    let pattern = pattern.rsplit("::").next().unwrap_or_default();
    match (pattern.split_once('\0'), pattern.rsplit_once('\0')) {
        (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
        _ => pattern == name,
    }
}

impl Workspace {
    pub(super) fn rename_sub(
        &mut self,
        from: &Analysis,
        full: &str,
        new: &str,
        is_cancelled: IsCancelled,
    ) -> Result<Vec<Place>, Refusal> {
        let (package, old) = split_name(full);
        let refuse = |reason: &str| Err(Refusal::Because(format!("{full} can't be renamed: {reason}")));
        let entries: Vec<_> = from.reading.program.definitions(full).collect();
        let Some(place) =
            entries.first().filter(|it| entries.len() == 1 && it.is_plain).and_then(|it| it.place.as_ref())
        else {
            return refuse("it is not a plain sub with one definition");
        };
        // Perl and modules call subs with names in capitals, such as `DESTROY` and `TO_JSON`.
        let is_special = |name: &str| {
            !name.contains(char::is_lowercase)
                || matches!(name, "import" | "unimport" | "isa" | "can")
                || DERIVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        if is_special(old) || is_special(new) || keshi_syntax::is_keyword(new) {
            return refuse("one of the names has a meaning of its own");
        }
        if place.file.is_embedded {
            return refuse("it is part of Keshi");
        }
        let home = self.analysis(&place.file.path).map_err(Refusal::Because)?;
        let (program, (paths, is_complete)) = (&home.reading.program, self.paths());
        let is_inside = self.roots().iter().any(|root| place.file.path.starts_with(root));
        if !paths.contains(&place.file.path) || !is_inside && !program.own.is_script || !is_complete {
            return refuse("the workspace does not show all the code that may use it");
        }
        let is_class = program.ancestry(package).0.iter().any(|it| *it != package && *it != "Exporter")
            || program.parts(package).any(|part| part.is_class || part.is_role || part.subs.contains_key("new"))
            || program.own.named_classes.contains(package);
        let mut outside = program.modules().filter(|module| is_class && !paths.contains(&module.file.path));
        let calls_it = |file: &File| crate::files::words_in(&file.text, old).any(|at| file.text[..at].ends_with(b"->"));
        if let Some(module) = outside.find(|module| calls_it(&module.file)) {
            return refuse(&format!("{} may call it", module.file.name));
        }

        let renaming = Renaming { full, package, old, new, home: home.clone(), is_class };
        for class in program.ancestry(package).0.into_iter().skip(1).filter(|_| is_class) {
            let files = program.parts_with_modules(class).map(|(module, _)| &module.file);
            for file in files.filter(|file| !file.is_embedded && !paths.contains(&file.path)) {
                let parent = self.analysis(&file.path).map_err(Refusal::Because)?;
                renaming.check_computed_calls(&parent)?;
            }
        }
        let may_matter = |file: &File| {
            let computes =
                || COMPUTING_SIGNS.iter().any(|sign| memchr::memmem::find(&file.text, sign.as_bytes()).is_some());
            file.has_word(old) || file.has_word(new) || computes()
        };
        let mut places = Vec::new();
        self.each_file(may_matter, is_cancelled, |this, path| {
            let analysis = this.analysis(path).map_err(Refusal::Because)?;
            let spans = renaming.spans_in(&analysis)?;
            // The parser has no place for some names, such as those in a here-document that is indented.
            if analysis.file().has_word(old) {
                renaming.check_result(&this.after_edits(&analysis, &spans, new), &analysis)?;
            }
            places.extend(spans.into_iter().map(|span| analysis.place(span)));
            Ok(())
        })?;
        Ok(places)
    }
}

impl Renaming<'_> {
    /// Whether a file can be part of the same program as the sub.
    fn is_reached_from(&self, analysis: &Analysis) -> bool {
        let (program, home) = (&analysis.reading.program, &self.home.reading.program);
        program.has_file(&home.own.file.path)
            || home.has_file(&program.own.file.path)
            || if home.own.is_script {
                home.own.loads_anything && program.own.is_library
            } else {
                self.package != "main" || program.own.is_library || program.own.loads_anything
            }
    }

    fn is_related(&self, analysis: &Analysis, class: &str) -> bool {
        let related = |it: &Analysis| it.reading.program.are_related(class, self.package);
        // A role and a parent of the same class meet there.
        let program = &analysis.reading.program;
        let meet = |own: &String| [class, self.package].iter().all(|it| program.ancestry(own).0.contains(it));
        related(analysis) || related(&self.home) || program.own.packages.keys().any(meet)
    }

    fn spans_in(&self, analysis: &Analysis) -> Result<Vec<Span>, Refusal> {
        let (file, mut spans) = (analysis.file(), Vec::new());
        if !self.is_reached_from(analysis) {
            return Ok(spans);
        }
        if file.has_word(self.old) {
            analysis.check_understood([self.old, self.new])?;
        }
        self.check_computed_calls(analysis)?;
        for Occurrence { span, symbol, role, .. } in
            analysis.occurrences().iter().filter(|it| file.slice(it.span) == self.old.as_bytes())
        {
            let reason = match (symbol, role) {
                (Symbol::Method(_), _) | (Symbol::Sub(_), Role::Method(false)) if self.is_class => {
                    "this may or may not call it"
                }
                (Symbol::Sub(full), Role::Definition) if full == self.full && file.path != self.home.file().path => {
                    "it is defined here too"
                }
                (Symbol::Sub(full), _) if full == self.full => {
                    spans.push(*span);
                    continue;
                }
                (Symbol::Sub(full), _) if self.is_related(analysis, split_name(full).0) => {
                    "a related class has a method of the same name"
                }
                (Symbol::Sub(full), _) if analysis.reading.program.entry(full).is_none() => {
                    "it is not known which sub this is"
                }
                _ => continue,
            };
            return Err(analysis.refusal(*span, reason));
        }
        self.check_strings(analysis, &spans)?;
        self.check_new_name(analysis, &spans).map(|()| spans)
    }

    fn check_strings(&self, analysis: &Analysis, renamed: &[Span]) -> Result<(), Refusal> {
        let known = analysis.occurrences();
        for sub in analysis.reading.all_subs() {
            let keys = sub
                .nodes
                .iter()
                .filter_map(|it| if let Kind::HashElement { hash, key } = it.kind { Some((hash, key)) } else { None });
            let keys: Vec<NodeId> = keys
                .filter(|it| sub.global_name(it.0, Sigil::Hash).is_none_or(|name| !name.ends_with("::")))
                .map(|it| it.1)
                .collect();
            for (id, node) in (0..).zip(&sub.nodes) {
                let is_inside = |span: Span| {
                    node.span.start <= span.start
                        && span.end <= node.span.end
                        && analysis.file().slice(span) == self.old.as_bytes()
                };
                let names_it = match &node.kind {
                    Kind::String(text) => {
                        could_spell(text.to_unicode().trim_start_matches(['&', '*']), self.old)
                            && !keys.contains(&NodeId(id))
                            && !renamed.iter().any(|&span| is_inside(span))
                            && !known
                                .iter()
                                .any(|it| is_inside(it.span) && matches!(it.symbol, Symbol::Sub(_) | Symbol::Method(_)))
                    }
                    &Kind::EvalString { code, .. } => word_in(text_of(sub, code).as_bytes(), self.old).is_some(),
                    _ => false,
                };
                if names_it {
                    return Err(analysis.refusal(node.span, "this string may be used as its name"));
                }
            }
        }
        Ok(())
    }

    fn check_computed_calls(&self, analysis: &Analysis) -> Result<(), Refusal> {
        let own = &analysis.reading.program.own;
        let has_it = own
            .packages
            .iter()
            .any(|(package, it)| package == self.package && it.is_declared || it.subs.contains_key(self.old));
        let may_be_computed =
            |sub: &Sub, name: NodeId| string(sub, name).is_none() && could_spell(&text_of(sub, name), self.old);
        let may_receive =
            |method: &Node| match analysis.observed().receivers.get(&method.span.start).filter(|it| it.is_certain) {
                Some(receiver) => self.is_related(analysis, &receiver.class),
                None => self.is_class,
            };
        for sub in analysis.reading.all_subs() {
            let blocks = sub
                .nodes
                .iter()
                .filter_map(|it| if let Kind::Block(statements) = &it.kind { Some(statements) } else { None });
            let is_strict = blocks.flatten().all(|statement| statement.site.pragmas.has(hint::STRICT_REFS));
            let is_threat = |node: &&Node| match &node.kind {
                Kind::MethodCall { method, arguments, .. } => {
                    let is_code = || analysis.observed().code_methods.contains(&sub.node(*method).span.start);
                    let asks = string(sub, *method).as_deref() == Some("can")
                        && arguments.iter().any(|&it| may_be_computed(sub, it));
                    (asks || may_be_computed(sub, *method) && !is_code()) && may_receive(sub.node(*method))
                }
                &Kind::Deref(Sigil::Code | Sigil::Glob, name) => {
                    let text = text_of(sub, name);
                    let is_named = text.contains(|letter| letter != '\0');
                    may_be_computed(sub, name)
                        && (is_named && text.contains("::") || (is_named || !is_strict) && has_it)
                }
                &Kind::EvalString { code, .. } => {
                    let text = text_of(sub, code);
                    has_it
                        && text.contains('\0')
                        && !["require ", "use "].iter().any(|start| text.trim_start().starts_with(start))
                }
                _ => false,
            };
            if let Some(node) = sub.nodes.iter().find(is_threat) {
                return Err(analysis.refusal(node.span, "this may call it by a name that is computed"));
            }
        }
        Ok(())
    }

    fn check_new_name(&self, analysis: &Analysis, renamed: &[Span]) -> Result<(), Refusal> {
        let (program, outline) = (&analysis.reading.program, &analysis.reading.outline);
        let has_new = |package: &str| {
            let has_old = program.origin(&format!("{package}::{}", self.old)) == self.full;
            has_old && program.entry(&format!("{package}::{}", self.new)).is_some()
                || self.is_related(analysis, package) && program.find_method(package, self.new, 0).is_some()
        };
        let is_hidden =
            |span: &Span| outline.visible_at(span.start).any(|it| it.name.strip_prefix('&') == Some(self.new));
        if program.own.packages.keys().any(|package| has_new(package)) || renamed.iter().any(is_hidden) {
            return Err(Refusal::Because(format!(
                "{}: there is a sub called {} already",
                analysis.file().name,
                self.new
            )));
        }
        Ok(())
    }

    fn check_result(&self, changed: &Analysis, original: &Analysis) -> Result<(), Refusal> {
        let count = |analysis: &Analysis| {
            let is_call = |sub: &Sub, node: &Node| match node.kind {
                Kind::Global(Sigil::Code, symbol) => split_name(&sub.symbol(symbol).name).1 == self.old,
                Kind::MethodCall { method, .. } => string(sub, method).is_some_and(|it| could_spell(&it, self.old)),
                _ => false,
            };
            analysis
                .reading
                .all_subs()
                .map(|sub| sub.nodes.iter().filter(|node| is_call(sub, node)).count())
                .sum::<usize>()
        };
        let shape = |analysis: &Analysis| {
            let nodes = analysis.reading.all_subs().flat_map(|sub| &sub.nodes);
            (Vec::from_iter(nodes.map(|node| std::mem::discriminant(&node.kind))), analysis.reading.errors.len())
        };
        if shape(changed) != shape(original) {
            return Err(
                original.refusal(Span::default(), "with the new name, this file would be parsed in another way")
            );
        }
        let is_other_call = |it: &&Occurrence| {
            changed.file().slice(it.span) == self.old.as_bytes()
                && matches!((&it.symbol, it.role), (Symbol::Sub(_) | Symbol::Method(_), Role::Use | Role::Method(_)))
        };
        if self.is_reached_from(original) && count(changed) > changed.occurrences().iter().filter(is_other_call).count()
        {
            return Err(original.refusal(Span::default(), "this file calls it in a place that can't be found"));
        }
        Ok(())
    }
}
