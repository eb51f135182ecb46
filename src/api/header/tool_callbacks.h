/* tool_callbacks.h - the callbacks of the tool interface. It becomes part of mpi.h, after the constants. */
#pragma once

typedef void MPI_T_event_cb_function(MPI_T_event_instance event, MPI_T_event_registration registration,
                                     MPI_T_cb_safety safety, void *user_data);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                          void *user_data);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count, MPI_T_event_registration registration,
                                             int source_index, MPI_T_cb_safety safety, void *user_data);
