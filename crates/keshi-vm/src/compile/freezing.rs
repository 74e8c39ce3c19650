//! The interpreter's part in freezing a program: letting go of the builder's process, and taking up a new one.

use super::program::Program;
use crate::base::{Body, Context, EMBEDDED_DIRECTORY, Result, Stack, Vm};
use crate::io::{Mount, weak};
use crate::record::{Findings, Settings, Trace};
use keshi_os::descriptor::SEEK_CUR;
use keshi_runtime::io::{Access, Descriptor, Stream};
use keshi_runtime::{Code, HashSet, Io, Ptr, Scalar, Str, Value};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::{Rc, Weak};

/// What is noted while a program is compiled for freezing, and what its image then starts from.
#[derive(Default)]
pub(crate) struct Freezing {
    /// Weak references to files and directories, each with its name and where it was opened.
    opened: Vec<(Ptr<Scalar>, String)>,
    /// What each `DATA` is on: its descriptor, the text, and in an image the offset.
    data: Vec<(Weak<Descriptor>, Vec<u8>, i64)>,
    /// There is none if the program is baked.
    trace: Option<Trace>,
}

fn directory_name(entry: &Value) -> Option<Vec<u8>> {
    let entry = entry.as_input().map_or_else(|| entry.untainted(), |input| input.peek());
    entry.as_str().map(|name| name.bytes().to_vec())
}

impl Vm {
    /// The `@INC` that a frozen program starts with. Its modules are packed from there.
    pub fn library_to_freeze(&mut self) -> Vec<Vec<u8>> {
        let directories = self.glob("INC").array();
        let mut entries: Vec<_> = directories.to_vec().iter().map(|entry| entry.plain_str().bytes().to_vec()).collect();
        for (directory, next) in std::mem::take(&mut self.options.unlisted_library) {
            entries.insert(entries.iter().position(|entry| *entry == next).unwrap_or(entries.len()), directory);
        }
        // The others only describe the builder.
        let exists = |entry: &[u8]| std::fs::exists(OsStr::from_bytes(entry)).unwrap_or(false);
        entries.retain(|entry| entry == EMBEDDED_DIRECTORY.as_bytes() || exists(entry));
        entries
    }

    /// Takes a program as far as its `INIT` blocks, with a record of its inputs if there are settings for one.
    pub fn compile_for_freezing(&mut self, program: Program, settings: Option<Settings>) -> Result<()> {
        self.compiler.freezing = Some(Box::default());
        settings.into_iter().for_each(|settings| self.start_recording(settings));
        self.compile_main(program).and_then(|()| self.poll())
    }

    pub fn note_opening(&mut self, io: &Ptr<Io>, name: &Str) {
        if self.compiler.freezing.is_some() {
            let (holder, place) = (weak(Value::IoRef(io.clone())), self.place());
            let what = format!("{name}, opened at {} line {},", String::from_utf8_lossy(&place.site.file), place.line);
            self.compiler.freezing.iter_mut().for_each(|it| it.opened.push((holder.clone(), what.clone())));
        }
    }

    /// Opens `DATA` on a copy of a file's text, since a frozen program no longer has the file.
    pub(super) fn open_packed_data(&mut self, handle: &Value, text: &[u8], is_program: bool) -> Result<()> {
        let file = Descriptor::holding(text).map_err(|error| self.error(format!("Can't open DATA: {error}")))?;
        file.is_program.set(is_program);
        self.open_descriptor(handle, file, Access::READ)?;
        if let Some((file, freezing)) = self.to_handle(handle)?.descriptor().zip(self.compiler.freezing.as_mut()) {
            freezing.data.push((Rc::downgrade(&file), text.into(), 0));
        }
        Ok(())
    }

    /// The first handle that another process could not go on with.
    fn open_handle(&self, freezing: &Freezing) -> Option<String> {
        let noted = freezing.opened.iter().rev().map(|(holder, what)| (holder.get(), what.as_str()));
        let listed = self.opened_handles().filter_map(|target| Some((Value::IoRef(target.io?), "in a module")));
        let is_data = |file: &Rc<Descriptor>| freezing.data.iter().any(|data| data.0.as_ptr() == Rc::as_ptr(file));
        let is_lost = |(io, _): &(Value, &str)| {
            let Value::IoRef(io) = io else { return false };
            let handle = io.handle.borrow();
            let file = handle.stream.as_ref().and_then(|stream| stream.descriptor());
            handle.directory.is_some() || file.is_some_and(|file| file.standard().is_none() && !is_data(file))
        };
        noted.chain(listed).find(is_lost).map(|(_, what)| format!("the handle {what} is still open"))
    }

