#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include <rollback/clock.hpp>
#include <rollback/socket_check.hpp>

#include "sockets/check/slow_calls.hpp"
#include "src/basics/random.hpp"

namespace rollback {
namespace detail {

// A test datagram is known by its size: the content follows from that and from the sender, so a
// datagram that was cut, joined or altered matches nothing that was sent.
class SocketChecker {
public:
  SocketChecker(NonBlockingSocket& a, NonBlockingSocket& b, const Address& address_of_b,
                const SocketCheckConfig& config)
      : config_(config), a_(*this, a, b_, "a"), b_(*this, b, a_, "b") {
    a_.peer = address_of_b;
  }

  Result<void> run() {
    using Step = std::pair<std::string_view, void (SocketChecker::*)()>;
    for (const auto& [rule, step] : {
             Step{never_blocks, &SocketChecker::read_while_idle},
             Step{delivers, &SocketChecker::make_contact},
             Step{stable_addresses, &SocketChecker::answer},
             Step{whole_datagrams, &SocketChecker::send_every_size},
             Step{receive_budget, &SocketChecker::read_slowly},
             Step{bad_sends, &SocketChecker::send_badly},
             Step{calls_from_sink, &SocketChecker::answer_from_sink},
             Step{never_blocks, &SocketChecker::flood},
             Step{forwards, &SocketChecker::look_below},
             Step{calls_from_sink, &SocketChecker::reject_from_sink},
         }) {
      rule_ = rule;
      if (config_.on_rule) {
        config_.on_rule(rule);
      }
      (this->*step)();
      if (failure_) {
        return *failure_;
      }
    }
    return {};
  }

private:
  using Sizes = std::set<std::size_t>;

  static constexpr std::string_view never_blocks = "never blocks";
  static constexpr std::string_view delivers = "delivers";
  static constexpr std::string_view stable_addresses = "stable addresses";
  static constexpr std::string_view whole_datagrams = "keeps datagrams whole";
  static constexpr std::string_view receive_budget = "honours the receive budget";
  static constexpr std::string_view bad_sends = "survives bad sends";
  static constexpr std::string_view calls_from_sink = "allows calls from the sink";
  static constexpr std::string_view forwards = "forwards every method";

  static constexpr std::size_t usual_budget = 256;
  static constexpr std::size_t smallest_max_size = 64;
  static constexpr std::size_t largest_tried = 70000;  // Above what 16 bits can count.
  static constexpr int resend_interval = 25;           // Waits.

  // Each step has sizes of its own, so that a late datagram cannot stand in for a lost one.
  static constexpr std::size_t contact_size = 20;
  static constexpr std::size_t misaddressed_size = 21;
  static constexpr std::size_t after_bad_sends_size = 22;
  static constexpr std::size_t question_size = 23;
  static constexpr std::size_t answer_size = 24;
  static constexpr std::size_t after_flood_size = 25;
  static constexpr std::size_t rejected_size = 26;

  struct End final : DatagramSink {
    End(SocketChecker& owner, NonBlockingSocket& checked, End& far_end, std::string_view label)
        : checker(owner), socket(checked), other(far_end), name(label) {}

    void deliver(const Address& from, Bytes datagram) noexcept override {
      ++delivered;
      checker.take(*this, from, datagram);
    }

    SocketChecker& checker;
    NonBlockingSocket& socket;
    End& other;
    std::string_view name;
    Address peer;  // What this end calls the other.
    std::map<std::size_t, std::vector<std::byte>> sent;
    Sizes arrived;
    std::size_t delivered = 0;  // In the current receive.
    SlowCalls slow_sends, slow_flushes, slow_receives;
  };

  template <class... Parts>
  void fail(std::string_view rule, const Parts&... parts) noexcept {
    if (!failure_) {
      failure_.emplace(ErrorCode::broken_socket, rule, ": ", parts...);
    }
  }

  void note_time(SlowCalls& calls, Duration start, const End& end, std::string_view method) {
    calls.add(steady_clock().now() - start, config_.slow_call);
    if (calls.blocks()) {
      fail(never_blocks, end.name, ".", method, " took about ", calls.average().count(),
           " microseconds, call after call");
    }
  }

  void send(End& end, const Address& to, std::size_t size) {
    std::vector<std::byte>& content = end.sent[size];
    if (content.size() != size) {
      Random random((size * 2) + (&end == &a_ ? 0U : 1U));
      content.resize(size);
      std::ranges::generate(content, [&] { return static_cast<std::byte>(random.next()); });
    }
    // Wiped afterwards, which shows up a socket that keeps the pointer.
    const std::span<std::byte> lent = std::span(lent_).first(size);
    std::copy_n(content.data(), size, lent.data());
    const Duration start = steady_clock().now();
    end.socket.send_to(to, lent);
    note_time(end.slow_sends, start, end, "send_to");
    std::fill_n(lent.data(), size, std::byte{});
  }

