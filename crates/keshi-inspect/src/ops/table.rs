//! Perl 5.36's ops, in the order of their numbers.

use keshi_runtime::HashMap;
use keshi_syntax::tree::{BinaryOp, UnaryOp};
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

/// An operator's op, and how it is written.
pub fn binary(op: BinaryOp) -> (&'static str, &'static str) {
    use BinaryOp::*;
    match op {
        Add => ("add", "+"),
        Subtract => ("subtract", "-"),
        Multiply => ("multiply", "*"),
        Divide => ("divide", "/"),
        Modulo => ("modulo", "%"),
        Power => ("pow", "**"),
        Concat => ("concat", "."),
        Repeat => ("repeat", "x"),
        ShiftLeft => ("left_shift", "<<"),
        ShiftRight => ("right_shift", ">>"),
        BitAnd => ("bit_and", "&"),
        BitOr => ("bit_or", "|"),
        BitXor => ("bit_xor", "^"),
        NumericAnd => ("nbit_and", "&"),
        NumericOr => ("nbit_or", "|"),
        NumericXor => ("nbit_xor", "^"),
        StringAnd => ("sbit_and", "&."),
        StringOr => ("sbit_or", "|."),
        StringXor => ("sbit_xor", "^."),
        Less => ("lt", "<"),
        Greater => ("gt", ">"),
        LessEqual => ("le", "<="),
        GreaterEqual => ("ge", ">="),
        Equal => ("eq", "=="),
        NotEqual => ("ne", "!="),
        Compare => ("ncmp", "<=>"),
        StringLess => ("slt", "lt"),
        StringGreater => ("sgt", "gt"),
        StringLessEqual => ("sle", "le"),
        StringGreaterEqual => ("sge", "ge"),
        StringEqual => ("seq", "eq"),
        StringNotEqual => ("sne", "ne"),
        StringCompare => ("scmp", "cmp"),
        Xor => ("xor", "xor"),
        Isa => ("isa", "isa"),
        Smartmatch => ("smartmatch", "~~"),
    }
}

pub fn unary(op: UnaryOp) -> (&'static str, &'static str) {
    match op {
        UnaryOp::Negate => ("negate", "-"),
        UnaryOp::Not => ("not", "!"),
        UnaryOp::Complement => ("complement", "~"),
        UnaryOp::NumericComplement => ("ncomplement", "~"),
        UnaryOp::StringComplement => ("scomplement", "~."),
        UnaryOp::PreIncrement => ("preinc", "++"),
        UnaryOp::PreDecrement => ("predec", "--"),
        UnaryOp::PostIncrement => ("postinc", "++"),
        UnaryOp::PostDecrement => ("postdec", "--"),
    }
}

pub fn file_test(letter: u8) -> &'static Entry {
    let position = b"RWXrwxesMACOozScbfdpugkltTB".iter().position(|&known| known == letter);
    &ALL[entry("ftrread").number + position.unwrap_or(0)]
}

/// The op of a built-in function. Where the two names differ, the op's description is usually the function's name.
pub fn function(name: &str) -> &'static Entry {
    let name = match name {
        "__SUB__" => "runcv",
        "do file" => "dofile",
        "eof all" => "eof",
        "formline repeat" => "formline",
        "readline files" => "readline",
        "readpipe" => "backtick",
        "require version" => "require",
        "select bits" => "sselect",
        "signature check" | "signature named" => "argcheck",
        "class self" | "class field" | "class name" => "argelem",
        "sub constant" | "sub settled" => "anonconst",
        _ => name,
    };
    find(name).or_else(|| ALL.iter().find(|entry| entry.description == name)).unwrap_or_else(|| entry("custom"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_that_a_program_can_name_has_an_op() {
        let named = keshi_syntax::builtins::ALL.iter().filter(|builtin| !builtin.name.contains(' '));
        let missing: Vec<_> = named.filter(|builtin| super::function(builtin.name).name == "custom").collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
