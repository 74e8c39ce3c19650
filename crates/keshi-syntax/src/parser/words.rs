//! Identifiers and keywords. Each spelling is hashed once per mention, and everything else about it is indexed.

use super::input::is_word_byte;
use super::*;
use foldhash::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Word(u32);

impl Word {
    pub(crate) const MAIN: Word = Word(0);
    pub(crate) const UNDERSCORE: Word = Word(1);
}

macro_rules! keywords {
    ($($variant:ident $($name:literal)|+,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Keyword { None, Function, $($variant,)* }

        fn keyword(name: &str) -> Keyword {
            // Bytes are matched by a tree of decisions, where strings would be tried in turn.
            match name.as_bytes() {
                $($($name)|+ => Keyword::$variant,)*
                _ => Keyword::None,
            }
        }
    };
}

keywords! {
    Adjust b"ADJUST", All b"all", And b"and", Any b"any", Break b"break", Catch b"catch", Class b"class",
    ClassName b"__CLASS__", Cmp b"cmp", Continue b"continue", Data b"__DATA__", Default b"default", Defer b"defer",
    Do b"do", Else b"else", Elsif b"elsif", End b"__END__", Eq b"eq", Eval b"eval", EvalBytes b"evalbytes",
    Field b"field", File b"__FILE__", Finally b"finally", For b"for" | b"foreach", Format b"format", Ge b"ge",
    Given b"given", Goto b"goto", Grep b"grep", Gt b"gt", If b"if", Isa b"isa", Last b"last", Le b"le",
    Line b"__LINE__", Local b"local", Lt b"lt", Map b"map", Match b"m", Method b"method", My b"my", Ne b"ne",
    Next b"next", No b"no", Not b"not", Or b"or", Our b"our", Package b"package", PackageName b"__PACKAGE__", Q b"q",
    Qq b"qq", Qr b"qr", Qw b"qw", Qx b"qx", Redo b"redo", Require b"require", Return b"return", Sort b"sort",
    Split b"split", State b"state", Sub b"sub", Substitute b"s",
    SpecialSub b"AUTOLOAD" | b"BEGIN" | b"CHECK" | b"DESTROY" | b"END" | b"INIT" | b"UNITCHECK",
    Transliterate b"tr" | b"y", Try b"try", Unless b"unless", Until b"until", Use b"use", When b"when", While b"while",
    X b"x", Xor b"xor",
}

/// Whether the word is one of Perl's own, under any feature.
pub fn is_keyword(name: &str) -> bool {
    keyword(name) != Keyword::None || Builtin::named(name).is_some()
}

impl Keyword {
    /// Whether the word can only follow a term.
    pub(crate) fn is_infix(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            And | Or | Xor | Cmp | Eq | Ne | Lt | Gt | Le | Ge | Isa | If | Unless | While | Until | For | When
        )
    }
}

pub(super) struct Entry {
    pub name: Name,
    pub keyword: Keyword,
    pub builtin: Option<Builtin>,
    feature: Option<Feature>,
    pub is_qualified: bool,
    /// For each sigil, one more than the index of the innermost binding, or zero.
    pub bindings: [u32; 5],
    /// The last package that this name was joined to, and the result.
    pub qualified: Option<(Word, Word)>,
    /// The last epoch in which the built-in function of this name was found not to be overridden.
    pub plain_epoch: u32,
}

pub(super) struct Words {
    indices: HashMap<Rc<[u8]>, Word>,
    entries: Vec<Entry>,
}

impl Words {
    pub fn new(source_length: usize) -> Words {
        let expected = (source_length / 64).clamp(14, 448);
        let mut words = Words {
            indices: HashMap::with_capacity_and_hasher(expected, Default::default()),
            entries: Vec::with_capacity(expected),
        };
        words.intern("main");
        words.intern("_");
        words
    }

    pub fn intern(&mut self, name: &str) -> Word {
        self.indices.get(name.as_bytes()).copied().unwrap_or_else(|| self.add(name))
    }

    #[inline]
    fn intern_bytes(&mut self, name: &[u8]) -> Word {
        self.indices.get(name).copied().unwrap_or_else(|| match str::from_utf8(name) {
            Ok(name) => self.add(name),
            Err(_) => self.intern(""),
        })
    }

