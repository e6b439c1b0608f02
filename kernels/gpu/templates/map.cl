// The kernels that wrap a Map. BODY is its program, over the ITEMS positions of one work-item.
#define EACH UNROLL for (int k = 0; k < ITEMS; ++k)
// join.cc defines this for a launch that does the work of several. The work-groups that are
// `skipped` belong to the parts before this one.
#ifndef PICK_PART
#define PICK_PART const size_t skipped = 0;
#endif
#define OWN_ITEM (get_global_id(0) - skipped * GROUP)
#define OWN_GROUP ((index_t)(WHOLE_GROUP_NUMBER - skipped))

#ifdef KERNEL_map
KERNEL map(PARAMETERS) {
  PICK_PART
  if (OWN_ITEM >= (size_t)count) return;
  const index_t item = OWN_ITEM;
  const index_t first = item * ITEMS;
  BODY
}
#endif

// TEAM work-items share a row. Those past the last row still have to meet the barriers.
#ifdef KERNEL_map_short_rows
#define INSIDE (is_live && lane + k * TEAM < row_length)
#define POSITION (row * row_length + lane + k * TEAM)
KERNEL map_short_rows(PARAMETERS) {
  local ulong shared[GROUP];
  PICK_PART
  const int lane = get_local_id(0) % TEAM;
  const index_t row = OWN_ITEM / TEAM;
  const bool is_live = row < rows;
  BODY
}
#endif

#ifdef KERNEL_map_long_rows
KERNEL map_long_rows(PARAMETERS) {
  local ulong shared[GROUP];
  PICK_PART
  index_t row = OWN_GROUP;
  const index_t start = take(&row, parts) * GROUP + (index_t)get_local_id(0);
  TOTAL total = NEUTRAL;
  for (index_t column = start; column < row_length; column += SIZE(parts) * GROUP) {
    const index_t position = row * row_length + column;
    BODY
  }
  total = REDUCE(shared, total);
  if (get_local_id(0) == 0) totals[OWN_GROUP] = total;
}
#endif
