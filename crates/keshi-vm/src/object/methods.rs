//! Classes: blessing, inheritance and finding methods.

use crate::base::{Body, Builtin, Category, Context, Result, Vm, as_glob};
use crate::object::method_cache::enlist;
use keshi_runtime::{ClassCache, Code, Glob, Package, Ptr, Value, flag};
use std::cell::RefMut;
use std::rc::Rc;

impl Vm {
    #[inline]
    pub fn class_cache<'a>(&self, class: &'a Package) -> RefMut<'a, ClassCache> {
        let mut cache = class.cache.borrow_mut();
        if cache.generation != self.world.class_generation.get() {
            self.renew_cache(class, &mut cache);
        }
        cache
    }

    #[cold]
    fn renew_cache(&self, class: &Package, cache: &mut ClassCache) {
        if !cache.is_registered {
            enlist(&mut self.objects.caches.classes.borrow_mut(), class.downgrade());
        }
        *cache =
            ClassCache { generation: self.world.class_generation.get(), is_registered: true, ..ClassCache::default() };
    }

    pub fn bless(&mut self, reference: &Value, class: &Rc<Package>) -> Result<()> {
        let Some(object) = reference.referent() else { return Err(self.error("Can't bless non-reference value")) };
        if object.has(flag::READ_ONLY) {
            return Err(self.read_only());
        }
        let known = self.class_cache(class).blessing;
        let (has_destructor, dereferences) = match known {
            Some(known) => known,
            None => {
                let mut dereferences = 0;
                for (bit, name) in ["(@{}", "(%{}", "(${}", "(&{}", "(*{}"].into_iter().enumerate() {
                    dereferences |= u8::from(self.find_method(class, name)?.is_some()) << bit;
                }
                let blessing = (self.destructor(class)?.is_some(), dereferences);
                if !blessing.0 && !class.has_unlisted_objects.replace(true) {
                    enlist(&mut self.objects.unlisted_classes, class.downgrade());
                }
                *self.class_cache(class).blessing.insert(blessing)
            }
        };
        // A hash that can also be called or iterated is still a plain hash to its own methods.
        let is_opaque = match reference {
            Value::ArrayRef(_) => dereferences & 1 != 0,
            Value::HashRef(_) => dereferences & 2 != 0,
            _ => dereferences != 0,
        };
        object.set_class(class.clone());
        object.set_flag_to(flag::OPAQUE, is_opaque || object.has(flag::INSTANCE));
        if has_destructor {
            class.list(object);
        }
        Ok(())
    }

    /// The same for a new object of the class that was used last, where that takes no more than a store.
    #[inline]
    pub fn bless_plainly(&mut self, object: &keshi_runtime::Header, name: &keshi_runtime::Str) -> Option<()> {
        let class = self
            .recent_class(name)
            .filter(|_| !object.is_blessed() && !object.has(flag::READ_ONLY | flag::INSTANCE))?;
        let cache = class.cache.borrow();
        let is_plain = cache.generation == self.world.class_generation.get() && cache.blessing == Some((false, 0));
        drop(cache);
        is_plain.then(|| object.set_class(class))
    }

    /// The first glob called `name` with a sub in it, among the class's ancestors after `skip`, and then `UNIVERSAL`.
    pub fn find_method_glob(&mut self, class: &Package, name: &str, skip: usize) -> Result<Option<Ptr<Glob>>> {
        let mut found = if skip == 0 { self.method_in(class, name) } else { None };
        if found.is_none() {
            let universal = self.package("UNIVERSAL");
            let orders = [self.linearization(class)?, self.linearization(&universal)?];
            found = orders[0].iter().skip(skip.max(1)).chain(orders[1].iter()).find_map(|ancestor| {
                let ancestor = self.find_package(&ancestor.text())?;
                self.method_in(&ancestor, name)
            });
        }
        Ok(found.inspect(|_| self.note_search(class, name)))
    }

    fn method_in(&mut self, class: &Package, name: &str) -> Option<Ptr<Glob>> {
        let glob = self.find_glob_in(class, name)?;
        if glob.name.bytes() != name.as_bytes() && *glob.name.text() != *name {
            self.objects.caches.has_misnamed_globs = true;
        }
        glob.code().map(|_| glob)
    }

    /// What `can` finds. `name` has no package.
    pub fn find_method(&mut self, class: &Package, name: &str) -> Result<Option<Ptr<Code>>> {
        if let Some(known) = self.class_cache(class).methods.get(name) {
            return Ok(known.clone());
        }
        let method = self.find_method_glob(class, name, 0)?.and_then(|glob| glob.code());
        if method.is_none() {
            // Names that come from data must not fill memory.
            if self.class_cache(class).methods.len() >= 1000 {
                return Ok(None);
            }
            self.note_search(class, name);
        }
        self.class_cache(class).methods.insert(name.into(), method.clone());
        Ok(method)
    }

    /// The same for a search that the program asked for, which warns of the missing classes that it passes.
    pub fn search_for_method(&mut self, class: &Package, name: &str, skip: usize) -> Result<Option<Ptr<Code>>> {
        if skip == 0
            && let Some(known) = self.class_cache(class).methods.get(name)
        {
            return Ok(known.clone());
        }
        if !class.is_named.get() {
            return Err(self.error("Can't use anonymous symbol table for method lookup"));
        }
        if name != "AUTOLOAD" && self.warns(Category::Syntax) {
            self.warn_of_missing_ancestors(class, name, skip)?;
        }
        match skip {
            0 => self.find_method(class, name),
            _ => Ok(self.find_method_glob(class, name, skip)?.and_then(|glob| glob.code())),
        }
    }

    fn warn_of_missing_ancestors(&mut self, class: &Package, name: &str, skip: usize) -> Result<()> {
        if skip == 0 && self.find_glob_in(class, name).is_some_and(|glob| glob.code().is_some()) {
            return Ok(());
        }
        for ancestor in self.linearization(class)?.iter().skip(1) {
            let class = &class.name;
            let message = match self.find_package(&ancestor.text()) {
                Some(found) if self.find_glob_in(&found, name).is_some_and(|glob| glob.code().is_some()) => break,
                Some(_) => continue,
                None if name == "DESTROY" || name.starts_with('(') => {
                    format!("Can't locate package {ancestor} for @{class}::ISA")
                }
                None => format!(
                    "While trying to resolve method call {class}->{name}() can not locate package \"{ancestor}\" yet \
                     it is mentioned in @{class}::ISA (perhaps you forgot to load \"{ancestor}\"?)"
                ),
            };
            self.warn(Category::Syntax, message)?;
        }
        Ok(())
    }

    /// Dies if an inherited `AUTOLOAD` is all that could stand in for a sub that was called as a function.
    pub(crate) fn refuse_inherited_autoloader(&mut self, code: &Code) -> Result<()> {
        let description = code.description();
        if let Some(class) = description.stash().and_then(|stash| stash.package())
            && !description.is_lexical
            && description.name.bytes() != b"__ANON__"
            && self.find_method(&class, "AUTOLOAD")?.is_some_and(|autoloader| autoloader.is_defined())
        {
            let name = code.full_name();
            return Err(self.error(format!("Use of inherited AUTOLOAD for non-method {name}() is no longer allowed")));
        }
        Ok(())
    }

    /// The `AUTOLOAD` that stands in for a missing method, with `$AUTOLOAD` set.
    pub(crate) fn autoloader(&mut self, class: &Package, name: &str, skip: usize) -> Result<Option<Ptr<Code>>> {
        let glob = self.find_method_glob(class, "AUTOLOAD", skip)?;
        let Some(code) = glob.and_then(|glob| glob.code()).filter(|code| code.is_defined()) else { return Ok(None) };
        let full_name = [&*class.name.text(), if skip > 0 { "::SUPER::" } else { "::" }, name].concat();
        self.set_autoload_name(&code, full_name)?;
        Ok(Some(code))
    }

    pub fn set_autoload_name(&mut self, autoloader: &Code, name: String) -> Result<()> {
        let description = autoloader.description();
        let home = description.stash().and_then(|stash| stash.package());
        let home = home.unwrap_or_else(|| self.package(&description.package.text()));
        let variable = self.glob_in(&home, "AUTOLOAD").scalar();
        self.set_scalar(&variable, self.taint_if_seen(name.into()))
    }

    /// The class in which a method call on `invocant` starts; for a class that does not exist, its name.
    fn invocant_class(&mut self, invocant: &Value, method: &str) -> Result<std::result::Result<Rc<Package>, String>> {
        if let Some(class) = invocant.referent().and_then(|object| object.class()) {
            return Ok(Ok(class));
        }

        let problem = match invocant {
            Value::Undef => "on an undefined value",
            _ if invocant.is_reference() || matches!(invocant, Value::Glob(_)) => {
                match as_glob(invocant.clone()).and_then(|glob| glob.io()) {
                    Some(io) => return Ok(Ok(io.class().unwrap_or_else(|| self.package("IO::File")))),
                    None if invocant.is_reference() => "on unblessed reference",
                    None => "without a package or object reference",
                }
            }
            _ if invocant.plain_str().is_empty() => "without a package or object reference",
            _ => {
                let name = invocant.plain_str();
                let name = name.text();
                let handle = self.handle_named(&name).and_then(|glob| glob.io()?.class());
                return Ok(handle.or_else(|| self.find_package(&name)).ok_or_else(|| name.into()));
            }
        };
        Err(self.error(format!("Can't call method \"{method}\" {problem}")))
    }

    /// Whether a handle of this name, in any package, has ever been seen.
    fn may_name_handle(&self, name: &str) -> bool {
        self.world.handle_names.borrow().contains(&name[crate::symbols::last_part_start(name)..])
    }

    /// The handle that a string stands for as an invocant, where it comes before a class.
    fn handle_named(&mut self, name: &str) -> Option<Ptr<Glob>> {
        if !self.may_name_handle(name) && self.find_package(name).is_some() {
            return None;
        }
        self.find_glob(&self.qualify(name)).filter(|glob| glob.io().is_some())
    }

    /// A reference to the handle that an invocant stands for, if it is a glob or a handle's name.
    pub fn invocant_handle(&mut self, invocant: &Value) -> Option<Value> {
        match invocant {
            Value::Glob(glob) if glob.io().is_some() => Some(Value::GlobRef(self.original_glob(glob))),
            Value::Str(name) => self.handle_named(&name.text()).map(Value::GlobRef),
            _ => None,
        }
    }

    /// The glob of which this is a copy, if a stash still has it with the same slots.
    pub fn original_glob(&mut self, glob: &Ptr<Glob>) -> Ptr<Glob> {
        let package = glob.package.stash().filter(|_| glob.is_copy()).and_then(|stash| stash.package());
        let original = package.and_then(|package| self.find_glob_in(&package, &glob.name.text()));
        original.filter(|original| Rc::ptr_eq(&original.slots(), &glob.slots())).unwrap_or_else(|| glob.clone())
    }

    /// The code for `$invocant->name`, and whether the same class will give it again.
    pub fn resolve_method(&mut self, invocant: &Value, full_name: &str) -> Result<(Ptr<Code>, bool)> {
        if let Some(class) = invocant.referent().and_then(|object| object.class())
            && !self.symbols.is_rearranged()
            && let Some(Some(known)) = self.class_cache(&class).methods.get(full_name)
            && known.is_defined()
        {
            return Ok((known.clone(), true));
        }
        let own_class = self.invocant_class(invocant, full_name)?;
        let full_name = &*crate::symbols::modern_name(full_name);
        let (class, name, skip) = match full_name.contains(':').then(|| full_name.rsplit_once("::")).flatten() {
            None => (own_class, full_name, 0),
            Some(("SUPER", name)) => (Ok(self.package(&self.place().site.package)), name, 1),
            Some((class, name)) => {
                let (class, skip) = class.strip_suffix("::SUPER").map_or((class, 0), |class| (class, 1));
                (self.find_package(class).ok_or_else(|| class.into()), name, skip)
            }
        };
        let start = class.clone().unwrap_or_else(|_| self.package("UNIVERSAL"));
        let mut method = self.search_for_method(&start, name, skip)?;
        if method.is_none() && start.name.bytes() == b"IO::File" {
            self.call_builtin(Builtin::Require, &["IO/File.pm".into()])?;
            method = self.search_for_method(&start, name, skip)?;
        }
        match method {
            Some(method) if method.is_defined() => {
                // A cache would keep a deleted class alive after its last object.
                let is_settled = match invocant.as_str() {
                    Some(name) => !self.may_name_handle(&name.text()),
                    None => !self.symbols.is_rearranged() || self.effective_name(&start).is_some(),
                };
                return Ok((method, is_settled));
            }
            Some(stub) if stub.description().is_lexical => {
                return Ok((self.autoloader(&start, name, skip)?.unwrap_or(stub), false));
            }
            Some(stub) => {
                let description = stub.description();
                let home = self.package(&description.package.to_string());
                return Ok((self.autoloader(&home, &description.name.to_string(), 0)?.unwrap_or(stub), false));
            }
            None if matches!(name, "import" | "unimport") => {
                let nothing = Body::Constant { values: Vec::new(), is_list: true };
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
        let (class, advice) = match class {
            Ok(class) => (quoted(&class.name.text()), String::new()),
            Err(class) => (quoted(&class), format!(" (perhaps you forgot to load {}?)", quoted(&class))),
        };
        Err(self.error(format!("Can't locate object method {} via package {class}{advice}", quoted(name))))
    }

    /// `$arguments[0]->name(rest)`, returning as [`Vm::call`] does.
    pub fn call_method(&mut self, name: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let invocant = self.fetch(arguments.first().unwrap_or(&Value::Undef))?;
        let (method, _) = self.resolve_method(&invocant, name)?;
        self.call(&method, arguments, context)
    }
}

/// A name from data as perl shows it in a message: in quotes, with escapes, and without its middle if it is long.
fn quoted(name: &str) -> String {
    const LONGEST: usize = 256;
    let quote = |characters: &[char]| {
        let mut text = String::from('"');
        for (index, character) in characters.iter().enumerate() {
            let code = u32::from(*character);
            match character {
                '"' | '\\' => text.extend(['\\', *character]),
                '\t'..='\r' => text.extend(['\\', char::from(b"tnvfr"[code as usize - 9])]),
                ' '..='~' => text.push(*character),
                _ if code < 128 && characters.get(index + 1).is_some_and(char::is_ascii_digit) => {
                    text += &format!("\\{code:03o}")
                }
                _ if code < 128 => text += &format!("\\{code:o}"),
                _ if keshi_regex::unicode::is_word(code.into()) => text.push(*character),
                _ => text += &format!("\\x{{{code:x}}}"),
            }
        }
        text + "\""
    };
    match &name.chars().collect::<Vec<_>>()[..] {
        all if all.len() <= LONGEST => quote(all),
        all => format!("{}...{}", quote(&all[..LONGEST / 2]), quote(&all[all.len() - (LONGEST / 2 - 1)..])),
    }
}
