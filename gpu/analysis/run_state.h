// What the checks remember from one step to the next, and what each of them is handed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "gpu/analysis/analyzer.h"
#include "gpu/analysis/findings/diagnosis.h"
#include "gpu/analysis/findings/finding_log.h"
#include "gpu/source/array_text.h"

namespace stridescope::analysis {

// A copy or fill, as one buffer saw it.
struct PastCopy {
  CallPath path;
  CopyForm form = CopyForm::flat;
  bool is_fill = false;
  Layout where;
  size_t step = 0;
};

// A launch that wrote part of a buffer.
struct Writer {
  CallPath store;
  CallPath launch;
  size_t step = 0;
  int64_t first_bytes = 0;
  Diagnosis gap;  // Why it left the rest. Empty if its addresses do not tell.
};

// A grid that stopped just short of a buffer's end. It becomes a finding unless something writes the rest.
struct Shortfall {
  Finding finding;
  ByteRange first_missed;
  int64_t first_written_bytes = 0;
  int64_t last_written_bytes = 0;  // One step before `first_missed`, along the axis that fell short.
};

enum class Described : uint8_t { nothing, type, type_and_rows, by_scenario };

struct BufferHistory {
  Described known = Described::nothing;
  std::optional<FindingId> earlier_mistake;  // The mistake that kept it from being written as was meant.
  std::vector<PastCopy> past_copies;         // The last few into it, oldest first.
  std::optional<PastCopy> last_read;         // The last copy out of it.
  std::optional<Writer> writer;
  std::optional<Shortfall> shortfall;
  std::optional<Finding> short_download;    // It stands unless a later copy takes more.
  ByteRange checked_written;                // Every element in here is known to be written.
  size_t last_change = 0;                   // The step that last wrote to it.
  std::map<int64_t, uint64_t> heap_blocks;  // Of a heap: its table's entries, by where each block starts.
  std::optional<Texture> texture;           // What it describes, if it is a descriptor.
  bool is_guessed = false;
  bool is_variable = false;  // A __managed__ one, which the program cannot free.
};

struct RunState {
  RunKind kind = RunKind::scenario;
  FindingLog log;
  std::map<BufferId, BufferHistory> buffers;  // The live ones.
  std::map<BufferId, CallPath> freed_at;
  std::optional<FindingId> unplaced_mistake;  // A failed call that may have been meant for any buffer.
  std::optional<FindingId> failed_allocation;
  std::map<BufferId, FindingId> misstated_textures;  // By their memory; under no_buffer if they have none.
  std::set<Unchecked> unchecked;
  std::map<std::pair<ModuleId, std::string>, DescribeKernel> kernels;
  std::set<std::string> used_views;
  std::map<std::string, std::shared_ptr<const std::string>> source_texts;  // By name.
  std::map<std::string, std::shared_ptr<const ArrayText>> array_texts;     // Those that have been needed.
  bool changed_by_limit = false;  // From here on, the program does not do what it would on a GPU.
  bool cut_short = false;         // What was still to be written or freed is not known.

  // Null for a file that is not the user's.
  const ArrayText* array_text(const std::string& file);
  [[nodiscard]] ArrayView whole_view_of(const Buffer& buffer) const;
  // The earlier mistake that explains unwritten bytes in this buffer.
  [[nodiscard]] std::optional<FindingId> earlier_mistake_in(BufferId buffer) const;
  void note_mistake_in(BufferId buffer, FindingId mistake);
};

struct StepContext {
  Engine& engine;
  RunState& run_state;
  size_t index;
  const CallPath& path;

  [[nodiscard]] const Buffer* buffer_at(uint64_t address) const { return engine.memory().near(address); }
  FindingId raise(Finding finding, std::optional<AccessTally> tally = std::nullopt) const;
  void leave_unchecked(Unchecked part) const { run_state.unchecked.insert(std::move(part)); }
  // Raises the buffer's shortfall now, if it has one, since something has come of it.
  void raise_shortfall(BufferId buffer) const;
};

// What the last launch did to these bytes, as one cell.
Cell cell_of(const Engine& engine, const Buffer& buffer, ByteRange bytes);

}  // namespace stridescope::analysis
