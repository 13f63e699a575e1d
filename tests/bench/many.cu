// `many leaks N` leaves N buffers unfreed. `many fences N` has N threads each publish an element behind a fence,
// for the last block to add up.
#include <cstdlib>
#include <cstring>

__global__ void publish(int* elements, unsigned* done, int* sum, int count) {
  __shared__ bool is_last;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) elements[i] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(done, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  for (int n = threadIdx.x; n < count; n += blockDim.x) atomicAdd(sum, elements[n]);
}

int main(int, char** argv) {
  int count = atoi(argv[2]), *elements, *results;
  if (strcmp(argv[1], "leaks") == 0) {
    for (int n = 0; n < count; ++n) cudaMalloc(&elements, 64);
    return 0;
  }
  cudaMalloc(&elements, count * sizeof(int));
  cudaMalloc(&results, 2 * sizeof(int));
  cudaMemset(results, 0, 2 * sizeof(int));
  publish<<<(count + 255) / 256, 256>>>(elements, (unsigned*)results, results + 1, count);
  cudaFree(elements);
  cudaFree(results);
}
