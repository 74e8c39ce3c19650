//! `--cover` and `--cover-report`.

use std::fs;
use std::process::Output;
use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    fn new(code: &str) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("main.pl", code);
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn keshi(&self, arguments: &[&str]) -> Output {
        crate::keshi().args(arguments).current_dir(&self.0).output().unwrap()
    }

    fn run(&self, switches: &[&str]) {
        self.keshi(&[&["--cover=out"], switches, &["main.pl"]].concat());
    }

    /// The records of the LCOV file that have this key, without it.
    fn records(&self, key: &str) -> String {
        assert!(self.keshi(&["--cover-report", "out"]).status.success());
        self.read("out/lcov.info").lines().filter_map(|line| line.strip_prefix(key)).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn each_tier_counts_the_same() {
    let code = "sub pick {\n return $_[0] % 4 ? 1 : 0;\n}\nsub never {\n my $f = sub { 1 };\n}\nfor my $n (1 .. 8000) {\n $x++ if pick($n) && $n > 0;\n}\n";
    for tier in ["--jit=off", "--jit=on", "--jit=always", "--jit=stress"] {
        let project = Project::new(code);
        project.run(&[tier]);
        assert_eq!(project.records("DA:"), "2,8000 5,0 7,1 8,8000", "{tier}");
        assert_eq!(project.records("FNDA:"), "8000,main::pick 0,main::never 0,main::__ANON__");
        let branches = "2,0,0,6000 2,0,1,2000 8,1,0,6000 8,1,1,2000 8,2,0,6000 8,2,1,2000 8,3,0,6000 8,3,1,0";
        assert_eq!(project.records("BRDA:"), branches);
    }
}

#[test]
fn forks_and_children_count_once_and_a_killed_one_loses_only_its_own() {
    let project = Project::new(
        "sub work {\n 1 }\nwork(), exit if @ARGV;\nwork();\nfork or work(), exit;\nwait;\n\
         fork or work(), kill 9, $$;\nwait;\nfork or work(), exec 'true';\nwait;\n\
         require POSIX; fork or work(), POSIX::_exit(0);\nwait;\nchdir 'out'; system $^X, '../main.pl', 1;\n",
    );
    project.run(&[]);
    assert_eq!(project.records("FNDA:"), "5,main::work");
}

#[test]
#[ignore = "needs an installed Perl library, such as Debian's perl package"]
fn threads_count_too() {
    let project =
        Project::new("use threads;\nsub work { 1 }\nwork();\n$_->join for map { threads->create('work') } 1 .. 3;\n");
    project.run(&[]);
    assert_eq!(project.records("FNDA:"), "4,main::work");
}

#[test]
fn a_changed_file_is_reported_and_not_merged() {
    let project = Project::new("print 1;\n");
    project.run(&[]);
    project.write("main.pl", "print 2;\n");
    project.run(&[]);
    let complaint = String::from_utf8(project.keshi(&["--cover-report", "out"]).stderr).unwrap();
    assert!(complaint.contains("main.pl has changed, so its counts from 1 run are left out"), "{complaint}");
    assert_eq!(project.records("DA:"), "1,1");
}

#[test]
fn the_page_marks_the_exact_text_and_keeps_it_text() {
    let project = Project::new("\u{feff}my $x = 0;\r\nif ($x) { print '</pre><script>é' }\r\nmy $y = $x // 1;");
    project.run(&["-Mstrict"]);
    assert_eq!(project.records("DA:"), "1,1 2,1 3,1");
    let page = project.read("out/index.html");
    assert!(page.contains("<mark class=never>print '&lt;/pre&gt;&lt;script&gt;é'</mark>"), "{page}");
    assert!(page.contains(">$x</mark><i data-note='always defined'>") && !page.contains("<script"), "{page}");
}

#[test]
fn format_1_is_read_and_a_bad_file_is_named() {
    let project = Project::new("1;\n");
    fs::create_dir(project.0.path().join("out")).unwrap();
    let path = project.0.path().canonicalize().unwrap().join("main.pl");
    let run = r#"{"keshi_cover":1,"files":[{"path":{"Unix":PATH},"sha256":"DIGEST","points":[["statement",0,1,[0,7],null]]}]}"#;
    let digest = "97a18ae8e28c3a8e24dc4a46fbb47a8106f7ca3e9e7a2015212caa44bf64db43";
    let bytes = format!("{:?}", path.as_os_str().as_encoded_bytes());
    project.write("out/old.counts", &run.replace("PATH", &bytes).replace("DIGEST", digest));
    project.write("out/unfinished.part", "{");
    assert_eq!(project.records("DA:"), "1,7");
    project.write("out/new.counts", r#"{"keshi_cover":99}"#);
    let output = project.keshi(&["--cover-report", "out"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("new.counts: it is in format 99"));
    assert!(project.read("out/lcov.info").contains("DA:1,7"));
}
