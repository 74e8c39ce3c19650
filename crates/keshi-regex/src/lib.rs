//! Perl's pattern language: parser, optimiser and matcher.
