//! Calls, and the receiving of arguments by a signature.

use super::lists::Builder;
use super::*;
use keshi_syntax::tree::{BinaryOp, Signature};

impl<'a> Lowerer<'a> {
    /// The context of a call, and where a scalar result goes. `Want::Scalar(NONE)` asks for a new temporary.
    pub(super) fn destination(&mut self, want: Want) -> (Context, Operand) {
        match want {
            Want::List(_) => (Context::List, NONE),
            Want::Scalar(dst) if !dst.is_none() => (Context::Scalar, dst),
            _ => (self.context_of(want), self.temporary()),
        }
    }

    /// What `&NAME` or `&{...}` names: a glob, or a scalar to dereference.
    pub(super) fn callee(&mut self, node: NodeId) -> Operand {
        match self.kind(node) {
            Kind::Global(Sigil::Code | Sigil::Glob, symbol) => self.glob(*symbol),
            Kind::Lexical(index) => self.variable(*index),
            Kind::Deref(Sigil::Code, inner) => self.scalar(*inner),
            _ => self.scalar(node),
        }
    }

    /// Asking for a cell slows a call a little, so that is not done for each link of a chain of methods.
    fn may_be_lvalue_call(&self, node: NodeId) -> bool {
        matches!(self.kind(node), Kind::Call { .. })
    }

    /// A call of a sub or a method, or a string `eval`.
    pub(super) fn call(&mut self, node: NodeId, want: Want, lvalue: Lvalue) -> Operand {
        let (context, dst) = self.destination(want);
        match self.kind(node) {
            // Only a call with arguments of its own can give a cell, which an lvalue sub must hand on.
            Kind::Call { callee, arguments: None } if self.sub.is_lvalue && lvalue != Lvalue::No => {
                let (callee, mark) = (self.callee(*callee), self.open_list());
                self.emit(Ins::PushArguments { alias: true });
                self.emit(Ins::Call { context, lvalue, dst, callee, mark, items: List::EMPTY });
                self.close();
            }
            Kind::Call { callee, arguments: None } => {
                let callee = self.callee(*callee);
                self.emit(Ins::CallShared { context, dst, callee });
            }
            Kind::Call { callee, arguments: Some(arguments) } => {
                let known = if let Kind::Global(..) = self.kind(*callee) { self.callee(*callee) } else { NONE };
                // A raw callee says that the results are to be aliased.
                let wants_cells = want == Want::List(CELLS) && !known.is_none();
                let known = if wants_cells { known.raw() } else { known };
                let list = self.list(arguments, Passing::Arguments(known));
                let callee = if wants_cells { known } else { self.callee(*callee) };
                self.consume(list, |this, mark, items| {
                    this.emit(Ins::Call { context, lvalue, dst, callee, mark, items })
                });
            }
            Kind::MethodCall { invocant, method, arguments } => {
                let invocant = match self.kind(self.unwrapped(*invocant)) {
                    Kind::Call { .. } | Kind::MethodCall { .. }
                        if self.may_be_lvalue_call(self.unwrapped(*invocant)) =>
                    {
                        self.lvalue(*invocant)
                    }
                    _ => self.scalar(*invocant),
                };
                let list = self.extend(Builder::new(Passing::Arguments(NONE), vec![invocant]), arguments);
                let method = self.scalar(*method);
                self.consume(list, |this, mark, items| {
                    this.emit(Ins::CallMethod { context, lvalue, dst, method, mark, items })
                });
            }
            Kind::EvalString { code, bytes, scope } => {
                let code = self.scalar(*code);
                let index = self.add_eval(EvalSite { bytes: *bytes, ..self.eval_site(scope) });
                self.emit(Ins::EvalString { context, dst, code, index });
            }
            _ => {}
        }
        dst
    }

