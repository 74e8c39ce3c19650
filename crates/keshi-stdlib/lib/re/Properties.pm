package re::Properties;

# The Unicode properties whose tables only the installed library has, such as Age and Numeric_Value, and wildcards.

# Returns the ranges as a sub that defines a property would, or undef.
sub _definition {
    my ($name) = @_;
    local ($@, $!, $_, $., $SIG{__DIE__}, $SIG{__WARN__});
    eval { require Unicode::UCD } or return undef;
    my @names = ($name);
    if (my ($property, undef, $wildcard) = $name =~ m{\A([^=:]+)[=:]\s*\\?([^\w\s+\-{}])(.*?)\\?(?:\2|[)\]>])\z}s) {
        my $pattern = eval { qr/(?iaa:$wildcard)/ } // return undef;
        @names = map "$property=$_", grep {
            grep { /$pattern/ || lc(tr/_ //dr) =~ $pattern } $_, Unicode::UCD::prop_value_aliases($property, $_)
        } grep defined, Unicode::UCD::prop_values($property);
    }
    my $ranges;
    for my $name (@names) {
        my @edges = Unicode::UCD::prop_invlist($name);
        push @edges, ~0 >> 1 if @edges % 2;
        $ranges .= sprintf "%X\t%X\n", shift @edges, shift(@edges) - 1 while @edges;
    }
    return $ranges;
}

1;
