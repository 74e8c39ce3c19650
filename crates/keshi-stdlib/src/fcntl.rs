//! Fcntl.

use keshi_vm::{Arguments, Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    install_standard(vm);
    system_constants!(
        vm, "Fcntl", F_GETOWN F_SETOWN F_ADD_SEALS F_GET_SEALS F_GETLEASE F_SETLEASE F_GETPIPE_SZ F_SETPIPE_SZ F_NOTIFY
        F_SEAL_FUTURE_WRITE F_SEAL_GROW F_SEAL_SEAL F_SEAL_SHRINK F_SEAL_WRITE O_ASYNC O_DIRECT O_DIRECTORY O_DSYNC
        O_LARGEFILE O_NDELAY O_NOATIME O_NOFOLLOW O_RSYNC O_SYNC O_TMPFILE LOCK_SH LOCK_EX LOCK_NB LOCK_UN S_ISVTX S_IFREG
        S_IFDIR S_IFLNK S_IFSOCK S_IFBLK S_IFCHR S_IFIFO S_IREAD S_IWRITE S_IEXEC
    );
    let others = [
        ("O_BINARY", 0),
        ("O_TEXT", 0),
        ("DN_ACCESS", 1),
        ("DN_MODIFY", 2),
        ("DN_CREATE", 4),
        ("DN_DELETE", 8),
        ("DN_RENAME", 16),
        ("DN_ATTRIB", 32),
        ("LOCK_MAND", 32),
        ("LOCK_READ", 64),
        ("LOCK_WRITE", 128),
        ("LOCK_RW", 192),
        ("F_EXLCK", 4),
        ("F_SHLCK", 8),
        ("F_SETSIG", 10),
        ("F_GETSIG", 11),
        ("F_GETLK64", libc::F_GETLK),
        ("F_SETLK64", libc::F_SETLK),
        ("F_SETLKW64", libc::F_SETLKW),
        ("FAPPEND", libc::O_APPEND),
        ("FASYNC", libc::O_ASYNC),
        ("FNDELAY", libc::O_NDELAY),
        ("FNONBLOCK", libc::O_NONBLOCK),
        ("_S_IFMT", libc::S_IFMT as i32),
    ];
    crate::define_constants(vm, "Fcntl", &others.map(|(name, value)| (name, value.into())));
    vm.define_constant("Fcntl::DN_MULTISHOT", 0x8000_0000_i64.into());
    vm.define_natives(
        "Fcntl",
        &[
            ("S_IMODE", |vm, arguments, _| Ok((vm.to_int(arguments.at(0))? & 0o7777).into())),
            ("S_IFMT", |vm, arguments, _| {
                Ok((arguments.first().map_or(Ok(-1), |mode| vm.to_int(mode))? & libc::S_IFMT as i64).into())
            }),
        ],
    );
    crate::declare_missing_exports(vm, "Fcntl");

    // This one is a function.
    vm.glob("Fcntl::S_ISWHT").replace_code(None);
    Ok(())
}

/// The part that POSIX has too. They are the same subs, so that importing from both modules redefines nothing.
const STANDARD: &str = "
    FD_CLOEXEC F_DUPFD F_GETFD F_GETFL F_GETLK F_RDLCK F_SETFD F_SETFL F_SETLK F_SETLKW F_UNLCK F_WRLCK O_ACCMODE O_APPEND
    O_CREAT O_EXCL O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR O_TRUNC O_WRONLY SEEK_CUR SEEK_END SEEK_SET S_IRGRP S_IROTH S_IRUSR
    S_IRWXG S_IRWXO S_IRWXU S_ISGID S_ISUID S_IWGRP S_IWOTH S_IWUSR S_IXGRP S_IXOTH S_IXUSR S_ISREG S_ISDIR S_ISLNK
    S_ISSOCK S_ISBLK S_ISCHR S_ISFIFO";

pub fn share_standard(vm: &mut Vm, package: &str) {
    let (source, target) = (vm.package("Fcntl"), vm.package(package));
    for name in STANDARD.split_whitespace() {
        let code = vm.glob_in(&source, name).code();
        vm.glob_in(&target, name).replace_code(code);
    }
}

fn install_standard(vm: &mut Vm) {
    system_constants!(
        vm, "Fcntl", FD_CLOEXEC F_DUPFD F_GETFD F_GETFL F_GETLK F_RDLCK F_SETFD F_SETFL F_SETLK F_SETLKW F_UNLCK F_WRLCK
        O_ACCMODE O_APPEND O_CREAT O_EXCL O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR O_TRUNC O_WRONLY SEEK_CUR SEEK_END SEEK_SET
        S_IRGRP S_IROTH S_IRUSR S_IRWXG S_IRWXO S_IRWXU S_ISGID S_ISUID S_IWGRP S_IWOTH S_IWUSR S_IXGRP S_IXOTH S_IXUSR
    );
    let kinds = [
        ("REG", libc::S_IFREG),
        ("DIR", libc::S_IFDIR),
        ("LNK", libc::S_IFLNK),
        ("SOCK", libc::S_IFSOCK),
        ("BLK", libc::S_IFBLK),
        ("CHR", libc::S_IFCHR),
        ("FIFO", libc::S_IFIFO),
    ];
    for (name, kind) in kinds {
        crate::define_closure(vm, &format!("Fcntl::S_IS{name}"), move |vm, arguments, _| {
            Ok((vm.to_int(arguments.at(0))? as u32 & libc::S_IFMT == kind).into())
        });
    }
}
