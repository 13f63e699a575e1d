// Graphs, right and wrong. `graphs` lists the cases; `graphs NAME` runs one. graphs.hardware.txt holds what a
// GPU printed for them. A line that is blamed says so.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#define SHOW(call) printf("  %s -> %s\n", #call, cudaGetErrorName(call))
constexpr int count = 32;
constexpr size_t bytes = count * sizeof(int);

__global__ void set(int* out, int value) { out[threadIdx.x] = value + threadIdx.x; }
__global__ void add(int* out, const int* a, const int* b) { out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

int *a, *b, *sum, *pinned;
cudaStream_t first, second;
cudaEvent_t forked, joined;
cudaGraph_t graph;
cudaGraphExec_t plan;

static void begin(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) { cudaStreamBeginCapture(first, mode); }

static void show_sum() {
  cudaDeviceSynchronize();
  cudaMemcpy(pinned, sum, bytes, cudaMemcpyDeviceToHost);
  printf("  sum %d to %d\n", pinned[0], pinned[count - 1]);
}

static void end_and_run() {
  SHOW(cudaStreamEndCapture(first, &graph));  // blamed: unjoined invalid-argument
  SHOW(cudaGraphInstantiate(&plan, graph, 0));
  const cudaError_t launched = cudaGraphLaunch(plan, first), awaited = cudaStreamSynchronize(first);
  SHOW(launched);
  SHOW(awaited);
}

static void branch_off() {
  cudaEventRecord(forked, first);
  cudaStreamWaitEvent(second, forked);
}

static void join() {
  cudaEventRecord(joined, second);
  cudaStreamWaitEvent(first, joined);
}

static void print_first(void* data) { printf("  host node sees %d\n", *static_cast<int*>(data)); }

static void captured() {
  begin();
  cudaMemcpyAsync(a, pinned, bytes, cudaMemcpyHostToDevice, first);
  branch_off();
  for (int value : {10, 20}) set<<<1, count, 0, second>>>(b, value);
  add<<<1, count, 0, first>>>(a, a, a);
  join();
  add<<<1, count, 0, first>>>(sum, a, b);
  cudaMemcpyAsync(pinned, sum, bytes, cudaMemcpyDeviceToHost, first);
  cudaLaunchHostFunc(first, print_first, pinned);
  cudaStreamCaptureStatus status;
  cudaStreamIsCapturing(second, &status);
  printf("  status %d\n", status);
  memset(pinned, 1, bytes);  // The copy reads it only when the graph runs.
  end_and_run();
  size_t nodes = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  printf("  %zu nodes\n", nodes);
  cudaGraphLaunch(plan, first);
  cudaGraphLaunch(plan, second);
  show_sum();
}

static cudaKernelNodeParams launch_of(void* kernel, void** arguments) {
  return {kernel, dim3(1), dim3(count), 0, arguments, nullptr};
}

template <bool HasEdge>
static void by_hand() {
  cudaGraphCreate(&graph, 0);
  int value = 5;
  void *sum_arguments[] = {&sum, &a, &b}, *set_arguments[] = {&a, &value};
  cudaKernelNodeParams adding = launch_of((void*)add, sum_arguments), setting = launch_of((void*)set, set_arguments);
  cudaMemsetParams filling = {b, 0, 0x02020202, 4, count, 1};
  cudaGraphNode_t terms[2], total, gate, copy;
  cudaGraphAddKernelNode(&terms[0], graph, nullptr, 0, &setting);
  cudaGraphAddMemsetNode(&terms[1], graph, nullptr, 0, &filling);
  cudaGraphAddEmptyNode(&gate, graph, terms, HasEdge ? 2 : 1);
  cudaGraphAddKernelNode(&total, graph, &gate, 1, &adding);  // blamed: no-edge stream-race
  cudaGraphAddMemcpyNode1D(&copy, graph, &total, 1, a, sum, bytes, cudaMemcpyDeviceToDevice);
  cudaGraphInstantiate(&plan, graph, 0);
  cudaGraphLaunch(plan, 0);
  if (!HasEdge) return;
  show_sum();
  value = 6;
  cudaGraphKernelNodeSetParams(terms[0], &setting);
  cudaGraphLaunch(plan, 0);
  show_sum();
  cudaGraphExecUpdateResultInfo result;
  SHOW(cudaGraphExecUpdate(plan, graph, &result));
  cudaGraphLaunch(plan, 0);
  show_sum();
  value = 7;
  cudaGraphExecKernelNodeSetParams(plan, terms[0], &setting);
  cudaGraphLaunch(plan, 0);
  show_sum();
  cudaGraphAddEmptyNode(&gate, graph, &copy, 1);
  SHOW(cudaGraphExecUpdate(plan, graph, &result));
  printf("  result %d\n", result.result);
}

static void joined_late() {
  begin();
  branch_off();
  set<<<1, count, 0, second>>>(b, 1);
  add<<<1, count, 0, first>>>(sum, a, b);  // blamed: joined-late stream-race
  join();
  end_and_run();
}

static void unjoined() {
  begin();
  branch_off();
  set<<<1, count, 0, second>>>(b, 1);
  end_and_run();
}

static void unawaited() {
  begin();
  cudaMemcpyAsync(pinned, a, bytes, cudaMemcpyDeviceToHost, first);
  cudaStreamEndCapture(first, &graph);
  cudaGraphInstantiate(&plan, graph, 0);
  cudaGraphLaunch(plan, first);
  printf("  %d\n", pinned[0] & 0x100);  // blamed: unawaited stream-race
}

static void relaxed() {
  int* more;
  begin(cudaStreamCaptureModeRelaxed);
  SHOW(cudaMalloc(&more, bytes));
  set<<<1, count, 0, first>>>(more, 1);
  end_and_run();
}

static void legacy() { SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal)); }  // blamed: legacy invalid-argument

