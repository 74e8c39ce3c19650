/* C++: a class behind the standard typemap's object, with an exception of its own. */
#include <stdexcept>
#include <string>
#include <vector>

#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

static int living;

class Shelf {
    std::vector<std::string> titles;

public:
    Shelf() { living++; }
    ~Shelf() { living--; }
    void add(const char *title) { titles.push_back(title); }
    const char *title(int index) const { return titles.at(index).c_str(); }
};

MODULE = Keshi::Test::Classes  PACKAGE = ShelfPtr

PROTOTYPES: DISABLE

TYPEMAP: <<END
Shelf * T_PTROBJ
END

Shelf *
make()
CODE:
    RETVAL = new Shelf;
OUTPUT:
    RETVAL

void
Shelf::add(const char *title)

const char *
Shelf::title(int index)
CODE:
    try {
        RETVAL = THIS->title(index);
    } catch (const std::out_of_range &) {
        RETVAL = NULL;
    }
    if (!RETVAL) croak("No title %d", index);
OUTPUT:
    RETVAL

void
Shelf::DESTROY()

int
living()
CODE:
    RETVAL = living;
OUTPUT:
    RETVAL
