// Single instructions against values from NVIDIA's PTX manual and IEEE 754, worked out by hand.
#include "gpu/cpu/arithmetic/arithmetic.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "tests/gpu/cpu/arithmetic_forms.h"

namespace stridescope::testing {
namespace {

using Values = std::vector<uint64_t>;

constexpr uint64_t f32(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint64_t f64(double value) { return std::bit_cast<uint64_t>(value); }
constexpr uint64_t s32(int32_t value) { return static_cast<uint32_t>(value); }
constexpr uint64_t s64(int64_t value) { return static_cast<uint64_t>(value); }
constexpr uint64_t yes = 0xffffffff;
constexpr uint64_t nan32 = 0x7fffffff;
constexpr uint64_t inf32 = 0x7f800000;
constexpr uint64_t min32 = 0x80000000;
constexpr uint64_t min64 = uint64_t{1} << 63;

// The rows of one instruction, the carry flag's included.
class OneInstruction {
 public:
  explicit OneInstruction(std::string_view form)
      : arithmetic_(cpu::find_arithmetic(instruction_of(form)).value()) {
    if (arithmetic_.uses_carry) arithmetic_.types.push_back(ptx::Type::u32);
    operands_.mode = arithmetic_.mode;
    for (uint32_t row = 0; row < operands_.rows.size(); ++row) operands_.rows[row] = row * row_bytes;
  }

  // Gives the results, and then the carry, that every active lane agrees on.
  Values run(const Values& inputs, LaneMask active, bool in_place = false) {
    const auto results = static_cast<size_t>(arithmetic_.result_count);
    registers_.fill(std::byte{0x5a});
    if (in_place && width(0) == width(results)) operands_.rows[0] = operands_.rows[results];
    for (size_t input = 0; input < inputs.size(); ++input) {
      for_each_lane(active, [&](int lane) {
        std::memcpy(at(results + input, lane), &inputs[input], width(results + input));
      });
    }
    arithmetic_.compute.run(registers_.data(), operands_, active);
    Values found;
    for (size_t row = 0; row < results; ++row) found.push_back(agreed_value(row, active));
    if (arithmetic_.uses_carry) found.push_back(agreed_value(arithmetic_.types.size() - 1, active));
    return found;
  }

 private:
  static constexpr uint32_t row_bytes = sizeof(cpu::Row<uint64_t>);

  [[nodiscard]] size_t width(size_t row) const {
    return ptx::size_bytes(arithmetic_.types.at(row)) == 8 ? 8 : 4;
  }
  std::byte* at(size_t row, int lane) {
    return &registers_.at(operands_.rows[row] + static_cast<size_t>(lane) * width(row));
  }
  uint64_t value(size_t row, int lane) {
    uint64_t bits = 0;
    std::memcpy(&bits, at(row, lane), width(row));
    return bits;
  }
  uint64_t agreed_value(size_t row, LaneMask active) {
    const uint64_t first = value(row, std::countr_zero(active));
    const uint64_t untouched = width(row) == 8 ? 0x5a5a5a5a5a5a5a5a : 0x5a5a5a5a;
    for_each_lane(active, [&](int lane) { EXPECT_EQ(value(row, lane), first); });
    for_each_lane(~active, [&](int lane) { EXPECT_EQ(value(row, lane), untouched); });
    return first;
  }

  cpu::Arithmetic arithmetic_;
  cpu::Operands operands_;
  alignas(64) std::array<std::byte, size_t{7} * row_bytes> registers_{};
};

// A name without operand sizes has one register in each.
void expect(std::string form, const Values& inputs, const Values& results) {
  SCOPED_TRACE(form + " of " + ::testing::PrintToString(inputs));
  if (form.find(' ') == std::string::npos) form += ' ' + std::string(inputs.size() + 1, '1');
  ASSERT_TRUE(cpu::find_arithmetic(instruction_of(form)));
  EXPECT_EQ(OneInstruction(form).run(inputs, all_lanes), results);
  EXPECT_EQ(OneInstruction(form).run(inputs, all_lanes, true), results);
  EXPECT_EQ(OneInstruction(form).run(inputs, 0x8003f012, true), results);
}

void expect(const std::string& form, const Values& inputs, uint64_t result) {
  expect(form, inputs, Values{result});
}

uint64_t result_of(std::string_view form, const Values& inputs) {
  return OneInstruction(form).run(inputs, 1).front();
}

TEST(Arithmetic, IntegersWrapOrSaturate) {
  expect("add.s32", {0x7fffffff, 1}, min32);
  expect("add.sat.s32", {0x7fffffff, 1}, 0x7fffffff);
  expect("sub.sat.s32", {min32, 1}, min32);
  expect("sub.u64", {0, 1}, s64(-1));
  expect("add.s16", {0xabcd7fff, 1}, 0xffff8000);
  expect("add.u16", {0xffff, 0x12340002}, 1);
  expect("abs.s32", {min32}, min32);
  expect("neg.s64", {5}, s64(-5));
  expect("min.s32", {s32(-1), 1}, s32(-1));
  expect("min.u32", {s32(-1), 1}, 1);
  expect("max.s16", {0xffff, 0xffff0001}, 1);
  expect("max.relu.s32", {s32(-3), s32(-2)}, 0);
  expect("min.s16x2", {0x0001ffff, 0xfffe0002}, 0xfffeffff);
  expect("sad.s32", {s32(-5), 7, 100}, 112);
}

TEST(Arithmetic, Products) {
  expect("mul.lo.u16", {0xffff, 0xffff}, 1);
  expect("mul.hi.s32", {s32(-2), 0x40000000}, s32(-1));
  expect("mul.hi.u32", {s32(-2), 0x40000000}, 0x3fffffff);
  expect("mul.hi.u64", {s64(-1), s64(-1)}, s64(-2));
  expect("mul.hi.s64", {min64, 4}, s64(-2));
  expect("mul.wide.s32", {s32(-3), 0x7fffffff}, s64(-6442450941));
  expect("mul.wide.u16", {0xffff, 0xffff}, 0xfffe0001);
  expect("mad.lo.s32", {s32(-3), 4, 5}, s32(-7));
  expect("mad.wide.u32", {0xffffffff, 2, 3}, 0x200000001);
  expect("mad.hi.sat.s32", {0x40000000, 8, 0x7ffffffe}, 0x7fffffff);
  expect("mul24.lo.s32", {0x12ffffff, 5}, s32(-5));
  expect("mul24.hi.u32", {0xffffff, 0xffffff}, 0xfffffe00);
  expect("dp4a.s32.u32", {0xff020304, 0xff010101, 1000}, 1000 + 9 - 255);
  expect("dp2a.hi.s32.s32", {0xffff0002, 0x0304ffff, 0}, 2 * 4 - 3);
}

TEST(Arithmetic, DivisionNeverTraps) {
  expect("div.s32", {s32(-7), 2}, s32(-3));
  expect("rem.s32", {s32(-7), 2}, s32(-1));
  expect("div.u32", {0xffffffff, 1}, 0xffffffff);
  expect("div.u32", {0xfffffffe, 0xffffffff}, 0);
  expect("div.u32", {7, 0}, 0xffffffff);
  expect("div.s32", {min32, s32(-1)}, min32);
  expect("rem.s32", {min32, s32(-1)}, 0);
  expect("div.s64", {min64, s64(-1)}, min64);
  expect("rem.u64", {s64(-1), 10}, 5);
}

TEST(Arithmetic, CarryChains) {
  expect("add.cc.u32 111", {0xffffffff, 1, 1}, {0, 1});
  expect("addc.cc.u64 111", {s64(-1), 0, 1}, {0, 1});
  expect("addc.u32 111", {1, 2, 1}, {4, 1});
  expect("sub.cc.u32 111", {1, 2, 1}, {0xffffffff, 0});
  expect("subc.cc.u32 111", {5, 0xffffffff, 0}, {5, 0});
  expect("mad.lo.cc.u32 1111", {0xffffffff, 1, 2, 0}, {1, 1});
  expect("madc.hi.cc.u32 1111", {0xffffffff, 0xffffffff, 0, 1}, {0xffffffff, 0});
}

TEST(Arithmetic, ShiftsClampTheirCounts) {
  expect("shl.b32", {1, 32}, 0);
  expect("shl.b64", {1, 63}, min64);
  expect("shl.b16", {0x8001, 1}, 2);
  expect("shr.u16", {0xffff8000, 15}, 1);
  expect("shr.s32", {min32, 200}, s32(-1));
  expect("shr.s64", {min64, 62}, s64(-2));
  expect("shr.u64", {min64, 64}, 0);
  expect("shf.l.wrap.b32", {0xf0000000, 1, 36}, 0x1f);
  expect("shf.l.clamp.b32", {0xf0000000, 1, 36}, 0xf0000000);
  expect("shf.r.wrap.b32", {0x10, 0xf, 4}, 0xf0000001);
  expect("shf.r.clamp.b32", {0x10, 0xf, 0}, 0x10);
}

TEST(Arithmetic, BitFields) {
  expect("lop3.b32", {0xf0, 0xcc, 0xaa, 0x96}, 0x96);
  expect("not.pred", {0}, yes);
  expect("cnot.b16", {0x10000}, 1);
  expect("popc.b64", {s64(-2)}, 63);
  expect("clz.b32", {0}, 32);
  expect("brev.b32", {0x00000013}, 0xc8000000);
  expect("brev.b64", {2}, min64 / 2);
  expect("bfind.s32", {s32(-5)}, 2);
  expect("bfind.shiftamt.u64", {1}, 63);
  expect("bfind.u32", {0}, 0xffffffff);
  expect("bfe.u32", {0xabcd, 4, 8}, 0xbc);
  expect("bfe.s32", {0xabcd, 4, 8}, 0xffffffbc);
  expect("bfe.s32", {min32, 40, 3}, s32(-1));
  expect("bfe.s32", {s32(-1), 3, 0}, 0);
  expect("bfi.b32", {0xff, 0x12345678, 28, 8}, 0xf2345678);
  expect("fns.b32", {0xaaaaaaaa, 3, 1}, 3);
  expect("fns.b32", {0xaaaaaaaa, 2, s32(-1)}, 1);
  expect("bmsk.wrap.b32", {1, 2}, 6);
  expect("bmsk.clamp.b32", {4, 99}, 0xfffffff0);
  expect("szext.wrap.s32", {0x80, 8}, 0xffffff80);
  expect("szext.wrap.u32", {0xffffffff, 0}, 0);
  expect("prmt.b32", {0x33221100, 0x776655f4, 0xc741}, 0xff77f411);
  expect("prmt.b32.f4e", {0x33221100, 0x77665544, 1}, 0x44332211);
  expect("prmt.b32.b4e", {0x33221100, 0x77665544, 0}, 0x55667700);
}

TEST(Arithmetic, PackingAndSelection) {
  expect("mov.b64 12", {1, 2}, 0x200000001);
  expect("mov.b32 14", {0x101, 2, 3, 4}, 0x04030201);
  expect("mov.b32 21", {0xaaaabbbb}, {0xbbbb, 0xaaaa});
  expect("mov.b64 41", {0x0004000300020001}, {1, 2, 3, 4});
  expect("selp.f64", {f64(1), f64(2), 0}, f64(2));
  expect("slct.b32.f32", {1, 2, f32(-0.0F)}, 1);
  expect("slct.b32.f32", {1, 2, nan32}, 2);
  expect("slct.u64.s32", {1, 2, s32(-1)}, 2);
}

TEST(Arithmetic, Comparisons) {
  expect("setp.lt.s32", {s32(-1), 0}, yes);
  expect("setp.lo.u32", {s32(-1), 0}, 0);
  expect("setp.hi.u64", {min64, 1}, yes);
  expect("setp.eq.s16", {0x1ffff, 0xffff}, yes);
  expect("setp.ne.f32", {nan32, 0}, 0);
  expect("setp.neu.f32", {nan32, 0}, yes);
  expect("setp.eq.ftz.f32", {1, f32(-0.0F)}, yes);
  expect("setp.gt.xor.s32 2111", {2, 1, yes}, {0, yes});
  expect("set.le.f32.f64", {f64(1), f64(1)}, f32(1));
  expect("setp.lt.f16x2 211", {0x3c004000, 0x40003c00}, {0, yes});
  expect("set.lt.f16x2.f16x2", {0x3c004000, 0x40003c00}, 0x3c000000);
  expect("set.eq.u32.bf16x2", {0x7fff0000, 0x7fff8000}, 0xffff);
  expect("testp.subnormal.f32", {1}, yes);
  expect("testp.finite.f32", {inf32}, 0);
}

TEST(Arithmetic, RoundingModes) {
  expect("add.f32", {f32(1), f32(0x1p-24F)}, f32(1));
  expect("add.rp.f32", {f32(1), f32(0x1p-60F)}, f32(1) + 1);
  expect("sub.rz.f64", {f64(1), f64(0x1p-90)}, f64(1) - 1);
  expect("sub.rm.f32", {f32(1), f32(1)}, f32(-0.0F));
  expect("mul.rz.f32", {f32(3e38F), f32(2)}, inf32 - 1);
  expect("div.rm.f32", {f32(1), f32(3)}, 0x3eaaaaaa);
  expect("div.rn.f32", {f32(1), f32(3)}, 0x3eaaaaab);
  expect("sqrt.rp.f32", {f32(2)}, 0x3fb504f4);
  expect("fma.rn.f32", {f32(1) + 1, f32(1) - 2, f32(-1)}, f32(-0x1p-46F));
  expect("fma.rm.f64", {f64(0x1p-80), f64(-1), f64(1)}, f64(1) - 1);
}

TEST(Arithmetic, SpecialFloats) {
  expect("add.f32", {0xffc00123, 0}, nan32);
  expect("mul.f32", {inf32, 0}, nan32);
  expect("add.f32", {1, 1}, 2);
  expect("add.ftz.f32", {1, 1}, 0);
  expect("fma.rn.ftz.f32", {0x7f7fffff, 0, 0x80800000}, 0x80800000);
  expect("mul.ftz.f32", {f32(-0x1p-126F), f32(0.5F)}, f32(-0.0F));
  expect("add.sat.f32", {nan32, 0}, 0);
  expect("fma.rn.sat.f32", {f32(2), f32(2), 0}, f32(1));
  expect("min.f32", {0, f32(-0.0F)}, f32(-0.0F));
  expect("max.f32", {nan32, f32(-1)}, f32(-1));
  expect("max.NaN.f32", {f32(1), 0x7fc00000}, nan32);
  expect("min.xorsign.abs.f32", {f32(-3), f32(2)}, f32(-2));
  expect("copysign.f32", {f32(-1), f32(5)}, f32(-5));
  expect("div.approx.f32", {f32(1e38F), f32(0x1p127F)}, 0);
  expect("rcp.approx.ftz.f64", {f64(3) + 99}, 0x3fd5555500000000);
  expect("ex2.approx.f32", {f32(-149)}, 1);
  expect("ex2.approx.f32", {inf32 | min32}, 0);
  expect("ex2.approx.ftz.f32", {f32(128)}, inf32);
  expect("ex2.approx.f32", {0xffc00000}, nan32);
  expect("rsqrt.approx.f32", {f32(-0.0F)}, inf32 | min32);
}

TEST(Arithmetic, PowersOfTwoAreWithinOneStep) {
  for (int step = -4000; step < 4000; step += 7) {
    const float x = static_cast<float>(step) / 31.7F;
    const auto wanted = static_cast<double>(f32(static_cast<float>(std::exp2(double{x}))));
    EXPECT_NEAR(static_cast<double>(result_of("ex2.approx.f32 11", {f32(x)})), wanted, 1) << x;
  }
}

TEST(Arithmetic, HalvesRoundOnce) {
  expect("add.f16", {0x3c00, 0x1000}, 0x3c00);
  expect("add.f16", {0x3c01, 0x1000}, 0x3c02);
  expect("mul.f16x2", {0x7bff0001, 0x40003800}, 0x7c000000);
  expect("sub.f16", {0x7c00, 0x7c00}, 0x7fff);
  expect("add.ftz.f16", {1, 1}, 0);
  expect("fma.rn.relu.f16", {0xbc00, 0x3c00, 0}, 0);
  // 17 * 17 lies halfway between two bfloat16 values, and the least addend decides.
  expect("fma.rn.bf16", {0x4188, 0x4188, 0}, 0x4390);
  expect("fma.rn.bf16", {0x4188, 0x4188, 1}, 0x4391);
  expect("max.bf16x2", {0x7fff3f80, 0xbf804000}, 0xbf804000);
}

TEST(Arithmetic, Conversions) {
  expect("cvt.s64.s32", {s32(-1)}, s64(-1));
  expect("cvt.u64.u16", {0x12348000}, 0x8000);
  expect("cvt.s32.s8", {0x180}, s32(-128));
  expect("cvt.u16.s8", {0x80}, 0xff80);
  expect("cvt.s8.u64", {0x1ff}, s32(-1));
  expect("cvt.sat.u8.s32", {s32(-4)}, 0);
  expect("cvt.sat.s64.u64", {s64(-1)}, min64 - 1);
  expect("cvt.rzi.s32.f32", {f32(3e9F)}, 0x7fffffff);
  expect("cvt.rzi.s32.f32", {nan32}, 0);
  expect("cvt.rni.s32.f32", {f32(-2.5F)}, s32(-2));
  expect("cvt.rzi.u32.f32", {f32(3e9F)}, 3000000000);
  expect("cvt.rmi.s64.f32", {f32(-0.5F)}, s64(-1));
  expect("cvt.rzi.u64.f64", {f64(1e30)}, s64(-1));
  expect("cvt.rzi.s32.f64", {0x7ff8000000000000}, min32);
  expect("cvt.rpi.f32.f32", {f32(-0.5F)}, f32(-0.0F));
  expect("cvt.rn.f32.u32", {0xffffffff}, f32(0x1p32F));
  expect("cvt.rz.f32.u64", {s64(-1)}, f32(0x1p64F) - 1);
  expect("cvt.rm.f64.s64", {0}, 0);
  expect("cvt.rp.f32.f64", {f64(1e-300)}, 1);
  expect("cvt.rn.f16.f32", {f32(65520)}, 0x7c00);
  expect("cvt.rz.f16.f32", {f32(1e9F)}, 0x7bff);
  expect("cvt.rm.f16.f64", {f64(-1e-30)}, 0x8001);
  expect("cvt.rn.bf16.u64", {0x8080000000000001}, 0x5f01);
  expect("cvt.rn.f16x2.f32", {f32(1), f32(-2)}, 0x3c00c000);
  expect("cvt.rna.tf32.f32", {f32(1) + 0x1000}, f32(1) + 0x2000);
  expect("cvt.pack.sat.u8.s32.b32", {300, s32(-1), 0xabcd1234}, 0x1234ff00);
}

TEST(Arithmetic, HalvesSurviveARoundTrip) {
  OneInstruction widen("cvt.f32.f16 11");
  OneInstruction narrow("cvt.rn.f16.f32 11");
  for (uint64_t bits = 0; bits < 0x7c00; bits += 29) {
    const int exponent = static_cast<int>(bits >> 10);
    const auto fraction = static_cast<float>(bits & 0x3ff);
    const float value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(widen.run({bits | 0x8000}, 1).front(), f32(-value));
    ASSERT_EQ(narrow.run({f32(value)}, 1).front(), bits);
  }
}

TEST(Arithmetic, CornersMeasuredOnAnH200) {
  expect("sub.cc.u32 111", {0, 0, 0}, {0, 1});
  expect("subc.u32 111", {0, 0, 0}, {0xffffffff, 0});
  expect("mul.rn.ftz.f32", {0x800000, 0x3f7fffff}, 0);
  expect("fma.rp.ftz.f32", {0x3f7fffff, 0x800000, 1}, 0);
  expect("mul.rn.ftz.f16", {0xbbff, 0x400}, 0x8000);
  expect("abs.f64", {0xfff0000000000005}, 0xfff8000000000005);
  expect("neg.f64", {0x7ff8000000000003}, 0x7ff8000000000003);
  expect("cvt.rzi.f64.f64", {0x7ff0000000000005}, 0x7ff8000000000005);
  expect("cvt.rn.f16.f64", {0xfff0000000000005}, 0xfe00);
  expect("cvt.rz.bf16.f64", {0x7ff0000000000005}, 0x7fc0);
  expect("cvt.f64.f16", {0x7c05}, 0x7ff8140000000000);
  expect("cvt.f64.bf16", {0xffc3}, 0xfff8600000000000);
  expect("cvt.rn.ftz.f32.f64", {0xfff0000000000005}, 0xffc00000);
  expect("cvt.ftz.f64.f32", {0xff800005}, 0x7fffffffe0000000);
  expect("cvt.rm.ftz.f16.f32", {0x80000001}, 0x8001);
  expect("cvt.f32.f32", {0x7f800005}, 0x7f800005);
}

TEST(Arithmetic, VideoInstructions) {
  expect("vadd4.u32.u32.u32", {0xff010280, 0x01010180, 0}, 0x00020300);
  expect("vadd4.s32.s32.s32.sat", {0x7f800102, 0x01ff0101, 0}, 0x7f800203);
  expect("vabsdiff4.u32.u32.u32.add", {0x01ff0005, 0x03000001, 10}, 10 + 2 + 255 + 4);
  expect("vavrg2.s32.s32.s32", {0xffff0001, 0xfffe0002, 0}, 0xfffe0002);
  expect("vset4.s32.s32.lt", {0xff000102, 0x00000201, 0}, 0x01000100);
  expect("vsub.u32.u32.u32.sat", {1, 2}, 0);
  expect("vshr.u32.u32.u32.clamp.add", {0x100, 4, 1}, 0x11);
  expect("vmin.s32.s32.s32.max", {s32(-5), 3, s32(-4)}, s32(-4));
  expect("vmad.s32.s32.s32.shr7", {16, 16, 128}, 3);
}

TEST(Arithmetic, UnknownFormsAreRefused) {
  for (const char* form :
       {"add.s32 11", "add.wide.s32 111", "mul.s32 111", "fma.f32 1111", "add.ftz.f64 111", "cvt.s32.f32 11",
        "cvt.rn.e4m3x2.f32 111", "mov.b64 13", "ld.global.u32 11", "ad.s32 111"}) {
    EXPECT_FALSE(cpu::find_arithmetic(instruction_of(form))) << form;
  }
}

TEST(Arithmetic, AtomicUpdates) {
  using ptx::Type;
  EXPECT_EQ(cpu::find_atomic_update("add", Type::u32)(0xffffffff, 2, 0), 1);
  EXPECT_EQ(cpu::find_atomic_update("inc", Type::u32)(36, 36, 0), 0);
  EXPECT_EQ(cpu::find_atomic_update("dec", Type::u32)(0, 99, 0), 99);
  EXPECT_EQ(cpu::find_atomic_update("min", Type::s32)(1, s32(-1), 0), s32(-1));
  EXPECT_EQ(cpu::find_atomic_update("max", Type::u64)(1, min64, 0), min64);
  EXPECT_EQ(cpu::find_atomic_update("cas", Type::b32)(5, 5, 7), 7);
  EXPECT_EQ(cpu::find_atomic_update("cas", Type::b16)(5, 6, 7), 5);
  EXPECT_EQ(cpu::find_atomic_update("add", Type::f64)(f64(1), f64(2), 0), f64(3));
  EXPECT_EQ(cpu::find_atomic_update("add", Type::f16x2)(0x3c003c00, 0x3c004000, 0), 0x40004200);
  EXPECT_EQ(cpu::find_atomic_update("inc", Type::f32), nullptr);
}

}  // namespace
}  // namespace stridescope::testing
