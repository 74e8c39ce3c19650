//! What code says about packages, read from its shape alone: parents, exports, and subs that are made at run time.

use crate::classes::{self, Declaring};
use crate::exports;
use crate::files::{File, Place};
use crate::module::{Module, SubEntry, UnknownImports, split_name};
use keshi_syntax::tree::*;
use keshi_syntax::usage::operands;

/// Strings longer than this are prose or data.
const LONGEST_NAME_LIST: usize = 400;

pub fn string(sub: &Sub, node: NodeId) -> Option<String> {
    match sub.kind(sub.unwrapped(node)) {
        Kind::String(text) => Some(text.to_unicode()),
        Kind::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Where a node is. The parser gives each word of a `qw` the span of all of them.
pub fn span_of(file: &File, sub: &Sub, node: NodeId) -> Span {
    let span = sub.node(node).span;
    let word = file.slice(span).starts_with(b"qw").then(|| string(sub, node)).flatten();
    word.and_then(|word| file.find_word(Span { start: span.start + 2, ..span }, &word)).unwrap_or(span)
}

/// The items of nested lists, in order.
pub fn flattened(sub: &Sub, nodes: &[NodeId]) -> Vec<NodeId> {
    nodes
        .iter()
        .flat_map(|&node| if let Kind::List(items) = sub.kind(node) { flattened(sub, items) } else { vec![node] })
        .collect()
}

/// The literal strings of a list, and whether that is all of it.
pub fn strings(sub: &Sub, nodes: &[NodeId]) -> (Vec<String>, bool) {
    let items = flattened(sub, nodes);
    let strings: Vec<String> = items.iter().filter_map(|&item| string(sub, item)).collect();
    let is_complete = strings.len() == items.len();
    (strings, is_complete)
}

/// The same for one item that is a string or an array of them.
pub fn one_or_more(sub: &Sub, node: NodeId) -> (Vec<String>, bool) {
    if let Kind::AnonymousArray(items) = sub.kind(node) { strings(sub, items) } else { strings(sub, &[node]) }
}

/// As [`Nodes::global_name`], but it looks through parentheses and `local`.
pub fn global(sub: &Sub, node: NodeId, wanted: Sigil) -> Option<&str> {
    let node = sub.unwrapped(node);
    match *sub.kind(node) {
        Kind::Local(inner) => global(sub, inner, wanted),
        _ => sub.global_name(node, wanted),
    }
}

/// The literal parts of a string that is built up, with a NUL for each of the others.
pub fn text_of(sub: &Sub, node: NodeId) -> String {
    let (mut text, mut waiting) = (String::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        match sub.kind(node) {
            Kind::String(part) => text += &part.to_unicode(),
            Kind::Interpolation(_) | Kind::Binary(BinaryOp::Concat, ..) | Kind::List(_) => {
                waiting.extend(operands(sub, node).into_iter().rev())
            }
            _ => text.push('\0'),
        }
    }
    text
}

/// Whether a file ends with the true value that `require` wants.
pub fn ends_as_library(unit: &Sub) -> bool {
    let Kind::Block(statements) = unit.kind(unit.body) else { return false };
    statements.iter().rev().find_map(|statement| statement.node).is_some_and(|last| string(unit, last).is_some())
}

/// When the code of a sub runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    AtLoad,
    WhenCalled,
}

struct Scanner<'a> {
    module: &'a mut Module,
    sub: &'a Sub,
    package: &'a str,
    /// The code runs when the file is loaded.
    is_setup: bool,
}

