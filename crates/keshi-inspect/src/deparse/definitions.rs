//! Subs, formats, phase blocks and `use`, which leave no statement in the tree and are put back by their place.

use super::*;
use keshi_syntax::features::Feature;
use keshi_syntax::host::Use;

/// What these do shows in the pragmas of the statements after them. `O` is what asked for the text.
const UNWRITTEN_MODULES: [&str; 6] = ["strict", "warnings", "feature", "integer", "bytes", "O"];

pub(super) fn start_of(definition: &Definition) -> u32 {
    match definition {
        Definition::Sub(sub) | Definition::Format(sub) | Definition::Block(sub, ..) => sub.span.start,
        Definition::Declaration(.., offset) => *offset,
        Definition::Text(span, ..) => span.start,
    }
}

/// Whether the parser has turned a method's fields, or named parameters, into code that Perl cannot express.
pub(super) fn is_spelled_out(sub: &Sub) -> bool {
    sub.nodes.iter().any(|node| matches!(node.kind, Kind::Builtin(Builtin::ClassSelf | Builtin::SignatureCheck, _)))
}

impl Output<'_> {
    /// Writes the definitions that start before this offset.
    pub(super) fn define_before(&mut self, offset: u32, lines: &mut Vec<String>) {
        while let Some(definition) = self.pending.pop_if(|next| start_of(next) < offset) {
            match definition {
                Definition::Format(sub) => {
                    self.enter_site(&sub.site, sub.line, lines);
                    self.copy(sub.span, lines);
                }
                Definition::Sub(sub) | Definition::Block(sub, None, _) => self.named_sub(sub, lines),
                Definition::Block(_, Some(origin), _) if UNWRITTEN_MODULES.contains(&&*origin.module) => continue,
                Definition::Block(block, Some(origin), _) => {
                    self.enter_site(&block.site, block.line, lines);
                    lines.push(self.with_sub(block, |writer| writer.use_statement(origin)));
                }
                Definition::Declaration(name, prototype, _) => {
                    let prototype = prototype.as_ref().map_or(String::new(), |prototype| match self.has_signatures() {
                        true => format!(" : prototype({prototype})"),
                        false => format!(" ({prototype})"),
                    });
                    lines.push(format!("sub {}{prototype};", self.global_name(Sigil::Code, name)));
                }
                Definition::Text(span, site) => {
                    self.enter_pragmas(&site.pragmas, lines);
                    self.scope.package = site.package.clone();
                    self.copy(*span, lines);
                    lines
                        .last_mut()
                        .filter(|text| !text.ends_with([';', '}']))
                        .into_iter()
                        .for_each(|text| text.push(';'));
                }
            }
            if let Definition::Block(.., after) = definition {
                self.scope.pragmas = after.clone();
                self.has_utf8 |= after.has(hint::UTF8);
            }
        }
    }

    /// Writes a definition as it stands in the source, with any that are inside it.
    fn copy(&mut self, span: Span, lines: &mut Vec<String>) {
        lines.extend(self.verbatim(span));
        while self.pending.pop_if(|next| start_of(next) < span.end).is_some() {}
    }

    fn has_signatures(&self) -> bool {
        self.scope.pragmas.features.has(Feature::Signatures)
    }

    fn named_sub(&mut self, sub: &Sub, lines: &mut Vec<String>) {
        self.enter_site(&sub.site, sub.line, lines);
        if is_spelled_out(sub) {
            return self.copy(sub.span, lines);
        }
        let full = format!("{}::{}", sub.package, sub.name.as_deref().unwrap_or_default());
        let name = self.global_name(Sigil::Code, &full);
        lines.push(format!("sub {name} {}", self.with_sub(sub, |writer| writer.after_name())));
        self.defined.get_or_insert_default().insert(full);
    }
}

impl Writer<'_, '_> {
    fn use_statement(&mut self, origin: &Use) -> String {
        let mut text = format!("{} {}", if origin.is_no { "no" } else { "use" }, origin.module);
        for statement in keshi_syntax::usage::operands(self.sub, self.sub.body) {
            if let Kind::MethodCall { method, arguments, .. } = self.at(statement)
                && matches!(self.at(*method), Kind::String(name) if name.bytes == b"VERSION")
            {
                text += &format!(" {}", self.items(arguments));
            }
        }
        match origin.arguments.as_deref() {
            Some([]) => text + ";",
            Some(&[only]) if self.spread(only).len() > 1 => format!("{text} ({});", self.items(&self.spread(only))),
            arguments => format!("{text} ({});", self.items(arguments.unwrap_or_default())),
        }
    }

