#include "tools/relay/http_server.hpp"

namespace rollback::tool {

Result<std::unique_ptr<HttpServer>> HttpServer::listen(const Address& /*local*/,
                                                       const Pages& /*pages*/) {
  return Error(ErrorCode::invalid_config, "this program was built without libmicrohttpd");
}

}  // namespace rollback::tool
