"""A filter for srun's output, which calls at each announced port as strangers do before the launcher can."""

import os
import socket
import sys

SILENT_CALLERS = 300
held = []
for line in sys.stdin:
    _, _, host, port, call, _ = line.split()
    address = (host, int(port))
    for words in (b"", os.urandom(1000), b"GET / HTTP/1.0\r\n\r\n", b"0" * len(call), call[:-1].encode()):
        with socket.create_connection(address) as stranger:
            try:
                stranger.sendall(words)
                stranger.shutdown(socket.SHUT_WR)
                answer = stranger.recv(100)
            except OSError:
                answer = b""
            if answer:
                sys.exit(f"a stranger was told {answer!r}")
    held += [socket.create_connection(address) for _ in range(SILENT_CALLERS)]
    with open(sys.argv[1], "a") as log:
        print(host, file=log)
    print(line, end="", flush=True)
