//! Times the workloads of `benches/` beside a perl, and draws the README's chart.

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const USAGE: &str = "cargo xtask bench --perl PERL [--keshi KESHI] [--runs N] [--only NAME] [--chart FILE]

Prints a Markdown table of median times and peak memory. Keshi, by default target/release/keshi, is given PERL's own
library. The programs need the Debian packages in benches/packages.txt, and memory is measured by GNU time.";

/// Each with how many times more often its workloads are run.
pub const GROUPS: [(&str, usize); 3] = [("programs", 1), ("kernels", 1), ("startup", 10)];

struct Row {
    name: String,
    /// Seconds under perl and under Keshi.
    times: [f64; 2],
    /// Keshi's peak over perl's.
    memory: f64,
}

impl Row {
    fn speed_up(&self) -> f64 {
        self.times[0] / self.times[1]
    }
}

struct Bench {
    interpreters: [PathBuf; 2],
    library: String,
}

impl Bench {
    /// What it printed, and how long it took.
    fn execute(&self, words: &[&str]) -> Result<(std::process::Output, f64)> {
        let scratch = tempfile::tempdir()?;
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&scratch).stdin(Stdio::null()).env_clear();
        command.envs([("HOME", scratch.path()), ("TMPDIR", scratch.path())]);
        command.envs([("KESHI_PERL_LIB", &*self.library), ("LC_ALL", "C"), ("TZ", "UTC"), ("PATH", "/usr/bin:/bin")]);
        let start = Instant::now();
        let output = command.output().with_context(|| format!("can't run {}", words[0]))?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(output.status.success(), "{} failed: {}", words.join(" "), String::from_utf8_lossy(&output.stderr));
        Ok((output, seconds))
    }

    fn measure(&self, workload: &Path, runs: usize) -> Result<Row> {
        let (path, arguments) = (workload.display(), arguments_of(workload)?);
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let names = self.interpreters.each_ref().map(|path| path.to_string_lossy());
        let (mut printed, mut peaks, mut times) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        for name in &names {
            let (output, _) = self.execute(&[&["/usr/bin/time", "-f", "\n%M", name], &arguments[..]].concat())?;
            peaks.push(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse::<f64>()?);
            printed.push(output.stdout);
        }
        ensure!(printed[0] == printed[1], "{path} prints something else under Keshi");
        for _ in 0..runs {
            for (name, times) in names.iter().zip(&mut times) {
                times.push(self.execute(&[&[&**name], &arguments[..]].concat())?.1);
            }
        }
        let median = |mut times: Vec<f64>| *times.select_nth_unstable_by(runs / 2, f64::total_cmp).1;
        let name = workload.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Row { name, times: times.map(median), memory: peaks[1] / peaks[0] })
    }
}

/// A workload is a script, or a file of arguments.
pub fn arguments_of(workload: &Path) -> Result<Vec<String>> {
    if workload.extension().is_some_and(|extension| extension == "args") {
        return Ok(std::fs::read_to_string(workload)?.split_whitespace().map(String::from).collect());
    }
    Ok(vec!["-I/usr/share/perl5".into(), workload.to_string_lossy().into()])
}

fn geometric_mean(rows: &[Row], figure: fn(&Row) -> f64) -> f64 {
    (rows.iter().map(|row| figure(row).ln()).sum::<f64>() / rows.len() as f64).exp()
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let perl: PathBuf = arguments.value_from_str("--perl")?;
    let keshi = arguments.opt_value_from_str("--keshi")?.unwrap_or_else(|| crate::root().join("target/release/keshi"));
    let runs: usize = arguments.opt_value_from_str("--runs")?.map_or(5, std::num::NonZero::get);
    let only: Option<String> = arguments.opt_value_from_str("--only")?;
    let chart: Option<PathBuf> = arguments.opt_value_from_str("--chart")?;
    ensure!(arguments.finish().is_empty(), "usage: {USAGE}");
    let locate = |path: PathBuf| if path.components().count() > 1 { std::path::absolute(path) } else { Ok(path) };
    let mut bench = Bench { interpreters: [locate(perl)?, locate(keshi)?], library: String::new() };
    let asked = bench.execute(&[&bench.interpreters[0].to_string_lossy(), "-e", "print join ':', @INC"])?;
    bench.library = String::from_utf8(asked.0.stdout)?;
    println!("| Workload | perl, ms | Keshi, ms | Speed-up | Memory over perl's |\n|---|--:|--:|--:|--:|");
    let mut groups = Vec::new();
    for (group, repeats) in GROUPS {
        let mut paths = crate::entries(format!("benches/{group}"))?;
        paths
            .retain(|path| only.as_deref().is_none_or(|name| name == group || path.file_stem() == Some(name.as_ref())));

        let mut rows = Vec::new();
        for path in paths {
            let row = bench.measure(&path, runs * repeats)?;
            let [perl, keshi] = row.times.map(|seconds| seconds * 1e3);
            println!("| {} | {perl:.1} | {keshi:.1} | {:.2} | {:.2} |", row.name, row.speed_up(), row.memory);
            rows.push(row);
        }
        if !rows.is_empty() {
            let (speed_up, memory) = (geometric_mean(&rows, Row::speed_up), geometric_mean(&rows, |row| row.memory));
            println!("| **{group}, geometric mean** | | | **{speed_up:.2}** | **{memory:.2}** |");
            groups.push((group, rows));
        }
    }
    chart.map_or(Ok(()), |path| Ok(std::fs::write(path, draw(&groups)?)?))
}

/// A column of bars for each group, each on its own scale, with a line at perl's speed.
fn draw(groups: &[(&str, Vec<Row>)]) -> Result<String> {
    const COLUMN: usize = 300;
    let (width, height) =
        (COLUMN * groups.len(), 62 + 18 * groups.iter().map(|group| group.1.len()).max().unwrap_or(0));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="18">Times as fast as perl. The dashed line is perl.</text>
"##
    );
    for (column, (group, rows)) in groups.iter().enumerate() {
        let (left, mean) = (column * COLUMN + 110, geometric_mean(rows, Row::speed_up));
        let scale = 145.0 / rows.iter().map(Row::speed_up).fold(1.0, f64::max);
        writeln!(svg, r#"<text x="{left}" y="42" font-weight="bold">{group}: {mean:.1}×</text>"#)?;
        for (row, top) in rows.iter().zip((52..).step_by(18)) {
            let (length, base, name) = (row.speed_up() * scale, top + 11, row.name.replace(['&', '<'], "_"));
            writeln!(svg, r#"<text x="{}" y="{base}" text-anchor="end">{name}</text>"#, left - 6)?;
            writeln!(svg, r##"<rect x="{left}" y="{top}" width="{length:.0}" height="13" fill="#3b82b8"/>"##)?;
            writeln!(svg, r#"<text x="{:.0}" y="{base}">{:.1}</text>"#, left as f64 + length + 4.0, row.speed_up())?;
        }
        writeln!(
            svg,
            r##"<path d="M{:.0} 48v{}" stroke="#222" stroke-dasharray="3 2"/>"##,
            left as f64 + scale,
            18 * rows.len() + 4
        )?;
    }
    Ok(svg + "</svg>\n")
}
