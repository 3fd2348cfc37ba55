#include "tools/relay/websocket_rules.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "src/basics/pasted_text.hpp"
#include "tools/printable.hpp"

namespace rollback::tool {
namespace {

std::string cleaned(std::string_view typed) {
  std::array<char, 512> buffer{};
  return std::string(detail::read_pasted(typed, detail::Spaces::are_stray, buffer).text);
}

std::optional<Address> read_ip(std::string_view typed) {
  const std::string ip = cleaned(typed);
  const bool needs_brackets = ip.find(':') != std::string::npos && !ip.starts_with('[');
  const Result<Address> address = Address::parse(needs_brackets ? "[" + ip + "]:0" : ip + ":0");
  return address && !address->ip().empty() ? std::optional(*address) : std::nullopt;
}

// A name or an address, and perhaps a port.
bool is_host(std::string_view host) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t colon = host.ends_with(']') ? std::string_view::npos : host.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? digits : host.substr(colon + 1);
  return !host.empty() && host.find_first_of("/?#*,@ ") == std::string_view::npos &&
         !port.empty() && port.find_first_not_of(digits) == std::string_view::npos;
}

// As a browser sends it: in lower case, with no slash and no default port.
std::optional<std::string> read_origin(std::string_view typed) {
  std::string origin = cleaned(typed);
  std::ranges::transform(origin, origin.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  if (origin.ends_with('/')) {
    origin.pop_back();
  }
  const std::size_t scheme = origin.find("://");
  // No page is on ws://. That is the relay's own URL, given by mistake.
  if (scheme == std::string::npos || scheme == 0 || origin.starts_with("ws:") ||
      origin.starts_with("wss:") || !is_host(origin.substr(scheme + 3))) {
    return std::nullopt;
  }
  if ((origin.starts_with("https:") && origin.ends_with(":443")) ||
      (origin.starts_with("http:") && origin.ends_with(":80"))) {
    origin.resize(origin.rfind(':'));
  }
  return origin;
}

bool is_loopback_origin(std::string_view origin) {
  constexpr std::array<std::string_view, 3> names{"http://localhost", "http://127.0.0.1",
                                                  "http://[::1]"};
  return std::ranges::any_of(names, [&](std::string_view name) {
    return origin.starts_with(name) && (origin.size() == name.size() || origin[name.size()] == ':');
  });
}

}  // namespace

Result<WebSocketRules> WebSocketRules::read(const std::vector<std::string>& origins,
                                            const std::vector<std::string>& proxies) {
  WebSocketRules rules;
  for (const std::string& typed : origins) {
    const std::optional<std::string> origin = cleaned(typed) == "any" ? "any" : read_origin(typed);
    if (!origin) {
      return Error(ErrorCode::invalid_argument, "--allow-origin: \"", printable(typed),
                   "\" is not an origin. Give the page's scheme and host with no path, as in "
                   "https://game.example, or the word any");
    }
    rules.origins_.push_back(*origin);
  }
  for (const std::string& typed : proxies) {
    const std::optional<Address> proxy = read_ip(typed);
    if (!proxy) {
      return Error(ErrorCode::invalid_address, "--trusted-proxy: \"", printable(typed),
                   "\" is not an IP address. Give it with no port, as in 127.0.0.1");
    }
    rules.proxies_.push_back(*proxy);
  }
  return rules;
}

bool WebSocketRules::allows(std::string_view origin) const {
  return origin.empty() || (origins_.empty() && is_loopback_origin(origin)) ||
         std::ranges::count(origins_, origin) + std::ranges::count(origins_, "any") > 0;
}

// A proxy appends the address that it saw. All before that is the client's own word.
std::optional<Address> WebSocketRules::client_of(std::string_view peer,
                                                 std::string_view forwarded_for) const {
  std::optional<Address> client = read_ip(peer);
  if (client && forwarded_for.empty() && std::ranges::count(proxies_, *client) > 0) {
    return std::nullopt;
  }
  while (client && !forwarded_for.empty() && std::ranges::count(proxies_, *client) > 0) {
    const std::size_t comma = forwarded_for.rfind(',');
    client = read_ip(forwarded_for.substr(comma + 1));
    forwarded_for = forwarded_for.substr(0, comma == std::string_view::npos ? 0 : comma);
  }
  return client;
}

std::string ip_text(const Address& address) {
  const std::string text = address.to_string();
  const std::size_t bracket = address.kind() == Address::Kind::ipv6 ? 1 : 0;
  return text.substr(bracket, text.rfind(':') - (2 * bracket));
}

}  // namespace rollback::tool
