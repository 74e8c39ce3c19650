//! Perl's lexer, parser, scopes and syntax tree. Nothing here knows about run-time values.

pub mod builtins;
pub mod features;
pub mod host;
pub mod pragmas;
pub mod tree;
pub mod warnings;
