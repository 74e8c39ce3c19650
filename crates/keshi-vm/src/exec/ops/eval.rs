//! String `eval`.

use super::*;
use crate::base::strong_capture;
use keshi_runtime::Str;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{EvalScope, Name};

pub struct EvalRequest<'a> {
    pub code: Str,
    /// `evalbytes`.
    pub bytes: bool,
    pub context: Context,
    /// Each is a cell, an array reference or a hash reference, or `None` if the variable is gone.
    pub lexicals: Vec<(Name, Sigil, Option<Value>)>,
    pub scope: &'a EvalScope,
}

#[inline(never)]
pub(crate) fn eval_string(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    context: Context,
    dst: Operand,
    code: Operand,
    index: u32,
) -> Result<()> {
    let code = at.take(vm, code).and_then(|code| vm.trusted_code(&code))?;
    let request = eval_request(at, index, code, context);
    vm.real_arguments();
    let result = match context {
        Context::List => vm.eval_string(request)?,
        _ => vm.scalar_result(|vm| vm.eval_string(request))?,
    };
    deliver(vm, at, context, dst, result)
}

pub(super) fn eval_request<'a>(at: Window, index: u32, code: keshi_runtime::Str, context: Context) -> EvalRequest<'a> {
    let (sub, site) = (&at.routine().sub, &at.routine().chunk.evals[index as usize]);
    let lexical = |(index, operand): (&keshi_syntax::tree::VariableIndex, &Operand)| {
        let variable = sub.variable(*index);
        (variable.name.clone(), variable.sigil, strong_capture(capture(at, *operand, variable.sigil)))
    };
    let may_bring_code = at.frame().place().is_some_and(|place| place.site.pragmas.has(hint::RE_EVAL));
    let mentions = if may_bring_code { Mentions::ALL } else { Mentions::of(code.bytes()) };
    let is_wanted =
        |(index, _): &(&keshi_syntax::tree::VariableIndex, &Operand)| mentions.may_name(&sub.variable(**index).name);
    let lexicals = site.scope.lexicals.iter().zip(&site.variables).filter(is_wanted).map(lexical).collect();
    EvalRequest { code, bytes: site.bytes, context, lexicals, scope: &site.scope }
}

/// Which names a piece of code may use. Most name few of the variables in sight, and are spared the others.
struct Mentions([u64; 4]);

impl Mentions {
    const ALL: Mentions = Mentions([u64::MAX; 4]);

    fn of(code: &[u8]) -> Mentions {
        let mut bits = [0; 4];
        for word in code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty()) {
            // These can lead to code that is not in the text: `s///ee`, `eval`, and whatever changes the pragmas.
            let has_modifiers = word.len() < 12
                && word.iter().filter(|byte| **byte == b'e').count() > 1
                && word.iter().all(|byte| b"msixpodualngcer".contains(byte));
            if has_modifiers || matches!(word, b"eval" | b"evalbytes" | b"use" | b"no" | b"BEGIN") {
                return Mentions::ALL;
            }
            let (at, bit) = Mentions::place(word);
            bits[at] |= bit;
        }
        Mentions(bits)
    }

    fn place(word: &[u8]) -> (usize, u64) {
        let hash = word
            .iter()
            .fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add((*byte).into()))
            .wrapping_mul(0x9e37_79b9)
            >> 24;
        (hash as usize / 64, 1 << (hash % 64))
    }

    /// The name has its sigil.
    fn may_name(&self, name: &str) -> bool {
        let (at, bit) = Mentions::place(&name.as_bytes()[1..]);
        self.0[at] & bit != 0 || !name.is_ascii()
    }
}
