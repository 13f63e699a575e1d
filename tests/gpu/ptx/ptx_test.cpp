#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "gpu/ptx/link.h"
#include "gpu/ptx/lower.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/ptx/steering.h"

namespace stridescope::ptx {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Kernel lowered(std::string_view text) {
  const Module module = link({parse(text)});
  const std::vector<SourceFile> sources{{"user.cu", "/a b\303\251/user.cu", ""}};
  return lower({module, {}, sources, [](const Instruction&) { return true; }}, module.functions.back());
}

KernelInfo lowered_info(std::string_view text) { return lowered(text).info; }

TEST(Parser, ReadsInitialValuesAndAddresses) {
  const Module module = parse(R"(.version 8.4 .target sm_86, debug .address_size 64
    .const .align 4 .b8 bytes[12] = {1, 0x10, 010};
    .global .f32 half = 0f3F000000;
    .global .align 8 .u64 pointers[] = {generic(half)+4, 0};)");
  EXPECT_EQ(std::pair(module.version, module.target), std::pair(84, 86));
  EXPECT_EQ(module.variables[0].size_bytes, 12);
  EXPECT_THAT(module.variables[0].initial, ElementsAre(std::byte{1}, std::byte{16}, std::byte{8}));
  EXPECT_EQ(module.variables[1].initial.at(3), std::byte{0x3f});
  EXPECT_EQ(module.variables[2].size_bytes, 16);
  EXPECT_THAT(module.variables[2].relocations, ElementsAre(::testing::FieldsAre(0, 8, 0, "half", 4)));
}

TEST(Parser, KeepsTheNamesOfScopesApart) {
  const Module module =
      parse(".entry k() { .reg .pred p; { .reg .pred p; again: @p bra again; } { again: @p bra again; } }");
  const auto& body = module.functions.at(0).body;
  EXPECT_NE(body.at(1).guard.value_or(Operand{}).reg, body.at(3).guard.value_or(Operand{}).reg);
  EXPECT_EQ(body[0].operands[0].name, body[1].operands[0].name);
  EXPECT_NE(body[1].operands[0].name, body[3].operands[0].name);
}

TEST(Parser, TakesOneRegisterInBracesForThatRegister) {
  const Module module = parse(".entry k() { .reg .b64 a; .reg .b32 r; ld.global.b32 { r }, [ a + 0 ]; }");
  EXPECT_EQ(module.functions.at(0).body.at(0).operands.at(0).kind, Operand::Kind::reg);
}

TEST(Parser, NamesTheLineOfAMistake) {
  for (const char* text : {"\n\n.entry k() { ret }", "\n\n.global .b8 x[-1];", "\n\n/* never closed",
                           "\n\nret;", "\n\n.entry k() {"}) {
    EXPECT_THAT([&] { parse(text); }, ::testing::ThrowsMessage<UserError>(HasSubstr("line 3 of the PTX")))
        << text;
  }
}

TEST(Linker, JoinsVisibleNamesAndSeparatesPrivateOnes) {
  const Module module = link(
      {parse(".global .b8 own; .extern .global .b8 common[]; .extern .func f();"),
       parse(".global .b8 own; .visible .global .b8 common[4]; .visible .func f() { mov.u64 _, own; }")});
  ASSERT_EQ(module.variables.size(), 3);
  EXPECT_EQ(module.variables[1].size_bytes, 4);
  ASSERT_EQ(module.functions.size(), 1);
  EXPECT_EQ(module.functions[0].body.at(0).operands.at(1).name, module.variables[2].name);
  EXPECT_NE(module.variables[0].name, module.variables[2].name);
}

TEST(Names, AreThoseOfTheSource) {
  EXPECT_EQ(display_name("_Z9transposeIiEvPKT_mPS0_mii"), "transpose<int>");
  EXPECT_EQ(display_name("_ZZ9histogramPiE4bins"), "bins");
  EXPECT_EQ(display_name("_ZN12_GLOBAL__N_15scaleEPf"), "scale");
  EXPECT_EQ(display_name("_ZN5image4blurEv"), "image::blur");
  EXPECT_EQ(display_name("plain"), "plain");
}

TEST(Lowering, GivesEachCallPathItsOwnSiteWithTheUsersLines) {
  const KernelInfo info = lowered_info(R"(
    .func put() { .loc 1 3 1 .loc 2 900 1, function_name f, inlined_at 1 3 1 st.global.u32 [64], 1; ret; }
    .entry k() { .loc 1 7 1 call put, (); .loc 1 8 1 .loc 1 0 1 call put, (); }
    .file 1 "/a b\303\251/user.cu" .file 2 "library.h")");
  ASSERT_EQ(info.sites.size(), 2);
  EXPECT_EQ(info.sites[0].path, (CallPath{{"user.cu", 3}, {"user.cu", 7}}));
  EXPECT_EQ(info.sites[1].path, (CallPath{{"user.cu", 3}, {"user.cu", 8}}));
}

TEST(Lowering, TellsComputedBytesFromCarriedOnes) {
  const KernelInfo info = lowered_info(R"(.entry k() { .reg .b32 r<4>; .reg .b64 p;
    ld.global.v2.u32 {r0, r1}, [p]; ld.global.u32 r2, [p+8]; and.b32 r3, r1, 255; add.u32 r3, r3, 1;
    st.global.v4.u32 [p], {r0, r1, r2, r3}; })");
  EXPECT_EQ(info.sites.at(0).computed_bytes, 0b10000);
  EXPECT_EQ(info.sites.at(1).computed_bytes, 0);
  EXPECT_EQ(info.sites[1].record, (ByteRange{-8, 12}));
}

