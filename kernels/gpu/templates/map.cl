// The kernels that wrap a Map. BODY is its program, over the ITEMS positions of one work-item.
#define EACH UNROLL for (int k = 0; k < ITEMS; ++k)

#ifdef KERNEL_map
KERNEL map(PARAMETERS) {
  TAKE_ITEM;
  const index_t first = item * ITEMS;
  BODY
}
#endif

// TEAM work-items share a row. Those past the last row still have to meet the barriers.
#ifdef KERNEL_map_short_rows
#define INSIDE (is_live && lane + k * TEAM < row_length)
#define POSITION (row * row_length + lane + k * TEAM)
KERNEL map_short_rows(PARAMETERS) {
  SHARED(ulong, shared, 1, GROUP, 0);
  const int lane = get_local_id(0) % TEAM;
  const index_t row = ITEM_NUMBER / TEAM;
  const bool is_live = row < rows;
  BODY
}
#endif

#ifdef KERNEL_map_long_rows
KERNEL map_long_rows(PARAMETERS) {
  SHARED(ulong, shared, 1, GROUP, 0);
  index_t row = GROUP_NUMBER;
  const index_t start = take(&row, parts) * GROUP + (index_t)get_local_id(0);
  TOTAL total = NEUTRAL;
  for (index_t column = start; column < row_length; column += SIZE(parts) * GROUP) {
    const index_t position = row * row_length + column;
    BODY
  }
  total = REDUCE(shared[0], total);
  if (get_local_id(0) == 0) totals[GROUP_NUMBER] = total;
}
#endif
