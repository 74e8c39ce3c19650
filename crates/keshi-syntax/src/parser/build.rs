//! Making nodes.

use super::*;

/// Where a construct starts.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub offset: u32,
    pub line: u32,
}

impl Nodes for Parser<'_> {
    #[inline]
    fn arena(&self) -> Arena<'_> {
        Arena { nodes: &self.function.nodes, variables: &self.function.variables, symbols: &self.function.symbols }
    }
}

impl Parser<'_> {
    /// The start of the next token.
    pub(super) fn mark(&mut self) -> Mark {
        self.peek();
        self.mark_here()
    }

    pub(super) fn mark_here(&mut self) -> Mark {
        Mark { offset: self.input.base + self.input.position as u32, line: self.line() }
    }

    pub(super) fn mark_of(&self, id: NodeId) -> Mark {
        let node = &self.function.nodes[id.0 as usize];
        Mark { offset: node.span.start, line: node.line }
    }

    pub(super) fn span_from(&self, mark: Mark) -> Span {
        Span { start: mark.offset, end: (self.input.base + self.last_token.1 as u32).max(mark.offset) }
    }

    /// Adds a node that reaches from the mark to the last token.
    #[inline]
    pub(super) fn node(&mut self, kind: Kind, mark: Mark) -> NodeId {
        let span = self.span_from(mark);
        self.function.nodes.push(Node { kind, line: mark.line, span });
        NodeId(self.function.nodes.len() as u32 - 1)
    }

    /// Adds a node in the place of another, which it usually contains.
    pub(super) fn wrap(&mut self, kind: Kind, inner: NodeId) -> NodeId {
        self.node(kind, self.mark_of(inner))
    }

    pub(super) fn kind_mut(&mut self, id: NodeId) -> &mut Kind {
        &mut self.function.nodes[id.0 as usize].kind
    }

    pub(super) fn is_call_of(&self, id: NodeId, functions: &[Builtin]) -> bool {
        matches!(self.kind(id), Kind::Builtin(function, _) if functions.contains(function))
    }

    pub(super) fn declares(&self, id: NodeId, origin: Origin) -> bool {
        matches!(*self.kind(id), Kind::Declare(index) if self.function.variables[index.0 as usize].origin == origin)
    }

    pub(super) fn is_string_of(&self, id: NodeId, wanted: &str) -> bool {
        matches!(self.kind(id), Kind::String(text) if text.bytes == wanted.as_bytes())
    }

    pub(super) fn string(&mut self, text: &str, mark: Mark) -> NodeId {
        self.node(Kind::String(text.into()), mark)
    }

    pub(super) fn integer(&mut self, value: i64, mark: Mark) -> NodeId {
        self.node(Kind::Integer(value), mark)
    }

    pub(super) fn call_builtin(&mut self, function: Builtin, arguments: Vec<NodeId>, mark: Mark) -> NodeId {
        self.node(Kind::Builtin(function, arguments), mark)
    }

    /// `$_`.
    pub(super) fn topic(&mut self, mark: Mark) -> NodeId {
        self.global(Sigil::Scalar, Word::UNDERSCORE, mark)
    }

    /// `@_`.
    pub(super) fn arguments_array(&mut self, mark: Mark) -> NodeId {
        self.global(Sigil::Array, Word::UNDERSCORE, mark)
    }

    pub(super) fn named_global(&mut self, sigil: Sigil, name: &str, mark: Mark) -> NodeId {
        let word = self.words.intern(name);
        self.global(sigil, word, mark)
    }

    pub(super) fn assign(&mut self, target: NodeId, value: NodeId) -> NodeId {
        self.wrap(Kind::Assign { target, value }, target)
    }

    pub(super) fn reference(&mut self, inner: NodeId) -> NodeId {
        self.wrap(Kind::Reference(inner), inner)
    }

    pub(super) fn negated(&mut self, inner: NodeId) -> NodeId {
        self.wrap(Kind::Unary(UnaryOp::Not, inner), inner)
    }

    /// A statement that stands for no text of its own.
    pub(super) fn implied_statement(&self, node: NodeId) -> Statement {
        let (line, site) = (self.mark_of(node).line, self.site.clone());
        Statement { labels: Vec::new(), node: Some(node), line, site, is_written: false }
    }

    pub(super) fn implied_block(&mut self, nodes: &[NodeId], mark: Mark) -> NodeId {
        let statements = nodes.iter().map(|&node| self.implied_statement(node)).collect();
        self.node(Kind::Block(statements), mark)
    }

    /// Bytes of the source as a string.
    pub(super) fn source_text(&self, bytes: Vec<u8>) -> Text {
        Text { utf8: self.is_utf8() && !bytes.is_ascii(), bytes }
    }
}
