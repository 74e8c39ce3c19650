//! String `eval`.

use super::*;
use crate::base::strong_capture;
use crate::exec::caller_scope::is_debuggers;
use keshi_bytecode::Mentions;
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
    let outer = is_debuggers(&at.routine().sub).then(|| vm.caller_scope());
    let (mut request, scope) = (eval_request(at, index, code, context), std::cell::OnceCell::new());
    if let Some(outer) = outer {
        (request.lexicals, request.scope) = (outer.lexicals, scope.get_or_init(|| outer.scope));
    }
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
    // Reading a long text costs more than setting up a few variables.
    let mentions =
        if may_bring_code || code.len() > 64 * site.codes.len() { Mentions::ALL } else { Mentions::of(code.bytes()) };
    let wanted = site.codes.iter().enumerate().filter(|(_, code)| mentions.contains(**code));
    let lexicals = wanted.map(|(index, _)| lexical((&site.scope.lexicals[index], &site.variables[index]))).collect();
    EvalRequest { code, bytes: site.bytes, context, lexicals, scope: &site.scope }
}
