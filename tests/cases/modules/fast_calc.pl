# The native methods of Math::BigInt::FastCalc agree with arithmetic, across the digits of its base.
use Math::BigInt only => 'FastCalc';

my $class = 'Math::BigInt::FastCalc';
my @texts = qw(0 1 2 10 999999999 1000000000 5000000001 999999999999999999 1000000000000000000);
print join(' ', map ref $class->$_, qw(_zero _one _two _ten)), "\n";
print join(' ', $_, map $class->_str($class->_copy($class->_new($_))), $_), "\n" for @texts;
for my $method (qw(_len _is_even _is_odd _is_zero _is_one _is_two _is_ten)) {
    print join(' ', $method, map 0 + $class->$method($class->_new($_)), @texts), "\n";
}
for my $method (qw(_inc _dec)) {
    print join(' ', $method, map $class->_str($class->$method($class->_new($_))), @texts[1 .. $#texts]), "\n";
}
for my $left (@texts) {
    print join(' ', map $class->_acmp($class->_new($left), $class->_new($_)), @texts), "\n";
}
print "@{ Math::BigInt::FastCalc::__strip_zeros($_) }\n" for [], [0, 0], [1, 0, 0], [0, 1, '000'];
print Math::BigInt->new(30)->bfac->bdec->bsqrt->binc, "\n";
