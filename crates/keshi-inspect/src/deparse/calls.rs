//! Calls of subs, methods and built-in functions.

use super::*;
use keshi_ops::{Form, Parameter};
use keshi_runtime::glob::imported;
use keshi_syntax::features::Feature;

impl Writer<'_, '_> {
    /// A keyword, with `CORE::` if it would otherwise mean something else here.
    pub(super) fn keyword(&mut self, word: &str) -> String {
        let builtin = Builtin::named(word);
        let feature = match word {
            "state" => Some(Feature::State),
            "evalbytes" => Some(Feature::EvalBytes),
            _ => builtin.and_then(Feature::of),
        };
        let is_off = feature.is_some_and(|feature| !self.out.scope.pragmas.features.has(feature));
        let packages = [&*self.out.scope.package, "CORE::GLOBAL"];
        let is_overridden = packages.map(|package| format!("{package}::{word}")).iter().any(|name| {
            self.out.vm.find_glob(name).is_some_and(|glob| {
                glob.code().is_some() && (glob.imported.get() & imported::CODE != 0 || builtin == Some(Builtin::Lock))
            })
        });
        if is_off || is_overridden { format!("CORE::{word}") } else { word.into() }
    }

    /// An argument without the `scalar` or `\` that a prototype has put around it.
    fn as_written(&self, argument: NodeId) -> NodeId {
        match self.at(argument) {
            &Kind::Reference(inner) if self.is_implied(inner, argument) => inner,
            Kind::Builtin(Builtin::Scalar, inner) if self.is_implied(inner[0], argument) => inner[0],
            _ => argument,
        }
    }

    pub(super) fn call(&mut self, node: NodeId, callee: NodeId, arguments: Option<&[NodeId]>, level: Level) -> String {
        if let (&Kind::Deref(_, code), Some(arguments), true) = (self.at(callee), arguments, self.is_postfix(callee)) {
            return format!("{}->({})", self.expression(code, level::ARROW), self.items(arguments));
        }
        let mut name = self.after_sigil(callee);
        let Some(arguments) = arguments else { return format!("&{name}") };
        let mut prototype = None;
        if let Kind::Global(_, symbol) = *self.at(callee) {
            prototype = self.glob(symbol).code().and_then(|code| code.description().prototype.clone());
        }
        // After `&` no prototype applies, so what it did is written out.
        let is_converted = arguments
            .iter()
            .any(|&argument| matches!(self.at(argument), &Kind::Reference(inner) if self.is_implied(inner, argument)));
        let is_bypassed = prototype
            .as_ref()
            .is_some_and(|prototype| prototype.contains('&') || name.contains("::") && !prototype.is_empty());
        if self.has_ampersand(node)
            || matches!(self.at(callee), Kind::Deref(..))
            || is_converted
            || is_bypassed
            || name.starts_with("CORE::")
        {
            return format!("&{name}({})", self.items(arguments));
        }
        if let Kind::Global(_, symbol) = *self.at(callee)
            && keshi_syntax::is_keyword(&name)
        {
            name = self.sub.symbol(symbol).name.to_string();
        }
        let arguments: Vec<NodeId> = arguments.iter().map(|&argument| self.as_written(argument)).collect();
        match (prototype.as_deref().filter(|_| self.is_declared(callee)), &arguments[..]) {
            (Some(""), []) if level < level::ARROW => name,
            (Some("$"), &[only]) => self.unary_call(&name, level, |writer, level| writer.expression(only, level)),
            (Some(prototype), [_, ..])
                if prototype.trim_start_matches(';').len() > 1 && !prototype.starts_with(['\\', '*'])
                    || prototype == "@" =>
            {
                let text = self.items(&arguments);
                self.function(
                    &name,
                    &text,
                    if text.starts_with(|first: char| first == '{' || first.is_alphabetic()) {
                        level::ARROW
                    } else {
                        level
                    },
                )
            }
            _ => format!("{name}({})", self.items(&arguments)),
        }
    }

    /// Whether the text so far has declared the sub, so that its prototype can stand in for parentheses.
    fn is_declared(&self, callee: NodeId) -> bool {
        let Kind::Global(_, symbol) = *self.at(callee) else { return false };
        self.out.defined.as_ref().is_none_or(|defined| defined.contains(&*self.sub.symbol(symbol).name))
    }

    pub(super) fn method_call(&mut self, invocant: NodeId, method: NodeId, arguments: &[NodeId]) -> String {
        let mut text = self.expression(invocant, level::ARROW) + "->";
        text += &match self.at(method) {
            Kind::String(name) => name.to_unicode(),
            _ => format!("${}", self.after_sigil(method)),
        };
        if arguments.is_empty() { text } else { format!("{text}({})", self.flattened(arguments)) }
    }

    pub(super) fn handle(&mut self, node: NodeId, level: Level) -> String {
        match self.at(node) {
            Kind::Global(Sigil::Glob, _) if self.is_bareword(node) => self.after_sigil(node),
            _ => self.expression(node, level),
        }
    }

