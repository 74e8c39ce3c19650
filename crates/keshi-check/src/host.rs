//! The parser's host. It runs nothing, and answers from what has been read so far.

use crate::facts::{self, Runs};
use crate::library::Loader;
use crate::module::{Module, SubEntry, UnknownImports, split_name};
use crate::program::Program;
use crate::report::Finding;
use crate::search;
use foldhash::{HashMap, HashSet};
use keshi_syntax::host::*;
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::tree::{Builtin, Kind, Name, Node, Opaque, Sigil, Span, Sub, Text};
use std::rc::Rc;

/// A file with more errors than this is not Perl.
const MOST_ERRORS: usize = 1000;

/// Each statement that is left out may have been read to the end of the file.
const MOST_SKIPPED: usize = 100;

/// The full names of words that turned out to be subs, with the prototypes that let the code parse.
pub type Guesses = HashMap<String, Option<String>>;

pub struct ParseError {
    pub message: String,
    pub span: Span,
    pub package: Name,
    /// The statement that was left out for it.
    pub skipped: Option<Span>,
}

pub struct Reader<'a, 'l> {
    pub loader: &'a mut Loader<'l>,
    pub guesses: &'a Guesses,
    pub program: Program,
    pub pragmas: Rc<Pragmas>,
    /// Named subs, formats, phase blocks and the code of fields.
    pub definitions: Vec<Rc<Sub>>,
    pub errors: Vec<ParseError>,
    /// Packages, each with a module whose subs it may have imported without naming them.
    pub suppliers: Vec<(String, String)>,
    /// Imported subs whose prototypes are not known.
    pub guessed: HashSet<String>,
    /// The full names of the words that were not known to be subs, or whose prototypes were not.
    pub unresolved: HashSet<String>,
    pub findings: Vec<Finding>,
    pub changes_patterns: bool,
    pub kept_features: Vec<&'static str>,
    skipped_count: usize,
    saved: Vec<Rc<Pragmas>>,
    package: Name,
    /// Those of all its classes, each at the number that the parser knows it by.
    pub fields: Vec<Field>,
    /// Those that have been named, any of which may be a handle.
    globs: HashSet<String>,
}

impl<'a, 'l> Reader<'a, 'l> {
    pub fn new(mut module: Module, loader: &'a mut Loader<'l>, guesses: &'a Guesses) -> Reader<'a, 'l> {
        module.package("main").is_declared = !module.file.is_module();
        module.directories = search::near(&module.file);
        if search::switches(&module.file)
            .any(|switch| switch.split(['I', 'i']).next().is_some_and(|it| it.contains(['a', 'F'])))
        {
            module.package("main").variables.insert("@F".into());
        }
        let (pragmas, definitions, errors, suppliers, guessed, unresolved, saved) = Default::default();
        let program = Program::new(module);
        Reader {
            loader,
            guesses,
            program,
            pragmas,
            definitions,
            errors,
            suppliers,
            guessed,
            unresolved,
            saved,
            findings: Vec::new(),
            changes_patterns: false,
            kept_features: Vec::new(),
            skipped_count: 0,
            package: "main".into(),
            fields: Vec::new(),
            globs: HashSet::default(),
        }
    }

    pub fn own(&mut self) -> &mut Module {
        &mut self.program.own
    }

    fn keep(&mut self, sub: Rc<Sub>, runs: Runs) {
        facts::scan(self.own(), &sub, runs);
        self.definitions.push(sub);
    }
}

impl Host for Reader<'_, '_> {
    fn glob(&mut self, name: &str, sigil: Sigil, _: bool, place: Place) -> Opaque {
        if sigil == Sigil::Glob {
            self.globs.insert(name.into());
        }
        // `use v5.40` imports these.
        self.own().words.extend(name.strip_prefix("builtin::").map(String::from));
        self.package = place.site.package.clone();
        place.site.pragmas.clone()
    }

