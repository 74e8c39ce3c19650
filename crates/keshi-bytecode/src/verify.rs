//! Checks a chunk for all that the interpreter and the JIT take on trust. Their `SAFETY` comments cite this.
//!
//! Lowering checks each chunk that it makes in builds with debug assertions, which the tests and the fuzzers use.

use crate::Instruction::*;
use crate::*;
use keshi_syntax::tree::{Kind, Nodes, Sub};

type Verdict = Result<(), String>;

fn require(holds: bool, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault.into()) }
}

impl Chunk {
    /// Proves of a chunk that was lowered from `sub` for `context`:
    ///
    /// - every operand, list, label and index is inside its table, and control never runs off the end;
    /// - no constant is written as if it were a register;
    /// - a mark is written by `Mark` alone, and a call of a method has an invocant;
    /// - regions nest, inner ones first;
    /// - each call is made in the context that the tree has settled for it.
    pub fn verify(&self, sub: &Sub, context: Context) -> Verdict {
        let verifier = Verifier { chunk: self, sub, context, captures: sub.capture_slots() };
        require(self.code.last().is_some_and(|op| !op.instruction.falls_through()), "control runs off the end")?;
        require(self.origins.len() == self.code.len(), "an instruction has no origin")?;
        for (index, op) in self.code.iter().enumerate() {
            verifier.instruction(index).map_err(|fault| format!("{fault}, at {index}: {:?}", op.instruction))?;
        }
        verifier.marks()?;
        verifier.regions()?;
        let sites =
            self.closures.iter().map(|site| &site.captures).chain(self.evals.iter().map(|site| &site.variables));
        sites.flatten().chain(&self.variables).try_for_each(|operand| verifier.operand(*operand))
    }
}

struct Verifier<'a> {
    chunk: &'a Chunk,
    sub: &'a Sub,
    context: Context,
    captures: usize,
}

