// Kernels that the engines find harder than those of everyday.cu. Build the host loops with -O2.
#include "everyday.cuh"

template <class Number>
void count_into_bins(const char* name, int scale, bool with_loop, void (*kernel)(const int*, Number*)) {
  int n = scale * scale << 21, bins = 1 << 16;
  Array<int> keys(n, [&](size_t i) { return (int)(scramble(i) % bins); });
  Array<Number> counts(bins);
  measure(name, with_loop, counts, [&] { cudaMemset(counts.device, 0, bins * sizeof(Number)), kernel<<<n / 256, 256>>>(keys.device, counts.device); },
          [&] { for (int key : keys.host) counts.host[key] += 1; });
}

template <class Number>
__global__ void tally(const int* keys, Number* counts) {
  atomicAdd(&counts[keys[blockIdx.x * blockDim.x + threadIdx.x]], Number{1});
}
void run_integers(int scale, bool with_loop) { count_into_bins("integers", scale, with_loop, tally<int>); }
void run_floats(int scale, bool with_loop) { count_into_bins("floats", scale, with_loop, tally<float>); }

__global__ void tiled(const double* a, const double* b, double* out, int n) {
  __shared__ double left[16][16], right[16][16];
  int column = threadIdx.x, row = threadIdx.y, x = blockIdx.x * 16 + column, y = blockIdx.y * 16 + row;
  double sum = 0;
  for (int base = 0; base < n; base += 16) {
    left[row][column] = a[y * n + base + column];
    right[row][column] = b[(base + row) * n + x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[row][k] * right[k][column];
    __syncthreads();
  }
  out[y * n + x] = sum;
}
void run_doubles(int scale, bool with_loop) {
  int n = 448 * scale;
  Array<double> a(n * n, small), b(n * n, small), out(n * n);
  auto loop = [&] {
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x) {
        double sum = 0;
        for (int k = 0; k < n; ++k) sum += a.host[y * n + k] * b.host[k * n + x];
        out.host[y * n + x] = sum;
      }
  };
  measure("doubles", with_loop, out, [&] { tiled<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(a.device, b.device, out.device, n); }, loop);
}

__global__ void update(const double* in, double* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = out[i] * 0 + 2 * in[i];
}
void run_in_place(int scale, bool with_loop) {
  int n = scale * scale << 21;
  Array<double> in(n, small), out(n, small);
  measure("in_place", with_loop, out, [&] { update<<<n / 256, 256>>>(in.device, out.device); },
          [&] { for (int i = 0; i < n; ++i) out.host[i] = out.host[i] * 0 + 2 * in.host[i]; });
}

int main(int argc, char** argv) {
  const Workload all[] = {{"integers", run_integers}, {"floats", run_floats}, {"doubles", run_doubles}, {"in_place", run_in_place}};
  return run_all(all, argc, argv);
}
