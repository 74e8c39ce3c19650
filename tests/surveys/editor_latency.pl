# How soon findings follow an edit, against `perl -c`:  keshi editor_latency.pl PERL WORKSPACE FILE
# WORKSPACE is a directory of modules, as in @INC. Paths are absolute, and need no escapes in a URI.
use v5.36;
use IPC::Open2 'open2';
use JSON::PP qw(decode_json encode_json);
use Time::HiRes 'time';

my ($perl, $workspace, $file) = @ARGV;
my $server = open2(my $output, my $input, $^X, '--lsp');

sub post ($method, $params, %more) {
    my $body = encode_json { jsonrpc => '2.0', method => $method, params => $params, %more };
    print $input 'Content-Length: ', length $body, "\r\n\r\n", $body;
}

# The next message that has this text in it, not yet decoded.
sub receive ($text) {
    while (1) {
        my ($length) = do { local $/ = "\r\n\r\n"; <$output> // die "The server has ended.\n" } =~ /(\d+)/;
        read($output, my $body, $length);
        return $body if index($body, $text) >= 0;
    }
}

sub timed ($work) { my $start = time; $work->(); 1000 * (time - $start) }
sub median (@times) { (sort { $a <=> $b } @times)[@times / 2] }

my @lines = do { local @ARGV = $file; <> };
my %document = (uri => "file://$file");
post initialize => { rootUri => "file://$workspace", capabilities => {} }, id => 1;
printf "first findings: %.0f ms\n", timed sub {
    post 'textDocument/didOpen', { textDocument => { %document, version => 0, text => join '', @lines } };
    receive 'publishDiagnostics';
};

# Any file might have a name in this package, so the server reads them all.
printf "whole workspace: %.0f ms\n", timed sub { post 'workspace/symbol', { query => 'Nowhere::' }, id => 2; receive '"id":2' };

# A call of a misspelt sub is typed into the file's last sub, a key at a time, and must be found at the end.
my ($line) = grep $lines[$_] =~ /^sub \w+/, reverse keys @lines;
die "$file has no sub.\n" if !defined $line;
my ($name) = $lines[$line] =~ /^sub (\w+)/;
$line++ until $lines[$line] =~ /\{\s*$/;
my (@edits, $findings);
my @keys = split //, "    my \$typed = ${name}z(1, 'two', [3]);";
for my $column (-1, keys @keys) {
    my $at = { line => $line + 1, character => $column < 0 ? 0 : $column };
    my $change = { range => { start => $at, end => $at }, text => $column < 0 ? "\n" : $keys[$column] };
    push @edits, timed sub {
        post 'textDocument/didChange', { textDocument => { %document, version => $column + 2 }, contentChanges => [$change] };
        $findings = receive 'publishDiagnostics';
    };
}
grep $_->{message} =~ /${name}z/, decode_json($findings)->{params}{diagnostics}->@* or die "The fault was missed: $findings\n";

my $compile = median map timed(sub { `$perl -I$workspace -c $file 2>&1` =~ /syntax OK/ or die "$perl refuses $file\n" }), 1 .. 11;
my ($peak) = do { local @ARGV = "/proc/$server/status"; map /^VmHWM:\s*(\d+)/, <> };
printf "%d lines: an edit %.1f ms (slowest %.1f), perl -c %.1f ms, %.1f times as fast; %d MB at most\n",
    0 + @lines, median(@edits), (sort { $b <=> $a } @edits)[0], $compile, $compile / median(@edits), $peak / 1024;
