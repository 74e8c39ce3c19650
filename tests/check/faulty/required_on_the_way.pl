use v5.36;
sub report { require Nowhere::At::All }    # fault
sub run    { report() }
run();
