using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A named value, or array of values, within a saved state.</summary>
    public readonly struct StateField
    {
        internal StateField(string name, int offset, int size, FieldKind kind, int count) =>
            (Name, Offset, Size, Kind, Count) = (name, offset, size, kind, count);

        /// <summary>The whole path, as in "Fighters[1].Velocity.X".</summary>
        public string Name { get; }

        /// <summary>Bytes from the start of the state. From a file, it may not fit.</summary>
        public int Offset { get; }

        /// <summary>Bytes in one value.</summary>
        public int Size { get; }

        /// <summary>How to read one value.</summary>
        public FieldKind Kind { get; }

        /// <summary>Values in a row.</summary>
        public int Count { get; }
    }

    /// <summary>The names of a state's fields, for desync reports. What has no name is reported as bytes.</summary>
    public sealed unsafe class StateDescription
    {
        private readonly List<StateField> fields = new List<StateField>();

        /// <summary>The fields, in the order in which they were added.</summary>
        public IReadOnlyList<StateField> Fields => fields;

        /// <summary>The byte order of the state's values (default: this machine's).</summary>
        public bool BigEndian { get; set; } = !System.BitConverter.IsLittleEndian;

        /// <summary>
        /// Names every field of a <typeparamref name="T"/> that was copied to <paramref name="offset"/>.
        /// </summary>
        /// <param name="name">Comes before each field's name. An empty one suits a whole state.</param>
        /// <param name="offset">Bytes from the start of the state.</param>
        public void Add<T>(string name, int offset) where T : unmanaged
        {
            foreach (var field in PlainLayout<T>.Require())
            {
                bool needsDot = !string.IsNullOrEmpty(name) && field.Name.Length > 0 && field.Name[0] != '[';
                string path = name + (needsDot ? "." : "") + field.Name;
                Add(path.Length > 0 ? path : "State", offset + field.Offset, field.Size, field.Kind, field.Count);
            }
        }

        /// <summary>Names <paramref name="count"/> values of <paramref name="size"/> bytes each.</summary>
        public void Add(string name, int offset, int size, FieldKind kind, int count = 1) => fields.Add(new StateField(
            Values.NotNull(name, nameof(name)), (int)Values.Size(offset, nameof(offset)),
                (int)Values.Size(size, nameof(size)), kind,
            (int)Values.Size(count, nameof(count))));

        internal static StateDescription Read(rollback_description* source)
        {
            using var call = Call.Begin();
            var description = new StateDescription();
            var raw = rollback_field.Empty;
            while (call.Check(Native.rollback_description_get_field(source, (uint)description.fields.Count, &raw)))
            {
                description.fields.Add(new StateField(Values.Text(raw.name), (int)raw.offset, (int)raw.size,
                    (FieldKind)raw.kind, (int)raw.count));
                description.BigEndian = raw.big_endian != 0;
            }
            return description;
        }

        internal void CopyTo(rollback_description* target)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            call.Check(Native.rollback_description_set_big_endian(target, BigEndian ? 1 : 0));
            foreach (var field in fields)
            {
                call.Check(Native.rollback_description_add(target, arguments.Text(field.Name, nameof(field.Name)),
                    (uint)field.Offset,
                    (uint)field.Size, (int)field.Kind, (uint)field.Count));
            }
        }
    }
}
