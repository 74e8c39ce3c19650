//! `eval STRING`.

use super::{Origin, Purpose};
use crate::base::{CallKind, Category, Context, LIST, Place, Result, Unit, Unwind, Vm};
use crate::exec::EvalRequest;
use keshi_runtime::{Str, Value};
use keshi_syntax::features::Feature;
use keshi_syntax::pragmas::{Pragmas, hint};
use keshi_syntax::tree::{EvalScope, Kind, Node, Sigil, Statement, Sub, Text, VariableId};
use keshi_syntax::{Source, SourceKind};
use std::rc::Rc;

impl Vm {
    /// Returns as a native function does. It catches `die`, and sets `$@`.
    pub fn eval_string(&mut self, mut request: EvalRequest) -> Result<Value> {
        if request.bytes && !request.code.downgrade() {
            return Err(self.error("Wide character in evalbytes"));
        }
        let (place, context) = (self.place(), request.context);
        let kind = CallKind::EvalString(request.code.clone());
        let result = self.with_frame(place, Some(kind), context, |vm| {
            vm.set_error(vm.empty_string().into());
            vm.run_string(request)
        });
        self.settle_eval(result)
    }

    /// Evaluates code that a pattern brought, leaving `$@` alone and letting errors through.
    pub(crate) fn run_code_block(&mut self, request: EvalRequest) -> Result<Value> {
        let kind = CallKind::EvalString(request.code.clone());
        self.with_frame(self.place(), Some(kind), Context::Scalar, |vm| vm.scalar_result(|vm| vm.run_string(request)))
    }

    /// The same, where no lexical variable is in sight.
    pub fn compile_unscoped_block(&mut self, code: Str) -> Result<Value> {
        let scope = &EvalScope::default();
        self.run_code_block(EvalRequest { code, bytes: false, context: Context::Scalar, lexicals: Vec::new(), scope })
    }

    /// Sets `$@` for the outcome of an `eval` or `do FILE`.
    pub(super) fn settle_eval(&mut self, result: Result<Value>) -> Result<Value> {
        // Destructors run first, so that they cannot change `$@`.
        let result = self.poll().and(result);
        let (result, error) = match result.map_err(|unwind| *unwind) {
            Ok(value) => (value, self.empty_string().into()),
            Err(Unwind::Die(exception)) => (LIST, exception),
            Err(other) => return Err(Box::new(other)),
        };
        self.set_error(error);
        Ok(result)
    }

    fn run_string(&mut self, request: EvalRequest) -> Result<Value> {
        let site = self.place().site;
        let mut pragmas = site.pragmas.clone();
        if pragmas.has(hint::UTF8) && (request.bytes || pragmas.features.has(Feature::UnicodeEval)) {
            pragmas = Rc::new(Pragmas { hints: pragmas.hints & !hint::UTF8, ..Pragmas::clone(&pragmas) });
        }
        let unit = Rc::new(Unit::default());
        let (mut names, mut gone) = (Vec::with_capacity(request.lexicals.len()), Vec::new());
        for (id, (name, _, value)) in (0..).zip(request.lexicals) {
            names.push(name);
            gone.extend(value.is_none().then_some(VariableId(id)));
            unit.statics.borrow_mut().extend(value.map(|value| (VariableId(id), value)));
        }
        let (file, subs) = (self.next_eval_name(), self.compiler.sub_count);
        let source = Source {
            is_unfinished: false,
            kind: SourceKind::Eval,
            text: Text {
                bytes: request.code.bytes().to_vec(),
                utf8: request.code.is_utf8() && !pragmas.has(hint::BYTES),
            },
            file: file.clone(),
            first_line: 1,
            package: self.inner_name(&site.package),
            outer_variables: &names,
            outer_scope: Some(request.scope),
            epilogue: "",
            record_tokens: false,
            is_examined: false,
        };
        let purpose = if request.context == Context::Scalar { Purpose::ScalarEval } else { Purpose::Other };
        let compiled = self.compile(source, &pragmas, &unit, Origin { purpose, ..Origin::default() });
        // The subs of the string have captured what they need, and must not keep the rest alive.
        unit.statics.borrow_mut().retain(|id, _| id.0 as usize >= names.len());
        let (has_compiled, has_subs) = (compiled.is_ok(), self.compiler.sub_count != subs);
        let result = compiled.and_then(|compiled| {
            if !gone.is_empty() {
                self.warn_of_unavailable(&compiled.parsed.unit, &gone)?;
            }
            self.run_unit(&compiled.code, request.context)
        });
        if !has_subs {
            self.release_lines(&file, has_compiled);
        }
        // A value that nobody wants is destroyed before `$@` is set.
        result.map(
            |value| {
                if request.context == Context::Void && !matches!(value, Value::Hole) { Value::Undef } else { value }
            },
        )
    }

    fn warn_of_unavailable(&mut self, unit: &Sub, gone: &[VariableId]) -> Result<()> {
        let Kind::Block(statements) = &unit.node(unit.body).kind else { return Ok(()) };
        for variable in unit.variables.iter().filter(|variable| gone.contains(&variable.id)) {
            let is_use =
                |node: &&Node| matches!(node.kind, Kind::Lexical(index) if unit.variable(index).id == variable.id);
            let Some(node) = unit.nodes.iter().find(is_use) else { continue };
            let holds_use =
                |statement: &&Statement| statement.node.is_some_and(|id| unit.node(id).span.end >= node.span.end);
            let site = statements.iter().find(holds_use).map_or(&unit.site, |statement| &statement.site).clone();
            let message = format!(
                "{} \"{}\" is not available",
                if variable.sigil == Sigil::Code { "Subroutine" } else { "Variable" },
                variable.name
            );
            self.with_frame(Place { site, line: node.line }, None, Context::Void, |vm| {
                vm.warn(Category::Closure, message)
            })?;
        }
        Ok(())
    }
}
