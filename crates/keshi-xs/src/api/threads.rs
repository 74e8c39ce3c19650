//! What C has attached to objects, on its way to another thread, and `sv_dup`.

use super::prelude::*;
use crate::annex::{COUNTS_OBJECT, Magic, SCALAR_KEY};
use keshi_runtime::{Header, Packer, Receiver, Unpacker};
use keshi_vm::ForeignThreads;
use std::ffi::CStr;
use std::ptr;

pub(crate) const HOOKS: ForeignThreads = ForeignThreads { arrived, copy_of, settled };

unsafe extern "C" {
    fn keshi_note_copy(perl: *const c_void, original: usize, copy: *const c_void);
    fn keshi_find_copy(perl: *const c_void, original: usize) -> *const c_void;
    fn keshi_run_dup_magic(perl: *const c_void, object: *const c_void);
    fn keshi_forget_copies(perl: *const c_void, unused: *const c_void);
}

fn find_copy(perl: &Perl, original: usize) -> Option<Sv> {
    // SAFETY: the table has the addresses of objects, which are held until it is emptied.
    unsafe { keshi_find_copy(perl.address(), original).cast::<Header>().as_ref() }.map(Sv::of)
}

/// The fields of magic that are no pointers, or point to what C owns.
type PlainMagic = (usize, u16, u8, u8, isize, usize);

fn pack_magic(magic: &Magic, packer: &mut Packer) {
    let (table, pointer, length) = (magic.table.get(), magic.pointer.get(), magic.length.get());
    let (table_address, address) = (table.expose_provenance(), pointer.expose_provenance());
    packer.plain::<PlainMagic>((
        table_address,
        magic.private.get(),
        magic.kind.get(),
        magic.flags.get(),
        length,
        address,
    ));
    packer.put(&magic.object.get().map(|object| object.reference()));
    match length {
        _ if pointer.is_null() => {}
        SCALAR_KEY => packer.put(&magic.held().last().map(|key| key.reference())),
        // SAFETY: magic with a length owns that much text.
        1.. => packer.bytes(unsafe { std::slice::from_raw_parts(pointer.cast(), length as usize) }),
        _ => {}
    }
}

/// The object, with a count that is now C's.
fn counted(reference: Value) -> Option<Sv> {
    std::mem::ManuallyDrop::new(reference).referent().map(Sv::of)
}

fn unpack_magic(annex: &Annex, unpacker: &mut Unpacker) -> Option<()> {
    let (table, private, kind, flags, length, pointer): PlainMagic = unpacker.plain()?;
    let (magic, object) = (annex.add(kind), unpacker.take::<Option<Value>>()?.unwrap_or_default());
    magic.table.set(ptr::with_exposed_provenance(table));
    magic.private.set(private);
    magic.flags.set(flags);
    magic.length.set(length);
    magic.object.set(if flags & COUNTS_OBJECT != 0 { counted(object) } else { object.referent().map(Sv::of) });
    magic.pointer.set(match length {
        _ if pointer == 0 => ptr::null_mut(),
        SCALAR_KEY => counted(unpacker.take::<Option<Value>>()??)?.pointer().as_ptr().cast(),
        1.. => {
            let text = unpacker.bytes();
            // SAFETY: the block has room for the text and a NUL.
            unsafe {
                let block = ptr::NonNull::new(libc::calloc(1, text.len() + 1))
                    .unwrap_or_else(|| keshi_runtime::out_of_memory());
                libc::memcpy(block.as_ptr(), text.as_ptr().cast(), text.len()).cast()
            }
        }
        _ => ptr::with_exposed_provenance_mut(pointer),
    });
    Some(())
}

pub(crate) fn pack_annex(annex: &Annex, packer: &mut Packer) {
    let it = &annex.fields;
    packer.plain((it.function.get(), it.any.get(), it.magic_flags.get(), it.code_flags.get()));
    // SAFETY: a sub's file is null, or ends in a NUL and outlasts the sub.
    packer.plain((!it.file.get().is_null()).then(|| unsafe { CStr::from_ptr(it.file.get()) }.to_owned()));
    let is_kept = |magic: &&Magic| packer.receiver != Receiver::Later && !super::magic::is_shown(magic);
    let chain: Vec<_> = annex.chain().filter(is_kept).collect();
    packer.number(chain.len());
    // Each is added in front of the others.
    chain.into_iter().rev().for_each(|magic| pack_magic(magic, packer));
}

