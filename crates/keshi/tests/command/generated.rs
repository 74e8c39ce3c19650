//! A quick run of what `cargo xtask fuzz` does at length.

#[test]
fn generated_programs_print_the_same_in_every_tier() {
    let contest = xtask::fuzz::Contest { keshi: env!("CARGO_BIN_EXE_keshi").into(), perl: None };
    for seeds in [0..10, 50..100, 100..150] {
        if let Some(xtask::fuzz::Failure { seed, report, .. }) = contest.try_seeds(seeds).unwrap() {
            panic!("seed {seed}:\n{report}");
        }
    }
}
