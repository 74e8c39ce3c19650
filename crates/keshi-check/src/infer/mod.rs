//! Type inference over one file.
//!
//! Scalar variables are followed along the flow of control. Arrays and hashes are followed by where they are made,
//! their *site*: a site holds everything that is ever stored in it, until it escapes to code that is not followed.
//! What is learnt late in a pass can widen a type that was used early, so passes are repeated until nothing changes,
//! and only the last one's findings count.

mod accessors;
mod assignments;
mod builtins;
mod callers;
mod calls;
mod conditions;
mod containers;
mod expressions;
mod fields;
mod flow;
mod heap;
mod keys;
mod layouts;
mod needs;
mod observations;
mod returns;
mod signatures;

use crate::absences::Load;
use crate::files::{File, Place};
use crate::module::{Module, Shape, split_name};
use crate::program::Program;
use crate::reading::Reading;
use crate::report::{Finding, MOST_FINDINGS, Signature};
use crate::slips::{self, Doubt};
use crate::types::*;
use containers::{IfUndefined, Storing};
use flow::Passes;
use foldhash::{HashMap, HashSet};
use heap::{Heap, Since};
use keshi_ops::Context;
use keshi_syntax::tree::{
    self, Builtin, Kind, NodeId, Nodes, Origin, Sigil, Site, Sub, SubKind, VariableId, VariableIndex,
};
use keshi_syntax::usage::Role;
use observations::Seen;
use std::rc::Rc;
use std::sync::Arc;

pub use observations::{Observed, observe};
pub use signatures::{parameter_labels, spelled_result};

const MOST_PASSES: usize = 12;
/// Deeper expressions, such as a sum of this many terms, are not looked into.
const DEEPEST: usize = 100_000;

#[derive(Default)]
pub struct Inferred {
    pub findings: Vec<Finding>,
    pub signatures: Vec<Signature>,
    pub doubts: Vec<Doubt>,
    /// Where it requires modules that are not installed.
    pub loads: Vec<Load>,
    summaries: HashMap<String, Arc<Summary>>,
    shapes: HashMap<String, Shape>,
}

/// A node of a sub.
type NodeKey = (*const Sub, NodeId);

/// What one pass leaves for the next. It only ever grows.
#[derive(Default)]
struct Knowledge {
    heap: Heap,
    /// All that each variable is ever given.
    values: HashMap<VariableId, Type>,
    /// Variables that can change at any time, through a closure or a reference.
    volatile: HashSet<VariableId>,
    /// The variables that stand for fields, each with what its field is known by.
    fields: HashMap<VariableId, VariableId>,
    /// Variables that are assigned to after their declarations.
    rewritten: HashSet<VariableId>,
    /// The variables that each loop or `eval` assigns to.
    written_in: HashMap<NodeKey, HashSet<VariableIndex>>,
    /// The loops that assign to `$_`.
    topic_written_in: HashSet<NodeKey>,
    /// All that is stored under each key of hashes that have no site.
    stored: HashMap<String, Type>,
    /// For each class, where its methods dereference their invocant, and as what.
    invocant_uses: HashMap<Arc<str>, HashMap<NodeKey, Kinds>>,
    shapes: HashMap<String, Shape>,
}

/// The state of the sub that is being followed.
struct Frame<'a> {
    sub: &'a Sub,
    site: &'a Site,
    /// By variable index. No kinds means that it has not been given anything on this path.
    variables: Vec<Type>,
    /// What to put back in `variables` at the end of a branch.
    trail: Vec<(VariableIndex, Type)>,
    is_dead: bool,
    /// How many branches and loops this point is inside.
    branches: usize,
    /// Some paths have returned.
    has_left: bool,
    /// How many tests this point depends on.
    guards: usize,
    /// Some paths have gone on to the next pass of the loop, or left it.
    has_skipped: bool,
    /// `$a` and `$b`.
    compared: Type,
    regions: Vec<NodeId>,
    topic: Type,
    topic_loop: Option<NodeId>,
    /// How many arguments have been shifted, if that is known.
    shifted: Option<usize>,
    parameters: Vec<Parameter>,
    arity: Option<Arity>,
    changes_arguments: bool,
    pairs: Option<Pairs>,
    rest: Option<String>,
    /// An element that is about to be followed only to read one of its own.
    on_the_way: Option<NodeId>,
    lacks: Option<(String, Place)>,
    result: Option<Returned>,
    /// It has a `goto` or a `redo`, so its flow is not followed.
    jumps: bool,
    blesses: bool,
    /// How many times over the code at this point is being followed again.
    repeats: usize,
}

