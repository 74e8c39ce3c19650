//! `B::Deparse`: from the syntax tree back to Perl, in the style of perl's own deparser.
//!
//! The op tree says what was folded and what is in void context. Where perl's choice of words would change the
//! meaning, the meaning wins.

mod calls;
mod definitions;
mod expressions;
mod literals;
mod pragmas;
mod quoting;
mod statements;
mod variables;

use crate::op_objects::OpObject;
use crate::ops::{Root, Tree, flag};
use crate::syntax::Reading;
use keshi_runtime::HashMap;
use keshi_runtime::{Code, Hash, Ptr, Str, Value};
use keshi_syntax::features::Features;
use keshi_syntax::pragmas::{Pragmas, hint};
use keshi_syntax::tree::*;
use keshi_syntax::warnings::{Category, Warnings};
use keshi_vm::{Body, Definition, Result, SourceText, Vm, native, to_opaque};
use std::rc::Rc;

/// How tightly the surroundings bind: twice the precedence that B::Deparse's `deparse` takes. The left operand of an
/// operator that groups to the left gets one less than the operator.
type Level = u8;

mod level {
    use super::Level;

    pub const TOP: Level = 0;
    /// One of several statements.
    pub const STATEMENT: Level = 1;
    pub const MODIFIER: Level = 2;
    pub const LOW_OR: Level = 4;
    pub const LOW_AND: Level = 6;
    pub const LOW_NOT: Level = 8;
    pub const LIST_OPERATOR: Level = 10;
    pub const COMMA: Level = 12;
    pub const ASSIGN: Level = 14;
    pub const CONDITIONAL: Level = 16;
    pub const RANGE: Level = 18;
    pub const OR: Level = 20;
    pub const AND: Level = 22;
    pub const BIT_OR: Level = 24;
    pub const BIT_AND: Level = 26;
    pub const EQUALITY: Level = 28;
    pub const RELATION: Level = 30;
    pub const ISA: Level = 31;
    pub const NAMED_UNARY: Level = 32;
    pub const SHIFT: Level = 34;
    pub const ADD: Level = 36;
    pub const MULTIPLY: Level = 38;
    pub const BIND: Level = 40;
    pub const PREFIX: Level = 42;
    pub const POWER: Level = 44;
    pub const INCREMENT: Level = 46;
    pub const ARROW: Level = 48;
    /// Directly inside double quotes.
    pub const STRING: Level = 52;
}

// Until the text is laid out, these noncharacters stand for one step of indentation, for a line break inside a
// literal, which must not be indented, and for the start of a line that loses its indentation.
const INDENT: char = '\u{fdd0}';
const RAW_NEWLINE: char = '\u{fdd1}';
const FLUSH_LEFT: char = '\u{fdd2}';

struct Options {
    parentheses: bool,
    line_numbers: bool,
    expands_strings: bool,
    cuddles: bool,
    uses_tabs: bool,
    indent: usize,
    /// What stands for a constant in void context.
    useless: String,
}

/// What the text so far has put in force.
#[derive(Clone)]
struct Scope {
    package: Name,
    pragmas: Rc<Pragmas>,
}

/// What is shared by all the subs in one piece of output.
struct Output<'v> {
    vm: &'v mut Vm,
    options: Options,
    source: SourceText,
    scope: Scope,
    /// For each name with its sigil, the declarations in scope: `None` for a lexical, or the package of an `our`.
    names: HashMap<String, Vec<Option<Name>>>,
    declared: Vec<String>,
    /// The definitions that have not been written yet, last first.
    pending: Vec<&'v Definition>,
    has_utf8: bool,
    /// In a whole program, the subs that have been written so far.
    defined: Option<keshi_runtime::HashSet<String>>,
}

struct Writer<'a, 'v> {
    out: &'a mut Output<'v>,
    sub: &'a Sub,
    ops: &'a Tree,
}

impl Nodes for Writer<'_, '_> {
    fn arena(&self) -> Arena<'_> {
        self.sub.arena()
    }
}

