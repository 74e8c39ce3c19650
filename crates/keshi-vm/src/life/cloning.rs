//! Cloning an interpreter for a new thread, and passing values between threads.
//!
//! A clone gets all data, and no caches. Of code it gets only what each sub mentions: see [`crate::base::LazyTree`].

use crate::base::{Builtins, Context, ExtensionUnpacker, Options, Result, Vm};
use crate::base::{reserve_native_stack, reserve_value_stack};
use keshi_os::memory::{Mapping, is_limited};
use keshi_runtime::{Destination, Glob, Io, Package, Packer, Parcel, Ptr, Receiver, Str, Unpacker, Value, World};
use std::rc::Rc;

/// The C library may take 64 MB for a new thread's heap.
const SPARE_SPACE: usize = 96 << 20;

/// All that another thread needs to make its interpreter.
pub struct Seed {
    parcel: Parcel,
    builtins: &'static Builtins,
    options: Box<dyn FnOnce() -> Options + Send>,
    stacks: [Mapping; 3],
    is_debugged: bool,
    /// The original must wait until the clone is made: code will run that may look at it, or both need scarce memory.
    pub must_be_awaited: bool,
}

/// What a new interpreter has been given.
struct Inheritance {
    passengers: Vec<Value>,
    /// The variables of the code that started the thread. They last as long as it does.
    lexicals: Vec<Value>,
    classes_to_tell: Vec<Rc<Package>>,
}

impl Destination for Vm {
    fn world(&self) -> Rc<World> {
        self.world.clone()
    }

    fn package_named(&mut self, name: &Str) -> Rc<Package> {
        self.package(&name.text())
    }

    fn glob_named(&mut self, package: &Package, name: &Str) -> Ptr<Glob> {
        self.glob_in(package, &name.text())
    }

    fn copy_of(&mut self, address: usize) -> Value {
        self.options.foreign.map(|hooks| (hooks.threads.copy_of)(self, address)).into()
    }

    fn adopt_handle(&mut self, io: &Ptr<Io>) {
        self.list_handle(io);
    }
}

impl Vm {
    /// The objects that every interpreter has one of.
    fn fixtures(&mut self, receiver: Receiver) -> Vec<Value> {
        let immortals = [Value::Undef, Value::False, Value::True].map(|it| self.immortal(&it).map(Value::ScalarRef));
        let mut all: Vec<Value> = immortals.into_iter().flatten().collect();
        if receiver == Receiver::New {
            let crate::base::Globs { topic, error, signals, warn_flag, search_path } = &self.globs;
            all.extend([topic, error, signals, warn_flag, search_path].map(|glob| Value::GlobRef(glob.clone())));
            all.push(self.package("").stash.clone().into());
        }
        all
    }

    /// Packs values for a thread that is running.
    pub fn pack_values(&mut self, values: &[Value], receiver: Receiver) -> Parcel {
        let mut packer = Packer::new(receiver);
        packer.assume(self.fixtures(receiver));
        packer.list(values.iter());
        packer.finish()
    }

    pub fn unpack_values(&mut self, parcel: &Parcel) -> Result<Vec<Value>> {
        let fixtures = self.fixtures(Receiver::Running);
        let mut unpacker = Unpacker::new(parcel, Receiver::Running, self);
        unpacker.expect(fixtures);
        let values = unpacker.take().unwrap_or_default();
        let objects = unpacker.finish().unwrap_or_default();
        self.welcome(&objects, &parcel.origins, |_| Ok(())).map(|()| values)
    }

    /// Tells C of new objects, and runs `work` while it can still find them by their old addresses.
    fn welcome(
        &mut self,
        objects: &[Value],
        origins: &[usize],
        work: impl FnOnce(&mut Vm) -> Result<()>,
    ) -> Result<()> {
        let Some(hooks) = self.options.foreign.map(|hooks| hooks.threads) else { return work(self) };
        let outcome = (hooks.arrived)(self, objects, origins).and_then(|()| work(self));
        (hooks.settled)(self).and(outcome)
    }

    /// The variables of the innermost running code that may hold objects.
    fn running_lexicals(&self) -> Vec<Value> {
        let Some(frame) = self.frames().find(|frame| frame.routine().is_some()) else { return Vec::new() };
        let operands = frame.routine().into_iter().flat_map(|routine| &routine.chunk.variables);
        let values = operands.filter(|operand| !operand.is_none()).filter_map(|operand| frame.variable(*operand));
        values.filter(|value| value.is_reference() || matches!(value, Value::Cell(_))).collect()
    }

