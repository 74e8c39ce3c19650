package Keshi::Source;
our $VERSION = '1.00';
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(of_sub of_op of_caller last_eval last_die);
require XSLoader;
XSLoader::load('Keshi::Source');

package Keshi::Source::Span;
use overload '""' => sub { $_[0]{text} }, bool => sub { 1 }, fallback => 1;

sub text       { $_[0]{text} }
sub file       { $_[0]{file} }
sub line       { $_[0]{line} }
sub column     { $_[0]{column} }
sub end_line   { $_[0]{end_line} }
sub end_column { $_[0]{end_column} }

1;

__END__

=head1 NAME

Keshi::Source - a program's own source, exactly as written

=head1 SYNOPSIS

    use Keshi::Source qw(of_sub last_die);
    print of_sub(\&handler);
    eval { risky() } or warn 'it was this: ', last_die(), "\n";

=head1 DESCRIPTION

Each function returns a span, or undef where there is no source. None is exported by default.

=over

=item of_sub($code)

A sub's definition, from the word C<sub> to its closing brace.

=item of_op($op)

The source that a L<B> op came from.

=item of_caller($level)

The call expression of that C<caller> frame.

=item last_eval()

The C<eval> block that most recently caught an exception.

=item last_die()

The expression that threw it.

=back

A span stringifies to its text, and has the methods C<text>, C<file>, C<line>, C<column>, C<end_line> and
C<end_column>. Columns count characters, from 1.

=head1 SEE ALSO

F<docs/introspection.md> in Keshi's manual.

=cut
