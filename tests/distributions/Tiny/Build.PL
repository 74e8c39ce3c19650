use Module::Build::Tiny;
Build_PL();
