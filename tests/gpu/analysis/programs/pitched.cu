// Kernels on pitched images and volumes.
#include "cases.h"

template <class T>
struct Image {
  T* data;
  size_t pitch;
  int w, h;
  Image(int width, int height) : w(width), h(height) {
    cudaMallocPitch(&data, &pitch, w * sizeof(T), h);
    cudaMemset2D(data, pitch, 0, w * sizeof(T), h);
  }
};

cudaPitchedPtr volume(size_t row_bytes, int h, int d) {
  cudaPitchedPtr v;
  cudaMalloc3D(&v, make_cudaExtent(row_bytes, h, d));
  cudaMemset3D(v, 0, make_cudaExtent(row_bytes, h, d));
  return v;
}

template <class T>
__global__ void paint(T* p, size_t step, int w, int h) {
  if (X < w && Y < h) row(p, step, Y)[X] = T{};
}

__global__ void paintByElements(float* p, size_t step, int w, int h) {
  if (X < w && Y < h) p[Y * step + X] += 1;
}

MISTAKE(width_for_pitch, "padding-access", "pitch-ignored") {
  Image<double> a(333, 257);
  paint<<<cover({32, 8}, a.w, a.h), dim3(32, 8)>>>(a.data, fixed ? a.pitch : a.w * sizeof(double), a.w, a.h);
}

MISTAKE(width_for_pitch_in_a_large_image, "padding-access", "pitch-ignored") {
  Image<unsigned char> a(1000, 700);
  paint<<<cover({16, 16}, a.w, a.h), dim3(16, 16)>>>(a.data, fixed ? a.pitch : a.w, a.w, a.h);
}

__global__ void sumRows(const int* p, size_t step, int* sums, int w, int h) {
  if (X >= h) return;
  int sum = 0;
  for (int x = 0; x < w; ++x) sum += row(p, step, X)[x];
  sums[X] = sum;
}

MISTAKE(width_for_pitch_with_a_thread_a_row, "padding-access", "pitch-ignored") {
  Image<int> a(70, 45);
  int* sums;
  cudaMalloc(&sums, a.h * sizeof(int));
  sumRows<<<2, 32>>>(a.data, fixed ? a.pitch : a.w * sizeof(int), sums, a.w, a.h);
}

__global__ void alone(float* p, size_t step, int w, int h) {
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) row(p, step, y)[x] = x;
}

MISTAKE(width_for_pitch_in_one_thread, "padding-access", "pitch-ignored") {
  Image<float> a(13, 21);
  alone<<<1, 1>>>(a.data, fixed ? a.pitch : a.w * sizeof(float), a.w, a.h);
}

template <bool fixed>
__global__ void strideLoop(float* p, size_t pitch, int w, int h) {
  for (int i = X; i < w * h; i += gridDim.x * blockDim.x) (fixed ? row(p, pitch, i / w)[i % w] : p[i]) = i;
}

MISTAKE(one_index_for_all_rows, "padding-access", "pitch-ignored") {
  Image<float> a(90, 50);
  strideLoop<fixed><<<4, 128>>>(a.data, a.pitch, a.w, a.h);
}

MISTAKE(region_without_its_step, "wrong-stride", "pitch-ignored") {
  Image<int> a(512, 64);
  paint<<<cover({8, 8}, 30, 20), dim3(8, 8)>>>(row(a.data, a.pitch, 5) + 9,
                                               fixed ? a.pitch : 30 * sizeof(int), 30, 20);
}

__global__ void halve(const float* in, size_t inPitch, float* out, size_t outPitch, int w, int h) {
  if (X < w && Y < h)
    row(out, outPitch, Y)[X] = row(in, inPitch, 2 * Y)[2 * X] + row(in, inPitch, 2 * Y + 1)[2 * X + 1];
}

MISTAKE(input_pitch_for_the_output, "out-of-bounds", "wrong-pitch") {
  Image<float> in(400, 60), out(200, 30);
  halve<<<cover({16, 16}, 200, 30), dim3(16, 16)>>>(in.data, in.pitch, out.data, fixed ? out.pitch : in.pitch,
                                                    200, 30);
}

__global__ void grey(const uchar4* in, size_t inPitch, unsigned char* out, size_t outPitch, int w, int h) {
  if (X < w && Y < h) out[Y * outPitch + X] = row(in, inPitch, Y)[X].y;
}

