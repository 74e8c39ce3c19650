# How many library subs have the same ops, in execution order, as in perl 5.36:  keshi op_order.pl PERL
use strict;
use warnings;
use B ();

my @MODULES = qw(
    Benchmark File::Basename File::Compare File::Copy File::Find File::Path File::Temp Getopt::Long Getopt::Std HTTP::Tiny
    JSON::PP Math::Complex Pod::Man Pod::Simple::BlackBox Pod::Text TAP::Parser Term::ANSIColor Test::Builder Text::Balanced
    Text::ParseWords Text::Wrap Tie::File Time::Local
);

# Follows `next` first, and then each branch that it passed.
sub names {
    my @waiting = @_;
    my (%seen, @names);
    while (my $op = shift @waiting) {
        for (; $$op && !$seen{$$op}++; $op = $op->next) {
            push @names, $op->name;
            push @waiting, $op->other if $op->isa('B::LOGOP');
        }
    }
    return "@names";
}

my %ops;
for my $module (@MODULES) {
    require($module =~ s{::}{/}gr . '.pm');
    no strict 'refs';
    for my $name (grep { defined &$_ } map {"${module}::$_"} keys %{"${module}::"}) {
        my $cv = B::svref_2object(\&$name);
        $ops{$name} = names($cv->START) if $cv->STASH->can('NAME') && $cv->STASH->NAME eq $module && ${ $cv->ROOT };
    }
}
my $perl = shift // do { print "$_ $ops{$_}\n" for keys %ops; exit };

open my $reference, '-|', $perl, $0 or die "Can't run $perl: $!\n";
my %expected = map { /(\S+) (.*)/ } <$reference>;
my @different = grep { ($ops{$_} // '') ne $expected{$_} } sort keys %expected;
for my $name (@different) {
    my ($got, $wanted) = map { [split ' ', $_ // ''] } $ops{$name}, $expected{$name};
    my $same = 0;
    $same++ while ($got->[$same] // '') eq ($wanted->[$same] // 'end');
    my $near = sub { join ' ', grep {defined} @{ $_[0] }[ ($same && $same - 1) .. $same + 3 ] };
    print "$name: ", $near->($got), ' | perl: ', $near->($wanted), "\n";
}
my $count = keys %expected;
printf "%d of %d subs (%.1f%%) are the same\n", $count - @different, $count, 100 - 100 * @different / $count;
