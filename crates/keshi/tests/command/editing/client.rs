//! Just enough of an editor to talk to `keshi --lsp`.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

/// Marks the cursor in a text.
pub const CURSOR: char = '‸';

pub struct Editor {
    pub child: Child,
    output: BufReader<ChildStdout>,
    directory: tempfile::TempDir,
    last_id: u32,
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Editor {
        Editor::with(files, json!({}))
    }

    pub fn with(files: &[(&str, &str)], capabilities: Value) -> Editor {
        let (directory, mut command) = (crate::checking::directory_of(files), crate::keshi());
        command.arg("--lsp").env("KESHI_PERL_LIB", "").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut editor = Editor { output: BufReader::new(child.stdout.take().unwrap()), child, directory, last_id: 0 };
        editor.request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities })).unwrap();
        editor
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().canonicalize().unwrap().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        keshi_check::uri(&self.path(name))
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn framed(message: &str) -> String {
        format!("Content-Length: {}\r\n\r\n{message}", message.len())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(
            Editor::framed(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()).as_bytes(),
        );
    }

    /// The next message that passes a test.
    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server has ended");
            }
            let mut body = vec![0; header["Content-Length:".len()..].trim().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// The result, or the error.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.write(
            Editor::framed(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string())
                .as_bytes(),
        );
        let answer = self.receive(|message| message["id"] == id);
        answer.get("error").cloned().map_or(Ok(answer["result"].clone()), Err)
    }

    /// Opens a buffer, and gives the parameters of a request at its cursor, counted in UTF-16.
    pub fn open(&mut self, name: &str, text: &str) -> Value {
        let document =
            json!({ "uri": self.uri(name), "version": 1, "languageId": "perl", "text": text.replace(CURSOR, "") });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let before = text.split(CURSOR).next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": before.matches('\n').count(), "character": character } })
    }

    pub fn ask(&mut self, question: &str, name: &str, text: &str) -> Value {
        let mut params = self.open(name, text);
        params["context"] = json!({ "includeDeclaration": true });
        self.request(&format!("textDocument/{question}"), params).unwrap()
    }

    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let uri = self.uri(name);
        self.receive(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Each as `FILE:LINE:COLUMN`, counted from zero.
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let place = |location: &Value| {
            let (file, start) =
                (location["uri"].as_str().unwrap().replace(&self.uri(""), ""), &location["range"]["start"]);
            format!("{file}:{}:{}", start["line"], start["character"])
        };
        locations.as_array().unwrap().iter().map(place).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}