    /// Asks each class whether its objects are to be cloned, and packs the interpreter along with `passengers`.
    pub fn seed(&mut self, passengers: &[Value]) -> Result<std::io::Result<Seed>> {
        let stacks = (|| {
            // A thread that took the last of a limited space would end the program as it built its heap.
            let _spared = is_limited().then(|| Mapping::reserve(SPARE_SPACE)).transpose()?;
            Ok([reserve_value_stack()?, reserve_value_stack()?, reserve_native_stack()?])
        })();
        let stacks = match stacks {
            Ok(stacks) => stacks,
            Err(error) => return Ok(Err(error)),
        };
        let (mut packer, mut classes_to_tell) = (Packer::new(Receiver::New), Vec::new());
        for (name, class) in self.reachable_packages() {
            // A package that has been looked up lasts, and so what is found here need not be sought again.
            self.find_package(&name.text());
            if let Some(method) = self.find_method(&class, "CLONE_SKIP").ok().flatten() {
                let skips = self.call(&method, &[name.into()], Context::Scalar)?;
                if self.is_true(&skips)? {
                    packer.skip_class(&class);
                }
            }
            if let Ok(Some(_)) = self.find_method(&class, "CLONE") {
                classes_to_tell.push(class);
            }
        }
        self.flush_all();
        packer.assume(self.fixtures(Receiver::New));
        packer.plain((self.shortcuts, self.provenance().explainer));
        packer.plain(self.world.handle_names.borrow().clone());
        self.symbols.bequeath(&mut packer);
        self.process.bequeath(&mut packer);
        self.files.bequeath(&mut packer);
        self.patterns.bequeath(&mut packer);
        self.execution.bequeath(&mut packer);
        self.compiler.bequeath(&mut packer);
        let heirs: Vec<_> = self.extensions.iter().filter_map(|it| Some((it.as_ref(), it.unpacker()?))).collect();
        packer.plain::<Vec<ExtensionUnpacker>>(heirs.iter().map(|heir| heir.1).collect());
        heirs.iter().for_each(|heir| heir.0.pack_into(&mut packer));
        packer.list(passengers.iter());
        packer.put(&self.running_lexicals());
        packer.put(&classes_to_tell);
        let must_be_awaited = !classes_to_tell.is_empty() || self.options.foreign.is_some() || is_limited();
        let options = Box::new(self.options.for_thread());
        Ok(Ok(Seed {
            parcel: packer.finish(),
            builtins: self.builtins,
            options,
            stacks,
            is_debugged: self.debugger.is_some(),
            must_be_awaited,
        }))
    }

    /// Also gives a reference to every object.
    fn inherit(&mut self, parcel: &Parcel) -> Option<(Inheritance, Vec<Value>)> {
        let fixtures = self.fixtures(Receiver::New);
        let mut unpacker = Unpacker::new(parcel, Receiver::New, self);
        unpacker.expect(fixtures);
        let (hooks, handle_names) = (unpacker.plain()?, unpacker.plain()?);
        let vm: &mut Vm = unpacker.destination();
        (vm.shortcuts, vm.provenance_mut().explainer) = hooks;
        vm.world.handle_names.replace(handle_names);
        crate::symbols::inherit(&mut unpacker)?;
        crate::process::inherit(&mut unpacker)?;
        crate::io::inherit(&mut unpacker)?;
        crate::patterns::inherit(&mut unpacker)?;
        crate::exec::inherit(&mut unpacker)?;
        crate::compile::inherit(&mut unpacker)?;
        unpacker.plain::<Vec<ExtensionUnpacker>>()?.iter().try_for_each(|unpack| unpack(&mut unpacker))?;
        let (passengers, lexicals, classes_to_tell) = (unpacker.take()?, unpacker.take()?, unpacker.take()?);
        Some((Inheritance { passengers, lexicals, classes_to_tell }, unpacker.finish()?))
    }

    fn announce_clone(&mut self, classes: &[Rc<Package>]) -> Result<()> {
        classes.iter().try_for_each(|class| match self.find_method(class, "CLONE")? {
            Some(method) => self.call(&method, &[class.name.clone().into()], Context::Void).map(drop),
            None => Ok(()),
        })
    }
}

/// What a new interpreter has still to do before its thread's own code runs: telling C's magic, and each `CLONE`.
pub type Awakening<'a> = &'a mut dyn FnMut(&mut Vm) -> Result<()>;

impl Seed {
    /// Makes the interpreter on this thread, lets `work` use it and the passengers, and frees it.
    pub fn grow(self, work: impl FnOnce(&mut Vm, &[Value], Awakening)) {
        let Seed { parcel, builtins, options, stacks: [stack, registers, native], is_debugged, .. } = self;
        let mut vm = Vm::bare(builtins, [stack, registers].map(crate::base::Stack::new));
        vm.options = options();
        vm.options.taint_mode.into_iter().for_each(|mode| vm.start_taint_checks(mode));
        vm.on_stack(native, |vm| {
            let (Inheritance { passengers, lexicals, classes_to_tell }, mut objects) =
                vm.inherit(&parcel).expect("what an interpreter cannot be without never stays behind");
            let mut origins = { parcel }.origins;
            vm.forget_methods();
            if is_debugged {
                vm.start_debugging();
            }
            work(vm, &passengers, &mut |vm| {
                let outcome = vm.welcome(&objects, &origins, |vm| vm.announce_clone(&classes_to_tell));
                (objects, origins) = Default::default();
                outcome
            });
            vm.tear_down([passengers, lexicals, objects].concat());
        });
    }
}
