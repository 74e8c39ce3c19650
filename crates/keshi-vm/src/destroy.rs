//! Running destructors.

use crate::{Context, Result, Vm};
use keshi_runtime::{Code, HashSet, Header, Package, Ptr, Value, flag};

impl Vm {
    /// `DESTROY`, or the `AUTOLOAD` that would stand in for it.
    pub(crate) fn destructor(&mut self, class: &Package) -> Result<Option<Ptr<Code>>> {
        let destructor = match self.find_method(class, "DESTROY")? {
            None => self.find_method(class, "AUTOLOAD")?,
            found => found,
        };
        let does_nothing = |body: &crate::Body| match body {
            crate::Body::Perl(function) => {
                matches!(&function.sub.node(function.sub.body).kind, keshi_syntax::tree::Kind::Block(statements) if statements.is_empty())
            }
            body => matches!(body, crate::Body::Constant { .. }),
        };
        let destructor = destructor.filter(|code| code.is_defined() && !crate::Body::with(code, does_nothing));
        if destructor.is_none() {
            class.no_destructor_at.set(self.world.generation.get());
        }
        Ok(destructor)
    }

    /// Destroys the objects that are waiting. What an object owned goes before the next object does, as in perl.
    pub fn run_destructors(&mut self) -> Result<()> {
        let mut waiting = Vec::new();
        loop {
            waiting.extend(self.world.doomed.borrow_mut().drain(..).rev());
            let Some(reference) = waiting.pop() else { return Ok(()) };
            self.destroy(&reference)?;
            // An object that its destructor stored somewhere lives on, and will be destroyed again.
            if let Some(object) = reference.referent() {
                object.set_flag(flag::DESTROYED, object.count() == 1);
                if object.count() > 1 {
                    object.class().inspect(|class| class.revives.set(true));
                }
            }
        }
    }

    fn destroy(&mut self, reference: &Value) -> Result<()> {
        let Some(object) = reference.referent() else { return Ok(()) };
        while let Some(class) = object.class() {
            object.set_flag(flag::DESTROYED, true);
            let Ok(Some(destructor)) = self.destructor(&class) else { break };
            let outcome = self.catch(|vm| {
                if vm.find_method(&class, "DESTROY")?.is_none() {
                    vm.set_autoload_name(&destructor, format!("{}::DESTROY", class.name))?;
                }
                // The destructor may not change or weaken its argument.
                vm.call(&destructor, &[Value::Literal(reference)], Context::Void)
            })?;
            if let Err(exception) = outcome
                && self.reports_cleanup
            {
                let warn = |vm: &mut Vm| {
                    let text = vm.to_str(&exception)?;
                    let mut message = format!("\t(in cleanup) {text}");
                    if !message.ends_with('\n') {
                        message += &vm.location();
                    }
                    vm.emit_warning(message.into())
                };
                drop(self.catch(warn)?);
            }
            // An object that its destructor blessed again has the new class's destructor run too.
            if std::ptr::eq(object.class_address(), &*class) {
                break;
            }
        }
        Ok(())
    }

    /// Global destruction: runs the destructor of every object that is still alive.
    pub(crate) fn destroy_survivors(&mut self) -> Result<()> {
        self.run_destructors()?;
        self.list_late_objects();
        let survivors = self.world.survivors();
        let revives = |object: &Header| object.class().is_some_and(|class| class.revives.get());
        if survivors.iter().filter_map(Value::referent).any(revives) {
            // As in perl, the references to an object go first, so that its destructor cannot just store it again.
            for holder in self.reachable() {
                if let Value::ScalarRef(holder) = holder
                    && holder.get().referent().is_some_and(revives)
                {
                    holder.set(Value::Undef);
                }
            }
        }
        for reference in survivors {
            let Some(object) = reference.referent().filter(|object| !object.has(flag::DESTROYED)) else { continue };
            let count = object.count();
            self.destroy(&reference)?;
            if let Some(class) = object.class().filter(|class| class.revives.get() && object.count() > count) {
                return Err(self.error(format!("DESTROY created new reference to dead object '{}'", class.name)));
            }
        }
        self.run_destructors()
    }

    /// Lists the objects whose classes had no destructor when they were blessed, and have one now.
    fn list_late_objects(&mut self) {
        let classes = std::mem::take(&mut self.symbols.unlisted_classes);
        let classes = classes.iter().filter_map(|class| class.upgrade()).chain(self.find_package("IO::File"));
        let late: Vec<_> = classes.filter(|class| matches!(self.destructor(class), Ok(Some(_)))).collect();
        if !late.is_empty() {
            for object in self.reachable().iter().filter_map(Value::referent) {
                late.iter().for_each(|class| class.list(object));
            }
        }
    }

    /// A reference to everything that the stashes and the listed objects lead to.
    fn reachable(&mut self) -> Vec<Value> {
        let (mut waiting, mut found, mut seen) = (self.world.survivors(), Vec::new(), HashSet::default());
        waiting.push(self.package("main").stash.clone().into());
        while let Some(value) = waiting.pop() {
            let value = crate::teardown::as_reference(value);
            if !value.referent().is_some_and(|object| seen.insert(object.address())) {
                continue;
            }
            match &value {
                Value::ScalarRef(scalar) => waiting.push(scalar.get()),
                Value::ArrayRef(array) => waiting.extend((0..array.len()).map(|index| array.slot(index))),
                Value::HashRef(hash) => waiting.extend(hash.iter().map(|(_, slot)| slot)),
                Value::CodeRef(code) => waiting.extend(code.captures()),
                Value::GlobRef(glob) => waiting.extend([
                    glob.existing_scalar().map(Value::ScalarRef).into(),
                    glob.existing_array().into(),
                    glob.existing_hash().into(),
                    glob.code().into(),
                    glob.io().map(Value::IoRef).into(),
                ]),
                _ => {}
            }
            found.push(value);
        }
        found
    }
}
