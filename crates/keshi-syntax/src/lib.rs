//! Perl's lexer, parser, scopes and syntax tree. Nothing here knows about run-time values.

pub mod features;
pub mod flat;
pub mod host;
pub mod inert;
pub mod outline;
mod parser;
pub mod pragmas;
pub mod print;
pub mod shape;
pub mod token;
pub mod transcript;
pub mod tree;
pub mod usage;
pub mod version;
pub mod warnings;

pub use parser::{
    Cause, DataSection, Failure, NESTING_LIMIT, Parsed, Source, SourceKind, continues_name, from_utf16, is_keyword,
    line_directive, parse,
};
