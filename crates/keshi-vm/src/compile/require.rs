//! `require` and `do FILE`: the search of `@INC`, its hooks, and `%INC`.

use super::{Origin, Purpose};
use crate::base::{Body, Builtin, CallKind, Category, Context, EMBEDDED_DIRECTORY, Result, Unwind, Visit, Vm, as_glob};
use crate::io::normalized;
use crate::symbols::Localized;
use keshi_runtime::{Detail, Scalar, Str, Value};
use keshi_syntax::{Source, SourceKind};
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

/// Where a frozen program may find a file.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    Anywhere,
    /// Among the modules that were packed with it, and then on the disk.
    PackFirst,
    /// Only among those.
    Sealed,
}

#[derive(Clone, Copy, PartialEq)]
enum Medium {
    Disk,
    Pack,
    /// A hook, or the embedded library.
    Other,
}

struct Found {
    /// What `__FILE__` will be.
    file: Str,
    /// What `%INC` records: the path, or the hook.
    entry: Value,
    text: Vec<u8>,
    medium: Medium,
    /// What stopped a hook from giving the whole text.
    failure: Option<Box<Unwind>>,
}

impl Found {
    fn at(file: Str, text: Vec<u8>, medium: Medium) -> Found {
        Found { entry: file.clone().into(), file, text, medium, failure: None }
    }
}

/// Why there is no file.
struct Missing {
    error: io::Error,
    /// The file that exists but cannot be read.
    path: Option<Str>,
    checked: Vec<Str>,
}

pub fn require(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    match &arguments[0] {
        Value::Rich(rich) if matches!(rich.detail, Detail::Version(_)) => require_version(vm, arguments, context),
        number if number.is_number() => require_version(vm, arguments, context),
        name => {
            let name = file_name(vm, name, "require")?;
            vm.require_file(name)
        }
    }
}

fn file_name(vm: &mut Vm, name: &Value, operation: &str) -> Result<Str> {
    let name = if name.is_defined() { vm.to_str(name)? } else { Str::default() };
    if name.is_empty() {
        return Err(vm.error(format!("Missing or undefined argument to {operation}")));
    }
    Ok(Str::from_bytes(name.bytes()))
}

pub fn require_version(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let written = match &arguments[0] {
        Value::Rich(rich) if let Detail::Version(written) = &rich.detail => written.to_string(),
        number => vm.to_text(number)?,
    };
    keshi_syntax::version::refusal(&written, false).map_or(Ok(Value::True), |message| Err(vm.error(message)))
}

pub fn do_file(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let name = file_name(vm, &arguments[0], "do FILE")?;
    let request = if arguments[0].is_reference() || matches!(arguments[0], Value::Glob(_)) {
        arguments[0].clone()
    } else {
        name.clone().into()
    };
    vm.warn_of_nul(&name, "pathname for do")?;
    let found = match vm.search(&name, &request)? {
        Ok(found) => found,
        Err(missing) => {
            let paths = missing.checked.iter().map(|directory| [directory.bytes(), b"/", name.bytes()].concat());
            let mut paths = paths.chain([name.bytes().to_vec()]);
            if let Some(path) = vm.pack().and_then(|mount| paths.find(|path| mount.has_left_out(path))) {
                return Err(vm.left_out_error(&path));
            }
            if missing.path.is_none() && path_of(&name).is_file() {
                let message = format!("do \"{name}\" failed, '.' is no longer in @INC; did you mean do \"./{name}\"?");
                vm.warn_by_default(Category::DeprecatedDotInInc, message)?;
            }
            vm.set_search_error(&missing.error)?;
            vm.set_error(vm.empty_string().into());
            return Ok(Value::Undef);
        }
    };
    let loaded = vm.glob("INC").hash();
    vm.hash_store(&loaded, &name, found.entry.clone())?;
    let result = vm.with_frame(vm.place(), Some(CallKind::Do(name)), context, |vm| {
        vm.set_error(vm.empty_string().into());
        vm.run_file(found, context, Purpose::Other).map(|(value, _)| value)
    });
    vm.settle_eval(result)
}

fn path_of(name: &Str) -> &Path {
    Path::new(OsStr::from_bytes(name.bytes()))
}

impl Vm {
    pub fn require_file(&mut self, name: Str) -> Result<Value> {
        self.with_require_hooks(name, Vm::load_once)
    }

