#include "tools/relay/websocket_server.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <libwebsockets.h>
#include <sys/socket.h>
#include <unistd.h>

namespace rollback::tool {
namespace {

constexpr std::size_t largest_relay_packet = 1200;
// What waits for a slow reader, with us and in the system. Older inputs are of no use to it.
constexpr std::size_t most_queued_packets = 64;
constexpr int system_send_buffer = 32 * 1024;
constexpr lws_usec_t wake_period = 50'000;

// The relay counts by IPv6 /64, and takes 2002:A:B::/48 for the IPv4 address A:B. So the low half
// can tell connections apart, and port 0 sets them off from UDP's peers.
Address connection_address(const Address& client, std::uint64_t serial) {
  std::array<std::uint8_t, 16> ip{0x20, 0x02};
  if (client.kind() == Address::Kind::ipv4) {
    std::ranges::copy(client.ip(), ip.begin() + 2);
  } else {
    std::ranges::copy(client.ip().first(8), ip.begin());
  }
  std::memcpy(&ip[8], &serial, sizeof(serial));
  return Address::from_ipv6(ip, 0);
}

std::string header_of(lws* connection, lws_token_indexes name) {
  std::string value(static_cast<std::size_t>(lws_hdr_total_length(connection, name)) + 1, '\0');
  const int size = lws_hdr_copy(connection, value.data(), static_cast<int>(value.size()), name);
  value.resize(static_cast<std::size_t>(std::max(size, 0)));
  return value;
}

class Libwebsockets final : public WebSocketServer, private DatagramSink {
public:
  Libwebsockets(WebSocketRules rules, const RelayServerConfig& limits, UdpSocket& udp)
      : rules_(std::move(rules)), limits_(limits), udp_(udp) {}
  Libwebsockets(const Libwebsockets&) = delete;
  Libwebsockets& operator=(const Libwebsockets&) = delete;

  ~Libwebsockets() override {
    if (context_ != nullptr) {
      lws_context_destroy(context_);
    }
  }

  bool start(const Address& local) {
    static constexpr std::array<lws_protocols, 2> protocols{
        {{"rollback-relay", on_event, 0, largest_relay_packet, 0, nullptr, 0}, {}}};
    const bool is_ipv4 = local.kind() == Address::Kind::ipv4;
    const std::string ip = ip_text(local);
    lws_context_creation_info settings{};
    settings.options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                       LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                       (is_ipv4 ? LWS_SERVER_OPTION_DISABLE_IPV6 : 0);
    settings.port = local.port();
    settings.iface = ip == "0.0.0.0" || ip == "::" ? nullptr : ip.c_str();
    settings.protocols = protocols.data();
    settings.pt_serv_buf_size = 4096;
    settings.user = this;
    lws_set_log_level(0, nullptr);  // Its lines have clients' addresses.
    context_ = lws_create_context(&settings);
    lws_vhost* const listener =
        context_ != nullptr ? lws_create_vhost(context_, &settings) : nullptr;
    if (listener == nullptr || lws_get_vhost_listen_port(listener) <= 0) {
      return false;
    }
    const std::string port = std::to_string(lws_get_vhost_listen_port(listener));
    const std::string text = local.to_string();
    local_ = *Address::parse(text.substr(0, text.rfind(':') + 1) + port);
    lws_sock_file_fd_type udp{};
    udp.filefd = dup(static_cast<int>(udp_.native_handle()));  // The library closes it.
    return lws_adopt_descriptor_vhost(listener, LWS_ADOPT_RAW_FILE_DESC, udp, protocols[0].name,
                                      nullptr) != nullptr;
  }

  void serve(const std::function<void()>& poll) override {
    poll_ = &poll;
    lws_sul_schedule(context_, 0, &alarm_, [](lws_sorted_usec_list_t*) {}, wake_period);
    lws_service(context_, udp_has_more_ ? -1 : 0);  // Below 0, it does not wait.
    poll();
    poll_ = nullptr;
  }

  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    if (Connection* const sender = std::exchange(speaking_, nullptr)) {
      sink.deliver(sender->address, sender->incoming);
      return;
    }
    sink_ = &sink;
    udp_budget_ = max_attempts;
    udp_.receive(max_attempts, *this);
    udp_has_more_ = udp_budget_ == 0;
  }

  void send_to(const Address& to, Bytes packet) noexcept override {
    if (to.port() != 0) {
      udp_.send_to(to, packet);
    } else if (const auto found = by_address_.find(to); found != by_address_.end()) {
      std::deque<std::vector<unsigned char>>& queue = connections_.at(found->second).outgoing;
      if (queue.size() == most_queued_packets) {
        queue.pop_front();
        ++stats_.dropped;
      }
      // The library writes its frame header in front.
      std::memcpy(&queue.emplace_back(LWS_PRE + packet.size())[LWS_PRE], packet.data(),
                  packet.size());
      lws_callback_on_writable(found->second);
    }
  }

  void flush() noexcept override { udp_.flush(); }

  void reject(const Address& from) noexcept override {
    if (const auto found = by_address_.find(from); found != by_address_.end()) {
      connections_.at(found->second).rejected = true;
    }
  }

  [[nodiscard]] Address local_address() const override { return local_; }

  [[nodiscard]] WebSocketStats stats() const override {
    WebSocketStats stats = stats_;
    stats.connections = connections_.size();
    return stats;
  }

private:
  struct Connection {
    Address address;
    Address subscriber;
    std::vector<std::byte> incoming{};
    std::deque<std::vector<unsigned char>> outgoing{};
    bool rejected = false;
  };

