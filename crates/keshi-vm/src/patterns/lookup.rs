//! What the pattern parser asks of the program: code blocks, properties and names, and where warnings go.

use super::compile::Evaluate;
use super::engine::hint_value;
use super::{Modifiers, Pattern, Program};
use crate::base::{Category, Context, Result, Unwind, Vm};
use keshi_regex::{Diagnostic, Dialect, Regex, Resolver, Warning, WarningKind, unicode};
use keshi_runtime::{Code, Ptr, Str, Value};
use std::ops::Range;
use std::rc::Rc;

/// A stretch of a joined pattern whose code blocks are already compiled.
pub(super) struct Trusted {
    pub range: Range<usize>,
    /// The `qr` object that it came from, or `None` for the program's own text.
    pub object: Option<Rc<Pattern>>,
}

/// Answers the parser's questions.
pub(super) struct Lookup<'a> {
    pub vm: &'a mut Vm,
    pub trusted: &'a [Trusted],
    /// Those of the literal code blocks that have not been met yet.
    pub closures: &'a [Value],
    pub quiet: bool,
    pub dialect: Dialect<'a>,
    pub is_tainted: bool,
    pub has_wide_definition: bool,
    pub has_own_names: bool,
    /// Where to look for properties, when that cannot be put off any longer.
    pub package: Option<Rc<str>>,
    /// For each code block so far, its closure if it has one.
    pub blocks: Vec<Option<Ptr<Code>>>,
    pub warnings: Vec<Warning>,
    /// The same source would give the same result, and no warning, anywhere else.
    pub is_reusable: bool,
    pub failure: Option<Box<Unwind>>,
}

