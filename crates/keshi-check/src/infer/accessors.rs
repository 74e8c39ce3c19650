//! The methods that class builders make: accessors, delegations and constructors.

use super::*;
use crate::module::{Accessor, SubEntry};
use crate::report::{code, nearest};

/// Delegations can form a circle.
const DEEPEST_DELEGATION: usize = 8;

impl Inference<'_> {
    pub(super) fn accessor_summary(&mut self, package: &str, entry: &SubEntry) -> Option<Arc<Summary>> {
        let (Some(accessor), Some(place), true) =
            (&entry.accessor, &entry.place, self.accessor_depth < DEEPEST_DELEGATION)
        else {
            return entry.summary.clone();
        };
        self.accessor_depth += 1;
        let summary = match accessor {
            &Accessor::Default(start, setter) => {
                let default = self.defaults.get(&start).copied().and_then(|default| self.summary(default));
                Some(self.like(default.as_deref(), place, setter))
            }
            Accessor::Builder(name) => {
                let built = self.summary_of(self.program.method(package, name, 0, Binding::Derived));
                Some(self.like(built.as_deref(), place, Setter::GivesValue))
            }
            Accessor::Delegate { reader, method } => self.delegated(package, reader, method, place),
        };
        self.accessor_depth -= 1;
        summary
    }

    /// A constructor may be given another value than the default, but hardly another kind of reference.
    fn like(&mut self, default: Option<&Summary>, place: &Place, setter: Setter) -> Arc<Summary> {
        let value = default.map(|it| it.result.scalar.clone()).unwrap_or_default();
        self.known.heap.escape(&value);
        let class = value.class.clone().map(|class| Class { binding: Binding::Derived, ..class });
        let is_telling =
            value.is(kind::REFERENCE) || value.may_be(kind::REFERENCE) && (class.is_some() || value.maker.is_some());
        let value = Type { class, parameter: None, layout: None, ..self.known.heap.detached(value) };
        accessor(place.clone(), is_telling.then_some(value), setter)
    }

    fn delegated(&mut self, package: &str, reader: &str, method: &str, place: &Place) -> Option<Arc<Summary>> {
        let object = self.summary_of(self.program.method(package, reader, 0, Binding::Derived))?.result.scalar.clone();
        let class = object.class?;
        let target = self.summary_of(self.program.method(&class.name, method, 0, Binding::Derived))?;
        let mut value = target.result.scalar.clone();
        if target.setter == Some(Setter::GivesInvocant) || value.parameter.is_some() {
            return None;
        }
        if value.class.as_ref().is_some_and(|it| it.binding == Binding::Invocant) {
            value.class = Some(class);
        }
        let result = self.like(Some(&returning(place.clone(), value)), place, Setter::GivesValue).result.scalar.clone();
        Some(Arc::new(Summary {
            result: Returned { scalar: result, list: List::unknown() },
            setter: None,
            ..(*target).clone()
        }))
    }

    /// Checks the keys that are passed to `new`.
    pub(super) fn check_construction(&mut self, class: &Class, arguments: &[NodeId]) {
        let (sub, program) = (self.frame.sub, self.program);
        let mut items = crate::facts::flattened(sub, arguments);
        if let [only] = items[..]
            && let Kind::AnonymousHash(inner) = sub.kind(only)
        {
            items = crate::facts::flattened(sub, inner);
        }
        let is_wanted = self.can_report() && class.binding == Binding::Exact && items.len() > 1;
        let Some(known) = is_wanted.then(|| program.strict_arguments(&class.name)).flatten() else { return };
        for (number, pair) in items.chunks_exact(2).enumerate() {
            let Some(key) = crate::facts::string(sub, pair[0]) else { return };
            // After a value that may be a list, only an arrow shows what is a key.
            let after = &self.file.text[(sub.node(pair[0]).span.end as usize).min(self.file.text.len())..];
            let is_key =
                after.trim_ascii_start().starts_with(b"=>") || items[..2 * number].iter().all(|&it| sub.is_scalar(it));
            if is_key && !known.contains(&&*key) {
                let message = format!("{}->new takes no argument {key}", class.name);
                let finding = Finding::new(
                    code::UNKNOWN_ARGUMENT,
                    Place { span: crate::facts::span_of(&self.file, sub, pair[0]), ..self.place(pair[0]) },
                    message,
                );
                self.report(finding.suggesting(&key, nearest(&key, known.iter().copied())));
            }
        }
    }
}
