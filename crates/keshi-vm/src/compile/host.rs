//! The interpreter as the parser's host.

use super::hints::SavedHints;
use super::{Purpose, program};
use crate::base::{
    Body, Category, Context, Place, Result, Unit, Unwind, Vm, from_opaque, inlined, new_variable, text_to_str,
    to_opaque,
};
use crate::report::Definition;
use keshi_runtime::glob::imported;
use keshi_runtime::{Code, Detail, Glob, Number, Ptr, Str, Value, flag};
use keshi_syntax::host::{
    self, Attributed, ClassEvent, Declaration, Host, LexicalExport, Literal, MissingHandler, Phase, Stop, SubInfo, Use,
};
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::tree::{Kind, Name, Opaque, Sigil, Sub, Text};
use keshi_syntax::{Source, SourceKind};
use std::rc::Rc;

/// What parsing, lowering or freeing a tree may take, none of which asks for more as it goes.
const STACK_FOR_EACH_LEVEL: usize = 4 << 10;

type Outcome<T> = std::result::Result<T, Stop>;

pub(super) struct VmHost<'a> {
    pub vm: &'a mut Vm,
    unit: Rc<Unit>,
    saved_hints: Vec<SavedHints>,
    /// The file, if it is the main program.
    program_file: Option<Rc<[u8]>>,
    purpose: Purpose,
    /// Why the host stopped the parser.
    pub failure: Option<Box<Unwind>>,
    pub unit_checks: Vec<Ptr<Code>>,
    pub definitions: Vec<Definition>,
    /// Where the first error was found.
    pub error_span: Option<keshi_syntax::tree::Span>,
}

fn owned(place: host::Place) -> Place {
    Place { site: place.site.clone(), line: place.line }
}

fn sub_info(code: &Code) -> SubInfo {
    let description = code.description();
    let constant = match Body::of(code).as_deref() {
        Some(Body::Constant { values, is_list: false }) => values.first().map(|value| inlined(&description, value)),
        _ => None,
    };
    let is_core =
        description.package.bytes() == b"CORE" && Body::with(code, |body| matches!(body, Body::Native { .. }));
    SubInfo {
        prototype: description.prototype.clone(),
        constant,
        keyword: is_core.then(|| description.name.text().into()),
        experimental: (description.package.bytes() == b"builtin")
            .then(|| description.name.text().into())
            .filter(|name: &Rc<str>| is_experimental(name)),
        is_imported: false,
        is_defined: code.is_defined(),
        is_lvalue: description.is_lvalue,
        is_method: description.is_method,
    }
}

pub(super) fn lexical_export(vm: &mut Vm, name: &str, reference: Value) -> Result<LexicalExport> {
    let written = name.bytes().next().and_then(Sigil::from_byte);
    let (sigil, name) = written.map_or((Sigil::Code, name), |sigil| (sigil, &name[1..]));
    let (glob, mut info) = (Glob::new("main".into(), name.into()), SubInfo::default());
    match (sigil, reference) {
        (Sigil::Scalar, Value::ScalarRef(scalar)) => drop(glob.replace_scalar(Some(scalar))),
        (Sigil::Array, Value::ArrayRef(array)) => drop(glob.replace_array(Some(array))),
        (Sigil::Hash, Value::HashRef(hash)) => drop(glob.replace_hash(Some(hash))),
        (Sigil::Code, Value::CodeRef(code)) => {
            info = SubInfo { is_imported: true, ..sub_info(&code) };
            glob.replace_code(Some(code));
        }
        _ => {
            let kind = ["a SCALAR", "an ARRAY", "a HASH", "a CODE", "a GLOB"][sigil as usize];
            return Err(vm.error(format!("Lexical export requires {kind} reference")));
        }
    }
    Ok(LexicalExport { sigil, name: name.into(), glob: to_opaque(Value::Glob(glob)), info })
}

