//! The constants that `B` exports, with the values that they have in perl.

use keshi_vm::Vm;

#[rustfmt::skip]
const CONSTANTS: &[(&str, i64)] = &[
    ("SVTYPEMASK", 0xff), ("SVt_PVGV", 0x9), ("SVt_PVHV", 0xc), ("SVpad_STATE", 0x2), ("SVpad_TYPED", 0x8),
    ("SVpad_OUR", 0x10), ("G_SCALAR", 0x2), ("G_LIST", 0x3), ("G_VOID", 0x1), ("G_WANT", 0x3), ("CVf_METHOD", 0x1),
    ("CVf_LVALUE", 0x2), ("CVf_CONST", 0x4), ("CVf_ISXSUB", 0x8), ("CVf_WEAKOUTSIDE", 0x10), ("CVf_CLONE", 0x20),
    ("CVf_CLONED", 0x40), ("CVf_ANON", 0x80), ("CVf_UNIQUE", 0x100), ("CVf_NODEBUG", 0x200), ("CVf_CVGV_RC", 0x400),
    ("CVf_SLABBED", 0x800), ("CVf_DYNFILE", 0x1000), ("CVf_AUTOLOAD", 0x2000), ("CVf_HASEVAL", 0x4000),
    ("CVf_NAMED", 0x8000), ("CVf_LEXICAL", 0x10000), ("CVf_ANONCONST", 0x20000), ("CVf_SIGNATURE", 0x40000),
    ("GVf_INTRO", 0x1), ("GVf_MULTI", 0x2), ("GVf_ASSUMECV", 0x4), ("GVf_IMPORTED", 0xf0), ("GVf_IMPORTED_SV", 0x10),
    ("GVf_IMPORTED_AV", 0x20), ("GVf_IMPORTED_HV", 0x40), ("GVf_IMPORTED_CV", 0x80), ("OPf_WANT", 0x3),
    ("OPf_WANT_VOID", 0x1), ("OPf_WANT_SCALAR", 0x2), ("OPf_WANT_LIST", 0x3), ("OPf_KIDS", 0x4), ("OPf_PARENS", 0x8),
    ("OPf_REF", 0x10), ("OPf_MOD", 0x20), ("OPf_STACKED", 0x40), ("OPf_SPECIAL", 0x80), ("PMf_ONCE", 0x80000),
    ("PMf_KEEP", 0x400000), ("PMf_GLOBAL", 0x800000), ("PMf_CONTINUE", 0x1000000), ("PMf_EVAL", 0x2000000),
    ("PMf_NONDESTRUCT", 0x4000000), ("OPpSORT_NUMERIC", 0x1), ("OPpITER_REVERSED", 0x2), ("OPpENTERSUB_HASTARG", 0x4),
    ("OPpSORT_REVERSE", 0x4), ("OPpCONST_STRICT", 0x8), ("OPpENTERSUB_AMPER", 0x8), ("OPpITER_DEF", 0x8),
    ("OPpMULTICONCAT_STRINGIFY", 0x8), ("OPpSORT_INPLACE", 0x8), ("OPpDEREF_AV", 0x10), ("OPpMULTIDEREF_EXISTS", 0x10),
    ("OPpSORT_DESCEND", 0x10), ("OPpSPLIT_ASSIGN", 0x10), ("OPpTARGET_MY", 0x10), ("OPpDEREF_HV", 0x20),
    ("OPpMULTICONCAT_FAKE", 0x20), ("OPpMULTIDEREF_DELETE", 0x20), ("OPpDEREF", 0x30), ("OPpDEREF_SV", 0x30),
    ("OPpASSIGN_BACKWARDS", 0x40), ("OPpCONST_BARE", 0x40), ("OPpLVAL_DEFER", 0x40), ("OPpMULTICONCAT_APPEND", 0x40),
    ("OPpOUR_INTRO", 0x40), ("OPpPAD_STATE", 0x40), ("OPpREFCOUNTED", 0x40), ("OPpREPEAT_DOLIST", 0x40),
    ("OPpPADRANGE_COUNTMASK", 0x7f), ("OPpLVAL_INTRO", 0x80), ("PMf_MULTILINE", 0x1), ("PMf_SINGLELINE", 0x2),
    ("PMf_FOLD", 0x4), ("PMf_EXTENDED", 0x8), ("PMf_EXTENDED_MORE", 0x10), ("PMf_NOCAPTURE", 0x20),
    ("PMf_KEEPCOPY", 0x40), ("PMf_CHARSET", 0x380), ("PADNAMEt_OUTER", 0x1), ("PADNAMEt_STATE", 0x2),
    ("PADNAMEt_LVALUE", 0x4), ("PADNAMEt_TYPED", 0x8), ("PADNAMEt_OUR", 0x10), ("SVf_IOK", 0x100), ("SVf_NOK", 0x200),
    ("SVf_POK", 0x400), ("SVf_ROK", 0x800), ("SVp_IOK", 0x1000), ("SVp_NOK", 0x2000), ("SVp_POK", 0x4000),
    ("SVp_SCREAM", 0x8000), ("SVf_PROTECT", 0x10000), ("SVs_PADTMP", 0x20000), ("SVs_PADSTALE", 0x40000),
    ("SVs_TEMP", 0x80000), ("SVs_OBJECT", 0x100000), ("SVs_GMG", 0x200000), ("SVs_SMG", 0x400000),
    ("SVs_RMG", 0x800000), ("SVf_FAKE", 0x1000000), ("SVf_OOK", 0x2000000), ("SVf_BREAK", 0x4000000),
    ("SVf_READONLY", 0x8000000), ("SVf_AMAGIC", 0x10000000), ("SVf_IsCOW", 0x10000000), ("SVf_UTF8", 0x20000000),
    ("SVf_IVisUV", 0x80000000), ("SVs_PADMY", 0),
];

pub fn install(vm: &mut Vm) {
    let exports = vm.glob("B::EXPORT_OK").array();
    for &(name, value) in CONSTANTS {
        vm.define_constant(&format!("B::{name}"), value.into());
        exports.push(name.into());
    }
}
