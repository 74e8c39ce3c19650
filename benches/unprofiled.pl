# Times programs that Keshi is never tuned for, to show whether its speed is general. Do not profile them.
# Usage: keshi benches/unprofiled.pl PERL KESHI
# Needs Debian's cloc, latexdiff, pflogsumm and texinfo.
use v5.36;
use File::Temp 'tempdir';
use List::Util 'min', 'product';
use Time::HiRes 'time';

@ARGV == 2 or die "usage: $0 PERL KESHI\n";
my $scratch = tempdir(CLEANUP => 1);
my @words = qw(river stone lamp garden copper window harbour meadow ladder thunder pocket violet);
srand 1;

sub words ($count) { join ' ', map { $words[rand @words] } 1 .. $count }

sub saved ($name, @text) {
    open my $file, '>', "$scratch/$name" or die "Can't write $name: $!\n";
    print $file @text;
    close $file or die "Can't write $name: $!\n";
    return "$scratch/$name";
}

sub article ($name, @body) { saved($name, "\\documentclass{article}\n\\begin{document}\n", @body, "\\end{document}\n") }

sub delivery ($number) {
    my $start = sprintf 'Mar %2d %02d:%02d:00 mail postfix', 1 + $number / 5000, $number % 24, $number % 60;
    my ($id, $from, $to) = (sprintf('%010X', $number), map { words(1) . '@' . words(1) . '.example' } 1, 2);
    return "$start/smtpd[7]: $id: client=host.example[192.0.2.@{[ $number % 250 ]}]\n",
        "$start/qmgr[8]: $id: from=<$from>, size=$number, nrcpt=1 (queue active)\n",
        "$start/smtp[9]: $id: to=<$to>, relay=mx.example[192.0.2.1]:25, delay=1.5, status=sent (250 ok)\n";
}

my @sections = map { "\\section{@{[ words(3) ]}}\n@{[ words(60) ]} \$x^{$_}\$ \\emph{@{[ words(4) ]}}.\n\n" } 1 .. 300;
my @nodes = map { "\@node N$_\n\@chapter @{[ words(3) ]}\n\n@{[ words(80) ]} \@code{f$_}, \@pxref{N1}.\n\n" } 1 .. 400;
my %arguments = (
    cloc      => ['--quiet', '--hide-rate', '/usr/share/perl5/Image'],
    latexdiff => ['--no-label', article('old.tex', @sections), article('new.tex', map { s/lamp/torch/r } @sections)],
    pflogsumm => [saved('mail.log', map { delivery($_) } 1 .. 30_000)],
    texi2any  => ['--plaintext', saved('manual.texi', "\\input texinfo\n\@node Top\n\@top Manual\n", @nodes, "\@bye\n")],
);

# Texinfo's optional C parts load only into the perl that they were built for.
$ENV{TEXINFO_XS} = 'omit';
my @ratios;
for my $name (sort keys %arguments) {
    my ($program) = grep { -f } "/usr/bin/$name", "/usr/sbin/$name" or die "$name is not installed\n";
    my (%times, %printed);
    for my $interpreter ((@ARGV) x 3) {
        my $start = time;
        open my $run, '-|', $interpreter, '-I/usr/share/perl5', $program, $arguments{$name}->@* or die "$!\n";
        $printed{ join '', <$run> } = 1;
        close $run;
        push $times{$interpreter}->@*, time - $start;
    }
    %printed == 1 && !$printed{''} or die "$name printed nothing, or something else under Keshi\n";
    my ($perl, $keshi) = map { min $times{$_}->@* } @ARGV;
    push @ratios, $perl / $keshi;
    printf "%-12s %5.2f s %5.2f s %5.2f\n", $name, $perl, $keshi, $ratios[-1];
}
printf "geometric mean %.2f\n", product(@ratios)**(1 / @ratios);
