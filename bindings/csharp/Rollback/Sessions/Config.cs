using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Edits <paramref name="guess"/>, which starts as the player's newest real input, <paramref name="age"/> frames
    /// old.
    /// </summary>
    public delegate void InputPredictor(int player, int age, Span<byte> guess);

    /// <summary>Folds a local input that no frame took into the <paramref name="later"/> one.</summary>
    public delegate void InputMerger(int player, ReadOnlySpan<byte> earlier, Span<byte> later);

    public sealed unsafe partial class Config
    {
        /// <summary>Names the game's build, in up to 256 bytes of UTF-8. Shared.</summary>
        public string? ContentId { get; set; }

        /// <summary>The <see cref="InputSize"/> bytes for no buttons (default: zeros). Shared.</summary>
        public ReadOnlyMemory<byte> NeutralInput { get; set; }

        /// <summary>The session's source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }

        /// <summary>A region that the session rolls back by itself. The game saves and loads only the rest.</summary>
        public TrackedMemory? Memory { get; set; }

        /// <summary>Compresses the states for machines that set it too, if the native library has zstd.</summary>
        public bool CompressStates { get; set; }

        /// <summary>Guesses a remote input that has not arrived (default: the player holds the last one).</summary>
        public InputPredictor? Predict { get; set; }

        /// <summary>Keeps a press that was set while the session waited (default: the later input wins).</summary>
        public InputMerger? Merge { get; set; }

        /// <summary><paramref name="rules"/> must live as long as what is made from the result.</summary>
        internal rollback_config* ToNative(Arguments arguments, out InputRules? rules)
        {
            if (!NeutralInput.IsEmpty && NeutralInput.Length != InputSize)
                throw new ArgumentException(
                    $"Config.NeutralInput has {NeutralInput.Length} bytes, but InputSize is {InputSize}.");
            var raw = Raw;
            raw.content_id = arguments.OptionalText(ContentId, nameof(ContentId));
            raw.neutral_input = arguments.Array(NeutralInput.Span);
            raw.clock = arguments.Handle<rollback_clock>(Clock);
            raw.memory = arguments.Handle<rollback_memory>(Memory);
            raw.zstd = CompressStates ? Native.rollback_get_zstd() : null;
            rules = Predict != null || Merge != null ? new InputRules(Predict, Merge, ref raw) : null;
            return arguments.Copy(raw);
        }
    }

    /// <summary>Presents <see cref="Config.Predict"/> and <see cref="Config.Merge"/> to the native library.</summary>
    internal sealed unsafe class InputRules : CallbackTarget
    {
        private static readonly IntPtr PredictPointer = Callbacks.Pointer<rollback_config_predict_fn>(OnPredict);
        private static readonly IntPtr MergePointer = Callbacks.Pointer<rollback_config_merge_fn>(OnMerge);

        private readonly InputPredictor? predict;
        private readonly InputMerger? merge;

        public InputRules(InputPredictor? predict, InputMerger? merge, ref rollback_config config)
        {
            this.predict = predict;
            this.merge = merge;
            config.user = User;
            config.predict = predict != null ? PredictPointer : IntPtr.Zero;
            config.merge = merge != null ? MergePointer : IntPtr.Zero;
        }

        [MonoPInvokeCallback(typeof(rollback_config_predict_fn))]
        private static void OnPredict(void* user, int player, int age, void* guess, uint size)
        {
            try
            {
                Callbacks.Target<InputRules>(user).predict!(player, age, new Span<byte>(guess, (int)size));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_config_merge_fn))]
        private static void OnMerge(void* user, int player, void* earlier, void* later, uint size)
        {
            try
            {
                Callbacks.Target<InputRules>(user).merge!(player, Values.Bytes(earlier, size),
                    new Span<byte>(later, (int)size));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }
    }
}
