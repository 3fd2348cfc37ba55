#pragma once

// The messages of the native protocol. docs/native-protocol.md describes them. A decoded message
// views the datagram that it came from.
//
// Machines are numbered from 0, in the order of their lowest slots. A mask has a bit for each.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "codec/native/transfer_messages.hpp"
#include "codec/native/watch_messages.hpp"
#include "codec/v2/records.hpp"

namespace rollback::codec::native {

// In Settings::min_compat_version: this machine will not play protocol v2.
inline constexpr std::uint8_t protocol_version = 3;

enum class Standing : std::uint8_t {
  in,      // It is in the match.
  out,     // It is not listened to any more, but its last frame is still to be agreed.
  closed,  // Its last frame is agreed, or it has not joined yet.
};

enum class Cause : std::uint8_t { none, left, silent, stalled, failed, kicked, join_failed };

// What the sender of a Hello takes the receiver for.
enum class Regard : std::uint8_t { founder, vacancy, member };

// A decision that rides on a row, and takes effect on every machine when that frame settles.
struct Note {
  enum class Kind : std::uint8_t {
    admit,   // From the next frame on, `machine` is in the match, as the session with `nonce`.
    keep,    // All keep the state before the next frame, and the inputs from there, for a joiner.
    pause,   // All stop soon, until the row's machine resumes.
    repair,  // All return to one state before the next frame.
  };

  Kind kind = Kind::admit;
  std::uint8_t machine = 0;
  std::uint32_t nonce = 0;
  std::uint16_t since = 0;  // Rows since the `keep` whose state that machine has loaded.

  static bool fields(auto& self, auto& visit) {
    return visit("note", self.kind, UpTo<Kind>{Kind::repair}) &&
           (self.kind != Kind::admit || (visit("admitted", self.machine) &&
                                         visit("nonce", self.nonce) && visit("since", self.since)));
  }
};

// Consecutive frames of one machine's inputs.
struct Rows {
  static constexpr std::size_t most = 31;

  Frame first = 0;
  std::uint8_t count = 0;
  std::optional<Note> note{};  // It belongs to the last row.
  Bytes changes{};
};

// What rides on some Data.
struct Extras {
  struct Ping {
    std::uint8_t number = 0;
    std::int8_t advantage = 0;

    static bool fields(auto& self, auto& visit) {
      return visit("ping", self.number) && visit("advantage", self.advantage);
    }
  };

  struct Report {
    Frame frame = 0;
    Checksum checksum{};

    static bool fields(auto& self, auto& visit) {
      return visit("frame", self.frame, real_frame) && visit("checksum", self.checksum);
    }
  };

  std::optional<Ping> ping{};
  std::optional<std::uint8_t> pong{};
  std::uint8_t report_count = 0;
  std::array<Report, 3> reports{};
};

// The one datagram of an ordinary frame. Only the low bits of `rows.first` are sent. The others are
// mixed into the connection id, so that a datagram from long ago fails that check.
struct Data {
  static constexpr std::string_view name = "Data";
  static constexpr unsigned first_bits = 10;
  static constexpr int lowest_ack = -64;
  static constexpr int highest_ack = 63;

  Rows rows{};
  int ack = 0;  // The newest row of the receiver's that the sender has, less `rows.first`.
  std::optional<Extras> extras{};
};

// The answer to a SyncRequest that offers this protocol.
struct Hello {
  std::uint32_t token = 0;
  std::uint32_t capabilities = 0;  // None is defined yet. One is used only if both ends have it.
  std::uint32_t nonce = 0;         // 0 unless the sender joins, or has joined, a match under way.
  bool waiting = false;            // The sender has yet to join.
  Regard regard = Regard::founder;
  Settings settings{};
  std::uint64_t neutral_digest = 0;
  std::uint64_t owners = 0;  // Four bits for each slot: its machine.
  std::uint8_t sender_slot = 0;
  std::uint8_t receiver_slot = 0;
  std::uint16_t max_repairs = 0;     // 0 if desyncs are only reported.
  std::uint32_t pause_budget = 0;    // Milliseconds.
  std::uint8_t starting_player = 0;  // Plus 1.
  std::uint32_t rate = 0;            // Millionths of a frame a second.
  std::uint32_t memory_size = 0;     // Of the tracked region, if there is one.
  bool memory_portable = false;
  Bytes content_id{};
  Bytes extension{};  // For the fields of later capabilities.