  void flush(End& end) {
    const Duration start = steady_clock().now();
    end.socket.flush();
    note_time(end.slow_flushes, start, end, "flush");
  }

  void receive(End& end, std::size_t budget) {
    SocketProbe* probe = &end == &a_ ? config_.probe : nullptr;
    const std::size_t read_before = probe != nullptr ? probe->delivered_ : 0;
    end.delivered = 0;
    const Duration start = steady_clock().now();
    end.socket.receive(budget, end);
    if (end.delivered == 0) {  // Otherwise the time is partly ours.
      note_time(end.slow_receives, start, end, "receive");
    }
    if (end.delivered > budget) {
      fail(receive_budget, end.name, ".receive delivered ", end.delivered,
           " datagrams with max_attempts ", budget);
    } else if (probe != nullptr && probe->delivered_ - read_before > budget) {
      fail(receive_budget, "a.receive read ", probe->delivered_ - read_before,
           " datagrams from the socket below with max_attempts ", budget);
    }
  }

  static bool was_sent(const End& sender, Bytes datagram) noexcept {
    const auto content = sender.sent.find(datagram.size());
    return content != sender.sent.end() &&
           std::equal(datagram.data(), datagram.data() + datagram.size(), content->second.data());
  }

  void take(End& end, const Address& from, Bytes datagram) {
    const std::size_t size = datagram.size();
    if (!was_sent(end.other, datagram)) {
      fail(whole_datagrams, end.name, " delivered ", size,
           " bytes that were not sent as one datagram: cut, joined, altered, or read after "
           "send_to had returned");
    } else if (size == misaddressed_size) {
      fail(stable_addresses, "a datagram that was sent to the empty address reached ", end.name);
    } else if (from.kind() == Address::Kind::none) {
      fail(stable_addresses, end.name, " delivered a datagram with no sender");
    } else if (end.peer.kind() != Address::Kind::none && from != end.peer) {
      fail(stable_addresses, end.name, " knew its peer as ", end.peer.to_string(),
           ", but delivered a datagram from ", from.to_string());
    } else {
      end.peer = from;
      end.arrived.insert(size);
      call_back(end, from, datagram);
    }
  }

  void call_back(End& end, const Address& from, Bytes datagram) {
    if (datagram.size() == question_size) {
      send(end, from, answer_size);
      flush(end);
    } else if (datagram.size() == rejected_size) {
      end.socket.reject(from);
    } else {
      return;
    }
    if (!was_sent(end.other, datagram) || from != end.peer) {
      fail(calls_from_sink, "a datagram or its sender changed when the sink called ", end.name,
           datagram.size() == question_size ? ".send_to and flush" : ".reject");
    }
  }

