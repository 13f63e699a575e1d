// Which of a theme's seven colours, or what level of its ramp, a cell gets. Pages compile this as C++.

const float odd_warp_fade = 0.24F;

// No block has the colour of a neighbour, even a diagonal one in its slice.
uint block_shade(uint block, uint grid_x, uint grid_y) {
  uint row = block / grid_x;
  uint slice = row / grid_y;
  return ((block - row * grid_x) + 3U * (row - slice * grid_y) + 5U * slice) % 7U;
}

uint warp_shade(uint block, uint thread, uint threads) { return (block * ((threads + 31U) >> 5) + (thread >> 5)) % 7U; }

uint access_shade(bool is_read, bool is_stored, bool is_atomic) {
  if (is_atomic) return 3U;
  if (!is_stored) return 0U;
  return is_read ? 1U : 2U;
}

uint sector_shade(uint offset_bytes) { return offset_bytes >> 5 & 3U; }

float thread_level(uint thread, uint threads) { return float(thread) / float(max(threads - 1U, 1U)); }

float count_level(uint count) { return log2(float(max(count, 1U))) / 4.0F; }

float bank_level(uint offset_bytes) { return float(offset_bytes >> 2 & 31U) / 31.0F; }
