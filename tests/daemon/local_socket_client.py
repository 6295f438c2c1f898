"""A client of the daemon's local socket that uses nothing but docs/protocol.md."""

import ctypes
import fcntl
import mmap
import secrets
import socket

import msgpack
from protocol_client import declare

# Linux's numbers. conda-forge's Python is built for an old C library, and lacks them and the call.
MFD_ALLOW_SEALING, F_ADD_SEALS, F_SEAL_SHRINK = 2, 1033, 2


class LocalSocket:
    def __init__(self, path, timeout):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(timeout)
        self.socket.connect(f"{path}.shm")
        self.session, self.id = secrets.token_hex(16), 0

    def send(self, kind, descriptors=(), **keys):
        header = {"version": 1, "id": self.id, "kind": kind, "session": self.session, **keys}
        socket.send_fds(self.socket, [msgpack.packb(header)], descriptors)

    def receive(self):
        return msgpack.unpackb(self.socket.recv(4096)), []

    def ask(self, kind, descriptors=(), **keys):
        self.id += 1
        self.send(kind, descriptors, **keys)

    def share(self, number, size, seals=F_SEAL_SHRINK):
        with open(ctypes.CDLL(None).memfd_create(b"test", MFD_ALLOW_SEALING), "r+b") as file:
            file.truncate(size)
            memory = mmap.mmap(file.fileno(), size)
            fcntl.fcntl(file, F_ADD_SEALS, seals)
            self.ask("share", [file.fileno()], segment=number)
        return memory

    def run(self, parameters, inputs, **places):
        listed = [{"name": n, "segment": s, "offset": at} for n, (s, at) in places.items()]
        keys = {"parameters": parameters, "arrays": declare(inputs), "places": listed}
        self.ask("run", operator="nufft", **keys)
