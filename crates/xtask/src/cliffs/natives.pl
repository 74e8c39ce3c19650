# Loads the modules that are named, and prints the name of each native sub but the constants and the loaders.
use strict;
use B ();

eval "require $_; 1" or print STDERR $@ for @ARGV;
my (%seen, @names);
my @packages = 'main::';
while (my $package = shift @packages) {
    no strict 'refs';
    next if $seen{ \%$package }++;
    for my $name (keys %$package) {
        push @packages, "$package$name" if $name =~ /::\z/;
        next if $name !~ /^\w+\z/ || $name eq 'bootstrap' || !defined &{"$package$name"};
        my $code = B::svref_2object(\&{"$package$name"});
        next if !$code->XSUB || $code->CvFLAGS & B::CVf_CONST();
        push @names, $code->GV->STASH->NAME . '::' . $code->GV->NAME;
    }
}
print "$_\n" for sort grep { !$seen{$_}++ } @names;
