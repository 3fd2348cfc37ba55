#include "src/protocol/v2/link/handshake.hpp"

#include <algorithm>
#include <utility>

#include "codec/v2/digest.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {

codec::Settings settings_of(const Config& config, std::size_t players) noexcept {
  ROLLBACK_ASSERT(players <= limits::max_players && config.input_size <= limits::max_input_size);
  codec::Settings settings{
      .features = (config.content_id.empty() ? 0 : codec::feature_content_id) |
                  (config.hot_join == HotJoinMode::off ? 0 : codec::feature_hot_join),
      .num_players = static_cast<std::uint16_t>(players),
      .input_width = static_cast<std::uint16_t>(config.input_size),
      .fps = static_cast<std::uint32_t>(config.fps),
      .max_prediction = static_cast<std::uint16_t>(config.max_prediction),
      .desync_interval = static_cast<std::uint32_t>(config.checksum_interval)};
  settings.config_digest = codec::config_digest(settings, config.content_id);
  return settings;
}

std::optional<Mismatch> compare_settings(const codec::Settings& local,
                                         const codec::Settings& remote) noexcept {
  using enum MismatchField;
  const bool has_content_id = (local.features & codec::feature_content_id) != 0;
  for (const Mismatch& pair : {
           Mismatch{protocol_version, local.min_compat_version, remote.min_compat_version},
           Mismatch{player_count, local.num_players, remote.num_players},
           Mismatch{input_size, local.input_width, remote.input_width},
           Mismatch{fps, local.fps, remote.fps},
           Mismatch{max_prediction, local.max_prediction, remote.max_prediction},
           Mismatch{checksum_interval, local.desync_interval, remote.desync_interval},
           Mismatch{features, local.features, remote.features},
           Mismatch{has_content_id ? content_id : config_digest, local.config_digest,
                    remote.config_digest},
       }) {
    if (pair.local != pair.remote) {
      return pair;
    }
  }
  return std::nullopt;
}

void Handshake::take_over(const BegunHandshake& begun) noexcept {
  tokens_[0] = begun.token;
  requests_ = 1;
  first_request_at_ = begun.first_request_at;
  last_request_at_ = begun.last_request_at;
  retried_early_ = begun.retried_early;
}

void Handshake::retry_if_due(Outbox& outbox) noexcept {
  request_after(retry_period, outbox);
}

void Handshake::retry_early(Outbox& outbox) noexcept {
  // Once only, or two ends would keep prompting each other.
  if (!std::exchange(retried_early_, true)) {
    request_after(Duration(1), outbox);
  }
}

bool Handshake::issued(std::uint32_t token) const noexcept {
  const auto outstanding = std::span(tokens_).first(std::min(requests_, tokens_.size()));
  return std::ranges::find(outstanding, token) != outstanding.end();
}

void Handshake::request_after(Duration gap, Outbox& outbox) noexcept {
  LinkContext& context = outbox.context();
  if (requests_ == 0) {
    first_request_at_ = context.now;
  } else if (context.now - last_request_at_ < gap) {
    return;
  }
  last_request_at_ = context.now;
  const auto token =
      fixed_token_ ? *fixed_token_ : static_cast<std::uint32_t>(context.random.next());
  tokens_[requests_++ % tokens_.size()] = token;
  outbox.send(codec::SyncRequest{.token = token, .settings = settings_});
}

}  // namespace rollback::detail
