// The native codec alone, on seeded random messages.

#include "codec/native/changes.hpp"
#include "tests/native/native_match.hpp"

namespace rollback::test {
namespace {

// Gives each field of a message a random value of its domain, and lists all that it gave or finds.
class FieldVisitor {
public:
  FieldVisitor() = default;
  explicit FieldVisitor(std::uint64_t seed) : random_(std::in_place, seed), pool_(300) {
    std::ranges::generate(pool_, [&] { return static_cast<std::byte>(random_->next()); });
  }

  template <std::integral Integer>
  bool operator()(std::string_view name, Integer& value, codec::AsDigest /*format*/ = {}) {
    return visit(name, value, std::is_same_v<Integer, bool> ? 2 : ~0ULL);
  }
  bool operator()(std::string_view name, Frame& value, codec::AtLeast domain) {
    visit(name, value, 1ULL << 31U);
    return value >= domain.lowest;
  }
  template <class Small>
  bool operator()(std::string_view name, Small& value, codec::UpTo<Small> domain) {
    return visit(name, value, static_cast<std::uint64_t>(domain.highest) + 1);
  }
  bool operator()(std::string_view name, Checksum& value) {
    return (*this)(name, value.low) && (*this)(name, value.high);
  }
  bool operator()(std::string_view name, Bytes& value, wire::Counted size) {
    std::size_t length = value.size();
    visit(name, length, std::min(size.most, pool_.size()) + 1);
    value = random_ ? Bytes(pool_).last(length) : value;
    text += to_hex(value);
    return true;
  }
  bool operator()(std::string_view name, Bytes& value, wire::ToTheEnd /*size*/) {
    (*this)(name, value, wire::Counted{20});
    open_end = value.size();
    return true;
  }
  template <class T>
  bool operator()(std::string_view name, std::optional<T>& value) {
    bool present = value.has_value();
    (*this)(name, present);
    value = present ? std::optional(value.value_or(T())) : std::nullopt;
    if constexpr (std::integral<T>) {
      return !present || (*this)(name, *value);
    } else {
      return !present || T::fields(*value, *this);
    }
  }
  template <class T>
  bool operator()(std::string_view name, wire::ShortList<T>& list) {
    visit(name, list.count, list.items.size() + 1);
    return std::ranges::all_of(std::span(list.items).first(list.count),
                               [&](T& item) { return T::fields(item, *this); });
  }

