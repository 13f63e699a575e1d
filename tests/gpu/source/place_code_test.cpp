#include "gpu/source/place_code.h"

#include <gmock/gmock.h>

#include <vector>

namespace stridescope {
namespace {

using ::testing::ElementsAre;

TEST(PlaceCode, ACommonPhraseDoesNotMakeAFileAnOrigin) {
  const std::string head =
      "kernel void twice(global float* a, global float* b, int width, int height, int depth) {\n";
  const std::string phrase = "  int i = get_global_id(0);\n";
  const std::string tail = "  a[i] = 2 * b[i] + width * height * depth;\n}\n";
  const std::vector<SourceFile> files{
      {"other.cl", "other.cl", "kernel void other(local char* c) {\n" + phrase + "}\n"},
      {"host.c", "host.c", head + "%s\n" + tail}};
  const auto placed = place_code(head + phrase + tail, files);
  ASSERT_TRUE(placed);
  EXPECT_THAT(placed->origins, ElementsAre(1));
}

TEST(PlaceCode, AShortFileThatIsThereWholeIsAnOrigin) {
  const std::string header = "typedef float real;\n";
  const std::string kernel =
      "kernel void twice(global real* a, int n) { int i = get_global_id(0); a[i] *= n; }\n";
  const std::vector<SourceFile> files{{"real.h", "real.h", header}, {"twice.cl", "twice.cl", kernel}};
  const auto placed = place_code(header + kernel, files);
  ASSERT_TRUE(placed);
  EXPECT_THAT(placed->origins, ElementsAre(0, 1));
}

}  // namespace
}  // namespace stridescope