struct Inference<'a> {
    reading: &'a Reading,
    program: &'a Program,
    file: Arc<File>,
    named: HashMap<String, &'a Sub>,
    /// The same, by their names without their packages.
    by_name: HashMap<&'a str, Vec<&'a Sub>>,
    /// Empty unless the file is a script.
    mentions: callers::Mentions,
    /// Empty in the first reading.
    closed: HashMap<*const Sub, callers::Calls>,
    known: Knowledge,
    /// Of this pass. `None` while the sub is being followed.
    summaries: HashMap<*const Sub, Option<Arc<Summary>>>,
    frame: Frame<'a>,
    findings: Vec<Finding>,
    doubts: Vec<Doubt>,
    loads: Vec<Load>,
    /// What an editor is to be told, by offset. `None` if there is no editor.
    seen: Option<Vec<(u32, Seen, Type)>>,
    /// The anonymous subs at the top level, by where they start.
    defaults: HashMap<u32, &'a Sub>,
    /// How many accessors are being followed, each for the one before it.
    accessor_depth: usize,
    is_reporting: bool,
    /// Inside a short `eval`, which is how code asks whether something works.
    is_probing: bool,
    depth: usize,
    is_too_deep: bool,
    /// Some class in the program can pass for another kind of reference.
    has_overloading: bool,
    /// Objects that overload operators may turn up.
    may_have_operators: bool,
    /// Some class in the program does overload them, or could not be read.
    has_operators: bool,
}

fn full_name(sub: &Sub) -> String {
    format!("{}::{}", sub.package, sub.name.as_deref().unwrap_or_default())
}

/// What is wanted of a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Only what the files that load it need.
    Summaries,
    Findings,
    FindingsAndTypes,
}

/// `None` if the file did not parse.
fn prepare(reading: &Reading, is_reporting: bool) -> Option<Inference<'_>> {
    let (unit, program) = (reading.subs.first()?, &reading.program);
    let is_plain = |name: &String| {
        program
            .own
            .packages
            .get(split_name(name).0)
            .and_then(|it| it.subs.get(split_name(name).1))
            .is_some_and(|it| it.is_plain)
    };
    let mut inference = Inference {
        reading,
        program,
        file: program.own.file.clone(),
        named: reading
            .subs
            .iter()
            .map(|sub| (full_name(sub), &**sub))
            .filter(|(name, sub)| is_plain(name) && !is_format(&program.own.file, sub))
            .collect(),
        by_name: HashMap::default(),
        mentions: Default::default(),
        closed: HashMap::default(),
        known: Knowledge::default(),
        summaries: HashMap::default(),
        frame: Frame::new(unit),
        findings: Vec::new(),
        doubts: Vec::new(),
        loads: Vec::new(),
        accessor_depth: 0,
        seen: None,
        defaults: unit
            .nodes
            .iter()
            .filter_map(|node| if let Kind::Closure(sub) = &node.kind { Some((sub.span.start, &**sub)) } else { None })
            .collect(),
        is_reporting,
        is_probing: false,
        depth: 0,
        is_too_deep: false,
        has_overloading: program.may_overload(None),
        may_have_operators: program.may_have_operators(),
        has_operators: program.overloads_operators() || !program.own.absent.is_empty(),
    };
    for &sub in inference.named.values() {
        inference.by_name.entry(sub.name.as_deref().unwrap_or_default()).or_default().push(sub);
    }
    inference.by_name.values_mut().for_each(|subs| subs.sort_by_key(|sub| sub.span.start));
    if program.own.is_script {
        reading.subs.iter().for_each(|sub| inference.mentions.add(sub));
    }
    Some(inference)
}