    fn load_once(&mut self, name: Str) -> Result<Value> {
        let loaded = self.glob("INC").hash();
        if !loaded.has(keshi_runtime::flag::MAGIC) && matches!(loaded.get(&name), Some(Value::Str(_) | Value::Int(_))) {
            return Ok(Value::True);
        }
        if self.hash_exists(&loaded, &name)? {
            if self.hash_fetch(&loaded, &name)?.is_defined() {
                return Ok(Value::True);
            }
            return Err(self.error(format!("Attempt to reload {name} aborted.\nCompilation failed in require")));
        }
        self.load_file(name)
    }

    fn load_file(&mut self, name: Str) -> Result<Value> {
        let loaded = self.glob("INC").hash();
        self.warn_of_nul(&name, "pathname for require")?;
        let found = match self.search(&name, &name.clone().into())? {
            Ok(found) => found,
            Err(missing) => return Err(self.cannot_locate(&name, missing)?),
        };
        let path = found.file.bytes().to_vec();
        if let Some(message) = self.compiler.unloadable.get(&path).cloned() {
            return Err(self.error(message));
        }
        self.hash_store(&loaded, &name, found.entry.clone())?;
        let kind = CallKind::Require(name.clone());
        let result = self.with_frame(self.place(), Some(kind), Context::Scalar, |vm| {
            vm.set_error(vm.empty_string().into());
            vm.run_file(found, Context::Scalar, Purpose::Require)
        });
        match result.map_err(|unwind| *unwind) {
            Ok((value, is_always_true)) => {
                self.poll()?;
                self.set_error(self.empty_string().into());
                if is_always_true {
                    return Ok(Value::True);
                } else if self.is_true(&value)? {
                    return Ok(value);
                }
                self.hash_delete(&loaded, &name)?;
                Err(self.error(format!("{name} did not return a true value")))
            }
            // Programs take a module in their stride only if it seems not to be installed.
            Err(Unwind::Die(Value::Str(problem))) if lacks_native_half(&name, &problem) => {
                self.hash_delete(&loaded, &name)?;
                let problem = problem.text();
                let problem = problem.rsplit_once(") at ").map_or(&problem[..], |parts| parts.0);
                let message = format!("Can't locate {name} in @INC ({})", problem.replacen(" in @INC (", ": ", 1));
                self.compiler.unloadable.insert(path, message.clone());
                self.forget_module(&name);
                Err(self.error(message))
            }
            Err(Unwind::Die(exception)) => {
                self.hash_store(&loaded, &name, Value::Undef)?;
                Err(self.die_again(&exception, "Compilation failed in require"))
            }
            Err(other) => Err(Box::new(other)),
        }
    }

    /// Takes away the subs, version and parents by which a half-loaded module would pass for a loaded one.
    fn forget_module(&mut self, file: &Str) {
        let Some(package) = self.find_package(&file.text().trim_end_matches(".pm").replace('/', "::")) else { return };
        for (name, entry) in package.stash.iter() {
            let Value::Glob(glob) = entry.read() else { continue };
            let is_from_file = |body: &Body| match body {
                Body::Perl(function) => function.sub.site.file.ends_with(file.bytes()),
                _ => false,
            };
            if glob.code().is_some_and(|code| Body::with(&code, is_from_file)) {
                glob.replace_code(None);
            }
            match name.bytes() {
                b"VERSION" => drop(glob.replace_scalar(None)),
                b"ISA" => glob.array().clear(),
                _ => {}
            }
        }
        self.world.invalidate_methods();
    }

    /// Dies with an exception's text and one more line.
    pub(super) fn die_again(&mut self, exception: &Value, line: &str) -> Box<Unwind> {
        match self.to_str(exception) {
            Ok(mut message) => {
                message.push(&line.into());
                message.push(&self.location_text());
                self.throw(message.into())
            }
            Err(unwind) => unwind,
        }
    }