/// Notes the facts in a sub and the anonymous subs inside it.
pub fn scan(module: &mut Module, sub: &Sub, runs: Runs) {
    let mut waiting = vec![(sub.body, &*sub.site.package)];
    for node in sub.our_declarations.iter().map(|&id| sub.node(NodeId(id))) {
        if let Kind::Global(sigil, symbol) = node.kind {
            module.ours.entry(format!("{}{}", sigil.character(), sub.symbol(symbol).name)).or_insert(node.span);
        }
    }
    let mut scanner = Scanner { module, sub, package: &sub.site.package, is_setup: runs == Runs::AtLoad };
    while let Some((node, package)) = waiting.pop() {
        if !std::ptr::eq(scanner.package, package) || node == sub.body {
            scanner.module.package(package).is_declared |= package != "main";
        }
        scanner.package = package;
        scanner.node(node);
        match sub.kind(node) {
            Kind::Block(statements) => {
                waiting.extend(statements.iter().rev().filter_map(|it| Some((it.node?, &*it.site.package))))
            }
            Kind::Closure(inner) => scan(scanner.module, inner, Runs::WhenCalled),
            // A key is no sign that a sub of that name is made.
            &Kind::HashElement { hash, key }
                if matches!(sub.kind(key), Kind::String(_))
                    && global(sub, hash, Sigil::Hash).is_none_or(|name| !name.ends_with("::")) =>
            {
                waiting.push((hash, package))
            }
            Kind::MethodCall { invocant, method, arguments } if matches!(sub.kind(*method), Kind::String(_)) => {
                waiting.extend(arguments.iter().chain([invocant]).map(|&child| (child, package)));
            }
            Kind::List(items) | Kind::AnonymousArray(items) | Kind::AnonymousHash(items) => {
                waiting.extend(items.iter().map(|&item| (item, package)))
            }
            _ => waiting.extend(operands(sub, node).into_iter().map(|child| (child, package))),
        }
    }
}

/// The same for the arguments of a `use`, whose own calls say nothing.
pub fn scan_closures(module: &mut Module, block: &Sub) {
    for node in &block.nodes {
        if let Kind::Closure(inner) = &node.kind {
            scan(module, inner, Runs::WhenCalled);
        }
    }
}