pub fn infer(reading: &Reading, goal: Goal) -> Inferred {
    let (is_reporting, program) = (goal != Goal::Summaries, &reading.program);
    let Some(mut inference) = prepare(reading, is_reporting) else { return Inferred::default() };
    if program.own.changes_language || !inference.settle() {
        return Inferred::default();
    }
    let signatures = if goal == Goal::FindingsAndTypes { inference.signatures() } else { Vec::new() };
    if !is_reporting {
        return inference.exported();
    }
    let (doubts, loads) = (std::mem::take(&mut inference.doubts), std::mem::take(&mut inference.loads));
    let findings =
        if program.own.is_script { inference.with_callers() } else { std::mem::take(&mut inference.findings) };
    Inferred { findings, signatures, doubts, loads, ..Inferred::default() }
}

/// A format can have the same name as a sub.
fn is_format(file: &File, sub: &Sub) -> bool {
    file.slice(sub.span).starts_with(b"format")
}

impl Inferred {
    pub fn added_to(self, mut module: Module) -> Module {
        for (full, summary) in self.summaries {
            let (package, name) = split_name(&full);
            let returned = &summary.result.scalar;
            module.returned_classes.extend(
                returned.maker.iter().chain(returned.class.as_ref().map(|it| &it.name)).map(|it| it.to_string()),
            );
            let entry = module.package(package).subs.entry(name.into()).or_default();
            (entry.summary, entry.accessor) = (Some(summary), None);
        }
        for (class, shape) in self.shapes {
            let known = &mut module.package(&class).shape;
            *known = Shape { kinds: known.kinds | shape.kinds, ..shape };
        }
        module
    }
}

fn returning(place: Place, value: Type) -> Arc<Summary> {
    let result = List::one(value).into();
    let (parameters, arity, pairs, changes_arguments, setter, rest, lacks) = Default::default();
    Arc::new(Summary { place, parameters, arity, pairs, changes_arguments, result, setter, rest, lacks })
}

/// An accessor that a class builder makes, with the type that is declared for it.
pub fn accessor(place: Place, declared: Option<Type>, setter: Setter) -> Arc<Summary> {
    let plain = returning(place, declared.unwrap_or_else(Type::unknown));
    Arc::new(Summary { setter: Some(setter), ..Arc::unwrap_or_clone(plain) })
}

/// The `new` that a class builder supplies.
pub fn constructor(file: &Arc<File>, class: &str) -> Arc<Summary> {
    let class = Some(Class { name: class.into(), binding: Binding::Invocant });
    returning(
        Place { file: file.clone(), span: Default::default() },
        Type { kinds: kind::REFERENCE, blessed: Blessed::Yes, class, ..Type::default() },
    )
}

/// A sub that gives what a node does, such as a constant of `use constant`, if the node is a literal.
pub fn constant(file: &Arc<File>, block: &Sub, value: NodeId) -> Option<Arc<Summary>> {
    let place = Place { file: file.clone(), span: block.node(value).span };
    let kinds = match &block.node(value).kind {
        Kind::Integer(_) | Kind::Float(_) => kind::NUMBER,
        Kind::String(text) if !expressions::is_bareword(&place, text) => expressions::kind_of_string(text),
        Kind::AnonymousArray(_) => kind::ARRAY,
        Kind::AnonymousHash(_) => kind::HASH,
        Kind::Closure(_) => kind::CODE,
        _ => return None,
    };
    Some(returning(place.clone(), Type { kinds, origin: Some(place), ..Type::default() }))
}

