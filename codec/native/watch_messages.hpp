#pragma once

// The messages between a spectator and its host. docs/native-spectating.md describes them.

#include <cstdint>
#include <optional>
#include <string_view>

#include "codec/native/transfer_messages.hpp"
#include "codec/v2/records.hpp"

namespace rollback::codec::native {

// Only the message with the highest number counts. It is repeated until it is acknowledged.
struct Numbering {
  std::uint32_t number = 0;
  std::uint32_t ack = 0;  // The highest number that the sender has from the receiver.
  bool wants_ack = false;

  static bool fields(auto& self, auto& visit) {
    return visit("number", self.number) && visit("ack", self.ack) &&
           visit("wants_ack", self.wants_ack);
  }
  friend bool operator==(const Numbering&, const Numbering&) = default;
};

// The players' checksum of the state before `frame`.
struct Proof {
  Frame frame = 0;
  Checksum checksum{};

  static bool fields(auto& self, auto& visit) {
    return visit("frame", self.frame, real_frame) && visit("checksum", self.checksum);
  }
  friend bool operator==(const Proof&, const Proof&) = default;
};

// What a spectator wants of one host.
struct Watch {
  Numbering numbering{};
  bool live = false;         // It would rather have a recent state than the match's beginning.
  Frame start = no_frame;    // The first frame to stream, once it has the state before it.
  Frame settled = no_frame;  // It needs no repair at or before this frame.
  Frame doubted = no_frame;  // It asks the host to vouch for the state before this frame.
  Frame earliest = 0;        // It cannot use an offer of a state before an earlier frame.

  static constexpr std::string_view name = "Watch";
  static bool fields(auto& self, auto& visit) {
    return Numbering::fields(self.numbering, visit) && visit("live", self.live) &&
           visit("start", self.start, AtLeast{no_frame}) &&
           visit("settled", self.settled, AtLeast{no_frame}) &&
           visit("doubted", self.doubted, AtLeast{no_frame}) &&
           visit("earliest", self.earliest, AtLeast{0});
  }
  friend bool operator==(const Watch&, const Watch&) = default;
};

// What a host has for one spectator.
struct Notice {
  Numbering numbering{};
  Frame oldest = no_frame;     // The earliest start that it accepts, once it knows that.
  Frame newest = no_frame;     // The newest frame that it has released. It is only for display.
  bool from_zero = false;      // The match can be watched from frame 0, without a state.
  bool offers_origin = false;  // `offer` is the state that the match began from.
  std::optional<Label> offer{};
  std::optional<Label> repair{};  // The first one after Watch::settled.
  std::optional<Proof> check{};
  std::optional<Proof> voucher{};  // For Watch::doubted.

  static constexpr std::string_view name = "Notice";
  static bool fields(auto& self, auto& visit) {
    return Numbering::fields(self.numbering, visit) &&
           visit("oldest", self.oldest, AtLeast{no_frame}) &&
           visit("newest", self.newest, AtLeast{no_frame}) && visit("from_zero", self.from_zero) &&
           visit("offers_origin", self.offers_origin) && visit("has_offer", self.offer) &&
           visit("has_repair", self.repair) && visit("has_check", self.check) &&
           visit("has_voucher", self.voucher);
  }
  friend bool operator==(const Notice&, const Notice&) = default;
};

}  // namespace rollback::codec::native
