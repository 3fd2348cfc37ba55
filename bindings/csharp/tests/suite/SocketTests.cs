using System;
using System.Collections.Generic;
using System.Net;
using System.Threading;

namespace Rollback.Tests
{
    internal static class SocketTests
    {
        private static readonly Address Loopback = Address.Parse("127.0.0.1:0");

        public static void AddressesConvertBothWays()
        {
            foreach (string text in new[] { "192.0.2.1:7000", "[2001:db8::1]:1" })
            {
                var address = Address.Parse(text);
                var again = new Address(address.ToEndPoint()!);
                Expect.True(again == address && again.GetHashCode() == address.GetHashCode() &&
                    again.ToString() == text);
            }
            Expect.True(Address.Parse("id:42") == new Address(42) && new Address(42) != new Address(43) &&
                new Address(42).ToEndPoint() == null);
            Expect.Equal(new Address(new IPEndPoint(IPAddress.Loopback, 5)), Address.Resolve("127.0.0.1:5"));
        }

        public static void KeysConvertAndKeepTheirSecret()
        {
            var identity = Identity.Generate();
            Expect.Equal(identity.PublicKey, Identity.Parse(identity.ExportSecret()).ToString());
            Expect.Equal(identity.PublicKey, PublicKey.FromBytes(PublicKey.ToBytes(identity.PublicKey)));
            Expect.True(PairKey.Generate() != PairKey.Generate());
            Expect.Throws<RollbackException>(() => PairKey.FromBytes(new byte[3]), "32");
        }

        public static void AStackBuiltByHandCarriesAMatchAndMessages()
        {
            using var world = new World(loss: 0);
            Identity[] identities = { Identity.Generate(), Identity.Generate() };
            var channels = new ChannelSocket[2];
            var links = new ImpairedSocket[2];
            for (int slot = 0; slot < 2; slot++)
            {
                var peer = World.AddressOf(1 - slot);
                links[slot] = world.Own(new ImpairedSocket(world.Socket(World.AddressOf(slot)), clock: world.Clock));
                links[slot].SetConditions(new LinkConditions { Loss = 0.1 });
                var envelope =
                    world.Own(new EnvelopeSocket(new EnvelopeConfig
                    {
                        LocalId = World.AddressOf(slot).Id,
                        Clock = world.Clock
                    }, links[slot]));
                envelope.AddPeer(peer.Id, identities[slot].DerivePairKey(identities[1 - slot].PublicKey),
                    slot == 0 ? peer : (Address?)null);
                var settings = new ChannelConfig { Clock = world.Clock };
                settings.SetMaxMessageSize(2, 50000);
                channels[slot] = world.Own(new ChannelSocket(envelope, settings));
                channels[slot].AddPeer(peer);
                world.AddPlayer(slot, socket: channels[slot]);
            }
            var large = new byte[channels[0].GetMaxMessageSize(2)];
            new Random(1).NextBytes(large);
            int accepted = 0;
            while (channels[0].TrySend(World.AddressOf(1), 2, large))
                Expect.True(++accepted < 100);
            ChannelMessage message = default;
            world.RunUntil(() => channels[1].TryReceive(out message));
            world.Finish(world.Machines[0].Session.CurrentFrame + 100);
            Expect.True(links[0].Stats.Lost > 0 && channels[0].GetPeerStats(World.AddressOf(1)).Connected);
            Expect.True(channels[0].RecommendInputDelay(world.Config(), new[] { World.AddressOf(1) }) != null);
            world.Dispose();
            Expect.True(message.From == World.AddressOf(0) && message.Channel == 2 &&
                message.Bytes.Span.SequenceEqual(large));
        }

        public static void TheCheckPassesAGoodWrapperAndNamesABadOnesRule()
        {
            static void Check(Func<NonBlockingSocket, MaskingSocket> wrap, List<string> rules)
            {
                using var world = new World(loss: 0);
                var probe = world.Own(new SocketProbe(world.Socket(new Address(1))));
                var config = new SocketCheckConfig
                {
                    Probe = probe,
                    OnRule = rules.Add,
                    Flood = 64,
                    Wait = () => world.Network.Advance(World.FrameTime)
                };
                SocketCheck.Run(world.Own(wrap(probe)), world.Own(wrap(world.Socket(new Address(2)))), new Address(2),
                    config);
            }
            var rules = new List<string>();
            Check(inner => new MaskingSocket(inner), rules);
            Expect.True(rules.Count > 3);
            Expect.Fails(ErrorCode.BrokenSocket, () => Check(inner => new OpinionatedSocket(inner), rules), "forwards");
        }

