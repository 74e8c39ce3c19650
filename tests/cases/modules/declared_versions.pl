# VERSION checks what a package declares, and version objects and builtin bundles refuse what is malformed.
use strict;
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };
sub attempt { print eval { $_[0]->() } // $@ =~ s/ at .*//sr, "\n" }

for our $VERSION ('1.10', 1.10, v1.2, '3alpha', 20240101120000) {
    attempt sub { main->VERSION };
}
for my $text ('1_', '1..2', '1.2 ', '2147483648', v1.2.3_0) {
    attempt sub { version->new($text) };
}
for my $bundle (qw(:5.40 :5.1000 :5.40.1.2 :5.+40)) {
    attempt sub { eval "use builtin '$bundle'; 'imported'" or die };
}
