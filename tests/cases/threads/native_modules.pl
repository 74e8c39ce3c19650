# The state of native modules follows a thread, and is then its own.
use v5.36;
use threads;
use Digest::MD5;
use Digest::SHA;
use Encode qw(find_encoding);
use List::Util qw(sum first);
use Storable qw(dclone);
use Data::Dumper;
use File::Glob ':bsd_glob';
use POSIX qw(floor EDOM);
use Fcntl qw(S_ISDIR);
use Math::BigInt;
use B qw(svref_2object);
use B::Deparse;
use Opcode qw(opset opmask_add);

my ($md5, $latin) = (Digest::MD5->new->add("a"), find_encoding("latin1"));
sub twice ($number) { $number * 2 }
sub report {
    say join ' ', $md5->add('b')->hexdigest, Digest::SHA::sha1_hex("ab"), $latin->name, length $latin->encode("\xe9");
    local ($Data::Dumper::Terse, $Data::Dumper::Indent) = (1, 0);
    say join ' ', sum(1 .. 4), first(sub { $_ > 2 }, 1 .. 4), Dumper(dclone { a => [1] }), floor(1.5), EDOM;
    say join ' ', S_ISDIR((stat '/')[2]), bsd_glob('/'), Math::BigInt->new(2)**70, &CORE::lc('A'), "@{[ %! ? 'errors' : '' ]}";
    say svref_2object(\&twice)->GV->NAME, ' ', B::Deparse->new->coderef2text(\&twice) =~ /(\$number \* 2)/;
    say eval 'system "true"; 1' ? 'allowed' : $@ =~ s/ at .*//sr;
}
opmask_add opset 'system';
threads->create(\&report)->join;
report();
