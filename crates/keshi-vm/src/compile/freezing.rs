//! The interpreter's part in freezing a program: letting go of the builder's process, and taking up a new one.

use super::program::Program;
use crate::base::{Body, Context, EMBEDDED_DIRECTORY, SourceText, Stack, Vm};
use crate::io::Pack;
use keshi_runtime::{Code, HashSet, Io, Ptr, Scalar, Str, Value};
use std::ffi::OsString;

/// What is noted while a program is compiled for freezing.
pub(crate) struct Freezing {
    pub sources: Vec<SourceText>,
    /// Weak references to files and directories, each with its name and where it was opened.
    opened: Vec<(Ptr<Scalar>, String)>,
    environment: Vec<(OsString, OsString)>,
}

impl Vm {
    /// Takes a program as far as its `INIT` blocks, and returns the texts that were compiled. If it ends sooner, the
    /// error is its exit status.
    pub fn compile_for_freezing(&mut self, program: Program) -> Result<Vec<SourceText>, i32> {
        // Modules are packed from the directories in `@INC`.
        let directories = self.glob("INC").array();
        for (directory, next) in std::mem::take(&mut self.options.unlisted_library) {
            let mut entries = directories.to_vec();
            let place = entries.iter().position(|entry| entry.plain_str().bytes() == next);
            entries.insert(place.unwrap_or(entries.len()), Str::from_bytes(&directory).into());
            directories.clear();
            directories.extend(entries);
        }
        let environment = std::env::vars_os().collect();
        self.compiler.freezing = Some(Freezing { sources: Vec::new(), opened: Vec::new(), environment });
        match self.compile_main(program).and_then(|()| self.poll()) {
            Ok(()) if !self.provenance().stops_after_checks => {
                self.flush_all();
                Ok(self.compiler.freezing.iter_mut().flat_map(|it| std::mem::take(&mut it.sources)).collect())
            }
            outcome => Err(self.end_program(outcome)),
        }
    }

    pub fn note_opening(&mut self, io: &Ptr<Io>, name: &Str) {
        if self.compiler.freezing.is_some() {
            let (holder, place) = (Scalar::new(Value::IoRef(io.clone())), self.place());
            holder.weaken();
            let what = format!("{name}, opened at {} line {},", String::from_utf8_lossy(&place.site.file), place.line);
            self.compiler.freezing.iter_mut().for_each(|it| it.opened.push((holder.clone(), what.clone())));
        }
    }

    /// Makes the interpreter's heap fit to be saved, after which only [`Vm::thaw`] may be called. Returns lines that
    /// the user should see.
    pub fn freeze(&mut self, mut pack: Pack) -> Result<Vec<String>, String> {
        let Some(freezing) = self.compiler.freezing.take() else { return Err("No program has been compiled".into()) };
        let loaded = self.find_glob("DynaLoader::dl_shared_objects").map(|glob| glob.array().to_vec());
        if let Some(file) = loaded.unwrap_or_default().first() {
            return Err(format!("Can't freeze a program that has loaded a C extension: {}", file.plain_str()));
        }
        let noted = freezing.opened.iter().rev().map(|(holder, what)| (holder.get(), what.as_str()));
        let listed = self.opened_handles().filter_map(|target| Some((Value::IoRef(target.io?), "in a module")));
        for (io, what) in noted.chain(listed) {
            let Value::IoRef(io) = io else { continue };
            let handle = io.handle.borrow();
            let file = handle.stream.as_ref().and_then(|stream| stream.descriptor());
            if handle.directory.is_some() || file.is_some_and(|file| file.standard().is_none()) {
                return Err(format!("Can't freeze an open file, directory or socket: the handle {what} is still open"));
            }
        }
        let changed = std::env::vars_os().filter(|variable| !freezing.environment.contains(variable));
        let note = |(name, _): (OsString, _)| format!("Note: the change to $ENV{{{}}} is not kept\n", name.display());
        let notes = changed.map(note).collect();
        self.lower_everything();
        self.clear_environment();
        self.glob("ARGV").array().clear();
        for target in self.opened_handles().collect::<Vec<_>>() {
            target.with_stream(keshi_runtime::io::Stream::forget_device_state);
        }
        self.take_buffer();
        self.extensions.iter_mut().for_each(|extension| extension.forget_process());
        self.process.forget_seed();
        self.set_errno(0);
        self.seal_library(&mut pack);
        self.use_pack(pack);
        Ok(notes)
    }

    /// Keeps in `@INC` only the directories that the program has any use for, since the rest describe the builder.
    fn seal_library(&mut self, pack: &mut Pack) {
        let inc = self.glob("INC");
        let (directories, loaded) = (inc.array(), inc.hash());
        let is_used = |directory: &[u8]| {
            let is_inside = |path: Value| path.read().plain_str().bytes().starts_with(directory);
            directory == EMBEDDED_DIRECTORY.as_bytes() || pack.has(directory) || loaded.iter().any(|it| is_inside(it.1))
        };
        let mut entries = directories.to_vec();
        entries.retain(|entry| entry.as_str().is_none_or(|directory| is_used(directory.bytes())));
        pack.sealed = entries.iter().filter_map(|entry| Some(entry.as_str()?.bytes().to_vec())).collect();
        directories.clear();
        directories.extend(entries);
    }

    /// Lowers the main program, and each named sub for a call in scalar context, which most can share with the others.
    fn lower_everything(&mut self) {
        let lower = |vm: &mut Vm, code: &Code, context| {
            if let Some(Body::Perl(function)) = Body::of(code).as_deref() {
                // One that cannot be lowered fails again if it is ever called.
                drop(vm.routine(function, context));
            }
        };
        let hooks = self.reports.turn_hooks_off([true; 2]);
        if let Some(main) = self.provenance().main.clone() {
            lower(self, &main.code, Context::Void);
        }
        let (mut stashes, mut seen) = (vec![self.package("main").stash.clone()], HashSet::default());
        while let Some(stash) = stashes.pop() {
            for (name, entry) in stash.iter() {
                let Value::Glob(glob) = entry else { continue };
                glob.code().inspect(|code| lower(self, code, Context::Scalar));
                stashes.extend(
                    glob.existing_hash().filter(|inner| name.bytes().ends_with(b"::") && seen.insert(inner.address())),
                );
            }
        }
        self.reports.turn_hooks_off(hooks);
    }

    /// Gives a frozen interpreter this process's name, arguments, environment and handles.
    pub fn thaw(&mut self, name: &[u8], arguments: impl Iterator<Item = Vec<u8>>) {
        // The old stacks were the builder's own mappings.
        std::mem::forget([&mut self.stack, &mut self.registers].map(|stack| std::mem::replace(stack, Stack::new())));
        self.glob("0").scalar().set(name.into());
        let are_characters = self.glob("\x15NICODE").scalar().get().plain_number().clamped() & 32 != 0;
        let argument = |bytes: Vec<u8>| Str::new(&bytes, are_characters && str::from_utf8(&bytes).is_ok()).into();
        self.glob("ARGV").array().extend(arguments.map(argument));
        self.note_start_time();
        self.load_environment();
        self.restore_signal_handlers();
        if self.is_tainting() {
            self.taint_arguments();
        }
        let mut files: Vec<_> = self.opened_handles().filter_map(|target| target.descriptor()).collect();
        // Copies are made before any standard descriptor is pointed elsewhere.
        files.sort_by_key(|file| (-file.number(), std::rc::Rc::as_ptr(file)));
        files.dedup_by(|one, other| std::rc::Rc::ptr_eq(one, other));
        files.iter().for_each(|file| file.reopen_standard());
    }
}
