"""Which ranks go to which hosts, through --dry-run with made-up hosts and allocations."""

import itertools
import socket

from jobs import JobTest, keel_run, mpiexec

HERE = socket.gethostname()
FOUR_CORES = {"HWLOC_SYNTHETIC": "package:2 core:2 pu:2"}


def slurm(hosts="n[01,03-04]", **variables):
    """As in `salloc -N 3`, on nodes like FOUR_CORES."""
    defaults = {"JOB_ID": "7", "JOB_NODELIST": hosts, "JOB_CPUS_PER_NODE": "8(x3)", "TASKS_PER_NODE": "8(x3)"}
    return {f"SLURM_{name}": value for name, value in {**defaults, **variables}.items()}


class HostTest(JobTest):
    def dry_run(self, flags, env=None, launch=keel_run):
        return launch("--dry-run", *flags.split(), "true", env={**FOUR_CORES, **(env or {})}, cwd=self.folder)

    def assert_hosts(self, flags, wanted, env=None, launch=keel_run):
        """`wanted` has the hosts in the order of the ranks, such as "a*2 b"."""
        with self.subTest(flags=flags, launcher=launch.__name__):
            result = self.dry_run(flags, env, launch)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            rows = [line.split() for line in result.stdout.splitlines()]
            self.assertEqual([int(row[0]) for row in rows], list(range(len(rows))))
            blocks = [(host, len(list(ranks))) for host, ranks in itertools.groupby(row[1] for row in rows)]
            self.assertEqual(" ".join(f"{host}*{n}" if n > 1 else host for host, n in blocks), wanted)