    /// Makes the interpreter's heap fit to be saved, unless the findings have an obstacle. After this only [`Vm::thaw`]
    /// may be called.
    pub fn freeze(&mut self) -> Findings {
        let mut freezing = self.compiler.freezing.take().unwrap_or_default();
        if self.recorder.is_none() {
            self.flush_all();
        }
        let directories = self.glob("INC").array().to_vec().iter().filter_map(directory_name).collect();
        let (trace, mut findings) = self.finish_recording().map_or_else(Default::default, |it| (Some(it.0), it.1));
        findings.directories = directories;
        let loaded = self.find_glob("DynaLoader::dl_shared_objects").map(|glob| glob.array().to_vec());
        if let Some(file) = loaded.unwrap_or_default().first() {
            findings.obstacle = Some(format!("it loads the C extension {}", file.plain_str()));
        }
        findings.obstacle = findings.obstacle.or_else(|| self.open_handle(&freezing));
        let mut moved: Vec<_> = self.standard_files();
        moved.retain(|file| file.number() <= 2 && file.standard() != Some(file.number()));
        if moved.len() > 1 && trace.is_some() {
            findings.obstacle.get_or_insert("it moves more than one standard handle".into());
        }
        if findings.obstacle.is_some() {
            return findings;
        }
        freezing.data.retain_mut(|(file, _, offset)| {
            file.upgrade().inspect(|file| *offset = file.seek(0, SEEK_CUR).unwrap_or(0)).is_some()
        });
        self.compiler.freezing = Some(Box::new(Freezing { opened: Vec::new(), trace, ..*freezing }));
        self.lower_everything();
        self.clear_environment();
        if self.compiler.freezing.as_ref().is_some_and(|it| it.trace.is_none()) {
            self.glob("ARGV").array().clear();
        }
        self.opened_handles().for_each(|target| _ = target.with_stream(Stream::forget_device_state));
        self.take_buffer();
        self.extensions.iter_mut().for_each(|extension| extension.forget_process());
        self.process.forget_seed();
        ["0", "\x18"].into_iter().for_each(|name| drop(self.glob(name).scalar().replace(Value::Undef)));
        (self.options.journal, self.options.own_name) = (None, None);
        findings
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

    /// The standard descriptors and their copies, with the copies first, since those are made before any standard one is
    /// pointed elsewhere.
    fn standard_files(&self) -> Vec<Rc<Descriptor>> {
        let mut files: Vec<_> = self.opened_handles().filter_map(|target| target.descriptor()).collect();
        files.retain(|file| file.standard().is_some());
        files.sort_by_key(|file| (file.number() <= 2, file.number(), Rc::as_ptr(file)));
        files.dedup_by(|one, other| Rc::ptr_eq(one, other));
        files
    }

    /// Gives a frozen interpreter this process's name, arguments, environment and handles. The error says why its image
    /// is not true for this run, and the process is then as it was.
    pub fn thaw(&mut self, mount: Mount, arguments: &[Vec<u8>]) -> std::result::Result<(), String> {
        // The old stacks were the builder's own mappings.
        std::mem::forget(
            [&mut self.stack, &mut self.registers].map(|stack| std::mem::replace(stack, Stack::reserve())),
        );
        let Freezing { data, trace, .. } = *self.compiler.freezing.take().unwrap_or_default();
        self.glob("0").scalar().replace(self.tainted(mount.name.as_os_str().as_bytes().into()));
        self.mount(mount);
        self.note_start_time();
        self.load_environment();
        let are_characters = self.glob("\x15NICODE").scalar().get().plain_number().clamped() & 32 != 0;
        let argument = |bytes: &Vec<u8>| Str::new(bytes, are_characters && str::from_utf8(bytes).is_ok()).into();
        let arguments: Vec<_> = arguments.iter().map(|bytes| self.tainted(argument(bytes))).collect();
        match trace {
            Some(trace) => self.replay(trace, arguments)?,
            None => self.glob("ARGV").array().extend(arguments),
        }
        self.set_errno(0);
        self.restore_signal_handlers();
        self.standard_files().iter().for_each(|file| file.reopen_standard());
        self.opened_handles().for_each(|target| _ = target.with_stream(Stream::catch_up));
        for (file, text, offset) in &*std::mem::ManuallyDrop::new(data) {
            file.upgrade().inspect(|file| file.refill(text, *offset));
        }
        Ok(())
    }
}
