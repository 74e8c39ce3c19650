//! The `package` and pragma statements that lead from one statement's surroundings to the next one's.

use super::*;
use keshi_syntax::features;
use std::collections::BTreeMap;

const STRICTURES: [(&str, u32); 3] =
    [("refs", hint::STRICT_REFS), ("subs", hint::STRICT_SUBS), ("vars", hint::STRICT_VARS)];

/// Bits of `$^H` that change what code does, and are set directly.
const OTHER_HINTS: u32 = hint::RE_EVAL | hint::NO_OVERLOADING | hint::RE_FLAGS | hint::LOCALE;

/// The entries of `%^H` that are not features and can be written.
fn hint_entries(pragmas: &Pragmas) -> BTreeMap<String, String> {
    let Some(Value::HashRef(hash)) = pragmas.hint_hash.as_ref().map(keshi_vm::from_opaque) else {
        return BTreeMap::new();
    };
    let entries = hash.iter().filter(|(key, value)| {
        !key.bytes().starts_with(b"feature_") && !key.bytes().starts_with(b"CORE/") && !value.read().is_reference()
    });
    entries.map(|(key, value)| (literals::string(&key), literals::value(&value.read(), level::ASSIGN))).collect()
}

fn quoted_list<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    names.map(|name| format!("'{name}'")).reduce(|list, name| list + ", " + &name)
}

impl Output<'_> {
    pub(super) fn enter_site(&mut self, site: &Site, line: u32, lines: &mut Vec<String>) {
        self.enter_package(&site.package, lines);
        self.enter_pragmas(&site.pragmas, lines);
        if self.options.line_numbers {
            lines.push(format!("{FLUSH_LEFT}#line {line} \"{}\"", String::from_utf8_lossy(&site.file)));
        }
    }

    pub(super) fn enter_package(&mut self, package: &Name, lines: &mut Vec<String>) {
        if std::mem::replace(&mut self.scope.package, package.clone()) != *package {
            lines.push(format!("package {package};"));
        }
    }

    pub(super) fn enter_pragmas(&mut self, new: &Rc<Pragmas>, lines: &mut Vec<String>) {
        let old = std::mem::replace(&mut self.scope.pragmas, new.clone());
        if Rc::ptr_eq(&old, new) {
            return;
        }
        lines.extend(Some(warnings(&new.warnings)).filter(|statement| *statement != warnings(&old.warnings)));
        for (word, bits) in [("use", new.hints & !old.hints), ("no", old.hints & !new.hints)] {
            let simple = [("integer", hint::INTEGER), ("bytes", hint::BYTES)].into_iter().filter(|it| bits & it.1 != 0);
            let changed: Vec<&str> = STRICTURES.iter().filter(|it| bits & it.1 != 0).map(|it| it.0).collect();
            lines.extend(simple.map(|(name, _)| format!("{word} {name};")));
            lines.extend(quoted_list(changed.iter().copied()).map(|list| match changed.len() {
                3 => format!("{word} strict;"),
                _ => format!("{word} strict {list};"),
            }));

            if bits & OTHER_HINTS != 0 {
                lines.push(format!(
                    "BEGIN {{ $^H {}{:#x}; }}",
                    if word == "use" { "|= " } else { "&= ~" },
                    bits & OTHER_HINTS
                ));
            }
        }
        change_features(&old, new, lines);
        let (old, new) = (hint_entries(&old), hint_entries(new));
        let added = new
            .iter()
            .filter(|(key, value)| old.get(*key) != Some(value))
            .map(|(key, value)| format!("$^H{{{key}}} = {value};"));
        let changes: Vec<String> = added
            .chain(old.keys().filter(|key| !new.contains_key(*key)).map(|key| format!("delete $^H{{{key}}};")))
            .collect();
        if !changes.is_empty() {
            lines.push(format!("BEGIN {}", braced(&changes.join("\n"))));
        }
    }
}

fn warnings(warnings: &Warnings) -> String {
    /// Categories that modules register come later, and follow `all`.
    const BUILT_IN_BYTES: usize = 20;
    match warnings.0.as_deref() {
        None => "BEGIN {${^WARNING_BITS} = undef}".into(),
        Some(bits) if bits.iter().take(BUILT_IN_BYTES).all(|&byte| byte == 0x55) => "use warnings;".into(),
        Some(bits) if bits.iter().all(|&byte| byte == 0) => "no warnings;".into(),
        Some(bits) => format!(
            "BEGIN {{${{^WARNING_BITS}} = \"{}\"}}",
            bits.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>()
        ),
    }
}

fn change_features(old: &Pragmas, new: &Pragmas, lines: &mut Vec<String>) {
    if old.features == new.features {
        return;
    }
    if let Some(minor) = features::BUNDLES.get(((new.hints & features::BUNDLE_MASK) >> features::BUNDLE_SHIFT) as usize)
    {
        // A bundle that starts in a development release goes by the name of the next stable one.
        let name = if *minor == 0 { "default".into() } else { format!("5.{}", minor.next_multiple_of(2)) };
        return lines.extend(["no feature ':all';".into(), format!("use feature ':{name}';")]);
    }
    for (word, has, lacks) in [("use", new, old), ("no", old, new)] {
        let changed = features::ALL
            .iter()
            .enumerate()
            .filter(|(index, _)| has.features.has_index(*index) && !lacks.features.has_index(*index));
        lines.extend(quoted_list(changed.map(|(_, feature)| feature.0)).map(|list| format!("{word} feature {list};")));
    }
}
