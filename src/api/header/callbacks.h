/* callbacks.h - the types of the program's callbacks, in either ABI. It becomes part of mpi.h, so it is C89.
 */
#pragma once

typedef void MPI_User_function(void *in, void *inout, int *length, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *length, MPI_Datatype *datatype);

typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int keyval, void *state, void *in, void *out,
                                        int *flag);
typedef int MPI_Type_copy_attr_function(MPI_Datatype type, int keyval, void *state, void *in, void *out,
                                        int *flag);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void *state, void *in, void *out, int *flag);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void *value, void *state);
typedef int MPI_Type_delete_attr_function(MPI_Datatype type, int keyval, void *value, void *state);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void *value, void *state);
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;

typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef void MPI_File_errhandler_function(MPI_File *file, int *code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *code, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *session, int *code, ...);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_Session_errhandler_function MPI_Session_errhandler_fn;

typedef int MPI_Grequest_query_function(void *state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *state);
typedef int MPI_Grequest_cancel_function(void *state, int is_complete);
typedef int MPIX_Grequest_poll_function(void *state, MPI_Status *status);
typedef int MPIX_Grequest_wait_function(int count, void **states, double timeout, MPI_Status *status);
typedef int MPIX_Grequest_class;

typedef int MPI_Datarep_extent_function(MPI_Datatype type, MPI_Aint *extent, void *state);
typedef int MPI_Datarep_conversion_function(void *user, MPI_Datatype type, int count, void *file,
                                            MPI_Offset position, void *state);
typedef int MPI_Datarep_conversion_function_c(void *user, MPI_Datatype type, MPI_Count count, void *file,
                                              MPI_Offset position, void *state);
