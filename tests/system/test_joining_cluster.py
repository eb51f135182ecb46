"""Jobs that Slurm and other launchers start on several hosts."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness import SOURCE, on_cluster, program, quoted, run
from jobs import CONDUCT, JobTest, hellos, needs_peer, needs_plain_build

WHEREABOUTS = program("whereabouts")

# Quiet, because a job may have to wait for the last one's processors.
PROTOCOLS = {
    "pmi1": ("srun", "-Q", "--mpi=pmi2"),
    "pmix": ("srun", "-Q", "--mpi=pmix"),
    "pmi2": ("srun", "-Q", "--mpi=pmi2", "--export=ALL,KEEL_LAUNCHER=pmi2"),
}


def read_result(stem):
    status, output, errors = (stem.with_suffix(part).read_text() for part in (".status", ".out", ".err"))
    return subprocess.CompletedProcess(stem, int(status), output, errors)


def run_on_cluster(commands, slurm):
    """Starting a cluster takes longer than a job, so one runs them all. Returns their results by name."""
    with tempfile.TemporaryDirectory() as folder:
        script = ""
        for number, command in enumerate(commands.values()):
            script += f"(set +e; timeout 60 {quoted(*command)} >{number}.out 2>{number}.err\n"
            script += f"echo $? >{number}.status)\n"
        cluster = on_cluster(script, hosts=3, slurm=slurm, timeout=280, cwd=folder)
        assert cluster.returncode == 0, cluster.stderr
        return {name: read_result(Path(folder, str(number))) for number, name in enumerate(commands)}


class ClusterTest(JobTest):
    def assert_grouped(self, result, size, host_count):
        """Each rank shares memory with just those on its host. Returns the ranks of each host."""
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        lines = sorted((line.split() for line in result.stdout.splitlines()), key=lambda words: int(words[0]))
        self.assertEqual([int(rank) for rank, _, _ in lines], list(range(size)))
        groups = {}
        for rank, host, _ in lines:
            groups.setdefault(host, []).append(rank)
        self.assertEqual(len(groups), host_count)
        for _, host, neighbours in lines:
            self.assertEqual(neighbours.split(","), groups[host])
        return ["".join(group) for group in groups.values()]


class Slurm(ClusterTest):
    @classmethod
    def setUpClass(cls):
        hello = (CONDUCT, "hello")
        bare_step = ("srun", "--mpi=none", "-n2", *hello)
        in_keel = ("keel", "run", "-n", 1)
        commands = {
            "none": ("srun", "--mpi=none", "-N2", "-n4", *hello),
            "none, one rank": ("srun", "-Q", "--mpi=none", "-n1", *hello),
            "none in keel": (*in_keel, *bare_step),
            "none in pmix": ("srun", "--mpi=pmix", "-n1", "env", "-u", "SLURM_JOB_ID", "-u", "SLURM_JOBID",
                             *bare_step),
            "wrong library": ("srun", "--mpi=cray_shasta", "-n2", *hello),
            "batch": ("sbatch", "-Q", "-n3", "-o", "batch", "--wrap", quoted(*hello)),
            "keel in srun": (*PROTOCOLS["pmix"], "-n2", "keel", "run", "-n", 3, *hello),
            "arbitrary": (*PROTOCOLS["pmi1"], "-n5", "-m", "arbitrary", "-w",
                          "nid0002,nid0001,nid0001,nid0002,nid0001", WHEREABOUTS),
            "blocks": (*PROTOCOLS["pmi1"], "-N2", "-n7", "-m", "block", WHEREABOUTS),
            "components": (*PROTOCOLS["pmi1"], "-N1", "-n2", "-m", "block", WHEREABOUTS,
                           ":", "-N2", "-n4", "-m", "cyclic", WHEREABOUTS),
            "room": (*PROTOCOLS["pmi2"], "-n2", program("tenant"), "variable", "PMI_MAX_KVS_ENTRIES"),
            "late": ("env", "SLURM_PMIX_TIMEOUT=1", *PROTOCOLS["pmix"], "-N2", "-n2", "sh", "-c",
                     '[ "$SLURM_PROCID" = 0 ] || exec sleep 600; exec "$@"', "sh", *hello),
        }
        for name, srun in PROTOCOLS.items():
            commands[name, "cyclic"] = (*srun, "-N3", "-n7", "-m", "cyclic", WHEREABOUTS)
            commands[name, "abort"] = (*srun, "-N2", "-n4", CONDUCT, "abort", 7)
        for name in ("pmi1", "pmix"):
            commands[name, "in keel"] = (*in_keel, *PROTOCOLS[name], "-n3", CONDUCT, "child", "hello")
        commands["batch output"] = ("sh", "-c", "until test -s batch; do sleep 0.1; done; cat batch")
        cls.results = run_on_cluster(commands, slurm=True)

    def test_ranks_that_are_dealt_out_unevenly_find_their_neighbours(self):
        for name in PROTOCOLS:
            with self.subTest(name):
                groups = self.assert_grouped(self.results[name, "cyclic"], 7, 3)
                self.assertEqual([group[0] for group in groups], ["0", "1", "2"])

    def test_ranks_in_uneven_blocks_find_their_neighbours(self):
        self.assertEqual("".join(self.assert_grouped(self.results["blocks"], 7, 2)), "0123456")

    def test_ranks_find_their_neighbours_where_slurm_has_no_true_map(self):
        self.assertEqual(self.assert_grouped(self.results["arbitrary"], 5, 2), ["03", "124"])

    def test_ranks_find_their_neighbours_where_components_differ_in_distribution(self):
        self.assertNotEqual("".join(self.assert_grouped(self.results["components"], 6, 3)), "012345")

    def test_crays_library_is_asked_for_more_than_its_three_keys_a_rank(self):
        self.assert_prints(self.results["room"], ["88"] * 2)

    def test_slurms_limit_on_a_pmix_fence_is_named(self):
        self.assertNotEqual(self.results["late"].returncode, 0)
        self.assertIn("SLURM_PMIX_TIMEOUT", self.results["late"].stderr)

    def test_abort_ends_the_step(self):
        for name in PROTOCOLS:
            with self.subTest(name):
                result = self.results[name, "abort"]
                # Slurm's pmi2 plugin has no use for the status: srun reports that it killed the other tasks.
                self.assertIn(result.returncode, [7] if name == "pmix" else [7, 137], result.stderr)
                self.assertEqual(result.stderr.count("keel: "), 1, result.stderr)
                self.assertRegex(result.stderr, r"rank 1 on nid000\d: .* MPI_Abort with code 7")
                self.assertIn("the reason", result.stdout)

    @needs_plain_build
    def test_without_a_protocol_the_cure_is_named(self):
        cures = dict.fromkeys(["none", "none in keel", "none in pmix"], "--mpi=pmi2")
        for name, cure in {**cures, "wrong library": "cray-pmi"}.items():
            with self.subTest(name):
                result = self.results[name]
                self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
                self.assertIn("[launcher-mismatch]", result.stderr)
                self.assertIn(cure, result.stderr)

    def test_one_task_and_a_batch_script_need_no_protocol(self):
        self.assert_prints(self.results["none, one rank"], hellos(1))
        self.assert_prints(self.results["batch output"], hellos(1))

    @needs_plain_build
    def test_the_nearer_launcher_counts(self):
        self.assert_prints(self.results["keel in srun"], hellos(3) * 2)
        for name in ("pmi1", "pmix"):
            with self.subTest(name):
                self.assert_prints(self.results[name, "in keel"], hellos(3) + hellos(1) * 3)


@needs_peer("mpich")
@needs_peer("openmpi")
class OverSsh(ClusterTest):
    def test_ranks_find_their_neighbours(self):
        mpich, openmpi = (run(SOURCE / "bench" / "peer", name, "prefix", timeout=200).stdout.strip()
                          for name in ("mpich", "openmpi"))
        results = run_on_cluster({
            "mpich": (f"{mpich}/bin/mpiexec", "-hosts", "nid0001:2,nid0002:1", "-n", 5, WHEREABOUTS),
            "openmpi": (f"{openmpi}/bin/mpiexec", "--allow-run-as-root", "--host", "nid0001:3,nid0002:2",
                        "--map-by", "node", "--bind-to", "none", "-n", 5,
                        "-x", f"LSAN_OPTIONS={os.environ.get('LSAN_OPTIONS', '')}",
                        program("whereabouts", "standard")),
        }, slurm=False)
        self.assertEqual(self.assert_grouped(results["mpich"], 5, 2), ["0134", "2"])
        # Open MPI's launcher races its own ssh child, and warns when it loses.
        results["openmpi"].stderr = re.sub(r".*plm:ssh: Warning: setpgid.*\n", "", results["openmpi"].stderr)
        self.assertEqual(self.assert_grouped(results["openmpi"], 5, 2), ["024", "13"])
