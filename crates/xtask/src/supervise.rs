//! Running a program that may hang, or leave children behind.

use anyhow::Result;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

/// No core files, and 4 GiB of data.
pub const LIMITS: &str = "ulimit -c 0; ulimit -d 4194304; umask 022";

/// Runs the command, and then ends whatever it left running. `None` if it had to be stopped.
pub fn supervise(command: &mut Command, mut is_within_limits: impl FnMut() -> bool) -> Result<Option<ExitStatus>> {
    let mut child = command.stdin(Stdio::null()).process_group(0).spawn()?;
    // SAFETY: all zeros is a valid record, and the only pointer is to it. The child is left unreaped, so its id stays its own.
    let has_ended = || unsafe {
        let mut record: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child.id(), &mut record, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0
            || record.si_pid() != 0
    };
    while !has_ended() && is_within_limits() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let ended_alone = has_ended();
    // SAFETY: no memory is passed.
    unsafe { libc::killpg(child.id() as i32, libc::SIGKILL) };
    Ok(Some(child.wait()?).filter(|_| ended_alone))
}
