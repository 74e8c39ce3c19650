//! Perl's op tree, as a view of a sub's syntax tree. Nothing runs these ops.
//!
//! They are made in four steps: translation from the leaves up, with contexts pushed down as they become known;
//! fusing subtrees as perl's optimiser does; threading the order of execution; and shortening that thread.

mod assignments;
mod calls;
mod context;
mod expressions;
mod fold;
mod fuse;
mod patterns;
mod statements;
pub mod table;
mod thread;

use keshi_runtime::HashSet;
use keshi_runtime::{Glob, Ptr, Str, Value};
use keshi_syntax::tree::{Kind, Name, NodeId, Nodes, Site, Sub, VariableIndex};
use keshi_syntax::usage::Role;
use keshi_vm::Vm;
use std::rc::Rc;
use table::Entry;

pub mod flag {
    pub const WANT: u8 = 3;
    pub const VOID: u8 = 1;
    pub const SCALAR: u8 = 2;
    pub const LIST: u8 = 3;
    pub const KIDS: u8 = 4;
    pub const PARENS: u8 = 8;
    pub const REF: u8 = 16;
    pub const MOD: u8 = 32;
    pub const STACKED: u8 = 64;
    pub const SPECIAL: u8 = 128;
}

/// Bits whose meaning depends on the op.
pub mod private {
    pub const STRICT: u8 = 2;
    pub const HAS_TARGET: u8 = 4;
    pub const AMPERSAND: u8 = 8;
    pub const TARGET_IS_LEXICAL: u8 = 16;
    pub const VIVIFY_ARRAY: u8 = 16;
    pub const VIVIFY_HASH: u8 = 32;
    pub const VIVIFY: u8 = 48;
    pub const BARE: u8 = 64;
    pub const DEFER: u8 = 64;
    pub const OUR: u8 = 64;
    pub const STATE: u8 = 64;
    pub const COUNTED: u8 = 64;
    pub const INTRODUCE: u8 = 128;
}

pub type OpId = usize;

pub struct Op {
    /// What it is, or was before it became null.
    pub entry: &'static Entry,
    pub is_null: bool,
    pub is_folded: bool,
    pub flags: u8,
    pub private: u8,
    /// An index into [`Tree::pad`].
    pub target: usize,
    pub kids: Vec<OpId>,
    pub parent: Option<OpId>,
    pub sibling: Option<OpId>,
    pub next: Option<OpId>,
    pub other: Option<OpId>,
    pub payload: Payload,
    pub node: NodeId,
    pub site: Rc<Site>,
}

keshi_runtime::holders! { Op { payload } }

pub enum Payload {
    None,
    Constant(Value),
    /// With its place in the pad.
    Glob(Ptr<Glob>, usize),
    Statement(Box<Cop>),
    Pattern(Box<PatternOp>),
    /// A label, or the description of a fused op.
    Text(String),
    /// Where `redo`, `next` and `last` go.
    Loop([OpId; 3]),
    Closure(Rc<Sub>),
}

impl keshi_runtime::Holder for Payload {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        match self {
            Payload::Constant(value) => value.visit(walk),
            Payload::Glob(glob, _) => glob.visit(walk),
            _ => {}
        }
    }
}

pub struct Cop {
    pub line: u32,
    pub label: Option<Name>,
    pub hints: u32,
    pub sequence: u32,
}

pub struct PatternOp {
    pub text: Option<Str>,
    pub flags: u32,
    /// The `substcont` op of a replacement that is computed for each match. The `other` of the `subst` starts it.
    pub replacement: Option<OpId>,
}

#[derive(Default)]
pub struct Slot {
    pub variable: Option<VariableIndex>,
    /// The statements between which the variable is visible.
    pub range: (u32, u32),
    pub value: Option<Value>,
}

keshi_runtime::holders! { Slot { value } }

pub struct Tree {
    pub ops: Vec<Op>,
    pub root: OpId,
    pub start: OpId,
    pub pad: Vec<Slot>,
    /// The op that each node became.
    translations: Vec<Option<OpId>>,
    /// The elements that are part of a `multideref`.
    pub fused_elements: HashSet<NodeId>,
}

keshi_runtime::holders! { Tree { ops, pad } }

impl Op {
    pub fn name(&self) -> &'static str {
        if self.is_null { "null" } else { self.entry.name }
    }

    pub fn class(&self) -> &'static str {
        match (self.entry.class, &self.payload) {
            (';', _) => "COP",
            (_, Payload::Glob(..)) if !self.is_null => "PADOP",
            ('}', Payload::Text(_)) => "PVOP",
            (class, _) if self.is_null || "%-}".contains(class) => ["OP", "UNOP"][usize::from(!self.kids.is_empty())],
            ('2', _) if self.kids.len() == 1 => "UNOP",
            ('1', _) => "UNOP",
            ('2', _) => "BINOP",
            ('|', _) => "LOGOP",
            ('@', _) => "LISTOP",
            ('/', _) => "PMOP",
            ('$', _) => "SVOP",
            ('"', _) => "PVOP",
            ('{', _) => "LOOP",
            ('.', _) => "METHOP",
            ('+', _) => "UNOP_AUX",
            _ => "OP",
        }
    }
}

/// The main program differs from a sub in its root, and in that nothing takes its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Program,
    Sub,
}

