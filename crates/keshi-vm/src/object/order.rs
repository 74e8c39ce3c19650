//! Inheritance: the orders in which a class's ancestors are searched.

use crate::base::{Result, Vm};
use keshi_runtime::{Array, Package, Str, Value};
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

/// perl's own limit, past which it takes inheritance to be circular.
const MAX_INHERITANCE_DEPTH: usize = 100;

const MOST_REMEMBERED_KINDS: usize = 48;

impl Vm {
    /// The class and its ancestors, in the order in which methods are looked for.
    pub fn linearization(&mut self, class: &Package) -> Result<Rc<[Str]>> {
        self.linearize(class, MethodOrder::c3_if(class.uses_c3.get()), 0)
    }

    /// Either order. `depth` starts at zero.
    pub fn linearize(&mut self, class: &Package, kind: MethodOrder, depth: usize) -> Result<Rc<[Str]>> {
        if let Some(known) = &self.class_cache(class).linearizations[kind as usize] {
            return Ok(known.clone());
        }
        let name = self.effective_name(class).unwrap_or_else(|| class.name.clone());
        if depth > MAX_INHERITANCE_DEPTH {
            return Err(self.error(format!("Recursive inheritance detected in package '{name}'")));
        }
        let parents = self.find_glob_in(class, "ISA").map_or(Vec::new(), |glob| self.glob_array(&glob).to_vec());
        let mut lines = Vec::new();
        for parent in parents.iter().map(Value::plain_str) {
            lines.push(match self.find_package(&parent.text()) {
                Some(parent) => self.linearize(&parent, kind, depth + 1)?,
                None => Rc::from([parent]),
            });
        }
        let order = if kind == MethodOrder::C3 { self.merge(name, &lines)? } else { depth_first(name, &lines) };
        Ok(self.class_cache(class).linearizations[kind as usize].insert(order.into()).clone())
    }

    /// The C3 order of a class whose parents have these orders.
    fn merge(&mut self, class: Str, parents: &[Rc<[Str]>]) -> Result<Vec<Str>> {
        let own: Vec<Str> = parents.iter().map(|line| line[0].clone()).collect();
        let mut lines: Vec<&[Str]> = parents.iter().map(|line| &line[..]).chain([&own[..]]).collect();
        let mut order = vec![class];
        loop {
            lines.retain(|line| !line.is_empty());
            let mut heads = lines.iter().map(|line| &line[0]);
            let Some(last) = heads.clone().next_back() else { return Ok(order) };
            let Some(next) = heads.find(|head| lines.iter().all(|line| !line[1..].contains(head))).cloned() else {
                let merged: String = order.iter().map(|name| format!("\t\t{name},\n")).collect();
                return Err(self.error(format!(
                    "Inconsistent hierarchy during C3 merge of class '{}'\n\tcurrent merge results [\n{merged}\t]\n\t\
                     merging failed on '{last}'",
                    order[0]
                )));
            };
            lines.iter_mut().filter(|line| line[0] == next).for_each(|line| *line = &line[1..]);
            order.push(next);
        }
    }

    /// Called after an `@ISA` has gained parents. Dies if one of them leads back to it.
    #[cold]
    pub(crate) fn check_ancestry(&mut self, parents: &Array) -> Result<()> {
        for parent in parents.to_vec() {
            if let Some(parent) = self.find_package(&parent.plain_str().text()) {
                self.linearize(&parent, MethodOrder::DepthFirst, 1)?;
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
        let order = [self.linearization(class)?, self.linearization(&universal)?].concat();
        let answer = class.name == *ancestor
            || order.contains(ancestor)
            || (self.find_package(&ancestor.text()).and_then(|ancestor| self.effective_name(&ancestor)))
                .is_some_and(|name| order.contains(&name));
        let kinds = &mut self.class_cache(class).kinds;
        if kinds.len() < MOST_REMEMBERED_KINDS {
            kinds.push((ancestor.clone(), answer));
        }
        Ok(answer)
    }
}

fn depth_first(class: Str, parents: &[Rc<[Str]>]) -> Vec<Str> {
    let mut order = vec![class];
    for name in parents.iter().flat_map(|line| line.iter()) {
        if !order.contains(name) {
            order.push(name.clone());
        }
    }
    order
}
