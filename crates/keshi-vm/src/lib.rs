//! Keshi's interpreter and Perl's built-in functions.