impl Verifier<'_> {
    fn operand(&self, operand: Operand) -> Verdict {
        let sizes = [self.chunk.register_count as usize, self.chunk.constants.len(), self.captures, usize::MAX];
        require((operand.index() as usize) < sizes[operand.table()], "an operand is outside its table")
    }

    fn label(&self, label: Label) -> Verdict {
        require((label.0 as usize) < self.chunk.code.len(), "a label is outside the code")
    }

    fn registers(&self, count: u32) -> Verdict {
        require(count <= self.chunk.register_count, "more registers are named than there are")
    }

    fn field(&self, field: &Field) -> Verdict {
        match *field {
            Field::Label(label) => return self.label(label),
            Field::Pair(first) => self.registers(first.as_register().ok_or("a pair is not of registers")? + 2)?,
            Field::Items(list) | Field::Aliases(list) | Field::Targets(list) | Field::Slots(list) => {
                require(list.range().end <= self.chunk.operands.len(), "a list is outside the operands")?
            }
            _ => {}
        }
        self.chunk.operands_of(field).iter().try_for_each(|operand| {
            let is_written = matches!(field, Field::Out(_)) || matches!(field, Field::Targets(_)) && !operand.is_raw();
            let may_be_missing = !matches!(field, Field::Items(_) | Field::Aliases(_) | Field::Slots(_));
            require(may_be_missing || !operand.is_none(), "an item is missing")?;
            require(!is_written || !operand.is_constant() || self.is_cell(*operand), "a constant is written")?;
            self.operand(*operand)
        })
    }

    fn is_cell(&self, constant: Operand) -> bool {
        !constant.is_temporary()
            && matches!(
                self.chunk.constants.get(constant.index() as usize),
                Some(Constant::Cell | Constant::Counter(..))
            )
    }

    fn instruction(&self, index: usize) -> Verdict {
        let (chunk, origin) = (self.chunk, self.chunk.origins[index]);
        require((origin.place as usize) < chunk.places.len(), "a place is outside its table")?;
        require((origin.node.0 as usize) < self.sub.nodes.len(), "a node is outside the tree")?;
        let mut verdict = Ok(());
        chunk.code[index]
            .instruction
            .for_each_field(|field| verdict = verdict.clone().and_then(|()| self.field(&field)));
        verdict?;
        let inside = |index: u32, length: usize| require((index as usize) < length, "an index is outside its table");
        match chunk.code[index].instruction {
            Clear { first, count } => self.registers(first + count),
            Return { live, .. } | ReturnList { live, .. } | Goto { live, .. } => self.registers(live),
            Closure { index, .. } => inside(index, chunk.closures.len()),
            Transliterate { table, .. } => inside(table, chunk.transliterations.len()),
            PreparePattern { site, .. }
            | JumpPrepared { site, .. }
            | Match { site, .. }
            | MatchGlobal { site, .. }
            | JumpMatch { site, .. }
            | JumpMatchGlobal { site, .. }
            | Substitute { site, .. }
            | StartSubstitution { site, .. }
            | ContinueSubstitution { site, .. }
            | FinishSubstitution { site, .. }
            | QuoteRegex { site, .. }
            | Split { site, .. } => inside(site, chunk.patterns.len()),
            FieldGet { key, .. } | FieldSet { key, .. } => require(key.is_constant(), "a field's key is not constant"),
            CallMethod { mark, items, .. } if mark.is_none() && items.range().is_empty() => Err("no invocant".into()),
            EvalString { index, .. } if index as usize >= chunk.evals.len() => inside(index, 0),
            Call { context, .. }
            | CallMethod { context, .. }
            | CallShared { context, .. }
            | EvalString { context, .. } => self.call_context(origin, context),
            _ => Ok(()),
        }
    }

    fn call_context(&self, origin: Origin, context: Context) -> Verdict {
        if !matches!(self.sub.kind(origin.node), Kind::Call { .. } | Kind::MethodCall { .. } | Kind::EvalString { .. })
        {
            return Ok(());
        }
        let usage = self.sub.usage(origin.node);
        let settled = usage.context.unwrap_or(self.context);
        // At the end of a file or an `eval` string, it may stand before a comma.
        if usage.context.is_none() && !usage.is_returned && (settled, context) == (Context::Scalar, Context::Void) {
            return Ok(());
        }
        let line = self.chunk.places[origin.place as usize].line;
        require(context == settled, &format!("the tree has settled on {settled:?} context for line {line}"))
    }

    /// A mark is an address, so its register must hold nothing else for as long as its list is being built.
    fn marks(&self) -> Verdict {
        let mut writers = vec![None; self.chunk.register_count as usize];
        for op in &self.chunk.code {
            for mark in op.instruction.marks().into_iter().filter(|mark| !mark.is_none()) {
                let writer = mark.as_register().and_then(|register| writers[register as usize]);
                require(matches!(writer, Some(Mark { .. })), &format!("{:?} has no mark", op.instruction))?;
            }
            op.instruction.for_each_field(|field| {
                if let Field::Out(dst) = field
                    && let Some(register) = dst.as_register()
                {
                    writers[register as usize] = Some(op.instruction);
                }
            });
        }
        Ok(())
    }

    fn regions(&self) -> Verdict {
        // The regions so far that lie in no other.
        let mut outermost: Vec<&Region> = Vec::new();
        for region in &self.chunk.regions {
            require(
                region.start <= region.end && region.end as usize <= self.chunk.code.len(),
                "a region is inside out",
            )?;
            require(outermost.last().is_none_or(|last| last.end <= region.end), "regions are out of order")?;
            while outermost.pop_if(|inner| inner.start >= region.start).is_some() {}
            require(outermost.last().is_none_or(|last| last.end <= region.start), "regions overlap")?;
            outermost.push(region);
            match &region.kind {
                RegionKind::Scope(operand) | RegionKind::List(operand) => self.operand(*operand)?,
                RegionKind::Loop(targets) => {
                    [targets.next, targets.last, targets.redo].into_iter().try_for_each(|label| self.label(label))?;
                    self.registers(targets.live)?;
                }
                RegionKind::Catch { handler, live, variable, .. } => {
                    self.label(*handler).and(self.registers(*live))?;
                    variable.map_or(Ok(()), |variable| self.operand(variable))?;
                }
            }
        }
        let mut targets = self.chunk.labels.values().flatten();
        targets.try_for_each(|goto| self.label(goto.target).and(self.registers(goto.live)).and(self.operand(goto.mark)))
    }
}

impl Instruction {
    /// The operands that it takes for heights of the list stack.
    fn marks(&self) -> [Operand; 2] {
        match *self {
            DropList { mark, keep: second }
            | ListSlice { mark, indices: second, .. }
            | AssignList { mark, targets: second, .. }
            | AssignSlice { mark, keys: second, .. } => [mark, second],
            Slice { mark, .. }
            | ArrayPush { mark, .. }
            | Resolve { mark }
            | PopLast { mark, .. }
            | PopCount { mark, .. }
            | MakeArray { mark, .. }
            | MakeHash { mark, .. }
            | Unpack { mark, .. }
            | Call { mark, .. }
            | CallMethod { mark, .. }
            | Native { mark, .. }
            | ReturnList { mark, .. }
            | PreparePattern { mark, .. } => [mark, Operand::NONE],
            _ => [Operand::NONE; 2],
        }
    }
}

/// Lowers a sub and its closures in each context, with and without taint, so that the verifier sees all their code.
pub fn lower_every_way(sub: &Sub) {
    let mut closures = Vec::new();
    for context in [Context::Void, Context::Scalar, Context::List] {
        for is_tainting in [false, true] {
            if let Ok(chunk) = lower_with(
                sub,
                context,
                Options { notes_strings: is_tainting, is_tainting, is_indexed: None, counts: is_tainting },
            ) {
                closures = chunk.closures;
            }
        }
    }
    closures.iter().for_each(|closure| lower_every_way(&closure.sub));
}
