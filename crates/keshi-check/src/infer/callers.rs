//! The second reading of a script, in which a sub's arguments are what its callers pass.
//!
//! Nothing outside a script calls its subs, so one that is only ever called by name is *closed*: each of its arguments
//! is one of those that are seen, and what is passed to it does not escape.

use super::expressions::MOST_PARAMETERS;
use super::heap::SiteKey;
use super::*;

/// A finding in a closed sub shows this many of its calls.
const MOST_CALLS_SHOWN: usize = 3;

/// How a script names its subs.
#[derive(Default)]
pub(super) struct Mentions {
    /// Without their packages, as are the others.
    functions: HashSet<String>,
    methods: HashSet<String>,
    /// Used as values, so that anything may call them.
    exposed: HashSet<String>,
    computes_methods: bool,
    evaluates: bool,
}

/// What is known of the calls of a closed sub.
#[derive(Default)]
pub(super) struct Calls {
    arguments: Vec<Type>,
    places: Vec<Place>,
    pairs: Option<Pairs>,
}

impl Mentions {
    pub fn add(&mut self, sub: &Sub) {
        let mut callees = HashSet::default();
        for node in &sub.nodes {
            match &node.kind {
                Kind::Call { callee, arguments: Some(_) } => _ = callees.insert(callee.0),
                Kind::MethodCall { method, .. } => match crate::facts::string(sub, *method) {
                    Some(name) => _ = self.methods.insert(split_name(&name).1.into()),
                    None => self.computes_methods = true,
                },
                Kind::Closure(inner) => self.add(inner),
                Kind::EvalString { .. } => self.evaluates = true,
                _ => {}
            }
        }
        for (id, node) in (0..).zip(&sub.nodes) {
            if let Kind::Global(Sigil::Code | Sigil::Glob, symbol) = node.kind {
                let names = if callees.contains(&id) { &mut self.functions } else { &mut self.exposed };
                names.insert(split_name(&sub.symbol(symbol).name).1.into());
            }
        }
    }

    /// Whether its first argument is always an invocant.
    pub fn is_method(&self, sub: &Sub) -> bool {
        sub.kind == SubKind::Named
            && &*sub.package != "main"
            && sub.name.as_deref().is_some_and(|name| {
                self.methods.contains(name) && !self.functions.contains(name) && !self.exposed.contains(name)
            })
    }
}

impl<'a> Inference<'a> {
    /// The closed subs, from what the first reading found.
    pub(super) fn closed_subs(&self) -> HashMap<*const Sub, Calls> {
        let (own, mentions) = (&self.program.own, &self.mentions);
        let closed = |&sub: &&Sub| {
            let name = sub.name.as_deref()?;
            let summary = self.summaries.get(&std::ptr::from_ref(sub))?.as_ref()?;
            let (ancestors, is_complete) = self.program.ancestry(&sub.package);
            let has_own_parents =
                is_complete && ancestors.iter().all(|class| own.packages.get(*class).is_some_and(|it| it.is_declared));
            let is_called_by_perl = !name.contains(char::is_lowercase) || name == "import";
            let is_open = is_called_by_perl
                || !has_own_parents
                || mentions.evaluates
                || mentions.exposed.contains(name)
                || own.words.contains(name)
                || mentions.computes_methods && mentions.methods.contains(name);
            (!is_open).then(|| (std::ptr::from_ref(sub), Calls { pairs: summary.pairs.clone(), ..Calls::default() }))
        };
        self.named.values().filter_map(closed).collect()
    }

    /// The argument at this place in `@_` as it is now.
    pub(super) fn argument(&self, position: usize) -> Type {
        let sub = self.frame.sub;
        let parameter = self.frame.shifted.map(|shifted| shifted + position).filter(|&it| it < MOST_PARAMETERS);
        if parameter == Some(0) && self.mentions.is_method(sub) {
            let class = Some(Class { name: (*sub.package).into(), binding: Binding::Invocant });
            return Type { parameter, class, ..Type::unknown() };
        }
        let passed = parameter.and_then(|position| self.calls()?.arguments.get(position).cloned());
        Type { parameter, ..passed.filter(|value| value.kinds != 0).unwrap_or_else(Type::unknown) }
    }

    /// Those of the sub that is being followed, if it is closed and has been called.
    fn calls(&self) -> Option<&Calls> {
        self.closed.get(&std::ptr::from_ref(self.frame.sub)).filter(|calls| !calls.places.is_empty())
    }

