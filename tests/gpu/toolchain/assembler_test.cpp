#include "gpu/toolchain/assembler.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "gpu/base/files.h"

namespace stridescope::testing {
namespace {

class Assembling : public ::testing::Test {
 protected:
  Assembling() {
    setenv("STRIDESCOPE_CACHE", cache.path().c_str(), 1);
    unsetenv("CUDA_CACHE_DISABLE");
  }
  ~Assembling() override { unsetenv("STRIDESCOPE_CACHE"); }

  ScratchFolder cache;
  RunControl control;
  std::string ptx = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }\n";
};

TEST_F(Assembling, RecallsOnlyTheSameTextForTheSameGpuAndRegisters) {
  EXPECT_EQ(Assembler(80).recall(ptx, 64), std::nullopt);
  const std::optional<std::string> code = Assembler(80).assemble(ptx, 64, control);
  EXPECT_THAT(code, ::testing::Optional(::testing::StartsWith("\177ELF")));
  EXPECT_EQ(Assembler(80).recall(ptx, 64), code);
  EXPECT_EQ(Assembler(86).recall(ptx, 64), std::nullopt);
  EXPECT_EQ(Assembler(80).recall(ptx, 32), std::nullopt);
  EXPECT_EQ(Assembler(80).recall(ptx + "\n", 64), std::nullopt);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  EXPECT_EQ(Assembler(80).recall(ptx, 64), std::nullopt);
}

TEST_F(Assembling, ADamagedEntryIsMadeAgain) {
  const Assembler assembler(80);
  ASSERT_TRUE(assembler.assemble(ptx, 64, control));
  std::filesystem::resize_file(std::filesystem::directory_iterator(cache.path() + "/kernels")->path(), 100);
  EXPECT_EQ(assembler.recall(ptx, 64), std::nullopt);
  EXPECT_TRUE(assembler.assemble(ptx, 64, control));
  EXPECT_TRUE(assembler.recall(ptx, 64));
}

TEST_F(Assembling, LeavesToTheDriverWhatPtxasRefuses) {
  EXPECT_EQ(Assembler(9990).assemble(ptx, 64, control), std::nullopt);
}

}  // namespace
}  // namespace stridescope::testing
