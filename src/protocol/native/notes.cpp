#include "src/protocol/native/notes.hpp"

#include "src/basics/inlining.hpp"

namespace rollback::detail::native {

ROLLBACK_RARE void Notes::apply_due() noexcept {
  while (furthest() >= group_.streams.next_note()) {
    apply(group_.streams.pop_note());
  }
  group_.settled = furthest();
  group_.stirred = group_.busy = true;
}

void Notes::apply(const Streams::Noted& noted) noexcept {
  // A joiner never sees the rows of the frame that admits it, so their other notes are void.
  if (noted.frame == group_.ledger.admission && noted.note.kind != wire::Note::Kind::admit) {
    return;
  }
  switch (noted.note.kind) {
    case wire::Note::Kind::admit:
      admissions_.apply(noted);
      break;
    case wire::Note::Kind::keep:
      keeper_.apply(noted.frame);
      break;
    case wire::Note::Kind::pause:
      holds_.pauses.apply(noted.author, noted.frame);
      break;
    case wire::Note::Kind::repair:
      holds_.repairs.apply(noted.frame);
      break;
  }
}

}  // namespace rollback::detail::native
