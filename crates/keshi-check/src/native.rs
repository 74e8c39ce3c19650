//! The native half of a module, which has no source to read. One of Keshi's own is loaded and asked. Any other is
//! only searched for names.

use crate::exports::{DEFAULT, Exports};
use crate::module::{Module, SubEntry, split_name};
use foldhash::HashMap;

/// What loading a module leaves in an interpreter.
#[derive(Default)]
pub struct Native {
    /// The full names of its subs, with their prototypes.
    pub subs: Vec<(String, Option<String>)>,
    /// `@EXPORT`.
    pub default_exports: Vec<String>,
    /// `@EXPORT_OK`.
    pub optional_exports: Vec<String>,
    /// `%EXPORT_TAGS`.
    pub tags: Vec<(String, Vec<String>)>,
}

impl Native {
    pub(crate) fn add_to(self, module: &mut Module, package: &str) {
        for (full, prototype) in self.subs {
            let (package, name) = split_name(&full);
            let entry = module.package(package).subs.entry(name.into()).or_default();
            if entry.place.is_none() {
                *entry = SubEntry { prototype, ..SubEntry::default() };
            }
        }
        let has_later_parts =
            module.loads_anything || module.required.iter().any(|it| it.starts_with(&package.replace("::", "/")));
        let (is_embedded, part) = (module.file.is_embedded, module.package(package));
        (part.is_native, part.is_listed) = (false, !has_later_parts);
        if is_embedded {
            let tags = self.tags.into_iter().chain([(DEFAULT.into(), self.default_exports)]).collect();
            part.exports = Exports { tags, optional: self.optional_exports, ..Exports::default() };
        }
    }
}

/// C can define subs in any package, but their full names stand in its shared object.
pub fn open_packages_of_shared_object(module: &mut Module, package: &str) {
    let depth = package.split("::").count();
    let below = format!("auto/{}/{}.so", package.replace("::", "/"), package.rsplit("::").next().unwrap_or_default());
    let Some(object) = module
        .file
        .path
        .ancestors()
        .nth(depth)
        .map(|root| root.join(below))
        .filter(|it| it.is_file())
        .and_then(|it| std::fs::read(it).ok())
    else {
        return;
    };
    let strings =
        object.split(|&byte| byte == 0).filter(|it| it.contains(&b':')).filter_map(|it| str::from_utf8(it).ok());
    let mut counts = HashMap::<&str, usize>::default();
    for full in strings.filter(|it| it.contains("::") && it.split("::").all(crate::files::is_identifier)) {
        *counts.entry(split_name(full).0).or_default() += 1;
    }
    // A single name is more likely to be one that it calls.
    counts
        .into_iter()
        .filter(|it| it.1 > 1 && it.0 != "main")
        .for_each(|(name, _)| module.package(name).is_native = true);
}
