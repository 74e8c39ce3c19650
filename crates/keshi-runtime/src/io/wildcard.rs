//! File name patterns, for `glob` and File::Glob. See `perldoc File::Glob`.

use super::Directory;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{fs, io};

/// File::Glob's `GLOB_*` flags.
pub mod flag {
    pub const ERR: u32 = 0x4;
    pub const MARK: u32 = 0x8;
    pub const NOCHECK: u32 = 0x10;
    pub const NOSORT: u32 = 0x20;
    pub const BRACE: u32 = 0x80;
    pub const NOMAGIC: u32 = 0x200;
    pub const QUOTE: u32 = 0x400;
    pub const TILDE: u32 = 0x800;
    pub const NOCASE: u32 = 0x1000;
    pub const ALPHASORT: u32 = 0x2000;
    /// What the built-in uses.
    pub const CSH: u32 = NOMAGIC | QUOTE | TILDE | BRACE | ALPHASORT;
}

/// Splits the argument of `glob` at white space that is not quoted.
pub fn split_patterns(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word) = (Vec::new(), None::<Vec<u8>>);
    let (mut bytes, mut quote) = (text.iter().copied().peekable(), None);
    while let Some(byte) = bytes.next() {
        match byte {
            _ if Some(byte) == quote => quote = None,
            b'"' | b'\'' if quote.is_none() => (quote, _) = (Some(byte), word.get_or_insert_default()),
            b'\\' => {
                let (word, next) = (word.get_or_insert_default(), bytes.next());
                word.extend((!matches!(next, Some(b'"' | b'\''))).then_some(b'\\'));
                word.extend(next);
            }
            _ if byte.is_ascii_whitespace() && quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if quote.is_some() {
        return vec![text.trim_ascii().to_vec()];
    }
    words.extend(word);
    words
}

/// What a pattern can name, besides the files on the disk.
pub trait Places {
    /// A user's directory, or for "" the current user's.
    fn home(&self, user: &[u8]) -> Option<Vec<u8>>;

    /// What a frozen program has at this path: a file, or a directory with its names.
    fn packed(&self, _path: &[u8]) -> Option<Option<Vec<Vec<u8>>>> {
        None
    }
}

/// Appends the names that match.
pub fn expand(pattern: &[u8], flags: u32, places: &dyn Places, names: &mut Vec<Vec<u8>>) -> io::Result<()> {
    let mut letters = Vec::new();
    let mut bytes = pattern.iter().copied();
    while let Some(byte) = bytes.next() {
        let escapes = byte == b'\\' && flags & flag::QUOTE != 0;
        letters.push(if escapes { Letter::Plain(bytes.next().unwrap_or(byte)) } else { Letter::Active(byte) });
    }
    let mut pending = vec![letters];
    while let Some(mut letters) = pending.pop() {
        if flags & flag::BRACE != 0
            && let Some(choices) = alternatives(&letters)
        {
            pending.extend(choices.into_iter().rev());
            continue;
        }
        if flags & flag::TILDE != 0 && letters.first() == Some(&Letter::Active(b'~')) {
            let end = letters.iter().position(|letter| letter.byte() == b'/').unwrap_or(letters.len());
            if let Some(directory) = places.home(&spell(&letters[1..end])) {
                letters.splice(..end, directory.into_iter().map(Letter::Plain));
            }
        }
        let mut found = search(&letters, flags, places)?;
        if found.is_empty() && (flags & flag::NOCHECK != 0 || flags & flag::NOMAGIC != 0 && !is_wild(&letters)) {
            found.push(spell(&letters));
        } else if flags & flag::NOSORT == 0 {
            found.sort();
            if flags & (flag::ALPHASORT | flag::NOCASE) != 0 {
                found.sort_by_cached_key(|name| name.to_ascii_lowercase());
            }
        }
        names.append(&mut found);
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Letter {
    /// It may be a wildcard.
    Active(u8),
    Plain(u8),
}
use Letter::Active;

impl Letter {
    fn byte(self) -> u8 {
        let (Active(byte) | Letter::Plain(byte)) = self;
        byte
    }
}

fn spell(letters: &[Letter]) -> Vec<u8> {
    letters.iter().map(|letter| letter.byte()).collect()
}

/// The patterns that the first pair of braces stands for. `{}` stands for itself.
fn alternatives(letters: &[Letter]) -> Option<Vec<Vec<Letter>>> {
    let open = letters.windows(2).position(|pair| pair[0] == Active(b'{') && pair[1] != Active(b'}'))?;
    let (mut depth, mut ends) = (0, vec![open]);
    for (at, letter) in letters.iter().enumerate().skip(open + 1) {
        match letter {
            Active(b'{') => depth += 1,
            Active(b'}') if depth > 0 => depth -= 1,
            Active(b',') if depth == 0 => ends.push(at),
            Active(b'}') => {
                ends.push(at);
                let choice =
                    |end: &[usize]| [&letters[..open], &letters[end[0] + 1..end[1]], &letters[at + 1..]].concat();
                return Some(ends.windows(2).map(choice).collect());
            }
            _ => {}
        }
    }
    None
}

/// The inside of the `[...]` that `letters` starts with.
fn class(letters: &[Letter]) -> Option<&[Letter]> {
    let inside = letters.strip_prefix(&[Active(b'[')])?;
    let first = 1 + (inside.first() == Some(&Active(b'!'))) as usize;
    Some(&inside[..first + inside.get(first..)?.iter().position(|&letter| letter == Active(b']'))?])
}

fn is_wild(letters: &[Letter]) -> bool {
    (0..letters.len()).any(|at| matches!(letters[at], Active(b'*' | b'?')) || class(&letters[at..]).is_some())
}

fn search(letters: &[Letter], flags: u32, places: &dyn Places) -> io::Result<Vec<Vec<u8>>> {
    let mut paths = vec![Vec::with_capacity(letters.len())];
    // What a directory has just listed is known to exist.
    let mut is_listed = false;
    for part in letters.split_inclusive(|letter| letter.byte() == b'/') {
        let (name, slash) = part.split_at(part.len() - (part[part.len() - 1].byte() == b'/') as usize);
        is_listed = is_wild(name) && slash.is_empty();
        if !is_wild(name) {
            paths.iter_mut().for_each(|path| path.extend(part.iter().map(|letter| letter.byte())));
            continue;
        }
        for path in std::mem::take(&mut paths) {
            let on_disk = || Directory::open(&keshi_os::c_string(if path.is_empty() { b"." } else { &path }));
            let mut directory =
                match places.packed(&path).flatten().map_or_else(on_disk, |it| Ok(Directory::listing(it))) {
                    Ok(directory) => directory,
                    Err(error) if flags & flag::ERR != 0 => return Err(error),
                    Err(_) => continue,
                };
            while let Some(entry) = directory.read() {
                if (entry[0] != b'.' || name[0].byte() == b'.') && matches(name, entry, flags & flag::NOCASE != 0) {
                    paths.push([&path[..], entry, &b"/"[..slash.len()]].concat());
                }
            }
        }
    }
    if !is_listed {
        paths.retain(|path| fs::symlink_metadata(OsStr::from_bytes(path)).is_ok() || places.packed(path).is_some());
    }
    for path in paths.iter_mut().filter(|path| flags & flag::MARK != 0 && !path.ends_with(b"/")) {
        if fs::metadata(OsStr::from_bytes(path)).is_ok_and(|status| status.is_dir())
            || places.packed(path).flatten().is_some()
        {
            path.push(b'/');
        }
    }
    Ok(paths)
}

/// Only the latest `*` is ever retried, which keeps the time quadratic at worst.
fn matches(pattern: &[Letter], name: &[u8], ignore_case: bool) -> bool {
    let fold = |byte: u8| if ignore_case { byte.to_ascii_lowercase() } else { byte };
    let in_class = |mut inside: &[Letter], byte: u8| {
        let negated = inside[0] == Active(b'!');
        inside = &inside[negated as usize..];
        while let [low, rest @ ..] = inside {
            let high;
            (high, inside) = if let [Active(b'-'), high, rest @ ..] = rest { (high, rest) } else { (low, rest) };
            if (fold(low.byte())..=fold(high.byte())).contains(&byte) {
                return !negated;
            }
        }
        negated
    };
    let (mut at, mut matched, mut retry) = (0, 0, None);
    while at < pattern.len() || matched < name.len() {
        let step = match (pattern.get(at), name.get(matched)) {
            (Some(Active(b'*')), _) => {
                at += 1;
                retry = Some((at, matched + 1));
                continue;
            }
            (Some(&letter), Some(&byte)) => match class(&pattern[at..]) {
                Some(inside) => in_class(inside, fold(byte)).then_some(inside.len() + 2),
                None => (letter == Active(b'?') || fold(letter.byte()) == fold(byte)).then_some(1),
            },
            _ => None,
        };
        (at, matched) = match (step, retry) {
            (Some(step), _) => (at + step, matched + 1),
            (None, Some((star, next))) if next <= name.len() => {
                retry = Some((star, next + 1));
                (star, next)
            }
            _ => return false,
        };
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Home;

    impl Places for Home {
        fn home(&self, _: &[u8]) -> Option<Vec<u8>> {
            Some(b"/home".to_vec())
        }
    }

    fn glob(text: &str) -> String {
        let mut names = Vec::new();
        for pattern in split_patterns(text.as_bytes()) {
            expand(&pattern, flag::CSH, &Home, &mut names).unwrap();
        }
        String::from_utf8(names.join(&b'|')).unwrap()
    }

    #[test]
    fn braces_quotes_and_tildes() {
        assert_eq!(glob("a{b,c{d,}}e 'x y' ~/z {} \\*"), "abe|acde|ace|x y|/home/z|{}|*");
    }

    #[test]
    fn wildcards_search_the_disk() {
        assert_eq!(glob("s?c/*/[v-x]*d.r[!a] src/nothing*"), "src/io/wildcard.rs");
    }
}