/// The value of a sub like `sub PI () { 3.14 }`.
fn constant_value(sub: &Sub) -> Option<Value> {
    let Kind::Block(statements) = &sub.node(sub.body).kind else { return None };
    let ([only], Some(""), [], false) = (&statements[..], sub.prototype.as_deref(), &sub.attributes[..], sub.is_lvalue)
    else {
        return None;
    };
    match &sub.node(only.node.filter(|_| sub.signature.is_none())?).kind {
        Kind::Integer(number) => Some(Value::Int(*number)),
        Kind::Unsigned(number) => Some((*number).into()),
        Kind::Float(number) => Some(Value::Float(*number)),
        Kind::String(text) => Some(text_to_str(text).into()),
        Kind::Constant(value) => Some(from_opaque(value)),
        _ => None,
    }
}

impl<'a> VmHost<'a> {
    pub fn new(vm: &'a mut Vm, unit: Rc<Unit>, source: &Source, purpose: Purpose) -> VmHost<'a> {
        let program_file = (source.kind == SourceKind::Program).then(|| source.file.clone());
        let (saved_hints, unit_checks, definitions) = Default::default();
        VmHost {
            vm,
            unit,
            saved_hints,
            program_file,
            purpose,
            failure: None,
            error_span: None,
            unit_checks,
            definitions,
        }
    }

    fn checked<T>(&mut self, result: Result<T>) -> Outcome<T> {
        result.map_err(|unwind| {
            self.failure = Some(unwind);
            Stop
        })
    }

    /// Runs `work` as if from the line that is being compiled.
    fn at<T>(&mut self, place: Place, work: impl FnOnce(&mut Vm) -> Result<T>) -> Outcome<T> {
        let result = self.vm.with_frame(place, None, Context::Void, work);
        self.checked(result)
    }

    fn keep(&mut self, definition: impl FnOnce(&mut Vm) -> Definition) {
        if self.program_file.is_some() && self.vm.provenance().keeps_definitions {
            self.definitions.push(definition(self.vm));
        }
    }

    fn instantiate(&mut self, sub: &Rc<Sub>) -> Outcome<Ptr<Code>> {
        self.vm.compiler.sub_count += 1;
        let verdict = self.vm.check_permitted(sub);
        self.checked(verdict).map(|()| self.vm.instantiate(sub.clone(), &self.unit))
    }
}

impl Vm {
    /// Loads a module for the interpreter's own use.
    pub fn load_module(&mut self, module: &str) -> Result<()> {
        self.require_file((module.replace("::", "/") + ".pm").into()).map(drop)
    }

    pub fn apply_attributes(
        &mut self,
        package: Value,
        target: Value,
        names: impl Iterator<Item = Value>,
    ) -> Result<()> {
        self.load_module("attributes")?;
        let arguments: Vec<Value> = ["attributes".into(), package, target].into_iter().chain(names).collect();
        self.call_method("import", &arguments, Context::Void).map(drop)
    }

    fn apply_sub_attributes(&mut self, code: Ptr<Code>, attributes: &[Name]) -> Result<()> {
        if attributes.is_empty() {
            return Ok(());
        }
        let package = code.description().package.clone().into();
        self.apply_attributes(package, code.into(), attributes.iter().map(|name| Value::from(&**name)))
    }

    /// Gives or takes `:const`. Returns whether that has newly been given to a sub on which it can have no effect.
    pub fn mark_const(&mut self, code: &Ptr<Code>, is_const: bool) -> bool {
        let (marked, address) = (&mut self.compiler.const_subs, code.address());
        let was_const = marked.extract_if(.., |other| *other == address).count() > 0;
        marked.extend(is_const.then_some(address));
        is_const && !was_const && address != self.compiler.attributed_sub
    }

