# Each thread has its own interpreter for C, with copies of what C attached to the original's objects.
package Keshi::Test::Threads;
use strict;
use warnings;
use threads;
BEGIN { (require './check.pl')->(__PACKAGE__) }

sub in_thread { threads->create({ list => 1 }, @_)->join }

yields '1|0|0|7|1', context();
yields '2|1|5|7|1', in_thread \&context_by_alias;
yields '2|2|0|7|1', in_thread sub { in_thread \&context };
yields '2|0|0|7|1', context();

our @known = (1);
our $box = boxed({ own => [2], known => \@known });
yields 'Made|2|1|2', in_thread sub { ref $box, payload($box)->{own}[0]++, payload($box)->{known} == \@known, boxes() };
yields '2|1', payload($box)->{own}[0], boxes();

my ($returned) = in_thread sub { boxed(['made there']) };
yields 'Made|made there|2', ref $returned, payload($returned)->[0], boxes();

count_reads(our $counted);
yields 'read 1', "$counted";
yields 'read 2|read 3', in_thread sub { "$counted", "$counted" };
yields 'read 2', "$counted";

our $secret = hidden(12345);
yields 12345, in_thread sub { revealed($secret) };

my @threads = map { threads->create(sub { my $sum = 0; $sum += payload(boxed($_)) for 1 .. 2000; $sum }) } 1 .. 4;
yields '2001000|2001000|2001000|2001000', map $_->join, @threads;
