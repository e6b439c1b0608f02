// Kernels that go down the columns of `table`, [outer, rows, columns], in stretches of rows.

#define TAKE_STRETCH                                                \
  TAKE_ITEM;                                                        \
  index_t outer = item;                                             \
  const index_t column = take(&outer, columns);                     \
  const index_t top = take(&outer, stretches) * stretch;            \
  const index_t height = min(stretch, rows - top);                  \
  const index_t start = (outer * rows + top) * SIZE(columns) + column

#ifdef KERNEL_combine_stretches
KERNEL combine_stretches(PARAMETERS) {
  TAKE_STRETCH;
  T total = table[start];
  for (index_t r = 1; r < height; ++r) total = COMBINE(total, table[start + r * SIZE(columns)]);
  out[item] = total;
}
#endif

#ifdef KERNEL_scan
KERNEL scan(PARAMETERS) {
  TAKE_STRETCH;
  T total = table[start];
#if CARRIES
  if (top > 0) total = COMBINE(carries[item - SIZE(columns)], total);
#endif
  out[start] = total;
  for (index_t r = 1; r < height; ++r) {
    total = COMBINE(total, table[start + r * SIZE(columns)]);
    out[start + r * SIZE(columns)] = total;
  }
}
#endif

// A group takes one stretch of WIDTH columns, and deals its rows out to lanes.
#ifdef KERNEL_reduce_strips
#define LANES (GROUP / WIDTH)
KERNEL reduce_strips(PARAMETERS) {
  local T shared[LANES][WIDTH];
  const int across = get_local_id(0) % WIDTH;
  const int lane = get_local_id(0) / WIDTH;
  index_t outer = GROUP_NUMBER;
  const index_t column = take(&outer, strips) * WIDTH + across;
  const index_t slot = outer;
  const index_t top = take(&outer, parts) * stretch;
  const index_t end = column < SIZE(columns) ? min(top + stretch, rows) : 0;
  T total = NEUTRAL;
  for (index_t r = top + lane; r < end; r += LANES)
    total = COMBINE(total, table[(outer * rows + r) * SIZE(columns) + column]);
  shared[lane][across] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane == 0 && column < SIZE(columns)) {
    for (int i = 1; i < LANES; ++i) total = COMBINE(total, shared[i][across]);
    out[slot * SIZE(columns) + column] = total;
  }
}
#endif
