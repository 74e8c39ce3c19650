# Frees, empties or grows something while an operation is using it. Some of this crashes perl, so it is no recorded case.
use strict;
no warnings;

our (@array, %hash, $text, $code);
package Hook {
    use overload '""' => \&FETCH, '0+' => \&FETCH, '@{}' => sub { [FETCH(@_)] }, fallback => 1;
    sub TIESCALAR { my $action = $_[1]; bless \$action }
    sub FETCH     { ${ $_[0] }->(); 1 }
    sub STORE     { ${ $_[0] }->() }
}
sub Doomed::DESTROY { $_[0][0]->() }

my @changes = (
    sub { @array = %hash = (); $text = '' },
    sub { undef @array; undef %hash; undef $text; undef $code },
    sub { return if @array > 100; push @array, 1 .. 500; @hash{ 1 .. 500 } = (); $text .= 'long' x 500 },
    sub { undef *array; undef *hash; undef *text; undef *code },
    sub { shift @array; delete @hash{qw(a b c)}; $text = "\x{263a}" },
);
my @uses = (
    sub { for my $item (@array) { $_[0]->(); $item .= 'x' } },
    sub { for my $item (values %hash, $text) { $_[0]->(); $item .= 'x' } },
    sub { my $change = shift; my @results = (map({ $change->(); "$_" } @array), grep { $change->(); "$_" } %hash) },
    sub { my $change = shift; my @results = sort { $change->(); $a cmp $b } @array },
    sub { my $change = shift; @array = sort { $change->(); $a cmp $b } @array },
    sub { while (my ($key) = each %hash) { $_[0]->() } },
    sub { my $change = shift; sub { $change->(); "@_"; $_[0] = 1 }->(@array, $hash{a}, $hash{new}, $text) },
    sub { my $change = shift; $code = sub { $change->(); 1 }; $code->() },
    sub { my $change = shift; $text =~ s/(\w)/$change->(); $1/ge },
    sub { my $change = shift; $text =~ /(\w)(?{ $change->() })(\w+)/ and "$1$2$&" },
    sub { $_[0]->() while $text =~ /\w/g },
    sub { local ($array[1], $hash{a}, $text) = (1, 2, 3); $_[0]->() },
    sub { my $part = \substr $text, 2, 5; $_[0]->(); $$part = 'new' },
    sub { open my $file, '<', \$text; getc $file; $_[0]->(); my @lines = <$file> },
    sub { $array[1] = $hash{b} = bless [$_[0]], 'Doomed'; delete $hash{b}; $array[1] = 5; "@array" },
    sub { $hash{b} = bless [$_[0]], 'Doomed'; %hash = (c => 1, %hash, b => 2) },
    sub { $array[1] = bless [$_[0]], 'Doomed'; splice @array, 0, 2, 7; $#array = -1 },
    map {
        my $use = $_;
        (sub { $use->(Hook->TIESCALAR($_[0])) }, sub { tie my $tied, 'Hook', $_[0]; $use->($tied) })
    } (
        sub { $array[ $_[0] ] .= $hash{ $_[0] } .= $_[0] },
        sub { @array[0, $_[0]] = @hash{ 'a', $_[0] } },
        sub { my $joined = join $_[0], @array, $_[0], %hash },
        sub { $text .= $_[0] . $text . $_[0] },
        sub { substr $text, $_[0], $_[0], $_[0] },
        sub { my $made = sprintf('%s%s%s', $text, $_[0], $text) . pack 'a*Na*', $text, $_[0], $text },
        sub { splice @array, $_[0], $_[0], $_[0]; push @array, $_[0], @array },
        sub { ($array[0], $_[0], $hash{a}) = (@array, $_[0]) },
        sub { my @fields = (split($_[0], $text, $_[0]), index($text, $_[0]), $text x $_[0]) },
    ),
);

my $runs = 0;
for my $use (@uses) {
    for my $change (@changes) {
        (@array, %hash) = map {"item $_"} 1 .. 4;
        @hash{qw(a b c)} = map {"value $_"} 1 .. 3;
        $text = 'some words ' . $runs++;
        eval { $use->($change) };
    }
}
print "$runs runs\n";
