//! Whole patterns against subjects. The expected values are what perl 5.44 gives.

use std::rc::Rc;

use crate::{Flags, Host, Input, Matcher, NoHost, Progress, Regex, Resolver, Stop, text};

/// Latin-1 where that is enough, else UTF-8.
fn encode(string: &str) -> (Vec<u8>, bool) {
    match string.chars().map(u8::try_from).collect() {
        Ok(bytes) => (bytes, false),
        Err(_) => (string.into(), true),
    }
}

/// The groups of the first match joined by `|`, with `-` for one that is unset.
fn outcome(pattern: &str, subject: &str, host: &mut (impl Host + Resolver)) -> String {
    let ((pattern, wide_pattern), (subject, utf8)) = (encode(pattern), encode(subject));
    let show = |bytes: &[u8], utf8| text::characters(bytes, utf8).filter_map(text::to_char).collect::<String>();
    let regex = match Regex::new(&pattern, wide_pattern, Flags::default(), host) {
        Ok(regex) => regex,
        Err(error) => return show(&error.0, wide_pattern),
    };
    let mut matcher = Matcher::default();
    match matcher.search(&regex, &Input::new(&subject, utf8), host) {
        Ok(true) => {
            let group =
                |index| matcher.captures(&regex).get(index).map_or("-".into(), |range| show(&subject[range], utf8));
            (0..=regex.tree.group_count as usize).map(group).collect::<Vec<_>>().join("|")
        }
        Ok(false) => "no match".into(),
        Err(Stop::Error(message)) => message.into(),
        Err(Stop::Host) => "stopped".into(),
    }
}

#[track_caller]
fn check(pattern: &str, subject: &str, expected: &str) {
    assert_eq!(outcome(pattern, subject, &mut NoHost), expected, "/{pattern}/ on {subject:?}");
}

#[derive(Default)]
struct Recorder {
    /// Where blocks ran on the current path.
    path: Vec<usize>,
    polls: usize,
}

impl Resolver for Recorder {
    fn user_property(&mut self, name: &str, _: bool) -> Option<Result<String, String>> {
        (name == "IsEarly").then(|| Ok("61\t66\n-utf8::IsUpper\n-63 # not c\n".into()))
    }
}

impl Host for Recorder {
    fn poll(&mut self) -> Result<(), Stop> {
        self.polls += 1;
        if self.polls > 50 { Err(Stop::Host) } else { Ok(()) }
    }

    fn run_block(&mut self, progress: &Progress<'_>) -> Result<(), Stop> {
        self.path.push(progress.captures.offsets[1]);
        Ok(())
    }

    fn postponed_pattern(&mut self, _: &Progress<'_>) -> Result<(Rc<Regex>, usize), Stop> {
        Ok((Rc::new(Regex::new(b"(b+)", text::LATIN1, Flags::default(), self).unwrap()), 1))
    }

    fn checkpoint(&mut self) -> usize {
        self.path.len()
    }

    fn rewind(&mut self, checkpoint: usize) -> Result<(), Stop> {
        self.path.truncate(checkpoint);
        Ok(())
    }
}

#[test]
fn backtracking_undoes_code_blocks() {
    let mut host = Recorder::default();
    assert_eq!(outcome("(?:a(?{ {} }))*aa", "aaaa", &mut host), "aaaa");
    assert_eq!(host.path, [1, 2]);
}

#[test]
fn a_postponed_pattern_gives_back_and_keeps_its_groups() {
    assert_eq!(outcome("(a)(??{ $b })(bc)", "abbbc", &mut Recorder::default()), "abbbc|a|bc");
}

#[test]
fn user_defined_properties() {
    assert_eq!(outcome(r"\p{IsEarly}+", "cdefg", &mut Recorder::default()), "def");
}

#[test]
fn nested_loops_fail_in_few_steps() {
    for pattern in [r"^(?:a+)+\d", r"^(a|aa)*\d", r"^(?:a?a?)*\d"] {
        assert_eq!(outcome(pattern, &"a".repeat(100), &mut Recorder::default()), "no match");
    }
}

#[test]
fn the_host_can_stop_a_long_match() {
    assert_eq!(outcome(r"^(a|aa)*\1\d", &"a".repeat(100), &mut Recorder::default()), "stopped");
}

#[test]
fn deep_patterns_need_no_deep_stack() {
    check(&format!("{}a{}", "(?:b|".repeat(998), ")+".repeat(998)), "a", "a");
    assert!(outcome(&"(".repeat(5000), "", &mut NoHost).starts_with("Too many nested open parens"));
    let nested = "<".repeat(100_000) + &">".repeat(100_000);
    check("<(?R)?>", &nested, &nested);
}

