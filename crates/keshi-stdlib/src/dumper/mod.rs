//! Data::Dumper. Its options and methods are in `Data/Dumper.pm`; this is the walk.
//!
//! Perl has two implementations that quote a little differently. One walk serves both, with `Useperl` as a switch.

mod quote;

use keshi_runtime::HashMap;
use keshi_runtime::{Array, Detail, Glob, Hash, Ptr, Scalar, Str, Value, flag};
use keshi_vm::{Context, Result, Vm, native};
use quote::Style;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Data::Dumper", &[DUMP, QQUOTE]);
    Ok(())
}

#[native]
fn qquote(string: Option<Str>, high: &Value) -> Str {
    finish(quote::double(&string.unwrap_or_default(), quote::escaped_bytes(high)))
}

/// Text is built from characters, so `String` serves; anything beyond Unicode is always escaped.
struct Dumper<'a> {
    vm: &'a mut Vm,
    options: Ptr<Hash>,
    style: Style,
    /// The `qquote` that a program has put in place of the pure-Perl implementation's.
    quoter: Option<Ptr<keshi_runtime::Code>>,
    indent: i64,
    purity: bool,
    deep_copy: bool,
    max_depth: i64,
    max_recursion: i64,
    pair: String,
    /// What ends a line and starts the next.
    newline: String,

    /// One level of indentation.
    step: String,
    /// Indentation that lines a value up under the text before it.
    alignment: usize,
    level: i64,
    /// What has a name, by address.
    seen: HashMap<usize, Named>,
    /// Assignments that mend cycles, under `Purity`.
    fixups: Vec<String>,
    output: String,
}

struct Named {
    name: String,
    /// Keeps the address in use.
    reference: Value,
    /// A plain scalar is mentioned by name only once its value has been written.
    is_written: bool,
}

/// Which plain scalars get a name, so that a later reference to one can be written as that.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    All,
    OnlyShared,
}

fn finish(text: String) -> Str {
    let mut text = Str::from(text);
    text.downgrade();
    text
}

fn option(options: &Hash, name: &str) -> Value {
    options.get_named(name).unwrap_or_default()
}

