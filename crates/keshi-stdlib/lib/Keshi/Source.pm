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