    fn characters_named(&mut self, name: &str) -> Result<Option<Vec<u32>>> {
        if self.compiling_hint("charnames").is_none() {
            if let Some(code) =
                keshi_regex::unicode::character_named(name).filter(|_| !name.contains(char::is_lowercase))
            {
                return Ok(Some(vec![code as u32]));
            }
            self.load_module("_charnames")?;
            self.call_method("import", &["_charnames".into(), ":full".into(), ":short".into()], Context::Void)?;
        }
        let Some(translator) = self.compiling_hint("charnames") else { return Ok(None) };
        let translator = self.to_code(&translator)?;
        let characters = self.call(&translator, &[name.into()], Context::Scalar)?;
        Ok(characters.is_defined().then(|| characters.plain_str().chars().collect()))
    }
}

impl Host for VmHost<'_> {
    fn glob(&mut self, name: &str, sigil: Sigil, may_be_typo: bool, place: host::Place) -> Opaque {
        let known = self.vm.glob_unless_short(name);
        if known.is_none() {
            // The failure is reported when the unit has been parsed.
            _ = self.at(owned(place), |vm| vm.check_short_form(name));
        }
        let vm = &mut *self.vm;
        let glob = match known.unwrap_or_else(|| (vm.glob(name), false)) {
            (glob, false) => {
                vm.compiler.lone_globs.remove(&glob.address());
                glob
            }
            (glob, true) => {
                let wants_warning = place.site.pragmas.warnings.enabled(Category::Once);
                if may_be_typo
                    && vm.compiler.phase == program::Phase::Start
                    && wants_warning.unwrap_or_else(|| vm.globs.warn_flag.scalar().get().plain_truth())
                {
                    vm.compiler.lone_globs.insert(glob.address(), (glob.clone(), owned(place)));
                }
                glob
            }
        };
        match sigil {
            Sigil::Array => drop(vm.glob_array(&glob)),
            Sigil::Hash => drop(glob.hash()),
            Sigil::Scalar => drop(glob.scalar()),
            _ => {}
        }
        to_opaque(Value::Glob(glob))
    }

    fn is_topic(&mut self, name: &str) -> bool {
        self.vm.find_glob(name).is_some_and(|glob| Rc::ptr_eq(&glob.slots(), &self.vm.globs.topic.slots()))
    }

    fn truth(&self, constant: &Opaque) -> Option<bool> {
        Some(from_opaque(constant)).filter(|value| !value.is_blessed()).map(|value| value.plain_truth())
    }

    fn literal_of(&self, constant: &Opaque) -> Option<Option<Literal>> {
        Some(Some(match from_opaque(constant).read() {
            Value::Undef => return Some(None),
            Value::Int(number) => Literal::Integer(number),
            Value::Float(number) => Literal::Float(number),
            Value::Str(text) => Literal::String(Text { bytes: text.bytes().to_vec(), utf8: text.is_utf8() }),
            _ => return None,
        }))
    }

    fn version_constant(&mut self, text: &Text, number: f64) -> Option<Opaque> {
        Some(to_opaque(Value::rich(text_to_str(text), Detail::Number(Number::Float(number)))))
    }

    fn file_constant(&mut self, place: host::Place) -> Option<Opaque> {
        self.program_file.as_ref().filter(|own| **own == place.site.file)?;
        self.vm.with_frame(owned(place), None, Context::Void, Vm::own_file_name).map(to_opaque)
    }

    fn original_name(&mut self, name: &str) -> Option<Name> {
        let code = self.vm.find_glob(name)?.code()?;
        (code.description().name.bytes() != b"__ANON__").then(|| code.full_name().into())
    }

    fn describe_malformed(&mut self, bytes: &[u8]) -> Vec<String> {
        keshi_runtime::malformed::describe(bytes).1
    }

    fn is_required(&self) -> bool {
        self.purpose == Purpose::Require
    }

    fn prepare_for_depth(&mut self, levels: u32) -> bool {
        self.vm.widen_headroom(levels as usize * STACK_FOR_EACH_LEVEL)
    }

    fn wants_scalar(&self) -> bool {
        self.purpose == Purpose::ScalarEval
    }

    fn overloaded_truth(&mut self, constant: &Opaque) -> Option<bool> {
        let object = Some(from_opaque(constant)).filter(Value::is_blessed)?;
        self.vm.catch(|vm| vm.is_true(&object)).ok()?.ok()
    }