impl<'a> Lookup<'a> {
    pub fn new(vm: &'a mut Vm) -> Lookup<'a> {
        let (blocks, warnings) = Default::default();
        Lookup {
            vm,
            trusted: &[],
            closures: &[],
            quiet: false,
            is_tainted: false,
            has_wide_definition: false,
            has_own_names: false,
            dialect: Dialect::Perl5,
            package: None,
            blocks,
            warnings,
            is_reusable: true,
            failure: None,
        }
    }

    pub fn compile(&mut self, source: Str, modifiers: Modifiers, evaluate: Evaluate) -> Result<Rc<Pattern>> {
        let regex = self.parse(&source, modifiers)?;
        let mut pattern = Pattern::new(source, modifiers, Program::Builtin(regex.clone()));
        for (block, range) in self.blocks.drain(..).zip(regex.code_blocks()) {
            let block = block.map_or_else(|| self.vm.compile_block(&pattern, range.clone(), evaluate), Ok)?;
            pattern.blocks.push(block);
        }
        if regex.is_provisional() {
            pattern.provisional = Some((self.vm.place().site.package.clone(), Default::default()));
        }
        Ok(Rc::new(pattern))
    }

    /// The same pattern with this time's closures, if each of its blocks has one.
    pub fn rebind(&mut self, last: &Rc<Pattern>) -> Option<Rc<Pattern>> {
        for range in last.regex()?.code_blocks() {
            self.code_block_end(range.start);
        }
        Some(last.with_blocks(self.blocks.drain(..).collect::<Option<_>>()?))
    }

    pub fn parse(&mut self, source: &Str, modifiers: Modifiers) -> Result<Rc<Regex>> {
        self.is_tainted = modifiers.is_tainted;
        let parsed = Regex::in_dialect(source.bytes(), source.is_utf8(), modifiers.flags, self.dialect, self);
        self.failure.take().map_or(Ok(()), Err)?;
        if parsed.is_err() && self.has_wide_definition && !source.is_utf8() {
            // An error is in the pattern's encoding, and this one may quote the definition.
            let mut source = source.clone();
            source.upgrade();
            self.warnings.clear();
            return self.parse(&source, modifiers);
        }
        let text = |diagnostic: Diagnostic| Str::new(&diagnostic.0, source.is_utf8());
        for Warning { kind, text: message } in self.warnings.drain(..).filter(|_| !self.quiet) {
            match kind {
                WarningKind::Regexp if modifiers.flags.strict => {
                    self.vm.warn_by_default(Category::Regexp, text(message))
                }
                WarningKind::Regexp => self.vm.warn(Category::Regexp, text(message)),
                WarningKind::Digit => self.vm.warn(Category::Digit, text(message)),
                WarningKind::Syntax => self.vm.warn(Category::Syntax, text(message)),
                WarningKind::Portable => self.vm.warn(Category::Portable, text(message)),
                WarningKind::Wildcard => self.vm.warn_by_default(Category::ExperimentalUnipropWildcards, text(message)),
                WarningKind::PropertyName => {
                    self.vm.warn_by_default(Category::DeprecatedUnicodePropertyName, text(message))
                }
                WarningKind::VariableLookbehind => self.vm.warn_by_default(Category::ExperimentalVlb, text(message)),
                WarningKind::EnhancedExtended => {
                    self.vm.warn_by_default(Category::ExperimentalEnhancedXx, text(message))
                }
                WarningKind::Deprecated => self.vm.warn_by_default(Category::Deprecated, text(message)),
            }?;
        }
        let mut regex = parsed.map_err(|error| self.vm.error(text(error)))?;
        if modifiers.is_tainted {
            regex.supervise();
        }
        if modifiers.debug && !self.quiet {
            let listing =
                [b"Compiling REx \"", source.bytes(), b"\"\nFinal program:\n", regex.listing().as_bytes()].concat();
            self.vm.write_error(&Str::from_bytes(&listing))?;
        }
        Ok(Rc::new(regex))
    }

    fn translate_name(&mut self, translator: Option<Ptr<Code>>, name: &str) -> Option<Vec<u64>> {
        self.is_reusable = false;
        let code = translator.map_or_else(|| self.vm.library_function("charnames", "string_vianame"), Ok);
        let characters = code.and_then(|code| self.vm.call(&code, &[name.into()], Context::Scalar));
        let characters = characters.map_err(|failure| self.failure = Some(failure)).ok().filter(Value::is_defined)?;
        Some(characters.plain_str().chars().map(u64::from).collect())
    }

    fn property_sub(&mut self, name: &str) -> Option<Ptr<Code>> {
        self.vm.find_glob(&self.full_property_name(name))?.code().filter(|code| code.is_defined())
    }

    fn call_property(&mut self, code: &Code, ignore_case: bool) -> Result<std::result::Result<String, String>> {
        Ok(match self.vm.catch(|vm| vm.call(code, &[Value::Int(ignore_case.into())], Context::Scalar))? {
            Ok(definition) => Ok(if definition.is_defined() { self.vm.to_text(&definition)? } else { String::new() }),
            Err(error) => Err(format!("Error \"{}\"", self.vm.to_text(&error)?)),
        })
    }
}

impl Resolver for Lookup<'_> {
    fn wants(&self, _: WarningKind) -> bool {
        // Each warning quotes the whole pattern, so without a limit their size would be quadratic.
        self.warnings.len() < 100
    }

    fn warn(&mut self, warning: Warning) {
        self.is_reusable = false;
        self.warnings.push(warning);
    }

    fn code_block_end(&mut self, start: usize) -> Option<usize> {
        self.is_reusable = false;
        let (mut block, mut end) = (None, None);
        match self.trusted.iter().find(|trusted| trusted.range.contains(&start)) {
            Some(Trusted { object: Some(object), range }) => {
                let met = self
                    .blocks
                    .iter()
                    .rev()
                    .take_while(|met| object.blocks.iter().any(|own| Some(own) == met.as_ref()));
                let index = met.count() % object.blocks.len();
                block = Some(object.blocks[index].clone());
                // Its length holds unless joining has changed the encoding.
                end = object
                    .regex()
                    .filter(|_| range.len() == object.text().len())
                    .map(|regex| start + regex.code_blocks()[index].len());
            }
            Some(_) if let [Value::CodeRef(code), rest @ ..] = self.closures => {
                (block, self.closures) = (Some(code.clone()), rest)
            }
            _ => {}
        }
        self.blocks.push(block);
        end
    }

