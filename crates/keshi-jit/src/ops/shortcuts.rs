//! Native functions and subs, by their shortcuts.

use super::strings::MOST_ITEMS;
use crate::prelude::*;
use keshi_syntax::pragmas::hint;
use keshi_vm::Builtin;

impl Translator<'_> {
    pub fn native(&mut self, function: Builtin, context: Context, dst: Operand, items: &[Operand]) -> Option<()> {
        let shortcut = (self.request.shortcuts)(function).filter(|_| !self.has_hint(hint::BYTES | hint::LOCALE))?;
        // A variable that is passed as it is may be changed in place.
        if items.iter().any(|item| item.is_raw()) {
            self.before_freeing(Types::TEXT);
        }
        let last = [Argument::Number(shortcut as usize as u64)];
        let (target, result) = self.shortcut(function!(plain::take_shortcut), &last, context, dst, items)?;
        items.iter().for_each(|item| self.consume(*item));
        self.give(target, context, result);
        Some(())
    }

    /// As in any call, the arguments last until the end of the statement.
    pub fn native_sub(
        &mut self,
        code: Gpr,
        wants_cell: bool,
        context: Context,
        dst: Operand,
        items: &[Operand],
    ) -> Option<()> {
        let is_value = |item: &Operand| !self.may_be_pointer(*item) && !item.is_raw();
        let last = items.iter().all(is_value).then_some([code.into(), Argument::Number(wants_cell.into())])?;
        let (target, result) = self.shortcut(function!(plain::call_shortcut), &last, context, dst, items)?;
        self.give(target, context, result);
        Some(())
    }

    fn shortcut(
        &mut self,
        function: usize,
        last: &[Argument],
        context: Context,
        dst: Operand,
        items: &[Operand],
    ) -> Option<(Target, Val)> {
        let is_plain =
            |item: &Operand| item.is_raw() || self.expected_within(*item, Types::PLAIN, Types::PLAIN).is_some();
        (items.len() <= MOST_ITEMS && items.iter().all(is_plain)).then_some(())?;
        let target = match context {
            Context::List => Target::Slot(self.list_top(1).at(0), Types::UNCOUNTED),
            _ => self.target(dst)?,
        };
        let (buffer, locked) = (self.scratch(items.len() * VALUE), self.pool.locked);
        for (position, &item) in items.iter().enumerate() {
            let value = if item.is_raw() { self.slot(item) } else { self.read(item, Types::PLAIN) };
            self.store(buffer.at(position * VALUE), value, Types::ALL);
            self.pool.locked = locked;
        }
        let first = [VM.into(), Argument::Address(buffer), Argument::Number(items.len() as u64)];
        self.call_for(target, function, &[&first, last].concat());
        Some((target, self.returned_words(Types::PLAIN)))
    }

    /// The value that a function has just returned, with its count. It declines with a hole.
    pub fn returned_words(&mut self, types: Types) -> Val {
        self.asm.compare_number(W32, RAX, tag::HOLE as i32);
        self.fail_if_declined(Equal);
        let (tag, payload) = (self.gpr(), self.gpr());
        self.asm.load(tag, RAX);
        self.asm.load(payload, RDX);
        Val::new(types, Form::Pair(tag, payload)).owned()
    }

    fn give(&mut self, target: Target, context: Context, result: Val) {
        self.put(target, result);
        if let (Target::Slot(top, _), Context::List) = (target, context) {
            self.store_address(VM.at(layout::LIST_TOP), top.at(VALUE));
        }
    }
}
