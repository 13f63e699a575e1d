// Edits upon edits stay edits to the file as it was read.
#include "gpu/repair/draft.h"

#include <gmock/gmock.h>

#include <random>
#include <ranges>

#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"

namespace stridescope::repair {
namespace {

size_t offset_at(const std::string& text, int line, int column) {
  size_t at = 0;
  for (; line > 1; --line) at = text.find('\n', at) + 1;
  return at + static_cast<size_t>(column - 1);
}

TEST(Draft, ItsTextItsEditsAndItsDiffAgreeWithEditingByHand) {
  std::mt19937 random(3);
  const auto some_text = [&](size_t length) {
    std::string text;
    while (text.size() < length) text += "abc \n"[random() % 5];
    return text;
  };
  for (int trial = 0; trial < 60; ++trial) {
    ScratchFolder folder;
    const SourceFile original{"a file.cu", "", some_text(200)};
    Draft draft({original});
    std::string by_hand = original.text;
    for (size_t round = 0; round < 6; ++round) {
      const size_t begin = random() % by_hand.size();
      const Splice splice{original.name, begin, std::min(begin + random() % 12, by_hand.size()),
                          some_text(random() % 12)};
      by_hand.replace(splice.begin, splice.end - splice.begin, splice.text);
      draft = draft.with({splice}, round);
    }
    ASSERT_EQ(draft.text_of(original), by_hand) << trial;

    std::string by_edits = original.text;
    const std::vector<SourceEdit> edits = draft.edits();
    for (const SourceEdit& edit : edits | std::views::reverse) {
      const size_t begin = offset_at(original.text, edit.line, edit.column);
      by_edits.replace(begin, offset_at(original.text, edit.end_line, edit.end_column) - begin, edit.text);
    }
    ASSERT_EQ(by_edits, by_hand) << trial;

    const std::string path = folder.write(original.name, original.text);
    const ProcessResult patched = run_process({.arguments = {"patch", "-p0", "--fuzz=0", "-d", folder.path()},
                                               .standard_input = draft.unified_diff()},
                                              RunControl());
    ASSERT_EQ(read_bytes(path, source_limit_bytes), by_hand)
        << patched.standard_output << patched.standard_error << draft.unified_diff();
  }
}

TEST(Draft, LinesAreTracedBackPastThoseAdded) {
  const Draft draft = Draft({{"a", "", "one\ntwo\nthree\n"}}).with({{"a", 4, 4, "new\nnewer\n"}}, 0);
  EXPECT_EQ(draft.original_line({"a", 1}).line, 1);
  EXPECT_EQ(draft.original_line({"a", 4}).line, 2);
  EXPECT_EQ(draft.original_line({"a", 5}).line, 3);
}

}  // namespace
}  // namespace stridescope::repair