/// With `is_kept`, the program holds on to the object, which must remember what it has seen.
#[native(name = "_dump")]
fn dump(vm: &mut Vm, context: Context, options: Ptr<Hash>, is_perl: bool, is_kept: bool) -> Result<Value> {
    let (text, truth) =
        (|name| option(&options, name).plain_str().to_string(), |name| option(&options, name).plain_truth());
    let number = |name| option(&options, name).plain_number().clamped();
    let (values, names) = (vm.to_array(&option(&options, "todump"))?, vm.to_array(&option(&options, "names"))?);
    let (known, indent) = (vm.to_hash(&option(&options, "seen"))?, number("indent"));
    let (pad, line_end) = (text("pad"), text("sep"));
    let names_scalars = is_kept && (!truth("noseen") || is_perl);
    let is_replaced =
        |code: &Ptr<keshi_runtime::Code>| matches!(keshi_vm::Body::of(code).as_deref(), Some(keshi_vm::Body::Perl(_)));
    let quoter = is_perl.then(|| vm.glob("Data::Dumper::qquote").code()).flatten().filter(is_replaced);
    let mut dumper = Dumper {
        vm,
        quoter,
        options: options.clone(),
        style: Style {
            is_perl,
            uses_double_quotes: truth("useqq"),
            quotes_keys: truth("quotekeys"),

            escaped_bytes: if is_perl { quote::escaped_bytes(&option(&options, "useqq")) } else { 0..256 },
        },
        indent,
        purity: truth("purity"),
        deep_copy: truth("deepcopy"),
        max_depth: number("maxdepth"),
        max_recursion: number("maxrecurse"),
        pair: text("pair"),
        newline: format!("{line_end}{pad}{}", text("apad")),
        step: text("xpad"),
        alignment: 0,
        level: 0,
        seen: HashMap::default(),
        fixups: Vec::new(),
        output: String::new(),
    };
    for (_, entry) in known.iter() {
        let entry = dumper.vm.to_array(&entry)?;
        dumper.remember(entry.get(0).plain_str().to_string(), &entry.get(1), entry.get(2).plain_truth());
    }
    let mut results = Vec::new();

    let sees_through = |value: &Value| !value.is_blessed() || !is_perl;
    for index in 0..dumper.vm.array_len(&values)? {
        let slot = match values.has(flag::MAGIC) {
            true => dumper.vm.array_fetch(&values, index as i64)?,
            false if names_scalars && !matches!(values.slot(index), Value::Hole) => Value::Cell(values.cell(index)),
            false => values.slot(index),
        };
        let value = &slot.read();
        let name = dumper.vm.array_fetch(&names, index as i64)?;
        let name = match if name.is_defined() { dumper.vm.to_text(&name)? } else { String::new() } {
            name if name.is_empty() => format!("${}{}", text("varname"), index + 1),
            name if name.starts_with('$') => name,
            name => match (name.strip_prefix('*'), value) {
                (Some(name), Value::ArrayRef(_)) if sees_through(value) => format!("@{name}"),
                (Some(name), Value::HashRef(_)) if sees_through(value) => format!("%{name}"),
                (Some(_), Value::CodeRef(_)) if sees_through(value) => name,
                (bare, _) => format!("${}", bare.unwrap_or(&name)),
            },
        };
        dumper.alignment = if indent >= 2 && !truth("terse") { name.chars().count() + 3 } else { 0 };
        dumper.slot(&slot, if names_scalars { Naming::All } else { Naming::OnlyShared }, || name.clone())?;
        let (body, fixups) = (std::mem::take(&mut dumper.output), std::mem::take(&mut dumper.fixups));
        let mut result = if truth("terse") && fixups.is_empty() {
            format!("{pad}{body}{line_end}")
        } else {
            format!("{pad}{name} = {body};{line_end}")
        };
        result.extend(fixups.iter().map(|fixup| format!("{pad}{fixup};{line_end}")));
        results.push(result);
    }
    if is_kept {
        for (address, Named { name, reference, is_written }) in dumper.seen.drain() {
            known.insert(
                &address.to_string().into(),
                Array::from_values([name.into(), reference, is_written.into()]).into(),
            );
        }
    }
    if context == Context::List {
        vm.list(results.into_iter().map(finish))
    } else {
        Ok(finish(results.concat()).into())
    }
}

/// The name of an element of the container called `name`, up to its opening bracket.
fn element_prefix(name: &str, sigil: char) -> String {
    match name.strip_prefix(sigil) {
        Some(bare) => format!("${bare}"),
        None if name.ends_with([']', '}']) && !needs_arrow(name) => name.into(),
        None => format!("{name}->"),
    }
}

/// Whether the name starts with a dereference, as `${$x}` does, or is a slot of a glob.
fn needs_arrow(name: &str) -> bool {
    let is_slot = name.starts_with('*') && ["{SCALAR}", "{ARRAY}", "{HASH}"].iter().any(|slot| name.ends_with(slot));
    is_slot || name.strip_prefix('\\').unwrap_or(name).as_bytes().get(1) == Some(&b'{')
}

