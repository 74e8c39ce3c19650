//! Summing a sub up: its signature, and what it returns in each context.

use super::*;

impl<'a> Inference<'a> {
    /// Follows a sub, once in each pass. One that calls itself learns nothing from that.
    pub(super) fn summary(&mut self, sub: &'a Sub) -> Option<Arc<Summary>> {
        self.summary_with(sub, Type::unknown())
    }

    /// The same for a block that sees `item` as `$_`, or as `$a` and `$b`.
    pub(super) fn summary_with(&mut self, sub: &'a Sub, item: Type) -> Option<Arc<Summary>> {
        if let Some(known) = self.summaries.get(&std::ptr::from_ref(sub)) {
            return known.clone();
        }
        self.summaries.insert(sub, None);
        let is_probing = self.is_probing && sub.kind != SubKind::Named;
        let (was_probing, outer) =
            (std::mem::replace(&mut self.is_probing, is_probing), std::mem::replace(&mut self.frame, Frame::new(sub)));
        self.frame.is_dead = outer.is_dead && sub.kind != SubKind::Named;
        *(if sub.kind == SubKind::Anonymous { &mut self.frame.topic } else { &mut self.frame.compared }) = item;
        sub.signature.iter().for_each(|signature| self.signature(signature));
        self.last_statement(sub.body);
        if self.frame.shifted.is_none() {
            self.escape_arguments();
        }
        self.is_probing = was_probing;
        let Frame { parameters, arity, pairs, changes_arguments, result, rest, lacks, .. } =
            std::mem::replace(&mut self.frame, outer);
        let mut result = result.unwrap_or_else(Returned::unknown);
        // What outlives the call can be changed by any caller, and what an unnamed sub returns goes anywhere.
        for value in result.values() {
            if sub.name.is_none() || sub.is_lvalue || self.known.heap.is_shared(value) {
                self.known.heap.escape(value);
            }
        }
        if sub.is_lvalue || result.scalar.kinds == 0 {
            result = Returned::unknown();
        }
        let place = Place { file: self.file.clone(), span: sub.span };
        let summary = Some(Arc::new(Summary {
            place,
            parameters,
            arity,
            pairs,
            changes_arguments,
            result,
            setter: None,
            rest,
            lacks,
        }));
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
                let (default, _) = self.branch(&[], |this| this.scalar(default));
                value = Type { parameter: value.parameter.filter(|_| op.is_none()), ..self.join(value, default) };
            }
            parameter.variable.into_iter().for_each(|variable| _ = self.declare(variable, value.clone()));
        }
        if let Some((sigil, Some(variable))) = signature.slurpy {
            self.frame.rest = Some(self.frame.sub.variable(variable).name.to_string());
            let place = Place { file: self.file.clone(), span: self.frame.sub.span };
            if sigil != Sigil::Hash || !self.take_pairs(count, variable, place) {
                self.pin(variable);
                self.escape_arguments();
            }
        }
    }

    pub(super) fn return_value(&mut self, value: Option<NodeId>) {
        let Some(value) = value.map(|value| self.unwrapped(value)) else {
            return self.give(Returned { scalar: Type::default().or_nothing(), list: List::default() });
        };
        let mut result = match *self.at(value) {
            Kind::Call { .. } | Kind::MethodCall { .. } => self.call(value),
            Kind::Conditional { condition, then, otherwise }
                if matches!(self.at(condition), Kind::Builtin(Builtin::Wantarray, _)) =>
            {
                let (list, one) = self.branch(&[], |this| this.list(then));
                let (scalar, other) = self.branch(&[], |this| this.scalar(otherwise));
                self.meet(one, other);
                Returned { scalar, list }
            }
            _ => Returned::from(self.list(value)),
        };
        // `return undef` means failure.
        if !matches!(self.at(value), Kind::Lexical(_)) {
            result.values().for_each(|value| *value = std::mem::take(value).undef_as_nothing());
        }
        self.give(result);
    }

    /// Adds to what the sub returns.
    pub(super) fn give(&mut self, mut result: Returned) {
        if self.frame.is_dead {
            return result.values().for_each(|value| self.known.heap.escape(value));
        }
        self.frame.result = Some(match self.frame.result.take() {
            Some(old) => {
                Returned { scalar: self.join(old.scalar, result.scalar), list: self.join_lists(old.list, result.list) }
            }
            None => result,
        });
    }

    fn join_lists(&mut self, one: List, other: List) -> List {
        let is_empty = |list: &List| list.items.is_empty() && list.rest.is_none();
        if is_empty(&one) != is_empty(&other) {
            // The empty list means failure, so the other keeps its places but not its length.
            let List { items, rest } = if is_empty(&one) { other } else { one };
            return List {
                items: items.into_iter().map(Type::or_nothing).collect(),
                rest: Some(rest.unwrap_or_default()),
            };
        }
        if one.items.len() != other.items.len() {
            return self.concatenated(vec![List::any_of(Type::default()), one, other]);
        }
        let items = one.items.into_iter().zip(other.items).map(|(one, other)| self.join(one, other)).collect();
        List { items, rest: one.rest.into_iter().chain(other.rest).reduce(|one, other| self.join(one, other)) }
    }
}