MISTAKE(output_pitch_for_the_input, "wrong-stride", "wrong-pitch") {
  Image<uchar4> in(256, 40);
  Image<unsigned char> out(256, 40);
  grey<<<cover({32, 4}, 256, 40), dim3(32, 4)>>>(in.data, fixed ? in.pitch : out.pitch, out.data, out.pitch,
                                                 256, 40);
}

MISTAKE(pitch_in_whole_pixels, "padding-access", "wrong-pitch") {
  Image<uchar3> a(100, 30);
  paint<<<cover({16, 16}, a.w, a.h), dim3(16, 16)>>>(a.data, fixed ? a.pitch : a.pitch / 3 * 3, a.w, a.h);
}

MISTAKE(pitch_on_a_float_pointer, "out-of-bounds", "pitch-as-elements") {
  Image<float> a(150, 37);
  paintByElements<<<cover({16, 16}, a.w, a.h), dim3(16, 16)>>>(a.data, fixed ? a.pitch / 4 : a.pitch, a.w,
                                                               a.h);
}

MISTAKE(pitch_on_a_float_pointer_in_one_block, "out-of-bounds", "pitch-as-elements") {
  Image<float> a(3, 3);
  paintByElements<<<1, dim3(3, 3)>>>(a.data, fixed ? a.pitch / 4 : a.pitch, 3, 3);
}

MISTAKE(pitch_times_size_with_a_thread_a_row, "out-of-bounds", "pitch-as-elements") {
  Image<int> a(70, 45);
  int* sums;
  cudaMalloc(&sums, a.h * sizeof(int));
  sumRows<<<1, 64>>>(a.data, fixed ? a.pitch : a.pitch * sizeof(int), sums, a.w, a.h);
}

MISTAKE(element_pitch_on_a_char_pointer, "padding-access", "size-in-elements") {
  Image<float> a(100, 40);
  paint<<<cover({16, 16}, a.w, a.h), dim3(16, 16)>>>(a.data, fixed ? a.pitch : a.pitch / sizeof(float), a.w,
                                                     a.h);
}

MISTAKE(allocated_width_in_elements, "padding-access", "size-in-elements") {
  float* p;
  size_t pitch;
  cudaMallocPitch(&p, &pitch, fixed ? 50 * sizeof(float) : 50, 20);
  paint<<<cover({16, 16}, 50, 20), dim3(16, 16)>>>(p, pitch, 50, 20);
}

template <bool fixed>
__global__ void byColumns(int* p, size_t pitch, int w, int h) {
  if (X < w && Y < h) (fixed ? row(p, pitch, Y)[X] : row(p, pitch, X)[Y]) = 1;
}

MISTAKE(x_picks_the_row, "out-of-bounds", "axes-swapped") {
  Image<int> a(60, 25);
  byColumns<fixed><<<cover({8, 8}, a.w, a.h), dim3(8, 8)>>>(a.data, a.pitch, a.w, a.h);
}

MISTAKE(x_picks_the_row_of_a_tall_image, "padding-access", "axes-swapped") {
  Image<int> a(25, 60);
  byColumns<fixed><<<cover({8, 8}, a.w, a.h), dim3(8, 8)>>>(a.data, a.pitch, a.w, a.h);
}

MISTAKE(grid_rows_first, "uncovered", "axes-swapped") {
  float* p;
  size_t pitch;
  cudaMallocPitch(&p, &pitch, 200 * sizeof(float), 90);
  paint<<<fixed ? dim3(7, 12) : dim3(12, 7), dim3(32, 8)>>>(p, pitch, 200, 90);
  cudaMemcpy2D(host, 800, p, pitch, 800, 90, down);
}

template <bool fixed>
__global__ void unguarded(short* p, size_t pitch, int w, int h) {
  if (Y < h && (!fixed || X < w)) row(p, pitch, Y)[X] = 3;
}

MISTAKE(only_rows_guarded, "padding-access", "missing-guard") {
  Image<short> a(70, 33);
  unguarded<fixed><<<cover({32, 8}, a.w, a.h), dim3(32, 8)>>>(a.data, a.pitch, a.w, a.h);
}

template <bool fixed>
__global__ void eitherGuard(float* p, size_t pitch, int w, int h) {
  if (fixed ? X < w && Y < h : X < w || Y < h) row(p, pitch, Y)[X] = 3;
}

