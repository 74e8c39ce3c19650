//! A frozen executable: a copy of this one, with the image as one more segment for the kernel to map.
//!
//! The image is full of pointers to code, so the executable must be linked for a fixed address. The segment ends with
//! the address of its root and [`SEAL`].

use crate::arena;
use object::NativeEndian;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::FileHeader;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

type Segment = ProgramHeader64<NativeEndian>;

const SEAL: [u8; 8] = *b"Keshi\x1a\n\0";
/// The largest page size of any supported system.
const ALIGNMENT: usize = 64 << 10;

/// The runtime's bytes, with a segment of this size described at their end.
fn runtime_with_segment(size: usize) -> io::Result<Vec<u8>> {
    let mut runtime = std::fs::read(std::env::current_exe()?)?;
    let header = *FileHeader64::<NativeEndian>::parse(&*runtime).map_err(io::Error::other)?;
    let mut segments = header.program_headers(NativeEndian, &*runtime).map_err(io::Error::other)?.to_vec();
    let is = |kind| move |segment: &Segment| segment.p_type.get(NativeEndian) == kind;
    let is_fixed = header.e_type.get(NativeEndian) == elf::ET_EXEC;
    // There is no room for another entry in the table, and nothing needs the note.
    let note = segments.iter().position(is(elf::PT_NOTE)).filter(|_| is_fixed);
    let mut segment = segments.remove(note.ok_or_else(|| io::Error::other("this keshi was not linked for freezing"))?);
    runtime.resize(runtime.len().next_multiple_of(ALIGNMENT), 0);
    segment.p_type.set(NativeEndian, elf::PT_LOAD);
    segment.p_flags.set(NativeEndian, elf::PF_R | elf::PF_W);
    for (field, value) in [
        (&mut segment.p_offset, runtime.len()),
        (&mut segment.p_vaddr, arena::START),
        (&mut segment.p_paddr, arena::START),
        (&mut segment.p_filesz, size),
        (&mut segment.p_memsz, size),
        (&mut segment.p_align, ALIGNMENT),
    ] {
        field.set(NativeEndian, value as u64);
    }
    segments.insert(segments.iter().rposition(is(elf::PT_LOAD)).map_or(0, |last| last + 1), segment);
    let table = object::bytes_of_slice(&segments);
    runtime[header.e_phoff.get(NativeEndian) as usize..][..table.len()].copy_from_slice(table);
    Ok(runtime)
}

/// Replaces `path` only once the new file is complete. Returns its size.
pub fn write(path: &Path, arena: &[&[u8]], root: usize) -> io::Result<usize> {
    let trailer = [root.to_ne_bytes(), SEAL].concat();
    let runtime = runtime_with_segment(arena.iter().map(|part| part.len()).sum::<usize>() + trailer.len())?;
    let parts = [&[&runtime[..]], arena, &[&trailer]].concat();
    let directory = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o777)).tempfile_in(directory)?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.persist(path)?;
    Ok(parts.iter().map(|part| part.len()).sum())
}

fn own_segments() -> &'static [Segment] {
    // SAFETY: the kernel says where it has mapped the executable's table of segments.
    unsafe {
        std::slice::from_raw_parts(
            libc::getauxval(libc::AT_PHDR) as *const Segment,
            libc::getauxval(libc::AT_PHNUM) as usize,
        )
    }
}

/// The program that has loaded this one's libraries.
pub(crate) fn loader() -> Option<&'static Path> {
    let address = |kind| {
        own_segments().iter().find(|it| it.p_type.get(NativeEndian) == kind).map(|it| it.p_vaddr.get(NativeEndian))
    };
    let distance = address(elf::PT_INTERP)?.wrapping_sub(address(elf::PT_PHDR)?) as isize;
    // SAFETY: the segment is mapped this far from the table, and is a path that ends in a NUL.
    Some(keshi_os::file::as_path(unsafe {
        std::ffi::CStr::from_ptr(own_segments().as_ptr().wrapping_byte_offset(distance).cast())
    }))
}

/// The size of the image that the kernel has mapped, if this is a frozen program.
pub(crate) fn image_size() -> Option<usize> {
    let image = own_segments().iter().find(|segment| segment.p_vaddr.get(NativeEndian) == arena::START as u64)?;
    Some(image.p_filesz.get(NativeEndian) as usize)
}

/// The address that [`write`] was given, unless the file has lost its end.
pub fn root(image_size: usize) -> Option<usize> {
    let end = (arena::START + image_size) as *const u8;
    // SAFETY: reading a page that the file no longer reaches would raise a signal, so the kernel tries it first: the
    // seal's last byte is an empty name, which is "not found" if it can be read at all.
    unsafe {
        libc::access(end.sub(1).cast(), libc::F_OK);
        if io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) {
            return None;
        }
        let [root, seal] = end.cast::<[[u8; 8]; 2]>().sub(1).read();
        (seal == SEAL).then_some(usize::from_ne_bytes(root))
    }
}

/// The path by which this process was started, which for a script is what perl would have as `$0`.
pub fn started_as() -> std::path::PathBuf {
    // SAFETY: the kernel gives every process this string, which ends in a NUL.
    let name = unsafe { std::ffi::CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
    keshi_os::file::as_path(name).into()
}
