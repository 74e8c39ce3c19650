//! Room in the `Vm`, and in each routine, for state whose type only a higher module knows.
//!
//! That module names the type with an `impl Part`, and keeps its fields private. The state lies inline, so reaching it
//! costs no more than any other field does.

pub(crate) trait Part {
    type State;
}

pub(crate) type State<P> = <P as Part>::State;

macro_rules! parts {
    ($($name:ident),*) => { $(pub(crate) enum $name {})* };
}

// Of the interpreter.
parts!(Reports, Symbols, UndoLog, Objects, Process, Files, Patterns, Execution, Recorder, Compiler);
// Of a routine.
parts!(MethodCache, PatternSite, Translation, Tiers);
