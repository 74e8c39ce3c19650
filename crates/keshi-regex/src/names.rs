//! The names of a pattern's groups.

use std::collections::BTreeMap;

use crate::GroupName;

/// So many are found more quickly by looking at each.
const FEW: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Names {
    /// In order of first appearance.
    all: Vec<GroupName>,
    /// Where each is, after the first few.
    later: BTreeMap<Box<[u8]>, usize>,
}

impl Names {
    pub fn all(&self) -> &[GroupName] {
        &self.all
    }

    #[inline]
    fn index(&self, name: &[u8]) -> Option<usize> {
        self.all.iter().take(FEW).position(|entry| *entry.name == *name).or_else(|| self.later.get(name).copied())
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&[u32]> {
        Some(&self.all[self.index(name)?].groups)
    }

    pub fn add(&mut self, name: Box<[u8]>, group: u32) {
        match self.index(&name).map(|index| &mut self.all[index].groups) {
            Some(groups) if groups.contains(&group) => {}
            Some(groups) => groups.push(group),
            None => {
                if self.all.len() >= FEW {
                    self.later.insert(name.clone(), self.all.len());
                }
                self.all.push(GroupName { name, groups: vec![group] });
            }
        }
    }
}
