// The kernels that the engines' tests run, both optimised and as written.
#include <cassert>
#include <climits>
#include <cstdio>

#define KERNEL extern "C" __global__ void

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL gather(int* out, const int* in, long stride, long offset) {
  out[global_index()] = in[global_index() * stride + offset] + 1;
}

KERNEL put_at_byte(char* base, long offset) { *reinterpret_cast<int*>(base + offset) = 7; }

KERNEL put_bytes(unsigned char* out, int stride) { out[global_index() * stride] = global_index(); }

KERNEL number_threads(int* out) {
  const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int number = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[number] = number;
}

KERNEL collatz(int* out) {
  int steps = 0;
  for (int n = global_index() + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  out[global_index()] = steps;
}

// Lane n takes n + 1 turns, and every third of them takes a branch.
KERNEL uneven_loop(int* out, const int* in) {
  int sum = 0;
#pragma unroll 1
  for (int turn = 0; turn <= threadIdx.x % 32; ++turn) {
    if ((turn + threadIdx.x) % 3 == 0) atomicAdd(out + 64, 1);
    sum += in[turn];
  }
  out[threadIdx.x] = sum;
}

KERNEL reverse_in_block(int* data) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[global_index()];
  __syncthreads();
  data[global_index()] = tile[blockDim.x - 1 - threadIdx.x];
}

// Byte-wide accesses to this much shared memory need more cells than any GPU's shared memory holds.
KERNEL large_tile(int* out) {
  __shared__ unsigned char tile[49152];
  for (int n = threadIdx.x; n < sizeof tile; n += blockDim.x) tile[n] = n % 251 + blockIdx.y;
  __syncthreads();
  out[blockIdx.y * gridDim.x * blockDim.x + global_index()] = tile[49151 - threadIdx.x] + gridDim.y;
}

KERNEL halo_corners(int* out, const int* in) {
  __shared__ int tile[18][18];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const auto load = [&](int column, int row) { tile[row][column] = in[row * 18 + column]; };
  load(x, y);
  if (x < 2) load(x + 16, y);
  if (y < 2) load(x, y + 16);
  if (x < 2 && y < 2) load(x + 16, y + 16);
  __syncthreads();
  out[y * 16 + x] = tile[y][x] + tile[y][x + 2] + tile[y + 2][x] + tile[y + 2][x + 2];
}

KERNEL no_barrier(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = static_cast<volatile int*>(tile)[63 - threadIdx.x];
}

KERNEL some_skip_the_barrier(int* out) {
  if (threadIdx.x < 32) __syncthreads();
  out[threadIdx.x] = 1;
}

KERNEL count_votes(int* out) {
  const int odd = __syncthreads_count(threadIdx.x % 2);
  out[threadIdx.x] =
      odd + 1000 * __syncthreads_and(threadIdx.x < 500) + 2000 * __syncthreads_or(threadIdx.x > 500);
}

KERNEL warp_sums(int* out) {
  int sum = global_index();
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  out[global_index()] = sum;
}

// The two halves of the warp meet at different instructions.
KERNEL swap_across_branches(int* out) {
  if (threadIdx.x < 16) {
    out[threadIdx.x] = __shfl_xor_sync(~0U, 100 + threadIdx.x, 16);
  } else {
    out[threadIdx.x] = -__shfl_xor_sync(~0U, 200 + threadIdx.x, 16);
  }
}

KERNEL histogram(int* bins) { atomicAdd(&bins[global_index() % 7], 1); }

// Thread t reads `reads` elements, at (t / share * stride + n * 7) % size.
KERNEL read_widely(int* out, const int* in, int size, int share, int stride, int reads) {
  int sum = 0;
#pragma unroll 1
  for (int n = 0; n < reads; ++n) sum += in[(global_index() / share * stride + n * 7) % size];
  out[global_index()] = sum;
}

KERNEL permute_in_shared(int* out, int stride, int modulus) {
  __shared__ int values[1024];
  for (int n = threadIdx.x; n < 1024; n += blockDim.x) values[n] = 3 * n;
  __syncthreads();
  out[global_index()] = values[threadIdx.x * stride % modulus];
}

KERNEL stray_in_last_block(int* out, int write_shift, int write_share, int read_shift) {
  __shared__ int values[96];
  const int t = threadIdx.x;
  const bool last = blockIdx.x == gridDim.x - 1;
  values[last ? t / write_share + write_shift : t] = t;
  __syncthreads();
  out[global_index()] = values[last ? t + read_shift : t] + 1;
}

KERNEL racy_count(int* total) { *total += 1; }

KERNEL locked_count(int* lock, volatile int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

KERNEL wait_for_last_block(volatile int* flag, int* out) {
  if (blockIdx.x == gridDim.x - 1) *flag = 5;
  while (*flag == 0) {
  }
  out[global_index()] = *flag;
}

KERNEL endless(volatile int* flag) {
  while (*flag == 0) {
  }
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL recurse(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 12); }

__device__ __noinline__ int bottomless(volatile int* depth) {
  return *depth + 1 + (*depth >= 0 ? bottomless(depth) ^ *depth : 0);
}

KERNEL overflow_stack(int* depth) { *depth = bottomless(depth); }

struct Shape {
  __device__ virtual int area(int side) const { return side; }
};

struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};

__device__ __noinline__ int area_of(const Shape& shape, int side) { return shape.area(side); }

KERNEL virtual_calls(int* out) {
  const Shape line;
  const Square square;
  out[threadIdx.x] = area_of(threadIdx.x % 2 != 0 ? square : line, threadIdx.x);
}

KERNEL local_array(int* out, int index) {
  int squares[8];
  for (int n = 0; n < 8; ++n) squares[n] = n * n + out[n];
  out[0] = squares[index];
}

