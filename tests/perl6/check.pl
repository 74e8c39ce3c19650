# Prints each row of table.tsv on which Regexp::Perl6 differs from Rakudo, and then how many rows there are.
use strict;
use warnings;
use utf8;

my %escapes = (n => "\n", t => "\t", r => "\r", '\\' => '\\');

sub compile { my ($pattern) = @_; use Regexp::Perl6; eval { qr/$pattern/ } }

sub outcome {
    my ($pattern, $subject) = @_;
    my $regex = compile($pattern) // return $@ =~ /<-- HERE/ ? 'error' : $@;
    return 'none' unless $subject =~ $regex;
    my @spans = map { defined $-[$_] ? "$-[$_]..$+[$_]" : '-' } 0 .. $#-;
    my %named = %+;
    return join ' ', @spans, map { "$_=" . $named{$_} =~ s/\s/_/gr } sort keys %named;
}

binmode STDOUT, ':utf8';
open my $table, '<:utf8', 'table.tsv' or die "table.tsv: $!";
my $rows = 0;
while (my $line = <$table>) {
    next if $line =~ /^##/;
    chomp $line;
    my ($pattern, $subject, $expected) = split /\t/, $line;
    my $got = outcome($pattern =~ tr/␤/\n/r, $subject =~ s/\\([ntr\\])/$escapes{$1}/gr);
    print "$line\tgot $got\n" if $got ne $expected;
    $rows++;
}
print "$rows rows\n";
