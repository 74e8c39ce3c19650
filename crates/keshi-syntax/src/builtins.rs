//! The built-in functions and the arguments that each takes.

#[derive(Debug)]
pub struct Builtin {
    /// Perl's name. Functions that only the parser calls have a space in theirs, as in `"require file"`.
    pub name: &'static str,
    /// One letter for each argument, which says how it is parsed and evaluated:
    ///
    /// - `$` a scalar; `_` the same, and the parser supplies `$_` if it is missing;
    /// - `@` all the rest, as a list of values; `M` all the rest, as a list of aliases to modify;
    /// - `L` a scalar to modify, passed as an alias;
    /// - `*` a handle: a scalar, with a bareword turned into a glob;
    /// - `H` the same, but an undefined variable is first given a new glob;
    /// - `\` an array, a hash or a scalar variable, passed as a reference;
    /// - `?` any one expression, which lowering treats specially;
    /// - `;` the rest are optional.
    pub parameters: &'static str,
}

/// Looks a function up by its name.
pub fn find(name: &str) -> Option<&'static Builtin> {
    /// Where the names that begin with each byte start.
    const STARTS: [u16; 257] = {
        let (mut starts, mut byte, mut index) = ([0; 257], 0, 0);
        while byte < starts.len() {
            while index < ALL.len() && (ALL[index].name.as_bytes()[0] as usize) < byte {
                index += 1;
            }
            starts[byte] = index as u16;
            byte += 1;
        }
        starts
    };
    let first = usize::from(*name.as_bytes().first()?);
    ALL[STARTS[first].into()..STARTS[first + 1].into()].iter().find(|builtin| builtin.name == name)
}

/// What `prototype "CORE::name"` gives.
pub fn prototype(name: &str) -> Option<String> {
    let written = match name {
        "chomp" | "chop" | "defined" | "delete" | "exec" | "exists" | "print" | "printf" | "require" | "say"
        | "select" | "system" => return None,
        "__CLASS__" | "__FILE__" | "__LINE__" | "__PACKAGE__" | "break" | "continue" => "",
        "all" | "any" => r"\&@",
        "chdir" => ";$",
        "dbmclose" => r"\%",
        "dbmopen" => r"\%$$",
        "each" | "keys" | "values" => r"\[%@]",
        "evalbytes" => "_",
        "getprotobynumber" | "not" => "$;",
        "glob" => "_;",
        "lock" => r"\[$@%&*]",
        "lstat" | "readline" | "stat" => ";*",
        "pop" | "shift" => r";\@",
        "pos" => r";\[$*]",
        "push" | "unshift" => r"\@@",
        "read" | "sysread" => r"*\$$;$",
        "recv" => r"*\$$$",
        "splice" => r"\@;$$@",
        "tie" => r"\[$@%*]$@",
        "tied" | "untie" => r"\[$@%*]",
        "truncate" => "$$",
        "undef" => r";\[$@%&*]",
        _ => return Some(find(name)?.parameters.replace('H', "*").replace('L', "$").replace('M', "@")),
    };
    Some(written.into())
}

const fn builtin(name: &'static str, parameters: &'static str) -> Builtin {
    Builtin { name, parameters }
}

