#include "src/protocol/v2/link/inbox.hpp"

#include "src/basics/assert.hpp"
#include "src/basics/inlining.hpp"

namespace rollback::detail {

ROLLBACK_RARE void reject_if_junk(NonBlockingSocket& socket, const Address& from,
                                  RejectReason reason) noexcept {
  if (reason != RejectReason::hot_join_disabled) {
    socket.reject(from);
  }
}

void Inbox::listen_to(Link& link) noexcept {
  ROLLBACK_ASSERT(link_count_ < links_.size());
  links_[link_count_++] = &link;
}

ROLLBACK_INLINE_CALLS void Inbox::deliver(const Address& from, Bytes datagram) noexcept {
  if (!budget_.admit()) {
    return;
  }
  std::size_t index = 0;
  while (index < link_count_ && links_[index]->outbox().peer() != from) {
    ++index;
  }
  if (index == link_count_) {
    budget_.pass_to_strangers(from, datagram);
  } else if (const auto rejection = codec::decode(datagram, hot_join_, message_)) {
    if (!take_foreign(index, datagram)) {
      count(rejection->reason);
      reject_if_junk(budget_.socket(), from, rejection->reason);
    }
  } else if (const auto reason = links_[index]->admit(message_, datagram.size())) {
    count(reason);
  } else if (const auto* input = std::get_if<codec::Input>(&message_.body);
             input != nullptr && links_[index]->takes_input()) {
    count(take_input(index, *input));
  } else {
    count(take(index, message_));
  }
}

}  // namespace rollback::detail
