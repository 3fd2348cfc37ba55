#include "codec/native/datagram.hpp"

#include <array>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/basics/inlining.hpp"
#include "src/basics/small_bytes.hpp"

namespace rollback::codec::native {
namespace {

constexpr std::size_t data_header_size = 7;

// In the first byte of Data.
constexpr unsigned has_extras = 0x40;

// In the byte that then follows the header.
constexpr unsigned has_ping = 0x01;
constexpr unsigned has_pong = 0x02;
constexpr unsigned report_count_shift = 2;
constexpr unsigned has_note = 0x10;
constexpr unsigned known_extras = 0x1F;

ROLLBACK_APART std::optional<Rejection> decode_extras(Data& data) noexcept {
  FieldReader read(data.rows.changes);
  std::uint8_t flags = 0;
  if (!read("extras", flags)) {
    return read.rejection();
  }
  if ((flags & ~known_extras) != 0) {
    return Rejection{RejectReason::unknown_flags, "extras"};
  }
  Extras& extras = data.extras.emplace();
  extras.report_count = static_cast<std::uint8_t>((flags >> report_count_shift) & 3U);
  bool whole = ((flags & has_ping) == 0 ||
                Extras::Ping::fields(extras.ping.emplace(Extras::Ping()), read)) &&
               ((flags & has_pong) == 0 || read("pong", extras.pong.emplace()));
  for (Extras::Report& report : std::span(extras.reports).first(extras.report_count)) {
    whole = whole && Extras::Report::fields(report, read);
  }
  whole = whole &&
          ((flags & has_note) == 0 || Note::fields(data.rows.note.emplace(Note()), read)) &&
          read("changes", data.rows.changes, ToTheEnd{});
  return whole ? std::nullopt : std::optional(read.rejection());
}

ROLLBACK_APART std::size_t encode_extras(const Data& data, std::span<std::byte> buffer) noexcept {
  static constexpr Extras none{};
  const Extras& extras = data.extras ? *data.extras : none;
  FieldWriter write(buffer);
  write("extras",
        static_cast<std::uint8_t>((extras.ping ? has_ping : 0) | (extras.pong ? has_pong : 0) |
                                  (unsigned{extras.report_count} << report_count_shift) |
                                  (data.rows.note ? has_note : 0)));
  if (extras.ping) {
    Extras::Ping::fields(*extras.ping, write);
  }
  if (extras.pong) {
    write("pong", *extras.pong);
  }
  for (const Extras::Report& report : std::span(extras.reports).first(extras.report_count)) {
    Extras::Report::fields(report, write);
  }
  if (data.rows.note) {
    Note::fields(*data.rows.note, write);
  }
  return write.written().size();
}

// It reads in place, since GCC 12 at -O2 loses bytes when a Body is assigned from a temporary one.
template <class T>
// NOLINTNEXTLINE(bugprone-exception-escape): a Body always has a value.
bool read_body(FieldReader& read, Body& body) noexcept {
  return T::fields(body.emplace<T>(), read) && read.at_end();
}

template <std::size_t... Kinds>
constexpr auto make_body_readers(std::index_sequence<Kinds...> /*kinds*/) noexcept {
  return std::array{&read_body<std::variant_alternative_t<Kinds, Body>>...};
}

constexpr auto body_readers =
    make_body_readers(std::make_index_sequence<std::variant_size_v<Body>>());

}  // namespace

// The first three bytes are, from the highest bit: 0, extras, 5 of count, 7 of ack and 10 of first.
std::optional<Rejection> decode(Bytes datagram, SentData& sent) noexcept {
  ROLLBACK_ASSERT(is_data(datagram));
  if (datagram.size() < data_header_size) {
    return Rejection{RejectReason::truncated, "header"};
  }
  const auto byte = [&](std::size_t index) { return std::to_integer<unsigned>(datagram[index]); };
  const unsigned word = (byte(0) << 16U) | (byte(1) << 8U) | byte(2);
  Data& data = sent.data;
  sent.mixed_id = load_le<std::uint32_t>(datagram.data() + 3);
  data.rows = {.first = static_cast<Frame>(word & 0x3FFU),
               .count = static_cast<std::uint8_t>((word >> 17U) & 0x1FU),
               .changes = datagram.subspan(data_header_size)};
  data.ack = static_cast<int>((word >> 10U) & 0x7FU) + Data::lowest_ack;
  data.extras.reset();
  return (byte(0) & has_extras) != 0 ? decode_extras(data) : std::nullopt;
}

Bytes encode(std::uint32_t conn_id, const Data& data, std::span<std::byte> buffer) noexcept {
  const Rows& rows = data.rows;
  ROLLBACK_ASSERT(rows.first >= 0 && rows.count <= Rows::most && data.ack >= Data::lowest_ack &&
                  data.ack <= Data::highest_ack);
  const auto first = static_cast<std::uint32_t>(rows.first);
  const bool extended = data.extras || rows.note;
  const std::uint32_t word =
      ((extended ? has_extras : 0) << 16U) | (std::uint32_t{rows.count} << 17U) |
      (static_cast<std::uint32_t>(data.ack - Data::lowest_ack) << 10U) | (first & 0x3FFU);
  buffer[0] = static_cast<std::byte>(word >> 16U);
  buffer[1] = static_cast<std::byte>(word >> 8U);
  buffer[2] = static_cast<std::byte>(word);
  store_le(buffer.data() + 3, conn_id ^ (first >> Data::first_bits));
  const std::size_t size =
      data_header_size + (extended ? encode_extras(data, buffer.subspan(data_header_size)) : 0);
  ROLLBACK_ASSERT(size + rows.changes.size() <= buffer.size());
  detail::copy_small(buffer.data() + size, rows.changes.data(), rows.changes.size());
  return buffer.first(size + rows.changes.size());
}

std::optional<Rejection> decode(Bytes datagram, Control& message) noexcept {
  FieldReader read(datagram);
  std::uint8_t kind = 0;
  if (!read("header", kind) || !read("header", message.conn_id)) {
    return read.rejection();
  }
  const auto index = static_cast<std::uint8_t>(kind - first_kind);
  if (index >= body_readers.size()) {
    return Rejection{RejectReason::unknown_tag, {}};
  }
  return body_readers[index](read, message.body) ? std::nullopt : std::optional(read.rejection());
}

}  // namespace rollback::codec::native
