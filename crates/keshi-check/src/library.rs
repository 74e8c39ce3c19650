//! Finding and reading the modules that a file uses.

use crate::files::{self, File};
use crate::module::{Module, path_of};
use crate::program::Program;
use crate::vocabulary::Vocabulary;
use crate::{Options, infer, reading};
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Shared by all threads. Each module here is as it reads when it is the first of its cycle to be loaded, so findings
/// do not depend on which thread got to it.
pub struct Library {
    pub options: Options,
    /// An editor's buffers, which hide the files of the same paths.
    pub buffers: HashMap<PathBuf, Arc<File>>,
    pub vocabulary: Arc<Vocabulary>,
    modules: Mutex<HashMap<PathBuf, Loaded>>,
    /// The prototypes of the subs that are there before any module is loaded.
    built_in: OnceLock<HashMap<String, Option<String>>>,
}

/// A module, and the other modules of its cycle.
type Loaded = (Arc<Module>, Vec<PathBuf>);

/// The modules that one file has asked for. An edit to that file alone leaves them good for it.
pub type Asked = HashMap<PathBuf, Arc<Module>>;

/// Loads modules on behalf of one file that is being checked.
pub struct Loader<'a> {
    pub library: &'a Library,
    pub asked: Asked,
    /// What is being read, outermost first.
    open: Vec<PathBuf>,
    /// How many modules are being read.
    depth: usize,
    /// Modules that lead back to one that is open, each with the place of that in `open`.
    in_cycles: Vec<(PathBuf, Arc<Module>, usize)>,
    /// The outermost open module that the one being read has led back to.
    reached: usize,
}

pub enum Found {
    At(PathBuf),
    Embedded(&'static [u8]),
}

impl Library {
    pub fn new(options: Options) -> Library {
        let (buffers, vocabulary, modules, built_in) = Default::default();
        Library { options, buffers, vocabulary, modules, built_in }
    }

    fn modules(&self) -> MutexGuard<'_, HashMap<PathBuf, Loaded>> {
        self.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn built_in(&self, full: &str) -> Option<&Option<String>> {
        let subs = || self.options.native.and_then(|native| native("")).into_iter().flat_map(|it| it.subs).collect();
        self.built_in.get_or_init(subs).get(full)
    }

    /// Where a path such as `Foo/Bar.pm` leads.
    pub fn find(&self, name: &str, nearby: &[PathBuf]) -> Option<Found> {
        let has_buffer = self.buffers.keys().any(|path| path.ends_with(name));
        let exists = |path: &PathBuf| path.is_file() || has_buffer && self.buffers.contains_key(&files::identity(path));
        let among = |directories: &[PathBuf]| {
            directories.iter().map(|it| it.join(name)).find(exists).map(|path| Found::At(files::identity(&path)))
        };
        let embedded = || self.options.embedded.iter().find(|file| file.0 == name).map(|file| Found::Embedded(file.1));
        among(&self.options.first_directories(nearby))
            .or_else(embedded)
            .or_else(|| among(&self.options.library_directories))
            .or_else(|| crate::search::beside_makefile(name, nearby).map(|it| Found::At(files::identity(&it))))
    }

    pub fn read(&self, path: &Path) -> Result<Arc<File>, String> {
        self.buffers.get(path).cloned().map_or_else(|| files::read(path), Ok)
    }

    /// The modules that have changed on disk, or that would now find one which they lacked.
    pub fn outdated(&self) -> HashSet<PathBuf> {
        let modules = self.modules();
        let outdated = modules.values().map(|loaded| &loaded.0).filter(|module| self.is_outdated(module));
        outdated.map(|module| module.file.path.clone()).collect()
    }

    pub fn is_outdated(&self, module: &Module) -> bool {
        module.file.has_changed_on_disk() || module.absent.iter().any(|it| self.find(it, &module.directories).is_some())
    }

    /// Drops these modules and all that were read with their help, and adds those to the set.
    pub fn forget(&self, paths: &mut HashSet<PathBuf>) {
        let mut modules = self.modules();
        loop {
            let count = modules.len();
            modules.retain(|path, (module, cycle)| {
                let mut helpers = module.used.iter().map(|used| &used.file.path).chain(&*cycle).chain([path]);
                let is_stale = helpers.any(|helper| paths.contains(helper));
                if is_stale {
                    paths.extend(cycle.iter().chain([path]).cloned());
                }
                !is_stale
            });
            if modules.len() == count {
                return;
            }
        }
    }

