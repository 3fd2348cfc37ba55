#include "src/crypto/key_text.hpp"

#include <algorithm>
#include <array>

#include "src/basics/pasted_text.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail {
namespace {

struct KindText {
  std::string_view prefix;
  std::string_view name;
  std::string_view version = "1-";
};

// In the order of KeyKind.
constexpr std::array<KindText, 5> kinds{{
    {"rbpair", "pair key"},
    {"rbsecret", "secret identity"},
    {"rbpublic", "public key"},
    {"rbinvite", "room invite"},
    {"rbinvite", "room invite", "2-"},
}};

using Check = std::array<std::byte, 4>;

const KindText& text_of(KeyKind kind) noexcept {
  return kinds[static_cast<std::size_t>(kind)];
}

template <class... Parts>
Error refuse(KeyKind kind, const Parts&... cause) noexcept {
  return Error(ErrorCode::invalid_key, "bad ", text_of(kind).name, ": ", cause...);
}

// It covers the prefix, so that editing the prefix does not make a key of another kind.
Check check_of(KeyKind kind, Bytes key) noexcept {
  const Digest digest =
      sha256({bytes_of(text_of(kind).prefix), bytes_of(text_of(kind).version), key});
  Check check{};
  std::copy_n(digest.begin(), check.size(), check.begin());
  return check;
}

// Room for more than any key's text, so that what is cut off is too long anyway.
struct KeyCharacters {
  ~KeyCharacters() { sodium_memzero(buffer.data(), buffer.size()); }
  std::array<char, 1024> buffer{};
};

// Not std::tolower, which depends on the locale.
bool starts_with_any_case(std::string_view text, std::string_view lower_case) noexcept {
  return std::ranges::equal(text.substr(0, lower_case.size()), lower_case, [](char got, char want) {
    return got == want || got == want - 'a' + 'A';
  });
}

// What follows the kind and the version.
Result<std::string_view> strip_prefix(KeyKind kind, std::string_view text) noexcept {
  const std::string_view prefix = text_of(kind).prefix;
  const std::string_view version = text_of(kind).version;
  if (text.empty()) {
    return refuse(kind, "the text is empty");
  }
  for (const KindText& other : kinds) {
    if (other.prefix != prefix && starts_with_any_case(text, other.prefix)) {
      return refuse(kind, "wrong kind of key, this is a ", other.name);
    }
  }
  if (starts_with_any_case(text, prefix)) {
    text.remove_prefix(prefix.size());
    if (text.starts_with(version)) {
      return text.substr(version.size());
    }
    const std::size_t dash = text.find_first_not_of("0123456789");
    if (dash > 0 && dash < text.size() && text[dash] == '-' && text[0] != '0') {
      return refuse(kind, "it is from a newer version of the library; this one reads version ",
                    version.substr(0, 1));
    }
  }
  return refuse(kind, "it must begin with \"", prefix, version, "\"");
}

bool read_hex(std::string_view hex, std::span<std::byte> out) noexcept {
  std::size_t count = 0;
  const char* end = nullptr;
  return sodium_hex2bin(raw(out), out.size(), hex.data(), hex.size(), nullptr, &count, &end) == 0 &&
         count == out.size();
}

// Only for text that has failed, since the time that it takes depends on the digits.
Error refuse_digits(KeyKind kind, std::string_view hex, std::size_t cut_off,
                    std::size_t wanted) noexcept {
  const std::size_t odd = hex.find_first_not_of("0123456789abcdefABCDEF");
  if (odd != std::string_view::npos) {
    return refuse(kind, "it has a typo or other text; character ", odd + 1, " after the dash is \"",
                  hex.substr(odd, 1), "\", and only 0-9 and a-f may follow the dash");
  }
  return refuse(kind, "wrong length, ", hex.size() + cut_off,
                " characters after the dash instead of ", wanted);
}

void append_hex(std::string& text, Bytes bytes) {
  const std::size_t start = text.size();
  const std::size_t room = (2 * bytes.size()) + 1;
  text.resize(start + room);
  sodium_bin2hex(text.data() + start, room, raw_const(bytes), bytes.size());
  text.pop_back();
}

}  // namespace

std::string write_key_text(KeyKind kind, Bytes key) {
  std::string text(text_of(kind).prefix);
  text += text_of(kind).version;
  const Check check = check_of(kind, key);
  // Growing later would leave a copy of the secret in freed memory.
  text.reserve(text.size() + (2 * (key.size() + check.size())) + 1);
  append_hex(text, key);
  append_hex(text, check);
  return text;
}

bool begins_as(KeyKind kind, std::string_view text) noexcept {
  KeyCharacters characters;
  const PastedText pasted = read_pasted(text, Spaces::are_wraps, characters.buffer);
  return static_cast<bool>(strip_prefix(kind, pasted.text));
}

Result<void> read_key_text(KeyKind kind, std::string_view text, std::span<std::byte> key) noexcept {
  if (const Result<void> started = start_sodium(); !started) {
    return started.error();
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return refuse(kind, "the text is UTF-16, as Windows PowerShell writes it; save it as UTF-8");
  }
  KeyCharacters characters;
  const PastedText pasted = read_pasted(text, Spaces::are_wraps, characters.buffer);
  if (pasted.stray) {
    return refuse(kind, "it has a typo; ", pasted.stray->message());
  }
  const Result<std::string_view> hex = strip_prefix(kind, pasted.text);
  if (!hex) {
    return hex.error();
  }
  Check check{};
  const std::size_t key_digits = 2 * key.size();
  const std::size_t digits = key_digits + (2 * check.size());
  if (hex->size() != digits || !read_hex(hex->substr(0, key_digits), key) ||
      !read_hex(hex->substr(key_digits), check)) {
    return refuse_digits(kind, *hex, pasted.length - pasted.text.size(), digits);
  }
  if (!same_secret(check, check_of(kind, key))) {
    return refuse(kind, "it has a typo; its check digits do not match");
  }
  return check_key_bytes(kind, key, key.size());
}

Result<void> check_key_bytes(KeyKind kind, Bytes key, std::size_t size) noexcept {
  if (key.size() != size) {
    return refuse(kind, "wrong length, ", key.size(), " bytes instead of ", size);
  }
  if (sodium_is_zero(raw_const(key), key.size()) == 1) {
    return refuse(kind, "it is all zero, like a buffer that was never filled");
  }
  return {};
}

}  // namespace rollback::detail
