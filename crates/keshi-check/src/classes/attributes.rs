//! `has`: the methods that it makes, and what they return.

use super::Declaring;
use crate::facts::{flattened, string, strings};
use crate::module::{Accessor, SubEntry};
use crate::types::Setter;
use keshi_syntax::tree::{Kind, NodeId, Nodes};

/// Options that make no method, and leave the constructor's arguments alone.
const QUIET_OPTIONS: &str = "is isa does default lazy required weak_ref coerce trigger documentation init_arg \
    builder auto_deref initializer moosify definition_context";

impl Declaring<'_> {
    /// The names in the first argument, each with its node.
    fn names(&mut self, first: Option<&NodeId>) -> Vec<(String, NodeId)> {
        let items = match first.map(|&first| (first, self.sub.kind(first))) {
            Some((_, Kind::AnonymousArray(items))) => flattened(self.sub, items),
            other => Vec::from_iter(other.map(|other| other.0)),
        };
        let names: Vec<_> = items.iter().filter_map(|&item| Some((string(self.sub, item)?, item))).collect();
        if names.len() < items.len() {
            self.open();
        }
        names
    }

    /// A name and a default, as Mojo::Base takes them.
    pub(super) fn plain_attribute(&mut self, arguments: &[NodeId]) {
        let arguments = flattened(self.sub, arguments);
        for (name, node) in self.names(arguments.first()) {
            let accessor = arguments.get(1).and_then(|&default| self.default_of(default, Setter::GivesInvocant));
            let summary = Some(crate::infer::accessor(self.place(node), None, Setter::GivesInvocant));
            self.add_method(&name, node, SubEntry { accessor, summary, ..SubEntry::default() });
            self.module.package(self.package).arguments.push(name);
        }
    }

    fn default_of(&self, node: NodeId, setter: Setter) -> Option<Accessor> {
        let Kind::Closure(default) = self.sub.kind(node) else { return None };
        Some(Accessor::Default(default.span.start, setter))
    }

    /// The options with their values. A type such as `ArrayRef[Str]` has a prototype that no source shows, so it has
    /// been parsed as taking the options after it.
    fn options(&mut self, arguments: &[NodeId]) -> Vec<(String, NodeId)> {
        let (mut options, mut waiting) = (Vec::new(), Vec::from_iter(arguments.iter().rev().copied()));
        while let Some(key) = waiting.pop() {
            let (Some(option), Some(value)) = (string(self.sub, key), waiting.pop()) else {
                self.open();
                break;
            };
            if let Kind::Call { callee, arguments: Some(arguments) } = self.sub.kind(value)
                && !self
                    .module
                    .file
                    .text
                    .get(self.sub.node(*callee).span.end as usize..)
                    .unwrap_or_default()
                    .trim_ascii_start()
                    .starts_with(b"(")
            {
                waiting.extend(flattened(self.sub, arguments).into_iter().skip(1).rev());
            }
            options.push((option, value));
        }
        options
    }

    pub(super) fn attribute(&mut self, arguments: &[NodeId]) {
        let arguments = flattened(self.sub, arguments);
        let options = self.options(arguments.get(1..).unwrap_or_default());
        for (name, node) in self.names(arguments.first()) {
            let reader = self.reader(&name, node, &options);
            options
                .iter()
                .for_each(|(option, value)| self.option(name.trim_start_matches('+'), node, &reader, option, *value));
        }
    }

    /// Makes the method that gives the value, and returns its name.
    fn reader(&mut self, written: &str, node: NodeId, options: &[(String, NodeId)]) -> String {
        let (sub, name) = (self.sub, written.trim_start_matches('+'));
        let option = |wanted: &str| options.iter().rfind(|option| option.0 == wanted).map(|option| option.1);
        let text = |wanted: &str| option(wanted).and_then(|value| string(sub, value));

        let package = self.module.package(self.package);
        match option("init_arg").map(|value| sub.kind(value)) {
            None => package.arguments.push(name.into()),
            Some(Kind::String(argument)) => package.arguments.push(argument.to_unicode()),
            Some(Kind::Builtin(..)) => {}
            Some(_) => package.has_unknown_arguments = true,
        }

        let declared = option("isa").or(option("does")).and_then(|constraint| self.constraint(constraint));
        let is = text("is").unwrap_or_default();
        // Nothing says that what a writer or a coercion stores is like the default.
        let is_steady = matches!(&*is, "ro" | "lazy") && ["coerce", "writer"].iter().all(|it| option(it).is_none());
        let accessor = match (option("default").or(option("builder")), text("builder")) {
            _ if declared.is_some() || !is_steady && option("lazy_build").is_none() => None,
            (_, Some(builder)) if builder != "1" => Some(Accessor::Builder(builder)),
            (Some(default), None) => self.default_of(default, Setter::GivesValue),
            (_, builder) if builder.is_some() || is == "lazy" || option("lazy_build").is_some() => {
                Some(Accessor::Builder(format!("_build_{name}")))
            }
            _ => None,
        };
        let builder = match text("builder") {
            Some(builder) if builder != "1" => Some((builder, option("builder").unwrap_or(node))),
            named if named.is_some() || is == "lazy" && option("builder").or(option("default")).is_none() => {
                Some((format!("_build_{name}"), node))
            }
            _ => None,
        };
        let builder = builder.map(|(builder, node)| (builder, self.place(node)));
        self.module.package(self.package).builders.extend(builder);

        let own_name = text("reader").or(text("accessor"));
        if own_name.is_none() && (is == "bare" || option("is").is_none() && written != name && declared.is_none()) {
            return name.into();
        }
        let reader = own_name.unwrap_or_else(|| name.into());
        // With `auto_deref`, a list is the elements.
        let summary = crate::infer::accessor(self.place(node), declared, Setter::GivesValue);
        let entry = SubEntry { accessor, summary: Some(summary), ..SubEntry::default() };
        self.add_method(&reader, node, if option("auto_deref").is_some() { SubEntry::default() } else { entry });
        reader
    }

    /// Makes the other methods that an option asks for.
    fn option(&mut self, name: &str, node: NodeId, reader: &str, option: &str, value: NodeId) {
        let sub = self.sub;
        let derived = |prefix: &str| match name.starts_with('_') {
            true => format!("_{prefix}{name}"),
            false => format!("{prefix}_{name}"),
        };
        let (methods, node) = match (option, sub.kind(value)) {
            ("is", _) if string(sub, value).as_deref() == Some("rwp") => (vec![format!("_set_{name}")], node),
            ("predicate", Kind::Integer(_)) => (vec![derived("has")], node),
            ("clearer", Kind::Integer(_)) => (vec![derived("clear")], node),
            ("builder", Kind::Closure(_)) => (vec![format!("_build_{name}")], node),
            ("lazy_build", _) => (vec![derived("has"), derived("clear")], node),
            ("reader" | "writer" | "accessor" | "predicate" | "clearer", Kind::String(text)) => {
                (Vec::from_iter(Some(text.to_unicode()).filter(|method| method != reader)), value)
            }
            ("handles", _) => return self.delegate(reader, value),
            // The traits that Moose brings only say what `handles` may name.
            ("traits", Kind::AnonymousArray(items))
                if let (traits, true) = strings(sub, items)
                    && traits.iter().all(|it| {
                        ["Array", "Hash", "Counter", "Bool", "String", "Number", "Code"].contains(&&**it)
                    }) =>
            {
                return;
            }
            _ if QUIET_OPTIONS.split_whitespace().any(|quiet| quiet == option) => return,
            _ => return self.open(),
        };
        methods.iter().for_each(|method| self.add_method(method, node, SubEntry::default()));
    }

    /// `handles`, with a list of methods or a hash of their names here and there.
    fn delegate(&mut self, reader: &str, value: NodeId) {
        let (items, step) = match self.sub.kind(value) {
            Kind::AnonymousArray(items) => (flattened(self.sub, items), 1),
            Kind::AnonymousHash(items) => (flattened(self.sub, items), 2),
            _ => return self.open(),
        };
        for part in items.chunks(step) {
            let Some(name) = string(self.sub, part[0]) else { return self.open() };
            let method = part.last().and_then(|&target| string(self.sub, target));
            let accessor = method.map(|method| Accessor::Delegate { reader: reader.into(), method });
            self.add_method(&name, part[0], SubEntry { accessor, ..SubEntry::default() });
        }
    }
}
