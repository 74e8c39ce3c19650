//! Definitions, references, hovers, completions, signatures and symbols.

use super::client::Editor;
use serde_json::json;

const PROJECT: [(&str, &str); 4] = [
    (
        "lib/Tools.pm",
        "\u{feff}package Tools; use v5.36; use Exporter 'import'; our @EXPORT_OK = qw(clamp $LIMIT);\nour $LIMIT = 9;\n\
         # Keeps <it> in range.\nsub clamp ($value, $low, $high = 9) { [$value + 0] }\nsub defaults { { depth => 1, 'line width' => 2 } }\n1;\n",
    ),
    (
        "lib/Shape.pm",
        "package Shape; use Moo;\nhas colour => (is => 'ro');\nsub corners { [] }\nsub shown { my ($self, $scale, %options) = @_; $self->corners }\n1;\n\
         \n=head2 corners\n\nGives the I<corners>.\n\n=head2 shown\n",
    ),
    ("lib/Named.pm", "package Named; use Moo::Role;\nsub name { 1 }\n1;\n"),
    ("lib/Shape/Square.pm", "package Shape::Square; use Moo; extends 'Shape'; with 'Named';\nsub corners { [] }\n1;\n"),
];

const START: &str = "use v5.36; use Tools qw(clamp $LIMIT); use Shape::Square; my $square = Shape::Square->new;\n";

fn ask(question: &str, code: &str) -> (Editor, serde_json::Value) {
    let mut editor = Editor::start(&PROJECT);
    let answer = editor.ask(question, "run.pl", &format!("{START}{code}"));
    (editor, answer)
}

#[test]
fn definitions_are_found_through_imports_parents_and_roles() {
    for (code, place) in [
        ("say cla‸mp(1, 2);", "lib/Tools.pm:3:4"),
        ("say $LIM‸IT;", "lib/Tools.pm:1:5"),
        ("Too‸ls::clamp(1, 2);", "lib/Tools.pm:0:8"),
        ("$square->corners‸;", "lib/Shape/Square.pm:1:4"),
        ("$square->‸shown;", "lib/Shape.pm:3:4"),
        ("$square->col‸our;", "lib/Shape.pm:1:4"),
        ("$square->na‸me;", "lib/Named.pm:1:4"),
        ("sub of ($thing) { $thing->sho‸wn }", "lib/Shape.pm:3:4"),
        ("use Shape::Squ‸are;", "lib/Shape/Square.pm:0:8"),
        ("my @all; { my $all; say \"‸$all[0]\" }", "run.pl:1:4"),
        ("my sub inner {} sub broken { if ( } in‸ner();", "run.pl:1:7"),
    ] {
        let (editor, answer) = ask("definition", code);
        assert_eq!(editor.places(&answer), [place], "{code}");
    }
}

#[test]
fn references_reach_files_that_are_not_open() {
    let (editor, answer) = ask("references", "cl‸amp(1, 2); my $clamp = { clamp => 1 };");
    assert_eq!(editor.places(&answer), ["lib/Tools.pm:0:69", "lib/Tools.pm:3:4", "run.pl:0:24", "run.pl:1:0"]);
    let (editor, answer) = ask("references", "$square->cor‸ners;");
    assert_eq!(editor.places(&answer), ["lib/Shape/Square.pm:1:4", "lib/Shape.pm:3:54", "run.pl:1:9"]);
}

#[test]
fn a_hover_has_the_type_and_the_manual() {
    for (code, text) in [
        ("$squ‸are->shown;", "```perl\nmy $square: Shape::Square\n```"),
        ("my @si‸zes = (1, 2);", "```perl\nmy @sizes: array[number]\n```"),
        ("my $it = 1; $it = []; say $i‸t;", "```perl\nmy $it: arrayref\n```"),
        (
            "cl‸amp(1, 2);",
            "```perl\nsub Tools::clamp($value: number, $low, $high?) -> arrayref\n```\n\nKeeps \\<it\\> in range.",
        ),
        (
            "Shape->new->corn‸ers;",
            "```perl\nsub Shape::corners() -> arrayref\n```\n\n**corners**\n\nGives the *corners*.",
        ),
    ] {
        assert_eq!(ask("hover", code).1["contents"]["value"], text, "{code}");
    }
}

