#include "tools/relay/relay.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <rollback/clock.hpp>
#include <rollback/udp_socket.hpp>

#include "tools/commands.hpp"
#include "tools/relay/http_server.hpp"
#include "tools/relay/reports.hpp"

namespace rollback::tool {
namespace {

std::atomic<int> stop_requests = 0;

void stop_on(int signal) {
  std::signal(signal, [](int caught) {
    ++stop_requests;
    stop_on(caught);  // Windows forgets a handler once it has run.
  });
}

Result<Address> address_to_listen_on(const std::string& text, std::string_view flag) {
  Result<Address> local = Address::parse(text);
  if (!local) {
    local = UdpSocket::resolve(text);
  }
  if (!local) {
    return Error(local.error().code(), flag, ": ", local.error().message());
  }
  if (local->ip().empty()) {
    return Error(ErrorCode::invalid_address, flag,
                 " needs an IP address and a port, as in 0.0.0.0:7500");
  }
  return local;
}

// A port alone is on loopback.
Result<Address> address_or_port(const std::string& text, std::string_view flag) {
  const bool port_alone = text.find_first_not_of("0123456789") == std::string::npos;
  return address_to_listen_on(port_alone ? "127.0.0.1:" + text : text, flag);
}

class RelayService {
public:
  RelayService(const RelayOptions& options, RelayServer& server, UdpSocket& socket,
               WebSocketServer* pages)
      : options_(options), server_(server), socket_(socket), pages_(pages) {}

  Result<Address> serve_metrics(const std::string& where) {
    const Result<Address> local = address_or_port(where, "--metrics");
    if (!local) {
      return local.error();
    }
    auto http = HttpServer::listen(*local, [this](std::string_view path) { return page(path); });
    if (!http) {
      return Error(http.error().code(), "--metrics: ", http.error().message());
    }
    http_ = std::move(*http);
    return http_->local_address();
  }

  void run() {
    // Neither a flood nor the wait holds up a signal for long.
    constexpr std::size_t batch = 256;
    const Duration longest_wait = http_ != nullptr ? http_period : std::chrono::milliseconds(200);
    const std::function<void()> poll = [&] { server_.poll(batch); };
    while (!is_done()) {
      if (pages_ != nullptr) {
        pages_->serve(poll);
      } else {
        socket_.wait(longest_wait);
        poll();
      }
      poll_http_if_due();
    }
  }

private:
  static constexpr Duration http_period = std::chrono::milliseconds(50);

  bool is_done() {
    if (stop_requests == 0) {
      return false;
    }
    const Duration now = steady_clock().now();
    if (!drain_end_) {
      drain_end_ = now + std::chrono::seconds(options_.drain_seconds);
      server_.drain();
    }
    return stop_requests > 1 || now >= *drain_end_ || server_.stats().rooms == 0;
  }

  // On the relay's own thread, so a relay that hangs fails its health check.
  void poll_http_if_due() {
    if (http_ != nullptr && steady_clock().now() >= http_due_) {
      http_due_ = steady_clock().now() + http_period;
      http_->poll();
    }
  }

  [[nodiscard]] HttpServer::Page page(std::string_view path) const {
    const bool draining = drain_end_.has_value();
    if (path == "/metrics") {
      return {200, relay_metrics(server_.stats(), socket_.stats(), options_.limits, draining) +
                       (pages_ != nullptr ? websocket_metrics(pages_->stats()) : "")};
    }
    if (path == "/health") {
      return draining ? HttpServer::Page{503, "draining\n"} : HttpServer::Page{200, "ok\n"};
    }
    return {404, "there are only /metrics and /health\n"};
  }

  const RelayOptions& options_;
  RelayServer& server_;
  UdpSocket& socket_;
  WebSocketServer* pages_;
  std::unique_ptr<HttpServer> http_;
  Duration http_due_ = Duration::min();
  std::optional<Duration> drain_end_;
};

// Null if it was not asked for.
Result<std::unique_ptr<WebSocketServer>> listen_for_pages(const RelayOptions& options,
                                                          UdpSocket& udp) {
  if (!options.websocket) {
    return std::unique_ptr<WebSocketServer>();
  }
  const Result<Address> local = address_or_port(*options.websocket, "--websocket");
  const Result<WebSocketRules> rules =
      WebSocketRules::read(options.allowed_origins, options.trusted_proxies);
  if (!local || !rules) {
    return local ? rules.error() : local.error();
  }
  auto pages = WebSocketServer::listen(*local, *rules, options.limits, udp);
  if (!pages) {
    return Error(pages.error().code(), "--websocket: ", pages.error().message());
  }
  return pages;
}

Result<RelayServer> create_server(const RelayOptions& options, NonBlockingSocket& socket) {
  const Result<std::string> key =
      options.ticket_key_file ? read_ticket_key(*options.ticket_key_file) : std::string();
  if (!key) {
    return key.error();
  }
  RelayServerConfig config = options.limits;
  config.ticket_key = *key;
  return RelayServer::create(config, socket);
}

}  // namespace

int relay(const RelayOptions& options) {
  const Result<Address> local = address_to_listen_on(options.listen, "--listen");
  if (!local) {
    return fail(local.error().message());
  }
  Result<UdpSocket> socket = UdpSocket::bind_server(*local, options.limits.max_members);
  if (!socket) {
    return fail("cannot listen on " + local->to_string() + ": " +
                std::string(socket.error().message()));
  }
  const Result<std::unique_ptr<WebSocketServer>> pages = listen_for_pages(options, *socket);
  if (!pages) {
    return fail(pages.error().message());
  }
  Result<RelayServer> server =
      *pages ? create_server(options, **pages) : create_server(options, *socket);
  if (!server) {
    return fail(server.error().message());
  }
  RelayService service(options, *server, *socket, pages->get());
  std::string addresses = "listening on " + socket->local_address().to_string() + "\n";
  if (options.metrics) {
    const Result<Address> metrics = service.serve_metrics(*options.metrics);
    if (!metrics) {
      return fail(metrics.error().message());
    }
    addresses += "metrics on " + metrics->to_string() + "\n";
  }
  if (*pages) {
    addresses += "websocket on " + (*pages)->local_address().to_string() + "\n";
  }

  // Before the address is printed, since whoever reads it may signal at once.
  stop_on(SIGTERM);
  stop_on(SIGINT);
#ifdef SIGBREAK
  stop_on(SIGBREAK);
#endif
  std::fputs(addresses.c_str(), stdout);
  std::fflush(stdout);

  service.run();
  std::fputs(relay_summary(server->stats(), socket->stats()).c_str(), stdout);
  return exit_ok;
}

}  // namespace rollback::tool
