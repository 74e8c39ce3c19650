//! What stashes and subs are called once they have been moved, deleted or undefined.

use crate::base::{Result, Vm, as_glob};
use keshi_runtime::{Code, Glob, Hash, HashMap, Package, Ptr, Stash, Str};
use std::collections::VecDeque;
use std::rc::Rc;

impl Vm {
    /// Every package that a name leads to, with the shortest such name.
    pub fn reachable_packages(&self) -> Vec<(Str, Rc<Package>)> {
        let main = self.symbols.main.clone();
        let mut found = vec![(main.given_name.clone(), main.clone())];
        let mut seen = keshi_runtime::HashSet::from_iter([main.stash.address()]);
        let mut waiting = VecDeque::from([(String::new(), main)]);
        while let Some((path, outer)) = waiting.pop_front() {
            for (key, entry) in outer.stash.iter().filter(|(key, _)| super::names_stash(key)) {
                let hash = as_glob(entry.read()).and_then(|glob| glob.existing_hash());
                if let Some(inner) = hash.filter(|hash| seen.insert(hash.address())).and_then(|it| it.stash_package()) {
                    let path = format!("{path}{key}");
                    found.push((path.strip_suffix("::").unwrap_or(&path).into(), inner.clone()));
                    waiting.push_back((path, inner));
                }
            }
        }
        found
    }

    /// A name that leads to the stash: its own, unless it has been moved. `None` if it has been deleted.
    pub fn effective_name(&mut self, stash: &Stash) -> Option<Str> {
        if !self.symbols.is_rearranged {
            return Some(stash.given_name.clone());
        }
        let (address, name) = (stash.hash()?.address(), stash.given_name.text());
        let known = self.symbols.packages.get(&*name).cloned();
        if known
            .or_else(|| self.walk_to_package(&name, super::Walk::Look))
            .is_some_and(|it| it.stash.address() == address)
        {
            return Some(stash.given_name.clone());
        }
        if self.symbols.paths.is_none() {
            let paths = self.reachable_packages().into_iter().map(|(path, package)| (package.stash.address(), path));
            self.symbols.paths = Some(HashMap::from_iter(paths));
        }
        self.symbols.paths.as_ref()?.get(&address).cloned()
    }

    /// The name that a package was made with, if `alias` is another one and both still lead to it.
    pub(crate) fn own_name_of(&mut self, alias: &str) -> Option<String> {
        let package = self.symbols.is_rearranged.then(|| self.find_package(alias))??;
        let own = package.given_name.text().into_owned();
        (own != alias && Rc::ptr_eq(&self.find_package(&own)?, &package)).then_some(own)
    }

    /// The package in a sub's name. One that lost its glob along with its package is in `__ANON__`.
    pub fn package_of_code(&mut self, code: &Code) -> Str {
        let description = code.description();
        match description.stash() {
            Some(stash) if description.has_lost_glob && self.effective_name(stash).is_none() => "__ANON__".into(),
            _ => description.package_name().clone(),
        }
    }

    /// The glob that gives a sub its name, or a new one of that name if no stash has it.
    pub fn glob_of_code(&mut self, code: &Code) -> Ptr<Glob> {
        let (package, description) = (self.package_of_code(code), code.description());
        let glob = self.find_package(&package.text()).and_then(|it| self.find_glob_in(&it, &description.name.text()));
        glob.filter(|glob| !description.is_lexical && glob.package == package)
            .unwrap_or_else(|| Glob::new(package, description.name.clone()))
    }

    /// `undef %stash`, which also takes the package's name away.
    pub fn undefine_stash(&mut self, hash: &Hash) -> Result<()> {
        self.hash_clear(hash)?;
        self.poll()?;
        if let Some(package) = hash.stash_package().filter(|package| !Rc::ptr_eq(package, &self.symbols.main)) {
            package.is_named.set(false);
            package.uses_c3.set(false);
        }
        self.stash_changed(&"::".into());
        Ok(())
    }
}
