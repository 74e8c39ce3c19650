//! The editor's buffers: their changes come in, and their findings go out.

use crate::client::{folders, path_of};
use crate::positions::{Lines, Range};
use crate::server::Server;
use crate::transport::notify;
use keshi_check::{Finding, Place, Span};
use serde::Deserialize;
use serde_json::{Value, json};
use std::error::Error;
use std::io;
use std::path::Path;

pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    version: Value,
    /// `None` if it has changed since it was checked.
    findings: Option<Vec<Finding>>,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Range>,
    text: String,
}

impl Server {
    pub fn hear(&mut self, method: &str, mut params: Value) -> Result<(), Box<dyn Error>> {
        let mut take = |pointer: &str| params.pointer_mut(pointer).map(Value::take).unwrap_or_default();
        let (uri, version) = (String::deserialize(take("/textDocument/uri")), take("/textDocument/version"));
        match method {
            "textDocument/didOpen" => {
                let (uri, text) = (uri?, String::deserialize(take("/textDocument/text"))?);
                self.workspace.set_text(&path_of(&uri), text.into());
                self.documents.insert(path_of(&uri), Document { uri, version, findings: None });
            }
            "textDocument/didChange" => {
                let path = path_of(&uri?);
                let (document, buffer) =
                    self.documents.get_mut(&path).zip(self.workspace.buffer(&path)).ok_or("it is not open")?;
                let mut text = buffer.text.clone();
                for change in Vec::<Change>::deserialize(take("/contentChanges"))? {
                    let lines = Lines::new(&text, self.client.encoding);
                    let [start, end] = change
                        .range
                        .map_or([0, text.len()], |it| [it.start, it.end].map(|it| lines.offset(it) as usize));
                    text.splice(start.min(end)..start.max(end), change.text.bytes());
                }
                (document.version, document.findings) = (version, None);
                self.workspace.set_text(&path, text);
            }
            "textDocument/didSave" => self.workspace.note_change_on_disk(&path_of(&uri?)),
            "textDocument/didClose" => {
                let uri = uri?;
                self.documents.remove(&path_of(&uri));
                self.workspace.close(&path_of(&uri));
                notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }))?;
            }
            "workspace/didChangeWatchedFiles" => {
                folders(&take("/changes")).iter().for_each(|path| self.workspace.note_change_on_disk(path))
            }
            "workspace/didChangeWorkspaceFolders" => self.workspace.set_roots(|roots| {
                let removed = folders(&take("/event/removed"));
                roots.retain(|root| !removed.contains(root));
                roots.extend(folders(&take("/event/added")));
            }),
            _ => {}
        }
        Ok(())
    }

    /// Checks one document that needs it, and returns whether there was any.
    pub fn publish_next(&mut self) -> io::Result<bool> {
        self.workspace.look_at_disk();
        let Some(path) = self.workspace.next_unchecked() else { return Ok(false) };
        let report = self.workspace.check(&path);

        let Some((document, buffer)) = self.documents.get(&path).zip(self.workspace.buffer(&path)) else {
            return Ok(true);
        };
        let lines = Lines::of(buffer, self.client.encoding);
        let failure = report.failure.map(
            |it| json!({ "range": lines.range(Span::default()), "severity": 3, "source": "keshi", "message": it }),
        );
        let diagnostics: Value =
            report.findings.iter().map(|finding| self.diagnostic(finding, &lines)).chain(failure).collect();
        let params = json!({ "uri": document.uri, "version": document.version, "diagnostics": diagnostics });
        self.documents.entry(path).and_modify(|document| document.findings = Some(report.findings));
        notify("textDocument/publishDiagnostics", params).map(|()| true)
    }

    pub fn findings(&mut self, path: &Path) -> Vec<Finding> {
        let known = self.documents.get(path).and_then(|document| document.findings.clone());
        known.unwrap_or_else(|| self.workspace.check(path).findings)
    }

    pub fn diagnostic(&self, finding: &Finding, lines: &Lines) -> Value {
        let (places, messages): (Vec<Place>, Vec<String>) =
            finding.related.iter().filter(|it| !it.0.file.is_embedded).cloned().unzip();
        let related = self.locations(&places).into_iter().zip(messages);
        let related: Value = related.map(|(location, text)| json!({ "location": location, "message": text })).collect();
        json!({
            "range": lines.range(finding.fix.as_ref().map_or(finding.place.span, |fix| fix.0)),
            "severity": 1,
            "code": finding.code,
            "source": "keshi",
            "message": finding.message,
            "relatedInformation": related,
        })
    }

    pub fn uri_of(&self, path: &Path) -> String {
        self.documents.get(path).map_or_else(|| keshi_check::uri(path), |document| document.uri.clone())
    }

    pub fn locations(&self, places: &[Place]) -> Vec<Value> {
        let files = places.chunk_by(|one, other| std::sync::Arc::ptr_eq(&one.file, &other.file));
        let of_file = |places: &[Place]| {
            let (uri, lines) = (self.uri_of(&places[0].file.path), Lines::of(&places[0].file, self.client.encoding));
            places.iter().map(|place| json!({ "uri": uri, "range": lines.range(place.span) })).collect::<Vec<_>>()
        };
        files.flat_map(of_file).collect()
    }
}