    #[inline(never)]
    fn add(&mut self, name: &str) -> Word {
        let word = Word(self.entries.len() as u32);
        let is_qualified = name.len() > 1 && name.bytes().any(|byte| byte == b':');
        let builtin = if is_qualified { None } else { Builtin::named(name) };
        let keyword = match if is_qualified { Keyword::None } else { keyword(name) } {
            Keyword::None if builtin.is_some() => Keyword::Function,
            keyword => keyword,
        };
        let feature = match name {
            _ if keyword == Keyword::None => None,
            _ if let Some(builtin) = builtin => Feature::of(builtin),
            "state" => Some(Feature::State),
            "isa" => Some(Feature::Isa),
            "any" => Some(Feature::KeywordAny),
            "all" => Some(Feature::KeywordAll),
            "defer" => Some(Feature::Defer),
            "evalbytes" => Some(Feature::EvalBytes),
            "try" | "catch" | "finally" => Some(Feature::Try),
            "given" | "when" | "default" | "break" => Some(Feature::Switch),
            "class" | "field" | "method" | "ADJUST" | "__CLASS__" => Some(Feature::Class),
            _ => None,
        };
        let name = Name::from(name);
        self.indices.insert(name.clone().into(), word);
        let bindings = [0; 5];
        self.entries.push(Entry {
            name,
            keyword,
            builtin,
            feature,
            is_qualified,
            bindings,
            qualified: None,
            plain_epoch: 0,
        });
        word
    }
}

impl std::ops::Index<Word> for Words {
    type Output = Entry;

    #[inline]
    fn index(&self, word: Word) -> &Entry {
        &self.entries[word.0 as usize]
    }
}

impl std::ops::IndexMut<Word> for Words {
    fn index_mut(&mut self, word: Word) -> &mut Entry {
        &mut self.entries[word.0 as usize]
    }
}

/// The most bytes that a name may have.
const NAME_LIMIT: usize = 1020;

/// A name's characters must match `\w` as well as `\p{XID_Continue}`.
pub fn continues_name(character: char) -> bool {
    unicode_ident::is_xid_continue(character)
        && !matches!(u32::from(character), 0xb7 | 0x387 | 0x1369..=0x1371 | 0x19da | 0x2118 | 0x212e | 0x30fb | 0xff65)
}

/// Whether the character matches `\w`, but not `\p{XID_Continue}`.
fn is_only_word(character: char) -> bool {
    let code = u32::from(character);
    matches!(code, 0x488 | 0x489 | 0x1abe | 0x20dd..=0x20e0 | 0x20e2..=0x20e4 | 0xa670..=0xa672)
        || character.is_alphabetic() && !unicode_ident::is_xid_continue(character)
}

/// A word that comes next and has not been read yet.
#[derive(Clone, Copy)]
pub(super) struct Lookahead {
    pub word: Word,
    pub keyword: Keyword,
    pub end: usize,
    /// Written with `CORE::`, which `word` leaves out.
    pub is_core: bool,
}

