//! Classes: blessing, inheritance and finding methods.

use crate::{Context, Result, Vm};
use keshi_runtime::{ClassCache, Code, Glob, Package, Ptr, Str, Value, flag};
use std::cell::RefMut;
use std::rc::Rc;

/// perl's own limit, past which it takes inheritance to be circular.
const MAX_INHERITANCE_DEPTH: usize = 100;

const MOST_REMEMBERED_KINDS: usize = 48;

impl Vm {
    pub(crate) fn class_cache<'a>(&self, class: &'a Package) -> RefMut<'a, ClassCache> {
        let (mut cache, generation) = (class.cache.borrow_mut(), self.world.generation.get());
        if cache.generation != generation {
            *cache = ClassCache { generation, ..ClassCache::default() };
        }
        cache
    }

    pub fn bless(&mut self, reference: &Value, class: &Rc<Package>) -> Result<()> {
        let Some(object) = reference.referent() else { return Err(self.error("Can't bless non-reference value")) };
        if object.has(flag::READ_ONLY) {
            return Err(self.read_only());
        }
        let known = self.class_cache(class).blessing;
        let (has_destructor, is_opaque) = match known {
            Some(known) => known,
            None => {
                let mut is_opaque = false;
                for name in ["(${}", "(@{}", "(%{}", "(&{}", "(*{}"] {
                    is_opaque |= self.find_method(class, name)?.is_some();
                }
                let blessing = (self.destructor(class)?.is_some(), is_opaque);
                *self.class_cache(class).blessing.insert(blessing)
            }
        };
        object.set_class(class.clone());
        object.set_flag(flag::OPAQUE, is_opaque || object.has(flag::INSTANCE));
        if has_destructor {
            class.list(object);
        }
        Ok(())
    }

    /// The class and its ancestors, in the order in which methods are looked for.
    pub fn linearization(&mut self, class: &Package) -> Result<Rc<[Str]>> {
        if let Some(known) = &self.class_cache(class).linearization {
            return Ok(known.clone());
        }
        let order: Rc<[Str]> = self.linearize(class, class.uses_c3.get(), 0)?.into();
        Ok(self.class_cache(class).linearization.insert(order).clone())
    }

    /// Works out either order afresh. `depth` starts at zero.
    pub(crate) fn linearize(&mut self, class: &Package, uses_c3: bool, depth: usize) -> Result<Vec<Str>> {
        if depth > MAX_INHERITANCE_DEPTH {
            return Err(self.error(format!("Recursive inheritance detected in package '{}'", class.name)));
        }
        let parents = self.find_glob_in(class, "ISA").map_or(Vec::new(), |glob| self.glob_array(&glob).to_vec());
        let mut lines = Vec::new();
        for parent in parents.iter().map(Value::plain_str) {
            lines.push(match self.find_package(&parent.to_string()) {
                Some(parent) => self.linearize(&parent, uses_c3, depth + 1)?,
                None => vec![parent],
            });
        }
        let mut order = vec![class.name.clone()];
        if !uses_c3 {
            for name in lines.into_iter().flatten() {
                if !order.contains(&name) {
                    order.push(name);
                }
            }
            return Ok(order);
        }
        lines.push(lines.iter().map(|line| line[0].clone()).collect());
        loop {
            lines.retain(|line| !line.is_empty());
            let mut heads = lines.iter().map(|line| &line[0]);
            let Some(last) = heads.clone().next_back() else { return Ok(order) };
            let Some(next) = heads.find(|head| lines.iter().all(|line| !line[1..].contains(head))).cloned() else {
                let merged: String = order.iter().map(|name| format!("\t\t{name},\n")).collect();
                return Err(self.error(format!(
                    "Inconsistent hierarchy during C3 merge of class '{}'\n\tcurrent merge results [\n{merged}\t]\n\t\
                     merging failed on '{last}'",
                    class.name
                )));
            };
            lines.iter_mut().for_each(|line| line.retain(|name| *name != next));
            order.push(next);
        }
    }

    pub fn inherits(&mut self, class: &Package, ancestor: &Str) -> Result<bool> {
        let is_asked = |(name, _): &&(Str, bool)| name == ancestor;
        if let Some((_, answer)) = self.class_cache(class).kinds.iter().find(is_asked) {
            return Ok(*answer);
        }
        let universal = self.package("UNIVERSAL");
        let order = [self.linearization(class)?, self.linearization(&universal)?].concat();
        let answer = order.contains(ancestor)
            || self.find_package(&ancestor.text()).is_some_and(|ancestor| order.contains(&ancestor.name));
        let kinds = &mut self.class_cache(class).kinds;
        if kinds.len() < MOST_REMEMBERED_KINDS {
            kinds.push((ancestor.clone(), answer));
        }
        Ok(answer)
    }

    /// The first glob called `name` with a sub in it, among the class's ancestors after `skip`, and then `UNIVERSAL`.
    pub(crate) fn find_method_glob(&mut self, class: &Package, name: &str, skip: usize) -> Result<Option<Ptr<Glob>>> {
        let has_code = |glob: &Ptr<Glob>| glob.code().is_some();
        if skip == 0
            && let Some(glob) = self.find_glob_in(class, name).filter(has_code)
        {
            return Ok(Some(glob));
        }
        let universal = self.package("UNIVERSAL");
        let orders = [self.linearization(class)?, self.linearization(&universal)?];
        Ok(orders[0].iter().skip(skip.max(1)).chain(orders[1].iter()).find_map(|ancestor| {
            let ancestor = self.find_package(&ancestor.to_string())?;
            self.find_glob_in(&ancestor, name).filter(has_code)
        }))
    }

    /// What `can` finds. `name` has no package.
    pub fn find_method(&mut self, class: &Package, name: &str) -> Result<Option<Ptr<Code>>> {
        if let Some(known) = self.class_cache(class).methods.get(name) {
            return Ok(known.clone());
        }
        let method = self.find_method_glob(class, name, 0)?.and_then(|glob| glob.code());
        let mut cache = self.class_cache(class);
        // Names that come from data must not fill memory.
        if method.is_some() || cache.methods.len() < 1000 {
            cache.methods.insert(name.into(), method.clone());
        }
        Ok(method)
    }

    /// The `AUTOLOAD` that stands in for a missing method, with `$AUTOLOAD` set.
    pub(crate) fn autoloader(&mut self, class: &Package, name: &str, skip: usize) -> Result<Option<Ptr<Code>>> {
        let glob = self.find_method_glob(class, "AUTOLOAD", skip)?;
        let Some(code) = glob.and_then(|glob| glob.code()).filter(|code| code.is_defined()) else { return Ok(None) };
        let full_name = format!("{}::{}{name}", class.name, if skip > 0 { "SUPER::" } else { "" });
        self.set_autoload_name(&code, full_name)?;
        Ok(Some(code))
    }

    pub(crate) fn set_autoload_name(&mut self, autoloader: &Code, name: String) -> Result<()> {
        let variable = self.glob(&format!("{}::AUTOLOAD", autoloader.description().package)).scalar();
        self.set_scalar(&variable, name.into())
    }

    /// The class in which a method call on `invocant` starts; for a class that does not exist, its name.
    fn invocant_class(&mut self, invocant: &Value, method: &str) -> Result<std::result::Result<Rc<Package>, String>> {
        if let Some(class) = invocant.referent().and_then(|object| object.class()) {
            return Ok(Ok(class));
        }
        let handle_class = |glob: Ptr<Glob>| glob.io()?.class();
        let problem = match invocant {
            Value::Undef => "on an undefined value",
            _ if invocant.is_reference() || matches!(invocant, Value::Glob(_)) => {
                match crate::deref::as_glob(invocant.clone()).and_then(|glob| glob.io()) {
                    Some(io) => return Ok(Ok(io.class().unwrap_or_else(|| self.package("IO::File")))),
                    None if invocant.is_reference() => "on unblessed reference",
                    None => "without a package or object reference",
                }
            }
            _ if invocant.plain_str().is_empty() => "without a package or object reference",
            _ => {
                let name = invocant.plain_str();
                let name = name.text();
                let package = self.find_package(&name);
                return Ok(package
                    .or_else(|| self.find_glob(&self.qualify(&name)).and_then(handle_class))
                    .ok_or_else(|| name.into()));
            }
        };
        Err(self.error(format!("Can't call method \"{method}\" {problem}")))
    }

    /// A reference to the handle that an invocant stands for, if it is a glob or a handle's name.
    pub(crate) fn invocant_handle(&mut self, invocant: &Value) -> Option<Value> {
        let glob = match invocant {
            Value::Glob(glob) => glob.clone(),
            Value::Str(name) if self.find_package(&name.text()).is_none() => {
                self.find_glob(&self.qualify(&name.to_string()))?
            }
            _ => return None,
        };
        glob.io().map(|_| Value::GlobRef(glob))
    }

    /// The code for `$invocant->name`, and whether the same class will give it again.
    pub(crate) fn resolve_method(&mut self, invocant: &Value, full_name: &str) -> Result<(Ptr<Code>, bool)> {
        let own_class = self.invocant_class(invocant, full_name)?;
        let (class, name, skip) = match full_name.contains(':').then(|| full_name.rsplit_once("::")).flatten() {
            None => (own_class, full_name, 0),
            Some(("SUPER", name)) => (Ok(self.package(&self.place().site.package)), name, 1),
            Some((class, name)) => {
                let (class, skip) = class.strip_suffix("::SUPER").map_or((class, 0), |class| (class, 1));
                (self.find_package(class).ok_or_else(|| class.into()), name, skip)
            }
        };
        let start = class.clone().unwrap_or_else(|_| self.package("UNIVERSAL"));
        let find = |vm: &mut Vm| match skip {
            0 => vm.find_method(&start, name),
            _ => Ok(vm.find_method_glob(&start, name, skip)?.and_then(|glob| glob.code())),
        };
        let mut method = find(self)?;
        if method.is_none() && start.name.bytes() == b"IO::File" {
            self.call_builtin("require", &["IO/File.pm".into()])?;
            method = find(self)?;
        }
        match method {
            Some(method) if method.is_defined() => return Ok((method, true)),
            Some(stub) if stub.description().is_lexical => {
                return Ok((self.autoloader(&start, name, skip)?.unwrap_or(stub), false));
            }
            Some(stub) => {
                let description = stub.description();
                let home = self.package(&description.package.to_string());
                return Ok((self.autoloader(&home, &description.name.to_string(), 0)?.unwrap_or(stub), false));
            }
            None if matches!(name, "import" | "unimport") => {
                let nothing = crate::Body::Constant { values: Vec::new(), is_list: true };
                return Ok((self.new_code("UNIVERSAL::import", nothing), false));
            }
            None => {}
        }
        if let Some(autoloader) = self.autoloader(&start, name, skip)? {
            if let Err(class) = &class {
                self.set_autoload_name(&autoloader, format!("{class}::{name}"))?;
            }
            return Ok((autoloader, false));
        }
        for ancestor in self.linearization(&start)?.iter().skip(1) {
            if self.find_package(&ancestor.text()).is_none() {
                let class = &start.name;
                self.warn(crate::Category::Syntax, format!("While trying to resolve method call {class}->{name}() can not locate package \"{ancestor}\" yet it is mentioned in @{class}::ISA (perhaps you forgot to load \"{ancestor}\"?)"))?;
            }
        }
        let name = name.replace('\0', "\\0");
        Err(self.error(match class { Ok(class) => format!("Can't locate object method \"{name}\" via package \"{}\"", class.name),
            Err(class) => {
                format!("Can't locate object method \"{name}\" via package \"{class}\" (perhaps you forgot to load \"{class}\"?)")
            }
        }))
    }

    /// `$arguments[0]->name(rest)`, returning as [`Vm::call`] does.
    pub fn call_method(&mut self, name: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let invocant = self.fetch(arguments.first().unwrap_or(&Value::Undef))?;
        let (method, _) = self.resolve_method(&invocant, name)?;
        self.call(&method, arguments, context)
    }
}
