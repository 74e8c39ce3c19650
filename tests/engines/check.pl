# These programs test what perl does not have, so they state their own results. Each prints only what is wrong.
use v5.36;

sub check ($got, $expected) {
    say 'line ', (caller)[2], ': got ', $got // 'undef', ", not $expected" if ($got // 'undef') ne $expected;
}

sub check_like ($got, $pattern) { say 'line ', (caller)[2], ": got $got, not $pattern" if $got !~ $pattern }

1;
