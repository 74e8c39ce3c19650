//! Lowering a sub on its first call, and linking the chunk to this interpreter.

use crate::base::{Body, Context, PerlFunction, Result, Routine, Unit, Vm, from_opaque, text_to_str};
use keshi_bytecode::{Chunk, Constant, Instruction, RegionKind};
use keshi_runtime::{Detail, Scalar, Str, Value};
use keshi_syntax::tree::{Kind, Text};
use std::cell::OnceCell;
use std::rc::Rc;

impl Vm {
    /// Declares a sub that can tell whether an integer has been used as a string.
    pub fn add_string_observer(&mut self, name: &str) {
        let glob = self.glob(name);
        self.execution.string_observers.push(glob);
    }

    /// Whether the program has imported such a sub, or has code that names it.
    pub(crate) fn notes_strings(&self) -> bool {
        // The stash and the list hold the glob; the glob and this test hold the code.
        self.execution
            .string_observers
            .iter()
            .any(|glob| glob.count() > 2 || glob.code().is_some_and(|code| code.count() > 2))
    }

    pub(super) fn lowering_options(&self, unit: &Unit) -> keshi_bytecode::Options {
        keshi_bytecode::Options {
            notes_strings: self.notes_strings(),
            is_tainting: self.is_tainting(),
            is_indexed: Some(is_indexed),
            counts: self.is_measured(unit),
        }
    }

    /// The function's routine for a context, lowered now if need be.
    pub fn routine(&mut self, function: &PerlFunction, context: Context) -> Result<Rc<Routine>> {
        if let Some(routine) = function.routines[context as usize].get() {
            return Ok(routine.clone());
        }
        let options = self.lowering_options(&function.unit);
        let chunk =
            keshi_bytecode::lower_with(&function.sub, context, options).map_err(|message| self.error(message))?;
        // A sub that ends with a call passes its arguments on in every context, or in none.
        function.only_reads_arguments.set(chunk.only_reads_arguments);
        let routine = Rc::new(self.link(function, chunk));
        for (index, slot) in function.routines.iter().enumerate() {
            if index == context as usize || routine.chunk.ignores_context {
                slot.get_or_init(|| routine.clone());
            }
        }
        Ok(routine)
    }

    fn link(&mut self, function: &PerlFunction, mut chunk: Chunk) -> Routine {
        let mut inner = function.inner.borrow_mut();
        let closure = |site: &keshi_bytecode::ClosureSite| {
            inner.entry(site.node).or_insert_with(|| Body::perl(self, site.sub.clone(), function.unit.clone())).clone()
        };
        let closures = chunk.closures.iter().map(closure).collect();
        let calls = chunk.code.iter().filter(|op| matches!(op.instruction, Instruction::CallMethod { .. }));
        let constants: Box<[Value]> = {
            let all = std::mem::take(&mut chunk.constants);
            all.iter().map(|constant| self.constant(constant, &all, function)).collect()
        };
        let mut codes = Vec::new();
        for op in &chunk.code {
            if let Instruction::MakeHash { mark, items, .. } = op.instruction
                && mark.is_none()
            {
                op.note.set(has_distinct_keys(chunk.list(items), &constants, &mut codes).into());
            }
        }
        Routine {
            constants,
            plain_closures: chunk.closures.iter().map(|_| OnceCell::new()).collect(),
            patterns: chunk.patterns.iter().map(crate::patterns::Site::new).collect(),
            translations: chunk.transliterations.iter().map(|_| OnceCell::new()).collect(),
            closures,
            methods: calls.zip(0..).map(|(op, index)| op.note.set(index)).map(|()| Default::default()).collect(),
            catches: chunk.regions.iter().any(|region| matches!(region.kind, RegionKind::Catch { .. })),
            sub: function.sub.clone(),
            unit: function.unit.clone(),
            tiers: Default::default(),
            hints: chunk.places.iter().fold(0, |hints, place| hints | place.site.pragmas.hints),

            chunk,
        }
    }

    fn constant(&mut self, constant: &Constant, all: &[Constant], function: &PerlFunction) -> Value {
        match constant {
            Constant::Undef => Value::Undef,
            Constant::Boolean(truth) => (*truth).into(),
            Constant::Integer(number) => Value::Int(*number),
            Constant::Unsigned(number) => (*number).into(),
            Constant::Float(number) => Value::Float(*number),
            Constant::String(text) => self.string_constant(text),
            Constant::Quoted(node) => match &function.sub.node(*node).kind {
                Kind::String(text) => self.string_constant(text),
                _ => unreachable!("only strings are quoted"),
            },
            Constant::Version(text, literal) => Value::rich(text_to_str(text), Detail::Version(Str::from(&**literal))),
            Constant::Value(opaque) | Constant::Glob(opaque, _) => from_opaque(opaque).read(),
            Constant::Topic => Value::Glob(self.globs.topic.clone()),
            Constant::Hole => Value::Hole,
            Constant::Literal(index) => {
                Value::Cell(Scalar::literal(self.constant(&all[*index as usize], all, function)))
            }
            Constant::Counter(point, outcome) => self.counter(&function.unit, *point, *outcome),
            Constant::Cell => Value::Cell(Scalar::new(Value::Undef)),
        }
    }

    fn string_constant(&mut self, text: &Text) -> Value {
        if !text.utf8 && text.bytes.len() <= 40 { self.intern(&text.bytes) } else { text_to_str(text) }.into()
    }
}

/// Whether the items are pairs whose keys are constant strings, which their hash codes show to be different.
fn has_distinct_keys(items: &[keshi_bytecode::Operand], constants: &[Value], codes: &mut Vec<u32>) -> bool {
    codes.clear();
    codes.extend(items.chunks(2).map_while(|pair| match pair {
        [key, value] if key.is_constant() && !value.is_raw() => match &constants[key.index() as usize] {
            Value::Str(key) => Some(key.hash_code()),
            _ => None,
        },
        _ => None,
    }));
    codes.sort_unstable();
    2 * codes.len() == items.len() && codes.windows(2).all(|pair| pair[0] != pair[1])
}

fn is_indexed(glob: &keshi_syntax::tree::Opaque) -> bool {
    let Value::Glob(glob) = from_opaque(glob) else { return false };
    let is_native = |body: &Body| matches!(body, Body::Native { .. });
    glob.code().is_some_and(|code| Body::with(&code, is_native) && code.full_name() == "builtin::indexed")
}
