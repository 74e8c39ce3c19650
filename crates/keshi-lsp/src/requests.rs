//! Each request, as a question to the checker and its answer in the protocol's terms.

use crate::client::path_of;
use crate::positions::{Lines, Position, Range};
use crate::server::{Failure, Server};
use keshi_check::editor::{IsCancelled, Named, Sort};
use keshi_check::{File, Place};
use lsp_server::ErrorCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// The protocol's numbers for a kind of symbol, and for a kind of completion.
fn kinds(sort: Sort) -> (u8, u8) {
    match sort {
        Sort::Package => (4, 9),
        Sort::Class => (5, 7),
        Sort::Function => (12, 3),
        Sort::Method => (6, 2),
        Sort::Constant => (14, 21),
        Sort::Field => (8, 5),
        Sort::Variable => (13, 6),
    }
}

const ABOUT_A_DOCUMENT: [&str; 9] = [
    "codeAction",
    "completion",
    "definition",
    "documentSymbol",
    "hover",
    "prepareRename",
    "references",
    "rename",
    "signatureHelp",
];

impl Server {
    pub fn answer(&mut self, method: &str, params: Value, is_cancelled: IsCancelled) -> Result<Value, Failure> {
        if method == "workspace/symbol" {
            let found = self.workspace.find_symbols(&String::deserialize(&params["query"])?, is_cancelled)?;
            return Ok(self.flat_symbols(&found));
        }
        let Some(question) = method.strip_prefix("textDocument/").filter(|it| ABOUT_A_DOCUMENT.contains(it)) else {
            return Err(Failure(ErrorCode::MethodNotFound, format!("{method} is not supported")));
        };
        let file = self.file(&params)?;
        let (path, lines) = (&file.path, Lines::of(&file, self.client.encoding));
        let offset = || Position::deserialize(&params["position"]).map(|position| lines.offset(position));
        Ok(match question {
            "codeAction" => self.quick_fixes(&file, &lines, Range::deserialize(&params["range"])?),
            "completion" => self.completions(&file, &lines, offset()?, &params["context"]),
            "definition" => {
                let places = self.workspace.definitions(path, offset()?);
                self.locations(&places).into()
            }
            "documentSymbol" => match self.workspace.symbols_in(path) {
                symbols if self.client.nests_symbols => nested_symbols(&symbols, &lines),
                symbols => self.flat_symbols(&symbols),
            },
            "hover" => {
                let hover = self.workspace.hover(path, offset()?);
                hover
                    .map(|(span, text)| json!({ "range": lines.range(span), "contents": self.client.markup(&text) }))
                    .into()
            }
            "prepareRename" => json!(lines.range(self.workspace.name_to_rename(path, offset()?)?)),
            "references" => {
                let wants_definitions = params["context"]["includeDeclaration"] == true;
                let places = self.workspace.references(path, offset()?, wants_definitions, is_cancelled)?;
                self.locations(&places).into()
            }
            "rename" => {
                let name = String::deserialize(&params["newName"])?;
                let (places, name) = self.workspace.rename(path, offset()?, &name, is_cancelled)?;
                self.edits(&places, name)
            }
            _ => self.signature_help(&file, offset()?),
        })
    }

    fn file(&self, params: &Value) -> Result<Arc<File>, Failure> {
        let path = path_of(&String::deserialize(&params["textDocument"]["uri"])?);
        self.workspace.file(&path).map_err(|message| Failure(ErrorCode::RequestFailed, message))
    }

    fn edits(&self, places: &[Place], text: &str) -> Value {
        let mut changes = Map::new();
        for location in self.locations(places) {
            let edits = changes.entry(location["uri"].as_str().unwrap_or_default()).or_insert(json!([]));
            edits
                .as_array_mut()
                .into_iter()
                .for_each(|it| it.push(json!({ "range": location["range"], "newText": text })));
        }
        json!({ "changes": changes })
    }

