//! Assignments, and everything else that can change a variable.

use super::containers::Slot;
use super::*;
use keshi_syntax::usage::{aliased_operands, operands};

/// The names that mark a first argument as the invocant.
const INVOCANT_NAMES: [&str; 4] = ["$self", "$class", "$this", "$proto"];

impl Inference<'_> {
    pub(super) fn assignment(&mut self, target: NodeId, value: NodeId) -> List {
        if self.reach_field(target, value).is_some() {
            return List::unknown();
        }
        if !self.is_list_target(target) {
            let value = self.scalar(value);
            return List::one(self.assign(target, value));
        }
        let targets = crate::facts::flattened(self.frame.sub, &[target]);
        if let Some(&last) = targets.last().filter(|&&last| self.is_container(last) && self.is_arguments(value))
            && let Kind::Declare(variable) = *self.at(last)
        {
            self.frame.rest = Some(self.frame.sub.variable(variable).name.to_string());
        }
        if let [scalars @ .., last] = &targets[..]
            && let Kind::Declare(hash) = *self.at(*last)
            && self.sigil_of(*last) == Some(Sigil::Hash)
            && self.is_global(value, Sigil::Array, "main::_")
            && !scalars.iter().any(|&scalar| self.is_list_target(scalar))
            && self.take_pairs(scalars.len(), hash, self.place(target))
        {
            scalars.iter().enumerate().for_each(|(position, &scalar)| _ = self.assign(scalar, self.argument(position)));
            return List::unknown();
        }
        if let [only] = targets[..]
            && let Some(sigil @ (Sigil::Array | Sigil::Hash)) = self.sigil_of(only)
        {
            let container = self.container(only, IfUndefined::Vivify);
            if self.is_global(only, Sigil::Array, "main::_") {
                self.frame.shifted = None;
            }
            if sigil == Sigil::Hash && matches!(self.at(only), Kind::Deref(..)) {
                self.open_fields(&container);
            }
            let since = match *self.at(only) {
                Kind::Declare(variable) if self.frame.sub.variable(variable).origin == Origin::My => Since::Start,
                _ => Since::Later,
            };
            self.fill(&container, sigil, &[value], since);
            return List::unknown();
        }
        let List { items, rest } = self.list(value);
        let (mut items, mut is_placed) = (items.into_iter(), true);
        for target in targets {
            is_placed &= !self.is_list_target(target);
            if is_placed {
                let value = items
                    .next()
                    .or_else(|| rest.clone().map(Type::or_nothing))
                    .unwrap_or_else(|| self.made(kind::UNDEF, target));
                self.assign(target, value);
            } else {
                self.escape_all(&List { items: items.by_ref().collect(), rest: rest.clone() });
                self.forget(target);
            }
        }
        List::unknown()
    }

    /// Gives a declared variable its first value, which may be an argument.
    pub(super) fn declare(&mut self, variable: VariableIndex, mut value: Type) -> Type {
        let name = &self.frame.sub.variable(variable).name;
        if let Some(position) = value.parameter {
            self.parameter_at(position).name.get_or_insert_with(|| name.to_string());
            let package = &self.frame.site.package;
            let is_method =
                self.frame.sub.kind == SubKind::Named && self.frame.sub.package == *package && &**package != "main";
            if position == 0 && is_method && INVOCANT_NAMES.contains(&&**name) {
                value.class = Some(Class { name: (**package).into(), binding: Binding::Invocant });
            }
        }
        self.initialize(variable, value.clone());
        value
    }

    /// Stores a scalar.
    pub(super) fn assign(&mut self, target: NodeId, value: Type) -> Type {
        let target = self.unwrapped(target);
        match *self.at(target) {
            Kind::Declare(variable) => return self.declare(variable, value),
            Kind::Lexical(variable) => self.write(variable, value.clone()),
            _ if let Some(slot) = self.slot(target) => self.store(&slot, value.clone(), Storing::Assignment),
            Kind::Reference(inner) => {
                self.known.heap.escape(&value);
                self.share(inner);
            }
            _ => {
                self.known.heap.escape(&value);
                self.statement(target);
                self.forget(target);
            }
        }
        value
    }

    /// Follows something that is about to be changed in place, and gives its old value.
    pub(super) fn update(&mut self, target: NodeId, change: impl FnOnce(&mut Self, &Type) -> Type) -> Type {
        let target = self.unwrapped(target);
        let slot = self.slot(target);
        let old = match &slot {
            Some(slot) if self.is_vacant(slot) => self.made(kind::UNDEF, target),
            Some(slot) => self.element(slot, IfUndefined::Leave),
            None => self.scalar(target),
        };
        let new = change(self, &old);
        match (self.at(target), slot) {
            (_, Some(slot)) => self.store(&slot, new.clone(), Storing::Assignment),
            (&(Kind::Lexical(variable) | Kind::Declare(variable)), _)
                if self.sigil_of(target) == Some(Sigil::Scalar) =>
            {
                self.write(variable, new.clone())
            }
            _ => {
                self.known.heap.escape(&new);
                self.forget(target);
            }
        }
        new
    }

    /// Notes that the variables which a node yields may now hold anything. Findings in it have been made already.
    pub(super) fn forget(&mut self, node: NodeId) {
        let was_probing = std::mem::replace(&mut self.is_probing, true);
        self.deeper(|this| this.forget_quietly(node));
        self.is_probing = was_probing;
    }

    fn forget_quietly(&mut self, node: NodeId) {
        match self.at(node) {
            &(Kind::Lexical(variable) | Kind::Declare(variable))
                if matches!(self.sigil_of(node), Some(Sigil::Scalar | Sigil::Code)) =>
            {
                self.write(variable, Type::unknown())
            }
            _ if self.is_global(node, Sigil::Scalar, "main::_") => {
                self.frame.topic = Type::unknown();
                let is_new = self
                    .frame
                    .topic_loop
                    .is_some_and(|node| self.known.topic_written_in.insert((self.frame.sub, node)));
                self.learn(is_new);
            }
            &(Kind::ArrayElement { array, .. } | Kind::Slice { container: array, .. })
                if self.is_global(array, Sigil::Array, "main::_") =>
            {
                self.expose_arguments()
            }
            _ if self.is_global(node, Sigil::Array, "main::_") => self.expose_arguments(),
            Kind::ArrayElement { .. } | Kind::HashElement { .. }
                if let Some(slot) = self.settled(node, |this| this.slot(node)) =>
            {
                self.store(&slot, Type::unknown(), Storing::Assignment)
            }
            &Kind::Slice { container, keys, .. } => {
                let (is_hash, container) = (
                    self.sigil_of(container) == Some(Sigil::Hash),
                    self.settled(node, |this| Some(this.container(container, IfUndefined::Vivify))),
                );
                let (keys, is_literal) = crate::facts::strings(self.frame.sub, &[keys]);
                for key in keys.into_iter().map(Some).chain((!is_literal).then_some(None)) {
                    self.store(
                        &Slot { container: container.clone().unwrap_or_default(), key, is_hash },
                        Type::unknown(),
                        Storing::Assignment,
                    );
                }
            }
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Deref(Sigil::Array | Sigil::Hash, _) => {
                let container =
                    self.settled(node, |this| Some(this.container(node, IfUndefined::Vivify))).unwrap_or_default();
                self.known.heap.escape(&container);
            }
            &(Kind::Assign { target, .. }
            | Kind::BinaryAssign(_, target, _)
            | Kind::LogicalAssign(_, target, _)
            | Kind::Local(target)) => self.forget(target),
            _ => aliased_operands(self, node).into_iter().for_each(|operand| self.forget(operand)),
        }
    }

    /// Follows a node for a second time, which must neither count a `shift` again nor take time that doubles with
    /// each level of nesting.
    fn settled<T>(&mut self, node: NodeId, follow: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.frame.repeats > 1 {
            let variables = operands(self, node).into_iter().take(1);
            variables.for_each(|inner| self.forget(inner));
            return None;
        }
        let shifted = self.frame.shifted.take();
        self.frame.repeats += 1;
        let result = follow(self);
        self.frame.repeats -= 1;
        self.frame.shifted = shifted;
        result
    }

    pub(super) fn expose_arguments(&mut self) {
        (self.frame.changes_arguments, self.frame.shifted) = (true, None);
    }

    /// The same as `forget`, for variables that something else can reach from now on.
    pub(super) fn share(&mut self, node: NodeId) {
        match self.at(node) {
            &(Kind::Lexical(variable) | Kind::Declare(variable)) => self.pin(variable),
            Kind::List(items) => items.iter().for_each(|&item| self.share(item)),
            &(Kind::Reference(inner) | Kind::Assign { target: inner, .. }) => self.share(inner),
            &Kind::Conditional { then, otherwise, .. } => [then, otherwise].into_iter().for_each(|arm| self.share(arm)),
            _ => self.forget(node),
        }
    }
}