TEST(Lowering, ListsWhatCannotRunAndIgnoresWhatCannotBeReached) {
  const KernelInfo info =
      lowered_info(".entry k() { call missing, (); bar.arrive 1; stop; ret; mov.u32 _, %unknown; }");
  std::vector<std::string> names;
  std::ranges::transform(info.unsupported, std::back_inserter(names), &UnsupportedFeature::what);
  EXPECT_THAT(names, ElementsAre("a call to missing", "bar.arrive", "stop"));
}

TEST(Steering, FollowsLoadedValuesIntoAddressesAndGuards) {
  const auto is_steered = [](const std::string& body) {
    return is_steered_by_memory(lowered(
        ".entry k(.param .u64 in) { .reg .b64 p, q; .reg .b32 v, w, x; .reg .pred t; ld.param.u64 p, [in]; "
        "ld.global.u32 v, [p]; mov.u32 x, %tid.x; " +
        body + " ret; }"));
  };
  const std::string store_at_w = "mad.wide.u32 q, w, 4, p; st.global.u32 [q], v;";
  EXPECT_FALSE(is_steered("add.u32 w, x, 1;" + store_at_w));
  EXPECT_FALSE(is_steered("setp.eq.u32 t, v, 0; @t mov.u32 v, 1; st.global.u32 [p], v;"));
  EXPECT_FALSE(is_steered("shfl.sync.up.b32 v, v, 1, 0, -1; st.global.u32 [p], v;"));
  for (const char* to_w : {"add.u32 w, x, v;", "setp.eq.u32 t, v, 0; mov.u32 w, 0; @t mov.u32 w, 1;",
                           "add.cc.u32 v, v, 1; addc.u32 w, x, 0;", "shfl.sync.up.b32 w, v, 1, 0, -1;",
                           "atom.global.add.u32 w, [p], 1;"})
    EXPECT_TRUE(is_steered(to_w + store_at_w)) << to_w;
  EXPECT_TRUE(
      is_steered("mov.u32 w, 0; again: " + store_at_w + "mov.u32 w, v; setp.eq.u32 t, x, 0; @t bra again;"));
  EXPECT_TRUE(is_steered("setp.eq.u32 t, v, 0; @t bra over; st.global.u32 [p], x; over:"));
  EXPECT_TRUE(is_steered("setp.eq.u32 t, v, 0; @t st.global.u32 [p], x;"));
  EXPECT_TRUE(is_steered("bar.warp.sync v;"));
}

}  // namespace
}  // namespace stridescope::ptx