template <int Which>
static void spoilt() {
  int* more;
  cudaEventRecord(joined, second);
  begin();
  set<<<1, count, 0, first>>>(a, 1);
  cudaEventRecord(forked, first);
  if (Which == 0) SHOW(cudaStreamSynchronize(first));  // blamed: stream-wait invalid-argument
  if (Which == 1) SHOW(cudaDeviceSynchronize());  // blamed: device-wait invalid-argument
  if (Which == 2) SHOW(cudaEventSynchronize(forked));  // blamed: event-wait invalid-argument
  if (Which == 3) SHOW(cudaMalloc(&more, bytes));  // blamed: allocation invalid-argument
  if (Which == 4) SHOW(cudaMemcpy(b, pinned, bytes, cudaMemcpyHostToDevice));  // blamed: plain-copy invalid-argument
  if (Which == 5) SHOW(cudaStreamWaitEvent(first, joined));  // blamed: outside-event invalid-argument
  if (Which == 6) SHOW(cudaFree(sum));  // blamed: free invalid-argument
  SHOW(cudaMemsetAsync(b, 0, bytes, first));
  end_and_run();
}

static void timed() {
  begin();
  cudaEventRecord(forked, first);
  set<<<1, count, 0, first>>>(a, 1);
  cudaEventRecord(joined, first);
  end_and_run();
  float milliseconds;
  SHOW(cudaEventElapsedTime(&milliseconds, forked, joined));  // blamed: timed invalid-argument
}

int main(int argc, char** argv) {
  const struct { const char* name; void (*run)(); } cases[] = {
      {"captured", captured}, {"by-hand", by_hand<true>}, {"relaxed", relaxed}, {"no-edge", by_hand<false>},
      {"joined-late", joined_late}, {"unawaited", unawaited}, {"unjoined", unjoined}, {"legacy", legacy},
      {"stream-wait", spoilt<0>}, {"device-wait", spoilt<1>}, {"event-wait", spoilt<2>}, {"allocation", spoilt<3>},
      {"plain-copy", spoilt<4>}, {"outside-event", spoilt<5>}, {"free", spoilt<6>}, {"timed", timed}};
  for (int** buffer : {&a, &b, &sum}) {
    cudaMalloc(buffer, bytes);
    cudaMemset(*buffer, 0, bytes);
  }
  cudaMallocHost(&pinned, bytes);
  memset(pinned, 0, bytes);
  for (cudaStream_t* stream : {&first, &second}) cudaStreamCreate(stream);
  for (cudaEvent_t* event : {&forked, &joined}) cudaEventCreate(event);
  cudaDeviceSynchronize();
  for (auto& c : cases) {
    if (argc < 2) puts(c.name);
    else if (!strcmp(argv[1], c.name)) c.run();
  }
}
