use v5.36;
use Scalar::Util qw(blessed reftype looks_like_number);
use List::Util qw(first);
my $lazy;
$lazy->method if $lazy;
$lazy && $lazy->method;
for my $round (1, 2) {
    say $lazy->{round} if $round > 1;
    $lazy = { round => $round };
}
my $shape = [];
my $reshape = sub { $shape = { a => 1 } };
$reshape->();
say $shape->{a};
my $target = [];
my $pointer = \$target;
$$pointer = { a => 1 };
say $target->{a};
my $evaluated = [];
eval '$evaluated = { a => 1 }';
say $evaluated->{a};
my @rows = ([1], [2]);
$_ = { id => $_->[0] } for @rows;
say $rows[0]{id};
my @cells = ([1], [2]);
for my $cell (@cells) { $cell = { id => 1 } }
say $cells[1]{id};
my %config = (hosts => ['a']);
my $alias = \%config;
$alias->{hosts} = { a => 1 };
say $config{hosts}{a};
my $nested = { inner => [] };
sub replace ($outer) { $outer->{inner} = { a => 1 } }
replace($nested);
say $nested->{inner}{a};
my @mixed = ([1], { a => 1 }, 'text');
for my $item (@mixed) { say ref $item eq 'ARRAY' ? $item->[0] : ref $item ? $item->{a} : $item }
say $_->{a} for grep { ref eq 'HASH' } @mixed;
my $limit = 'auto';
say $limit eq 'auto' ? 0 : $limit + 1;
say $limit + 1 if looks_like_number($limit);
my $name = 'aa';
$name++;
{ no warnings 'numeric'; say 'word' + 1 }
my $list = [];
eval { $list->{a} } or say 'not a hash';
sub context { wantarray ? (a => 1) : [1] }
my %pairs = context();
say scalar(context())->[0];
sub pick ($kind, $data) { $kind eq 'list' ? $data->[0] : $data->{a} }
say pick(list => [1]), pick(map => { a => 1 });
sub optional ($options = undef) { return 0 unless $options; $options->{a} }
say optional(0);
sub three ($x, $y, $z) { $x }
my @two = (1, 2);
say three(@two, 3), three(1 .. 3), three(qw(a b c));
sub swap_me { [] }
{ no warnings; *swap_me = sub { +{ a => 1 } } }
say swap_me()->{a};
sub adopt { bless $_[0], 'Plain' }
sub Plain::hello { 1 }
my $plain = {};
adopt($plain);
say $plain->hello;
my $is_hash = ref $list eq 'HASH';
say $list->{a} if $is_hash;
my ($first, $second) = ([1], { a => 1 });
($first, $second) = ($second, $first);
say $first->{a}, $second->[0];
my $found;
for my $n (1 .. 3) { if ($n == 2) { $found = Plain::new(); last } }
sub Plain::new { bless {}, 'Plain' }
say $found->hello;
my %tree;
$tree{$_}{count}++ for qw(a b);
$tree{list}[0] = 1;
say first { $_ > 1 } @two;
open my $handle, '<', \"line\n" or die;
print $handle->getline;
my $method = 'hello';
say $found->$method;
missing_but_guarded() if defined &missing_but_guarded;
$found->absent if $found->can('absent');
