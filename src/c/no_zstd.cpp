// The call of zstd.cpp in a build without zstd. It exists so that one binding loads every build.

#include <rollback/rollback.h>

const rollback_zstd* ROLLBACK_CALL rollback_get_zstd() {
  return nullptr;
}
