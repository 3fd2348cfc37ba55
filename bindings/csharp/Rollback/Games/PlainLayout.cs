using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Rollback
{
    internal static unsafe class PlainLayout<T> where T : unmanaged
    {
        private static List<StateField>? fields;

        /// <summary>Throws unless every byte of the type belongs to a field.</summary>
        public static List<StateField> Require() => fields ??= PlainLayout.Of(typeof(T), sizeof(T));
    }

    /// <summary>
    /// Finds a struct's fields by reflection alone, which IL2CPP allows. Marshal.OffsetOf would give the marshalled
    /// layout, in which a bool has four bytes. Without padding, each field simply begins where the last one ended.
    /// </summary>
    internal static class PlainLayout
    {
        public static List<StateField> Of(Type type, int size)
        {
            var fields = new List<StateField>();
            int end = Add(fields, type, "", 0, 1);
            int covered = 0;
            foreach (var field in fields.OrderBy(field => field.Offset))
            {
                if (field.Offset > covered)
                    throw Padded(type, $"before {field.Name}");
                covered = Math.Max(covered, field.Offset + (field.Size * field.Count));
            }
            if (end == size)
                return fields;
            string? misaligned = fields.Find(field => field.Offset % field.Size != 0).Name;
            throw Padded(type, misaligned != null ? $"before {misaligned}" : "at the end of a struct");
        }

        /// <summary>Adds <paramref name="count"/> values in a row, and returns where they end.</summary>
        private static int Add(List<StateField> fields, Type type, string name, int offset, int count)
        {
            if (Scalar(type) is var (size, kind))
            {
                fields.Add(new StateField(name, offset, size, kind, count));
                return offset + (size * count);
            }
            if (type.IsAutoLayout)
                throw new ArgumentException(
                    $"Each runtime orders the fields of {type.Name} as it likes. Use a struct of your own.");
            for (int index = 0; index < count; index++)
                offset = AddMembers(fields, type, count == 1 ? name : $"{name}[{index}]", offset);
            return offset;
        }

        private static int AddMembers(List<StateField> fields, Type type, string name, int start)
        {
            var members = type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            if (InlineArrayLength(type) is int length)
                return Add(fields, members[0].FieldType, name, start, length);
            int end = start;
            foreach (var member in members.OrderBy(member => member.MetadataToken))
            {
                // The field behind the property X is called <X>k__BackingField.
                string path = (name.Length == 0 ? "" : name + ".") + member.Name.TrimStart('<').Split('>')[0];
                int offset = type.IsExplicitLayout
                    ? start + member.GetCustomAttribute<FieldOffsetAttribute>()!.Value : end;
                var buffer = member.GetCustomAttribute<FixedBufferAttribute>();
                end = Math.Max(end,
                    Add(fields, buffer?.ElementType ?? member.FieldType, path, offset, buffer?.Length ?? 1));
            }
            return end;
        }

        // The attribute is newer than netstandard2.1.
        private static int? InlineArrayLength(Type type) => (int?)type.GetCustomAttributesData()
            .FirstOrDefault(data =>
                data.AttributeType.FullName == "System.Runtime.CompilerServices.InlineArrayAttribute")
            ?.ConstructorArguments[0].Value;

        private static (int Size, FieldKind Kind)? Scalar(Type type)
        {
            if (type.IsPointer || type == typeof(IntPtr) || type == typeof(UIntPtr))
                return (IntPtr.Size, FieldKind.Pointer);
            return Type.GetTypeCode(type) switch
            {
                TypeCode.Boolean or TypeCode.Byte => (1, FieldKind.UnsignedInteger),
                TypeCode.Char or TypeCode.UInt16 => (2, FieldKind.UnsignedInteger),
                TypeCode.UInt32 => (4, FieldKind.UnsignedInteger),
                TypeCode.UInt64 => (8, FieldKind.UnsignedInteger),
                TypeCode.SByte => (1, FieldKind.SignedInteger),
                TypeCode.Int16 => (2, FieldKind.SignedInteger),
                TypeCode.Int32 => (4, FieldKind.SignedInteger),
                TypeCode.Int64 => (8, FieldKind.SignedInteger),
                TypeCode.Single => (4, FieldKind.FloatingPoint),
                TypeCode.Double => (8, FieldKind.FloatingPoint),
                _ => null,
            };
        }

        private static ArgumentException Padded(Type type, string place) => new ArgumentException(
            $"{type.Name} has padding bytes {place}. They differ between machines, and cause false desyncs. " +
            "Order the fields by size and fill the gaps, or add [StructLayout(LayoutKind.Sequential, Pack = 1)].");
    }
}
