using System;
using System.Linq;

namespace Rollback.Tests
{
    internal static class Program
    {
        /// <summary>Holds what the C compiler says about the headers.</summary>
        public static string LayoutsFile { get; private set; } = "";

        private static int Main(string[] arguments)
        {
            switch (arguments.FirstOrDefault())
            {
                case "test" when arguments.Length >= 2:
                    LayoutsFile = arguments[1];
                    return TestRunner.Run(arguments.ElementAtOrDefault(2) ?? "");
                case "play":
                    return EnginesPlayer.Play(arguments.Skip(1).ToArray());
                case "cost":
                    return FrameCost.Measure();
                case "without-library":
                    return WithoutLibrary.Expecting(arguments[1]);
                default:
                    Console.Error.WriteLine(
                        "usage: test LAYOUTS [NAME] | play OPTION... | cost | without-library missing|older");
                    return 2;
            }
        }
    }
}
