use ExtUtils::CBuilder;
use ExtUtils::MakeMaker;
my @half = ExtUtils::CBuilder->new(quiet => 1)->have_compiler ? (LIBS => '-lm') : (XS => {}, C => []);
WriteMakefile(NAME => 'Maker', VERSION_FROM => 'lib/Maker.pm', @half);
