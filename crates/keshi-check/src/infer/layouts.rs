//! What other files learn from this one. Sites do not cross files, so their contents travel as a [`Layout`].

use super::heap::SiteKey;
use super::*;

/// Containers within containers are kept this far.
const DEEPEST_LAYOUT: usize = 3;

/// A table with more entries is data.
const MOST_ENTRIES: usize = 64;

impl Inference<'_> {
    pub(super) fn exported(mut self) -> Inferred {
        let program = self.program;
        let entries =
            program.own.packages.iter().flat_map(|(package, it)| it.subs.iter().map(move |sub| (package, sub)));
        let made = entries.filter(|(_, (_, entry))| entry.accessor.is_some());
        let mut summaries: Vec<(String, Arc<Summary>)> = made
            .filter_map(|(package, (name, entry))| {
                Some((format!("{package}::{name}"), self.accessor_summary(package, entry)?))
            })
            .collect();
        let followed = |(name, sub): (&String, &&Sub)| {
            Some((name.clone(), self.summaries.get(&std::ptr::from_ref(*sub))?.clone()?))
        };
        summaries.extend(self.named.iter().filter_map(followed));

        let Knowledge { mut heap, mut shapes, stored, .. } = self.known;
        for (key, field) in shapes.values_mut().flat_map(|shape| &mut shape.fields) {
            let joined = heap.join(field.clone(), stored.get(key).cloned().unwrap_or_default());
            *field = heap.detached(joined);
        }
        let exported = |(name, summary): (String, Arc<Summary>)| {
            let mut summary = Summary { lacks: None, ..Arc::unwrap_or_clone(summary) };
            summary.result.values().for_each(|value| *value = with_layout(&heap, value, 0));
            // A sub that gives nothing is likely to be a stand-in for one that a user of the module supplies.
            if summary.result.scalar.kinds == kind::NOTHING {
                summary.result = Returned::unknown();
            }
            (name, Arc::new(summary))
        };
        Inferred { summaries: summaries.into_iter().map(exported).collect(), shapes, ..Inferred::default() }
    }

    /// Makes a site for a value that a call gives.
    pub(super) fn attach(&mut self, value: &mut Type, key: SiteKey) {
        let Some(layout) = value.layout.take() else { return };
        let site = self.known.heap.site(key);
        if layout.is_shuffled {
            self.known.heap.set_flag(site, |contents| &mut contents.is_shuffled);
        }
        let entries = layout.entries.iter().map(|(key, value, is_initial)| (Some(&**key), value, *is_initial));
        for (number, (key, element, is_initial)) in entries.chain([(None, &layout.rest, false)]).enumerate() {
            let mut element = element.clone();
            self.attach(&mut element, SiteKey::Part(site, number));
            self.known.heap.store(site, key, element, if is_initial { Since::Start } else { Since::Later });
        }
        value.site = Some(site);
    }
}

fn with_layout(heap: &Heap, value: &Type, depth: usize) -> Type {
    let contents = heap.followed(value).map(|site| heap.contents(site));
    let is_whole = |it: &&heap::Contents| !it.is_partial && !it.is_mixed && it.entries.len() <= MOST_ENTRIES;
    let layout =
        contents.filter(is_whole).filter(|_| depth < DEEPEST_LAYOUT && !heap.is_shared(value)).map(|contents| {
            let inner = |value: &Type| {
                let mut value = Type { parameter: None, ..with_layout(heap, value, depth + 1) };
                value
                    .class
                    .iter_mut()
                    .filter(|it| it.binding == Binding::Invocant)
                    .for_each(|it| it.binding = Binding::Derived);
                value
            };
            let mut entries: Vec<_> =
                contents.entries.iter().map(|(key, entry)| (key.clone(), inner(&entry.0), entry.1)).collect();
            entries.sort_by(|one, other| one.0.cmp(&other.0));
            Arc::new(Layout { entries, rest: inner(&contents.rest), is_shuffled: contents.is_shuffled })
        });
    Type { layout: layout.or_else(|| value.layout.clone()), ..heap.detached(value.clone()) }
}
