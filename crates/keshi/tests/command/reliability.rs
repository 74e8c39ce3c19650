//! What `docs/reliability.md` promises about limits, leaks and faults of the system.

/// Runs shell commands in an empty directory, with `keshi` as a function, and gives all that they print.
fn shell(script: &str) -> String {
    let (scratch, mut command) = (tempfile::tempdir().unwrap(), crate::command("bash"));
    let script = format!("keshi() {{ timeout 120 \"$0\" \"$@\"; }}; exec 2>&1; {script}");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_keshi")]).current_dir(&scratch).env("KESHI_PERL_LIB", "");
    String::from_utf8_lossy(&command.output().unwrap().stdout).into_owned()
}

#[test]
fn past_a_limit_the_program_dies_with_a_message() {
    const NESTED: &str = "Code is nested more than 120000 levels deep";
    for (program, message) in [
        ("my $text = q(x) x 2**62", "Out of memory in perl:repeat"),
        ("my $text = sprintf q(%*s), 2**33, 1", "Out of memory in perl:util"),
        ("my $text = pack q(x9999999999999)", "Out of memory in perl:util"),
        ("vec(my $text, 2**50, 8) = 1", "Out of memory during vec"),
        ("my @items; $items[2**60] = 1", "Out of memory during array extend"),
        ("my @items = 1 .. 2**40", "Out of memory during list extend"),
        ("open my $zeros, q(<), q(/dev/zero); read $zeros, my $text, 2**31", "Out of memory!"),
        ("sub deeper { deeper(); 1 } deeper()", "Out of memory in deep recursion"),
        ("eval qq(\\x28) x 1e6; die $@", NESTED),
        ("eval join q(+), (q($x)) x 1e6; die $@", NESTED),
        ("eval q($x) . q(->[0]) x 1e6; die $@", NESTED),
        ("my $pattern = qq(\\x28) x 1e5; /$pattern/", "Too many nested open parens"),
        ("unpack qq(\\x28) x 1e5 . qq(\\x29) x 1e5", "Too deeply nested ()-groups"),
        ("my @items = unpack q(N/(a0)), pack q(N), 2**32 - 1", "Out of memory for a group that does not advance"),
    ] {
        let output = shell(&format!("ulimit -v 2000000; keshi -e '{program}'"));
        assert!(output.starts_with(message), "{program}: {output:.200}");
    }
}

#[test]
fn deep_structures_are_freed() {
    let program = "my ($list, $chain); for (1 .. 1e6) { my $next = $chain; ($list, $chain) = ([$list], sub {$next}) }
        undef $_ for $list, $chain; print 1";
    assert_eq!(shell(&format!("ulimit -v 2000000; keshi -e '{program}'")), "1");
}

#[test]
fn faults_of_the_system_are_reported_as_perl_reports_them() {
    for (script, expected) in [
        ("keshi -e 'print 1' >/dev/full", "Unable to flush stdout: No space left on device\n"),
        ("keshi -e 'open F, q(>/dev/full); print F 1; close F or print $!'", "No space left on device"),
        (
            "keshi -e '{ open my $f, q(>/dev/full); print $f 1 } print 2'",
            "Warning: unable to close filehandle $f properly: No space left on device at -e line 1.\n2",
        ),
        ("keshi -e 'pipe R, W; close R; syswrite W, 1; print 2'; echo $?", "141\n"),
        ("keshi -e 'pipe R, W; close R; $SIG{PIPE} = q(IGNORE); syswrite W, 1 or print $!'", "Broken pipe"),
        (
            "keshi -MTime::HiRes=alarm -e 'pipe R, W; $SIG{ALRM} = sub {}; alarm 0.1, 0.1; sysread R, $_, 1 or print $!'",
            "Interrupted system call",
        ),
        ("ulimit -n 12; keshi -e '1 while open $f[@f], q(</dev/null); print $!'", "Too many open files"),
        // The superuser has no limit on processes.
        (
            "(ulimit -u 1; exec \"$0\" -e '$> = $< = 65534; defined fork or print $!')",
            "Resource temporarily unavailable",
        ),
    ] {
        assert_eq!(shell(script), expected, "{script}");
    }
}

