//! What `ps` shows for this process.

use std::os::unix::fs::FileExt;

/// Changes the name and the command line, as far as the system allows. `std::env::args` sees the change.
pub fn set(title: &[u8]) {
    drop(std::fs::write("/proc/self/comm", title));
    show(title);
}

/// Writes over the command line, of which the caller has a copy. A longer title goes on over the
/// environment, once the C library has been made to copy that.
fn show(title: &[u8]) -> Option<()> {
    let status = std::fs::read("/proc/self/stat").ok()?;
    // Fields 48 to 51 of proc_pid_stat(5). The name, which is field 2, may hold anything.
    let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut bounds = after_name.split_whitespace().skip(45).flat_map(str::parse::<u64>);
    let (start, mut end) = (bounds.next()?, bounds.next()?);
    if title.len() as u64 >= end - start && bounds.next()? == end {
        crate::environment::move_to_heap();
        end = bounds.next()?.min(start + title.len() as u64 + 1);
    }
    let length = end.checked_sub(start + 1)? as usize;
    let mut bytes = title[..title.len().min(length)].to_vec();
    bytes.resize(length + 1, 0);
    std::fs::OpenOptions::new().write(true).open("/proc/self/mem").ok()?.write_all_at(&bytes, start).ok()
}
