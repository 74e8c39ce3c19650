/* The tables behind PL_op_name and PL_op_desc. */
#include "internal.h"

#define NAME(name, description) #name,
#define DESCRIPTION(name, description) description,

static char spellings[][24] = {KESHI_EACH_OP(NAME) "freed"};
static char *names[MAXO + 1];
static char *descriptions[] = {KESHI_EACH_OP(DESCRIPTION) "freed op"};
STATIC_ASSERT_DECL(MAXO == OP_max);

static void spell_names(void) {
    for (int op = 0; op <= MAXO; op++) {
        names[op] = spellings[op];
        for (char *letter = names[op]; *letter; letter++) *letter = toLOWER(*letter);
    }
}

API char **Perl_get_op_names(pTHX) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    PERL_UNUSED_CONTEXT;
    pthread_once(&once, spell_names);
    return names;
}

API char **Perl_get_op_descs(pTHX) {
    PERL_UNUSED_CONTEXT;
    return descriptions;
}
