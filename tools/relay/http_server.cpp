#include "tools/relay/http_server.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <utility>

#include <microhttpd.h>
#include <netinet/in.h>

namespace rollback::tool {
namespace {

class Microhttpd final : public HttpServer {
public:
  Microhttpd(const Address& local, Pages pages) : local_(local), pages_(std::move(pages)) {}
  Microhttpd(const Microhttpd&) = delete;
  Microhttpd& operator=(const Microhttpd&) = delete;

  ~Microhttpd() override {
    if (daemon_ != nullptr) {
      MHD_stop_daemon(daemon_);
    }
  }

  bool start() {
    if (local_.kind() == Address::Kind::ipv4) {
      sockaddr_in address{};
      address.sin_family = AF_INET;
      address.sin_port = htons(local_.port());
      std::memcpy(&address.sin_addr, local_.ip().data(), sizeof(address.sin_addr));
      return start_at(&address, MHD_NO_FLAG);
    }
    sockaddr_in6 address{};
    address.sin6_family = AF_INET6;
    address.sin6_port = htons(local_.port());
    address.sin6_scope_id = local_.scope();
    std::memcpy(&address.sin6_addr, local_.ip().data(), sizeof(address.sin6_addr));
    return start_at(&address, MHD_USE_DUAL_STACK);
  }

  [[nodiscard]] Address local_address() const override {
    const std::uint16_t port = MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
    std::array<std::uint8_t, 16> ip{};
    std::memcpy(ip.data(), local_.ip().data(), local_.ip().size());
    return local_.kind() == Address::Kind::ipv4
               ? Address::from_ipv4({ip[0], ip[1], ip[2], ip[3]}, port)
               : Address::from_ipv6(ip, port, local_.scope());
  }

  void poll() override { MHD_run(daemon_); }

private:
  bool start_at(const void* address, MHD_FLAG family) {
    constexpr unsigned max_connections = 16;
    constexpr unsigned idle_seconds = 5;
    daemon_ = MHD_start_daemon(static_cast<unsigned>(MHD_USE_AUTO | family), local_.port(), nullptr,
                               nullptr, answer, this, MHD_OPTION_SOCK_ADDR, address,
                               MHD_OPTION_CONNECTION_LIMIT, max_connections,
                               MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
    return daemon_ != nullptr;
  }

  static MHD_Result answer(void* self, MHD_Connection* connection, const char* path,
                           const char* method, const char* /*version*/, const char* /*upload*/,
                           std::size_t* /*upload_size*/, void** /*request*/) noexcept {
    try {
      const bool reads = std::strcmp(method, "GET") == 0 || std::strcmp(method, "HEAD") == 0;
      Page page = reads ? static_cast<Microhttpd*>(self)->pages_(path)
                        : Page{MHD_HTTP_NOT_IMPLEMENTED, "only GET and HEAD are served\n"};
      MHD_Response* response = MHD_create_response_from_buffer(page.text.size(), page.text.data(),
                                                               MHD_RESPMEM_MUST_COPY);
      if (response == nullptr) {
        return MHD_NO;
      }
      MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      const MHD_Result queued = MHD_queue_response(connection, page.status, response);
      MHD_destroy_response(response);
      return queued;
    } catch (const std::exception&) {
      return MHD_NO;  // Without memory, it closes the connection and the relay goes on.
    }
  }

  Address local_;
  Pages pages_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::listen(const Address& local, const Pages& pages) {
  auto server = std::make_unique<Microhttpd>(local, pages);
  if (!server->start()) {
    return Error(ErrorCode::system_error, "cannot listen on TCP ", local.to_string(),
                 ": the port is taken or forbidden, or the address is not this machine's");
  }
  return std::unique_ptr<HttpServer>(std::move(server));
}

}  // namespace rollback::tool
