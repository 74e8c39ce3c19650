//! The `class` feature. See perlclass.
//!
//! A method is a sub that starts by shifting `$self` and aliasing a lexical to each field that it uses.

use super::scope::Target;
use super::subroutine::Header;
use super::*;
use crate::host::{ClassEvent, Field};

/// An attribute's name, and its argument if it has one.
fn split_attribute(attribute: &str) -> (&str, Option<&str>) {
    match attribute.strip_suffix(')').and_then(|inside| inside.split_once('(')) {
        Some((name, argument)) => (name, Some(argument.trim()).filter(|argument| !argument.is_empty())),
        None => (attribute, None),
    }
}

impl Parser<'_> {
    fn class_event(&mut self, event: ClassEvent) -> Parse<u32> {
        let (class, line) = (self.name(self.scope.package), self.line());
        self.host.define_class(&class, event, Place { site: &self.site, line })
    }

    /// Makes the package that has just been entered a class.
    pub(super) fn open_class(&mut self, attributes: &[Name]) -> Parse<()> {
        let mut parent = None;
        for attribute in attributes {
            match split_attribute(attribute) {
                ("isa", Some(_)) if parent.is_some() => {
                    return self.fatal("Class already has a superclass, cannot add another");
                }
                ("isa", Some(argument)) => {
                    let mut words = argument.split_whitespace().map(Name::from);
                    parent = words.next().map(|name| (name, words.next()));
                    if let Some(rest) = words.next() {
                        return self
                            .fatal(&format!("Unexpected characters while parsing class :isa attribute: {rest}"));
                    }
                }
                ("isa", None) => return self.fatal("Class attribute isa requires a value"),
                (name, _) => return self.fatal(&format!("Unrecognized class attribute {name}")),
            }
        }
        self.class_event(ClassEvent::Open { parent })?;
        (self.scope.is_class, self.scope.owns_class) = (true, true);
        Ok(())
    }

    pub(super) fn close_class(&mut self) -> Parse<()> {
        if std::mem::take(&mut self.scope.owns_class) && self.error_count == 0 {
            self.class_event(ClassEvent::Close)?;
        }
        Ok(())
    }

    pub(super) fn check_in_class(&mut self, keyword: &str) -> Parse<()> {
        if !self.scope.is_class {
            return self.fatal(&format!("Cannot '{keyword}' outside of a 'class'"));
        }
        self.warn_by_default(Category::ExperimentalClass, &format!("{keyword} is experimental"));
        Ok(())
    }

    pub(super) fn method_prologue(&mut self, name: &str, mark: Mark) -> Vec<NodeId> {
        let Some(invocant) = self.function.invocant else { return Vec::new() };
        let array = self.arguments_array(mark);
        let first = self.call_builtin(Builtin::Shift, vec![array], mark);
        let arguments = vec![first, self.string(&self.site.package.clone(), mark), self.string(name, mark)];
        let (target, object) =
            (self.node(Kind::Declare(invocant), mark), self.call_builtin(Builtin::ClassSelf, arguments, mark));
        let mut prologue = vec![self.assign(target, object)];
        for (number, variable) in std::mem::take(&mut self.function.fields) {
            let arguments = vec![self.node(Kind::Lexical(invocant), mark), self.integer(number.into(), mark)];
            let (declaration, field) =
                (self.node(Kind::Declare(variable), mark), self.call_builtin(Builtin::ClassField, arguments, mark));
            let target = self.reference(declaration);
            prologue.push(self.assign(target, field));
        }
        prologue
    }

    /// Makes a method that has no `$self`, whose statements come from `rule`.
    fn implied_method(
        &mut self,
        name: &str,
        mark: Mark,
        rule: impl FnOnce(&mut Self) -> Parse<Vec<NodeId>>,
    ) -> Parse<Sub> {
        self.open_function(SubKind::Named, mark);
        self.function.invocant = Some(self.hidden_variable(Sigil::Scalar));
        let nodes = self.scoped(rule)?;
        let (body, prologue) = (self.implied_block(&nodes, mark), self.method_prologue(name, mark));
        self.prepend(prologue, body);
        Ok(self.close_function(body))
    }

    pub(super) fn field(&mut self, mark: Mark) -> Parse<()> {
        self.check_in_class("field")?;
        if self.functions().any(|function| function.invocant.is_some()) {
            return self.fatal("Field declarations are not allowed within methods");
        }
        let (sigil, word) = self.variable_name("field")?;
        let (name, bare) = (self.spelled(sigil, word), self.name(word));
        self.check_masking(sigil, word, "field");
        let attributes = self.attributes()?;
        let (mut parameter, mut accessors) = (None, Vec::new());
        for attribute in &attributes {
            match split_attribute(attribute) {
                ("param", _) if sigil != Sigil::Scalar => {
                    return self.fatal("Only scalar fields can take a :param attribute");
                }
                ("param", _) if parameter.is_some() => {
                    return self.fatal("Field already has a parameter name, cannot add another");
                }
                ("param", argument) => parameter = Some(Name::from(argument.unwrap_or(&bare))),
                ("reader", argument) => accessors.push((argument.unwrap_or(&bare).to_string(), false)),
                ("writer", _) if sigil != Sigil::Scalar => {
                    return self.fatal("Cannot apply a :writer attribute to a non-scalar field");
                }
                ("writer", argument) => {
                    accessors.push((argument.map_or_else(|| format!("set_{bare}"), String::from), true))
                }
                (other, _) => return self.fatal(&format!("Unrecognized field attribute {other}")),
            }
        }
        let mut default = None;
        if let Some(operator) = self.default_operator() {
            let value = self.implied_method("__FIELDINIT__", mark, |parser| Ok(vec![parser.expression()?]))?;
            let has_loop = value.nodes.iter().any(|node| matches!(node.kind, Kind::Loop(_) | Kind::Foreach(_)));
            let is_exit = |node: &&Node| {
                matches!(node.kind, Kind::Return(_)) || !has_loop && matches!(node.kind, Kind::LoopControl(..))
            };
            if let Some(exit) = value.nodes.iter().find(is_exit) {
                let name = if let Kind::LoopControl(op, _) = exit.kind {
                    ["next", "last", "redo"][op as usize]
                } else {
                    "return"
                };
                return self.fatal(&format!("Can't \"{name}\" out of field initialiser expression"));
            }
            default = Some((operator, Rc::new(value)));
        }
        self.end_statement()?;
        let count = self.class_event(ClassEvent::Field(Field { name, sigil, parameter, default }))?;
        let target =
            Target::Field { number: count.saturating_sub(1), depth: self.function_depth(), class: self.scope.package };
        self.bind(sigil, word, target, None);
        self.move_declaration(mark.offset, true);
        self.introduce();
        accessors.into_iter().try_for_each(|(name, writes)| self.accessor(&name, writes, sigil, word, mark))
    }

    fn accessor(&mut self, name: &str, writes: bool, sigil: Sigil, word: Word, mark: Mark) -> Parse<()> {
        if name.starts_with(|first: char| first.is_ascii_digit()) || !name.chars().all(words::continues_name) {
            return self.fatal(&format!("\"{name}\" is not a valid name for a generated method"));
        }
        let method = self.implied_method(name, mark, |parser| {
            let (check, field) =
                (parser.count_check([writes.into(), writes.into(), -1, 1], mark), parser.resolve(sigil, word, mark)?);
            let Some(invocant) = parser.function.invocant.filter(|_| writes) else { return Ok(vec![check, field]) };
            let array = parser.arguments_array(mark);
            let value = parser.call_builtin(Builtin::Shift, vec![array], mark);
            Ok(vec![check, parser.assign(field, value), parser.node(Kind::Lexical(invocant), mark)])
        })?;
        self.define_sub(method, name)
    }

    pub(super) fn adjust_block(&mut self, mark: Mark) -> Parse<()> {
        self.check_in_class("ADJUST")?;
        self.open_function(SubKind::Named, mark);
        let block = Sub { name: Some("ADJUST".into()), ..self.sub_body(Header::default(), Some("ADJUST"))? };
        self.class_event(ClassEvent::Adjust(Rc::new(block))).map(drop)
    }

    /// `__CLASS__`.
    pub(super) fn class_name(&mut self, mark: Mark) -> Parse {
        let Some(invocant) = self.reach_invocant() else {
            return self.fatal("Cannot use __CLASS__ outside of a method or field initializer expression");
        };
        self.warn_by_default(Category::ExperimentalClass, "__CLASS__ is experimental");
        let object = self.node(Kind::Lexical(invocant), mark);
        Ok(self.call_builtin(Builtin::ClassName, vec![object], mark))
    }
}
