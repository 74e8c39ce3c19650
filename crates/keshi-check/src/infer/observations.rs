//! What inference knows at each place in a file, for an editor.

use super::heap::SiteKey;
use super::*;

#[derive(Clone, Copy)]
pub(super) enum Seen {
    /// Of a variable.
    Value,
    /// Of a method, at its name.
    Receiver,
    /// The same, where only habit says what its class is.
    LikelyReceiver,
    /// The value after `->`, where that is not a name.
    ComputedMethod,
    /// Of an element, at its subscript.
    Container,
}

#[derive(Clone)]
pub struct Receiver {
    pub class: Arc<str>,
    /// Otherwise it is only likely, as the class whose `new` was called is.
    pub is_certain: bool,
}

/// Places are offsets, and types are spelled out.
#[derive(Default)]
pub struct Observed {
    /// All that each variable is ever given.
    pub variables: HashMap<VariableId, String>,
    pub uses: HashMap<u32, String>,
    pub receivers: HashMap<u32, Receiver>,
    /// Where what follows `->` is known to be code, and so no name.
    pub code_methods: HashSet<u32>,
    /// Of the hash whose subscript starts at the offset that was asked about.
    pub keys: Vec<String>,
    /// Of the file's own subs, by their full names.
    pub summaries: HashMap<String, Arc<Summary>>,
}

pub fn observe(reading: &Reading, subscript: Option<u32>) -> Observed {
    let Some(mut inference) = prepare(reading, false) else { return Observed::default() };
    inference.seen = Some(Vec::new());
    inference.settle();
    if reading.program.own.is_script {
        (inference.closed, inference.known) = (inference.closed_subs(), Knowledge::default());
        inference.settle();
    }
    let mut observed = Observed::default();
    for (offset, seen, value) in inference.seen.take().unwrap_or_default() {
        match seen {
            Seen::Value => _ = observed.uses.insert(offset, inference.spelled(&value)),
            Seen::Receiver => {
                let class = value.class.clone().or_else(|| inference.class_made_by(value.maker.as_ref()?));
                let receiver = class.map(|class| Receiver { class: class.name, is_certain: true });
                let likely = value.maker.map(|class| Receiver { class, is_certain: false });
                observed.receivers.extend(receiver.or(likely).map(|receiver| (offset, receiver)));
            }
            Seen::LikelyReceiver => {
                observed.receivers.extend(value.maker.map(|class| (offset, Receiver { class, is_certain: false })))
            }
            Seen::ComputedMethod if value.is(kind::CODE) => _ = observed.code_methods.insert(offset),
            Seen::Container if Some(offset) == subscript => observed.keys = inference.keys_of(&value),
            _ => {}
        }
    }
    for variable in
        reading.all_subs().flat_map(|sub| &sub.variables).filter(|it| matches!(it.origin, Origin::My | Origin::State))
    {
        let value = match variable.sigil {
            Sigil::Array | Sigil::Hash => {
                let site = Some(inference.known.heap.site(SiteKey::Variable(inference.identity(variable))));
                inference.any_element(&Type { site, ..Type::default() })
            }
            _ => inference.known.values.get(&inference.identity(variable)).cloned().unwrap_or_default(),
        };
        observed.variables.insert(variable.id, inference.spelled(&value));
    }
    Observed { summaries: inference.exported().summaries, ..observed }
}

impl Inference<'_> {
    pub(super) fn observe_receiver(&mut self, invocant: NodeId, method: NodeId, object: &Type) {
        let (sub, package) = (self.frame.sub, &*self.frame.site.package);
        let is_first = object.parameter == Some(0) && sub.kind == SubKind::Named;
        let is_own = || is_first || self.file.slice(sub.node(invocant).span) == b"$self";
        if self.seen.is_some() && object.class.is_none() && object.maker.is_none() && package != "main" && is_own() {
            return self.observe(
                method,
                Seen::LikelyReceiver,
                &Type { maker: Some(package.into()), ..Type::default() },
            );
        }
        self.observe(method, Seen::Receiver, object);
    }

    pub(super) fn observe(&mut self, node: NodeId, seen: Seen, value: &Type) {
        let offset = self.frame.sub.node(node).span.start;
        self.seen.iter_mut().for_each(|all| all.push((offset, seen, value.clone())));
    }
}