  static constexpr std::string_view name = "Hello";
  static bool fields(auto& self, auto& visit) {
    return visit("token", self.token) && visit("capabilities", self.capabilities) &&
           visit("nonce", self.nonce) && visit("waiting", self.waiting) &&
           visit("regard", self.regard, UpTo<Regard>{Regard::member}) &&
           Settings::fields(self.settings, visit) &&
           visit("neutral_digest", self.neutral_digest, AsDigest{}) &&
           visit("owners", self.owners, AsDigest{}) && visit("sender_slot", self.sender_slot) &&
           visit("receiver_slot", self.receiver_slot) && visit("max_repairs", self.max_repairs) &&
           visit("pause_budget", self.pause_budget) &&
           visit("starting_player", self.starting_player) && visit("rate", self.rate) &&
           visit("memory_size", self.memory_size) &&
           visit("memory_portable", self.memory_portable) &&
           visit("content_id", self.content_id, Counted{limits::max_content_id_size}) &&
           visit("extension", self.extension, ToTheEnd{});
  }
};

// What the sender of a Status knows of one machine.
struct Seat {
  std::uint16_t life = 0;  // How often it has joined.
  Standing standing = Standing::in;
  Cause cause = Cause::none;  // Why it is out. While it is in, `left` if it has said so.
  Frame holds =
      no_frame;  // The newest of its rows that the sender has, unless it is in and not wanted.

  static bool fields(auto& self, auto& visit) {
    return visit("life", self.life) &&
           visit("standing", self.standing, UpTo<Standing>{Standing::closed}) &&
           visit("cause", self.cause, UpTo<Cause>{Cause::join_failed}) &&
           visit("holds", self.holds, AtLeast{no_frame});
  }
  friend bool operator==(const Seat&, const Seat&) = default;
};

// The state that a machine would go on from, at the start of a match or at a repair.
struct Vote {
  Label state{};
  bool lends = false;    // It answers Fetches for that state.
  bool gave_up = false;  // It will load no other.

  static bool fields(auto& self, auto& visit) {
    return Label::fields(self.state, visit) && visit("lends", self.lends) &&
           visit("gave_up", self.gave_up);
  }
  friend bool operator==(const Vote&, const Vote&) = default;
};

// A machine's part in pauses, and in waits for loading.
struct Waits {
  bool holding = false;       // It stands at a pause, a wait or a repair, or is about to.
  Frame resumed = no_frame;   // The row of its newest pause that it has ended.
  Frame waits_at = no_frame;  // The newest frame that its game has had it wait at.
  Frame loaded = no_frame;    // The newest such frame that nobody need wait for it at.
  Frame passed = no_frame;    // The highest frame at which it has stopped holding.

  static bool fields(auto& self, auto& visit) {
    return visit("holding", self.holding) && visit("resumed", self.resumed, AtLeast{no_frame}) &&
           visit("waits_at", self.waits_at, AtLeast{no_frame}) &&
           visit("loaded", self.loaded, AtLeast{no_frame}) &&
           visit("passed", self.passed, AtLeast{no_frame});
  }
  friend bool operator==(const Waits&, const Waits&) = default;
};

// Everything that the machines tell each other besides inputs. Only the newest one counts.
struct Status {
  std::uint32_t number = 0;
  std::uint32_t ack = 0;  // The newest number that the sender has from the receiver.
  bool wants_ack = false;
  bool started = false;
  std::uint16_t unheard = 0;  // The machines whose datagrams do not reach the sender directly.
  std::uint16_t doubted = 0;  // Those that it would agree to remove.
  std::uint16_t wanted = 0;   // Those whose rows it asks everyone for.
  std::uint16_t relayed = 0;  // Those of which it has taken rows from a third machine.
  Frame ending = no_frame;    // Its last frame, once it has confirmed that.
  Frame reached = no_frame;   // The highest `ending` of others for which it has all rows.
  ShortList<Seat> seats{};
  std::optional<Label> kept{};  // The state that it keeps for joiners.
  std::optional<Vote> vote{};
  std::optional<Waits> waits{};

  static constexpr std::string_view name = "Status";
  static bool fields(auto& self, auto& visit) {
    return visit("number", self.number) && visit("ack", self.ack) &&
           visit("wants_ack", self.wants_ack) && visit("started", self.started) &&
           visit("unheard", self.unheard) && visit("doubted", self.doubted) &&
           visit("wanted", self.wanted) && visit("relayed", self.relayed) &&
           visit("ending", self.ending, AtLeast{no_frame}) &&
           visit("reached", self.reached, AtLeast{no_frame}) && visit("seats", self.seats) &&
           visit("has_kept", self.kept) && visit("has_vote", self.vote) &&
           visit("has_waits", self.waits);
  }
  friend bool operator==(const Status&, const Status&) = default;
};

// A third machine's rows.
struct Pass {
  std::uint8_t machine = 0;
  std::uint16_t life = 0;
  Rows rows{};

