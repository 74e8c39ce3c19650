//! The summary, and its form for a terminal.

use crate::data::Kind;
use crate::merge::Source;

pub const COLUMNS: [(&str, &[Kind]); 4] = [
    ("statements", &[Kind::Statement]),
    ("branches", &[Kind::Branch]),
    ("conditions", &[Kind::Condition, Kind::Definedness]),
    ("subs", &[Kind::Sub]),
];

/// A number of outcomes, and how many of them have happened.
#[derive(Clone, Copy)]
pub struct Share {
    pub seen: usize,
    pub all: usize,
}

impl Share {
    /// It is rounded down, so that 100% means all.
    pub fn percentage(self) -> String {
        (1000 * self.seen).checked_div(self.all).map_or("-".into(), |share| format!("{}.{}%", share / 10, share % 10))
    }
}

/// One for each of the [`COLUMNS`].
pub fn shares(sources: &[Source]) -> [Share; 4] {
    COLUMNS.map(|(_, kinds)| {
        let points = sources.iter().flat_map(|source| &source.points).filter(|point| kinds.contains(&point.kind));
        let outcomes = points.flat_map(|point| point.outcomes());
        Share { seen: outcomes.clone().filter(|count| **count > 0).count(), all: outcomes.count() }
    })
}

pub fn render(sources: &[Source]) -> String {
    let row = |cells: [String; 4], name: &str| cells.map(|cell| format!("{cell:>10}  ")).concat() + name + "\n";
    let files = sources.chunks(1).map(|one| row(shares(one).map(Share::percentage), &one[0].name()));
    row(COLUMNS.map(|(title, _)| title.into()), "file")
        + &files.collect::<String>()
        + &row(shares(sources).map(Share::percentage), "total")
}
