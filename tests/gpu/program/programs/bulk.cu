// Memory that is large enough to be moved and watched by the quicker ways. `bulk NAME` runs one case.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

__global__ void pick(const int* values, int* picked, int step) { picked[threadIdx.x] = values[threadIdx.x * step]; }
__global__ void put(int* values, int at, int value) { values[at] = value; }

// Odd sizes at odd places, and a smaller upload after a larger one.
static void copies() {
  constexpr int count = (9 << 20) + 3;
  std::vector<int> sent(count), back(count + 2, -1);
  std::iota(sent.begin(), sent.end(), 0);
  int* values;
  cudaMalloc(&values, count * sizeof(int));
  cudaMemcpy(values, sent.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemcpy(values + 1, sent.data() + 5, count / 4 * sizeof(int), cudaMemcpyHostToDevice);
  put<<<1, 1>>>(values, count - 1, 7);
  cudaMemcpy(back.data() + 1, values, count * sizeof(int), cudaMemcpyDeviceToHost);
  std::iota(sent.begin() + 1, sent.begin() + 1 + count / 4, 5);
  sent.back() = 7;
  printf("%d %d %d\n", back.front(), std::equal(sent.begin(), sent.end(), back.begin() + 1), back.back());
  cudaFree(values);
}

static void copy_with_hole(cudaMemcpyKind kind) {
  constexpr size_t bytes = 8 << 20;
  auto* host = static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(host + (5 << 20), 64 << 10, PROT_NONE);
  char* device;
  cudaMalloc(&device, bytes);
  cudaMemset(device, 0, bytes);
  const bool uploads = kind == cudaMemcpyHostToDevice;
  cudaMemcpy(uploads ? device : host, uploads ? host : device, bytes, kind);
  cudaFree(device);
}

// Each of eight places is written in a way of its own, and again after a kernel has seen it.
static void managed() {
  constexpr int step = 150'001, last = 7 * step;
  int *values, *picked, ends[2];
  cudaMallocManaged(&values, (last + 1) * sizeof(int));
  cudaMallocManaged(&picked, 8 * sizeof(int));
  if (pipe(ends) != 0) return;
  for (const int round : {10, 20, 0}) {
    values[0] = round;
    std::thread([=] { values[step] = round + 1; }).join();
    const int piped = round + 2, copied = round + 3;
    if (write(ends[1], &piped, sizeof piped) < 0 || read(ends[0], values + 2 * step, sizeof piped) < 0) puts("failed");
    cudaMemcpy(values + 3 * step, &copied, sizeof copied, cudaMemcpyDefault);
    put<<<1, 1>>>(values, 4 * step, round + 4);
    put<<<1, 1>>>(values, 5 * step, round);
    cudaDeviceSynchronize();
    values[5 * step] += 5;
    values[last] = round + 7;
    pick<<<1, 8>>>(values, picked, step);
    cudaDeviceSynchronize();
    for (int n = 0; n < 8; ++n) printf("%d ", picked[n]);
    printf("%d\n", values[4 * step]);
  }
  cudaFree(values);
  cudaFree(picked);
}

// Every other page, which is more runs than Linux is asked for at once.
static void scattered_pages() {
  constexpr int step = 2048, count = 1000;
  int *values, *picked;
  cudaMallocManaged(&values, count * step * sizeof(int));
  cudaMallocManaged(&picked, count * sizeof(int));
  for (const int value : {1, 2, 0}) {
    for (int n = 0; n < count; ++n) values[n * step] = value;
    pick<<<1, count>>>(values, picked, step);
    cudaDeviceSynchronize();
    printf("%d ", std::accumulate(picked, picked + count, 0));
  }
  cudaFree(values);
  cudaFree(picked);
}

int main(int, char** argv) {
  const auto is = [&](const char* name) { return strcmp(argv[1], name) == 0; };
  if (is("copies")) copies();
  if (is("hole_in_source")) copy_with_hole(cudaMemcpyHostToDevice);
  if (is("hole_in_target")) copy_with_hole(cudaMemcpyDeviceToHost);
  if (is("managed")) managed();
  if (is("scattered_pages")) scattered_pages();
}
