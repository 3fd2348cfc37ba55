#pragma once

// The same as forger.hpp, for the native protocol. Its kinds of message follow those of v2.

#include "codec/native/datagram.hpp"
#include "fuzz/support/forger.hpp"

namespace rollback::fuzz {

inline constexpr std::size_t data_kind = message_kinds + std::variant_size_v<codec::native::Body>;
inline constexpr std::size_t all_kinds = data_kind + 1;

template <class Message>
inline constexpr std::size_t native_kind =
    message_kinds + codec::native::kind_of<Message>() - codec::native::first_kind;

struct NativeScene {
  Scene match;
  std::uint32_t victim_id = 0;  // Its own connection id, from which its token follows.
  Bytes hello{};                // The victim's newest, which has its nonce. May be empty.
  Bytes fetch{};                // Its newest, which says what Piece it awaits. May be empty.
  Bytes join{};                 // Likewise for a Recap.
  Bytes offer{};             // Its newest Status or Notice, which says what it lends. May be empty.
  codec::native::Via via{};  // What a Via is to carry, and between whom.
};

ByteVector forge_native(std::size_t kind, Bytes model, const NativeScene& scene, Choices edits);

}  // namespace rollback::fuzz