class Lists(HostTest):
    def test_keel_run_spreads_ranks_in_even_blocks(self):
        self.assert_hosts("-n 10 -w a,b,c", "a*4 b*3 c*3")
        self.assert_hosts("-n 2 -w a,b,c", "a b")
        self.assert_hosts("-n 100 -w n[09-10]", "n09*50 n10*50")

    def test_mpiexec_goes_round_the_hosts_as_mpichs_does(self):
        self.assert_hosts("-n 5 -hosts a,b", "a b a b a", launch=mpiexec)
        self.assert_hosts("-n 7 -hosts a:2,b:3", "a*2 b*3 a*2", launch=mpiexec)
        self.assert_hosts("-n 4 -H a,b --map-by core", "a*2 b*2", launch=mpiexec)

    def test_without_counts_a_host_gets_a_rank_for_each_core(self):
        self.assert_hosts("-w a,b", "a*4 b*4")
        self.assert_hosts("-w a,b -c 3", "a b")
        self.assert_hosts("-hosts a,b", "a*2 b*2", {"OMP_NUM_THREADS": "2"}, mpiexec)

    def test_counts_and_repeats_are_slots_in_their_order(self):
        self.assert_hosts("-w a:3,b,c:2", "a*3 b c*2")
        self.assert_hosts("-w a:3,b:3 -n 4", "a*3 b")
        self.assert_hosts("-H a,a,b,A", "a*2 b a", launch=mpiexec)

    def test_every_spelling_of_ranks_per_node(self):
        for flags in ["-ppn 2", "-perhost 2", "-npernode 2", "-N 2", "--map-by ppr:2:node",
                      "--map-by ppr:1:socket"]:
            self.assert_hosts(f"-hosts a:9,b {flags}", "a*2 b*2", launch=mpiexec)
        self.assert_hosts("-w a,b,c --ppn 2 -n 3", "a*2 b")
        self.assert_hosts("-w a,b --ppn 2 -n 6", "a*2 b*2 a*2")

    def test_every_spelling_of_dealing_in_turn(self):
        for flags in ["--map-by node", "-rr", "-bynode", "-m cyclic"]:
            self.assert_hosts(f"-hosts a:4,b:4 -n 5 {flags}", "a b a b a", launch=mpiexec)
        self.assert_hosts("-w a:1,b:3,c:2 -n 8 -m cyclic", "a b c b c b a b")

    def test_a_number_of_nodes_takes_the_first_that_are_not_excluded_and_uses_them_all(self):
        self.assert_hosts("-w n[1-9] -x n[1,3] -N 2 --ppn 3", "n2*3 n4*3")
        self.assert_hosts("-w a:8,b:1,c:8,d -N 3 -n 8", "a*4 b c*3")
        self.assert_hosts("-w a,b --exclude= -n 2", "a b")

    def test_every_name_of_this_machine_is_one_host(self):
        self.assert_hosts(f"-w localhost,127.0.0.1,{HERE},other", f"{HERE}*3 other")

    def test_programs_share_hosts_until_one_names_its_own(self):
        self.assert_hosts("-w a,b -n 1 true : -n 3", "a*2 b*2")
        self.assert_hosts("-w a,b -n 1 true :", "a*4 b*4")
        self.assert_hosts("-n 1 -host b true : -n 3 -host a,b true : -n 1", "b a b a b", launch=mpiexec)

    def test_each_host_places_its_own_ranks(self):
        result = self.dry_run("-w a,b -m cyclic -n 3 -c 1 --bind-to core true : -n 1 -c 2")
        self.assertEqual(result.stdout.splitlines(), ["0 a 0-1", "1 b 0-1", "2 a 4-5", "3 b 2-5"])

    def test_a_hundred_thousand_uneven_hosts(self):
        self.file("hosts", "".join(f"n{i}:{1 + i % 2}\n" for i in range(100000)))
        lines = self.dry_run("-f hosts").stdout.splitlines()
        self.assertEqual((len(lines), lines[-1].split()[1]), (150000, "n99999"))

    def test_mistakes_are_named(self):
        for flags, status, fragment in [
            ("-w nid[1-99999999999]", 2, "most hosts"), ("-w a,$(b)", 2, "-w: '$(b)' cannot name a host"),
            ("-w ,", 2, "names no host"), ("-N 2", 1, f"2 nodes, and has only 1: {HERE}"),
            ("-N 4 -w n[1-4] -x n2", 1, "only 3: n[1,3-4]"), ("-x localhost", 1, "leaves no host"),
            ("-N 3 -n 2 -w a,b,c", 1, "3 nodes need as many ranks"), ("-w a,b --launcher fork", 1, "host a"),
            ("-w n[1-2]:1000000", 1, "the most is 1048576"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(self.dry_run(flags), status, fragment)


class Files(HostTest):
    def test_every_form_as_people_save_it(self):
        for text in [
            "a:2\nb:3\n", "a:2 binding=user:0,1 ifhn=a-ib\nb:3 user=me",
            "a slots=2 max_slots=8\nb max_slots=3\n",
            "a\na\nb\nb\nb\n", "\ufeff# mine\r\n\r\n  a\tSlots = 2 # two\r\nme@b : 2\r\nB", "a:2\rb:3\r",
            "a:2, b:3,\n",
        ]:
            self.file("hosts", text)
            with self.subTest(text=text):
                self.assert_hosts("-f hosts", "a*2 b*3")

    def test_every_spelling_of_the_flag(self):
        self.file("hosts", "n[1-2] slots=2\n")
        for flag in ["-f", "-hostfile", "-machinefile", "--nodelist"]:
            self.assert_hosts(f"{flag} ./hosts", "n1*2 n2*2", launch=mpiexec)

    def test_a_list_selects_from_the_file(self):
        self.file("hosts", "a:2\nb:3\nc\n")
        self.assert_hosts("-f hosts -w c,b", "c b*3")
        self.assert_hosts("-f hosts -w a true : -w b:1", "a*2 b")
        self.assert_fails(self.dry_run("-f hosts -w d"), 1, "d is not in the host file")

    def test_a_mistake_has_its_file_line_and_value(self):
        for line, fragment in [("b:four", "'four'"), ("b slots=-1", "'-1'"), ("b slot=4", "'slot=4'"),
                               ("b c", "'c'"), ("b:2 slots=4", "'b:2'"), ("b\x1b[2J", "'b?[2J'")]:
            with self.subTest(line=line):
                self.file("hosts", f"a\r\n\r\n{line}\r\n")
                self.assert_fails(self.dry_run("-f hosts"), 2, "hosts, line 3: ", fragment)

    def test_utf_16_is_refused_with_the_cure(self):
        (self.folder / "hosts").write_text("a\nb\n", encoding="utf-16")
        self.assert_fails(self.dry_run("-f hosts"), 2, "UTF-8")


class Allocations(HostTest):
    def test_slurms_tasks_are_the_ranks_where_they_were_asked_for(self):
        self.assert_hosts("", "n01 n03*4 n04*4", slurm(NTASKS="9", TASKS_PER_NODE="1,4(x2)"))
        self.assert_hosts("", "n01*8 n03*8 n04*8", slurm(NTASKS_PER_NODE="8"))

    def test_a_heterogeneous_jobs_variables_count_only_in_that_job(self):
        first = {f"{name}_HET_GROUP_0": value for name, value in
                 slurm("h[1-2]", NTASKS="4", TASKS_PER_NODE="2(x2)", DISTRIBUTION="cyclic").items()}
        self.assert_hosts("", "h1 h2 h1 h2", {"SLURM_JOB_ID": "7", **first})
        self.assert_hosts("", "n01*4 n03*4 n04*4", {**slurm(JOB_ID="8"), **first})

    def test_slurms_cyclic_distribution_is_honoured(self):
        env = slurm(NTASKS="6", TASKS_PER_NODE="2(x3)", DISTRIBUTION="cyclic")
        self.assert_hosts("", "n01 n03 n04 n01 n03 n04", env)

    def test_hosts_that_only_another_launcher_would_read_get_a_notice(self):
        result = self.dry_run("-n 1", {"HYDRA_HOST_FILE": "hosts"})
        self.assert_fails(result, 0, "HYDRA_HOST_FILE is not read")

    def test_otherwise_there_is_a_rank_for_each_core_and_not_for_each_hardware_thread(self):
        self.assert_hosts("", "n01*4 n03*4 n04*4", slurm())
        self.assert_hosts("", "n01 n03*4 n04*2", slurm(JOB_CPUS_PER_NODE="1,8,4"))
        self.assert_hosts("", "n01*2 n03*2 n04*2", slurm(CPUS_PER_TASK="2", TASKS_PER_NODE="4(x3)"))

    def test_a_batch_script_sees_whether_slurms_cpus_are_cores(self):
        script = {"SLURMD_NODENAME": "n01", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}
        self.assert_hosts("", "n01*4 n03*4 n04*4", {**slurm(), **script})
        self.assert_hosts("", "n01*4 n03*4 n04*6", {**slurm(JOB_CPUS_PER_NODE="4(x2),6"), **script})
        self.assert_hosts("-w localhost -n 1", "n01", {**slurm(), **script})

    def test_ranks_do_not_inherit_the_place_of_the_batch_script(self):
        env = slurm(HERE, NTASKS="2", TASKS_PER_NODE="2", PROCID="0", LOCALID="0")
        result = keel_run("sh", "-c", "echo $SLURM_JOB_ID ${SLURM_PROCID-no} ${SLURM_LOCALID-no}", env=env)
        self.assert_prints(result, ["7 no no"] * 2)

    def test_a_shell_started_by_srun_has_the_whole_allocation(self):
        self.assert_hosts("", "n01*4 n03*4 n04*4", slurm(STEP_ID="0", NTASKS="1", TASKS_PER_NODE="1"))

    def test_fewer_ranks_are_spread_as_by_srun_or_packed_as_by_mpiexec(self):
        self.assert_hosts("-n 6", "n01*2 n03*2 n04*2", slurm())
        self.assert_hosts("-n 6", "n01*4 n03*2", slurm(), mpiexec)
        self.assert_hosts("-n 14", "n01*5 n03*5 n04*4", slurm())

    def test_flags_select_within_an_allocation(self):
        env = slurm(NTASKS="6", TASKS_PER_NODE="1,2,3")
        self.assert_hosts("-N 2", "n01 n03*2", env)
        self.assert_hosts("-w N04.site,n01", "n04*3 n01", env)
        self.assert_hosts("-x n01 --ppn 1", "n03 n04", env)
        self.assert_fails(self.dry_run("-w n[01-06]", env), 1, "n[02,05-06] are not in", "n[01,03-04]")
        self.assert_fails(self.dry_run("-w localhost", env), 1, f"{HERE} is not in")

    def test_variables_that_make_no_sense_are_named(self):
        for counts in ["8(x2)", "8(x4)", "8(x3", "8,8,8,", "0(x3)", "8(x99999999999)"]:
            self.assert_fails(self.dry_run("", slurm(JOB_CPUS_PER_NODE=counts)), 1,
                              f"SLURM_JOB_CPUS_PER_NODE is '{counts}'")
        self.assert_fails(self.dry_run("", slurm("n[1-")), 1, "SLURM_JOB_NODELIST: 'n[1-'")
        self.assert_fails(self.dry_run("", {"PBS_NODEFILE": "/no/such"}), 1, "PBS_NODEFILE", "/no/such")

    def test_pbs_has_a_line_for_each_slot(self):
        env = {"PBS_JOBID": "7", "PBS_NODEFILE": str(self.file("nodes", "a.site\na.site\nb.site\n"))}
        self.assert_hosts("", "a.site*2 b.site", env)
        self.assert_hosts("-x a --ppn 2", "b.site*2", env)
        self.file("nodes", "a\nb\n")
        self.assert_hosts("", "a b", env)

    def test_an_allocation_of_this_machine_alone_needs_no_srun(self):
        srun = self.file("srun", "#!/bin/sh\nexit 1\n")
        env = slurm(HERE, NTASKS="3", TASKS_PER_NODE="3")
        self.assert_prints(keel_run("--launcher-exec", srun, "echo", "ran", env=env), ["ran"] * 3)


class Starting(HostTest):
    """Stand-ins for ssh, srun and PALS say how they were called, and fail."""

    def started_by(self, flags, tools, env=None):
        for name in tools:
            self.file(name, f'#!/bin/sh\necho "{name} $*" >> {self.folder}/calls\nexit 1\n')
        calls = self.file("calls", "")
        result = keel_run(*flags.split(), "/bin/true", env={"PATH": str(self.folder), **(env or {})})
        self.assertEqual(result.returncode, 1, result.stderr)
        return calls.read_text()

    def test_ssh_logs_in_as_the_user_that_goes_with_the_host(self):
        for flags in ["-w me@a", f"-f {self.file('hosts', 'a:2 user=me')}"]:
            self.assertRegex(self.started_by(flags, ["ssh"]), r"\Assh -l me .* a ")

    def test_slurm_means_srun_unless_a_flag_says_otherwise(self):
        self.assertRegex(self.started_by("", ["ssh", "srun"], slurm()), r"\Asrun ")
        self.assertRegex(self.started_by("-bootstrap ssh", ["ssh", "srun"], slurm()), r"\Assh ")

    def test_pbs_means_pals_where_it_is_present_and_otherwise_ssh(self):
        env = {"PBS_NODEFILE": str(self.file("nodes", "a\nb\n"))}
        self.assertRegex(self.started_by("", ["ssh", "mpiexec"], env), r"\Assh ")
        self.assertRegex(self.started_by("", ["ssh", "mpiexec", "aprun"], env), r"\Ampiexec -n 2 ")

    def test_a_relative_path_to_a_remote_shell_holds_in_any_directory(self):
        self.file("hop", '#!/bin/sh\necho "$0" >called\nexit 1\n')
        keel_run("-w", "a", "--launcher-exec", "./hop", "/bin/true", cwd=self.folder)
        self.assertEqual((self.folder / "called").read_text(), f"{self.folder}/./hop\n")

    def test_another_remote_shell(self):
        self.assertRegex(self.started_by("-w a -launcher-exec hop", ["ssh", "hop"]), r"\Ahop a ")
