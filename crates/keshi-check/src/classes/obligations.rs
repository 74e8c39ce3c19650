//! The methods that a class must have for its roles, and for the builders and delegations of its attributes.

use crate::files::Place;
use crate::module::{Accessor, Package, SubEntry, UnknownImports};
use crate::program::Program;
use crate::report::{Finding, code, nearest};

/// The methods of a class that have bodies, if they are all known.
fn methods_of<'a>(program: &'a Program, class: &'a str) -> Option<Vec<(&'a str, &'a SubEntry)>> {
    let (classes, is_complete) = program.ancestry(class);
    let parts = || classes.iter().flat_map(|class| program.parts(class));
    let is_vague = |part: &Package| part.may_gain_methods || part.unknown_imports == UnknownImports::FromUnread;
    if !is_complete
        || program.parts(class).any(|part| part.is_role)
        || parts().any(is_vague)
        || classes.iter().any(|it| program.is_open(it))
    {
        return None;
    }
    let subs = parts().flat_map(|part| {
        part.subs.iter().filter(|(name, entry)| entry.place.is_some() || !part.requirements.contains(name))
    });
    Some(subs.map(|(name, entry)| (&**name, entry)).collect())
}

/// `is_certain` says that no subclass could make up for it, so it is a fault even if nothing is like it.
fn lack(program: &Program, class: &str, method: &str, is_certain: bool, place: &Place, duty: &str) -> Option<Finding> {
    let methods = methods_of(program, class)?;
    let meant = nearest(method, methods.iter().filter(|it| it.1.place.is_some()).map(|it| it.0));
    let meant = meant.filter(|meant| is_certain || crate::slips::is_one_edit(method, meant));
    if methods.iter().any(|it| it.0 == method)
        || crate::program::UNIVERSAL_METHODS.contains(&method)
        || !is_certain && meant.is_none()
    {
        return None;
    }
    let mut finding =
        Finding::new(code::MISSING_METHOD, place.clone(), format!("{class} has no method {method}, which {duty}"));
    let near = methods.iter().find(|it| Some(it.0) == meant).and_then(|it| it.1.place.clone());
    finding.related.extend(near.map(|place| (place, "this has a similar name".into())));
    Some(finding.suggesting(method, meant))
}

pub fn find(program: &Program) -> Vec<Finding> {
    let (own, mut findings) = (&program.own, Vec::new());
    let definitions = |name: &str| {
        program.modules().flat_map(|it| it.packages.values()).filter(|it| it.subs.contains_key(name)).count()
    };
    for (class, package) in &own.packages {
        for (builder, place) in
            package.builders.iter().filter(|it| !package.subs.contains_key(&it.0) && definitions(&it.0) == 0)
        {
            // An attribute that is always given a value needs no builder, but then it would not name one.
            let is_certain = own.is_script && own.file.has_word(builder);
            findings.extend(
                lack(program, class, builder, is_certain, place, "builds this attribute")
                    .map(|it| it.unless_defined(builder)),
            );
        }
        for (name, entry) in &package.subs {
            if let (Some(Accessor::Delegate { reader, method }), Some(place)) = (&entry.accessor, &entry.place)
                && let Some(target) =
                    package.subs.get(reader).and_then(|it| it.summary.as_ref()?.result.scalar.class.as_ref())
                && definitions(method) == usize::from(name == method)
            {
                findings.extend(lack(program, &target.name, method, own.is_script, place, "this delegates to"));
            }
        }
        let heading =
            own.headings.iter().rfind(|heading| heading.name == *class).map_or(0, |heading| heading.span.start);
        for role in &package.parents {
            let Some(&(_, span)) = own.loaded_by_name.iter().find(|load| load.0 == *role && load.1.start > heading)
            else {
                continue;
            };
            let (place, duty) = (Place { file: own.file.clone(), span }, format!("{role} requires"));
            let required = program.parts(role).flat_map(|part| &part.requirements);
            findings.extend(required.filter_map(|method| lack(program, class, method, true, &place, &duty)));
        }
    }
    findings
}