/// Every function, sorted by name. The internal ones are:
///
/// - `attributes apply` (package, reference, attributes): applies them and returns the reference;
/// - `class field` (object, index): a reference to that field;
/// - `class name` (object): the value of `__CLASS__`;
/// - `class self` (invocant, class, method name): checks a method's invocant and returns it;
/// - `do file`, `eof all` for `eof()`, `readline files` for `<<>>`, `require version` and `select bits`;
/// - `formline repeat`: `formline` for a line with `~~`, which returns whether to run it again;
/// - `signature check` (count, least, most or -1, where pairs start or -1, invocants): dies on a wrong number of arguments;
/// - `signature named` (hash, the slurpy's sigil, how many names, each name and whether it is required, the arguments):
///   puts the named arguments in the hash and returns an array of the others;
/// - `sub constant` (code): calls it and returns a constant sub of the result;
/// - `sub declared` (name, prototype): a lexical sub that has no body;
/// - `sub settled` (code, whether its variable is modified): makes a constant of `sub () { $x }` if it can.
pub static ALL: &[Builtin] = &[
    builtin("__SUB__", ""),
    builtin("abs", "_"),
    builtin("accept", "H*"),
    builtin("alarm", "_"),
    builtin("atan2", "$$"),
    builtin("attributes apply", "$$@"),
    builtin("bind", "*$"),
    builtin("binmode", "*;$"),
    builtin("bless", "$;$"),
    builtin("caller", ";$"),
    builtin("chdir", ";*"),
    builtin("chmod", "@"),
    builtin("chomp", "M"),
    builtin("chop", "M"),
    builtin("chown", "@"),
    builtin("chr", "_"),
    builtin("chroot", "_"),
    builtin("class field", "$$"),
    builtin("class name", "$"),
    builtin("class self", "$$$"),
    builtin("close", ";*"),
    builtin("closedir", "*"),
    builtin("connect", "*$"),
    builtin("cos", "_"),
    builtin("crypt", "$$"),
    builtin("dbmclose", "\\"),
    builtin("dbmopen", "\\$$"),
    builtin("defined", "?"),
    builtin("delete", "?"),
    builtin("die", "@"),
    builtin("do file", "$"),
    builtin("dump", ""),
    builtin("each", "?"),
    builtin("endgrent", ""),
    builtin("endhostent", ""),
    builtin("endnetent", ""),
    builtin("endprotoent", ""),
    builtin("endpwent", ""),
    builtin("endservent", ""),
    builtin("eof", ";*"),
    builtin("eof all", ""),
    builtin("exec", "@"),
    builtin("exists", "?"),
    builtin("exit", ";$"),
    builtin("exp", "_"),
    builtin("fc", "_"),
    builtin("fcntl", "*$L"),
    builtin("fileno", "*"),
    builtin("flock", "*$"),
    builtin("fork", ""),
    builtin("formline", "$M"),
    builtin("formline repeat", "$M"),
    builtin("getc", ";*"),
    builtin("getgrent", ""),
    builtin("getgrgid", "$"),
    builtin("getgrnam", "$"),
    builtin("gethostbyaddr", "$$"),
    builtin("gethostbyname", "$"),
    builtin("gethostent", ""),
    builtin("getlogin", ""),
    builtin("getnetbyaddr", "$$"),
    builtin("getnetbyname", "$"),
    builtin("getnetent", ""),
    builtin("getpeername", "*"),
    builtin("getpgrp", ";$"),
    builtin("getppid", ""),
    builtin("getpriority", "$$"),
    builtin("getprotobyname", "$"),
    builtin("getprotobynumber", "$"),
    builtin("getprotoent", ""),
    builtin("getpwent", ""),
    builtin("getpwnam", "$"),
    builtin("getpwuid", "$"),
    builtin("getservbyname", "$$"),
    builtin("getservbyport", "$$"),
    builtin("getservent", ""),
    builtin("getsockname", "*"),
    builtin("getsockopt", "*$$"),
    builtin("glob", "_"),
    builtin("gmtime", ";$"),
    builtin("hex", "_"),
    builtin("index", "$$;$"),
    builtin("int", "_"),
    builtin("ioctl", "*$L"),
    builtin("join", "$@"),
    builtin("keys", "?"),
    builtin("kill", "@"),
    builtin("lc", "_"),
    builtin("lcfirst", "_"),
    builtin("length", "_"),
    builtin("link", "$$"),
    builtin("listen", "*$"),
    builtin("localtime", ";$"),
    builtin("lock", "?"),
    builtin("log", "_"),
    builtin("lstat", "*"),
    builtin("mkdir", "_;$"),
    builtin("msgctl", "$$L"),
    builtin("msgget", "$$"),
    builtin("msgrcv", "$L$$$"),
    builtin("msgsnd", "$$$"),
    builtin("oct", "_"),
    builtin("open", "H;$@"),
    builtin("opendir", "H$"),
    builtin("ord", "_"),
    builtin("pack", "$@"),
    builtin("pipe", "HH"),
    builtin("pop", "?"),
    builtin("pos", "?"),
    builtin("print", "@"),
    builtin("printf", "@"),
    builtin("prototype", "_"),
    builtin("push", "?@"),
    builtin("quotemeta", "_"),
    builtin("rand", ";$"),
    builtin("read", "*L$;$"),
    builtin("readdir", "*"),
    builtin("readline", "*"),
    builtin("readline files", ""),
    builtin("readlink", "_"),
    builtin("readpipe", "_"),
    builtin("recv", "*L$$"),
    builtin("ref", "_"),
    builtin("rename", "$$"),
    builtin("require", "_"),
    builtin("require version", "$"),
    builtin("reset", ";$"),
    builtin("reverse", "@"),
    builtin("rewinddir", "*"),
    builtin("rindex", "$$;$"),
    builtin("rmdir", "_"),
    builtin("say", "@"),
    builtin("scalar", "$"),
    builtin("seek", "*$$"),
    builtin("seekdir", "*$"),
    builtin("select", ";*"),
    builtin("select bits", "LLL$"),
    builtin("semctl", "$$$L"),
    builtin("semget", "$$$"),
    builtin("semop", "$$"),
    builtin("send", "*$$;$"),
    builtin("setgrent", ""),
    builtin("sethostent", "$"),
    builtin("setnetent", "$"),
    builtin("setpgrp", ";$$"),
    builtin("setpriority", "$$$"),
    builtin("setprotoent", "$"),
    builtin("setpwent", ""),
    builtin("setservent", "$"),
    builtin("setsockopt", "*$$$"),
    builtin("shift", "?"),
    builtin("shmctl", "$$L"),
    builtin("shmget", "$$$"),
    builtin("shmread", "$L$$"),
    builtin("shmwrite", "$$$$"),
    builtin("shutdown", "*$"),
    builtin("signature check", "$$$$$"),
    builtin("signature named", "$$$@"),
    builtin("sin", "_"),
    builtin("sleep", ";$"),
    builtin("socket", "H$$$"),
    builtin("socketpair", "HH$$$"),
    builtin("splice", "?;$$@"),
    builtin("sprintf", "$@"),
    builtin("sqrt", "_"),
    builtin("srand", ";$"),
    builtin("stat", "*"),
    builtin("study", "_"),
    builtin("sub constant", "$"),
    builtin("sub declared", "$;$"),
    builtin("sub settled", "$$"),
    builtin("substr", "$$;$$"),
    builtin("symlink", "$$"),
    builtin("syscall", "$M"),
    builtin("sysopen", "H$$;$"),
    builtin("sysread", "*L$;$"),
    builtin("sysseek", "*$$"),
    builtin("system", "@"),
    builtin("syswrite", "*$;$$"),
    builtin("tell", ";*"),
    builtin("telldir", "*"),
    builtin("tie", "\\$M"),
    builtin("tied", "\\"),
    builtin("time", ""),
    builtin("times", ""),
    builtin("truncate", "*$"),
    builtin("uc", "_"),
    builtin("ucfirst", "_"),
    builtin("umask", ";$"),
    builtin("undef", ";?"),
    builtin("unlink", "@"),
    builtin("unpack", "$_"),
    builtin("unshift", "?@"),
    builtin("untie", "\\"),
    builtin("utime", "@"),
    builtin("values", "?"),
    builtin("vec", "$$$"),
    builtin("wait", ""),
    builtin("waitpid", "$$"),
    builtin("wantarray", ""),
    builtin("warn", "@"),
    builtin("write", ";*"),
];

/// The functions of the `builtin` package that `use v5.40` imports, with spaces between them.
pub const BUNDLE: &str =
    "blessed ceil false floor indexed is_tainted is_weak refaddr reftype trim true unweaken weaken";

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted_for_binary_search() {
        assert!(super::ALL.is_sorted_by_key(|builtin| builtin.name));
    }
}