    fn unary_call(&mut self, name: &str, level: Level, operand: impl FnOnce(&mut Self, Level) -> String) -> String {
        if level > level::NAMED_UNARY || self.out.options.parentheses {
            return format!("{name}({})", operand(self, level::COMMA));
        }
        match operand(self, level::NAMED_UNARY) {
            text if is_one_group(&text) && !text.contains(',') => format!("{name}{text}"),
            text if text.starts_with(['(', '{', '/', '<']) => format!("{name}({text})"),
            text => format!("{name} {text}"),
        }
    }

    pub(super) fn named_unary(&mut self, word: &str, operand: NodeId, level: Level) -> String {
        let name = self.keyword(word);
        self.unary_call(&name, level, |writer, level| writer.expression(operand, level))
    }

    pub(super) fn list_operator(&mut self, name: &str, arguments: &str, level: Level) -> String {
        match arguments {
            _ if level >= level::LIST_OPERATOR || self.out.options.parentheses => format!("{name}({arguments})"),
            "" => name.into(),
            _ if arguments.starts_with('(') => format!("{name} +{arguments}"),
            _ => format!("{name} {arguments}"),
        }
    }

    /// As `list_operator`, for those that perl's deparser gives parentheses in place of a plus.
    fn function(&mut self, name: &str, arguments: &str, level: Level) -> String {
        self.list_operator(name, arguments, if arguments.starts_with('(') { level::ARROW } else { level })
    }

    pub(super) fn builtin(&mut self, node: NodeId, function: Builtin, arguments: &[NodeId], level: Level) -> String {
        let word = function.word();
        match (function, arguments) {
            (Builtin::EofAll, _) => return self.keyword(word) + "()",
            (Builtin::ReadlineFiles, _) => return "<<>>".into(),
            (Builtin::Readpipe, &[command])
                if self.keyword(word) == word
                    && let Some(text) = self.command(command) =>
            {
                return text;
            }
            (Builtin::SubConstant | Builtin::SubSettled, &[code, ..]) => return self.expression(code, level),
            (Builtin::AttributesApply, &[_, code, ..]) if matches!(self.at(code), Kind::Closure(_)) => {
                return self.expression(code, level);
            }
            (Builtin::AttributesApply, _) => {
                return format!("do {{ require attributes; 'attributes'->import({}) }}", self.items(arguments));
            }
            (Builtin::ClassName, _) => return "__CLASS__".into(),
            (Builtin::Shift | Builtin::Pop, &[array]) if self.is_implied(array, node) && self.is_arguments(array) => {
                return if level > level::NAMED_UNARY {
                    format!("({}())", self.keyword(word))
                } else {
                    self.keyword(word) + "()"
                };
            }

            (Builtin::Require, &[path]) if let Some(module) = self.module_name(path) => {
                let text = format!("{} {module}", self.keyword(word));
                return self.grouped(text, level, level::NAMED_UNARY);
            }
            (Builtin::Require | Builtin::RequireVersion | Builtin::DoFile, &[operand]) => {
                let (name, operand) = (self.keyword(word), self.expression(operand, level::NAMED_UNARY));
                let is_ambiguous = operand.starts_with(|first: char| first.is_alphabetic() || "({".contains(first))
                    && function != Builtin::RequireVersion;
                return self.grouped(
                    if is_ambiguous && !is_one_group(&operand) {
                        format!("{name}({operand})")
                    } else {
                        format!("{name} {operand}")
                    },
                    level,
                    level::NAMED_UNARY,
                );
            }
            _ => {}
        }
        let (name, parameter) = (self.keyword(word), function.parameters.sole());
        let takes_list = parameter == Some(Parameter::Aliases);
        let is_unary = function.form == Form::Unary && !takes_list;
        match arguments {
            [] if function.form == Form::Term => name,
            [] if is_unary => {
                if level > level::AND {
                    format!("({name})")
                } else {
                    name
                }
            }
            &[only] if is_unary || takes_list && !matches!(self.at(only), Kind::List(_)) => {
                self.unary_call(&name, level, |writer, level| {
                    if parameter == Some(Parameter::Handle) {
                        writer.handle(only, level)
                    } else {
                        writer.expression(only, level)
                    }
                })
            }
            _ => {
                let text = |(&argument, parameter): (&NodeId, Parameter)| match parameter.is_handle() {
                    true => self.handle(argument, level::COMMA),
                    false => self.expression(argument, level::COMMA),
                };
                let text =
                    arguments.iter().zip(function.parameters.for_arguments()).map(text).collect::<Vec<_>>().join(", ");
                self.list_operator(
                    &name,
                    &text,
                    if takes_list || function == Builtin::Glob { level::ARROW } else { level },
                )
            }
        }
    }

