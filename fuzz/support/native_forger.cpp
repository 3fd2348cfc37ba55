#include "fuzz/support/native_forger.hpp"

#include <deque>
#include <limits>

namespace rollback::fuzz {
namespace {

namespace native = codec::native;

// Visits a message's fields, skips as many as the edits say, changes the next, and so on.
class NativeEditor {
public:
  NativeEditor(Frame present, Choices edits) : present_(present), edits_(edits) { plan(); }

  template <std::unsigned_integral Integer>
  bool operator()(std::string_view /*name*/, Integer& value, codec::AsDigest /*format*/ = {}) {
    return edit([&] {
      const std::uint64_t old = value;
      const std::uint64_t byte = edits_.below(256);
      value =
          static_cast<Integer>(edits_.among<std::uint64_t>({byte, old + byte, old - byte, ~byte}));
    });
  }

  bool operator()(std::string_view /*name*/, std::int8_t& value) {
    return edit([&] { value = edits_.number<std::int8_t>(); });
  }

  bool operator()(std::string_view /*name*/, bool& value) {
    return edit([&] { value = !value; });
  }

  bool operator()(std::string_view /*name*/, Frame& value, codec::AtLeast domain) {
    return edit([&] {
      constexpr std::int64_t highest = std::numeric_limits<Frame>::max();
      const auto shift = static_cast<std::int64_t>(edits_.below(256)) - 128;
      const auto base = edits_.among<std::int64_t>({value, present_, 0, highest, highest - 8192});
      value = static_cast<Frame>(std::clamp<std::int64_t>(base + shift, domain.lowest, highest));
    });
  }

  template <class Small>
  bool operator()(std::string_view /*name*/, Small& value, codec::UpTo<Small> domain) {
    return edit([&] {
      value = static_cast<Small>(edits_.below(static_cast<std::size_t>(domain.highest) + 1));
    });
  }

  bool operator()(std::string_view name, Checksum& value) { return (*this)(name, value.low); }

  template <class Size>
  bool operator()(std::string_view /*name*/, Bytes& value, Size /*size*/) {
    return edit([&] {
      ByteVector& bytes = kept_.emplace_back(value.begin(), value.end());
      bytes.resize(edits_.flag() ? edits_.below(256) : bytes.size());
      for (std::size_t count = edits_.below(4); count > 0 && !bytes.empty(); --count) {
        const std::size_t position = edits_.below(256) % bytes.size();
        bytes[position] = std::byte{edits_.number<std::uint8_t>()};
      }
      value = bytes;
    });
  }

  template <class T>
  bool operator()(std::string_view name, std::optional<T>& value) {
    edit([&] { value = value ? std::nullopt : std::optional(T()); });
    if constexpr (std::integral<T>) {
      return !value || (*this)(name, *value);
    } else {
      return !value || T::fields(*value, *this);
    }
  }

  template <class T>
  bool operator()(std::string_view name, native::ShortList<T>& list) {
    (*this)(name, list.count, codec::UpTo<std::uint8_t>{limits::max_players});
    for (T& item : std::span(list.items).first(list.count)) {
      T::fields(item, *this);
    }
    return true;
  }

  void edit_data(native::Data& data) {
    (*this)("first", data.rows.first, codec::real_frame);
    (*this)("count", data.rows.count, codec::UpTo<std::uint8_t>{native::Rows::most});
    edit([&] { data.ack = static_cast<int>(edits_.below(128)) + native::Data::lowest_ack; });
    (*this)("changes", data.rows.changes, native::ToTheEnd());
    (*this)("note", data.rows.note);
    native::Extras& extras = data.extras ? *data.extras : data.extras.emplace();
    (*this)("ping", extras.ping);
    (*this)("pong", extras.pong);
    (*this)("reports", extras.report_count, codec::UpTo<std::uint8_t>{3});
    for (auto& report : std::span(extras.reports).first(extras.report_count)) {
      native::Extras::Report::fields(report, *this);
    }
  }

private:
  void plan() { skips_ = edits_.empty() ? -1 : static_cast<int>(edits_.below(32)); }

  template <class Change>
  bool edit(const Change& change) {
    if (skips_-- == 0) {
      change();
      plan();
    }
    return true;
  }

