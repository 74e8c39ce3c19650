//! Command-line switches, from the arguments, `PERL5OPT` and the `#!` line. See perlrun.

use keshi_vm::{JitMode, Mode};
use std::collections::VecDeque;

/// Where switches are written.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    OnCommandLine,
    /// After `#!`, where some come too late.
    OnFirstLine,
}

type Bytes = Vec<u8>;

/// Something to print in place of running a program.
#[derive(Clone)]
pub enum Query {
    Help,
    Version,
    /// `-V`, with the name after each colon.
    Configuration(Vec<Bytes>),
}

/// `-d`, with what may follow it.
#[derive(Clone, Default)]
pub struct Debugging {
    /// How much of the code of `-M` comes before it, which on the `#!` line is all.
    pub position: usize,
    pub has_threads: bool,
    /// The code that loads a module in place of the usual debugger.
    pub loader: Option<Bytes>,
}

#[derive(Clone, Default)]
pub struct Switches {
    pub query: Option<Query>,
    pub mode: Mode,
    pub jit_mode: Option<JitMode>,
    pub is_tracing: bool,
    pub explains: bool,
    /// Set by `--compile`.
    pub freezing: Option<keshi_image::Request>,
    /// The file for the flame graph.
    pub profile: Option<std::path::PathBuf>,
    /// The directory for the counts of `--cover`.
    pub cover: Option<std::path::PathBuf>,
    pub debugging: Option<Debugging>,
    pub is_interactive: bool,
    /// The lines of `-e` and `-E`.
    pub code: Option<Bytes>,
    pub has_all_features: bool,
    pub include_directories: Vec<Bytes>,
    /// A `use` statement for each `-M` and `-m`.
    pub modules: Bytes,
    pub warns: bool,
    pub forced_warnings: Option<bool>,
    pub taint_mode: Option<keshi_vm::TaintMode>,
    pub loops: bool,
    pub prints: bool,
    pub splits: bool,
    pub split_pattern: Option<Bytes>,
    pub chomps: bool,
    /// `$/`, if it is to change. The inner `None` reads whole files.
    pub input_separator: Option<Option<Vec<u32>>>,
    pub output_separator: Option<Vec<u32>>,
    pub backup_extension: Option<Bytes>,
    pub unicode: Option<u32>,
    /// That came from `-C`, and not from the environment.
    has_own_unicode: bool,
    pub sets_variables: bool,
    pub searches_path: bool,
    /// `-x`, with its directory if it has one.
    pub extracts: Option<Bytes>,
}

fn path(bytes: &[u8]) -> std::path::PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

pub fn parse_jit_mode(text: &[u8]) -> Result<JitMode, String> {
    match text {
        b"off" => Ok(JitMode::Off),
        b"on" => Ok(JitMode::On),
        b"always" => Ok(JitMode::Always),
        b"stress" => Ok(JitMode::Stress),
        _ => Err(format!("Unknown JIT mode \"{}\": use off, on, always or stress", String::from_utf8_lossy(text))),
    }
}

/// The bits of `${^UNICODE}` for the argument of `-C` or `PERL_UNICODE`.
fn parse_unicode(text: &[u8]) -> Result<u32, String> {
    if let [b'0', b'0'..=b'9', ..] = text {
        return Err(format!("Invalid number '{}' for -C option", String::from_utf8_lossy(text)));
    }
    if let Ok(number) = String::from_utf8_lossy(text).parse::<u32>() {
        return if number < 512 { Ok(number) } else { Err(format!("Unknown Unicode option value {}", number & !511)) };
    }
    let letters = if text.is_empty() { b"SDL" } else { text };
    letters.iter().try_fold(0, |bits, &letter| {
        let position = b"IOESioDALa".iter().position(|&known| known == letter);
        let position = position.ok_or_else(|| format!("Unknown Unicode option letter '{}'", char::from(letter)))?;
        Ok(bits | [1, 2, 4, 7, 8, 16, 24, 32, 64, 256][position])
    })
}

/// Takes up to `most` digits from the front.
fn take_number(text: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let count = text.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    u32::from_str_radix(&String::from_utf8_lossy(text.split_off(..count)?), radix).ok()
}

