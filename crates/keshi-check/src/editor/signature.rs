//! The parameters of the call that a cursor is in.

use super::index::Role;
use super::repair::{openings, statement_start};
use super::{Workspace, pod};
use crate::files::is_word_byte;
use crate::module::split_name;
use keshi_syntax::tree::{Builtin, Span};
use std::path::Path;

pub struct CallSignature {
    pub name: String,
    /// Without the invocant of a method.
    pub parameters: Vec<String>,
    /// The parameter that the cursor is at. It may be past the last.
    pub active: usize,
    /// In Markdown.
    pub description: Option<String>,
}

impl Workspace {
    pub fn signature(&mut self, path: &Path, offset: u32) -> Option<CallSignature> {
        let file = self.analysis(path).ok()?.file().clone();
        let start = statement_start(&file, offset);
        let statement = file.slice(Span { start: start as u32, end: offset });
        let is_call = |before: &[u8]| before.trim_ascii_end().last().is_some_and(|&byte| is_word_byte(byte));
        let call = openings(statement).into_iter().rfind(|it| it.byte == b'(' && is_call(&statement[..it.at]))?;
        let (name_end, inside) =
            ((start + statement[..call.at].trim_ascii_end().len()) as u32, (start + call.at + 1) as u32);

        let analysis = self.repaired(&file, Span { start: inside, end: inside }, "");
        let Some(occurrence) = analysis.occurrence_at(name_end - 1).filter(|it| it.role != Role::Definition) else {
            return self.built_in_signature(analysis.word_at(name_end)?.1, call.commas);
        };
        let full = analysis.sub_of(&occurrence.symbol)?;
        let (package, name) = split_name(&full);
        let mut parameters = analysis.parameters_of(&full);
        let is_slurpy = |label: &String| label.starts_with(['@', '%']);
        if matches!(occurrence.role, Role::Method(_)) && parameters.first().is_some_and(|first| !is_slurpy(first)) {
            parameters.remove(0);
        }
        if crate::classes::is_implied(package) && name == "new" {
            parameters = vec!["%attributes".into()];
        }
        analysis.reading.program.entry(&full)?;
        let active =
            if parameters.last().is_some_and(is_slurpy) { call.commas.min(parameters.len() - 1) } else { call.commas };
        Some(CallSignature { name: name.into(), parameters, active, description: self.description(&analysis, &full) })
    }

    /// From perl's manual, if that is installed.
    fn built_in_signature(&self, name: &str, commas: usize) -> Option<CallSignature> {
        Builtin::named(name)?;
        let section = pod::section(&self.manual("pod/perlfunc.pod")?.text, name)?;
        let longest = section.headings().max_by_key(String::len)?;
        let parameters: Vec<String> = longest.strip_prefix(name)?.split(',').map(|it| it.trim().into()).collect();
        let active = if longest.ends_with("LIST") { commas.min(parameters.len() - 1) } else { commas };
        Some(CallSignature { name: name.into(), parameters, active, description: Some(section.markdown()) })
    }
}
