using System;
using System.Runtime.InteropServices;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Presents a <see cref="Rollback.Game"/> to the native library.</summary>
    internal sealed unsafe class GameBridge : CallbackTarget
    {
        private static readonly IntPtr FailureText = Marshal.StringToHGlobalAnsi("the game threw an exception");

        private static readonly rollback_game Functions = new rollback_game
        {
            struct_size = (uint)sizeof(rollback_game),
            save = Callbacks.Pointer<rollback_game_save_fn>(OnSave),
            load = Callbacks.Pointer<rollback_game_load_fn>(OnLoad),
            advance = Callbacks.Pointer<rollback_game_advance_fn>(OnAdvance),
            checksum = Callbacks.Pointer<rollback_game_checksum_fn>(OnChecksum),
            is_valid = Callbacks.Pointer<rollback_game_is_valid_fn>(OnIsValid),
            describe = Callbacks.Pointer<rollback_game_describe_fn>(OnDescribe),
            get_failure = Callbacks.Pointer<rollback_game_get_failure_fn>(OnGetFailure),
            is_valid_memory = Callbacks.Pointer<rollback_game_is_valid_memory_fn>(OnIsValidMemory),
            describe_memory = Callbacks.Pointer<rollback_game_describe_memory_fn>(OnDescribeMemory),
        };

        private Game game = null!;

        // The last save or load did not happen.
        private bool failed;

        /// <summary>
        /// What left a frame half done. From then on the game is not run and every save fails, so no checksum of the
        /// broken state leaves this machine.
        /// </summary>
        public Exception? Broken { get; private set; }

        public rollback_game Present(Game next)
        {
            game = Values.NotNull(next, nameof(game));
            var raw = Functions;
            raw.user = User;
            return raw;
        }

        private static GameBridge From(void* user) => Callbacks.Target<GameBridge>(user);

        [MonoPInvokeCallback(typeof(rollback_game_save_fn))]
        private static uint OnSave(void* user, void* buffer, uint capacity)
        {
            var bridge = From(user);
            bridge.failed = true;
            try
            {
                if (bridge.Broken != null)
                    return 0;
                int size = bridge.game.Save(new Span<byte>(buffer, (int)capacity));
                if (size < 0)
                    throw new InvalidOperationException($"Game.Save returned {size}, which is no size.");
                bridge.failed = false;
                return (uint)size;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_game_load_fn))]
        private static void OnLoad(void* user, void* state, uint size)
        {
            var bridge = From(user);
            bridge.failed = true;
            try
            {
                if (bridge.Broken != null)
                    return;
                bridge.game.Load(Values.Bytes(state, size));
                bridge.failed = false;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_game_get_failure_fn))]
        private static byte* OnGetFailure(void* user) => From(user).failed ? (byte*)FailureText : null;

        [MonoPInvokeCallback(typeof(rollback_game_advance_fn))]
        private static void OnAdvance(void* user, rollback_step* step)
        {
            var bridge = From(user);
            try
            {
                if (bridge.Broken == null)
                    bridge.game.Advance(new FrameStep(step));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(bridge.Broken = exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_game_checksum_fn))]
        private static void OnChecksum(void* user, void* state, uint size, rollback_checksum* checksum)
        {
            var bridge = From(user);
            try
            {
                *checksum = bridge.game.ComputeChecksum(Values.Bytes(state, size)).Raw;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(bridge.Broken = exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_game_is_valid_fn))]
        private static int OnIsValid(void* user, void* state, uint size) =>
            From(user).Judge(Values.Bytes(state, size), false);

        [MonoPInvokeCallback(typeof(rollback_game_is_valid_memory_fn))]
        private static int OnIsValidMemory(void* user, void* memory, uint size) =>
            From(user).Judge(Values.Bytes(memory, size), true);

        [MonoPInvokeCallback(typeof(rollback_game_describe_fn))]
        private static void OnDescribe(void* user, void* state, uint size, rollback_description* description) =>
            From(user).Describe(Values.Bytes(state, size), description, false);

        [MonoPInvokeCallback(typeof(rollback_game_describe_memory_fn))]
        private static void OnDescribeMemory(void* user, void* memory, uint size, rollback_description* description) =>
            From(user).Describe(Values.Bytes(memory, size), description, true);

        private int Judge(ReadOnlySpan<byte> bytes, bool isMemory)
        {
            try
            {
                return (isMemory ? game.IsValidMemory(bytes) : game.IsValid(bytes)) ? 1 : 0;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return 0;
            }
        }

        private void Describe(ReadOnlySpan<byte> bytes, rollback_description* target, bool isMemory)
        {
            try
            {
                var description = new StateDescription();
                if (isMemory)
                    game.DescribeMemory(bytes, description);
                else
                    game.Describe(bytes, description);
                description.CopyTo(target);
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }
    }
}
