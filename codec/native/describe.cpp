#include "codec/native/describe.hpp"

#include <array>

#include "codec/field_printer.hpp"
#include "codec/native/changes.hpp"
#include "codec/native/datagram.hpp"
#include "codec/v2/describe.hpp"

namespace rollback::codec::native {
namespace {

// The decoder has checked the range of each.
const char* word_for(Standing standing) {
  return std::array{"in", "out", "closed"}[static_cast<std::size_t>(standing)];
}

const char* word_for(Cause cause) {
  return std::array{"none", "left", "silent", "stalled", "failed", "kicked", "join_failed"}
      [static_cast<std::size_t>(cause)];
}

const char* word_for(Regard regard) {
  return std::array{"founder", "vacancy", "member"}[static_cast<std::size_t>(regard)];
}

const char* word_for(Note::Kind kind) {
  return std::array{"admit", "keep", "pause", "repair"}[static_cast<std::size_t>(kind)];
}

const char* word_for(Join::Wish wish) {
  return std::array{"nothing", "state", "entry"}[static_cast<std::size_t>(wish)];
}

std::string record_of(const Seat& seat) {
  return std::to_string(seat.life) + ':' + word_for(seat.standing) + ':' + word_for(seat.cause) +
         ':' + std::to_string(seat.holds);
}

std::string record_of(const Member& member) {
  return std::to_string(member.life) + (member.present ? ":1:" : ":0:") +
         std::to_string(member.nonce) + ':' + std::to_string(member.rest) + ':' +
         std::to_string(member.paused);
}

std::string record_of(const Run& run) {
  return std::to_string(run.first) + ':' + std::to_string(run.count);
}

std::string refusal(const Rejection& rejection) {
  return "reject " + describe(rejection);
}

class NativePrinter : public FieldPrinter {
public:
  using FieldPrinter::FieldPrinter;
  using FieldPrinter::operator();

  template <class Enum>
  bool operator()(std::string_view field, Enum value, UpTo<Enum> /*domain*/) {
    return print(field, word_for(value));
  }

  bool operator()(std::string_view field, const Checksum& value) {
    return print(field, "0x" + to_string(value));
  }

  bool operator()(std::string_view field, Bytes bytes, Counted /*size*/) {
    return (*this)(field, bytes);
  }

  bool operator()(std::string_view field, Bytes bytes, ToTheEnd /*size*/) {
    return field == "changes" ? print_changes(bytes) : (*this)(field, bytes);
  }

  template <class T>
  bool operator()(std::string_view /*field*/, const std::optional<T>& record) {
    return !record || T::fields(*record, *this);
  }

  template <class T>
  bool operator()(std::string_view field, const ShortList<T>& list) {
    std::string text;
    for (const T& item : std::span(list.items).first(list.count)) {
      text.append(text.empty() ? "" : ",").append(record_of(item));
    }
    return print(field, text);
  }

  bool print_changes(Bytes changes) {
    std::string text;
    ChangeReader reader(changes);
    while (reader.next()) {
      text.append(text.empty() ? "" : ",").append(std::to_string(reader.position()));
      text.append(":").append(detail::hex_of(reader.bytes()));
    }
    cut_short_ = reader.cut_short();
    return print("changes", text);
  }

  [[nodiscard]] std::string verdict() const {
    return cut_short_ ? refusal({RejectReason::payload_truncated, "changes"}) : "accept " + line();
  }

private:
  bool cut_short_ = false;
};

std::string verdict_on_data(Bytes datagram) {
  SentData sent;
  if (const auto rejection = decode(datagram, sent)) {
    return refusal(*rejection);
  }
  const Rows& rows = sent.data.rows;
  const Extras extras = sent.data.extras.value_or(Extras());
  NativePrinter print(Data::name);
  print("mixed_id", sent.mixed_id);
  print("first", rows.first);
  print("count", rows.count);
  print("ack", sent.data.ack);
  if (extras.ping) {
    Extras::Ping::fields(*extras.ping, print);
  }
  if (extras.pong) {
    print("pong", *extras.pong);
  }
  for (const Extras::Report& report : std::span(extras.reports).first(extras.report_count)) {
    Extras::Report::fields(report, print);
  }
  print("note", rows.note);
  print.print_changes(rows.changes);
  return print.verdict();
}

std::string verdict_on_control(Bytes datagram) {
  Control message;
  if (const auto rejection = decode(datagram, message)) {
    return refusal(*rejection);
  }
  return std::visit(
      [&]<class T>(const T& body) {
        NativePrinter print(T::name);
        print("conn_id", message.conn_id);
        T::fields(body, print);
        return print.verdict();
      },
      message.body);
}

}  // namespace

std::string verdict_on(Bytes datagram, HotJoin hot_join) {
  if (is_data(datagram)) {
    return verdict_on_data(datagram);
  }
  return is_control(datagram) ? verdict_on_control(datagram) : verdict_as_v2(datagram, hot_join);
}

std::string verdict_as_v2(Bytes datagram, HotJoin hot_join) {
  Message message;
  if (const auto rejection = codec::decode(datagram, hot_join, message)) {
    return refusal(*rejection);
  }
  const auto* request = std::get_if<SyncRequest>(&message.body);
  const bool offers = request != nullptr && request->token == offer_token(message.conn_id);
  return "accept " + describe(message) + (offers ? " offers=native" : "");
}

}  // namespace rollback::codec::native