#[test]
fn editing_in_place_never_loses_the_original() {
    for edit in ["keshi -i -pe '$| = 1; print; kill 9, $$'", "keshi -i -pe die", "ulimit -f 1; keshi -i -pe s/1/x/"] {
        let output =
            shell(&format!("seq 5000 >file; (trap '' XFSZ; {edit} file) &>/dev/null; seq 5000 | cmp - file; ls"));
        assert_eq!(output, "file\n", "{edit}");
    }
}

#[test]
fn modules_come_from_the_current_directory_only_on_request() {
    let attempt = "-e 'print eval { require Here } // 0'";
    let script =
        format!("echo 1 >Here.pm; keshi {attempt}; export KESHI_PERL_LIB=.; keshi {attempt}; keshi -T {attempt}");
    assert_eq!(shell(&script), "010");
}

#[test]
#[cfg(all(feature = "jit", target_arch = "x86_64"))]
fn the_interpreter_carries_on_where_executable_memory_is_denied() {
    // `prctl(PR_SET_MDWE, PR_MDWE_REFUSE_EXEC_GAIN)`. A kernel before 6.3 refuses that, and the JIT runs as usual.
    let program = "syscall 157, 65, 1, 0, 0, 0; my $sum = 0; $sum += $_ for 1 .. 1e6; print $sum";
    assert_eq!(shell(&format!("keshi -e '{program}'")), "500000500000");
}

#[test]
#[cfg(debug_assertions)]
fn memory_reaches_a_level() {
    let output = crate::keshi().arg(crate::root().join("tests/leaks.pl")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
#[cfg(debug_assertions)]
fn the_walk_of_the_heap_finds_what_each_holder_keeps() {
    let output = crate::keshi().arg(crate::root().join("tests/holders.pl")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn changing_what_an_operation_is_using_is_safe() {
    for tier in ["--jit=off", "--jit=always", "--jit=stress"] {
        let output = crate::keshi().arg(tier).arg(crate::root().join("tests/changed_in_use.pl")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "175 runs\n", "{tier}: {}", output.status);
    }
}

#[test]
#[ignore = "needs threads.pm from an installed Perl library"]
fn threads_keep_their_promises_at_scale() {
    let modules = "-Mthreads -Mthreads::shared -MPOSIX=_exit";
    for (limit, program, expected) in [
        // They all meet, so they all run at once.
        (
            "unlimited",
            "my $n :shared = 0; $_->join for map async { lock $n; cond_broadcast $n if ++$n == 500; cond_wait $n until $n == 500 }, 1 .. 500; print $n",
            "500",
        ),
        (
            "unlimited",
            "my $d; $d = [$d] for 1 .. 1e6; sub depth { $_[0] ? 1 + depth($_[0][0]) : 0 } print async { depth($d) }->join",
            "1000000",
        ),
        (
            "unlimited",
            "my $d :shared; $d = do { my @link :shared = $d; \\@link } for 1 .. 3e5; undef $d; print q(freed)",
            "freed",
        ),
        (
            "1000000",
            "no warnings; my $stop :shared; { lock $stop; 1 while threads->create(sub { lock $stop }) } $_->join for threads->list; print q(refused)",
            "refused",
        ),
        // Each child needs the locks that the busy threads keep taking.
        (
            "unlimited",
            "my $on :shared = 1; async { @made = map [localtime], 1 .. 50 while $on } for 1, 2; for (1 .. 50) { $ENV{$_} = 1; fork or $ENV{A} = 1, @made = map([], 1 .. 5000), _exit 0; wait } $on = 0; $_->join for threads->list; print q(done)",
            "done",
        ),
    ] {
        let script = format!("unset KESHI_PERL_LIB; ulimit -v {limit}; keshi {modules} -e '{program}'");
        assert_eq!(shell(&script), expected, "{program}");
    }
}

#[test]
#[cfg(debug_assertions)]
#[ignore = "needs threads.pm from an installed Perl library"]
fn a_thread_that_has_been_joined_leaves_nothing_behind() {
    let work = "my $sum; $sum += /(\\d)/ for 1 .. 3000; eval q(sub own { 1 }); $kept = shared_clone { a => [1] }; bless [$sum]";
    let program = format!(
        "my $kept :shared; sub blocks {{ async {{ {work} }}->join for 1 .. 50; Internals::live_blocks() }} \
         blocks(); my $before = blocks(); print blocks() - $before < 25 ? q(level) : q(growing)"
    );
    assert_eq!(shell(&format!("unset KESHI_PERL_LIB; keshi -Mthreads -Mthreads::shared -e '{program}'")), "level");
}
