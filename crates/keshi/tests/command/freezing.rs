//! `--compile`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

struct Project(PathBuf);

impl Project {
    fn new(name: &str, files: &[(&str, &str)]) -> Project {
        let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("frozen {name} é"));
        _ = fs::remove_dir_all(&root);
        for (path, text) in files {
            let path = root.join("source").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Project(root)
    }

    fn freeze(&self, arguments: &[&str]) -> Output {
        let mut command = crate::keshi();
        command.current_dir(self.0.join("source")).env("KESHI_PERL_LIB", "").env("SECRET", "the builder's own 8731");
        command.args(["--compile", "-o", "../app"]).args(arguments).output().unwrap()
    }

    /// Freezes the program, and takes its source away.
    fn ship(&self, arguments: &[&str]) -> Command {
        let output = self.freeze(arguments);
        assert!(output.status.success(), "{}", text(&output.stderr));
        fs::remove_dir_all(self.0.join("source")).unwrap();
        let mut command = Command::new(self.0.join("app"));
        command.current_dir(&self.0).env_clear();
        command
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[test]
fn the_heap_survives_and_the_run_starts_at_init() {
    let program = r#"
        use Scalar::Util 'weaken';
        package Counter { sub TIESCALAR { bless [0] } sub FETCH { ++$_[0][0] } sub DESTROY { print "gone\n" } }
        my (%big, $next, $ring, $pattern, $tied, $out);
        BEGIN {
            print "compiling\n";
            %big = map { ("key$_" => $_) } 1 .. 100;
            my $count = 10;
            $next = sub { $count++ };
            weaken($ring->{self} = $ring = {});
            "a1" =~ ($pattern = qr/(\d+)/);
            tie $tied, 'Counter';
            open $out, '>&', STDOUT;
            $SIG{USR1} = sub { print "signal\n" };
        }
        INIT { print "${^GLOBAL_PHASE}\n" }
        $big{new} = $big{key7} + $big{"key" . 99};
        my $sum = 0;
        $sum += $_ for 1 .. 100_000;
        kill USR1 => $$;
        print join(' ', $big{new}, $big{key50}, $next->(), $ring->{self} == $ring, "b22" =~ $pattern, $tied, eval '$sum'), "\n", <DATA>;
        close STDOUT;
        print $out "copy\n";
        close $out;
        die "end";
__DATA__
data
"#;
    let project = Project::new("heap", &[("app.pl", program)]);
    let output = project.ship(&["app.pl"]).output().unwrap();
    assert_eq!(text(&output.stdout), "compiling\nINIT\nsignal\n106 50 10 1 22 1 5000050000\ndata\ncopy\n");
    assert_eq!(text(&output.stderr), "end at app.pl line 25, <DATA> line 1.\n");
}

#[test]
fn each_run_has_its_own_arguments_environment_and_seed() {
    let program =
        r#"BEGIN { rand; $copy = $ENV{SECRET} } print "@ARGV|$ENV{SECRET}|$ENV{OWN}|", $0 =~ /app$/, "|", rand"#;
    let project = Project::new("fresh", &[("app.pl", program)]);
    let mut command = project.ship(&["app.pl", "unused"]);
    let [first, second] = [(); 2].map(|()| text(&command.env("OWN", "mine").output().unwrap().stdout));
    assert!(first.starts_with("||mine|1|0.") && first != second, "{first} {second}");
    assert!(text(&command.args(["--help", "-v"]).output().unwrap().stdout).starts_with("--help -v|"));
    assert!(!text(&fs::read(project.0.join("app")).unwrap()).contains("own 8731"));
}

#[test]
fn modules_and_data_are_packed() {
    let program = r#"
        require Literal;
        for my $name ('Plugin::One', 'Left::Out') { eval "require $name" or print $@ }
        open my $file, '<', Literal::share() . '/note.txt' or die $!;
        opendir my $directory, Literal::share() or die $!;
        print -s Literal::share() . '/note.txt', <$file>, grep /txt/, readdir $directory;
    "#;
    let files = [
        ("app.pl", program),
        ("lib/Literal.pm", "package Literal; use Deeper; sub share { __FILE__ =~ s/Literal.pm/share/r } 1"),
        ("lib/Deeper.pm", "print qq{deeper\n}"),
        ("lib/Plugin/One.pm", "print qq{one\n}"),
        ("lib/Left/Out.pm", "1"),
        ("lib/share/note.txt", "note\n"),
    ];
    let project = Project::new("packing", &files);
    let output = project.ship(&["-Ilib", "--include", "Plugin::*", "--include-file", "lib/share", "app.pl"]).output();
    let output = text(&output.unwrap().stdout);
    assert!(output.starts_with("deeper\none\nCan't locate Left/Out.pm in @INC (you may need to"), "{output}");
    assert!(output.contains("--include Left::Out") && output.ends_with(".\n5note\nnote.txt"), "{output}");
}

#[test]
fn a_failed_build_says_why_and_leaves_the_old_file() {
    let files = [("open.pl", "my $log;\nBEGIN { open $log, '<', 'open.pl' }"), ("broken.pl", "if ("), ("fine.pl", "1")];
    let project = Project::new("refusals", &files);
    fs::write(project.0.join("app"), "old").unwrap();
    for (arguments, reason) in [
        (&["--bake", "open.pl"][..], "the handle $log, opened at open.pl line 2, is still open"),
        (&["broken.pl"], "syntax error at broken.pl line 1"),
        (&["--include", "No::Such::*", "fine.pl"], "No module in @INC matches --include No::Such::*"),
        (&["--trace", "'open", "fine.pl"], "Can't split the arguments of --trace 'open"),
        (&["--include-file", "absent", "fine.pl"], "Can't pack absent"),
        (&["-o", "./fine.pl", "fine.pl"], "it is the program's source"),
    ] {
        let output = project.freeze(arguments);
        assert!(!output.status.success() && text(&output.stderr).contains(reason), "{}", text(&output.stderr));
    }
    assert_eq!(fs::read(project.0.join("app")).unwrap(), b"old");
}

#[test]
fn an_executable_that_was_cut_short_says_so() {
    let project = Project::new("cut", &[("app.pl", "print 1")]);
    let mut command = project.ship(&["app.pl"]);
    let (path, whole) = (project.0.join("app"), fs::metadata(project.0.join("app")).unwrap().len());
    for lost in [3, 70_000] {
        // A descriptor for writing here could leak into another test's child, and make the file busy.
        let cut = crate::keshi()
            .args(["-e", "truncate shift, shift or die"])
            .arg(&path)
            .arg((whole - lost).to_string())
            .status();
        assert!(cut.unwrap().success());
        assert!(text(&command.output().unwrap().stderr).ends_with("has been cut short; copy it again.\n"));
    }
}

/// Each row is a compile phase that leaves something in `$x`, and whether its image serves a run that has other inputs.
const PHASES: [(&str, bool); 34] = [
    ("$x = $ENV{SECRET}", true),
    ("$x = [{ key => \"<$ENV{SECRET}>\" }]; $x = $x->[0]{key}", true),
    ("my $kept = uc $ENV{SECRET}; *f = sub { $kept }; INIT { $x = f() }", true),
    ("$x = $ENV{UNSET} ? 'set' : 'unset'", true),
    ("$x = $ENV{OWN} ? 'set' : 'unset'", false),
    ("$x = exists $ENV{OWN}", false),
    ("$x = $ENV{SECRET} eq 'other' ? 'yes' : 'no'", false),
    ("($x) = $ENV{SECRET} =~ /^(\\w)/", true),
    ("$ENV{SECRET} =~ /(h)/; $x = \"$`|$1|$'\"", false),
    ("($x = $ENV{SECRET}) =~ s/e/E/g", true),
    ("$x = length($ENV{SECRET}) * 2", true),
    ("$x = join '|', split //, $ENV{SECRET}", false),
    ("$x = join '|', sort keys %ENV", false),
    ("my %seen = ($ENV{SECRET} => 1); ($x) = keys %seen", false),
    ("my %seen; $seen{$ENV{SECRET}}++; INIT { ($x) = keys %seen }", false),
    ("$x = eval \"q($ENV{SECRET})\"", false),
    ("$ENV{NEW} = \"$ENV{SECRET}!\"; INIT { $x = $ENV{NEW} }", true),
    ("$ENV{SECRET} .= '!'; $x = $ENV{OWN} ? $ENV{SECRET} : ''", false),
    ("delete $ENV{SECRET}; INIT { $x = $ENV{SECRET} }", true),
    ("local $ENV{SECRET} = 1; INIT { $x = $ENV{SECRET} }", true),
    ("$x = \"@ARGV\"", false),
    ("$x = shift @ARGV; INIT { $x .= \"|@ARGV\" }", false),
    ("$pid = $$; INIT { $x = $pid == $$ }", true),
    ("$then = time; INIT { $x = $then >= $^T }", true),
    ("require Cwd; $x = Cwd::getcwd()", true),
    ("chdir '/'; require Cwd; INIT { $x = Cwd::getcwd() }", true),
    ("chdir '..'; require Cwd; $x = $ENV{OWN} ? Cwd::getcwd() : ''", false),
    ("umask 0123; INIT { $x = umask }", true),
    ("$x = -e 'note' ? 'there' : 'absent'", false),
    ("open my $file, '<', 'note' or return; $x = <$file>", false),
    ("opendir my $here, '.'; $x = grep /note/, readdir $here", false),
    ("$x = `/bin/echo \\$SECRET`", false),
    ("print 'out '; warn \"err\\n\"; $| = 1", true),
    ("$x = localtime 0", true),
];

#[test]
fn a_run_gets_what_its_own_compile_phase_would_give() {
    for (phase, keeps_image) in PHASES {
        let project =
            Project::new("phases", &[("app.pl", &format!("BEGIN {{ {phase} }} print $x")), ("../note", "a note")]);
        let run = |mut command: Command, is_debugging: bool| {
            command.current_dir(&project.0).env_clear().env("SECRET", "other").env("OWN", "1").env("TZ", "XYZ-3");
            let output =
                command.envs(is_debugging.then_some(("KESHI_DEBUG", "1"))).args(["one", "two"]).output().unwrap();
            (text(&output.stdout), text(&output.stderr), output.status.code())
        };
        let mut source = crate::keshi();
        source.arg("source/app.pl");
        let expected = run(source, false);
        assert_eq!(run(project.ship(&["app.pl"]), false), expected, "{phase}");
        let report = run(Command::new(project.0.join("app")), true).1;
        assert!(!keeps_image || !report.contains("compiling app.pl"), "{phase}\n{report}");
        assert!(!text(&fs::read(project.0.join("app")).unwrap()).contains("own 8731"), "{phase}");
    }
}

#[test]
fn the_summary_names_inputs_obstacles_and_lost_requires() {
    let program = "use constant LOUD => !!$ENV{LOUD};\nBEGIN { system 'true' }\nrequire $ARGV[0];\nrequire Not::There";
    let summary = text(&Project::new("summary", &[("app.pl", program)]).freeze(&["app.pl"]).stderr);
    for line in [
        "$ENV{LOUD}, read at app.pl line 1",
        "An image can never be used, because it calls system at app.pl line 2.",
        "a name that is worked out at app.pl line 3",
        "Not/There.pm, which is not in @INC, at app.pl line 4",
    ] {
        assert!(summary.contains(line), "{summary}");
    }
}

#[test]
fn a_baked_program_keeps_what_it_read() {
    let program = "BEGIN { open my $file, '<', 'data' or die; $x = <$file> . $ENV{SECRET}; print 'once' } print $x";
    let files = [("app.pl", program), ("data", "data, ")];
    for (switches, expected) in
        [(&["--bake"][..], "data, the builder's own 8731"), (&["--include-file", "data"], "oncedata, other"), (&[], "")]
    {
        let project = Project::new("baked", &files);
        let output = project.ship(&[switches, &["app.pl"]].concat()).env("SECRET", "other").output().unwrap();
        assert_eq!((&*text(&output.stdout), output.status.success()), (expected, !expected.is_empty()));
    }
}

#[test]
fn a_program_reads_itself_and_starts_a_perl() {
    let program = r#"
        for my $name ($0, __FILE__) { open my $own, '<', $name or die $!; print grep /^=head1/, <$own> }
        print fileno(DATA) > 2, flock(DATA, 6), "\n";
        system $^X, '-MBeside', '-e', 'print Beside::answer(), @ARGV', "!\n";
        require Beside;

=head1 NAME

=cut

__DATA__
"#;
    let project = Project::new("self", &[("app.pl", program), ("lib/Beside.pm", "sub Beside::answer { 42 } 1")]);
    assert_eq!(
        text(&project.ship(&["-Ilib", "app.pl"]).output().unwrap().stdout),
        "=head1 NAME\n=head1 NAME\n11\n42!\n"
    );
}

#[test]
fn a_trace_packs_what_is_loaded_and_a_module_brings_its_data() {
    let reader =
        r#"package Reader; sub slurp { open my $file, '<', __FILE__ =~ s/\.pm/\/$_[0]/r or die $!; <$file> } 1"#;
    let files = [
        (
            "app.pl",
            "use lib 'lib'; use Reader; eval qq(require $_) or die $@ for @ARGV; print Reader::slurp('table.txt')",
        ),
        ("lib/Reader.pm", reader),
        ("lib/Reader/table.txt", "table"),
        ("lib/Jobs/One.pm", "print 'one '"),
        ("lib/Jobs/Two.pm", "print 'two '"),
        ("lib/Jobs/Three.pm", "print 'three '"),
    ];
    let project = Project::new("trace", &files);
    let mut command = project.ship(&["--trace", "Jobs::One", "--trace", "'Jobs::Two'", "app.pl"]);
    assert_eq!(text(&command.args(["Jobs::Two", "Jobs::One"]).output().unwrap().stdout), "two one table");
    assert!(text(&command.arg("Jobs::Three").output().unwrap().stderr).contains("--include Jobs::Three"));
}

#[test]
fn a_kept_tree_is_used_only_while_it_is_right() {
    let program = "eval 'sub Late::half ($) { 1 }' if @ARGV; require Late";
    let module =
        "package Late; use strict; BEGIN { print 'begin ' } BEGIN { *half = sub { 0 + @_ } if !@ARGV } print half 4, 6";
    let project = Project::new("kept", &[("app.pl", program), ("lib/Late.pm", module)]);
    let mut command = project.ship(&["-Ilib", "app.pl"]);
    for (printed, report) in [("begin 2", "used the kept tree"), ("begin 16", "could not use the kept tree")] {
        let output = command.env("KESHI_DEBUG", "1").output().unwrap();
        assert!(text(&output.stdout) == printed && text(&output.stderr).contains(report), "{output:?}");
        command.arg("more");
    }
}
