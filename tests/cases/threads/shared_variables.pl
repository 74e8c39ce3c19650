# Shared scalars, arrays and hashes, their locks and conditions, and shared objects.
use v5.36;
use threads;
use threads::shared;

my ($count, @list, %table) :shared;
$_->join for map { async { for my $n (1 .. 2000) { lock $count; $count++; push @list, $n; $table{ $n % 3 }++ } } } 1 .. 4;
say join ' ', $count, scalar @list, map "$_=$table{$_}", sort keys %table;

@list = (1, undef, 'x');
$list[5] = 6;
unshift @list, 0;
delete $list[6];
say join ',', scalar @list, map($_ // '-', @list[0, 2, -1]), exists $list[2], pop @list, reverse sort grep defined, @list;
$_ .= '!' for values %table;
@table{"\xe9", "\x{100}"} = (1, 2);
say join ' ', map { sprintf '%vx=%s', $_, $table{$_} } sort keys %table;
{ local $table{0} = 'local'; say async { $table{0} }->join }
my $pairs = 0;
while (my ($key) = each %table) { $pairs++; delete $table{$key} }
say $pairs, ' ', scalar keys %table;
for my $attempt ('splice @list, 0, 1', 'lock my $own', 'cond_wait $count', '&share(sub { })', '$table{a}{b} = 1', '$count = []') {
    say eval("$attempt; 1") ? 'allowed' : $@ =~ s/ at .*//sr;
}

package Account {
    sub new ($class) { threads::shared::shared_clone(bless { balance => 0, log => [] }, $class) }
    sub add ($self, $amount) { lock $self; $self->{balance} += $amount; push $self->{log}->@*, $amount }
    sub DESTROY ($self) { say "closed with $self->{balance}" }
}
{
    my $account = Account->new;
    $_->join for map { threads->create(sub ($amount) { $account->add($amount) }, $_) } 1 .. 3;
    $table{account} = $account;
    say ref $table{account}, ' ', is_shared($table{account}) == is_shared($account);
}
say 'still open';
delete $table{account};
say 'closed';

my $turn :shared = 0;
my @players = map {
    my $own = $_;
    async { for (1 .. 100) { lock $turn; cond_wait $turn until $turn % 2 == $own; $turn++; cond_broadcast $turn } };
} 0, 1;
$_->join for @players;
{ lock $turn; say $turn, ' ', cond_timedwait($turn, time - 1) // 'timed out' }

# A lock ends with its scope, however that is left.
sub fails { lock $turn; die }
eval { fails() };
for (1 .. 2) { lock $turn; next }
async { lock $turn; say 'free' }->join;
