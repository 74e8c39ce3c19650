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
        let is_named = self.eat(b':');
        if is_named {
            let message = "Named parameters in signatures are experimental";
            self.warn_by_default(Category::ExperimentalSignatureNamedParameters, message);
        }
        let Some(sigil @ (Sigil::Scalar | Sigil::Array | Sigil::Hash)) = Sigil::from_byte(self.peek()) else {
            self.error("A signature parameter must start with '$', '@' or '%'");
            return self.syntax_error();
        };
        if self.at(1) == b'#' {
            self.error("'#' not allowed immediately following a sigil in a subroutine signature");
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
            self.error("Illegal operator following parameter in a subroutine signature");
            return self.syntax_error();
        }
        let default = match operator {
            Some(operator) if !matches!(self.peek(), b',' | b')') => Some((operator, self.operand(Level::Assign)?)),
            _ => None,
        };
        let (optional, signature) = (operator.is_some(), &mut parsed.signature);
        let follows_optional = signature.parameters.last().is_some_and(|last| last.optional);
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
            _ if is_named => return self.syntax_error(),
            (Sigil::Scalar, _) => signature.parameters.push(parameter),
            _ => signature.slurpy = Some((sigil, variable)),
        }
        if let Some(problem) = problem {
            self.error(&problem);
        }
        Ok(())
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

    pub(super) fn spell_out_signature(&mut self, parsed: ParsedSignature, out: &mut Vec<NodeId>, mark: Mark) {
        let ParsedSignature { signature: Signature { parameters, slurpy }, named } = parsed;
        let count = parameters.len() as i64;
        let least = parameters.iter().filter(|parameter| !parameter.optional).count() as i64;
        let takes_pairs = !named.is_empty() || matches!(slurpy, Some((Sigil::Hash, _)));
        let limits =
            [least, if slurpy.is_some() || takes_pairs { -1 } else { count }, if takes_pairs { count } else { -1 }];
        let mut arguments = vec![self.arguments_array(mark)];
        arguments.extend(limits.map(|limit| self.integer(limit, mark)));
        out.push(self.call_builtin("signature check", arguments, mark));
        for (position, parameter) in (0..).zip(parameters) {
            let element = |parser: &mut Self| {
                let (array, index) = (parser.arguments_array(mark), parser.integer(position, mark));
                parser.node(Kind::ArrayElement { array, index }, mark)
            };
            let (given, index) = (self.arguments_array(mark), self.integer(position, mark));
            let (is_given, value) = (self.node(Kind::Binary(BinaryOp::Greater, given, index), mark), element(self));
            out.push(self.bind_parameter(parameter, is_given, value));
        }
        let (from, array) = (self.integer(count, mark), self.arguments_array(mark));
        let to = self.node(Kind::LastIndex(array), mark);
        let (container, keys) =
            (self.arguments_array(mark), self.node(Kind::Range { from, to, deferred: false }, mark));
        let mut rest = self.node(Kind::Slice { container, keys, pairs: false }, mark);
        if !named.is_empty() {
            rest = self.bind_named_parameters(named, rest, slurpy.is_some(), out);
        }
        if let Some((_, Some(variable))) = slurpy {
            let target = self.node(Kind::Declare(variable), mark);
            out.push(self.assign(target, rest));
        }
    }

    /// Returns the pairs that are left over.
    fn bind_named_parameters(
        &mut self,
        named: Vec<(Name, Parameter)>,
        pairs: NodeId,
        allows_others: bool,
        out: &mut Vec<NodeId>,
    ) -> NodeId {
        let (mark, given) = (self.mark_of(pairs), self.hidden_variable(Sigil::Hash));
        let target = self.node(Kind::Declare(given), mark);
        out.push(self.assign(target, pairs));
        let hash = self.node(Kind::Lexical(given), mark);
        let mut arguments = vec![self.reference(hash), self.integer(allows_others.into(), mark)];
        for (name, parameter) in &named {
            arguments.extend([self.string(name, mark), self.integer((!parameter.optional).into(), mark)]);
        }
        out.push(self.call_builtin("signature named", arguments, mark));
        for (name, parameter) in named {
            let [is_given, value] = ["exists", "delete"].map(|function| {
                let (hash, key) = (self.node(Kind::Lexical(given), mark), self.string(&name, mark));
                let element = self.node(Kind::HashElement { hash, key }, mark);
                self.call_builtin(function, vec![element], mark)
            });
            out.push(self.bind_parameter(parameter, is_given, value));
        }
        self.node(Kind::Lexical(given), mark)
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
