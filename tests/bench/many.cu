// `many leaks N` leaves N buffers unfreed. `many fences N` has one block hand N elements to another, each behind
// a fence and a flag of its own.
#include <cstdlib>
#include <cstring>

__global__ void hand_over(int* elements, int* flags, int count) {
  for (int n = threadIdx.x; n < count; n += blockDim.x) {
    if (blockIdx.x == 0) {
      elements[n] = n;
      __threadfence();
      atomicExch(&flags[n], 1);
    } else {
      while (atomicAdd(&flags[n], 0) == 0) {}
      __threadfence();
      elements[n] += 1;
    }
  }
}

int main(int, char** argv) {
  int count = atoi(argv[2]), *elements, *flags;
  if (strcmp(argv[1], "leaks") == 0) {
    for (int n = 0; n < count; ++n) cudaMalloc(&elements, 64);
    return 0;
  }
  cudaMalloc(&elements, count * sizeof(int));
  cudaMalloc(&flags, count * sizeof(int));
  cudaMemset(flags, 0, count * sizeof(int));
  hand_over<<<2, 256>>>(elements, flags, count);
  cudaFree(elements);
  cudaFree(flags);
}
