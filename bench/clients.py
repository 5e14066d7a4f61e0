#!/usr/bin/env python3
"""Many clients of a cache server, which take turns to get and set random keys. Seeded."""
import argparse
import random
import socket
import time

VALUE = b"v" * 64
# A get, a set, and how the replies to them end.
PROTOCOLS = {
    "redis": (b"*2\r\n$3\r\nGET\r\n$10\r\n%010d\r\n",
              b"*3\r\n$3\r\nSET\r\n$10\r\n%010d\r\n$64\r\n" + VALUE + b"\r\n",
              (b"+OK\r\n", b"$-1\r\n", VALUE + b"\r\n")),
    "memcached": (b"get %010d\r\n", b"set %010d 0 0 64\r\n" + VALUE + b"\r\n",
                  (b"STORED\r\n", b"END\r\n")),
}


def connect(path: str) -> socket.socket:
    """Waits up to five minutes for the server to start."""
    for _ in range(600):
        client = socket.socket(socket.AF_UNIX)
        if client.connect_ex(path) == 0:
            return client
        client.close()
        time.sleep(0.5)
    raise SystemExit(f"no server listens on {path}")


def read_reply(client: socket.socket, endings: tuple[bytes, ...]) -> None:
    reply = b""
    while not reply.endswith(endings):
        part = client.recv(4096)
        if not part or b"ERR" in part:
            raise SystemExit(f"the server failed: {reply + part!r}")
        reply += part


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=PROTOCOLS)
    parser.add_argument("socket")
    parser.add_argument("--clients", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=20, help="of one request from each client")
    parser.add_argument("--keys", type=int, default=20000)
    options = parser.parse_args()
    get, put, endings = PROTOCOLS[options.protocol]
    rng = random.Random(1)
    clients = [connect(options.socket) for _ in range(options.clients)]
    for _ in range(options.rounds):
        rng.shuffle(clients)
        for client in clients:
            client.sendall((put if rng.random() < 0.3 else get) % rng.randrange(options.keys))
        for client in clients:
            read_reply(client, endings)
    clients[0].sendall(b"shutdown\r\n")
    clients[0].recv(1)


main()