    fn name_anonymous_sub(&mut self, sub: &Sub) -> Option<Name> {
        self.vm.compiler.sub_count += 1;
        let (package, name) = (self.vm.package(&sub.package), self.vm.placed_name(sub));
        self.vm.glob_in(&package, name.as_deref().unwrap_or("__ANON__"));
        self.vm.record_sub(sub, || format!("{}::{}", sub.package, name.as_deref().unwrap_or("__ANON__")));
        name
    }

    fn apply_attributes(&mut self, sub: &Rc<Sub>, attributes: &[Name]) -> Outcome<Attributed> {
        let is_closure = sub.variables.iter().any(|variable| variable.origin != keshi_syntax::tree::Origin::My);
        let code = if is_closure {
            let body = Body::native((), |vm, _, _, ()| Err(vm.error("Closure prototype called")));
            let code = self.vm.new_code(&format!("{}::__ANON__", sub.package), body);
            code.describe(|description| description.prototype = sub.prototype.clone());
            code
        } else {
            self.instantiate(sub)?
        };
        let outer = std::mem::replace(&mut self.vm.compiler.attributed_sub, code.address());
        let place = Place { site: sub.site.clone(), line: sub.last_line };
        let outcome = self.at(place, |vm| vm.apply_sub_attributes(code.clone(), attributes));
        self.vm.compiler.attributed_sub = outer;
        let is_const = self.vm.compiler.const_subs.contains(&code.address());
        self.vm.mark_const(&code, false);
        outcome.map(|()| Attributed { code: (!is_closure).then(|| to_opaque(code.into())), is_const })
    }

    fn missing_handler(&mut self, key: &str) -> Option<MissingHandler> {
        let Some(hints) = self.vm.glob("\x08").existing_hash().filter(|hints| !hints.is_empty()) else {
            return Some(MissingHandler::NoHash);
        };
        hints.get_named(key).is_none_or(|handler| !handler.is_defined()).then_some(MissingHandler::NoKey)
    }

    fn find_sub(&mut self, name: &str) -> Option<SubInfo> {
        self.vm.find_sub(name).map(|(code, is_imported)| SubInfo { is_imported, ..sub_info(&code) })
    }

    fn is_imported(&mut self, name: &str, sigil: Sigil) -> bool {
        let bit = [imported::SCALAR, imported::ARRAY, imported::HASH, imported::CODE, 0][sigil as usize];
        self.vm.find_glob(name).is_some_and(|glob| glob.imported.get() & bit != 0)
    }

    fn has_variable(&mut self, name: &str, sigil: Sigil) -> bool {
        self.vm.find_glob(name).is_some_and(|glob| match sigil {
            Sigil::Array => glob.existing_array().is_some(),
            Sigil::Hash => glob.existing_hash().is_some(),
            _ => true,
        })
    }

    fn has_handle(&mut self, name: &str) -> bool {
        self.vm.existing_glob(name).is_some_and(|glob| glob.io().is_some())
    }

    fn add_handle(&mut self, name: &str) {
        let glob = self.vm.glob(name);
        self.vm.glob_io(&glob);
    }

    fn lacks_field(&mut self, class: &str, key: &str) -> bool {
        let fields = self.vm.find_glob(&format!("{class}::FIELDS")).and_then(|glob| glob.existing_hash());
        fields.is_some_and(|fields| !fields.contains(&key.into()))
    }

    fn define_lexical_sub(&mut self, variable: keshi_syntax::tree::VariableId, sub: Rc<Sub>) {
        let code = self.vm.instantiate(sub, &self.unit);
        let mut statics = self.unit.statics.borrow_mut();
        if let Value::Cell(cell) = statics.entry(variable).or_insert_with(|| new_variable(Sigil::Code)) {
            cell.set(code.into());
        }
    }

    fn has_package(&mut self, name: &str) -> bool {
        self.vm.find_package(name).is_some()
    }

    fn open_package(&mut self, name: &str, version: Option<&str>) {
        let package = self.vm.package(name);
        if let Some(version) = version {
            let object = self.vm.call_method("new", &["version".into(), version.into()], Context::Scalar);
            let value = object.unwrap_or_else(|_| version.into());
            self.vm.glob_in(&package, "VERSION").scalar().set(value);
        }
    }