  // Anything but 0 closes the connection.
  static int on_event(lws* wsi, lws_callback_reasons reason, void* /*user*/, void* data,
                      std::size_t size) {
    const auto self = [&] {
      return static_cast<Libwebsockets*>(lws_context_user(lws_get_context(wsi)));
    };
    switch (reason) {
      case LWS_CALLBACK_HTTP:
        lws_return_http_status(wsi, HTTP_STATUS_BAD_REQUEST, "This is a relay. Use WebSocket.");
        return -1;
      case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION:
        return self()->admit(wsi) ? 0 : -1;
      case LWS_CALLBACK_ESTABLISHED:
        setsockopt(lws_get_socket_fd(wsi), SOL_SOCKET, SO_SNDBUF, &system_send_buffer,
                   sizeof(system_send_buffer));
        self()->extend_life(wsi);
        return 0;
      case LWS_CALLBACK_RECEIVE:
        return self()->take(wsi, {static_cast<const std::byte*>(data), size}) ? 0 : -1;
      case LWS_CALLBACK_SERVER_WRITEABLE:
        return self()->write_queue(wsi) ? 0 : -1;
      case LWS_CALLBACK_WSI_DESTROY:
        self()->forget(wsi);
        return 0;
      default:
        return 0;  // That includes the UDP socket's turn, which only has to end the wait.
    }
  }

  bool admit(lws* wsi) {
    std::array<char, 64> peer{};
    lws_get_peer_simple(wsi, peer.data(), peer.size());
    const std::optional<Address> client =
        rules_.client_of(peer.data(), header_of(wsi, WSI_TOKEN_X_FORWARDED_FOR));
    const Address subscriber = client ? connection_address(*client, 0) : Address();
    const auto used = per_subscriber_.find(subscriber);
    if (!client || !rules_.allows(header_of(wsi, WSI_TOKEN_ORIGIN)) ||
        connections_.size() >= limits_.max_members ||
        (used != per_subscriber_.end() && used->second >= limits_.members_per_ip)) {
      ++stats_.refused;
      return false;
    }
    const Address address = connection_address(*client, ++last_serial_);
    connections_[wsi] = {address, subscriber};
    by_address_[address] = wsi;
    ++per_subscriber_[subscriber];
    return true;
  }

  void forget(lws* wsi) {
    if (const auto node = connections_.extract(wsi)) {
      by_address_.erase(node.mapped().address);
      if (--per_subscriber_[node.mapped().subscriber] == 0) {
        per_subscriber_.erase(node.mapped().subscriber);
      }
    }
  }

  void extend_life(lws* wsi) const {
    lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, static_cast<int>(limits_.member_timeout));
  }

  // A message may come in pieces.
  bool take(lws* wsi, Bytes piece) {
    Connection& connection = connections_.at(wsi);
    if (lws_frame_is_binary(wsi) == 0 ||
        connection.incoming.size() + piece.size() > largest_relay_packet) {
      return false;
    }
    connection.incoming.insert(connection.incoming.end(), piece.begin(), piece.end());
    if (lws_is_final_fragment(wsi) != 0) {
      extend_life(wsi);
      speaking_ = &connection;
      (*poll_)();
      connection.incoming.clear();
    }
    return !connection.rejected;
  }

  bool write_queue(lws* wsi) {
    std::deque<std::vector<unsigned char>>& queue = connections_.at(wsi).outgoing;
    for (; !queue.empty() && lws_send_pipe_choked(wsi) == 0; queue.pop_front()) {
      if (lws_write(wsi, &queue.front()[LWS_PRE], queue.front().size() - LWS_PRE,
                    LWS_WRITE_BINARY) < 0) {
        return false;
      }
    }
    if (!queue.empty()) {
      lws_callback_on_writable(wsi);
    }
    return true;
  }

  // From UDP, where only a forger has port 0.
  void deliver(const Address& from, Bytes packet) noexcept override {
    --udp_budget_;
    if (from.port() != 0) {
      sink_->deliver(from, packet);
    }
  }

  WebSocketRules rules_;
  RelayServerConfig limits_;
  UdpSocket& udp_;
  Address local_;
  lws_context* context_ = nullptr;
  lws_sorted_usec_list_t alarm_{};
  std::unordered_map<lws*, Connection> connections_;
  std::unordered_map<Address, lws*> by_address_;
  std::unordered_map<Address, std::uint32_t> per_subscriber_;
  std::uint64_t last_serial_ = 0;
  WebSocketStats stats_;

  const std::function<void()>* poll_ = nullptr;
  Connection* speaking_ = nullptr;  // Its message is whole, and waits for receive().
  DatagramSink* sink_ = nullptr;
  std::size_t udp_budget_ = 0;
  bool udp_has_more_ = false;  // It may have read ahead, which its descriptor does not show.
};

}  // namespace

Result<std::unique_ptr<WebSocketServer>> WebSocketServer::listen(const Address& local,
                                                                 const WebSocketRules& rules,
                                                                 const RelayServerConfig& limits,
                                                                 UdpSocket& udp) {
  auto server = std::make_unique<Libwebsockets>(rules, limits, udp);
  if (!server->start(local)) {
    return Error(ErrorCode::address_in_use, "cannot listen on ", local.to_string(),
                 ": the port is taken, or the address is not this machine's");
  }
  return std::unique_ptr<WebSocketServer>(std::move(server));
}

}  // namespace rollback::tool
