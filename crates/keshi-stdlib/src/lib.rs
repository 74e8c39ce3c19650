//! Keshi's native modules and embedded Perl library.
