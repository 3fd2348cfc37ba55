#include <stdio.h>

#include "support.h"

int main(void) {
  test_basics();
  test_diagnosis();
  test_effects();
  test_enet();
  test_evidence();
  test_gns();
  test_ice();
  test_lan();
  test_quic();
  test_records();
  test_relay();
  test_rooms();
  test_tcp_and_udp();
  test_wrappers();
  test_zeros();
  puts("Passed");
  return 0;
}