    fn quick_fixes(&mut self, file: &Arc<File>, lines: &Lines, range: Range) -> Value {
        let (start, end, findings) = (lines.offset(range.start), lines.offset(range.end), self.findings(&file.path));
        let touched =
            findings.iter().filter(|finding| finding.place.span.start <= end && start <= finding.place.span.end);
        let actions = touched.filter_map(|finding| {
            let (span, text) = finding.fix.as_ref()?;
            Some(json!({
                "title": format!("Change to {text}"),
                "kind": "quickfix",
                "isPreferred": true,
                "diagnostics": [self.diagnostic(finding, lines)],
                "edit": self.edits(&[Place { file: file.clone(), span: *span }], text),
            }))
        });
        actions.collect()
    }

    fn completions(&mut self, file: &File, lines: &Lines, offset: u32, context: &Value) -> Value {
        let (span, mut offers) = self.workspace.completions(&file.path, offset);
        // The same characters also open a block, end `=>` and stand in `?:`, where nobody has asked for anything.
        match context["triggerCharacter"].as_str() {
            Some("{") => offers.retain(|offer| offer.sort == Sort::Field),
            Some(">") => offers.retain(|offer| offer.sort == Sort::Method),
            Some(":") if span.start == span.end => offers.clear(),
            _ => {}
        }
        let range = lines.range(span);
        let items = offers.iter().enumerate().map(|(number, offer)| {
            json!({
                "label": offer.text,
                "kind": kinds(offer.sort).1,
                "detail": offer.detail,
                "sortText": format!("{number:05}"),
                "textEdit": { "range": range, "newText": offer.text },
            })
        });
        json!({ "isIncomplete": false, "items": items.collect::<Value>() })
    }

    fn signature_help(&mut self, file: &File, offset: u32) -> Value {
        let Some(call) = self.workspace.signature(&file.path, offset) else { return Value::Null };
        let width = |text: &str| text.chars().map(|letter| self.client.encoding.width(letter)).sum::<u32>();
        let mut start = width(&call.name) + 1;
        let parameters = call.parameters.iter().map(|label| {
            let offsets = [start, start + width(label)];
            start = offsets[1] + width(", ");
            json!({ "label": if self.client.takes_label_offsets { json!(offsets) } else { json!(label) } })
        });
        let label = format!("{}({})", call.name, call.parameters.join(", "));
        let mut signature = json!({ "label": label, "parameters": parameters.collect::<Value>() });
        call.description.iter().for_each(|text| signature["documentation"] = self.client.markup(text));
        json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": call.active })
    }

    fn flat_symbols(&self, symbols: &[Named]) -> Value {
        let places: Vec<Place> = symbols.iter().map(|it| Place { span: it.name_span, ..it.place.clone() }).collect();
        let symbol = |(named, location): (&Named, Value)| {
            let kind = kinds(named.sort).0;
            json!({ "name": named.name, "kind": kind, "containerName": named.package, "location": location })
        };
        symbols.iter().zip(self.locations(&places)).map(symbol).collect()
    }
}

/// Each package holds what is defined in it.
fn nested_symbols(mut symbols: &[Named], lines: &Lines) -> Value {
    let symbol = |it: &Named| {
        let (range, name_range) = (lines.range(it.place.span), lines.range(it.name_span));
        json!({ "name": it.name, "kind": kinds(it.sort).0, "range": range, "selectionRange": name_range })
    };
    let mut nested = Vec::new();
    while let Some((first, rest)) = symbols.split_first() {
        let is_inside = |it: &&Named| {
            first.package.is_empty() && !it.package.is_empty() && it.place.span.end <= first.place.span.end
        };
        let children;
        (children, symbols) = rest.split_at(rest.iter().take_while(is_inside).count());
        let mut parent = symbol(first);
        parent["children"] = children.iter().map(symbol).collect();
        nested.push(parent);
    }
    nested.into()
}
