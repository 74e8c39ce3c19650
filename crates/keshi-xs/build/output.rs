//! The text of the generated files.

use crate::signatures::{Function, RustFunction};

impl Function {
    fn is_variadic(&self) -> bool {
        self.parameters.last().is_some_and(|last| last == "...")
    }

    fn head(&self) -> String {
        let parameters = match (self.takes_interpreter, self.parameters.join(", ")) {
            (true, others) if others.is_empty() => "pTHX".into(),
            (false, others) if others.is_empty() => "void".into(),
            (true, others) => format!("pTHX_ {others}"),
            (false, others) => others,
        };
        format!("{} {}({parameters})", self.result, self.name)
    }

    /// A parameter's name might be a keyword of C++, or an extension's macro.
    fn without_names(&self) -> Function {
        let kind =
            |parameter: &String| parameter.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_').trim().into();
        let parameters = self.parameters.iter().map(kind).collect();
        Function { name: self.name.clone(), result: self.result.clone(), parameters, ..*self }
    }

    /// The macro that stands for it without its prefix and its interpreter.
    fn short_name(&self, all: &[&Function]) -> String {
        let name = &self.name;
        // Extensions test for functions with `#ifndef`.
        let short = name.strip_prefix("Perl_").unwrap_or(name);
        let without_interpreter = format!("{name}_nocontext");
        let definition = if !self.takes_interpreter || short == name {
            format!("{short} {name}")
        } else if self.is_variadic() && all.iter().any(|other| other.name == without_interpreter) {
            format!("{short} {without_interpreter}")
        } else if self.parameters.is_empty() {
            format!("{short}() {name}(aTHX)")
        } else {
            // An argument may be a macro that stands for two, as `STR_WITH_LEN` does.
            format!("{short}(...) {name}(aTHX_ __VA_ARGS__)")
        };
        format!("#ifndef {short}\n#define {definition}\n#endif\n")
    }
}

pub fn prototypes(functions: &[&Function]) -> String {
    let mut text = String::from("/* The functions of the API, generated from their definitions. */\n");
    text += "#ifndef KESHI_PROTO_H\n#define KESHI_PROTO_H\nSTART_EXTERN_C\n";
    for function in functions {
        text += &format!("KESHI_DIRECT {};\n{}", function.without_names().head(), function.short_name(functions));
    }
    text + "END_EXTERN_C\n#endif\n"
}

fn symbol(function: &RustFunction) -> String {
    function.in_c.name.replace("Perl_", "keshi_rust_")
}

pub fn shims(functions: &[RustFunction]) -> String {
    let mut text = String::from("#include \"internal.h\"\n");
    for function in functions {
        let (in_c, symbol) = (&function.in_c, symbol(function));
        let declared: String = in_c.parameters.iter().map(|parameter| format!(", {parameter}")).collect();
        let passed: String = function.parameters.iter().map(|(name, _)| format!(", {name}")).collect();
        let (result, call) = (&in_c.result, format!("{symbol}(my_perl{passed});"));
        let check =
            if function.may_fail { "if (UNLIKELY(my_perl->keshi_is_failing)) Perl_keshi_jump(aTHX);" } else { "" };
        let body = match result.as_str() {
            "void" => format!("{call} {check}"),
            _ => format!("{result} result = {call} {check} return result;"),
        };
        let start = if in_c.takes_interpreter { "" } else { "dTHX;" };
        text += &format!("{result} {symbol}(pTHX{declared});\n{} {{ {start} {body} }}\n", in_c.head());
    }
    text
}

pub fn exports(functions: &[RustFunction]) -> String {
    let export = |function: &RustFunction| {
        let declared: String = function.parameters.iter().map(|(name, kind)| format!(", {name}: {kind}")).collect();
        let passed: String = function.parameters.iter().map(|(name, _)| format!(", {name}")).collect();
        let call = format!("{}(perl{passed})", function.path);
        let (result, body) = match (function.result.as_str(), function.may_fail) {
            ("()", true) => (String::new(), format!("perl.settle({call});")),
            ("()", false) => (String::new(), call),
            (result, true) => (format!("-> MaybeUninit<{result}>"), format!("perl.settle({call})")),
            (result, false) => (format!("-> {result}"), call),
        };
        format!(
            "#[unsafe(no_mangle)] extern \"C\" fn {}(perl: &Perl{declared}) {result} {{ {body} }}\n",
            symbol(function)
        )
    };
    functions.iter().map(export).collect()
}
