# A package that is opened under an alias keeps its own name.
BEGIN{ $Re::x=1; *Al::=*Re::} package Al; print __PACKAGE__,"\n"; sub z{print scalar(caller),(caller 0)[3],"\n"} z(); Al->z; print ref(bless []),"\n"; print $x,"\n";
