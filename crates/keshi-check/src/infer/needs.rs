//! Whether a value survives a use, and the finding if it does not.

use super::*;
use crate::program::Lookup;
use crate::report::code;
use keshi_syntax::warnings::Category;

/// A sub keeps no more than this many of the uses of each argument.
const MOST_NEEDS: usize = 8;
/// It takes this many uses of an object as one kind of reference to tell what it is.
const FEWEST_AGREEING: usize = 4;

impl Inference<'_> {
    /// What objects of a class are made of, if all its constructors agree.
    fn representation(&self, class: &str) -> Option<Kinds> {
        let classes = self.program.ancestry(class).0;
        let kinds = classes.iter().flat_map(|class| self.shapes_of(class)).fold(0, |kinds, shape| kinds | shape.kinds);
        Some(kinds).filter(|kinds| kinds.is_power_of_two()).or_else(|| {
            // A tied variable and the object behind it often share a class.
            let constructors = ["TIESCALAR", "TIEARRAY", "TIEHASH", "TIEHANDLE"];
            if constructors.iter().any(|name| self.program.entry(&format!("{class}::{name}")).is_some()) {
                return None;
            }
            // Failing that, its methods may agree, but for one.
            let uses = self.known.invocant_uses.get(class).filter(|uses| uses.len() > FEWEST_AGREEING)?;
            [kind::HASH, kind::ARRAY]
                .into_iter()
                .find(|&kinds| uses.values().filter(|&&used| used != kinds).count() <= 1)
        })
    }

    pub(super) fn shapes_of(&self, class: &str) -> impl Iterator<Item = &Shape> {
        self.program.parts(class).map(|part| &part.shape).chain(self.known.shapes.get(class))
    }

    fn fails_dereference(&self, value: &Type, wanted: Kinds, is_strict: bool) -> bool {
        let class = value.class.as_ref().filter(|_| value.may_be(kind::REFERENCE));
        let kinds = match class {
            Some(class) if value.may_be(wanted) => self.representation(&class.name).unwrap_or(kind::ANY),
            _ => value.kinds,
        };
        // Undef springs into being, a glob has every slot, and a pattern is a scalar.
        let passing = wanted
            | kind::GLOB
            | if wanted == kind::CODE && kinds == kind::UNDEF { 0 } else { kind::UNDEF }
            | if wanted == kind::SCALAR { kind::PATTERN } else { 0 }
            | if is_strict { 0 } else { kind::PLAIN };
        let may_overload = || class.map_or(self.has_overloading, |class| self.program.may_overload(Some(&class.name)));
        kinds & passing == 0
            && kinds & !kind::NOTHING != 0
            && (kinds & kind::REFERENCE == 0
                || self.known.heap.blessedness(value) == Blessed::No
                || value.site.is_some() && class.is_none() && !self.has_overloading
                || !may_overload())
    }

    /// What is wrong with using a value so. `subject` names it in the message.
    pub(super) fn fault(&self, value: &Type, need: &Need, place: Place, subject: &str) -> Option<Finding> {
        let found = value.describe();
        let (code, message) = match need {
            &Need::Reference(wanted, is_strict) if self.fails_dereference(value, wanted, is_strict) => match wanted {
                kind::CODE => (code::NOT_CODE, format!("{subject} is called, but it is {found}")),
                _ => (code::WRONG_DEREFERENCE, format!("{subject} is used as {}, but it is {found}", phrase(wanted))),
            },
            Need::Number if value.is(kind::WORD) => {
                (code::NOT_A_NUMBER, format!("{subject} is used as a number, but it is a word"))
            }
            Need::Method(name) if value.is(kind::UNDEF) => {
                (code::METHOD_ON_UNDEF, format!("the method {name} is called on {subject}, which is undef"))
            }
            Need::Method(name) if value.is(kind::NUMBER) && !self.may_have_operators => {
                (code::METHOD_ON_UNBLESSED, format!("the method {name} is called on {subject}, which is a number"))
            }
            Need::Method(name)
                if value.is(kind::SCALAR | kind::ARRAY | kind::HASH | kind::CODE)
                    && self.known.heap.blessedness(value) == Blessed::No =>
            {
                (
                    code::METHOD_ON_UNBLESSED,
                    format!("the method {name} is called on {subject}, which is {found} and not an object"),
                )
            }
            Need::Method(name)
                if !name.contains("::")
                    && let Some(class) = &value.class
                    && let Lookup::Missing(nearest) = self.method(class, name) =>
            {
                let defined_as =
                    if class.binding == Binding::Exact { format!("{}::{name}", class.name) } else { name.to_string() };
                let message = match self.program.is_declared(&class.name) {
                    true => format!("{} has no method {name}", class.name),
                    false => format!(
                        "the method {name} is called on {}, but nothing defines or loads that class",
                        class.name
                    ),
                };
                let written = if self.program.is_declared(&class.name) { name } else { &class.name };
                let finding = Finding::new(code::MISSING_METHOD, place, message)
                    .suggesting(written, nearest)
                    .unless_defined(&defined_as);
                return Some(with_origin(finding, value, &format!("the class {} comes from here", class.name)));
            }
            _ => return None,
        };
        Some(with_origin(Finding::new(code, place, message), value, &format!("it is {found} because of this")))
    }

    /// How a message names an expression.
    pub(super) fn subject_of(&self, node: NodeId) -> String {
        const LONGEST: usize = 40;
        match str::from_utf8(self.file.slice(self.frame.sub.node(node).span)) {
            Ok(text) if (1..=LONGEST).contains(&text.len()) && !text.contains('\n') => text.into(),
            _ => "this value".into(),
        }
    }

    /// Checks a use of the value of `operand`, which `user` makes.
    pub(super) fn require(&mut self, value: &Type, need: Need, operand: NodeId, user: NodeId) {
        if let (
            Some(Class { name, binding: Binding::Invocant }),
            &Need::Reference(kinds @ (kind::HASH | kind::ARRAY), _),
        ) = (&value.class, &need)
        {
            let key = self.key(user);
            let is_new = self.known.invocant_uses.entry(name.clone()).or_default().insert(key, kinds).is_none();
            self.learn(is_new && self.is_reporting);
        }
        // A caller may pass a placeholder that a test which is not followed rules out.
        let is_placeholder =
            !self.closed.is_empty() && !value.may_be(kind::REFERENCE) && !self.frame.is_unconditional();
        let is_known = (value.kinds != kind::ANY || value.class.is_some()) && !is_placeholder;
        if is_known
            && self.can_report()
            && let Some(finding) = self.fault(value, &need, self.place(user), &self.subject_of(operand))
        {
            self.report(finding);
        }
        self.note_need(value, need, self.place(user));
    }

    /// Passes a use of an argument on to the sub's callers.
    pub(super) fn note_need(&mut self, value: &Type, need: Need, place: Place) {
        // A value that a test has narrowed is not every value that can be passed.
        let is_whole = value.may_be(kind::NUMBER) && value.may_be(kind::HASH) && value.may_be(kind::ARRAY);
        if let Some(position) = value.parameter.filter(|_| self.frame.is_certain() && is_whole) {
            let needs = &mut self.parameter_at(position).needs;
            if needs.len() < MOST_NEEDS && needs.iter().all(|known| known.0 != need) {
                needs.push((need, place));
            }
        }
    }

    pub(super) fn parameter_at(&mut self, position: usize) -> &mut Parameter {
        let parameters = &mut self.frame.parameters;
        parameters.resize_with(parameters.len().max(position + 1), Parameter::default);
        &mut parameters[position]
    }

    pub(super) fn require_number(&mut self, value: &Type, operand: NodeId, user: NodeId) {
        if self.frame.site.pragmas.warnings.enabled(Category::Numeric) != Some(false)
            && (value.is(kind::WORD) || value.parameter.is_some())
        {
            self.require(value, Need::Number, operand, user);
        }
    }
}

fn with_origin(mut finding: Finding, value: &Type, message: &str) -> Finding {
    let is_elsewhere = |origin: &&Place| {
        origin.span.end > 0
            && (origin.span.start != finding.place.span.start || !Arc::ptr_eq(&origin.file, &finding.place.file))
    };
    let origin = value.origin.as_ref().filter(is_elsewhere).cloned();
    finding.related.extend(origin.map(|origin| (origin, message.into())));
    finding
}
