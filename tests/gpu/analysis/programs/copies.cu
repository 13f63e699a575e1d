// Copies, fills and frees.
#include "cases.h"

__global__ void readAll(const float* p, size_t pitch, float* sum, int w, int h) {
  if (X < w && Y < h) atomicAdd(sum, row(p, pitch, Y)[X]);
}

void use(const void* p, size_t pitch, int w, int h) {
  float* sum;
  cudaMallocManaged(&sum, sizeof(float));
  readAll<<<cover({16, 8}, w, h), dim3(16, 8)>>>((const float*)p, pitch, sum, w, h);
}

#define IMAGE(name, w, h) \
  float* name;            \
  size_t name##_pitch;    \
  cudaMallocPitch(&name, &name##_pitch, (w) * sizeof(float), h)

MISTAKE(flat_upload, "copy-pitch-mismatch", "flat-copy") {
  IMAGE(a, 100, 37);
  if (fixed)
    cudaMemcpy2D(a, a_pitch, host, 400, 400, 37, up);
  else
    cudaMemcpy(a, host, 400 * 37, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(flat_upload_of_whole_pitches_by_chance, "copy-pitch-mismatch", "flat-copy") {
  IMAGE(a, 64, 64);
  if (fixed)
    cudaMemcpy2D(a, a_pitch, host, 256, 256, 64, up);
  else
    cudaMemcpy(a, host, 256 * 64, up);
  use(a, a_pitch, 64, 64);
}

MISTAKE(flat_memset, "copy-pitch-mismatch", "flat-copy") {
  IMAGE(a, 100, 37);
  cudaMemset(a, 0, (fixed ? a_pitch : 400) * 37);
  use(a, a_pitch, 100, 37);
  cudaMemcpy2D(host, 400, a, a_pitch, 400, 37, down);
}

MISTAKE(flat_download_of_whole_pitches, "copy-out-of-bounds", "flat-copy") {
  IMAGE(a, 100, 37);
  cudaMemset(a, 0, a_pitch * 37);
  cudaMemcpy(malloc((fixed ? a_pitch : 400) * 37), a, a_pitch * 37, down);
}

MISTAKE(flat_copy_between_pitches, "copy-pitch-mismatch", "flat-copy") {
  IMAGE(a, 100, 20);
  IMAGE(b, 200, 20);
  cudaMemset(a, 0, a_pitch * 20);
  if (fixed)
    cudaMemcpy2D(b, b_pitch, a, a_pitch, 400, 20, across);
  else
    cudaMemcpy(b, a, a_pitch * 20, across);
  use(b, b_pitch, 100, 20);
}

MISTAKE(width_given_as_pitch, "copy-pitch-mismatch", "pitch-ignored") {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, fixed ? a_pitch : 400, host, 400, 400, 37, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(pitches_in_the_wrong_order, "copy-out-of-bounds", "pitch-ignored") {
  IMAGE(a, 100, 37);
  cudaMemset(a, 0, a_pitch * 37);
  cudaMemcpy2D(malloc(400 * 37), fixed ? 400 : a_pitch, a, fixed ? a_pitch : 400, 400, 37, down);
}

MISTAKE(region_width_given_as_pitch, "copy-pitch-mismatch", "pitch-ignored") {
  IMAGE(a, 256, 37);
  cudaMemset(a, 0, a_pitch * 37);
  cudaMemcpy2D(host, 40, row(a, a_pitch, 3) + 5, fixed ? a_pitch : 40, 40, 8, down);
}

MISTAKE(source_pitch_for_both, "copy-out-of-bounds", "wrong-pitch") {
  IMAGE(a, 300, 40);
  IMAGE(b, 50, 20);
  cudaMemset(a, 0, a_pitch * 40);
  cudaMemcpy2D(b, fixed ? b_pitch : a_pitch, a, a_pitch, 200, 20, across);
  use(b, b_pitch, 50, 20);
}

MISTAKE(download_with_a_neighbours_pitch, "copy-pitch-mismatch", "wrong-pitch") {
  IMAGE(a, 50, 20);
  IMAGE(b, 200, 20);
  cudaMemset(b, 0, b_pitch * 20);
  cudaMemcpy2D(host, 400, b, fixed ? b_pitch : a_pitch, 400, 20, down);
}

MISTAKE(pitch_times_the_size, "copy-out-of-bounds", "pitch-as-elements") {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, a_pitch * (fixed ? 1 : sizeof(float)), host, 400, 400, 37, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(rows_by_a_float_pointer, "copy-out-of-bounds", "pitch-as-elements") {
  IMAGE(a, 100, 37);
  for (int y = 0; y < 37; ++y) cudaMemcpy(fixed ? row(a, a_pitch, y) : a + y * a_pitch, host, 400, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(width_in_elements, "uninitialized-read", "size-in-elements") {
  IMAGE(a, 90, 37);
  cudaMemcpy2D(a, a_pitch, host, 360, fixed ? 360 : 90, 37, up);
  use(a, a_pitch, 90, 37);
}

MISTAKE(memset_width_in_elements, "uncovered", "size-in-elements") {
  IMAGE(a, 100, 37);
  cudaMemset2D(a, a_pitch, 0, fixed ? 400 : 100, 37);
  cudaMemcpy2D(host, 400, a, a_pitch, 400, 37, down);
}

MISTAKE(host_pitch_in_elements, "invalid-argument", "size-in-elements") {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, a_pitch, host, fixed ? 400 : 100, 400, 37, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(allocation_width_in_elements, "copy-pitch-mismatch", "size-in-elements") {
  float* a;
  size_t pitch;
  cudaMallocPitch(&a, &pitch, fixed ? 400 : 100, 37);
  cudaMemcpy2D(a, pitch, host, 400, 400, 37, up);
  use(a, pitch, 100, 37);
}

MISTAKE(wide_allocation_in_elements, "invalid-argument", "size-in-elements") {
  float* a;
  size_t pitch;
  cudaMallocPitch(&a, &pitch, fixed ? 1200 : 300, 10);
  cudaMemcpy2D(a, pitch, host, 1200, 1200, 10, up);
  use(a, pitch, 300, 10);
}

MISTAKE(host_block_in_elements, "copy-out-of-bounds", "size-in-elements") {
  float* a;
  cudaMalloc(&a, 500 * sizeof(float));
  cudaMemcpy(a, malloc(fixed ? 500 * sizeof(float) : 500), 500 * sizeof(float), up);
}

MISTAKE(allocated_rows_first, "copy-out-of-bounds", "axes-swapped") {
  IMAGE(a, fixed ? 30 : 80, fixed ? 80 : 30);
  cudaMemcpy2D(a, a_pitch, host, 120, 120, 80, up);
  use(a, a_pitch, 30, 80);
}

MISTAKE(allocated_rows_first_and_too_narrow, "copy-pitch-mismatch", "axes-swapped") {
  IMAGE(a, fixed ? 80 : 30, fixed ? 30 : 80);
  cudaMemcpy2D(a, a_pitch, host, 320, 320, 30, up);
  use(a, a_pitch, 80, 30);
}

void upload(cudaPitchedPtr to, cudaPitchedPtr from, cudaExtent extent) {
  cudaMemcpy3DParms copy = {};
  copy.dstPtr = to, copy.srcPtr = from, copy.extent = extent, copy.kind = up;
  cudaMemcpy3D(&copy);
}

MISTAKE(extent_in_elements, "uninitialized-read", "size-in-elements") {
  cudaPitchedPtr v;
  cudaMalloc3D(&v, make_cudaExtent(80, 6, 5));
  upload(v, make_cudaPitchedPtr(host, 80, 20, 6), make_cudaExtent(fixed ? 80 : 20, 6, 5));
  use(v.ptr, v.pitch, 20, 30);
}

MISTAKE(host_ysize_is_the_width, "copy-out-of-bounds", "wrong-slice-pitch") {
  cudaPitchedPtr v;
  cudaMalloc3D(&v, make_cudaExtent(80, 6, 5));
  upload(v, make_cudaPitchedPtr(calloc(80, 30), 80, 20, fixed ? 6 : 20), make_cudaExtent(80, 6, 5));
}

MISTAKE(slices_uploaded_as_if_packed, "copy-pitch-mismatch", "wrong-slice-pitch") {
  cudaPitchedPtr v;
  cudaMalloc3D(&v, make_cudaExtent(80, 6, 5));
  for (int z = 0; z < 5; ++z)
    cudaMemcpy2D((char*)v.ptr + z * 6 * (fixed ? v.pitch : 80), v.pitch, host, 80, 80, 6, up);
  use(v.ptr, v.pitch, 20, 30);
}

MISTAKE(one_row_too_many, "copy-out-of-bounds", "none") {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, a_pitch, host, 400, 400, fixed ? 37 : 38, up);
  use(a, a_pitch, 100, 37);
}

MISTAKE(doubles_into_floats, "copy-out-of-bounds", "none") {
  float* a;
  cudaMalloc(&a, 500 * sizeof(float));
  cudaMemcpy(a, host, 500 * (fixed ? sizeof(float) : sizeof(double)), up);
}

MISTAKE(upload_said_to_go_down, "copy-direction", "none") {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, a_pitch, host, 400, 400, 37, fixed ? up : down);
  use(a, a_pitch, 100, 37);
}

MISTAKE(download_after_free, "use-after-free", "none") {
  int* a;
  cudaMalloc(&a, 400);
  cudaMemset(a, 0, 400);
  if (!fixed) cudaFree(a);
  cudaMemcpy(host, a, 400, down);
}

MISTAKE(free_of_a_moved_pointer, "invalid-free", "none") {
  int* a;
  cudaMalloc(&a, 400);
  cudaFree(fixed ? a : a + 10);
}

MISTAKE(free_of_host_memory, "invalid-free", "none") { cudaFree(fixed ? nullptr : malloc(40)); }

CORRECT(whole_pitches_with_their_padding) {
  IMAGE(a, 100, 37);
  cudaMemcpy2D(a, a_pitch, host, 400, 400, 37, up);
  cudaMemcpy(host, a, a_pitch * 37, down);
  cudaMemcpy(row(a, a_pitch, 20), row(a, a_pitch, 2), a_pitch * 5, across);
  cudaMemcpy2D(host, a_pitch, a, a_pitch, a_pitch, 37, down);
  use(a, a_pitch, 100, 37);
}

CORRECT(flat_copy_where_there_is_no_padding) {
  IMAGE(a, 128, 37);
  cudaMemcpy(a, host, 512 * 37, up);
  use(a, a_pitch, 128, 37);
}

CORRECT(rows_columns_and_diagonals) {
  IMAGE(a, 100, 37);
  for (int y = 0; y < 37; ++y) cudaMemcpy(row(a, a_pitch, y), host, 400, up);
  cudaMemcpy2D(host, 400, a, 3 * a_pitch, 400, 13, down);
  cudaMemcpy2D(host, 4, a + 99, a_pitch - 4, 4, 37, down);
  cudaMemcpy2D(a + 50, 4, a + 7, a_pitch, 4, 37, across);
  cudaMemcpy2D(host, 4, a, 8, 4, 50, down);
}

__global__ void number(double* p) { p[X] = X; }

// Takes back this many bytes of 96 doubles, and then the rest if asked to.
void fetch(size_t bytes, bool rest) {
  double* d;
  double* h = (double*)malloc(96 * sizeof(double));
  cudaMalloc(&d, 96 * sizeof(double));
  number<<<3, 32>>>(d);
  cudaMemcpy(h, d, bytes, down);
  if (rest) cudaMemcpy((char*)h + bytes, (char*)d + bytes, 96 * sizeof(double) - bytes, down);
  cudaFree(d);
}

CORRECT(download_of_as_many_bytes_as_elements) { fetch(96, false); }
CORRECT(download_in_two_pieces) { fetch(96, true); }
CORRECT(download_of_a_part) { fetch(160, false); }

int main(int argc, char** argv) { return run_case(argc, argv); }
