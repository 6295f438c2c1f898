"""A client of nufftd that uses nothing but docs/protocol.md."""

import math
import secrets

import msgpack
import numpy as np
import zmq

CHUNK = 1 << 20
CREDIT = 8 << 20


class ServerError(Exception):
    """Its arguments are the status and the message."""


def declare(inputs):
    return [{"name": n, "type": a.dtype.name, "shape": a.shape} for n, a in inputs.items()]


class Client:
    def __init__(self, endpoint, **socket_options):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        self.socket.immediate = 1
        self.socket.sndtimeo = 10_000
        for name, value in socket_options.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)
        self.session = secrets.token_hex(16)
        self.id = 0

    def send(self, kind, frames=(), **keys):
        header = {"version": 1, "id": self.id, "kind": kind, "session": self.session, **keys}
        self.socket.send_multipart([msgpack.packb(header), *frames])

    def receive(self):
        """The next message about the current request. Pings while the server is silent."""
        silence = 0
        while silence < 10:
            if not self.socket.poll(1000):
                silence += 1
                self.send("ping")
                continue
            packed, *frames = self.socket.recv_multipart()
            header = msgpack.unpackb(packed)
            if header["id"] == self.id:
                return header, frames
        raise TimeoutError("the server is silent")

    def job(self, kind, parameters, inputs, operator="nufft", **keys):
        """Runs a run, bind or apply request. Returns the `done` header and the outputs."""
        self.id += 1
        data = {name: array.tobytes() for name, array in inputs.items()}
        whole = all(len(raw) <= CHUNK for raw in data.values())
        keys.update(operator=operator, parameters=parameters, arrays=declare(inputs))
        self.send(kind, data.values() if whole else (), **keys)
        chunks = [
            (name, offset, raw[offset : offset + CHUNK])
            for name, raw in data.items()
            for offset in range(0, 0 if whole else len(raw), CHUNK)
        ]
        credit, received = CREDIT, {}
        while True:
            while chunks and len(chunks[0][2]) <= credit:
                name, offset, piece = chunks.pop(0)
                self.send("chunk", [piece], array=name, offset=offset)
                credit -= len(piece)
            header, frames = self.receive()
            if header["kind"] == "credit":
                credit += header["bytes"]
            elif header["kind"] == "chunk":
                received.setdefault(header["array"], bytearray()).extend(frames[0])
                self.send("credit", bytes=len(frames[0]))
            elif header["kind"] == "done":
                break
        if header["status"] > 1:
            raise ServerError(header["status"], header["message"])
        outputs = {}
        for i, array in enumerate(header.get("arrays", [])):
            raw = frames[i] if frames else received.get(array["name"], b"")
            values = np.frombuffer(raw, array["type"], math.prod(array["shape"]))
            outputs[array["name"]] = values.reshape(array["shape"])
        return header, outputs

    def status(self):
        self.id += 1
        self.send("status")
        return self.receive()[0]["figures"]
