//! Building, installing, finding and refusing C extensions. The C API has its own tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const ARCH: &str = keshi_stdlib::ARCHITECTURE;

/// A user's home, with a space in its name.
struct Home {
    path: PathBuf,
    /// `KESHI_PERL_LIB`, unless Keshi is to find the machine's library.
    library: Option<String>,
    _scratch: tempfile::TempDir,
}

impl Home {
    fn new(library: Option<String>) -> Home {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().canonicalize().unwrap().join("my home");
        for directory in [&path, &path.join("bin"), &path.join("tmp")] {
            fs::create_dir(directory).unwrap();
            fs::set_permissions(directory, fs::Permissions::from_mode(0o755)).unwrap();
        }
        fs::set_permissions(&scratch, fs::Permissions::from_mode(0o700)).unwrap();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_keshi"), path.join("bin/keshi")).unwrap();
        Home { path, library, _scratch: scratch }
    }

    fn bare() -> Home {
        Home::new(Some(String::new()))
    }

    fn write(&self, name: &str, text: &str) -> &Home {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// What a shell command prints, with `~` for the home, and whether it succeeded.
    fn attempt(&self, line: &str) -> (String, bool) {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(&self.path).env_clear();
        shell.env("HOME", &self.path).env("PATH", format!("{}/bin:/usr/bin:/bin", self.path.display()));
        shell.env("DISTRIBUTIONS", crate::root().join("tests/distributions"));
        shell.envs(self.library.as_ref().map(|library| ("KESHI_PERL_LIB", library)));
        let output = shell.output().unwrap();
        (String::from_utf8_lossy(&output.stdout).replace(self.path.to_str().unwrap(), "~"), output.status.success())
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let (printed, succeeded) = self.attempt(line);
        assert!(succeeded, "{line}\n{printed}");
        printed
    }

    #[track_caller]
    fn fail(&self, line: &str) -> String {
        let (printed, succeeded) = self.attempt(line);
        assert!(!succeeded, "{line}\n{printed}");
        printed
    }

    fn archlib(&self, settings: &str) -> String {
        self.run(&format!("{settings} keshi -MConfig -e 'print $Config{{archlibexp}}'"))
    }

    fn compile(&self, directory: &str, module: &str, source: &str) -> &Home {
        let file = format!("{directory}/auto/{}/{}.so", module.replace("::", "/"), module.rsplit("::").next().unwrap());
        self.write("source.c", source).write(&file, "").run(&format!(
            r#"keshi -MConfig -e 'exit !!system $Config{{cc}}, split(" ", "@Config{{qw(ccflags cccdlflags lddlflags)}}"),
                "-I$Config{{archlibexp}}/CORE", "source.c", "-o", "{file}"'"#
        ));
        self
    }

    /// An extension of version 1.5, whose sub `origin` gives the directory that it was built for.
    fn extension(&self, directory: &str, module: &str) -> &Home {
        let source = format!(
            r#"#include "EXTERN.h"
            #define XS_VERSION "1.5"
            #include "perl.h"
            #include "XSUB.h"
            XS_INTERNAL(origin) {{ dXSARGS; PERL_UNUSED_VAR(items); EXTEND(SP, 1); XSRETURN_PV("{directory}"); }}
            XS_EXTERNAL(boot_{}) {{
                dXSARGS;
                XS_VERSION_BOOTCHECK;
                newXS("{module}::origin", origin, __FILE__);
                XSRETURN_YES;
            }}"#,
            module.replace("::", "__")
        );
        self.compile(directory, module, &source)
    }

    /// Like one that was built for perl, it has no interface version. It must never be loaded.
    fn foreign(&self, directory: &str, module: &str) -> &Home {
        self.compile(directory, module, "void abort(void); __attribute__((constructor)) void start(void) { abort(); }")
    }
}

const THING: &str =
    "package My::Thing; our $VERSION = '1.5'; require XSLoader; XSLoader::load(__PACKAGE__, $VERSION); 1";
const ORIGIN: &str = "-MMy::Thing -e 'print My::Thing::origin()'";

#[test]
fn the_headers_are_written_on_demand_and_put_back() {
    let home = Home::bare();
    home.run("keshi -MConfig -MDynaLoader -e '@Config{qw(archname cc ccflags sitelib)}'; test ! -e .cache");
    let archlib = home.archlib("");
    assert!(archlib.starts_with("~/.cache/keshi/"), "{archlib}");
    let listing = "ls .cache/keshi/*/CORE";
    let headers = home.run(listing);
    assert_eq!(headers, home.run("keshi -MConfig -le 'print for Config::header_files'"));
    home.run("cd .cache/keshi/*/CORE && rm XSUB.h && : >perl.h");
    assert_eq!(home.archlib(""), archlib);
    assert_eq!(home.run(&format!("test -s .cache/keshi/*/CORE/perl.h && {listing}")), headers);
}

#[test]
fn the_headers_go_nowhere_that_others_can_write() {
    let home = Home::bare();
    for settings in ["HOME=", "HOME=/dev/null/none", "mkdir -m 777 open; HOME=~/open"] {
        let archlib = home.archlib(&format!("export TMPDIR=\"$HOME/tmp\"; {settings}"));
        assert!(archlib.starts_with("~/tmp/keshi-"), "{archlib}");
    }
    home.run("test ! -e open/.cache && chmod 777 tmp/keshi-*");
    let refusal = home.archlib("TMPDIR=\"$HOME/tmp\" HOME=");
    assert!(refusal.starts_with("Can't write Keshi's C headers: ~/tmp/keshi-"), "{refusal}");
    assert!(refusal.contains("other users can change") && refusal.ends_with("of your own\n"), "{refusal}");
}

#[test]
fn the_compiler_is_asked_only_for_its_version() {
    let program = r#"-MConfig -e '$? = 7; print "$Config{cc} <", $Config{gccversion} =~ /\d\.\d/, "> $?"'"#;
    let home = Home::bare();
    assert_eq!(home.run(&format!("keshi {program}")), "cc <1> 7");
    assert_eq!(home.run(&format!("PATH=\"$HOME/bin\" keshi {program}")), "cc <> 7");
}

#[test]
fn a_library_directory_brings_the_subdirectory_for_keshi() {
    let home = Home::bare();
    home.write("lib/My/Thing.pm", THING).extension(&format!("lib/{ARCH}"), "My::Thing");
    home.foreign("lib/x86_64-linux", "My::Thing");
    for command in ["PERL5LIB=lib keshi", "keshi -Mlib=lib", "keshi -Ilib", "keshi -T -Ilib"] {
        assert_eq!(home.run(&format!("{command} {ORIGIN}")), format!("lib/{ARCH}"));
    }
}

#[test]
fn dyna_loader_boots_with_the_version_and_keeps_its_records() {
    let home = Home::bare();
    home.extension("lib", "My::Thing").write("lib/auto/My/Thing/Thing.bs", "print 'settings '").write(
        "boot.pl",
        r#"require DynaLoader;
        @My::Thing::ISA = 'DynaLoader';
        sub My::Thing::dl_load_flags { print 'flags '; 1 }
        My::Thing->bootstrap(shift);
        print "@DynaLoader::dl_modules @DynaLoader::dl_shared_objects ",
            DynaLoader::dl_findfile(qw(-Llib/auto/My/Thing -lnothing Thing)) eq $DynaLoader::dl_shared_objects[0],
            !!DynaLoader::dl_find_symbol_anywhere('boot_My__Thing');"#,
    );
    assert_eq!(home.run("keshi -Ilib boot.pl 1.5"), "settings flags My::Thing lib/auto/My/Thing/Thing.so 11");
    let refusal = home.fail("keshi -Ilib boot.pl 2");
    assert!(refusal.contains("My::Thing object version 1.5 does not match bootstrap parameter 2"), "{refusal}");
}

#[test]
fn an_object_for_perl_is_passed_over_or_refused_with_the_remedy() {
    let home = Home::bare();
    home.write("old/My/Thing.pm", THING).foreign("old", "My::Thing").extension("new", "My::Thing");
    assert_eq!(home.run(&format!("keshi -Iold -Inew {ORIGIN}")), "new");
    let refusal = home.fail(&format!("keshi -Iold {ORIGIN}"));
    let remedy = "old/auto/My/Thing/Thing.so was built for perl; \
        to build it for this Keshi, run: keshi -S cpanm --reinstall My::Thing";
    assert!(refusal.starts_with("Can't locate My/Thing.pm in @INC") && refusal.contains(remedy), "{refusal}");
    let fallback = "eval { XSLoader::load(q(My::Thing)) }; print q(pure) if $@ =~ /^Can.t locate loadable object/";
    assert_eq!(home.run(&format!("keshi -Iold -e '{fallback}'")), "pure");
}

#[test]
fn an_object_for_another_interface_is_refused() {
    let home = Home::bare();
    home.write("lib/My/Thing.pm", THING);
    home.compile("lib", "My::Thing", r#"const char stamp[] = "Keshi's C interface, version 0";"#);
    let refusal = home.fail(&format!("keshi -Ilib {ORIGIN}"));
    assert!(refusal.contains("Thing.so was built for another version of Keshi; to build it"), "{refusal}");
}

#[test]
fn a_release_of_a_standard_module_gets_its_own_c() {
    let home = Home::bare();
    let program = "-MDigest::MD5 -e 'print Digest::MD5->can(q(origin)) ? q(its own) : Digest::MD5::md5_hex(q(a))'";
    home.write("lib/Digest/MD5.pm", &THING.replace("My::Thing", "Digest::MD5")).foreign("lib", "Digest::MD5");
    assert_eq!(home.run(&format!("keshi -Ilib {program}")), "0cc175b9c0f1b6a831c399e269772661");
    home.extension("arch", "Digest::MD5").extension("arch", "List::Util");
    assert_eq!(home.run(&format!("keshi -Ilib -Iarch {program}")), "its own");
    assert_eq!(home.run("keshi -Iarch -MList::Util=sum -e 'print sum 1, 2'"), "3");
}

#[test]
fn an_extension_is_packed_but_not_baked() {
    let home = Home::bare();
    home.write("lib/My/Thing.pm", THING).extension("lib", "My::Thing");
    let refusal = home.fail(&format!("keshi --compile --bake -o early -Ilib {ORIGIN}"));
    assert_eq!(refusal, "Can't bake the program, because it loads the C extension lib/auto/My/Thing/Thing.so.\n");
    assert!(!home.path.join("early").exists());
    let summary = home.run(&format!("keshi --compile -o early -Ilib {ORIGIN}"));
    assert!(summary.contains("An image can never be used, because it loads the C extension"), "{summary}");
    home.run("keshi --compile -o late -Ilib -e 'require My::Thing; print My::Thing::origin()'");
    assert_eq!(home.run("rm -r lib; ./early; ./late"), "liblib");
}

/// A home on Debian's library, and one on that of perl 5.44.
fn homes() -> [Home; 2] {
    let current = std::env::var("LIB544").expect("LIB544 is not set");
    assert!(Path::new("/usr/share/perl5/Module/Build/Tiny.pm").exists(), "see .ci/run for the packages");
    [Home::new(None), Home::new(Some(format!("{current}:/usr/share/perl5")))]
}

/// Builds, tests and installs one of `tests/distributions`, and gives what its `answer` says.
fn answer(home: &Home, name: &str, steps: &str) -> String {
    let log = home.run(&format!("cp -R \"$DISTRIBUTIONS/{name}\" 'my source' && cd 'my source' && {steps}"));
    assert!(log.contains("Result: PASS") && !log.contains("Config.pm") && !log.contains("uninitialized"), "{log}");
    home.run(&format!("rm -r 'my source' && PERL5LIB=base/lib/perl5 keshi -M{name} -e 'print {name}::answer(40)'"))
}

#[test]
#[ignore = "needs make, Debian's packages of Perl's build tools, and LIB544"]
fn make_maker_builds_an_extension_or_does_without_a_compiler() {
    for home in homes() {
        let steps = "keshi Makefile.PL INSTALL_BASE=\"$HOME/base\" && make test install";
        let tools = "for tool in make sh chmod cp rm mv touch cat true; do ln -s /usr/bin/$tool ../bin; done";
        assert_eq!(answer(&home, "Maker", &format!("{tools}; PATH=\"$HOME/bin\"; {steps}")), "42 from Perl");
        assert_eq!(answer(&home, "Maker", steps), "42 from C");
    }
}

#[test]
#[ignore = "needs Debian's packages of Perl's build tools, and LIB544"]
fn module_build_and_its_tiny_kin_build_extensions() {
    for home in homes() {
        for name in ["Builder", "Tiny"] {
            let steps = "keshi Build.PL && ./Build && ./Build test && ./Build install";
            assert_eq!(answer(&home, name, steps), "42 from C");
        }
    }
}

#[test]
#[ignore = "needs make, Debian's cpanminus, and LIB544"]
fn cpanm_installs_a_distribution_with_what_it_needs() {
    for home in homes() {
        home.write("mirror/modules/index", "File: index\n\nMaker 1.5 A/AU/AUTHOR/Maker-1.5.tar.gz\n").run(
            "cd mirror && gzip <modules/index >modules/02packages.details.txt.gz && mkdir -p authors/id/A/AU/AUTHOR &&
            tar -czf authors/id/A/AU/AUTHOR/Maker-1.5.tar.gz -C \"$DISTRIBUTIONS\" Maker",
        );
        home.write("cpanfile", "requires 'Maker'; requires 'POSIX';");
        let install = "keshi -S cpanm --mirror-only --mirror \"$HOME/mirror\" --installdeps";
        let program = "-MMaker -e 'print Maker::answer(40)'";
        home.run(&format!("{install} ."));
        assert_eq!(home.run(&format!("keshi {program} && rm -r .local")), "42 from C");
        // A contained installation needs a Module::CoreList that knows of 5.44.
        home.run(&format!("{install} {} local .", if home.library.is_some() { "-L" } else { "-l" }));
        assert_eq!(home.run(&format!("keshi -Ilocal/lib/perl5 {program}")), "42 from C");
    }
}

#[test]
#[ignore = "needs Debian's libclone-perl"]
fn installers_do_not_see_what_was_compiled_for_perl() {
    let home = Home::new(None);
    let look = "print Module::Metadata->new_from_module($_) ? 1 : 0 for qw(Clone POSIX)";
    assert_eq!(home.run(&format!("keshi -MModule::Metadata -e '{look}'")), "01");
    let refusal = home.fail("keshi -MClone -e1");
    assert!(refusal.contains("keshi -S cpanm --reinstall Clone"), "{refusal}");
}
