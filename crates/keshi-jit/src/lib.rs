//! Compiles Keshi's hot bytecode to machine code.