MISTAKE(guard_with_or, "padding-access", "missing-guard") {
  Image<float> a(50, 20);
  eitherGuard<fixed><<<cover({16, 16}, a.w, a.h), dim3(16, 16)>>>(a.data, a.pitch, a.w, a.h);
}

template <bool fixed>
__global__ void box(const float* in, float* out, size_t pitch, int w, int h) {
  if (X >= w || Y >= h) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      sum += row(in, pitch,
                 fixed ? min(max(Y + dy, 0), h - 1) : Y + dy)[fixed ? min(max(X + dx, 0), w - 1) : X + dx];
  row(out, pitch, Y)[X] = sum;
}

MISTAKE(stencil_past_the_edges, "out-of-bounds", "missing-guard") {
  Image<float> in(75, 40), out(75, 40);
  box<fixed><<<cover({16, 16}, 75, 40), dim3(16, 16)>>>(in.data, out.data, in.pitch, 75, 40);
}

MISTAKE(grid_rounded_down, "uncovered", "grid-too-small") {
  Image<float> a(100, 70);
  paintByElements<<<fixed ? dim3(7, 5) : dim3(100 / 16, 70 / 16), dim3(16, 16)>>>(a.data, a.pitch / 4, a.w,
                                                                                  a.h);
}

MISTAKE(flat_launch_of_a_2d_kernel, "uncovered", "grid-too-small") {
  int* p;
  size_t pitch;
  cudaMallocPitch(&p, &pitch, 40 * sizeof(int), 12);
  paint<<<dim3(1, fixed ? 12 : 1), 64>>>(p, pitch, 40, 12);
  cudaMemcpy2D(host, 160, p, pitch, 160, 12, down);
}

__global__ void voxels(char* v, size_t pitch, size_t slice, int w, int h, int d) {
  if (X < w && Y < h && Z < d) ((float*)(v + Z * slice + Y * pitch))[X] = Z;
}

__global__ void pillars(char* v, size_t pitch, size_t slice, float* sums, int w, int h, int d) {
  if (X >= w || Y >= h) return;
  float sum = 0;
  for (int z = 0; z < d; ++z) sum += ((float*)(v + z * slice + Y * pitch))[X];
  sums[Y * w + X] = sum;
}

MISTAKE(slices_by_the_width, "out-of-bounds", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(30 * 4, 12, 9);
  voxels<<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>((char*)v.ptr, v.pitch, v.pitch * (fixed ? 12 : 30),
                                                         30, 12, 9);
}

MISTAKE(slices_by_the_depth, "wrong-stride", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(30 * 4, 20, 9);
  voxels<<<cover({8, 4, 4}, 30, 20, 9), dim3(8, 4, 4)>>>((char*)v.ptr, v.pitch, v.pitch * (fixed ? 20 : 9),
                                                         30, 20, 9);
}

MISTAKE(slices_by_the_depth_in_a_loop, "wrong-stride", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(24 * 4, 32, 10);
  float* sums;
  cudaMalloc(&sums, 24 * 32 * sizeof(float));
  pillars<<<cover({8, 8}, 24, 32), dim3(8, 8)>>>((char*)v.ptr, v.pitch, v.pitch * (fixed ? 32 : 10), sums, 24,
                                                 32, 10);
}

MISTAKE(slices_by_a_regions_height, "wrong-stride", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(40 * 4, 30, 20);
  float* sums;
  cudaMalloc(&sums, 16 * 16 * sizeof(float));
  voxels<<<cover({8, 8, 2}, 16, 16, 6), dim3(8, 8, 2)>>>((char*)v.ptr, v.pitch, v.pitch * (fixed ? 30 : 16),
                                                         16, 16, 6);
}

MISTAKE(slice_pitch_on_a_float_pointer, "out-of-bounds", "pitch-as-elements") {
  cudaPitchedPtr v = volume(30 * 4, 12, 9);
  voxels<<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>((char*)v.ptr, v.pitch,
                                                         v.pitch * 12 * (fixed ? 1 : 4), 30, 12, 9);
}

MISTAKE(volume_taken_for_packed, "padding-access", "pitch-ignored") {
  cudaPitchedPtr v = volume(30 * 4, 12, 9);
  const size_t pitch = fixed ? v.pitch : 30 * 4;
  voxels<<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>((char*)v.ptr, pitch, pitch * 12, 30, 12, 9);
}

