//! The page that marks, in each file's source, exactly what never ran and which tests went only one way.

use crate::data::Kind;
use crate::merge::{Point, Source};
use crate::table::{COLUMNS, shares};
use html_escape::encode_text;
use std::fmt::Write;

pub fn render(sources: &[Source], notes: &[String]) -> String {
    let mut page = format!(include_str!("head.html"), style = include_str!("style.css"));
    notes.iter().for_each(|note| _ = writeln!(page, "<p class=note>{}</p>", encode_text(note)));
    _ = writeln!(page, "<table><tr><th>file{}", COLUMNS.map(|(title, _)| format!("<th>{title}")).concat());
    for (index, one) in sources.chunks(1).enumerate() {
        _ = writeln!(page, "<tr><td><a href=#f{index}>{}</a>{}", encode_text(&one[0].name()), cells(one));
    }
    _ = writeln!(page, "<tr class=total><td>total{}</table>", cells(sources));
    for (index, source) in sources.iter().enumerate() {
        _ = writeln!(page, "<section id=f{index}><h2>{} <a href=#top>top</a></h2><pre>", encode_text(&source.name()));
        listing(&mut page, source);
        page += "</pre></section>\n";
    }
    page
}

fn cells(sources: &[Source]) -> String {
    shares(sources).map(|it| format!("<td>{} <small>{}/{}</small>", it.percentage(), it.seen, it.all)).concat()
}

/// A run of text, and the innermost point around it.
struct Piece<'a> {
    end: usize,
    point: Option<&'a Point>,
    /// The point ends here.
    is_last: bool,
}

/// Cuts the whole text at the ends of its points, but for the tests that went both ways or are in code that never ran.
fn pieces(source: &Source) -> Vec<Piece<'_>> {
    let (mut pieces, mut open) = (Vec::new(), Vec::<&Point>::new());
    for next in source.points.iter().map(Some).chain([None]) {
        let start = next.map_or(source.text.len(), |point| point.start);
        while let Some(point) = open.pop_if(|point| point.end <= start) {
            pieces.push(Piece { end: point.end, point: Some(point), is_last: true });
        }
        pieces.push(Piece { end: start, point: open.last().copied(), is_last: false });
        open.extend(next.filter(|point| !point.kind.is_test() || point.counts.contains(&0)));
    }
    pieces
}

/// The tags around the text of a point, and what is said after its end.
fn marks(point: Option<&Point>) -> (String, &'static str, String) {
    match point {
        Some(point) if point.counts == [0, 0] => ("<mark class=never>".into(), "</mark>", String::new()),
        Some(point) if point.kind.is_test() => {
            let words = if point.kind == Kind::Definedness { ["undefined", "defined"] } else { ["false", "true"] };
            let (only, count) =
                if point.counts[0] > 0 { (words[0], point.counts[0]) } else { (words[1], point.counts[1]) };
            let subject = if point.kind == Kind::Branch { "branch " } else { "" };
            (
                format!("<mark class=partly title='{only}: {count}'>"),
                "</mark>",
                format!("<i data-note='{subject}always {only}'></i>"),
            )
        }
        _ => Default::default(),
    }
}

fn listing(page: &mut String, source: &Source) {
    let (counts, mut position, mut line) = (source.line_counts(), 0, 0);
    let mut is_at_line_start = true;
    for Piece { end, point, is_last } in pieces(source) {
        let (opening, closing, note) = marks(point);
        for part in source.text[position..end.max(position)].split_inclusive(|&byte| byte == b'\n') {
            let (text, mut indent) = (String::from_utf8_lossy(part), 0);
            let shown = text.trim_end_matches(['\n', '\r']);
            if is_at_line_start {
                line += 1;
                indent = shown.len() - shown.trim_ascii_start().len();
                let count = counts.get(&line).map(u64::to_string).unwrap_or_default();
                _ = write!(page, "<b data-line={line} data-count='{count}'></b>{}", &shown[..indent]);
            }
            if indent < shown.len() {
                _ = write!(page, "{opening}{}{closing}", encode_text(&shown[indent..]));
            }
            is_at_line_start = part.ends_with(b"\n");
            page.extend(is_at_line_start.then_some('\n'));
        }
        position = end.max(position);
        if is_last {
            *page += &note;
        }
    }
}
