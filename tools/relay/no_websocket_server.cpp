#include "tools/relay/websocket_server.hpp"

namespace rollback::tool {

Result<std::unique_ptr<WebSocketServer>> WebSocketServer::listen(
    const Address& /*local*/, const WebSocketRules& /*rules*/, const RelayServerConfig& /*limits*/,
    UdpSocket& /*udp*/) {
  return Error(ErrorCode::invalid_config, "this program was built without libwebsockets");
}

}  // namespace rollback::tool
