"""Where ranks go: on described machines through --dry-run, and on this one for real."""

import os
import socket
import sys

from jobs import JobTest, keel_run

# Two sockets of eight cores. Core c has the hardware threads 2c and 2c + 1.
SERVER = "package:2 numa:2 core:4 pu:2"
EVERYTHING = set(range(32))
SCHEDULER = {"SLURM_JOB_ID": "7"}
SHOW_THREADS = ("sh", "-c", "echo $OMP_NUM_THREADS")


def cores(first, count=1):
    return set(range(2 * first, 2 * (first + count)))


def expand(ranges):
    bounds = [[int(number) for number in part.split("-")] for part in ranges.split(",")]
    return {cpu for pair in bounds for cpu in range(pair[0], pair[-1] + 1)}


class Placement(JobTest):
    def place(self, flags="", machine=SERVER, **env):
        result = keel_run("--dry-run", *flags.split(), "true", env={"HWLOC_SYNTHETIC": machine, **env})
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        rows = [line.split() for line in result.stdout.splitlines()]
        self.assertEqual([row[:2] for row in rows],
                         [[str(i), socket.gethostname()] for i in range(len(rows))])
        return [expand(row[2]) for row in rows]

    def test_the_default_is_one_rank_per_core_not_per_hardware_thread(self):
        self.assertEqual(self.place(), [cores(i) for i in range(16)])
        self.assertEqual(len(self.place(machine="package:2 l3:8 core:8 pu:4")), 128)

    def test_hardware_threads_numbered_apart_stay_with_their_core(self):
        self.assertEqual(self.place(machine="package:1 core:2 pu:2(indexes=0,2,1,3)"), [{0, 2}, {1, 3}])

    def test_a_small_job_is_not_bound(self):
        self.assertEqual(self.place("-n 2"), [EVERYTHING] * 2)
        self.assertEqual(self.place("-n 2 -c 4"), [EVERYTHING] * 2)

    def test_under_a_scheduler_ranks_share_the_cores_evenly(self):
        for size in range(1, 17):
            seats = self.place(f"-n {size}", **SCHEDULER)
            self.assertEqual(sorted(cpu for seat in seats for cpu in seat), sorted(EVERYTHING))
            self.assertLessEqual({len(seat) // 2 for seat in seats}, {16 // size, -(-16 // size)})

    def test_each_way_of_asking_for_threads_gives_each_its_core(self):
        wanted = [cores(4 * i, 4) for i in range(4)]
        self.assertEqual(self.place("-c 4"), wanted)
        self.assertEqual(self.place("--map-by slot:PE=4"), wanted)
        self.assertEqual(self.place(SLURM_CPUS_PER_TASK="4"), wanted)
        self.assertEqual(self.place("--export=NONE", SLURM_CPUS_PER_TASK="4"), wanted)
        self.assertEqual(self.place(OMP_NUM_THREADS="4,2"), wanted)
        self.assertEqual(self.place("-n 4 --bind-to core", OMP_NUM_THREADS="4"), wanted)

    def test_programs_get_cores_in_proportion_to_their_threads(self):
        self.assertEqual(self.place("-n 2 -c 7 model : -n 2"),
                         [cores(0, 7), cores(7, 7), cores(14), cores(15)])
        self.assertEqual(len(self.place("model : -n 2")), 16)

    def test_ranks_beyond_the_cores_get_hardware_threads_and_beyond_those_are_free(self):
        self.assertEqual(self.place("-n 32"), [{i} for i in range(32)])
        self.assertEqual(self.place("--use-hwthread-cpus"), [{i} for i in range(32)])
        self.assertEqual(self.place("-n 33"), [EVERYTHING] * 33)
        self.assertEqual(self.place("-n 16", OMP_NUM_THREADS="4"), [EVERYTHING] * 16)

    def test_bind_to(self):
        self.assertEqual(self.place("--bind-to none"), [EVERYTHING] * 16)
        self.assertEqual(self.place("-n 2 --bind-to core"), [cores(0), cores(8)])
        self.assertEqual(self.place("-n 2 --bind-to hwthread"), [{0}, {16}])
        self.assertEqual(self.place("-n 4 --bind-to socket"), [cores(0, 8)] * 2 + [cores(8, 8)] * 2)
        self.assertEqual(self.place("-n 4 --bind-to numa"), [cores(4 * i, 4) for i in range(4)])
        self.assertEqual(self.place("-n 1 --bind-to socket"), [cores(0, 8)])
        self.assertEqual(self.place("-n 48 --bind-to core"), [cores(i % 16) for i in range(48)])

    def test_map_by(self):
        self.assertEqual(self.place("-n 3 --map-by core"), [cores(0), cores(1), cores(2)])
        self.assertEqual(self.place("-n 4 --map-by socket"),
                         [cores(0, 4), cores(8, 4), cores(4, 4), cores(12, 4)])
        self.assertEqual(self.place("--map-by ppr:2:socket:PE=2"), [cores(4 * i, 2) for i in range(4)])
        self.assertEqual(self.place("--map-by ppr:1:l3cache", machine="package:1 l3:4 core:4 pu:2"),
                         [cores(4 * i, 4) for i in range(4)])

    def test_a_socket_that_is_full_is_passed_over(self):
        self.assertEqual(self.place("--cpu-set 0-17 -n 9 --map-by socket"),
                         [cores(0), cores(8), *map(cores, range(1, 8))])
        self.assertCountEqual(self.place("--cpu-set 0-17 -n 18 --map-by socket"), [{i} for i in range(18)])

    def test_the_lower_of_two_counts_holds(self):
        self.assertEqual(len(self.place("--ntasks-per-node=4 --ntasks-per-socket=4")), 4)
        self.assertEqual(len(self.place("--ntasks-per-node=16 --ntasks-per-socket=4")), 8)

    def test_a_job_that_the_scheduler_has_not_confined_is_not_bound(self):
        self.assertEqual(self.place("-n 2", SLURM_CPUS_ON_NODE="4", **SCHEDULER), [EVERYTHING] * 2)
        self.assertEqual(self.place("-n 2", SLURM_CPUS_ON_NODE="16", **SCHEDULER), [cores(0, 8), cores(8, 8)])

    def test_a_cpu_set_confines_the_job(self):
        self.assertEqual(self.place("--cpu-set 4-7,30"), [cores(2), cores(3), {30}])

    def test_a_dry_run_starts_nothing(self):
        self.assertEqual(keel_run("--dry-run", "touch", self.folder / "trace").returncode, 0)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_unset_thread_count_becomes_the_ranks_share(self):
        for flags, env, threads in [("-n 2", {}, 8), ("-n 2", SCHEDULER, 8), ("-n 2 -c 3", {}, 3),
                                    ("-n 2 --bind-to core", {}, 1), ("-n 40", {}, 1),
                                    ("-n 2 --bind-to numa", {}, 4),
                                    ("-n 2", {"OMP_NUM_THREADS": "5"}, 5)]:
            with self.subTest(flags=flags, env=env):
                result = keel_run(*flags.split(), *SHOW_THREADS, env={"HWLOC_SYNTHETIC": SERVER, **env})
                self.assert_prints(result, [str(threads)] * int(flags.split()[1]))

    def test_real_ranks_get_what_the_dry_run_says(self):
        planned = map(str.split, keel_run("--dry-run", "-n", 2, "--bind-to", "core").stdout.splitlines())
        show = "import os; print(os.environ['PMI_RANK'], sorted(os.sched_getaffinity(0)))"
        self.assert_prints(keel_run("-n", 2, "--bind-to", "core", sys.executable, "-c", show),
                           [f"{rank} {sorted(expand(cpus))}" for rank, _, cpus in planned])

    def test_only_the_callers_own_processors_are_used(self):
        cpu = max(os.sched_getaffinity(0))
        result = keel_run("--dry-run", preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
        self.assert_prints(result, [f"0 {socket.gethostname()} {cpu}"])
