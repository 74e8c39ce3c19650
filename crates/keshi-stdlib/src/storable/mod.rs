//! Storable, in perl's own binary format.
//!
//! Invariant: the reader and the writer number the same things in the same order, since a second mention of a thing is
//! written as its number. Both handle a thing through a reference to it.

mod read;
mod read_old;
mod write;

use keshi_runtime::{Str, Value};
use keshi_vm::io::Target;
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};
use read::{ALL_PERMISSIONS, Source};

const MAJOR: u8 = 2;
const MINOR: u8 = 12;
/// What perl writes, so that versions from before booleans still read data that has none.
const WRITTEN_MINOR: u8 = 11;
const FILE_MAGIC: &[u8] = b"pst0";

/// What files began with before version 0.6.
const OLD_FILE_MAGIC: &[u8] = b"perl-store";
/// The byte order, and the sizes of `int`, `long`, a pointer and a float.
const PLATFORM: &[u8] = b"\x0812345678\x04\x08\x08\x08";

/// What comes before each thing.
mod mark {
    pub const SEEN: u8 = 0;
    pub const LONG_STRING: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const HASH: u8 = 3;
    pub const REFERENCE: u8 = 4;
    pub const UNDEFINED: u8 = 5;
    pub const INTEGER: u8 = 6;
    pub const FLOAT: u8 = 7;
    pub const BYTE: u8 = 8;
    pub const NETWORK_INTEGER: u8 = 9;
    pub const STRING: u8 = 10;
    pub const TIED_ARRAY: u8 = 11;
    pub const TIED_HASH: u8 = 12;
    pub const TIED_SCALAR: u8 = 13;
    pub const NOTHING: u8 = 14;
    pub const YES: u8 = 15;
    pub const NO: u8 = 16;
    pub const BLESSED: u8 = 17;
    pub const BLESSED_AGAIN: u8 = 18;
    pub const HOOK: u8 = 19;
    pub const OVERLOADED: u8 = 20;
    pub const TIED_KEY: u8 = 21;
    pub const TIED_INDEX: u8 = 22;
    pub const UTF8: u8 = 23;
    pub const LONG_UTF8: u8 = 24;
    pub const FLAGGED_HASH: u8 = 25;
    pub const CODE: u8 = 26;
    pub const WEAK: u8 = 27;
    pub const WEAK_OVERLOADED: u8 = 28;
    pub const VERSION: u8 = 29;
    pub const LONG_VERSION: u8 = 30;
    pub const UNDEFINED_ELEMENT: u8 = 31;
    pub const PATTERN: u8 = 32;
    /// The next thing's length has 64 bits.
    pub const LARGE: u8 = 33;
    pub const TRUE: u8 = 34;
    pub const FALSE: u8 = 35;
}

/// The flags of an object that `STORABLE_freeze` wrote. The low two bits are its kind.
mod hook {
    /// The kind of a tied variable. Another byte follows, which is `TIED_KINDS` plus the variable's kind.
    pub const TIED: u8 = 3;
    pub const TIED_KINDS: u8 = 4;
    pub const LONG_CLASS: u8 = 4;
    pub const LONG_DATA: u8 = 8;
    pub const LONG_LIST: u8 = 0x10;
    pub const KNOWN_CLASS: u8 = 0x20;
    /// Another thing comes first, and then these flags again.
    pub const MORE: u8 = 0x40;
    pub const HAS_LIST: u8 = 0x80;
}

/// The flags of a key in a flagged hash.
mod key {
    pub const UTF8: u8 = 1;
    pub const WAS_UTF8: u8 = 2;
    pub const LOCKED: u8 = 4;
    pub const IS_THING: u8 = 8;
    pub const PLACEHOLDER: u8 = 16;
}

pub fn install(vm: &mut Vm) -> Result<()> {
    let constants = [("BIN_MAJOR", MAJOR), ("BIN_MINOR", MINOR), ("BIN_WRITE_MINOR", WRITTEN_MINOR), ("CAN_FLOCK", 1)];
    crate::define_constants(vm, "Storable", &constants.map(|(name, value)| (name, value.into())));
    vm.define_subs("Storable", &[MSTORE, NET_MSTORE, PSTORE, NET_PSTORE, MRETRIEVE, PRETRIEVE, DCLONE]);
    vm.define_subs("Storable", &[INIT_PERINTERP, IS_STORING, IS_RETRIEVING, LAST_OP_IN_NETORDER]);
    vm.define_subs("Storable", &[STACK_DEPTH, STACK_DEPTH_HASH]);
    Ok(())
}