/// Takes everything up to white space from the front.
fn take_word(text: &mut &[u8]) -> Bytes {
    let count = text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
    text.split_off(..count).unwrap_or_default().to_vec()
}

impl Switches {
    /// Takes the switches from the front of the arguments.
    pub fn read(&mut self, arguments: &mut VecDeque<Bytes>) -> Result<(), String> {
        while let Some(argument) = arguments.pop_front_if(|argument| argument.len() > 1 && argument[0] == b'-') {
            match &argument[1..] {
                b"-" => break,
                b"-help" => self.query = Some(Query::Help),
                b"-version" => self.query = Some(Query::Version),
                b"-tokenize" => self.mode = Mode::Tokenize,
                b"-parse" => self.mode = Mode::Parse,
                b"-disassemble" => self.mode = Mode::Disassemble,
                b"-debug" => self.is_tracing = true,
                b"-compile" => self.freezing = Some(keshi_image::Request::default()),
                b"-bake" if let Some(request) = &mut self.freezing => request.bakes = true,
                name @ (b"o" | b"-include" | b"-include-file" | b"-trace")
                    if let Some(request) = &mut self.freezing =>
                {
                    let value = arguments
                        .pop_front()
                        .ok_or(format!("Missing argument to {}", String::from_utf8_lossy(&argument)))?;
                    match name {
                        b"o" => request.output = path(&value),
                        b"-include" => request.modules.push(String::from_utf8_lossy(&value).into()),
                        b"-trace" => request.traces.push(value),
                        _ => request.files.push(path(&value)),
                    }
                }
                b"-profile" => self.profile = Some("keshi-profile.svg".into()),
                long if let Some(file) = long.strip_prefix(b"-profile=") => self.profile = Some(path(file)),
                b"-cover" => self.cover = Some("keshi-cover".into()),
                long if let Some(directory) = long.strip_prefix(b"-cover=") => self.cover = Some(path(directory)),
                b"-explain" => self.explains = true,
                b"-repl" => self.is_interactive = true,
                long if let Some(mode) = long.strip_prefix(b"-jit=") => self.jit_mode = Some(parse_jit_mode(mode)?),
                cluster => self.read_cluster(cluster, arguments, Written::OnCommandLine)?,
            }
        }
        Ok(())
    }

    /// Obeys `PERL_UNICODE`, unless there is a `-C`.
    pub fn inherit_unicode(&mut self) -> Result<(), String> {
        if !self.has_own_unicode {
            self.unicode =
                std::env::var_os("PERL_UNICODE").map(|text| parse_unicode(text.as_encoded_bytes())).transpose()?;
        }
        Ok(())
    }

    /// Takes the switches from a `#!` line, where it is too late for some.
    pub fn read_first_line(&mut self, line: &[u8]) -> Result<(), String> {
        let find = |name: &[u8]| line.windows(name.len()).position(|word| word == name);
        let Some(start) = [&b"perl -"[..], b"keshi -", b"perl", b"keshi"].into_iter().find_map(find) else {
            return Ok(());
        };
        let mut rest = &line[start..];
        take_word(&mut rest);
        while line[start] == b'k' && matches!(rest.trim_ascii_start(), [b'-', b'-', b'a'..=b'z', ..]) {
            rest = rest.trim_ascii_start();
            self.read(&mut [take_word(&mut rest)].into())?;
        }
        let cluster = rest.trim_ascii_start().strip_prefix(b"-").unwrap_or_default();
        self.read_cluster(cluster, &mut VecDeque::new(), Written::OnFirstLine)
    }

