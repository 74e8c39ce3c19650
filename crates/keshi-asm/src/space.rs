//! Memory for machine code. Pieces of code lie side by side in blocks, and no page is ever writable and executable at once.
//!
//! Each thread has its own blocks, so no code in them runs while one is being written.

use keshi_os::memory::{Mapping, PAGE};
use std::cell::RefCell;
use std::rc::Rc;

const BLOCK: usize = 128 << 10;
const ALIGNMENT: usize = 16;

/// Code that can be run. Its memory lasts as long as this does, and then until the thread next installs any. So code
/// may drop the last hold on itself, as long as it then only returns.
pub struct Code {
    start: *const u8,
    size: usize,
    _block: Rc<Mapping>,
}

impl Code {
    pub fn start(&self) -> *const u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

#[derive(Default)]
struct Space {
    /// The last is being filled.
    blocks: Vec<Rc<Mapping>>,
    used: usize,
}

thread_local!(static SPACE: RefCell<Space> = RefCell::default());

/// Maps what `lay_out` makes for an address, which is no more than `most` bytes.
pub(crate) fn install(most: usize, lay_out: impl FnOnce(usize) -> Vec<u8>) -> Option<Code> {
    SPACE.try_with(|space| space.borrow_mut().install(most, lay_out)).ok()?
}

impl Space {
    fn install(&mut self, most: usize, lay_out: impl FnOnce(usize) -> Vec<u8>) -> Option<Code> {
        if self.blocks.last().is_none_or(|block| self.used + most + PAGE > block.size()) {
            self.blocks.retain(|block| Rc::strong_count(block) > 1);
            self.used = 0;
            let block = Mapping::low((most + PAGE).next_multiple_of(BLOCK));
            self.blocks.push(Rc::new(block.inspect_err(|_| self.used = usize::MAX / 2).ok()?));
        }
        let block = self.blocks.last()?;
        let start = block.start().wrapping_add(self.used);
        let code = lay_out(start.addr());
        // SAFETY: only this thread runs code in the block, and it is here. No code lies past `used`, and a page is left.
        unsafe { block.add_code(self.used, &code) }.ok()?;
        self.used += code.len().next_multiple_of(ALIGNMENT);
        Some(Code { start, size: code.len(), _block: block.clone() })
    }
}
