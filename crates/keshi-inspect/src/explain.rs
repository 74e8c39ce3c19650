//! What `--explain` adds to an error or a warning.

use crate::source::lines_around;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use keshi_vm::{EMBEDDED_DIRECTORY, Excerpt};

fn snippet(excerpt: &Excerpt, kind: AnnotationKind) -> Option<Snippet<'static, Annotation<'static>>> {
    let [before, text, after] = lines_around(excerpt)?.map(String::from_utf8_lossy);
    let annotation = kind.span(before.len()..before.len() + text.len());
    let path = String::from_utf8_lossy(&excerpt.site.file).into_owned();
    Some(
        Snippet::source([before, text, after].concat())
            .path(path)
            .line_start(excerpt.line as usize)
            .annotation(annotation),
    )
}

/// Shows the expression that failed, and then each call that led to it.
pub fn explain(failure: &Excerpt, calls: &[(String, Excerpt)]) -> String {
    let steps = [(None, failure)].into_iter().chain(calls.iter().map(|(name, call)| (Some(name), call)));
    // What fails inside Carp, or any other embedded module, is the fault of the call that entered it.
    let steps = steps.skip_while(|(_, excerpt)| excerpt.site.file.starts_with(EMBEDDED_DIRECTORY.as_bytes()));
    let group = |(position, (name, excerpt)): (usize, (Option<&String>, &Excerpt))| {
        Some(match name.filter(|_| position > 0) {
            None => Group::with_level(Level::ERROR).element(snippet(excerpt, AnnotationKind::Primary)?),
            Some(name) => Level::NOTE
                .secondary_title(format!("in {name}, called here"))
                .element(snippet(excerpt, AnnotationKind::Context)?),
        })
    };
    let groups: Vec<Group> = steps.enumerate().filter_map(group).collect();
    if groups.is_empty() { String::new() } else { Renderer::plain().render(&groups) + "\n" }
}
