"""Intel's IMB-MPI1, built for another MPI, runs to its end across four hosts, however it is started."""

from harness import on_cluster, quoted
from jobs import NEUTRAL, JobTest, needs_plain_build
from networks import counters
from test_clients import KEELS_LIBRARY, intel_folder, needs_intel_benchmarks, started_libraries

ARGUMENTS = ["-npmin", 4, "-msglog", "16:17", "-iter", 2]
# The program has an RPATH, and there is no `keel run` to overrule it.
PRELOAD = quoted("env", f"LD_PRELOAD={KEELS_LIBRARY}")


@needs_intel_benchmarks
@needs_plain_build
class AcrossHosts(JobTest):
    def assert_runs(self, script, slurm=True):
        """The script is to start ./imb once on each host."""
        self.file("imb", "#!/bin/sh\n"
                         "export LD_DEBUG=files LD_DEBUG_OUTPUT=loader.$(hostname)\n"
                         f"exec {quoted(intel_folder() / 'IMB-MPI1', *ARGUMENTS)}\n")
        done = on_cluster(script, slurm=slurm, cwd=self.folder, env={**NEUTRAL, "KEEL_COUNTERS": "yes"})
        self.assertEqual(done.returncode, 0, done.stdout[-2000:] + done.stderr)
        self.assertEqual(done.stdout.count("# Benchmarking"), 19, done.stdout)
        self.assertEqual(started_libraries(self.folder), 4 * [KEELS_LIBRARY])
        self.assertEqual({log.name.split(".")[1] for log in self.folder.glob("loader.*")},
                         {"nid0001", "nid0002", "nid0003", "nid0004"})
        self.assertEqual([rank["copy_free_bytes"] > 0 for rank in counters(done.stderr)], 4 * [True])

    def test_keel_run_over_ssh(self):
        self.assert_runs("keel run -w 'nid[0001-0004]' --ppn 1 ./imb", slurm=False)

    def test_keel_run_inside_sbatch(self):
        self.file("batch", "#!/bin/sh\nkeel run ./imb\necho $? >status\n")
        # sbatch --wait looks only every few seconds.
        self.assert_runs("sbatch --quiet -N 4 -n 4 -o output -e errors batch\n"
                         "until [[ -s status ]]; do sleep 0.1; done\n"
                         "cat output; cat errors >&2; exit $(<status)")

    def test_srun_with_pmi2(self):
        self.assert_runs(f"srun -N 4 --mpi=pmi2 {PRELOAD} ./imb")

    def test_srun_with_pmix(self):
        self.assert_runs(f"srun -N 4 --mpi=pmix {PRELOAD} ./imb")
