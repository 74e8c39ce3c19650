//! `format`, which becomes a sub that calls `formline` for each picture line. See perlform.

use super::*;

impl Parser<'_> {
    pub(super) fn format(&mut self, mark: Mark) -> Parse<()> {
        let word = self.eat_name().unwrap_or_else(|| self.words.intern("STDOUT"));
        let full = self.qualify(word);
        self.expect(b'=')?;
        self.take_line();
        self.open_function(SubKind::Named, mark);
        self.function.is_format = true;
        let lines = self.scoped(Self::format_lines)?;
        let body = self.implied_block(&lines, mark);
        let (mut format, full) = (self.close_function(body), self.name(full));
        // In a format, this marks the variables that are gone unless the code that declares them is running.
        for variable in format.variables.iter_mut().filter(|variable| variable.origin == Origin::Captured) {
            let declares = |own: &Variable| own.id == variable.id && own.origin == Origin::My;
            let owner = self.functions().find(|function| function.variables.iter().any(declares));
            variable.captured_early =
                owner.is_some_and(|it| it.kind != SubKind::Unit || self.kind != SourceKind::Program);
        }
        let (package, name) = full.rsplit_once("::").unwrap_or_default();
        if self.error_count > 0 {
            return Ok(());
        }
        self.host.define_format(Rc::new(Sub { name: Some(name.into()), package: package.into(), ..format }))
    }

    /// Reads the rest of the line, without its ending.
    fn take_line(&mut self) -> Option<Vec<u8>> {
        if self.is_at_end() && !self.refill() {
            return None;
        }
        let (start, end) = (self.input.position, self.input.line_end(self.input.position));
        self.take_to(TokenKind::Quote, end);
        self.input.position = self.input.after_newline(end);
        let line = &self.input.bytes[start..end];
        Some(line.strip_suffix(b"\r").unwrap_or(line).to_vec())
    }

    fn format_lines(&mut self) -> Parse<Vec<NodeId>> {
        let mut nodes = Vec::new();
        loop {
            let mark = self.mark_here();
            let Some(mut line) = self.take_line() else {
                self.error_with("Format not terminated", "at end of line");
                self.error_with("Missing right curly or square bracket", "at end of line");
                return self.abort();
            };
            match line.trim_ascii_end() {
                b"." => {
                    // An empty picture tells `write` that no `return` has cut the format short.
                    let nothing = self.node(Kind::String(self.source_text(Vec::new())), mark);
                    nodes.push(self.call_builtin(Builtin::FormlineRepeat, vec![nothing], mark));
                    return Ok(nodes);
                }
                [b'#', ..] => continue,
                _ => line.push(b'\n'),
            }
            let (has_fields, repeats) =
                (line.contains(&b'@') || line.contains(&b'^'), line.windows(2).any(|pair| pair == b"~~"));
            let mut arguments = vec![self.node(Kind::String(self.source_text(line)), mark)];
            let mark = if has_fields { self.mark_here() } else { mark };
            if has_fields {
                arguments.extend(self.format_arguments()?);
                self.introduce();
            }
            let call =
                self.call_builtin(if repeats { Builtin::FormlineRepeat } else { Builtin::Formline }, arguments, mark);
            nodes.push(if repeats {
                let (condition, body) = (Some(call), self.node(Kind::List(Vec::new()), mark));
                self.node(
                    Kind::Loop(Box::new(Loop { kind: LoopKind::Modifier, init: None, condition, body, step: None })),
                    mark,
                )
            } else {
                call
            });
        }
    }

    fn format_arguments(&mut self) -> Parse<Vec<NodeId>> {
        if self.is_at_end() {
            self.refill();
        }
        if self.byte(self.blanks_end(self.input.position)) == b'{' {
            let block = self.block()?;
            self.take_line();
            return Ok(vec![self.wrap(Kind::Do(block), block)]);
        }
        let (mark, mut end) = (self.mark_here(), self.input.line_end(self.input.position));
        // An open brace carries the arguments on to the next line.
        let count = |bytes: &[u8], brace: u8| bytes.iter().filter(|&&byte| byte == brace).count();
        while end < self.input.bytes.len()
            && let text = &self.input.bytes[self.input.position..end]
            && count(text, b'{') > count(text, b'}')
            && !text.ends_with(b"\n.")
        {
            end = self.input.line_end(end + 1);
        }
        let line = self.input.bytes[self.input.position..end].to_vec();
        if line.trim_ascii_end() == b"." {
            return Ok(Vec::new());
        }
        let items = self.within(Input::new(line, mark.offset, mark.line), |parser| {
            let (mark, statements) = (parser.mark(), parser.statements()?);
            Ok(match statements[..] {
                [] => Vec::new(),
                [ref only] => only.node.into_iter().collect(),
                _ => {
                    let block = parser.node(Kind::Block(statements), mark);
                    vec![parser.node(Kind::Do(block), mark)]
                }
            })
        })?;
        self.input.position = end;
        self.take_line();
        Ok(items)
    }
}
