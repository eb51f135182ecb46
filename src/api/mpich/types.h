/* types.h - the types of MPICH's ABI. It becomes part of mpi.h, so it is C89.
 *
 * Tags and underlying types are MPICH's too, since C++ puts them into the names of a program's functions.
 */
#pragma once

typedef long MPI_Aint;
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

typedef void MPI_Handler_function(MPI_Comm *comm, int *code, ...);

/* What MPI_COMM_DUP_FN and its relatives stand for. */
int MPIR_Dup_fn(int handle, int keyval, void *state, void *in, void *out, int *flag);