impl Scanner<'_> {
    fn open(&mut self) {
        self.module.package(self.package).is_open = true;
    }

    fn installs(&mut self) {
        self.module.installs_subs = true;
        self.open();
    }

    /// The same for a glob's name or code that is computed, whose literal parts may name other packages.
    fn installs_by(&mut self, text: &str) {
        self.installs();
        let words: Vec<&str> = text.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter)).collect();
        let declared = words.windows(2).filter(|pair| pair[0] == "package").map(|pair| pair[1]);
        for package in words.iter().filter_map(|word| Some(word.rsplit_once("::")?.0)).chain(declared) {
            self.module.package(package).is_open = true;
        }
    }

    fn node(&mut self, node: NodeId) {
        let sub = self.sub;
        match sub.kind(node) {
            // These are keys for `overload`, however they get there.
            Kind::String(text) if matches!(text.bytes[..], [b'@' | b'%' | b'$' | b'&' | b'*', b'{', b'}']) => {
                self.module.package(self.package).names_dereference = true
            }
            Kind::String(text) if text.bytes.len() <= LONGEST_NAME_LIST => {
                let text = String::from_utf8_lossy(&text.bytes);
                let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                // A sentence, such as a message that names the sub it is in, makes nothing.
                if !text.contains(' ') || !text.contains([':', '(', '.', ',', '\'']) {
                    for word in words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit())) {
                        if !self.module.words.contains(word) {
                            self.module.words.insert(word.into());
                        }
                    }
                }
            }
            &Kind::Assign { target, value } | &Kind::LogicalAssign(_, target, value) => self.assignment(target, value),
            &Kind::Local(target) if global(sub, target, Sigil::Glob).is_some() => self.assignment(target, target),
            Kind::Builtin(function, arguments) => self.builtin(*function, arguments),
            Kind::Call { callee, arguments } if let Some(name) = global(sub, *callee, Sigil::Code) => {
                self.call(name, arguments.as_deref().unwrap_or_default());
            }
            Kind::MethodCall { invocant, method, arguments } => self.method_call(*invocant, *method, arguments),
            &Kind::EvalString { code, .. } => self.evaluation(code),
            // Whatever gets the reference can add to the table.
            &Kind::Reference(table)
                if let Some(full) = global(sub, table, Sigil::Array).or(global(sub, table, Sigil::Hash))
                    && let (package, name) = split_name(full)
                    && exports::is_table(name) =>
            {
                self.module.package(package).exports.open(name)
            }
            _ => {}
        }
    }

    fn assignment(&mut self, target: NodeId, value: NodeId) {
        let sub = self.sub;
        let mut target = sub.unwrapped(target);
        let is_local = matches!(sub.kind(target), Kind::Local(_));
        if let Kind::Local(inner) = *sub.kind(target) {
            target = sub.unwrapped(inner);
        }
        match *sub.kind(target) {
            Kind::Global(Sigil::Glob, symbol) => {
                self.glob_assignment(&sub.symbol(symbol).name, target, sub.unwrapped(value))
            }
            Kind::Deref(Sigil::Glob, name) => match string(sub, name) {
                Some(name) if name.contains("::") => self.glob_assignment(name.trim_start_matches('*'), target, value),
                _ => self.installs_by(&text_of(sub, name)),
            },
            Kind::Global(Sigil::Array, _) if is_local && global(sub, target, Sigil::Array) == Some("main::INC") => {}
            Kind::Global(Sigil::Array | Sigil::Hash, symbol) => self.addition(&sub.symbol(symbol).name, &[value]),
            Kind::ArrayElement { array, .. } => self.array_change(array, &[value]),
            Kind::Deref(Sigil::Array, _) => self.array_change(target, &[value]),
            Kind::HashElement { hash, .. }
                if global(sub, hash, Sigil::Hash).is_some_and(|name| name.ends_with("::")) =>
            {
                self.installs()
            }
            Kind::HashElement { hash, .. } if let Some(full) = global(sub, hash, Sigil::Hash) => {
                self.addition(full, &[hash])
            }
            Kind::List(ref items) => items.iter().for_each(|&item| self.assignment(item, item)),
            _ => {}
        }
    }

    fn glob_assignment(&mut self, full: &str, target: NodeId, value: NodeId) {
        let (sub, (package, name)) = (self.sub, split_name(full));
        let prototype = match sub.kind(value) {
            Kind::Closure(code) => code.prototype.as_deref().map(String::from),
            Kind::Builtin(Builtin::SubConstant | Builtin::SubSettled, _) => Some(String::new()),
            &Kind::Reference(code) => global(sub, code, Sigil::Code).and_then(|original| self.prototype_of(original)),
            _ => global(sub, value, Sigil::Glob).and_then(|original| self.prototype_of(original)),
        };
        let is_exporter = match *sub.kind(value) {
            Kind::Reference(code) => global(sub, code, Sigil::Code) == Some("Exporter::import"),
            _ => false,
        };
        let place = Some(Place { file: self.module.file.clone(), span: sub.node(target).span });
        let original = is_exporter.then(|| "Exporter::import".into());
        self.module.add_sub(full, SubEntry { prototype, original, place, ..SubEntry::default() });
        let package = self.module.package(package);
        package.variables.extend(['$', '@', '%'].map(|sigil| format!("{sigil}{name}")));
        package.has_unknown_parents |= name == "ISA";
        if exports::is_table(name) {
            package.exports.open(name);
        }
    }

    fn prototype_of(&self, full: &str) -> Option<String> {
        let (package, name) = split_name(full);
        self.module.packages.get(package)?.subs.get(name)?.prototype.clone()
    }

    fn array_change(&mut self, array: NodeId, values: &[NodeId]) {
        match *self.sub.kind(array) {
            Kind::Global(_, symbol) => self.addition(&self.sub.symbol(symbol).name, values),
            Kind::Deref(_, name) if text_of(self.sub, name).contains("ISA") => {
                self.module.installs_subs = true;
                self.module.packages.values_mut().for_each(|package| package.has_unknown_parents = true);
            }
            Kind::Deref(_, name) if let Kind::HashElement { hash, .. } = *self.sub.kind(name) => {
                global(self.sub, hash, Sigil::Hash).into_iter().for_each(|full| self.addition(full, &[hash]))
            }
            Kind::Deref(_, name) if text_of(self.sub, name).contains("EXPORT") => {
                self.module.package(self.package).exports.open("EXPORT")
            }
            _ => {}
        }
    }

    /// Values are stored in a package's array or hash.
    fn addition(&mut self, full: &str, values: &[NodeId]) {
        match split_name(full) {
            ("main", "INC") => self.module.changes_search = true,
            (package, "ISA") => {
                let ((names, is_complete), package) = (strings(self.sub, values), self.module.package(package));
                package.parents.extend(names);
                package.has_unknown_parents |= !is_complete;
            }
            (package, table) if exports::is_table(table) => {
                self.module.package(package).exports.add(table, self.sub, values)
            }
            _ => {}
        }
    }

    fn declaring(&mut self) -> Declaring<'_> {
        Declaring { module: self.module, sub: self.sub, package: self.package, is_setup: self.is_setup }
    }

    fn evaluation(&mut self, code: NodeId) {
        let text = text_of(self.sub, code);
        let has = |word| crate::files::word_in(text.as_bytes(), word).is_some();
        if text.trim_start().starts_with('\0') || has("sub") || has("ISA") || text.contains('*') {
            self.installs_by(&text);
        } else if has("use") || has("import") {
            self.open();
        }
        self.module.loads_anything |= has("require") && text.contains('\0');
        self.module.lacks_modules |= has("require") || has("use");
        if text.contains("EXPORT") {
            self.module.package(self.package).exports.open("EXPORT");
        }
        self.module.evaluates_anything |= text.trim() == "\0";
    }

    fn builtin(&mut self, function: Builtin, arguments: &[NodeId]) {
        match (function, arguments) {
            (Builtin::Push | Builtin::Unshift | Builtin::Splice, [array, values @ ..]) => {
                self.array_change(*array, values)
            }
            (Builtin::Require | Builtin::DoFile, &[path]) => match string(self.sub, path) {
                Some(path) => self.module.required.push(path),
                None => self.module.loads_anything = true,
            },
            (Builtin::Bless, _) => self.module.package(self.package).is_class = true,
            (Builtin::Defined | Builtin::Exists, &[code]) if let Some(name) = global(self.sub, code, Sigil::Code) => {
                self.module.words.insert(split_name(name).1.into());
            }
            _ => {}
        }
    }

    fn call(&mut self, full: &str, arguments: &[NodeId]) {
        let (package, name) = split_name(full);
        let original =
            self.module.packages.get(package).and_then(|package| package.subs.get(name)?.original.as_deref());
        let builder = original.and_then(classes::Builder::of);
        let is_declaration = builder.is_some();
        match name {
            "load" | "bootstrap" | "bootstrap_inherit" if package.ends_with("Loader") => {
                return self.module.package(self.package).is_native = true;
            }
            "export_tags" => self.module.package(self.package).exports.open("EXPORT"),
            "export_ok_tags" => self.module.package(self.package).exports.open("EXPORT_OK"),
            _ if let Some(builder) = builder => self.declaring().call(builder, name, arguments),
            _ if self.is_setup => self.module.package(self.package).setup_calls.push(full.into()),
            _ => {}
        }
        // As in `Readonly our @EXPORT => ...`.
        for argument in flattened(self.sub, arguments) {
            let array = if let Kind::Reference(inner) = *self.sub.kind(argument) { inner } else { argument };
            if self.sub.our_declarations.contains(&array.0) {
                self.array_change(array, &[array]);
            }
        }
        if !is_declaration
            && arguments.iter().any(|&argument| string(self.sub, argument).as_deref() == Some(self.package))
            && self.is_setup
        {
            self.open();
        }
    }

    fn method_call(&mut self, invocant: NodeId, method: NodeId, arguments: &[NodeId]) {
        let (class, method) = (string(self.sub, invocant), string(self.sub, method).unwrap_or_default());
        let package = self.package;
        let is_own = |name: Option<String>| name.as_deref() == Some(package);
        self.module.named_classes.extend(class.clone());
        self.module.changes_search |= class.as_deref() == Some("lib");
        if is_own(class.clone()) && self.declaring().method_call(&method, arguments) {
            return;
        }
        match &*method {
            "bootstrap" | "XSLoader::load" | "DynaLoader::bootstrap" => {
                self.module.package(self.package).is_native = true
            }
            "import" | "export_to_level" | "export" if class.is_some() || self.is_setup => {
                self.module.package(self.package).unknown_imports = UnknownImports::FromUnread
            }
            "meta" if is_own(class.clone()) => {}
            "add_method" | "add_attribute" | "apply_roles_to_package" => self.installs(),
            "apply_roles_to_object" | "with_roles" => self.module.installs_subs = true,
            _ if !self.is_setup => {
                let is_passed = class.is_some() && arguments.iter().any(|&argument| is_own(string(self.sub, argument)));
                self.module.handed_over.extend(is_passed.then(|| package.into()));
            }
            // As in `__PACKAGE__->mk_accessors(...)`, unless the method is a plain one of its own.
            _ if is_own(class.clone()) || arguments.iter().any(|&argument| is_own(string(self.sub, argument))) => {
                self.module.package(self.package).setup_calls.push(format!("{}::{method}", class.unwrap_or_default()));
            }
            _ => {}
        }
    }
}