impl Dumper<'_> {
    fn remember(&mut self, name: String, reference: &Value, is_written: bool) {
        if let Some(object) = reference.referent() {
            self.seen.insert(object.address(), Named { name, reference: reference.clone(), is_written });
        }
    }

    fn break_line(&mut self, level: i64) {
        self.output += &self.newline;
        self.output.extend(std::iter::repeat_n(' ', self.alignment));
        self.output.extend(std::iter::repeat_n(&*self.step, level as usize));
    }

    fn aligned(&mut self, extra: usize, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let extra = if self.indent >= 2 { extra } else { 0 };
        self.alignment += extra;
        let result = work(self);
        self.alignment -= extra;
        result
    }

    fn value(&mut self, value: &Value, name: &str) -> Result<()> {
        match value {
            Value::Glob(glob) => return self.glob(glob),
            Value::Cell(_) => return self.vm.fetch(value).and_then(|value| self.value(&value, name)),
            _ if value.is_reference() => return self.reference(value, name),

            _ if value.is_marked() => {
                self.vm.to_str(value)?;
                return self.value(&value.untainted(), name);
            }
            _ if let (Some(quoter), Some(text)) = (self.quoter.clone(), value.as_str())
                && self.style.scalar(value).starts_with('"') =>
            {
                let quoted = self.vm.call(&quoter, &[text.clone().into()], Context::Scalar)?;
                self.output += &quoted.plain_str().text();
            }
            _ => self.output += &self.style.scalar(value),
        }
        Ok(())
    }

    /// Writes an element, or the name under which a reference to it has been written already.
    fn slot(&mut self, slot: &Value, naming: Naming, name: impl Fn() -> String) -> Result<()> {
        if let Value::Cell(cell) = slot
            && (naming == Naming::All || cell.count() > 2 || cell.has(flag::REFERENCED))
            && !cell.get().is_reference()
        {
            match self.seen.get_mut(&cell.address()) {
                Some(Named { name, is_written: true, .. }) => {
                    self.output += &format!("${{{name}}}");
                    return Ok(());
                }
                _ if self.deep_copy => drop(self.seen.remove(&cell.address())),
                Some(known) => known.is_written = true,
                None => self.remember(format!("\\{}", name()), &Value::ScalarRef(cell.clone()), true),
            }
        }
        let value = self.vm.fetch(slot)?;
        self.value(&value, &if value.is_reference() { name() } else { String::new() })
    }

    /// Calls the `Freezer` method. The pure-Perl implementation lets it replace the object.
    fn frozen(&mut self, value: &Value) -> Result<Value> {
        let Some(class) = value.referent().and_then(|object| object.class()) else { return Ok(value.clone()) };
        let (freezer, holder) = (option(&self.options, "freezer").plain_str(), Value::Cell(Scalar::new(value.clone())));
        if !freezer.is_empty()
            && let Some(method) = self.vm.find_method(&class, &freezer.text())?
            && let Err(error) = self.vm.catch(|vm| vm.call(&method, std::slice::from_ref(&holder), Context::Void))?
        {
            let message = format!("WARNING(Freezer method call failed): {}", self.vm.to_str(&error)?);
            self.vm.emit_warning(message.into())?;
        }
        Ok(if self.style.is_perl { holder.read() } else { value.clone() })
    }

    fn reference(&mut self, value: &Value, name: &str) -> Result<()> {
        self.vm.check_depth()?;
        let value = &self.frozen(value)?;
        let Some(object) = value.referent() else { return self.value(value, name) };
        let class = object.class();
        if let Some(known) = self.seen.get(&object.address()) {
            let known = known.name.clone();
            self.mention(value, name, &known);
            return Ok(());
        }
        let prefix = match value {
            _ if name.starts_with(['@', '%']) => "\\",
            Value::CodeRef(_) if name.starts_with('*') => "\\&",
            _ => "",
        };
        self.remember(format!("{prefix}{}", &name[(prefix == "\\&") as usize..]), value, false);
        let is_pattern = value.reference_type() == Some("REGEXP");
        if !self.purity && self.max_depth > 0 && self.level >= self.max_depth {
            self.output += &format!("'{}'", self.vm.to_str(value)?);
            return Ok(());
        } else if self.max_recursion > 0 && self.level >= self.max_recursion {
            return Err(self.vm.error(format!(
                "Recursion limit of {} exceeded{}",
                self.max_recursion,
                if self.style.is_perl { "\n" } else { "" }
            )));
        }
        match class.filter(|class| !is_pattern || class.name.bytes() != b"Regexp") {
            None => self.contents(value, name)?,
            Some(class) => {
                let bless = format!("{}( ", option(&self.options, "bless").plain_str());
                self.output += &bless;
                self.aligned(if self.style.is_perl { 7 } else { bless.len() }, |dumper| dumper.contents(value, name))?;
                let class = if self.style.is_perl { class.name.clone() } else { Str::from_bytes(class.name.bytes()) };
                self.output += &format!(", {} )", quote::single(&class));
                let toaster = option(&self.options, "toaster").plain_str();
                if !toaster.is_empty() {
                    self.output += &format!("->{toaster}()");
                }
            }
        }
        if self.deep_copy {
            self.seen.remove(&object.address());
        } else if let (Value::ScalarRef(_), Some(known)) = (value, self.seen.get_mut(&object.address())) {
            known.is_written = true;
        }
        Ok(())
    }

    /// Writes a reference that has been written before, as `known`.
    fn mention(&mut self, value: &Value, name: &str, known: &str) {
        self.output += &match (value, name.chars().next()) {
            _ if self.purity && self.level > 0 => {
                self.fixups.push(format!("{name} = {known}"));
                match value {
                    Value::HashRef(_) => "{}",
                    Value::ArrayRef(_) => "[]",
                    _ => "do{my $o}",
                }
                .into()
            }
            (_, Some(sigil @ ('@' | '%'))) => match known.strip_prefix('\\').filter(|rest| rest.starts_with(sigil)) {
                Some(variable) => variable.into(),
                None => format!("{sigil}{{{known}}}"),
            },
            _ => known.into(),
        };
    }

    fn contents(&mut self, value: &Value, name: &str) -> Result<()> {
        self.level += 1;
        let result = match value {
            Value::ArrayRef(array) if !array.has(flag::INSTANCE) => self.array(array, name),
            Value::HashRef(hash) => self.hash(hash, name),
            Value::CodeRef(code) if !code.has(flag::FORMAT) => self.code(value),
            Value::ScalarRef(scalar)
                if let Value::Rich(rich) = scalar.get()
                    && matches!(rich.detail, Detail::Pattern(_)) =>
            {
                let [source, flags] = crate::pattern_parts(self.vm, value)?;
                self.output += &self.style.pattern(&source, &flags);
                Ok(())
            }
            Value::ScalarRef(scalar) if !scalar.has(flag::LVALUE) => {
                let around = if value.is_blessed() { ["do{\\(my $o = ", ")}"] } else { ["\\", ""] };
                self.vm.get_scalar(scalar).and_then(|target| self.target(&target, around, name))
            }
            Value::GlobRef(glob) => self.target(&Value::Glob(glob.clone()), ["\\", ""], name),
            _ if self.style.is_perl => {
                Err(self.vm.error(format!("Can't handle '{}' type", value.reference_type().unwrap_or_default())))
            }
            _ => {
                // These are perl's numbers for its kinds of value.
                let kind = match value {
                    Value::ScalarRef(_) => 10,
                    Value::CodeRef(_) => 14,
                    Value::IoRef(_) => 15,
                    _ => 16,
                };
                let message = format!("cannot handle ref type {kind}{}", self.vm.location());
                self.vm.emit_warning(message.into())
            }
        };
        self.level -= 1;
        result
    }

    fn target(&mut self, target: &Value, [before, after]: [&str; 2], name: &str) -> Result<()> {
        self.output += before;
        self.value(target, &format!("${{{name}}}"))?;
        self.output += after;
        Ok(())
    }

    fn code(&mut self, code: &Value) -> Result<()> {
        if !option(&self.options, "deparse").plain_truth() {
            self.output += "sub { \"DUMMY\" }";
            if self.purity {
                let message = format!("Encountered CODE ref, using dummy placeholder{}", self.vm.location());
                self.vm.emit_warning(message.into())?;
            }
            return Ok(());
        }
        let deparse = self.vm.to_code(&"Data::Dumper::_deparse".into())?;
        let text = self.vm.call(&deparse, std::slice::from_ref(code), Context::Scalar)?.plain_str();
        self.output += "sub ";
        for (index, line) in text.text().split('\n').enumerate() {
            if index > 0 {
                self.break_line(self.level - 1);
            }
            self.output += line;
        }
        Ok(())
    }

    /// Writes `count` items between brackets, one to a line.
    fn items(
        &mut self,
        brackets: [char; 2],
        count: usize,
        mut item: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.output.push(brackets[0]);
        for index in 0..count {
            self.break_line(self.level);
            item(self, index)?;
            if index + 1 < count || self.indent > 0 && option(&self.options, "trailingcomma").plain_truth() {
                self.output.push(',');
            }
        }
        if count > 0 {
            self.break_line(self.level - 1);
        }
        self.output.push(brackets[1]);
        Ok(())
    }

    fn array(&mut self, array: &Array, name: &str) -> Result<()> {
        let (prefix, count) = (element_prefix(name, '@'), self.vm.array_len(array)?);
        self.items(if name.starts_with('@') { ['(', ')'] } else { ['[', ']'] }, count, |dumper, index| {
            if dumper.indent >= 3 {
                dumper.output += &format!("#{index}");
                dumper.break_line(dumper.level);
            }
            let slot =
                if array.has(flag::MAGIC) { dumper.vm.array_fetch(array, index as i64)? } else { array.slot(index) };
            dumper.slot(&slot, Naming::OnlyShared, || format!("{prefix}[{index}]"))
        })
    }

    /// Only the pure-Perl implementation lets an exception out of the sub.
    fn sorted_keys(&mut self, sorter: &keshi_runtime::Code, hash: &Ptr<Hash>) -> Result<Value> {
        let sort = |vm: &mut Vm| vm.call(sorter, &[hash.clone().into()], Context::Scalar);
        if self.style.is_perl { sort(self.vm) } else { Ok(self.vm.catch(sort)?.unwrap_or_default()) }
    }
    fn hash(&mut self, hash: &Ptr<Hash>, name: &str) -> Result<()> {
        let keys = match option(&self.options, "sortkeys") {
            Value::CodeRef(sorter) => match self.sorted_keys(&sorter, hash)? {
                Value::ArrayRef(keys) => self.vm.array_values(&keys)?,
                _ => {
                    let place = if self.style.is_perl { self.vm.location() } else { "\n".into() };
                    let message = format!("Sortkeys subroutine did not return ARRAYREF{place}");
                    self.vm.emit_warning(message.into()).map(|()| Vec::new())?
                }
            },
            is_sorted => {
                let mut keys = self.vm.hash_keys(hash)?;
                if is_sorted.plain_truth() {
                    keys.sort_by_cached_key(Value::plain_str);
                }
                keys
            }
        };
        let prefix = element_prefix(name, '%');
        self.items(if name.starts_with('%') { ['(', ')'] } else { ['{', '}'] }, keys.len(), |dumper, index| {
            let key = dumper.vm.to_str(&keys[index])?;
            let slot = if hash.has(flag::MAGIC) {
                dumper.vm.hash_fetch(hash, &key)?
            } else {
                hash.slot(&key).unwrap_or_default()
            };
            let mut shown = dumper.style.key(&key);
            if let Some(quoter) = dumper.quoter.clone().filter(|_| shown.starts_with('"')) {
                shown = dumper.vm.call(&quoter, &[key.clone().into()], Context::Scalar)?.plain_str().to_string();
            }
            dumper.output += &shown;
            dumper.output += &dumper.pair;
            dumper.aligned(shown.chars().count() + 4, |dumper| {
                dumper.slot(&slot, Naming::OnlyShared, || format!("{prefix}{{{shown}}}"))
            })
        })
    }

    fn glob(&mut self, glob: &Glob) -> Result<()> {
        let name = self.style.glob(glob);
        self.output += &name;
        if !self.purity {
            return Ok(());
        }
        let scalar = glob.existing_scalar().filter(|scalar| scalar.get().is_defined()).map(Value::ScalarRef);
        for (kind, slot) in [
            ("SCALAR", scalar),
            ("ARRAY", glob.existing_array().map(Value::from)),
            ("HASH", glob.existing_hash().map(Value::from)),
        ] {
            let Some(slot) = slot else { continue };
            let (at, outer) = (self.fixups.len(), (std::mem::take(&mut self.output), self.level, self.alignment));
            self.fixups.push(String::new());
            (self.level, self.alignment) = (0, if self.indent >= 2 { name.len() + 3 } else { 0 });
            self.value(&slot, &format!("{name}{{{kind}}}"))?;
            self.fixups[at] = format!("{name} = {}", self.output);
            (self.output, self.level, self.alignment) = outer;
        }
        Ok(())
    }
}
