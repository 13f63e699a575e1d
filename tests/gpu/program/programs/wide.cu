// Textures, fragments, asynchronous copies and their barriers, right and wrong. `wide` lists the cases;
// `wide NAME` runs one. wide.hardware.txt holds what an H100 printed. A line that is blamed says so.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

constexpr int width = 24, height = 10, room = 1024;
std::string mistake;
int *in, *out;

static void show_status() { printf("  %s\n", cudaGetErrorName(cudaDeviceSynchronize())); }

// Each place has its own weight, so that the sum tells where things are.
static void show_sum() {
  int host[room];
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  long long sum = 0;
  for (int i = 0; i < room; ++i) sum += (long long)host[i] * (i * i + 1);
  printf("  sum %lld\n", sum);
}

static void finish(const char* right_case) {
  show_status();
  if (mistake == right_case) show_sum();
}

__global__ void sample(cudaTextureObject_t image, int* out) {
  out[threadIdx.y * blockDim.x + threadIdx.x] = tex2D<int>(image, threadIdx.x - 3.5f, threadIdx.y - 2.5f);  // blamed: texture-destroyed use-after-free
}

static void pitched_texture() {
  int* pixels;
  size_t pitch;
  cudaMallocPitch(&pixels, &pitch, width * sizeof(int), height);
  cudaMemset(pixels, 0, pitch * height);
  cudaMemcpy2D(pixels, pitch, in, width * sizeof(int), width * sizeof(int), height, cudaMemcpyDeviceToDevice);
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {pixels, cudaCreateChannelDesc<int>(), width, height, pitch};
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}};
  cudaTextureObject_t image;
  if (mistake == "texture-pitch") {
    resource.res.pitch2D.pitchInBytes = width * sizeof(int);
    cudaCreateTextureObject(&image, &resource, &sampling, nullptr);  // blamed: texture-pitch wrong-stride
  } else if (mistake == "texture-too-wide") {
    resource.res.pitch2D.width *= sizeof(int);
    cudaCreateTextureObject(&image, &resource, &sampling, nullptr);  // blamed: texture-too-wide padding-access
  } else {
    cudaCreateTextureObject(&image, &resource, &sampling, nullptr);
  }
  if (mistake == "texture-destroyed") cudaDestroyTextureObject(image);
  if (mistake != "texture-too-wide") sample<<<1, dim3(32, 16)>>>(image, out);
  if (mistake != "texture-destroyed") finish("texture");
}

__global__ void fetch(cudaTextureObject_t row, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(row, threadIdx.x);  // blamed: texture-size-in-elements out-of-bounds
}

static void linear_texture() {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {in, cudaCreateChannelDesc<int>(), room};
  cudaTextureDesc sampling = {};
  cudaTextureObject_t row;
  cudaCreateTextureObject(&row, &resource, &sampling, nullptr);
  fetch<<<1, room>>>(row, out);
  finish("texture-size-in-elements");
}

__global__ void paint(cudaSurfaceObject_t canvas) {
  surf2Dwrite(1, canvas, threadIdx.x * sizeof(int), threadIdx.y);  // blamed: surface-unguarded out-of-bounds
}

static void unguarded_surface() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, width, height, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t canvas;
  cudaCreateSurfaceObject(&canvas, &resource);
  paint<<<1, dim3(32, height)>>>(canvas);
  show_status();
}

enum Waiting { rightly, never, after_barrier, for_too_few, with_no_commit };

template <Waiting How>
__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
  if (How != with_no_commit) __pipeline_commit();
  if (How != never && How != after_barrier) __pipeline_wait_prior(How == for_too_few ? 1 : 0);
  __syncthreads();
  if (How == after_barrier) __pipeline_wait_prior(0);
  if (How == rightly) out[threadIdx.x] = tile[63 - threadIdx.x];
  if (How == never) out[threadIdx.x] = tile[63 - threadIdx.x];  // blamed: copy-never-awaited async-race
  if (How == after_barrier) out[threadIdx.x] = tile[63 - threadIdx.x];  // blamed: copy-awaited-late async-race
  if (How == for_too_few) out[threadIdx.x] = tile[63 - threadIdx.x];  // blamed: copy-newest-group async-race
  if (How == with_no_commit) out[threadIdx.x] = tile[63 - threadIdx.x];  // blamed: copy-uncommitted async-race
}

template <Waiting How>
static void copy_tile() {
  reverse<How><<<1, 64>>>(in, out);
  finish("copy");
}

