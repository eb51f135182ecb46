"""Odd characters stay data on their way to other hosts."""

import json
import os
import shutil

from cluster.common import CHAIN, HOSTS, ClusterTest
from harness import run
from jobs import CONDUCT, hellos, needs
from odd import ODD, SHOWN, copy_tree, steers_a_terminal

TWO = ["-w", ",".join(HOSTS[:2]), "--ppn", 1]
LAUNCHERS = {"ssh": [], "srun": ["salloc", "-Q", "-w", ",".join(HOSTS[:2])]}


class OddCharacters(ClusterTest):
    def setUp(self):
        super().setUp()
        self.place = self.folder / ODD
        self.keel = copy_tree(self.place / "tree")

    def launch_oddly(self, prefix, *words):
        return run(*prefix, self.keel, "run", *TWO, *words, cwd=self.place, text=False,
                   env={**self.mark, **CHAIN, "ODD": ODD, ODD: ODD})

    def test_paths_arguments_and_the_environment_arrive_as_they_are(self):
        shutil.copy("/bin/sh", self.place / ODD)
        shutil.copy(CONDUCT, self.place / "conduct")
        script = "(cat /proc/$$/cmdline /proc/$$/environ; pwd) >$PMI_RANK; exec ./conduct hello"
        arguments = ["-c", script, ODD, "", "--", "-n"]
        for launcher, prefix in LAUNCHERS.items():
            with self.subTest(launcher):
                done = self.launch_oddly(prefix, "-genv", "FLAG", ODD, f"./{ODD}", *arguments)
                self.assertEqual((done.returncode, done.stderr), (0, b""))
                self.assertEqual(sorted(done.stdout.decode().splitlines()), hellos(2))
                for rank in "01":
                    *seen, folder = os.fsdecode((self.place / rank).read_bytes()).split("\0")
                    (self.place / rank).unlink()
                    self.assertEqual(seen[:len(arguments) + 1], [f"./{ODD}", *arguments])
                    self.assertLessEqual({f"{name}={ODD}" for name in ("ODD", "FLAG", ODD)}, set(seen))
                    self.assertEqual(folder, f"{self.place}\n")
                self.assertEqual(set(os.listdir(self.place)), {ODD, "conduct", "tree"})

    def test_a_crash_is_reported_harmlessly_as_text_and_as_json(self):
        shutil.copy(CONDUCT, self.place / ODD)
        crash = [f"./{ODD}", "crash", 11]
        for launcher, prefix in LAUNCHERS.items():
            with self.subTest(launcher):
                report = self.folder / f"{ODD}{launcher}"
                done = self.launch_oddly(prefix, "--report", report, "-n", 1, *crash, ":", "-n", 1, *crash)
                self.assertEqual(done.returncode, 139, done.stderr)
                self.assertFalse(steers_a_terminal(done.stderr), done.stderr)
                self.assertIn(f"rank 1 ({SHOWN}) on nid0002", done.stderr.decode())
                self.assertIn(f"rank 1 ({SHOWN})", json.loads(report.read_text())["summary"])

    @needs("tcsh")
    def test_the_login_shell_may_be_a_c_shell(self):
        shell = self.file("shell", '#!/bin/bash\nexec ssh "$1" "cd /run/host; exec tcsh -fc ${2@Q}"')
        for keel in self.keel, copy_tree(self.folder / ODD.replace("\n", "")):
            done = run(keel, "run", "--launcher-exec", shell, *TWO, "hostname", env={**self.mark, **CHAIN},
                       errors="replace")
            self.assert_prints(done, HOSTS[:2])
