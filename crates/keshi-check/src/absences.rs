//! Modules that a file loads and that are not installed.

use crate::files::{Place, word_in};
use crate::library::Library;
use crate::module::{Module, path_of};
use crate::program::Program;
use crate::report::{Finding, code};

/// A place that loads a module which may be absent.
pub struct Load {
    pub module: String,
    pub place: Place,
    /// Loading the file gets there, and not only a call of one of its subs.
    pub is_certain: bool,
}

pub fn find(required: Vec<Load>, program: &Program, library: &Library) -> Vec<Finding> {
    let (own, mut findings) = (&program.own, Vec::new());
    let by_name = own.loaded_by_name.iter().map(|(module, span)| Load {
        module: module.clone(),
        place: Place { file: own.file.clone(), span: *span },
        is_certain: true,
    });
    let mut loads: Vec<Load> = by_name.chain(required).collect();
    loads.sort_by_key(|load| (load.place.span.start, !load.is_certain));
    loads.dedup_by_key(|load| load.place.span.start);

    let changes_search = |it: &Module| !it.file.is_embedded && (it.changes_search || it.file.has_word("use lib"));
    let mut is_search_known = None;
    for Load { module, place, is_certain } in loads {
        let (path, is_certain) =
            (path_of(&module), is_certain && own.may_exit_at.is_none_or(|end| place.span.start < end));
        if program.is_declared(&module) || library.find(&path, &own.directories).is_some() {
            continue;
        }
        // An earlier mention may be a test of whether it is there.
        let is_first = word_in(&own.file.text[..place.span.start as usize], &module).is_none();
        let meant = is_first.then(|| library.options.nearest_module(&module, &own.directories)).flatten();
        let is_slip = meant.is_some() && own.file.has_word_once(&module);
        let is_known =
            is_search_known.get_or_insert_with(|| !own.changes_search && !own.used.iter().any(|it| changes_search(it)));
        if is_first && (is_certain && *is_known || is_slip) && !crate::search::is_generated(&module, &own.file) {
            let finding = Finding::new(code::MISSING_MODULE, place, format!("{module} is not installed"));
            findings.push(Finding { unless_defined: Some(path), ..finding.suggesting(&module, meant.as_deref()) });
        }
        // The absent module might have added to the search.
        *is_known &= !is_certain;
    }
    findings
}
