//! Perl's lexer, parser, scopes and syntax tree.
