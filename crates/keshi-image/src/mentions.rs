//! The files that a piece of Perl source may load or read, found from its text alone.
//!
//! A file that is packed but not yet loaded cannot be parsed without running it. Naming too much costs only space.

/// Any name after one of these may be a module: an `import` can load its arguments, and a class its parents and roles.
const LOADERS: [&str; 3] = ["use", "extends", "with"];

#[derive(Default)]
pub struct Mentions {
    /// The first that it declares.
    pub package: Option<String>,
    /// Names as `require` takes them, such as `Foo/Bar.pm`, each with its line if it is plainly required there.
    pub files: Vec<(String, Option<usize>)>,
    /// The lines on which it works out what to require.
    pub computed: Vec<usize>,
    pub finds_modules: bool,
    /// The directories in which it works out a file to load, as in `do "tables/$name.pl"`.
    pub directories: Vec<String>,
    /// What may be the name of a file, or a part of its path.
    pub words: Vec<String>,
    /// If it asks where it is itself, those of the words that are in the same statements.
    pub words_near_self: Option<Vec<String>>,
}

fn is_name_character(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == ':'
}

/// Whether the word names something that loads modules for its caller, as `load_class` does.
fn is_finder(word: &str) -> bool {
    let verb = ["_module", "_modules", "_class"].into_iter().find_map(|noun| word.strip_suffix(noun));
    word.starts_with("Module::") || verb.is_some_and(|verb| matches!(verb, "load" | "use" | "require" | "find"))
}

fn is_file_character(letter: char) -> bool {
    letter.is_alphanumeric() || "_.-".contains(letter)
}

/// The source, with empty lines for its documentation and its lines of comment.
fn code(source: &str) -> String {
    let mut is_pod = false;
    let keep = |line| {
        let line: &str = line;
        let was_pod = is_pod || line.strip_prefix('=').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        is_pod = was_pod && !line.starts_with("=cut");
        if was_pod || line.trim_start().starts_with('#') { "\n" } else { line }
    };
    source.split_inclusive('\n').map(keep).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_name_character(letter)).filter(|word| !word.is_empty())
}

fn module_file(module: &str) -> String {
    module.replace("::", "/") + ".pm"
}

/// The words of a statement that follow a quote or a slash, or all of them if it has a list of words.
fn quoted_words(statement: &str) -> impl Iterator<Item = &str> {
    let starts: &[char] = if statement.contains("qw") { &['"', '\'', '/', ' ', '('] } else { &['"', '\'', '/'] };
    let words = statement.split(starts).skip(1).filter_map(|rest| rest.split(|it| !is_file_character(it)).next());
    words.filter(|word| word.contains(char::is_alphanumeric))
}

/// What follows each use of a keyword, with its offset.
fn operands<'a>(statement: &'a str, keyword: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    statement.match_indices(keyword).filter_map(move |(start, _)| {
        let rest = &statement[start + keyword.len()..];
        let is_word = !statement[..start].ends_with(|it| is_name_character(it) || "$@%&>-".contains(it))
            && !rest.starts_with(is_name_character);
        is_word.then(|| (start, rest.trim_start_matches([' ', '\t', '('])))
    })
}

impl Mentions {
    fn read_statement(&mut self, statement: &str, first_line: usize) {
        let (mut last, mut has_loader) = ("", false);
        for word in names(statement) {
            let is_used = matches!(std::mem::replace(&mut last, word), "use" | "no");
            if is_used || has_loader && word.starts_with(char::is_uppercase) {
                self.files.push((module_file(word), None));
            }
            has_loader |= LOADERS.contains(&word) && statement.len() < 500;
            self.finds_modules |= is_finder(word);
        }
        for keyword in ["require", "do"] {
            for (start, operand) in operands(statement, keyword) {
                let line = first_line + statement[..start].matches('\n').count();
                // Prose in a message has the word too.
                let before = statement[..start].trim_end();
                let is_code = names(before).last().is_none_or(|word| {
                    !before.ends_with(word) || matches!(word, "and" | "or" | "eval" | "if" | "unless" | "return")
                });
                self.read_operand(operand, (keyword == "require" && is_code).then_some(line), keyword == "require");
            }
        }
        self.words.extend(quoted_words(statement).map(String::from));
        if statement.contains("__FILE__") || statement.contains("$INC{") {
            self.words_near_self.get_or_insert_default().extend(quoted_words(statement).map(String::from));
        }
    }