impl Reading for Writer<'_, '_> {
    fn tree(&self) -> &Sub {
        self.sub
    }
}

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("B::Deparse", &[CODE, OP, PROGRAM]);
    Ok(())
}

/// Gives what follows `sub`.
#[native(name = "_code")]
fn code(vm: &mut Vm, settings: Ptr<Hash>, code: Ptr<Code>) -> Value {
    let prototype = code.description().prototype.as_ref().map_or(String::new(), |prototype| format!("({prototype}) "));
    let body = Body::of(&code);
    let source = if let Some(Body::Perl(function)) = body.as_deref() {
        function.unit.source.clone()
    } else {
        SourceText::default()
    };
    let mut out = Output::new(vm, &settings, source);
    let text = match body.as_deref() {
        Some(Body::Perl(function)) => {
            function.sub.captures().for_each(|variable| out.declare(&variable.name, None));
            out.with_sub(&function.sub, |writer| writer.after_name())
        }
        Some(Body::Constant { values, .. }) => {
            let values: Vec<String> = values.iter().map(|value| literals::value(value, level::COMMA)).collect();
            format!("{prototype}{{ {} }}", values.join(", "))
        }
        _ => prototype + ";",
    };
    out.lay_out(&text).into()
}

#[native(name = "_op")]
fn op(vm: &mut Vm, settings: Ptr<Hash>, OpObject(handle): OpObject, precedence: Option<f64>) -> Value {
    let level = (precedence.unwrap_or(0.0) * 2.0) as Level;
    let (view, node) = (&handle.view, handle.op().node);
    let mut out = Output::new(vm, &settings, view.source.clone());
    view.sub.variables.iter().for_each(|variable| out.declare(&variable.name, None));
    let mut writer = Writer { out: &mut out, sub: &view.sub, ops: &view.tree };
    let text = match handle.op().entry.name {
        "nextstate" | "pushmark" | "enter" | "unstack" => String::new(),
        _ if level <= level::STATEMENT && matches!(writer.kind(node), Kind::Block(_)) => writer.statements(node),
        _ => writer.expression(node, level.min(level::ARROW)),
    };
    out.lay_out(&text).into()
}

/// Gives the main program, as the bytes of a file.
#[native(name = "_program")]
fn program(vm: &mut Vm, settings: Ptr<Hash>) -> Str {
    let main = vm.provenance().main.clone();
    let body = main.as_ref().and_then(|main| Body::of(&main.code));
    let (Some(main), Some(Body::Perl(function))) = (&main, body.as_deref()) else { return "".into() };
    let ops = Tree::new(vm, &function.sub, Root::Program);
    let mut out = Output::new(vm, &settings, function.unit.source.clone());
    out.pending = main.definitions.iter().collect();
    out.pending.sort_by_key(|definition| definitions::start_of(definition));
    out.pending.reverse();
    out.defined = Some(Default::default());
    let mut lines = Writer { out: &mut out, sub: &function.sub, ops: &ops }.lines(function.sub.body);
    out.define_before(u32::MAX, &mut lines);
    if let Some((package, _)) = &main.data {
        out.enter_package(package, &mut lines);
        lines.push("__DATA__".into());
    }
    let mut text = Str::from(out.lay_out(&lines.iter().map(|line| format!("{line}\n")).collect::<String>()));
    if out.has_utf8 || !text.downgrade() {
        text.set_utf8(false);
    }
    if let (Some((_, offset)), Some(source)) = (&main.data, out.source.get()) {
        text.push_bytes(source.bytes.get(*offset..).unwrap_or_default());
    }
    text
}

