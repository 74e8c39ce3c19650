//! What the editor says of itself when it starts, and what the server says in return.

use crate::positions::Encoding;
use keshi_check::editor::identity;
use serde::Deserialize;
use serde_json::{Value, json};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub struct Client {
    pub encoding: Encoding,
    pub roots: Vec<PathBuf>,
    pub include_directories: Vec<PathBuf>,
    pub nests_symbols: bool,
    pub reads_markdown: bool,

    pub takes_label_offsets: bool,
}

/// A buffer that is no file is named by its URI, as a relative path that leads nowhere.
pub fn path_of(uri: &str) -> PathBuf {
    let local = ["file://localhost/", "file:///", "file:/"].iter().find_map(|start| uri.strip_prefix(start));
    let decoded = |path: &str| OsString::from_vec(percent_encoding::percent_decode_str(path).collect());
    local.map_or(uri.into(), |path| identity(&Path::new("/").join(decoded(path))))
}

pub fn folders(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str()).map(path_of).collect()
}

impl Client {
    pub fn new(params: &Value) -> Client {
        let (capabilities, list) =
            (&params["capabilities"], |value: &'_ Value| value.as_array().cloned().unwrap_or_default());
        let document = &capabilities["textDocument"];
        let parameters = &document["signatureHelp"]["signatureInformation"]["parameterInformation"];
        let offered = list(&capabilities["general"]["positionEncodings"]);
        let mut roots = folders(&params["workspaceFolders"]);
        if roots.is_empty() {
            roots.extend(params["rootUri"].as_str().map(path_of));
        }
        let named = list(&params["initializationOptions"]["includeDirectories"]);
        let from_root = |directory: &str| roots.first().map_or(directory.into(), |root| root.join(directory));
        Client {
            encoding: offered.iter().find_map(|name| Encoding::deserialize(name).ok()).unwrap_or(Encoding::Utf16),
            include_directories: named.iter().filter_map(Value::as_str).map(from_root).collect(),
            roots,
            nests_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            reads_markdown: list(&document["hover"]["contentFormat"]).contains(&"markdown".into()),
            takes_label_offsets: parameters["labelOffsetSupport"] == true,
        }
    }

    pub fn greeting(&self) -> Value {
        let capabilities = json!({
            "positionEncoding": self.encoding,
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "completionProvider": { "triggerCharacters": ["$", "@", "%", ">", ":", "{"] },
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "workspaceSymbolProvider": true,
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        json!({ "capabilities": capabilities, "serverInfo": { "name": "keshi", "version": env!("CARGO_PKG_VERSION") } })
    }

    /// Markdown can be read as it is, by an editor that does not show it.
    pub fn markup(&self, markdown: &str) -> Value {
        json!({ "kind": if self.reads_markdown { "markdown" } else { "plaintext" }, "value": markdown })
    }
}
