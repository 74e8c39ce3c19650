//! The counts as an LCOV tracefile. See geninfo(1).

use crate::data::Kind;
use crate::merge::Source;
use std::collections::HashSet;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

pub fn render(sources: &[Source]) -> Vec<u8> {
    let mut file = Vec::new();
    for source in sources {
        file.extend(b"TN:\nSF:");
        // The format has no way to write a newline in a name.
        file.extend(source.path.as_os_str().as_bytes().iter().map(|&byte| if byte == b'\n' { b'?' } else { byte }));
        file.extend(format!("\n{}{}{}end_of_record\n", subs(source), branches(source), lines(source)).bytes());
    }
    file
}

fn subs(source: &Source) -> String {
    let (mut places, mut counts, mut names, mut hit) = (String::new(), String::new(), HashSet::new(), 0);
    for point in source.points.iter().filter(|point| point.kind == Kind::Sub) {
        let mut name =
            point.name.as_deref().unwrap_or_default().replace(|letter: char| letter == ',' || letter.is_control(), "_");
        // A name is what tells one from another.
        while !names.insert(name.clone()) {
            _ = write!(name, "[{}]", names.len() + 1);
        }
        _ = writeln!(places, "FN:{},{name}", source.line(point));
        _ = writeln!(counts, "FNDA:{},{name}", point.counts[1]);
        hit += usize::from(point.counts[1] > 0);
    }
    format!("{places}{counts}FNF:{}\nFNH:{hit}\n", names.len())
}

/// Conditions are branches too. The first of each pair is the true one.
fn branches(source: &Source) -> String {
    let (mut text, mut found, mut hit) = (String::new(), 0, 0);
    for (block, point) in source.points.iter().filter(|point| point.kind.is_test()).enumerate() {
        for (branch, count) in point.counts.iter().rev().enumerate() {
            let taken = if point.counts == [0, 0] { "-".into() } else { count.to_string() };
            _ = writeln!(text, "BRDA:{},{block},{branch},{taken}", source.line(point));
            (found, hit) = (found + 1, hit + usize::from(*count > 0));
        }
    }
    format!("{text}BRF:{found}\nBRH:{hit}\n")
}

fn lines(source: &Source) -> String {
    let counts = source.line_counts();
    let text: String = counts.iter().map(|(line, count)| format!("DA:{line},{count}\n")).collect();
    format!("{text}LF:{}\nLH:{}\n", counts.len(), counts.values().filter(|count| **count > 0).count())
}
