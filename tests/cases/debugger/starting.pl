# Line numbers stay right when PERL5DB has several lines, and -d on the #! line comes after the modules of -M.
$ENV{PERL5DB} = "sub DB::DB {\n}\n# the end\n";
system $^X, '-d', '-e', 'print __LINE__, " ", ${"::_<-e"}[1]';
system $^X, '-Mstrict; BEGIN { $INC{"Devel/Made.pm"} = 1 }', '-e', '#!perl -d:Made', '-e', 'sub DB::DB {} print __LINE__, "\n"';
