/* Subs. */
#ifndef KESHI_CV_H
#define KESHI_CV_H

typedef U32 cv_flags_t;
#define CVf_METHOD 0x1
#define CVf_NOWARN_AMBIGUOUS CVf_METHOD
#define CVf_LVALUE 0x2
#define CVf_CONST 0x4
#define CVf_ISXSUB 0x8
#define CVf_WEAKOUTSIDE 0x10
#define CVf_CLONE 0x20
#define CVf_CLONED 0x40
#define CVf_ANON 0x80
#define CVf_UNIQUE 0x100
#define CVf_NODEBUG 0x200
#define CVf_CVGV_RC 0x400
#define CVf_DYNFILE 0x1000
#define CVf_LEXICAL 0x10000
#define XS_DYNAMIC_FILENAME 0x01

#define CvFLAGS(cv) Perl_keshi_code_flags(MUTABLE_CV(cv))
#define KESHI_SET_CODE_FLAG(cv, flag, is_on) Perl_keshi_set_code_flag(MUTABLE_CV(cv), flag, is_on)
#define CvMETHOD(cv) (CvFLAGS(cv) & CVf_METHOD)
#define CvLVALUE(cv) (CvFLAGS(cv) & CVf_LVALUE)
#define CvCONST(cv) (CvFLAGS(cv) & CVf_CONST)
#define CvISXSUB(cv) (Perl_keshi_is_native(MUTABLE_CV(cv)) ? CVf_ISXSUB : 0)
#define CvCLONE(cv) (CvFLAGS(cv) & CVf_CLONE)
#define CvCLONED(cv) (CvFLAGS(cv) & CVf_CLONED)
#define CvANON(cv) (CvFLAGS(cv) & CVf_ANON)
#define CvUNIQUE(cv) (CvFLAGS(cv) & CVf_UNIQUE)
#define CvNODEBUG(cv) (CvFLAGS(cv) & CVf_NODEBUG)
#define CvLEXICAL(cv) (CvFLAGS(cv) & CVf_LEXICAL)
#define CvNAMED(cv) ((void)(cv), 0)
#define CvEVAL(cv) CvUNIQUE(cv)
#define CvSPECIAL(cv) CvUNIQUE(cv)
#define CvMETHOD_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_METHOD, TRUE)
#define CvMETHOD_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_METHOD, FALSE)
#define CvLVALUE_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_LVALUE, TRUE)
#define CvLVALUE_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_LVALUE, FALSE)
#define CvCONST_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_CONST, TRUE)
#define CvCONST_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_CONST, FALSE)
#define CvANON_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_ANON, TRUE)
#define CvANON_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_ANON, FALSE)
#define CvNODEBUG_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_NODEBUG, TRUE)
#define CvNODEBUG_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_NODEBUG, FALSE)
#define CvDYNFILE_on(cv) KESHI_SET_CODE_FLAG(cv, CVf_DYNFILE, TRUE)
#define CvDYNFILE_off(cv) KESHI_SET_CODE_FLAG(cv, CVf_DYNFILE, FALSE)

#define CvXSUB(cv) (*Perl_keshi_function_of(MUTABLE_CV(cv)))
#define CvXSUBANY(cv) (KESHI_FIELDS(cv)->any)
#define CvGV(cv) Perl_keshi_code_glob(MUTABLE_CV(cv))
#define CvGV_set(cv, gv) cvgv_set(cv, gv)
#define CvHASGV(cv) ((void)(cv), 1)
#define CvNAME_HEK(cv) ((void)(cv), (HEK *)NULL)
#define CvSTASH(cv) Perl_keshi_code_stash(MUTABLE_CV(cv))
#define CvFILE(cv) (*Perl_keshi_code_file(MUTABLE_CV(cv)))
#define CvFILEGV(cv) gv_fetchfile(CvFILE(cv))
#define CvDEPTH(cv) ((I32)MUTABLE_CV(cv)->keshi_depth)
#define CvPROTO(cv) (SvPOK(cv) ? SvPVX(cv) : NULL)
#define CvPROTOLEN(cv) (SvPOK(cv) ? SvCUR(cv) : 0)
#define CvREFCNT_inc(cv) MUTABLE_CV(SvREFCNT_inc(cv))
#define CV_NAME_NOTQUAL 1

/* Not null for a sub that has a body in Perl. Its first statement is the only op that C can see. */
#define CvSTART(cv) ((OP *)Perl_keshi_code_start(MUTABLE_CV(cv)))
#define CvROOT(cv) CvSTART(cv)

#define newXSproto(name, function, file, prototype) newXS_flags(name, function, file, prototype, 0)

#endif
