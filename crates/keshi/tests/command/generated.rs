//! A quick run of what `cargo xtask fuzz` does at length.

#[test]
fn generated_programs_print_the_same_in_every_tier() {
    let contest = xtask::fuzz::Contest { keshi: env!("CARGO_BIN_EXE_keshi").into(), perl: None };
    for seed in 0..40 {
        if let Some((_, report)) = contest.try_seed(seed).unwrap() {
            panic!("seed {seed}:\n{report}");
        }
    }
}
