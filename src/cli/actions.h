/* actions.h - what each flag does. The table in flags.c says which names lead here. */
#pragma once

#include "cli/flags.h"

typedef struct error *flag_action(struct invocation *invocation, const struct given *given);

flag_action set_ranks, set_universe_size, set_ranks_per_node, set_ranks_per_socket, set_one_rank_per_node;
flag_action set_directory, set_job_directory, set_search_path, read_program_file, keep_own_mpi;

flag_action set_variable, set_job_variable, export_variable;
flag_action pass_listed, pass_listed_to_job, pass_all, pass_all_to_job, pass_none, pass_none_to_job;

flag_action set_cpus_per_rank, set_binding, set_mapping, set_cpu_list, count_hwthreads;
flag_action ask_for_dry_run, show_placement;

flag_action set_node_count, add_hosts, add_host_file, exclude_hosts;
flag_action deal_in_turn, set_distribution, set_start_method, set_start_program;

flag_action label_as_slurm, label_as_mpich, label_as_open_mpi, set_input;
flag_action set_survival, set_fault_tolerance, check_kill_on_bad_exit;
flag_action set_timeout, set_slurm_time, set_kill_after, set_report;

flag_action ask_for_help, ask_for_version, accept_silently, pass_over;
