//! POSIX. The functions that only rename Perl's own are in `POSIX/Builtins.pm`.

mod constants;
mod math;
mod signals;
mod system;
mod terminal;
mod text;
mod time;

pub(crate) use time::date;

use keshi_vm::{Result, Vm};

/// What `POSIX/Builtins.pm` defines when one of them is first called.
const DECLARED: &str = "
    L_tmpnam abs alarm assert atan2 atexit atof atoi atol bsearch calloc chdir chmod chown clearerr closedir cos creat
    div errno execl execle execlp execv execve execvp exit exp fabs fclose fcntl fdopen feof ferror fflush fgetc fgetpos
    fgets fileno fopen fork fprintf fputc fputs fread free freopen fscanf fseek fsetpos fstat fsync ftell fwrite getc
    getchar getegid getenv geteuid getgid getgrgid getgrnam getgroups getlogin getpgrp getpid getppid getpwnam getpwuid
    gets getuid gmtime isatty kill labs ldiv link localtime log longjmp malloc memchr memcmp memcpy memmove memset mkdir
    offsetof opendir perror pow printf putc putchar puts qsort raise rand readdir realloc remove rename rewind rewinddir
    rmdir scanf setbuf setjmp setvbuf siglongjmp sigsetjmp sin sleep sprintf sqrt srand sscanf stat strcat strchr strcmp
    strcpy strcspn strerror strlen strncat strncmp strncpy strpbrk strrchr strspn strstr strtok system time tmpfile
    tmpnam umask ungetc unimplemented_message unlink utime vfprintf vprintf vsprintf wait waitpid";

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    for install in [
        constants::install,
        math::install,
        signals::install,
        system::install,
        terminal::install,
        text::install,
        time::install,
    ] {
        install(vm);
    }
    let package = vm.package("POSIX");
    for name in DECLARED.split_whitespace() {
        let glob = vm.glob_in(&package, name);
        vm.glob_code(&glob).describe(|description| description.is_declared = true);
    }
    Ok(())
}
