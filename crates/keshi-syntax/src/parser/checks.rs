//! Checks on constructs that have just been parsed: what cannot be modified, and what is probably a slip.

use super::*;

/// What lies between a `\` that is assigned to and one of its variables.
#[derive(Clone, Copy, Default)]
struct Around {
    in_parentheses: bool,
    is_local: bool,
}

impl Parser<'_> {
    pub(super) fn is_modifiable(&self, id: NodeId) -> bool {
        self.unmodifiable_part(id, Context::Scalar).is_none()
    }

    fn unmodifiable_part(&self, id: NodeId, context: Context) -> Option<NodeId> {
        match *self.kind(id) {
            Kind::List(ref items) => items.iter().find_map(|&item| self.unmodifiable_part(item, context)),
            Kind::Conditional { then, otherwise, .. } => {
                self.unmodifiable_part(then, context).or_else(|| self.unmodifiable_part(otherwise, context))
            }
            Kind::Local(inner) => self.unmodifiable_part(inner, context),
            Kind::Binary(BinaryOp::Repeat, left, _) if context == Context::List => {
                self.unmodifiable_part(left, context)
            }
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Deref(..) | Kind::LastIndex(_) => None,
            Kind::ArrayElement { .. } | Kind::HashElement { .. } | Kind::Slice { pairs: false, .. } => None,
            Kind::Assign { .. } | Kind::BinaryAssign(..) | Kind::LogicalAssign(..) => None,
            Kind::Unary(op, _) if op.alias == Alias::Operand => None,
            Kind::Call { .. } | Kind::MethodCall { .. } => None,
            Kind::Reference(_) if self.has(Feature::RefAliasing) => None,
            Kind::Builtin(function, ref arguments) => match function.alias {
                Alias::Part if arguments.len() < 4 => None,
                Alias::Target if context == Context::List || function != Builtin::Undef => None,
                Alias::Operand if function != Builtin::Lock => {
                    arguments.first().and_then(|&inner| self.unmodifiable_part(inner, context))
                }
                _ => Some(id),
            },
            _ => Some(id),
        }
    }

    fn check_target(&mut self, target: NodeId, operation: &str, context: Context) {
        if let Kind::Call { callee, .. } = *self.kind(self.unwrapped(target))
            && let Kind::Global(_, symbol) = *self.kind(callee)
            && let name = self.function.symbols[symbol.0 as usize].name.clone()
            && self.host.find_sub(&name).is_some_and(|info| info.is_defined && !info.is_lvalue)
        {
            self.error(&format!("Can't modify non-lvalue subroutine call of &{name} in {operation}"));
        } else if let Some(part) = self.unmodifiable_part(target, context) {
            self.error(&format!("Can't modify {} in {operation}", self.describe(part)));
        }
    }

    pub(super) fn check_scalar_target(&mut self, target: NodeId, operation: &str) {
        let inner = self.unwrapped(target);
        match self.kind(inner) {
            _ if self.is_container(inner) => {
                self.error(&format!("Can't modify {} in {operation}", self.describe(target)))
            }
            // These yield one of their operands, which is modified in place.
            Kind::Logical(..) | Kind::Do(_) => {}
            // Any other change fails only when it is tried.
            Kind::Builtin(Builtin::Undef, _) if operation != "scalar assignment" => {}
            _ => match self.kind(target) {
                // In scalar context a list yields only its last item.
                Kind::List(items) if let Some(&last) = items.last() => {
                    self.check_target(last, operation, Context::Scalar)
                }
                _ => self.check_target(target, operation, Context::Scalar),
            },
        }
    }

    pub(super) fn check_aliasing(&mut self) -> Parse<()> {
        if !self.has(Feature::RefAliasing) {
            return self.fatal("Experimental aliasing via reference not enabled");
        }
        self.warn_by_default(Category::ExperimentalRefaliasing, "Aliasing via reference is experimental");
        Ok(())
    }

    /// Checks each `\` in the target of an assignment.
    fn check_aliases(&mut self, id: NodeId, assignment: &str) -> Parse<()> {
        match *self.kind(id) {
            Kind::List(ref items) => {
                items.clone().into_iter().try_for_each(|item| self.check_aliases(item, assignment))
            }
            Kind::Conditional { then, otherwise, .. } => {
                [then, otherwise].into_iter().try_for_each(|arm| self.check_aliases(arm, assignment))
            }
            Kind::Reference(inner) => {
                if let Some(what) = self.unaliasable_part(inner, Around::default()) {
                    self.error(&format!("Can't modify reference to {what} in {assignment} assignment"));
                    return Ok(());
                }
                self.check_aliasing()
            }
            _ => Ok(()),
        }
    }

    fn unaliasable_part(&self, id: NodeId, around: Around) -> Option<&'static str> {
        match (self.kind(id), self.sigil_of(id)) {
            (Kind::List(items), _) => {
                let around = Around { in_parentheses: items.len() == 1, ..around };
                items.iter().find_map(|&item| self.unaliasable_part(item, around))
            }
            (&Kind::Local(inner), _) => self.unaliasable_part(inner, Around { is_local: true, ..around }),
            (&Kind::Conditional { then, otherwise, .. }, _) => {
                let around = Around { in_parentheses: false, ..around };
                [then, otherwise].into_iter().find_map(|arm| self.unaliasable_part(arm, around))
            }
            (&Kind::Reference(inner), _) => self.unaliasable_part(inner, around),
            (Kind::ArrayElement { .. } | Kind::HashElement { .. } | Kind::Slice { pairs: false, .. }, _) => None,
            (&Kind::Deref(_, inner), _) if self.is_call_of(inner, &[Builtin::AttributesApply]) => None,
            (Kind::Deref(..), Some(Sigil::Code)) => Some("&$x"),
            (Kind::Deref(..), _) | (_, None | Some(Sigil::Glob)) => Some(self.describe(id)),
            (_, Some(Sigil::Hash)) if around.in_parentheses => Some("parenthesized hash"),
            (_, Some(Sigil::Array)) if around.in_parentheses && around.is_local => {
                Some("localized parenthesized array")
            }
            _ => None,
        }
    }

    pub(super) fn check_assignment(&mut self, target: NodeId, value: NodeId) -> Parse<()> {
        let single = [target];
        let items = if let Kind::List(items) = self.kind(target) { &items[..] } else { &single };
        let is_state = |&id: &NodeId| self.declares(self.without_attributes(id), Origin::State);
        let is_list = self.is_list_target(target);
        let has_state = items != single
            && items.iter().any(|&item| {
                is_state(&self.unwrapped(item))
                    || matches!(self.kind(item), Kind::List(inner) if inner.iter().any(is_state))
            });
        let has_alias =
            items.iter().any(|&item| matches!(self.kind(item), Kind::Reference(_) | Kind::Conditional { .. }));
        // `split` need not look further than one field past the last scalar that it fills.
        let limit = Some(items.len() as i64 + 1).filter(|_| is_list);
        let limit = limit.filter(|_| items.iter().all(|&item| !self.is_list_target(item)));
        if !is_list {
            self.check_scalar_use(value);
        }
        if let Kind::Conditional { then, otherwise, .. } = *self.kind(target)
            && self.is_list_branch(then) != self.is_list_branch(otherwise)
        {
            self.error("Assignment to both a list and a scalar");
        }
        if let Kind::Builtin(function @ (Builtin::Substr | Builtin::Vec), arguments) = self.kind(self.unwrapped(target))
            && let (name, Some(&text)) = (function.name, arguments.first())
            && self.is_container(text)
        {
            self.check_scalar_target(text, name);
        }
        if is_list {
            let span = self.function.nodes[target.0 as usize].span;
            let is_excused = |warning: &mut late::LateWarning| {
                (span.start..span.end).contains(&warning.offset) && warning.category == Category::Syntax
            };
            while self.function.late_warnings.pop_if(is_excused).is_some() {}
        }
        if has_state {
            self.error("Initialization of state variables in list currently forbidden");
        }
        if has_alias {
            self.check_aliases(target, if is_list { "list" } else { "scalar" })?;
        }
        match is_list {
            true => self.check_target(target, "list assignment", Context::List),
            false => self.check_target(target, "scalar assignment", Context::Scalar),
        }
        let value = self.unwrapped(value);
        if let (Some(count), Kind::Split { limit: given, .. }) = (limit, self.kind(value))
            && given.is_none_or(|given| self.known_integer(given, 0) == Some(0))
        {
            let count = self.integer(count, self.mark_of(value));
            if let Kind::Split { limit, .. } = self.kind_mut(value) {
                *limit = Some(count);
            }
        }
        Ok(())
    }

    pub(super) fn check_localizable(&mut self, id: NodeId) -> Parse<()> {
        match *self.kind(id) {
            Kind::List(ref items) => items.clone().into_iter().try_for_each(|item| self.check_localizable(item)),
            Kind::Lexical(index) | Kind::Declare(index) => self
                .fatal(&format!("Can't localize lexical variable {}", self.function.variables[index.0 as usize].name)),

            Kind::Reference(inner) => self.check_localizable(inner),
            Kind::Assign { .. }
            | Kind::BinaryAssign(..)
            | Kind::LogicalAssign(..)
            | Kind::Unary(UnaryOp::PreIncrement | UnaryOp::PreDecrement, _) => {
                self.warn(Category::Syntax, &format!("Useless localization of {}", self.describe(id)));
                Ok(())
            }
            _ => {
                self.check_target(id, "local", Context::List);
                Ok(())
            }
        }
    }

    /// Warns of `my $a, $b = ...`.
    pub(super) fn check_missing_parentheses(&mut self, node: NodeId, keyword: &str) {
        if self.peek() != b',' || matches!(self.kind(node), Kind::List(_)) {
            return;
        }
        let is_in_list =
            |byte: u8| input::is_word_byte(byte) || b"$@%, \t\n".contains(&byte) || byte == b'*' && keyword == "local";
        let end = self.run_end(self.input.position, is_in_list);
        let mut items =
            self.input.bytes[self.input.position + 1..end].split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        let is_variable = |item: &[u8]| match item {
            [b'$' | b'@' | b'%' | b'*', name @ ..] => name.iter().all(|&byte| input::is_word_byte(byte)),
            _ => false,
        };
        if matches!(self.byte(end), b';' | b'=') && items.all(is_variable) {
            self.warn(Category::Parenthesis, &format!("Parentheses missing around \"{keyword}\" list"));
        }
    }

    /// Checks the arguments of the built-in functions that want more than values.
    pub(super) fn check_call(&mut self, function: Builtin, arguments: &mut [NodeId]) -> Parse<()> {
        let name = function.name;
        let Some(first) = arguments.first().map(|&first| self.unwrapped(first)) else { return Ok(()) };
        if function.parameters.iter().next() == Some(keshi_ops::Parameter::Named) {
            arguments[0] = first;
        }
        if matches!(function, Builtin::Defined | Builtin::Exists | Builtin::Undef | Builtin::Lock) {
            self.name_subs_in(first);
        }
        self.check_first_argument(function, first);
        let sigil = self.sigil_of(first);
        match function {
            Builtin::Pos if self.is_container(first) => self.check_scalar_target(first, "match position"),
            Builtin::Push
            | Builtin::Pop
            | Builtin::Shift
            | Builtin::Unshift
            | Builtin::Splice
            | Builtin::Keys
            | Builtin::Values
            | Builtin::Each => {
                let takes_hash = matches!(function, Builtin::Keys | Builtin::Values | Builtin::Each);
                if sigil == Some(Sigil::Array) || takes_hash && sigil == Some(Sigil::Hash) {
                    if arguments.len() == 1 && matches!(function, Builtin::Push | Builtin::Unshift) {
                        self.warn(Category::Syntax, &format!("Useless use of {name} with no values"));
                    }
                } else if !takes_hash && sigil.is_some_and(|sigil| sigil != Sigil::Scalar)
                    || self.describe(first) == "constant item"
                {
                    self.wrong_type(1, name, if takes_hash { "hash or array" } else { "array" }, first);
                } else {
                    let line = self.line();
                    if takes_hash {
                        self.error_at(&format!("Experimental {name} on scalar is now forbidden"), line);
                    } else {
                        self.error_after_call(&format!("Experimental {name} on scalar is now forbidden"));
                    }
                    self.wrong_type(1, name, if takes_hash { "hash or array" } else { "array" }, first);
                }
            }
            Builtin::Defined if self.is_container(first) => {
                let what = if sigil == Some(Sigil::Array) { "@array" } else { "%hash" };
                return self.fatal(&format!("Can't use 'defined({what})' (Maybe you should just omit the defined()?)"));
            }
            Builtin::Exists if matches!(self.kind(first), Kind::Call { .. }) => {
                return self.fatal("exists argument is not a subroutine name");
            }
            Builtin::Exists if !self.is_element(first) && sigil != Some(Sigil::Code) => {
                return self.fatal("exists argument is not a HASH or ARRAY element or a subroutine");
            }
            Builtin::Delete => {
                let inner = if let Kind::Local(inner) = *self.kind(first) { self.unwrapped(inner) } else { first };
                if !self.is_element(inner) && !matches!(self.kind(inner), Kind::Slice { .. }) {
                    return self.fatal("delete argument is not a HASH or ARRAY element or slice");
                }
            }
            Builtin::Undef => self.check_target(first, "undef operator", Context::Scalar),
            Builtin::Tie | Builtin::Tied | Builtin::Untie if self.describe(first) == "constant item" => {
                self.check_target(first, name, Context::Scalar)
            }
            Builtin::Chomp | Builtin::Chop => {
                arguments.iter().for_each(|&argument| self.check_target(argument, name, Context::Scalar))
            }
            Builtin::Length if self.is_container(first) => {
                let keys = if sigil == Some(Sigil::Hash) { "keys " } else { "" };
                let variable = self
                    .variable_text(first)
                    .unwrap_or_else(|| if keys.is_empty() { "@array" } else { "%hash" }.into());
                self.warn(
                    Category::Syntax,
                    &format!("length() used on {variable} (did you mean \"scalar({keys}{variable})\"?)"),
                );
            }
            Builtin::Open
                if arguments.len() == 3
                    && let Kind::String(mode) = self.kind(arguments[1])
                    && (mode.bytes.ends_with(b"&") || mode.bytes.ends_with(b"&=")) =>
            {
                if let Some(word) = self.take_bareword(arguments[2]) {
                    self.check_bareword_handle(word, self.mark_of(arguments[2]));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A named variable as perl's warnings show it.
    pub(super) fn variable_text(&self, id: NodeId) -> Option<String> {
        match *self.kind(id) {
            Kind::Lexical(index) | Kind::Declare(index) => {
                Some(self.function.variables[index.0 as usize].name.to_string())
            }
            Kind::Global(sigil, symbol) => {
                let name = &self.function.symbols[symbol.0 as usize].name;
                Some(format!("{}{}", sigil.character(), name.rsplit("::").next()?))
            }
            _ => None,
        }
    }

    pub(super) fn check_arrow_operand(&mut self, term: NodeId) -> Parse<()> {
        match self.sigil_of(term) {
            Some(Sigil::Array) if matches!(self.peek(), b'[' | b'{') => self.fatal("Can't use an array as a reference"),
            Some(Sigil::Hash) if matches!(self.peek(), b'[' | b'{') => self.fatal("Can't use a hash as a reference"),
            _ => Ok(()),
        }
    }

    /// Warns of `@array[0]`, unless it is being assigned to.
    pub(super) fn check_slice(&mut self, id: NodeId, open: usize) {
        if matches!(self.kind(id), Kind::Slice { pairs: false, .. })
            && let rest = &self.input.bytes[self.blanks_end(self.input.position)..]
            && !matches!(*rest, [b'=', next, ..] if next != b'=' && next != b'~')
            && self.warns(Category::Syntax)
            && let end = self
                .run_end(open + 1, |byte| input::is_word_byte(byte) || byte >= 0x80 || b" \t$#+-'\"".contains(&byte))
            && matches!(self.byte(end), b']' | b'}')
            && let Some(element) = self.lone_element(id, Context::List)
        {
            self.warn_late(
                Category::Syntax,
                format!("Scalar value @{element} better written as ${element}"),
                self.mark_of(id).offset,
            );
        }
    }

    /// Warns of `print (1 + 2) * 3`.
    pub(super) fn check_looks_like_function(&mut self, name: &str) {
        if !self.looking_at(" (") {
            return;
        }
        let mut depth = 0;
        let length = self.rest()[1..]
            .iter()
            .take_while(|&&byte| byte != b'\n' || self.kind == SourceKind::Eval)
            .position(|&byte| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                depth == 0
            });
        // Perl sees only this line of a file.
        let is_blank = |byte| input::is_space(byte) && (byte != b'\n' || self.kind == SourceKind::Eval);
        let after = length.map(|length| self.run_end(self.input.position + length + 2, is_blank));
        let after = after.map(|after| {
            if after >= self.input.bytes.len() && self.kind == SourceKind::Eval { b';' } else { self.byte(after) }
        });
        if after.is_none_or(|after| !b";&/|})]oaiuwef!=".contains(&after)) {
            self.warn(Category::Syntax, &format!("{name} (...) interpreted as function"));
        }
    }

    pub(super) fn check_binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) {
        let is_comparison = |id| {
            matches!(self.kind(id), Kind::Binary(op, ..) if op.family() == Family::NumericOrder)
                && !self.is_constant(id, 0)
        };
        let symbol = match op.family() {
            Family::Bitwise => op.symbol,
            _ if op == BinaryOp::Xor => return self.check_control_flow_operand(left),
            _ if op.gives == keshi_ops::Gives::Truth => {
                self.check_control_flow_operand(left);
                self.check_negated_operand(op, left, right);
                return self.check_version_comparison(op, left, right);
            }
            _ => return,
        };
        if is_comparison(left) || is_comparison(right) {
            self.warn_of_operator(
                Category::Precedence,
                &format!("Possible precedence problem on bitwise {symbol} operator"),
            );
        }
    }

    /// Whether the node is `!` of something that varies, with no parentheses around it and no second `!`.
    fn is_bare_negation(&self, id: NodeId) -> bool {
        let Kind::Unary(UnaryOp::Not, inner) = *self.kind(id) else { return false };
        !matches!(self.kind(inner), Kind::Unary(UnaryOp::Not, _)) && !self.is_constant(inner, 0)
    }

    /// Warns of `!$x == $y`.
    pub(super) fn check_negated_operand(&mut self, op: BinaryOp, left: NodeId, right: NodeId) {
        if self.is_bare_negation(left) && !matches!(self.kind(self.unwrapped(right)), Kind::Unary(UnaryOp::Not, _)) {
            self.warn_of_negation(op.description);
        }
    }

    /// The warning is new in perl 5.42. Nobody can mend it in an older perl's library, where Test::More would earn it.
    fn warn_of_negation(&mut self, operation: &str) {
        if !self.host.is_borrowed(&self.site.file) {
            self.warn_of_operator(
                Category::Precedence,
                &format!("Possible precedence problem between ! and {operation}"),
            );
        }
    }

    pub(super) fn check_bound(&mut self, target: NodeId, operation: &str) {
        if self.is_bare_negation(target) {
            self.warn_of_negation(operation);
        } else if let Some(sigil @ (Sigil::Array | Sigil::Hash)) = self.sigil_of(target) {
            let variable = self
                .variable_text(target)
                .unwrap_or_else(|| if sigil == Sigil::Array { "@array" } else { "%hash" }.into());
            self.warn(Category::Misc, &format!("Applying {operation} to {variable} will act on scalar({variable})"));
        }
    }

    /// Refuses `my $x if 0`, which once made a variable that kept its value.
    pub(super) fn check_dead_declaration(&mut self, op: LogicalOp, condition: NodeId, body: NodeId) -> Parse<()> {
        let is_dead = matches!(*self.kind(condition), Kind::Integer(number) if (number == 0) == (op == LogicalOp::And));
        let first = if let Kind::List(items) = self.kind(body) { items.first().copied() } else { Some(body) };
        let declares = |id| self.declares(id, Origin::My);
        if is_dead && first.is_some_and(declares) {
            return self.fatal("This use of my() in false conditional is no longer allowed");
        }
        Ok(())
    }

    /// Warns of `return $a or $b`.
    pub(super) fn check_control_flow_operand(&mut self, left: NodeId) {
        if matches!(self.kind(left), Kind::Return(_) | Kind::LoopControl(..) | Kind::Goto(_))
            || self.is_call_of(left, &[Builtin::Die, Builtin::Exit])
        {
            let message = format!("Possible precedence issue with control flow operator ({})", self.describe(left));
            self.warn(Category::Syntax, &message);
        }
    }

    pub(super) fn check_condition(&mut self, condition: NodeId) {
        self.check_assignment_as_condition(condition);
        let inner = self.unwrapped(condition);
        if self.function.barewords.last().is_some_and(|&last| last == (inner, false)) {
            self.warn(Category::Bareword, "Bareword found in conditional");
        }
        if let Kind::Assign { target, value } = *self.kind(inner)
            && !self.is_list_target(target)
            && self.is_call_of(value, &[Builtin::Readline, Builtin::Glob, Builtin::Readdir, Builtin::Each])
        {
            let name = self.describe(value);
            let is_function = self.is_call_of(value, &[Builtin::Readdir, Builtin::Each]);
            let what = if is_function { format!("{name}() operator") } else { format!("{name} construct") };
            self.warn_at(
                Category::Misc,
                &format!("Value of {what} can be \"0\"; test with defined()"),
                self.mark_of(inner).line,
            );
        }
    }

    pub(super) fn check_assignment_as_condition(&mut self, condition: NodeId) {
        if let Kind::Assign { target, value } = *self.kind(self.unwrapped(condition))
            && matches!(self.kind(value), Kind::Integer(_) | Kind::Float(_) | Kind::String(_))
            && !self.is_list_target(target)
        {
            self.warn_at(Category::Syntax, "Found = in conditional, should be ==", self.mark_of(condition).line);
        }
    }
}
