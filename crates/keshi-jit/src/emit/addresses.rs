//! Fixed addresses, and the pointers that are found through globs and captures.

use crate::prelude::*;

impl Translator<'_> {
    /// The memory at an address. A high one takes the spare register.
    pub fn fixed(&mut self, address: usize, spare: Gpr) -> Memory {
        Memory::absolute(address).unwrap_or_else(|| {
            self.asm.set(spare, address as u64);
            spare.at(0)
        })
    }

    /// Compares a word with an address. It may change RAX.
    pub fn compare_address(&mut self, word: Location, address: u64) {
        match i32::try_from(address) {
            Ok(low) => self.asm.compare_number(W64, word, low),
            _ => {
                self.asm.set(RAX, address);
                self.asm.compare(RAX, word);
            }
        }
    }

    /// `NotEqual` then says that a destructor or a signal handler is waiting.
    pub fn test_attention(&mut self, spare: Gpr) {
        let flag = self.fixed(self.request.world.attention.as_ptr().expose_provenance(), spare);
        self.asm.compare_number(W8, flag, 0);
    }

    pub fn generation(&mut self, spare: Gpr) -> Memory {
        self.fixed(self.request.world.generation.as_ptr().expose_provenance(), spare)
    }

    pub fn glob(&self, operand: Operand) -> Option<*const Glob> {
        if let Value::Glob(glob) = self.constant(operand)? { Some(&raw const **glob) } else { None }
    }

    /// What a glob, which the routine's constants keep alive, has in one of its slots. It may be null.
    pub fn load_glob_slot(&mut self, to: Gpr, glob: *const Glob, offset: usize) {
        let slots = self.fixed(glob.expose_provenance() + Glob::SLOTS_OFFSET, to);
        self.asm.load(to, slots);
        self.asm.load(to, to.at(offset));
    }

    /// The same, guarded to be there.
    pub fn glob_slot(&mut self, glob: *const Glob, offset: usize) -> Gpr {
        self.pointer_at(Source::Glob(glob, offset), Types::NONE)
    }

    pub fn find_cached(&mut self, source: Source) -> Option<Cached> {
        self.state
            .cached
            .iter()
            .find(|cached| cached.source == source)
            .copied()
            .inspect(|cached| self.pool.lock(1 << cached.gpr.0))
    }

    /// The pointer in a glob's slot, or in a capture that is guarded to be of this type.
    pub fn pointer_at(&mut self, source: Source, types: Types) -> Gpr {
        if let Some(cached) = self.find_cached(source).filter(|cached| cached.types == types) {
            return cached.gpr;
        }
        let gpr = self.gpr();
        match source {
            Source::Glob(glob, offset) => {
                self.load_glob_slot(gpr, glob, offset);
                self.fail_if_null(gpr);
            }
            Source::Capture(depth, operand) => {
                self.load_captures(depth.into(), gpr);
                self.narrow(Val::slot(gpr.at(operand.offset()), Types::ALL), types);
                self.asm.load(gpr, gpr.at(operand.offset() + 8));
            }
        }
        self.state.cached.retain(|cached| cached.source != source);
        self.state.cached.push(Cached { source, gpr, types, clear_flags: 0 });
        gpr
    }

    /// For when a loop may have given a package scalar another cell. Globs can share their slots.
    pub fn forget_package_scalars(&mut self, except: Option<Gpr>) {
        self.state
            .cached
            .retain(|it| Some(it.gpr) == except || !matches!(it.source, Source::Glob(_, Glob::SCALAR_OFFSET)));
    }
}
