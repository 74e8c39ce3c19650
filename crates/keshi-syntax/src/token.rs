//! Tokens. The parser reads bytes directly, and records tokens only for those who ask to see them.

use crate::tree::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Keyword,
    Word,
    Label,
    Variable,
    /// The sigil of a dereference.
    Sigil,
    Number,
    /// Any quoted construct, whole. For a here-document, only its introduction.
    Quote,
    Operator,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    pub line: u32,
}
