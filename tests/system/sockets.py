"""Finding the sockets at which a test's own processes can be reached."""

import os
import socket
from contextlib import suppress
from pathlib import Path

TCP_LISTENING = "0A"
UNIX_ACCEPTING = 0x10000


def rows_of(pid, table, inode_column):
    own = set()
    for entry in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            own.add(os.readlink(entry))
    lines = Path(f"/proc/{pid}/net/{table}").read_bytes().decode(errors="replace").split("\n")[1:]
    rows = [line.split() for line in lines]
    return [row for row in rows if len(row) > inode_column and f"socket:[{row[inode_column]}]" in own]


def loopback_ports(pid):
    """The TCP ports at which it listens on 127.0.0.1, or on every IPv4 address."""
    addresses = [row[1].split(":") for row in rows_of(pid, "tcp", 9) if row[3] == TCP_LISTENING]
    return [int(port, 16) for address, port in addresses if address in ("0100007F", "00000000")]


def abstract_sockets(pid):
    """The kind and the address of each that takes connections or datagrams."""
    return [(socket.SocketKind(int(row[4], 16)), "\0" + row[7][1:]) for row in rows_of(pid, "unix", 6)
            if row[7:] and row[7].startswith("@")
            and (int(row[3], 16) & UNIX_ACCEPTING or int(row[4], 16) == socket.SOCK_DGRAM)]