pub(crate) fn unpack_annex(object: &Header, unpacker: &mut Unpacker) -> Option<()> {
    let (annex, perl) = (Annex::reach(object), Perl::of(unpacker.destination()));
    let (it, (function, any, magic_flags, code_flags)) = (&annex.fields, unpacker.plain::<(_, _, u32, _)>()?);
    it.function.set(function);
    it.any.set(any);
    it.magic_flags.set(magic_flags & !super::magic::SUSPENDED);
    it.code_flags.set(code_flags);
    unpacker.plain::<Option<std::ffi::CString>>()?.inspect(|file| it.file.set(perl.lasting_chars(file.as_bytes())));
    annex.world.get_or_init(|| perl.world.clone());
    (0..unpacker.number()).try_for_each(|_| unpack_magic(annex, unpacker))
}

fn arrived(vm: &mut Vm, objects: &[Value], origins: &[usize]) -> Result<()> {
    let (perl, mut with_magic) = (Perl::of(vm), Vec::new());
    for (object, &origin) in objects.iter().zip(origins).filter_map(|(it, origin)| Some((it.referent()?, origin))) {
        if find_copy(&perl, origin).is_some() {
            continue;
        }
        // SAFETY: it only adds to a table of addresses, which the caller's objects outlast.
        unsafe { keshi_note_copy(perl.address(), origin, object.pointer().as_ptr().cast()) };
        with_magic
            .extend(Annex::of(object).filter(|annex| annex.chain().next().is_some()).map(|annex| (object, annex)));
    }
    for (object, annex) in with_magic {
        // What magic points to without a count must last, even if nothing else came with it.
        let uncounted =
            annex.chain().filter(|magic| magic.flags.get() & COUNTS_OBJECT == 0).filter_map(|it| it.object.get());
        uncounted.filter(|it| it.count() == 1).for_each(|it| std::mem::forget(it.reference()));
        perl.enter_with(vm, keshi_run_dup_magic, object)?;
    }
    Ok(())
}

fn copy_of(vm: &mut Vm, address: usize) -> Value {
    find_copy(&Perl::of(vm), address).map(|copy| copy.reference()).into()
}

fn settled(vm: &mut Vm) -> Result<()> {
    let perl = Perl::of(vm);
    perl.enter(vm, (keshi_forget_copies, ptr::null()), || {}, || Ok(()))?;
    perl.duplicates.take();
    Ok(())
}

/// Copies an object that only C has held, from the thread that is waiting. The copy has a count that is C's.
pub fn keshi_duplicate_object(perl: &Perl, original: Sv) -> Result<Option<Sv>> {
    let (mut packer, own) = (Packer::new(Receiver::Running), perl.ask(Perl::of));
    packer.is_copied = Some(Box::new(move |original| find_copy(&own, original).is_some()));
    packer.put(&original.reference());
    let parcel = packer.finish();
    perl.run(|vm| {
        let mut unpacker = Unpacker::new(&parcel, Receiver::Running, vm);
        let (copy, objects) = (unpacker.take::<Value>(), unpacker.finish().unwrap_or_default());
        perl.duplicates.borrow_mut().extend_from_slice(&objects);
        arrived(vm, &objects, &parcel.origins).map(|()| copy.and_then(counted))
    })
}

/// Lets C release what its magic has, as a thread ends.
pub(crate) fn free_all_magic(vm: &mut Vm) -> Result<()> {
    let has_destructor = |object: &&Header| Annex::of(object).is_some_and(|it| it.chain().any(Magic::has_destructor));
    let all = vm.reachable(vm.world.survivors());
    all.iter().filter_map(Value::referent).filter(has_destructor).try_for_each(|it| crate::annex::free_magic(vm, it))
}
