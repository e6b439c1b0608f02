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
