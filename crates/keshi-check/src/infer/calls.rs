//! Subs: summing one up, and calling it.

use super::*;
use crate::program::Lookup;
use crate::report::code;

/// Functions that never return.
const FATAL: [&str; 2] = ["Carp::croak", "Carp::confess"];

/// Native functions that do not assign to their arguments, by their packages and by their names.
const HARMLESS_PACKAGES: [&str; 5] = ["Carp", "Data::Dumper", "List::Util", "POSIX", "Test::More"];

/// Functions that call a block to see whether it dies.
const CATCHERS: [&str; 7] = ["try", "dies", "dies_ok", "throws_ok", "exception", "lives", "warning"];

impl<'a> Inference<'a> {
    /// Follows a sub, once in each pass. One that calls itself learns nothing from that.
    pub(super) fn summary(&mut self, sub: &'a Sub) -> Option<Arc<Summary>> {
        if let Some(known) = self.summaries.get(&std::ptr::from_ref(sub)) {
            return known.clone();
        }
        self.summaries.insert(sub, None);
        let is_probing = self.is_probing && sub.kind != SubKind::Named;
        let (was_probing, outer) =
            (std::mem::replace(&mut self.is_probing, is_probing), std::mem::replace(&mut self.frame, Frame::new(sub)));
        self.frame.is_dead = outer.is_dead && sub.kind != SubKind::Named;
        sub.signature.iter().for_each(|signature| self.signature(signature));
        self.last_statement(sub.body);
        self.is_probing = was_probing;
        let Frame { parameters, arity, changes_arguments, mut value, is_single, .. } =
            std::mem::replace(&mut self.frame, outer);
        // What outlives the call can be changed by any caller, and what an unnamed sub returns goes anywhere.
        if sub.name.is_none() || sub.is_lvalue || self.known.heap.is_shared(&value) {
            self.known.heap.escape(&value);
        }
        if sub.is_lvalue || !value.may_be(!kind::NOTHING) {
            value = Type::unknown();
        }
        let place = Place { file: self.file.clone(), span: sub.span };
        let summary = Some(Arc::new(Summary { place, parameters, arity, changes_arguments, value, is_single }));
        self.summaries.insert(sub, summary.clone());
        summary
    }

