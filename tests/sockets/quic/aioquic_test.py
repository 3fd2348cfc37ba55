"""QuicSocket against aioquic, an independent QUIC. Usage: aioquic_test.py QUIC_ECHO"""

# The linter's Python need not have aioquic.
# mypy: disable-error-code="import-not-found"

import hashlib
import select
import socket
import ssl
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any
from unittest import mock

try:
    from aioquic.buffer import Buffer
    from aioquic.quic import events
    from aioquic.quic.configuration import QuicConfiguration
    from aioquic.quic.connection import QuicConnection
    from aioquic.quic.packet import pull_quic_header
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec, rsa
except ImportError as missing:
    print(f"This test needs aioquic: {missing}")
    sys.exit(77)

PEM = serialization.Encoding.PEM
PATIENCE = 30  # Seconds. Only a failure waits this long.


def fingerprint_of(certificate: x509.Certificate) -> str:
    der = certificate.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(der).hexdigest()


class Party:
    """A key and its certificate. Without an issuer, it is its own authority."""

    def __init__(
        self,
        name: str,
        issuer: "Party | None" = None,
        *,
        days_left: int = 1,
        only_server: bool = False,
        padding: int = 0,
        key: rsa.RSAPrivateKey | None = None,
    ) -> None:
        self.key: Any = key or ec.generate_private_key(ec.SECP256R1())
        self.subject: Any = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        signer = issuer or self
        now = datetime.now(UTC)
        builder = (
            x509.CertificateBuilder()
            .subject_name(self.subject)
            .issuer_name(signer.subject)
            .public_key(self.key.public_key())
            .serial_number(1)
            .not_valid_before(now - timedelta(days=9))
            .not_valid_after(now + timedelta(days=days_left))
            .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), True)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
        )
        if padding:
            filler = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.999"), bytes(padding))
            builder = builder.add_extension(filler, False)
        if only_server:
            purpose = x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH])
            builder = builder.add_extension(purpose, False)
        self.certificate: Any = builder.sign(signer.key, hashes.SHA256())
        self.fingerprint = fingerprint_of(self.certificate)
        self.pem: str = self.certificate.public_bytes(PEM).decode()
        self.key_pem: str = self.key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()


AUTHORITY = Party("authority.test")
OURS = Party("ours.game.test", AUTHORITY)
THEIRS = Party("theirs.game.test", AUTHORITY)


