// The instruction forms on which the CPU engine is compared with a GPU.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace stridescope::testing {

// Braces list alternatives, as in a shell. After the space come the operands' sizes, as instruction_of takes
// them.
inline constexpr auto turing_forms = std::to_array<std::string_view>({
    "{add,sub,min,max,mul.lo,mul.hi,div,rem}.{s,u}{16,32,64} 111",
    "{mad.lo,mad.hi,sad}.{s,u}{16,32,64} 1111",
    "{neg,abs}.s{16,32,64} 11",
    "mul.wide.{s,u}{16,32} 111",
    "mad.wide.{s,u}{16,32} 1111",
    "mul24.{lo,hi}.{s,u}32 111",
    "mad24.{lo,hi}.{s,u}32 1111",
    "{add,sub}.sat.s32 111",
    "{mad,mad24}.hi.sat.s32 1111",
    "{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32 1111",
    "{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}.{s32,u32,u64} 111",
    "{mad.lo.cc,mad.hi.cc,madc.lo,madc.hi.cc}.{s,u}{32,64} 1111",
    "{and,or,xor}.{pred,b16,b32,b64} 111",
    "{not,cnot}.b{16,32,64} 11",
    "{not,mov}.pred 11",
    "{shl.b,shr.u,shr.s}{16,32,64} 111",
    "shf.{l,r}.{wrap,clamp}.b32 1111",
    "{popc.b,clz.b,brev.b,bfind.u,bfind.s,bfind.shiftamt.u,bfind.shiftamt.s}{32,64} 11",
    "bfe.{s,u}{32,64} 1111",
    "{bfi.b32,bfi.b64,lop3.b32} 11111",
    "fns.b32 1111",
    "bmsk.{wrap,clamp}.b32 111",
    "szext.{wrap,clamp}.{s,u}32 111",
    "prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16} 1111",
    "mov.b{32,64} {12,21}",
    "mov.b64 {14,41}",
    "setp.{eq,ne,lt,le,gt,ge}.{s,u}{16,32,64} 111",
    "setp.{lo,ls,hi,hs}.u32 111",
    "setp.{eq,ne,lt,le,gt,ge,num,nan,equ,neu,ltu,leu,gtu,geu}.{f32,ftz.f32,f64,f16} 111",
    "setp.lt.{and,or,xor}.{s32,u64,f32,f16x2} 2111",
    "set.{lt,neu}{,.ftz}.{u32,f32,f16}.f32 111",
    "set.{le,gtu}{,.ftz}.{u16.f16,s32.f16,f16.f16,u32.f16x2,f16x2.f16x2} 111",
    "set.ge.xor.{s32,f32}.{s16,u64,f64} 1111",
    "selp.{s16,b32,f32,f64} 1111",
    "slct.{b32.s32,b64.f32,ftz.u16.f32} 1111",
    "testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64} 11",
    "{add,sub,mul}.{rn,rz,rm,rp}.{f32,ftz.f32,sat.f32,f64} 111",
    "fma.{rn,rz,rm,rp}.{f32,ftz.f32,sat.f32,f64} 1111",
    "div.{rn,rz,rm,rp}.{f32,ftz.f32,f64} 111",
    "{rcp,sqrt}.{rn,rz,rm,rp}.{f32,ftz.f32,f64} 11",
    "{abs,neg}.{f32,ftz.f32,f64,f16,ftz.f16x2} 11",
    "{min,max}.{f32,ftz.f32,f64} 111",
    "copysign.f{32,64} 111",
    "div.{approx,full}{,.ftz}.f32 111",
    "{rcp,sqrt,rsqrt,ex2,lg2,sin,cos}.approx{,.ftz}.f32 11",
    "{rcp.approx.ftz,rsqrt.approx.ftz,rsqrt.approx}.f64 11",
    "{tanh.approx.f32,tanh.approx.f16,ex2.approx.f16} 11",
    "{add,sub,mul}.rn{,.ftz,.sat}.f16{,x2} 111",
    "fma.rn{,.ftz,.sat}.f16{,x2} 1111",
    "cvt.{s,u}{8,16,32,64}.{s,u}{8,16,32,64} 11",
    "cvt.sat.{s8,u8,s16,u16}.{s32,u32,s64} 11",
    "cvt.sat.{s32.u32,u32.s32,s32.s64,u32.u64,u64.s16,s64.u64} 11",
    "cvt.{rni,rzi,rmi,rpi}.{s,u}{8,16,32,64}.f{16,32,64} 11",
    "cvt.{rni,rzi,rmi,rpi}.{f16.f16,f32.f32,ftz.f32.f32,f64.f64,ftz.s32.f32} 11",
    "cvt.{rn,rz,rm,rp}.f{16,32,64}.{s8,u16,s32,u32,s64,u64} 11",
    "cvt.{rn,rz,rm,rp}.{f16.f32,ftz.f16.f32,f16.f64,f32.f64,ftz.f32.f64,sat.f32.f64} 11",
    "cvt{,.sat}.{f32.f16,f64.f16,f64.f32,ftz.f64.f32,ftz.f32.f32,f32.f32} 11",
    "cvt.pack.sat.{u,s}16.s32 111",
    "cvt.pack.sat.{u,s}8.s32.b32 1111",
    "v{sub,absdiff,min,max}.{s32.s32.s32,u32.u32.u32,s32.u32.s32}{,.sat} 111",
    "vadd.{s32.s32.s32,s32.u32.s32}{,.sat} 111",
    "vadd.{s32.s32.s32,u32.u32.u32}{ 111,.add 1111}",
    "v{absdiff,max}.{s32.s32.s32,u32.u32.u32}.{add,min,max} 1111",
    "v{shl,shr}.{s32.s32,u32.u32}.u32.{clamp,wrap}{ 111,.add 1111}",
    "vmad.s32.s32.s32{,.sat,.po,.shr15} 1111",
    "vmad.u32.u32.u32{,.po} 1111",
    "vset.{s32.u32,u32.u32}.{lt,ge}{ 111,.add 1111}",
    "v{add,sub,avrg,absdiff,min,max}{2,4}.{s32.s32.s32,u32.u32.u32}{,.sat,.add} 1111",
    "vset{2,4}.{s32.s32,u32.u32}.{eq,lt,ge}{,.add} 1111",
});

