// Any text can be classified and mended with its lines in place, and a scenario guessed from it can be saved.
#include <algorithm>
#include <cstdlib>

#include "gpu/input/files.h"
#include "gpu/input/paste/mend.h"
#include "gpu/input/paste/text_kind.h"
#include "gpu/input/paste/typography.h"
#include "gpu/input/scenario/guess_scenario.h"
#include "gpu/input/scenario/read_scenario.h"
#include "gpu/input/text.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace stridescope;
  std::optional<Scenario> guess;
  try {
    const std::string text = decode_text({data, size}, "fuzz.cu");
    std::vector<Mend> mends;
    const std::string plain = undo_typography(text, mends);
    if (std::ranges::count(plain, '\n') != std::ranges::count(text, '\n')) std::abort();
    classify_text(text);
    // The fuzzer must not pick files to read.
    if (!contains(plain, "/") || !contains(plain, "include"))
      mend_source({"fuzz.cu", "/nowhere/fuzz.cu", text}, {});
    guess = guess_scenario(text, "fuzz.cu");
  } catch (const UserError&) {
    return 0;
  }
  parse_scenario_alone(scenario_text(*guess), "fuzz.toml");
  return 0;
}
