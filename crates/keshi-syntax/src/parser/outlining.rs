//! Filling in the [`Outline`](crate::outline::Outline), if one is wanted.

use super::scope::Target;
use super::*;
use crate::outline::Lexical;

fn lexical(target: &Target) -> Option<Lexical> {
    match *target {
        Target::Lexical { id, .. } => Some(Lexical::Variable(id)),
        Target::Field { number, .. } => Some(Lexical::Field(number)),
        Target::Our { .. } | Target::Export(_) => None,
    }
}

impl Parser<'_> {
    pub(super) fn offset_of_last_token(&self) -> u32 {
        self.input.base + self.last_token.0 as u32
    }

    #[cold]
    pub(super) fn outline_declaration(&mut self, sigil: Sigil, word: Word, target: &Target) {
        let (name, offset) = (self.spelled(sigil, word), self.offset_of_last_token());
        if let Some(outline) = self.outline.as_mut().filter(|_| !matches!(target, Target::Export(_))) {
            outline.declare(name, offset, lexical(target));
        }
    }

    /// Corrects the latest declaration, whose name was not the last token.
    pub(super) fn move_declaration(&mut self, offset: u32, is_written: bool) {
        if let Some(declared) = self.outline.as_mut().and_then(|outline| outline.declarations.last_mut()) {
            (declared.offset, declared.is_written) = (offset, is_written);
        }
    }

    #[cold]
    pub(super) fn outline_mention(&mut self, target: &Target, mark: Mark) {
        if let Some(outline) = &mut self.outline {
            outline.mentions.extend(lexical(target).map(|lexical| (mark.offset, lexical)));
        }
    }

    /// Notes a scope that began after the token which ends at `start`.
    #[cold]
    pub(super) fn outline_scope(&mut self, start: usize) {
        // A block that is never closed goes on to the end.
        let end = if self.byte(self.last_token.0) == b'}' { self.last_token.1 } else { self.input.position + 1 };
        let [start, end] = [start, end].map(|position| self.input.base + position as u32);
        self.outline.iter_mut().for_each(|outline| outline.close_scope(Span { start, end }));
    }
}