__global__ void splitIndex(char* v, size_t pitch, int rows_a_slice, int w, int h, int d) {
  if (X < w * h * d) ((int*)(v + (X / (w * h) * rows_a_slice + X / w % h) * pitch))[X % w] = X;
}

MISTAKE(slices_by_the_width_from_one_index, "out-of-bounds", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(20 * 4, 7, 11);
  splitIndex<<<cover(128, 20 * 7 * 11), 128>>>((char*)v.ptr, v.pitch, fixed ? 7 : 20, 20, 7, 11);
}

__global__ void wavefront(int* p, size_t pitch, int diagonal, int w, int h) {
  const int x = diagonal - X;
  if (X < h && x >= 0 && x < w)
    row(p, pitch, X)[x] = (X ? row(p, pitch, X - 1)[x] : 0) + (x ? row(p, pitch, X)[x - 1] : 1);
}

CORRECT(anti_diagonals) {
  Image<int> a(50, 40);
  for (int diagonal = 0; diagonal < 89; ++diagonal) wavefront<<<3, 16>>>(a.data, a.pitch, diagonal, a.w, a.h);
}

__global__ void addFlat(float* p, int n) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x * blockDim.y + threadIdx.y * blockDim.x +
                threadIdx.x;
  if (i < n) p[i] += 1;
}

CORRECT(unpadded_image_used_flat) {
  Image<float> a(384, 50);
  addFlat<<<dim3(7, 28), dim3(10, 10)>>>(a.data, a.w * a.h);
  addFlat<<<75, 256>>>(a.data, a.w * a.h);
}

__global__ void turn(const float* in, size_t inPitch, float* out, size_t outPitch, int w, int h, float c,
                     float s) {
  if (X >= w || Y >= h) return;
  const int x = int(c * X - s * Y), y = int(s * X + c * Y);
  row(out, outPitch, Y)[X] = x >= 0 && x < w && y >= 0 && y < h ? row(in, inPitch, y)[x] : 0;
}

CORRECT(rotations) {
  Image<float> in(128, 100), out(128, 100);
  for (float angle : {0.02f, 0.3f, 0.7854f, 1.5f})
    turn<<<cover({16, 16}, 128, 100), dim3(16, 16)>>>(in.data, in.pitch, out.data, out.pitch, 128, 100,
                                                      cosf(angle), sinf(angle));
}

__global__ void shiftRound(const float* in, float* out, size_t pitch, int w, int h, int dx, int dy) {
  if (X < w && Y < h) row(out, pitch, (Y + dy) % h)[(X + dx) % w] = row(in, pitch, h - 1 - Y)[w - 1 - X];
}

CORRECT(mirror_and_wrap_round) {
  Image<float> in(128, 64), out(128, 64);
  shiftRound<<<dim3(2, 16), dim3(64, 4)>>>(in.data, out.data, in.pitch, 128, 64, 64, 32);
  shiftRound<<<dim3(8, 4), dim3(16, 16)>>>(in.data, out.data, in.pitch, 128, 64, 5, 3);
}

__global__ void tiles(unsigned char* p, size_t pitch) {
  for (int y = 0; y < 8; ++y)
    for (int x = 0; x < 8; ++x) p[(Y * 8 + y) * pitch + X * 8 + x] += x * y;
}

CORRECT(a_tile_a_thread) {
  Image<unsigned char> a(512, 64);
  tiles<<<dim3(8, 2), dim3(8, 4)>>>(a.data, a.pitch);
}

__global__ void tallImage(char* v, size_t pitch, int w, int rows) {
  for (int y = Y * 4; y < min(Y * 4 + 4, rows); ++y)
    if (X < w) ((float*)(v + y * pitch))[X] = 1;
}

CORRECT(volume_as_one_tall_image) {
  cudaPitchedPtr v = volume(20 * 4, 7, 11);
  paint<<<cover({8, 8}, 20, 77), dim3(8, 8)>>>((float*)v.ptr, v.pitch, 20, 77);
  tallImage<<<cover({8, 4}, 20, 20), dim3(8, 4)>>>((char*)v.ptr, v.pitch, 20, 77);
}

CORRECT(every_other_slice_of_a_box) {
  cudaPitchedPtr v = volume(40 * 4, 30, 20);
  voxels<<<cover({8, 4, 2}, 10, 9, 5), dim3(8, 4, 2)>>>((char*)v.ptr + 3 * v.pitch + 16, v.pitch,
                                                        2 * 30 * v.pitch, 10, 9, 5);
}

