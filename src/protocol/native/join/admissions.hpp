#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/join_times.hpp"
#include "src/protocol/native/departures.hpp"
#include "src/protocol/native/hold/pauses.hpp"
#include "src/protocol/native/join/keeper.hpp"
#include "src/protocol/native/reporter.hpp"

namespace rollback::detail::native {

// Lets machines into a match that is under way.
//
// The member that is asked, the sponsor, writes the admission on a row, once the joiner has caught
// up. So every member lets it in at the same frame, or none does.
class Admissions {
public:
  struct Parts {
    Group& group;
    Departures& departures;
    Reporter& reporter;
    Keeper& keeper;
    Pauses& pauses;
  };

  Admissions(const Config& config, const Parts& parts) noexcept;

  void take(std::size_t machine, const wire::Join& join) noexcept;
  void apply(const Streams::Noted& admitted) noexcept;
  void review() noexcept;

  // For this machine's own join.
  void restore(const wire::Welcome& welcome) noexcept;

private:
  struct Sponsorship {
    std::size_t machine;
    std::optional<wire::Welcome> welcome{};  // Once the admission is applied.
    Duration send_at = Duration::min();
  };

  [[nodiscard]] bool is_welcome(std::size_t machine, const wire::Join& join) const noexcept;
  void sponsor(std::size_t machine, const wire::Join& join) noexcept;
  [[nodiscard]] bool is_valid(const wire::Note& note, Frame frame) const noexcept;
  [[nodiscard]] bool has_departure_after(Frame frame) const noexcept;
  [[nodiscard]] wire::Welcome describe_match(Frame first) const noexcept;
  void review_trial(std::size_t machine) noexcept;

  Group& group_;
  Departures& departures_;
  Reporter& reporter_;
  Keeper& keeper_;
  Pauses& pauses_;
  bool joins_are_announced_;
  JoinRest rest_;
  std::optional<Sponsorship> sponsorship_;
  ByMachine<Frame> rests_until_{};  // No earlier row can admit the machine again.
  ByMachine<Duration> admitted_at_{};
  ByMachine<std::uint32_t> sponsored_nonces_{};
};

}  // namespace rollback::detail::native