impl<'a> Frame<'a> {
    fn new(sub: &'a Sub) -> Frame<'a> {
        let jumps = |node: &tree::Node| match node.kind {
            Kind::Goto(target) => !matches!(sub.node(target).kind, Kind::Reference(_)),
            Kind::LoopControl(op, _) => op == tree::LoopOp::Redo,
            _ => false,
        };
        Frame {
            sub,
            site: &sub.site,
            variables: vec![Type::default(); sub.variables.len()],
            trail: Vec::new(),
            is_dead: false,
            branches: 0,
            has_left: false,
            regions: Vec::new(),
            topic: Type::unknown(),
            topic_loop: None,
            shifted: matches!(sub.kind, SubKind::Named | SubKind::Anonymous).then_some(0),
            parameters: Vec::new(),
            arity: None,
            changes_arguments: false,
            pairs: None,
            on_the_way: None,
            rest: None,
            lacks: None,
            result: None,
            guards: 0,
            has_skipped: false,
            compared: Type::unknown(),
            repeats: 0,
            jumps: sub.nodes.iter().any(jumps),
            blesses: sub.nodes.iter().any(|node| matches!(node.kind, Kind::Builtin(Builtin::Bless, _))),
        }
    }

    /// Whether no test stands between the start of the sub and this point.
    fn is_unconditional(&self) -> bool {
        self.guards == 0 && !self.has_left && !self.has_skipped && !self.jumps
    }

    /// Whether every call of the sub gets this far.
    fn is_certain(&self) -> bool {
        self.branches == 0 && !self.has_left && !self.is_dead && !self.jumps
    }
}

impl<'a> Inference<'a> {
    /// Repeats passes until nothing changes, and returns whether it came to that.
    fn settle(&mut self) -> bool {
        (0..MOST_PASSES).any(|_| self.pass()) && !self.is_too_deep
    }

    /// The findings so far, and those of a second reading. See [`callers`].
    fn with_callers(&mut self) -> Vec<Finding> {
        let mut findings = std::mem::take(&mut self.findings);
        (self.closed, self.known) = (self.closed_subs(), Knowledge::default());
        if !self.closed.is_empty() && self.settle() {
            let places = findings.iter().flat_map(|it| it.related.iter().map(|related| &related.0).chain([&it.place]));
            let known: HashSet<u32> = places.map(|place| place.span.start).collect();
            findings.extend(self.findings.drain(..).filter(|finding| !known.contains(&finding.place.span.start)));
        }
        findings
    }

    /// Follows all the code once, and returns whether nothing new was learnt.
    fn pass(&mut self) -> bool {
        self.known.heap.has_changed = false;
        self.findings.clear();
        self.doubts.clear();
        self.loads.clear();
        self.seen.iter_mut().for_each(Vec::clear);
        self.summaries.clear();
        let subs: &'a [Rc<Sub>] = &self.reading.subs;
        subs.iter().for_each(|sub| _ = self.summary(sub));
        !self.known.heap.has_changed
    }

    fn at(&self, node: NodeId) -> &'a Kind {
        &self.frame.sub.node(node).kind
    }

    fn key(&self, node: NodeId) -> NodeKey {
        (self.frame.sub, node)
    }

    fn place(&self, node: NodeId) -> Place {
        Place { file: self.file.clone(), span: self.frame.sub.node(node).span }
    }

    /// A value of these kinds that is made here.
    fn made(&self, kinds: Kinds, node: NodeId) -> Type {
        Type { kinds, origin: Some(self.place(node)), ..Type::default() }
    }

    fn is_global(&self, node: NodeId, sigil: Sigil, name: &str) -> bool {
        crate::facts::global(self.frame.sub, node, sigil) == Some(name)
    }

    fn join(&mut self, left: Type, right: Type) -> Type {
        self.known.heap.join(left, right)
    }

    /// Notes whether something was new.
    fn learn(&mut self, is_new: bool) {
        self.known.heap.has_changed |= is_new;
    }

    fn can_report(&self) -> bool {
        self.is_reporting && !self.frame.is_dead && !self.is_probing && self.findings.len() <= MOST_FINDINGS
    }

    fn report(&mut self, mut finding: Finding) {
        if self.can_report() {
            finding.related.extend(self.call_places());
            self.findings.push(finding);
        }
    }

    /// Notes a name that may or may not exist.
    fn doubt(&mut self, name: &str, node: NodeId, role: impl FnOnce(&Self) -> slips::Role) {
        if self.can_report() && crate::files::is_identifier(name) {
            self.doubts.push(Doubt { name: name.into(), place: self.place(node), role: role(self) });
        }
    }

    /// Follows one level further down, unless that is too deep.
    fn deeper<T: Default>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        self.is_too_deep |= self.depth >= DEEPEST;
        if self.is_too_deep {
            return T::default();
        }
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        result
    }
}

impl tree::Nodes for Inference<'_> {
    #[inline]
    fn arena(&self) -> tree::Arena<'_> {
        self.frame.sub.arena()
    }
}
