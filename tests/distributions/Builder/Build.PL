use Devel::CheckLib;
use Module::Build;
assert_lib(lib => 'm', header => 'math.h', function => 'return floor(argc / 2.0);');
die "A missing library was found\n" if check_lib(lib => 'no-such-library');
Module::Build->new(module_name => 'Builder', dist_abstract => 'A test', dist_author => 'The Keshi project', license => 'perl')
    ->create_build_script;
