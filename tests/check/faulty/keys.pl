use v5.36;
my %settings = (colour => 'red', database => { host => 'here', port => 1 }, size1 => 1);
$settings{verbose} = 1 if @ARGV;
say $settings{color};                # fault
say $settings{verbos};               # fault
say $settings{databse}{host};        # fault
say $settings{database}{hots};       # fault
say $settings{verbose}, $settings{size2}, $settings{absent}, exists $settings{colours};

my %open = (colour => 'red', @ARGV);
say $open{color};
