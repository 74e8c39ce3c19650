//! What the JIT makes of hot code, as `--debug` reports it. The cases and the generated programs check its results.

/// The report of each piece of code that was compiled, in order.
fn compiled(program: &str) -> Vec<String> {
    let output = crate::keshi().args(["--debug", "-e", program]).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log.lines().filter_map(|line| line.strip_prefix("keshi: JIT compiled ")).map(String::from).collect()
}

#[test]
fn usual_loops_need_no_handler() {
    let bodies = [
        "$sum += $i * 0.5",
        "$sum = ($sum * 33 ^ $i) & 0xFFFFFFFF",
        "$list[$i % 8] = $list[-1] + 1",
        "$hash{count}++; $hash{$i % 8} = 'text'",
        "$text .= chr(97 + $i % 26) if index($text, 'A') < 0",
        "$sum = List::Util::max($sum, $i)",
    ];
    for body in bodies {
        let program = format!(
            "use List::Util; my ($sum, $text, %hash) = (0, ''); my @list = 1 .. 8; for my $i (1 .. 5000) {{ {body} }}"
        );
        let reports = compiled(&program);
        assert!(reports.last().is_some_and(|last| last.ends_with("handlers: none")), "{body}: {reports:?}");
    }
}

#[test]
fn small_subs_and_methods_are_inlined() {
    let program = "sub twice { 2 * $_[0] } sub size { my $self = shift; $self->{size} }
        my ($object, $sum) = bless { size => 3 }; for my $i (1 .. 5000) { $sum += twice($i) + $object->size }";
    let reports = compiled(program);
    assert!(reports.iter().any(|it| it.starts_with("a loop") && it.contains("2 calls inlined")), "{reports:?}");
}

#[test]
fn cold_code_is_not_compiled() {
    assert_eq!(compiled("my $sum = 0; $sum += $_ for 1 .. 100"), [""; 0]);
}

#[test]
fn code_whose_types_keep_changing_settles() {
    let program = "no warnings; my @values = (1, 1.5, '2', 'x', undef, [], 2**63); my $sum;
        for my $i (1 .. 200_000) { $sum = $values[$i / 1000 % @values] + 1 }";
    assert!((2..12).contains(&compiled(program).len()));
}
