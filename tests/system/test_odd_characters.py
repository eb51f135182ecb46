"""Odd characters in arguments, names, paths and the environment stay data, also in reports and in JSON."""

import json
import os
import shutil
import sys
from pathlib import Path

from harness import KEEL, on_cluster, program, quoted, run
from jobs import CONDUCT, NEUTRAL, JobTest, needs
from odd import ODD, SHOWN, copy_tree, steers_a_terminal


class OddCharacters(JobTest):
    def harmless(self, *command, **options):
        done = run(*command, text=False, cwd=self.folder, **options)
        self.assertFalse(steers_a_terminal(done.stdout + done.stderr), done)
        self.assertGreaterEqual(done.returncode, 0, done)
        return done

    def test_through_ssh_and_srun(self):
        command = quoted(sys.executable, "-B", "-m", "unittest", "cluster.with_odd_characters")
        done = on_cluster(command, hosts=2, slurm=True, timeout=280, cwd=Path(__file__).parent,
                          errors="replace")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_no_odd_character_gets_into_the_name_of_a_host_or_a_user(self):
        shell = self.file("ssh", f"#!/bin/sh\ntouch {self.folder}/called\n")
        names = [f"a{letter}b" for letter in set(ODD) - set(",-# \t\n") if not letter.isascii()
                 or not letter.isalnum()]
        for name in "-a", *names:
            for entry in name, f"{name}@a":
                hosts = self.folder / "hosts"
                hosts.write_bytes(os.fsencode(entry))
                for flag in f"--hosts={entry}", f"--hostfile={hosts}":
                    done = self.harmless(KEEL, "run", "--launcher-exec", shell, flag, "-n", 1, "true")
                    self.assertNotEqual(done.returncode, 0, entry)
                    self.assertFalse((self.folder / "called").exists(), entry)

    def test_refusals_quote_it_harmlessly(self):
        text = ODD[1:]
        for words in (["run", "--", ODD], ["run", ODD], ["run", "--wdir", text, "true"], [text],
                      ["run", "-f", text, "true"], ["run", "--report", f"{text}/x", "true"],
                      ["run", "-n", text, "true"], ["run", "--configfile", text], ["status", text],
                      ["run", "-w", "a", "--launcher-exec", text, "true"], ["nodes", "forget", text],
                      ["explain", text], ["check", "-w", text], ["info", text]):
            with self.subTest(words):
                self.assertNotEqual(self.harmless(KEEL, *words).returncode, 0)

    def test_what_the_environment_calls_this_host_and_job_is_shown_harmlessly(self):
        odd = dict.fromkeys(["SLURMD_NODENAME", "LSB_JOBID", "TMPDIR", "KEEL_STATE_DIR", f"KEEL_{ODD}"], ODD)
        self.assertEqual(self.harmless(KEEL, "run", "--dry-run", "-n", 1, "true", env=odd).returncode, 0)
        self.harmless(KEEL, "run", "--report", "report", "-n", 2, CONDUCT, "abort", 3, env=odd)
        self.assertEqual(json.loads((self.folder / "report").read_text())["status"], 3)
        for command in "info", "nodes", "check":
            with self.subTest(command):
                self.harmless(KEEL, command, env=odd)
                self.assertTrue(json.loads(self.harmless(KEEL, command, "--json", env=odd).stdout))

    def test_status_names_the_program_and_sees_that_it_is_stopped(self):
        name = f") S\n{ODD}"  # /proc/PID/stat has the start of it between brackets
        shutil.copy(program("hangs"), self.folder / name)
        job = self.start("-n", 2, self.folder / name, "reading")
        self.read_until(job, b"ready")
        self.assertIn(f") S?{SHOWN}", self.harmless(KEEL, "status", job.pid).stdout.decode())
        run("kill", "-STOP", *(pid for pid, found in self.processes().items() if found.startswith(") S")))
        self.eventually(lambda: b'"stopped"' in self.harmless(KEEL, "status", "--json", job.pid).stdout)

    @needs("mpiexec.hydra")
    def test_an_odd_path_is_not_put_into_a_command_to_paste(self):
        crashing = shutil.copy(program("faults"), self.folder / ODD)
        report = run("mpiexec.hydra", "-n", 2, crashing, "segv", env=NEUTRAL, text=False).stderr
        self.assertIn(b"[app-segfault]", report)
        self.assertIn(b"addr2line", report)
        self.assertNotIn(b"`addr2line", report)

    def test_a_tree_serves_its_own_library_or_says_why_it_cannot(self):
        keel = copy_tree(self.folder / "tree")
        tree = keel.parents[1]
        for name, is_usable in ((ODD, True), ("$LIBRARY;$HOME", True), ("a:b", False), ("$LIB", False),
                                ("a${ORIGIN}b", False), ("$PLATFORM.1", False), ("x" * 250, True),
                                ("x" * 250 + ";", False)):
            with self.subTest(name):
                tree = tree.rename(self.folder / name)
                done = run(tree / "bin" / "keel", "run", "-n", 1, CONDUCT, "library", text=False)
                if is_usable:
                    self.assertEqual((done.returncode, done.stderr), (0, b""))
                    self.assertIn(os.fsencode(tree / "lib"), done.stdout)
                else:
                    self.assertRegex(done.stderr, rb"(?s)^keel: Keel is in .*the loader.*move it")
