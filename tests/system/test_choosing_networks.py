"""Which network and interface a job takes, and what `keel info` says of them."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import KEEL, TREE, on_cluster, program, quoted, run

HOSTS = ["nid0001", "nid0002", "nid0003"]
# Each host has its own /run/host, so a library can be spoilt on some of them.
GUEST = "LD_LIBRARY_PATH=/run/host keel " + quoted("run", "-w", ",".join(HOSTS), "--ppn", 2, program("guest"))


def spoil(host, library):
    return f"ssh {host} touch /run/host/{library}\n"


def add_decoy(host, name, address):
    """An interface that leads nowhere. And eth0 loses its subnet, which would give it away."""
    return quoted("ssh", host, f"""set -e
        ip link add {name} type veth peer far
        ip address add {address} dev {name}
        ip link set far up
        ip link set {name} up
        own=$(ip -4 -brief address show eth0 | grep -o '10[0-9./]*')
        ip address add ${{own%/*}}/32 dev eth0
        ip address del $own dev eth0
        ip route add 10.77.0.0/16 dev eth0""") + "\n"


def edit_names(host, edit):
    """Gives the host an /etc/hosts of its own, changed by a sed script."""
    script = f"sed '{edit}' /etc/hosts >/run/host/hosts && mount --bind /run/host/hosts /etc/hosts"
    return quoted("ssh", host, script) + "\n"


class OnACluster(unittest.TestCase):
    def output(self, script):
        result = on_cluster(script, hosts=3)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_ucx_is_loaded_only_once_a_node_lacks_libfabric_and_then_with_one_warning(self):
        result = on_cluster(f"{GUEST}\n" + spoil("nid0003", "libfabric.so.1") + GUEST, hosts=3)
        self.assertEqual((result.returncode, result.stdout),
                         (0, "loaded: libfabric\nloaded: libfabric ucx\n"), result.stderr)
        self.assertEqual(result.stderr.count("read and write the ranks' memory"), 1, result.stderr)

    def test_with_nothing_in_common_one_error_says_what_each_node_lacks(self):
        script = spoil("nid0001", "libucp.so.0") + spoil("nid0002", "libfabric.so.1")
        result = on_cluster(script + spoil("nid0003", "libfabric.so.1") + GUEST, hosts=3)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("no-network-provider"), 1, result.stderr)
        self.assertRegex(result.stderr, r"ofi/tcp not on nid0002 and 1 more \([^;]*libfabric.so.1")
        self.assertRegex(result.stderr, r"ucx/tcp not on nid0001 \([^;]*libucp.so.0")
        self.assertIn("libfabric1", result.stderr)

    def both_libraries_get_through(self, preparation):
        output = self.output(preparation + f"KEEL_TRANSPORTS=ofi {GUEST}\nKEEL_TRANSPORTS=ucx {GUEST}")
        self.assertEqual(output, "loaded: libfabric\nloaded: ucx\n")

    def test_a_bridge_with_the_same_address_everywhere_is_passed_over(self):
        decoys = "".join(add_decoy(host, "docker0", "172.17.0.1/16") for host in HOSTS)
        self.both_libraries_get_through(decoys + "".join(edit_names(host, "/nid/d") for host in HOSTS))

    def test_of_two_subnets_the_one_that_the_names_stand_for_is_taken(self):
        decoys = "".join(add_decoy(host, "dead0", f"10.99.0.{host[-1]}/24") for host in HOSTS)
        # nid0001 thinks itself at 127.0.1.1, so the others must look it up.
        self.both_libraries_get_through(decoys + edit_names("nid0001", "/nid0001/s/^[0-9.]*/127.0.1.1/"))


class Info(unittest.TestCase):
    def networks(self, keel=KEEL, **env):
        return json.loads(run(keel, "info", "--json", env=env, check=True).stdout)["networks"]

    def test_the_first_usable_network_is_chosen_and_the_text_says_the_same(self):
        networks = self.networks()
        text = run(KEEL, "info").stdout
        usable = [found["name"] for found in networks["found"] if found["usable"]]
        self.assertEqual((networks["chosen"], usable[-2:]), (usable[0], ["ofi/tcp", "ucx/tcp"]))
        self.assertRegex(text, f"chosen: +{usable[0]}: the fastest")
        for found in networks["found"]:
            self.assertIn(found["detail"], text)

    def test_it_says_why_a_network_is_not_usable(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libucp.so.0").touch()
            networks = self.networks(KEEL_TRANSPORTS="ucx", LD_LIBRARY_PATH=folder)
        details = {found["name"]: found["detail"] for found in networks["found"]}
        self.assertIsNone(networks["chosen"])
        self.assertIn("KEEL_TRANSPORTS", details["ofi/tcp"])
        self.assertIn("libucp.so.0", details["ucx/tcp"])
        self.assertIn("libucx0", networks["reason"])

    def test_the_helper_is_found_in_a_moved_tree_and_missed_by_name(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bin").mkdir()
            keel = shutil.copy(KEEL, Path(folder, "bin"))
            self.assertIn("lib/keel/survey", self.networks(keel)["reason"])
            shutil.copytree(TREE / "lib" / "keel", Path(folder, "lib", "keel"))
            self.assertEqual(self.networks(keel, KEEL_TRANSPORTS="ucx")["found"][-1]["usable"], True)
