#!/usr/bin/perl
# Writes encodings.txt by asking perl 5.44 what each of Encode's table-driven encodings does:
#     perl record_encodings.pl > encodings.txt
# `src/encoding/table.rs` describes the format.
use v5.36;
use Encode qw(:fallback_all find_encoding);

binmode STDOUT, ':utf8';
for my $name (Encode->encodings(':all')) {
    my $encoding = find_encoding($name);
    next if ref $encoding ne 'Encode::XS' || $name eq 'ascii' || $name eq 'iso-8859-1';
    my $substitute = $encoding->encode("\x{10ff00}");
    my $encode     = sub ($text) { my $bytes = $encoding->encode($text, FB_QUIET); length $text ? '' : $bytes };
    say "@ $name ", unpack 'H*', $substitute;

    my (%both, @row);
    for my $entry (decodable($encoding, '')) {
        my ($bytes, $text) = @$entry;
        my $is_both = $encode->($text) eq $bytes;
        $both{$text} = 1 if $is_both;
        if    (!$is_both)        { say single('<', @$entry) }
        elsif (length $text > 1) { say single('=', @$entry) }
        else {
            print_row(splice @row) if @row && hex(unpack 'H*', $bytes) != 1 + hex unpack 'H*', $row[-1][0];
            push @row, $entry;
        }
    }
    print_row(@row);
    for my $block (0 .. 0x2ff) {
        my @characters = map chr, $block << 8 .. $block << 8 | 255;
        next if $block && $encoding->encode(join '', @characters) eq $substitute x 256;
        for my $character (grep !$both{$_}, @characters) {
            my $bytes = $encode->($character);
            say single('>', $bytes, $character) if length $bytes;
        }
    }
}

sub decodable ($encoding, $start) {
    map {
        my $rest = my $bytes = $start . chr;
        my $text = eval { $encoding->decode($rest, DIE_ON_ERR | STOP_AT_PARTIAL) };
        !defined $text ? () : length $text ? [$bytes, $text] : length $bytes < 3 ? decodable($encoding, $bytes) : ();
    } 0 .. 255;
}

sub single ($mark, $bytes, $text) { sprintf '%s %s %*vx', $mark, unpack('H*', $bytes), ' ', $text }

# Long runs, and characters that an editor would hide or reorder, are given by number.
sub print_row (@entries) {
    my $is_open;
    while (@entries) {
        my ($count, $first, $bytes) = (1, ord $entries[0][1], unpack 'H*', $entries[0][0]);
        $count++ while $count < @entries && ord $entries[$count][1] == $first + $count;
        if ($count > 7 || $entries[0][1] =~ /[\p{C}\p{Z}\p{M}\p{Bc=R}\p{Bc=AL}]/) {
            printf "%s+ %s %x %x\n", $is_open ? "\n" : '', $bytes, $first, $count;
            ($is_open) = (0, splice @entries, 0, $count);
        }
        else {
            print $is_open++ ? '' : ": $bytes ", shift(@entries)->[1];
        }
    }
    print "\n" if $is_open;
}