    pub(super) fn anonymous_sub(&mut self) -> String {
        match self.out.verbatim(self.sub.span).filter(|_| is_spelled_out(self.sub)) {
            Some(text) => text,
            None => format!("sub {}", self.after_name()),
        }
    }

    /// The prototype, attributes, signature and body.
    pub(super) fn after_name(&mut self) -> String {
        let sub = self.sub;
        if is_spelled_out(sub)
            && let Some(text) = self.out.verbatim(sub.span)
        {
            return text[text.find(['(', '{', ':']).unwrap_or(0)..].into();
        }
        let (mut text, mut attributes) = (String::new(), Vec::new());
        match &sub.prototype {
            Some(prototype) if self.out.has_signatures() => attributes.push(format!("prototype({prototype})")),
            Some(prototype) => text = format!("({prototype}) "),
            None => {}
        }
        attributes.extend(
            [(sub.is_lvalue, "lvalue"), (sub.is_method, "method")].iter().filter(|it| it.0).map(|it| it.1.into()),
        );
        attributes.extend(sub.attributes.iter().map(|attribute| attribute.to_string()));
        if !attributes.is_empty() {
            text += &format!(": {} ", attributes.join(" "));
        }
        self.scoped(|writer| {
            let prologue = match &sub.signature {
                Some(signature) if writer.out.has_signatures() => {
                    text += &format!("({}) ", writer.signature(signature));
                    Vec::new()
                }
                Some(signature) => writer.signature_as_statements(signature),
                None => Vec::new(),
            };
            text + &braced(&[prologue, writer.lines(sub.body)].concat().join("\n"))
        })
    }

    /// For text that is to be compiled where signatures are not enabled.
    fn signature_as_statements(&mut self, signature: &Signature) -> Vec<String> {
        let (count, least) =
            (signature.parameters.len(), signature.parameters.iter().filter(|it| !it.optional).count());
        let checks = [
            (signature.slurpy.is_none(), "Too many arguments", format!("@_ <= {count}")),
            (least > 0, "Too few arguments", format!("@_ >= {least}")),
            (
                matches!(signature.slurpy, Some((Sigil::Hash, _))),
                "Odd name/value argument",
                format!("@_ <= {count} or (@_ - {count}) % 2 == 0"),
            ),
        ];
        let check = |(_, problem, test)| {
            format!("die sprintf(\"{problem} for subroutine at %s line %d.\\n\", (caller)[1, 2]) unless {test};")
        };
        let mut lines: Vec<String> = checks.into_iter().filter(|check| check.0).map(check).collect();
        self.out.enter_site(&self.sub.site, self.sub.line, &mut lines);
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let value = match parameter.default.map(|(op, value)| (op, self.expression(value, level::AND))) {
                None => format!("$_[{position}]"),
                Some((None, default)) => format!("@_ > {position} ? $_[{position}] : {default}"),
                Some((Some(op), default)) => format!("$_[{position}] {} {default}", logical_sign(op)),
            };
            lines.extend(
                parameter
                    .variable
                    .map(|variable| format!("my {} = {value};", self.parameter(Sigil::Scalar, Some(variable)))),
            );
        }
        if let Some((sigil, variable @ Some(_))) = signature.slurpy {
            lines.push(format!("my {} = @_[{count} .. $#_];", self.parameter(sigil, variable)));
        }
        lines
    }

    fn parameter(&mut self, sigil: Sigil, variable: Option<VariableIndex>) -> String {
        let name = variable.map_or(sigil.character().into(), |index| self.sub.variable(index).name.to_string());
        self.out.declare(&name, None);
        name
    }

    fn signature(&mut self, signature: &Signature) -> String {
        let mut parameters = Vec::new();
        for parameter in &signature.parameters {
            let default = match parameter.default {
                Some((op, value)) => {
                    format!(" {}= {}", op.map_or("", logical_sign), self.expression(value, level::ASSIGN))
                }
                None => if parameter.optional { "=" } else { "" }.into(),
            };
            parameters.push(self.parameter(Sigil::Scalar, parameter.variable) + &default);
        }
        parameters.extend(signature.slurpy.map(|(sigil, variable)| self.parameter(sigil, variable)));
        parameters.join(", ")
    }
}
