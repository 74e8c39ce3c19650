//! The syntax tree.
//!
//! Each sub owns an arena of nodes and is complete at its closing brace, so a `BEGIN` block can run, and call the subs
//! before it, while the rest of the file is still being parsed. Names are resolved, prototypes are applied and
//! defaults such as `$_` are written out. [`Nodes`] says what a node is, and [`Sub::usage`] how it is used.

use crate::pragmas::Pragmas;
use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

pub use crate::shape::{Arena, Nodes};
pub use keshi_ops::{BinaryOp, Builtin, IterateOp, LogicalOp, LoopOp, UnaryOp};

/// Something that belongs to the host, such as a glob or a constant's value.
pub type Opaque = Rc<dyn Any>;

/// An identifier, a label or a package name.
/// Around the value of a constant sub such as `sub ONE () { 1 }`, of which each alias is a copy that may be changed.
pub struct Copied(pub Opaque);

pub type Name = Rc<str>;

/// A Perl string: Latin-1 bytes, or Perl's extended UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text {
    pub bytes: Vec<u8>,
    pub utf8: bool,
}

impl Text {
    /// Appends a character, and changes to UTF-8 if it needs that.
    pub fn push(&mut self, character: u64) {
        if character > 0xff {
            self.upgrade();
        }
        if !self.utf8 || character < 0x80 {
            return self.bytes.push(character as u8);
        }
        keshi_text::utf8::encode(character, &mut self.bytes);
    }

    pub fn upgrade(&mut self) {
        if !self.utf8 {
            keshi_text::utf8::upgrade_in_place(&mut self.bytes);
        }
        self.utf8 = true;
    }

    pub fn append(&mut self, other: &Text) {
        if other.utf8 {
            self.upgrade();
        }
        if self.utf8 == other.utf8 {
            self.bytes.extend_from_slice(&other.bytes);
        } else {
            other.bytes.iter().for_each(|&byte| self.push(byte.into()));
        }
    }

    /// The characters, with a replacement for any that Unicode lacks.
    pub fn to_unicode(&self) -> String {
        if self.utf8 {
            String::from_utf8_lossy(&self.bytes).into_owned()
        } else {
            self.bytes.iter().map(|&byte| char::from(byte)).collect()
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text { bytes: text.as_bytes().to_vec(), utf8: !text.is_ascii() }
    }
}

/// An index into [`Sub::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// An index into [`Sub::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableIndex(pub u32);

/// Names one declaration within a file or `eval` string, whichever sub mentions it. Counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub u32);

/// An index into [`Sub::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolIndex(pub u32);

/// Byte offsets into the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sigil {
    Scalar,
    Array,
    Hash,
    Code,
    Glob,
}

impl Sigil {
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Sigil> {
        Some(match byte {
            b'$' => Sigil::Scalar,
            b'@' => Sigil::Array,
            b'%' => Sigil::Hash,
            b'&' => Sigil::Code,
            b'*' => Sigil::Glob,
            _ => return None,
        })
    }

