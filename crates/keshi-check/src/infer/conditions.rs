//! What a test says about variables when it holds, and when it does not.

use super::*;
use tree::{BinaryOp, LogicalOp, UnaryOp};

#[derive(Clone)]
pub(super) struct Fact {
    variable: VariableIndex,
    kinds: Kinds,
    blessed: Option<Blessed>,
    class: Option<Class>,
}

#[derive(Default)]
pub(super) struct Test {
    pub value: Type,
    pub if_true: Vec<Fact>,
    pub if_false: Vec<Fact>,
}

/// A long chain of tests keeps only this many of its facts.
const MOST_FACTS: usize = 32;

const REFERENCE_NAMES: [(&str, Kinds); 6] = [
    ("SCALAR", kind::SCALAR),
    ("REF", kind::SCALAR),
    ("ARRAY", kind::ARRAY),
    ("HASH", kind::HASH),
    ("CODE", kind::CODE),
    ("GLOB", kind::GLOB),
];

fn only(variable: VariableIndex, kinds: Kinds) -> Fact {
    Fact { variable, kinds, blessed: None, class: None }
}

fn instance(variable: VariableIndex, kinds: Kinds, class: Option<(String, Binding)>) -> Fact {
    let class = class.map(|(name, binding)| Class { name: name.into(), binding });
    Fact { variable, kinds, blessed: Some(Blessed::Yes), class }
}

impl Test {
    fn negated(self) -> Test {
        Test { value: Type::unknown(), if_true: self.if_false, if_false: self.if_true }
    }

    fn new(if_true: Fact, if_false: Option<Fact>) -> Test {
        Test { value: Type::unknown(), if_true: vec![if_true], if_false: Vec::from_iter(if_false) }
    }
}

/// A function that asks what kind of reference a value is.
#[derive(Clone, Copy, PartialEq)]
enum Inspector {
    Ref,
    Blessed,
    Reftype,
}

