#include <rollback/event.hpp>

#include "src/basics/printable.hpp"

namespace rollback {

std::string Event::to_log_string() const {
  std::string text(rollback::to_string(kind));
  const auto add = [&](bool applies, std::string_view name, std::string_view value) {
    if (applies) {
      text.append(" ").append(name).append("=").append(value);
    }
  };
  const bool lost = kind == EventKind::disconnected || kind == EventKind::spectator_left;
  const bool differs = kind == EventKind::incompatible_session || mismatch.local != mismatch.remote;
  add(peer != Address(), "peer", peer.to_string());
  add(player >= 0, "player", std::to_string(player));
  add(frame != no_frame, "frame", std::to_string(frame));
  add(lost, "reason", rollback::to_string(reason));
  add(differs, "mismatch", rollback::to_string(mismatch.field));
  add(differs, "local", std::to_string(mismatch.local));
  add(differs, "remote", std::to_string(mismatch.remote));
  add(local_checksum != Checksum(), "local_checksum", rollback::to_string(local_checksum));
  add(remote_checksum != Checksum(), "remote_checksum", rollback::to_string(remote_checksum));
  add(count > 0, "count", std::to_string(count));
  add(fault != StateFault::none, "fault", rollback::to_string(fault));
  if (remote_content_id) {
    add(true, "remote_content_id",
        std::string(detail::Quoted::start_of(remote_content_id->view(), detail::Quoted::longest)));
  }
  return text;
}

}  // namespace rollback
