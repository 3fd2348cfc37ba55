// Tracked memory beside the rest of a process.

#ifdef __linux__
#include <csignal>
#include <fstream>
#include <thread>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "tests/memory/regions.hpp"

namespace rollback::test {
namespace {

TEST_CASE("a region says how it is tracked, or why it cannot be made") {
  TrackedMemory memory = must(TrackedMemory::create({.size = 5000}));
  CHECK(memory.tracking() == trackings().front());
#if defined(_WIN32)
  CHECK(memory.tracking() == Tracking::write_watch);
  const Tracking lacking = Tracking::mprotect;
#else
  const Tracking lacking = Tracking::write_watch;
#endif
  CHECK(std::ranges::equal(memory.bytes(), ByteVector(5000)));
  CHECK(TrackedMemory::create({.size = 1, .tracking = lacking}).error().code() ==
        ErrorCode::system_error);
  for (const TrackedMemoryConfig& config : {TrackedMemoryConfig(),
                                            {.size = limits::max_memory_size + 1},
                                            {.size = 1, .address = 4096}}) {
    CHECK(TrackedMemory::create(config).error().code() == ErrorCode::invalid_config);
  }
}

TEST_CASE("a region can have an address of the game's choice, unless that is taken") {
  std::uintptr_t address = 0;
  {
    TrackedMemory probe = must(TrackedMemory::create({.size = 1 << 20}));
    address = (reinterpret_cast<std::uintptr_t>(probe.bytes().data()) | 0xFFFFU) + 1;
  }
  TrackedMemory memory = must(TrackedMemory::create({.size = 4096, .address = address}));
  CHECK(reinterpret_cast<std::uintptr_t>(memory.bytes().data()) == address);
  CHECK(TrackedMemory::create({.size = 4096, .address = address}).error().code() ==
        ErrorCode::address_in_use);
}

// Plays with `write` as the only writer, and checks that the regions end equal.
void check_writer(const std::function<void(TrackedMemory&, std::uint64_t)>& write) {
  TrackedMatch tracked(mesh_setup(trackings().size(), wifi_link), {.size = 64 * 4096});
  for (std::size_t machine = 0; machine < tracked.regions.size(); ++machine) {
    tracked.match[machine].game.after_step = [&, machine](std::uint64_t hash) {
      write(tracked.regions[machine], hash);
    };
  }
  tracked.match.run(500ms);
  tracked.finish_at(60);
  for (TrackedMemory& region : tracked.regions) {
    CHECK(std::ranges::equal(region.bytes(), tracked.regions[0].bytes()));
    CHECK(!std::ranges::equal(region.bytes(), ByteVector(region.bytes().size())));
  }
}

#ifdef __linux__
TEST_CASE("writes by other threads are tracked") {
  check_writer([](TrackedMemory& memory, std::uint64_t hash) {
    const std::span<std::byte> page =
        memory.bytes().subspan(static_cast<std::size_t>(hash % 64 * 4096), 4096);
    if (memory.tracking() == Tracking::marks) {
      memory.mark(page);
    }
    const std::jthread one([&] { page.front() = static_cast<std::byte>(hash >> 8U); });
    const std::jthread other([&] { page.back() = static_cast<std::byte>(hash >> 16U); });
  });
}

TEST_CASE("writes by a system call are tracked, after a mark where that is needed") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  check_writer([&](TrackedMemory& memory, std::uint64_t hash) {
    const std::span<std::byte> place =
        memory.bytes().subspan(static_cast<std::size_t>(hash % 63 * 4096) + 4092, 8);
    if (memory.tracking() == Tracking::marks || memory.tracking() == Tracking::mprotect) {
      memory.mark(place);
    }
    REQUIRE(write(ends[1], &hash, 8) == 8);
    REQUIRE(read(ends[0], place.data(), 8) == 8);
  });
  close(ends[0]);
  close(ends[1]);
}

// The wait status of a process that plays a little, and then calls `crash` with its region.
int status_after(void (*handler)(int), void (*crash)(std::byte* region), unsigned flags = 0) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(60);
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(flags);
    sigaction(SIGSEGV, &action, nullptr);
    TrackedMemory memory =
        must(TrackedMemory::create({.size = 1 << 20, .tracking = Tracking::mprotect}));
    Match match(one_sided());
    match[0].config.memory = &memory;
    let_scribble(match[0].game, memory);
    match.run(300ms);
    crash(memory.bytes().data());
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

TEST_CASE("the game's own crash handler gets real faults, and only those" *
          doctest::skip(!runs_long_tests())) {
  const auto handler = [](int /*signal*/) { _exit(42); };
  const auto write_elsewhere = [](std::byte* /*region*/) {
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
        1;
  };
  const auto send_signal = [](std::byte* /*region*/) { static_cast<void>(raise(SIGSEGV)); };
  const auto jump_in = [](std::byte* region) { reinterpret_cast<void (*)()>(region + 4096)(); };
  CHECK(status_after(handler, [](std::byte* region) { region[999'999] = std::byte{1}; }) == 0);
  for (void (*crash)(std::byte*) : {+write_elsewhere, +send_signal, +jump_in}) {
    CHECK(status_after(handler, crash) == W_EXITCODE(42, 0));
    CHECK((status_after(SIG_DFL, crash) & 0x7F) == SIGSEGV);
  }

  // Many handlers write a log and return, so that the fault comes again and ends the process.
  const auto logs_once = [](int /*signal*/) {
    static volatile std::sig_atomic_t logged = 0;
    if (logged != 0) {
      _exit(43);
    }
    logged = 1;
  };
  CHECK((status_after(logs_once, write_elsewhere, SA_RESETHAND) & 0x7F) == SIGSEGV);
  const auto raises_again = [](int signal) {
    static_cast<void>(raise(signal));
    _exit(43);
  };
  CHECK((status_after(raises_again, write_elsewhere, SA_RESETHAND | SA_NODEFER) & 0x7F) == SIGSEGV);
  CHECK(status_after(SIG_IGN, [](std::byte* region) {
          static_cast<void>(raise(SIGSEGV));
          for (std::size_t offset = 0; offset < 1 << 20; offset += 4096) {
            region[offset] = std::byte{1};
          }
        }) == 0);
}

TEST_CASE("a match goes on in the child of a fork" * doctest::skip(!runs_long_tests())) {
  constexpr std::size_t size = 200 * 4096;
  TrackedMatch tracked(mesh_setup(trackings().size(), wifi_link), {.size = size});
  const auto stays_exact = [&] {
    tracked.match.run(1s);
    return std::ranges::all_of(tracked.match.machines(), [](const auto& machine) {
      machine->game.hashes.resize(static_cast<std::size_t>(machine->game.state.frame));
      return std::ranges::equal(machine->config.memory->bytes(),
                                scribbled(size, machine->game.hashes));
    });
  };
  REQUIRE(stays_exact());
  const pid_t child = fork();
  if (child == 0) {
    _exit(stays_exact() ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(stays_exact());
}

TEST_CASE("a page is watched again, even if every tick rolls back") {
  const auto page = static_cast<std::size_t>(getpagesize());
  TrackedMemory memory =
      must(TrackedMemory::create({.size = 400 * page, .tracking = Tracking::mprotect}));
  P2PSession session = must(P2PSession::create_local(
      {.input_size = 1, .max_state_size = 1024, .run_ahead = 1, .memory = &memory}, 1));
  HashGame game;
  game.after_step = [&](std::uint64_t /*hash*/) {
    memory.bytes()[static_cast<std::size_t>(game.state.frame) * page] = std::byte{1};
  };
  for (int tick = 0; tick < 300; ++tick) {
    must(session.tick(game));
  }
  // A system call cannot write to a watched page.
  CHECK(getcwd(reinterpret_cast<char*>(&memory.bytes()[100 * page]), page) == nullptr);
}

TEST_CASE("scattered writes leave the process most of its mappings" *
          doctest::skip(!runs_long_tests())) {
  TrackedMemory memory = must(TrackedMemory::create(
      {.size = 128 << 20, .tracking = Tracking::mprotect, .portable = false}));
  P2PSession session = must(P2PSession::create_local(
      {.input_size = 1, .max_state_size = 1024, .run_ahead = 1, .memory = &memory}, 1));
  HashGame game;
  must(session.tick(game));
  for (std::size_t offset = 0; offset < memory.bytes().size(); offset += 8192) {
    memory.mark(memory.bytes().subspan(offset, 1));
  }
  memory.bytes().back() = std::byte{1};
  std::ifstream maps("/proc/self/maps");
  CHECK(std::count(std::istreambuf_iterator<char>(maps), {}, '\n') < 20'000);
  must(session.tick(game));  // It undoes the frame that ran ahead.
  CHECK(memory.bytes().back() == std::byte{0});
}

TEST_CASE("one frame that changes everything does not fill the window with copies" *
          doctest::skip(!runs_long_tests())) {
  const auto resident_bytes = [] {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<std::size_t>(getpagesize());
  };
  constexpr std::size_t size = 4 << 20;
  TrackedMemory memory = must(
      TrackedMemory::create({.size = size, .tracking = Tracking::comparing, .portable = false}));
  Match match(one_sided({.delay = 130ms}));
  match[0].config.memory = &memory;
  match[0].game.after_step = [&](std::uint64_t /*hash*/) {
    if (match[0].game.state.frame == 30) {
      std::ranges::fill(memory.bytes(), std::byte{1});
    }
  };
  REQUIRE(match.run_until([&] { return match[0].game.state.frame > 10; }));
  const std::size_t before = resident_bytes();
  match.run(1s);
  REQUIRE(memory.bytes().back() == std::byte{1});
  CHECK(resident_bytes() < before + (3 * size));
}
#else
TEST_CASE("plain writes are tracked") {
  check_writer(
      [](TrackedMemory& memory, std::uint64_t hash) { scribble(memory.bytes(), hash, &memory); });
}
#endif

}  // namespace
}  // namespace rollback::test