#[test]
fn quantifiers_backtrack_in_order() {
    check(r"a+?b*", "aabb", "a");
    check(r"( \d+)(\d{3})\b", "x 1234567 y", " 1234567| 1234|567");
    check(r"(.*?),(.*),", "a,b,c,d", "a,b,c,|a|b,c");
    check(r"a++a", "aaa", "no match");
    check(r"(?:ab){2,3}?c", "abababc", "abababc");
    check(r"(a|ab)(c|bcd)(d*)", "abcd", "abcd|a|bcd|");
    check(r"^(?:a?b?)*$", "abba", "abba");
    check(r"(a*)*", "b", "|");
    check(r"x{,2}y", "xxxy", "xxy");
    check(r#""(?:[^"\\]|\\.)*""#, "a \"b\\\"c\" d", "\"b\\\"c\"");
}

#[test]
fn alternatives_are_tried_leftmost_first() {
    check(r"one|on|only|two|three", "only", "on");
    check(r"(?:if|in|int|integer|)\b;", "integer;", "integer;");
    check(r"(?|(a)|(b)(c))(d)", "bcd", "bcd|b|c|d");
}

#[test]
fn captures_follow_perls_rules_in_loops() {
    check(r"(?:(a)|b)+", "ab", "ab|-");
    check(r"(?:b|(a))+", "ab", "ab|a");
    check(r"(?:x(a)|y(b))+", "xayb", "xayb|a|b");
    check(r"^(?:a(b)?)+$", "aba", "aba|-");
    check(r"^(?:a(b+)?)+$", "abba", "abba|bb");
    check(r"(?:(a)x|ab)", "ab", "ab|-");
}

#[test]
fn anchors_and_start_places() {
    check(r"(?m)^b$", "a\nb\nc", "b");
    check(r"\s+$", "a b  \n", "  \n");
    check(r"\w+@\w+", "aa bb@cc", "bb@cc");
    check(r".*c", "ab\nabc", "abc");
    check(r"\bcat", "concat cat!", "cat");
    check(r"a\Z", "a\n", "a");
    check(r"a\z", "a\n", "no match");
    check(r"a\Kb", "ab", "b");
    check(r"\R{2}", "\r\n\n", "\r\n\n");
}

#[test]
fn looks_around() {
    check(r"(?<=a|bc)d", "bcd", "d");
    check(r"(?<!\d)\d(?!\d)", "12 3", "3");
    check(r"(?=(\w+))a", "abc", "a|abc");
    check(r"(*nlb:a)b.", "ab1b2", "b2");
    check(r"(?>a|ab)c", "abc", "no match");
}

#[test]
fn references_conditions_and_recursion() {
    check(r#"(?<q>['"]).*?\k<q>"#, "x'a\"b'", "'a\"b'|'");
    check(r"(?i)(ab)\g-1", "abAB", "abAB|ab");
    check(r"^(<)?\w+(?(1)>)$", "<a", "no match");
    check(r"\((?:[^()]++|(?R))*\)", "((a)(b)", "(a)");
    check(r"^((.)(?1)\2|.?)$", "abcba", "abcba|abcba|a");
    check(r"(?&n),(?&n)(?(DEFINE)(?<n>\d+))", "1,23", "1,23|-");
    check(r"(?(?=a)ab|c)", "xc", "c");
    check(r"((?1))", "a", "Infinite recursion in regex");
}

#[test]
fn verbs() {
    check(r"a+(*PRUNE)ab", "aaab", "no match");
    check(r"a+(*COMMIT)b", "aacab", "no match");
    check(r"aa(*SKIP)x|a.", "aaab", "ab");
    check(r"(?:a+(*THEN)ab|a)", "aab", "a");
    check(r"(a(b(*ACCEPT))c)d", "ab", "ab|ab|b");
    check(r"a(*:m)a(*SKIP:m)x|a.", "aab", "ab");
}

#[test]
fn unicode_rules() {
    check(r"\w+", "é", "no match");
    check(r"(?u)\w+", "é", "é");
    check(r"(?a)\w+", "Āb", "b");
    check(r"(?iu)straße", "STRASSE", "STRASSE");
    check(r"(?i)ss", "ẞ", "ẞ");
    check(r"(?iaa)k", "K", "K");
    check(r"(?i)[ά-ώ]+", "ΆΈΏ", "ΆΈΏ");
    check(r"^.{2}", "ĀāĂ", "Āā");
    check(r"[^a]*?Ă", "ĀāĂ", "ĀāĂ");
    check(r"\X", "é\u{301}x", "é\u{301}");
    check(r"\p{IsGreek}+\p{ Lu }\P{gc=L}", "αβA1", "αβA1");
    check(r"\p{InCyrillic}\p{Script: Han}", "я中", "я中");
    check(r"(?[ \p{Alpha} & ![a-f] ])+", "abghi", "ghi");
    check(r"(*sr:\w+)", "abcαβ", "abc");
    check(r".+?\b{wb}", "don't stop", "don't");
    check(r"\N{U+100}\N{LATIN SMALL LETTER A}", "Āa", "Āa");
}

#[test]
fn modifiers_and_classes() {
    check(r"(?x) a \  b # c", "a b", "a b");
    check(r"(?xx)[a b]+", "a b", "a");
    check(r"(?n)(a)(?<b>b)", "ab", "ab|b");
    check(r"(?s:.)(?i:b)(?^:c)", "\nBc", "\nBc");
    check(r"[]\d-]+", "a]1-", "]1-");
    check(r"[[:^alpha:][:upper:]]+", "aB1c", "B1");
}

#[test]
fn errors_have_perls_text() {
    check(r"(a", "", "Unmatched ( in regex; marked by <-- HERE in m/( <-- HERE a/");
    check(r"a**", "", "Nested quantifiers in regex; marked by <-- HERE in m/a** <-- HERE /");
    check(r"[b-a]", "", "Invalid [] range \"b-a\" in regex; marked by <-- HERE in m/[b-a <-- HERE ]/");
    check(r"\2(a)", "", "Reference to nonexistent group in regex; marked by <-- HERE in m/\\2 <-- HERE (a)/");
    check(r"(?z)", "", "Sequence (?z...) not recognized in regex; marked by <-- HERE in m/(?z <-- HERE )/");
    check(r"(?<=a*)", "", "Lookbehind longer than 255 not implemented in regex m/(?<=a*)/");
    check(
        r"\p{Foo}",
        "",
        "Can't find Unicode property definition \"Foo\" in regex; marked by <-- HERE in m/\\p{Foo} <-- HERE /",
    );
    check(r"[[:foo:]]", "", "POSIX class [:foo:] unknown in regex; marked by <-- HERE in m/[[:foo:] <-- HERE ]/");
}
