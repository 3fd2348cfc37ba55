"""`rollback relay --websocket`, with an independent WebSocket client, and behind nginx.

usage: websocket_test.py ROLLBACK [unittest's arguments]
"""

import contextlib
import os
import shutil
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

REQUIRED = "ROLLBACK_REQUIRE_BROWSER" in os.environ
try:
    import websocket
except ImportError:
    print("Skipped: the Python package websocket-client is missing.")
    sys.exit(1 if REQUIRED else 77)

TOOL = sys.argv.pop(1)
CREATE, JOIN, PING, SEND = 0xA1, 0xA2, 0xA3, 0xA4
WELCOME, REFUSAL = 0xB2, 0xB3
REFUSED = (websocket.WebSocketException, ConnectionError)


class Member:
    def __init__(self, send, receive):
        self.send, self.receive = send, receive
        self.token = os.urandom(8)

    def enter(self, kind, room, ticket=b""):
        """The type of the relay's answer, and the number in it."""
        request = (
            bytes([kind]) + b"RLY" + struct.pack("<I", 2) + self.token + struct.pack("<Q", room)
        )
        self.send(request + bytes(8))
        self.send(request + self.receive()[16:] + ticket)
        answer = self.receive()
        self.seat = answer[1:4]
        return answer[0], struct.unpack("<I", answer[4:8])[0]

    def packet_for(self, number, payload):
        return bytes([SEND]) + self.seat + struct.pack("<I", number) + self.token + payload


def eventually(condition):
    for _ in range(1500):
        if condition():
            return True
        time.sleep(0.02)
    return False