impl<'v> Output<'v> {
    fn new(vm: &'v mut Vm, settings: &Hash, source: SourceText) -> Output<'v> {
        let setting = |name| settings.get_named(name).unwrap_or_default();
        let options = Options {
            parentheses: setting("parens").plain_truth(),
            line_numbers: setting("linenums").plain_truth(),
            expands_strings: setting("unquote").plain_truth(),
            cuddles: setting("cuddle").plain_truth(),
            uses_tabs: setting("use_tabs").plain_truth(),
            indent: setting("indent_size").plain_number().to_float().min(100.0) as usize,
            useless: setting("ex_const").plain_str().to_string(),
        };
        let (hints, hash) = (setting("ambient_hints").plain_number().to_float() as u32, setting("ambient_hinthash"));
        let has_key = |key: &str| matches!(&hash, Value::HashRef(hash) if hash.get_named(key).is_some());
        let pragmas = Pragmas {
            debugging: 0,
            has_perl6_patterns: false,
            hints,
            warnings: Warnings(setting("ambient_warnings").as_str().map(|bits| bits.bytes().into())),
            features: Features::from_hints(hints, has_key),
            hint_hash: hash.is_reference().then(|| to_opaque(hash)),
        };
        let scope = Scope { package: "main".into(), pragmas: Rc::new(pragmas) };
        Output {
            vm,
            options,
            source,
            scope,
            names: HashMap::default(),
            declared: Vec::new(),
            pending: Vec::new(),
            has_utf8: false,
            defined: None,
        }
    }

    fn with_sub<T>(&mut self, sub: &Sub, write: impl FnOnce(&mut Writer) -> T) -> T {
        let ops = Tree::new(self.vm, sub, Root::Sub);
        write(&mut Writer { out: self, sub, ops: &ops })
    }

    fn declare(&mut self, name: &str, package: Option<Name>) {
        self.names.entry(name.into()).or_default().push(package);
        self.declared.push(name.into());
    }

    /// What stands for a constant in void context, which must not be one where its warning is fatal.
    fn useless(&self) -> String {
        if self.scope.pragmas.warnings.is_fatal(Category::Void) { "0".into() } else { self.options.useless.clone() }
    }

    /// A stretch of the source as it was written.
    fn verbatim(&self, span: Span) -> Option<String> {
        let source = self.source.get()?;
        let bytes = source.bytes.get(span.start as usize..span.end as usize)?.to_vec();
        let text = Text { bytes, utf8: source.utf8 || self.scope.pragmas.has(hint::UTF8) };
        Some(text.to_unicode().replace('\n', &RAW_NEWLINE.to_string()))
    }

    fn lay_out(&self, text: &str) -> String {
        let line = |line: &str| {
            let rest = line.trim_start_matches(INDENT);
            let width = (line.len() - rest.len()) / INDENT.len_utf8() * self.options.indent;
            match rest.strip_prefix(FLUSH_LEFT) {
                Some(rest) => rest.into(),
                None if self.options.uses_tabs => "\t".repeat(width / 8) + &" ".repeat(width % 8) + rest,
                None => " ".repeat(width) + rest,
            }
        };
        text.split('\n').map(line).collect::<Vec<String>>().join("\n").replace([FLUSH_LEFT, RAW_NEWLINE], "\n")
    }
}

fn logical_sign(op: LogicalOp) -> &'static str {
    ["&&", "||", "//"][op as usize]
}

/// Lines between braces.
fn braced(lines: &str) -> String {
    format!("{{\n{INDENT}{}\n}}", lines.replace('\n', &format!("\n{INDENT}")))
}

impl<'a> Writer<'a, '_> {
    /// Unlike [`Reading::kind`], this leaves the writer free.
    fn at(&self, node: NodeId) -> &'a Kind {
        self.sub.kind(node)
    }

    fn is_void(&self, node: NodeId) -> bool {
        self.ops.op_of(node).is_some_and(|op| op.flags & flag::WANT == flag::VOID)
    }

    /// Puts an operator of precedence `own` in parentheses if its surroundings bind as tightly.
    fn grouped(&self, text: String, level: Level, own: Level) -> String {
        let nests = matches!(own, level::LOW_NOT | level::NAMED_UNARY | level::PREFIX);
        if own < level || own == level && !nests || self.out.options.parentheses { format!("({text})") } else { text }
    }

    /// Writes something whose declarations and pragmas end with it.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, declared) = (self.out.scope.clone(), self.out.declared.len());
        let result = write(self);
        self.out.scope = scope;
        for name in self.out.declared.split_off(declared) {
            self.out.names.get_mut(&name).and_then(Vec::pop);
        }
        result
    }
}