__global__ void bulk(const int* in, int* out, unsigned expected_bytes, bool waits) {
  __shared__ alignas(16) int tile[64];
  __shared__ unsigned long long word;
  const unsigned barrier = __cvta_generic_to_shared(&word);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(expected_bytes) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                 ::"r"((unsigned)__cvta_generic_to_shared(tile)), "l"(in), "r"(barrier) : "memory");
  }
  __syncthreads();
  if (!waits) out[64 + threadIdx.x] = tile[threadIdx.x];  // blamed: bulk-never-awaited async-race
  for (int done = 0; !done;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(barrier) : "memory");
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

static void copy_bulk() {
  bulk<<<1, 64>>>(in, out, mistake == "bulk-expects-more" ? 512 : 256, mistake != "bulk-never-awaited");
  finish("bulk");
}

// The first warp hands a row to the second, and the third takes no part.
__global__ void hand_over(const int* in, int* out, bool arrives_early) {
  __shared__ int row[32];
  if (threadIdx.x < 32) row[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    if (arrives_early) asm volatile("bar.arrive 1, 64;" ::: "memory");
    row[threadIdx.x] = in[threadIdx.x];  // blamed: named-barrier-early race
    if (!arrives_early) asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x - 32] = row[63 - threadIdx.x];
  }
}

static void named_barrier() {
  hand_over<<<1, 96>>>(in, out, mistake != "named-barrier");
  finish("named-barrier");
}

template <int Step>
__global__ void load_rows(const int* in, int* out) {
  __shared__ alignas(16) short tile[8][Step];
  for (int i = threadIdx.x; i < 8 * Step; i += 32) tile[i / Step][i % Step] = in[i];
  __syncwarp();
  const unsigned row = __cvta_generic_to_shared(tile[threadIdx.x % 8]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[threadIdx.x]) : "r"(row) : "memory");  // blamed: matrix-rows-padded-oddly misaligned-access
}

template <int Step>
static void matrix_rows() {
  load_rows<Step><<<1, 32>>>(in, out);
  finish("matrix-rows");
}

__global__ void square(const half* a, int* out, int step) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) float sums[16 * 16];
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, step);  // blamed: fragment-past-the-end out-of-bounds
  load_matrix_sync(right, a, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(sums, sum, 16, mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = sums[i];
}

static void fragments() {
  half host[256], *a;
  for (int i = 0; i < 256; ++i) host[i] = float(i * 5 % 7 - 3);
  cudaMalloc(&a, sizeof host);
  cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
  square<<<1, 32>>>(a, out, mistake == "fragments" ? 16 : 24);
  finish("fragments");
}

__global__ void rotate_blocks(int* in, int* out, bool waits) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  in[i] *= 3;  // blamed: grid-wait-missing race
  if (waits) cooperative_groups::this_grid().sync();
  out[i] = in[(i + 256) % room];
}

static void grid_wait() {
  bool waits = mistake == "grid-wait";
  void* arguments[] = {&in, &out, &waits};
  cudaLaunchCooperativeKernel((void*)rotate_blocks, 4, 256, arguments);
  finish("grid-wait");
}

int main(int argc, char** argv) {
  const struct { const char* name; void (*run)(); } cases[] = {
      {"texture", pitched_texture}, {"texture-pitch", pitched_texture}, {"texture-too-wide", pitched_texture},
      {"texture-destroyed", pitched_texture}, {"texture-size-in-elements", linear_texture},
      {"surface-unguarded", unguarded_surface}, {"copy", copy_tile<rightly>}, {"copy-never-awaited", copy_tile<never>},
      {"copy-awaited-late", copy_tile<after_barrier>}, {"copy-newest-group", copy_tile<for_too_few>},
      {"copy-uncommitted", copy_tile<with_no_commit>}, {"bulk", copy_bulk}, {"bulk-never-awaited", copy_bulk},
      {"named-barrier", named_barrier}, {"named-barrier-early", named_barrier}, {"matrix-rows", matrix_rows<24>},
      {"matrix-rows-padded-oddly", matrix_rows<10>}, {"fragments", fragments}, {"fragment-past-the-end", fragments},
      {"grid-wait", grid_wait}, {"grid-wait-missing", grid_wait}};
  if (argc < 2) {
    for (auto& c : cases) puts(c.name);
    return 0;
  }
  mistake = argv[1];
  std::vector<int> numbers(room);
  for (int i = 0; i < room; ++i) numbers[i] = i * 7 % 101;
  cudaMalloc(&in, room * sizeof(int));
  cudaMalloc(&out, room * sizeof(int));
  cudaMemcpy(in, numbers.data(), room * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(out, 0, room * sizeof(int));
  for (auto& c : cases)
    if (mistake == c.name) c.run();
  // It is not listed, since on a GPU it never ends.
  if (mistake == "bulk-expects-more") copy_bulk();
}
