//! What `ps` shows for this process.

use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

/// Changes the name and the command line, as far as the system allows. `std::env::args` sees the change.
pub fn set(title: &[u8]) {
    // SAFETY: the kernel reads the name up to its NUL.
    unsafe { libc::prctl(libc::PR_SET_NAME, crate::c_string(title).as_ptr()) };
    show(title);
}

/// Where the command line starts and ends, and then the environment.
fn bounds() -> Option<[usize; 4]> {
    let status = std::fs::read("/proc/self/stat").ok()?;
    // Fields 48 to 51 of proc_pid_stat(5). The name, which is field 2, may hold anything.
    let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut fields = after_name.split_whitespace().skip(45).flat_map(str::parse);
    Some([fields.next()?, fields.next()?, fields.next()?, fields.next()?])
}

/// Writes over the command line, of which the caller has a copy. A longer title goes on over the
/// environment, once the C library has been made to copy that.
fn show(title: &[u8]) -> Option<()> {
    static BOUNDS: OnceLock<Option<[usize; 4]>> = OnceLock::new();
    let [start, mut end, environment, environment_end] = BOUNDS.get_or_init(bounds).filter(|bounds| bounds[0] != 0)?;
    if title.len() >= end - start && environment == end {
        crate::environment::move_to_heap();
        end = environment_end.min(start + title.len() + 1);
    }
    let length = end.checked_sub(start + 1)?;
    let mut bytes = title[..title.len().min(length)].to_vec();
    bytes.resize(length + 1, 0);
    std::fs::OpenOptions::new().write(true).open("/proc/self/mem").ok()?.write_all_at(&bytes, start as u64).ok()
}
