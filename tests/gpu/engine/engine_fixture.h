// Gives a test an engine with kernels.cu loaded, once for each engine and each way of compiling.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <climits>
#include <cstring>
#include <numeric>
#include <tuple>

#include "gpu/cpu/cpu_engine.h"
#include "gpu/cuda/cuda_engine.h"

namespace stridescope::testing {

std::string_view optimised_ptx();
std::string_view as_written_ptx();

// In the place of an offset, for a thread that is to do nothing.
inline constexpr int idle = INT_MIN;

inline LaunchShape line_of(int64_t blocks, int64_t threads, int64_t shared_bytes = 0) {
  return {{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

template <class Make>
std::vector<int> ints_from(int count, Make make) {
  std::vector<int> values(static_cast<size_t>(count));
  for (int n = 0; n < count; ++n) values[static_cast<size_t>(n)] = make(n);
  return values;
}

class Engines : public ::testing::TestWithParam<std::tuple<EngineKind, bool>> {
 protected:
  void SetUp() override {
    if (std::get<EngineKind>(GetParam()) == EngineKind::cuda && !cuda_status().usable)
      GTEST_SKIP() << cuda_status().problem;
    start({.jobs = 3});
  }

  void start(const Limits& limits) {
    engine = std::get<EngineKind>(GetParam()) == EngineKind::cuda ? make_cuda_engine(limits)
                                                                  : make_cpu_engine(limits);
    engine->load({{std::string(as_written() ? as_written_ptx() : optimised_ptx())}});
  }

  static bool as_written() { return std::get<bool>(GetParam()); }

  [[nodiscard]] const Buffer& allocate(const Layout& layout, BufferKind kind = BufferKind::plain) const {
    return engine->memory()[engine->allocate({.name = "buffer", .kind = kind, .layout = layout}, {})];
  }

  [[nodiscard]] const Buffer& unwritten_ints(int64_t count) const {
    return allocate(Layout::dense(4, {count, 1, 1}));
  }

  [[nodiscard]] const Buffer& ints(const std::vector<int>& values) const {
    const Buffer& buffer = unwritten_ints(std::ssize(values));
    engine->write(buffer.id, Layout::flat({0, buffer.size_bytes}), std::as_bytes(std::span(values)));
    return buffer;
  }

  [[nodiscard]] std::vector<int> values_of(const Buffer& buffer) const {
    std::vector<int> values(static_cast<size_t>(buffer.size_bytes / 4));
    engine->read(buffer.id, Layout::flat({0, buffer.size_bytes}), std::as_writable_bytes(std::span(values)));
    return values;
  }

  [[nodiscard]] std::vector<Cell> cells_of(const Buffer& buffer) const {
    const Layout& layout = buffer.layout;
    return engine
        ->tile({buffer.id, layout, {}, {1, 1, 1}, {layout.columns(), layout.extent.y, layout.extent.z}})
        .samples();
  }

  template <class... Arguments>
  LaunchRecord run(const std::string& kernel, const LaunchShape& shape, const Arguments&... arguments) {
    Launch launch{0, kernel, shape};
    (append(launch.arguments, arguments), ...);
    return engine->launch(launch, control, detail);
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): a fixture's tests are derived from it.
  std::unique_ptr<Engine> engine;
  RunControl control;
  MapDetail detail = MapDetail::threads;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  static void append(Bytes& bytes, const Buffer& buffer) { append(bytes, buffer.address); }

  template <class Value>
  static void append(Bytes& bytes, const Value& value) {
    const auto at = static_cast<size_t>(round_up(std::ssize(bytes), alignof(Value)));
    bytes.resize(at + sizeof value);
    std::memcpy(&bytes[at], &value, sizeof value);
  }
};

// All but the site, whose number is the compiler's business.
inline auto is_fault(Target target, Fault fault, int64_t count, ThreadId first_thread,
                     int64_t first_offset_bytes) {
  using ::testing::_;
  return ::testing::FieldsAre(_, target, fault, count, first_thread, first_offset_bytes, _, _);
}

}  // namespace stridescope::testing
