/* Globs, and overloading. A scalar that holds a glob serves as one. */
#ifndef KESHI_GV_H
#define KESHI_GV_H

#define GV_ADD 0x01
#define GV_ADDMULTI 0x02
#define GV_ADDWARN 0x04
#define GV_NOINIT 0x10
#define GV_NOADD_NOINIT 0x20
#define GV_NOEXPAND 0x40
#define GV_NOTQUAL 0x80
#define GV_AUTOLOAD 0x100
#define GV_CROAK 0x200
#define GV_ADDMG 0x800
#define GV_NO_SVGMAGIC 0x1000
#define GV_SUPER 0x1000
#define GV_CACHE_ONLY 0x2000
#define GV_AUTOLOAD_ISMETHOD 1

KESHI_INLINE bool keshi_is_glob(const SV *sv) {
    return sv->keshi_kind == KESHI_GLOB || (sv->keshi_kind == KESHI_SCALAR && sv->keshi_tag == KESHI_GLOB_VALUE);
}

KESHI_INLINE GP *keshi_gp(const SV *sv) {
    if (!keshi_is_glob(sv)) return NULL;
    return ((const GV *)(sv->keshi_kind == KESHI_GLOB ? sv : sv->sv_u.svu_rv))->keshi_gp;
}

KESHI_INLINE IO *keshi_glob_io(const SV *sv) { return sv && keshi_is_glob(sv) ? keshi_gp(sv)->gp_io : NULL; }

#define isGV(sv) keshi_is_glob(KESHI_SV(sv))
#define isGV_with_GP(sv) isGV(sv)
#define GvGP(gv) keshi_gp(KESHI_SV(gv))
#define GvSV(gv) (GvGP(gv)->gp_sv)
#define GvAV(gv) (GvGP(gv)->gp_av)
#define GvHV(gv) (GvGP(gv)->gp_hv)
#define GvCV(gv) ((CV *)GvGP(gv)->gp_cv)
#define GvCVu(gv) GvCV(gv)
#define GvFORM(gv) (GvGP(gv)->gp_form)
#define GvIOp(gv) (GvGP(gv)->gp_io)
#define GvIO(gv) keshi_glob_io(KESHI_SV(gv))
#define GvSVn(gv) GvSV(GvSV(gv) ? MUTABLE_GV(gv) : gv_SVadd(gv))
#define GvAVn(gv) GvAV(GvAV(gv) ? MUTABLE_GV(gv) : gv_AVadd(gv))
#define GvHVn(gv) GvHV(GvHV(gv) ? MUTABLE_GV(gv) : gv_HVadd(gv))
#define GvIOn(gv) GvIOp(GvIO(gv) ? MUTABLE_GV(gv) : gv_IOadd(gv))
#define gv_SVadd(gv) gv_add_by_type(MUTABLE_GV(gv), SVt_NULL)
#define gv_AVadd(gv) gv_add_by_type(MUTABLE_GV(gv), SVt_PVAV)
#define gv_HVadd(gv) gv_add_by_type(MUTABLE_GV(gv), SVt_PVHV)
#define gv_IOadd(gv) gv_add_by_type(MUTABLE_GV(gv), SVt_PVIO)
#define GvCV_set(gv, cv) Perl_keshi_set_glob_code(MUTABLE_GV(gv), MUTABLE_CV(cv))
#define GvREFCNT_inc(gv) MUTABLE_GV(SvREFCNT_inc(gv))
#define newIO() MUTABLE_IO(newSV_type(SVt_PVIO))

/* No glob caches an inherited method. */
#define GvCVGEN(gv) (*((void)(gv), Perl_keshi_scratch()))

#define GvNAME_HEK(gv) Perl_keshi_glob_name(MUTABLE_GV(gv))
#define GvNAME_get(gv) Perl_keshi_name_chars(GvNAME_HEK(gv))
#define GvNAME(gv) GvNAME_get(gv)
#define GvNAMELEN_get(gv) keshi_name_size(GvNAME_HEK(gv))
#define GvNAMELEN(gv) GvNAMELEN_get(gv)
#define GvNAMEUTF8(gv) keshi_name_is_utf8(GvNAME_HEK(gv))
#define GvSTASH(gv) Perl_keshi_glob_stash(MUTABLE_GV(gv))
#define GvEGV(gv) Perl_keshi_effective_glob(MUTABLE_GV(gv))
#define GvEGVx(gv) (isGV(gv) ? GvEGV(gv) : NULL)
#define GvENAME(gv) GvNAME(GvEGV(gv))
#define GvENAME_HEK(gv) GvNAME_HEK(GvEGV(gv))
#define GvESTASH(gv) GvSTASH(GvEGV(gv))

#define KESHI_IMPORTED(gv) (*Perl_keshi_imported(MUTABLE_GV(gv)))
#define GvIMPORTED(gv) (KESHI_IMPORTED(gv) & 15)
#define GvIMPORTED_on(gv) (KESHI_IMPORTED(gv) |= 15)
#define GvIMPORTED_off(gv) (KESHI_IMPORTED(gv) = 0)
#define GvIMPORTED_SV(gv) (KESHI_IMPORTED(gv) & 1)
#define GvIMPORTED_AV(gv) (KESHI_IMPORTED(gv) & 2)
#define GvIMPORTED_HV(gv) (KESHI_IMPORTED(gv) & 4)
#define GvIMPORTED_CV(gv) (KESHI_IMPORTED(gv) & 8)
#define GvIMPORTED_SV_on(gv) (KESHI_IMPORTED(gv) |= 1)
#define GvIMPORTED_AV_on(gv) (KESHI_IMPORTED(gv) |= 2)
#define GvIMPORTED_HV_on(gv) (KESHI_IMPORTED(gv) |= 4)
#define GvIMPORTED_CV_on(gv) (KESHI_IMPORTED(gv) |= 8)
#define GvIMPORTED_SV_off(gv) (KESHI_IMPORTED(gv) &= ~1)
#define GvIMPORTED_AV_off(gv) (KESHI_IMPORTED(gv) &= ~2)
#define GvIMPORTED_HV_off(gv) (KESHI_IMPORTED(gv) &= ~4)
#define GvIMPORTED_CV_off(gv) (KESHI_IMPORTED(gv) &= ~8)

