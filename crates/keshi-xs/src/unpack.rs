//! Opening a shared object that a frozen program carries, without putting it where another user could change it.

use keshi_os::identity::{Role, user};
use keshi_runtime::io::Descriptor;
use libloading::os::unix::Library;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Whether only this user and root can rename or remove what is in the directory, or the directory itself.
fn is_safe(directory: &Path) -> bool {
    const OPEN_TO_OTHERS: u32 = 0o022;
    const STICKY: u32 = 0o1000;
    directory.ancestors().all(|directory| {
        directory.metadata().is_ok_and(|status| {
            [0, user(Role::Effective)].contains(&status.uid())
                && (status.mode() & OPEN_TO_OTHERS == 0 || status.mode() & STICKY != 0)
        })
    })
}

/// # Safety
/// The object's code runs.
pub unsafe fn open(bytes: &[u8], flags: i32, executable: &Path) -> Result<Library, String> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: as the caller promises.
    let load = |path: &Path| unsafe { Library::open(Some(path), flags) }.map_err(|error| error.to_string());
    let file = Descriptor::holding(bytes).map_err(|error| error.to_string())?;
    // The loader takes a path that it has seen for the same object, and a descriptor's number is used again.
    let count = COUNT.fetch_add(1, Relaxed);
    let detour: String = (0..=count.max(1).ilog2()).map(|bit| ["./", ".//"][count >> bit & 1]).collect();
    let path = PathBuf::from(format!("/proc/self/fd/{detour}{}", file.number()));
    if path.exists() {
        return load(&path);
    }
    // Without `/proc`, only a file with a name can be loaded. It is gone again before the program goes on.
    let places = [std::env::temp_dir(), "/tmp".into(), "/dev/shm".into(), executable.with_file_name(""), ".".into()];
    let mut problem = "there is neither /proc nor a private directory to load it from".to_string();
    for place in places.iter().filter_map(|place| place.canonicalize().ok()).filter(|place| is_safe(place)) {
        let Ok(directory) = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir_in(place)
        else {
            continue;
        };
        let path = directory.path().join("packed.so");
        match std::fs::write(&path, bytes).map_err(|error| error.to_string()).and_then(|()| load(&path)) {
            Ok(library) => return Ok(library),
            Err(error) => problem = error,
        }
    }
    Err(problem)
}
