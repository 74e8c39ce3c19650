/* What proto.h cannot say: which functions never return, and how to catch their jumps. */
#ifndef KESHI_JUMPS_H
#define KESHI_JUMPS_H

START_EXTERN_C
#define KESHI_NEVER_RETURNS(function) __typeof__(function) function __attribute__((noreturn))
KESHI_NEVER_RETURNS(Perl_keshi_jump);
KESHI_NEVER_RETURNS(Perl_croak_sv);
KESHI_NEVER_RETURNS(Perl_croak);
KESHI_NEVER_RETURNS(Perl_croak_nocontext);
KESHI_NEVER_RETURNS(Perl_vcroak);
KESHI_NEVER_RETURNS(Perl_die_sv);
KESHI_NEVER_RETURNS(Perl_croak_no_modify);
KESHI_NEVER_RETURNS(Perl_croak_memory_wrap);
KESHI_NEVER_RETURNS(Perl_croak_xs_usage);
KESHI_NEVER_RETURNS(Perl_my_exit);
KESHI_NEVER_RETURNS(Perl_my_failure_exit);
END_EXTERN_C

#define dJMPENV JMPENV cur_env
#define JMPENV_PUSH(result) \
    STMT_START { \
        cur_env.je_prev = PL_top_env; \
        PL_top_env = &cur_env; \
        (result) = 0; \
        if (_setjmp(cur_env.je_buf)) { \
            PL_top_env = &cur_env; \
            (result) = 3; \
        } \
    } STMT_END
#define JMPENV_POP (PL_top_env = cur_env.je_prev)
#define JMPENV_JUMP(result) keshi_jump()
#define CATCH_GET FALSE
#define CATCH_SET(truth) ((void)(truth))

#endif
