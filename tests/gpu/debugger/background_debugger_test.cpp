#include "gpu/debugger/background_debugger.h"

#include <atomic>
#include <future>

#include "tests/gpu/debugger/debugging.h"

namespace stridescope::testing {
namespace {

class InBackground : public Debugging {};
RUN_ON_BOTH_ENGINES(InBackground);

void fail_on(const UserError& error) { ADD_FAILURE() << error.what(); }

TEST_P(InBackground, ANewerRunEndsAnEndlessOne) {
  std::atomic<int> wakes = 0;
  std::vector<Verdict> verdicts;
  {
    BackgroundDebugger background(choice(), {.timeout_seconds = 3600}, [&] { ++wakes; });
    const auto note = [&](const SharedRun& result) { verdicts.push_back(result->verdict); };
    std::promise<void> begun;
    background.ask(
        run_request, nullptr,
        [&](Debugger& worker, RunControl& its_control) {
          begun.set_value();
          return worker.run(scenario_with_body("while (((volatile int*)out)[threadIdx.x] == 0) {}"), {},
                            its_control);
        },
        note, fail_on);
    begun.get_future().wait();
    EXPECT_EQ(background.activity().value().kind, run_request);
    background.run(sample_scenario("brighten"), {}, note, fail_on);
    EXPECT_TRUE(background.pending(run_request));
    background.drain();
    EXPECT_FALSE(background.pending(run_request));
  }
  EXPECT_THAT(verdicts, ::testing::ElementsAre(Verdict::faulty));
  EXPECT_GT(wakes, 0);
}

TEST(BackgroundRequests, OnlyTheNewestOfEachKindIsAnswered) {
  BackgroundDebugger background(EngineChoice::cpu, {}, {});
  std::vector<int> answers;
  const auto ask = [&](RequestKind kind, int answer) {
    background.ask(
        kind, nullptr, [answer](Debugger& /*debugger*/, RunControl& /*control*/) { return answer; },
        [&](int given) { answers.push_back(given); }, fail_on);
  };
  ask(1, 10);
  ask(2, 20);
  ask(3, 30);
  ask(1, 11);
  background.cancel(3);
  background.drain();
  EXPECT_THAT(answers, ::testing::ElementsAre(20, 11));
}

TEST(BackgroundRequests, AFailureIsDeliveredAndTheWorkerGoesOn) {
  BackgroundDebugger background(EngineChoice::cpu, {}, {});
  std::vector<std::string> events;
  background.run(
      CaptureFile{"missing.capture"}, {}, [](const SharedRun& /*run*/) { ADD_FAILURE(); },
      [&](const UserError& error) { events.push_back(error.where().file); });
  background.ask(
      1, nullptr, [](Debugger& /*debugger*/, RunControl& /*control*/) { return "next"; },
      [&](const char* answer) { events.emplace_back(answer); }, fail_on);
  background.drain();
  EXPECT_THAT(events, ::testing::ElementsAre("missing.capture", "next"));
}

}  // namespace
}  // namespace stridescope::testing
