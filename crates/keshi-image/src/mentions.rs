//! The files that a piece of Perl source may load, found from its text alone.
//!
//! A file that is packed but not yet loaded cannot be parsed without running it. Naming too much costs only space.

/// Their arguments are modules too.
const LOADERS: [&str; 7] = ["parent", "base", "if", "autouse", "Mojo::Base", "extends", "with"];

fn is_name_character(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == ':'
}

/// The source without its documentation and its lines of comment.
fn code(source: &str) -> String {
    let mut is_pod = false;
    let is_code = |line: &&str| {
        let was_pod = is_pod || line.strip_prefix('=').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        is_pod = was_pod && !line.starts_with("=cut");
        !was_pod && !line.trim_start().starts_with('#')
    };
    source.split_inclusive('\n').filter(is_code).collect()
}

/// The modules beside its own that a package names, if it works out what to require: they are its likely choices.
fn siblings(code: &str) -> impl Iterator<Item = &str> {
    let words = || code.split(|letter| !is_name_character(letter)).filter(|word| !word.is_empty());
    let package = words().skip_while(|word| *word != "package").nth(1).filter(|_| code.contains("require $"));
    let parent = package.and_then(|package| Some(package.rsplit_once("::")?.0));
    words().filter(move |word| word.rsplit_once("::").is_some_and(|(outer, _)| Some(outer) == parent))
}

/// Names as `require` takes them, such as `Foo/Bar.pm`.
pub fn files(source: &str) -> Vec<String> {
    let (mut found, file) = (Vec::new(), |module: &str| module.replace("::", "/") + ".pm");
    let code = code(source);
    found.extend(siblings(&code).map(file));
    for statement in code.split(';') {
        let mut words = statement.split(|letter| !is_name_character(letter)).filter(|word| !word.is_empty()).peekable();
        let mut has_loader = false;
        while let Some(word) = words.next() {
            if has_loader && word.starts_with(char::is_uppercase) {
                found.push(file(word));
            }
            has_loader |= LOADERS.contains(&word) && statement.len() < 500;
            if let ("use" | "no" | "require", Some(module)) = (word, words.peek()) {
                found.push(file(module));
            }
        }
        for rest in statement.split("require").skip(1).chain(statement.split("do").skip(1)) {
            let quoted = rest.trim_start_matches([' ', '\t', '(']).strip_prefix(['"', '\'']);
            found.extend(quoted.and_then(|rest| Some(rest.split_once(['"', '\''])?.0.to_string())));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn modules_parents_and_quoted_files_are_found_outside_comments() {
        let source = "use A::B 1;\n# use C;\n=pod\n\nuse D;\n=cut\nuse parent qw(E F::G);\nsub f { require('h/i.pl') }";
        assert_eq!(super::files(source), ["A/B.pm", "parent.pm", "E.pm", "F/G.pm", "h.pm", "h/i.pl"]);
    }

    #[test]
    fn a_computed_require_brings_the_siblings_that_its_package_names() {
        let source = "package A::B; eval qq(require $_) for qw(A::Fast C::Other); do 'setup.pl'";
        assert_eq!(super::files(source), ["A/B.pm", "A/Fast.pm", "_.pm", "setup.pl"]);
    }
}
