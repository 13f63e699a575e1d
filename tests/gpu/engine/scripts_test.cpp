// Random runs of lanes over a pitched buffer, against a plain count of every access.
#include <climits>
#include <map>
#include <random>
#include <set>

#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {
namespace {

constexpr int used_rows = 12;
constexpr int written_rows = 10;

struct Script {
  int row_bytes = 0;
  int pitch_bytes = 0;
  int block_threads = 0;
  int threads = 0;
  std::vector<int> offsets;  // By turn, then thread.
};

// A turn moves one pattern of runs about, as loops and warps do, so that it meets cells in every state.
Script random_script(std::mt19937& random, int turns) {
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  const auto one_of = [&](std::initializer_list<int> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  };
  Script script{one_of({500, 512, 1000, 196}), 0, one_of({64, 96, 80, 256})};
  script.pitch_bytes = static_cast<int>(round_up(script.row_bytes, one_of({512, 64, 4})));
  script.threads = 3840;
  for (int turn = 0; turn < turns; ++turn) {
    const int width = one_of({32, 16, 16, 16, 8, 13, 1});
    const int step_bytes = one_of({4, 4, 4, 4, 0, 8});
    const int grain_bytes = one_of({64, 64, 64, 4, 4, 1});
    const int busy_lanes = one_of({32, 32, 32, 29, 5});
    int start = 0;
    for (int thread = 0; thread < script.threads; ++thread) {
      const int lane = thread % script.block_threads % 32;
      if (lane == 0) start = (below((used_rows - 3) * script.pitch_bytes) - 100) / grain_bytes * grain_bytes;
      const int offset = start + lane / width % 3 * script.pitch_bytes + lane % width * step_bytes;
      script.offsets.push_back(lane < busy_lanes && offset < used_rows * script.pitch_bytes ? offset : idle);
    }
  }
  return script;
}

Fault fault_of_read(const Script& script, int offset) {
  if (offset < 0) return Fault::out_of_bounds;
  if (offset % 4 != 0) return Fault::misaligned;
  if (offset % script.pitch_bytes >= script.row_bytes) return Fault::padding;
  return offset / script.pitch_bytes >= written_rows ? Fault::unwritten : Fault::none;
}

struct CountedWord {
  uint64_t times = 0;
  int first_thread = INT_MAX;
  std::set<int> blocks;
  std::set<Fault> faults;
};

struct CountedScript {
  std::vector<CountedWord> words;
  std::map<Fault, int64_t> faults;
};

CountedScript count_script(const Script& script) {
  CountedScript counted{std::vector<CountedWord>(static_cast<size_t>(used_rows * script.pitch_bytes / 4))};
  for (int n = -1; const int offset : script.offsets) {
    const int thread = ++n % script.threads;
    if (offset == idle) continue;
    const Fault fault = fault_of_read(script, offset);
    if (fault != Fault::none) ++counted.faults[fault];
    if (fault == Fault::out_of_bounds) continue;
    CountedWord& word = counted.words[static_cast<size_t>(offset / 4)];
    if (fault != Fault::none) word.faults.insert(fault);
    if (fault == Fault::misaligned) continue;
    ++word.times;
    word.first_thread = std::min(word.first_thread, thread);
    word.blocks.insert(thread / script.block_threads);
  }
  return counted;
}

void expect_cells(const std::vector<Cell>& cells, const CountedScript& counted, AccessOp op) {
  for (size_t n = 0; n < counted.words.size(); ++n) {
    const CountedWord& word = counted.words[n];
    const size_t harmless = op == AccessOp::store ? word.faults.count(Fault::unwritten) : 0;
    const Cell cell = cells.at(n);
    ASSERT_EQ(std::tuple(cell.count(), cell.touched() ? static_cast<int>(cell.thread()) : INT_MAX,
                         cell.many_blocks(), cell.faulty(), cell.written()),
              std::tuple(std::min(word.times, Cell::count_limit), word.first_thread, word.blocks.size() > 1,
                         word.faults.size() > harmless, op == AccessOp::store && word.times > 0))
        << "word " << n;
  }
}

std::map<Fault, int64_t> faults_in(const LaunchRecord& record, const Buffer& buffer) {
  std::map<Fault, int64_t> faults;
  for (const FaultRecord& fault : record.faults) {
    if (fault.target.index == buffer.id) faults[fault.fault] += fault.count;
  }
  return faults;
}

TEST_P(Engines, JudgeAndMapAnyRunsOfLanes) {
  std::mt19937 random(17);
  for (int trial = 0; trial < 12; ++trial) {
    SCOPED_TRACE(trial);
    // A kernel that has raced runs in order from then on, so each trial starts anew and first only reads.
    start({.jobs = trial % 6 == 0 ? 14 : 3});
    const int turns = trial % 3 == 0 ? 24 : 1 + trial % 4;
    const Script script = random_script(random, turns);
    const auto rows = [&](int count) {
      return Layout::pitched(4, {script.row_bytes / 4, count, 1}, script.pitch_bytes);
    };
    // In a large buffer, many workers of the CPU engine share their counts.
    const Buffer& in =
        allocate(rows(trial % 6 == 0 ? (24 << 20) / script.pitch_bytes : used_rows + 1), BufferKind::pitched);
    const Buffer& out = allocate(rows(used_rows + 1), BufferKind::pitched);
    engine->fill(in.id, rows(written_rows), 1);
    const Buffer& offsets = ints(script.offsets);
    const CountedScript counted = count_script(script);
    const auto cells = [&](const Buffer& buffer) {
      return engine->tile({buffer.id, rows(used_rows), {}, {1, 1, 1}, {script.pitch_bytes / 4, used_rows, 1}})
          .samples();
    };
    const LaunchShape shape = line_of(script.threads / script.block_threads, script.block_threads);

    EXPECT_EQ(faults_in(run("follow_script", shape, uint64_t{0}, in, offsets, turns), in), counted.faults);
    expect_cells(cells(in), counted, AccessOp::load);

    EXPECT_EQ(faults_in(run("follow_script", shape, out, in, offsets, turns), in), counted.faults);
    expect_cells(cells(in), counted, AccessOp::load);
    expect_cells(cells(out), counted, AccessOp::store);
    const std::vector<int> values = values_of(out);
    for (size_t n = 0; const CountedWord& word : counted.words) {
      const bool had_value = fault_of_read(script, static_cast<int>(4 * n)) == Fault::none;
      ASSERT_EQ(values[n++], word.times == 0 ? 0 : (had_value ? 0x01010102 : 1)) << "word " << n;
    }
  }
}

}  // namespace
}  // namespace stridescope::testing
