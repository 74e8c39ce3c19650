//! Inheritance: the orders in which a class's ancestors are searched.

use crate::base::{Result, Vm};
use keshi_runtime::{Array, HashMap, Package, Str, Value};
use std::rc::Rc;

/// The order in which a class's ancestors are searched. See mro.
#[derive(Clone, Copy, PartialEq)]
pub enum MethodOrder {
    DepthFirst,
    C3,
}

impl MethodOrder {
    pub fn c3_if(uses_c3: bool) -> MethodOrder {
        if uses_c3 { MethodOrder::C3 } else { MethodOrder::DepthFirst }
    }
}

/// Of the classes in a cycle, perl names the one that it reaches at this depth.
const NAMED_DEPTH: usize = 101;

const MOST_REMEMBERED_KINDS: usize = 48;

impl Vm {
    /// The class and its ancestors, in the order in which methods are looked for.
    pub fn linearization(&mut self, class: &Package) -> Result<Rc<[Str]>> {
        self.linearize(class, MethodOrder::c3_if(class.uses_c3.get()))
    }

    /// Either order.
    pub fn linearize(&mut self, class: &Package, kind: MethodOrder) -> Result<Rc<[Str]>> {
        self.linearize_from(class, kind, &mut Vec::new())
    }

    /// `path` has the classes that are waiting for this one's order.
    fn linearize_from(&mut self, class: &Package, kind: MethodOrder, path: &mut Vec<Str>) -> Result<Rc<[Str]>> {
        if let Some(known) = &self.class_cache(class).linearizations[kind as usize] {
            return Ok(known.clone());
        }
        let mut order = Vec::new();
        if kind == MethodOrder::DepthFirst {
            self.walk_ancestors(class, path, &mut order, &mut HashMap::default())?;
        } else {
            let name = self.order_name(class);
            self.descend(&name, path, path.contains(&name))?;
            let mut lines = Vec::new();
            for parent in self.parents(class) {
                lines.push(match self.find_package(&parent.text()) {
                    Some(parent) => self.linearize_from(&parent, kind, path)?,
                    None => Rc::from([parent]),
                });
            }
            path.pop();
            order = self.merge(name, &lines)?;
        }
        Ok(self.class_cache(class).linearizations[kind as usize].insert(order.into()).clone())
    }

    fn order_name(&mut self, class: &Package) -> Str {
        self.effective_name(class).unwrap_or_else(|| class.name.clone())
    }

    fn parents(&mut self, class: &Package) -> Vec<Str> {
        let parents = self.find_glob_in(class, "ISA").map_or(Vec::new(), |glob| self.glob_array(&glob).to_vec());
        parents.iter().map(Value::plain_str).collect()
    }

    /// Adds a class to the path, or dies if it `is_on_path` already.
    fn descend(&mut self, name: &Str, path: &mut Vec<Str>, is_on_path: bool) -> Result<()> {
        if is_on_path && let Some(start) = path.iter().position(|other| other == name) {
            let name = &path[start + NAMED_DEPTH.saturating_sub(start) % (path.len() - start)];
            return Err(self.error(format!("Recursive inheritance detected in package '{name}'")));
        }
        path.push(name.clone());
        self.check_depth()
    }

    /// Adds to `order` the class and its ancestors, depth first. `seen` says of each in it whether it is on the path.
    fn walk_ancestors(
        &mut self,
        class: &Package,
        path: &mut Vec<Str>,
        order: &mut Vec<Str>,
        seen: &mut HashMap<Str, bool>,
    ) -> Result<()> {
        let name = self.order_name(class);
        let known = seen.get(&name).copied();
        if known == Some(false) {
            return Ok(());
        }
        self.descend(&name, path, known.is_some())?;
        seen.insert(name.clone(), true);
        order.push(name.clone());
        for parent in self.parents(class) {
            match self.find_package(&parent.text()) {
                Some(parent) => self.walk_ancestors(&parent, path, order, seen)?,
                None if seen.insert(parent.clone(), false).is_none() => order.push(parent),
                None => {}
            }
        }
        path.pop();
        seen.insert(name, false);
        Ok(())
    }

