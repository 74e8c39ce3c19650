# An object that lives to the end is destroyed even if its class got a destructor after it was blessed.
our $kept = bless [], 'Late';
eval 'sub Late::DESTROY { print "destroyed in ${^GLOBAL_PHASE}\n" } 1' or die $@;
