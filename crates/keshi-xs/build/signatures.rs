//! Reading the API's functions from its sources, which `rustfmt` and the marker `API` keep regular.

/// A function as C declares it.
pub struct Function {
    /// With its prefix `Perl_`, if it has one.
    pub name: String,
    pub result: String,
    pub takes_interpreter: bool,
    /// Each with its type.
    pub parameters: Vec<String>,
}

pub struct RustFunction {
    pub in_c: Function,
    pub path: String,
    /// The names and types of the parameters after the interpreter.
    pub parameters: Vec<(String, String)>,
    pub result: String,
    pub may_fail: bool,
}

/// The text from each line that starts with `marker` up to its function's body, on one line.
fn heads<'a>(source: &'a str, marker: &'a str) -> impl Iterator<Item = String> + 'a {
    let heads = source.split(marker).skip(1).filter_map(|rest| rest.split_once('{'));
    heads.map(|(head, _)| head.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

pub fn of_c(source: &str) -> Vec<Function> {
    let function = |head: String| {
        let (start, parameters) = head.strip_suffix(')')?.rsplit_once('(')?;
        let (result, name) = start.split_at(start.rfind([' ', '*'])? + 1);
        let rest = parameters.trim_start().strip_prefix("pTHX").map(|rest| rest.trim_start_matches('_'));
        Some(Function {
            name: name.into(),
            result: result.trim().into(),
            takes_interpreter: rest.is_some(),
            parameters: list(rest.unwrap_or(parameters)).filter(|item| *item != "void").map(String::from).collect(),
        })
    };
    heads(source, "\nAPI ").map(|head| function(head.clone()).unwrap_or_else(|| panic!("cannot read {head}"))).collect()
}

/// Each `pub fn` at the top level. Its first parameter is the interpreter, which C passes only if that is not called
/// `current`.
pub fn of_rust(module: &str, source: &str) -> Vec<RustFunction> {
    let function = |head: String| {
        let (name, rest) = head.split_once('(')?;
        let (parameters, result) = rest.split_once(')')?;
        let mut parameters = list(parameters).filter_map(|parameter| parameter.split_once(": "));
        let takes_interpreter = !parameters.next()?.0.ends_with("current");
        let parameters: Vec<_> = parameters.map(|(name, kind)| (name.replace("mut ", ""), kind.to_owned())).collect();
        let result = result.trim().strip_prefix("-> ").unwrap_or("()");
        let fallible = inside(result, "Result");
        let result = fallible.unwrap_or(result);
        let in_c = Function {
            name: format!("Perl_{name}"),
            result: c_type(result),
            takes_interpreter,
            parameters: parameters.iter().map(|(name, kind)| format!("{} {name}", c_type(kind))).collect(),
        };
        let (path, may_fail) = (format!("{module}::{name}"), fallible.is_some());
        Some(RustFunction { in_c, path, parameters, result: result.into(), may_fail })
    };
    let heads = heads(source, "\npub fn ");
    heads.map(|head| function(head.clone()).unwrap_or_else(|| panic!("cannot read {head}"))).collect()
}

fn inside<'a>(kind: &'a str, wrapper: &str) -> Option<&'a str> {
    kind.strip_prefix(wrapper)?.strip_prefix('<')?.strip_suffix('>')
}

fn c_type(kind: &str) -> String {
    if let Some(target) = kind.strip_prefix("*mut ").or_else(|| inside(kind, "Out")) {
        return c_type(target) + " *";
    }
    if let Some(handle) = inside(kind, "Option") {
        return c_type(handle);
    }
    let name = match kind {
        "()" | "c_void" => "void",
        "Sv" | "Av" | "Hv" | "Cv" | "Gv" | "Io" | "He" => return kind.to_uppercase() + " *",
        "ConstSv" => "const SV *",
        "Chars" => "const char *",
        "Place" | "Items" => "SV **",
        "Name" => "HEK *",
        "File" => "PerlIO *",
        "Xsub" => "XSUBADDR_t",
        "Magic" => "MAGIC",
        "Cop" => "COP",
        "Calls" => "PERL_SI",
        "Regexp" => "regexp",
        "Auxiliary" => "struct xpvhv_aux",
        "c_char" => "char",
        "c_int" => "int",
        "bool" => "bool",
        "u8" | "u16" | "u32" | "i32" => return kind.to_uppercase(),
        "i64" => "IV",
        "u64" => "UV",
        "f64" => "NV",
        "usize" => "STRLEN",
        "isize" => "SSize_t",
        _ => return format!("struct keshi_{}", kind.to_lowercase()),
    };
    name.into()
}
