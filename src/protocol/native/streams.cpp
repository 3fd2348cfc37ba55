#include "src/protocol/native/streams.hpp"

#include <bit>

#include "codec/native/changes.hpp"
#include "src/basics/assert.hpp"
#include "src/basics/inlining.hpp"
#include "src/protocol/peer_port.hpp"

namespace rollback::detail::native {

Streams::Streams(Arena& arena, const Layout& layout, InputHistory& inputs) noexcept
    : layout_(layout), inputs_(inputs) {
  newest_.fill(no_frame);
  streams_ = arena.take<Stream>(layout.machines, [&](std::size_t machine) {
    const std::size_t own_slots = layout.slots[machine].size();
    const std::size_t row_size = own_slots * inputs.input_size();
    largest_row_ = std::max(largest_row_, row_size + (own_slots * wire::change_overhead));
    return Stream{.slots = layout.slots[machine],
                  .row_size = row_size,
                  .most_rows = static_cast<Frame>(
                      std::min(wire::Rows::most, wire::max_expanded_size / row_size))};
  });
  row_ = arena.take<std::byte>(largest_row_).data();
  changes_ = arena.take<std::byte>(max_input_datagram + largest_row_).data();
}

// A row is sent many times, to every member, and most rows repeat the one before.
void Streams::publish(Frame frame) noexcept {
  Stream& own = streams_[layout_.self];
  for (Frame& newest = newest_[layout_.self]; newest < frame; ++newest) {
    bool repeats = true;
    for (const std::size_t slot : own.slots) {
      repeats =
          repeats && equal_small(inputs_.input(newest, slot).data(),
                                 inputs_.input(newest + 1, slot).data(), inputs_.input_size());
    }
    own.repeats = (own.repeats << 1U) | (repeats ? 1U : 0U);
  }
}

bool Streams::reaches_back_to(std::size_t machine, Frame held) const noexcept {
  // Guesses for later frames take the places of old rows.
  return held >= streams_[machine].first - 1 &&
         held >= std::max(newest_[machine], inputs_.present()) - (3 * longest_lead);
}

wire::Rows Streams::pack(std::size_t machine, Frame first, std::size_t room, bool forced) noexcept {
  ROLLBACK_ASSERT(reaches_back_to(machine, first - 1) && room <= max_input_datagram);
  const Stream& stream = streams_[machine];
  Frame last = std::min(newest_[machine], first + stream.most_rows - 1);
  const Entry* note = stream.newest_note >= first ? first_note(machine, first, last) : nullptr;
  last = note != nullptr ? note->frame : last;

  wire::ChangeWriter writer(changes_);
  const std::byte* end = changes_;
  Frame frame = first;
  const Frame newest = newest_[machine];
  const std::uint64_t repeats = newest - first < 64 ? stream.repeats : 0;
  for (const std::size_t size = inputs_.input_size(), row_size = stream.row_size; frame <= last;
       ++frame) {
    const Frame same = std::min<Frame>(
        std::countl_one(repeats << ((63U - static_cast<unsigned>(newest - frame)) % 64U)),
        last + 1 - frame);
    writer.skip(static_cast<std::size_t>(same) * row_size);
    frame += same;
    if (frame > last) {
      break;
    }
    for (const std::size_t slot : stream.slots) {
      writer.add(inputs_.input(frame - 1, slot).data(), inputs_.input(frame, slot).data(), size);
    }
    if (writer.end() > changes_ + room) {
      if (forced && frame == first) {
        end = writer.end();
        ++frame;
      }
      break;
    }
    end = writer.end();
  }
  return {.first = first,
          .count = static_cast<std::uint8_t>(frame - first),
          .note = note != nullptr && frame > last ? std::optional(note->note) : std::nullopt,
          .changes = Bytes(changes_, end)};
}

std::optional<RejectReason> Streams::check(std::size_t machine, const wire::Rows& rows,
                                           std::size_t& changes_end) const noexcept {
  if (rows.count > streams_[machine].most_rows) {
    return RejectReason::payload_too_large;
  }
  // No honest row is further ahead, and with one that is we could not reach back for a member.
  const Frame furthest = std::min(inputs_.room_through(), newest_[layout_.self] + longest_lead);
  if (rows.first < 0 || rows.first > furthest + 1 - rows.count) {
    return RejectReason::bad_frame;
  }
  if (rows.note) {
    const Frame last = rows.first + rows.count - 1;
    if (rows.count == 0 || rows.note->machine >= layout_.machines ||
        (last > newest_[machine] && !has_room_for_note(machine, last))) {
      return RejectReason::bad_value;
    }
  }
  return wire::check_changes(rows.changes, rows.count, streams_[machine].row_size, changes_end);
}

bool Streams::take(std::size_t machine, const wire::Rows& rows, std::size_t changes_end) noexcept {
  const Frame held = newest_[machine];
  const Frame last = rows.first + rows.count - 1;
  if (rows.first > held + 1 || last <= held) {
    return false;
  }
  const Stream& stream = streams_[machine];
  const std::size_t size = inputs_.input_size();
  std::byte* next = row_;
  for (const std::size_t slot : stream.slots) {
    copy_small(next, inputs_.input(held, slot).data(), size);
    next += size;
  }
  wire::ChangeReader reader(rows.changes);
  std::size_t start = static_cast<std::size_t>(held + 1 - rows.first) * stream.row_size;
  bool more = changes_end > start && reader.next();
  for (Frame frame = held + 1; frame <= last; ++frame, start += stream.row_size) {
    for (; more && reader.position() < start + stream.row_size; more = reader.next()) {
      if (reader.position() >= start) {
        copy_small(row_ + (reader.position() - start), reader.bytes().data(),
                   reader.bytes().size());
      }
    }
    next = row_;
    for (const std::size_t slot : stream.slots) {
      inputs_.add(slot, next);
      next += size;
    }
  }
  newest_[machine] = last;
  if (rows.note) {
    add_note(machine, last, *rows.note);
  }
  return true;
}

void Streams::close(std::size_t machine) noexcept {
  for (const std::size_t slot : streams_[machine].slots) {
    inputs_.freeze(slot, newest_[machine]);
  }
}

void Streams::reopen(std::size_t machine, Frame first) noexcept {
  Stream& stream = streams_[machine];
  for (const std::size_t slot : stream.slots) {
    inputs_.reopen(slot, first);
  }
  stream.first = first;
  stream.notes = {};
  newest_[machine] = first - 1;
}

void Streams::start_at(Frame first, std::span<const Input> earlier) noexcept {
  for (std::size_t slot = 0; slot < earlier.size(); ++slot) {
    inputs_.set_earlier_input(slot, earlier[slot].bytes.data());
  }
  newest_.fill(first - 1);
  for (Stream& stream : streams_) {
    stream.first = first;
  }
}

std::optional<Frame> Streams::announce(const wire::Note& note, Frame alignment) noexcept {
  const Frame frame = next_row(alignment);
  if (!has_room_for_note(layout_.self, frame)) {
    return std::nullopt;
  }
  add_note(layout_.self, frame, note);
  return frame;
}

Streams::Noted Streams::pop_note() noexcept {
  const Frame frame = std::exchange(next_note_, never);
  std::optional<Noted> next;
  for (std::size_t machine = 0; machine < streams_.size(); ++machine) {
    for (Entry& entry : streams_[machine].notes) {
      if (entry.pending && entry.frame == frame && !next) {
        next = {machine, frame, entry.note};
        entry.pending = false;
      } else if (entry.pending) {
        next_note_ = std::min(next_note_, entry.frame);
      }
    }
  }
  ROLLBACK_ASSERT(next.has_value());
  return next.value_or(Noted{});
}

bool Streams::has_room_for_note(std::size_t machine, Frame frame) const noexcept {
  const Entry& entry = streams_[machine].notes[place_of(frame)];
  return entry.frame == no_frame || (!entry.pending && entry.frame / block != frame / block);
}

ROLLBACK_RARE const Streams::Entry* Streams::first_note(std::size_t machine, Frame first,
                                                        Frame last) const noexcept {
  const Entry* found = nullptr;
  for (const Entry& entry : streams_[machine].notes) {
    if (entry.frame >= first && entry.frame <= last) {
      found = &entry;
      last = entry.frame;
    }
  }
  return found;
}

ROLLBACK_RARE void Streams::add_note(std::size_t machine, Frame frame,
                                     const wire::Note& note) noexcept {
  Stream& stream = streams_[machine];
  stream.notes[place_of(frame)] = {frame, note, true};
  stream.newest_note = std::max(stream.newest_note, frame);
  next_note_ = std::min(next_note_, frame);
}

}  // namespace rollback::detail::native
