//! Whether the running instruction and its statement are tainted.

/// Machine code reads and clears the two flags as one word.
#[derive(Clone, Copy, Default)]
#[repr(C, align(2))]
pub(crate) struct Taint {
    /// What the running instruction computes is tainted: it has a tainted input, or has converted a tainted value,
    /// perhaps one that a tie or an overload returned.
    pub is_seen: bool,
    /// The running statement has read a tainted value.
    pub in_statement: bool,
}

impl Taint {
    /// What the last instruction has seen now taints only its statement.
    #[inline]
    pub(crate) fn start_instruction(&mut self) {
        self.in_statement |= std::mem::take(&mut self.is_seen);
    }

    #[inline]
    pub(crate) fn forget(&mut self) {
        *self = Taint::default();
    }
}
