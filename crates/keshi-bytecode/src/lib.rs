//! Keshi's instruction set, and the lowering of syntax trees to it.