impl Parser<'_> {
    pub(super) fn name(&self, word: Word) -> Name {
        self.words[word].name.clone()
    }

    /// The character beyond ASCII at this position of UTF-8 source.
    pub(super) fn wide_character(&self, position: usize) -> Option<char> {
        let bytes = self.input.bytes.get(position..).filter(|_| self.byte(position) >= 0x80 && self.is_utf8())?;
        bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
    }

    #[inline]
    pub(super) fn starts_identifier(&self, position: usize) -> bool {
        let byte = self.byte(position);
        byte.is_ascii_alphabetic()
            || byte == b'_'
            || byte >= 0x80
                && self
                    .wide_character(position)
                    .is_some_and(|first| unicode_ident::is_xid_start(first) && continues_name(first))
    }

    /// Whether a name, perhaps with a leading `::`, starts here.
    pub(super) fn starts_name(&self, position: usize) -> bool {
        self.starts_identifier(position) || self.byte(position) == b':' && self.byte(position + 1) == b':'
    }

    #[inline]
    pub(super) fn identifier_end(&self, position: usize) -> usize {
        let end = self.run_end(position, is_word_byte);
        if self.byte(end) < 0x80 { end } else { self.wide_identifier_end(end) }
    }

    #[cold]
    fn wide_identifier_end(&self, mut position: usize) -> usize {
        loop {
            position = self.run_end(position, is_word_byte);
            match self.wide_character(position) {
                Some(character) if continues_name(character) => position += character.len_utf8(),
                _ => return position,
            }
        }
    }

    pub(super) fn intern_range(&mut self, start: usize, end: usize) -> Word {
        self.words.intern_bytes(&self.input.bytes[start..end])
    }

    #[inline]
    fn check_name(&mut self, start: usize, end: usize) {
        if end - start >= NAME_LIMIT || self.byte(end) >= 0x80 {
            self.refuse_name(start, end);
        }
    }

    #[cold]
    fn refuse_name(&mut self, start: usize, end: usize) {
        let has_sigil = Sigil::from_byte(self.byte(start.wrapping_sub(1))).is_some();
        let message = match self.wide_character(end) {
            _ if end - start + usize::from(has_sigil) > NAME_LIMIT => "Identifier too long".into(),
            Some(character) if end > start && is_only_word(character) => {
                let after = end + character.len_utf8();
                let [before, after] = [start..after, after..self.identifier_end(after)]
                    .map(|range| String::from_utf8_lossy(&self.input.bytes[range]));
                let code = u32::from(character);
                format!(
                    "\\x{{{code:X}}} is a \\w char that isn't valid in a name; \
                    marked by <-- HERE after {before}<-- HERE {after}"
                )
            }
            _ => return,
        };
        let line = self.line();
        self.give_up(&message, line);
    }

    /// The name that starts here, with any package, and its end.
    pub(super) fn name_at(&mut self, start: usize) -> (Word, usize) {
        let (mut end, mut has_apostrophe) = (start, false);
        let is_bareword = |parser: &Self| {
            parser.starts_identifier(start) && Sigil::from_byte(parser.byte(start.wrapping_sub(1))).is_none()
        };
        loop {
            end = self.identifier_end(end);
            self.check_name(start, end);
            match self.byte(end) {
                b':' if self.byte(end + 1) == b':' && (self.byte(end + 2) != b'$' || !is_bareword(self)) => end += 2,
                b'\'' if self.starts_identifier(end + 1) && self.has(Feature::Apostrophe) => {
                    has_apostrophe = true;
                    end += 1;
                }
                _ if has_apostrophe => {
                    let name = String::from_utf8_lossy(&self.input.bytes[start..end]).replace('\'', "::");
                    return (self.words.intern(&name), end);
                }
                _ => return (self.intern_range(start, end), end),
            }
        }
    }

    /// The keyword that this word is under the present features.
    pub(super) fn keyword_of(&self, word: Word) -> Keyword {
        let entry = &self.words[word];
        // The name of a special block is an ordinary word, except at the start of a statement.
        if entry.keyword != Keyword::SpecialSub && entry.feature.is_none_or(|feature| self.has(feature)) {
            entry.keyword
        } else {
            Keyword::None
        }
    }

    #[inline]
    pub(super) fn word_at(&mut self, start: usize) -> Option<Lookahead> {
        let first = self.byte(start);
        if first < b'A' && first != b':' {
            return None;
        }
        match self.last_word {
            Some((position, epoch, word)) if position == start && epoch == self.epoch => Some(word),
            _ => {
                let word = self.scan_word(start)?;
                self.last_word = Some((start, self.epoch, word));
                Some(word)
            }
        }
    }

    #[inline(never)]
    fn scan_word(&mut self, start: usize) -> Option<Lookahead> {
        if !self.starts_name(start) {
            return None;
        }
        let end = self.identifier_end(start);
        self.check_name(start, end);
        let next = self.byte(end);
        let is_quote = |name: &[u8]| matches!(name, b"m" | b"q" | b"qq" | b"qr" | b"qw" | b"qx" | b"s" | b"tr" | b"y");
        if next != b':' || self.byte(end + 1) != b':' || is_quote(&self.input.bytes[start..end]) {
            let word = self.intern_range(start, end);
            let keyword = self.keyword_of(word);
            if keyword != Keyword::None || next != b'\'' {
                return Some(Lookahead { word, keyword, end, is_core: false });
            }
        } else if &self.input.bytes[start..end] == b"CORE" {
            let core_end = self.identifier_end(end + 2);
            let word = self.intern_range(end + 2, core_end);
            let keyword = self.words[word].keyword;
            if keyword != Keyword::None && !self.input.bytes[core_end..].starts_with(b"::") {
                return Some(Lookahead { word, keyword, end: core_end, is_core: true });
            }
        }
        let (word, end) = self.name_at(start);
        Some(Lookahead { word, keyword: Keyword::None, end, is_core: false })
    }

    pub(super) fn next_word(&mut self) -> Option<Lookahead> {
        self.peek();
        self.word_at(self.input.position)
    }

    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let Some(next) = self.next_word().filter(|next| next.keyword == keyword) else { return false };
        self.take_to(TokenKind::Keyword, next.end);
        true
    }

    /// Reads the name of a package, sub or method, which may be spelled like a keyword.
    pub(super) fn eat_name(&mut self) -> Option<Word> {
        let is_old_separator = self.peek() == b'\'' && self.starts_identifier(self.input.position + 1);
        if !(self.starts_name(self.input.position) || is_old_separator && self.has(Feature::Apostrophe)) {
            return None;
        }
        let (word, end) = self.name_at(self.input.position);
        self.take_to(TokenKind::Word, end);
        Some(word)
    }

    pub(super) fn expect_name(&mut self) -> Parse<Word> {
        self.eat_name().map_or_else(|| self.syntax_error(), Ok)
    }
}
