//! The fields of a `class`. Each method has a variable of its own for a field, and here they are all one.

use super::*;

impl Inference<'_> {
    /// What a variable is known by.
    pub(super) fn identity(&self, variable: &tree::Variable) -> VariableId {
        self.known.fields.get(&variable.id).copied().unwrap_or(variable.id)
    }

    /// Follows the assignment with which a method reaches a field, if that is what this is.
    pub(super) fn reach_field(&mut self, target: NodeId, value: NodeId) -> Option<()> {
        let (&Kind::Reference(inner), Kind::Builtin(Builtin::ClassField, arguments)) =
            (self.at(target), self.at(value))
        else {
            return None;
        };
        let (&Kind::Declare(variable), &Kind::Integer(number)) = (self.at(inner), self.at(*arguments.get(1)?)) else {
            return None;
        };
        let (field, id) = (self.reading.fields.get(number as usize)?, VariableId(u32::MAX - number as u32));
        self.known.fields.insert(self.frame.sub.variable(variable).id, id);
        self.known.volatile.insert(id);

        let default = field
            .default
            .as_ref()
            .map(|default| self.summary(&default.1).map_or_else(Type::unknown, |it| it.result.scalar.clone()));
        if field.sigil != Sigil::Scalar {
            let container = self.container_variable(variable);
            self.known.heap.share(&container);
            default.iter().flat_map(|default| [default, &container]).for_each(|value| self.known.heap.escape(value));
            return Some(());
        }
        let first = if field.parameter.is_some() { Some(Type::unknown()) } else { default };
        self.initialize(variable, first.unwrap_or(Type { kinds: kind::UNDEF, ..Type::default() }));
        Some(())
    }
}
