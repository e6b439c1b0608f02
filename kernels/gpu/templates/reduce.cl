// Kernels that reduce tables [outer, rows, columns] down their columns, several side by side.
// EACH_TOTAL applies a macro to each total, TERMS gives each its term at `position`, and EPILOGUE
// makes more of the totals that are stored at `position`.
#define ITEMS 1
#define EACH for (int k = 0; k < ITEMS; ++k)
#define START(type, total, neutral, combine, out) type total = neutral;
#define BEGIN_WITH(type, total, neutral, combine, out) total = total##_term;
#define ADD(type, total, neutral, combine, out) total = combine(total, total##_term);
#define STORE(type, total, neutral, combine, out) out[position] = total;

#ifdef KERNEL_reduce_serial
KERNEL reduce_serial(PARAMETERS) {
  TAKE_ITEM;
  index_t outer = item;
  const index_t column = take(&outer, columns);
  EACH_TOTAL(START)
  for (index_t r = 0; r < rows; ++r) {
    const index_t position = (outer * rows + r) * SIZE(columns) + column;
    TERMS
    if (r == 0) {
      EACH_TOTAL(BEGIN_WITH)
    } else {
      EACH_TOTAL(ADD)
    }
  }
  const index_t position = item;
  EACH_TOTAL(STORE)
  EPILOGUE
}
#endif

// A group takes one stretch of WIDTH columns, and deals its rows out to lanes.
#ifdef KERNEL_reduce_strips
#define LANES (GROUP / WIDTH)
#define GATHER(type, total, neutral, combine, out)                         \
  ((local type*)shared)[get_local_id(0)] = total;                          \
  barrier(CLK_LOCAL_MEM_FENCE);                                            \
  if (lane == 0) {                                                         \
    for (int i = 1; i < LANES; ++i)                                        \
      total = combine(total, ((local type*)shared)[i * WIDTH + across]);   \
  }                                                                        \
  barrier(CLK_LOCAL_MEM_FENCE);
KERNEL reduce_strips(PARAMETERS) {
  SHARED(ulong, shared, 1, GROUP, 0);
  const int across = get_local_id(0) % WIDTH;
  const int lane = get_local_id(0) / WIDTH;
  index_t outer = GROUP_NUMBER;
  const index_t column = take(&outer, strips) * WIDTH + across;
  const index_t slot = outer;
  const index_t top = take(&outer, parts) * stretch;
  const index_t end = column < SIZE(columns) ? min(top + stretch, rows) : 0;
  EACH_TOTAL(START)
  for (index_t r = top + lane; r < end; r += LANES) {
    const index_t position = (outer * rows + r) * SIZE(columns) + column;
    TERMS
    EACH_TOTAL(ADD)
  }
  EACH_TOTAL(GATHER)
  if (lane == 0 && column < SIZE(columns)) {
    const index_t position = slot * SIZE(columns) + column;
    EACH_TOTAL(STORE)
    EPILOGUE
  }
}
#endif