    pub fn character(self) -> char {
        ['$', '@', '%', '&', '*'][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubKind {
    /// The top level of a file or `eval` string.
    Unit,
    /// A named sub, a format or a phase block. It captures once, when it is compiled.
    Named,
    /// An anonymous or lexical sub. It captures each time its node is evaluated.
    Anonymous,
    /// A `sort`, `defer` or `finally` block, or code in a pattern. It captures like an anonymous sub, shares `@_`
    /// with the code around it, and `caller` does not see it.
    Block,
}

pub struct Sub {
    pub kind: SubKind,
    /// Without its package. `None` for units, blocks and anonymous subs.
    pub name: Option<Name>,
    /// What an anonymous sub is called when `$^P` asks for its place in its name.
    pub placed_name: Option<Name>,
    /// The package that the name belongs to; for a sub without a name, the package it was compiled in.
    pub package: Name,
    pub prototype: Option<Rc<str>>,
    /// As written, with their arguments, apart from `lvalue`, `method` and `prototype`.
    pub attributes: Vec<Name>,
    pub is_lvalue: bool,
    pub is_method: bool,
    pub signature: Option<Signature>,
    /// A [`Kind::Block`].
    pub body: NodeId,
    pub nodes: Vec<Node>,
    /// Every lexical that this sub declares or captures.
    pub variables: Vec<Variable>,
    /// Every glob that this sub names, bound when it was parsed.
    pub symbols: Vec<Symbol>,
    /// The `Global` nodes that are declarations with `our`, in order.
    pub our_declarations: Vec<u32>,
    /// Where the definition starts.
    pub site: Rc<Site>,
    pub line: u32,
    pub last_line: u32,
    pub span: Span,
    pub(crate) usages: OnceCell<Box<[crate::usage::Usage]>>,
}

impl Sub {
    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    /// The same sub, without its signature and its code.
    pub(crate) fn heading(&self) -> Sub {
        Sub {
            name: self.name.clone(),
            placed_name: self.placed_name.clone(),
            package: self.package.clone(),
            prototype: self.prototype.clone(),
            attributes: self.attributes.clone(),
            site: self.site.clone(),
            signature: None,
            nodes: Vec::new(),
            variables: Vec::new(),
            symbols: Vec::new(),
            our_declarations: Vec::new(),
            usages: OnceCell::new(),
            ..*self
        }
    }

    pub fn variable(&self, index: VariableIndex) -> &Variable {
        &self.variables[index.0 as usize]
    }

    pub fn symbol(&self, index: SymbolIndex) -> &Symbol {
        &self.symbols[index.0 as usize]
    }

    /// How many slots its code needs: one for each of [`Sub::captures`], and two for each `state` variable.
    pub fn capture_slots(&self) -> usize {
        self.captures().count() + 2 * self.variables.iter().filter(|variable| variable.origin == Origin::State).count()
    }

    /// The variables that come from outside, in the order in which a closure stores them.
    pub fn captures(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| matches!(variable.origin, Origin::Captured | Origin::VisibleToEval))
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub id: VariableId,
    /// With its sigil.
    pub name: Name,
    /// A lexical sub is a variable with [`Sigil::Code`] that holds a code reference.
    pub sigil: Sigil,
    pub origin: Origin,
    /// Declared here, and captured at compile time by a [`SubKind::Named`] sub somewhere inside. The first run of the
    /// declaration must then adopt the variable which that sub already holds.
    pub captured_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    My,
    State,
    /// Declared outside this sub and used in it, or in an anonymous sub or block inside it.
    Captured,
    /// Declared outside this sub and not used, but in scope at a string `eval` in it. Captured weakly.
    VisibleToEval,
}

pub struct Symbol {
    /// With its package, as in `main::x`, `main::_` and `Foo::Bar::`. `$^W` is `main::\x17`.
    pub name: Name,
    pub glob: Opaque,
}

/// What statements share until a `package`, a pragma or a `#line` changes it.
pub struct Site {
    pub file: Rc<[u8]>,
    pub package: Name,
    pub pragmas: Rc<Pragmas>,
}

impl Site {
    /// Whether code here was compiled with a bit of [`crate::pragmas::debug`], which the debugger's own never is.
    #[inline]
    pub fn is_debugged(&self, bit: u8) -> bool {
        self.pragmas.debugging & bit != 0 && &*self.package != "DB"
    }
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// A final `@` or `%`, and its variable if it has a name.
    pub slurpy: Option<(Sigil, Option<VariableIndex>)>,
}

pub struct Parameter {
    pub variable: Option<VariableIndex>,
    pub optional: bool,
    /// `None` for `=`, or the operator of `//=` or `||=`; and the value.
    pub default: Option<(Option<LogicalOp>, NodeId)>,
}

pub struct Node {
    pub kind: Kind,
    pub line: u32,
    pub span: Span,
}

pub enum Kind {
    Integer(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
    /// Also a bareword that stands for a string or a class name.
    String(Text),
    /// A v-string's value, and its text as written.
    Version(Box<Text>, Name),
    /// A scalar from the host: an inlined constant sub or an overloaded literal.
    Constant(Opaque),
    /// The parts of a double-quoted string, each in scalar context. Arrays have become calls of `join`, and `\U` and
    /// its kin calls of `uc` and its kin. A single part is still turned into a string.
    Interpolation(Vec<NodeId>),

    Lexical(VariableIndex),
    /// `my` or `state` of one variable. `my ($a, undef)` is a `List` of these and `undef`.
    Declare(VariableIndex),
    /// A package variable, `our` included. With [`Sigil::Code`] it names a sub without calling it.
    Global(Sigil, SymbolIndex),
    /// `$$x`, `@{...}`, `$x->%*`, `*$x`; also the container in `$x->[0]` and the callee in `$x->()`.
    Deref(Sigil, NodeId),
    Local(NodeId),
    /// The container is a `Lexical`, `Global` or `Deref` of an array.
    ArrayElement {
        array: NodeId,
        index: NodeId,
    },
    /// `$h{a, b}` has a call of `join` as its key.
    HashElement {
        hash: NodeId,
        key: NodeId,
    },
    /// `@a[...]` and `@h{...}`; with `pairs`, `%a[...]` and `%h{...}`.
    Slice {
        container: NodeId,
        keys: NodeId,
        pairs: bool,
    },
    ListSlice {
        list: NodeId,
        indices: NodeId,
    },
    /// `$#array`.
    LastIndex(NodeId),
    /// `*glob{THING}`.
    GlobSlot {
        glob: NodeId,
        slot: NodeId,
    },

    /// Anything in parentheses, even one item or none; `qw`; and items joined by commas.
    List(Vec<NodeId>),
    /// `\EXPR`. `\&name` is a reference to a `Global`, `Lexical` or `Deref` with [`Sigil::Code`].
    Reference(NodeId),
    AnonymousArray(Vec<NodeId>),
    AnonymousHash(Vec<NodeId>),
    /// Yields a code reference.
    Closure(Rc<Sub>),

    Unary(UnaryOp, NodeId),
    /// `(LIST) x N` repeats a list when its left side is a `List`.
    Binary(BinaryOp, NodeId, NodeId),
    Logical(LogicalOp, NodeId, NodeId),
    /// `a < b <= c`.
    Chain(NodeId, Vec<(BinaryOp, NodeId)>),
    /// The parser makes `Range` for `..`; in scalar context it is the flip-flop. `...` sets `deferred`.
    Range {
        from: NodeId,
        to: NodeId,
        deferred: bool,
    },
    Conditional {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },
    /// Scalar or list assignment, by the shape of the target. A `Reference` as target is ref aliasing; a declaration
    /// of a `state` variable as target is assigned once.
    Assign {
        target: NodeId,
        value: NodeId,
    },
    BinaryAssign(BinaryOp, NodeId, NodeId),
    LogicalAssign(LogicalOp, NodeId, NodeId),

    /// The callee is a `Global`, `Lexical` or `Deref` with [`Sigil::Code`]. Without arguments it is `&name;`, which
    /// shares `@_`. A prototype has already wrapped arguments in `scalar` or `Reference`.
    Call {
        callee: NodeId,
        arguments: Option<Vec<NodeId>>,
    },
    /// The method is a `String` (perhaps with `SUPER::` or a package), or any scalar expression.
    MethodCall {
        invocant: NodeId,
        method: NodeId,
        arguments: Vec<NodeId>,
    },
    /// A built-in function whose arguments follow its row of the table.
    Builtin(Builtin, Vec<NodeId>),
    /// `print`, `printf` and `say` with their handle, `system` and `exec` with their program.
    Indirect {
        builtin: Builtin,
        object: Option<NodeId>,
        arguments: Vec<NodeId>,
    },
    /// `-e FILE`. A handle is a `Global` glob; in `-f -w $x` the operand of `-f` is the other test.
    FileTest(u8, NodeId),
    /// The comparison yields a code reference, a glob or a name: a block is a `Closure`, `sort by_age` a `Global` glob.
    Sort {
        comparison: Option<NodeId>,
        items: Vec<NodeId>,
    },
    /// The body is a `Block` or an expression.
    Iterate {
        op: IterateOp,
        body: NodeId,
        items: Vec<NodeId>,
    },

    /// `!~` is `Not` around these three. Without `=~` the target is `$_`.
    Match {
        target: NodeId,
        pattern: Box<Pattern>,
    },
    /// The replacement is any scalar expression; `/ee` has wrapped it in `EvalString`.
    Substitute {
        target: NodeId,
        pattern: Box<Pattern>,
        replacement: NodeId,
    },
    Transliterate {
        target: NodeId,
        table: Rc<Transliteration>,
    },
    QuoteRegex(Box<Pattern>),
    /// An expression as the pattern, as in `split ' '`, has [`Pattern::is_expression`] set.
    Split {
        pattern: Box<Pattern>,
        text: NodeId,
        limit: Option<NodeId>,
    },

    /// `do BLOCK`.
    Do(NodeId),
    EvalBlock(NodeId),
    EvalString {
        code: NodeId,
        bytes: bool,
        scope: Rc<EvalScope>,
    },
    Return(Option<NodeId>),
    /// The label is a `String` or any expression.
    LoopControl(LoopOp, Option<NodeId>),
    /// A `String` for a label, a `Reference` to code for `goto &name`, or any expression.
    Goto(NodeId),

    /// A scope.
    Block(Vec<Statement>),
    /// `if` and `unless` with blocks; `elsif` is an `If` as `otherwise`. As modifiers they are `Logical` nodes.
    If {
        condition: NodeId,
        negated: bool,
        then: NodeId,
        otherwise: Option<NodeId>,
    },
    Loop(Box<Loop>),
    Foreach(Box<Foreach>),
    Try {
        body: NodeId,
        catch: Option<(VariableIndex, NodeId)>,
        finally: Option<NodeId>,
    },
    /// `defer`, with a `Closure` of kind [`SubKind::Block`], as `finally` has.
    Defer(NodeId),
}

pub struct Statement {
    pub labels: Vec<Name>,
    /// `None` for a statement that only carries labels. Declarations such as `sub` and `use` leave no statement.
    pub node: Option<NodeId>,
    /// The line that perl reports for this statement.
    pub line: u32,
    pub site: Rc<Site>,
    /// False for one that the parser has made up, such as the `require` of a `use`.
    pub is_written: bool,
}

pub struct Loop {
    pub kind: LoopKind,
    pub init: Option<NodeId>,
    /// `until` has become `Not`, and `while (<$fh>)` has its assignment and `defined`.
    pub condition: Option<NodeId>,
    pub body: NodeId,
    /// The `continue` block, or the third part of `for (;;)`.
    pub step: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    /// `while`, `until` and `for (;;)`.
    While,
    /// A bare block or package block, which runs once.
    Bare,
    /// `EXPR while COND`, which loop controls do not see.
    Modifier,
    /// `do BLOCK while COND`, which tests after the body.
    DoModifier,
}

pub struct Foreach {
    /// `Declare`, `Lexical` or `Global` (`$_` by default), or a `Reference` to one. Several for `for my ($k, $v)`.
    pub variables: Vec<NodeId>,
    pub items: NodeId,
    /// A `Block`, or an expression for the modifier.
    pub body: NodeId,
    pub step: Option<NodeId>,
}

pub struct Pattern {
    /// Joined to make the pattern. `String` parts keep their backslashes. No parts is the empty pattern.
    pub parts: Vec<NodeId>,
    /// A `Closure` for each literal `(?{...})` and `(??{...})`, in order; their text is in the parts too.
    pub code_blocks: Vec<NodeId>,
    /// The modifier letters as written (`e` left out), then `?` for `m?...?`. Defaults from pragmas are not included.
    pub modifiers: Name,
    /// Not a literal: the right side of `$text =~ $expression`, or a first argument of `split`.
    pub is_expression: bool,
    /// Under `use re 'eval'`, what the code in an interpolated part can see.
    pub scope: Option<Rc<EvalScope>>,
}

/// The two lists of `tr`, as inclusive ranges of code points.
#[derive(Debug)]
pub struct Transliteration {
    pub from: Vec<(u32, u32)>,
    pub to: Vec<(u32, u32)>,
    pub complement: bool,
    pub delete: bool,
    pub squeeze: bool,
    pub returns_copy: bool,
}

impl Transliteration {
    /// Whether it leaves every character as it is.
    pub fn only_counts(&self) -> bool {
        !self.delete && !self.squeeze && (self.to.is_empty() || self.to == self.from && !self.complement)
    }

    pub fn changes_target(&self) -> bool {
        !self.returns_copy && !self.only_counts()
    }
}

/// The names in scope at a string `eval`, innermost first and without shadowed ones.
#[derive(Default)]
pub struct EvalScope {
    /// Variables of the sub that holds the `eval`.
    pub lexicals: Vec<VariableIndex>,
    /// Each `our` name with its sigil, and its package.
    pub ours: Vec<(Name, Name)>,
    /// Names that were exported into the scope, as `use builtin` does.
    pub exports: Vec<Rc<crate::host::LexicalExport>>,
    /// Each lexical sub that has a prototype, with its sigil, and the prototype.
    pub prototypes: Vec<(Name, Rc<str>)>,
    /// The minor version of the `use VERSION` in force.
    pub version: Option<u32>,
    /// The `eval` is in a sub that has a signature.
    pub has_signature: bool,
}
