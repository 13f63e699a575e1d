#include "gpu/repair/reading/calls.h"

#include <algorithm>
#include <array>
#include <set>

#include "gpu/base/text.h"
#include "gpu/debugger/recording/recording.h"

namespace stridescope::repair {
namespace {

constexpr size_t most_steps_read = 20'000;

Lead argument_of(const Call& call, size_t place) { return call.call.at(call.call->argument(place)); }

// `x` for `(void**)&x`.
Lead behind_address(const Lead& lead) {
  return lead && bare(*lead.node).is(Kind::unary, "&") ? lead.at(bare(*lead.node).kids[0]) : lead;
}

void take_extent(Call& call, const Lead& extent) {
  call.width = extent.member("width");
  call.height = extent.member("height");
  call.depth = extent.member("depth");
}

void take_pitched(CallSide& side, const Lead& pitched) {
  side.pointer = pitched.member("ptr");
  side.pitch = pitched.member("pitch");
  side.rows = pitched.member("ysize");
}

void take_allocation(Call& call) {
  call.to.pointer = behind_address(argument_of(call, 0));
  call.width = argument_of(call, 1);
  if (call.call->word == "cudaMalloc3D") {
    take_pitched(call.to, behind_address(argument_of(call, 0)));
    take_extent(call, argument_of(call, 1));
  } else if (call.call->word == "cudaMallocPitch") {
    call.to.pitch = behind_address(argument_of(call, 1));
    call.width = argument_of(call, 2);
    call.height = argument_of(call, 3);
  }
}

void take_transfer(Call& call) {
  const bool is_copy = call.as<Copy>() != nullptr;
  const Lead first = argument_of(call, 0);
  if (call.form() == CopyForm::slices && is_copy) {
    take_pitched(call.to, first.member("dstPtr"));
    take_pitched(call.from, first.member("srcPtr"));
    call.to.column = first.member("dstPos").member("x");
    call.from.column = first.member("srcPos").member("x");
    take_extent(call, first.member("extent"));
  } else if (call.form() == CopyForm::slices) {
    take_pitched(call.to, first);
    take_extent(call, argument_of(call, 2));
  } else if (call.form() == CopyForm::rows) {
    call.to.pointer = first;
    call.to.pitch = argument_of(call, 1);
    if (is_copy) call.from = {call.from.buffer, argument_of(call, 2), argument_of(call, 3)};
    call.width = argument_of(call, is_copy ? 4 : 3);
    call.height = argument_of(call, is_copy ? 5 : 4);
  } else {
    call.to.pointer = first;
    if (is_copy) call.from.pointer = argument_of(call, 1);
    call.width = argument_of(call, 2);
  }
}

// The nth of an array's first values.
Lead item_of(const syntax::SourceTree& tree, const Lead& array, size_t place) {
  const Node* variable = array ? tree.declaration_of(bare(*array.node)) : nullptr;
  const bool has_list =
      variable != nullptr && variable->value != nullptr && variable->value->kind == Kind::list;
  return has_list ? array.at(variable->value->argument(place)) : Lead();
}

void take_opencl_call(Call& call, const syntax::SourceTree& tree) {
  const std::string_view name = call.call->word;
  if (name == "clCreateBuffer") {
    call.to.pointer = argument_of(call, 3);
    call.width = argument_of(call, 2);
    return;
  }
  const bool is_read = contains(name, "Read");
  CallSide& on_device = is_read ? call.from : call.to;
  CallSide& on_host = is_read ? call.to : call.from;
  on_device.pointer = argument_of(call, 1);
  on_host.pointer = argument_of(call, name.ends_with("Rect") ? 10 : 5);
  call.width = argument_of(call, 4);
  if (!name.ends_with("Rect")) return;
  on_device.column = item_of(tree, argument_of(call, 3), 0);
  on_host.column = item_of(tree, argument_of(call, 4), 0);
  call.width = item_of(tree, argument_of(call, 5), 0);
  call.height = item_of(tree, argument_of(call, 5), 1);
  on_device.pitch = argument_of(call, 6);
  on_host.pitch = argument_of(call, 8);
}

const Node* node_of(const Call& call, const Run& run, const syntax::SourceTree& tree) {
  const SourceLine where = innermost(call.step.path);
  Nodes found = tree.on(where, call.as<Launch>() != nullptr ? Kind::launch : Kind::call);
  std::erase_if(found, [&](const Node* node) {
    if (const auto* launch = call.as<Launch>()) return !contains(launch->kernel, node->word);
    if (run.dialect == Dialect::opencl) {
      return !is_one_of(
          node->word,
          call.as<Allocate>() != nullptr
              ? "clCreateBuffer"
              : "clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueReadBufferRect clEnqueueWriteBufferRect");
    }
    if (call.as<Allocate>() != nullptr)
      return !node->word.starts_with("cudaMalloc") && node->word != "cudaHostAlloc";
    if (call.as<Free>() != nullptr) return !node->word.starts_with("cudaFree");
    return !node->word.starts_with(call.as<Copy>() != nullptr ? "cudaMemcpy" : "cudaMemset");
  });
  // Several may stand on one line.
  const BufferId buffer = call.to.buffer != no_buffer ? call.to.buffer : call.from.buffer;
  const auto named = std::ranges::find_if(found, [&](const Node* node) {
    return buffer != no_buffer && mentions(*node, run.buffer(buffer).name);
  });
  if (found.empty()) return nullptr;
  return named != found.end() ? *named : found.front();
}

Call call_at(const Run& run, const syntax::SourceTree& tree, size_t index, const RunCalls& read) {
  const StepSummary summary = run.steps[index];
  Call call{index, run.recording->timeline.outline(index)};
  call.to.buffer = summary.kind == StepKind::download ? no_buffer : summary.buffer;
  call.from.buffer = summary.kind == StepKind::download ? summary.buffer : summary.source;
  if (const auto* launch = call.as<Launch>()) {
    call.to.buffer = no_buffer;
    for (const DescribeKernel& kernel : read.kernels) {
      if (kernel.kernel == launch->kernel) call.described = &kernel;
    }
  }
  call.call = {node_of(call, run, tree), {}, calls_along(tree, call.step.path)};
  if (call.call && run.dialect == Dialect::opencl) {
    take_opencl_call(call, tree);
  } else if (call.call && call.as<Allocate>() != nullptr) {
    take_allocation(call);
  } else if (call.call && call.is_transfer()) {
    take_transfer(call);
  }
  // A macro of the user's that is only named like the call.
  if ((call.is_transfer() || call.as<Allocate>() != nullptr) && (!call.width || !call.to.pointer))
    call.call = {};
  return call;
}

void learn_side(const CallSide& side, const CopySide& given, Values& values) {
  values.learn(side.pitch, given.pitch_bytes);
  if (given.pitch_bytes > 0) values.learn(side.rows, given.slice_pitch_bytes / given.pitch_bytes);
}

void learn_launch(const Call& call, const Launch& launch, Values& values) {
  for (int axis = 0; axis < 3; ++axis) {
    values.learn(call.setting(0).member(axis_member(axis)), along(launch.shape.grid, axis));
    values.learn(call.setting(1).member(axis_member(axis)), along(launch.shape.block, axis));
  }
  values.learn(call.setting(2), launch.shape.shared_bytes);
}

}  // namespace

Nodes calls_along(const syntax::SourceTree& tree, const CallPath& path) {
  Nodes calls;
  for (size_t outer = path.size(); outer-- > 1;) {
    for (const Node* call : tree.on(path[outer], Kind::call)) {
      if (std::ranges::none_of(tree.callees_of(*call),
                               [&](const Node* callee) { return callee->is_on(path[outer - 1]); }))
        continue;
      calls.push_back(call);
      break;
    }
  }
  return calls;
}

RunCalls read_calls(const Run& run, const syntax::SourceTree& tree, const std::vector<size_t>& wanted_steps) {
  RunCalls read;
  std::set<std::tuple<CallPath, StepKind, BufferId>> seen;
  const auto take = [&](size_t index, bool is_wanted) {
    const StepSummary summary = run.steps[index];
    const Step step = run.recording->timeline.outline(index);
    if (const auto* kernel = std::get_if<DescribeKernel>(&step.action)) read.kernels.push_back(*kernel);
    if (summary.kind > StepKind::free || summary.kind == StepKind::host_write) return;
    if (is_wanted || seen.emplace(step.path, summary.kind, summary.buffer).second)
      read.calls.push_back(call_at(run, tree, index, read));
  };
  constexpr size_t most_calls = 300;
  for (size_t index = 0; index < std::min(run.steps.size(), most_steps_read); ++index) {
    const bool is_wanted = std::ranges::count(wanted_steps, index) > 0;
    if (is_wanted || read.calls.size() < most_calls) take(index, is_wanted);
  }
  for (const size_t index : wanted_steps) {
    if (index >= most_steps_read && index < run.steps.size()) take(index, true);
  }
  return read;
}

void learn_from(const Call& call, Values& values) {
  if (!call.call) return;
  if (const auto* launch = call.as<Launch>()) learn_launch(call, *launch, values);
  Index3 extent;
  if (const auto* allocate = call.as<Allocate>()) {
    const Layout& layout = allocate->layout;
    extent = with_axis(layout.extent, 0,
                       allocate->kind == BufferKind::pitched ? layout.row_bytes() : layout.packed_bytes());
    learn_side(call.to, {0, layout.pitch_bytes(), layout.slice_pitch_bytes()}, values);
  } else if (const auto* copy = call.as<Copy>()) {
    learn_side(call.to, copy->to, values);
    learn_side(call.from, copy->from, values);
  } else if (const auto* fill = call.as<Fill>()) {
    learn_side(call.to, fill->to, values);
  }
  if (call.is_transfer()) extent = call.extent();
  values.learn(call.width, extent.x);
  values.learn(call.height, extent.y);
  values.learn(call.depth, extent.z);
}

bool is_given_as_bytes(const Node& argument) {
  constexpr auto places = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"malloc make_cudaExtent make_cudaPos", "0"},
      {"cudaMalloc cudaMallocManaged cudaMallocHost cudaMallocAsync cudaHostAlloc make_cudaPitchedPtr", "1"},
      {"cudaMallocPitch cudaMemcpy cudaMemcpyAsync cudaMemcpyToSymbol cudaMemcpyFromSymbol cudaMemset "
       "cudaMemsetAsync memcpy memset",
       "2"},
      {"cudaMemcpy2D cudaMemcpy2DAsync", "1 3 4"},
      {"cudaMemset2D cudaMemset2DAsync", "1 3"},
      {"clCreateBuffer clSetKernelArg", "2"},
      {"clEnqueueReadBuffer clEnqueueWriteBuffer", "3 4"},
      {"clEnqueueReadBufferRect clEnqueueWriteBufferRect", "6 7 8 9"},
  });
  const Node& call = *argument.parent;
  if (call.kind == Kind::list) return call.parent->kind == Kind::launch && place_of(argument) == 2;
  return std::ranges::any_of(places, [&](const auto& entry) {
    return call.is(Kind::call, entry.first) && is_one_of(std::to_string(place_of(argument)), entry.second);
  });
}

const Node* call_on(const syntax::SourceTree& tree, const SourceLine& where, std::string_view prefix) {
  const Nodes calls = tree.on(where, Kind::call);
  const auto found =
      std::ranges::find_if(calls, [&](const Node* call) { return call->word.starts_with(prefix); });
  return found != calls.end() ? *found : nullptr;
}

}  // namespace stridescope::repair
