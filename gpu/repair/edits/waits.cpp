// Work in streams that must keep the order in which it was queued.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

// An asynchronous call or a launch, and where its stream goes.
struct Queued {
  const Node* list = nullptr;  // What has the stream among its arguments.
  size_t place = 0;

  [[nodiscard]] const Node* stream() const {
    const Node* given = list != nullptr ? list->argument(place) : nullptr;
    return given != nullptr && !is_one_of(given->text, "0 nullptr NULL") ? given : nullptr;
  }
};

Queued queued_on(const Scene& scene, const SourceLine& where) {
  constexpr auto places =
      std::to_array<std::pair<std::string_view, size_t>>({{"cudaMemcpyAsync", 4},
                                                          {"cudaMemsetAsync", 3},
                                                          {"cudaMemcpy2DAsync", 7},
                                                          {"cudaMemset2DAsync", 5},
                                                          {"cudaMemcpy3DAsync cudaFreeAsync", 1}});
  if (const Nodes launches = scene.tree.on(where, Kind::launch); !launches.empty())
    return {launches.front()->kids[1], 3};
  for (const Node* call : scene.tree.on(where, Kind::call)) {
    for (const auto& [names, place] : places) {
      if (is_one_of(call->word, names)) return {call, place};
    }
  }
  return {};
}

void join_stream(const Scene& scene, const Queued& stray, const Node* stream, Proposals& proposals) {
  if (stray.list == nullptr || stray.stream() != nullptr || stream == nullptr ||
      !scene.tree.is_valid_at(*stream, *stray.list))
    return;
  const size_t given = stray.list->arguments().size();
  const std::string text = fmt::format("{}{}", given + 1 == stray.place ? "0, " : "", stream->text);
  proposals.push_back({fmt::format("queue both in `{}`", stream->text),
                       {given > stray.place ? replace(*stray.list->argument(stray.place), text)
                                            : append_argument(*stray.list, text)}});
}

// Outside any loop that the queued work is not in too.
const Node* place_to_wait(const Node& later, const Node* earlier) {
  const Node* block = earlier != nullptr ? common_block(later, *earlier) : nullptr;
  return statement_within(block != nullptr ? *block : *enclosing(later, Kind::function)->value, later);
}

}  // namespace

void add_waits(const Scene& scene, Proposals& proposals) {
  const Node* later = scene.has(Code::stream_race) ? scene.tree.statement_on(scene.finding.where) : nullptr;
  if (later == nullptr) return;
  Queued earlier = queued_on(scene, scene.finding.where);
  for (const RelatedLine& related : scene.finding.related | std::views::reverse) {
    if (const Queued queued = queued_on(scene, related.where); queued.list != nullptr) earlier = queued;
  }
  const Queued own = queued_on(scene, scene.finding.where);
  join_stream(scene, earlier, own.stream(), proposals);
  join_stream(scene, own, earlier.stream(), proposals);
  const Node* place = place_to_wait(*later, earlier.list);
  const auto propose = [&](const std::string& call, int rank) {
    const Nodes calls = all_in(*enclosing(*later, Kind::function), Kind::call);
    const auto neighbour = std::ranges::find_if(calls, [](const Node* each) {
      return each->word.starts_with("cuda") && each->kid(0).kind == Kind::name;
    });
    proposals.push_back(
        {"wait for the queued work first",
         insert_before(*place, {neighbour != calls.end() ? checked_like(**neighbour, call) : call + ";"}),
         rank});
  };
  if (place == nullptr) return;
  if (const Node* stream = earlier.stream(); stream != nullptr && scene.tree.is_valid_at(*stream, *place))
    propose(fmt::format("cudaStreamSynchronize({})", stream->text), 1);
  propose("cudaDeviceSynchronize()", 2);
}

}  // namespace stridescope::repair
