// This is compiled into rollback::zstd, so that only a game which calls it has to link libzstd.

#include <rollback/rollback.h>
#include <rollback/zstd.hpp>

const rollback_zstd* ROLLBACK_CALL rollback_get_zstd() {
  return reinterpret_cast<const rollback_zstd*>(rollback::zstd());
}
