#include <chrono>
#include <new>
#include <optional>
#include <utility>

#include <rollback/lan.hpp>

#include "sockets/lan/beacon.hpp"
#include "sockets/lan/beacon_text.hpp"
#include "sockets/lan/lan_socket.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback {

class LanAnnouncer::Impl final : public detail::Allocated {
  using Beacon = detail::lan::Beacon;
  using Text = detail::lan::PlainText<detail::lan::max_text_size>;

  // However often the game changes its beacon.
  static constexpr Duration shortest_gap = std::chrono::milliseconds(100);

public:
  explicit Impl(const LanConfig& config) noexcept
      : socket_(config, detail::lan::LanSocket::Role::announcer),
        clock_(config.clock != nullptr ? *config.clock : steady_clock()),
        game_(config.game),
        writer_(detail::random_secret().bytes) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { withdraw(); }

  Result<void> open() { return socket_.open(); }

  void announce(const LanBeacon& given) noexcept {
    const Duration now = clock_.now();
    if (now < sent_at_ + shortest_gap) {
      return;
    }
    const Text name(given.name);
    const Beacon beacon{.key = said_.key,
                        .revision = said_.revision,
                        .port = given.port,
                        .players = static_cast<std::uint8_t>(given.players),
                        .max_players = static_cast<std::uint8_t>(given.max_players),
                        .game = game_.view(),
                        .version = given.version,
                        .name = name.view(),
                        .invite = given.invite};
    if (beacon != said_) {
      revise(beacon);
    } else if (now < sent_at_ + detail::lan::beacon_interval) {
      return;
    }
    sent_at_ = now;
    socket_.broadcast(bytes_, now);
  }

  void withdraw() noexcept {
    if (!said_.withdrawn) {
      revise({.revision = said_.revision,
              .withdrawn = true,
              .port = said_.port,
              .max_players = said_.max_players,
              .game = game_.view()});
      socket_.broadcast(bytes_, clock_.now());
    }
  }

private:
  void revise(Beacon beacon) noexcept {
    ++beacon.revision;
    bytes_ = writer_.write(beacon, buffer_);
    const std::optional<Beacon> written = detail::lan::read_beacon(bytes_);
    ROLLBACK_ASSERT(written);
    said_ = written.value_or(Beacon());
  }

  detail::lan::LanSocket socket_;
  const Clock& clock_;
  Text game_;
  detail::lan::BeaconWriter writer_;
  detail::lan::BeaconBuffer buffer_{};
  Bytes bytes_;                     // In `buffer_`,
  Beacon said_{.withdrawn = true};  // as are its texts.
  Duration sent_at_ = Duration::min();
};

Result<LanAnnouncer> LanAnnouncer::create(const LanConfig& config) {
  if (const Result<void> checked = detail::lan::check_config(config, true); !checked) {
    return checked.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config));
  if (impl == nullptr) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a LAN announcer");
  }
  if (const Result<void> opened = impl->open(); !opened) {
    return opened.error();
  }
  return LanAnnouncer(std::move(impl));
}

LanAnnouncer::LanAnnouncer(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
LanAnnouncer::LanAnnouncer(LanAnnouncer&&) noexcept = default;
LanAnnouncer& LanAnnouncer::operator=(LanAnnouncer&&) noexcept = default;
LanAnnouncer::~LanAnnouncer() = default;

Result<void> LanAnnouncer::announce(const LanBeacon& beacon) noexcept {
  using detail::check_range;
  using detail::lan::check_text;
  constexpr ErrorCode code = ErrorCode::invalid_argument;
  const Result<void> checked = detail::first_error({
      check_text("LanBeacon::version", beacon.version, detail::lan::max_text_size, code),
      check_text("LanBeacon::invite", beacon.invite, detail::lan::max_invite_size, code),
      check_range("LanBeacon::max_players", beacon.max_players, 1, 255, code),
      check_range("LanBeacon::players", beacon.players, 0, beacon.max_players, code),
      check_range("LanBeacon::port", beacon.port, 1, 65535, code),
  });
  if (checked) {
    impl_->announce(beacon);
  }
  return checked;
}

void LanAnnouncer::withdraw() noexcept {
  impl_->withdraw();
}

}  // namespace rollback
