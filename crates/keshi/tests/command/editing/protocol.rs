//! Buffers, positions, and messages that are wrong.

use super::client::Editor;
use serde_json::{Value, json};

fn messages(diagnostics: Vec<Value>) -> Vec<String> {
    diagnostics.iter().map(|it| it["message"].as_str().unwrap().into()).collect()
}

#[test]
fn positions_are_in_the_encoding_that_the_client_chose() {
    for (encoding, column) in [("utf-8", 16), ("utf-16", 13), ("utf-32", 12)] {
        let mut editor = Editor::with(&[], json!({ "general": { "positionEncodings": ["ebcdic", encoding] } }));
        let document =
            editor.open("a b é.pl", "sub total {}\r\nprint '\u{1f42a}é', totl();\r\n")["textDocument"].clone();
        let range = editor.diagnostics("a b é.pl")[0]["range"].clone();
        assert_eq!(
            range,
            json!({ "start": { "line": 1, "character": column }, "end": { "line": 1, "character": column + 4 } })
        );
        editor.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": "total" }] }),
        );
        assert_eq!(editor.diagnostics("a b é.pl"), Vec::<Value>::new());
    }
}

#[test]
fn a_buffer_hides_its_file_until_it_is_closed() {
    let mut editor = Editor::start(&[("lib/Tools.pm", "package Tools; sub hammer {} 1;")]);
    editor.open("run.pl", "use Tools; Tools::hammer();");
    assert!(editor.diagnostics("run.pl").is_empty());
    let module = editor.open("lib/Tools.pm", "package Tools; sub saw {} 1;");
    assert_eq!(messages(editor.diagnostics("run.pl")), ["there is no sub Tools::hammer"]);
    editor.notify("textDocument/didClose", module);
    assert!(editor.diagnostics("run.pl").is_empty());
}

#[test]
fn a_module_that_appears_is_found() {
    let mut editor = Editor::start(&[("lib/Other.pm", "1;")]);
    editor.open("run.pl", "use Saved; use Unsaved;");
    assert_eq!(messages(editor.diagnostics("run.pl")), ["Saved is not installed"]);
    std::fs::write(editor.path("lib/Saved.pm"), "package Saved; 1;").unwrap();
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": [{ "uri": editor.uri("lib/Saved.pm"), "type": 1 }] }),
    );
    assert_eq!(messages(editor.diagnostics("run.pl")), ["Unsaved is not installed"]);
    editor.open("lib/Unsaved.pm", "package Unsaved; 1;");
    assert!(editor.diagnostics("run.pl").is_empty());
}

#[test]
fn a_method_that_a_subclass_in_the_workspace_has_is_not_missing() {
    let parent = "package Shape; sub new { bless {}, shift } sub shown { my $self = shift; $self->shows } 1;";
    for (subclass, count) in [("package Square; our @ISA = 'Shape'; sub shows {} 1;", 0), ("1;", 1)] {
        let mut editor = Editor::start(&[("lib/Square.pm", subclass)]);
        editor.open("lib/Shape.pm", parent);
        assert_eq!(editor.diagnostics("lib/Shape.pm").len(), count);
    }
}

#[test]
fn a_change_on_disk_is_noticed_without_being_told() {
    let mut editor = Editor::start(&[("lib/Other.pm", "1;")]);
    editor.open(
        "lib/Shape.pm",
        "package Shape; sub new { bless {}, shift } sub shown { my $self = shift; $self->shows } 1;",
    );
    assert_eq!(editor.diagnostics("lib/Shape.pm").len(), 1);
    std::fs::write(editor.path("lib/Square.pm"), "package Square; our @ISA = 'Shape'; sub shows {} 1;").unwrap();
    while !editor.diagnostics("lib/Shape.pm").is_empty() {}
}

#[test]
fn opening_a_file_runs_nothing() {
    let code = "BEGIN { open my $file, '>', __FILE__ . '.ran' } sub import { die } 1;";
    let mut editor = Editor::start(&[("lib/Trap.pm", code), ("lib/Carp.pm", code)]);
    editor.open("run.pl", &format!("use Trap; use POSIX; use B; BEGIN {{ mkdir '{}' }}", editor.path("ran").display()));
    editor.diagnostics("run.pl");
    assert!(["ran", "lib/Trap.pm.ran", "lib/Carp.pm.ran"].iter().all(|name| !editor.path(name).exists()));
}

#[test]
fn no_message_ends_the_server() {
    let mut editor = Editor::start(&[]);
    for (body, code) in [("{ not json", -32700), ("[1, 2]", -32600), (&"[".repeat(9999), -32700)] {
        editor.write(Editor::framed(body).as_bytes());
        assert_eq!(editor.receive(|_| true)["error"]["code"], code);
    }
    editor.write(b"Content-Length: 99999999999999\r\n\r\n");
    assert_eq!(editor.receive(|_| true)["error"]["code"], -32600);
    editor.write(b"\xff\0 no header\r\n\r\nContent-Length: -1\r\n\r\n{}");
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": "file:///never/opened" }, "contentChanges": 3 }),
    );
    editor.notify("textDocument/didOpen", json!(null));

    let far = json!({ "textDocument": editor.open("run.pl", "1;")["textDocument"], "position": { "line": 9, "character": 4000000000u32 } });
    assert_eq!(editor.request("textDocument/hover", far), Ok(Value::Null));
    let code = |answer: Result<Value, Value>| answer.unwrap_err()["code"].clone();
    assert_eq!(code(editor.request("textDocument/hover", json!({ "textDocument": 1 }))), -32602);
    assert_eq!(code(editor.request("textDocument/unheardOf", json!({}))), -32601);
    assert_eq!(
        code(editor.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": "untitled:1" } }))),
        -32803
    );

    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert_eq!(editor.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_cancelled_request_is_answered_as_such() {
    let mut editor = Editor::start(&[]);
    // The server is busy with this until the other two are waiting.
    let busy = json!({ "id": "busy", "method": "textDocument/documentSymbol", "params": editor.open("run.pl", &"print 1;\n".repeat(50_000)) });
    let request = json!({ "id": "late", "method": "workspace/symbol", "params": { "query": "" } });
    let cancel = json!({ "method": "$/cancelRequest", "params": { "id": "late" } });
    editor.write([busy, request, cancel].map(|it| Editor::framed(&it.to_string())).concat().as_bytes());
    assert_eq!(editor.receive(|message| message["id"] == "late")["error"]["code"], -32800);
}
