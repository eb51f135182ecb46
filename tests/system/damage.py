"""What happens to a log on its way. Each function takes its bytes and a random.Random."""

import gzip
import re
import textwrap

TERMINAL_CODES = [b"\x1b[0m", b"\x1b[1;31m", b"\x1b[38;5;208m", b"\x1b[K", b"\x1b(B\x1b[m", b"\x1b]0;job 7\a"]
STRAY_BYTES = [b"\0", b"\0" * 40, b"\xff", b"\xfe\xc3", b"\x80\x9b", b"\a", b"\x7f", "\ufffd".encode()]
UNFINISHED_LINES = [b"step 1200 residual 3.2e-0", b"writing checkpo", b"iter 44: dt = 0.25 ", b"....."]
TIME_PREFIXES = ["2024-03-09T14:{:02}:{:02}.1234567Z ", "[14:{:02}:{:02}] ", "Mar 09 14:{:02}:{:02} ",
                 "[2024-03-09 14:{:02}:{:02}] "]
RANK_PREFIXES = ["{:4}: ", "[{}] ", "[1,{}]<stderr>:"]


def sprinkled(log, random, extras):
    """With one of `extras` about every 20 bytes, also in the middle of words."""
    return b"".join(bytes([byte]) + (random.choice(extras) if random.random() < 0.05 else b"")
                    for byte in log)


def prefixed(log, prefix_of_line):
    lines = log.splitlines(keepends=True)
    return b"".join(prefix_of_line(number) + line for number, line in enumerate(lines))


def gzipped(log, random):
    """In two members, as `cat` of two archives gives."""
    cut = random.randrange(len(log))
    return gzip.compress(log[:cut]) + gzip.compress(log[cut:])


def crlf(log, random):
    return log.replace(b"\n", random.choice([b"\r\n", b"\r\r\n"]))


def coloured(log, random):
    return sprinkled(log, random, TERMINAL_CODES)


def stray_bytes(log, random):
    return sprinkled(log, random, STRAY_BYTES)


def utf16(log, random):
    """As PowerShell saves a command's output."""
    return crlf(log, random).decode().encode("utf-16")


def time_prefixes(log, random):
    form = random.choice(TIME_PREFIXES)
    return prefixed(log, lambda number: form.format(*divmod(number, 60)).encode())


def rank_prefixes(log, random, rank):
    """As if one rank had printed it all. A log that has such prefixes already is left alone."""
    if re.search(rb"^ *(\d+:|\[[\d,]+\][ <])", log, re.MULTILINE):
        return log
    prefix = random.choice(RANK_PREFIXES).format(rank).encode()
    return prefixed(log, lambda number: prefix)


def cut_into_other_lines(log, random):
    """A third of the lines begin where another rank's has not ended."""
    return prefixed(log, lambda number: random.choice(UNFINISHED_LINES) if random.random() < 1 / 3 else b"")


def wrapped_between_words(log, random):
    wrapper = textwrap.TextWrapper(random.randint(72, 132), break_long_words=False, break_on_hyphens=False)
    return "".join(wrapper.fill(line) + "\n" for line in log.decode().splitlines()).encode()


def wrapped_by_a_terminal(log, random):
    """At a fixed column, whatever stands there."""
    return re.sub(rb"(.{%d})(?=.)" % random.choice([80, 100, 120, 132]), rb"\1\n", log)


def spaces_changed(log, random):
    return re.sub(rb" +", lambda run: random.choice([b" ", b"  ", b"\t", "\u00a0".encode()]), log)


def breaks_turned_into_spaces(log, random):
    return log.replace(b"\n", b" ")


def breaks_lost(log, random):
    return log.replace(b"\n", b"")