    fn user_property(&mut self, name: &str, ignore_case: bool) -> Option<std::result::Result<String, String>> {
        self.is_reusable = false;
        let code = self.property_sub(name)?;
        let key = (code.full_name(), ignore_case);
        if let Some(known) = self.vm.patterns.properties.get(&key) {
            self.has_wide_definition |= !known.is_ascii();
            return Some(Ok(known.clone()));
        }
        let definition = self.call_property(&code, ignore_case).map_err(|failure| self.failure = Some(failure)).ok()?;
        // A sub that has nothing to say yet is asked again when the pattern is first matched.
        if self.package.is_none() && definition.as_ref().is_ok_and(String::is_empty) {
            return None;
        }
        self.has_wide_definition |= !definition.as_ref().unwrap_or_else(|error| error).is_ascii();
        Some(definition.inspect(|definition| drop(self.vm.patterns.properties.insert(key, definition.clone()))))
    }

    fn refuses_property(&mut self, name: &str) -> bool {
        self.is_tainted && self.property_sub(name).is_some()
    }

    fn named_character(&mut self, name: &str) -> Option<Vec<u64>> {
        let translator = self.vm.pragmas().and_then(|pragmas| hint_value(pragmas, "charnames"));
        let own = match translator {
            Some(Value::CodeRef(code)) if code.description().package.bytes() != b"_charnames" => Some(code),
            _ => None,
        };
        if let Some(code) =
            unicode::character_named(name).filter(|_| own.is_none() && !name.contains(char::is_lowercase))
        {
            return Some(vec![code]);
        }
        self.has_own_names |= own.is_some();
        self.translate_name(own, name)
    }

    fn named_sequence(&mut self, name: &str) -> Option<Vec<u64>> {
        let lookup = self.vm.library_function("_charnames", "_loose_regcomp_lookup");
        let lookup = lookup.map_err(|failure| self.failure = Some(failure)).ok()?;
        self.translate_name(Some(lookup), name)
    }

    fn library_property(&mut self, name: &str) -> Option<String> {
        let key = (format!("={name}"), false);
        if !self.vm.patterns.properties.contains_key(&key) {
            let code = self.vm.library_function("re::Properties", "_definition");
            let definition = code.and_then(|code| self.vm.call(&code, &[name.into()], Context::Scalar));
            let definition =
                definition.map_err(|failure| self.failure = Some(failure)).ok().filter(Value::is_defined)?;
            self.vm.patterns.properties.insert(key.clone(), definition.plain_str().to_string());
        }
        self.vm.patterns.properties.get(&key).cloned()
    }

    fn full_property_name(&self, name: &str) -> String {
        let package = self.package.clone().unwrap_or_else(|| self.vm.place().site.package.clone());
        if name.contains("::") { name.into() } else { format!("{package}::{name}") }
    }

    fn blamed_property(&mut self, name: &str) -> String {
        let key = (format!("!{}", self.full_property_name(name)), false);
        self.vm.patterns.properties.entry(key).or_insert_with(|| name.into()).clone()
    }

    fn is_settling(&self) -> bool {
        // A literal was parsed without fault along with the program.
        self.quiet
    }

    fn nesting_limit(&mut self) -> Option<u32> {
        let limit = self.vm.find_glob("\x12E_COMPILE_RECURSION_LIMIT")?.scalar().get();
        limit.is_defined().then(|| limit.plain_number().to_int().clamp(0, u32::MAX.into()) as u32)
    }

    fn may_defer_properties(&self) -> bool {
        self.package.is_none()
    }
}
