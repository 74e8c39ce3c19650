//! Making subs, and putting them in globs.

use crate::base::{Body, PerlFunction, Unit, Vm, weak_capture};
use keshi_runtime::{Code, Description, Glob, Ptr, Str, Value};
use keshi_syntax::tree::{Origin, Sub, Variable};
use std::rc::Rc;

impl Vm {
    /// Makes code of a named sub, a format, a phase block or a whole unit. It captures from [`Unit::statics`].
    pub fn instantiate(&mut self, sub: Rc<Sub>, unit: &Rc<Unit>) -> Ptr<Code> {
        let capture = |variable: &Variable| match variable.origin {
            Origin::VisibleToEval => weak_capture(unit.variable(variable)),
            _ => unit.variable(variable),
        };
        self.note_compiled(&sub, unit);
        let mut captures = sub.captures().map(capture).collect();
        let body = Body::perl(self, sub, unit.clone());
        let Body::Perl(function) = &*body else { unreachable!("the body was just made") };
        function.add_state(&mut captures);
        Code::new(function.description.clone(), Some(body), captures.into())
    }

    /// The package and the stash for the description of a sub.
    fn home_named(&mut self, package: &str) -> (Str, Option<Rc<keshi_runtime::Stash>>) {
        match self.find_package(package).filter(|found| found.given_name.bytes() == package.as_bytes()) {
            Some(found) => (found.given_name.clone(), Some(found.home.clone())),
            None => (package.into(), None),
        }
    }

    pub fn new_code(&mut self, name: &str, body: Body) -> Ptr<Code> {
        let (package, name) = crate::symbols::split_name(name);
        let prototype = matches!(body, Body::Constant { .. }).then(|| "".into());
        let (package, home) = self.home_named(if package.is_empty() { "main" } else { package });
        let description =
            Description { prototype, is_declared: true, ..Description::named(package, name.into(), home) };
        Code::new(Rc::new(description), Some(Rc::new(body)), Box::default())
    }

    /// Defines the sub `name`, which comes with its package. References taken to it while it had no body see this one.
    pub fn define(&mut self, name: &str, prototype: Option<&str>, body: Body) -> Ptr<Code> {
        let glob = self.glob(name);
        self.define_in(&glob, prototype, body)
    }

    pub(crate) fn define_in(&mut self, glob: &Glob, prototype: Option<&str>, body: Body) -> Ptr<Code> {
        let prototype = prototype.or(matches!(body, Body::Constant { .. }).then_some("")).map(Rc::from);
        let description = Description { prototype, is_declared: true, ..crate::symbols::name_after(glob) };
        self.put_code(glob, Code::new(Rc::new(description), Some(Rc::new(body)), Box::default()))
    }

    /// Puts new code in a glob, or into the undefined code that is already there. Returns whichever it now holds.
    pub(crate) fn install_code(&mut self, glob: &Glob, code: Ptr<Code>) -> Ptr<Code> {
        // The sub may have been made before its package.
        if glob.is_alias() || code.description().home.is_none() && glob.package == code.description().package {
            let Description { package, name, home, .. } = crate::symbols::name_after(glob);
            code.describe(|it| (it.package, it.name, it.home) = (package, name, home));
        }
        self.put_code(glob, code)
    }

    fn put_code(&mut self, glob: &Glob, code: Ptr<Code>) -> Ptr<Code> {
        self.forget_method_in(glob);
        if let Some(stub) = glob.code().filter(|stub| !stub.is_defined())
            && stub.set_body(code.body(), code.captures().into())
        {
            stub.describe(|description| *description = Description::clone(&code.description()));
            return stub;
        }
        if let Some(old) = glob.replace_code(Some(code.clone())) {
            glob.note_departure(old);
        }
        code
    }

    pub fn define_constant(&mut self, name: &str, value: Value) -> Ptr<Code> {
        self.define(name, None, Body::Constant { values: vec![value], is_list: false })
    }
}

impl Body {
    pub(crate) fn perl(vm: &mut Vm, sub: Rc<Sub>, unit: Rc<Unit>) -> Rc<Body> {
        let (package, home) = vm.home_named(&sub.package);
        let name = Str::from(sub.name.as_deref().or(sub.placed_name.as_deref()).unwrap_or("__ANON__"));
        let description = Rc::new(Description {
            prototype: sub.prototype.clone(),
            is_lexical: sub.name.is_some() && sub.kind == keshi_syntax::tree::SubKind::Anonymous,
            is_lvalue: sub.is_lvalue,
            is_method: sub.is_method,
            is_declared: true,
            ..Description::named(package, name, home)
        });
        let has_state = sub.variables.iter().any(|variable| variable.origin == Origin::State);
        let (routines, inner, only_reads_arguments) = Default::default();
        let sub = sub.into();
        Rc::new(Body::Perl(PerlFunction { sub, unit, description, has_state, only_reads_arguments, routines, inner }))
    }
}

/// The description of a sub that has nothing yet but the glob's name.
pub(crate) fn name_after(glob: &Glob) -> Description {
    let (package, name) = glob.origin();
    let home = package.stash().cloned();
    let package = home.as_ref().map_or(&*package, |home| &home.given_name).clone();
    Description::named(package, name, home)
}
