//! Decides whether a benchmark is listed.
//!
//! Noise only ever adds time. So the best time of each interpreter stands, and a suspect is measured again, for longer
//! and in a process of its own, until it is cleared or the rounds are over.

use super::measure::{Interpreter, Timings};
use super::table::Benchmark;
use anyhow::Result;

/// The seconds for one size in each round.
const ROUNDS: [f64; 4] = [0.003, 0.015, 0.04, 0.08];
/// Two equal times differ by up to this much.
const SLOWER: f64 = 1.05;
/// Perl's time may have been the noisy one, so the first round suspects more.
const NEARLY_SLOWER: f64 = 0.85;
/// After two rounds, this is not noise.
const PLAINLY_SLOWER: f64 = 2.0;
/// A lower cost for each call also makes the ratio rise with the size, but then it levels off. So growth is judged
/// between the large size and one this many times larger.
const STRETCH: u64 = 8;
/// By how much the ratio must rise from one size to the next.
const GROWS: f64 = 2.5;
/// A ratio that rises by this much, and to this much, needs no third size, which would be slow to measure.
const PLAINLY_GROWS: f64 = 10.0;

#[derive(Default)]
pub struct Verdict {
    /// The best nanoseconds of perl and of Keshi, for each size.
    times: Vec<(u64, [f64; 2])>,
    /// A failure, or a different result.
    fault: Option<String>,
    grows: bool,
}

/// `pair` is perl and Keshi.
pub fn judge(pair: &[Interpreter; 2], head: &str, benchmarks: &[&Benchmark]) -> Result<Vec<Verdict>> {
    let measure = |benchmarks: &[&Benchmark], seconds| -> Result<Vec<_>> {
        let perl = pair[0].measure(head, benchmarks, seconds)?;
        Ok(perl.into_iter().zip(pair[1].measure(head, benchmarks, seconds)?).collect())
    };
    let mut verdicts = Vec::new();
    for (&benchmark, first) in benchmarks.iter().zip(measure(benchmarks, ROUNDS[0])?) {
        let mut verdict = Verdict::default();
        verdict.record(&benchmark.sizes, first);
        for (round, seconds) in ROUNDS.into_iter().enumerate().skip(1) {
            let is_in_doubt = match round {
                1 => verdict.fault.is_some() || verdict.worst() > NEARLY_SLOWER,
                _ => verdict.fault.is_none() && !benchmark.waits && (SLOWER..PLAINLY_SLOWER).contains(&verdict.worst()),
            };
            if is_in_doubt {
                verdict.record(&benchmark.sizes, measure(&[benchmark], seconds)?.remove(0));
            }
        }
        verdict.grows = verdict.rise() > PLAINLY_GROWS && verdict.worst() > PLAINLY_GROWS;
        if let [_, large] = benchmark.sizes[..]
            && verdict.fault.is_none()
            && !verdict.grows
            && verdict.rise() > GROWS
        {
            let stretched = Benchmark { sizes: vec![large, large * STRETCH], varies: true, ..benchmark.clone() };
            for seconds in &ROUNDS[..2] {
                let timings = measure(&[&stretched], *seconds)?.remove(0);
                // What perl cannot do at this size says nothing of growth.
                let is_possible = timings.0.iter().all(Result::is_ok);
                if is_possible {
                    verdict.record(&stretched.sizes, timings);
                }
                verdict.grows = is_possible && verdict.fault.is_none() && verdict.rise() > GROWS;
                if !verdict.grows {
                    break;
                }
            }
            if !verdict.grows {
                verdict.times.truncate(2);
            }
        }
        verdicts.push(verdict);
    }
    Ok(verdicts)
}

fn difference(perl: &[u8], keshi: &[u8]) -> String {
    let start = perl.iter().zip(keshi).take_while(|(one, other)| one == other).count().saturating_sub(20);
    let [perl, keshi] = [perl, keshi].map(|text| text[start..text.len().min(start + 60)].trim_ascii().escape_ascii());
    format!("from byte {start}, perl gives {perl} and Keshi {keshi}")
}

fn duration(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e4 => format!("{nanoseconds:.0}ns"),
        ..1e7 => format!("{:.0}us", nanoseconds / 1e3),
        _ => format!("{:.0}ms", nanoseconds / 1e6),
    }
}

impl Verdict {
    fn record(&mut self, sizes: &[u64], (perl, keshi): (Timings, Timings)) {
        self.fault = None;
        for ((&size, perl), keshi) in sizes.iter().zip(perl).zip(keshi) {
            let fault = match (perl, keshi) {
                (Err(error), _) => format!("perl fails: {error}"),
                (_, Err(error)) => format!("Keshi fails: {error}"),
                (Ok(perl), Ok(keshi)) => {
                    let times = [perl.nanoseconds, keshi.nanoseconds];
                    match self.times.iter_mut().find(|known| known.0 == size) {
                        Some((_, best)) => *best = [best[0].min(times[0]), best[1].min(times[1])],
                        None => self.times.push((size, times)),
                    }
                    if perl.result == keshi.result {
                        continue;
                    }
                    difference(&perl.result, &keshi.result)
                }
            };
            self.fault.get_or_insert(format!("at n={size}, {fault}"));
        }
        self.times.sort_by_key(|known| known.0);
    }

    /// Keshi's time over perl's, for each size.
    fn ratios(&self) -> Vec<f64> {
        self.times.iter().map(|(_, [perl, keshi])| keshi / perl).collect()
    }

    pub fn worst(&self) -> f64 {
        self.ratios().into_iter().fold(0.0, f64::max)
    }

    /// How the ratio changes between the two largest sizes.
    fn rise(&self) -> f64 {
        if let [.., before, after] = self.ratios()[..] { after / before } else { 1.0 }
    }

    pub fn kind(&self, benchmark: &Benchmark) -> Kind {
        match self.worst() > SLOWER {
            _ if self.fault.is_some() => Kind::Fails,
            _ if self.grows => Kind::Grows,
            true if benchmark.waits => Kind::Waits,
            true => Kind::Slower,
            false => Kind::Fine,
        }
    }

    pub fn details(&self) -> String {
        let size = |(size, [perl, keshi]): &(u64, [f64; 2])| {
            let size = if self.times.len() > 1 { format!("n={size} ") } else { String::new() };
            format!("{size}{:.2}x ({} / {})", keshi / perl, duration(*keshi), duration(*perl))
        };
        self.fault.clone().unwrap_or_else(|| self.times.iter().map(size).collect::<Vec<_>>().join("  "))
    }
}

/// In the order of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Fails,
    Grows,
    Slower,
    Waits,
    Fine,
}

#[test]
fn the_best_times_stand_and_results_must_agree() {
    let one = |nanoseconds, result: &str| vec![Ok(super::measure::Timing { nanoseconds, result: result.into() })];
    let (mut verdict, benchmark) = (Verdict::default(), Benchmark::default());
    verdict.record(&[10], (one(100.0, "a"), one(300.0, "a")));
    assert_eq!(verdict.kind(&benchmark), Kind::Slower);
    assert_eq!(verdict.kind(&Benchmark { waits: true, ..Benchmark::default() }), Kind::Waits);
    verdict.record(&[10], (one(500.0, "a"), one(50.0, "a")));
    assert_eq!((verdict.kind(&benchmark), verdict.worst()), (Kind::Fine, 0.5));
    verdict.record(&[10], (one(100.0, "a"), one(50.0, "b")));
    assert_eq!(verdict.kind(&benchmark), Kind::Fails);
}
