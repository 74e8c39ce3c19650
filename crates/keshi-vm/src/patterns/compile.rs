//! From the parts of a pattern to a compiled one, through two caches: the site's last pattern, and the recent ones.

use super::engine::{hint_number, hint_value};
use super::lookup::{Lookup, Trusted};
use super::{CharacterType, Modifiers, Pattern, Program, Site};
use crate::base::{Arguments, Body, Builtin, Context, Place, Result, Vm, text_to_str};
use crate::object::OperatorForm;
use keshi_regex::{Dialect, Regex};
use keshi_runtime::{Code, Detail, Ptr, Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::Text;
use std::ops::Range;
use std::rc::Rc;

/// How a site was given its pattern. An object is never the empty pattern, or the single space of `split`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given {
    Object,
    Text,
}

/// Whether compiling a pattern gives its warnings.
#[derive(Clone, Copy, PartialEq)]
enum Warnings {
    Issued,
    /// A literal has had them already, along with the program.
    Withheld,
}

/// How far along its line a code block from a string is shown to be, at most.
const MOST_PADDING: usize = 200;
/// Runs a string of Perl in the scope of a pattern.
pub(super) type Evaluate<'a> = &'a dyn Fn(&mut Vm, Str) -> Result<Value>;

impl Vm {
    /// Reports the faults of a constant pattern while the program is being compiled.
    pub fn check_pattern(&mut self, pattern: &Text, letters: &str, place: Place) -> Result<()> {
        let (source, modifiers) = (text_to_str(pattern), Modifiers::new(letters, &place.site.pragmas));
        self.with_frame(place, None, Context::Void, |vm| match vm.scope_engine() {
            0 => {
                let mut lookup = Lookup::new(vm);
                let regex = lookup.parse(&source, modifiers)?;
                // The program's own translator of names is asked once.
                if lookup.has_own_names && regex.code_blocks().is_empty() && !regex.is_provisional() {
                    vm.keep_for_site(Rc::new(Pattern::new(source, modifiers, Program::Builtin(regex))));
                }
                Ok(())
            }
            engine => {
                let pattern =
                    vm.compile_cached(engine, source, modifiers, Warnings::Issued, &Vm::compile_unscoped_block)?;
                vm.keep_for_site(pattern);
                Ok(())
            }
        })
    }

    fn keep_for_site(&mut self, pattern: Rc<Pattern>) {
        let scope = self.scope_identity();
        self.patterns.compiled_early.entry(pattern.source.bytes().into()).or_default().push((scope, pattern));
    }

    /// For an engine that is the built-in one with another language.
    pub fn compile_dialect(&mut self, source: &Str, modifiers: Modifiers, dialect: Dialect<'_>) -> Result<Program> {
        let package = Some(self.place().site.package.clone());
        Lookup { package, dialect, ..Lookup::new(self) }.parse(source, modifiers).map(Program::Builtin)
    }

    /// The number of the engine that the running statement has chosen, or 0 for the built-in one.
    fn scope_engine(&self) -> usize {
        if self.patterns.engines.is_empty() {
            return 0;
        }
        let number = self.pragmas().and_then(|pragmas| hint_number(pragmas, "regcomp"));
        number.map(|number| number as usize).filter(|number| *number <= self.patterns.engines.len()).unwrap_or(0)
    }

    /// The same for a site. No other engine is asked about the single space that `split` treats specially.
    fn site_engine(&self, site: &Site, source: &Str) -> usize {
        if site.info.is_split && site.info.is_expression && source.bytes() == b" " { 0 } else { self.scope_engine() }
    }

    fn scope_identity(&self) -> usize {
        self.pragmas().and_then(|pragmas| pragmas.hint_hash.as_ref()).map_or(0, |hints| Rc::as_ptr(hints).addr())
    }

    fn site_modifiers(&self, site: &Site) -> Modifiers {
        Modifiers::new(&site.info.modifiers, &self.place().site.pragmas)
    }