__global__ void dilate(const float* in, size_t step, float* out, int w, int h) {
  if (X >= w || Y >= h) return;
  float most = 0;
  for (int k = max(X - 3, 0); k <= min(X + 3, w - 1); ++k) most = fmaxf(most, row(in, step, Y)[k]);
  out[Y * w + X] = most;
}

MISTAKE(window_over_a_region_without_its_step, "wrong-stride", "pitch-ignored") {
  Image<float> a(384, 90);
  float* out;
  cudaMalloc(&out, 70 * 50 * sizeof(float));
  dilate<<<cover({32, 8}, 70, 50), dim3(32, 8)>>>(row(a.data, a.pitch, 7) + 30,
                                                  fixed ? a.pitch : 70 * sizeof(float), out, 70, 50);
}

MISTAKE(clamped_stencil_with_pitch_as_elements, "out-of-bounds", "pitch-as-elements") {
  Image<float> in(75, 40), out(75, 40);
  box<true><<<cover({16, 16}, 75, 40), dim3(16, 16)>>>(in.data, out.data, in.pitch * (fixed ? 1 : 4), 75, 40);
}

MISTAKE(clamped_stencil_by_the_width, "padding-access", "pitch-ignored") {
  Image<float> in(75, 40), out(75, 40);
  box<true><<<cover({16, 16}, 75, 40), dim3(16, 16)>>>(in.data, out.data, fixed ? in.pitch : 300, 75, 40);
}

__global__ void edges(const float* in, float* out, size_t pitch, int w, int h) {
  if (X > 0 && X < w - 1 && Y > 0 && Y < h - 1)
    row(out, pitch, Y)[X] = row(in, pitch, Y + 1)[X] - row(in, pitch, Y)[X - 1];
}

MISTAKE(packed_result_of_an_interior_stencil, "out-of-bounds", "wrong-pitch") {
  Image<float> in(75, 40);
  float* out;
  cudaMalloc(&out, (fixed ? in.pitch : 300) * 40);
  edges<<<cover({16, 16}, 75, 40), dim3(16, 16)>>>(in.data, out, in.pitch, 75, 40);
}

MISTAKE(slices_of_a_tall_image_by_the_width, "out-of-bounds", "wrong-slice-pitch") {
  Image<float> a(30, 12 * 9);
  voxels<<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>((char*)a.data, a.pitch, a.pitch * (fixed ? 12 : 30),
                                                         30, 12, 9);
}

MISTAKE(volume_allocated_depth_first, "out-of-bounds", "axes-swapped") {
  cudaPitchedPtr v = fixed ? volume(9 * 4, 12, 30) : volume(30 * 4, 12, 9);
  voxels<<<cover({8, 4, 4}, 9, 12, 30), dim3(8, 4, 4)>>>((char*)v.ptr, v.pitch, v.pitch * 12, 9, 12, 30);
}

MISTAKE(slices_by_packed_bytes, "padding-access", "wrong-slice-pitch") {
  cudaPitchedPtr v = volume(30 * 4, 12, 9);
  voxels<<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>((char*)v.ptr, v.pitch, (fixed ? v.pitch : 120) * 12,
                                                         30, 12, 9);
}

template <bool fixed>
__global__ void unguardedDepth(cudaPitchedPtr v, int w, int h, int d) {
  if (X < w && Y < h && (!fixed || Z < d)) row((float*)v.ptr, v.pitch, Z * h + Y)[X] = 1;
}

MISTAKE(depth_not_guarded, "out-of-bounds", "missing-guard") {
  unguardedDepth<fixed><<<cover({8, 4, 4}, 30, 12, 9), dim3(8, 4, 4)>>>(volume(30 * 4, 12, 9), 30, 12, 9);
}

__global__ void rowABlock(float* p, size_t step, int w) {
  for (int x = threadIdx.x; x < w; x += blockDim.x) row(p, step, blockIdx.x)[x] += 1;
}

MISTAKE(width_for_pitch_with_a_block_a_row, "padding-access", "pitch-ignored") {
  Image<float> a(200, 30);
  rowABlock<<<30, 64>>>(a.data, fixed ? a.pitch : 800, 200);
}

int main(int argc, char** argv) { return run_case(argc, argv); }
