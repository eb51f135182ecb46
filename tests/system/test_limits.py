"""Outsized requests and cramped machines."""

import unittest

from harness import KEEL, program, run


class Limits(unittest.TestCase):
    def assert_silent_success(self, *command, **options):
        done = run(*command, **options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_a_hundred_thousand_communicators(self):
        output = self.assert_silent_success(KEEL, "run", "-n", 2, program("faults"), "comms")
        self.assertEqual(output, "comms 100000 communicators\n")

    def test_a_message_of_two_and_a_half_gibibytes_arrives_whole_either_way(self):
        for way in "kernel", "pipeline":
            env = {"KEEL_LARGE_COPY": way, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # fewer page faults
            output = self.assert_silent_success(KEEL, "run", "-n", 2, program("faults"), "huge", env=env,
                                                timeout=140)
            self.assertIn("huge_time", output)

    def test_a_flood_from_seven_senders_arrives_in_order(self):
        output = self.assert_silent_success(KEEL, "run", "-n", 8, program("flood"), 200)
        self.assertIn("flood_time", output)

    def test_ranks_that_flood_each_other_while_they_poll_get_the_right_data(self):
        for bytes_each, message_bytes in (16 << 10, 2048), (256 << 10, 128 << 10):
            output = self.assert_silent_success(KEEL, "run", "-n", 66, program("swarm"), 64, bytes_each,
                                                message_bytes, env={"KEEL_UNEXPECTED_BYTES": "256K"})
            self.assertIn("swarm", output)

    def test_a_rank_hears_from_more_neighbours_than_its_region_has_rings_for(self):
        output = self.assert_silent_success(KEEL, "run", "-n", 200, program("swarm"), 199, 8, 8)
        self.assertIn("swarm", output)

    def test_the_last_of_many_sends_can_be_received_first(self):
        output = self.assert_silent_success(KEEL, "run", "-n", 2, program("flood"), "last-first")
        self.assertIn("flood_time", output)

    def test_forbidding_kernel_copies_changes_nothing(self):
        for way in "auto", "kernel":
            output = self.assert_silent_success(program("deny_cma"), KEEL, "run", "-n", 2, program("churn"),
                                                10, env={"KEEL_LARGE_COPY": way})
            self.assertIn("churn_time", output)

    def test_a_tiny_dev_shm_changes_nothing(self):
        cramped = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                   'mount -t tmpfs -o size=1m tmpfs /dev/shm && exec "$@"', "sh"]
        if run(*cramped, "true").returncode:
            self.skipTest("this user may not make namespaces")
        output = self.assert_silent_success(*cramped, KEEL, "run", "-n", 4, program("churn"), 10)
        self.assertIn("churn_time", output)

    def test_a_low_limit_on_addresses_is_named(self):
        done = run("prlimit", f"--as={200 << 20}", KEEL, "run", "-n", 64, program("hello"))
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(done.stderr.count("ulimit -v"), 1, done.stderr)

    def test_the_example_solves_its_problem_on_uneven_bands(self):
        output = self.assert_silent_success(KEEL, "run", "-n", 3, program("heat", "standard"))
        self.assertIn(": correct", output)
