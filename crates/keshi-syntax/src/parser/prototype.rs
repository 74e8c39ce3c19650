//! Calls of subs by name, and what prototypes do to them. See perlsub, "Prototypes".

use super::function::Slashes;
use super::*;
use crate::host::SubInfo;

impl Parser<'_> {
    /// Parses the arguments of a sub whose name has been read.
    pub(super) fn call_by_name(&mut self, word: Word, info: Option<SubInfo>, mark: Mark) -> Parse {
        self.settle_line();
        let SubInfo { prototype, constant, keyword, experimental, .. } = info.unwrap_or_default();
        if let Some(name) = experimental {
            let message = format!("Built-in function 'builtin::{name}' is experimental");
            self.warn_by_default(Category::ExperimentalBuiltin, &message);
        }
        if let Some(keyword) = keyword {
            let word = self.words.intern(&keyword);
            if let Some(function @ (Builtin::Scalar | Builtin::Pos)) = self.words[word].builtin
                && self.peek() == b'('
            {
                let mut arguments = self.optional_arguments()?;
                if arguments.len() > 1 {
                    self.error_after_call(&format!("Too many arguments for {keyword}"));
                }
                arguments.truncate(1);
                return self.finish_builtin_call(function, arguments, mark);
            }
            return self.keyword_term(
                super::words::Lookahead {
                    word,
                    keyword: self.words[word].keyword,
                    end: self.input.position,
                    is_core: true,
                },
                mark,
            );
        }
        let compact =
            prototype.as_ref().map(|text| text.bytes().filter(|&byte| !input::is_space(byte)).collect::<Vec<u8>>());
        let shape = compact.as_deref().map(|shape| &shape[shape.iter().take_while(|&&byte| byte == b';').count()..]);
        let arguments = match shape {
            _ if self.peek() == b'(' => self.optional_arguments()?,
            _ if self.at(0) == b'$' && constant.is_none() && self.is_at_object_before_pattern() => {
                self.plain_variable()?;
                self.operand(Level::Assign)?;
                return self.syntax_error();
            }
            _ if constant.is_some() || compact.as_ref().is_some_and(Vec::is_empty) => Vec::new(),
            Some([b'$' | b'_' | b'*' | b'+'] | [b'\\', _]) => {
                if compact.as_ref().is_some_and(|compact| compact[0] == b';') {
                    self.check_ambiguous_operand();
                }
                self.unary_argument(Slashes::EmptyPattern)?.into_iter().collect()
            }
            Some([b'\\', b'[', set @ .., b']']) if !set.contains(&b']') => {
                self.unary_argument(Slashes::EmptyPattern)?.into_iter().collect()
            }
            Some([b'&', ..]) if self.at(0) == b'{' => {
                let mut arguments = vec![self.block_argument()?];
                if self.peek() != b',' {
                    arguments.extend(self.list()?);
                }
                arguments
            }
            // After a sub that takes a list, `<` can only start a term.
            _ if self.at(0) == b'<' && self.at(1) == b' ' => {
                let mut arguments = vec![self.operand(Level::Assign)?];
                self.more_items(&mut arguments).map(|()| arguments)?
            }
            _ => self.list()?,
        };
        if let Some(constant) = constant.filter(|_| arguments.is_empty()) {
            return Ok(self.node(Kind::Constant(constant), mark));
        }
        let arguments = match compact {
            Some(prototype) => self.apply_prototype(word, &prototype, arguments, mark)?,
            None => arguments,
        };
        let callee = self.resolve(Sigil::Code, word, mark)?;
        Ok(self.node(Kind::Call { callee, arguments: Some(arguments) }, mark))
    }

    /// In `name $x /2`, perl takes the variable for a handle and the slash for the start of a pattern.
    fn is_at_object_before_pattern(&mut self) -> bool {
        let end = self.identifier_end(self.input.position + 1);
        let [b' ', b'/', next, ..] = self.input.bytes[end..] else { return false };
        !input::is_space(next) && next != b'=' && next != b'/'
    }

    fn block_argument(&mut self) -> Parse {
        let mark = self.mark();
        self.open_function(SubKind::Anonymous, mark);
        let body = self.block()?;
        let sub = self.close_function(body);
        let placed_name = self.host.name_anonymous_sub(&sub);
        Ok(self.node(Kind::Closure(Rc::new(Sub { placed_name, ..sub })), mark))
    }

    pub(super) fn called_name(&mut self, word: Word) -> Name {
        let word = match self
            .binding(Sigil::Code, word)
            .map(|binding| matches!(binding.target, super::scope::Target::Export(_)))
        {
            Some(true)
                if let full = format!("builtin::{}", self.name(word))
                    && self.host.find_sub(&full).is_some() =>
            {
                return full.into();
            }
            Some(_) => word,
            None => {
                let full = self.qualify(word);
                return self.host.original_name(&self.words[full].name).unwrap_or_else(|| self.name(full));
            }
        };
        self.name(word)
    }

    fn apply_prototype(
        &mut self,
        word: Word,
        prototype: &[u8],
        mut arguments: Vec<NodeId>,
        mark: Mark,
    ) -> Parse<Vec<NodeId>> {
        let (mut rest, mut is_optional, mut position, given) = (prototype, false, 0, arguments.len());
        while let [letter, after @ ..] = rest {
            rest = after;
            match letter {
                b';' => {
                    is_optional = true;
                    continue;
                }
                b'@' | b'%' => return Ok(arguments),
                b'_' if position == arguments.len() && !is_optional => arguments.push(self.topic(mark)),
                _ => {}
            }
            let Some(&argument) = arguments.get(position) else {
                if !is_optional {
                    let name = self.called_name(word);
                    self.error_after_call(&format!("Not enough arguments for {name}"));
                }
                return Ok(arguments);
            };
            let inner = self.unwrapped(argument);
            let converted = match (letter, rest) {
                (b'_', _) if position >= given => Ok(argument),
                (b'$', _) | (b'_', [] | [b';' | b'@' | b'%', ..]) => Ok(self.in_scalar_context(argument)),
                (b'*', _) if self.sigil_of(inner) == Some(Sigil::Glob) => Ok(self.reference(inner)),
                (b'*', _) => {
                    self.take_bareword(inner);
                    Ok(self.in_scalar_context(argument))
                }
                (b'+', _) if self.is_container(inner) => Ok(self.reference(inner)),
                (b'+', _) => Ok(self.in_scalar_context(argument)),
                (b'&', _) => match self.kind(inner) {
                    Kind::Closure(_) => Ok(inner),
                    &Kind::Reference(code)
                        if self.sigil_of(self.unwrapped(code)) == Some(Sigil::Code)
                            || matches!(self.kind(code), Kind::Closure(_)) =>
                    {
                        Ok(inner)
                    }
                    _ if self.is_call_of(inner, &[Builtin::Undef, Builtin::SubConstant]) => Ok(inner),
                    _ => Err(if position == 0 { "block or sub {}" } else { "sub {}" }.to_string()),
                },
                (b'\\', [b'[', after @ ..]) if after.contains(&b']') => {
                    let (set, after) = after.split_at(after.iter().take_while(|&&byte| byte != b']').count());
                    rest = &after[1..];
                    self.reference_argument(inner, set)
                        .ok_or_else(|| format!("one of [{}]", String::from_utf8_lossy(set)))
                }
                (b'\\', [sigil @ (b'$' | b'@' | b'%' | b'&' | b'*'), after @ ..]) => {
                    rest = after;
                    let nouns = ["scalar", "array", "hash", "subroutine", "symbol"];
                    let noun = nouns[Sigil::from_byte(*sigil).map_or(0, |sigil| sigil as usize)];
                    self.reference_argument(inner, &[*sigil]).ok_or_else(|| noun.to_string())
                }
                _ => {
                    let (name, text) = (
                        self.called_name(word),
                        self.find_sub(word).and_then(|info| info.prototype).unwrap_or_default(),
                    );
                    return self.fatal(&format!("Malformed prototype for {name}: {text}"));
                }
            };
            position += 1;
            match converted {
                Ok(converted) => arguments[position - 1] = converted,
                Err(wanted) => {
                    let name = self.called_name(word);
                    self.wrong_type(position, &name, &wanted, inner);
                }
            }
        }
        if position < arguments.len() {
            let name = self.called_name(word);
            self.error_after_call(&format!("Too many arguments for {name}"));
        }
        Ok(arguments)
    }

    /// A reference to the argument, if it starts with one of these sigils.
    fn reference_argument(&mut self, argument: NodeId, sigils: &[u8]) -> Option<NodeId> {
        if sigils.contains(&b'&') {
            self.name_subs_in(argument);
        }
        let sigil = self.sigil_of(argument).or_else(|| self.is_modifiable(argument).then_some(Sigil::Scalar))?;
        sigils.contains(&(sigil.character() as u8)).then(|| self.reference(argument))
    }

    pub(super) fn wrong_type(&mut self, position: usize, name: &str, wanted: &str, argument: NodeId) {
        let found = self.describe(argument);
        self.error_after_call(&format!("Type of arg {position} to {name} must be {wanted} (not {found})"));
    }

    /// A call in parentheses is judged at its end; one without them, only when the next token has been seen.
    pub(super) fn error_after_call(&mut self, message: &str) {
        if self.byte(self.last_token.0) == b')' { self.error_behind(message) } else { self.error(message) }
    }

    pub(super) fn in_scalar_context(&mut self, id: NodeId) -> NodeId {
        self.check_scalar_use(id);
        let is_scalar = match self.kind(id) {
            Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Interpolation(_) | Kind::Constant(_) => true,
            Kind::AnonymousArray(_) | Kind::AnonymousHash(_) | Kind::Closure(_) => true,
            _ => self.is_element(id) || self.sigil_of(id) == Some(Sigil::Scalar),
        };
        if is_scalar { id } else { self.call_builtin(Builtin::Scalar, vec![id], self.mark_of(id)) }
    }

    pub(super) fn check_prototype(&mut self, name: &str, prototype: &str) {
        if !self.warns(Category::Illegalproto) {
            return;
        }
        let (mut greedy, mut after_greedy, mut in_brackets, mut previous) = (None, None, false, ' ');
        let mut is_bad_after_underscore = false;
        for letter in prototype.chars().filter(|letter| !letter.is_ascii_whitespace()) {
            after_greedy = greedy;
            is_bad_after_underscore |= previous == '_' && !";@%_".contains(letter);
            match letter {
                '[' | ']' => in_brackets = letter == '[',
                '@' | '%' if previous != '\\' && !in_brackets => greedy = Some(letter),
                _ => {}
            }
            previous = letter;
        }
        let is_illegal =
            prototype.chars().any(|letter| !letter.is_ascii_whitespace() && !"$@%*;[]&\\_+".contains(letter));
        let problems = [
            after_greedy.map(|letter| format!("Prototype after '{letter}'")),
            in_brackets.then(|| "Missing ']' in prototype".to_string()),
            is_illegal.then(|| "Illegal character in prototype".to_string()),
            is_bad_after_underscore.then(|| "Illegal character after '_' in prototype".to_string()),
        ];
        let escape = |letter: char| match letter {
            '\0' => "\\0".into(),
            '\u{80}'.. => format!("\\x{{{:x}}}", u32::from(letter)),
            _ => letter.to_string(),
        };
        let prototype: String = prototype.chars().map(escape).collect();
        for problem in problems.into_iter().flatten() {
            self.warn(Category::Illegalproto, &format!("{problem} for {name} : {prototype}"));
        }
    }
}
