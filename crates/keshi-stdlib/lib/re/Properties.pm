package re::Properties;

# The Unicode properties whose tables only the installed library has, such as Age and Numeric_Value, and wildcards.

# Returns the ranges as a sub that defines a property would, or undef.
sub _definition {
    my ($name) = @_;
    local ($@, $!, $_, $., $SIG{__DIE__}, $SIG{__WARN__});
    return _of_age($name) // _from_database($name);
}

# Programs ask for a character's age to find out which Unicode they have. Its map is far smaller than the database.
sub _of_age {
    my ($name) = @_;
    my ($property, $version) = $name =~ /\A(?:is)?(age|in|present_in)[=:]\s*(\d+\.\d)\z/aai or return undef;
    my $map = do('unicore/To/Age.pl') // return undef;
    return undef if index($map, "\t$version\n") < 0;
    my ($oldest, $ranges) = lc $property eq 'age' ? $version : 0;
    while ($map =~ /^(\w+\t\w*)\t([\d.]+)$/mg) {
        $ranges .= "$1\n" if $oldest <= $2 <= $version;
    }
    return $ranges;
}

sub _from_database {
    my ($name) = @_;
    return undef if $name =~ /\Ais_is_/i;
    eval { require Unicode::UCD } or return undef;
    my $ranges;
    my @names = ($name =~ s/([=:]\s*)-(0+)\z/$1$2/r);
    if (my ($property, undef, $wildcard) = $name =~ m{\A([^=:]+)[=:]\s*\\?([^\w\s+\-{}])(.*?)\\?(?:\2|[)\]>])\z}s) {
        return _named_like($wildcard) if $property =~ /\A\s*na(?:me)?\s*\z/i;
        my $pattern = eval { qr/(?iaa:$wildcard)/ } // return undef;
        $ranges = '' if Unicode::UCD::prop_aliases($property);
        @names = map "$property=$_", grep {
            grep { /$pattern/ || lc(tr/_ //dr) =~ $pattern } $_, Unicode::UCD::prop_value_aliases($property, $_)
        } grep defined, Unicode::UCD::prop_values($property);
    }
    for my $name (@names) {
        my @edges = Unicode::UCD::prop_invlist($name);
        push @edges, ~0 >> 1 if @edges % 2;
        $ranges .= sprintf "%X\t%X\n", shift @edges, shift(@edges) - 1 while @edges;
    }
    return $ranges;
}

# Every character's names, one to a line, and the character for the offset of each line; and the ranges without names.
my ($names, %code_at, $unnamed, %sequences);

sub _list_names {
    require charnames;
    for my $property (qw(Name Name_Alias)) {
        my ($starts, $values) = Unicode::UCD::prop_invmap($property);
        $unnamed //= join '', map sprintf("%X\t%X\n", $starts->[$_], ($starts->[ $_ + 1 ] // 0x110000) - 1), grep !$values->[$_] && $starts->[$_] < 0x110000, keys @$starts;
        for my $range (grep $values->[$_], 0 .. $#$starts - 1) {
            my $value = $values->[$range];
            for my $code ($starts->[$range] .. $starts->[ $range + 1 ] - 1) {
                for my $name (ref $value ? @$value : $value eq '<hangul syllable>' ? charnames::viacode($code) : $value) {
                    $code_at{ length($names //= '') } = $code;
                    $names .= $name =~ s/: \w+\z//r =~ s/<code point>/sprintf '%04X', $code/er . "\n";
                }
            }
        }
    }

    # Four controls keep the names that Unicode 1 gave them.
    for my $name ('LINE FEED (LF)', 'FORM FEED (FF)', 'CARRIAGE RETURN (CR)', 'NEXT LINE (NEL)') {
        $code_at{ length $names } = charnames::vianame($name);
        $names .= "$name\n";
    }
}

sub _named_like {
    my ($wildcard) = @_;
    my $pattern = eval { qr/$wildcard/aa } // return undef;
    # One search through the whole list finds the lines that are worth trying.
    my $anywhere = $wildcard =~ s/\\(.)/$1 eq 'A' ? '^' : lc $1 eq 'z' ? '$' : "\\$1"/ger;
    _list_names() if !defined $names;
    my $ranges = '' =~ $pattern ? $unnamed : '';
    while ($names =~ /$anywhere/aamg && $-[0] < length $names) {
        my ($start, $end) = (rindex($names, "\n", $-[0] - 1) + 1, index $names, "\n", $-[0]);
        $ranges .= sprintf "%X\n", $code_at{$start} if substr($names, $start, $end - $start) =~ $pattern;
        pos $names = $end + 1;
    }
    pos $names = undef;
    # Named sequences come first, as comments.
    %sequences = Unicode::UCD::namedseq() if !%sequences;
    $ranges = sprintf("#%*vX\n", ' ', $sequences{$_}) . $ranges for grep $_ =~ $pattern, keys %sequences;
    return $ranges;
}

1;