  void wait() const {
    if (config_.wait) {
      config_.wait();
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  // Runs both sockets, and calls `resend` now and then. False if `done` never came true.
  template <class Resend, class Done>
  bool repeat(const Resend& resend, const Done& done) {
    for (int waits = 0; waits < config_.max_waits && !failure_; ++waits) {
      if (waits % resend_interval == 0) {
        resend();
      }
      flush(a_);
      flush(b_);
      wait();
      receive(b_, usual_budget);
      receive(a_, usual_budget);
      if (done()) {
        return true;
      }
    }
    return false;
  }

  void transfer(End& sender, Sizes missing, std::string_view when) {
    const auto resend = [&] {
      for (const std::size_t size : missing) {
        send(sender, sender.peer, size);
      }
    };
    const auto done = [&] {
      std::erase_if(missing, [&](std::size_t size) { return sender.other.arrived.contains(size); });
      return missing.empty();
    };
    if (!repeat(resend, done)) {
      fail(rule_, "no datagram of ", *missing.begin(), " bytes from ", sender.name, " to ",
           sender.peer.to_string(), " arrived in ", config_.max_waits, " waits", when);
    }
  }

  [[nodiscard]] static std::size_t max_size(const End& end) noexcept {
    return std::min(end.socket.max_datagram_size(end.peer), largest_tried);
  }

  // The steps, in order.

  void read_while_idle() {
    for (int call = 0; call < 256 && !failure_; ++call) {
      receive(a_, usual_budget);
      receive(b_, usual_budget);
      flush(a_);
      flush(b_);
    }
  }

  void make_contact() { transfer(a_, {contact_size}, ""); }

  void answer() { transfer(b_, {contact_size}, ", though that is the sender that b reported"); }

  void send_every_size() {
    for (End* end : {&a_, &b_}) {
      const std::size_t most = max_size(*end);
      if (most < smallest_max_size) {
        fail(rule_, end->name, ".max_datagram_size is ", most, "; it must be at least ",
             smallest_max_size);
        return;
      }
      Sizes sizes{1, 2, 3, 4, 5, 127, 128, 255, 256, 257, most - 1, most};
      sizes.erase(sizes.upper_bound(most), sizes.end());
      transfer(*end, sizes, ", though max_datagram_size allows it");
    }
  }

  // Lets a burst pile up, and reads it a little at a time. True if most of it came.
  bool read_one_burst(End& reader, int pause) {
    const Sizes burst{30, 31, 32, 33, 34, 35, 36, 37};
    End& sender = reader.other;
    reader.arrived.clear();
    for (const std::size_t size : burst) {
      send(sender, sender.peer, size);
    }
    const auto most_came = [&] {
      return std::ranges::count_if(
                 burst, [&](std::size_t size) { return reader.arrived.contains(size); }) >= 6;
    };
    for (int waits = 0; waits < 2 * pause && !failure_ && !most_came(); ++waits) {
      flush(sender);
      wait();
      receive(sender, usual_budget);
      if (waits >= pause) {
        receive(reader, static_cast<std::size_t>(waits - pause) % 3);
      }
    }
    return most_came();
  }

  void read_slowly() {
    for (End* reader : {&b_, &a_}) {
      bool kept = false;
      std::int64_t waits = 0;
      for (int pause = resend_interval; !kept && !failure_ && waits < config_.max_waits;
           pause += 5) {
        kept = read_one_burst(*reader, pause);
        waits += std::int64_t{2} * pause;
      }
      if (!kept) {
        fail(rule_, reader->name,
             ".receive loses datagrams when max_attempts is small; those "
             "beyond it must wait for the next call");
      }
    }
  }

  void send_badly() {
    send(a_, Address(), misaddressed_size);
    for (const std::size_t size :
         {std::size_t{0}, max_size(a_) + 1, std::size_t{5000}, largest_tried}) {
      send(a_, a_.peer, size);
    }
    transfer(a_, {after_bad_sends_size},
             ", after an empty, an oversize and a misaddressed one; drop those");
  }

  void answer_from_sink() {
    for (End* end : {&a_, &b_}) {
      if (!repeat([&] { send(*end, end->peer, question_size); },
                  [&] { return end->arrived.contains(answer_size); })) {
        fail(rule_, "no datagram that ", end->other.name, " sent from within deliver arrived");
      }
    }
  }

  // A full queue is where a send blocks, and where a stream writes half a datagram.
  void flood() {
    const std::size_t most = std::min(max_size(a_), NonBlockingSocket::default_max_datagram_size);
    for (std::size_t count = 0; count < config_.flood && !failure_; ++count) {
      send(a_, a_.peer, most - (count % 7));
      if (count % 4 == 3) {
        flush(a_);
      }
    }
    rule_ = delivers;
    transfer(a_, {after_flood_size}, ", after a flood");
  }

  void look_below() {
    SocketProbe* probe = config_.probe;
    if (probe == nullptr) {
      return;
    }
    if (probe->destinations_.empty() || probe->delivered_ == 0) {
      fail(rule_, "the probe saw no ", probe->destinations_.empty() ? "send_to" : "receive",
           "; is it the socket that a wraps?");
    }
    send(a_, a_.peer, contact_size);
    probe->flushed_ = false;
    flush(a_);
    if (!probe->flushed_) {
      fail(rule_, "a.flush did not flush the socket below");
    }
    const std::size_t limit = max_size(a_) / 2;
    probe->size_limit_ = limit;
    if (max_size(a_) > limit) {
      fail(rule_, "a.max_datagram_size is ", max_size(a_), " when the socket below allows ", limit);
    }
    probe->size_limit_ = ~std::size_t{0};
    probe->rejected_a_destination_ = false;
  }

  void reject_from_sink() {
    transfer(b_, {rejected_size}, "");
    receive(a_, usual_budget);
    if (config_.probe != nullptr && !config_.probe->rejected_a_destination_) {
      fail(forwards, "a.reject did not reach the socket below with the peer's address there");
    }
  }

  const SocketCheckConfig& config_;
  End a_;
  End b_;
  std::vector<std::byte> lent_ = std::vector<std::byte>(largest_tried + 1);
  std::string_view rule_;
  std::optional<Error> failure_;
};

}  // namespace detail

Result<void> check_socket(NonBlockingSocket& a, NonBlockingSocket& b, const Address& address_of_b,
                          const SocketCheckConfig& config) {
  if (&a == &b || address_of_b.kind() == Address::Kind::none) {
    return Error(ErrorCode::invalid_argument,
                 "check_socket needs two different sockets, and the address of the second");
  }
  if (config.max_waits < 100 || config.slow_call <= Duration::zero()) {
    return Error(ErrorCode::invalid_config,
                 "SocketCheckConfig::max_waits must be 100 or more, and slow_call above 0");
  }
  return detail::SocketChecker(a, b, address_of_b, config).run();
}

}  // namespace rollback
