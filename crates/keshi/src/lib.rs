//! A fast, drop-in Perl 5.
