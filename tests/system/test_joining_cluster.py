"""Jobs that Slurm and other launchers start on several hosts."""

import subprocess
import tempfile
from pathlib import Path

from harness import SOURCE, on_cluster, program, quoted, run
from jobs import CONDUCT, JobTest, hellos, needs_peer

WHEREABOUTS = program("whereabouts")

PROTOCOLS = {
    "pmi1": ("srun", "--mpi=pmi2"),
    "pmix": ("srun", "--mpi=pmix"),
    "pmi2": ("srun", "--mpi=pmi2", "--export=ALL,KEEL_LAUNCHER=pmi2"),
}


def run_on_cluster(commands, slurm):
    """Starting a cluster takes longer than a job, so one runs them all. Returns their results by name."""
    with tempfile.TemporaryDirectory() as folder:
        script = "".join(f"status=0; timeout 60 {quoted(*command)} >{number}.out 2>{number}.err || status=$?;"
                         f"echo $status >{number}.status\n" for number, command in enumerate(commands.values()))
        cluster = on_cluster(script, hosts=3, slurm=slurm, timeout=280, cwd=folder)
        assert cluster.returncode == 0, cluster.stderr
        results = {}
        for number, name in enumerate(commands):
            status, out, err = (Path(folder, f"{number}.{part}").read_text() for part in ("status", "out", "err"))
            results[name] = subprocess.CompletedProcess(name, int(status), out, err)
        return results


class ClusterTest(JobTest):
    def assert_placed(self, result, nodes):
        """`nodes` has the last digit of each rank's host."""
        def neighbours(node):
            return ",".join(str(rank) for rank, other in enumerate(nodes) if other == node)
        self.assert_prints(result, [f"{rank} nid000{node} {neighbours(node)}" for rank, node in enumerate(nodes)])


class Slurm(ClusterTest):
    @classmethod
    def setUpClass(cls):
        hello = (CONDUCT, "hello")
        commands = {
            "none": ("srun", "--mpi=none", "-N2", "-n4", *hello),
            "none, one rank": ("srun", "--mpi=none", "-n1", *hello),
            "wrong library": ("srun", "--mpi=cray_shasta", "-n2", *hello),
            "batch": ("sbatch", "-QW", "-n3", "-o", "batch", "--wrap", quoted(*hello)),
            "batch output": ("cat", "batch"),
            "keel in srun": ("srun", "--mpi=pmix", "-n2", "env", "-u", "SLURM_JOB_ID", "keel", "run", "-n", 3,
                             *hello),
            "none in keel": ("keel", "run", "-n", 1, "srun", "--mpi=none", "-n2", *hello),
            "none in pmix": ("srun", "--mpi=pmix", "-n1", "-c2", "srun", "--overlap", "--mpi=none", "-n2", "-c1",
                             *hello),
        }
        for name, srun in PROTOCOLS.items():
            commands[name, "cyclic"] = (*srun, *spread("1231211"), WHEREABOUTS)
            commands[name, "abort"] = (*srun, "-N2", "-n4", CONDUCT, "abort", 7)
        for name in ("pmi1", "pmix"):
            commands[name, "in keel"] = ("keel", "run", "-n", 1, *PROTOCOLS[name], "-n3", CONDUCT, "child", "hello")
        commands["blocks"] = ("srun", "--mpi=pmi2", "-N3", "-n5", "--ntasks-per-node=2", WHEREABOUTS)
        cls.results = run_on_cluster(commands, slurm=True)

    def test_ranks_that_are_dealt_out_unevenly_find_their_neighbours(self):
        for name in PROTOCOLS:
            with self.subTest(name):
                self.assert_placed(self.results[name, "cyclic"], "1231211")

    def test_ranks_in_uneven_blocks_find_their_neighbours(self):
        self.assert_placed(self.results["blocks"], "11223")

    def test_abort_ends_the_step(self):
        for name in PROTOCOLS:
            with self.subTest(name):
                result = self.results[name, "abort"]
                # Slurm's pmi2 plugin has no use for the status: srun reports that it killed the other tasks.
                self.assertIn(result.returncode, [7] if name == "pmix" else [7, 137], result.stderr)
                self.assertEqual(result.stderr.count("keel: "), 1, result.stderr)
                self.assertRegex(result.stderr, r"rank 1 on nid000\d: .* MPI_Abort with code 7")
                self.assertIn("the reason", result.stdout)

    def test_without_a_protocol_the_cure_is_named(self):
        for name, cure in [("none", "--mpi=pmi2"), ("none in keel", "--mpi=pmi2"), ("none in pmix", "--mpi=pmi2"),
                           ("wrong library", "cray-pmi")]:
            with self.subTest(name):
                result = self.results[name]
                self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
                self.assertIn("[launcher-mismatch]", result.stderr)
                self.assertIn(cure, result.stderr)

    def test_one_task_and_a_batch_script_need_no_protocol(self):
        self.assert_prints(self.results["none, one rank"], hellos(1))
        self.assert_prints(self.results["batch output"], hellos(1))

    def test_the_nearer_launcher_counts(self):
        self.assert_prints(self.results["keel in srun"], hellos(3) * 2)
        for name in ("pmi1", "pmix"):
            with self.subTest(name):
                self.assert_prints(self.results[name, "in keel"], hellos(3) + hellos(1) * 3)


def spread(nodes):
    """Flags of srun that put each rank on the host whose name ends in its digit."""
    return ("-n", len(nodes), "-m", "arbitrary", "-w", ",".join(f"nid000{node}" for node in nodes))


@needs_peer("mpich")
@needs_peer("openmpi")
class OverSsh(ClusterTest):
    def test_ranks_find_their_neighbours(self):
        mpich, openmpi = (run(SOURCE / "bench" / "peer", name, "prefix", timeout=200).stdout.strip()
                          for name in ("mpich", "openmpi"))
        results = run_on_cluster({
            "mpich": (f"{mpich}/bin/mpiexec", "-hosts", "nid0001:2,nid0002:1", "-n", 5, WHEREABOUTS),
            "openmpi": (f"{openmpi}/bin/mpiexec", "--allow-run-as-root", "--host", "nid0001:3,nid0002:2",
                        "--map-by", "node", "--bind-to", "none", "-n", 5, program("whereabouts", "standard")),
        }, slurm=False)
        self.assert_placed(results["mpich"], "11211")
        self.assert_placed(results["openmpi"], "12121")