    fn aliased_package(&mut self, name: &str) -> Option<Rc<str>> {
        self.vm.own_name_of(name).map(Into::into)
    }

    fn declare_sub(&mut self, declaration: Declaration, place: host::Place) -> Outcome<()> {
        self.keep(|_| {
            Definition::Declaration(declaration.name.into(), declaration.prototype.clone(), declaration.offset)
        });
        self.at(owned(place), |vm| {
            let is_plain = declaration.attributes.is_empty() && !declaration.is_lvalue && !declaration.is_method;
            let short_form = declaration.prototype.as_deref().map_or(Value::Int(-1), Value::from);
            if is_plain && vm.add_short_form(declaration.name, short_form) {
                return Ok(());
            }
            let glob = vm.glob(declaration.name);
            let code = vm.glob_code(&glob);
            let compact =
                |text: &Option<Rc<str>>| text.as_ref().map(|text| text.split_whitespace().collect::<String>());
            if declaration.is_lvalue && Body::with(&code, |body| matches!(body, Body::Native { .. })) {
                code.describe(|description| description.is_lvalue = true);
            } else if code.is_defined() && declaration.is_lvalue && !code.description().is_lvalue {
                vm.warn(Category::Misc, "lvalue attribute ignored after the subroutine has been defined")?;
            }
            let is_known = code.is_defined() || code.description().prototype.is_some();
            if is_known && compact(&code.description().prototype) != compact(&declaration.prototype) {
                let before = code.description().prototype.as_ref().map_or(": none".into(), |text| format!(" ({text})"));
                let after = declaration.prototype.as_ref().map_or("none".into(), |text| format!("({text})"));
                vm.warn_by_default(
                    Category::Prototype,
                    format!("Prototype mismatch: sub {}{before} vs {after}", declaration.name),
                )?;
            }
            code.describe(|description| description.is_method |= declaration.is_method);
            if !code.is_defined() {
                vm.forget_method(&code.description().name);
                code.describe(|description| {
                    description.is_declared = true;
                    description.prototype = declaration.prototype;
                    description.is_lvalue |= declaration.is_lvalue;
                });
            }
            vm.apply_sub_attributes(code, declaration.attributes)
        })
    }

    fn define_sub(&mut self, sub: Rc<Sub>) -> Outcome<()> {
        self.keep(|_| Definition::Sub(sub.clone()));
        let name = sub.name.as_deref().unwrap_or_default();
        let code = match constant_value(&sub) {
            Some(value) => self
                .vm
                .new_code(&format!("{}::{name}", sub.package), Body::Constant { values: vec![value], is_list: false }),
            None => self.instantiate(&sub)?,
        };
        code.describe(|description| description.is_method |= sub.is_method);
        self.at(Place { site: sub.site.clone(), line: sub.node(sub.body).line }, |vm| {
            if sub.attributes.is_empty() && &*sub.package == "main" && vm.add_short_form(name, code.clone().into()) {
                return vm.announce_sub(&sub, || code.full_name());
            }
            let package = vm.package(&sub.package);
            let glob = vm.glob_in(&package, name);
            let (home, own_name) = glob.origin();
            if own_name != code.description().name || *home != code.description().package {
                code.describe(|description| (description.package, description.name) = (Str::clone(&home), own_name));
            }
            vm.compiler.lone_globs.remove(&glob.address());
            if glob.imported.get() & imported::CODE != 0
                && glob.code().is_some_and(|old| {
                    !old.is_defined() && old.description().is_declared && old.description().package != glob.package
                })
            {
                vm.warn(Category::Redefine, format!("Subroutine {name} redefined"))?;
            }
            if let Some(old) = glob.code().filter(|old| old.is_defined() || old.description().prototype.is_some()) {
                // A declaration's prototype is compared at the closing brace.
                let place =
                    Place { line: if old.is_defined() { vm.place().line } else { sub.last_line }, ..vm.place() };
                vm.with_frame(place, None, Context::Void, |vm| vm.warn_of_redefinition(name, &old, &code))?;
            }
            let code = vm.install_code(&glob, code);
            vm.apply_sub_attributes(code.clone(), &sub.attributes)?;
            vm.announce_sub(&sub, || code.full_name())
        })
    }

