//! `my sub` and `state sub`. Each is a variable that holds a code reference, and is set when its block is entered.

use super::declaration::Declarator;
use super::scope::Target;
use super::statement::Outcome;
use super::*;
use crate::tree::{Kind, LogicalOp, Origin, Sigil, VariableId};
use crate::warnings::Category;

impl Parser<'_> {
    /// Without a `declarator`, this defines a sub that was declared earlier.
    pub(super) fn lexical_sub(
        &mut self,
        declarator: Option<Declarator>,
        word: Word,
        is_method: bool,
        mark: Mark,
    ) -> Parse<Outcome> {
        let name = self.name(word);
        if self.words[word].is_qualified {
            let declarator = declarator.map_or("my", Declarator::name);
            self.token_before = (mark.offset - self.input.base) as usize;
            self.error_behind(&format!("\"{declarator}\" subroutine &{name} can't be in a package"));
        }
        let header = self.header(&name, is_method)?;
        let prototype = header.prototype.clone();
        let mut sub = None;
        if matches!(self.peek(), b'{' | b'(') {
            self.open_function(SubKind::Anonymous, mark);
            sub = Some(Sub { name: Some(name.clone()), ..self.sub_body(header, is_method.then_some(&name))? });
        }
        let target = match declarator {
            Some(declarator) => {
                let index = self.declare_lexical(Sigil::Code, word, declarator.origin());
                self.move_declaration(mark.offset, true);
                self.introduce();
                self.node(Kind::Declare(index), mark)
            }
            None => self.resolve(Sigil::Code, word, mark)?,
        };
        if let Some(binding) = self.binding_mut(Sigil::Code, word) {
            binding.prototype = prototype.clone();
        }
        let Some(sub) = sub else {
            let mut arguments = vec![self.string(&name, mark)];
            arguments.extend(prototype.map(|prototype| self.string(&prototype, mark)));
            let stub = self.call_builtin(Builtin::SubDeclared, arguments, mark);
            return Ok(Outcome::Hoisted(self.node(Kind::LogicalAssign(LogicalOp::DefinedOr, target, stub), mark)));
        };
        // It cannot be made before the variables of this block that it captures.
        let own = self.binding(Sigil::Code, word).and_then(|binding| match binding.target {
            Target::Lexical { id, depth, .. } => Some((id, depth)),
            _ => None,
        });
        let must_wait = sub.captures().any(|variable| variable.id.0 >= self.scope.first_variable);
        let sub = Rc::new(sub);
        // One that was declared ahead belongs to the block of its declaration, if that has all that it captures.
        let declared = own.filter(|&(id, depth)| {
            declarator.is_none()
                && depth == self.function_depth()
                && !self.lexical_subs.contains_key(&id)
                && (id.0 >= self.scope.first_variable || sub.captures().all(|variable| variable.id.0 <= id.0))
        });
        if let Some((id, depth)) = own {
            if self.lexical_subs.insert(id, Some(sub.clone())).is_some() {
                self.warn_at(Category::Redefine, &format!("Subroutine {name} redefined"), mark.line);
            }
            let is_captured = depth > 0 && self.owned_variable(id).is_some_and(|variable| variable.captured_early);
            if is_captured || depth != self.function_depth() {
                self.define_early(id);
            }
        }
        let closure = self.closure(sub, mark);
        let assignment = self.assign(target, closure);
        if let Some((id, _)) = declared {
            self.late_bodies.push((id, self.implied_statement(assignment)));
            return Ok(Outcome::Nothing);
        }
        Ok(if must_wait { Outcome::Compound(assignment) } else { Outcome::Hoisted(assignment) })
    }

    /// Gives a lexical sub its code now, since a named sub or a `BEGIN` block may call it before its block runs.
    pub(super) fn define_early(&mut self, id: VariableId) {
        let Some(sub) = self.lexical_subs.get_mut(&id).and_then(Option::take).filter(|_| self.error_count == 0) else {
            return;
        };
        for needed in sub
            .captures()
            .filter(|variable| variable.origin == Origin::Captured)
            .map(|variable| variable.id)
            .chain([id])
        {
            if let Some(variable) = self.owned_variable(needed) {
                variable.captured_early = true;
            }
            self.define_early(needed);
        }
        self.host.define_lexical_sub(id, sub);
    }

    /// The declaration of a variable, in whichever open sub has it.
    fn owned_variable(&mut self, id: VariableId) -> Option<&mut crate::tree::Variable> {
        let functions = std::iter::once(&mut self.function).chain(self.outer_functions.iter_mut().rev());
        functions
            .flat_map(|function| function.variables.iter_mut().rev())
            .find(|variable| variable.id == id && matches!(variable.origin, Origin::My | Origin::State))
    }
}