    pub(super) fn eval_site(&self, scope: &std::rc::Rc<tree::EvalScope>) -> EvalSite {
        let variables = scope.lexicals.iter().map(|index| self.chunk.variables[index.0 as usize]).collect();
        let codes = scope
            .lexicals
            .iter()
            .map(|index| Mentions::code(&self.sub.variable(*index).name.as_bytes()[1..]))
            .collect();
        EvalSite { scope: scope.clone(), variables, codes, bytes: false }
    }

    pub(super) fn add_eval(&mut self, site: EvalSite) -> u32 {
        self.chunk.evals.push(site);
        self.chunk.evals.len() as u32 - 1
    }

    pub(super) fn native(&mut self, function: Builtin, arguments: &[Operand], want: Want) -> Operand {
        self.native_list(function, Builder::new(Passing::Values, arguments.to_vec()), want)
    }

    pub(super) fn native_scalar(&mut self, function: Builtin, arguments: &[Operand], hint: Operand) -> Operand {
        self.native(function, arguments, Want::Scalar(hint))
    }

    /// Calls a function that returns a reference to a scalar, for that scalar's cell.
    pub(super) fn native_cell(&mut self, function: Builtin, arguments: &[Operand]) -> Operand {
        let src = self.native_scalar(function, arguments, NONE);
        self.emit_to(NONE, |dst| Ins::Deref { sigil: Sigil::Scalar, vivify: false, dst, src })
    }

    pub(super) fn native_list(&mut self, function: Builtin, list: Builder, want: Want) -> Operand {
        let (context, dst) = if want == Want::Void { (Context::Void, NONE) } else { self.destination(want) };
        self.consume(list, |this, mark, items| this.emit(Ins::Native { context, dst, function, mark, items }));
        dst
    }

    pub(super) fn signature(&mut self, signature: &'a Signature) {
        let count = signature.parameters.len() as u32;
        let least = signature.parameters.iter().filter(|parameter| !parameter.optional).count() as u32;
        let slurpy = signature.slurpy.map(|(sigil, _)| sigil);
        let most = if slurpy.is_some() { u32::MAX } else { count };
        self.emit(Ins::CheckSignature {
            least,
            most,
            pairs_from: if slurpy == Some(Sigil::Hash) { count } else { u32::MAX },
        });
        let variables = signature.parameters.iter().map(|parameter| parameter.variable);
        let target = |variable: Option<tree::VariableIndex>| {
            let Some(index) = variable else { return NONE };
            let register = self.allocate(index);
            match self.sub.variable(index).sigil {
                Sigil::Scalar if self.is_fresh(index) => register.temporary(),
                Sigil::Scalar => self.declare(index),
                _ => self.declare(index).raw(),
            }
        };
        let operands: Vec<_> = variables.chain(signature.slurpy.map(|(_, variable)| variable)).map(target).collect();
        for (some, skip) in operands.chunks(List::MAX_LENGTH).zip((0..).step_by(List::MAX_LENGTH)) {
            let targets = self.operands(some);
            self.emit(Ins::UnpackArguments { skip, targets });
        }
        let defaults = signature.parameters.iter().filter_map(|parameter| Some(parameter.default?.1));
        self.enter(defaults, Restores::Nothing);
        for ((parameter, variable), position) in signature.parameters.iter().zip(operands).zip(0..) {
            let Some((op, value)) = parameter.default else { continue };
            self.with_temporaries(|this| {
                let target = this.label();
                if let Some(op) = op.filter(|_| !variable.is_none()) {
                    this.short_circuit(op, variable.shared(), target);
                } else {
                    let (left, right) =
                        (this.emit_number(NONE, |dst| Ins::ArgumentCount { dst }), this.integer(position));
                    this.emit(Ins::JumpCompare { op: BinaryOp::Greater, when: true, left, right, target });
                }
                this.produce(value, if variable.is_none() { Want::Void } else { Want::Scalar(variable.shared()) });
                this.bind(target);
            });
        }
    }
}
