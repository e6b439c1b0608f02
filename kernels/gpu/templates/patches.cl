// Reads an image at a spot, which is an address and two coordinates, each times its spacing.
float pixel(global const float* image, axis_t spot, axis_t down, axis_t across, index2 sizes) {
  if (spot.y < 0 || spot.z < 0) return 0;
  const index_t y = quotient(spot.y, down);
  const index_t x = quotient(spot.z, across);
  const bool exists =
      y * SIZE(down) == spot.y && x * SIZE(across) == spot.z && y < sizes.x && x < sizes.y;
  return exists ? image[spot.x + y * STRIDE(down) + x * STRIDE(across)] : 0;
}
