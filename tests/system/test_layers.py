"""The check of `make lint` that keeps includes pointing downward."""

import tempfile
import unittest
from pathlib import Path

from harness import SOURCE, run


class Layers(unittest.TestCase):
    def check(self, name, header):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            path.parent.mkdir(parents=True)
            path.write_text(f'#include <stdio.h>\n#include "{header}"\n')
            return run(SOURCE / "tools/check-layers", folder)

    def test_a_file_may_include_its_own_layer_and_those_below(self):
        for header in ("msg/peer.h", "transport/shm/shm.h", "base/list.h"):
            self.assertEqual(self.check("msg/foreign/gate.c", header).returncode, 0, header)

    def test_any_other_include_is_named(self):
        for header in ("coll/coll.h", "launch/plan.h", "../mpi/comm/comm.h"):
            done = self.check("msg/send.c", header)
            self.assertEqual(done.returncode, 1, header)
            self.assertIn(f"msg/send.c:2: {header.split('/')[0]}/ is not below msg/", done.stderr)