    fn takes_error(&mut self, _: &Text, span: keshi_syntax::tree::Span) -> bool {
        self.error_span.get_or_insert(span);
        false
    }

    fn note_declaration(&mut self, span: keshi_syntax::tree::Span, place: host::Place) {
        self.keep(|_| Definition::Text(span, place.site.clone()));
    }

    fn define_format(&mut self, format: Rc<Sub>) -> Outcome<()> {
        self.keep(|_| Definition::Format(format.clone()));
        let code = self.instantiate(&format)?;
        code.set_flag(flag::FORMAT);
        self.at(Place { site: format.site.clone(), line: format.line }, |vm| {
            let glob = vm.glob(&code.full_name());
            vm.compiler.lone_globs.remove(&glob.address());
            match glob.replace_format(Some(code)) {
                Some(_) => vm.warn(Category::Redefine, format!("Format {} redefined", glob.name)),
                None => Ok(()),
            }
        })
    }

    fn define_class(&mut self, class: &Name, event: ClassEvent, place: host::Place) -> Outcome<u32> {
        let unit = self.unit.clone();
        self.at(owned(place), |vm| {
            match &event {
                ClassEvent::Field(host::Field { default: Some((_, code)), .. }) | ClassEvent::Adjust(code) => {
                    vm.check_permitted(code)?
                }
                // Loading a parent is a `require`, on which the mask has its say.
                ClassEvent::Open { parent: Some((parent, _)) }
                    if vm.compiler.filter.is_some()
                        && vm.find_package(parent).is_none_or(|known| known.definition.borrow().is_none()) =>
                {
                    vm.compile_unscoped_block("CORE::require() if 0".into())?;
                }
                _ => {}
            }
            vm.define_class(class, event, &unit)
        })
    }

    fn phase_block(&mut self, phase: Phase, block: Rc<Sub>, origin: Option<Use>) -> Outcome<Vec<LexicalExport>> {
        let code = self.instantiate(&block)?;
        self.vm.record_sub(&block, || code.full_name());
        let compiler = &mut self.vm.compiler;
        let last_chance = if phase == Phase::Check { program::Phase::Check } else { program::Phase::Init };
        match phase {
            Phase::Begin => {
                // The block leaves its glob behind, and modules take a stash that is not empty for a package that
                // exists.
                let package = self.vm.package(&block.package);
                if let Some(old) = self.vm.glob_in(&package, "BEGIN").replace_code(None) {
                    let place = Place { site: block.site.clone(), line: block.line };
                    self.at(place, |vm| vm.warn_of_redefinition("BEGIN", &old, &code))?;
                }
                let limit = self.vm.nesting_limit();
                if self.vm.compiler.begin_depth >= limit {
                    let place = Place { site: block.site.clone(), line: block.last_line };
                    return self.at(place, |vm| {
                        Err(vm.error(format!("Too many nested BEGIN blocks, maximum of {limit} allowed")))
                    });
                }
                self.vm.compiler.begin_depth += 1;
                let result = self.vm.run_phase_block(&code);
                self.vm.compiler.begin_depth -= 1;
                drop(code);
                self.vm.note_spent(&block);
                let result = result.and_then(|()| self.vm.poll());
                self.checked(result)?;
            }
            Phase::UnitCheck => self.unit_checks.push(code),
            Phase::End => compiler.end_blocks.push(code),
            _ if compiler.phase > last_chance => {
                let message = format!("Too late to run {} block", code.description().name);
                self.at(Place { site: block.site.clone(), line: block.last_line }, |vm| {
                    vm.warn(Category::Void, message)
                })?;
            }
            Phase::Check => compiler.check_blocks.push(code),
            Phase::Init => compiler.init_blocks.push(code),
        }
        self.keep(|vm| Definition::Block(block, origin, vm.snapshot_pragmas()));
        Ok(self.vm.compiler.open.last_mut().map(|open| std::mem::take(&mut open.exports)).unwrap_or_default())
    }

