#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/address.hpp>
#include <rollback/result.hpp>

namespace rollback::tool {

// Which pages may connect, and whose address a connection counts against.
class WebSocketRules {
public:
  // The texts of --allow-origin and --trusted-proxy.
  static Result<WebSocketRules> read(const std::vector<std::string>& origins,
                                     const std::vector<std::string>& proxies);

  // Only browsers send an origin, and any other program could send whichever it likes.
  [[nodiscard]] bool allows(std::string_view origin) const;

  // An IP address, with port 0. Nothing if a trusted proxy does not name one.
  [[nodiscard]] std::optional<Address> client_of(std::string_view peer,
                                                 std::string_view forwarded_for) const;

private:
  std::vector<std::string> origins_;
  std::vector<Address> proxies_;
};

// Without the port or brackets.
std::string ip_text(const Address& address);

}  // namespace rollback::tool
