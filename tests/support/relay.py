"""A TCP relay on loopback: a load balancer, or a network that goes silent."""

import itertools
import select
import socket
import socketserver
import threading
from contextlib import suppress

from dev.process import LOOPBACK, free_port


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 128

    def __init__(self, *backends):
        self.port, self.backends = free_port(), list(backends)
        self.turns, self.epoch = itertools.count(), 0
        super().__init__((LOOPBACK, self.port), _Connection)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def silence(self):
        """Connections that are open now stay open, and carry nothing more."""
        self.epoch += 1

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, epoch, backends = self.server, self.server.epoch, list(self.server.backends)
        with (
            suppress(OSError),
            socket.create_connection((LOOPBACK, backends[next(relay.turns) % len(backends)])) as backend,
        ):
            peer = {self.request: backend, backend: self.request}
            while True:
                for source in select.select(list(peer), [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    if epoch == relay.epoch:
                        peer[source].sendall(data)
