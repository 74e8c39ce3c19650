# The standard debugger, unchanged, with the commands of its summary.
use v5.36;
use File::Spec;
chdir($ENV{HOME} = $ENV{TMPDIR});
sub write_file ($name, $text) { open my $file, '>', $name or die $!; print $file $text; close $file; chmod 0600, $name }
write_file 'Cart.pm', <<'END';
package Cart;
our @ISA = ('Box');
our $VERSION = '1.5';
sub Box::size { 1 }
sub new { bless { items => [] }, shift }
sub add {
    my ($self, $item) = @_;
    push $self->{items}->@*, $item;
    return scalar @{ $self->{items} };
}
1;
END
write_file 'shop.pl', <<'END';
our ($total, @names) = (0, 'ann', 'bob');
sub price {
    my ($count) = @_;
    my $cost = $count * 3;
    return $cost;
}
require './Cart.pm';
my $cart = Cart->new;
for my $n (1 .. 4) {
    $total += price($n);
    $cart->add($n);
}
print "total $total\n";
price(9);
print "done\n";
END
write_file 'more.db', qq{p "from a file"\n};
my @commands = (
    'h h', 'h b', 'n', 'l', '-', 'l 2+2', 'l 3-5', 'l 9', 'l price', 'v 8', '.', '/cost/', '?total?', 'b load ./Cart.pm',
    'b postpone Cart::add', 'L', 'b compile Cart::new', 'c', 'c', 'T', 'n', 'r', 's', 's', 'p "@_"', 'r', 'f Cart.pm', 'l 6-9',
    'S Cart', 'S ^main::p', 'b shop.pl:5 $cost > 3', 'f shop.pl', 'a 10 print $DB::OUT "action $n\n"', 'c', 'T', 'n',
    'x $self', 'x 1 $self', 'm $self', 'i Cart', 'B 7', 'c', 'disable shop.pl:5', 'enable shop.pl:5', '$cost = 100', 'B *',
    'w $total', 'c', 'L w', 'W *', 'A *', 'X total', 'V main names', '< print $DB::OUT "before\n"', '<< 1', '< ?',
    '> print $DB::OUT "after\n"', '>> 2', '> ?', '{ p "prompt"', '{{ p "again"', '{ ?', 'n', '< *', '> *', '{ *', 't', 'c 13',
    't', 't price(1)', 'o frame=2', 'n', 'n', 'o frame=0', 'o hashDepth?', 'o arrayDepth=1', 'x [1, 2]', '= show p', 'show 42',
    '=', 'H -3', '! -2', '!! true', 'source more.db', 'save saved.db', 's price(2)', 'n', 'p $count', '|p 1', '||p 2', 'e', 'E', 'r', 'b price',
    'c', 'q',
);
write_file '.perldb', "require B; parse_options('NonStop=0 TTY=db.out ReadLine=0 ornaments=0');\nsub afterinit { push \@DB::typeahead, "
    . join(', ', map {"q\0$_\0"} @commands) . " }\n";
write_file 'db.out', '';
@ENV{qw(PERLDB_OPTS PERL_RL PAGER)} = ('ReadLine=0', 'Stub', 'cat');
open my $run, '-|', $^X, '-d', 'shop.pl' or die $!;
print <$run>;
close $run;
open my $log, '<', 'db.out' or die $!;
print map { s/0x[0-9a-f]+/ADDRESS/gr =~ s{\(eval \d+\)\[\S*/}{(eval)[}gr =~ s{/\S*/perl5db}{perl5db}gr } <$log>;
