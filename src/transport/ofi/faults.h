/* faults.h - libfabric's error numbers, as errors with a cause and a cure. A `result` is negative. */
#pragma once

#include <rdma/fi_eq.h>

#include "base/error.h"

/* Of a call that opens the port. */
struct error *faults_of_setup(const char *call, int result);
struct error *faults_of_domain(int result);

/* Of a call that starts a transfer or reads the queue. */
struct error *faults_of_transfer(const char *call, int result);

/* Of class MPI_ERR_NO_MEM if the provider lacked memory. Call it before the queue is read again. */
struct error *faults_of_entry(const struct fi_cq_err_entry *entry);

/* Of what the provider did on its own account. */
struct error *faults_of_event(const struct fi_eq_err_entry *event);