    fn find_sub(&mut self, full: &str) -> Option<SubInfo> {
        let info = |prototype: &Option<String>| SubInfo {
            prototype: prototype.as_deref().map(Rc::from),
            is_defined: true,
            // Whether it is one is not kept, so assigning to its call is never reported.
            is_lvalue: true,
            ..SubInfo::default()
        };
        let (package, name) = split_name(full);
        let entry =
            self.program.entry(full).map(|entry| SubInfo { is_imported: entry.was_imported, ..info(&entry.prototype) });
        let entry = entry.or_else(|| self.loader.library.built_in(full).map(info));
        if entry.is_some() && !self.guessed.contains(name) && !self.program.has_unknown_prototype(full) {
            return entry;
        }
        self.unresolved.insert(full.into());
        if let Some(known) = self
            .guesses
            .get(full)
            .map(|guess| SubInfo { is_imported: entry.as_ref().is_some_and(|it| it.is_imported), ..info(guess) })
            .or(entry)
        {
            return Some(known);
        }
        // These two are keywords only where a feature makes them so.
        if keshi_syntax::is_keyword(name) && !matches!(name, "any" | "all") {
            return None;
        }
        let mut suppliers = self.suppliers.iter().filter(|supplier| supplier.0 == package && name != "new");
        if let Some(supplied) = suppliers.find_map(|(_, module)| self.program.entry(&format!("{module}::{name}"))) {
            self.guessed.insert(name.into());
            return Some(info(&supplied.prototype));
        }
        // A name in a package that is partly native.
        let is_native = self.program.parts(package).any(|part| part.is_native)
            && !self.program.own.packages.get(package).is_some_and(|own| own.is_declared);
        (is_native
            && name.starts_with(|first: char| first.is_lowercase() || first == '_')
            && self.program.parts(full).next().is_none())
        .then(|| info(&None))
    }

    fn is_imported(&mut self, full: &str, sigil: Sigil) -> bool {
        let (package, name) = split_name(full);
        self.package = package.into();
        self.program.parts(package).any(|part| {
            part.variables.contains(&format!("{}{name}", sigil.character()))
                || part.unknown_imports == UnknownImports::FromUnread
                || part.unknown_imports == UnknownImports::FromRead
                    && (self.program.is_mentioned_elsewhere(name) || self.program.own.words.contains(name))
        }) || self.suppliers.iter().any(|(_, module)| module == "Env")
    }

    fn has_variable(&mut self, _: &str, _: Sigil) -> bool {
        true
    }

    fn has_handle(&mut self, name: &str) -> bool {
        matches!(name, "main::STDIN" | "main::STDOUT" | "main::STDERR") || self.globs.contains(name)
    }

    fn has_package(&mut self, name: &str) -> bool {
        self.program.parts(name).next().is_some() || name.contains("::") && self.program.entry(name).is_none()
    }

    fn open_package(&mut self, name: &str, _: Option<&str>) {
        // `require Name` comes here too, so it is the tree that says which packages are declared.
        self.own().package(name);
        let file = &self.program.own.file;
        // A file need not be named after its package, as one for each system is not, but it is in that package's directory.
        let path = std::path::PathBuf::from(crate::module::path_of(name));
        let namespace =
            path.parent().filter(|it| name.contains("::") && file.path.parent().is_some_and(|own| own.ends_with(it)));
        if file.path.ends_with(&path) || namespace.is_some() {
            let root = file.path.ancestors().nth(name.split("::").count()).map(std::path::PathBuf::from);
            let directories = &mut self.own().directories;
            directories.extend(root.filter(|root| !directories.contains(root)));
        }
    }

    fn declare_sub(&mut self, declaration: Declaration, _: Place) -> Result<(), Stop> {
        let (prototype, original) = (declaration.prototype.as_deref().map(String::from), Some(declaration.name.into()));
        self.own().announcements.push((declaration.name.into(), declaration.offset));
        if self.program.entry(declaration.name).is_none() {
            self.own().add_sub(declaration.name, SubEntry { prototype, original, ..SubEntry::default() });
        }
        Ok(())
    }

