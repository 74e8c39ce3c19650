//! The contents of arrays and hashes, and the joining of types, which can merge two sites or let one escape.

use super::*;

/// A table with more entries is not searched for what they have in common.
const MOST_JOINED: usize = 200;

#[derive(Default)]
pub struct Contents {
    /// By key or index: all that is stored there, and whether it is there from the start.
    pub entries: HashMap<String, (Type, bool)>,
    /// What is stored under keys that are computed.
    pub rest: Type,
    /// It starts with entries that are not known.
    pub is_partial: bool,
    /// The elements of an array move.
    pub is_shuffled: bool,
    /// Its keys are of several sorts.
    pub is_mixed: bool,
    pub has_escaped: bool,
    pub may_be_blessed: bool,
    /// It can be there before a call that returns it, or after.
    is_shared: bool,
    merged_into: Option<SiteId>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum SiteKey {
    Node(NodeKey),
    Variable(VariableId),
    /// Of a value that a call gives, by its place among those values.
    Result(NodeKey, usize),
    /// Of a container within one that a call gives.
    Part(SiteId, usize),
}

/// Since when a container has had an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Since {
    Start,
    Later,
}

#[derive(Default)]
pub struct Heap {
    sites: Vec<Contents>,
    by_key: HashMap<SiteKey, SiteId>,
    /// Something in [`Knowledge`] has grown during this pass.
    pub has_changed: bool,
}

impl Heap {
    pub fn site(&mut self, key: SiteKey) -> SiteId {
        *self.by_key.entry(key).or_insert_with(|| {
            self.sites.push(Contents::default());
            self.sites.len() - 1
        })
    }

    fn root(&self, mut site: SiteId) -> SiteId {
        while let Some(next) = self.sites[site].merged_into {
            site = next;
        }
        site
    }

    pub fn contents(&self, site: SiteId) -> &Contents {
        &self.sites[self.root(site)]
    }

    /// The site, if its contents are still known.
    pub fn followed(&self, value: &Type) -> Option<SiteId> {
        value.site.map(|site| self.root(site)).filter(|&site| !self.sites[site].has_escaped)
    }

    pub fn set_flag(&mut self, site: SiteId, flag: fn(&mut Contents) -> &mut bool) {
        let site = self.root(site);
        self.has_changed |= !std::mem::replace(flag(&mut self.sites[site]), true);
    }

    /// Notes that the site, and all that it holds, can be reached from a variable that outlives a call.
    pub fn share(&mut self, value: &Type) {
        self.mark_all(value, |contents| &mut contents.is_shared);
    }

    pub fn is_shared(&self, value: &Type) -> bool {
        value.site.is_some_and(|site| self.contents(site).is_shared)
    }

    pub fn escape(&mut self, value: &Type) {
        self.mark_all(value, |contents| &mut contents.has_escaped);
    }

    fn mark_all(&mut self, value: &Type, flag: fn(&mut Contents) -> &mut bool) {
        let mut waiting = Vec::from_iter(value.site);
        while let Some(site) = waiting.pop() {
            let site = self.root(site);
            let contents = &mut self.sites[site];
            if !std::mem::replace(flag(contents), true) {
                self.has_changed = true;
                waiting.extend(
                    contents
                        .entries
                        .values()
                        .map(|entry| &entry.0)
                        .chain([&contents.rest])
                        .filter_map(|value| value.site),
                );
            }
        }
    }

    /// It may have been blessed through another reference.
    pub fn blessedness(&self, value: &Type) -> Blessed {
        if value.blessed == Blessed::No && value.site.is_some_and(|site| self.contents(site).may_be_blessed) {
            Blessed::Maybe
        } else {
            value.blessed
        }
    }

    pub fn allow_blessing(&mut self, value: &Type) {
        value.site.into_iter().for_each(|site| self.set_flag(site, |contents| &mut contents.may_be_blessed));
    }

    /// The type as another file can use it.
    pub fn detached(&self, value: Type) -> Type {
        Type { blessed: self.blessedness(&value), site: None, code: None, ..value }
    }

