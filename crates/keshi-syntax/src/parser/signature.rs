//! Signatures. Those of methods, and those with named parameters, are spelled out as plain statements.

use super::*;

pub(super) struct ParsedSignature {
    pub signature: Signature,
    pub named: Vec<(Name, Parameter)>,
}

impl Parser<'_> {
    pub(super) fn signature(&mut self) -> Parse<ParsedSignature> {
        self.expect(b'(')?;

        self.function.has_signature = true;
        let mut parsed =
            ParsedSignature { signature: Signature { parameters: Vec::new(), slurpy: None }, named: Vec::new() };
        while !self.eat(b')') {
            self.parameter(&mut parsed)?;
            self.introduce();
            if self.peek() != b')' && !self.eat_comma() {
                return self.syntax_error();
            }
            while self.eat_comma() {}
        }
        Ok(parsed)
    }

    fn parameter(&mut self, parsed: &mut ParsedSignature) -> Parse<()> {
        let before = self.last_token;
        let (begin, is_named) = (self.token_after(self.input.position), self.eat(b':'));
        if is_named && parsed.named.is_empty() {
            let message = "Named parameters in signatures are experimental";
            self.warn_by_default(Category::ExperimentalSignatureNamedParameters, message);
        }
        let (first, here) = (self.peek(), self.input.position);
        let Some(sigil @ (Sigil::Scalar | Sigil::Array | Sigil::Hash)) =
            Sigil::from_byte(first).filter(|_| first == b'$' || !is_named)
        else {
            if first == b',' {
                return self.syntax_error();
            }
            let problem = if is_named {
                "A named signature parameter must start with '$'"
            } else {
                "A signature parameter must start with '$', '@' or '%'"
            };
            self.error_near(problem, before, begin, here + 1);
            return self.syntax_error_through(self.last_token, here + 1);
        };
        if b"$:@%&*;\\[]#".contains(&self.at(1)) {
            let problem = if self.at(1) == b'#' {
                "'#' not allowed immediately following a sigil in a subroutine signature"
            } else {
                "Illegal character following sigil in a subroutine signature"
            };
            self.error_near(problem, before, here, here + 1);
            self.take(TokenKind::Sigil, 1);
            let end = self.run_end(here + 1, |byte| byte != b')' && byte != b'\n');
            self.error_near("syntax error", self.last_token, here + 1, self.run_end(end + 1, input::is_space));
            return self.abort();
        }
        let start = self.token_after(self.input.position + 1);
        let (mut variable, mut name) = (None, None);
        if self.starts_identifier(start) {
            let end = self.identifier_end(start);
            let word = self.intern_range(start, end);
            self.take_to(TokenKind::Variable, end);
            if word == Word::UNDERSCORE {
                self.error_behind(&format!("Can't use global {}_ in subroutine signature", sigil.character()));
            }
            (variable, name) = (Some(self.declare_lexical(sigil, word, Origin::My)), Some(self.name(word)));
        } else {
            self.take(TokenKind::Sigil, 1);
        }
        let operator = self.default_operator();
        if operator.is_none() && !matches!(self.peek(), b',' | b')') {
            let end = self.next_parameter(self.input.position + 1);
            self.error_near("Illegal operator following parameter in a subroutine signature", before, here, end);
            return self.syntax_error_through(before, self.input.position + 1);
        }
        let default = match operator {
            Some(operator) if !matches!(self.peek(), b',' | b')') => Some((operator, self.default_value()?)),
            _ => None,
        };
        let (optional, signature) = (operator.is_some(), &mut parsed.signature);
        let follows_optional = signature.parameters.iter().any(|earlier| earlier.optional);
        let problem = match sigil {
            Sigil::Scalar if signature.slurpy.is_some() => Some("Slurpy parameter not last".to_string()),
            Sigil::Scalar if optional && default.is_none() && variable.is_some() => {
                Some("Optional parameter lacks default expression".into())
            }
            Sigil::Scalar if !optional && follows_optional => {
                Some("Mandatory parameter follows optional parameter".into())
            }
            Sigil::Scalar if !is_named && !parsed.named.is_empty() => {
                Some("Positional parameter follows named parameter".into())
            }
            Sigil::Scalar if is_named && parsed.named.iter().any(|other| Some(&other.0) == name.as_ref()) => {
                Some("Duplicated subroutine parameter name".into())
            }
            Sigil::Scalar => None,
            _ if signature.slurpy.is_some() => Some("Multiple slurpy parameters not allowed".into()),
            _ if optional => Some("A slurpy parameter may not have a default value".into()),
            _ => None,
        };
        let parameter = Parameter { variable, optional, default };
        match (sigil, name) {
            (Sigil::Scalar, Some(name)) if is_named => parsed.named.push((name, parameter)),
            _ if is_named => self.error_near("Named parameters must actually have a name", before, begin, here + 1),
            (Sigil::Scalar, _) => signature.parameters.push(parameter),
            _ => signature.slurpy = Some((sigil, variable)),
        }
        if let Some(problem) = problem {
            if default.is_none() && !optional {
                self.last_token.0 = begin;
            }
            self.error(&problem);
        }
        Ok(())
    }

    /// Where perl's lexer takes up a faulty signature again.
    fn next_parameter(&self, from: usize) -> usize {
        self.run_end(from, |byte| !b"$@%)".contains(&byte))
    }

    fn syntax_error_through<T>(&mut self, before: (usize, usize), from: usize) -> Parse<T> {
        self.error_near("syntax error", before, self.input.position, self.next_parameter(from));
        self.abort()
    }

    /// A default on a later line is a statement, so that messages name that line.
    fn default_value(&mut self) -> Parse {
        let (mark, value) = (self.mark(), self.operand(Level::Assign)?);
        if mark.line == self.function.start.line
            || !matches!(
                self.kind(value),
                Kind::Binary(..)
                    | Kind::Interpolation(_)
                    | Kind::Builtin(..)
                    | Kind::Call { .. }
                    | Kind::MethodCall { .. }
            )
        {
            return Ok(value);
        }
        let block = self.implied_block(&[value], mark);
        Ok(self.node(Kind::Do(block), mark))
    }

    /// Calls `signature check` on `@_`.
    pub(super) fn count_check(&mut self, limits: [i64; 4], mark: Mark) -> NodeId {
        let mut arguments = vec![self.arguments_array(mark)];
        arguments.extend(limits.map(|limit| self.integer(limit, mark)));
        self.call_builtin(Builtin::SignatureCheck, arguments, mark)
    }

    /// Reads `=`, `//=` or `||=`.
    pub(super) fn default_operator(&mut self) -> Option<Option<LogicalOp>> {
        self.peek();
        let (operator, length) = match self.rest() {
            [b'=', b'>' | b'=' | b'~', ..] => return None,
            [b'=', ..] => (None, 1),
            [b'/', b'/', b'=', ..] => (Some(LogicalOp::DefinedOr), 3),
            [b'|', b'|', b'=', ..] => (Some(LogicalOp::Or), 3),
            _ => return None,
        };
        self.take(TokenKind::Operator, length);
        Some(operator)
    }

    pub(super) fn spell_out_signature(
        &mut self,
        parsed: ParsedSignature,
        is_method: bool,
        out: &mut Vec<NodeId>,
        mark: Mark,
    ) {
        let ParsedSignature { signature: Signature { parameters, slurpy }, named } = parsed;
        let count = parameters.len() as i64;
        let least = parameters.iter().filter(|parameter| !parameter.optional).count() as i64;
        let takes_pairs = slurpy.map_or(!named.is_empty(), |(sigil, _)| sigil == Sigil::Hash);
        let most = if slurpy.is_some() || takes_pairs { -1 } else { count };
        out.push(self.count_check([least, most, if takes_pairs { count } else { -1 }, is_method.into()], mark));
        for (position, parameter) in (0..).zip(parameters) {
            let element = |parser: &mut Self| {
                let (array, index) = (parser.arguments_array(mark), parser.integer(position, mark));
                parser.node(Kind::ArrayElement { array, index }, mark)
            };
            let (given, index) = (self.arguments_array(mark), self.integer(position, mark));
            let (is_given, value) = (self.node(Kind::Binary(BinaryOp::Greater, given, index), mark), element(self));
            out.push(self.bind_parameter(parameter, is_given, value));
        }
        // Its elements are the values of the named parameters, in their order, where those were given.
        let given = (!named.is_empty()).then(|| self.hidden_variable(Sigil::Array));
        let mut rest;
        if let Some(given) = given {
            let array = self.node(Kind::Declare(given), mark);
            out.push(array);
            let (array, sigil) =
                (self.node(Kind::Lexical(given), mark), slurpy.map(|(sigil, _)| sigil.character().to_string()));
            let mut arguments = vec![
                self.reference(array),
                self.string(&sigil.unwrap_or_default(), mark),
                self.integer(count, mark),
                self.integer(named.len() as i64, mark),
            ];
            for (name, parameter) in &named {
                arguments.extend([self.string(name, mark), self.integer((!parameter.optional).into(), mark)]);
            }
            arguments.push(self.arguments_array(mark));
            rest = self.call_builtin(Builtin::SignatureNamed, arguments, mark);
            if matches!(slurpy, Some((_, Some(_)))) {
                rest = self.node(Kind::Deref(Sigil::Array, rest), mark);
            }
        } else {
            let (from, array) = (self.integer(count, mark), self.arguments_array(mark));
            let to = self.node(Kind::LastIndex(array), mark);
            let (container, keys) =
                (self.arguments_array(mark), self.node(Kind::Range { from, to, deferred: false }, mark));
            rest = self.node(Kind::Slice { container, keys, pairs: false }, mark);
        }
        if let Some((_, Some(variable))) = slurpy {
            let target = self.node(Kind::Declare(variable), mark);
            out.push(self.assign(target, rest));
        } else if given.is_some() {
            out.push(rest);
        }
        if let Some(given) = given {
            self.bind_named_parameters(named, given, out, mark);
        }
    }

    fn bind_named_parameters(
        &mut self,
        named: Vec<(Name, Parameter)>,
        given: VariableIndex,
        out: &mut Vec<NodeId>,
        mark: Mark,
    ) {
        for (position, (_, parameter)) in (0..).zip(named) {
            let [tested, value] = [(); 2].map(|()| {
                let (array, index) = (self.node(Kind::Lexical(given), mark), self.integer(position, mark));
                self.node(Kind::ArrayElement { array, index }, mark)
            });
            let is_given = self.call_builtin(Builtin::Exists, vec![tested], mark);
            out.push(self.bind_parameter(parameter, is_given, value));
        }
    }

    fn bind_parameter(&mut self, parameter: Parameter, is_given: NodeId, given: NodeId) -> NodeId {
        let value = match parameter.default {
            None => given,
            Some((None, otherwise)) => {
                self.wrap(Kind::Conditional { condition: is_given, then: given, otherwise }, given)
            }
            Some((Some(op), default)) => self.wrap(Kind::Logical(op, given, default), given),
        };
        let variable = parameter.variable.unwrap_or_else(|| self.hidden_variable(Sigil::Scalar));
        let target = self.wrap(Kind::Declare(variable), given);
        self.assign(target, value)
    }
}
