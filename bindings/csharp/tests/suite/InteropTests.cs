using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Rollback.Tests
{
    // Only these tests look inside the library.
    internal static class InteropTests
    {
        private static readonly Type[] Types = typeof(Session).Assembly.GetTypes();

        public static void EveryStructAndConstantIsAsTheCCompilerHasIt()
        {
            var ours = new List<string>();
            foreach (var constant in Named("Native").GetFields().Where(field => field.FieldType == typeof(int)))
                ours.Add($"{constant.Name} {constant.GetValue(null)}");
            foreach (var type in Types.Where(type =>
                type.IsValueType && type.Name.StartsWith("rollback_", StringComparison.Ordinal)))
            {
                var fields = type.GetFields(BindingFlags.Public | BindingFlags.Instance);
                if (fields.Length > 0)
                    ours.Add($"{type.Name} {Marshal.SizeOf(type)}");
                foreach (var field in fields)
                {
                    ours.Add($"{type.Name}.{field.Name}.offset {Marshal.OffsetOf(type, field.Name)}");
                    ours.Add($"{type.Name}.{field.Name}.size {Marshal.SizeOf(field.FieldType)}");
                }
            }
            var theirs = File.ReadAllLines(Program.LayoutsFile);
            Expect.True(theirs.Length > 500);
            Expect.Equal("", string.Join("\n", ours.Except(theirs).Concat(theirs.Except(ours))));
        }

        public static void TheNativeLibraryHasEveryFunction()
        {
            Expect.True(Library.Version >= new Version(0, 1));
            Marshal.PrelinkAll(Named("Native"));
        }

        public static void EveryCallbackIsOneThatIl2CppCanCompile()
        {
            foreach (var type in Types.Where(type => !type.ContainsGenericParameters))
                RuntimeHelpers.RunClassConstructor(type.TypeHandle);
            var given = (List<Delegate>)Named("Callbacks").GetField("Alive",
                BindingFlags.NonPublic | BindingFlags.Static)!.GetValue(null)!;
            Expect.True(given.Count > 20);
            foreach (var callback in given)
            {
                var method = callback.Method;
                var mark = method.GetCustomAttributesData().Single(data =>
                    data.AttributeType.Name == "MonoPInvokeCallbackAttribute");
                Expect.True(method.IsStatic && !method.DeclaringType!.IsGenericType, method.Name);
                Expect.Equal(callback.GetType(), mark.ConstructorArguments[0].Value);
            }
        }

        public static void NoSpanIsPinnedInTheWayThatDebiansMonoLacks() =>
            Expect.True(!File.ReadAllText(typeof(Session).Assembly.Location).Contains("GetPinnableReference",
                StringComparison.Ordinal));

        private static Type Named(string name) => Types.Single(type => type.Name == name);
    }
}