#[test]
fn completions_suit_code_that_is_half_typed() {
    for (code, first) in [
        ("sub f ($outer) { { my $gone } my @list; say $‸\n}", &["$list", "$outer", "$square"][..]),
        ("my %ages; say \"it is @a‸", &["@ages"]),
        ("$square->‸\nsay 1;", &["corners", "name", "colour", "shown"]),
        ("sub f {\n  if (clamp($square->sh‸\n  return;\n}", &["corners", "name"]),
        ("package Pen { use Moo; has ink => (is => 'ro', default => sub { my $self = shift; $self->‸ }) }", &["ink"]),
        ("Tools::defaults()->{‸", &["depth", "'line width'"]),
        ("my %ages = (ann => 1, bob => 2); say $ages{a‸};", &["ann", "bob"]),
        ("Shape::Square->new(‸", &["colour"]),
        ("use Shape::‸", &["Shape::Square"]),
        ("use List::U‸", &["List::Util"]),
        ("use Tools qw(‸);", &["$LIMIT", "clamp"]),
        ("Tools::‸", &["Tools::clamp", "Tools::defaults"]),
        ("say cl‸", &["clamp"]),
        ("# $sq‸", &[]),
    ] {
        let answer = ask("completion", code).1;
        let labels: Vec<_> =
            answer["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect();
        assert_eq!(labels[..first.len().max(1).min(labels.len())], *first, "{code}");
    }
}

#[test]
fn signature_help_follows_the_commas() {
    for (code, label, active) in [
        ("clamp([1, 2], ',', ‸", "clamp($value: number, $low, $high?)", 2),
        ("say clamp(1 + ‸);", "clamp($value: number, $low, $high?)", 0),
        ("$square->shown(2,\n  wide => 1, ‸\nsay 1;", "shown($scale, %options)", 1),
    ] {
        let answer = ask("signatureHelp", code).1;
        assert_eq!(
            (&answer["signatures"][0]["label"], &answer["activeParameter"]),
            (&json!(label), &json!(active)),
            "{code}"
        );
    }
}

#[test]
fn symbols_are_listed_for_a_file_and_for_the_workspace() {
    let mut editor = Editor::with(
        &PROJECT,
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } }),
    );
    let symbols = editor.ask(
        "documentSymbol",
        "run.pl",
        "package One { use constant SIZE => 1; sub first { + } }\nsub last_one {\n",
    );
    let names = |list: &serde_json::Value| {
        Vec::from_iter(list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_string()))
    };
    assert_eq!(
        (names(&symbols), names(&symbols[0]["children"])),
        (vec!["One".into(), "last_one".into()], vec!["SIZE".into(), "first".into()])
    );
    let found = editor.request("workspace/symbol", json!({ "query": "CORN" })).unwrap();
    let locations = found.as_array().unwrap().iter().map(|it| it["location"].clone()).collect();
    assert_eq!(editor.places(&locations), ["lib/Shape/Square.pm:1:4", "lib/Shape.pm:2:4"]);
}

#[test]
fn a_quick_fix_replaces_only_the_name() {
    for (code, column, text) in [("my $shwon; $square->shw‸on($shwon);", 20, "shown"), ("say $sqa‸ure;", 5, "square")]
    {
        let mut editor = Editor::start(&PROJECT);
        let mut params = editor.open("run.pl", &format!("{START}{code}"));
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        let edit =
            &editor.request("textDocument/codeAction", params).unwrap()[0]["edit"]["changes"][editor.uri("run.pl")][0];
        assert_eq!((&edit["range"]["start"]["character"], &edit["newText"]), (&json!(column), &json!(text)), "{code}");
    }
}