    /// The pattern that a site is about to use.
    #[inline]
    pub(super) fn site_pattern(&mut self, site: &Site) -> Result<Rc<Pattern>> {
        match &*site.pattern.borrow() {
            Some(pattern) if !site.is_empty.get() => return Ok(pattern.clone()),
            _ => {}
        }
        self.unusual_site_pattern(site)
    }

    #[cold]
    fn unusual_site_pattern(&mut self, site: &Site) -> Result<Rc<Pattern>> {
        let own = self.own_pattern(site)?;
        if !site.is_empty.get() {
            return Ok(own);
        }
        let pattern_of = |record: u32| Some(self.patterns.records.get(record as usize)?.source.as_ref()?.0.clone());
        let last = pattern_of(self.last_match);
        // A pattern that is still running has not succeeded yet.
        let Some((_, outer)) = self.patterns.block_records.filter(|records| records.0 == self.last_match) else {
            return Ok(last.unwrap_or(own));
        };
        match pattern_of(outer) {
            Some(outer) if last.is_some_and(|running| Rc::ptr_eq(&running, &outer)) => {
                Err(self.error("Infinite recursion via empty pattern"))
            }
            outer => Ok(outer.unwrap_or(own)),
        }
    }

    /// The same, without the special meaning of an empty one.
    pub(super) fn own_pattern(&mut self, site: &Site) -> Result<Rc<Pattern>> {
        if let Some(pattern) = &*site.pattern.borrow() {
            return Ok(pattern.clone());
        }
        let source = site.info.constant.as_ref().map(text_to_str).unwrap_or_default();
        let (modifiers, scope) = (self.site_modifiers(site), self.scope_identity());
        let engine = self.site_engine(site, &source);
        let is_this = |early: &&(usize, Rc<Pattern>)| {
            early.0 == scope && early.1.source == source && early.1.modifiers == modifiers && early.1.engine == engine
        };
        let early = self.patterns.compiled_early.get(source.bytes());
        let pattern = match early.and_then(|early| early.iter().rfind(is_this)) {
            Some(early) => early.1.clone(),
            // The parser has already given a literal's warnings.
            None => {
                let warnings = if site.info.is_expression { Warnings::Issued } else { Warnings::Withheld };
                self.compile_cached(engine, source, modifiers, warnings, &Vm::compile_unscoped_block)?
            }
        };
        site.set(pattern.clone(), Given::Text);
        Ok(pattern)
    }

