package builtin;
our $VERSION = '0.019';

# The functions and `import` belong to the interpreter, and work without this file.
1;
