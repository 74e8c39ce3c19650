//! Perl 5.36's ops, in the order of their numbers.

use keshi_runtime::HashMap;
use std::sync::LazyLock;

/// One line of `names.txt`.
pub struct Entry {
    pub name: &'static str,
    pub number: usize,
    /// The sign that B::Concise shows for its class. `%`, `-` and `}` stand for ops that may lack an operand.
    pub class: char,
    /// `m` it takes a mark, `f` it can be folded, `s` it yields a scalar, `t` it has a temporary for its result,
    /// `l` that can be a lexical instead, `i` it has a form for `use integer`.
    traits: &'static str,
    pub description: &'static str,
}

impl Entry {
    pub fn has(&self, letter: char) -> bool {
        self.traits.contains(letter)
    }
}

pub static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |(number, line): (usize, &'static str)| {
        let mut fields = line.splitn(4, ' ');
        let (name, class) = (fields.next()?, fields.next()?.chars().next()?);
        Some(Entry { name, number, class, traits: fields.next()?, description: fields.next()? })
    };
    include_str!("names.txt").lines().enumerate().filter_map(entry).collect()
});

pub fn find(name: &str) -> Option<&'static Entry> {
    static BY_NAME: LazyLock<HashMap<&str, &Entry>> =
        LazyLock::new(|| ALL.iter().map(|entry| (entry.name, entry)).collect());
    BY_NAME.get(name).copied()
}

/// What perl 5.36 has no op for is `custom`.
pub fn entry(name: &str) -> &'static Entry {
    find(name).or_else(|| find("custom")).expect("the table has an op named custom")
}

pub fn file_test(letter: u8) -> &'static Entry {
    let position = b"RWXrwxesMACOozScbfdpugkltTB".iter().position(|&known| known == letter);
    &ALL[entry("ftrread").number + position.unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_that_a_program_can_name_has_an_op() {
        let missing: Vec<_> = keshi_ops::Builtin::KEYWORDS.iter().filter(|it| super::find(it.op).is_none()).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
