// Each window takes a consecutive range of the work-items.
#ifdef KERNEL_copy
#define WINDOW(size, move) \
  if (item < size) {       \
    move;                  \
    return;                \
  }                        \
  item -= size;
KERNEL copy(PARAMETERS) {
  TAKE_ITEM;
  BODY
}
#endif

// The input is consecutive along its rows' axis and the output along its columns', so a tile is
// read one way and written the other. Its odd width keeps a column out of one memory bank.
#ifdef KERNEL_transpose
KERNEL transpose(PARAMETERS) {
  local T tile[TILE][TILE + 1];
  const int near = get_local_id(0) % TILE;
  index_t rest = GROUP_NUMBER;
  const index_t left = take(&rest, column_tiles) * TILE;
  const index_t top = take(&rest, row_tiles) * TILE;
  for (int far = get_local_id(0) / TILE; far < TILE; far += GROUP / TILE) {
    if (top + near < rows && left + far < columns)
      tile[far][near] = in[from(rest) + top + near + (left + far) * column_stride];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int far = get_local_id(0) / TILE; far < TILE; far += GROUP / TILE) {
    if (top + far < rows && left + near < columns)
      out[to(rest) + (top + far) * row_stride + left + near] = tile[near][far];
  }
}
#endif
