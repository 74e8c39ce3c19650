use v5.36;

sub first_of ($list) {
    my $first = $list->[0] +;    # fault
    return $first;
}

sub second_of ($list) {
    if ($list->[1] == ) {    # fault
        return;
    }
    say 2;
    print <<~TEXT 1;    # fault
This is no code.
TEXT
    my $rows = [];
    return $rows->{second};    # fault
}

say 1 +; say frist_of([]);    # fault
}    # fault
say first_of([]);
