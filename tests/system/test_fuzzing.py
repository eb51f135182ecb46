"""Keel's own parsers under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer.

The quick form is the unit tests fuzz_*. TARGETS=hosts,rules in the environment chooses some of the targets.

Long: 120 minutes
"""

import os
import re
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import IS_LONG, SEED, SOURCE, TREE, extent, run

TARGETS = sorted(path.stem for path in (SOURCE / "tests/fuzz/targets").glob("*.c"))
FUZZ_TREE = TREE / "fuzzing"
CORES = len(os.sched_getaffinity(0))

# For one input: bytes, seconds, and megabytes of one allocation and of the process.
LIMITS = ["-max_len=32768", "-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=2048"]
MORE_SEEDS = {"logs": [SOURCE / "tests/failures/logs"]}


def fuzz(name, seconds):
    """The corpus stays in the tree, so each run goes on from the last."""
    corpus = FUZZ_TREE / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    return run(FUZZ_TREE / "tests" / f"fuzz_{name}", *LIMITS, f"-max_total_time={seconds}", f"-seed={SEED}",
               f"-artifact_prefix={FUZZ_TREE}/{name}-", corpus, *MORE_SEEDS.get(name, []),
               env={"CORPUS": str(corpus), "UBSAN_OPTIONS": "print_stacktrace=1"}, timeout=seconds + 600,
               errors="replace")


class Fuzzing(unittest.TestCase):
    def test_the_manual_lists_every_target(self):
        page = (SOURCE / "docs/reliability.md").read_text()
        self.assertEqual([name for name in TARGETS if f"| `{name}` |" not in page], [])

    def build(self):
        configure = ["cmake", "-S", SOURCE, "-B", FUZZ_TREE, "-G", "Ninja", "-DBUILD_TESTING=ON",
                     f"-DCMAKE_C_COMPILER={shutil.which('clang')}", "-DCMAKE_BUILD_TYPE=Debug",
                     "-DKEEL_SANITIZE=address,undefined,fuzzer-no-link"]
        build = ["cmake", "--build", FUZZ_TREE, "--parallel", CORES, "--target", "fuzz_targets"]
        for command in configure, build:
            done = run(*command, timeout=1800)
            self.assertEqual(done.returncode, 0, done.stdout[-4000:] + done.stderr[-4000:])

    @unittest.skipUnless(IS_LONG, "it needs clang, and minutes")
    def test_no_input_breaks_a_parser(self):
        self.build()
        names = os.environ["TARGETS"].split(",") if "TARGETS" in os.environ else TARGETS
        seconds = extent(1, 600)
        with ThreadPoolExecutor(CORES) as pool:
            for name, done in zip(names, pool.map(lambda name: fuzz(name, seconds), names)):
                with self.subTest(name):
                    self.assertEqual(done.returncode, 0, done.stderr[-5000:])
                    inputs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr).groups()
                    print(f"{name}: {int(inputs):,} inputs in {seconds} s, {int(edges):,} edges", flush=True)