        public static void ACustomSocketReportsThroughWrappers()
        {
            using var world = new World();
            var outer = world.Own(new ImpairedSocket(world.Own(new OpinionatedSocket(world.Socket(new Address(1))))));
            var stats = outer.GetTransportStats(new Address(2));
            Expect.True(stats.RoundTrip == TimeSpan.FromMilliseconds(7) && stats.Loss == null &&
                stats.QueuedBytes == 3);
            Expect.Contains(outer.GetSendFailure(new Address(2)), "the cable is out");
        }

        public static void UdpAndTcpCarryDatagramsOnLoopback()
        {
            using var udpServer = new UdpSocket(Loopback, maxPeers: 4);
            using var udp = new UdpSocket(Loopback);
            Expect.Equal(udp.LocalAddress, Send(udp, udpServer, udpServer.LocalAddress));
            Expect.True(udp.Stats.Sent > 0 && udp.NativeHandle > 2);
            Expect.Fails(ErrorCode.AddressInUse, () => _ = new UdpSocket(udp.LocalAddress));

            using var listener = StreamSocket.Listen(Loopback);
            using var tcp = new StreamSocket();
            var server = listener.LocalAddress!.Value;
            tcp.Connect(server);
            Expect.Equal<Address?>(Send(tcp, listener, server), listener.NextAccepted());
            tcp.Close(server);
            Expect.True(tcp.GetStatus(server).LastClose == CloseReason.ClosedHere &&
                StreamSocket.Explain(CloseReason.ClosedHere).Length > 0);
        }

        public static void IceConnectsOrSaysThatTheLibraryLacksIt()
        {
            IceSocket Create(ulong id) => new IceSocket(new IceConfig { LocalId = id, LocalAddresses = { Loopback } });
            try
            {
                Create(1).Dispose();
            }
            catch (RollbackException lack)
            {
                Expect.Contains(lack.Message, "ROLLBACK_C_TRANSPORTS");
                return;
            }
            using IceSocket first = Create(1), second = Create(2);
            first.AddPeer(2);
            second.AddPeer(1);
            Await(() =>
            {
                first.Poll();
                second.Poll();
                return first.GetStatus(2).State != IceState.Gathering &&
                    second.GetStatus(1).State != IceState.Gathering;
            });
            first.SetRemoteDescription(2, second.GetLocalDescription(1));
            second.SetRemoteDescription(1, first.GetLocalDescription(2));
            Expect.Equal(new Address(1), Send(first, second, new Address(2)));
        }

        public static void TheDecoderCutsAStreamAnywhere()
        {
            byte[] stream = { 2, 0, 0, 0, 7, 8, 1, 0, 0, 0, 9, 5 };
            for (int cut = 0; cut <= stream.Length; cut++)
            {
                using var decoder = new StreamDecoder(16);
                string found = "";
                void Take(Address source, ReadOnlySpan<byte> datagram) =>
                    found += string.Concat(datagram.ToArray()) + ";";
                decoder.Decode(default, stream.AsSpan(0, cut), Take);
                decoder.Decode(default, stream.AsSpan(cut), Take);
                Expect.Equal("78;9;", found);
                Expect.Fails(ErrorCode.BadStream, decoder.Finish);
            }
        }

        private static Address Send(NonBlockingSocket from, NonBlockingSocket to, Address address)
        {
            Address? sender = null;
            Await(() =>
            {
                from.SendTo(address, new byte[] { 42 });
                from.Flush();
                from.Poll();
                to.Receive(16, (source, datagram) => sender = datagram.At(0) == 42 ? source : sender);
                return sender != null;
            });
            return sender!.Value;
        }

        private static void Await(Func<bool> done)
        {
            for (int attempt = 0; !done(); attempt++)
            {
                Expect.True(attempt < 5000, "It never happened.");
                Thread.Sleep(2);
            }
        }

        private sealed class OpinionatedSocket : MaskingSocket
        {
            public OpinionatedSocket(NonBlockingSocket inner) : base(inner)
            {
            }

            protected override void OnFlush()
            {
            }

            protected override string? OnGetSendFailure(Address destination) => "the cable is out";

            protected override TransportStats OnGetStats(Address destination) =>
                new TransportStats(TimeSpan.FromMilliseconds(7), null, 3);
        }
    }
}
