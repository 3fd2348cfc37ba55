#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/result.hpp>

namespace rollback::tool {

// Answers GET and HEAD with plain text. It works only within poll(), and never blocks.
class HttpServer {
public:
  struct Page {
    unsigned status;
    std::string text;
  };
  using Pages = std::function<Page(std::string_view path)>;

  // `local` is an IP address. It fails in a build without libmicrohttpd.
  static Result<std::unique_ptr<HttpServer>> listen(const Address& local, const Pages& pages);

  virtual ~HttpServer() = default;
  [[nodiscard]] virtual Address local_address() const = 0;
  virtual void poll() = 0;
};

}  // namespace rollback::tool