    /// Returns the file's value, and whether `module_true` makes that irrelevant.
    fn run_file(&mut self, found: Found, context: Context, purpose: Purpose) -> Result<(Value, bool)> {
        found.failure.map_or(Ok(()), Err)?;
        self.set_errno(0);
        let package = self.inner_name(&self.place().site.package);
        let source = Source { package, ..Source::new(SourceKind::File, found.file.bytes(), found.text) };
        let path = (found.medium == Medium::Disk).then(|| path_of(&found.file));
        let origin = Origin { path, is_packed: found.medium == Medium::Pack, purpose, ..Origin::default() };
        let compiled = self.compile(source, &self.initial_pragmas(), &Rc::default(), origin)?;
        let (code, is_always_true, tree) =
            (compiled.code, compiled.parsed.is_always_true, compiled.parsed.unit.clone());
        drop(compiled.parsed);
        let result = self.run_unit(&code, context);
        self.note_spent(&tree);
        Ok((result?, is_always_true))
    }

    fn set_search_error(&mut self, error: &io::Error) -> Result<()> {
        let variable = self.glob("!").scalar();
        self.set_scalar(&variable, i64::from(error.raw_os_error().unwrap_or(keshi_os::errno::ENOENT)).into())
    }

    fn cannot_locate(&mut self, name: &Str, missing: Missing) -> Result<Box<Unwind>> {
        self.set_search_error(&missing.error)?;
        let text = String::from_utf8_lossy(name.bytes());
        let is_module = |path: &&str| {
            !path.starts_with(|first: char| first.is_ascii_digit())
                && path.split('/').all(|part| !part.is_empty() && part.chars().all(keshi_syntax::continues_name))
        };
        let advice = match text.strip_suffix(".pm").filter(is_module) {
            Some(path) => {
                format!(" (you may need to install the {} module)", Str::from_bytes(path.replace('/', "::").as_bytes()))
            }
            None if text.ends_with(".h") => " (change .h to .ph maybe?) (did you run h2ph?)".into(),
            None if text.ends_with(".ph") => " (did you run h2ph?)".into(),
            None => String::new(),
        };
        let (reason, checked) = (self.glob("!").scalar(), missing.checked.iter().map(|entry| format!(" {entry}")));
        let message = match missing.path {
            _ if text.contains('\0') => {
                format!("Can't locate {}:   {}", text.replace('\0', "\\0"), self.get_scalar(&reason)?.plain_str())
            }
            Some(path) => format!("Can't locate {name}:   {path}: {}", self.get_scalar(&reason)?.plain_str()),
            None if !is_searchable(name) => format!("Can't locate {name}"),
            None => {
                let wanted =
                    text.strip_suffix(".pm").filter(is_module).map_or(text.to_string(), |path| path.replace('/', "::"));
                let frozen = self.pack().filter(|mount| mount.runs_program);
                let remedy = frozen.map(|_| format!(" (to pack it, freeze the program with --include {wanted})"));
                let remedy = remedy.or_else(|| lacks_library(&text, &missing.checked).then(|| NO_LIBRARY.into()));
                let (checked, remedy) = (checked.collect::<String>(), remedy.unwrap_or_default());
                format!("Can't locate {name} in @INC{advice} (@INC entries checked:{checked}){remedy}")
            }
        };
        Ok(self.error(message))
    }

    fn warn_of_nul(&mut self, path: &Str, what: &str) -> Result<()> {
        if !path.bytes().contains(&0) {
            return Ok(());
        }
        self.warn(Category::Syscalls, format!("Invalid \\0 character in {what}: {}", path.text().replace('\0', "\\0")))
    }

    /// Hooks are given the `request`, which for `do` may be a reference.
    fn search(&mut self, name: &Str, request: &Value) -> Result<std::result::Result<Found, Missing>> {
        if self.recorder.is_some() && !is_searchable(name) {
            self.record_file(name.bytes(), keshi_os::file::O_RDONLY)?;
        }
        let found = self.search_entries(name, request)?.or_else(|mut missing| {
            let own = self
                .pack()
                .filter(|_| missing.path.is_none())
                .and_then(|mount| mount.pack.own_modules.get(name.bytes()));
            let own = own.map(|path| Str::from_bytes(path.as_os_str().as_bytes()));
            own.and_then(|path| self.read_file(path, Search::Sealed, &mut missing)).ok_or(missing)
        });
        if let Ok(found) = &found
            && self.options.journal.is_some()
            && found.entry.as_str() == Some(&found.file)
        {
            self.note_visit(Visit::Loaded(name.bytes()), found.file.bytes());
        }
        Ok(found)
    }

