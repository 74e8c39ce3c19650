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
    assert_eq!(text(&output.stdout), "INIT\nsignal\n106 50 10 1 22 1 5000050000\ndata\ncopy\n");
    assert_eq!(text(&output.stderr), "end at app.pl line 25, <DATA> line 1.\n");
}

#[test]
fn each_run_has_its_own_arguments_environment_and_seed() {
    let program = r#"BEGIN { rand; keys %ENV } print "@ARGV|$ENV{SECRET}|$ENV{OWN}|", $0 =~ /app$/, "|", rand"#;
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
        (&["open.pl"][..], "the handle $log, opened at open.pl line 2, is still open"),
        (&["broken.pl"], "syntax error at broken.pl line 1"),
        (&["--include", "No::Such::*", "fine.pl"], "No module in @INC matches --include No::Such::*"),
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
