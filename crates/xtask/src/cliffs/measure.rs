//! Turns benchmarks into a program, and runs it under one interpreter.

use super::table::Benchmark;
use crate::supervise::{LIMITS, supervise};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// For one benchmark at one size. It is wall time, since a hang may be asleep.
const TIME_OUT: Duration = Duration::from_secs(30);

pub struct Interpreter {
    pub path: PathBuf,
    /// Perl's `@INC`.
    pub library: String,
}

pub struct Timing {
    /// For one pass.
    pub nanoseconds: f64,
    pub result: Vec<u8>,
}

/// For each size, the timing or what went wrong.
pub type Timings = Vec<Result<Timing, String>>;

/// Each benchmark is compiled by itself, so that an error in it spares the others.
pub fn program(head: &str, benchmarks: &[&Benchmark]) -> String {
    let mut program = format!("{}{head}", include_str!("harness.pl"));
    for Benchmark { name, setup, body, sizes, waits, varies, .. } in benchmarks {
        let (waits, result) = (u8::from(*waits), if *varies { "[]" } else { "[$r, @r]" });
        program += &format!(
            "
# {name}
Cliffs::measure(scalar eval <<'END_OF_BENCHMARK', {waits}, @{{{sizes:?}}});
sub {{
    my $n = shift;
    my ($r, @r);
    {setup};
    while (my ($first_pass, $last_pass) = Cliffs::start()) {{
        for my $i ($first_pass .. $last_pass) {{
            {body};
        }}
        Cliffs::result({result}) if Cliffs::stop();
    }}
}}
END_OF_BENCHMARK
"
        );
    }
    program
}

fn timing(line: &[u8]) -> Result<Timing, String> {
    let (figure, text) = line.split_at(line.iter().position(|byte| *byte == b'\t').unwrap_or(0));
    match String::from_utf8_lossy(figure).parse() {
        Ok(nanoseconds) => Ok(Timing { nanoseconds, result: text.trim_ascii_start().into() }),
        Err(_) => Err(format!("{:.200}", String::from_utf8_lossy(text).trim().replace('\r', " "))),
    }
}

impl Interpreter {
    fn command(&self, scratch: &std::path::Path) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{LIMITS}; exec \"$@\""), "sh"]).arg(&self.path).current_dir(scratch).env_clear();
        command.envs(std::env::vars().filter(|(name, _)| name.starts_with("KESHI_")));
        command.envs([("KESHI_PERL_LIB", &*self.library), ("LC_ALL", "C"), ("TZ", "UTC"), ("PATH", "/usr/bin:/bin")]);
        command.envs([("HOME", scratch), ("TMPDIR", scratch)]);
        command
    }

    /// What a short program prints.
    pub fn ask(&self, code: &str, arguments: &[&str]) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let output = self.command(scratch.path()).args(["-e", code]).args(arguments).output()?;
        ensure!(output.status.success(), "{} failed: {}", self.path.display(), String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Gives each size of each benchmark about `seconds`. After a crash or a hang, a new process does the rest.
    pub fn measure(&self, head: &str, benchmarks: &[&Benchmark], seconds: f64) -> Result<Vec<Timings>> {
        let mut all = Vec::new();
        while all.len() < benchmarks.len() {
            let rest = &benchmarks[all.len()..];
            let (report, ending) = self.run(&program(head, rest), seconds)?;
            let mut lines = report.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
            for benchmark in rest {
                let mut timings: Timings = lines.by_ref().take(benchmark.sizes.len()).map(timing).collect();
                let has_ended = timings.len() < benchmark.sizes.len();
                timings.resize_with(benchmark.sizes.len(), || Err(ending.clone()));
                all.push(timings);
                if has_ended {
                    break;
                }
            }
        }
        Ok(all)
    }

    /// The report, and how the process ended.
    fn run(&self, program: &str, seconds: f64) -> Result<(Vec<u8>, String)> {
        let (files, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let [script, report, errors] = ["cliffs.pl", "report", "errors"].map(|name| files.path().join(name));
        fs::write(&script, program)?;
        let (progress, mut command) = (File::create(&report)?, self.command(scratch.path()));
        command.arg(&script).arg(seconds.to_string()).arg(&report).stdout(Stdio::null()).stderr(File::create(&errors)?);
        let (mut length, mut since) = (0, Instant::now());
        let status = supervise(&mut command, || {
            if let Some(now) = progress.metadata().ok().map(|file| file.len()).filter(|now| *now > length) {
                (length, since) = (now, Instant::now());
            }
            since.elapsed() < TIME_OUT
        })
        .with_context(|| format!("can't run {}", self.path.display()))?;
        let errors = fs::read(errors)?;
        let last_words = String::from_utf8_lossy(&errors[errors.len().saturating_sub(300)..]).trim().replace('\n', " ");
        let ending = status.map_or("timed out".into(), |status| format!("{status} {last_words}"));
        Ok((fs::read(report)?, ending))
    }
}