    pub fn join(&mut self, left: Type, right: Type) -> Type {
        if left.kinds == 0 || right.kinds == 0 {
            return if left.kinds == 0 { right } else { left };
        }
        let kinds = left.kinds | right.kinds;
        let parameter = left.parameter.filter(|_| left.parameter == right.parameter);
        if !right.may_be(!kind::UNDEFINED) || !left.may_be(!kind::UNDEFINED) {
            return Type { kinds, parameter, ..if left.may_be(!kind::UNDEFINED) { left } else { right } };
        }
        let class = match (&left.class, &right.class) {
            (Some(one), Some(other)) if one == other => Some(one.clone()),
            (Some(one), Some(other)) if one.name == other.name => {
                Some(Class { binding: Binding::Derived, ..one.clone() })
            }
            _ => None,
        };
        if !right.may_be(kind::REFERENCE) || !left.may_be(kind::REFERENCE) {
            return Type {
                kinds,
                parameter,
                class,
                maker: None,
                ..if right.may_be(kind::REFERENCE) { right } else { left }
            };
        }
        let blessed =
            if self.blessedness(&left) == self.blessedness(&right) { self.blessedness(&left) } else { Blessed::Maybe };
        let site = match (left.site, right.site) {
            (Some(one), Some(other)) if (left.kinds ^ right.kinds) & kind::REFERENCE == 0 => {
                Some(self.merge(one, other))
            }
            _ => {
                self.escape(&left);
                self.escape(&right);
                None
            }
        };
        let blessed =
            if site.is_none() && (left.site.is_some() || right.site.is_some()) { Blessed::Maybe } else { blessed };
        let is_same_code =
            |one: &Arc<Summary>| left.code.as_ref().is_some_and(|other| other.place.span == one.place.span);
        let (code, maker) =
            (right.code.filter(is_same_code), left.maker.filter(|one| right.maker.as_ref() == Some(one)));
        Type { kinds, blessed, class, maker, site, layout: None, code, parameter, origin: left.origin }
    }

    fn merge(&mut self, one: SiteId, other: SiteId) -> SiteId {
        let (kept, dropped) = (self.root(one).min(self.root(other)), self.root(one).max(self.root(other)));
        if kept == dropped {
            return kept;
        }
        if self.sites[kept].has_escaped || self.sites[dropped].has_escaped {
            [kept, dropped].into_iter().for_each(|site| self.escape(&Type { site: Some(site), ..Type::default() }));
            if self.sites[dropped].may_be_blessed {
                self.set_flag(kept, |contents| &mut contents.may_be_blessed);
            }
            return kept;
        }
        self.has_changed = true;
        let old =
            std::mem::replace(&mut self.sites[dropped], Contents { merged_into: Some(kept), ..Contents::default() });
        let contents = &mut self.sites[kept];
        contents.is_partial |= old.is_partial;
        contents.is_shuffled |= old.is_shuffled;
        contents.is_mixed |= old.is_mixed;
        contents.may_be_blessed |= old.may_be_blessed;
        contents.is_shared |= old.is_shared;
        for (key, entry) in &mut contents.entries {
            entry.1 &= old.entries.get(key).is_some_and(|other| other.1);
        }
        for (key, (value, _)) in old.entries {
            self.store(kept, Some(&key), value, Since::Later);
        }
        self.store(kept, None, old.rest, Since::Later);
        kept
    }

    /// Joins a value to what is known, and notes whether that made a difference.
    pub fn widen(&mut self, old: Type, value: Type) -> Type {
        let essence = |heap: &Heap, it: &Type| {
            (it.kinds, it.blessed, it.class.clone(), it.site.map(|site| heap.root(site)), it.code.is_some())
        };
        let new = self.join(old.clone(), Type { parameter: None, ..value });
        self.has_changed |= essence(self, &old) != essence(self, &new);
        new
    }

    pub fn store(&mut self, site: SiteId, key: Option<&str>, value: Type, since: Since) {
        let is_initial = since == Since::Start;
        let contents = self.contents(site);
        let old = key.map_or(Some(&contents.rest), |key| contents.entries.get(key).map(|entry| &entry.0)).cloned();
        let value = self.widen(old.unwrap_or_default(), value);
        if self.contents(site).has_escaped {
            self.escape(&value);
        }
        if self.contents(site).is_shared {
            self.share(&value);
        }
        let site = self.root(site);
        match key {
            Some(key) => self.sites[site].entries.entry(key.into()).or_insert((Type::default(), is_initial)).0 = value,
            None => self.sites[site].rest = value,
        }
    }

    /// Any of the elements.
    pub fn any_element(&mut self, container: &Type) -> Type {
        let Some(site) = self.followed(container) else { return Type::unknown() };
        let contents = &self.sites[site];
        if contents.is_partial || contents.entries.len() > MOST_JOINED {
            self.escape(container);
            return Type::unknown();
        }
        let mut values: Vec<Type> =
            contents.entries.values().map(|entry| &entry.0).chain([&contents.rest]).cloned().collect();
        values.sort_by_key(|value| value.origin.as_ref().map(|origin| origin.span.start));
        values.into_iter().fold(Type::default(), |all, value| self.join(all, value))
    }
}
