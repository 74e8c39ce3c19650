//! Where names are declared and used, which the tree does not keep. It is for tools that only read a source.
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
    /// Each `package` and `class`, in order.
    pub packages: Vec<Heading>,
    /// Which of the declarations and packages are still in scope.
    open: [Vec<usize>; 2],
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
    /// Where its scope ends.
    pub end: u32,
    /// `None` for `our`.
    pub lexical: Option<Lexical>,
    /// False for the `$self` of a method.
    pub is_written: bool,
}

#[derive(Clone)]
pub struct Heading {
    pub name: String,
    pub span: Span,
    /// Where the scope that holds it ends.
    pub end: u32,
}

impl Outline {
    pub(crate) fn declare(&mut self, name: Name, offset: u32, lexical: Option<Lexical>) {
        self.open[0].push(self.declarations.len());
        self.declarations.push(Declared { name, offset, end: u32::MAX, lexical, is_written: true });
    }

    pub(crate) fn enter_package(&mut self, name: &str, span: Span) {
        self.open[1].push(self.packages.len());
        self.packages.push(Heading { name: name.into(), span, end: u32::MAX });
    }

    pub(crate) fn close_scope(&mut self, scope: Span) {
        while let Some(number) = self.open[0].pop_if(|number| self.declarations[*number].offset >= scope.start) {
            self.declarations[number].end = scope.end;
        }
        while let Some(number) = self.open[1].pop_if(|number| self.packages[*number].span.end >= scope.start) {
            self.packages[number].end = scope.end;
        }
    }

    /// The declarations that are in scope at an offset, innermost first.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Declared> {
        self.declarations.iter().rev().filter(move |it| it.offset < offset && offset < it.end)
    }

    pub fn package_at(&self, offset: u32) -> &str {
        self.packages.iter().rfind(|it| it.span.start <= offset && offset < it.end).map_or("main", |it| &it.name)
    }
}
