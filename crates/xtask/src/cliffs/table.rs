//! Reads the tables of `benches/cliffs/`, whose README gives the format, and expands their placeholders.

use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;

const SIZES: [u64; 2] = [10, 10_000];

#[derive(Default)]
pub struct Table {
    /// The Perl code that comes before every benchmark.
    pub head: String,
    pub benchmarks: Vec<Benchmark>,
    /// The operations and functions that cannot be timed.
    pub untimed: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Benchmark {
    /// `file/name`, and a label for each placeholder.
    pub name: String,
    pub setup: String,
    pub body: String,
    /// Only one if the code does not depend on it.
    pub sizes: Vec<u64>,
    pub waits: bool,
    pub varies: bool,
    pub covers: Vec<String>,
}

pub fn read_all() -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for path in crate::entries("benches/cliffs")?.iter().filter(|path| path.extension() == Some("txt".as_ref())) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        tables.push(parse(&name, &std::fs::read_to_string(path)?)?);
    }
    Ok(tables)
}

pub fn parse(file: &str, text: &str) -> Result<Table> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        match lines.last_mut() {
            _ if line.trim().is_empty() || line.starts_with('#') => {}
            Some((_, last)) if line.starts_with([' ', '\t']) => *last += &format!(" {}", line.trim()),
            _ => lines.push((number, line.trim().into())),
        }
    }
    let (mut table, mut names) = (Table::default(), BTreeSet::new());
    for (number, line) in lines {
        let known = table.benchmarks.len();
        table.add(file, &line).with_context(|| format!("benches/cliffs/{file}.txt line {number}"))?;
        for Benchmark { name, .. } in &table.benchmarks[known..] {
            ensure!(names.insert(name.clone()), "benches/cliffs/{file}.txt line {number}: {name} is there twice");
        }
    }
    Ok(table)
}

impl Table {
    fn add(&mut self, file: &str, line: &str) -> Result<()> {
        let (title, setup, body) = match line.split(" :: ").map(str::trim).collect::<Vec<_>>()[..] {
            [code] => {
                self.head += &format!("{code}\n");
                return Ok(());
            }
            [title, _reason] if title.starts_with("untimed ") => {
                self.untimed.extend(title.split_whitespace().skip(1).map(String::from));
                return Ok(());
            }
            [title, body] => (title, "", body.strip_prefix(":: ").unwrap_or(body)),
            [title, setup, body] => (title, setup, body),
            _ => bail!("more than a name, set-up code and a body"),
        };
        let (name, marks) = title.strip_suffix(']').and_then(|title| title.rsplit_once(" [")).unwrap_or((title, ""));
        let (name, setup, body) = (format!("{file}/{}", name.trim()), setup.into(), body.into());
        let mut benchmark = Benchmark { name, setup, body, sizes: SIZES.into(), ..Benchmark::default() };
        for mark in marks.split(',') {
            match mark.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["waits"] => benchmark.waits = true,
                ["varies"] => benchmark.varies = true,
                ["sizes", small, large] => benchmark.sizes = vec![small.parse()?, large.parse()?],
                ["covers", ref names @ ..] => benchmark.covers.extend(names.iter().map(|name| name.to_string())),
                _ => bail!("[{mark}] is none of waits, varies, sizes SMALL LARGE and covers NAME..."),
            }
        }
        let variants = benchmark.choices()?.into_iter().flat_map(Benchmark::encodings).flat_map(Benchmark::places);
        for mut variant in variants {
            if !variant.has_variable("$n") {
                variant.sizes.truncate(1);
            }
            self.benchmarks.push(variant);
        }
        Ok(())
    }
}

/// Replaces a variable, but not one whose name only starts the same way.
fn replace_variable(code: &str, variable: &str, replacement: &str) -> String {
    let mut parts = code.split(variable);
    let mut replaced = parts.next().unwrap_or_default().to_string();
    for part in parts {
        replaced +=
            if part.starts_with(|next: char| next.is_alphanumeric() || next == '_') { variable } else { replacement };
        replaced += part;
    }
    replaced
}