impl Inference<'_> {
    pub(super) fn assume(&mut self, facts: &[Fact]) {
        for fact in facts {
            let old = self.read(fact.variable);
            let blessed = self.known.heap.blessedness(&old);
            let is_contrary = matches!(
                (fact.blessed, blessed),
                (Some(Blessed::Yes), Blessed::No) | (Some(Blessed::No), Blessed::Yes)
            );
            let kinds = old.kinds & fact.kinds & if is_contrary { !kind::REFERENCE } else { kind::ANY };
            self.frame.is_dead |= kinds == 0;
            let class = match (&fact.class, old.class.clone()) {
                (Some(tested), Some(known)) if self.program.ancestry(&known.name).0.contains(&&*tested.name) => {
                    Some(known)
                }
                (tested, known) => tested.clone().or(known).filter(|_| fact.blessed != Some(Blessed::No)),
            };
            let origin = old.origin.clone().filter(|_| old.kinds != kind::ANY);
            let value = Type { kinds, blessed: fact.blessed.unwrap_or(old.blessed), class, origin, ..old };
            self.refine(fact.variable, if kinds == 0 { Type::unknown() } else { value });
        }
    }

    /// The scalar variable that a node is, or assigns to.
    fn subject(&self, node: NodeId) -> Option<VariableIndex> {
        let node = self.unwrapped(node);
        match *self.at(node) {
            Kind::Lexical(variable) | Kind::Declare(variable) if self.sigil_of(node) == Some(Sigil::Scalar) => {
                Some(variable)
            }
            Kind::Assign { target, .. } if !matches!(self.at(target), Kind::List(_)) => self.subject(target),
            _ => None,
        }
    }

    /// The variable that a call of `ref`, `blessed` or `reftype` asks about, and which of them it is.
    fn inspected(&self, node: NodeId) -> Option<(Inspector, VariableIndex)> {
        let (inspector, argument) = match self.at(self.unwrapped(node)) {
            Kind::Builtin(Builtin::Ref, arguments) => (Inspector::Ref, *arguments.first()?),
            Kind::Call { callee, arguments: Some(arguments) } => (self.inspector(*callee)?, *arguments.first()?),
            _ => return None,
        };
        if let Kind::Lexical(_) = self.at(self.unwrapped(argument)) {
            Some((inspector, self.subject(argument)?))
        } else {
            None
        }
    }

    fn inspector(&self, callee: NodeId) -> Option<Inspector> {
        let full = crate::facts::global(self.frame.sub, callee, Sigil::Code)?;
        let inspector = match split_name(full).1 {
            "blessed" => Inspector::Blessed,
            "reftype" => Inspector::Reftype,
            _ => return None,
        };
        (!self.named.contains_key(full)).then_some(inspector)
    }

    pub(super) fn definedness(&mut self, node: NodeId) -> Test {
        let value = self.scalar(node);
        self.doubt_topic(node);
        let Some(variable) = self.subject(node) else { return Test { value, ..Test::default() } };
        Test { value, ..Test::new(only(variable, !kind::UNDEFINED), Some(only(variable, kind::UNDEFINED))) }
    }

    /// `$_` is not narrowed, so a test of it leaves only references known.
    fn doubt_topic(&mut self, node: NodeId) {
        if self.is_global(node, Sigil::Scalar, "main::_") && !self.frame.topic.may_be(kind::REFERENCE) {
            self.frame.topic = Type::unknown();
        }
    }

    pub(super) fn condition(&mut self, node: NodeId) -> Test {
        self.deeper(|this| this.test(this.unwrapped(node)))
    }

    fn test(&mut self, node: NodeId) -> Test {
        let string = |node| crate::facts::string(self.frame.sub, node);
        match self.at(node) {
            &Kind::Unary(UnaryOp::Not, operand) => return self.condition(operand).negated(),
            &Kind::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right) => {
                return self.junction(op == LogicalOp::And, left, right);
            }
            Kind::Builtin(function, arguments)
                if let (Builtin::Defined, &[operand]) = (function, &arguments[..])
                    && self.subject(operand).is_some() =>
            {
                return Test { value: Type::unknown(), ..self.definedness(operand) };
            }
            &Kind::Binary(op @ (BinaryOp::StringEqual | BinaryOp::StringNotEqual), left, right) => {
                let compared = [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(call, name)| Some((self.inspected(call)?, string(name)?)));
                if let Some(((function, variable), name)) = compared {
                    let test = match REFERENCE_NAMES.iter().find(|known| known.0 == name) {
                        Some(&(_, kinds)) => Test::new(
                            Fact {
                                blessed: (function == Inspector::Ref).then_some(Blessed::No),
                                ..only(variable, kinds)
                            },
                            None,
                        ),
                        None if name.is_empty() => Test::new(only(variable, !kind::REFERENCE), None),
                        None if function == Inspector::Reftype
                            || name.chars().all(|it| it.is_ascii_uppercase())
                            || name == "Regexp" =>
                        {
                            Test::new(only(variable, kind::REFERENCE), None)
                        }
                        None => Test::new(instance(variable, kind::REFERENCE, Some((name, Binding::Exact))), None),
                    };
                    let test = self.with_contrary(test);
                    return if op == BinaryOp::StringEqual { test } else { test.negated() };
                }
            }
            &Kind::Binary(BinaryOp::Isa, left, right)
                if let (Some(variable), Some(class)) = (self.subject(left), string(right)) =>
            {
                self.scalar(left);
                return Test::new(instance(variable, kind::REFERENCE, Some((class, Binding::Derived))), None);
            }
            Kind::MethodCall { invocant, method, arguments }
                if let (Some("isa"), Some(variable), &[class]) =
                    (string(*method).as_deref(), self.subject(*invocant), &arguments[..])
                    && let Some(class) = string(class) =>
            {
                self.scalar(node);
                return Test::new(
                    Fact { blessed: None, ..instance(variable, kind::ANY, Some((class, Binding::Derived))) },
                    None,
                );
            }
            _ => {}
        }
        if let Some((function, variable)) = self.inspected(node) {
            let class = self.read(variable).class;
            let value = Type {
                kinds: kind::STRING | kind::NOTHING,
                class: class.filter(|_| function != Inspector::Reftype),
                ..Type::default()
            };
            return match function {
                Inspector::Blessed => Test {
                    value,
                    ..Test::new(
                        instance(variable, kind::REFERENCE, None),
                        Some(Fact { blessed: Some(Blessed::No), ..only(variable, kind::ANY) }),
                    )
                },
                _ => {
                    Test { value, ..Test::new(only(variable, kind::REFERENCE), Some(only(variable, !kind::REFERENCE))) }
                }
            };
        }
        let value = self.scalar(node);
        self.doubt_topic(node);
        if let Some(variable) = self.subject(node) {
            let may_be_false =
                if self.known.heap.blessedness(&value) == Blessed::No { !kind::REFERENCE } else { kind::ANY };
            return Test { value, ..Test::new(only(variable, !kind::UNDEFINED), Some(only(variable, may_be_false))) };
        }
        // A sub may be asked what kind of thing its argument is.
        if let Kind::Call { arguments: Some(arguments), .. } | Kind::MethodCall { arguments, .. } = self.at(node) {
            for &argument in arguments {
                if let Some(variable) = self.subject(argument)
                    && let old @ Type { class: None, .. } = self.read(variable)
                {
                    self.known.heap.escape(&old);
                    self.refine(variable, Type { parameter: old.parameter, ..Type::unknown() });
                }
            }
        }
        // A plain value that is compared or matched may be a stand-in for something else.
        if let Kind::Binary(..)
        | Kind::Match { .. }
        | Kind::Builtin(..)
        | Kind::Call { .. }
        | Kind::HashElement { .. } = self.at(node)
        {
            for operand in keshi_syntax::usage::operands(self, node) {
                self.doubt_topic(operand);
                if let Some(variable) =
                    self.subject(operand).filter(|&variable| self.read(variable).is(kind::WORD | kind::UNDEF))
                {
                    self.refine(variable, Type::unknown());
                }
            }
        }
        Test { value, ..Test::default() }
    }

    /// If a value is known not to be blessed, failing a test for a kind of reference rules that kind out.
    fn with_contrary(&self, mut test: Test) -> Test {
        if let [Fact { variable, kinds: kinds @ (kind::ARRAY | kind::HASH | kind::CODE), .. }] = test.if_true[..]
            && self.read(variable).blessed == Blessed::No
        {
            test.if_false.push(only(variable, !kinds));
        }
        test
    }

    fn junction(&mut self, is_and: bool, left: NodeId, right: NodeId) -> Test {
        let oriented =
            |test: Test| if is_and { test } else { Test { if_true: test.if_false, if_false: test.if_true, ..test } };
        let first = oriented(self.condition(left));
        let ((second, one), ((), other)) = (
            self.guarded(&first.if_true, |this| oriented(this.condition(right))),
            self.branch(&first.if_false, |_| ()),
        );
        let is_assigned = |fact: &Fact| {
            self.known.rewritten.contains(&self.frame.sub.variable(fact.variable).id)
                && self.assigns(right, fact.variable)
        };
        let mut if_true: Vec<Fact> =
            first.if_true.into_iter().filter(|fact| !is_assigned(fact)).chain(second.if_true).collect();
        if_true.drain(..if_true.len().saturating_sub(MOST_FACTS));
        // Whichever side cannot end the test leaves it to the other.
        let if_false = if other.is_dead && !self.frame.is_dead { second.if_false } else { Vec::new() };
        let kinds = if is_and { first.value.kinds } else { first.value.kinds & !kind::UNDEFINED };
        let second_value = if one.is_dead { Type::default() } else { second.value };
        self.meet(one, other);
        let value = self.join(Type { kinds, ..first.value }, second_value);
        oriented(Test { value, if_true, if_false })
    }

    /// Whether code could give the variable a new value.
    fn assigns(&self, node: NodeId, variable: VariableIndex) -> bool {
        let mut waiting = vec![(node, false)];
        while let Some((node, is_exposed)) = waiting.pop() {
            let is_exposed = match *self.at(node) {
                Kind::Lexical(other) if other == variable && is_exposed => return true,
                Kind::Assign { .. }
                | Kind::LogicalAssign(..)
                | Kind::BinaryAssign(..)
                | Kind::Call { .. }
                | Kind::Deref(..) => true,
                Kind::List(_) => is_exposed,
                _ => false,
            };
            waiting.extend(keshi_syntax::usage::operands(self, node).into_iter().map(|child| (child, is_exposed)));
        }
        false
    }
}
