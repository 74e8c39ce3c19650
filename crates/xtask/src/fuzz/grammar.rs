//! Expands `programs.txt` into a program, and makes a program smaller.

use std::collections::HashMap;

/// Rules below this depth always take their first alternative.
const DEEPEST: u32 = 10;

pub struct Grammar(HashMap<&'static str, Vec<&'static str>>);

/// One use of a rule, with a child for each rule that its alternative names.
#[derive(Clone, PartialEq)]
pub struct Node {
    rule: &'static str,
    alternative: &'static str,
    children: Vec<Node>,
}

/// The names of the rules in an alternative.
fn uses(alternative: &'static str) -> impl Iterator<Item = &'static str> {
    alternative.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0))
}

impl Grammar {
    pub fn new() -> Grammar {
        let (mut rules, mut name) = (HashMap::<_, Vec<_>>::new(), "");
        for line in include_str!("programs.txt").lines() {
            match (line.strip_prefix("  "), line.strip_suffix(':')) {
                (Some(alternative), _) => rules.entry(name).or_default().push(alternative),
                (None, Some(rule)) => name = rule,
                (None, None) => {}
            }
        }
        Grammar(rules)
    }

    pub fn program(&self, seed: u64) -> Node {
        self.expand("program", 0, &mut fastrand::Rng::with_seed(seed))
    }

    fn expand(&self, rule: &'static str, depth: u32, random: &mut fastrand::Rng) -> Node {
        let alternatives = &self.0[rule];
        // A rule that only lists words costs nothing, and any other is the likelier to end the deeper it is.
        let ends = alternatives.iter().any(|it| it.contains("{{")) && random.u32(3..=DEEPEST) <= depth;
        let alternative = alternatives[if ends { 0 } else { random.usize(..alternatives.len()) }];
        let children = uses(alternative).map(|rule| self.expand(rule, depth + 1, random)).collect();
        Node { rule, alternative, children }
    }

    fn simplest(&self, rule: &'static str) -> Node {
        let alternative = self.0[rule][0];
        Node { rule, alternative, children: uses(alternative).map(|rule| self.simplest(rule)).collect() }
    }

    /// Makes `program` as small as it can be while `fails` holds for it.
    pub fn shrink(&self, mut program: Node, fails: impl Fn(&Node) -> bool) -> Node {
        let mut index = 1;
        while let Some(node) = program.all().get(index).copied() {
            let alone = node.all().into_iter().filter(|it| it.rule == "statement" && node.rule == "statements");
            let alone = alone.map(|it| Node { children: vec![it.clone()], ..self.simplest(node.rule) });
            let inner = node.all().into_iter().filter(|it| it.rule == node.rule).cloned();
            let smaller = [self.simplest(node.rule)].into_iter().chain(alone).chain(inner);
            let smaller = smaller.filter(|it| it.all().len() < node.all().len());
            match smaller.map(|it| program.with(node, &it)).find(&fails) {
                Some(simpler) => program = simpler,
                None => index += 1,
            }
        }
        program
    }
}

impl Node {
    /// This node and those below it, outermost first.
    fn all(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children.iter().flat_map(Node::all)).collect()
    }

    fn with(&self, old: &Node, new: &Node) -> Node {
        if std::ptr::eq(self, old) {
            return new.clone();
        }
        Node { children: self.children.iter().map(|child| child.with(old, new)).collect(), ..*self }
    }

    pub fn text(&self) -> String {
        let mut text = self.alternative.replace('¶', "\n").replace('∅', "");
        for child in &self.children {
            text = text.replacen(&format!("{{{{{}}}}}", child.rule), &child.text(), 1);
        }
        text
    }
}