    fn define_sub(&mut self, sub: Rc<Sub>) -> Result<(), Stop> {
        let name = format!("{}::{}", sub.package, sub.name.as_deref().unwrap_or_default());
        // A handler of an attribute can put another sub in its place.
        let entry = SubEntry {
            prototype: sub.prototype.as_deref().map(String::from),
            is_plain: sub.attributes.is_empty(),
            place: Some(crate::files::Place { file: self.program.own.file.clone(), span: sub.span }),
            ..SubEntry::default()
        };
        self.own().add_sub(&name, entry);
        self.guessed.remove(split_name(&name).1);
        self.keep(sub, Runs::WhenCalled);
        Ok(())
    }

    fn define_format(&mut self, format: Rc<Sub>) -> Result<(), Stop> {
        self.keep(format, Runs::WhenCalled);
        Ok(())
    }

    fn define_class(&mut self, class: &Name, event: ClassEvent, _: Place) -> Result<u32, Stop> {
        match event {
            ClassEvent::Open { parent } => {
                let summary = Some(crate::infer::constructor(&self.program.own.file, class));
                self.own().add_sub(&format!("{class}::new"), SubEntry { summary, ..SubEntry::default() });
                let package = self.own().package(class);
                (package.is_class, package.is_declared, package.is_strict) = (true, true, true);
                self.inherit(class, &Vec::from_iter(parent.map(|parent| parent.0.to_string())));
            }
            ClassEvent::Field(field) => {
                self.own().package(class).arguments.extend(field.parameter.as_deref().map(String::from));
                field.default.iter().for_each(|default| self.keep(default.1.clone(), Runs::WhenCalled));
                self.fields.push(field);
            }
            ClassEvent::Adjust(block) => self.keep(block, Runs::WhenCalled),
            ClassEvent::Close => {}
        }
        Ok(self.fields.len() as u32)
    }

    fn phase_block(&mut self, phase: Phase, block: Rc<Sub>, origin: Option<Use>) -> Result<Vec<LexicalExport>, Stop> {
        self.package = block.site.package.clone();
        let may_exit = |node: &Node| match &node.kind {
            Kind::String(text) => text.bytes == b"skip_all",
            kind => matches!(kind, Kind::Builtin(Builtin::Exit, _)),
        };
        if phase == Phase::Begin && block.nodes.iter().any(may_exit) {
            self.own().may_exit_at.get_or_insert(block.span.end);
        }
        match origin {
            Some(origin) => {
                self.own().package(&block.site.package).is_declared |= &*block.site.package != "main";
                self.use_module(&block, &origin);
                facts::scan_closures(self.own(), &block);
                self.definitions.push(block);
            }
            None => {
                let known = self.program.own.required.len();
                self.keep(block.clone(), Runs::AtLoad);
                if phase == Phase::Begin {
                    self.after_begin(&block, known);
                }
            }
        }
        Ok(Vec::new())
    }

    fn pragmas(&mut self) -> Rc<Pragmas> {
        self.pragmas.clone()
    }

    fn set_pragmas(&mut self, pragmas: &Pragmas) {
        self.pragmas = Rc::new(pragmas.clone());
        self.set_features(&self.kept_features.clone(), true);
    }

    fn save_pragmas(&mut self) {
        self.saved.push(self.pragmas.clone());
    }

    fn restore_pragmas(&mut self) -> Result<(), Stop> {
        self.pragmas = self.saved.pop().unwrap_or_default();
        Ok(())
    }

    fn warns_everywhere(&mut self) -> bool {
        false
    }

    fn takes_error(&mut self, message: &Text, span: Span) -> bool {
        self.errors.push(ParseError {
            message: message.to_unicode(),
            span,
            package: self.package.clone(),
            skipped: None,
        });
        self.errors.len() < MOST_ERRORS && self.skipped_count < MOST_SKIPPED
    }

    fn note_skipped(&mut self, span: Span) {
        self.skipped_count += 1;
        self.errors.last_mut().into_iter().for_each(|error| error.skipped = Some(span));
    }

    fn warn(&mut self, _: Text, _: Place) -> Result<(), Stop> {
        Ok(())
    }

    fn character_name(&mut self, _: &str, _: Place) -> Result<Option<Vec<u32>>, Stop> {
        // A digit, so that a string with an unknown character in it may still be a number.
        Ok(Some(vec![b'0'.into()]))
    }
}