    fn add_native_half(&self, module: &mut Module) {
        let file = module.file.clone();
        let own = module
            .packages
            .iter()
            .find(|(name, part)| (file.is_embedded || part.is_native) && file.path.ends_with(path_of(name)));
        let Some(package) = own.map(|own| own.0.clone()) else { return };
        // A release from CPAN of a standard module brings its own C.
        let is_standard = file.is_embedded
            || self.options.library_directories.iter().any(|it| file.path.starts_with(files::identity(it)));
        match self.options.native.filter(|_| is_standard).and_then(|native| native(&package)) {
            Some(native) => native.add_to(module, &package),
            None => crate::native::open_packages_of_shared_object(module, &package),
        }
    }
}

impl<'a> Loader<'a> {
    pub fn new(library: &'a Library, open: Option<&File>) -> Loader<'a> {
        let open = Vec::from_iter(open.map(|file| file.path.clone()));
        Loader { library, asked: Asked::default(), open, depth: 0, in_cycles: Vec::new(), reached: usize::MAX }
    }

    /// The module at a path such as `Foo/Bar.pm`, unless it cannot be found or is still being read.
    pub fn load(&mut self, name: &str, nearby: &[PathBuf]) -> Option<Arc<Module>> {
        match self.library.find(name, nearby)? {
            Found::At(path) => self.load_file(&path),
            Found::Embedded(text) => self.load_with(Path::new(name), || Some(Arc::new(File::embedded(name, text)))),
        }
    }

    pub fn load_file(&mut self, path: &Path) -> Option<Arc<Module>> {
        let library = self.library;
        self.load_with(path, || library.read(path).ok())
    }

    fn load_with(&mut self, path: &Path, file: impl FnOnce() -> Option<Arc<File>>) -> Option<Arc<Module>> {
        if let Some(position) = self.open.iter().position(|open| open == path) {
            self.reached = self.reached.min(position);
            return None;
        }
        if let Some(module) = self.asked.get(path).filter(|_| self.depth == 0) {
            return Some(module.clone());
        }
        let module = self.known(path).or_else(|| Some(self.read(&file()?)))?;
        if self.depth == 0 {
            self.asked.insert(path.into(), module.clone());
        }
        Some(module)
    }

    fn known(&mut self, path: &Path) -> Option<Arc<Module>> {
        if let Some((_, module, reached)) = self.in_cycles.iter().find(|member| member.0 == path) {
            self.reached = self.reached.min(*reached);
            return Some(module.clone());
        }
        let modules = self.library.modules();
        let (module, cycle) = modules.get(path)?;
        (!cycle.iter().any(|member| self.open.contains(member))).then(|| module.clone())
    }

    fn read(&mut self, file: &Arc<File>) -> Arc<Module> {
        let (outer, first_member) = (std::mem::replace(&mut self.reached, usize::MAX), self.in_cycles.len());
        self.open.push(file.path.clone());
        self.depth += 1;
        let reading = reading::read(file, self);
        self.depth -= 1;
        self.open.pop();
        let mut module = infer::infer(&reading, infer::Goal::Summaries).added_to(reading.program.own);
        self.library.add_native_half(&mut module);
        let module = Arc::new(module);
        if self.reached < self.open.len() {
            self.in_cycles[first_member..].iter_mut().for_each(|member| member.2 = self.reached);
            self.in_cycles.push((file.path.clone(), module.clone(), self.reached));
            self.reached = self.reached.min(outer);
        } else {
            let cycle = self.in_cycles.drain(first_member..).map(|member| member.0).collect();
            self.library.modules().insert(file.path.clone(), (module.clone(), cycle));
            self.reached = outer;
        }
        module
    }

    /// Adds what the file loads at run time, the parents of all its classes, and the rest of any package that it only
    /// adds to or names. None of these matter to the parser.
    pub fn add_required(&mut self, program: &mut Program) {
        let own = &program.own;
        // A script that names a class without loading it is at fault.
        let named = own.named_classes.iter().filter(|_| !own.is_script);
        let returned = own.used.iter().flat_map(|module| &module.returned_classes);
        let packages = own.packages.keys().chain(named.chain(returned).filter(|name| !program.has_file_of(name)));
        let mut wanted = own.required.clone();
        wanted.extend(
            packages.filter(|name| *name != "main").map(|name| path_of(name)).filter(|it| !own.file.path.ends_with(it)),
        );
        wanted.sort();

        (self.open, self.in_cycles) = Default::default();
        let mut tried = HashSet::default();
        loop {
            for name in wanted.drain(..).filter(|name| tried.insert(name.clone())) {
                let (module, own) = (self.load(&name, &program.own.directories), &mut program.own);
                if module.is_none() && own.required.contains(&name) {
                    own.lacks_modules = true;
                    own.loads_anything |= !name.ends_with(".pm");
                    if self.library.find(&name, &own.directories).is_none() {
                        own.absent.push(name);
                    }
                }
                module.into_iter().for_each(|module| program.add(&module));
            }
            let parents =
                program.modules().flat_map(|module| module.packages.values()).flat_map(|package| &package.parents);
            let unread = parents.filter(|parent| !crate::classes::is_implied(parent) && !program.has_file_of(parent));
            wanted.extend(unread.map(|parent| path_of(parent)).filter(|path| !tried.contains(path)));
            if wanted.is_empty() {
                return;
            }
            wanted.sort();
        }
    }
}
