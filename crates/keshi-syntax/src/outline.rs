//! Where names are declared and used, which the tree does not keep. It is for tools that read a source and do not run it.
//!
//! An offset is at a name or somewhere before it: the text of a string or a here-document has lost some bytes, such as
//! its indentation, by the time that it is parsed.

use crate::tree::{Name, Span, VariableId};

#[derive(Default)]
pub struct Outline {
    /// In the order in which they are made.
    pub declarations: Vec<Declared>,
    /// Each use of a lexical variable, a lexical sub or a field.
    pub mentions: Vec<(u32, Lexical)>,
    /// Each `package` and `class`, with its heading.
    pub packages: Vec<(Name, Span)>,
    /// Each block scope, after those inside it.
    pub scopes: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lexical {
    Variable(VariableId),
    /// By the number that the host gave it.
    Field(u32),
}

pub struct Declared {
    /// With its sigil.
    pub name: Name,
    pub offset: u32,
    /// `None` for `our`.
    pub lexical: Option<Lexical>,
    /// False for the `$self` of a method.
    pub is_written: bool,
}

impl Outline {
    /// The end of the innermost scope around an offset.
    pub fn scope_end(&self, offset: u32) -> u32 {
        let later = &self.scopes[self.scopes.partition_point(|scope| scope.end <= offset)..];
        later.iter().find(|scope| scope.start <= offset).map_or(u32::MAX, |scope| scope.end)
    }

    /// The declarations that are in scope at an offset, innermost first.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Declared> {
        self.declarations.iter().rev().filter(move |it| it.offset < offset && offset < self.scope_end(it.offset))
    }

    pub fn package_at(&self, offset: u32) -> &str {
        let mut earlier = self.packages.iter().rev().filter(|package| package.1.start <= offset);
        earlier.find(|package| offset < self.scope_end(package.1.end)).map_or("main", |package| &package.0)
    }
}
