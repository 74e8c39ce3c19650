//! Lowers a sub's tree to a chunk, for one calling context.
//!
//! Registers are handed out like a stack: a block's variables first, then each statement's temporaries, which are not
//! reused within the statement. A temporary is *dirty* from when it is written until an instruction uses it up, and
//! the end of the statement clears the dirty ones. So nothing above the live registers ever holds a count.

mod aliases;
mod appending;
mod assignments;
mod builtins;
mod calls;
mod conditions;
mod control;
mod goto;
mod leaving;
mod lists;
mod loops;
mod patterns;
mod places;
mod scalars;
mod scopes;
mod shape;
mod string_use;
mod watching;

use crate::*;
use keshi_ops::{Alias, Builtin, Family, Parameter, Parameters};
use keshi_syntax::tree::{self, Kind, Name, NodeId, Nodes, Sigil, Sub, SymbolIndex, Text};
use keshi_syntax::usage::Role;
use places::{IfUndefined, NewValue};
use scopes::Restores;
use std::cell::Cell;

type Ins = Instruction;
const NONE: Operand = Operand::NONE;

/// What is to become of an expression's value.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    Void,
    Scalar(Operand),
    /// Pushed on the list stack.
    List(Passing),
    Return,
}

/// What a list holds.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Values,
    /// Aliases, for the sub in this glob if it is known.
    Arguments(Operand),
    /// Cells wherever the item is a variable or an element, which is created unless `deferred`. If they are on their
    /// way to a known `callee`, a whole container's elements get cells only if that may change them.
    Cells {
        deferred: bool,
        callee: Operand,
    },
}

const CELLS: Passing = Passing::Cells { deferred: false, callee: NONE };
const DEFERRED: Passing = Passing::Cells { deferred: true, callee: NONE };

impl Passing {
    /// For a list that is rearranged or outlives its variables, where a pointer cannot stand for a scalar.
    fn by_cell(self) -> Passing {
        if let Passing::Arguments(callee) = self { Passing::Cells { deferred: true, callee } } else { self }
    }

    fn callee(self) -> Operand {
        if let Passing::Arguments(callee) | Passing::Cells { callee, .. } = self { callee } else { NONE }
    }
}

/// A region that has not ended yet.
struct Open {
    start: u32,
    kind: RegionKind,
    /// For an `eval` block: what `return` does with its value, and where it then goes.
    exit: Option<(Want, Label)>,
    /// For a scope: leaving it may undo a `local` or run a `defer`, which a destructor can notice.
    undoes: bool,
}

struct Lowerer<'a> {
    sub: &'a Sub,
    context: Context,
    options: Options,
    chunk: Chunk,
    /// The instruction that each label stands before.
    labels: Vec<u32>,
    open: Vec<Open>,
    /// One for each live register.
    dirty: Vec<bool>,
    /// The first temporary of the current statement.
    statement_start: u32,
    /// Under taint checks, what that was at each instruction.
    first_temporaries: Vec<u32>,
    origin: Origin,
    /// Where a label was last bound.
    last_label: u32,
    globs: Vec<Operand>,
    /// Variables whose declaration a `goto` may skip or repeat. They are made when their block is entered.
    is_hoisted: Vec<bool>,
    /// Variables that the undo log keeps alive, because they must be freed between two of its entries.
    is_kept: Vec<bool>,
    /// For each node, whether it is yet to be marked as used as a string. Usually empty.
    is_string: Vec<bool>,
    /// The node whose temporaries end as soon as it has been evaluated: a whole statement or condition.
    outermost: NodeId,
    /// The node of the statement that began last.
    whole_statement: NodeId,
    /// Kept between surveys, for its capacity.
    survey_stack: Cell<Vec<(NodeId, bool)>>,
    has_goto: bool,
    landings: goto::Landings,
    /// The sub has a `local`, a `defer` or a `finally`.
    has_undo: bool,
    /// Holds the sub's result while a `return` leaves scopes. It lies below them all.
    returned: Operand,
    /// Filled in for the first closure.
    variable_indices: std::collections::HashMap<tree::VariableId, usize, foldhash::fast::RandomState>,
    error: Option<String>,
}