    fn signature(&mut self, signature: &tree::Signature) {
        let count = signature.parameters.len();
        let least = signature.parameters.iter().filter(|parameter| !parameter.optional).count();
        let pairs_from = matches!(signature.slurpy, Some((Sigil::Hash, _))).then_some(count);
        self.frame.arity = Some(Arity { least, most: signature.slurpy.is_none().then_some(count), pairs_from });
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let mut value = self.argument(position);
            if let Some((op, default)) = parameter.default {
                self.branch(&[], |this| this.discard(default));
                value.parameter = value.parameter.filter(|_| op.is_none());
            }
            parameter.variable.into_iter().for_each(|variable| _ = self.declare(variable, value.clone()));
        }
        signature.slurpy.and_then(|slurpy| slurpy.1).into_iter().for_each(|variable| self.pin(variable));
    }

    pub(super) fn return_value(&mut self, value: Option<NodeId>) {
        let Some(value) = value else {
            let nothing = Type { kinds: kind::NOTHING, ..Type::default() };
            self.frame.is_single &= self.frame.is_dead;
            return self.give(List::one(nothing));
        };
        // A call that is not followed in list context may still be in scalar context.
        if let Kind::Call { .. } | Kind::MethodCall { .. } = self.at(self.unwrapped(value)) {
            let (value, is_single) = self.call(self.unwrapped(value));
            self.frame.is_single &= is_single || self.frame.is_dead;
            return self.give(List::one(value));
        }
        let mut values = self.list(value);
        // `return undef` means failure.
        values
            .items
            .iter_mut()
            .filter(|it| it.kinds == kind::UNDEF && matches!(self.at(self.unwrapped(value)), Kind::Builtin(..)))
            .for_each(|it| it.kinds = kind::NOTHING);
        self.give(values);
    }

    /// Adds to what the sub returns.
    pub(super) fn give(&mut self, mut values: List) {
        if self.frame.is_dead {
            return self.escape_all(&values);
        }
        let value = match (values.items.len(), &values.rest) {
            (1, None) => values.items.remove(0),
            _ => {
                self.escape_all(&values);
                self.frame.is_single = false;
                Type::unknown()
            }
        };
        self.frame.value = self.join(self.frame.value.clone(), value);
    }

    pub(super) fn summary_of(&mut self, lookup: Lookup) -> Option<Arc<Summary>> {
        let Lookup::Found(full, entry) = lookup else { return None };
        match self.named.get(&full) {
            Some(&sub) => self.deeper(|this| this.summary(sub)),
            None => entry.summary.clone(),
        }
    }

    pub(super) fn method<'c>(&'c self, class: &'c Class, name: &str) -> Lookup<'c> {
        let classes = self.program.ancestry(&class.name).0;
        if classes.iter().flat_map(|class| self.shapes_of(class)).any(|shape| shape.is_blessed_again) {
            return Lookup::Unknown;
        }
        self.program.method(&class.name, name, 0, class.binding != Binding::Exact)
    }

    /// A call's value in scalar context, and whether it is the same in list context.
    pub(super) fn call(&mut self, node: NodeId) -> (Type, bool) {
        match self.at(node) {
            Kind::MethodCall { invocant, method, arguments } => self.method_call(node, *invocant, *method, arguments),
            Kind::Call { callee, arguments } => self.function_call(node, *callee, arguments.as_deref()),
            _ => (Type::unknown(), false),
        }
    }

    fn function_call(&mut self, node: NodeId, callee: NodeId, arguments: Option<&[NodeId]>) -> (Type, bool) {
        let full = crate::facts::global(self.frame.sub, callee, Sigil::Code).unwrap_or_default();
        let original = self.program.entry(full).and_then(|entry| entry.original.as_deref()).unwrap_or(full);
        let (package, name) = split_name(original);
        if let (Some(&[operand, ref rest @ ..]), "blessed" | "reftype" | "isa" | "can", false) =
            (arguments, name, self.named.contains_key(full))
        {
            self.inspect(operand);
            rest.iter().for_each(|&argument| self.discard(argument));
            return (Type::unknown(), true);
        }
        let summary = match *self.at(callee) {
            Kind::Deref(_, code) => self.dereference(Sigil::Code, code, node, false).code,
            Kind::Lexical(variable) => self.read(variable).code,
            _ => match self.program.function(full) {
                Lookup::Missing(nearest) => {
                    let message = format!("there is no sub {}", full.strip_prefix("main::").unwrap_or(full));
                    self.report(Finding::missing(code::MISSING_SUB, self.place(node), message, nearest, full.into()));
                    None
                }
                lookup => self.summary_of(lookup),
            },
        };
        let Some(arguments) = arguments else {
            self.expose_arguments();
            return (Type::unknown(), false);
        };
        let was_probing = self.is_probing;
        self.is_probing |= CATCHERS.contains(&name)
            && arguments.first().is_some_and(
                |&first| matches!(self.at(first), Kind::Closure(block) if Self::is_short(block, block.body)),
            );
        let values = self.lists(arguments);
        self.is_probing = was_probing;
        let result = self.apply(node, summary.as_deref(), values, 0);
        if !HARMLESS_PACKAGES.contains(&package) {
            self.pass_by_alias(summary.as_deref(), arguments);
        }
        self.frame.is_dead |= FATAL.contains(&original);
        result
    }

    fn method_call(&mut self, node: NodeId, invocant: NodeId, method: NodeId, arguments: &[NodeId]) -> (Type, bool) {
        let sub = self.frame.sub;
        // `word $value` and `word {...}` are as likely to call a sub that was imported in some unknown way.
        if sub.node(node).span.start < sub.node(invocant).span.start && !matches!(self.at(invocant), Kind::String(_)) {
            self.expose_arguments();
            self.frame.has_left = true;
            self.attempt(invocant);
            self.give(List::unknown());
            arguments.iter().for_each(|&argument| self.discard(argument));
            self.pass_by_alias(None, &[arguments, &[invocant]].concat());
            return (Type::unknown(), false);
        }
        let mut object = match self.at(invocant) {
            Kind::String(name)
                if self.program.entry(&name.to_unicode()).is_none_or(|_| !name.bytes.contains(&b':')) =>
            {
                Type {
                    class: Some(Class { name: name.to_unicode().into(), binding: Binding::Exact }),
                    ..self.made(kind::WORD, invocant)
                }
            }
            _ => self.scalar(invocant),
        };
        let name = if let Kind::String(name) = self.at(method) { Some(name.to_unicode()) } else { None };
        let (program, mut is_exact) =
            (self.program, object.class.as_ref().is_some_and(|class| class.binding == Binding::Exact));
        let summary = match name.as_deref().map(|name| (name, name.strip_prefix("SUPER::"))) {
            None => {
                self.statement(method);
                None
            }
            Some((_, Some(name))) => {
                is_exact = true;
                self.summary_of(program.method(&self.frame.site.package, name, 1, true))
            }
            Some((name, None)) => {
                self.require(&object, Need::Method(name.into()), invocant, node);
                let class = object.class.clone().filter(|class| !matches!(self.method(class, name), Lookup::Unknown));
                class.and_then(|class| self.summary_of(program.method(&class.name, name, 0, !is_exact)))
            }
        };
        if matches!(name.as_deref(), Some("can" | "isa" | "DOES" | "does"))
            && let Kind::Lexical(variable) = *self.at(invocant)
            && object.class.is_some()
            && name.as_deref() != Some("isa")
        {
            self.refine(variable, Type { class: None, ..object.clone() });
        }
        let values = self.lists(arguments);
        object.origin = None;
        let values = self.concatenated(vec![List::one(object.clone()), values]);
        let (mut value, is_single) = self.apply(node, summary.as_deref(), values, 1);
        self.pass_by_alias(summary.as_deref(), arguments);
        if summary.is_some_and(|summary| summary.changes_arguments) && object.class.is_none() {
            self.forget(invocant);
        }
        if !is_exact {
            // A subclass may override it, but will hardly give another kind of reference.
            value
                .class
                .iter_mut()
                .filter(|class| class.binding == Binding::Exact)
                .for_each(|class| class.binding = Binding::Derived);
            self.known.heap.escape(&value);
            return (if value.is(kind::REFERENCE) || value.class.is_some() { value } else { Type::unknown() }, false);
        }
        (value, is_single)
    }

    /// A sub can assign to the variables that it is passed.
    fn pass_by_alias(&mut self, summary: Option<&Summary>, arguments: &[NodeId]) {
        if summary.is_some_and(|summary| !summary.changes_arguments) {
            return;
        }
        for argument in crate::facts::flattened(self.frame.sub, arguments) {
            let is_spared = match *self.at(argument) {
                Kind::Lexical(variable) => {
                    self.read(variable).class.is_some_and(|class| class.binding != Binding::Exact)
                        && self.sigil_of(argument) == Some(Sigil::Scalar)
                }
                // It takes a sub that is seen to assign to its arguments to make a field change its kind.
                Kind::HashElement { hash, .. } => {
                    summary.is_none() && matches!(self.at(hash), Kind::Deref(..)) && !self.has_site(hash)
                }
                _ => false,
            };
            if !is_spared {
                self.forget(argument);
            }
        }
    }

    fn has_site(&self, container: NodeId) -> bool {
        matches!(*self.at(container), Kind::Deref(_, inner) if matches!(*self.at(inner), Kind::Lexical(variable) if self.read(variable).site.is_some()))
    }

    /// Checks the arguments of a call, of which the first `implied` are not written in its list, and gives its value.
    fn apply(&mut self, node: NodeId, summary: Option<&Summary>, values: List, implied: usize) -> (Type, bool) {
        if summary.is_none_or(|summary| summary.changes_arguments) {
            values.items.iter().skip(implied).for_each(|value| self.known.heap.allow_blessing(value));
        }
        let Some(summary) = summary else {
            self.escape_all(&values);
            return (Type::unknown(), false);
        };
        self.check_count(node, summary, &values, implied);
        for (position, (value, parameter)) in values.items.iter().zip(&summary.parameters).enumerate().skip(implied) {
            for (need, place) in &parameter.needs {
                let subject = format!("argument {}", position + 1 - implied);
                if self.can_report()
                    && let Some(mut finding) = self.fault(value, need, self.place(node), &subject)
                {
                    finding.related.insert(0, (place.clone(), "the sub uses it here".into()));
                    self.report(finding);
                }
                self.note_need(value, need.clone(), place.clone());
            }
        }
        self.escape_all(&values);
        let mut value = summary.value.clone();
        if let Some(passed) = value.parameter.take().and_then(|position| values.items.get(position))
            && passed.may_be(value.kinds)
            && value.blessed != Blessed::Yes
        {
            return (
                Type { kinds: passed.kinds & value.kinds | value.kinds & kind::NOTHING, ..passed.clone() },
                summary.is_single,
            );
        }
        if value.class.as_ref().is_some_and(|class| class.binding == Binding::Invocant) {
            value.class = values.items.first().and_then(|invocant| invocant.class.clone());
            value.origin = Some(self.place(node));
        }
        (value, summary.is_single)
    }

    fn check_count(&mut self, node: NodeId, summary: &Summary, values: &List, implied: usize) {
        let (Some(Arity { least, most, pairs_from }), None, count) = (summary.arity, &values.rest, values.items.len())
        else {
            return;
        };
        let needs = match most {
            _ if count < least => format!("{}{}", if most == Some(least) { "" } else { "at least " }, least - implied),
            Some(most) if count > most => {
                format!("{}{}", if most == least { "" } else { "at most " }, most.saturating_sub(implied))
            }
            _ if let Some(from) = pairs_from.filter(|&from| count > from && (count - from) % 2 == 1) => {
                format!("pairs after the first {}", from.saturating_sub(implied))
            }
            _ => return,
        };
        let given = count - implied;
        let message =
            format!("this passes {given} argument{}, but the sub takes {needs}", if given == 1 { "" } else { "s" });
        let related = vec![(summary.place.clone(), "the sub is defined here".into())];
        self.report(Finding { related, ..Finding::new(code::ARGUMENT_COUNT, self.place(node), message) });
    }
}