  Frame present_;
  Choices edits_;
  int skips_ = 0;
  std::deque<ByteVector> kept_;
};

template <class Message>
Message read_or_default(Bytes datagram) {
  native::Control message;
  const Message* body =
      native::decode(datagram, message) ? nullptr : std::get_if<Message>(&message.body);
  return body != nullptr ? *body : Message();
}

native::Fetch fetch_of_offer(const NativeScene& scene) {
  const auto status = read_or_default<native::Status>(scene.offer);
  const auto notice = read_or_default<native::Notice>(scene.offer);
  const native::Label label = notice.repair.value_or(
      notice.offer.value_or(status.kept.value_or(status.vote.value_or(native::Vote()).state)));
  native::Fetch fetch{.frame = label.frame,
                      .tag = static_cast<std::uint32_t>(label.checksum.low),
                      .budget = 0xFFFF,
                      .runs = {.count = 1}};
  fetch.runs.items[0].count = 64;
  return fetch;
}

// The least that the victim could accept, with `zeros` for its bytes.
native::Body invent_native(std::size_t kind, const NativeScene& scene, Bytes zeros) {
  const Scene& match = scene.match;
  const auto machines = static_cast<std::uint8_t>(match.players);
  switch (kind) {
    case native_kind<native::Status>:
      return native::Status{.number = 1, .started = true, .seats = {.count = machines}};
    case native_kind<native::Pass>: {
      // All zeros, or GCC 16 warns of copying its empty optional.
      auto pass = native::Pass();
      pass.machine = scene.via.from;
      pass.rows.first = match.present;
      pass.rows.count = 4;
      return pass;
    }
    case native_kind<native::Bye>:
      return native::Bye();
    case native_kind<native::Join>:
      return native::Join{.wish = native::Join::Wish::state, .accepted = 0xFFFF};
    case native_kind<native::Welcome>: {
      native::Welcome welcome{.members = {.count = machines}};
      welcome.members.items.fill({.present = true});
      welcome.members.items[scene.via.to].nonce = read_or_default<native::Hello>(scene.hello).nonce;
      welcome.first = std::max(read_or_default<native::Join>(scene.join).kept, 0) + 2;
      return welcome;
    }
    case native_kind<native::Fetch>:
      return fetch_of_offer(scene);
    case native_kind<native::Piece>: {
      const auto fetch = read_or_default<native::Fetch>(scene.fetch);
      return native::Piece{.serial = fetch.serial,
                           .first = fetch.runs.items[0].first,
                           .count = 1,
                           .cells = zeros.first(std::min(match.state_size, zeros.size()))};
    }
    case native_kind<native::Recap>: {
      const auto join = read_or_default<native::Join>(scene.join);
      return native::Recap{.kept = std::max(join.kept, 0),
                           .total = join.inputs + 8,
                           .first = join.inputs,
                           .count = 8};
    }
    case native_kind<native::Watch>:
      return native::Watch{.numbering = {.number = 1}, .live = true};
    case native_kind<native::Notice>:
      return native::Notice{.numbering = {.number = 1}, .oldest = 0, .from_zero = true};
    case native_kind<native::Via>:
      return scene.via;
    default:
      return native::Hello();
  }
}

}  // namespace

ByteVector forge_native(std::size_t kind, Bytes model, const NativeScene& scene, Choices edits) {
  NativeEditor editor(scene.match.present, edits);
  ByteVector buffer(2048);
  const auto encoded = [&](const auto& message) {
    const Bytes datagram = native::encode(scene.match.conn_id, message, buffer);
    return ByteVector(datagram.begin(), datagram.end());
  };
  if (kind == data_kind) {
    native::SentData sent;
    if (!model.empty() && !native::decode(model, sent)) {
      sent.complete(std::max(scene.match.present, 512));
    }
    editor.edit_data(sent.data);
    return encoded(sent.data);
  }
  const ByteVector zeros(256);
  native::Control message;
  if (kind == native_kind<native::Via> && !scene.via.datagram.empty()) {
    message.body = scene.via;
  } else if (native::decode(model, message)) {
    message.body = invent_native(kind, scene, zeros);
  }
  if (auto* hello = std::get_if<native::Hello>(&message.body)) {
    hello->token = native::offer_token(scene.victim_id);
  }
  return std::visit(
      [&]<class Message>(Message& body) {
        Message::fields(body, editor);
        return encoded(body);
      },
      message.body);
}

}  // namespace rollback::fuzz
