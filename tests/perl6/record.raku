# Fills in the third column of table.tsv with what Rakudo matches: raku record.raku
use MONKEY-SEE-NO-EVAL;

my %escapes = n => "\n", t => "\t", r => "\r", '\\' => '\\';
sub unescape($text) { $text.subst(/\\ (<[ntr\\]>)/, { %escapes{$0} }, :g) }

# A repeated capture is a list in Raku, and its last item in Perl.
sub span(Mu $capture) {
    my $last = $capture ~~ Match ?? $capture !! $capture ~~ Positional ?? $capture.tail !! Nil;
    $last.defined ?? "{$last.from}..{$last.to}" !! '-';
}

my $table = $*PROGRAM.sibling('table.tsv');
my @rows = $table.lines.map: -> $line {
    if $line.starts-with('##') { $line }
    else {
        my ($pattern, $subject) = $line.split("\t");
        # Rakudo finds a rule only if it is declared outside the pattern.
        $pattern.subst('␤', "\n", :g) ~~ / ^ ( ':my' .* '};' )? (.*) /;
        my ($rules, $body) = ~($0 // ''), ~$1;
        my $regex = try EVAL "no worries; {$rules.subst(':my', 'my', :g)} rx/$body/";
        my $result = 'error';
        with $regex {
            $result = 'none';
            if unescape($subject) ~~ $regex -> $match {
                my @numbered = $match.list.map(-> Mu $capture { span($capture) });
                @numbered.pop while @numbered && @numbered.tail eq '-';
                my @named = $match.hash.sort.grep({ span(.value) ne '-' }).map: {
                    "{.key}={(.value ~~ Match ?? .value !! .value.tail).Str.subst(/\s/, '_', :g)}"
                };
                $result = (span($match), |@numbered, |@named).join(' ');
            }
        }
        "$pattern\t$subject\t$result";
    }
}
$table.spurt(@rows.map(* ~ "\n").join);
