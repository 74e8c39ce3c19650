//! What each native sub has to do with the world outside the interpreter, for freezing a program that calls it.

use keshi_vm::Contact;

/// Names of subs, with spaces between them.
type Exceptions = &'static [(Contact, &'static str)];

/// Each package whose subs may reach outside, with what most of them are.
const PACKAGES: &[(&str, Contact, Exceptions)] = &[
    ("B::HV", Contact::Deep, &[]),
    (
        "Config::Native",
        Contact::Question,
        &[(Contact::None, "native_modules headers"), (Contact::Effect, "write_archlib macros")],
    ),
    ("Cwd", Contact::Question, &[]),
    ("Data::Dumper", Contact::Deep, &[]),
    ("Devel::Peek", Contact::Deep, &[]),
    ("DynaLoader", Contact::None, &[(Contact::Effect, "dl_load_file")]),
    ("File::Glob", Contact::Setup, &[(Contact::Question, "bsd_glob GLOB_ERROR")]),
    ("File::Spec::Unix", Contact::Pure, &[]),
    ("Hash::Util", Contact::Deep, &[]),
    ("I18N::Langinfo", Contact::Question, &[]),
    ("IO::File", Contact::Effect, &[]),
    ("IO::Handle", Contact::None, &[(Contact::Effect, "blocking sync")]),
    ("IO::Poll", Contact::Effect, &[]),
    ("IO::Socket", Contact::Effect, &[]),
    ("IPC::SysV", Contact::Effect, &[(Contact::None, "_constant")]),
    ("List::Util", Contact::None, &[(Contact::Setup, "shuffle sample")]),
    ("POSIX", Contact::None, POSIX),
    ("POSIX::Internal", Contact::Effect, &[(Contact::None, "_signal_number")]),
    ("SDBM_File", Contact::Effect, &[]),
    ("Socket", Contact::None, &[(Contact::Question, "inet_aton getnameinfo"), (Contact::Setup, "getaddrinfo")]),
    ("Storable", Contact::Deep, &[]),
    ("Sys::Hostname", Contact::Question, &[]),
    ("Sys::Syslog", Contact::None, &[(Contact::Effect, "openlog_xs syslog_xs setlogmask_xs closelog_xs")]),
    (
        "Time::HiRes",
        Contact::Effect,
        &[
            (Contact::Volatile, "time gettimeofday clock_gettime clock"),
            (Contact::Question, "clock_getres"),
            (Contact::Setup, "stat lstat"),
        ],
    ),
    ("Time::Piece", Contact::Question, &[(Contact::Setup, "_get_localization _strptime")]),
    ("threads", Contact::None, &[(Contact::Effect, "create")]),
];

const POSIX: Exceptions = &[
    (Contact::Volatile, "clock times"),
    (Contact::Question, "access getcwd sysconf pathconf uname cuserid strftime mktime ctime tzset tzname ctermid"),
    (Contact::Setup, "setlocale localeconv fpathconf ttyname tcgetpgrp sigpending fesetround"),
    (
        Contact::Effect,
        "open read write lseek pipe close dup dup2 mkfifo lchown nice setpgid setsid setgid setuid _exit abort pause \
         sigprocmask sigsuspend tcdrain tcflow tcflush tcsendbreak tcsetpgrp",
    ),
];

pub fn contact(package: &str, name: &str) -> Contact {
    let Some((_, usual, exceptions)) = PACKAGES.iter().find(|row| row.0 == package).filter(|_| name != "bootstrap")
    else {
        return Contact::None;
    };
    exceptions.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name)).map_or(*usual, |row| row.0)
}