  void visit_data(wire::Data& data) {
    int ack = data.ack - wire::Data::lowest_ack;
    visit("ack", ack, 128);
    data.ack = ack + wire::Data::lowest_ack;
    visit("first", data.rows.first, 2'000'000'000);
    visit("count", data.rows.count, wire::Rows::most + 1);
    wire::Extras extras = data.extras.value_or(wire::Extras());
    (*this)("note", data.rows.note);
    (*this)("ping", extras.ping);
    (*this)("pong", extras.pong);
    visit("reports", extras.report_count, extras.reports.size() + 1);
    for (auto& report : std::span(extras.reports).first(extras.report_count)) {
      wire::Extras::Report::fields(report, *this);
    }
    if (extras.ping || extras.pong || extras.report_count > 0) {
      data.extras = extras;
    }
    (*this)("changes", data.rows.changes, wire::ToTheEnd());
  }

  std::string text;
  std::size_t open_end = 0;  // The size of a last field that takes whatever remains.

private:
  template <class T>
  bool visit(std::string_view name, T& value, std::uint64_t bound) {
    value = random_ ? static_cast<T>(random_->below(bound)) : value;
    text += " " + std::string(name) + "=" + std::to_string(static_cast<std::int64_t>(value));
    return true;
  }

  std::optional<detail::Random> random_;
  ByteVector pool_;
};

// Each length is in a buffer of its own, so that a sanitizer sees a read past the end.
template <class Decoded>
void check_truncations(const ByteVector& datagram, std::size_t open_end) {
  for (std::size_t size = 1; size < datagram.size(); ++size) {
    const ByteVector cut(datagram.data(), datagram.data() + size);
    Decoded decoded;
    REQUIRE(wire::decode(cut, decoded).has_value() == (size < datagram.size() - open_end));
  }
}

TEST_CASE_TEMPLATE("a native message survives encoding, and is refused if it is cut short", Message,
                   wire::Hello, wire::Status, wire::Pass, wire::Bye, wire::Join, wire::Welcome,
                   wire::Via, wire::Fetch, wire::Piece, wire::Recap) {
  for (std::uint64_t seed = 0; seed < seeds(200); ++seed) {
    INFO("seed " << seed);
    FieldVisitor given(seed);
    Message message;
    REQUIRE(Message::fields(message, given));
    const auto conn_id = static_cast<std::uint32_t>(detail::Random(seed).next());
    const ByteVector datagram = native_datagram(conn_id, message);
    REQUIRE(wire::is_control(datagram));
    REQUIRE(!wire::is_data(datagram));

    wire::Control decoded;
    REQUIRE(!wire::decode(datagram, decoded));
    FieldVisitor found;
    Message::fields(std::get<Message>(decoded.body), found);
    REQUIRE(decoded.conn_id == conn_id);
    REQUIRE(found.text == given.text);
    check_truncations<wire::Control>(datagram, given.open_end);
  }
}

TEST_CASE("Data survives encoding within 512 frames of the receiver, and no further") {
  for (std::uint64_t seed = 0; seed < seeds(2000); ++seed) {
    INFO("seed " << seed);
    FieldVisitor given(seed);
    wire::Data data;
    given.visit_data(data);
    const auto conn_id = static_cast<std::uint32_t>(detail::Random(seed).next());
    const ByteVector datagram = native_datagram(conn_id, data);
    REQUIRE(wire::is_data(datagram));
    REQUIRE(datagram.size() - data.rows.changes.size() <=
            (data.extras ? wire::full_overhead : wire::bare_overhead));

    for (const Frame distance : {-1024, -512, -511, 0, 512, 513, 1024, 65'536}) {
      wire::SentData sent;
      REQUIRE(!wire::decode(datagram, sent));
      const bool near = distance >= -511 && distance <= 512;
      REQUIRE((sent.complete(data.rows.first + distance) == conn_id) == near);
      FieldVisitor found;
      found.visit_data(sent.data);
      REQUIRE((found.text == given.text) == near);
    }
    check_truncations<wire::SentData>(datagram, given.open_end);
  }
}

// `rows` begins with the row before the first, which is given. The others are filled in.
void apply_changes(Bytes changes, ByteVector& rows, std::size_t row_size) {
  std::vector<std::optional<std::byte>> changed(rows.size() - row_size);
  for (wire::ChangeReader reader(changes); reader.next();) {
    for (std::size_t index = 0; index < reader.bytes().size(); ++index) {
      changed.at(reader.position() + index) = reader.bytes()[index];
    }
  }
  for (std::size_t index = 0; index < changed.size(); ++index) {
    rows[row_size + index] = changed[index].value_or(rows[index]);
  }
}

TEST_CASE("rows survive being coded as changes, and grow by at most four bytes an input") {
  for (std::uint64_t seed = 0; seed < seeds(600); ++seed) {
    INFO("seed " << seed);
    detail::Random random(seed);
    const std::size_t size = seed % 4 == 0 ? limits::max_input_size : 1 + random.below(70);
    const std::size_t row_size = size * (1 + random.below(4));
    const std::size_t count = 1 + random.below(wire::Rows::most);
    const double density = std::array{0.0, 0.002, 0.05, 0.3, 0.7, 1.0}[random.below(6)];
    ByteVector rows((count + 1) * row_size);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const bool fresh = index < row_size || random.chance(density);
      rows[index] = fresh ? static_cast<std::byte>(random.next()) : rows[index - row_size];
    }

    ByteVector changes(2 * rows.size() * wire::change_overhead);
    wire::ChangeWriter writer(changes.data());
    for (std::size_t start = 0; start < count * row_size; start += size) {
      const std::byte* before = writer.end();
      writer.add(&rows[start], &rows[start + row_size], size);
      REQUIRE(static_cast<std::size_t>(writer.end() - before) <= size + wire::change_overhead);
    }
    changes.resize(static_cast<std::size_t>(writer.end() - changes.data()));
    REQUIRE(!wire::check_changes(changes, count, row_size));
    ByteVector decoded(rows.data(), rows.data() + row_size);
    decoded.resize(rows.size());
    apply_changes(changes, decoded, row_size);
    REQUIRE(to_hex(decoded) == to_hex(rows));

    // Only the end of a change is a place to stop.
    std::vector<bool> is_whole(changes.size() + 1);
    for (wire::ChangeReader reader(changes); reader.next();) {
      is_whole[static_cast<std::size_t>(reader.bytes().data() - changes.data()) +
               reader.bytes().size()] = true;
    }
    for (std::size_t length = 1; length < std::min<std::size_t>(changes.size(), 300); ++length) {
      REQUIRE(wire::check_changes(Bytes(changes).first(length), count, row_size) ==
              (is_whole[length] ? std::nullopt : std::optional(RejectReason::payload_truncated)));
    }
  }
}

}  // namespace
}  // namespace rollback::test
