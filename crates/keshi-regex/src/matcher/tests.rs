//! All the ways to run a pattern must agree, on patterns made at random from a fixed seed.

use super::{Input, Matcher, Outcome, Quick, Search, Verdict};
use crate::{Flags, NoHost, Regex};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        choices.split(' ').nth(self.below(choices.split(' ').count())).unwrap()
    }

    fn pattern(&mut self, depth: u32) -> String {
        let branches = if self.below(3) == 0 { 2 + self.below(3) } else { 1 };
        let branch = |random: &mut Self| (0..random.below(4)).map(|_| random.item(depth)).collect::<String>();
        (0..branches).map(|_| branch(self)).collect::<Vec<_>>().join("|")
    }

    fn item(&mut self, depth: u32) -> String {
        let atom = match self.below(8) {
            0 => return self.pick(r"^ $ \b \B \z (?m:^) (?<=a) (?<=a.) \b{wb} (?<!ab|é) \G").into(),
            1 if self.below(4) == 0 => {
                let word = |random: &mut Self| (0..=random.below(3)).map(|_| random.pick("a a b c é")).collect();
                let words: Vec<String> = (0..14).map(|_| word(self)).collect();
                format!("{}{})", self.pick("( (?: (?i:"), words.join("|"))
            }
            1..=3 if depth > 0 => format!("{}{})", self.pick("( ( (?: (?: (?> (?= (?!"), self.pattern(depth - 1)),
            _ => self.pick(r"a a b (?:ab) (?:abc) é . \w \s [ab] [^a] [^bé] (?i:b) (?i:AB) \X").into(),
        };
        atom + self.pick("     * * + + ? ? *? +? ?? *+ {2} {0,2} {2,} {1,3}? {0,20}")
    }
}

type Groups = Option<(Vec<Option<std::ops::Range<usize>>>, usize)>;

fn groups(found: bool, captures: super::Captures<'_>) -> Groups {
    found.then(|| ((0..captures.offsets.len() / 2).map(|group| captures.get(group)).collect(), captures.last_closed))
}

fn remembering(regex: &Regex, input: &Input<'_>) -> Groups {
    let (mut matcher, mut sighting) = (Matcher::default(), Default::default());
    let attempt = regex.program(input.utf8).start.first(input, &mut sighting)?;
    let found =
        Search::new(&mut matcher, input, &mut NoHost, regex, attempt, sighting).follow_switches(Ok(Outcome::Heavy));
    groups(found.unwrap(), matcher.captures(regex))
}

#[test]
fn every_tier_finds_the_same_match() {
    let (mut random, mut quick_answers, mut compiled) = (Random(7), 0, 0);
    for round in 0..6000 {
        crate::use_machine_code(if round % 2 == 0 { 0 } else { u32::MAX });
        let source = random.pattern(3);
        let regex = Regex::new(source.as_bytes(), crate::text::UTF8, Flags::default(), &mut NoHost).unwrap();
        let utf8 = random.below(2) == 0;
        let quick = Quick::new(regex.program(utf8), regex.tree.group_count, &mut Default::default());
        for _ in 0..8 {
            let longest = [6, 30][random.below(2)];
            let subject: String =
                (0..random.below(longest)).map(|_| random.pick("a a a aaaaaaaa b b c é \n")).collect();
            let input = Input { min_end: random.below(2), ..Input::new(subject.as_bytes(), utf8) };
            let mut matcher = Matcher::default();
            let expected = matcher
                .search(&regex, &input, &mut NoHost)
                .unwrap()
                .then(|| groups(true, matcher.captures(&regex)))
                .flatten();
            assert_eq!(remembering(&regex, &input), expected, "remembering /{source}/ on {subject:?}");

            let mut offsets = Vec::new();
            let found = match quick.as_ref().map(|quick| quick.search(regex.program(utf8), &input, &mut offsets)) {
                Some(Verdict::Found(last_closed)) => groups(true, super::Captures { offsets: &offsets, last_closed }),
                Some(Verdict::NotFound) => None,
                _ => continue,
            };
            assert_eq!(found, expected, "quick /{source}/ on {subject:?}");
            quick_answers += 1;
        }
        compiled += usize::from(quick.is_some_and(|quick| quick.has_machine_code()));
    }
    assert!(compiled > 1000 || !keshi_asm::IS_SUPPORTED, "{compiled}");
    assert!(quick_answers > 10_000, "{quick_answers}");
}