class WebSocketTest(unittest.TestCase):
    def start(self, *flags):
        command = [TOOL, "relay", "--listen", "127.0.0.1:0", "--websocket", "0", "--metrics", "0"]
        relay = subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True)
        self.addCleanup(self.stop, relay)
        lines = dict(relay.stdout.readline().split(" on 127.0.0.1:") for _ in range(3))
        self.ports = {name: int(port) for name, port in lines.items()}
        self.url = f"ws://127.0.0.1:{self.ports['websocket']}"

    def stop(self, process):
        process.terminate()
        process.communicate(timeout=30)
        self.assertEqual(process.returncode, 0)

    def connect(self, **options):
        link = websocket.create_connection(
            self.url,
            timeout=30,
            subprotocols=["rollback-relay"],
            http_no_proxy=["127.0.0.1"],
            **options,
        )
        self.addCleanup(link.shutdown)
        return link

    def page(self, **options):
        link = self.connect(**options)
        member = Member(link.send_binary, link.recv)
        member.link = link
        return member

    def native(self):
        udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.addCleanup(udp.close)
        udp.settimeout(30)
        udp.connect(("127.0.0.1", self.ports["listening"]))
        return Member(udp.send, lambda: udp.recv(2000))

    def metric(self, name):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.ports['metrics']}/metrics") as page:
            rows = dict(
                line.split() for line in page.read().decode().splitlines() if line[0] != "#"
            )
        return int(rows["rollback_relay_" + name])

    def assert_closed(self, link):
        with contextlib.suppress(websocket.WebSocketConnectionClosedException, ConnectionError):
            self.assertEqual(link.recv(), "")

    def test_pages_and_native_games_share_a_room(self):
        self.start()
        host, guest = self.native(), self.page()
        self.assertEqual(host.enter(CREATE, 7), (WELCOME, 1))
        self.assertEqual(guest.enter(JOIN, 7), (WELCOME, 2))
        host.send(host.packet_for(2, bytes(1184)))
        self.assertEqual(len(guest.receive()), 1200)
        packet = guest.packet_for(1, b"in two frames")
        guest.link.send_frame(
            websocket.ABNF.create_frame(packet[:20], websocket.ABNF.OPCODE_BINARY, 0)
        )
        guest.link.send_frame(
            websocket.ABNF.create_frame(packet[20:], websocket.ABNF.OPCODE_CONT, 1)
        )
        self.assertEqual(host.receive()[16:], b"in two frames")
        self.assertEqual(self.metric("forwarded_datagrams_total"), 2)
        self.assertEqual(self.metric("websocket_connections"), 1)

    def test_a_member_keeps_its_seat_on_a_new_connection(self):
        self.start()
        first, second = self.page(), self.page()
        first.enter(CREATE, 7)
        first.link.close()
        ping = bytes([PING]) + first.seat + bytes(4) + first.token
        second.send(ping + bytes(8))
        second.send(ping + second.receive()[16:])
        self.assertEqual(second.receive()[0], WELCOME)

    def test_only_listed_origins_connect(self):
        self.start()
        self.connect(origin="http://localhost:5173")
        self.connect(suppress_origin=True)
        self.assertRaises(REFUSED, self.connect, origin="http://localhost.example")
        self.start("--allow-origin", " HTTPS://Game.example:443/ ")
        self.connect(origin="https://game.example")
        for origin in (
            "https://game.example.net",
            "http://game.example",
            "http://localhost",
            "null",
        ):
            self.assertRaises(REFUSED, self.connect, origin=origin)
        self.assertEqual(self.metric("websocket_refused_total"), 4)
        self.start("--allow-origin", "any")
        self.connect(origin="https://game.example")

    def test_an_address_has_one_limit_for_both_kinds(self):
        self.start("--members-per-ip", "2")
        self.assertEqual(self.native().enter(CREATE, 7), (WELCOME, 1))
        self.assertEqual(self.page().enter(JOIN, 7), (WELCOME, 2))
        third = self.page(header=["X-Forwarded-For: 192.0.2.9"])
        self.assertEqual(third.enter(JOIN, 7), (REFUSAL, 6))
        self.assertRaises(REFUSED, self.connect)
        third.link.close()
        self.assertTrue(eventually(lambda: self.metric("websocket_connections") == 1))
        self.connect()

    def test_tickets_are_needed_here_too(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        key = folder / "key"
        key.write_text("a key for the tests, and for no other use\n")
        self.start("--ticket-key-file", str(key))
        ticket = subprocess.check_output(
            [TOOL, "ticket", "--key-file", key, "--player", "1"], text=True
        )
        self.assertEqual(self.page().enter(CREATE, 7), (REFUSAL, 8))
        self.assertEqual(self.page().enter(CREATE, 7, bytes.fromhex(ticket[10:])), (WELCOME, 1))

    def test_text_junk_large_messages_and_silence_end_a_connection(self):
        self.start("--member-timeout", "3")
        text, junk, large, silent = (self.connect() for _ in range(4))
        text.send("hello")
        junk.send_binary(b"junk")
        large.send_binary(bytes([SEND]) * 1201)
        for link in (text, junk, large):
            self.assert_closed(link)
        self.assertEqual(self.metric("dropped_malformed_total"), 1)
        self.assert_closed(silent)

    def test_a_slow_reader_loses_its_oldest_packets_and_delays_nobody(self):
        self.start("--byte-rate", "1000000000", "--packet-rate", "1000000")
        host, other = self.page(), self.page()
        slow = self.page(sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)])
        host.enter(CREATE, 7)
        slow.enter(JOIN, 7)
        other.enter(JOIN, 7)
        for serial in range(1000):
            host.send(host.packet_for(2, struct.pack("<I", serial) + bytes(1000)))
        host.send(host.packet_for(3, b"on time"))
        self.assertEqual(other.receive()[16:], b"on time")
        dropped = self.metric("websocket_dropped_total")
        self.assertGreater(dropped, 800)
        serials = [struct.unpack("<I", slow.receive()[16:20])[0] for _ in range(1000 - dropped)]
        self.assertEqual(serials[-64:], list(range(936, 1000)))

    def test_mistakes_in_the_flags_are_named(self):
        self.start()
        for flags, cause in (
            (["--websocket", str(self.ports["websocket"])], "taken"),
            (["--websocket", "192.0.2.1:0"], "not this machine's"),
            (["--websocket", "0", "--allow-origin", "game.example"], "not an origin"),
            (["--websocket", "0", "--allow-origin", "https://game.example/play"], "no path"),
            (["--websocket", "0", "--allow-origin", "wss://game.example"], "the page's"),
            (["--websocket", "0", "--allow-origin", "https://a.example b.example"], "not an"),
            (["--websocket", "0", "--allow-origin", "https://game.example:"], "not an origin"),
            (["--websocket", "0", "--trusted-proxy", "127.0.0.1:80"], "no port"),
            (["--websocket", "0", "--trusted-proxy", "127.0.0.1 7"], "not an IP address"),
            (["--allow-origin", "any"], "--websocket"),
        ):
            command = [TOOL, "relay", "--listen", "127.0.0.1:0", *flags]
            result = subprocess.run(
                command, capture_output=True, text=True, timeout=30, check=False
            )
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(cause, result.stderr)

    def start_nginx(self):
        """With the manual's own configuration. Returns its certificate."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=relay"
        )
        names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        manual = (Path(__file__).parents[3] / "docs/relay.md").read_text()
        server = manual.split("```nginx")[1].split("```")[0]
        server = server.replace("listen 443", f"listen 127.0.0.1:{port}")
        server = server.replace("7501", str(self.ports["websocket"])).replace(
            "/etc/ssl/relay", str(folder)
        )
        scratch = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}"
            f"http {{ access_log off; {scratch} {server} }}"
        )
        self.addCleanup(
            self.stop, subprocess.Popen(["nginx", "-p", folder, "-e", "log", "-c", "nginx.conf"])
        )
        self.assertTrue(eventually((folder / "pid").exists))
        self.url = f"wss://127.0.0.1:{port}/relay"
        return folder / "cert.pem"

    @unittest.skipUnless(REQUIRED or shutil.which("nginx"), "nginx is missing")
    def test_behind_nginx_each_client_has_its_own_limit(self):
        self.start("--trusted-proxy", "127.0.0.1", "--rooms-per-ip", "1")
        self.assertRaises(REFUSED, self.connect)  # As a proxy that names no client.
        trust = ssl.create_default_context(cafile=self.start_nginx())
        port = int(self.url.split(":")[2].split("/")[0])

        def page_at(ip, claim):
            plain = socket.create_connection(("127.0.0.1", port), 30, (ip, 0))
            secure = trust.wrap_socket(plain, server_hostname="127.0.0.1")
            return self.page(socket=secure, header=[f"X-Forwarded-For: {claim}"])

        self.assertEqual(page_at("127.0.0.2", "192.0.2.1").enter(CREATE, 1), (WELCOME, 1))
        self.assertEqual(page_at("127.0.0.2", "192.0.2.2").enter(CREATE, 2), (REFUSAL, 6))
        self.assertEqual(page_at("127.0.0.3", "192.0.2.1").enter(CREATE, 3), (WELCOME, 1))


unittest.main()