  static constexpr std::string_view name = "Pass";
  static bool fields(auto& self, auto& visit) {
    return visit("machine", self.machine) && visit("life", self.life) &&
           visit("first", self.rows.first, real_frame) && visit("count", self.rows.count) &&
           visit("has_note", self.rows.note) && visit("changes", self.rows.changes, ToTheEnd{});
  }
};

struct Bye {
  bool dismissal = false;  // The sender plays on without the receiver. Otherwise the sender goes.
  Cause cause = Cause::left;
  bool alone = false;  // No other machine plays on with the sender.

  static constexpr std::string_view name = "Bye";
  static bool fields(auto& self, auto& visit) {
    return visit("dismissal", self.dismissal) &&
           visit("cause", self.cause, UpTo<Cause>{Cause::join_failed}) &&
           visit("alone", self.alone);
  }
};

// From a machine that waits to be let in.
struct Join {
  enum class Wish : std::uint8_t {
    nothing,
    state,  // The receiver is to have a state kept.
    entry,  // The sender has caught up, and the receiver is to admit it.
  };

  Wish wish = Wish::nothing;
  std::uint16_t accepted = 0;   // The machines that it has had a Status from.
  Frame kept = no_frame;        // The frame of the kept state that it uses.
  bool wants_recap = false;     // Of the inputs since that state.
  std::uint32_t inputs = 0;     // How many of them it has.
  std::uint16_t alignment = 0;  // Unless this is 0, its first frame is to be a multiple of it.

  static constexpr std::string_view name = "Join";
  static bool fields(auto& self, auto& visit) {
    return visit("wish", self.wish, UpTo<Wish>{Wish::entry}) && visit("accepted", self.accepted) &&
           visit("kept", self.kept, AtLeast{no_frame}) && visit("wants_recap", self.wants_recap) &&
           visit("inputs", self.inputs) && visit("alignment", self.alignment);
  }
};

// Some of the inputs since the state before frame `kept`. They are numbered by frame and then by
// slot, and each follows a byte that is 1 if its player was disconnected.
struct Recap {
  static constexpr std::size_t overhead = 19;

  Frame kept = 0;
  std::uint32_t total = 0;  // That the sender has.
  std::uint32_t first = 0;
  std::uint16_t count = 0;
  Bytes changes{};  // From the same slot's input in the frame before.

  static constexpr std::string_view name = "Recap";
  static bool fields(auto& self, auto& visit) {
    return visit("kept", self.kept, real_frame) && visit("total", self.total) &&
           visit("first", self.first) && visit("count", self.count) &&
           visit("changes", self.changes, ToTheEnd{});
  }
};

// What a Welcome says of one machine.
struct Member {
  std::uint16_t life = 0;
  bool present = false;
  std::uint32_t nonce = 0;
  std::uint8_t rest = 0;     // Rows from `first` on that cannot admit it.
  std::uint32_t paused = 0;  // Milliseconds of its budget that it has used.

  static bool fields(auto& self, auto& visit) {
    return visit("life", self.life) && visit("present", self.present) &&
           visit("nonce", self.nonce) && visit("rest", self.rest) && visit("paused", self.paused);
  }
};

// The match as it is before frame `first`, for the machine that joins there.
struct Welcome {
  Frame first = 1;
  std::uint16_t voters = 0;
  std::uint16_t repairs = 0;
  Frame last_repair = no_frame;  // Its row.
  ShortList<Member> members{};

  static constexpr std::string_view name = "Welcome";
  static bool fields(auto& self, auto& visit) {
    return visit("first", self.first, AtLeast{1}) && visit("voters", self.voters) &&
           visit("repairs", self.repairs) &&
           visit("last_repair", self.last_repair, AtLeast{no_frame}) &&
           visit("members", self.members);
  }
};

// A datagram on its way round a broken link.
struct Via {
  static constexpr std::size_t overhead = 9;

  std::uint8_t from = 0;
  std::uint8_t to = 0;
  std::uint16_t visited = 0;
  Bytes datagram{};

  static constexpr std::string_view name = "Via";
  static bool fields(auto& self, auto& visit) {
    return visit("from", self.from) && visit("to", self.to) && visit("visited", self.visited) &&
           visit("datagram", self.datagram, ToTheEnd{});
  }
};

// Every message but Data. Its first byte is E0 plus its index here.
using Body =
    std::variant<Hello, Status, Pass, Bye, Join, Welcome, Via, Fetch, Piece, Recap, Watch, Notice>;

struct Control {
  std::uint32_t conn_id = 0;
  Body body{};
};

}  // namespace rollback::codec::native
