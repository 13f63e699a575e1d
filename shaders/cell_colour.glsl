// Decodes the 64-bit cells of gpu/model/cell.h, low word first, and gives each its colour.

const uint read_bit = 1u << 8;
const uint store_bit = 1u << 9;
const uint atomic_bit = 1u << 10;
const uint fault_bit = 1u << 11;
const uint dimmed_bit = 1u << 14;
const uint op_bits = read_bit | store_bit | atomic_bit;

const int by_block = 0, by_warp = 1, by_thread = 2, by_count = 3, by_access = 4, by_order = 5, by_sector = 6,
          by_bank = 7, by_value = 8;
const int square = 0, dot_shape = 1, speck = 2;

uniform int colouring;
uniform int shape;
uniform uint block_threads;
uniform float block_side;  // Its threads along the shorter of x and y.
uniform uvec2 grid;
uniform float thread_count;
uniform vec3 series[7];
uniform vec3 ramp[5];
uniform vec3 panel_colour;

vec3 along_ramp(float amount) {
  float position = clamp(amount, 0.0, 1.0) * 4.0;
  int stop = min(int(position), 3);
  return mix(ramp[stop], ramp[stop + 1], position - float(stop));
}

// The block and the thread within it. GLSL 3.30 has no 64-bit integers, so the 34 bits divide in two steps.
uvec2 block_and_thread(uvec2 cell) {
  uint high = (cell.y & 3u) << 16 | cell.x >> 16;
  uint high_blocks = high / block_threads;
  uint low = (high - high_blocks * block_threads) << 16 | (cell.x & 0xffffu);
  uint low_blocks = low / block_threads;
  return uvec2((high_blocks << 16) + low_blocks, low - low_blocks * block_threads);
}

vec3 block_colour(uvec2 who, float cell_size) {
  return mix(series[block_shade(who.x, grid.x, grid.y)], panel_colour,
             (who.y & 32u) != 0u && cell_size >= 1.0 ? odd_warp_fade : 0.0);
}

vec3 access_colour(uvec2 cell) {
  return series[access_shade((cell.y & read_bit) != 0u, (cell.y & store_bit) != 0u, (cell.y & atomic_bit) != 0u)];
}

vec3 patterned_colour(uvec2 cell, uint offset_bytes, float cell_size) {
  uvec2 who = block_and_thread(cell);
  if (colouring == by_warp) return series[warp_shade(who.x, who.y, block_threads)];
  if (colouring == by_thread) return along_ramp(thread_level(who.y, block_threads));
  if (colouring == by_order) return along_ramp((float(cell.y & 3u) * 4294967296.0 + float(cell.x)) / thread_count);
  if (shape == dot_shape || colouring == by_block) return block_colour(who, cell_size);
  if (colouring == by_count) return along_ramp(count_level(cell.y >> 2 & 63u));
  if (colouring == by_access) return access_colour(cell);
  if (colouring == by_sector) return series[sector_shade(offset_bytes)];
  return along_ramp(bank_level(offset_bytes));
}

// A pattern finer than a few pixels would only beat against them, so it gives way to one colour.
vec3 cell_colour(uvec2 cell, uint offset_bytes, float cell_size) {
  vec3 own = patterned_colour(cell, offset_bytes, cell_size);
  vec3 calm = mix(series[0], panel_colour, 0.24);
  if (shape == dot_shape) return cell_size < 1.5 ? calm : own;
  if (cell_size >= 1.0 || colouring == by_count || colouring == by_access || colouring == by_order) return own;
  return mix(calm, own, smoothstep(5.0, 8.0, cell_size * (colouring == by_block ? block_side : 1.0)));
}
