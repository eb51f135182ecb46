"""Rules of Slurm, PALS and PMI that show only in other versions or on large machines, kept by stand-ins."""

import os
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import program
from jobs import JobTest, keel_run
from networks import on_network

ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "a,b"}
LOST_MESSAGE = ("srun: error: Task launch for StepId=7.0 failed on node a: "
                "Zero Bytes were transmitted or received")


class SiteLaunchers(JobTest):
    def inherited_by(self, launcher, *flags, env):
        """The variables that the site's launcher gets. It leaves its hosts and arguments in files."""
        stand_in = self.file("stand-in", f"""#!/bin/sh
            cd {self.folder}; env -0 >variables; echo "$*" >arguments; cat "$PBS_NODEFILE" >hosts; exit 1""")
        result = keel_run("--launcher", launcher, "--launcher-exec", stand_in, *flags, "true", env=env)
        self.assert_fails(result, 1, "[step-launch-failed]")
        return dict(entry.split("=", 1) for entry in (self.folder / "variables").read_text().split("\0")[:-1])

    def test_srun_inherits_nothing_that_narrows_a_relays_share_of_its_node(self):
        names = ["NPROCS", "CPUS_PER_TASK", "CPUS_PER_GPU", "TRES_PER_TASK", "GPUS_PER_TASK", "MEM_PER_NODE"]
        narrowing = {f"SLURM_{name}{suffix}": "1" for name in names
                     for suffix in ("", "_HET_GROUP_0", "_PACK_GROUP_0")}
        kept = {**ALLOCATION, "SLURM_NETWORK": "single_node_vni"}
        variables = self.inherited_by("slurm", env={**narrowing, **kept})
        self.assertEqual(narrowing.keys() & variables.keys(), set())
        self.assertLessEqual(kept.items(), variables.items())

    def test_the_step_is_an_external_launchers_unless_it_must_outlive_a_node(self):
        self.assertIn("SLURM_EXTERNAL_LAUNCHER", self.inherited_by("slurm", env=ALLOCATION))
        env = {**ALLOCATION, "SLURM_EXTERNAL_LAUNCHER": "1"}
        self.assertNotIn("SLURM_EXTERNAL_LAUNCHER", self.inherited_by("slurm", "--survive", env=env))

    def test_a_node_that_fails_before_its_relay_is_heard_ends_the_launch(self):
        srun = self.file("srun", "#!/bin/sh\necho 'srun: error: Node failure on a' >&2; exec sleep 600")
        self.assert_fails(keel_run("--launcher-exec", srun, "true", env=ALLOCATION), 1, "Node failure on a")

    def attempts_of_an_srun_that_says(self, complaint):
        self.file("attempts", "")
        srun = self.file("srun", f"#!/bin/sh\necho >>{self.folder}/attempts; echo '{complaint}' >&2; exit 1")
        result = keel_run("--launcher-exec", srun, "true", env=ALLOCATION)
        self.assert_fails(result, 1, complaint, "[step-launch-failed]")
        return (self.folder / "attempts").read_text().count("\n")

    def test_a_step_is_tried_twice_only_if_the_network_is_to_blame(self):
        self.assertEqual(self.attempts_of_an_srun_that_says(LOST_MESSAGE), 2)
        self.assertEqual(self.attempts_of_an_srun_that_says("srun: error: Invalid job id specified"), 1)

    def test_a_long_complaint_is_quoted_from_the_start_of_a_word(self):
        srun = self.file("srun", "#!/bin/sh\nyes 'srun: error: configuration' | head -n 99 >&2; exit 1")
        result = keel_run("--launcher-exec", srun, "true", env=ALLOCATION)
        self.assertRegex(result.stderr, r'srun said "\.\.\. (srun:|error:|configuration|/) ')

    def test_a_host_that_a_lost_message_keeps_from_the_roll_call_is_called_again(self):
        srun = self.file("srun", f"""#!/bin/sh
            cd {self.folder}
            while [ "$1" != --nodelist ]; do shift; done
            hosts=$(tr -d , <"$2"); echo $hosts >>steps
            if [ $(wc -l <steps) = 1 ]; then hosts=b; echo '{LOST_MESSAGE}' >&2; fi
            printf 'keel-host-answers {{"identity":"%s"}}\\n' $hosts""")
        keel_run("--launcher-exec", srun, "-N", 2, "true", env={**ALLOCATION, "SLURM_JOB_NODELIST": "a,b,c"})
        self.assertEqual((self.folder / "steps").read_text().splitlines(), ["a b", "a", "a b"])

    def test_halving_singles_out_the_nodes_that_are_down_though_refusals_outrun_answers(self):
        """The first spare is down too."""
        down = [f"n{number:03}" for number in range(5, 256, 32)]
        self.file("down", "\n".join([*down, "n256"]))
        srun = self.file("srun", f"""#!/bin/sh
            cd {self.folder}
            while [ "$1" != --nodelist ]; do shift; done
            hosts=$(tr -d , <"$2")
            echo "$hosts" | grep -qxFf down && exit 1
            sleep 1; printf 'keel-host-answers {{"identity":"%s"}}\\n' $hosts""")
        result = keel_run("--launcher-exec", srun, "-N", 256, "true",
                          env={**ALLOCATION, "SLURM_JOB_NODELIST": "n[000-264]"})
        self.assertEqual(re.findall(r"(\w+) takes the place of (\w+)", result.stderr),
                         [(f"n{257 + index}", host) for index, host in enumerate(down)], result.stderr)

    def test_pals_gets_no_hosts_but_keels(self):
        self.assertNotIn("PALS_HOSTLIST", self.inherited_by("pals", "-w", "a,b", env={"PALS_HOSTLIST": "c"}))

    def test_aprun_gets_names_through_the_node_file_since_its_flags_take_numbers(self):
        self.inherited_by("aprun", "-w", "c,a", env={"PBS_NODEFILE": str(self.file("nodes", "a\nb\nc\n"))})
        self.assertEqual((self.folder / "hosts").read_text(), "c\na\n")
        arguments = (self.folder / "arguments").read_text().split()
        self.assertNotIn("-l", arguments)
        self.assertIn("--no-abort-on-failure", arguments)


