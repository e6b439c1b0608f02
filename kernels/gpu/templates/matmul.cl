// [batch, m, depth] times [batch, depth, n]. An element is found by adding a spot for its batch and
// line to one for its depth.
#pragma OPENCL FP_CONTRACT ON

#ifndef KERNEL_sum_parts
#if PATCHES
// An address, and the coordinates in an image.
#define spot_t axis_t
#define A_LINE(batch, i) \
  (spot_t)(a_batch(batch) + a_line(i), y_batch(batch) + y_line(i), x_batch(batch) + x_line(i), 0)
#define A_DEPTH(i) (spot_t)(a_depth(i), y_depth(i), x_depth(i), 0)
#define A(spot) pixel(first, spot, y_spacing, x_spacing, (index2)(height, width))
#else
#define spot_t index_t
#define A_LINE(batch, i) (a_batch(batch) + a_line(i))
#define A_DEPTH(i) a_depth(i)
#define A(spot) (T) first[spot]
#endif
#endif

#ifdef KERNEL_multiply_small
KERNEL multiply_small(PARAMETERS) {
  TAKE_ITEM;
  const index_t column = take(&item, n);
  const index_t row = take(&item, m);
  const spot_t row_spot = A_LINE(item, row);
  const index_t column_spot = b_batch(item) + b_line(column);
  T sum = 0;
  for (index_t k = 0; k < depth; ++k)
    sum += A(row_spot + A_DEPTH(k)) * B(column_spot + b_depth(k));
  const index_t position = item * out_batch_stride + row * out_row_stride + column;
  out[position] = EPILOGUE(SCALED(sum, column), position, column);
}
#endif

// A group of SIDE x SIDE work-items makes one tile of the result, from slabs of its operands that
// are SIDE deep. Each slab is fetched into registers while the one before is being multiplied.
#ifdef KERNEL_multiply
#define EACH(i, count) UNROLL for (int i = 0; i < count; ++i)
// A work-item's lines come in runs of up to four, which it can read from local memory at once.
#define RUN(count) (count < 4 ? count : 4)
#define LINE(i, count, owner) ((i / RUN(count) * SIDE + owner) * RUN(count) + i % RUN(count))
#define FETCH(k)                                                                                \
  {                                                                                             \
    const spot_t a_spot = A_DEPTH(min(k + a_step, depth - 1));                                  \
    const index_t b_spot = b_depth(min(k + b_step, depth - 1));                                 \
    EACH(i, ROWS) next_a[i] = k + a_step < end ? A(row_spots[i] + a_spot) : 0;                  \
    EACH(j, COLUMNS) next_b[j] = k + b_step < end ? B(column_spots[j] + b_spot) : 0;            \
  }

KERNEL multiply(PARAMETERS) {
  SHARED(T, slab_a, SIDE, SIDE * ROWS + 4, 0);
  SHARED(T, slab_b, SIDE, SIDE * COLUMNS + 4, SIDE * (SIDE * ROWS + 4));
  const int near = get_local_id(0) % SIDE;
  const int far = get_local_id(0) / SIDE;
  index_t batch = GROUP_NUMBER;
  const index_t left = take(&batch, column_tiles) * (SIDE * COLUMNS);
  const index_t top = take(&batch, row_tiles) * (SIDE * ROWS);
  const index_t part = take(&batch, parts);
  const index_t start = part * part_depth;
  const index_t end = min(start + part_depth, depth);

  // Neighbouring work-items fetch neighbours in memory. Past an edge they repeat its last line.
  const int a_step = A_BY_DEPTH ? near : far;
  const int a_first = A_BY_DEPTH ? far : near;
  const int b_step = B_BY_DEPTH ? near : far;
  const int b_first = B_BY_DEPTH ? far : near;
  spot_t row_spots[ROWS];
  index_t column_spots[COLUMNS];
  EACH(i, ROWS) row_spots[i] = A_LINE(batch, min(top + a_first + i * SIDE, SIZE(m) - 1));
  EACH(j, COLUMNS)
  column_spots[j] = b_batch(batch) + b_line(min(left + b_first + j * SIDE, SIZE(n) - 1));

  T sums[ROWS][COLUMNS];
  EACH(i, ROWS) EACH(j, COLUMNS) sums[i][j] = 0;
  T next_a[ROWS];
  T next_b[COLUMNS];
  FETCH(start)
  for (index_t k = start; k < end; k += SIDE) {
    EACH(i, ROWS) slab_a[a_step][a_first + i * SIDE] = next_a[i];
    EACH(j, COLUMNS) slab_b[b_step][b_first + j * SIDE] = next_b[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    FETCH(k + SIDE)
    EACH(level, SIDE) {
      T from_b[COLUMNS];
      EACH(j, COLUMNS) from_b[j] = slab_b[level][LINE(j, COLUMNS, near)];
      EACH(i, ROWS) {
        const T from_a = slab_a[level][LINE(i, ROWS, far)];
        EACH(j, COLUMNS) sums[i][j] += from_a * from_b[j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  EACH(i, ROWS) EACH(j, COLUMNS) {
    const index_t row = top + LINE(i, ROWS, far);
    const index_t column = left + LINE(j, COLUMNS, near);
    if (row < SIZE(m) && column < SIZE(n)) {
      const index_t position = batch * out_batch_stride + row * out_row_stride + column;
      const T sum = SCALED(sums[i][j], column);
      out[part * STRIDE(parts) + position] = EPILOGUE(sum, position, column);
    }
  }
}
#endif

#ifdef KERNEL_sum_parts
KERNEL sum_parts(PARAMETERS) {
  TAKE_ITEM;
  T sum = partial[item];
  for (index_t part = 1; part < parts; ++part) sum += partial[part * count + item];
  out[item] = EPILOGUE(sum, item, item - quotient(item, n) * SIZE(n));
}
#endif