    /// Deals with a switch that means something else on the `#!` line, and returns whether this is one.
    fn read_late_switch(&mut self, letter: u8, rest: &mut &[u8]) -> Result<bool, String> {
        let name = char::from(letter);
        match letter {
            b'C' | b'M' | b'm' => {
                let word = take_word(rest);
                if letter != b'C' || Some(parse_unicode(&word)?) != self.unicode.or(Some(0)) {
                    return Err(format!("Too late for \"-{name}{}\" option", String::from_utf8_lossy(&word)));
                }
            }
            b'T' | b't' if self.taint_mode.is_none() => {
                return Err(format!("\"-{name}\" is on the #! line, it must also be used on the command line"));
            }
            b'T' | b't' => {}
            b'I' => {
                let end = rest.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'-');
                match rest.split_off(..end.unwrap_or(rest.len())).unwrap_or_default().trim_ascii() {
                    [] => return Err("No directory specified for -I".into()),
                    directory => self.include_directories.insert(0, directory.to_vec()),
                }
            }
            b'e' | b'E' | b'f' | b'x' | b'S' | b'V' => return Err(format!("Can't emulate -{name} on #! line")),
            // An editor's mode line is not a switch.
            b'-' | b'*' | b'\t' => *rest = b"",
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_cluster(
        &mut self,
        mut rest: &[u8],
        arguments: &mut VecDeque<Bytes>,
        written: Written,
    ) -> Result<(), String> {
        let is_late = written == Written::OnFirstLine;
        while let Some(&letter) = rest.split_off_first() {
            if is_late && self.read_late_switch(letter, &mut rest)? {
                continue;
            }
            let name = char::from(letter);
            let mut value = || {
                Some(std::mem::take(&mut rest).to_vec())
                    .filter(|text| !text.is_empty())
                    .or_else(|| arguments.pop_front())
            };
            match letter {
                b'e' | b'E' => {
                    let line = value().ok_or(format!("No code specified for -{name}"))?;
                    self.code.get_or_insert_default().extend(line.into_iter().chain([b'\n']));
                    self.has_all_features |= letter == b'E';
                }
                b'I' => self.include_directories.push(value().ok_or("No directory specified for -I")?),
                b'M' => {
                    let module = value().unwrap_or_default();
                    self.add_module(module.trim_ascii_start(), name)?
                }
                b'm' => self.add_module(std::mem::take(&mut rest), name)?,
                b'0' => {
                    let is_hexadecimal = rest.len() > 1 && rest[0].eq_ignore_ascii_case(&b'x');
                    rest = &rest[usize::from(is_hexadecimal)..];
                    let code =
                        if is_hexadecimal { take_number(&mut rest, 16, 8) } else { take_number(&mut rest, 8, 3) };
                    self.input_separator = Some(match code {
                        Some(0o400..) if !is_hexadecimal => None,
                        Some(0) if !is_hexadecimal => Some(Vec::new()),
                        code => Some(vec![code.unwrap_or(0)]),
                    });
                }
                b'g' => self.input_separator = Some(None),
                b'l' => {
                    let most = 3 + usize::from(rest.first() == Some(&b'0'));
                    self.chomps = true;
                    self.output_separator = match (take_number(&mut rest, 8, most), &self.input_separator) {
                        (Some(code), _) => Some(vec![code & 0xff]),
                        (None, Some(Some(paragraph))) if paragraph.is_empty() => Some(vec![10, 10]),
                        (None, Some(separator)) => separator.clone(),
                        (None, None) => Some(vec![10]),
                    };
                }
                b'F' | b'a' => {
                    (self.splits, self.loops) = (true, true);
                    if letter == b'F' {
                        self.split_pattern = Some(take_word(&mut rest));
                    }
                }
                b'n' => self.loops = true,
                b'p' => (self.loops, self.prints) = (true, true),
                b'i' => self.backup_extension = Some(take_word(&mut rest)),
                b'C' => (self.unicode, self.has_own_unicode) = (Some(parse_unicode(&take_word(&mut rest))?), true),
                b'c' => self.mode = Mode::Check,
                b's' => self.sets_variables = true,
                b'S' => self.searches_path = true,
                b'w' => self.warns = true,
                b'W' | b'X' => (self.forced_warnings, self.warns) = (Some(letter == b'W'), letter == b'W'),
                b'x' => self.extracts = Some(std::mem::take(&mut rest).to_vec()),
                b'h' | b'?' => self.query = Some(Query::Help),
                b'v' => self.query = Some(Query::Version),
                b'V' => {
                    let mut names =
                        if let Some(Query::Configuration(names)) = self.query.take() { names } else { Vec::new() };
                    names.extend(std::mem::take(&mut rest).strip_prefix(b":").map(Vec::from));
                    self.query = Some(Query::Configuration(names));
                }
                // There is no site customisation to skip, and no operation that is refused as unsafe.
                b'f' | b'U' => {}
                b' ' | b'\t' | b'\r' => rest = rest.trim_ascii_start().strip_prefix(b"-").unwrap_or_default(),
                b'T' => self.taint_mode = Some(keshi_vm::TaintMode::Die),
                b't' => self.taint_mode = self.taint_mode.or(Some(keshi_vm::TaintMode::Warn)),
                b'D' => {
                    rest = &rest[rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()..];
                    if self.forced_warnings != Some(false) {
                        eprintln!("Recompile perl with -DDEBUGGING to use -D switch (did you mean -d ?)");
                    }
                }
                b'd' => self.read_debugging(&mut rest, if is_late { self.modules.len() } else { 0 }),
                b'u' => return Err("Dumping core (-u) is not implemented in Keshi".into()),
                _ => {
                    return Err(format!(
                        "Unrecognized switch: -{name}{}  (-h will show valid options)",
                        String::from_utf8_lossy(if is_late { b"" } else { rest })
                    ));
                }
            }
        }
        Ok(())
    }

    fn read_debugging(&mut self, rest: &mut &[u8], position: usize) {
        let debugging = self.debugging.get_or_insert(Debugging { position, ..Debugging::default() });
        if rest.first() == Some(&b't') && !rest.get(1).is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_')
        {
            (debugging.has_threads, *rest) = (true, &rest[1..]);
        }
        let [b':' | b'=', text @ ..] = *rest else { return };
        let (keyword, text): (&[u8], _) = text.strip_prefix(b"-").map_or((b"use", text), |rest| (b"no", rest));
        let length =
            text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':')).count();
        let text = match text.split_at(length) {
            // It goes into the environment, where there can be no NUL to quote it with.
            (name, [b'=', list @ ..]) => [name, b" split(/,/,q{", list, b"});"].concat(),
            _ => text.trim_ascii_end().to_vec(),
        };
        (debugging.loader, *rest) = (Some([keyword, b" Devel::", &text].concat()), b"");
    }

    fn add_module(&mut self, text: &[u8], switch: char) -> Result<(), String> {
        let (keyword, text): (&[u8], _) = text.strip_prefix(b"-").map_or((b"use ", text), |rest| (b"no ", rest));
        let length =
            text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':')).count();
        let list = match (text.split_at(length), switch) {
            (([], []), _) if keyword == b"use " => return Err(format!("Missing argument to -{switch}")),
            ((name, _), _) if name.chunk_by(|a, b| a == b).any(|run| run[0] == b':' && run.len() % 2 == 1) => {
                return Err(format!(
                    "Invalid module name {} with -{switch} option: contains single ':'",
                    String::from_utf8_lossy(name)
                ));
            }
            (([], _), _) => return Err(format!("Module name required with -{switch} option")),
            ((_, [b'=', list @ ..]), _) => [b" split(/,/, q\0", list, b"\0)"].concat(),
            ((_, []), 'm') => b" ()".to_vec(),
            ((_, [extra, ..]), 'm') => return Err(format!("Can't use '{}' after -mname", char::from(*extra))),
            ((_, rest), _) => rest.to_vec(),
        };
        self.modules.extend([keyword, &text[..length], &list, b";"].concat());
        Ok(())
    }

    /// The code before and after the program.
    pub fn wrapping(&self) -> (Bytes, &'static str) {
        let mut prologue = self.modules.clone();
        if self.has_all_features {
            prologue.extend(b"use feature ':5.44'; use builtin ':5.44';");
        }
        if !self.loops {
            return (prologue, "");
        }
        prologue.extend(b"LINE: while (defined($_ = readline ARGV)) {");
        if self.chomps {
            prologue.extend(b"chomp;");
        }
        if self.splits {
            let pattern = match self.split_pattern.as_deref() {
                None => b"' '".to_vec(),
                Some(quoted @ [quote @ (b'/' | b'"' | b'\''), rest @ ..]) if rest.contains(quote) => quoted.to_vec(),
                Some(bare) => {
                    let doubled =
                        bare.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'\\')));
                    b"q\0".iter().copied().chain(doubled).chain([0]).collect()
                }
            };
            prologue.extend([b"our @F = split(", &pattern[..], b");"].concat());
        }
        (prologue, if self.prints { "\n;} continue { print or die \"-p destination: $!\\n\" }" } else { "\n;}" })
    }
}