/// Fails with perl's message for what the parser let through but cannot run.
pub fn lower(sub: &Sub, context: Context) -> Result<Chunk, String> {
    lower_with(sub, context, Options::default())
}

/// What the whole program decides about the code of each sub.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The code leaves a mark on each integer that it uses as a string.
    pub notes_strings: bool,
    /// The code follows taint, and every `do` block is a scope, and so copies its value.
    pub is_tainting: bool,
    /// Whether the sub in a glob is `builtin::indexed`.
    pub is_indexed: Option<fn(&tree::Opaque) -> bool>,
    /// The code counts its statements, calls, branches and conditions.
    pub counts: bool,
}

pub fn lower_with(sub: &Sub, context: Context, options: Options) -> Result<Chunk, String> {
    let (mut has_goto, mut has_undo, mut aliases_global) = (false, false, false);
    for node in &sub.nodes {
        match &node.kind {
            Kind::Goto(to) => has_goto |= !matches!(sub.node(*to).kind, Kind::Reference(_)),
            Kind::Local(_) | Kind::Defer(_) | Kind::Try { finally: Some(_), .. } => has_undo = true,
            Kind::Builtin(tree::Builtin::Lock, _) => has_undo = true,
            Kind::Foreach(foreach) => aliases_global |= matches!(sub.node(foreach.variables[0]).kind, Kind::Global(..)),
            _ => {}
        }
    }
    let mut lowerer = Lowerer {
        sub,
        context,
        options,
        chunk: Chunk {
            ignores_context: true,
            code: Vec::with_capacity(sub.nodes.len()),
            origins: Vec::with_capacity(sub.nodes.len()),
            operands: Vec::with_capacity(sub.nodes.len() / 2),
            constants: Vec::with_capacity(5 + sub.nodes.len() / 3),
            ..Chunk::default()
        },
        labels: Vec::new(),
        open: Vec::new(),
        dirty: Vec::with_capacity(32),
        statement_start: 0,
        first_temporaries: Vec::new(),
        last_label: 0,
        origin: Origin { node: sub.body, place: 0 },
        globs: vec![NONE; sub.symbols.len()],
        variable_indices: Default::default(),
        is_hoisted: vec![false; sub.variables.len()],
        is_kept: vec![false; sub.variables.len()],
        is_string: if options.notes_strings { string_use::strings(sub) } else { Vec::new() },
        outermost: sub.body,
        whole_statement: sub.body,
        has_goto,
        landings: Default::default(),
        has_undo,
        survey_stack: Cell::default(),
        returned: NONE,
        error: None,
    };
    lowerer.chunk.places.push(Place { site: sub.site.clone(), line: sub.line });
    lowerer.chunk.constants.extend([Constant::Undef, Constant::Boolean(false), Constant::Boolean(true)]);
    if has_undo || aliases_global {
        lowerer.returned = lowerer.temporary();
    }
    lowerer.function();
    lowerer.finish()
}

fn undef() -> Operand {
    Operand::new(Table::Constants, 0)
}

fn boolean(truth: bool) -> Operand {
    Operand::new(Table::Constants, 1 + truth as u32)
}

impl Nodes for Lowerer<'_> {
    #[inline]
    fn arena(&self) -> tree::Arena<'_> {
        self.sub.arena()
    }
}

impl<'a> Lowerer<'a> {
    fn function(&mut self) {
        let (mut capture, mut state) = (0.., (self.sub.captures().count() as u32..).step_by(2));
        let slot = |variable: &tree::Variable| match variable.origin {
            tree::Origin::My => None,
            tree::Origin::State => state.next(),
            _ => capture.next(),
        };
        let slots = self.sub.variables.iter().map(slot);
        self.chunk.variables =
            slots.map(|index| index.map_or(NONE, |index| Operand::new(Table::Captures, index))).collect();
        self.count_call();
        if let Some(signature) = &self.sub.signature {
            self.signature(signature);
        }
        self.stop_on_entry();
        self.produce(self.sub.body, Want::Return);
        // Jumps past the last statement need somewhere to land.
        self.deliver_nothing(Want::Return);
    }

