//! A sub, lowered for one calling context.

use crate::{Label, List, Op, Operand};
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
    pub natives: Vec<&'static str>,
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
    /// It can neither change its arguments nor keep aliases to them.
    pub only_reads_arguments: bool,
    /// It assigns to `$_[0]`, so an element must be passed as itself even where it is the invocant.
    pub changes_invocant: bool,
}

impl Chunk {
    pub fn list(&self, list: List) -> &[Operand] {
        &self.operands[list.range()]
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
    Version(Box<Text>, Name),
    /// A scalar from the host.
    Value(Opaque),
    /// A glob from the host, and its name.
    Glob(Opaque, Name),
    /// Stands for an argument that is missing.
    Hole,
    /// The glob `*_`.
    Topic,
    /// A scalar of its own, in which an operator keeps its state.
    Cell,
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
