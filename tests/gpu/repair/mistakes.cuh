// What the programs of mistakes.diff share.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) ((call) == cudaSuccess ? (void)0 : exit(3))

template <class T>
std::vector<T> ramp(int count) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = T(i);
  return values;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* device;
  cudaMalloc(&device, values.size() * sizeof(T));
  cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <class T>
std::vector<T> download(const T* device, int count) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}

template <class T>
std::vector<T> download(const T* device, size_t pitch, int width, int height) {
  std::vector<T> values(width * height);
  cudaMemcpy2D(values.data(), width * sizeof(T), device, pitch, width * sizeof(T), height, cudaMemcpyDeviceToHost);
  return values;
}

template <class T, class Due>
void expect(const std::vector<T>& values, Due due) {
  bool same = true;
  for (int i = 0; i < int(values.size()); ++i) same = same && values[i] == T(due(i));
  puts(same ? "same" : "differs");
}

void run(int more);

int main(int argc, char**) { run(argc > 1 ? 37 : 0); }
