//! `package`, `use` and `no`.

use super::statement::Outcome;
use super::*;
use crate::features::{self, Features};
use crate::host::{LexicalExport, Phase, Use};
use crate::warnings::{self, Warnings};

impl Parser<'_> {
    pub(super) fn package(&mut self, is_class: bool, mark: Mark) -> Parse<Outcome> {
        if is_class {
            self.warn_by_default(Category::ExperimentalClass, "class is experimental");
        }
        let word = self.expect_name()?;
        let version = self.package_version()?;
        let attributes = if is_class { self.attributes()? } else { Vec::new() };
        let heading = self.span_from(mark);
        let enter = |parser: &mut Self| {
            parser.close_class()?;
            let written = parser.name(word);
            let mut name = written.strip_prefix("::").unwrap_or(&written);
            while let Some(rest) = name.strip_prefix("main::") {
                name = rest;
            }
            let name = if name.is_empty() { "main" } else { name };
            let own_name = parser.host.aliased_package(name);
            parser.scope.package = parser.words.intern(own_name.as_deref().unwrap_or(name));
            parser.scope.is_class = false;
            let package = parser.name(parser.scope.package);
            parser.host.open_package(&package, version.as_deref());
            parser.outline.iter_mut().for_each(|outline| outline.enter_package(&package, heading));
            parser.site =
                Rc::new(Site { file: parser.site.file.clone(), package, pragmas: parser.site.pragmas.clone() });
            parser.epoch += 1;
            if is_class || version.is_some() {
                parser.host.note_declaration(heading, Place { site: &parser.site, line: mark.line });
            }
            if is_class { parser.open_class(&attributes) } else { Ok(()) }
        };
        if self.peek() != b'{' {
            self.end_statement()?;
            return enter(self).map(|()| Outcome::Nothing);
        }
        let body = self.scoped(|parser| enter(parser).and_then(|()| parser.block_in_scope()))?;
        Ok(Outcome::Compound(self.bare_loop(body, None, mark)))
    }

    fn package_version(&mut self) -> Parse<Option<String>> {
        if matches!(self.peek(), b';' | b'{' | b'}' | b':' | 0) {
            return Ok(None);
        }
        let end = self.run_end(self.input.position, |byte| super::input::is_word_byte(byte) || byte == b'.');
        let text = String::from_utf8_lossy(&self.input.bytes[self.input.position..end]).into_owned();
        if let Some(fault) = crate::version::strict_fault(&text) {
            self.error_behind(&format!("Invalid version format ({fault})"));
            return self.syntax_error();
        }
        self.take_to(crate::token::TokenKind::Word, end);
        Ok(Some(text))
    }

    pub(super) fn module_path(&mut self, module: &str, mark: Mark) -> Parse {
        if module.starts_with("::") {
            return self.fatal(&format!("Bareword in require must not start with a double-colon: \"{module}\""));
        }
        Ok(self.string(&(module.replace("::", "/") + ".pm"), mark))
    }

    pub(super) fn use_statement(&mut self, is_no: bool, mark: Mark) -> Parse<()> {
        if self.is_at_version() {
            let (start, require) = (self.input.position, self.words.intern(Builtin::Require.name));
            let is_overridden = self.override_of(require).is_some();
            if is_overridden {
                self.require_through_override(mark)?;
                self.input.position = start;
            }
            let version = self.take_version();
            self.end_statement()?;
            return self.use_version(&version, is_no, !is_overridden);
        }
        let word = self.expect_name()?;
        let module = self.name(word);
        self.open_phase_block(mark);
        let (version, arguments) = self.scoped(|parser| {
            let is_version = parser.is_at_version() && !matches!(parser.byte_after(parser.version_end()), b',' | b'=');
            let inner = parser.mark();
            let version = match is_version {
                true if parser.at(0) == b'v' => Some(parser.version_string(inner)),
                true => Some(parser.number(inner)?),
                false => None,
            };
            let arguments = parser.list()?;
            parser.end_statement()?;
            Ok((version, arguments))
        })?;
        let mark = Mark { line: self.line(), ..mark };
        let path = self.module_path(&module, mark)?;
        let mut nodes = vec![self.overridable_call(Builtin::Require, path, mark)];
        let is_empty_list =
            matches!(arguments[..], [only] if matches!(self.kind(only), Kind::List(items) if items.is_empty()));
        let arguments = Some(arguments).filter(|_| !is_empty_list);
        let import = if is_no { "unimport" } else { "import" };
        for (name, arguments) in [("VERSION", version.map(|version| vec![version])), (import, arguments.clone())] {
            if let Some(arguments) = arguments {
                let (invocant, method) = (self.string(&module, mark), self.string(name, mark));
                nodes.push(self.node(Kind::MethodCall { invocant, method, arguments }, mark));
            }
        }
        // This puts the import in void context.
        nodes.push(self.node(Kind::List(Vec::new()), mark));
        let body = self.implied_block(&nodes, mark);
        let (was_sound, block) = (self.error_count == 0, self.close_function(body));
        // A bareword among the arguments is found too late for the complaint about `BEGIN`.
        if was_sound && self.error_count > 0 {
            return Ok(());
        }
        self.run_phase_block(Phase::Begin, block, Some(Use { module, is_no, arguments }))
    }

    /// Hands the version that comes next to the override of `require`.
    fn require_through_override(&mut self, mark: Mark) -> Parse<()> {
        self.open_phase_block(mark);
        let version = if self.at(0) == b'v' { self.version_string(mark) } else { self.number(mark)? };
        self.give_version_a_number(version);
        let call = self.overridable_call(Builtin::Require, version, mark);
        let body = self.implied_block(&[call], mark);
        let block = self.close_function(body);
        self.run_phase_block(Phase::Begin, block, None)
    }

    fn use_version(&mut self, text: &str, is_no: bool, is_checked: bool) -> Parse<()> {
        let wanted @ [major, minor, _] = crate::version::parts(text);
        if let Some(message) = crate::version::refusal(text, is_no).filter(|_| is_checked) {
            let line = self.line();
            self.error_at(&message, line);
            return self.fatal("BEGIN failed--compilation aborted");
        }
        if is_no {
            return Ok(());
        }
        let minor = if major < 5 { 0 } else { minor };
        self.check_version_change(minor)?;
        let mut pragmas = (*self.site.pragmas).clone();
        let bundle =
            features::BUNDLES.iter().rposition(|&first| wanted >= [5, 9, 5] && minor.max(10) >= first).unwrap_or(0);
        pragmas.hints = pragmas.hints & !(features::BUNDLE_MASK | hint::UNICODE_STRINGS | hint::ASCII_SOURCE)
            | (bundle as u32) << features::BUNDLE_SHIFT;
        pragmas.features = Features::from_hints(pragmas.hints, |_| false);
        for (strict, explicit) in [
            (hint::STRICT_REFS, hint::EXPLICIT_STRICT_REFS),
            (hint::STRICT_SUBS, hint::EXPLICIT_STRICT_SUBS),
            (hint::STRICT_VARS, hint::EXPLICIT_STRICT_VARS),
        ] {
            match minor {
                35.. => pragmas.hints |= strict,
                _ if pragmas.has(explicit) => {}
                11.. => pragmas.hints |= strict,
                _ => pragmas.hints &= !strict,
            }
        }
        if minor >= 11 {
            pragmas.hints |= hint::UNICODE_STRINGS;
        }
        if minor >= 41 {
            pragmas.hints |= hint::ASCII_SOURCE;
        }
        if minor >= 35 {
            pragmas.warnings = Warnings(Some(vec![0x55; warnings::NAMES.len().div_ceil(4)].into()));
        }
        self.check_encoding();
        self.save_pragmas();
        self.host.set_pragmas(&pragmas);
        self.reload_pragmas();
        if minor >= 39 {
            self.import_builtin_bundle();
        }
        Ok(())
    }

    fn check_version_change(&mut self, minor: u32) -> Parse<()> {
        match self.scope.version.replace(minor).filter(|&earlier| earlier != minor) {
            None => Ok(()),
            Some(_) if minor >= 39 => {
                self.fatal("use VERSION of 5.39 or above is not permitted while another use VERSION is in scope")
            }
            Some(39..) => {
                self.fatal("use VERSION is not permitted while another use VERSION of 5.39 or above is in scope")
            }
            Some(11..) if minor < 11 => {
                self.fatal("Downgrading a use VERSION declaration to below v5.11 is not permitted")
            }
            Some(..=9) => Ok(()),
            Some(_) => {
                let message = "Changing use VERSION while another use VERSION is in scope is deprecated, \
                    and will become fatal in Perl 5.46";
                self.warn_by_default(Category::DeprecatedSubsequentUseVersion, message);
                Ok(())
            }
        }
    }

    fn import_builtin_bundle(&mut self) {
        let line = self.line();
        for name in keshi_ops::BUNDLE.split(' ') {
            let full = format!("builtin::{name}");
            let glob = self.host.glob(&full, Sigil::Code, false, Place { site: &self.site, line });
            let info = self.host.find_sub(&full).unwrap_or_default();
            self.bind_export(Rc::new(LexicalExport { sigil: Sigil::Code, name: name.into(), glob, info }));
        }
    }
}