    fn finish(mut self) -> Result<Chunk, String> {
        // Following taint lists an operand up to three more times.
        let most_operands = if self.options.is_tainting { List::MAX_START / 4 } else { List::MAX_START };
        let named = self.chunk.operands.len() + if self.options.is_tainting { self.chunk.code.len() } else { 0 };
        if named > most_operands || self.chunk.register_count >= 1 << 27 {
            self.fail("Subroutine is too large to compile");
        }
        if let Some(message) = self.error {
            return Err(message);
        }
        self.chunk.for_each_label(|label| label.0 = self.labels[label.0 as usize]);
        if self.options.is_tainting {
            crate::taint::follow_taint(&mut self.chunk, &self.first_temporaries);
        }
        self.chunk.only_reads_arguments = self.chunk.may_take_copies();
        self.chunk.changes_invocant =
            !self.chunk.only_reads_arguments && self.sub.changes(|node| self.argument_index(node) == Some(0));
        // A file or a string runs once, and is then freed.
        if self.sub.kind != tree::SubKind::Unit {
            self.chunk.code.shrink_to_fit();
            self.chunk.origins.shrink_to_fit();
            self.chunk.places.shrink_to_fit();
            self.chunk.operands.shrink_to_fit();
        }
        debug_assert_eq!(
            self.chunk.verify(self.sub, self.context),
            Ok(()),
            "in {}",
            self.place().site.file.escape_ascii()
        );
        Ok(self.chunk)
    }

    fn fail(&mut self, message: impl Into<String>) -> Operand {
        if self.error.is_none() {
            let place = self.place();
            let file = String::from_utf8_lossy(&place.site.file);
            self.error = Some(format!("{} at {file} line {}.\n", message.into(), place.line));
        }
        self.temporary()
    }

