"""Forwards the frames of tools/cluster late, out of order, or not at all. `cluster-degrade` runs it.

Many kernels are built without netem, and this needs only a packet socket. It prints "ready", works until its
input ends, and then prints how many frames it has seen and lost, and the most seconds by which a busy machine
made it late. While the file `cut` is in a host's folder, that host's frames are dropped.
"""

import argparse
import contextlib
import functools
import heapq
import os
import random
import select
import socket
import struct
import sys
import time
from pathlib import Path

# From linux/if_ether.h and linux/if_packet.h. The header keeps a frame's offloaded checksum and segments.
ETH_P_ALL, ETH_P_IP, ETH_P_ARP = 0x0003, 0x0800, 0x0806
SOL_PACKET, PACKET_VNET_HDR = 263, 15
SO_TIMESTAMP, SO_RCVBUFFORCE = 29, 33  # from asm-generic/socket.h
TIMEVAL = struct.Struct("ll")
# Of the IP address that a frame is for: past that header, Ethernet's, and the start of its own.
DESTINATION_OFFSETS = {ETH_P_IP: 10 + 14 + 16, ETH_P_ARP: 10 + 14 + 24}
KINDS = {(ETH_P_IP, socket.PACKET_OTHERHOST), (ETH_P_ARP, socket.PACKET_OTHERHOST),
         (ETH_P_ARP, socket.PACKET_BROADCAST)}
LARGEST_FRAME = 1 << 17
QUEUE_BYTES = 1 << 24


@functools.cache
def port_of(address: bytes) -> str:
    """A port of the switch bears the name of its host."""
    return socket.gethostbyaddr(socket.inet_ntoa(address))[0]


class Switch:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.chance = random.Random(options.seed)
        self.held: list[tuple[float, str, bytes]] = []  # a heap, by the time to leave
        self.seen = self.lost = 0
        self.lateness = 0.0
        self.tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
        self.tap.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
        self.tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, QUEUE_BYTES)
        with contextlib.suppress(PermissionError):  # only root may pass net.core.rmem_max
            self.tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, QUEUE_BYTES)
        self.tap.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)

    def is_cut(self, port: str) -> bool:
        return os.path.exists(self.options.rig / port / "cut")

    def take_frame(self) -> None:
        frame, notes, _, origin = self.tap.recvmsg(LARGEST_FRAME, socket.CMSG_SPACE(TIMEVAL.size))
        source, protocol, direction, *_ = origin
        if (protocol, direction) not in KINDS:
            return
        destination = port_of(frame[DESTINATION_OFFSETS[protocol]:][:4])
        if self.is_cut(source) or self.is_cut(destination):
            return
        self.seen += 1
        if self.chance.uniform(0, 100) < self.options.loss:
            self.lost += 1
            return
        milliseconds = self.options.delay + self.chance.uniform(0, self.options.jitter)
        seconds, microseconds = TIMEVAL.unpack(notes[0][2])
        heapq.heappush(self.held, (seconds + microseconds / 1e6 + milliseconds / 1e3, destination, frame))

    def release_frames(self) -> None:
        while self.held and self.held[0][0] <= time.time():
            due, port, frame = heapq.heappop(self.held)
            self.lateness = max(self.lateness, time.time() - due)
            with contextlib.suppress(OSError):  # the host has been killed, or its queue is full
                self.tap.sendto(frame, (port, ETH_P_IP))

    def run(self) -> None:
        while True:
            patience = max(0, self.held[0][0] - time.time()) if self.held else None
            readable, _, _ = select.select([self.tap, sys.stdin], [], [], patience)
            if sys.stdin in readable and not sys.stdin.readline():
                return
            if self.tap in readable:
                self.take_frame()
            self.release_frames()


def main() -> None:
    parser = argparse.ArgumentParser(prog="cluster-degrade", description=__doc__)
    parser.add_argument("rig", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--loss", type=float, default=0, help="percent of the frames, in each direction")
    parser.add_argument("--delay", type=float, default=0, help="milliseconds, in each direction")
    parser.add_argument("--jitter", type=float, default=0, help="up to so many milliseconds more")
    parser.add_argument("--seed", type=int, default=1)
    switch = Switch(parser.parse_args())
    print("ready", flush=True)
    switch.run()
    print(switch.seen, switch.lost, switch.lateness)


if __name__ == "__main__":
    main()