/// Who is to read an image.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    /// A machine with this one's byte order and sizes.
    Platform,
    Network,
    /// This very call of `dclone`.
    Clone,
}

#[native(proto = "$")]
fn mstore(vm: &mut Vm, root: &Value) -> Result<Str> {
    Ok(Str::from_bytes(&write::freeze(vm, root, Audience::Platform)?))
}

#[native(proto = "$")]
fn net_mstore(vm: &mut Vm, root: &Value) -> Result<Str> {
    Ok(Str::from_bytes(&write::freeze(vm, root, Audience::Network)?))
}

#[native(proto = "$$")]
fn pstore(vm: &mut Vm, file: Target, root: &Value) -> Result<Option<bool>> {
    store(vm, &file, root, Audience::Platform)
}

#[native(proto = "$$")]
fn net_pstore(vm: &mut Vm, file: Target, root: &Value) -> Result<Option<bool>> {
    store(vm, &file, root, Audience::Network)
}

fn store(vm: &mut Vm, file: &Target, root: &Value, audience: Audience) -> Result<Option<bool>> {
    let image = Str::from_bytes(&[FILE_MAGIC, &write::freeze(vm, root, audience)?].concat());
    Ok(vm.write_text(file, &image, "store")?.then_some(true))
}

#[native(proto = "$;$")]
fn mretrieve(vm: &mut Vm, frozen: &Value, flags: Given<i64>) -> Result<Value> {
    let mut image = vm.to_str(frozen)?;
    if !image.downgrade() {
        return Err(vm.error("Frozen string corrupt - contains characters outside 0-255"));
    }
    read::thaw(vm, Source::String { rest: image.bytes(), is_tainted: frozen.is_tainted() }, flags.or(ALL_PERMISSIONS))
}

#[native(proto = "$;$")]
fn pretrieve(vm: &mut Vm, file: Target, flags: Given<i64>) -> Result<Value> {
    read::thaw(vm, Source::File(file), flags.or(ALL_PERMISSIONS))
}

#[native(proto = "$")]
fn dclone(vm: &mut Vm, root: &Value) -> Result<Value> {
    let image = write::freeze(vm, root, Audience::Clone)?;
    read::thaw(vm, Source::Clone { rest: &image }, ALL_PERMISSIONS)
}

#[native(proto = "")]
fn init_perinterp(vm: &mut Vm) -> bool {
    Activity::default().swap(vm).is_network
}

#[native(proto = "")]
fn is_storing(vm: &mut Vm) -> bool {
    Activity::current(vm).is_storing
}

#[native(proto = "")]
fn is_retrieving(vm: &mut Vm) -> bool {
    Activity::current(vm).is_retrieving
}

#[native(proto = "")]
fn last_op_in_netorder(vm: &mut Vm) -> bool {
    Activity::current(vm).is_network
}

#[native]
fn stack_depth(vm: &mut Vm, depth: Option<Value>) -> Value {
    limit(vm, "recursion_limit", depth)
}

#[native]
fn stack_depth_hash(vm: &mut Vm, depth: Option<Value>) -> Value {
    limit(vm, "recursion_limit_hash", depth)
}

/// What hooks may ask about. It is kept in a package variable, as three bits.
#[derive(Clone, Copy, Default)]
struct Activity {
    is_storing: bool,
    is_retrieving: bool,
    is_network: bool,
}

impl Activity {
    fn current(vm: &mut Vm) -> Activity {
        let bits = setting(vm, "_activity").plain_number().clamped();
        Activity { is_storing: bits & 1 != 0, is_retrieving: bits & 2 != 0, is_network: bits & 4 != 0 }
    }

    fn swap(self, vm: &mut Vm) -> Activity {
        let old = Activity::current(vm);
        let bits = self.is_storing as i64 | (self.is_retrieving as i64) << 1 | (self.is_network as i64) << 2;
        vm.glob("Storable::_activity").scalar().set(bits.into());
        old
    }

    fn during<T>(self, vm: &mut Vm, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer = self.swap(vm);
        let result = work(vm);
        Activity { is_network: self.is_network, ..outer }.swap(vm);
        result
    }
}

fn setting(vm: &mut Vm, name: &str) -> Value {
    let package = vm.package("Storable");
    vm.glob_in(&package, name).scalar().get()
}

fn limit(vm: &mut Vm, name: &str, depth: Option<Value>) -> Value {
    if let Some(depth) = depth {
        vm.glob(&format!("Storable::{name}")).scalar().set(depth);
    }
    setting(vm, name)
}