    /// The C3 order of a class whose parents have these orders.
    fn merge(&mut self, class: Str, parents: &[Rc<[Str]>]) -> Result<Vec<Str>> {
        let own: Vec<Str> = parents.iter().map(|line| line[0].clone()).collect();
        let mut lines: Vec<&[Str]> = parents.iter().map(|line| &line[..]).chain([&own[..]]).collect();
        let mut order = vec![class];
        if let [only] = parents {
            return Ok([&order, &only[..]].concat());
        }
        // In how many lines each class still waits behind another.
        let mut waits = HashMap::<&Str, usize>::default();
        lines.iter().flat_map(|line| line.iter().skip(1)).for_each(|name| *waits.entry(name).or_default() += 1);
        loop {
            lines.retain(|line| !line.is_empty());
            let mut heads = lines.iter().map(|line| &line[0]);
            let Some(last) = heads.clone().next_back() else { return Ok(order) };
            let Some(next) = heads.find(|head| waits.get(head).is_none_or(|count| *count == 0)).cloned() else {
                let merged: String = order.iter().map(|name| format!("\t\t{name},\n")).collect();
                return Err(self.error(format!(
                    "Inconsistent hierarchy during C3 merge of class '{}'\n\tcurrent merge results [\n{merged}\t]\n\t\
                     merging failed on '{last}'",
                    order[0]
                )));
            };
            for line in lines.iter_mut().filter(|line| line[0] == next) {
                *line = &line[1..];
                line.first().and_then(|head| waits.get_mut(head)).into_iter().for_each(|count| *count -= 1);
            }
            order.push(next);
        }
    }

    /// Called after an `@ISA` has gained parents. Dies if one of them leads back to it.
    #[cold]
    pub(crate) fn check_ancestry(&mut self, parents: &Array) -> Result<()> {
        // The array's own class comes first on the path, but is not known here.
        let (mut path, mut seen) = (vec![Str::default()], HashMap::default());
        for parent in parents.to_vec() {
            if let Some(parent) = self.find_package(&parent.plain_str().text()) {
                self.walk_ancestors(&parent, &mut path, &mut Vec::new(), &mut seen)?;
            }
        }
        Ok(())
    }

    pub fn inherits(&mut self, class: &Package, ancestor: &Str) -> Result<bool> {
        let is_asked = |(name, _): &&(Str, bool)| name == ancestor;
        if let Some((_, answer)) = self.class_cache(class).kinds.iter().find(is_asked) {
            return Ok(*answer);
        }
        let universal = self.package("UNIVERSAL");
        let orders = [self.linearization(class)?, self.linearization(&universal)?];
        let is_listed = |name: &Str| orders.iter().any(|order| order.contains(name));
        let answer = class.name == *ancestor
            || is_listed(ancestor)
            || (self.find_package(&ancestor.text()).and_then(|ancestor| self.effective_name(&ancestor)))
                .is_some_and(|name| is_listed(&name));
        let kinds = &mut self.class_cache(class).kinds;
        if kinds.len() < MOST_REMEMBERED_KINDS {
            kinds.push((ancestor.clone(), answer));
        }
        Ok(answer)
    }

    /// The same, if it has been asked before.
    #[inline]
    pub fn is_known_to_inherit(&self, class: &Package, ancestor: &Str) -> Option<bool> {
        let cache = Some(class.cache.borrow()).filter(|cache| cache.generation == self.world.class_generation.get())?;
        let is_same = |(name, _): &&(Str, bool)| name.same(ancestor);
        let known = cache.kinds.iter().find(is_same).or_else(|| cache.kinds.iter().find(|(name, _)| name == ancestor));
        known.map(|(_, answer)| *answer)
    }
}
