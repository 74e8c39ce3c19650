//! Renames that are made, and renames that are refused.

use super::client::{CURSOR, Editor};

/// The text of each file afterwards, or why it is refused. The last file has the cursor.
fn rename(files: &[(&str, &str)], new: &str) -> Result<Vec<String>, String> {
    let (&(name, text), others) = files.split_last().unwrap();
    let mut editor = Editor::start(others);
    let mut params = editor.open(name, text);
    params["newName"] = new.into();
    let answer = editor
        .request("textDocument/rename", params)
        .map_err(|error| error["message"].as_str().unwrap().to_string())?;
    let edited = |&(name, text): &(&str, &str)| {
        let mut lines: Vec<String> = text.replace(CURSOR, "").split_inclusive('\n').map(String::from).collect();
        for edit in answer["changes"][editor.uri(name)].as_array().into_iter().flatten().rev() {
            let number = |end: &str, part: &str| edit["range"][end][part].as_u64().unwrap() as usize;
            lines[number("start", "line")].replace_range(
                number("start", "character")..number("end", "character"),
                edit["newText"].as_str().unwrap(),
            );
        }
        lines.concat()
    };
    Ok(files.iter().map(edited).collect())
}

#[test]
fn a_lexical_is_renamed_wherever_it_is_meant() {
    for (before, after) in [
        (
            "my (@o‸ld, $old); say $old[0], $#old, @old[1], \"@{old} $old \\@old\", $old; { my @old }",
            "my (@new, $old); say $new[0], $#new, @new[1], \"@{new} $old \\@old\", $old; { my @old }",
        ),
        (
            "sub f ($old) {\r\n  print <<~END, /^$old/, sub { \\$‸old };\r\n    a\r\n    \\$old\r\n    $old ${old}s\r\n    END\r\n}",
            "sub f ($new) {\r\n  print <<~END, /^$new/, sub { \\$new };\r\n    a\r\n    \\$old\r\n    $new ${new}s\r\n    END\r\n}",
        ),
        ("my sub old { 1 } say o‸ld(), &old, $_->old;", "my sub new { 1 } say new(), &new, $_->old;"),
        (
            "use feature 'class'; class A { field $o‸ld :param(size); method m { $old } method n { $old } }",
            "use feature 'class'; class A { field $new :param(size); method m { $new } method n { $new } }",
        ),
        (
            "open my $o‸ld, '<', 1; print {$old} <$old>; eval 'say 1';",
            "open my $new, '<', 1; print {$new} <$new>; eval 'say 1';",
        ),
    ] {
        assert_eq!(
            rename(&[("run.pl", &format!("use v5.36; {before}"))], "$new"),
            Ok(vec![format!("use v5.36; {after}")])
        );
    }
}

#[test]
fn a_lexical_is_not_renamed_if_the_meaning_could_change() {
    for (code, reason) in [
        ("my $o‸ld; { my $new; say $old }", "would change"),
        ("my $new; { my $o‸ld; say $new }", "would change"),
        ("our $new; my $o‸ld; say $new;", "would change"),
        ("use feature 'class'; class A { field $o‸ld :param; }", "would change"),
        ("use feature 'class'; class A { field $o‸ld :reader; }", "would change"),
        ("sub f (:$o‸ld) {}", "would change"),
        ("use feature 'class'; class A { method m { $se‸lf } }", "perl declares"),
        ("my $o‸ld; eval shift;", "compiled here"),
        ("my $o‸ld; s/a/'$old'/ee;", "compiled here"),
        ("my $o‸ld;\nsay $old +;", "run.pl:2: this statement does not parse"),
        ("our $o‸ld;", "only a lexical"),
    ] {
        let refusal = rename(&[("run.pl", &format!("use v5.36; {code}"))], "new").unwrap_err();
        assert!(refusal.contains(reason), "{code}: {refusal}");
    }
    assert!(rename(&[("run.pl", "my $o‸ld;")], "a; system 1").unwrap_err().contains("is not a name"));
}

const TOOLS: (&str, &str) = (
    "lib/Tools.pm",
    "package Tools; use strict; use Exporter 'import'; our @EXPORT_OK = qw(old other); sub old; sub old {} sub other { \\&old } 1;",
);

const SHAPE: (&str, &str) = (
    "lib/Shape.pm",
    "package Shape; sub new { bless {}, shift } sub old {} sub shown { my $self = shift; $self->old } 1;",
);

#[test]
fn a_sub_is_renamed_in_every_file() {
    let files =
        [TOOLS, ("own.pl", "sub old {} old();"), ("run.pl", "use Tools 'old'; o‸ld(); Tools::old(); $_{old}; # old")];
    let after = [
        TOOLS.1.replace("old", "fresh"),
        files[1].1.into(),
        "use Tools 'fresh'; fresh(); Tools::fresh(); $_{old}; # old".into(),
    ];
    assert_eq!(rename(&files, "fresh").unwrap(), after);
    let after = [SHAPE.1.replace("old", "fresh"), "use Shape; Shape->new->fresh;".into()];
    assert_eq!(rename(&[SHAPE, ("run.pl", "use Shape; Shape->new->o‸ld;")], "fresh").unwrap(), after);
}

#[test]
fn a_sub_is_not_renamed_if_something_else_may_name_it() {
    for (other, reason) in [
        ("use Shape; shift->old;", "may or may not"),
        ("use Shape; Shape->can('old');", "this string"),
        ("use Shape; my $name = shift; Shape->new->$name;", "computed"),
        ("use Shape; &{\"Shape::$_\"}();", "computed"),
        ("package Square; use parent 'Shape'; sub old {}", "related class"),
        ("package Square; use parent 'Shape'; sub fresh {}", "already"),
        ("use Shape; Shape->old(+;", "does not parse"),
        ("use Shape; print <<~END;\n    a\n    @{[ Shape::old() ]}\n    END\n", "can't be found"),
    ] {
        let refusal =
            rename(&[SHAPE, ("other.pl", other), ("run.pl", "use Shape; Shape->new->o‸ld;")], "fresh").unwrap_err();
        assert!(refusal.contains(reason) && refusal.contains("other.pl"), "{other}: {refusal}");
    }
    for (code, new, reason) in [
        ("use Tools 'old'; o‸ld(); sub fresh {}", "fresh", "already"),
        ("use Tools 'old'; o‸ld();", "print", "meaning of its own"),
        ("use Tools 'old'; o‸ld();", "fr\u{e9}sh", "parsed in another way"),
        ("use Carp; cro‸ak();", "fresh", "can't be renamed"),
    ] {
        assert!(rename(&[TOOLS, ("run.pl", code)], new).unwrap_err().contains(reason), "{code}");
    }
}
