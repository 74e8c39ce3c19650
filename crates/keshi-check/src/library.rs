//! Finding and reading the modules that a file uses.

use crate::files::{self, File};
use crate::module::Module;
use crate::program::Program;
use crate::{Options, infer, reading};
use foldhash::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// Shared by all threads. Each module here is as it reads when it is the first of its cycle to be loaded, so findings
/// do not depend on which thread got to it.
pub struct Library<'a> {
    options: &'a Options,
    modules: Mutex<HashMap<PathBuf, Loaded>>,
}

/// A module, and the other modules of its cycle.
type Loaded = (Arc<Module>, Vec<PathBuf>);

/// Loads modules on behalf of one file that is being checked.
pub struct Loader<'a> {
    library: &'a Library<'a>,
    /// What is being read, outermost first.
    open: Vec<PathBuf>,
    /// Modules that lead back to one that is open, each with the place of that in `open`.
    in_cycles: Vec<(PathBuf, Arc<Module>, usize)>,
    /// The outermost open module that the one being read has led back to.
    reached: usize,
}

impl<'a> Library<'a> {
    pub fn new(options: &'a Options) -> Library<'a> {
        Library { options, modules: Mutex::default() }
    }
}

impl<'a> Loader<'a> {
    pub fn new(library: &'a Library<'a>, open: Option<&File>) -> Loader<'a> {
        Loader {
            library,
            open: Vec::from_iter(open.map(|file| file.path.clone())),
            in_cycles: Vec::new(),
            reached: usize::MAX,
        }
    }

    /// The module at a path such as `Foo/Bar.pm`, unless it cannot be found or is still being read.
    pub fn load(&mut self, name: &str, nearby: &[PathBuf]) -> Option<Arc<Module>> {
        let options = self.library.options;
        let named =
            options.paths.iter().filter(|path| path.extension().is_none_or(|it| it != "pm" && it != "pl" && it != "t"));
        let named: Vec<PathBuf> = named.flat_map(|path| [path.clone(), path.join("lib")]).collect();
        let directories =
            options.include_directories.iter().chain(nearby).chain(&named).chain(&options.library_directories);
        let found = directories.map(|directory| directory.join(name)).find(|path| path.is_file());
        let embedded = options.embedded.and_then(|embedded| embedded(name)).filter(|_| found.is_none());
        let path =
            found.as_ref().and_then(|path| path.canonicalize().ok()).or_else(|| embedded.map(|_| name.into()))?;
        if let Some(position) = self.open.iter().position(|open| *open == path) {
            self.reached = self.reached.min(position);
            return None;
        }
        if let Some((_, module, reached)) = self.in_cycles.iter().find(|member| member.0 == path) {
            self.reached = self.reached.min(*reached);
            return Some(module.clone());
        }
        if let Some((module, cycle)) = self.library.modules.lock().unwrap_or_else(PoisonError::into_inner).get(&path)
            && !cycle.iter().any(|member| self.open.contains(member))
        {
            return Some(module.clone());
        }
        let file = match embedded {
            Some(text) => File::embedded(name.into(), path, text.into()),
            None => files::read(&found?).ok()?,
        };
        Some(self.read(&file))
    }

    fn read(&mut self, file: &Arc<File>) -> Arc<Module> {
        let (outer, first_member) = (std::mem::replace(&mut self.reached, usize::MAX), self.in_cycles.len());
        self.open.push(file.path.clone());
        let reading = reading::read(file, self);
        self.open.pop();
        let module = Arc::new(infer::infer(&reading, infer::Goal::Summaries).added_to(reading.program.own));
        if self.reached < self.open.len() {
            self.in_cycles[first_member..].iter_mut().for_each(|member| member.2 = self.reached);
            self.in_cycles.push((file.path.clone(), module.clone(), self.reached));
            self.reached = self.reached.min(outer);
        } else {
            let cycle = self.in_cycles.drain(first_member..).map(|member| member.0).collect();
            self.library
                .modules
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(file.path.clone(), (module.clone(), cycle));
            self.reached = outer;
        }
        module
    }

    /// Adds what the file loads at run time, the parents of all its classes, and the rest of any package that it only
    /// adds to. None of these matter to the parser.
    pub fn add_required(&mut self, program: &mut Program) {
        let path_of = |package: &String| package.replace("::", "/") + ".pm";
        let mut wanted = program.own.required.clone();
        wanted.extend(
            program
                .own
                .packages
                .keys()
                .filter(|name| *name != "main" && !program.own.file.path.ends_with(path_of(name)))
                .map(path_of),
        );
        wanted.sort();
        let mut tried = foldhash::HashSet::default();
        while !wanted.is_empty() {
            for name in wanted.drain(..).filter(|name| tried.insert(name.clone())) {
                let module = self.load(&name, &program.own.directories);
                program.own.lacks_modules |= module.is_none() && program.own.required.contains(&name);
                program.own.loads_anything |= module.is_none() && !name.ends_with(".pm");
                module.into_iter().for_each(|module| program.add(&module));
            }
            let parents =
                program.modules().flat_map(|module| module.packages.values()).flat_map(|package| &package.parents);
            wanted.extend(
                parents.filter(|parent| !program.is_declared(parent)).map(path_of).filter(|path| !tried.contains(path)),
            );
            wanted.sort();
        }
    }
}
