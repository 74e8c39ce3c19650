package B::CC;
use parent 'B::C';

1;
