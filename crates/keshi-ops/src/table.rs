//! The table of built-in functions.

/// Calls `$callback!` with every row.
///
/// A row has the variant of [`crate::Builtin`], the function in `keshi-builtins` that runs it (or `_` if it is always
/// lowered to something else), its name, its [`crate::Parameters`], what it [`crate::Gives`], its [`crate::Effects`], and
/// any other columns of [`crate::Row`] in which it is not the default.
#[macro_export]
macro_rules! for_each_builtin {
    ($callback:ident) => {
        $callback! {
            // The functions that a program can name, in the order of their names.
            CurrentSub current_sub "__SUB__" "" Scalar Reads { op: "runcv" };
            Abs _ "abs" "_" Arithmetic Pure;
            Accept accept "accept" "H*" Scalar System;
            Alarm alarm "alarm" "_" Scalar System;
            Atan2 atan2 "atan2" "$$" Arithmetic Pure;
            Bind bind "bind" "*$" Scalar System { refuses: Refuses::AfterFirst };
            Binmode binmode "binmode" "*;$" Scalar System;
            Bless bless "bless" "$;$" Scalar Operands;
            Caller caller "caller" ";$" List Reads;
            Chdir chdir "chdir" ";*" Scalar System { refuses: Refuses::Any, prototype: Prototype::Written(";$") };
            Chmod chmod "chmod" "@" Scalar System { refuses: Refuses::Any };
            Chomp chomp "chomp" "M" Scalar Operands {
                taint: Taint::Converts, form: Form::Unary, prototype: Prototype::None, has_core_sub: false
            };
            Chop chop "chop" "M" Scalar Operands {
                taint: Taint::Converts, form: Form::Unary, prototype: Prototype::None, has_core_sub: false
            };
            Chown chown "chown" "@" Scalar System { refuses: Refuses::Any };
            Chr chr "chr" "_" Text Pure;
            Chroot chroot "chroot" "_" Scalar System { refuses: Refuses::Any };
            Close close "close" ";*" Scalar System;
            Closedir closedir "closedir" "*" Scalar System;
            Connect connect "connect" "*$" Scalar System { refuses: Refuses::AfterFirst };
            Cos cos "cos" "_" Arithmetic Pure;
            Crypt crypt "crypt" "$$" Scalar Pure;
            Dbmclose dbmclose "dbmclose" "\\" Scalar Program { prototype: Prototype::Written(r"\%") };
            Dbmopen dbmopen "dbmopen" "\\$$" Scalar System {
                refuses: Refuses::AfterFirst, prototype: Prototype::Written(r"\%$$")
            };
            Defined _ "defined" "?" Truth Pure {
                prototype: Prototype::None,
                description: "defined operator",
                can_be_overridden: false,
                has_core_sub: false
            };
            Delete _ "delete" "?" Scalar Operands {
                alias: Alias::Element, prototype: Prototype::None, can_be_overridden: false, has_core_sub: false
            };
            Die die "die" "@" Scalar Leaves;
            Dump dump "dump" "" Scalar Leaves;
            Each each "each" "?" List Operands { taint: Taint::HandsOn, prototype: Prototype::Written(r"\[%@]") };
            Endgrent endgrent "endgrent" "" Scalar System { op: "egrent" };
            Endhostent endhostent "endhostent" "" Scalar System { op: "ehostent" };
            Endnetent endnetent "endnetent" "" Scalar System { op: "enetent" };
            Endprotoent endprotoent "endprotoent" "" Scalar System { op: "eprotoent" };
            Endpwent endpwent "endpwent" "" Scalar System { op: "epwent" };
            Endservent endservent "endservent" "" Scalar System { op: "eservent" };
            Eof eof "eof" ";*" Scalar System { warns_if_unused: true, has_core_sub: false };
            Exec exec "exec" "@" Scalar System {
                refuses: Refuses::Command, form: Form::WithProgram, prototype: Prototype::None, has_core_sub: false
            };
            Exists _ "exists" "?" Truth Pure {
                prototype: Prototype::None, warns_if_unused: false, can_be_overridden: false, has_core_sub: false
            };
            Exit exit "exit" ";$" Scalar Leaves;
            Exp exp "exp" "_" Arithmetic Pure;
            Fc fc "fc" "_" Text Pure;
            Fcntl fcntl "fcntl" "*$L" Scalar System { refuses: Refuses::AfterFirst };
            Fileno fileno "fileno" "*" Scalar Reads;
            Flock flock "flock" "*$" Scalar System;
            Fork fork "fork" "" Scalar System;
            Formline formline "formline" "$M" Scalar Program;
            Getc getc "getc" ";*" Scalar System { taint: Taint::Reader };
            Getgrent getgrent "getgrent" "" List System { op: "ggrent" };
            Getgrgid getgrgid "getgrgid" "$" List Reads { op: "ggrgid" };
            Getgrnam getgrnam "getgrnam" "$" List Reads { op: "ggrnam" };
            Gethostbyaddr gethostbyaddr "gethostbyaddr" "$$" List Reads { op: "ghbyaddr" };
            Gethostbyname gethostbyname "gethostbyname" "$" List Reads { op: "ghbyname" };
            Gethostent gethostent "gethostent" "" List System { op: "ghostent", warns_if_unused: true };
            Getlogin getlogin "getlogin" "" Scalar Reads;
            Getnetbyaddr getnetbyaddr "getnetbyaddr" "$$" List Reads { op: "gnbyaddr" };
            Getnetbyname getnetbyname "getnetbyname" "$" List Reads { op: "gnbyname" };
            Getnetent getnetent "getnetent" "" List System { op: "gnetent", warns_if_unused: true };
            Getpeername getpeername "getpeername" "*" Scalar Reads;
            Getpgrp getpgrp "getpgrp" ";$" Scalar Reads;
            Getppid getppid "getppid" "" Number Reads;
            Getpriority getpriority "getpriority" "$$" Scalar Reads;
            Getprotobyname getprotobyname "getprotobyname" "$" List Reads { op: "gpbyname" };
            Getprotobynumber getprotobynumber "getprotobynumber" "$" List Reads {
                form: Form::ListOperator, prototype: Prototype::Written("$;"), op: "gpbynumber"
            };
            Getprotoent getprotoent "getprotoent" "" List System { op: "gprotoent", warns_if_unused: true };
            Getpwent getpwent "getpwent" "" List System { taint: Taint::User, op: "gpwent" };
            Getpwnam getpwnam "getpwnam" "$" List Reads { taint: Taint::User, op: "gpwnam" };
            Getpwuid getpwuid "getpwuid" "$" List Reads { taint: Taint::User, op: "gpwuid" };
            Getservbyname getservbyname "getservbyname" "$$" List Reads { op: "gsbyname" };
            Getservbyport getservbyport "getservbyport" "$$" List Reads { op: "gsbyport" };
            Getservent getservent "getservent" "" List System { op: "gservent", warns_if_unused: true };
            Getsockname getsockname "getsockname" "*" Scalar Reads;
            Getsockopt getsockopt "getsockopt" "*$$" Scalar Reads { op: "gsockopt", warns_if_unused: false };
            Glob glob "glob" "_" List System {
                taint: Taint::Source, form: Form::ListOperator, prototype: Prototype::Written("_;")
            };
            Gmtime gmtime "gmtime" ";$" List Reads;
            Hex hex "hex" "_" Number Pure;
            Index index "index" "$$;$" Number Pure;
            Int _ "int" "_" Arithmetic Pure;
            Ioctl ioctl "ioctl" "*$L" Scalar System { refuses: Refuses::AfterFirst };
            Join join "join" "$@" Text Pure { description: "join or string" };
            Keys _ "keys" "?" List Operands { alias: Alias::Target, prototype: Prototype::Written(r"\[%@]") };
            Kill kill "kill" "@" Scalar System { refuses: Refuses::Any };
            Lc lc "lc" "_" Text Pure;
            Lcfirst lcfirst "lcfirst" "_" Text Pure;
            Length _ "length" "_" Number Pure;
            Link link "link" "$$" Scalar System { refuses: Refuses::Any };
            Listen listen "listen" "*$" Scalar System;
            Localtime localtime "localtime" ";$" List Reads;
            Lock lock "lock" "?" Scalar Scope {
                alias: Alias::Operand, prototype: Prototype::Written(r"\[$@%&*]"), warns_if_unused: false
            };
            Log log "log" "_" Arithmetic Pure;
            Lstat lstat "lstat" "*" List Program { prototype: Prototype::Written(";*"), has_core_sub: false };
            Mkdir mkdir "mkdir" "_;$" Scalar System { refuses: Refuses::Any };
            Msgctl msgctl "msgctl" "$$L" Scalar System;
            Msgget msgget "msgget" "$$" Scalar System;
            Msgrcv msgrcv "msgrcv" "$L$$$" Scalar System { taint: Taint::Source };
            Msgsnd msgsnd "msgsnd" "$$$" Scalar System;
            Oct oct "oct" "_" Number Pure;
            Open open "open" "H;$@" Scalar System { refuses: Refuses::AfterFirst };
            Opendir opendir "opendir" "H$" Scalar System { op: "open_dir" };
            Ord _ "ord" "_" Number Pure;
            Pack pack "pack" "$@" Text Pure;
            Pipe pipe "pipe" "HH" Scalar System { op: "pipe_op" };
            Pop _ "pop" "?" Scalar Operands { alias: Alias::Element, prototype: Prototype::Written(r";\@") };
            Pos pos "pos" "?" Scalar Reads {
                alias: Alias::Part,
                prototype: Prototype::Written(r";\[$*]"),
                description: "match position",
                warns_if_unused: false,
                can_be_overridden: false
            };
            Print print "print" "@" Scalar System {
                form: Form::WithHandle, prototype: Prototype::None, can_be_overridden: false
            };
            Printf printf "printf" "@" Scalar System {
                refuses: Refuses::Format(1),
                form: Form::WithHandle,
                prototype: Prototype::None,
                op: "prtf",
                can_be_overridden: false
            };
            Prototype prototype "prototype" "_" Scalar Reads {
                description: "subroutine prototype", can_be_overridden: false
            };
            Push _ "push" "?@" Scalar Operands { prototype: Prototype::Written(r"\@@") };
            Quotemeta quotemeta "quotemeta" "_" Text Pure;
            Rand rand "rand" ";$" Number Program;
            Read read "read" "*L$;$" Scalar System { taint: Taint::Reader, prototype: Prototype::Written(r"*\$$;$") };
            Readdir readdir "readdir" "*" List System { taint: Taint::Reader };
            Readline readline "readline" "*" List System {
                taint: Taint::Reader, prototype: Prototype::Written(";*"), description: "<HANDLE>"
            };
            Readlink readlink "readlink" "_" Scalar Reads { taint: Taint::Source };
            Readpipe readpipe "readpipe" "_" List System {
                taint: Taint::Source,
                refuses: Refuses::Command,
                description: "quoted execution (``, qx)",
                op: "backtick"
            };
            Recv recv "recv" "*L$$" Scalar System { taint: Taint::Reader, prototype: Prototype::Written(r"*\$$$") };
            Ref _ "ref" "_" Scalar Pure { description: "reference-type operator" };
            Rename rename "rename" "$$" Scalar System { refuses: Refuses::Any };
            Require require "require" "_" Scalar Program {
                taint: Taint::HandsOn, refuses: Refuses::Any, prototype: Prototype::None
            };
            Reset reset "reset" ";$" Scalar Program { description: "symbol reset" };
            Reverse reverse "reverse" "@" List Pure { alias: Alias::Items, taint: Taint::HandsOnList };
            Rewinddir rewinddir "rewinddir" "*" Scalar System;
            Rindex rindex "rindex" "$$;$" Number Pure;
            Rmdir rmdir "rmdir" "_" Scalar System { refuses: Refuses::Any };
            Say say "say" "@" Scalar System {
                form: Form::WithHandle, prototype: Prototype::None, can_be_overridden: false
            };
            Scalar _ "scalar" "$" Scalar Pure {
                alias: Alias::Operand, warns_if_unused: false, can_be_overridden: false
            };
            Seek seek "seek" "*$$" Scalar System;
            Seekdir seekdir "seekdir" "*$" Scalar System;
            Select select "select" ";*" Scalar Program { form: Form::ListOperator, prototype: Prototype::None };
            Semctl semctl "semctl" "$$$L" Scalar System;
            Semget semget "semget" "$$$" Scalar System;
            Semop semop "semop" "$$" Scalar System;
            Send send "send" "*$$;$" Scalar System;
            Setgrent setgrent "setgrent" "" Scalar System { op: "sgrent" };
            Sethostent sethostent "sethostent" "$" Scalar System { op: "shostent" };
            Setnetent setnetent "setnetent" "$" Scalar System { op: "snetent" };
            Setpgrp setpgrp "setpgrp" ";$$" Scalar System { refuses: Refuses::Any };
            Setpriority setpriority "setpriority" "$$$" Scalar System { refuses: Refuses::Any };
            Setprotoent setprotoent "setprotoent" "$" Scalar System { op: "sprotoent" };
            Setpwent setpwent "setpwent" "" Scalar System { op: "spwent" };
            Setservent setservent "setservent" "$" Scalar System { op: "sservent" };
            Setsockopt setsockopt "setsockopt" "*$$$" Scalar System { op: "ssockopt" };
            Shift _ "shift" "?" Scalar Operands { alias: Alias::Element, prototype: Prototype::Written(r";\@") };
            Shmctl shmctl "shmctl" "$$L" Scalar System;
            Shmget shmget "shmget" "$$$" Scalar System;
            Shmread shmread "shmread" "$L$$" Scalar System { taint: Taint::Source };
            Shmwrite shmwrite "shmwrite" "$$$$" Scalar System;
            Shutdown shutdown "shutdown" "*$" Scalar System;
            Sin sin "sin" "_" Arithmetic Pure;
            Sleep sleep "sleep" ";$" Scalar System;
            Socket socket "socket" "H$$$" Scalar System { refuses: Refuses::AfterFirst };
            Socketpair socketpair "socketpair" "HH$$$" Scalar System { refuses: Refuses::AfterFirst, op: "sockpair" };
            Splice splice "splice" "?;$$@" List Operands {
                taint: Taint::HandsOn, prototype: Prototype::Written(r"\@;$$@")
            };
            Sprintf sprintf "sprintf" "$@" Text Pure { taint: Taint::Converts, refuses: Refuses::Format(0) };
            Sqrt _ "sqrt" "_" Arithmetic Pure;
            Srand srand "srand" ";$" Scalar Program;
            Stat stat "stat" "*" List Program { prototype: Prototype::Written(";*"), has_core_sub: false };
            Study study "study" "_" Scalar Pure { warns_if_unused: false, can_be_overridden: false };
            Substr substr "substr" "$$;$$" Scalar Operands { alias: Alias::Part, warns_if_unused: true };
            Symlink symlink "symlink" "$$" Scalar System { refuses: Refuses::Any };
            Syscall syscall "syscall" "$M" Scalar System { refuses: Refuses::Any };
            Sysopen sysopen "sysopen" "H$$;$" Scalar System { refuses: Refuses::AfterFirst };
            Sysread sysread "sysread" "*L$;$" Scalar System {
                taint: Taint::Reader, prototype: Prototype::Written(r"*\$$;$")
            };
            Sysseek sysseek "sysseek" "*$$" Scalar System;
            System system "system" "@" Scalar System {
                refuses: Refuses::Command, form: Form::WithProgram, prototype: Prototype::None, has_core_sub: false
            };
            Syswrite syswrite "syswrite" "*$;$$" Scalar System;
            Tell tell "tell" ";*" Scalar Reads;
            Telldir telldir "telldir" "*" Scalar Reads;
            Tie tie "tie" "\\$M" Scalar Program { taint: Taint::HandsOn, prototype: Prototype::Written(r"\[$@%*]$@") };
            Tied tied "tied" "\\" Scalar Reads {
                taint: Taint::HandsOn, prototype: Prototype::Written(r"\[$@%*]"), warns_if_unused: false
            };
            Time time "time" "" Number Reads;
            Times times "times" "" List Reads { op: "tms" };
            Truncate truncate "truncate" "*$" Scalar System {
                refuses: Refuses::Any, prototype: Prototype::Written("$$"), has_core_sub: false
            };
            Uc uc "uc" "_" Text Pure;
            Ucfirst ucfirst "ucfirst" "_" Text Pure;
            Umask umask "umask" ";$" Scalar System { refuses: Refuses::Any };
            Undef undef "undef" ";?" Scalar Operands {
                alias: Alias::Target,
                prototype: Prototype::Written(r";\[$@%&*]"),
                description: "undef operator",
                can_be_overridden: false
            };
            Unlink unlink "unlink" "@" Scalar System { refuses: Refuses::Any, has_core_sub: false };
            Unpack unpack "unpack" "$_" List Pure;
            Unshift unshift "unshift" "?@" Scalar Operands { prototype: Prototype::Written(r"\@@") };
            Untie untie "untie" "\\" Scalar Program { prototype: Prototype::Written(r"\[$@%*]") };
            Utime utime "utime" "@" Scalar System { refuses: Refuses::Any };
            Values _ "values" "?" List Operands { alias: Alias::Items, prototype: Prototype::Written(r"\[%@]") };
            Vec vec "vec" "$$$" Number Pure { alias: Alias::Part };
            Wait wait "wait" "" Scalar System;
            Waitpid waitpid "waitpid" "$$" Scalar System;
            Wantarray _ "wantarray" "" Scalar Reads;
            Warn warn "warn" "@" Scalar System;
            Write write "write" ";*" Scalar System { op: "enterwrite" };

            // Those that the parser puts in the tree for other syntax.
            /// Applies attributes (package, reference, attributes), and returns the reference.
            AttributesApply attributes_apply "attributes apply" "$$@" Scalar Program;
            /// A reference to a field (object, index).
            ClassField _ "class field" "$$" Scalar Pure { op: "argelem", warns_if_unused: false };
            /// The value of `__CLASS__` for an object.
            ClassName class_name "class name" "$" Scalar Pure { op: "argelem", warns_if_unused: false };
            /// Checks the invocant of a method (invocant, class, name), and returns it.
            ClassSelf class_self "class self" "$$$" Scalar Program { op: "argelem" };
            DoFile do_file "do file" "$" List Program {
                taint: Taint::HandsOn, refuses: Refuses::Any, description: "do \"file\"", op: "dofile"
            };
            /// `eof()`
            EofAll eof_all "eof all" "" Scalar System { description: "eof", op: "eof", warns_if_unused: true };
            /// `formline` for a line with `~~`, which returns whether to run it again.
            FormlineRepeat formline_repeat "formline repeat" "$M" Scalar Program { op: "formline" };
            /// `<<>>`
            ReadlineFiles readline_files "readline files" "" List System {
                taint: Taint::Source, description: "<HANDLE>", op: "readline"
            };
            RequireVersion require_version "require version" "$" Scalar Program { op: "require" };
            /// `select` with four arguments.
            SelectBits select_bits "select bits" "LLL$" List System {
                description: "select system call", op: "sselect"
            };
            /// Dies of a wrong number of arguments (count, least, most or -1, where pairs start or -1, invocants).
            SignatureCheck signature_check "signature check" "$$$$$" Scalar Program { op: "argcheck" };
            /// Puts named arguments in a hash, and returns an array of the others (hash, the slurpy's sigil, how many
            /// names, each name and whether it is required, the arguments).
            SignatureNamed signature_named "signature named" "$$$$@" Scalar Operands { op: "argcheck" };
            /// Calls code, and returns a constant sub of the result.
            SubConstant sub_constant "sub constant" "$" Scalar Program { op: "anonconst" };
            /// A lexical sub that has no body (name, prototype).
            SubDeclared sub_declared "sub declared" "$;$" Scalar Program;
            /// Makes a constant of `sub () { $x }` if it can (code, whether its variable is modified).
            SubSettled sub_settled "sub settled" "$$" Scalar Program { op: "anonconst" };

            // Those that lowering calls for what has no instruction. A container is passed as a reference.
            AliasCheck alias_check "alias check" "$$" Scalar Pure;
            AliasElement alias_element "alias element" "$$$" Scalar Operands;
            AliasElements alias_elements "alias elements" "$$" Scalar Operands;
            AliasSlice alias_slice "alias slice" "$$@" Scalar Operands;
            ArrayIndices array_indices "array indices" "$" List Operands;
            ClearLocalised clear_localised "clear localised" "L" Scalar Operands;
            CodeDefined code_defined "code defined" "$" Truth Reads;
            CodeExists code_exists "code exists" "$" Truth Reads;
            Collate collate "collate" "$$$" Scalar Reads;
            CountKeys count_keys "count keys" "$" Number Operands;
            Defer defer "defer" "$" Scalar Scope;
            DeleteCell delete_cell "delete cell" "$$" Scalar Operands;
            FileTest file_test "file test" "$*$" Scalar Program;
            GlobAssign glob_assign "glob assign" "*$" Scalar Program;
            GlobCell glob_cell "glob cell" "*" Scalar Program;
            GlobCopy glob_copy "glob copy" "*" Scalar Program;
            GlobExists glob_exists "glob exists" "$" Truth Reads;
            GlobExport glob_export "glob export" "$$" Scalar Program;
            GlobReference glob_reference "glob reference" "*" Scalar Program;
            GlobSlot glob_slot "glob slot" "*$" Scalar Program;
            HasKeys has_keys "has keys" "$" Scalar Operands;
            KeepUntilUndone keep_until_undone "keep until undone" "$" Scalar Scope;
            KeepWeak keep_weak "keep weak" "$$" Scalar Operands;
            KeysCell keys_cell "keys cell" "$" Scalar Pure;
            LastIndexCell last_index_cell "last index cell" "$" Scalar Pure;
            LineNumberIs line_number_is "line number is" "$" Truth Reads;
            LiteralReference literal_reference "literal reference" "L$" Scalar Operands;
            NamedCapture named_capture "named capture" "$" Scalar Reads { taint: Taint::HandsOn };
            OfferStop offer_stop "offer stop" "$" Scalar Program;
            OwnState own_state "own state" "$" Scalar Program;
            PatternList pattern_list "pattern list" "$@" Scalar Pure;
            PosCell pos_cell "pos cell" "L" Scalar Operands;
            Presize presize "presize" "$$" Scalar Operands;
            Range range "range" "$$" List Pure;
            ReferenceEach reference_each "reference each" "M" List Operands;
            RefuseAssignment refuse_assignment "refuse assignment" "$" Scalar Reads;
            RefuseModification refuse_modification "refuse modification" "$" Scalar Reads;
            RefusePlainSub refuse_plain_sub "refuse plain sub" "$" Scalar Reads;
            RefuseReadOnly refuse_read_only "refuse read-only" "$" Scalar Reads;
            RemoveCell remove_cell "remove cell" "$$" Scalar Operands;
            RepeatArray repeat_array "repeat array" "$$" Number Operands;
            RepeatCells repeat_cells "repeat cells" "M" List Operands { alias: Alias::Items, taint: Taint::HandsOn };
            RepeatIntoArray repeat_into_array "repeat into array" "@" Scalar Pure;
            RepeatList repeat_list "repeat list" "@" List Pure { alias: Alias::Items, taint: Taint::HandsOn };
            ResultIsAssigned result_is_assigned "result is assigned" "" Truth Reads;
            ReverseArray reverse_array "reverse array" "$" Scalar Operands;
            SetLastIndex set_last_index "set last index" "$$" Scalar Operands;
            SetPos set_pos "set pos" "L$" Scalar Operands;
            SetVec set_vec "set vec" "L$$$" Scalar Operands;
            Sort sort "sort" "$@" List Program { alias: Alias::Items, taint: Taint::HandsOn };
            SubstrCell substr_cell "substr cell" "L$;$" Scalar Operands;
            TruthCell truth_cell "truth cell" "$" Scalar Pure;
            UsedAsString used_as_string "used as string" "M" Scalar Operands;
            VecCell vec_cell "vec cell" "L$$" Scalar Operands;
            VivifyHandle vivify_handle "vivify handle" "L$" Scalar Operands;
            WarnOfTemporary warn_of_temporary "warn of temporary" "" Scalar Reads;
        }
    };
}