    fn search_entries(&mut self, name: &Str, request: &Value) -> Result<std::result::Result<Found, Missing>> {
        let mut missing = Missing { error: ErrorKind::NotFound.into(), path: None, checked: Vec::new() };
        if !is_searchable(name)
            && let Some(found) = self.read_file(name.clone(), Search::Anywhere, &mut missing)
        {
            return Ok(Ok(found));
        }
        let directories = self.globs.search_path.clone();
        // A hook may change `@INC`, and say in `$INC` where the search is to go on, so each entry is fetched afresh.
        let (mut index, mut offered) = (0, std::collections::VecDeque::new());
        while missing.path.is_none() {
            let entry = match offered.pop_front() {
                Some(entry) => entry,
                None if index < self.array_len(&directories.array())? as i64 => {
                    index += 1;
                    self.array_fetch(&directories.array(), index - 1)?
                }
                None => break,
            };
            let entry =
                if self.recorder.is_some() && is_searchable(name) { self.record_search(entry, name) } else { entry };
            let object = match &entry {
                Value::ArrayRef(array) if !entry.is_blessed() => self.array_fetch(array, 0)?,
                _ => entry.clone(),
            };
            let class = object.referent().and_then(|object| object.class());
            let mut can = |method| {
                class.as_ref().map_or(Ok(false), |class| self.find_method(class, method).map(|code| code.is_some()))
            };
            let (is_object_hook, offers) = (can("INC")?, can("INCDIR")?);
            let is_hook = is_object_hook || offers || (entry.is_reference() && !self.is_overloaded(&entry));
            let shown = if is_hook || !entry.is_defined() { entry.plain_str() } else { self.to_str(&entry)? };
            missing.checked.push(shown.clone());
            let found = if offers && !is_object_hook {
                let mut arguments = vec![object.clone(), name.clone().into()];
                arguments.extend((!entry.is_blessed()).then(|| entry.clone()));
                for directory in self.list_result(|vm| vm.call_method("INCDIR", &arguments, Context::List))? {
                    offered.push_back(Value::from(self.to_str(&directory)?));
                }
                None
            } else if is_hook {
                let position = Scalar::new((index - 1).into());
                let found = self.scoped(|vm| {
                    vm.local_alias(&directories, position.clone());
                    vm.ask_hook(&entry, name, request)
                })?;
                index = if let Value::Int(last @ 0..) = position.get() { last + 1 } else { 0 };
                found
            } else if is_searchable(name) {
                if entry.is_tainted() {
                    self.refuse_taint("require")?;
                }
                self.warn_of_nul(&shown, "@INC entry for require")?;
                let separator: &[u8] = if shown.bytes().ends_with(b"/") { b"" } else { b"/" };
                let path = [shown.bytes(), separator, name.bytes()].concat();
                let search = match self.pack() {
                    Some(mount) if mount.is_sealed(shown.bytes()) => Search::Sealed,
                    Some(mount) if mount.runs_program => Search::PackFirst,
                    _ => Search::Anywhere,
                };
                let path = Str::from_bytes(path.strip_prefix(b"./").unwrap_or(&path));
                let found = self.read_unlisted(name, &shown).or_else(|| self.read_file(path, search, &mut missing));
                found.map(|found| self.embedded_instead(name, &shown, &found).unwrap_or(found))
            } else {
                None
            };
            if let Some(found) = found {
                return Ok(Ok(found));
            }
        }
        Ok(Err(missing))
    }

    /// Looks in the unlisted directories that come just before an entry of `@INC`.
    fn read_unlisted(&mut self, name: &Str, entry: &Str) -> Option<Found> {
        let before = self.options.unlisted_library.iter().filter(|(_, next)| next == entry.bytes());
        let paths: Vec<_> = before.map(|(directory, _)| [directory, &b"/"[..], name.bytes()].concat()).collect();
        let mut ignored = Missing { error: ErrorKind::NotFound.into(), path: None, checked: Vec::new() };
        paths.iter().find_map(|path| self.read_file(Str::from_bytes(path), Search::Anywhere, &mut ignored))
    }

    /// Perl's own versions of the embedded modules work only with perl, even if `-I` puts its library first.
    fn embedded_instead(&self, name: &Str, directory: &Str, found: &Found) -> Option<Found> {
        let text = self.options.embedded_library.filter(|_| found.medium == Medium::Disk)?(&name.text())?.to_vec();
        let file = Str::from(format!("{EMBEDDED_DIRECTORY}/{name}"));
        is_perls_library(path_of(directory)).then(|| Found::at(file, text, Medium::Other))
    }