    fn pragmas(&mut self) -> Rc<Pragmas> {
        self.vm.snapshot_pragmas()
    }

    fn set_pragmas(&mut self, pragmas: &Pragmas) {
        self.vm.set_hints(pragmas);
    }

    fn keep_hints(&mut self) {
        self.vm.keep_hints();
    }

    fn save_pragmas(&mut self) {
        self.saved_hints.push(self.vm.save_hints());
    }

    fn restore_pragmas(&mut self) -> Outcome<()> {
        if let Some(saved) = self.saved_hints.pop() {
            self.vm.restore_hints(saved);
        }
        let result = self.vm.poll();
        self.checked(result)
    }

    fn warns_everywhere(&mut self) -> bool {
        self.vm.globs.warn_flag.scalar().get().plain_truth()
    }

    fn warn(&mut self, message: Text, place: host::Place) -> Outcome<()> {
        self.at(owned(place), |vm| vm.emit_warning(text_to_str(&message).into()))
    }

    fn is_borrowed(&self, file: &[u8]) -> bool {
        let holds = |directory: &Vec<u8>| file.strip_prefix(&directory[..]).is_some_and(|rest| rest.starts_with(b"/"));
        self.vm.options.borrowed_library.iter().any(holds)
    }

    fn character_name(&mut self, name: &str, place: host::Place) -> Outcome<Option<Vec<u32>>> {
        self.at(owned(place), |vm| match vm.catch(|vm| vm.characters_named(name))? {
            Ok(characters) => Ok(characters),
            Err(exception) => {
                let (mut message, file) = (vm.to_str(&exception)?, Str::from_bytes(&place.site.file));
                message.push(&format!("Propagated at {file} line {}, within string\n", place.line).into());
                message.push(&format!("Execution of {file} aborted due to compilation errors.\n").into());
                Err(vm.throw(message.into()))
            }
        })
    }

    fn overload_literal(
        &mut self,
        key: &str,
        source: Text,
        value: Literal,
        usage: Option<&str>,
        place: host::Place,
    ) -> Outcome<Option<Opaque>> {
        let value = match value {
            Literal::Integer(number) => Value::Int(number),
            Literal::Unsigned(number) => number.into(),
            Literal::Float(number) => Value::Float(number),
            Literal::String(text) => text_to_str(&text).into(),
        };
        self.at(owned(place), |vm| {
            let Some(Value::CodeRef(handler)) = vm.compiling_hint(key) else { return Ok(None) };
            let arguments = [text_to_str(&source).into(), value, usage.map(Str::from).into()];
            Ok(Some(to_opaque(vm.call(&handler, &arguments, Context::Scalar)?)))
        })
    }

    fn check_pattern(&mut self, pattern: &Text, modifiers: &str, place: host::Place) -> Outcome<()> {
        let result = self.vm.check_pattern(pattern, modifiers, owned(place));
        self.checked(result)
    }

    fn has_filter(&mut self) -> bool {
        self.vm.compiler.open.last().is_some_and(|open| !open.filters.is_empty())
    }

    fn start_filtering(&mut self, unread: Vec<u8>) {
        if let Some(open) = self.vm.compiler.open.last_mut() {
            open.filters.start(unread);
        }
    }

    fn read_source(&mut self, buffer: &mut Vec<u8>) -> Outcome<bool> {
        let result = self.vm.read_filtered_line(buffer);
        self.checked(result)
    }
}

/// Whether compiling a call of this function gives a warning.
fn is_experimental(name: &str) -> bool {
    matches!(
        name,
        "created_as_number"
            | "created_as_string"
            | "export_lexically"
            | "inf"
            | "is_bool"
            | "load_module"
            | "nan"
            | "stringify"
    )
}
