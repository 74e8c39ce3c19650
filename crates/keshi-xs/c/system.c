/* Thin covers for the system's environment, files and signals. */
#include "internal.h"
#include <sys/random.h>

API void Perl_my_setenv(pTHX_ const char *name, const char *value) {
    PERL_UNUSED_CONTEXT;
    if (value) setenv(name, value, true);
    else unsetenv(name);
}

API int Perl_getcwd_sv(pTHX_ SV *sv) {
    char path[PATH_MAX];
    const char *found = getcwd(path, sizeof path);
    sv_setpv(sv, found);
    SvTAINTED_on(sv);
    return found != NULL;
}

API int Perl_my_socketpair(int family, int type, int protocol, int *pair) {
    return socketpair(family, type, protocol, pair);
}

API int Perl_my_mkstemp_cloexec(char *pattern) { return mkostemp(pattern, O_CLOEXEC); }

API int Perl_my_dirfd(DIR *directory) { return dirfd(directory); }

API U64 Perl_seed(pTHX) {
    U64 bits;
    if (getentropy(&bits, sizeof bits)) Perl_croak(aTHX_ "Can't get random bytes: %s", strerror(errno));
    return bits;
}

API Sighandler_t Perl_rsignal(pTHX_ int number, Sighandler_t handler) {
    PERL_UNUSED_CONTEXT;
    struct sigaction action = {.sa_handler = handler}, old;
    if (number == SIGCHLD && handler == SIG_IGN) action.sa_flags = SA_NOCLDWAIT;
    return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

API Sighandler_t Perl_rsignal_state(pTHX_ int number) {
    PERL_UNUSED_CONTEXT;
    struct sigaction old;
    return sigaction(number, NULL, &old) ? SIG_ERR : old.sa_handler;
}

API I32 Perl_whichsig_pvn(pTHX_ const char *name, STRLEN length) {
    PERL_UNUSED_CONTEXT;
    static const char *const names[] = {SIG_NAME};
    static const U8 numbers[] = {SIG_NUM};
    for (int i = 0; names[i]; i++)
        if (strlen(names[i]) == length && memEQ(names[i], name, length)) return numbers[i];
    return -1;
}

API I32 Perl_whichsig_pv(pTHX_ const char *name) { return whichsig_pvn(name, strlen(name)); }

API I32 Perl_whichsig(pTHX_ const char *name) { return whichsig_pv(name); }

API I32 Perl_whichsig_sv(pTHX_ SV *name) {
    STRLEN length;
    const char *text = SvPV(name, length);
    return whichsig_pvn(text, length);
}

/* A leap second stays one, and the fields about the time zone are left alone. */
API void Perl_mini_mktime(struct tm *time) {
    struct tm normal = *time;
    const bool is_leap = time->tm_sec == 60;
    normal.tm_sec -= is_leap;
    timegm(&normal);
    normal.tm_sec += is_leap;
    normal.tm_isdst = time->tm_isdst, normal.tm_gmtoff = time->tm_gmtoff, normal.tm_zone = time->tm_zone;
    *time = normal;
}

API void Perl_init_tm(pTHX_ struct tm *result) {
    PERL_UNUSED_CONTEXT;
    const time_t now = time(NULL);
    tzset();
    localtime_r(&now, result);
}
