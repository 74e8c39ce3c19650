package lib;
our $VERSION  = '0.65';
our @ORIG_INC = @INC;
require Config;

# Where compiled and version-specific modules go under a library directory, most specific first.
sub _subdirectories {
    my ($version, $architecture) = @Config::Config{qw(version archname)};
    return if ref $_[0];
    grep(-d, "$_[0]/$version/$architecture", "$_[0]/$version"), -d "$_[0]/$architecture/auto" ? "$_[0]/$architecture" : ();
}

sub import {
    shift;
    for my $path (reverse @_) {
        _carp('Empty compile time value given to use lib') if !length $path;
        _carp('Parameter to use lib must be directory, not file') if !ref $path && -f $path && $path !~ /\.par\z/i;
        unshift @INC, _subdirectories($path), $path;
    }
    my %seen;
    @INC = grep !$seen{$_}++, @INC;
    return;
}

sub unimport {
    shift;
    my %removed = map { $_ => 1 } map { $_, _subdirectories($_) } @_;
    @INC = grep !$removed{$_}, @INC;
    return;
}

sub _carp { require Carp; Carp::carp(@_) }

1;
