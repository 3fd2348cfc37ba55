# shellcheck shell=bash disable=SC2154,SC2034  # setup.sh sets $root, and the scripts use the rest.
# Sourced after scripts/lib/setup.sh. It finds or installs the tools, and runs the built tests.

binding=$root/bindings/csharp
csharp_work=$root/build/csharp
packages=$csharp_work/packages
suite=$csharp_work/artifacts/bin/Suite

PATH=$PATH:$root/build/tools/dotnet/lib/dotnet  # One that is already installed comes first.
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_HOME=$csharp_work/home NUGET_PACKAGES=$csharp_work/nuget
export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
export PYTHONDONTWRITEBYTECODE=1

need_dotnet() {
  mkdir -p "$DOTNET_CLI_HOME"
  command -v dotnet >/dev/null && return
  command -v micromamba >/dev/null ||
    fail "Missing: the .NET 8 SDK. Install it, or micromamba, which gets it from conda-forge."
  echo "Missing: dotnet. Installing from conda-forge."
  quietly micromamba create --yes --prefix "$root/build/tools/dotnet" --override-channels \
    --channel conda-forge dotnet-sdk=8
}

# Of mono-devel's 150 packages, a netstandard program needs only one small file.
need_mono() {
  local facades=usr/lib/mono/4.5/Facades folder=$root/build/tools/mono
  need mono mono-runtime libmono-system-core4.0-cil
  [ ! -e "$(dirname "$(command -v mono)")/../${facades#usr/}/netstandard.dll" ] || return 0
  if [ ! -f "$folder/$facades/netstandard.dll" ]; then
    mkdir -p "$folder"
    (cd "$folder" && quietly apt-get download mono-devel &&
      dpkg-deb --fsys-tarfile mono-devel*.deb | tar -x "./$facades/netstandard.dll" && rm ./*.deb)
  fi
  export MONO_PATH=$folder/$facades
}

# msbuild COMMAND ARGUMENT... leaves no server behind. It is too short for profiling to pay.
msbuild() {
  DOTNET_TieredPGO=0 DOTNET_gcServer=0 quietly dotnet "$@" --configuration Release \
    --disable-build-servers -maxcpucount:1
}

on_dotnet() { dotnet "$suite/release_net8.0/Suite.dll" "$@"; }
on_mono() { mono "$suite/release_netstandard2.1/Suite.dll" "$@"; }
