//! The running statement and the calls that led to it, in perl's structures. They last until the call into C ends.

use super::prelude::*;
use keshi_syntax::tree;
use keshi_vm::{CallKind, Position};
use std::cell::Cell;

/// How many levels of `caller` C is shown.
pub(crate) const DEEPEST: usize = 1000;

/// The fields that every op has, which say nothing here.
type BaseOp = [usize; 5];

/// `COP`, in `cop.h`.
#[repr(C)]
pub struct Cop {
    op: BaseOp,
    line: u32,
    hints: u32,
    stash: Option<Hv>,
    file: *mut c_char,
    /// Null outside any pragma.
    warnings: *mut c_char,
    hint_hash: Option<Hv>,
    sequence: u32,
    /// Null unless it is running.
    position: *const Position,
}

/// `PERL_CONTEXT`.
#[repr(C)]
struct Call {
    kind: u8,
    gimme: u8,
    has_arguments: bool,
    old_op: u16,
    cop: *mut Cop,
    code: Option<Cv>,
    old_depth: i32,
}

/// `PERL_SI`.
#[repr(C)]
pub struct Calls {
    first: *mut Call,
    previous: *mut Calls,
    last: i32,
    limit: i32,
    kind: i32,
}

unsafe extern "C" {
    static PL_WARN_NONE: c_char;
    fn keshi_make_statement(cop: *mut c_void);
    fn keshi_eval_op(kind: c_char) -> u16;
}

pub(crate) fn cop_at(perl: &Perl, place: &keshi_vm::Place) -> *mut Cop {
    let (level, pragmas) = (perl.level(), &place.site.pragmas);
    let keep_chars = |bytes: &[u8]| {
        let text = Str::for_c(bytes, false);
        let start = text.first_byte().cast();
        level.keep(text);
        start
    };
    let hint_hash = Vm::frozen_hint_hash(pragmas);
    let cop = level.keep(Cop {
        op: BaseOp::default(),
        line: place.line,
        hints: pragmas.hints,
        stash: Some(Hv::of(&perl.ask(|vm| vm.package(&place.site.package)).stash)),
        file: keep_chars(&place.site.file),
        warnings: pragmas.warnings.0.as_deref().map_or(std::ptr::null_mut(), keep_chars),
        hint_hash: if let Value::HashRef(hash) = &hint_hash { Some(Hv::of(hash)) } else { None },
        sequence: 0,
        position: std::ptr::null(),
    });
    level.keep(hint_hash);
    // SAFETY: it only fills in the op.
    unsafe { keshi_make_statement(cop.cast()) };
    cop
}

fn running_cop(perl: &Perl, place: &keshi_vm::Place, position: Option<Position>) -> *mut Cop {
    let cop = cop_at(perl, place);
    // A number of zero would seem to see every variable.
    let sequence = position.as_ref().map_or(u32::MAX, |position| super::pads::sequence_number(perl, position));
    let position = position.map_or(std::ptr::null_mut(), |position| perl.level().keep(position));
    // SAFETY: it has just been made.
    unsafe { ((*cop).sequence, (*cop).position) = (sequence, position) };
    cop
}

fn lazily<T>(place: &Cell<*mut T>, make: impl FnOnce() -> *mut T) -> *mut *mut T {
    if place.get().is_null() {
        place.set(make());
    }
    place.as_ptr()
}

/// `PL_curcop`.
pub fn keshi_curcop(perl: &Perl) -> *mut *mut Cop {
    lazily(&perl.level().cop, || running_cop(perl, &perl.ask(|vm| vm.place()), perl.ask(|vm| vm.running_position())))
}

/// `&PL_compiling`: the pragmas that are being compiled, at the place of the innermost `BEGIN` block.
pub fn keshi_compiling(perl: &Perl) -> *mut Cop {
    lazily(&perl.level().compiling, || cop_at(perl, &perl.ask(|vm| vm.compiling_place())));
    perl.level().compiling.get()
}

