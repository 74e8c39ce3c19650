//! Whatever has been typed so far, every question gets an answer within the text.

use keshi_check::Options;
use keshi_check::editor::Workspace;
use std::path::{Path, PathBuf};

const KEYS: [&str; 24] = [
    "{", "}", "(", ")", "[", "'", "\"", ";", "$", "@", "->", "::", "<<E", "sub ", "my ", "use ", "\n", "\r", "/", "é",
    "\0", "=pod\n", "#", "&",
];

/// `HALF_TYPED_ROUNDS` asks for a longer run, and `HALF_TYPED_SOURCES` names another directory.
#[test]
fn no_edit_causes_a_panic() {
    let rounds = std::env::var("HALF_TYPED_ROUNDS").map_or(600, |count| count.parse().unwrap());
    let root = std::env::var_os("HALF_TYPED_SOURCES")
        .map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests"), PathBuf::from);
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let sources: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|it| it == "pl" || it == "pm" || it == "t")).collect();
    let run = move || (0..rounds).for_each(|seed| edit_and_ask(&sources, seed));
    std::thread::Builder::new().stack_size(keshi_check::STACK_SIZE).spawn(run).unwrap().join().unwrap();
}

fn edit_and_ask(sources: &[PathBuf], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let source = random.choice(sources).unwrap();
    let (mut text, mut cursor) = (std::fs::read(source).unwrap(), 0);
    text.truncate(8000);
    for _ in 0..random.usize(1..4) {
        cursor = random.usize(..=text.len());
        let end = text.len().min(cursor + random.choice([0, 0, 1, 5, 40, 9000]).unwrap());
        let key = random.choice(KEYS).unwrap();
        text.splice(cursor..end, key.bytes());
        cursor += key.len();
    }
    println!("seed {seed}, from {}", source.display());

    let (mut workspace, path) = (Workspace::new(Options::default()), Path::new("untitled:typed"));
    workspace.set_text(path, text);
    let length = workspace.file(path).unwrap().text.len() as u32;
    let mut spans: Vec<_> = workspace.check(path).findings.iter().map(|finding| finding.place.span).collect();
    spans.extend(workspace.symbols_in(path).iter().map(|symbol| symbol.name_span));
    for offset in [length.min(cursor as u32), random.u32(..=length), random.u32(..=length)] {
        workspace.signature(path, offset);
        spans.push(workspace.completions(path, offset).0);
        spans.extend(workspace.hover(path, offset).map(|hover| hover.0));
        spans.extend(
            workspace.definitions(path, offset).iter().filter(|it| it.file.path == path).map(|place| place.span),
        );
        spans.extend(workspace.references(path, offset, true, &mut || false).iter().flatten().map(|place| place.span));
        spans.extend(
            workspace.rename(path, offset, "other", &mut || false).iter().flat_map(|it| &it.0).map(|place| place.span),
        );
    }
    assert!(spans.iter().all(|span| span.start <= span.end && span.end <= length), "{spans:?} in {length} bytes");
}
