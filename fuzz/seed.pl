# Fills fuzz/corpus with inputs to start from:  keshi fuzz/seed.pl
use v5.36;
use File::Path 'make_path';
use Storable qw(freeze nfreeze);

sub save ($target, @inputs) {
    make_path "fuzz/corpus/$target";
    while (my ($number, $input) = each @inputs) {
        open my $file, '>', "fuzz/corpus/$target/$number" or die "Can't write an input: $!\n";
        print $file $input;
    }
}

my @lines = do { local @ARGV = glob 'tests/cases/*/*.pl'; <> };
my @perl6 = do { local @ARGV = 'tests/perl6/table.tsv';   <> };
my @quoted = map { /(?:pack|printf)\W+?['"](.+?)['"]/g } @lines;
save source    => map { join '', @lines[$_ * 5 .. $_ * 5 + 4] } 0 .. @lines / 5 - 1;
save patterns  => map("\0$_\0abc", map {m{(?:=~ m?|qr)/(.+?)/}g} @lines), map { "\3" . tr/\t/\0/r } @perl6;
save templates => map { ("\0$_\0some bytes to unpack", "\1$_", "\2$_") } @quoted;

sub Hooked::STORABLE_freeze ($self, $) { 'state', [1] }
sub Hooked::STORABLE_thaw (@)          { }
sub Tied::TIEHASH ($class)             { bless [], $class }
tie my %tied, 'Tied';
my $cycle = [1, -300, 2**40, 1.5, undef, !!1, "\x{263a}", v1.2.3, \'text', qr/a/i, bless({ key => [] }, 'Class')];
builtin::weaken($cycle->[@$cycle] = $cycle);
save storable => map { freeze([$_]), nfreeze([$_]) } @$cycle, \%tied, bless [], 'Hooked';
