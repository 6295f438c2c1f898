// The store of large blocks: what it reuses, and how much it keeps.
#include "core/cpu/runtime/memory.h"
#include "tests/support/testing.h"

enum { MIB = 1 << 20 };

static void a_similar_request_gets_the_released_block_once(void **state) {
  (void)state;
  memory_store store = {0};
  char *first = memory_allocate(&store, 5 * MIB);
  memory_release(&store, first, 5 * MIB);
  char *larger = memory_allocate(&store, 6 * MIB + 1), *again = memory_allocate(&store, 6 * MIB);
  char *another = memory_allocate(&store, 6 * MIB);
  assert_ptr_not_equal(larger, first);
  assert_ptr_equal(again, first);
  assert_ptr_not_equal(another, first);
  again[6 * MIB - 1] = 1;
  memory_release(&store, larger, 6 * MIB + 1);
  memory_release(&store, again, 6 * MIB);
  memory_release(&store, another, 6 * MIB);
  memory_drop_spares(&store);
  assert_int_equal(store.bytes, 0);
}

static void the_store_keeps_to_its_limits(void **state) {
  (void)state;
  memory_store store = {0};
  for (int64_t bytes = MIB; bytes < 2 * (int64_t)MEMORY_SPARE_BYTES; bytes += bytes / 3) {
    void *block = memory_allocate(&store, bytes);
    assert_non_null(block);
    memory_release(&store, block, bytes);
    assert_in_range(store.count, bytes >= 2 * MIB, MEMORY_SPARE_BLOCKS);
    assert_in_range(store.bytes, 0, MEMORY_SPARE_BYTES);
  }
  memory_drop_spares(&store);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_similar_request_gets_the_released_block_once),
      cmocka_unit_test(the_store_keeps_to_its_limits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
