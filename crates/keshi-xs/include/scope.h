/* Scopes, the save stack and temporaries. Whatever a call into C has saved is put back when that call ends. */
#ifndef KESHI_SCOPE_H
#define KESHI_SCOPE_H

#define ENTER push_scope()
#define LEAVE pop_scope()
#define ENTER_with_name(name) ENTER
#define LEAVE_with_name(name) LEAVE
#define LEAVE_SCOPE(height) leave_scope(height)
#define SAVETMPS keshi_save_temporaries()
#define FREETMPS if (PL_tmps_ix > PL_tmps_floor) free_tmps()
#define EXTEND_MORTAL(count) ((void)tmps_grow_p(PL_tmps_ix + (count)))

#define KESHI_SAVE(variable) keshi_save_bytes(&(variable), sizeof(variable))
#define SAVEINT(variable) KESHI_SAVE(variable)
#define SAVEBOOL(variable) KESHI_SAVE(variable)
#define SAVEI8(variable) KESHI_SAVE(variable)
#define SAVEI16(variable) KESHI_SAVE(variable)
#define SAVEI32(variable) KESHI_SAVE(variable)
#define SAVEIV(variable) KESHI_SAVE(variable)
#define SAVELONG(variable) KESHI_SAVE(variable)
#define SAVESTRLEN(variable) KESHI_SAVE(variable)
#define SAVESPTR(variable) KESHI_SAVE(variable)
#define SAVEPPTR(variable) KESHI_SAVE(variable)
#define SAVEVPTR(variable) KESHI_SAVE(variable)
#define save_int(place) KESHI_SAVE(*(place))
#define save_bool(place) KESHI_SAVE(*(place))
#define save_I8(place) KESHI_SAVE(*(place))
#define save_I16(place) KESHI_SAVE(*(place))
#define save_I32(place) KESHI_SAVE(*(place))
#define save_iv(place) KESHI_SAVE(*(place))
#define save_strlen(place) KESHI_SAVE(*(place))
#define save_sptr(place) KESHI_SAVE(*(place))
#define save_pptr(place) KESHI_SAVE(*(place))
#define save_aptr(place) KESHI_SAVE(*(place))
#define save_hptr(place) KESHI_SAVE(*(place))
#define save_vptr(place) keshi_save_bytes(place, sizeof(void *))

#define SAVEFREESV(sv) save_freesv(MUTABLE_SV(sv))
#define SAVEMORTALIZESV(sv) save_mortalizesv(MUTABLE_SV(sv))
#define SAVEFREEPV(block) save_freepv((char *)(block))
#define SAVEGENERICSV(variable) save_generic_svref((SV **)&(variable))
#define SAVEGENERICPV(variable) save_generic_pvref((char **)&(variable))
#define SAVESHAREDPV(variable) SAVEGENERICPV(variable)
#define SAVEDELETE(hv, key, length) save_delete(MUTABLE_HV(hv), (char *)(key), (I32)(length))
#define SAVEHDELETE(hv, key) save_hdelete(MUTABLE_HV(hv), key)
#define SAVEADELETE(av, index) save_adelete(MUTABLE_AV(av), index)
#define SAVEDESTRUCTOR(function, argument) save_destructor((DESTRUCTORFUNC_NOCONTEXT_t)(function), (void *)(argument))
#define SAVEDESTRUCTOR_X(function, argument) save_destructor_x((DESTRUCTORFUNC_t)(function), (void *)(argument))
#define SAVESTACK_POS() keshi_save_stack_position()
#define SAVECOPFILE(cop) SAVEPPTR(CopFILE(cop))
#define SAVECOPLINE(cop) SAVEI32(CopLINE(cop))
#define SAVEf_SETMAGIC 1
#define SAVEf_KEEPOLDELEM 2
#define save_helem(hv, key, place) save_helem_flags(hv, key, place, SAVEf_SETMAGIC)
#define save_aelem(av, index, place) save_aelem_flags(av, index, place, SAVEf_SETMAGIC)
#define MORTALDESTRUCTOR_SV(code, arguments) mortal_destructor_sv(code, arguments)
#define MORTALSVFUNC_X(function, sv) mortal_svfunc_x(function, sv)

#endif
