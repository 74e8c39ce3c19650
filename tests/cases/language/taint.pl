# Taint spreads through operators, stops at captures and hash keys, and is refused where it could do harm.
my $program = <<'END';
use strict;
use Scalar::Util 'tainted';
my $word = shift;
my %copy = (list => [$word], $word => 1);
$copy{sum} += length $word;
my ($captured) = $word =~ /(\w+)/;
my ($kept) = do { use re 'taint'; $word =~ /(\w+)/ };
open my $file, '<', $^X or die;
my %values = (
    argument => $word, joined => "<$word>", upper => uc $word, element => $copy{list}[0], sum => $copy{sum},
    key => (grep /^w/, keys %copy)[0], captured => $captured, kept => $kept, choice => $word ? 'a' : 'b',
    field => (split //, $word)[1], line => scalar <$file>, path => $ENV{PATH}, constant => 'word',
);
print "$_: ", tainted($values{$_}) ? 'tainted' : 'clean', "\n" for sort keys %values;
for my $attempt (sub { eval $word; die $@ }, sub { unlink $word }, sub { open my $out, '>', $word }, sub { system 'true' },
    sub { my $text = sprintf $word }, sub { require $word }) {
    eval { $attempt->() };
    print $@ =~ s/ at .*//sr, "\n";
}
$ENV{PATH} = '/usr/bin';
delete @ENV{qw(IFS CDPATH ENV BASH_ENV TERM)};
print "mode ${^TAINT}, status ", system('true'), "\n";
END
system $^X, '-T', '-e', $program, 'word';
