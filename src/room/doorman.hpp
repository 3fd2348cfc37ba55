#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "src/room/admission.hpp"
#include "src/room/host_card.hpp"
#include "src/room/room_links.hpp"

namespace rollback::detail {

// One of the host's places. Its guest is a member once it has shown, through the envelope, that
// the key is its own, and has sent its share of the next seed.
struct GuestPlace {
  RoomMember member;
  Knock knock{};
  SignedVerdict come_in{};
  Duration knocked_at{};
  // Of another machine with its key: itself after a crash, or a twin.
  Knock rival_knock{};
  Duration rival_since{};

  bool admitted = false;
  bool listens = false;  // It has sent a share, or follows this heir, since it last started.
  bool knows_us = true;  // False until an heir's guest has seen the succession.
  std::uint64_t restarts = 0;
  std::optional<Share> share{};
  Digest pledge_sent{};
  std::uint64_t news_sent = 0;
  std::uint32_t match_sent = 0;
  std::uint32_t match_acknowledged = 0;
  std::uint32_t match_on_arrival = 0;  // The one that is under way for it.
};

// The host's side of Entry: it hands out the card, and answers knocks with a place or a refusal.
class Doorman {
public:
  Doorman(RoomLinks& room, const Charter& charter) noexcept;

  void deliver(const Address& from, Bytes packet) noexcept;
  void end_poll() noexcept { cards_sent_ = knocks_opened_ = 0; }

  [[nodiscard]] std::span<std::optional<GuestPlace>> places() noexcept {
    return std::span(places_).first(room_->max_members - 1);
  }

  std::optional<Error> next_refusal() noexcept;

private:
  std::optional<Verdict> judge(const Knock& knock, const Caller& caller,
                               const PairKey& key) noexcept;
  std::optional<Verdict> judge_rival(GuestPlace& place, const Knock& knock) const noexcept;
  void report(const Knock& knock, const Error& refusal) noexcept;

  RoomLinks* room_;
  Inquiry inquiry_;
  SealedCard card_;
  std::array<std::optional<GuestPlace>, max_room_members - 1> places_;
  std::optional<Error> refusal_;
  Knock reported_{};
  int cards_sent_ = 0;
  int knocks_opened_ = 0;
};

}  // namespace rollback::detail
