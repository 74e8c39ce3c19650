package List::Util;
our $VERSION    = '1.70';
our $XS_VERSION = $VERSION;
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(
    all any first head max maxstr mesh mesh_longest mesh_shortest min minstr none notall pairfirst pairgrep pairkeys
    pairmap pairs pairvalues product reduce reductions sample shuffle sum sum0 tail uniq uniqint uniqnum uniqstr unpairs
    zip zip_longest zip_shortest
);
our $RAND;
require XSLoader;
XSLoader::load('List::Util');

sub import {
    # A second mention keeps $a and $b from being reported as used only once.
    my $package = caller;
    ${"${package}::$_"} = ${"${package}::$_"} for 'a', 'b';
    goto &Exporter::import;
}

sub List::Util::_Pair::key     { $_[0][0] }
sub List::Util::_Pair::value   { $_[0][1] }
sub List::Util::_Pair::TO_JSON { [@{ $_[0] }] }

1;