struct Table {
  char tag;
  double scale;
  short values[6];
};

KERNEL struct_argument(int* out, const __grid_constant__ Table table) {
  out[threadIdx.x] = table.tag + static_cast<int>(table.scale * table.values[threadIdx.x]);
}

struct LargeTable {
  int values[1000];
};

KERNEL large_argument(int* out, const __grid_constant__ LargeTable table, int step) {
  out[threadIdx.x] = table.values[threadIdx.x * step];
}

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int squares[3] = {1, 4, 9};
__device__ int* last_square = squares + 2;

KERNEL read_symbols(int* out) { out[threadIdx.x] = primes[threadIdx.x] * *last_square; }

KERNEL follow_pointer(int** pointer) { (*pointer)[threadIdx.x] = 3; }

struct Padded {
  char tag;
  double value;
};

KERNEL set_fields(Padded* out) {
  out[threadIdx.x].tag = 1;
  out[threadIdx.x].value = 2;
}

KERNEL copy_records(Padded* out, const Padded* in) { out[threadIdx.x] = in[threadIdx.x]; }

KERNEL greet(int value) {
  const char word[] = {'h', static_cast<char>('a' + threadIdx.x), 0};
  printf("%d.%d %s %5.2f %lld %#x 100%%\n", blockIdx.x, threadIdx.x, word, value / 4.0, -5000000000LL, value);
}

KERNEL assert_small(int* out) {
  assert(threadIdx.x < 5);
  out[threadIdx.x] = 1;
}

KERNEL use_heap(int* out) {
  int* pair = new int[2];
  pair[0] = threadIdx.x;
  pair[1] = 10;
  __syncthreads();
  out[threadIdx.x] = static_cast<volatile int*>(pair)[0] + pair[1];
  delete[] pair;
}

KERNEL exhaust_heap(void** out) {
  for (;;) {
    void* block = malloc(1 << 20);
    *static_cast<void* volatile*>(out) = block;
    free(block);
  }
}

KERNEL ask_texture(int* out, cudaTextureObject_t texture) { asm("txq.num_mipmap_levels.b32 %0, [%1];" : "=r"(*out) : "l"(texture)); }

template <class T>
__device__ void read_tile(T* out, int stride) {
  __shared__ T tile[1024];
  for (int n = threadIdx.x; n < 1024; n += 32) tile[n] = out[n];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x * stride];
}

KERNEL read_floats(float* out, int stride) { read_tile(out, stride); }

KERNEL read_doubles(double* out, int stride) { read_tile(out, stride); }

// Each turn has an offset for every thread, which reads the word there unless it is INT_MIN. With `out`, it
// stores that word plus one at the same offset.
KERNEL follow_script(char* out, const char* in, const int* offsets, int turns) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    const int offset = offsets[turn * gridDim.x * blockDim.x + thread];
    if (offset == INT_MIN) continue;
    const int value = *reinterpret_cast<const int*>(in + offset) + 1;
    if (out != nullptr || value == 0) *reinterpret_cast<int*>(out + offset) = value;
  }
}

// Calls act(a value of so many bytes).
template <class Act>
__device__ void with_size(int size_bytes, Act act) {
  if (size_bytes == 1) act(char{});
  if (size_bytes == 2) act(uchar2{});
  if (size_bytes == 4) act(int{});
  if (size_bytes == 8) act(double{});
  if (size_bytes == 16) act(int4{});
}

// Each thread copies one piece, unless it is idle.
KERNEL copy_pieces(char* out, const char* in, const int* to, const int* from, int size_bytes) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (from[thread] == INT_MIN) return;
  with_size(size_bytes, [&](auto piece) {
    using Piece = decltype(piece);
    *reinterpret_cast<Piece*>(out + to[thread]) = *reinterpret_cast<const Piece*>(in + from[thread]);
  });
}

template <class Piece>
__device__ void gather_from_tile(Piece* out, const Piece* in, const int* from, int waits) {
  extern __shared__ int4 room[];
  auto* tile = reinterpret_cast<Piece*>(room);
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = in[thread];
  if (waits != 0) __syncthreads();
  if (from[thread] != INT_MIN) out[thread] = tile[from[thread]];
}

KERNEL gather_1(char* out, const char* in, const int* from, int waits) { gather_from_tile(out, in, from, waits); }
KERNEL gather_4(int* out, const int* in, const int* from, int waits) { gather_from_tile(out, in, from, waits); }
KERNEL gather_8(double* out, const double* in, const int* from, int waits) { gather_from_tile(out, in, from, waits); }
KERNEL gather_16(int4* out, const int4* in, const int* from, int waits) { gather_from_tile(out, in, from, waits); }

KERNEL add_to_bins(float* bins, const int* which, const float* amounts) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&bins[which[thread]], amounts[thread]);
}

// Nothing in the code says that the pointer may lead to `in`.
KERNEL store_through_loaded_pointer(int* const* pointers, const int* in) {
  pointers[0][threadIdx.x + 1] = in[threadIdx.x];
}

// The first sum is the same in all blocks along x. Each term has a constant of its own, and so a register.
template <int Terms>
__device__ void mix_indices(unsigned* out) {
  const unsigned across = threadIdx.y + 7 * blockIdx.y + 100 * blockIdx.z;
  unsigned sum = threadIdx.x;
#pragma unroll
  for (int n = 0; n < Terms; ++n) sum = (sum ^ (1000 + n)) * across;
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out[(block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] = sum + blockIdx.x;
}

KERNEL mix_few_indices(unsigned* out) { mix_indices<3>(out); }

KERNEL mix_many_indices(unsigned* out) { mix_indices<300>(out); }