impl Benchmark {
    fn has_variable(&self, variable: &str) -> bool {
        [&self.setup, &self.body].iter().any(|code| replace_variable(code, variable, "") != **code)
    }

    fn variant(&self, label: &str, change: impl Fn(&str) -> String) -> Benchmark {
        let (name, setup, body) = (format!("{}:{label}", self.name), change(&self.setup), change(&self.body));
        Benchmark { name, setup, body, ..self.clone() }
    }

    /// Expands each `<{ one two }>`.
    fn choices(self) -> Result<Vec<Benchmark>> {
        let Some((_, rest)) = self.setup.split_once("<{ ").or_else(|| self.body.split_once("<{ ")) else {
            return Ok(vec![self]);
        };
        let (list, _) = rest.split_once(" }>").context("`<{ ` has no ` }>`")?;
        let choices: Vec<_> = if list.contains(";;") {
            list.split(";;").map(str::trim).collect()
        } else {
            list.split_whitespace().collect()
        };
        let (placeholder, mut variants) = (format!("<{{ {list} }}>"), Vec::new());
        for choice in choices {
            variants.extend(self.variant(choice, |code| code.replace(&placeholder, choice)).choices()?);
        }
        Ok(variants)
    }

    /// Expands `<TEXT>` and `<CHAR>`.
    fn encodings(self) -> Vec<Benchmark> {
        if ![&self.setup, &self.body].iter().any(|code| code.contains("<TEXT>") || code.contains("<CHAR>")) {
            return vec![self];
        }
        let expand = |(label, letter)| {
            self.variant(label, |code| {
                code.replace("<TEXT>", r#"Cliffs::text($n, "<CHAR>")"#).replace("<CHAR>", letter)
            })
        };
        [("bytes", r"\x{7a}"), ("utf8", r"\x{101}")].map(expand).into()
    }

    /// Expands `$X` and `$Y`.
    fn places(self) -> Vec<Benchmark> {
        if !self.has_variable("$X") && !self.has_variable("$Y") {
            return vec![self];
        }
        let expand = |(label, declaration, x, y)| {
            let mut variant = self.variant(label, |code| replace_variable(&replace_variable(code, "$X", x), "$Y", y));
            variant.setup = format!("{declaration}; {}", variant.setup);
            variant
        };
        [
            ("lexical", "my ($X, $Y)", "$X", "$Y"),
            ("element", "my %held", "$held{X}", "$held{Y}"),
            ("global", "our ($X, $Y); undef $X; undef $Y", "$X", "$Y"),
        ]
        .map(expand)
        .into()
    }
}

#[test]
fn placeholders_multiply_and_equal_ones_vary_together() -> Result<()> {
    let table = parse(
        "t",
        "use strict;\n# no\na [waits] :: $X = <TEXT>\n  :: $r = $X <{ lt gt }> $Xs <{ lt gt }> 1\nb :: $next",
    )?;
    assert_eq!((table.head.as_str(), table.benchmarks.len()), ("use strict;\n", 13));
    let Benchmark { name, body, sizes, waits, .. } = &table.benchmarks[10];
    assert_eq!((&**name, &**body, sizes.len(), *waits), ("t/a:gt:utf8:element", "$r = $held{X} gt $Xs gt 1", 2, true));
    assert_eq!(table.benchmarks[12].sizes.len(), 1);
    Ok(())
}

#[test]
fn a_bad_line_is_named() {
    for text in ["a :: 1\nb [wait] :: 1", "a :: 1\na :: 2", "\na :: <{ 1", "\na :: 1 :: 2 :: 3"] {
        assert!(parse("t", text).is_err_and(|error| error.to_string().contains("t.txt line 2")), "{text}");
    }
}

#[test]
fn the_tables_are_well_formed() -> Result<()> {
    read_all().map(drop)
}
