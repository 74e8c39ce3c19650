/* Probes of perlapio and of I/O objects. A handle that C holds crosses into Perl as an address. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

typedef PerlIO *InputStream, *OutputStream, *InOutStream, *Held;

MODULE = Keshi::Test::Handles  PACKAGE = Keshi::Test::Handles

PROTOTYPES: DISABLE

TYPEMAP: <<END
Held T_PTR
END

Held
input_of(InputStream f)
  CODE:
    RETVAL = f;
  OUTPUT:
    RETVAL

Held
output_of(OutputStream f)
  CODE:
    RETVAL = f;
  OUTPUT:
    RETVAL

InOutStream
as_handle(Held f)
  CODE:
    RETVAL = f;
  OUTPUT:
    RETVAL

Held
c_open(const char *how, const char *name = "", const char *mode = "", Held old = NULL)
  CODE:
    RETVAL = strEQ(how, "path")     ? PerlIO_open(name, mode)
             : strEQ(how, "number") ? PerlIO_fdopen(atoi(name), mode)
             : strEQ(how, "pipe")   ? my_popen(name, mode)
             : strEQ(how, "copy")   ? PerlIO_fdupopen(aTHX_ old, NULL, PERLIO_DUP_FD)
             : strEQ(how, "stdout") ? Perl_PerlIO_stdout(aTHX)
             : strEQ(how, "log")    ? Perl_error_log
                                    : PerlIO_tmpfile();
  OUTPUT:
    RETVAL

IV
c(Held f, const char *what, SV *argument = &PL_sv_no, int whence = 0)
  CODE:
    STRLEN length;
    const char *text = SvPV(argument, length);
    RETVAL = 0;
    if (strEQ(what, "write")) RETVAL = PerlIO_write(f, text, length);
    else if (strEQ(what, "puts")) RETVAL = PerlIO_puts(f, text);
    else if (strEQ(what, "putc")) RETVAL = PerlIO_putc(f, *text);
    else if (strEQ(what, "printf")) RETVAL = PerlIO_printf(f, "%03d %" SVf, 7, SVfARG(argument));
    else if (strEQ(what, "getc")) RETVAL = PerlIO_getc(f);
    else if (strEQ(what, "ungetc")) RETVAL = PerlIO_ungetc(f, *text);
    else if (strEQ(what, "unread")) RETVAL = PerlIO_unread(f, text, length);
    else if (strEQ(what, "eof")) RETVAL = PerlIO_eof(f);
    else if (strEQ(what, "error")) RETVAL = PerlIO_error(f);
    else if (strEQ(what, "clearerr")) PerlIO_clearerr(f);
    else if (strEQ(what, "flush")) RETVAL = PerlIO_flush(f);
    else if (strEQ(what, "fileno")) RETVAL = PerlIO_fileno(f);
    else if (strEQ(what, "tell")) RETVAL = Perl_PerlIO_tell(aTHX_ f);
    else if (strEQ(what, "seek")) RETVAL = PerlIO_seek(f, SvIV(argument), whence);
    else if (strEQ(what, "rewind")) PerlIO_rewind(f);
    else if (strEQ(what, "getpos")) RETVAL = PerlIO_getpos(f, argument);
    else if (strEQ(what, "setpos")) RETVAL = PerlIO_setpos(f, argument);
    else if (strEQ(what, "linebuf")) PerlIO_setlinebuf(f);
    else if (strEQ(what, "utf8")) RETVAL = PerlIO_isutf8(f);
    else if (strEQ(what, "layers")) RETVAL = PerlIO_apply_layers(aTHX_ f, NULL, text);
    else if (strEQ(what, "binmode")) RETVAL = PerlIO_binmode(aTHX_ f, '<', 0, NULL);
    else if (strEQ(what, "dump")) do_sv_dump(0, f, argument, 0, 4, FALSE, 0);
    else if (strEQ(what, "pclose")) RETVAL = my_pclose(f);
    else if (strEQ(what, "close")) RETVAL = PerlIO_close(f);
    else croak("No probe %s", what);
  OUTPUT:
    RETVAL

SV *
c_read(Held f, int count)
  CODE:
    RETVAL = newSVpvs("");
    SSize_t got = PerlIO_read(f, SvGROW(RETVAL, (STRLEN)count + 1), count);
    SvCUR_set(RETVAL, got < 0 ? 0 : got);
    *SvEND(RETVAL) = 0;
  OUTPUT:
    RETVAL

SV *
snoop(Held f, int count)
  CODE:
    if (!PerlIO_fast_gets(f) || !PerlIO_has_base(f) || !PerlIO_has_cntptr(f) || !PerlIO_canset_cnt(f)) XSRETURN_UNDEF;
    if (PerlIO_get_cnt(f) <= 0 && PerlIO_fill(f) != 0) XSRETURN_UNDEF;
    STDCHAR *next = PerlIO_get_ptr(f);
    RETVAL = newSVpvf("%.*s %d %d %d", count, next, (int)(next - PerlIO_get_base(f)), (int)PerlIO_get_cnt(f),
                      (int)PerlIO_get_bufsiz(f));
    PerlIO_set_ptrcnt(f, next + count, PerlIO_get_cnt(f) - count);
  OUTPUT:
    RETVAL

bool
c_gets(SV *sv, Held f, int kept)
  CODE:
    RETVAL = sv_gets(sv, f, kept) != NULL;
  OUTPUT:
    RETVAL

void
fields(SV *handle)
  PPCODE:
    IO *io = sv_2io(handle);
    mXPUSHs(newSVpvf("%c %d%d%d %d %d", IoTYPE(io) ? IoTYPE(io) : '0', !!IoIFP(io), !!IoOFP(io), !!IoDIRP(io),
                     (int)IoLINES(io), !!(IoFLAGS(io) & IOf_FLUSH)));

void
adjust(SV *handle, int line)
  CODE:
    IoLINES(sv_2io(handle)) = line;
    IoFLAGS(sv_2io(handle)) |= IOf_FLUSH;

void
assign(SV *reference, Held input, Held output)
  CODE:
    IO *io = GvIOn((GV *)SvRV(reference));
    IoIFP(io) = input;
    IoOFP(io) = output;
    IoTYPE(io) = !input ? IoTYPE_CLOSED : output ? IoTYPE_RDWR : IoTYPE_RDONLY;

bool
open_glob(SV *reference, const char *mode, SV *operand = NULL)
  CODE:
    RETVAL = do_openn((GV *)SvRV(reference), mode, strlen(mode), FALSE, 0, 0, NULL, &operand, operand != NULL);
  OUTPUT:
    RETVAL

bool
close_glob(SV *reference)
  CODE:
    RETVAL = do_close((GV *)SvRV(reference), TRUE);
  OUTPUT:
    RETVAL

void
globs(SV *reference)
  PPCODE:
    mXPUSHs(newSVpv(GvNAME(PL_defoutgv), 0));
    mXPUSHs(newSVpv(GvNAME(PL_last_in_gv), 0));
    setdefout((GV *)SvRV(reference));

FILE *
c_fopen(const char *path, const char *text)
  CODE:
    RETVAL = fopen(path, "w+");
    fputs(text, RETVAL);
  OUTPUT:
    RETVAL

int
c_fputs(FILE *file, const char *text)
  CODE:
    RETVAL = fputs(text, file) < 0 ? -1 : fileno(file);
  OUTPUT:
    RETVAL

int
c_fgetc(FILE *file)
  CODE:
    RETVAL = fgetc(file);
  OUTPUT:
    RETVAL