    /// The module in `require Module`.
    fn module_name(&self, path: NodeId) -> Option<String> {
        let Kind::String(text) = self.at(path) else { return None };
        let name = text.to_unicode().strip_suffix(".pm")?.replace('/', "::");
        let is_name = name.starts_with(char::is_alphabetic)
            && name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | ':'));
        Some(name).filter(|name| is_name && !keshi_syntax::is_keyword(name) && !text.bytes.contains(&b':'))
    }

    pub(super) fn indirect(
        &mut self,
        function: Builtin,
        object: Option<NodeId>,
        arguments: &[NodeId],
        level: Level,
    ) -> String {
        let mut text = self.flattened(arguments);
        if text.starts_with('{') {
            text.insert(0, '+');
        }
        if let Some(object) = object {
            let is_clear = text.starts_with(|first: char| first.is_alphanumeric() || "$@'\"".contains(first))
                && !text.starts_with('x');
            let object = match self.at(object) {
                Kind::Global(Sigil::Glob, _) if self.is_bareword(object) => self.after_sigil(object),
                Kind::Lexical(_) | Kind::Global(..) if is_clear && self.is_simple_scalar(object) => {
                    self.expression(object, level::ARROW)
                }
                _ => self.inline_block(object),
            };
            text = format!("{object} {text}");
        }
        let name = self.keyword(function.name);
        self.function(&name, &text, level)
    }

    pub(super) fn sort(&mut self, comparison: Option<NodeId>, items: &[NodeId], level: Level) -> String {
        let Some(comparison) = comparison else {
            // A word that comes first would be taken for the comparison.
            let is_call =
                items.first().is_some_and(|&first| matches!(self.at(self.unwrapped(first)), Kind::Call { .. }));
            let text = self.flattened(items);
            let is_ambiguous = is_call && text.starts_with(|first: char| first.is_alphabetic() || first == '_');
            return self.function("sort", &if is_ambiguous { format!("+{text}") } else { text }, level);
        };
        let order = match (self.at(comparison), self.order_of(comparison)) {
            (_, Some(keshi_syntax::shape::SimpleOrder { is_numeric, descends })) => {
                let ([left, right], operator) =
                    (if descends { ["$b", "$a"] } else { ["$a", "$b"] }, if is_numeric { "<=>" } else { "cmp" });
                format!("{{{left} {operator} {right}}}")
            }
            (Kind::Closure(block), _) => self.out.with_sub(block, |writer| writer.inline_block(block.body)) + " ",
            (&Kind::Reference(code), _) => self.after_sigil(code),
            (Kind::Global(Sigil::Glob, _), _) => self.after_sigil(comparison),
            _ => self.expression(comparison, level::ARROW),
        };
        let text = format!("sort {order} {}", if items.is_empty() { "()".into() } else { self.flattened(items) });
        self.grouped(text, level, level::LIST_OPERATOR)
    }

    pub(super) fn iterate(&mut self, op: IterateOp, body: NodeId, items: &[NodeId], level: Level) -> String {
        let code = match self.at(body) {
            Kind::Block(_) => {
                let block = self.inline_block(body);
                // Perl takes a brace before a string and a comma, or before a closing brace, for a hash.
                let is_ambiguous =
                    block == "{}" || block[1..].starts_with(['\'', '"', 'q', '$']) && self.starts_with_list(body);
                if is_ambiguous { format!("{{;{} ", &block[1..]) } else { block + " " }
            }
            _ => match self.expression(body, level::ARROW - 1) {
                text if text.starts_with('{') => format!("+{text}, "),
                text => text + ", ",
            },
        };
        let text = code + &if items.is_empty() { "()".into() } else { self.flattened(items) };
        self.function(op.symbol, &text, level)
    }

    /// Whether a block's first statement is a list that starts with a string or a number.
    pub(super) fn starts_with_list(&self, block: NodeId) -> bool {
        let Kind::Block(statements) = self.at(block) else { return false };
        let first = statements.first().and_then(|first| first.node).map(|first| self.at(self.unwrapped(first)));
        matches!(first, Some(Kind::List(items)) if items.first().is_some_and(|&item| {
            self.ops.constant_of(item).is_some() || matches!(self.at(self.unwrapped(item)), Kind::Interpolation(_))
        }))
    }

    /// `implied_limit` is what the assignment around it makes of a missing limit.
    pub(super) fn split(&mut self, node: NodeId, implied_limit: usize) -> String {
        let Kind::Split { pattern, text, limit } = self.at(node) else { return String::new() };
        let (pattern, text) = (self.match_operand(pattern, level::COMMA), self.expression(*text, level::COMMA));
        format!(
            "split({pattern}, {text}, {})",
            limit.map_or(implied_limit.to_string(), |limit| self.expression(limit, level::COMMA))
        )
    }
}

/// Whether the text is plainly one pair of parentheses and their contents.
fn is_one_group(text: &str) -> bool {
    let step = |depth: usize, letter| {
        if letter == ')' { depth.checked_sub(1) } else { Some(depth + usize::from(letter == '(')) }
    };
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inside.is_some_and(|inside| !inside.is_empty() && inside.chars().try_fold(0, step) == Some(0))
}