    fn kind(&self, node: NodeId) -> &'a Kind {
        &self.sub.node(node).kind
    }

    fn place(&self) -> &Place {
        &self.chunk.places[self.origin.place as usize]
    }

    fn has_hint(&self, hint: u32) -> bool {
        self.place().site.pragmas.has(hint)
    }

    /// The calling context. Asking for it makes the chunk particular to that context.
    fn calling_context(&mut self) -> Context {
        self.chunk.ignores_context = false;
        self.context
    }

    /// Attributes to `node` the instructions that `work` emits itself.
    fn at<T>(&mut self, node: NodeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.origin.node, node);
        let result = work(self);
        self.origin.node = outer;
        result
    }

    fn emit(&mut self, instruction: Instruction) {
        let (operands, dirty) = (&self.chunk.operands, &mut self.dirty);
        let mut set_dirty = |operand: Operand, state: bool| {
            if let Some(register) = operand.as_register().filter(|_| operand.is_temporary()) {
                dirty[register as usize] = state;
            }
        };
        // What is written is marked last, since it may be the register that was used up.
        let (mut written, mut count, mut aliases) = ([NONE; 3], 0, List::EMPTY);
        instruction.for_each_field(
            #[inline(always)]
            |field| match field {
                Field::Take(operand) => set_dirty(operand, false),
                Field::Items(list) => operands[list.range()].iter().for_each(|operand| set_dirty(*operand, false)),
                Field::Out(operand) | Field::Mut(operand) => (written[count], count) = (operand, count + 1),
                Field::Aliases(list) => aliases = list,
                _ => {}
            },
        );
        written[..count].iter().chain(&operands[aliases.range()]).for_each(|operand| set_dirty(*operand, true));
        self.chunk.code.push(Op { instruction, note: Cell::new(0) });
        self.chunk.origins.push(self.origin);
        if self.options.is_tainting {
            self.first_temporaries.push(self.statement_start);
        }
    }

    /// Emits an instruction that writes to `hint`, or else to a new temporary, and returns which.
    fn emit_to(&mut self, hint: Operand, instruction: impl FnOnce(Operand) -> Instruction) -> Operand {
        let dst = if hint.is_none() { self.temporary() } else { hint };
        self.emit(instruction(dst));
        dst
    }

    /// The same for a result that is never counted, which leaves its temporary clean.
    fn emit_number(&mut self, hint: Operand, instruction: impl FnOnce(Operand) -> Instruction) -> Operand {
        let dst = self.emit_to(hint, instruction);
        if hint.is_none() {
            self.dirty[dst.index() as usize] = false;
        }
        dst
    }

    fn live(&self) -> u32 {
        self.dirty.len() as u32
    }

    fn temporary(&mut self) -> Operand {
        self.dirty.push(false);
        self.chunk.register_count = self.chunk.register_count.max(self.live());
        Operand::register(self.live() - 1).temporary()
    }

    /// A register that is cleared when its block or statement ends, whatever instructions do with it.
    fn variable_register(&mut self) -> Operand {
        let register = self.temporary().shared();
        self.dirty[register.index() as usize] = true;
        register
    }

    /// Clears the dirty registers from `first` on, on this path only.
    fn clear_from(&mut self, first: u32) {
        self.clear_between(first, self.live());
    }

    fn clear_between(&mut self, first: u32, end: u32) {
        let dirty = &self.dirty[first as usize..end as usize];
        if let Some((low, high)) = dirty.iter().position(|dirty| *dirty).zip(dirty.iter().rposition(|dirty| *dirty)) {
            self.emit(Ins::Clear { first: first + low as u32, count: (high - low + 1) as u32 });
        }
    }

    /// Clears the registers from `first` on, and hands them back.
    fn release_from(&mut self, first: u32) {
        if self.is_reachable() {
            self.clear_from(first);
        }
        self.dirty.truncate(first as usize);
    }

    fn here(&self) -> u32 {
        self.chunk.code.len() as u32
    }

    fn is_reachable(&self) -> bool {
        self.chunk.code.last().is_none_or(|op| op.instruction.falls_through()) || self.last_label == self.here()
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.here();
        self.last_label = self.here();
    }

    fn jump(&mut self, target: Label) {
        if self.is_reachable() {
            self.emit(Ins::Jump { target });
        }
    }

    fn open(&mut self, kind: RegionKind) {
        self.open.push(Open { start: self.here(), kind, exit: None, undoes: false });
    }

    fn close(&mut self) {
        if let Some(Open { start, kind, .. }) = self.open.pop() {
            self.chunk.regions.push(Region { start, end: self.here(), kind });
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> List {
        if operands.len() > List::MAX_LENGTH {
            self.fail("Too many operands for one instruction");
            return List::EMPTY;
        }
        self.chunk.operands.extend_from_slice(operands);
        List::new(self.chunk.operands.len() - operands.len(), operands.len())
    }

    fn constant(&mut self, constant: Constant) -> Operand {
        self.chunk.constants.push(constant);
        Operand::new(Table::Constants, self.chunk.constants.len() as u32 - 1)
    }

    fn constant_at(&self, operand: Operand) -> Option<&Constant> {
        operand.is_constant().then(|| &self.chunk.constants[operand.index() as usize])
    }

    fn integer(&mut self, number: i64) -> Operand {
        self.constant(Constant::Integer(number))
    }

    fn string(&mut self, text: &str) -> Operand {
        self.constant(Constant::String(Text { bytes: text.into(), utf8: !text.is_ascii() }))
    }

    fn glob(&mut self, index: SymbolIndex) -> Operand {
        if self.globs[index.0 as usize].is_none() {
            let symbol = self.sub.symbol(index);
            self.globs[index.0 as usize] = self.constant(Constant::Glob(symbol.glob.clone(), symbol.name.clone()));
        }
        self.globs[index.0 as usize]
    }

    fn copy(&mut self, dst: Operand, src: Operand) {
        if !dst.same_slot(src) {
            self.emit(Ins::Copy { dst, src });
        }
    }

    /// The operand's value as it is now, in a constant or in a temporary of its own.
    fn snapshot(&mut self, src: Operand) -> Operand {
        if src.is_constant() { src } else { self.emit_to(NONE, |dst| Ins::Copy { dst, src }) }
    }
}
