/* Opening handles and globs, and sharing a descriptor with the C library's FILE. */
#include "layers.h"

/* Opens `old`, or else a new handle, as Perl's `open` does. */
static PerlIO *open_as_perl(pTHX_ PerlIO *old, SV *mode, SV **operands, int count) {
    PerlIO *const f = old ? old : keshi_new_file();
    if (!keshi_port_on(f)) Perl_keshi_refuse("reopen the inside of a layer");
    IO *const io = keshi_port_on(f)->io;
    ENTER;
    /* A layer may croak, so a new handle is C's only once it is open. */
    if (!old) {
        SAVEFREESV(SvREFCNT_inc(io));
        keshi_io_release(io);
    }
    const bool is_open = keshi_io_open(io, mode, operands, count);
    if (is_open && !old) keshi_port_on(f)->is_owned = SvREFCNT_inc(io) != NULL;
    dSAVE_ERRNO;
    LEAVE;
    errno = saved_errno;
    return is_open ? f : NULL;
}

/* The start of Perl's mode for one of C's, or null. */
static SV *perl_mode(pTHX_ const char *mode) {
    const char *const direction = *mode == 'r' ? "<" : *mode == 'w' ? ">" : *mode == 'a' ? ">>" : NULL;
    if (!direction) errno = EINVAL;
    return direction ? sv_2mortal(newSVpvf("%s%s", strchr(mode, '+') ? "+" : "", direction)) : NULL;
}

API PerlIO *PerlIO_openn(pTHX_ const char *layers, const char *mode, int fd, int flags, int permissions, PerlIO *old,
                         int count, SV **operands) {
    const bool is_numeric = *mode == IoTYPE_NUMERIC;
    SV *const how = perl_mode(aTHX_ mode + (is_numeric || *mode == IoTYPE_IMPLICIT));
    if (!how) return NULL;
    if (is_numeric && count) {
        fd = open(SvPV_nolen(*operands), flags | O_CLOEXEC, permissions);
        if (fd < 0) return NULL;
        count = 0;
    }
    if (!count) sv_catpvs(how, "&=");
    if (layers) sv_catpv(how, layers);
    SV *number = sv_2mortal(newSViv(fd));
    return count ? open_as_perl(aTHX_ old, how, operands, count) : open_as_perl(aTHX_ old, how, &number, 1);
}

API PerlIO *PerlIO_reopen(const char *path, const char *mode, PerlIO *f) {
    dTHX;
    SV *name = sv_2mortal(newSVpv(path, 0));
    return PerlIO_openn(aTHX_ NULL, mode, -1, 0, 0, f, 1, &name);
}

API PerlIO *PerlIO_open(const char *path, const char *mode) { return PerlIO_reopen(path ? path : "", mode, NULL); }

API PerlIO *PerlIO_fdopen(int fd, const char *mode) {
    return PerlIO_openn(PERL_GET_THX, NULL, mode, fd, 0, 0, NULL, 0, NULL);
}

API PerlIO *PerlIO_tmpfile(void) {
    SV *nameless = NULL;
    return PerlIO_openn(PERL_GET_THX, ":", "w+", -1, 0, 0, NULL, 1, &nameless);
}

API PerlIO *PerlIO_allocate(pTHX) { return keshi_new_file(); }

/* The Dup of a stream. */
API PerlIO *Perl_keshi_duplicate(pTHX_ PerlIO *copy, PerlIO *original, CLONE_PARAMS *cloning, int flags) {
    PERL_UNUSED_ARG(cloning);
    char mode[8];
    SV *const how = perl_mode(aTHX_ PerlIO_modestr(original, mode));
    if (!how) return NULL;
    SV *handle = sv_2mortal(newRV_inc(MUTABLE_SV(keshi_port_on(original)->io)));
    sv_catpv(how, flags & PERLIO_DUP_FD ? "&" : "&=");
    return open_as_perl(aTHX_ copy, how, &handle, 1);
}

static void discard_unless_kept(pTHX_ void *io) {
    if (!IoIFP(io)) keshi_io_release(io);
    SvREFCNT_dec(io);
}

API PerlIO *PerlIO_fdupopen(pTHX_ PerlIO *f, CLONE_PARAMS *cloning, int flags) {
    if (!has_layer(f)) return NULL;
    PerlIO *const fresh = PerlIO_allocate(aTHX);
    ENTER;
    SAVEDESTRUCTOR_X(discard_unless_kept, SvREFCNT_inc(keshi_port_on(fresh)->io));
    PerlIO *const copy = ((*f)->tab->Dup ? (*f)->tab->Dup : PerlIOBase_dup)(aTHX_ fresh, f, cloning, flags);
    LEAVE;
    return copy;
}

API PerlIO *Perl_my_popen_list(pTHX_ const char *mode, int count, SV **words) {
    TAINT_PROPER("exec");
    return open_as_perl(aTHX_ NULL, sv_2mortal(newSVpv(*mode == 'w' ? "|-" : "-|", 0)), words, count);
}

