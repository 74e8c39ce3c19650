package re;
our $VERSION   = '0.48';
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(is_regexp regexp_pattern regname regnames regnames_count regmust);

my %hint    = (taint => 0x100000, eval => 0x200000);
my %flag    = (m => 1, s => 2, i => 4, x => 8, xx => 24, n => 32, p => 64, strict => 1024, debug => 1 << 20);
my %charset = (d => 0, l => 1, u => 2, a => 3, aa => 4);

sub import   { shift; $^H |= _change(1, @_) }
sub unimport { shift; my $hints = _change(0, @_); $^H &= ~$hints }

# Applies what lives in %^H, and returns the bits of $^H that the words name.
sub _change {
    my ($enable, @words) = @_;
    my $hints = 0;
    while (defined(my $word = shift @words)) {
        if ($hint{$word}) {
            $hints |= $hint{$word};
        }
        elsif (grep $_ eq $word, @EXPORT_OK) {
            require Exporter;
            Exporter::export('re', scalar caller 1, $word);
        }
        elsif ($word eq 'strict') {
            require warnings;
            warnings::warnif('experimental::re_strict', q("use re 'strict'" is experimental)) if $enable;
            warnings->import('regexp') if $enable;
            if ($enable) { $^H{re_strict} = 1 } else { delete $^H{re_strict} }
            _set_flags($enable, 'strict');
        }
        elsif ($word =~ m{^/(.*)}s) {
            _set_flags($enable, _parse_flags($1));
        }
        elsif ($word =~ /^(?:debug(?:color)?|Debug(?:color)?)\z/) {
            _set_flags($enable, 'debug');
            last if $word =~ /^D/;
        }
        else {
            _carp(qq{Unknown "re" subpragma '$word' (known ones are: 'debug', 'debugcolor', 'eval', 'taint')});
        }
    }
    $hints;
}

sub _parse_flags {
    my $text = shift;
    my (@flags, $charset);
    my %count = (a => $text =~ tr/a//, x => $text =~ tr/x//);
    for my $letter (split //, $text) {
        if (!exists $charset{$letter} && !$flag{$letter}) {
            _carp("Unknown regular expression flag \"$letter\"");
            return;
        }
        if (exists $charset{$letter}) {
            if ($charset && $charset ne $letter) { _carp("The \"$charset\" and \"$letter\" flags are exclusive") }
            elsif ($charset && $letter ne 'a')   { _carp("The \"$letter\" flag may not appear twice") }
            $charset = $letter;
        }
        push @flags, ($count{$letter} // 0) > 1 ? $letter x 2 : $letter;
    }
    _carp("The \"$_\" flag may only appear a maximum of twice") for grep $count{$_} > 2, 'a', 'x';
    @flags;
}

sub _set_flags {
    my ($enable, @flags) = @_;
    $^H{reflags} //= 0;
    for my $flag (@flags) {
        if ($flag{$flag}) {
            $^H{reflags} &= ~($flag eq 'x' ? $flag{xx} : $flag{$flag});
            $^H{reflags} |= $flag{$flag} if $enable;
        }
        elsif ($enable) {
            $^H{reflags_charset} = $charset{$flag};
        }
        elsif (($^H{reflags_charset} // -1) == $charset{$flag}) {
            delete $^H{reflags_charset};
        }
    }
    if ($^H{reflags} || defined $^H{reflags_charset}) { $^H |= 0x2000000 } else { $^H &= ~0x2000000 }
}

sub _carp { require Carp; Carp::carp(@_) }

1;
