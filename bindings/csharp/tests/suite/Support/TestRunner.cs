using System;
using System.Linq;
using System.Reflection;

namespace Rollback.Tests
{
    /// <summary>
    /// Runs the public methods of the classes named ...Tests. It needs no NuGet feed, and runs on Mono too.
    /// </summary>
    internal static class TestRunner
    {
        public static int Run(string filter)
        {
            var tests = typeof(TestRunner).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Select(method => (Name: $"{method.DeclaringType!.Name}.{method.Name}", Method: method))
                .Where(test => test.Name.Contains(filter, StringComparison.Ordinal))
                .ToList();
            int passed = 0;
            foreach (var (name, method) in tests)
            {
                try
                {
                    method.Invoke(null, null);
                    passed++;
                }
                catch (TargetInvocationException failure)
                {
                    Console.WriteLine($"FAILED {name}: {failure.InnerException}");
                }
            }
            Console.WriteLine($"{passed} of {tests.Count} tests passed.");
            return passed == tests.Count && passed > 0 ? 0 : 1;
        }
    }
}
