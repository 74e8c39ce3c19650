/* The first of the three headers that an extension includes. */
#undef EXT
#undef dEXT
#undef EXTCONST
#undef dEXTCONST
#undef INIT
#undef DOINIT

#define EXT extern
#define dEXT
#define EXTCONST extern const
#define dEXTCONST const
#define INIT(value)