    /// Whether the parts are a `qr` object, which the site then takes, or the same strings as last time.
    #[inline]
    pub(crate) fn reuse_pattern<'a>(
        &mut self,
        site: &Site,
        parts: impl ExactSizeIterator<Item = &'a Value> + Clone,
    ) -> bool {
        if parts.len() == 1
            && let Some(only @ Value::ScalarRef(_)) = parts.clone().next()
        {
            let object = Pattern::of(only).filter(|_| !self.is_overloaded(only));
            return object.map(|object| self.adopt_pattern(site, object)).is_some();
        }
        if parts.len() > site.info.literal_parts.len() {
            return site.take_closures(parts.skip(site.info.literal_parts.len())).is_some();
        }
        let last = site.parts.borrow();
        let is_same = |(part, last): (&Value, &Str)| match part {
            Value::Str(text) | Value::Numified(text) => is_identical(text, last),
            Value::Int(_) => part.plain_str() == *last,
            _ => {
                Pattern::of(part).is_some_and(|object| is_identical(object.text(), last) && !part.is_tainted())
                    && !self.is_overloaded(part)
            }
        };
        last.len() == parts.len() && parts.zip(&*last).all(is_same)
    }

    #[inline]
    fn adopt_pattern(&mut self, site: &Site, object: Rc<Pattern>) {
        self.forget_captures(site);
        site.adopt(object);
    }

    /// A site that takes another pattern, or any `qr` object, no longer has what it last captured.
    #[inline]
    fn forget_captures(&mut self, site: &Site) {
        if site.lease.get().is_some_and(|lease| lease.index == self.last_match) {
            self.patterns.hidden = std::mem::take(&mut self.last_match);
        }
    }

    /// Gives a site the pattern that `values` make. The closures of its literal code blocks follow the parts.
    pub(crate) fn prepare_pattern(&mut self, site: &Site, values: &[Value], evaluate: Evaluate) -> Result<()> {
        let (written, mut closures) = values.split_at(site.info.literal_parts.len().min(values.len()));
        let mut parts = Vec::with_capacity(written.len());
        for (part, is_literal) in written.iter().zip(&site.info.literal_parts) {
            for part in elements(part) {
                let part = self.fetch(part).and_then(|part| self.overloaded_pattern(part))?;
                if self.concatenate_overloaded(&mut parts, &part, written.len() > 1, &mut closures)?.is_none() {
                    parts.push((part, *is_literal));
                }
            }
        }
        let (mut texts, mut objects, mut is_tainted) = (Vec::with_capacity(parts.len()), Vec::new(), false);
        for (part, _) in &parts {
            let part = self.pattern_part(part)?;
            let mut object = Pattern::of(&part);
            if let (Some(object), [only]) = (&object, values)
                && elements(only).len() == 1
            {
                self.adopt_pattern(site, object.clone());
                self.note_fixed_pattern(site, object, Given::Object);
                return Ok(());
            }
            is_tainted |= object.as_ref().is_some_and(|object| object.modifiers.is_tainted);
            texts.push(match &mut object {
                Some(object) => self.embedded_text(object)?,
                None => self.to_characters(&part)?,
            });
            objects.extend(object.filter(|object| !object.blocks.is_empty()).map(|object| (texts.len() - 1, object)));
        }
        let mut source = Str::with_capacity(texts.iter().map(Str::len).sum(), texts.iter().any(Str::is_utf8));
        let mut trusted = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let start = source.len();
            source.push(text);
            let object = objects.iter().find(|object| object.0 == index).map(|object| object.1.clone());
            if object.is_some() || parts[index].1 && !closures.is_empty() {
                trusted.push(Trusted { range: start..source.len(), object });
            }
        }
        is_tainted |= self.taint.is_seen;
        let modifiers = Modifiers { is_tainted, ..self.site_modifiers(site) };
        let engine = self.site_engine(site, &source);
        let pattern = match trusted.is_empty() || engine != 0 {
            true => self.compile_cached(engine, source, modifiers, Warnings::Issued, evaluate)?,
            false => {
                let is_same = |last: &Rc<Pattern>| is_identical(&last.source, &source) && last.modifiers == modifiers;
                let last = site.rebindable_pattern().filter(is_same);
                match last.and_then(|last| Lookup { trusted: &trusted, closures, ..Lookup::new(self) }.rebind(&last)) {
                    Some(pattern) => pattern,
                    None => Lookup { trusted: &trusted, closures, ..Lookup::new(self) }
                        .compile(source, modifiers, evaluate)?,
                }
            }
        };
        *site.parts.borrow_mut() = if pattern.blocks.is_empty() && !is_tainted { texts } else { Vec::new() };
        self.note_fixed_pattern(site, &pattern, Given::Text);
        if site.pattern.borrow().as_ref().is_some_and(|last| last.source != pattern.source) {
            self.forget_captures(site);
        }
        site.set(pattern, Given::Text);
        Ok(())
    }

    /// What a `qr` object adds to a larger pattern. The built-in engine gets a block that calls another engine's
    /// pattern, and the object becomes that block's.
    fn embedded_text(&mut self, object: &mut Rc<Pattern>) -> Result<Str> {
        if matches!(&object.program, Program::Custom(custom) if custom.can_be_embedded()) {
            if object.engine == self.scope_engine() {
                return Ok(object.source.clone());
            }
            let foreign = Body::Constant { values: vec![self.quote_pattern(object.clone())?], is_list: false };
            let source = Str::from("(??{ ... })");
            let regex = Lookup { quiet: true, ..Lookup::new(self) }.parse(&source, Modifiers::default())?;
            let mut caller = Pattern::new(source, Modifiers::default(), Program::Builtin(regex));
            caller.blocks.push(self.new_code("main::__ANON__", foreign));
            *object = Rc::new(caller);
        }
        Ok(object.text().clone())
    }

    /// Applies `qr` overloading.
    pub(super) fn overloaded_pattern(&mut self, part: Value) -> Result<Value> {
        if !self.is_overloaded(&part) {
            return Ok(part);
        }
        let Some(pattern) = self.overloaded_call("qr", &part, Value::Undef, Context::Scalar)? else { return Ok(part) };
        let pattern = Pattern::of(&pattern).ok_or_else(|| self.error("Overloaded qr did not return a REGEXP"))?;
        self.quote_pattern(pattern)
    }

    /// If `.` is overloaded for `next` or for what came before, replaces all the parts so far with its result. Code in
    /// that is only text, so literal blocks lose their closures.
    fn concatenate_overloaded(
        &mut self,
        parts: &mut Vec<(Value, bool)>,
        next: &Value,
        is_joined: bool,
        closures: &mut &[Value],
    ) -> Result<Option<()>> {
        let mut concatenates = |value: &Value| -> Result<bool> {
            Ok(self.is_overloaded(value)
                && self.overload_method(value, ".")?.or(self.overload_method(value, ".=")?).is_some())
        };
        let left = match &parts[..] {
            [(only, _)] if concatenates(only)? => only.clone(),
            _ if (is_joined || !parts.is_empty()) && concatenates(next)? => {
                let mut text = Str::default();
                for (part, _) in &*parts {
                    text.push(&self.to_str(part)?);
                }
                text.into()
            }
            _ => return Ok(None),
        };
        let Some(result) = self.overloaded_binary(".", &left, next, OperatorForm::Assignment)? else { return Ok(None) };
        if self.is_overloaded(&result) || parts.iter().any(|part| part.1 && part.0.plain_str().bytes().contains(&b'{'))
        {
            *closures = &[];
        }
        *parts = vec![(result, false)];
        Ok(Some(()))
    }

    /// Applies string overloading, which may give a pattern.
    pub(super) fn pattern_part(&mut self, part: &Value) -> Result<Value> {
        let part = self.fetch(part)?;
        if !self.is_overloaded(&part) {
            return Ok(part);
        }
        self.check_depth()?;
        match self.overloaded_conversion("\"\"", &part)? {
            Some(converted) => self.pattern_part(&converted),
            None => Ok(part),
        }
    }

    /// Compiles a string with the built-in engine.
    pub(crate) fn compile_pattern(&mut self, source: Str, modifiers: Modifiers) -> Result<Rc<Pattern>> {
        self.compile_cached(0, source, modifiers, Warnings::Issued, &Vm::compile_unscoped_block)
    }

    fn compile_cached(
        &mut self,
        engine: usize,
        source: Str,
        modifiers: Modifiers,
        warnings: Warnings,
        evaluate: Evaluate,
    ) -> Result<Rc<Pattern>> {
        let is_this = |known: &&Rc<Pattern>| {
            known.modifiers == modifiers && known.engine == engine && known.source.is_utf8() == source.is_utf8()
        };
        if let Some(known) = self.patterns.cache.get(&source).iter().find(is_this) {
            return Ok(known.clone());
        }
        let (pattern, is_reusable) = match self.patterns.engines.get(engine.wrapping_sub(1)).cloned() {
            Some(compiler) => {
                let program = compiler.compile(self, &source, modifiers)?;
                let mut pattern = Pattern::new(source, modifiers, program);
                pattern.engine = engine;
                (Rc::new(pattern), compiler.is_cacheable())
            }
            None => {
                let mut lookup = Lookup { quiet: warnings == Warnings::Withheld, ..Lookup::new(self) };
                (lookup.compile(source, modifiers, evaluate)?, lookup.is_reusable)
            }
        };
        if is_reusable {
            self.patterns.cache.offer(&pattern);
        }
        Ok(pattern)
    }

    pub(super) fn library_function(&mut self, module: &str, name: &str) -> Result<Ptr<Code>> {
        self.load_module(module)?;
        let glob = self.glob(&format!("{module}::{name}"));
        Ok(self.glob_code(&glob))
    }

    /// An array in a pattern. Its elements stay apart if one may be a pattern with code, or be overloaded.
    pub(super) fn pattern_list(&mut self, arguments: &[Value]) -> Result<Value> {
        let (separator, items @ [_, ..]) = (arguments.at(0), arguments.rest(1)) else {
            return Ok(self.empty_string().into());
        };
        if !items.iter().any(Value::is_reference) {
            return self.call_builtin(Builtin::Join, arguments).map(|text| self.taint_if_seen(text));
        }
        let parts: Vec<Value> = items.iter().flat_map(|item| [separator.clone(), item.clone()]).skip(1).collect();
        Ok(Value::rich(self.empty_string(), Detail::Pattern(Rc::new(parts))))
    }

    /// Compiles a code block that came from a string.
    pub(super) fn compile_block(
        &mut self,
        pattern: &Pattern,
        range: Range<usize>,
        evaluate: Evaluate,
    ) -> Result<Ptr<Code>> {
        let source = &pattern.source;
        if pattern.modifiers.is_tainted {
            return Err(self.error("Eval-group in insecure regular expression"));
        } else if !self.has_hint(hint::RE_EVAL) {
            return Err(self.error(format!("Eval-group not allowed at runtime, use re 'eval' in regex m/{source}/")));
        }
        let code = source.slice(range.start, range.end);
        let is_plain_scope =
            self.scope_engine() == 0 && self.pragmas().and_then(|pragmas| hint_value(pragmas, "qr")).is_none();
        let delimiter = (1..=8).find(|byte| !code.bytes().contains(byte)).filter(|_| is_plain_scope);
        // As a pattern of its own, at its own column, the block is quoted in errors as it was written.
        let column =
            source.bytes()[..range.start].iter().rev().take(MOST_PADDING).take_while(|byte| **byte != b'\n').count();
        let (opening, closing) = match delimiter.map(char::from) {
            Some(delimiter) => (format!("qr{delimiter}{:>column$}", "(?{"), format!("}}){delimiter}")),
            None => ("sub {".into(), "}".into()),
        };
        let mut text = Str::from(opening);
        text.push(&code);
        if code.bytes().contains(&b'#') {
            text.push_bytes(b"\n");
        }
        text.push_bytes(closing.as_bytes());
        let compiled = evaluate(self, text)?;
        match Pattern::of(&compiled).and_then(|pattern| pattern.blocks.last().cloned()) {
            Some(block) => Ok(block),
            None => self.to_code(&compiled),
        }
    }

    /// The program of a pattern that depends on the locale, or that was waiting for a property to be defined.
    pub(super) fn settled_regex(&mut self, pattern: &Pattern, regex: &Rc<Regex>) -> Result<Rc<Regex>> {
        let regex = self.reparsed_regex(pattern, regex)?;
        let is_narrow = regex.uses_locale() && !self.has_utf8_locale();
        let Some(name) = is_narrow.then(CharacterType::name).flatten() else { return Ok(regex) };
        let mut known = pattern.in_narrow_locale.borrow_mut();
        known.take_if(|known| known.0 != name);
        Ok(known.get_or_insert_with(|| (name, Rc::new(regex.in_locale(&CharacterType)))).1.clone())
    }

    fn reparsed_regex(&mut self, pattern: &Pattern, regex: &Rc<Regex>) -> Result<Rc<Regex>> {
        let mut modifiers = pattern.modifiers;
        modifiers.flags.utf8_locale = regex.uses_locale() && regex.perl6_preamble().is_none() && self.has_utf8_locale();
        let settled = match &pattern.provisional {
            _ if modifiers.flags.utf8_locale => &pattern.in_utf8_locale,
            Some((_, settled)) => settled,
            None => return Ok(regex.clone()),
        };
        if let Some(regex) = settled.get() {
            return Ok(regex.clone());
        }
        let package =
            Some(pattern.provisional.as_ref().map_or_else(|| self.place().site.package.clone(), |it| it.0.clone()));
        let regex = Lookup { package, quiet: true, ..Lookup::new(self) }.parse(&pattern.source, modifiers)?;
        Ok(settled.get_or_init(|| regex).clone())
    }

    /// Whether `/o` has fixed a site's pattern. A sub has a site for each context, and they share it.
    #[inline]
    pub(crate) fn is_fixed(&self, site: &Site) -> bool {
        site.compiles_once && (site.pattern.borrow().is_some() || self.share_fixed_pattern(site))
    }

    #[cold]
    fn share_fixed_pattern(&self, site: &Site) -> bool {
        let fixed = self.patterns.fixed.get(&site.info.origin).filter(|fixed| fixed.0.strong_count() > 0);
        fixed.map(|fixed| site.set(fixed.1.clone(), fixed.2)).is_some()
    }

    fn note_fixed_pattern(&mut self, site: &Site, pattern: &Rc<Pattern>, given: Given) {
        if site.compiles_once {
            let fixed = &mut self.patterns.fixed;
            if fixed.len() == fixed.capacity() {
                fixed.retain(|_, fixed| fixed.0.strong_count() > 0);
            }
            fixed.insert(site.info.origin, (Rc::downgrade(&site.info), pattern.clone(), given));
        }
    }
}

