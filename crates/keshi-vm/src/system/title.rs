//! `$0`, which is also what `ps` shows for the process.

use crate::{Category, Result, ScalarMagic, Vm};
use keshi_runtime::{Scalar, Value};
use std::os::unix::fs::FileExt;

pub(super) struct Title;

impl ScalarMagic for Title {
    fn get(&self, _: &mut Vm, scalar: &Scalar) -> Result<Value> {
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        let mut text = vm.to_str(&value)?;
        if !text.downgrade() {
            vm.warn_by_default(Category::Utf8, "Wide character in $0")?;
            text.set_utf8(false);
        }
        // Where the system does not let the name change, only the variable does.
        drop(std::fs::write("/proc/self/comm", text.bytes()));
        show(text.bytes());
        scalar.set(if value.is_tainted() { vm.tainted(text.into()) } else { text.into() });
        Ok(())
    }
}

/// Writes over the command line, which the interpreter has copied. A longer title goes on over the
/// environment, once the C library has been made to copy that.
fn show(title: &[u8]) -> Option<()> {
    let status = std::fs::read("/proc/self/stat").ok()?;
    // Fields 48 to 51 of proc_pid_stat(5). The name, which is field 2, may hold anything.
    let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut bounds = after_name.split_whitespace().skip(45).flat_map(str::parse::<u64>);
    let (start, mut end) = (bounds.next()?, bounds.next()?);
    if title.len() as u64 >= end - start && bounds.next()? == end {
        for (name, value) in
            std::env::vars_os().filter(|(name, _)| !name.is_empty() && !name.as_encoded_bytes().contains(&b'='))
        {
            // SAFETY: the interpreter has no other thread to read the environment.
            unsafe { std::env::set_var(name, value) };
        }
        end = bounds.next()?.min(start + title.len() as u64 + 1);
    }
    let length = end.checked_sub(start + 1)? as usize;
    let mut bytes = title[..title.len().min(length)].to_vec();
    bytes.resize(length + 1, 0);
    std::fs::OpenOptions::new().write(true).open("/proc/self/mem").ok()?.write_all_at(&bytes, start).ok()
}
