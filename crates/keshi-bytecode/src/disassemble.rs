//! Bytecode as text.

use crate::{Chunk, Constant, Context, Field, Instruction, Operand, lower};
use keshi_syntax::tree::{Kind, Sub, SubKind};
use std::fmt::Write;

/// The sub and the closures in it, one instruction to a line, each with its source line. Subs are shown as they are
/// lowered for list context.
pub fn disassemble(sub: &Sub) -> String {
    let (name, context) = match (sub.kind, &sub.name) {
        (SubKind::Unit, _) => ("main program".into(), Context::Void),
        (_, name) => (format!("sub {}::{}", sub.package, name.as_deref().unwrap_or("__ANON__")), Context::List),
    };
    let chunk = match lower(sub, context) {
        Ok(chunk) => chunk,
        Err(message) => return format!("{name}: {message}\n"),
    };
    let mut text = format!("{name} ({} registers)\n", chunk.register_count);
    for (index, op) in chunk.code.iter().enumerate() {
        let _ =
            writeln!(text, "{index:5}  line {:<5} {}", chunk.place(index).line, chunk.describe(sub, &op.instruction));
    }
    chunk.closures.iter().fold(text, |text, closure| text + "\n" + &disassemble(&closure.sub))
}

impl Chunk {
    pub fn describe(&self, sub: &Sub, instruction: &Instruction) -> String {
        let mut fields = Vec::new();
        instruction.for_each_field(|field| {
            fields.push(match field {
                Field::In(slot) | Field::Take(slot) | Field::Out(slot) | Field::Mut(slot) | Field::Pair(slot) => {
                    self.describe_operand(sub, slot)
                }
                Field::Items(list) | Field::Aliases(list) | Field::Targets(list) | Field::Slots(list) => {
                    let slots: Vec<_> = self.list(list).iter().map(|slot| self.describe_operand(sub, *slot)).collect();
                    format!("({})", slots.join(", "))
                }
                Field::Label(label) => format!("-> {}", label.0),
                Field::Other(other) => format!("{other:?}"),
            })
        });
        format!("{:<16} {}", instruction.name(), fields.join(" ")).trim_end().into()
    }

    fn describe_operand(&self, sub: &Sub, operand: Operand) -> String {
        match self.constants.get(operand.index() as usize).filter(|_| operand.is_constant()) {
            Some(Constant::Undef) => "undef".into(),
            Some(Constant::Boolean(truth)) => truth.to_string(),
            Some(Constant::Integer(number)) => number.to_string(),
            Some(Constant::Unsigned(number)) => number.to_string(),
            Some(Constant::Float(number)) => format!("{number:?}"),
            Some(Constant::String(text)) => format!("\"{}\"", text.bytes.escape_ascii()),
            Some(Constant::Quoted(node)) if let Kind::String(text) = &sub.node(*node).kind => {
                format!("\"{}\"", text.bytes.escape_ascii())
            }
            Some(Constant::Glob(_, name)) => format!("*{}", name.escape_debug()),
            _ => format!("{operand:?}"),
        }
    }
}
