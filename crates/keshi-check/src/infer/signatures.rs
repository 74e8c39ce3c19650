//! Types and signatures in words, for `--types` and for an editor.

use super::*;

/// How many levels of elements are shown.
const DEEPEST_SHOWN: usize = 3;

impl Inference<'_> {
    pub(super) fn signatures(&mut self) -> Vec<Signature> {
        let mut subs: Vec<&Sub> = self.reading.subs.iter().map(|sub| &**sub).collect();
        subs.retain(|sub| self.program.entry(&full_name(sub)).is_some() && !is_format(&self.file, sub));
        subs.sort_by_key(|sub| sub.span.start);
        let signature = |sub: &Sub| {
            let summary = self.summaries.get(&std::ptr::from_ref(sub))?.clone()?;
            let mut parameters = parameter_labels(&summary, ": unknown");
            parameters.extend(summary.arity.filter(|arity| arity.most.is_none()).map(|_| "...".into()));
            let text = format!("({}) -> {}", parameters.join(", "), self.spelled(&summary.result.scalar));
            Some(Signature { place: summary.place.clone(), name: full_name(sub), text })
        };
        subs.into_iter().filter_map(signature).collect()
    }

    pub(super) fn spelled(&mut self, value: &Type) -> String {
        spelled(value, 0, &mut |container| self.known.heap.followed(container).map(|_| self.any_element(container)))
    }
}

/// What a sub from any file returns.
pub fn spelled_result(summary: &Summary) -> String {
    let element = &mut |container: &Type| {
        let layout = container.layout.as_ref()?;
        let mut values = layout.entries.iter().map(|entry| &entry.1).chain([&layout.rest]).filter(|it| it.kinds != 0);
        let first = values.next()?;
        values.all(|other| other.kinds == first.kinds && other.class == first.class).then(|| first.clone())
    };
    spelled(&summary.result.scalar, 0, element)
}

fn spelled(value: &Type, depth: usize, element_of: &mut dyn FnMut(&Type) -> Option<Type>) -> String {
    let mut parts = match (&value.class, &value.maker) {
        (Some(class), _) if value.may_be(kind::REFERENCE) => vec![class.name.to_string()],
        (_, Some(maker)) => return format!("from {maker}->new"),
        _ if value.may_be(kind::GLOB) && value.blessed == Blessed::Yes => vec!["object".into()],
        _ if value.may_be(kind::GLOB) && value.kinds != kind::GLOB || value.kinds == 0 => return "unknown".into(),
        _ => names(value.kinds & !kind::UNDEFINED),
    };
    if let Some(element) = element_of(value).filter(|_| depth < DEEPEST_SHOWN) {
        let element = spelled(&element, depth + 1, element_of);
        let containers =
            parts.iter_mut().filter(|name| element != "unknown" && matches!(&***name, "arrayref" | "hashref"));
        containers.for_each(|name| *name += &format!("[{element}]"));
    }
    parts.extend(names(value.kinds & kind::UNDEFINED).into_iter().filter(|_| value.kinds != kind::ANY));
    parts.join(" | ")
}

/// `unknown` follows a parameter of which nothing is needed.
pub fn parameter_labels(summary: &Summary, unknown: &str) -> Vec<String> {
    let least = summary.arity.map_or(usize::MAX, |arity| arity.least);
    let label = |(position, parameter): (usize, &Parameter)| {
        let name = parameter.name.clone().unwrap_or_else(|| format!("$_[{position}]"));
        let needed = match parameter.needs.first().map(|need| &need.0) {
            _ if position == 0 && matches!(&*name, "$self" | "$class") => return name,
            Some(&Need::Reference(kinds, _)) => format!(": {}", names(kinds).concat()),
            Some(Need::Method(_)) => ": object".into(),
            Some(Need::Number) => ": number".into(),
            None => unknown.into(),
        };
        format!("{name}{}{needed}", if position >= least { "?" } else { "" })
    };
    summary.parameters.iter().enumerate().map(label).collect()
}
