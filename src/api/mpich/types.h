/* types.h - the types of MPICH's ABI. It becomes part of mpi.h, so it is C89.
 *
 * Tags and underlying types are MPICH's too, since C++ puts them into the names of a program's functions.
 */
#pragma once

typedef long MPI_Aint;
#define MPI_AINT_FMT_DEC_SPEC "%ld"
#define MPI_AINT_FMT_HEX_SPEC "%lx"
typedef int MPI_Fint;
__extension__ typedef long long MPI_Count;
__extension__ typedef long long MPI_Offset;

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Message;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Session;
typedef int MPI_Win;
typedef struct ADIOI_FileD *MPI_File;

typedef struct MPIR_T_enum_s *MPI_T_enum;
typedef struct MPIR_T_cvar_handle_s *MPI_T_cvar_handle;
typedef struct MPIR_T_pvar_handle_s *MPI_T_pvar_handle;
typedef struct MPIR_T_pvar_session_s *MPI_T_pvar_session;
typedef struct MPIR_T_event_registration_s *MPI_T_event_registration;
typedef struct MPIR_T_event_instance_s *MPI_T_event_instance;

typedef struct MPI_Status {
    int count_lo;
    int count_hi_and_cancelled;
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef struct MPI_F08_status {
    MPI_Fint count_lo;
    MPI_Fint count_hi_and_cancelled;
    MPI_Fint MPI_SOURCE;
    MPI_Fint MPI_TAG;
    MPI_Fint MPI_ERROR;
} MPI_F08_status;

/* Null until a Fortran binding has started. */
extern MPI_Fint *MPI_F_STATUS_IGNORE;
extern MPI_Fint *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE;
extern MPI_F08_status *MPI_F08_STATUSES_IGNORE;

typedef int MPIX_Stream;
typedef struct MPIX_Iov {
    void *iov_base;
    MPI_Aint iov_len;
} MPIX_Iov;

typedef void MPIX_User_function_x(void *in, void *inout, MPI_Count length, MPI_Datatype type, void *state);
typedef void MPIX_Comm_errhandler_function_x(MPI_Comm comm, int code, void *state);
typedef void MPIX_File_errhandler_function_x(MPI_File file, int code, void *state);
typedef void MPIX_Win_errhandler_function_x(MPI_Win win, int code, void *state);
typedef void MPIX_Session_errhandler_function_x(MPI_Session session, int code, void *state);
typedef void MPIX_Destructor_function(void *state);

typedef void MPI_Handler_function(MPI_Comm *comm, int *code, ...);

/* What MPI_COMM_DUP_FN and its relatives stand for. */
int MPIR_Dup_fn(int handle, int keyval, void *state, void *in, void *out, int *flag);
