/* What the code that xsubpp writes is made of. */
#ifndef PERL_XSUB_H_
#define PERL_XSUB_H_

#define XSPROTO(name) void name(pTHX_ CV *cv PERL_UNUSED_DECL)
#define XS_INTERNAL(name) STATIC XSPROTO(name)
#ifdef __cplusplus
#define XS_EXTERNAL(name) extern "C" XSPROTO(name)
#else
#define XS_EXTERNAL(name) XSPROTO(name)
#endif
#define XS(name) XS_EXTERNAL(name)

#define ST(index) PL_stack_base[ax + (index)]
#define dAX const Stack_off_t ax = (Stack_off_t)(MARK - PL_stack_base + 1)
#define dAXMARK Stack_off_t ax = POPMARK; SV **mark = PL_stack_base + ax++
#define dITEMS Stack_off_t items PERL_UNUSED_DECL = (Stack_off_t)(SP - MARK)
#define dXSARGS dSP; dAXMARK; dITEMS
#define dXSTARG SV *const targ = sv_newmortal()
#define XSprePUSH (sp = PL_stack_base + ax - 1)
#define XSANY CvXSUBANY(cv)
#define dXSI32 I32 ix PERL_UNUSED_DECL = XSANY.any_i32

#ifdef __cplusplus
#define XSINTERFACE_CVT(result, name) result (*name)(...)
#define XSINTERFACE_CVT_ANON(result) result (*)(...)
#else
#define XSINTERFACE_CVT(result, name) result (*name)()
#define XSINTERFACE_CVT_ANON(result) result (*)()
#endif
#define dXSFUNCTION(result) XSINTERFACE_CVT(result, XSFUNCTION)
#define XSINTERFACE_FUNC(result, cv, function) ((XSINTERFACE_CVT_ANON(result))(function))
#define XSINTERFACE_FUNC_SET(cv, function) CvXSUBANY(cv).any_dxptr = (DESTRUCTORFUNC_t)(function)

#define XST_mIV(index, number) (ST(index) = sv_2mortal(newSViv(number)))
#define XST_mUV(index, number) (ST(index) = sv_2mortal(newSVuv(number)))
#define XST_mNV(index, number) (ST(index) = sv_2mortal(newSVnv(number)))
#define XST_mPV(index, text) (ST(index) = sv_2mortal(newSVpv(text, 0)))
#define XST_mPVN(index, text, length) (ST(index) = newSVpvn_flags(text, length, SVs_TEMP))
#define XST_mNO(index) (ST(index) = &PL_sv_no)
#define XST_mYES(index) (ST(index) = &PL_sv_yes)
#define XST_mUNDEF(index) (ST(index) = &PL_sv_undef)

#define XSRETURN(count) \
    STMT_START { \
        const IV keshi_results = (count); \
        PL_stack_sp = PL_stack_base + ax + keshi_results - 1; \
        return; \
    } \
    STMT_END
#define KESHI_RETURN_ONE(store) STMT_START { store; XSRETURN(1); } STMT_END
#define XSRETURN_IV(number) KESHI_RETURN_ONE(XST_mIV(0, number))
#define XSRETURN_UV(number) KESHI_RETURN_ONE(XST_mUV(0, number))
#define XSRETURN_NV(number) KESHI_RETURN_ONE(XST_mNV(0, number))
#define XSRETURN_PV(text) KESHI_RETURN_ONE(XST_mPV(0, text))
#define XSRETURN_PVN(text, length) KESHI_RETURN_ONE(XST_mPVN(0, text, length))
#define XSRETURN_NO KESHI_RETURN_ONE(XST_mNO(0))
#define XSRETURN_YES KESHI_RETURN_ONE(XST_mYES(0))
#define XSRETURN_UNDEF KESHI_RETURN_ONE(XST_mUNDEF(0))
#define XSRETURN_EMPTY XSRETURN(0)

/* Booting. The loader has checked the interface's version already. */
#ifdef XS_VERSION
#define XS_VERSION_BOOTCHECK keshi_check_version(items, ax, XS_VERSION)
#define KESHI_MODULE_VERSION XS_VERSION
#else
#define XS_VERSION_BOOTCHECK NOOP
#define KESHI_MODULE_VERSION NULL
#endif
#define XS_APIVERSION_BOOTCHECK NOOP
#define XS_BOTHVERSION_BOOTCHECK XS_VERSION_BOOTCHECK
#define KESHI_BOOT_ARGUMENTS(version) \
    const Stack_off_t ax = keshi_boot(__FILE__, version); SV **mark = PL_stack_base + ax - 1; dSP; dITEMS
#define dXSBOOTARGSXSAPIVERCHK KESHI_BOOT_ARGUMENTS(KESHI_MODULE_VERSION)
#define dXSBOOTARGSAPIVERCHK KESHI_BOOT_ARGUMENTS(NULL)
#define dXSBOOTARGSNOVERCHK KESHI_BOOT_ARGUMENTS(NULL)
/* xsubpp defines this itself. */
#undef newXS_deffile
#define PERL_ARGS_ASSERT_CROAK_XS_USAGE NOOP

#ifdef NO_XSLOCKS
#define dXCPT dJMPENV; int keshi_has_thrown = 0
#define XCPT_TRY_START JMPENV_PUSH(keshi_has_thrown); if (!keshi_has_thrown)
#define XCPT_TRY_END JMPENV_POP;
#define XCPT_CATCH if (keshi_has_thrown)
#define XCPT_RETHROW JMPENV_JUMP(keshi_has_thrown)
#endif

/* For the filters of modules such as DB_File. */
#define DBM_setFilter(place, code) \
    STMT_START { \
        if (place) RETVAL = sv_mortalcopy(place); \
        ST(0) = RETVAL; \
        if (place && (code) == &PL_sv_undef) SvREFCNT_dec_set_NULL(place); \
        else if (place) sv_setsv(place, code); \
        else if (code) place = newSVsv(code); \
    } STMT_END
#define DBM_ckFilter(sv, filter, name) \
    STMT_START { \
        if (db->filter) sv = keshi_run_filter(db->filter, &db->filtering, sv, name); \
    } STMT_END

/* Unless it says that it passes the interpreter along, an extension finds it at each use. */
#if !defined(PERL_NO_GET_CONTEXT) && !defined(PERL_CORE)
#undef aTHX
#undef aTHX_
#define aTHX PERL_GET_THX
#define aTHX_ aTHX,
#endif

#endif
