package DynaLoader;
our $VERSION = '1.57';
our (@dl_modules, @dl_shared_objects, @dl_librefs, @dl_library_path, @dl_require_symbols, @dl_resolve_using);
require XSLoader;

sub bootstrap {
    if (!$_[0]) {
        require Carp;
        Carp::confess('Usage: DynaLoader::bootstrap(module)');
    }
    goto &XSLoader::load;
}
*bootstrap_inherit = \&bootstrap;

sub dl_load_flags { 0 }

1;