/* Only names in the source are counted for the warning of one that is used once, and only they are introduced. */
#define GvMULTI(gv) ((void)(gv), 1)
#define GvMULTI_on(gv) ((void)(gv))
#define GvINTRO(gv) ((void)(gv), 0)
#define GvINTRO_off(gv) ((void)(gv))
#define GvASSUMECV_on(gv) ((void)(gv))

#define gv_fetchpvs(name, flags, type) gv_fetchpvn_flags(STR_WITH_LEN(name), flags, type)
#define gv_fetchpvn(...) gv_fetchpvn_flags(__VA_ARGS__)
#define gv_fetchsv_nomg(name, flags, type) gv_fetchsv(name, (flags) | GV_NO_SVGMAGIC, type)
#define gv_stashpvs(name, flags) gv_stashpvn(STR_WITH_LEN(name), flags)
#define gv_init(gv, stash, name, length, multi) gv_init_pvn(gv, stash, name, length, (multi) ? GV_ADDMULTI : 0)
#define gv_fetchmeth(stash, name, length, level) gv_fetchmeth_pvn(stash, name, length, level, 0)
#define gv_fetchmeth_autoload(stash, name, length, level) gv_fetchmeth_pvn_autoload(stash, name, length, level, 0)
#define gv_fetchmethod_flags(stash, name, flags) gv_fetchmethod_pv_flags(stash, name, flags)
#define gv_autoload4(stash, name, length, is_method) gv_autoload_pvn(stash, name, length, cBOOL(is_method))
#define gv_fullname3(sv, gv, prefix) gv_fullname4(sv, gv, prefix, TRUE)
#define gv_efullname3(sv, gv, prefix) gv_efullname4(sv, gv, prefix, TRUE)
#define get_cvs(name, flags) get_cvn_flags(STR_WITH_LEN(name), flags)
#define newGVgen(package) newGVgen_flags(package, 0)
#define perl_get_sv get_sv
#define perl_get_av get_av
#define perl_get_hv get_hv
#define perl_get_cv get_cv

/* The operators that can be overloaded. Each of the second kind is followed by the one that assigns. */
#define KESHI_OPERATORS(ONE, TWO) \
    ONE(fallback, "()") ONE(to_sv, "${}") ONE(to_av, "@{}") ONE(to_hv, "%{}") ONE(to_gv, "*{}") ONE(to_cv, "&{}") \
    ONE(inc, "++") ONE(dec, "--") ONE(bool_, "bool") ONE(numer, "0+") ONE(string, "\"\"") ONE(not, "!") ONE(copy, "=") \
    ONE(abs, "abs") ONE(neg, "neg") ONE(iterators, "<>") ONE(int, "int") ONE(lt, "<") ONE(le, "<=") ONE(gt, ">") \
    ONE(ge, ">=") ONE(eq, "==") ONE(ne, "!=") ONE(slt, "lt") ONE(sle, "le") ONE(sgt, "gt") ONE(sge, "ge") \
    ONE(seq, "eq") ONE(sne, "ne") ONE(nomethod, "nomethod") TWO(add, "+") TWO(subtr, "-") TWO(mult, "*") TWO(div, "/") \
    TWO(modulo, "%") TWO(pow, "**") TWO(lshift, "<<") TWO(rshift, ">>") TWO(band, "&") TWO(sband, "&.") TWO(bor, "|") \
    TWO(sbor, "|.") TWO(bxor, "^") TWO(sbxor, "^.") ONE(ncmp, "<=>") ONE(scmp, "cmp") ONE(compl, "~") \
    ONE(scompl, "~.") ONE(atan2, "atan2") ONE(cos, "cos") ONE(sin, "sin") ONE(exp, "exp") ONE(log, "log") \
    ONE(sqrt, "sqrt") TWO(repeat, "x") TWO(concat, ".") ONE(smart, "~~") ONE(ftest, "-X") ONE(regexp, "qr")
#define KESHI_OPERATOR(name, symbol) name##_amg,
#define KESHI_ASSIGNING_OPERATOR(name, symbol) name##_amg, name##_ass_amg,
enum { KESHI_OPERATORS(KESHI_OPERATOR, KESHI_ASSIGNING_OPERATOR) max_amg_code };

/* What Gv_AMG leaves on a stash, as its magic of the kind PERL_MAGIC_overload_table. */
typedef struct am_table { U8 flags; U32 was_ok_sub; CV *table[max_amg_code]; } AMT;
#define AMTf_AMAGIC 1
#define AMT_AMAGIC(table) ((table)->flags & AMTf_AMAGIC)

#define AMGf_noright 1
#define AMGf_noleft 2
#define AMGf_assign 4
#define AMGf_unary 8
#define AMGf_numeric 0x10
#define AMG_CALLunary(sv, operation) amagic_call(sv, &PL_sv_undef, operation, AMGf_noright | AMGf_unary)
#define AMG_CALLun(sv, name) AMG_CALLunary(sv, name##_amg)
#define tryAMAGICunDEREF(name) STMT_START { *sp = amagic_deref_call(*sp, name##_amg); } STMT_END
#define Gv_AMG(stash) HvAMAGIC(stash)
#define Gv_AMupdate(stash, is_destructing) HvAMAGIC(stash)

#endif
