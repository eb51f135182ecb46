"""What the benchmarks share: running Keel and its peers in turn, and the table and plots of their times.

Each figure is the median of interleaved rounds.  The best round would mislead: now and then two cores are
several times closer to each other.
"""

import argparse
import math
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEER = HERE / "peer"
SECONDS_PER_RUN = 300


@dataclass
class Results:
    libraries: Sequence[str]
    times: dict[str, dict[str, float]]  # by case and library; infinite where a library failed

    def ratio(self, case: str) -> float:
        row = self.times[case]
        return row["keel"] / min(time for library, time in row.items() if library != "keel")

    def table(self) -> str:
        rows = [["case", *self.libraries, "ratio"], ["---"] + ["--:"] * (len(self.libraries) + 1)]
        for case, row in self.times.items():
            rows.append([case, *(f"{row[name]:.4g}" for name in self.libraries), f"{self.ratio(case):.2f}"])
        width = max(len(row[0]) for row in rows)
        return "".join(f"| {row[0]:{width}} |" + "".join(f"{cell:>12} |" for cell in row[1:]) + "\n"
                       for row in rows)


def add_options(parser: argparse.ArgumentParser, rounds: int) -> None:
    parser.add_argument("-n", type=int, default=2, help="ranks")
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--worst", type=float, default=math.inf, help="fail if any ratio is above this")
    parser.add_argument("--mean", type=float, default=math.inf, help="fail if the geometric mean is higher")
    parser.add_argument("--save", type=Path, metavar="STEM", help="write the table to STEM.md, and a plot")


def launch(library: str, ranks: int, words: Sequence[object]) -> str | None:
    """What the program prints, or None if a peer fails. Keel's failure ends the benchmark."""
    command = ["timeout", "-k", 5, SECONDS_PER_RUN, PEER, library, "run", "-n", ranks, *words]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        print(f"{library} exited {done.returncode}: {done.stderr[-600:]}", file=sys.stderr)
        if library == "keel":
            sys.exit(1)
    return None if done.returncode else done.stdout


def hold(libraries: Sequence[str], rounds: int, measure: Callable[[str], Mapping[str, float]]) -> Results:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(1, rounds + 1):
        print(f"round {number} of {rounds}:", end="", file=sys.stderr, flush=True)
        for library in libraries:
            print("", library, end="", file=sys.stderr, flush=True)
            for case, time in measure(library).items():
                samples[case][library].append(time)
        print(file=sys.stderr)
    return Results(libraries, {case: {name: statistics.median(row[name] or [math.inf]) for name in libraries}
                               for case, row in samples.items()})


def group_by_size(results: Results) -> dict[str, dict[int, str]]:
    """Of cases named GROUP/BYTES, the names by group and size."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for case in results.times:
        group, _, size = case.rpartition("/")
        if group:
            groups[group][int(size)] = case
    return groups


def plot_sizes(results: Results) -> str:
    groups = group_by_size(results)
    script = "set logscale x 2; set format x '%.0b %BB'; set xtics 16; set xlabel 'message size'\n"
    script += "set key below\n"
    script += "plot " + "".join(f"'-' with lines lw 2 title '{group}', " for group in groups)
    script += "1 lc 'black' notitle\n"
    for cases in groups.values():
        script += "".join(f"{size} {results.ratio(case)}\n" for size, case in cases.items() if size) + "e\n"
    return script


def plot_cases(results: Results) -> str:
    script = "set xtics rotate by 30 right; set style fill solid; set boxwidth 0.7; unset key\n"
    script += "plot '-' using 0:2:xtic(1) with boxes lc '#1f5f8b', 1 lc 'black'\n"
    return script + "".join(f'"{case}" {results.ratio(case)}\n' for case in results.times) + "e\n"


def plot(results: Results, path: Path) -> None:
    script = "set terminal svg size 760,380 noenhanced background 'white'; set grid ytics\n"
    script += "set ylabel \"Keel's time over the best peer's\"; set yrange [0:1.2<*]\n"
    script += plot_sizes(results) if group_by_size(results) else plot_cases(results)
    path.write_text(subprocess.check_output(["gnuplot"], input=script, text=True))


def conclude(results: Results, options: argparse.Namespace) -> int:
    """Prints and saves the results, and returns the exit status. A group of sizes counts by its mean."""
    ratios = {group: statistics.geometric_mean(map(results.ratio, cases.values()))
              for group, cases in group_by_size(results).items()}
    text = results.table() + "\n" + "".join(f"- {group}: {ratio:.2f}\n" for group, ratio in ratios.items())
    ratios = ratios or {case: results.ratio(case) for case in results.times}
    mean = statistics.geometric_mean(map(results.ratio, results.times))
    worst = max(ratios, key=ratios.__getitem__)
    text += f"- time over the best peer's: geometric mean {mean:.2f}, worst {ratios[worst]:.2f} ({worst})\n"
    print(text, end="")
    if options.save:
        options.save.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{options.save}.md").write_text(text)
        plot(results, Path(f"{options.save}.svg"))
    return int(mean > options.mean or ratios[worst] > options.worst)