/// `CopLABEL`.
pub fn keshi_label(current: &Perl, cop: *mut Cop, length: Out<usize>, flags: Out<u32>) -> *mut c_char {
    let label = || {
        // SAFETY: C passes a statement that it was given, whose position lasts as long.
        let Position { sub, node, .. } = unsafe { cop.as_ref()?.position.as_ref() }?;
        let here = sub.node(*node).span;
        let is_here = |statement: &&tree::Statement| {
            let span = statement.node.filter(|id| id >= node).map(|id| sub.node(id).span);
            span.is_some_and(|span| span.start <= here.start && here.end <= span.end)
        };
        let find = |it: &'_ tree::Node| match &it.kind {
            tree::Kind::Block(statements) => statements.iter().find(is_here).map(|it| it.labels.last().cloned()),
            _ => None,
        };
        sub.nodes[node.0 as usize..].iter().find_map(find)?.filter(|label| !label.contains(' '))
    };
    label().map_or(std::ptr::null_mut(), |label| {
        length.set(label.len());
        flags.set(if label.is_ascii() { 0 } else { sv::UTF8 });
        current.lasting_chars(label.as_bytes())
    })
}

pub fn is_lvalue_sub(perl: &Perl) -> i32 {
    const LVALUE_INTRO: i32 = 0x80;
    if perl.ask(|vm| vm.is_called_as_lvalue()) { LVALUE_INTRO } else { 0 }
}

/// Whether C has made `PL_curcop` a statement without warnings.
pub(crate) fn are_warnings_silenced(perl: &Perl) -> bool {
    // SAFETY: C keeps alive whatever statement it makes the current one.
    unsafe { perl.level().cop.get().as_ref() }.is_some_and(|cop| cop.warnings.cast_const() == &raw const PL_WARN_NONE)
}

/// `PL_curstackinfo`: one stack, with a context for each level of `caller`, up to a limit.
pub fn keshi_calls(perl: &Perl) -> *mut *mut Calls {
    const SUB: u8 = 9;
    const EVAL: u8 = 11;
    let mut depths = keshi_runtime::HashMap::default();
    let call = |call: keshi_vm::Activation| {
        let (kind, op) = match &call.kind {
            CallKind::Sub(_) => (SUB, 0),
            CallKind::EvalBlock => (EVAL, b'b'),
            CallKind::EvalString(_) => (EVAL, b's'),
            CallKind::Require(_) | CallKind::Do(_) => (EVAL, b'r'),
        };
        let code = call.code.as_deref().map(Cv::of).or_else(|| (op != b'b').then(|| super::pads::nothing(perl)));
        let depth = code.map(|code| depths.entry(code.address()).or_insert(code.depth()));
        Call {
            kind,
            gimme: crate::entry::gimme(call.context),
            has_arguments: call.has_arguments,
            // SAFETY: it only looks the number up.
            old_op: unsafe { keshi_eval_op(op as c_char) },
            cop: running_cop(perl, &call.place, call.position),
            code,
            old_depth: depth.map_or(0, |depth| {
                *depth = depth.saturating_sub(1);
                *depth as i32
            }),
        }
    };
    lazily(&perl.level().calls, || {
        let mut all: Vec<_> = perl.ask(|vm| vm.activations(DEEPEST)).into_iter().map(call).collect();
        all.reverse();
        let last = all.len() as i32 - 1;
        let calls = Calls { first: all.as_mut_ptr(), previous: std::ptr::null_mut(), last, limit: last, kind: 1 };
        perl.level().keep(all);
        perl.level().keep(calls)
    })
}

pub fn keshi_is_in_eval(perl: &Perl) -> bool {
    perl.ask(|vm| vm.is_in_eval())
}

pub fn keshi_has_hint(perl: &Perl, hint: u32) -> bool {
    perl.ask(|vm| vm.has_hint(hint))
}
