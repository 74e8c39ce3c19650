die "The debugger is not implemented in Keshi.\n";