    fn read_operand(&mut self, operand: &str, line: Option<usize>, takes_module: bool) {
        let quoted = operand.strip_prefix(['"', '\'']).and_then(|rest| Some(rest.split_once(['"', '\''])?.0));
        let word = operand.split(|letter| !is_name_character(letter)).next().unwrap_or_default();
        match quoted.map(|text| text.split_once('$').ok_or(text)) {
            Some(Err(name)) if name.contains(char::is_whitespace) => {}
            Some(Err(name)) => self.files.push((name.into(), line)),
            Some(Ok((start, _))) => {
                self.directories.extend(start.rsplit_once('/').map(|(directory, _)| directory.into()));
                self.computed.extend(line);
            }
            None if operand.starts_with('$') || operand[word.len()..].starts_with(['$', '(']) => {
                self.computed.extend(line)
            }
            None if takes_module && word.starts_with(char::is_alphabetic) => {
                let is_module = word.starts_with(char::is_uppercase) && !word.ends_with(':');
                self.files.push((module_file(word), line.filter(|_| is_module)));
            }
            None => {}
        }
    }
}

pub fn read(source: &str) -> Mentions {
    let (code, mut line) = (code(source), 1);
    let package = names(&code).skip_while(|word| *word != "package").nth(1);
    let mut mentions = Mentions { package: package.map(String::from), ..Mentions::default() };
    for statement in code.split(';') {
        mentions.read_statement(statement, line);
        line += statement.matches('\n').count();
    }
    mentions.finds_modules |= !mentions.computed.is_empty();
    // Its likely choices are the modules beside its own that it names.
    if let Some((parent, _)) = package.filter(|_| mentions.finds_modules).and_then(|package| package.rsplit_once("::"))
    {
        let siblings = names(&code).filter(|word| word.rsplit_once("::").is_some_and(|(outer, _)| outer == parent));
        mentions.files.extend(siblings.map(|word| (module_file(word), None)));
    }
    mentions.words.sort();
    mentions.words.dedup();
    mentions
}

#[cfg(test)]
mod tests {
    use super::read;

    fn files(source: &str) -> Vec<String> {
        read(source).files.into_iter().map(|(name, line)| format!("{name}{}", line.unwrap_or(0))).collect()
    }

    #[test]
    fn modules_parents_and_quoted_files_are_found_outside_comments() {
        let source = "use A::B 1;\n# use C;\n=pod\n\nuse D;\n=cut\nuse parent qw(E F::G);\nsub f { require('h/i.pl') }";
        assert_eq!(files(source), ["A/B.pm0", "parent.pm0", "E.pm0", "F/G.pm0", "h/i.pl8"]);
    }

    #[test]
    fn the_arguments_of_any_import_may_be_modules() {
        assert_eq!(files("use Any::Loader 'A::B', -flag"), ["Any/Loader.pm0", "A/B.pm0"]);
    }

    #[test]
    fn a_computed_require_brings_the_siblings_that_its_package_names() {
        let source = "package A::B;\neval qq(require $_) for qw(A::Fast C::Other); do 'setup.pl'; do \"t/u/$x.pl\"";
        assert_eq!(files(source), ["setup.pl0", "A/B.pm0", "A/Fast.pm0"]);
        assert_eq!((read(source).computed, read(source).directories), (vec![2], vec!["t/u".into()]));
    }

    #[test]
    fn the_word_in_a_message_is_no_require() {
        let mentions = read("die 'these options require $x'; warn 'would require Magic'; $self->require($y)");
        assert!(mentions.computed.is_empty() && mentions.files.iter().all(|file| file.1.is_none()));
    }

    #[test]
    fn the_words_beside_a_module_s_own_path_are_noted() {
        let mentions = read("my $home = dirname(__FILE__) . '/../share'; open F, \"$home/words.txt\"; $data = 1");
        assert_eq!(
            (mentions.words, mentions.words_near_self),
            (vec!["share".into(), "words.txt".into()], Some(vec!["share".into()]))
        );
    }
}
