//! Running destructors.

use crate::base::{Body, Context, Result, Vm};
use keshi_runtime::{Code, Package, Ptr, Value, flag};
use keshi_syntax::tree::Kind;

impl Vm {
    /// `DESTROY`, or the `AUTOLOAD` that would stand in for it.
    pub(crate) fn destructor(&mut self, class: &Package) -> Result<Option<Ptr<Code>>> {
        if let Some(known) = &self.class_cache(class).destructor {
            return Ok(Some(known.clone()));
        }
        let destructor = match self.find_method(class, "DESTROY")? {
            None => self.find_method(class, "AUTOLOAD")?,
            found => found,
        };
        let does_nothing = |body: &Body| match body {
            Body::Perl(function) => {
                let body = &function.sub.node(function.sub.body).kind;
                matches!(body, Kind::Block(statements) if statements.is_empty())
            }
            body => matches!(body, Body::Constant { .. }),
        };
        let destructor = destructor.filter(|code| code.is_defined() && !Body::with(code, does_nothing));
        if destructor.is_none() {
            class.no_destructor_at.set(self.world.generation.get());
        }
        self.class_cache(class).destructor = destructor.clone();
        Ok(destructor)
    }

    /// Destroys the objects that are waiting. What an object owned goes before the next object does, as in perl.
    pub fn run_destructors(&mut self) -> Result<()> {
        let mut waiting = Vec::new();
        loop {
            let mut doomed = self.world.doomed.borrow_mut();
            let only = if doomed.len() == 1 { doomed.pop() } else { None };
            if !doomed.is_empty() {
                waiting.extend(doomed.drain(..).rev());
            }
            drop(doomed);
            let Some(reference) = only.or_else(|| waiting.pop()) else { return Ok(()) };
            if let Some(object) = reference.referent().filter(|object| object.has(flag::FOREIGN))
                && let Some(hooks) = self.options.foreign
                && (hooks.finish)(self, object)?
            {
                continue;
            }
            self.destroy(&reference)?;
            // An object that its destructor stored somewhere lives on, and will be destroyed again.
            if let Some(object) = reference.referent() {
                object.set_flag_to(flag::DESTROYED, object.count() == 1);
            }
        }
    }

    pub(super) fn destroy(&mut self, reference: &Value) -> Result<()> {
        let Some(object) = reference.referent() else { return Ok(()) };
        while let Some(class) = object.class() {
            object.set_flag(flag::DESTROYED);
            let Ok(Some(destructor)) = self.destructor(&class) else { break };
            if object.has(flag::MAGIC) && self.options.sharing.is_some_and(|hooks| !(hooks.is_last)(self, object)) {
                break;
            }
            let outcome = self.catch(|vm| {
                if !destructor.description().name.has_bytes(b"DESTROY") && vm.find_method(&class, "DESTROY")?.is_none()
                {
                    vm.set_autoload_name(&destructor, format!("{}::DESTROY", class.name))?;
                }
                // The destructor may not change or weaken its argument.
                // SAFETY: the reference outlasts the call, and so the argument.
                let argument = Value::Literal(unsafe { keshi_runtime::Borrowed::new(reference) });
                vm.call(&destructor, &[argument], Context::Void)
            })?;
            if let Err(exception) = outcome
                && self.reports.wants_cleanup_errors()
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
}