impl Tree {
    pub fn new(vm: &mut Vm, sub: &Sub, root: Root) -> Tree {
        let tree = Tree {
            ops: Vec::new(),
            root: 0,
            start: 0,
            pad: vec![Slot::default()],
            translations: vec![None; sub.nodes.len()],
            fused_elements: HashSet::default(),
        };
        let mut builder = Builder {
            vm,
            sub,
            tree,
            slots: vec![0; sub.variables.len()],
            open_slots: Vec::new(),
            node: sub.body,
            site: sub.site.clone(),
            needs_scope: root == Root::Program,
            is_elsif: false,
            sequence: 0,
        };
        let root = builder.root(root);
        builder.fuse(root);
        builder.finish(root);
        builder.tree
    }

    pub fn op_of(&self, node: NodeId) -> Option<&Op> {
        self.translations[node.0 as usize].map(|op| &self.ops[op])
    }

    /// The value of a node that is a constant, or was folded into one.
    pub fn constant_of(&self, node: NodeId) -> Option<&Value> {
        self.op_of(node).filter(|op| op.entry.name == "const").and_then(|op| match &op.payload {
            Payload::Constant(value) => Some(value),
            _ => None,
        })
    }
}

struct Builder<'a> {
    vm: &'a mut Vm,
    sub: &'a Sub,
    tree: Tree,
    /// Each variable's place in the pad, or zero before its first mention.
    slots: Vec<usize>,
    /// Those of the variables that are in scope.
    open_slots: Vec<usize>,
    /// What is being translated.
    node: NodeId,
    site: Rc<Site>,
    /// The block so far has done something for which perl gives it `enter` and `leave`.
    needs_scope: bool,
    is_elsif: bool,
    sequence: u32,
}

impl std::ops::Index<OpId> for Builder<'_> {
    type Output = Op;

    fn index(&self, op: OpId) -> &Op {
        &self.tree.ops[op]
    }
}

impl std::ops::IndexMut<OpId> for Builder<'_> {
    fn index_mut(&mut self, op: OpId) -> &mut Op {
        &mut self.tree.ops[op]
    }
}

impl<'a> Builder<'a> {
    fn kind(&self, node: NodeId) -> &'a Kind {
        &self.sub.node(node).kind
    }

    fn name(&self, op: OpId) -> &'static str {
        self[op].name()
    }

    fn kid(&self, op: OpId, position: usize) -> OpId {
        self[op].kids[position]
    }

    fn op(&mut self, name: &str, kids: Vec<OpId>) -> OpId {
        let mut entry = table::entry(name);
        if entry.has('i') && self.site.pragmas.has(keshi_syntax::pragmas::hint::INTEGER) {
            entry = &table::ALL[entry.number + 1];
        }
        let target = if entry.has('t') { self.add_slot(None) } else { 0 };
        self.tree.ops.push(Op {
            entry,
            is_null: name == "null",
            is_folded: false,
            flags: if entry.has('s') { flag::SCALAR } else { 0 },
            private: 0,
            target,
            kids,
            parent: None,
            sibling: None,
            next: None,
            other: None,
            payload: Payload::None,
            node: self.node,
            site: self.site.clone(),
        });
        self.tree.ops.len() - 1
    }

    fn leaf(&mut self, name: &str) -> OpId {
        self.op(name, Vec::new())
    }

    /// An op that notes how many operands it has.
    fn counted(&mut self, name: &str, kids: &[OpId]) -> OpId {
        let op = self.op(name, kids.to_vec());
        self.marked(op, 0, kids.len().min(15) as u8)
    }

    /// An op whose first kid is a mark, which is null unless the op takes a list.
    fn listing(&mut self, name: &str, mut kids: Vec<OpId>) -> OpId {
        let mark = self.leaf("pushmark");
        self[mark].is_null = !table::entry(name).has('m');
        kids.insert(0, mark);
        self.op(name, kids)
    }

    fn marked(&mut self, op: OpId, flags: u8, private: u8) -> OpId {
        self[op].flags |= flags;
        self[op].private |= private;
        op
    }

    fn carrying(&mut self, name: &str, payload: Payload) -> OpId {
        let op = self.leaf(name);
        self[op].payload = payload;
        op
    }

    fn nulled(&mut self, op: OpId) -> OpId {
        self[op].is_null = true;
        op
    }

    fn rename(&mut self, op: OpId, name: &str) {
        self[op].entry = table::entry(name);
    }

    fn constant(&mut self, value: Value) -> OpId {
        self.carrying("const", Payload::Constant(value))
    }

    fn value_of(&self, op: OpId) -> Option<&Value> {
        match &self[op].payload {
            Payload::Constant(value) if self.name(op) == "const" => Some(value),
            _ => None,
        }
    }

    fn add_slot(&mut self, value: Option<Value>) -> usize {
        self.tree.pad.push(Slot { value, ..Slot::default() });
        self.tree.pad.len() - 1
    }

    fn slot_of(&mut self, variable: VariableIndex) -> usize {
        if self.slots[variable.0 as usize] == 0 {
            self.slots[variable.0 as usize] = self.tree.pad.len();
            self.open_slots.push(self.tree.pad.len());
            self.tree.pad.push(Slot { variable: Some(variable), range: (self.sequence + 1, 0), value: None });
        }
        self.slots[variable.0 as usize]
    }
}