    /// The sub reaches its arguments in a way that is not followed.
    pub(super) fn escape_arguments(&mut self) {
        let items = self.calls().map(|calls| calls.arguments.clone()).unwrap_or_default();
        self.escape_all(&List { items, rest: None });
    }

    /// Notes that the arguments from a position on go into a hash, and returns whether the callers have filled it.
    pub(super) fn take_pairs(&mut self, position: usize, variable: VariableIndex, place: Place) -> bool {
        let (sub, Some(shifted), true) = (self.frame.sub, self.frame.shifted, self.frame.is_certain()) else {
            return false;
        };
        let uses =
            (0..sub.nodes.len() as u32).filter(|&id| self.is_global(NodeId(id), Sigil::Array, "main::_")).count();
        if uses <= shifted + 1 {
            self.frame.pairs = Some(Pairs { from: shifted + position, variable: sub.variable(variable).id, place });
        }
        self.calls().is_some_and(|calls| calls.pairs.is_some())
    }

    /// Hands a call's arguments to the subs that it may reach, and returns whether all of those are closed.
    pub(super) fn pass_arguments(
        &mut self,
        node: NodeId,
        targets: &[&'a Sub],
        written: &[NodeId],
        values: &List,
    ) -> bool {
        let written = crate::facts::flattened(self.frame.sub, written);
        let closed = targets.iter().filter(|&&sub| self.pass_to(sub, node, &written, values)).count();
        closed == targets.len() && closed > 0
    }

    fn pass_to(&mut self, sub: &Sub, node: NodeId, written: &[NodeId], values: &List) -> bool {
        let Some(mut calls) = self.closed.remove(&std::ptr::from_ref(sub)) else { return false };
        let (place, implied) = (self.place(node), usize::from(matches!(self.at(node), Kind::MethodCall { .. })));
        if calls.places.len() < MOST_CALLS_SHOWN && calls.places.iter().all(|known| known.span != place.span) {
            calls.places.push(place);
        }
        let count = calls.pairs.as_ref().map_or(MOST_PARAMETERS, |pairs| pairs.from.min(MOST_PARAMETERS));
        calls.arguments.resize_with(count, Type::default);
        for (position, known) in calls.arguments.iter_mut().enumerate() {
            let value = values
                .items
                .get(position)
                .cloned()
                .unwrap_or_else(|| values.rest.clone().unwrap_or_default().or_nothing());
            *known = self.known.heap.widen(known.clone(), as_argument(value));
        }
        let others = List { items: values.items.iter().skip(count).cloned().collect(), rest: values.rest.clone() };
        let keys = written.get(count.saturating_sub(implied)..).unwrap_or_default();
        match &calls.pairs {
            Some(pairs) => self.store_pairs(pairs.variable, keys, others),
            None => self.escape_all(&List { rest: None, ..others }),
        }
        values.items[..implied].iter().for_each(|invocant| self.known.heap.escape(invocant));
        self.closed.insert(sub, calls);
        true
    }

    fn store_pairs(&mut self, variable: VariableId, written: &[NodeId], values: List) {
        let site = self.known.heap.site(SiteKey::Variable(variable));
        let keys: Option<Vec<String>> =
            written.iter().step_by(2).map(|&key| crate::facts::string(self.frame.sub, key)).collect();
        let Some(keys) = keys.filter(|_| values.rest.is_none() && values.items.len() == written.len()) else {
            self.escape_all(&values);
            return self.known.heap.escape(&Type { site: Some(site), ..Type::default() });
        };
        for (key, value) in keys.iter().zip(values.items.into_iter().skip(1).step_by(2)) {
            self.known.heap.store(site, Some(key), as_argument(value).or_nothing(), Since::Start);
        }
    }

    /// The calls that the types in the sub that is being followed may come from.
    pub(super) fn call_places(&self) -> Vec<(Place, String)> {
        let places = self.calls().into_iter().flat_map(|calls| &calls.places);
        places.map(|place| (place.clone(), "the sub is called here".into())).collect()
    }
}

/// A value as the sub that is called sees it.
fn as_argument(mut value: Type) -> Type {
    value
        .class
        .iter_mut()
        .filter(|class| class.binding == Binding::Invocant)
        .for_each(|class| class.binding = Binding::Derived);
    value.undef_as_nothing()
}
