/* Pads, which are made from a sub and its running calls when C asks, and last until the call into C ends.
 *
 * Their items are the variables themselves. An item that C replaces takes effect when that call ends. No op has an
 * offset in a pad, and there is no pad for the code that is being compiled. */
#ifndef KESHI_PAD_H
#define KESHI_PAD_H

typedef AV PAD;

typedef struct keshi_padname {
    char *xpadn_pv;
    HV *xpadn_ourstash;
    U32 xpadn_low, xpadn_high;
    U8 xpadn_len, xpadn_flags;
} PADNAME;

typedef struct keshi_padnames {
    SSize_t xpadnl_fill;
    PADNAME **xpadnl_alloc;
} PADNAMELIST;

typedef struct keshi_padlist {
    PADNAMELIST *keshi_names;
    SSize_t xpadl_max;
} PADLIST;

#define NOT_IN_PAD ((PADOFFSET)-1)
#define PERL_PADSEQ_INTRO U32_MAX

#define CvPADLIST(cv) Perl_keshi_padlist_of(MUTABLE_CV(cv))
#define CvOUTSIDE(cv) Perl_keshi_code_around(MUTABLE_CV(cv))
#define PL_main_cv keshi_main_code()

/* The first is the names, and then there is a pad for each running call, or one if none is running. */
#define PadlistARRAY(list) ((PAD *const *)Perl_keshi_pads(list))
#define PadlistMAX(list) ((list)->xpadl_max + 0)
#define PadlistNAMES(list) ((list)->keshi_names + 0)
#define PadlistNAMESARRAY(list) PadnamelistARRAY(PadlistNAMES(list))
#define PadlistNAMESMAX(list) PadnamelistMAX(PadlistNAMES(list))
#define PadlistREFCNT(list) 1
#define PadARRAY(pad) AvARRAY(pad)
#define PadMAX(pad) AvFILLp(pad)

#define PadnamelistARRAY(names) ((PADNAME *const *)(names)->xpadnl_alloc)
#define PadnamelistMAX(names) ((names)->xpadnl_fill + 0)
#define PadnamelistMAXNAMED(names) PadnamelistMAX(names)
#define PadnamelistREFCNT(names) 1
#define padnamelist_fetch(names, index) ((index) > PadnamelistMAX(names) ? NULL : PadnamelistARRAY(names)[index])

#define PADNAMEf_OUTER 1
#define PADNAMEf_STATE 2
#define PADNAMEf_OUR 16
#define PADNAMEt_OUTER PADNAMEf_OUTER
#define PADNAMEt_STATE PADNAMEf_STATE
#define PADNAMEt_OUR PADNAMEf_OUR
#define SVpad_STATE PADNAMEf_STATE
#define SVpad_OUR PADNAMEf_OUR
#define PadnamePV(name) ((name)->xpadn_pv + 0)
#define PadnameLEN(name) ((name)->xpadn_len + 0)
#define PadnameUTF8(name) 1
#define PadnameSV(name) newSVpvn_flags(PadnamePV(name), PadnameLEN(name), SVs_TEMP | SVf_UTF8)
#define PadnameFLAGS(name) ((name)->xpadn_flags + 0)
#define PadnameOUTER(name) (PadnameFLAGS(name) & PADNAMEf_OUTER)
#define PadnameIsSTATE(name) (PadnameFLAGS(name) & PADNAMEf_STATE)
#define PadnameIsOUR(name) cBOOL((name)->xpadn_ourstash)
#define PadnameOURSTASH(name) ((name)->xpadn_ourstash + 0)
#define PadnameREFCNT(name) 1
#define SvOURSTASH PadnameOURSTASH
#define SvPAD_OUR PadnameIsOUR
#define SvPAD_STATE PadnameIsSTATE
#define COP_SEQ_RANGE_LOW(name) ((name)->xpadn_low + 0)
#define COP_SEQ_RANGE_HIGH(name) ((name)->xpadn_high + 0)

/* Those of the code that has called C. */
#define PL_comppad keshi_running_pad()
#define PL_curpad PadARRAY(PL_comppad)

#endif
