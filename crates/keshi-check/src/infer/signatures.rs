//! What `--types` prints.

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
            let least = summary.arity.map_or(usize::MAX, |arity| arity.least);
            let mut parameters: Vec<String> = summary
                .parameters
                .iter()
                .enumerate()
                .map(|(position, it)| parameter(position, it, position >= least))
                .collect();
            parameters.extend(summary.arity.filter(|arity| arity.most.is_none()).map(|_| "...".into()));
            let text = format!("({}) -> {}", parameters.join(", "), self.spelled(&summary.result.scalar, 0));
            Some(Signature { place: summary.place.clone(), name: full_name(sub), text })
        };
        subs.into_iter().filter_map(signature).collect()
    }

    fn spelled(&mut self, value: &Type, depth: usize) -> String {
        let mut parts = match &value.class {
            Some(class) if value.may_be(kind::REFERENCE) => vec![class.name.to_string()],
            _ if value.may_be(kind::GLOB) && value.blessed == Blessed::Yes => vec!["object".into()],
            _ if value.may_be(kind::GLOB) || value.kinds == 0 => return "unknown".into(),
            _ => names(value.kinds & !kind::UNDEFINED),
        };
        if depth < DEEPEST_SHOWN && self.known.heap.followed(value).is_some() {
            let element = self.any_element(value);
            let element = self.spelled(&element, depth + 1);
            parts
                .iter_mut()
                .filter(|name| element != "unknown" && matches!(&***name, "arrayref" | "hashref"))
                .for_each(|name| *name += &format!("[{element}]"));
        }
        parts.extend(names(value.kinds & kind::UNDEFINED).into_iter().filter(|_| value.kinds != kind::ANY));
        parts.join(" | ")
    }
}

fn parameter(position: usize, parameter: &Parameter, is_optional: bool) -> String {
    let name = parameter.name.clone().unwrap_or_else(|| format!("$_[{position}]"));
    let needed = match parameter.needs.first().map(|need| &need.0) {
        _ if position == 0 && matches!(&*name, "$self" | "$class") => return name,
        Some(&Need::Reference(kinds, _)) => names(kinds).concat(),
        Some(Need::Method(_)) => "object".into(),
        Some(Need::Number) => "number".into(),
        None => "unknown".into(),
    };
    format!("{name}{}: {needed}", if is_optional { "?" } else { "" })
}
