//! What the columns of the tables can say.

/// What is wanted of an expression.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Context {
    Void,
    Scalar,
    List,
}

/// The type of an operation's result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Gives {
    /// One number, or undef.
    Number,
    /// A number, unless an operand overloads the operation.
    Arithmetic,
    /// One string.
    Text,
    /// Perl's own true or false.
    Truth,
    /// One value of any kind, in any context.
    Scalar,
    /// Any number of values in list context.
    List,
}

/// The most that an operation may do. Any of them may also warn, die, and run the ties and overloads of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effects {
    /// Its result depends on its operands and its pragmas alone.
    Pure,
    /// It looks at the program or the system, and changes nothing but `$!`.
    Reads,
    /// It changes its operands, or what they refer to.
    Operands,
    /// It changes the interpreter's own state, or runs any code.
    Program,
    /// The same, and it adds to the undo log of the running scope.
    Scope,
    /// The same, and it acts outside the program.
    System,
    /// It never returns.
    Leaves,
}

impl Effects {
    /// Whether nothing is lost if an operation whose result is unwanted does not run.
    pub const fn are_none(self) -> bool {
        matches!(self, Effects::Pure | Effects::Reads)
    }
}

/// What a result is, to code that assigns to it or takes an alias of it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alias {
    /// A value of its own.
    Fresh,
    /// The operand itself.
    Operand,
    /// A scalar that stands for a part of the first operand.
    Part,
    /// The element that was taken out of the first operand.
    Element,
    /// The items of its list, or the elements of its container.
    Items,
    /// A value of its own, but assigning to the call has a meaning.
    Target,
}

/// What an operation does with taint. See perlsec.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Taint {
    /// Its results are tainted if an operand is, or if its statement has read a tainted value. This is the default.
    Passes,
    /// The same, but only the operands that it converts count, and each one that it changes keeps a mark of its own.
    Converts,
    /// Its results are values that it was given or that other code returned, each with its own mark.
    HandsOn,
    /// It hands on a list, and passes the mark on in scalar context.
    HandsOnList,
    /// Its result, or its buffer, comes from outside the program.
    Source,
    /// The same, unless the handle that it reads is trusted.
    Reader,
    /// A user's entry, in which the password, the description and the shell are the user's to change.
    User,
}

/// Which tainted arguments an operation refuses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refuses {
    Nothing,
    /// Any, and also a statement that has read a tainted value.
    Any,
    /// The same, but its first argument is a handle or a variable to fill.
    AfterFirst,
    /// As `Any`, and it runs a program, so the environment must be the program's own.
    Command,
    /// The format, which is at this position.
    Format(usize),
}

/// How a call is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// With no operand.
    Term,
    /// A named unary operator.
    Unary,
    ListOperator,
    /// A list operator that may have a handle, with no comma after it.
    WithHandle,
    /// The same, with the name of a program.
    WithProgram,
}

/// What `prototype "CORE::name"` gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Prototype {
    /// The parameters, in the letters that a prototype has.
    OfParameters,
    Written(&'static str),
    /// No prototype can say how it is parsed.
    None,
}
