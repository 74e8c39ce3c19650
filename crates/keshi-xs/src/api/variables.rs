//! The interpreter's variables that stand for something which Keshi keeps in another form.

use super::prelude::*;
use crate::mirror::Mirror;
use std::cell::Cell;

/// `$/` and `$\`, which C changes by pointing `PL_rs` and `PL_ors_sv` at other scalars.
const SEPARATORS: [&str; 2] = ["/", "\\"];

#[derive(Default)]
struct Separator {
    place: Cell<Option<Sv>>,
    /// What the place had when the variable last agreed with it.
    seen: Cell<Option<Sv>>,
    /// The variable's own value, while C has not put another scalar in its place.
    own: std::cell::OnceCell<Ptr<Scalar>>,
    glob: std::cell::OnceCell<Ptr<keshi_runtime::Glob>>,
}

impl Separator {
    fn variable(&self, vm: &mut Vm, name: &str) -> Ptr<Scalar> {
        self.glob.get_or_init(|| vm.glob(name)).scalar()
    }
}

/// `struct xpvhv_aux` and then `struct mro_meta`, in `hv.h`.
#[derive(Default)]
#[repr(C)]
pub struct Auxiliary {
    pointer: Cell<usize>,
    weak_holders: Cell<Option<Sv>>,
    counts: [Cell<u32>; 2],
}

pub struct Variables {
    separators: [Separator; 2],
    /// `PL_dowarn`, and what that was.
    warns: [Cell<u8>; 2],
    is_lent: Cell<bool>,
    auxiliary: Auxiliary,
    exits: std::cell::OnceCell<Ptr<Scalar>>,
    pub ports: crate::port::Ports,
    /// The mirror of whatever is not a scalar.
    pub stand_in: Mirror,
}

impl Default for Variables {
    fn default() -> Variables {
        let (separators, warns, is_lent, auxiliary, exits, ports) = Default::default();
        Variables { separators, warns, is_lent, auxiliary, exits, ports, stand_in: Mirror::new() }
    }
}

impl Variables {
    #[inline]
    pub fn flush(&self, perl: &Perl) -> Result<()> {
        self.ports.flush(perl)?;
        let has_changed = |it: &Separator| it.place != it.seen;
        if self.is_lent.get() && (self.separators.iter().any(has_changed) || self.warns[0] != self.warns[1]) {
            return self.write_back(perl);
        }
        Ok(())
    }

    #[cold]
    fn write_back(&self, perl: &Perl) -> Result<()> {
        if self.warns[1].replace(self.warns[0].get()) != self.warns[0].get() {
            perl.ask(|vm| vm.globs.warn_flag.scalar().set(i64::from(self.warns[0].get() & 1).into()));
        }
        for (separator, name) in self.separators.iter().zip(SEPARATORS) {
            if separator.seen.replace(separator.place.get()) != separator.place.get() {
                let value = separator.place.get().map(Sv::value).unwrap_or_default();
                perl.ask(|vm| {
                    let variable = separator.variable(vm, name);
                    vm.set_scalar(&variable, value)
                })?;
            }
        }
        Ok(())
    }
}

pub fn keshi_separator(perl: &Perl, index: usize) -> Result<*mut Option<Sv>> {
    let (variables, index) = (&perl.variables, index.min(1));
    variables.is_lent.set(true);
    let separator = &variables.separators[index];
    let own = separator.own.get_or_init(|| Scalar::new(Value::Undef));
    // SAFETY: it is far above the number of pointers. C frees whatever it finds in the place.
    unsafe { own.set_count(1 << 30) };
    if separator.place == separator.seen && separator.place.get().is_none_or(|sv| sv == Sv::of(own)) {
        let value = perl.ask(|vm| {
            let variable = separator.variable(vm, SEPARATORS[index]);
            vm.get_scalar(&variable)
        })?;
        separator.place.set((index == 0 || value.is_defined()).then(|| Sv::of(own)));
        separator.seen.set(separator.place.get());
        Sv::of(own).overwrite(perl, value);
    }
    Ok(separator.place.as_ptr())
}

pub fn keshi_dowarn(perl: &Perl) -> *mut u8 {
    let variables = &perl.variables;
    variables.is_lent.set(true);
    if variables.warns[0] == variables.warns[1] {
        let warns = perl.ask(|vm| match vm.options.forced_warnings {
            Some(true) => 3,
            Some(false) => 4,
            None => vm.globs.warn_flag.scalar().get().plain_truth().into(),
        });
        variables.warns.iter().for_each(|place| place.set(warns));
    }
    variables.warns[0].as_ptr()
}

/// One number serves all classes, so it changes at least as often as perl's.
pub fn keshi_auxiliary(current: &Perl, hash: ConstSv) -> *mut Auxiliary {
    let auxiliary = &current.variables.auxiliary;
    auxiliary.pointer.set(auxiliary.counts.as_ptr().expose_provenance());
    auxiliary
        .weak_holders
        .set((!hash.has(flag::WATCHED)).then(|| super::magic::sv_get_backrefs(current, hash)).flatten());
    auxiliary.counts.iter().for_each(|count| count.set(current.world.revision.get() as u32));
    std::ptr::from_ref(auxiliary).cast_mut()
}

pub fn keshi_is_destructing(perl: &Perl) -> bool {
    perl.ask(|vm| vm.is_destructing())
}

/// `PL_curstash`.
pub fn keshi_current_stash(perl: &Perl) -> Hv {
    Hv::of(&perl.ask(|vm| vm.package(&vm.place().site.package)).stash)
}

/// What carries the functions of `call_atexit`, as magic.
pub fn keshi_exit_holder(perl: &Perl) -> Sv {
    Sv::of(perl.variables.exits.get_or_init(|| Scalar::new(Value::Undef)))
}

/// Calls them, after global destruction.
pub(crate) fn run_exits(vm: &mut Vm) -> Result<()> {
    let perl = Perl::of(vm);
    perl.variables.exits.get().map_or(Ok(()), |holder| crate::annex::free_magic(vm, holder))
}
