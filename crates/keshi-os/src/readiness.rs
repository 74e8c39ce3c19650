//! Waiting until descriptors are ready.

use crate::errno::check;
use std::time::Duration;
use std::{io, ptr};

/// `select`, on sets for reading, writing and exceptions. In a set, bit N stands for descriptor N.
///
/// Leaves the ready descriptors in the sets and the unused time in `timeout`, and returns how many are ready.
pub fn select(sets: &mut [Vec<u8>; 3], timeout: Option<&mut Duration>) -> io::Result<i32> {
    let lengths = sets.each_ref().map(Vec::len);
    let longest = lengths.into_iter().max().unwrap_or(0);
    let [read, write, exception] = sets.each_mut().map(|set| {
        if set.is_empty() {
            return ptr::null_mut();
        }
        set.resize(longest.next_multiple_of(size_of::<libc::fd_set>()), 0);
        set.as_mut_ptr().cast()
    });
    let mut left = timeout.as_deref().map(|time| libc::timeval {
        tv_sec: time.as_secs().try_into().unwrap_or(i64::MAX),
        tv_usec: time.subsec_micros().into(),
    });
    let limit = left.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    // SAFETY: each set is null or has a bit for every descriptor counted; only the kernel reads them.
    let result = check(unsafe { libc::select((8 * longest) as i32, read, write, exception, limit) });
    sets.iter_mut().zip(lengths).for_each(|(set, length)| set.truncate(length));
    if let Some((timeout, left)) = timeout.zip(left) {
        *timeout = Duration::from_secs(left.tv_sec as u64).saturating_add(Duration::from_micros(left.tv_usec as u64));
    }
    result
}

/// `poll`, on pairs of a descriptor and the events to wait for. Returns how many are ready, and what happened to each.
pub fn poll(watched: &[(i32, i16)], milliseconds: i32) -> io::Result<(i32, Vec<i16>)> {
    let mut entries: Vec<_> = watched.iter().map(|&(fd, events)| libc::pollfd { fd, events, revents: 0 }).collect();
    // SAFETY: the pointer and length come from one vector.
    let count = check(unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, milliseconds) })?;
    Ok((count, entries.iter().map(|entry| entry.revents).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::fd::AsRawFd;

    #[test]
    fn an_empty_pipe_is_ready_only_for_writing() {
        let (reader, writer) = crate::descriptor::pipe().unwrap();
        let only = |number: i32| [vec![0; number as usize / 8], vec![1 << (number % 8)]].concat();
        let (reading, writing) = (only(reader.as_raw_fd()), only(writer.as_raw_fd()));
        let mut sets = [reading.clone(), writing.clone(), Vec::new()];
        assert_eq!(select(&mut sets, Some(&mut Duration::from_secs(u64::MAX))).unwrap(), 1);
        assert_eq!(sets, [vec![0; reading.len()], writing, Vec::new()]);
    }
}
