using System;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class SocketCheckConfig
    {
        /// <summary>If the first socket is a wrapper, the probe below it.</summary>
        public SocketProbe? Probe { get; set; }

        /// <summary>
        /// Lets about a millisecond pass (default: sleeps). It must not receive from, or poll, the two sockets.
        /// </summary>
        public Action? Wait { get; set; }

        /// <summary>Is told each rule's name as it begins.</summary>
        public Action<string>? OnRule { get; set; }
    }

    /// <summary>
    /// Goes between a wrapper and the socket below it, so that <see cref="SocketCheck"/> sees what is forwarded.
    /// </summary>
    public sealed unsafe class SocketProbe : NonBlockingSocket
    {
        /// <summary>Wraps <paramref name="inner"/>.</summary>
        public SocketProbe(NonBlockingSocket inner) : base(Values.NotNull(inner, nameof(inner)))
        {
            using var call = inner.Run();
            using var arguments = new Arguments();
            rollback_socket* made;
            int result = Native.rollback_probe_create(arguments.Handle<rollback_socket>(inner), &made);
            Adopt(made, arguments, call, result);
        }
    }

    /// <summary>Tests a <see cref="CustomSocket"/>.</summary>
    public static unsafe class SocketCheck
    {
        private static readonly IntPtr Wait = Callbacks.Pointer<rollback_socket_check_config_wait_fn>(OnWait);
        private static readonly IntPtr Rule = Callbacks.Pointer<rollback_socket_check_config_on_rule_fn>(OnRule);

        /// <summary>Checks that two sockets of one kind keep the rules. Nobody else may send to either.</summary>
        /// <exception cref="RollbackException">
        /// <see cref="ErrorCode.BrokenSocket"/>. The message starts with the rule's name.
        /// </exception>
        public static void Run(NonBlockingSocket a, NonBlockingSocket b, Address addressOfB,
            SocketCheckConfig? config = null)
        {
            // The two may stand on one network, which the waits must be able to run.
            using var call = Values.NotNull(a, nameof(a)).Enter();
            using var other = Values.NotNull(b, nameof(b)).Enter();
            using var arguments = new Arguments();
            config ??= new SocketCheckConfig();
            var hooks = new Hooks(config);
            var raw = config.Raw;
            raw.probe = arguments.Handle<rollback_socket>(config.Probe);
            raw.user = hooks.User;
            raw.wait = config.Wait != null ? Wait : IntPtr.Zero;
            raw.on_rule = config.OnRule != null ? Rule : IntPtr.Zero;
            call.Check(Native.rollback_socket_check(call, other, &addressOfB.Raw, &raw));
            GC.KeepAlive(hooks);
        }

        [MonoPInvokeCallback(typeof(rollback_socket_check_config_wait_fn))]
        private static void OnWait(void* user)
        {
            try
            {
                Callbacks.Target<Hooks>(user).Config.Wait?.Invoke();
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_socket_check_config_on_rule_fn))]
        private static void OnRule(void* user, byte* rule)
        {
            try
            {
                Callbacks.Target<Hooks>(user).Config.OnRule?.Invoke(Values.Text(rule));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        private sealed class Hooks : CallbackTarget
        {
            public readonly SocketCheckConfig Config;

            public Hooks(SocketCheckConfig config) => Config = config;
        }
    }
}