    fn read_file(&mut self, file: Str, search: Search, missing: &mut Missing) -> Option<Found> {
        let embedded =
            file.bytes().strip_prefix(EMBEDDED_DIRECTORY.as_bytes()).and_then(|rest| rest.strip_prefix(b"/"));
        if let (Some(mount), None) = (self.pack(), embedded) {
            let packed = match search {
                Search::Anywhere => mount.contents(file.bytes()).and_then(|it| Some((path_of(&file), it.bytes()?))),
                _ => mount.module(file.bytes()),
            };
            match packed {
                // A module has the name that it had in the image, wherever it is found now.
                Some((own, text)) if normalized(path_of(&file)) != own && search != Search::Anywhere => {
                    return Some(Found::at(Str::from_bytes(own.as_os_str().as_bytes()), text.to_vec(), Medium::Pack));
                }
                Some((_, text)) => return Some(Found::at(file, text.to_vec(), Medium::Pack)),
                None if search == Search::Sealed => return None,
                None => {}
            }
        }
        let compiled =
            (embedded.is_none() && file.bytes().ends_with(b".pm")).then(|| path_of(&file).with_extension("pmc"));
        if let Some(text) = compiled.and_then(|path| std::fs::read(path).ok()) {
            return Some(Found::at(file, text, Medium::Other));
        }
        let text = match embedded {
            Some(path) => self.options.embedded_library?(str::from_utf8(path).ok()?)?.to_vec(),
            None => match std::fs::read(path_of(&file)) {
                Ok(text) => text,
                Err(error) => {
                    missing.path = (error.kind() == ErrorKind::PermissionDenied).then(|| file.clone());
                    missing.error = error;
                    return None;
                }
            },
        };
        let medium = if embedded.is_none() { Medium::Disk } else { Medium::Other };
        Some(Found::at(file, text, medium))
    }

