//! Perl's values, containers, symbol tables and I/O.
