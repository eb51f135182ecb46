"""The command line: other launchers' flags keep working, and mistakes get a clear answer."""

import json
import socket
from pathlib import Path

from harness import KEEL, TREE, run
from jobs import CONDUCT, JobTest, keel_run, mpiexec

SIZE = ("sh", "-c", "echo $PMI_SIZE")
SHOW_A = ("sh", "-c", 'echo "${A-unset}"')


class Flags(JobTest):
    def test_every_spelling_of_the_rank_count(self):
        for flags in ["-n 3", "-n3", "-np 3", "--np 3", "--np=3", "--ntasks=3", "-ppn 3",
                      "--ntasks-per-node 3",
                      "-host localhost:3", "--map-by ppr:3:node", "-n 3 --"]:
            for launch in (keel_run, mpiexec):
                with self.subTest(flags=flags, launcher=launch.__name__):
                    self.assert_prints(launch(*flags.split(), *SIZE), ["3"] * 3)

    def test_lines_from_job_scripts(self):
        host = socket.gethostname()
        for launch, flags in [
            (mpiexec, "--allow-run-as-root --oversubscribe -np 2 --bind-to none --map-by slot"),
            (mpiexec, "-genvall -n 2 -ppn 2 -bind-to core -hosts localhost"),
            (mpiexec, "--map-by ppr:2:node:PE=2 --bind-to core:overload-allowed"),
            (mpiexec, f"-H {host},{host.upper()} --bind-to numa"),
            (mpiexec, "-N 2 -bind-to hwthread"),
            (keel_run, "-K1 -K -n 2"),
            (keel_run,
             f"-N1 -n2 -c1 -w {host} -x elsewhere -u --kill-on-bad-exit=1 --cpu-bind=cores -t 10:00"),
        ]:
            with self.subTest(flags=flags):
                self.assert_prints(launch(*flags.split(), *SIZE), ["2", "2"])

    def test_mca_flags_share_one_line_of_notice(self):
        result = mpiexec("--mca", "btl", "self,vader", "-mca", "pml", "ob1", "-n", 1, *SIZE)
        self.assertEqual((result.returncode, result.stdout), (0, "1\n"))
        self.assertRegex(result.stderr, r"\Akeel: passing over .*--mca btl -mca pml\n\Z")

    def test_every_way_to_set_a_variable(self):
        value = "b c=$(d);'"
        for flags in [("-genv", "A", value), ("-genv", f"A={value}"), ("-env", "A", value),
                      ("-x", f"A={value}"),
                      (f"--env=A={value}",), (f"--export=ALL,A={value}",)]:
            with self.subTest(flags=flags):
                self.assert_prints(mpiexec(*flags, "-n", 1, *SHOW_A, env={"A": "old"}), [value])

    def test_the_environment_is_inherited_unless_told_otherwise(self):
        for flags, seen in [("", "mine"), ("-x A", "mine"), ("-genvnone", "unset"), ("-genvlist B,A", "mine"),
                            ("-envlist B", "unset"), ("--export=NONE", "unset"),
                            ("-genvnone -envall", "mine"), ("-genvnone -genvall", "mine"),
                            ("--export=ALL,A='a,b'", "'a,b'"), ("--export=B,\"A=a,b\"", "a,b"),
                            ("--export=B=O'Brien,A=2", "2"), ("-envall -envnone", "unset"),
                            ("-xA=attached", "attached")]:
            with self.subTest(flags=flags):
                self.assert_prints(mpiexec(*flags.split(), "-n", 1, *SHOW_A, env={"A": "mine"}), [seen])

    def test_programs_joined_by_colons_are_one_job(self):
        self.assert_prints(keel_run("-n", 2, CONDUCT, "hello", ":", "-n", 1, CONDUCT, "hello"),
                           ["0 3 3 0", "1 3 3 0", "2 3 3 1"])

    def test_each_program_has_its_own_variables_and_directory(self):
        show = ("sh", "-c", "echo $PMI_RANK $A $PWD $(pwd -P)")
        result = mpiexec("-genv", "A", "all", "-n", 1, "-wdir", self.folder, *show, ":",
                         "-n", 1, "-env", "A", "own", *show, cwd="/")
        self.assert_prints(result, [f"0 all {self.folder} {self.folder}", "1 own / /"])

    def test_programs_can_come_from_a_file(self):
        text = ("\ufeff# two programs\r\n-genv A all\r\n\r\n-n 1 sh -c 'echo $PMI_RANK $A' # one\r\n"
                '-n 2 -env A "my own" \\\r\n\tsh -c "echo $PMI_RANK $A"')
        for flag in ("-configfile", "--app"):
            self.assert_prints(mpiexec(flag, self.file("job", text), "-l"),
                               ["[0] 0 all", "[1] 1 my own", "[2] 2 my own"])

    def test_a_mistake_in_a_file_of_programs_has_its_line(self):
        for line, fragment in [("-n x true", "'x'"), ("echo 'a", "quote"), ("-n 2", "no program"),
                               ("--app job", "second file")]:
            with self.subTest(line=line):
                self.assert_fails(mpiexec("--app", self.file("job", f"true\n{line}\n")), 2, "job, line 2: ",
                                  fragment)

    def test_arguments_arrive_unchanged(self):
        words = ["", "two words", "-n", "$HOME", "*", "é"]
        self.assert_prints(keel_run("-n", 1, "printf", "<%s>\n", *words), [f"<{word}>" for word in words])

    def test_a_program_is_found_in_the_working_directory_and_without_a_first_line(self):
        self.file("solver", "echo solved\n")
        self.assert_prints(keel_run("-n", 1, "solver", cwd=self.folder), ["solved"])
        self.assert_prints(keel_run("-n", 1, "--wdir", self.folder, "./solver"), ["solved"])
        self.assert_prints(keel_run("-n", 1, "--wdir", "/", "./solver", cwd=self.folder), ["solved"])

    def test_host_files_as_people_save_them(self):
        for text in ["localhost:3", "\ufeff# mine\r\n\r\nLOCALHOST Slots=3 max_slots=8\r\n",
                     "localhost\n" * 3]:
            with self.subTest(text=text):
                self.assert_prints(mpiexec("-hostfile", self.file("hosts", text), *SIZE), ["3"] * 3)

    def test_mistakes_are_named(self):
        for flags, fragment in [
            ("--timout 5", "did you mean --timeout?"), ("-wdri /", "did you mean --wdir?"),
            ("--zzzzzzzz", "--help"), ("-n four", "'four'"), ("-n 0", "from 1 to"),
            ("-n 99999999999", "from 1 to"),
            ("--bind-to cor", "did you mean core?"), ("--map-by ppr:2", "ppr:2:socket"),
            ("--map-by foo", "hwthread, core"),
            ("--timeout soon", "'soon'"), ("-z", "--help"), ("--ppn 2 true : --ppn 1", "the whole job"),
            ("-x A=B", "--genv"), ("--hostfile /dev/null", "names no host"),
            ("--hostfile /dev/zero", "not a host file"), ("--hostfile /no/such", "No such file"),
            ("--cpu-set 0,3-1", "0-3,8"), ("--kill-on-bad-exit=0", "--survive"), ("-K0", "--survive"),
            ("--cpu-set 1-", "0-3,8"), ("--own-mpi=no", "no value"), ("-n 1 true : -n 1 :", "after ':'"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(keel_run(*flags.split(), "true"), 2, fragment)
        self.assert_fails(mpiexec("-max-restarts", 3, "true"), 2, "-max-restarts")
        self.assert_fails(keel_run("-n"), 2, "must be followed by N")
        self.assert_fails(keel_run(), 2, "no program")
        self.assert_fails(run(KEEL, "rnu"), 2, "did you mean `keel run`?")

    def test_a_users_text_cannot_steer_the_terminal(self):
        for words in [("--\x1b[2J", "true"), ("\x1b[2J",), ("--mca", "\x1b[2J", "x", "true")]:
            self.assertRegex(keel_run(*words).stderr, r"\?\[2J")

    def test_settings_are_checked_once(self):
        result = keel_run("-n", 3, CONDUCT, "hello", env={"KEEL_UNEXPECTED_BYTE": "1M"})
        self.assert_fails(result, 0, "did you mean KEEL_UNEXPECTED_BYTES?")
        result = keel_run("-n", 3, "--genv", "KEEL_UNEXPECTED_BYTES=lots", CONDUCT, "hello")
        self.assert_fails(result, 1, "KEEL_UNEXPECTED_BYTES is 'lots'")

    def test_a_slip_that_is_taken_for_the_program_gets_its_own_cure(self):
        for word, status, cure in [("\N{EN DASH}n", 127, "long dash"), ("4", 127, "-n N"),
                                   ("A=1", 127, "--env"), ("true:", 127, "both sides"),
                                   ("echo hello", 127, "quotes"), ("/tmp", 126, "a directory"),
                                   (Path(__file__).parents[2] / "examples/heat.c", 126, "compile it")]:
            with self.subTest(word=word):
                self.assert_fails(keel_run(word, "true"), status, cure)

    def test_help_and_version_under_every_name(self):
        for command in [(KEEL,), (KEEL, "run"), (TREE / "bin/mpiexec",), (TREE / "bin/mpirun",)]:
            self.assertRegex(run(*command, "--version").stdout, r"\AKeel \d+\.\d+\.\d+\n\Z")
            self.assertRegex(run(*command, "--help").stdout, r"\AUsage: ")
        self.assertIn("-x HOST", keel_run("--help").stdout)
        self.assertIn("-x NAME", mpiexec("--help").stdout)

    def test_help_takes_a_command_and_fits_the_page(self):
        for command in ["run", "status", "check", "explain", "nodes", "info"]:
            text = run(KEEL, "help", command).stdout
            self.assertRegex(text, rf"\AUsage: keel {command} ")
            self.assertLessEqual(max(map(len, text.splitlines())), 100, command)

    def test_gasnets_launch_script_takes_the_help_for_a_plain_mpiexecs(self):
        """It chooses its flags by these words. For MVAPICH it would wrap each argument in quotes."""
        text = run(TREE / "bin/mpirun", "-h").stdout
        self.assertRegex(text, r"(?s)mpiexec.*\bppn\b")
        self.assertNotRegex(text, "Open ?(RTE|MPI)|MPICH1 compatibility|(?i:MVAPICH)|LAM/MPI|ch_p4")

    def test_output_that_is_lost_is_an_error(self):
        done = run("sh", "-c", '"$0" info >/dev/full', KEEL)
        self.assert_fails(done, 1, "cannot write to standard output")
        self.assertNotIn("Success", done.stderr)

    def test_info_shows_each_setting_as_text_and_as_json(self):
        env = {"KEEL_UNEXPECTED_BYTES": "1M", **self.history}
        info = json.loads(run(KEEL, "info", "--json", env=env).stdout)
        text = run(KEEL, "info", env=env).stdout
        self.assertEqual((info["prefix"], info["transports"]), (str(TREE), ["shm", "ofi", "ucx"]))
        self.assertIn(f"Keel {info['version']}", text)
        self.assertIn("KEEL_UNEXPECTED_BYTES=1M", text)
        for setting in info["settings"]:
            default = setting["default"] or "none"
            self.assertIn(f"{setting['name']}={setting['value']}   (default {default};", text)
