# Programs load this to have the whole of %Config at hand before they change @INC.
require Config::Platform;
require Config::Install;
require Config::Compiler;
require Config::Library;
1;
