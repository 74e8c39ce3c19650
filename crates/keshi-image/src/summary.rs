//! What the builder tells its user.

use crate::Request;
use crate::apart::{Kind, Report};
use crate::packing::{Plan, Role, Unresolved};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

/// A pair is how many there are, and their bytes.
pub struct Sizes {
    pub whole: usize,
    pub runtime: usize,
    pub images: (usize, usize),
    pub trees: (usize, usize),
}

fn megabytes(bytes: usize) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn write_sizes(text: &mut String, sizes: &Sizes, plan: &Plan) {
    let files = |roles: &[Role]| {
        let files = plan.files.values().filter(|file| roles.contains(&file.role));
        files.fold((0, 0), |(count, bytes), file| (count + 1, bytes + file.bytes.len()))
    };
    _ = writeln!(text, "{:>10}  the runtime", megabytes(sizes.runtime));
    for ((count, bytes), one, many) in [
        (sizes.images, "image of the compiled program", "images of the compiled program, for different starts"),
        (files(&[Role::Code]), "source file", "source files"),
        (sizes.trees, "of them already parsed", "of them already parsed"),
        (files(&[Role::Data, Role::Named]), "data file", "data files"),
        (files(&[Role::Object]), "C extension or library", "C extensions and libraries"),
    ] {
        if count > 0 {
            _ = writeln!(text, "{:>10}  {}", megabytes(bytes), counted(count, one, many));
        }
    }
}

fn write_inputs(text: &mut String, plan: &Plan, compilation: &Report) {
    let is_packed = |name: &str| name.strip_prefix("the file ").is_some_and(|path| plan.has(Path::new(path)));
    let inputs: Vec<_> = compilation.all(Kind::Input).filter(|input| !is_packed(&input.text(0))).collect();
    let obstacle = compilation.all(Kind::Obstacle).next();
    if !inputs.is_empty() {
        text.push_str(match obstacle {
            Some(_) => "The compile phase has these inputs:\n",
            None => {
                "The compile phase has these inputs. A run in which one compares or tests otherwise compiles again:\n"
            }
        });
    }
    for group in inputs.chunk_by(|one, next| one.fields[1] == next.fields[1] && one.fields[2] == next.fields[2]) {
        let names: Vec<_> = group.iter().map(|input| input.text(0)).collect();
        let verdict = if obstacle.is_some() { String::new() } else { format!("{:>10}", group[0].text(2)) };
        _ = writeln!(text, "{verdict}  {}, read at {}", names.join(", "), group[0].text(1));
    }
    if let Some(obstacle) = obstacle {
        _ = writeln!(
            text,
            "An image can never be used, because {}. Each run compiles the program again.",
            obstacle.text(0)
        );
    }
}

fn write_unresolved(text: &mut String, unresolved: &[Unresolved]) {
    let mut own = BTreeMap::<_, BTreeSet<_>>::new();
    for it in unresolved.iter().filter(|it| it.is_own) {
        own.entry((&it.file, &it.name)).or_default().insert(it.line);
    }
    if !own.is_empty() {
        text.push_str("These requires are not resolved. --trace or --include packs what they load:\n");
    }
    for ((file, name), lines) in own {
        let what =
            name.as_ref().map_or("a name that is worked out".into(), |it| format!("{it}, which is not in @INC,"));
        let lines: Vec<_> = lines.iter().map(|line| format!("line {line}")).collect();
        _ = writeln!(text, "  {what} at {} {}", file.display(), lines.join(", "));
    }
    let others = || unresolved.iter().filter(|it| !it.is_own);
    let absent: BTreeSet<_> = others().filter_map(|it| it.name.clone()).collect();
    let computing: BTreeSet<_> =
        others().filter(|it| it.name.is_none()).map(|it| it.file.display().to_string()).collect();
    for (heading, names) in
        [("may require these, which are not in @INC", absent), ("work out what to require in", computing)]
    {
        if !names.is_empty() {
            _ = writeln!(text, "Installed modules {heading}: {}", Vec::from_iter(names).join(" "));
        }
    }
}

pub fn write(request: &Request, sizes: &Sizes, plan: &Plan, compilation: &Report, traces: &[Report]) -> String {
    let mut text = String::new();
    for note in compilation.all(Kind::Note) {
        _ = writeln!(text, "Note: {}", note.text(0));
    }
    for (trace, arguments) in traces.iter().zip(&request.traces).filter(|(trace, _)| trace.status != 0) {
        _ = writeln!(
            text,
            "Note: the run for --trace '{}' ended with status {}",
            String::from_utf8_lossy(arguments),
            trace.status
        );
    }
    _ = writeln!(text, "Wrote {}, {}:", request.output.display(), megabytes(sizes.whole));
    write_sizes(&mut text, sizes, plan);
    write_inputs(&mut text, plan, compilation);
    write_unresolved(&mut text, &plan.unresolved);
    text
}