    /// A hook may return a reference to leading text, a handle, a sub that makes or changes lines, and its state.
    fn ask_hook(&mut self, hook: &Value, name: &Str, request: &Value) -> Result<Option<Found>> {
        let handler = match hook {
            Value::ArrayRef(array) if !hook.is_blessed() => self.array_fetch(array, 0)?,
            _ => hook.clone(),
        };
        let class = handler.referent().and_then(|object| object.class());
        let method = class.as_ref().map(|class| self.find_method(class, "INC")).transpose()?.flatten();
        let method = match (method, &class) {
            (None, Some(class)) if !matches!(handler, Value::CodeRef(_)) => self.autoloader(class, "INC", 0)?,
            (method, _) => method,
        };
        let (code, mut arguments, kind) = match (method, class) {
            (Some(method), _) => (method, vec![handler, request.clone()], "INC method hook"),
            (None, Some(class)) if !matches!(handler, Value::CodeRef(_)) => {
                let place = if hook.is_blessed() { "object hook" } else { "object in ARRAY hook" };
                return Err(self.error(format!(
                    "Can't locate object method \"INC\", nor \"INCDIR\" nor string overload \
                     via package \"{}\" in {place} in @INC",
                    class.name
                )));
            }
            (None, _) => (self.to_code(&handler)?, vec![hook.clone(), request.clone()], "INC sub hook"),
        };
        if kind == "INC method hook" && !hook.is_blessed() {
            arguments.push(hook.clone());
        }
        let results = match self.call_list(&code, &arguments).map_err(|unwind| *unwind) {
            Err(Unwind::Die(Value::Str(mut message))) if message.bytes().ends_with(b".\n") => {
                message.push(&format!("{kind} died--halting @INC search{}", self.location()).into());
                return Err(Box::new(Unwind::Die(message.into())));
            }
            results => results?,
        };
        let mut results = results.into_iter().peekable();
        let is_handle = |value: &Value| as_glob(value.clone()).is_some() || matches!(value, Value::IoRef(_));
        let prefix = results.next_if(|value| matches!(value, Value::ScalarRef(_)) && !is_handle(value));
        let handle = results.next_if(is_handle);
        let generator = if let Some(Value::CodeRef(code)) = results.next() { Some(code) } else { None };
        let handle = handle.filter(|handle| self.as_handle(handle).is_some_and(|target| target.io.is_some()));
        if prefix.is_none() && handle.is_none() && generator.is_none() {
            return Ok(None);
        }
        let mut text = match prefix {
            Some(Value::ScalarRef(prefix)) => self.get_scalar(&prefix)?.plain_str().bytes().to_vec(),
            _ => Vec::new(),
        };
        let state: Vec<Value> = [0.into()].into_iter().chain(results.next()).collect();
        let (topic, separator) = (self.globs.topic.clone(), self.glob("/"));
        let outcome = self.scoped(|vm| {
            let separator = vm.local_scalar(&separator, Localized::ToBeAssigned)?;
            vm.set_scalar(&separator, "\n".into())?;
            let mut has_more = true;
            while has_more {
                let read = handle
                    .as_ref()
                    .map(|handle| vm.call_builtin(Builtin::Readline, std::slice::from_ref(handle)))
                    .transpose()?;
                has_more = read.as_ref().is_some_and(Value::is_defined);
                let line = Scalar::new(read.filter(Value::is_defined).unwrap_or_else(|| "".into()));
                if let Some(generator) = &generator {
                    let status = vm.scoped(|vm| {
                        vm.local_alias(&topic, line.clone());
                        vm.call(generator, &state, Context::Scalar)
                    })?;
                    let status = vm.fetch(&status)?;
                    if status.is_defined() {
                        has_more = status.plain_truth() && (has_more || handle.is_none() || line.get().plain_truth());
                    }
                }
                text.extend_from_slice(vm.get_scalar(&line)?.plain_str().bytes());
            }
            Ok(())
        });
        // The lines count as read while the file is compiled, so this is that step's failure.
        let failure = outcome.err();
        let address = hook.referent().map_or(0, |object| object.address());
        let loaded = self.glob("INC").hash();
        // The hook may have recorded a path itself.
        let recorded = Some(self.hash_fetch(&loaded, name)?).filter(Value::is_defined);
        let file = recorded.as_ref().map_or_else(|| format!("/loader/{address:#x}/{name}").into(), Value::plain_str);
        Ok(Some(Found { file, entry: recorded.unwrap_or_else(|| hook.clone()), text, medium: Medium::Other, failure }))
    }
}

const NO_LIBRARY: &str = " (it is part of Perl's standard library, which was not found: \
    install the package \"perl\", or set KESHI_PERL_LIB)";

/// Whether a file is among the standard library's, judging by its name, and there is no such library.
fn lacks_library(file: &str, directories: &[Str]) -> bool {
    const STANDARD: &str = "\
        Archive/ Attribute/ Benchmark. CPAN Class/Struct. Compress/ Digest Encode English. Env. ExtUtils/ File/ \
        FileHandle. Filter/ FindBin. Getopt/ HTTP/Tiny. Hash/Util I18N/ IO IPC/ JSON/PP Locale/Maketext MIME/Base64. \
        Math/ Memoize. Module/Load Net/ PerlIO Pod/ Socket. Storable. Symbol. Sys/ TAP/ Term/ Test/ Test2/ Text/ Tie/ \
        Time/ Unicode/ autodie. base. big charnames. _charnames. diagnostics. experimental. fields. if. locale. open. \
        sigtrap.";
    let has_library = |directory: &Str| path_of(directory).join("Test/More.pm").is_file();
    directories.iter().any(|directory| directory.bytes() == EMBEDDED_DIRECTORY.as_bytes())
        && STANDARD.split(' ').any(|start| file.starts_with(start))
        && !directories.iter().any(has_library)
}

/// Whether a directory is one of those that hold perl's own versions of the embedded modules.
pub fn is_perls_library(directory: &Path) -> bool {
    ["strict.pm", "Config_heavy.pl"].iter().any(|sign| directory.join(sign).exists())
}

fn is_searchable(name: &Str) -> bool {
    !["/", "./", "../"].iter().any(|prefix| name.bytes().starts_with(prefix.as_bytes()))
}

fn lacks_native_half(file: &Str, problem: &Str) -> bool {
    let module = file.text().trim_end_matches(".pm").replace('/', "::");
    problem.text().starts_with(&format!("Can't locate loadable object for module {module} in "))
}