class StrictPmi:
    """A PMI-1 server with the narrowest rules of Slurm's and Hydra's. A broken one is an AssertionError."""

    FIXED_REPLIES = {
        "init": "response_to_init rc=0 pmi_version=1 pmi_subversion=1",
        "get_maxes": "maxes kvsname_max=256 keylen_max=64 vallen_max=1024",
        "get_appnum": "appnum appnum=-1",
        "finalize": "finalize_ack",
    }

    def __init__(self, mappings, is_slurm=False):
        """Each rank is told its own mapping, or none."""
        self.size = size = len(mappings)
        self.mappings = mappings
        self.is_slurm = is_slurm
        self.pending = {}
        self.readable = {}
        self.barrier = threading.Barrier(size, action=lambda: self.readable.update(self.pending))

    def answer(self, rank, cmd, key=None, value=None, **_):
        if cmd == "get_my_kvsname":
            return f"my_kvsname kvsname={'7.0' if self.is_slurm else 'kvs_1_0'}"
        if cmd == "put":
            assert len(key) < 64 and (self.is_slurm or key not in self.pending), f"cannot put {key}"
            self.pending[key] = value
            return "put_result rc=0"
        if cmd == "get":
            found = self.mappings[rank] if key == "PMI_process_mapping" else self.readable.get(key)
            return f"get_result rc=0 value={found}" if found else "get_result rc=1"
        if cmd == "barrier_in":
            self.barrier.wait(60)
            return "barrier_out"
        return self.FIXED_REPLIES[cmd]

    def serve(self, rank, command):
        """Starts a rank and answers it to its end. Returns its status."""
        near, far = socket.socketpair()
        variables = {"PMI_FD": str(far.fileno()), "PMI_RANK": str(rank), "PMI_SIZE": str(self.size),
                     "SLURM_NODEID": "0"}
        with far:
            process = subprocess.Popen(command, env={**os.environ, **variables}, pass_fds=[far.fileno()],
                                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with process, near:
            while request := near.recv(1024).decode():
                assert request.find("\n") == len(request) - 1, f"not one whole line: {request}"
                fields = dict(field.split("=", 1) for field in request.split())
                near.sendall(f"cmd={self.answer(rank, **fields)}\n".encode())
        return process.returncode

    def run(self, *command):
        with ThreadPoolExecutor(self.size) as pool:
            return list(pool.map(self.serve, range(self.size), [command] * self.size))


class Pmi(JobTest):
    def test_no_key_is_put_twice_by_ranks_that_have_no_map_and_use_the_network(self):
        for network in ("ofi", "ucx"):
            with self.subTest(network):
                server = StrictPmi([None, None])
                self.assertEqual(server.run(*on_network(network), program("whereabouts")), [0, 0])

    def test_a_mapping_as_long_as_slurms_longest_is_read(self):
        mapping = "(vector,(0,1,2)" + "".join(f",({node},1,{1 + node % 2})" for node in range(1, 22000)) + ")"
        self.assertGreater(len(mapping), 250_000)
        self.assertEqual(StrictPmi([mapping] * 2).run(program("whereabouts")), [0, 0])

    def test_slurms_mapping_stands_only_if_all_ranks_have_the_same_and_it_is_right(self):
        right, wrong = "(vector,(0,1,2))", "(vector,(0,2,1))"
        for mappings in [(right, right), (wrong, wrong), (wrong, right), (right, None)]:
            with self.subTest(mappings):
                server = StrictPmi(mappings, is_slurm=True)
                self.assertEqual(server.run(program("whereabouts")), [0, 0])
                self.assertEqual("keel-0-identity-0" in server.readable, mappings != (right, right))

    def test_a_rank_does_not_inherit_the_host_name_that_hydra_gave_the_caller(self):
        result = keel_run("-n", 1, "sh", "-c", "echo ${PMI_HOSTNAME-none}", env={"PMI_HOSTNAME": "elsewhere"})
        self.assert_prints(result, ["none"])

    def test_the_agent_takes_the_lines_of_an_aborts_message_for_no_requests(self):
        script = r"printf 'cmd=abort exitcode=7 message=stack:\nMPI_Send(1): bad\n' >&$PMI_FD; sleep 600"
        self.assert_fails(keel_run("-n", 1, "bash", "-c", script), 7, "[app-abort]")
