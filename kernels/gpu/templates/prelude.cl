// Every program starts with this. A file of several kernels compiles only the one whose KERNEL_
// macro is defined.
#if FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
// A fused program rounds as its steps would. Matmuls and convolutions ask for their multiply-adds.
#pragma OPENCL FP_CONTRACT OFF

#define ENTRY kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// join.cl redefines these three. SHARED declares a table in local memory, which follows `start`
// elements of the kernel's other tables.
#define KERNEL ENTRY
#define SKIPPED 0
#define SHARED(type, name, rows, columns, start) \
  local type name[rows][columns] __attribute__((aligned(16)))

// A long launch goes in pieces, whose offset get_group_id would leave out.
#define WHOLE_GROUP_NUMBER (get_global_offset(0) / GROUP + get_group_id(0))
#define GROUP_NUMBER ((index_t)(WHOLE_GROUP_NUMBER - SKIPPED))
#define ITEM_NUMBER (get_global_id(0) - SKIPPED * GROUP)
// Opens a kernel that has one work-item for each `item` below `count`.
#define TAKE_ITEM                           \
  if (ITEM_NUMBER >= (size_t)count) return; \
  index_t item = ITEM_NUMBER
#if UNROLLS
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

// An axis has a size and a stride, and two numbers that replace a division by the size.
#if WIDE
typedef long index_t;
typedef long2 index2;
typedef long4 axis_t;
index_t quotient(index_t n, axis_t axis) { return n / axis.x; }
#else
typedef int index_t;
typedef int2 index2;
typedef int4 axis_t;
index_t quotient(index_t n, axis_t axis) {
  return (mul_hi((uint)n, (uint)axis.z) + (uint)n) >> axis.w;
}
#endif
#define SIZE(axis) ((axis).x)
#define STRIDE(axis) ((axis).y)

// Splits the position along `axis` off a row-major number that is not negative.
index_t take(index_t* rest, axis_t axis) {
  const index_t whole = *rest;
  *rest = quotient(whole, axis);
  return whole - *rest * SIZE(axis);
}

// A walk is what is left of an element's number, and the address so far.
index2 along(index2 walk, axis_t axis) {
  const index_t rest = quotient(walk.x, axis);
  return (index2)(rest, walk.y + (walk.x - rest * SIZE(axis)) * STRIDE(axis));
}
index_t arrive(index2 walk, index_t stride) { return walk.y + walk.x * stride; }

// Clamps `x`, and leaves NaN as it is.
float limit(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

// Storing 16-bit floats needs no extension.
float from_float16(ushort bits) { return vload_half(0, (const half*)&bits); }
ushort to_float16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
float from_bfloat16(ushort bits) { return as_float((uint)bits << 16); }
ushort to_bfloat16(float x) {
  const uint bits = as_uint(x);
  return x != x ? (bits >> 16 & 0x8000) | 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// These convert as Convert in kernels/ir/dtype.h does.
#define TO_INT(x) (x >= -0x1p31f && x < 0x1p31f ? (int)x : INT_MIN)
#define TO_LONG(x) (x >= -0x1p63f && x < 0x1p63f ? (long)x : LONG_MIN)
#define TO_ULONG(x) (x >= 0x1p63f && x < 0x1p64f ? (ulong)x : (ulong)TO_LONG(x))

// Two of the elementwise table's helpers. The others are in helpers.cl.
#define log_gamma lgamma
#define clamp_shift(n) (n <= 0 ? 0 : (int)min((ulong)n, (ulong)(8 * sizeof(n) - 1)))