impl Site {
    /// The last pattern, if its program can serve again with other closures.
    fn rebindable_pattern(&self) -> Option<Rc<Pattern>> {
        self.pattern.borrow().clone().filter(|last| last.engine == 0 && last.provisional.is_none())
    }

    /// Gives a pattern that is all literal text the closures of its code blocks.
    #[inline(never)]
    fn take_closures<'a>(&self, closures: impl ExactSizeIterator<Item = &'a Value> + Clone) -> Option<()> {
        let last = self.rebindable_pattern().filter(|last| last.blocks.len() == closures.len())?;
        if self.info.literal_parts.contains(&false) || last.modifiers.is_tainted {
            return None;
        }
        let codes = closures.map(|closure| if let Value::CodeRef(code) = closure { Some(code) } else { None });
        if !codes.clone().eq(last.blocks.iter().map(Some)) {
            self.set(last.with_blocks(codes.map(|code| code.cloned()).collect::<Option<_>>()?), Given::Text);
        }
        Some(())
    }

    #[inline]
    fn adopt(&self, object: Rc<Pattern>) {
        if self.parts.borrow().is_empty() && self.pattern.borrow().as_ref().is_some_and(|own| Rc::ptr_eq(own, &object))
        {
            return;
        }
        self.set(object, Given::Object);
        self.parts.borrow_mut().clear();
    }

    #[inline]
    pub(super) fn set(&self, pattern: Rc<Pattern>, given: Given) {
        let source = pattern.source.bytes();
        self.is_empty.set(given == Given::Text && source.is_empty() && !self.info.is_split);
        self.is_space.set(given == Given::Text && source == b" " && self.info.is_expression);
        let is_special = self.is_empty.get() || self.matches_once || self.info.keeps_taint;
        self.is_simple.set(!is_special && pattern.regex().is_some_and(|regex| regex.is_self_contained()));
        self.screens.as_flattened().iter().for_each(|word| word.set(0));
        self.pattern.replace(Some(pattern));
    }
}

/// What [`Vm::pattern_list`] kept apart, or else the part itself.
fn elements(part: &Value) -> &[Value] {
    match part {
        Value::Rich(rich)
            if let Detail::Pattern(held) = &rich.detail
                && let Some(list) = (&**held as &dyn std::any::Any).downcast_ref::<Vec<Value>>() =>
        {
            list
        }
        _ => std::slice::from_ref(part),
    }
}

#[inline]
fn is_identical(a: &Str, b: &Str) -> bool {
    a.same(b) || a.is_utf8() == b.is_utf8() && a.bytes() == b.bytes()
}
