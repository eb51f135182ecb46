"""Another user of the node cannot join, read, stop, query or pose as a job. Only root can play that user."""

import json
import os
import socket
import subprocess
import unittest
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import KEEL, program, run
from jobs import CONDUCT, JobTest, hellos
from networks import on_network
from sockets import abstract_sockets

OTHER = 54321  # as a user and as a group
SILENT_CALLERS = 100  # more than the agent or the desk serves at once


@contextmanager
def as_other_user():
    """The saved ids are the way back, and grant nothing meanwhile."""
    group = os.getgid()
    os.setresgid(OTHER, OTHER, group)
    os.setresuid(OTHER, OTHER, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(group, group, group)


def can_change_user():
    return os.geteuid() == 0 and run("setpriv", "--reuid", OTHER, "true").returncode == 0


def reply_to(kind, address, words=b""):
    with socket.socket(socket.AF_UNIX, kind) as caller, suppress(ConnectionError):
        caller.settimeout(30)
        caller.connect(address)
        if words:
            caller.send(words)
        return caller.recv(100)
    return b""


class SocketTest(JobTest):
    def new_socket(self, kind):
        made = socket.socket(socket.AF_UNIX, kind)
        self.addCleanup(made.close)
        return made

    def start_held(self):
        """A job whose rank has yet to join, with the address of its agent and its key."""
        job = self.start("-n", 1, "sh", "-c", 'echo $KEEL_JOB_SOCKET $KEEL_JOB_KEY; read _; exec "$0" hello',
                         CONDUCT)
        name, key = self.read_until(job, b"\n").split()
        return job, b"\0" + name, key

    def assert_ends_well(self, job):
        output, errors = job.communicate(b"\n", timeout=30)
        self.assertEqual((job.returncode, output.decode().splitlines(), errors), (0, hellos(1), b""))


class WithoutTheKey(SocketTest):
    def test_every_digit_of_the_key_counts(self):
        job, agent, key = self.start_held()
        self.assertTrue(reply_to(socket.SOCK_SEQPACKET, agent, key))  # that its version is wrong
        for place in range(len(key)):
            for wrong in key[:place] + b"x" + key[place + 1:], key[:place] or b"\0":
                self.assertEqual(reply_to(socket.SOCK_SEQPACKET, agent, wrong), b"")
        self.assert_ends_well(job)


@unittest.skipUnless(can_change_user(), "needs root, to act as another user")
class OtherUser(SocketTest):
    def test_the_agent_does_not_answer_even_with_the_key(self):
        job, agent, key = self.start_held()
        with as_other_user():
            self.assertEqual(reply_to(socket.SOCK_SEQPACKET, agent, key), b"")
        self.assert_ends_well(job)

    def test_the_desk_tells_nothing(self):
        job, _, _ = self.start_held()
        [desk] = [found for found in abstract_sockets(job.pid) if "status" in found[1]]
        self.assertTrue(reply_to(*desk).startswith(b"{"))
        with as_other_user():
            self.assertEqual(reply_to(*desk), b"")
        self.assert_ends_well(job)

    def test_callers_that_never_speak_hold_up_neither_ranks_nor_the_owner(self):
        job, _, _ = self.start_held()
        doors = [door for pid in self.processes() for door in abstract_sockets(pid)]
        self.assertEqual(len(doors), 2, "a new socket needs a guard, a test and a row in the security model")
        with as_other_user():
            for kind, address in doors * SILENT_CALLERS:
                self.new_socket(kind).connect(address)
        self.assertEqual(run(KEEL, "status", job.pid).returncode, 0)
        self.assert_ends_well(job)

    def test_ringing_the_bells_harms_nothing(self):
        job = self.start("-n", 2, program("vigil"), prefix=on_network("ofi"))
        [(kind, bell)] = abstract_sockets(int(self.read_until(job, b"\n")))
        with as_other_user(), suppress(BlockingIOError):
            ringer = self.new_socket(kind)
            for length in range(1000):
                ringer.sendto(bytes(length), socket.MSG_DONTWAIT, bell)
        errors = job.communicate(timeout=60)[1]
        self.assertEqual(job.returncode, 0, errors)

    def test_the_processes_show_no_key_memory_or_file_and_take_no_signal(self):
        job = self.start("-n", 2, "sh", "-c", 'echo $KEEL_JOB_KEY; exec "$0" hang', CONDUCT)
        [key] = set(self.read_until(job, b"ready", 2).split()) - {b"ready"}
        processes = {pid: [*Path(f"/proc/{pid}/fd").iterdir()] for pid in self.processes()}
        self.assertEqual(len(processes), 4)
        with as_other_user():
            for pid, files in processes.items():
                for path in *files, *(f"/proc/{pid}/{name}" for name in ("environ", "mem", "maps")):
                    self.assertRaises(PermissionError, os.open, path, os.O_RDONLY | os.O_NONBLOCK)
                self.assertRaises(PermissionError, os.kill, pid, 0)
                for name in "cmdline", "comm", "net/unix":
                    public = Path(f"/proc/{pid}/{name}").read_bytes()
                    self.assertFalse(key[:16] in public or key[16:] in public, name)

    def take_name(self, kind, name, is_jammed=False):
        """A listener of the other user. To a jammed one, a call would wait for ever."""
        with as_other_user():
            listener = self.new_socket(kind)
            listener.bind(f"\0{name}")
            listener.listen(0 if is_jammed else 10)
            if is_jammed:
                self.new_socket(kind).connect(f"\0{name}")
        return listener

    def test_a_rank_does_not_show_its_key_to_an_impostor_of_the_agent(self):
        name = f"keel-{self.mark['TEST_JOB_MARK']}"
        impostor = self.take_name(socket.SOCK_SEQPACKET, name)
        done = run(CONDUCT, "hello", env={"KEEL_JOB_SOCKET": name, "KEEL_JOB_KEY": "a" * 32,
                                          "KEEL_JOB_RANK": "0", "KEEL_LAUNCHER": "keel"})
        self.assert_fails(done, 1, "belongs to another user")
        impostor.setblocking(False)
        heard = []
        with suppress(BlockingIOError):
            while True:
                with impostor.accept()[0] as caller:
                    heard.append(caller.recv(100))
        self.assertEqual(set(heard), {b""})

    def test_status_passes_over_desks_that_only_bear_the_users_number(self):
        job, _, _ = self.start_held()
        for number in range(10):
            self.take_name(socket.SOCK_STREAM, f"keel-status.0.{job.pid}.{number}.", is_jammed=number % 2)
        done = run(KEEL, "status", "--json", job.pid, timeout=30)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual([found["program"] for found in json.loads(done.stdout)["jobs"]], ["sh"])
        self.assert_ends_well(job)

    def test_a_failing_rank_reports_though_the_reporters_name_is_taken(self):
        """Under another launcher, here the shell, ranks agree by that name on who reports."""
        for is_jammed in False, True:
            with subprocess.Popen(["sh", "-c", 'read _; PMI_SIZE=2 timeout 30 "$0" hello; exit $?', CONDUCT],
                                  stdin=subprocess.PIPE, stderr=subprocess.PIPE) as shell:
                self.take_name(socket.SOCK_SEQPACKET, f"keel-report-0-{shell.pid}", is_jammed)
                self.assertIn(b"[launcher-mismatch]", shell.communicate(b"\n")[1])
                self.assertEqual(shell.returncode, 1)