inline constexpr auto hopper_forms = std::to_array<std::string_view>({
    "{add,min,max}.{s,u}16x2 111",
    "{min,max}.relu.{s32,s16x2} 111",
    "{min,max}{,.NaN,.xorsign.abs}.{f32,f16,bf16x2} 111",
    "{add,sub,mul}.rn.bf16{,x2} 111",
    "fma.rn.{bf16,bf16x2,relu.bf16,relu.f16x2} 1111",
    "{abs,neg,tanh.approx,ex2.approx.ftz}.bf16 11",
    "setp.{lt,equ}.{bf16 111,bf16x2 211}",
    "set.{lt,equ}.{bf16.f32,u32.bf16,bf16x2.bf16x2} 111",
    "cvt.{rn,rz,rm,rp}.bf16.{f32,f64,s32,u64} 11",
    "cvt.{rni,rzi,rmi,rpi}.{s16,u32,s64,bf16}.bf16 11",
    "cvt.{f32.bf16,f64.bf16,rn.f16.bf16,rn.bf16.f16,rna.tf32.f32} 11",
    "cvt.{rn,rz}{,.relu}.{f16,bf16}{.f32 11,x2.f32 111}",
});

inline void expand_forms(const std::string& pattern, std::vector<std::string>& forms) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) {
    forms.push_back(pattern);
    return;
  }
  const size_t close = pattern.find('}');
  for (size_t start = open + 1; start <= close;) {
    const size_t end = pattern.find_first_of(",}", start);
    expand_forms(pattern.substr(0, open) + pattern.substr(start, end - start) + pattern.substr(close + 1),
                 forms);
    start = end + 1;
  }
}

}  // namespace stridescope::testing
