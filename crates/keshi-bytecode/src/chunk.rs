//! A sub, lowered for one calling context.

use crate::{Field, Label, List, Op, Operand};
use keshi_syntax::tree::{EvalScope, LoopOp, Name, NodeId, Opaque, Site, Sub, Text};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Chunk {
    pub code: Vec<Op>,
    /// For each instruction, where it came from.
    pub origins: Vec<Origin>,
    pub places: Vec<Place>,
    pub operands: Vec<Operand>,
    pub constants: Vec<Constant>,
    pub closures: Vec<ClosureSite>,
    pub evals: Vec<EvalSite>,
    pub patterns: Vec<Rc<crate::PatternSite>>,
    pub transliterations: Vec<Rc<keshi_syntax::tree::Transliteration>>,
    /// Inner regions come before those around them.
    pub regions: Vec<Region>,
    pub labels: HashMap<Name, Vec<GotoTarget>, foldhash::fast::FixedState>,
    /// Where each of the sub's variables lives.
    pub variables: Vec<Operand>,
    /// The body of each `foreach` over a variable declared before it, the variable's index, and where it lives there.
    pub loop_aliases: Vec<(NodeId, u32, Operand)>,
    /// The operators whose results are not used, in order. Only an overloaded one can tell.
    pub void_operators: Vec<u32>,
    pub register_count: u32,
    /// It behaves alike in every context, so the other contexts can share it.
    pub ignores_context: bool,
    /// It cannot tell its arguments from copies of them.
    pub only_reads_arguments: bool,
    /// It assigns to `$_[0]`, so an element must be passed as itself even where it is the invocant.
    pub changes_invocant: bool,
}

impl Chunk {
    pub fn list(&self, list: List) -> &[Operand] {
        &self.operands[list.range()]
    }

    /// The built-in functions that it calls, each as often as it does.
    pub fn builtins(&self) -> impl Iterator<Item = keshi_ops::Builtin> {
        self.code.iter().filter_map(|op| match op.instruction {
            crate::Instruction::Native { function, .. } => Some(function),
            _ => None,
        })
    }

    /// The operands that a field names. Of a pair, the first.
    pub fn operands_of<'a>(&'a self, field: &'a Field) -> &'a [Operand] {
        match field {
            Field::In(one) | Field::Take(one) | Field::Out(one) | Field::Mut(one) | Field::Pair(one) => {
                std::slice::from_ref(one)
            }
            Field::Items(list) | Field::Aliases(list) | Field::Targets(list) | Field::Slots(list) => self.list(*list),
            Field::Label(_) | Field::Other(_) => &[],
        }
    }

    /// Each label at which an exception or a far jump may land.
    pub(crate) fn for_each_landing(&mut self, mut visit: impl FnMut(&mut Label)) {
        self.labels.values_mut().flatten().for_each(|goto| visit(&mut goto.target));
        for region in &mut self.regions {
            match &mut region.kind {
                RegionKind::Loop(it) => [&mut it.next, &mut it.last, &mut it.redo].into_iter().for_each(&mut visit),
                RegionKind::Catch { handler, .. } => visit(handler),
                RegionKind::Scope(_) | RegionKind::List(_) => {}
            }
        }
    }

    pub(crate) fn for_each_label(&mut self, mut visit: impl FnMut(&mut Label)) {
        self.code.iter_mut().filter_map(|op| op.instruction.target_mut()).for_each(&mut visit);
        self.for_each_landing(visit);
    }

    pub fn place(&self, index: usize) -> &Place {
        &self.places[self.origins[index].place as usize]
    }

    /// The regions around an instruction, innermost first.
    pub fn regions_at(&self, index: usize) -> impl Iterator<Item = &Region> {
        let first = self.regions.partition_point(|region| region.end as usize <= index);
        self.regions[first..].iter().filter(move |region| region.contains(index))
    }
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub node: NodeId,
    /// An index into [`Chunk::places`].
    pub place: u32,
}

/// A statement's file, line, package and pragmas.
#[derive(Clone)]
pub struct Place {
    pub site: Rc<Site>,
    pub line: u32,
}

pub enum Constant {
    Undef,
    Boolean(bool),
    Integer(i64),
    Unsigned(u64),
    Float(f64),
    String(Text),
    /// The string of this node. Tables of data are full of them, so they are not copied.
    Quoted(NodeId),
    Version(Box<Text>, Name),
    /// A scalar from the host.
    Value(Opaque),
    /// A glob from the host, and its name.
    Glob(Opaque, Name),
    /// Stands for an argument that is missing.
    Hole,
    /// The glob `*_`.
    Topic,
    /// The one read-only scalar of the constant that has this index.
    Literal(u32),
    /// A scalar of its own, in which an operator keeps its state.
    Cell,
    /// The scalar that counts one outcome of a point. That of a statement or a sub is `true`.
    Counter(crate::Point, bool),
}

pub struct ClosureSite {
    pub node: NodeId,
    pub sub: Rc<Sub>,
    /// In the order of [`Sub::captures`].
    pub captures: Vec<Operand>,
}

pub struct EvalSite {
    pub scope: Rc<EvalScope>,
    /// Where each of the scope's lexicals lives.
    pub variables: Vec<Operand>,
    /// And the code of its name, for [`crate::Mentions`].
    pub codes: Vec<u8>,
    pub bytes: bool,
}

/// A run of instructions that an exception or a jump cannot simply leave.
pub struct Region {
    pub start: u32,
    pub end: u32,
    pub kind: RegionKind,
}

impl Region {
    pub fn contains(&self, index: usize) -> bool {
        (self.start..self.end).contains(&(index as u32))
    }
}

/// `live` counts the registers that keep their values when control arrives.
#[derive(Clone)]
pub enum RegionKind {
    /// Begun by the `EnterScope` that wrote this register.
    Scope(Operand),
    /// A list is being built above this mark.
    List(Operand),
    Loop(LoopRegion),
    /// `eval BLOCK`, or `try` if it has a variable for the exception.
    Catch {
        handler: Label,
        live: u32,
        variable: Option<Operand>,
        context: crate::Context,
    },
}

#[derive(Clone)]
pub struct LoopRegion {
    pub labels: Vec<Name>,
    pub next: Label,
    pub last: Label,
    pub redo: Label,
    pub live: u32,
    pub is_foreach: bool,
}

#[derive(Clone, Copy)]
pub struct GotoTarget {
    pub target: Label,
    pub live: u32,
    /// The height of the list stack at the start of its block, if that block's value is part of a list.
    pub mark: Operand,
}

impl LoopRegion {
    pub fn target(&self, op: LoopOp) -> Label {
        match op {
            LoopOp::Next => self.next,
            LoopOp::Last => self.last,
            LoopOp::Redo => self.redo,
        }
    }
}