API PerlIO *Perl_my_popen(pTHX_ const char *command, const char *mode) {
    SV *word = sv_2mortal(newSVpv(command, 0));
    return my_popen_list(mode, 1, &word);
}

API I32 Perl_my_pclose(pTHX_ PerlIO *f) {
    const int earlier = keshi_swap_child_status(0);
    const bool is_closed = PerlIO_close(f) == 0;
    const int status = keshi_swap_child_status(earlier);
    return is_closed || status ? status : -1;
}

API int PerlIOUnix_oflags(const char *mode) {
    mode += *mode == IoTYPE_NUMERIC || *mode == IoTYPE_IMPLICIT;
    const int creation = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    if (creation || *mode == 'r') return creation | (strchr(mode, '+') ? O_RDWR : creation ? O_WRONLY : O_RDONLY);
    errno = EINVAL;
    return -1;
}

API int PerlIO_intmode2str(int flags, char *mode, int *writes) {
    const int access = flags & O_ACCMODE;
    if (writes) *writes = access != O_RDONLY;
    strcpy(mode, access != O_RDONLY && flags & O_APPEND ? "a" : access == O_WRONLY ? "w" : "r");
    if (access == O_RDWR) strcat(mode, "+");
    return access == O_RDONLY ? IoTYPE_RDONLY : access == O_WRONLY ? IoTYPE_WRONLY : IoTYPE_RDWR;
}

API bool Perl_do_openn(pTHX_ GV *gv, const char *name, I32 length, int is_raw, int flags, int permissions,
                       PerlIO *supplied, SV **operands, I32 count) {
    if (supplied) return keshi_glob_adopt(gv, supplied);
    SV *mode = newSVpvn_flags(name, length, SVs_TEMP);
    if (is_raw ? (flags & O_ACCMODE) != O_RDONLY : memchr(name, '>', length) || memchr(name, '|', length)) {
        TAINT_PROPER("open");
    }
    if (!is_raw) return keshi_io_open(GvIOn(gv), mode, operands, count);
    char numeric[8] = {IoTYPE_NUMERIC};
    PerlIO_intmode2str(flags, numeric + 1, NULL);
    PerlIO *const f = PerlIO_openn(aTHX_ NULL, numeric, -1, flags, permissions, NULL, 1, &mode);
    return f && keshi_glob_adopt(gv, f);
}

API bool Perl_do_open9(pTHX_ GV *gv, const char *name, I32 length, int is_raw, int flags, int permissions,
                       PerlIO *supplied, SV *operand, I32 count) {
    return do_openn(gv, name, length, is_raw, flags, permissions, supplied, &operand, operand && count);
}

API bool Perl_do_close(pTHX_ GV *gv, bool is_explicit) {
    IO *const io = GvIO(gv ? gv : PL_argvgv);
    if (!io) {
        errno = EBADF;
        return FALSE;
    }
    if (is_explicit) {
        IoLINES(io) = 0;
        IoPAGE(io) = 0;
        IoLINES_LEFT(io) = IoPAGE_LEN(io);
    }
    return keshi_io_close(io);
}

/* The object that has the descriptor, below any layers that are pushed directly. */
static IO *bottom_of(PerlIO *f) {
    while (has_layer(f) && !keshi_port_on(f)) f = &(*f)->next;
    return keshi_port_on(f) ? keshi_port_on(f)->io : NULL;
}

API FILE *PerlIO_exportFILE(PerlIO *f, const char *mode) {
    dTHX;
    char own_mode[8];
    IO *const io = bottom_of(f);
    if (!io) return NULL;
    PerlIO_flush(f);
    FILE *file = keshi_io_stdio(io);
    if (file) return file;
    const int fd = PerlIO_fileno(f);
    file = fdopen(fd, mode && *mode ? mode : PerlIO_modestr(f, own_mode));
    if (!file) return NULL;
    /* What it read ahead from a pipe could not be given back to Perl. */
    dSAVE_ERRNO;
    if (strcmp(PerlIO_modestr(f, own_mode), "w") && lseek(fd, 0, SEEK_CUR) < 0) setvbuf(file, NULL, _IONBF, 0);
    errno = saved_errno;
    keshi_io_set_stdio(io, file);
    return file;
}

API FILE *PerlIO_findFILE(PerlIO *f) { return PerlIO_exportFILE(f, NULL); }

API void PerlIO_releaseFILE(PerlIO *f, FILE *file) {
    dTHX;
    IO *const io = bottom_of(f);
    if (!io || !file || keshi_io_stdio(io) != file) return;
    fflush(file);
    keshi_io_set_stdio(io, NULL);
}

API PerlIO *PerlIO_importFILE(FILE *file, const char *mode) {
    dTHX;
    char own_mode[8];
    const int flags = file ? fcntl(fileno(file), F_GETFL) : -1;
    if (flags < 0) return NULL;
    PerlIO_intmode2str(flags, own_mode, NULL);
    fflush(file);
    PerlIO *const f = PerlIO_fdopen(fileno(file), mode && *mode ? mode : own_mode);
    if (f) keshi_io_set_stdio(bottom_of(f), file);
    return f;
}