class Meeting:
    """One quic_echo process, and an aioquic connection that calls it or answers it."""

    def __init__(
        self,
        test: unittest.TestCase,
        aioquic_calls: bool,
        *,
        ours: Party | None = OURS,
        theirs: Party | None = THEIRS,
        pin: str = "",
        datagram_frame: int | None = 65536,
        protocol: str = "rollback",
    ) -> None:
        self.test = test
        self.udp = self.new_socket()
        self.configuration = QuicConfiguration(
            is_client=aioquic_calls,
            alpn_protocols=[protocol],
            max_datagram_frame_size=datagram_frame,
            max_datagram_size=1350,  # Of its packets, so that they hold our largest datagram.
            certificate=theirs.certificate if theirs else None,
            private_key=theirs.key if theirs else None,
            server_name="ours.game.test",
            cadata=AUTHORITY.pem.encode(),
            verify_mode=ssl.CERT_REQUIRED if ours and aioquic_calls else ssl.CERT_NONE,
        )
        self.process = subprocess.Popen(
            [
                sys.argv[1],
                *([ours.pem, ours.key_pem] if ours else ["", ""]),
                AUTHORITY.pem,
                *([pin, ""] if pin else ["", "Theirs.game.test"]),
                "" if aioquic_calls else self.address(),
            ],
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        test.addCleanup(self.process.communicate)
        test.addCleanup(self.process.kill)
        assert self.process.stdout
        self.output = self.process.stdout
        port, self.fingerprint = self.read_line().split()
        self.echo = ("127.0.0.1", int(port))
        self.states: list[str] = []
        self.datagrams: list[bytes] = []
        self.end: Any = None
        self.quic: Any = None
        if aioquic_calls:
            self.quic = QuicConnection(configuration=self.configuration)
            self.quic.connect(self.echo, time.monotonic())

    def new_socket(self) -> socket.socket:
        udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.test.addCleanup(udp.close)
        udp.bind(("127.0.0.1", 0))
        return udp

    def address(self) -> str:
        return f"127.0.0.1:{self.udp.getsockname()[1]}"

    def read_line(self) -> str:
        line = self.output.readline().decode().strip()
        self.test.assertTrue(line, "quic_echo has ended")
        return line

    def take_packet(self) -> None:
        packet = self.udp.recv(65536)
        if self.quic is None:
            header = pull_quic_header(Buffer(data=packet), host_cid_length=8)
            self.quic = QuicConnection(
                configuration=self.configuration,
                original_destination_connection_id=header.destination_cid,
            )
        self.quic.receive_datagram(packet, self.echo, time.monotonic())

    def run_aioquic(self) -> None:
        timer = self.quic.get_timer()
        if timer is not None and timer <= time.monotonic():
            self.quic.handle_timer(time.monotonic())
        for packet, _ in self.quic.datagrams_to_send(time.monotonic()):
            self.udp.sendto(packet, self.echo)
        while event := self.quic.next_event():
            if isinstance(event, events.DatagramFrameReceived):
                self.datagrams.append(event.data)
            elif isinstance(event, events.ConnectionTerminated):
                self.end = event

    def run_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            self.test.assertLess(time.monotonic(), deadline, (self.states, self.end))
            if self.quic is not None:
                self.run_aioquic()
            ready = select.select([self.udp.fileno(), self.output.fileno()], [], [], 0.005)[0]
            if self.udp.fileno() in ready:
                self.take_packet()
            if self.output.fileno() in ready:
                self.states.append(self.read_line())

    def expect(self, words: str) -> str:
        self.run_until(lambda: any(words in state for state in self.states))
        return next(state for state in self.states if words in state)

    def expect_refusal(self, words: str) -> str:
        state = self.expect(words)
        self.test.assertFalse([s for s in self.states if s.startswith("connected")])
        return state

    def echoes(self, *datagrams: bytes) -> None:
        """Datagrams may be dropped, so it repeats those that have not come back."""
        self.datagrams.clear()
        next_try = 0.0

        def all_are_back() -> bool:
            nonlocal next_try
            missing = [datagram for datagram in datagrams if datagram not in self.datagrams]
            if time.monotonic() >= next_try:
                next_try = time.monotonic() + 0.3
                for datagram in missing:
                    self.quic.send_datagram_frame(datagram)
            return not missing

        self.run_until(all_are_back)


class Interoperation(unittest.TestCase):
    def test_datagrams_travel_both_ways_with_each_kind_of_key(self) -> None:
        with_rsa = Party("ours.game.test", AUTHORITY, key=rsa.generate_private_key(65537, 2048))
        for calls in (True, False):
            for ours, pin in ((OURS, ""), (with_rsa, ""), (None, THEIRS.fingerprint)):
                with self.subTest(aioquic_calls=calls, pin=pin):
                    meeting = Meeting(self, calls, ours=ours, pin=pin)
                    meeting.expect("for 1168 bytes")
                    meeting.echoes(b"x", b"y" * 1168)
                    if calls:
                        shown = meeting.quic.tls._peer_certificate
                        self.assertEqual(fingerprint_of(shown), meeting.fingerprint)

    def test_many_datagrams_in_one_packet_outlast_a_small_budget(self) -> None:
        meeting = Meeting(self, True)
        meeting.expect("connected at")
        sent = [bytes([number]) for number in range(20)]
        for datagram in sent:
            meeting.quic.send_datagram_frame(datagram)
        meeting.run_until(lambda: meeting.datagrams == sent)

    def test_one_packet_cannot_use_up_a_whole_receive(self) -> None:
        meeting = Meeting(self, True)
        meeting.expect("connected at")
        sent = [number.to_bytes(2, "big") for number in range(250)]
        for datagram in sent:
            meeting.quic.send_datagram_frame(datagram)
        meeting.echoes(b"end")
        self.assertEqual([d for d in meeting.datagrams if d != b"end"], sent[:65])

    def test_a_new_address_id_and_key_are_followed(self) -> None:
        meeting = Meeting(self, True)
        meeting.expect("connected at")
        meeting.echoes(b"before")
        meeting.udp = meeting.new_socket()
        meeting.quic.change_connection_id()
        meeting.echoes(b"moved")
        meeting.expect(f"connected at {meeting.address()} ")
        meeting.quic.request_key_update()
        meeting.echoes(b"with the next key")

    def test_the_size_follows_the_peers_limit(self) -> None:
        meeting = Meeting(self, False, datagram_frame=300)
        meeting.expect("for 297 bytes")
        meeting.echoes(b"z" * 297)

    def test_a_peer_without_datagrams_is_refused_and_told_why(self) -> None:
        for calls in (True, False):
            with self.subTest(aioquic_calls=calls):
                meeting = Meeting(self, calls, datagram_frame=None)
                state = meeting.expect_refusal("does not support QUIC datagrams")
                self.assertTrue(calls or state.startswith("other_version"))
                meeting.run_until(lambda: meeting.end is not None)  # noqa: B023
                self.assertIn("RFC 9221", meeting.end.reason_phrase)

    def test_another_application_protocol_is_refused(self) -> None:
        Meeting(self, True, protocol="h3").expect_refusal("ALPN")

    def test_a_caller_without_a_certificate_is_refused(self) -> None:
        Meeting(self, True, theirs=None).expect_refusal("showed no certificate")

    def test_a_copied_certificate_is_useless_without_its_key(self) -> None:
        thief = Party("thief.game.test")
        thief.certificate = THEIRS.certificate
        for calls in (True, False):
            with self.subTest(aioquic_calls=calls):
                meeting = Meeting(self, calls, theirs=thief, pin=THEIRS.fingerprint)
                meeting.expect_refusal("does not hold its key")

    def test_a_wrong_key_or_certificate_is_refused(self) -> None:
        name = "theirs.game.test"
        other = Party("other.game.test", AUTHORITY)
        for calls in (True, False):
            misnamed = "no peer was added" if calls else f"does not have the name {name}"
            for theirs, pin, words in (
                (THEIRS, other.fingerprint, THEIRS.fingerprint),
                (Party(name), "", "none of QuicConfig::authorities"),
                (Party(name, AUTHORITY, days_left=-1), "", "expired"),
                (other, "", misnamed),
                (Party("*.game.test", AUTHORITY), "", misnamed),
                (OURS, "", "our own key"),
            ):
                with self.subTest(aioquic_calls=calls, words=words):
                    state = Meeting(self, calls, theirs=theirs, pin=pin).expect_refusal(words)
                    self.assertTrue(calls or state.startswith("invalid_key"))
        server = Party(name, AUTHORITY, only_server=True)
        Meeting(self, True, theirs=server).expect_refusal("not for a TLS client")

    def test_an_endless_handshake_is_cut_off(self) -> None:
        bloated = Party("theirs.game.test", AUTHORITY, padding=40_000)
        # Older versions of aioquic could not send this much.
        with mock.patch("aioquic.quic.connection.CRYPTO_BUFFER_SIZE", 65536, create=True):
            Meeting(self, True, theirs=bloated).expect_refusal("larger than 32768 bytes")

    def test_a_reason_for_closing_is_shown_safely(self) -> None:
        meeting = Meeting(self, False)
        meeting.expect("connected at")
        meeting.echoes(b"x")
        meeting.quic.close(error_code=7, reason_phrase="bye\x1b[2J")
        meeting.expect(r'application error 7 "bye\x1b[2J"')


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
