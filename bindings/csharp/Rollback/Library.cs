using System;
using System.Runtime.InteropServices;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>The native library, <c>rollback_c</c>, which does all the work.</summary>
    public static class Library
    {
        private static volatile bool usable;

        /// <summary>The version of the native library that is running.</summary>
        public static Version Version
        {
            get
            {
                Require();
                return VersionOf((int)Native.rollback_version());
            }
        }

        /// <summary>Loads and checks the native library. The first use of anything else does so too.</summary>
        /// <exception cref="DllNotFoundException">It is missing, or is for another platform.</exception>
        /// <exception cref="NotSupportedException">It is older than this package.</exception>
        public static void Require()
        {
            if (usable)
                return;
            try
            {
                if (Native.rollback_check_api_level(Native.ROLLBACK_API_LEVEL) < 0)
                    throw TooOld(RollbackException.FromLastError((int)ErrorCode.OtherVersion));
            }
            catch (Exception cause) when (cause is DllNotFoundException || cause is BadImageFormatException)
            {
                throw new DllNotFoundException(
                    "The native library of Rollback cannot be loaded. Put rollback_c.dll or librollback_c.so, " +
                    $"built for {RuntimeInformation.ProcessArchitecture}, beside the program, or in Plugins in Unity.", cause);
            }
            catch (EntryPointNotFoundException cause)
            {
                throw TooOld(cause);
            }
            usable = true;
        }

        private static Version VersionOf(int number) => new Version(number / 10000, number / 100 % 100, number % 100);

        private static NotSupportedException TooOld(Exception cause) => new NotSupportedException(
            $"The native library rollback_c is older than the C# package {VersionOf(Native.ROLLBACK_VERSION)}. " +
            "Use the one that came with the package.", cause);
    }
}
