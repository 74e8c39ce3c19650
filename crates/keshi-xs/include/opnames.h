/* The numbers and names of perl's ops. Keshi has no op tree, but extensions test and report PL_op's type. */
#ifndef KESHI_OPNAMES_H
#define KESHI_OPNAMES_H

/* Each op's name, and what messages call it. */
#define KESHI_EACH_OP(X) \
    X(NULL, "null operation") X(STUB, "stub") X(SCALAR, "scalar") X(PUSHMARK, "pushmark") X(WANTARRAY, "wantarray") \
    X(CONST, "constant item") X(GVSV, "scalar variable") X(GV, "glob value") X(GELEM, "glob elem") \
    X(PADSV, "private variable") X(PADSV_STORE, "padsv scalar assignment") X(PADAV, "private array") \
    X(PADHV, "private hash") X(PADANY, "private value") X(RV2GV, "ref-to-glob cast") X(RV2SV, "scalar dereference") \
    X(AV2ARYLEN, "array length") X(RV2CV, "subroutine dereference") X(ANONCODE, "anonymous subroutine") \
    X(PROTOTYPE, "subroutine prototype") X(REFGEN, "reference constructor") X(SREFGEN, "single ref constructor") \
    X(REF, "reference-type operator") X(BLESS, "bless") X(BACKTICK, "quoted execution (``, qx)") X(GLOB, "glob") \
    X(READLINE, "<HANDLE>") X(RCATLINE, "append I/O operator") X(REGCMAYBE, "regexp internal guard") \
    X(REGCRESET, "regexp internal reset") X(REGCOMP, "regexp compilation") X(MATCH, "pattern match (m//)") \
    X(QR, "pattern quote (qr//)") X(SUBST, "substitution (s///)") X(SUBSTCONT, "substitution iterator") \
    X(TRANS, "transliteration (tr///)") X(TRANSR, "transliteration (tr///)") X(SASSIGN, "scalar assignment") \
    X(AASSIGN, "list assignment") X(CHOP, "chop") X(SCHOP, "scalar chop") X(CHOMP, "chomp") X(SCHOMP, "scalar chomp") \
    X(DEFINED, "defined operator") X(UNDEF, "undef operator") X(STUDY, "study") X(POS, "match position") \
    X(PREINC, "preincrement (++)") X(I_PREINC, "integer preincrement (++)") X(PREDEC, "predecrement (--)") \
    X(I_PREDEC, "integer predecrement (--)") X(POSTINC, "postincrement (++)") \
    X(I_POSTINC, "integer postincrement (++)") X(POSTDEC, "postdecrement (--)") \
    X(I_POSTDEC, "integer postdecrement (--)") X(POW, "exponentiation (**)") X(MULTIPLY, "multiplication (*)") \
    X(I_MULTIPLY, "integer multiplication (*)") X(DIVIDE, "division (/)") X(I_DIVIDE, "integer division (/)") \
    X(MODULO, "modulus (%)") X(I_MODULO, "integer modulus (%)") X(REPEAT, "repeat (x)") X(ADD, "addition (+)") \
    X(I_ADD, "integer addition (+)") X(SUBTRACT, "subtraction (-)") X(I_SUBTRACT, "integer subtraction (-)") \
    X(CONCAT, "concatenation (.) or string") X(MULTICONCAT, "concatenation (.) or string") X(STRINGIFY, "string") \
    X(LEFT_SHIFT, "left bitshift (<<)") X(RIGHT_SHIFT, "right bitshift (>>)") X(LT, "numeric lt (<)") \
    X(I_LT, "integer lt (<)") X(GT, "numeric gt (>)") X(I_GT, "integer gt (>)") X(LE, "numeric le (<=)") \
    X(I_LE, "integer le (<=)") X(GE, "numeric ge (>=)") X(I_GE, "integer ge (>=)") X(EQ, "numeric eq (==)") \
    X(I_EQ, "integer eq (==)") X(NE, "numeric ne (!=)") X(I_NE, "integer ne (!=)") X(NCMP, "numeric comparison (<=>)") \
    X(I_NCMP, "integer comparison (<=>)") X(SLT, "string lt") X(SGT, "string gt") X(SLE, "string le") \
    X(SGE, "string ge") X(SEQ, "string eq") X(SNE, "string ne") X(SCMP, "string comparison (cmp)") \
    X(BIT_AND, "bitwise and (&)") X(BIT_XOR, "bitwise xor (^)") X(BIT_OR, "bitwise or (|)") \
    X(NBIT_AND, "numeric bitwise and (&)") X(NBIT_XOR, "numeric bitwise xor (^)") X(NBIT_OR, "numeric bitwise or (|)") \
    X(SBIT_AND, "string bitwise and (&.)") X(SBIT_XOR, "string bitwise xor (^.)") X(SBIT_OR, "string bitwise or (|.)") \
    X(NEGATE, "negation (-)") X(I_NEGATE, "integer negation (-)") X(NOT, "not") X(COMPLEMENT, "1's complement (~)") \
    X(NCOMPLEMENT, "numeric 1's complement (~)") X(SCOMPLEMENT, "string 1's complement (~)") \
    X(SMARTMATCH, "smart match") X(ATAN2, "atan2") X(SIN, "sin") X(COS, "cos") X(RAND, "rand") X(SRAND, "srand") \
    X(EXP, "exp") X(LOG, "log") X(SQRT, "sqrt") X(INT, "int") X(HEX, "hex") X(OCT, "oct") X(ABS, "abs") \
    X(LENGTH, "length") X(SUBSTR, "substr") X(SUBSTR_LEFT, "substr left") X(VEC, "vec") X(INDEX, "index") \
    X(RINDEX, "rindex") X(SPRINTF, "sprintf") X(FORMLINE, "formline") X(ORD, "ord") X(CHR, "chr") X(CRYPT, "crypt") \
    X(UCFIRST, "ucfirst") X(LCFIRST, "lcfirst") X(UC, "uc") X(LC, "lc") X(QUOTEMETA, "quotemeta") \
    X(RV2AV, "array dereference") X(AELEMFAST, "constant array element") \
    X(AELEMFAST_LEX, "constant lexical array element") X(AELEMFASTLEX_STORE, "const lexical array element store") \
    X(AELEM, "array element") X(ASLICE, "array slice") X(KVASLICE, "index/value array slice") \
    X(AEACH, "each on array") X(AVALUES, "values on array") X(AKEYS, "keys on array") X(EACH, "each") \
    X(VALUES, "values") X(KEYS, "keys") X(DELETE, "delete") X(EXISTS, "exists") X(RV2HV, "hash dereference") \
    X(HELEM, "hash element") X(HSLICE, "hash slice") X(KVHSLICE, "key/value hash slice") \
    X(MULTIDEREF, "array or hash lookup") X(UNPACK, "unpack") X(PACK, "pack") X(SPLIT, "split") \
    X(JOIN, "join or string") X(LIST, "list") X(LSLICE, "list slice") X(ANONLIST, "anonymous array ([])") \
    X(ANONHASH, "anonymous hash ({})") X(EMPTYAVHV, "empty anon hash/array") X(SPLICE, "splice") X(PUSH, "push") \
    X(POP, "pop") X(SHIFT, "shift") X(UNSHIFT, "unshift") X(SORT, "sort") X(REVERSE, "reverse") X(GREPSTART, "grep") \
    X(GREPWHILE, "grep iterator") X(ANYSTART, "any") X(ALLSTART, "all") X(ANYWHILE, "any/all iterator") \
    X(MAPSTART, "map") X(MAPWHILE, "map iterator") X(RANGE, "flipflop") X(FLIP, "range (or flip)") \
    X(FLOP, "range (or flop)") X(AND, "logical and (&&)") X(OR, "logical or (||)") X(XOR, "logical xor") \
    X(DOR, "defined or (//)") X(COND_EXPR, "conditional expression") X(ANDASSIGN, "logical and assignment (&&=)") \
    X(ORASSIGN, "logical or assignment (||=)") X(DORASSIGN, "defined or assignment (//=)") \
    X(ENTERSUB, "subroutine entry") X(LEAVESUB, "subroutine exit") X(LEAVESUBLV, "lvalue subroutine return") \
    X(ARGCHECK, "check subroutine arguments") X(ARGELEM, "subroutine argument") \
    X(ARGDEFELEM, "subroutine argument default value") X(CALLER, "caller") X(WARN, "warn") X(DIE, "die") \
    X(RESET, "symbol reset") X(LINESEQ, "line sequence") X(NEXTSTATE, "next statement") \
    X(DBSTATE, "debug next statement") X(UNSTACK, "iteration finalizer") X(ENTER, "block entry") \
    X(LEAVE, "block exit") X(SCOPE, "block") X(ENTERITER, "foreach loop entry") X(ITER, "foreach loop iterator") \
    X(ENTERLOOP, "loop entry") X(LEAVELOOP, "loop exit") X(RETURN, "return") X(LAST, "last") X(NEXT, "next") \
    X(REDO, "redo") X(DUMP, "dump") X(GOTO, "goto") X(EXIT, "exit") X(METHOD, "method lookup") \
    X(METHOD_NAMED, "method with known name") X(METHOD_SUPER, "super with known name") \
    X(METHOD_REDIR, "redirect method with known name") X(METHOD_REDIR_SUPER, "redirect super method with known name") \
    X(ENTERGIVEN, "given()") X(LEAVEGIVEN, "leave given block") X(ENTERWHEN, "when()") \
    X(LEAVEWHEN, "leave when block") X(BREAK, "break") X(CONTINUE, "continue") X(OPEN, "open") X(CLOSE, "close") \
    X(PIPE_OP, "pipe") X(FILENO, "fileno") X(UMASK, "umask") X(BINMODE, "binmode") X(TIE, "tie") X(UNTIE, "untie") \
    X(TIED, "tied") X(DBMOPEN, "dbmopen") X(DBMCLOSE, "dbmclose") X(SSELECT, "select system call") X(SELECT, "select") \
    X(GETC, "getc") X(READ, "read") X(ENTERWRITE, "write") X(LEAVEWRITE, "write exit") X(PRTF, "printf") \
    X(PRINT, "print") X(SAY, "say") X(SYSOPEN, "sysopen") X(SYSSEEK, "sysseek") X(SYSREAD, "sysread") \
    X(SYSWRITE, "syswrite") X(EOF, "eof") X(TELL, "tell") X(SEEK, "seek") X(TRUNCATE, "truncate") X(FCNTL, "fcntl") \
    X(IOCTL, "ioctl") X(FLOCK, "flock") X(SEND, "send") X(RECV, "recv") X(SOCKET, "socket") X(SOCKPAIR, "socketpair") \
    X(BIND, "bind") X(CONNECT, "connect") X(LISTEN, "listen") X(ACCEPT, "accept") X(SHUTDOWN, "shutdown") \
    X(GSOCKOPT, "getsockopt") X(SSOCKOPT, "setsockopt") X(GETSOCKNAME, "getsockname") X(GETPEERNAME, "getpeername") \
    X(LSTAT, "lstat") X(STAT, "stat") X(FTRREAD, "-R") X(FTRWRITE, "-W") X(FTREXEC, "-X") X(FTEREAD, "-r") \
    X(FTEWRITE, "-w") X(FTEEXEC, "-x") X(FTIS, "-e") X(FTSIZE, "-s") X(FTMTIME, "-M") X(FTATIME, "-A") \
    X(FTCTIME, "-C") X(FTROWNED, "-O") X(FTEOWNED, "-o") X(FTZERO, "-z") X(FTSOCK, "-S") X(FTCHR, "-c") X(FTBLK, "-b") \
    X(FTFILE, "-f") X(FTDIR, "-d") X(FTPIPE, "-p") X(FTSUID, "-u") X(FTSGID, "-g") X(FTSVTX, "-k") X(FTLINK, "-l") \
    X(FTTTY, "-t") X(FTTEXT, "-T") X(FTBINARY, "-B") X(CHDIR, "chdir") X(CHOWN, "chown") X(CHROOT, "chroot") \
    X(UNLINK, "unlink") X(CHMOD, "chmod") X(UTIME, "utime") X(RENAME, "rename") X(LINK, "link") X(SYMLINK, "symlink") \
    X(READLINK, "readlink") X(MKDIR, "mkdir") X(RMDIR, "rmdir") X(OPEN_DIR, "opendir") X(READDIR, "readdir") \
    X(TELLDIR, "telldir") X(SEEKDIR, "seekdir") X(REWINDDIR, "rewinddir") X(CLOSEDIR, "closedir") X(FORK, "fork") \
    X(WAIT, "wait") X(WAITPID, "waitpid") X(SYSTEM, "system") X(EXEC, "exec") X(KILL, "kill") X(GETPPID, "getppid") \
    X(GETPGRP, "getpgrp") X(SETPGRP, "setpgrp") X(GETPRIORITY, "getpriority") X(SETPRIORITY, "setpriority") \
    X(TIME, "time") X(TMS, "times") X(LOCALTIME, "localtime") X(GMTIME, "gmtime") X(ALARM, "alarm") X(SLEEP, "sleep") \
    X(SHMGET, "shmget") X(SHMCTL, "shmctl") X(SHMREAD, "shmread") X(SHMWRITE, "shmwrite") X(MSGGET, "msgget") \
    X(MSGCTL, "msgctl") X(MSGSND, "msgsnd") X(MSGRCV, "msgrcv") X(SEMOP, "semop") X(SEMGET, "semget") \
    X(SEMCTL, "semctl") X(REQUIRE, "require") X(DOFILE, "do \"file\"") X(HINTSEVAL, "eval hints") \
    X(ENTEREVAL, "eval \"string\"") X(LEAVEEVAL, "eval \"string\" exit") X(ENTERTRY, "eval {block}") \
    X(LEAVETRY, "eval {block} exit") X(GHBYNAME, "gethostbyname") X(GHBYADDR, "gethostbyaddr") \
    X(GHOSTENT, "gethostent") X(GNBYNAME, "getnetbyname") X(GNBYADDR, "getnetbyaddr") X(GNETENT, "getnetent") \
    X(GPBYNAME, "getprotobyname") X(GPBYNUMBER, "getprotobynumber") X(GPROTOENT, "getprotoent") \
    X(GSBYNAME, "getservbyname") X(GSBYPORT, "getservbyport") X(GSERVENT, "getservent") X(SHOSTENT, "sethostent") \
    X(SNETENT, "setnetent") X(SPROTOENT, "setprotoent") X(SSERVENT, "setservent") X(EHOSTENT, "endhostent") \
    X(ENETENT, "endnetent") X(EPROTOENT, "endprotoent") X(ESERVENT, "endservent") X(GPWNAM, "getpwnam") \
    X(GPWUID, "getpwuid") X(GPWENT, "getpwent") X(SPWENT, "setpwent") X(EPWENT, "endpwent") X(GGRNAM, "getgrnam") \
    X(GGRGID, "getgrgid") X(GGRENT, "getgrent") X(SGRENT, "setgrent") X(EGRENT, "endgrent") X(GETLOGIN, "getlogin") \
    X(SYSCALL, "syscall") X(LOCK, "lock") X(ONCE, "once") X(CUSTOM, "unknown custom operator") \
    X(COREARGS, "CORE:: subroutine") X(AVHVSWITCH, "Array/hash switch") X(RUNCV, "__SUB__") X(FC, "fc") \
    X(PADCV, "private subroutine") X(INTROCV, "private subroutine") X(CLONECV, "private subroutine") \
    X(PADRANGE, "list of private variables") X(REFASSIGN, "lvalue ref assignment") X(LVREF, "lvalue ref assignment") \
    X(LVREFSLICE, "lvalue ref assignment") X(LVAVREF, "lvalue array reference") X(ANONCONST, "anonymous constant") \
    X(ISA, "derived class test") X(CMPCHAIN_AND, "comparison chaining") X(CMPCHAIN_DUP, "comparand shuffling") \
    X(ENTERTRYCATCH, "try {block}") X(LEAVETRYCATCH, "try {block} exit") X(POPTRY, "pop try") \
    X(CATCH, "catch {} block") X(PUSHDEFER, "push defer {} block") X(IS_BOOL, "boolean type test") \
    X(IS_WEAK, "weakref type test") X(WEAKEN, "reference weaken") X(UNWEAKEN, "reference unweaken") \
    X(BLESSED, "blessed") X(REFADDR, "refaddr") X(REFTYPE, "reftype") X(CEIL, "ceil") X(FLOOR, "floor") \
    X(IS_TAINTED, "is_tainted") X(HELEMEXISTSOR, "hash element exists or") X(METHSTART, "method start") \
    X(INITFIELD, "initialise field") X(CLASSNAME, "class name") X(MULTIPARAM, "signature processing") \
    X(PARAMTEST, "signature argument value test") X(PARAMSTORE, "signature parameter default expression")

#define KESHI_OP_NUMBER(name, description) OP_##name,
typedef enum opcode { KESHI_EACH_OP(KESHI_OP_NUMBER) OP_max } opcode;
#define MAXO 429
#define OP_FREED MAXO
#define PL_maxo MAXO
#define PL_op_name Perl_get_op_names(NULL)
#define PL_op_desc Perl_get_op_descs(NULL)

#define OP_IS_DIRHOP(type) inRANGE(type, OP_READDIR, OP_CLOSEDIR)
#define OP_IS_FILETEST(type) inRANGE(type, OP_FTRREAD, OP_FTBINARY)
#define OP_IS_FILETEST_ACCESS(type) inRANGE(type, OP_FTRREAD, OP_FTEEXEC)
#define OP_IS_INFIX_BIT(type) inRANGE(type, OP_BIT_AND, OP_SBIT_OR)
#define OP_IS_NUMCOMPARE(type) inRANGE(type, OP_LT, OP_I_NCMP)
#define OP_IS_SOCKET(type) inRANGE(type, OP_SEND, OP_GETPEERNAME)
#define OP_IS_STAT(type) (OP_IS_FILETEST(type) || (type) == OP_LSTAT || (type) == OP_STAT)

#endif
