# Neither a method that was called once nor @DB::args keeps an object alive.
package Guard { sub new { bless [ $_[1] ] } sub DESTROY { print "$_[0][0] freed\n" } }
sub holding { my $guard = Guard->new(shift); sub { $guard } }

*Host::method = holding('replaced');
Host->method for 1 .. 3;
Host->can('method');
*Host::method = sub { };
print "after replacing\n";

{
    local *Host::method = holding('localised');
    Host->method;
}
print "after local\n";

${'Plugin::state'} = Guard->new('state');
*{'Plugin::run'} = sub { 1 };
my $plugin = bless [], 'Plugin';
$plugin->run;
delete $::{'Plugin::'};
print "deleted, and still runs: ", $plugin->run, "\n";
undef $plugin;
print "after the last object\n";

sub trace { package DB; my @frame = caller 1; print "sees ", ref $DB::args[0], "\n" }
sub traced { trace() }
{
    my $variable = Guard->new('variable');
    traced($variable);
}
print "after the variable\n";
traced(Guard->new('temporary'));
print "after the temporary\n";
