// What libclc lacks or gets wrong for PTX. It stands before the user's code, and has no lines of its own, so that
// all it does is put down to the line that calls it.
#define STRIDESCOPE_HELPER static inline __attribute__((always_inline, nodebug))
#define STRIDESCOPE_OVERLOAD STRIDESCOPE_HELPER __attribute__((overloadable))

// Work-items

#define STRIDESCOPE_INDEX(name, special, beyond)                               \
  STRIDESCOPE_HELPER size_t stridescope_##name(uint axis) {                    \
    if (axis == 0) return (uint)__nvvm_read_ptx_sreg_##special##_x();          \
    if (axis == 1) return (uint)__nvvm_read_ptx_sreg_##special##_y();          \
    return axis == 2 ? (uint)__nvvm_read_ptx_sreg_##special##_z() : beyond;    \
  }

STRIDESCOPE_INDEX(local_id, tid, 0)
STRIDESCOPE_INDEX(local_size, ntid, 1)
STRIDESCOPE_INDEX(group_id, ctaid, 0)
STRIDESCOPE_INDEX(num_groups, nctaid, 1)

STRIDESCOPE_HELPER __attribute__((const)) size_t stridescope_global_offset(uint axis) {
  uint offset = 0;
  if (axis == 0) __asm__("mov.u32 %0, %%envreg3;" : "=r"(offset));
  if (axis == 1) __asm__("mov.u32 %0, %%envreg4;" : "=r"(offset));
  if (axis == 2) __asm__("mov.u32 %0, %%envreg5;" : "=r"(offset));
  return offset;
}

STRIDESCOPE_HELPER uint stridescope_work_dim(void) {
  uint dimensions;
  __asm__("mov.u32 %0, %%envreg6;" : "=r"(dimensions));
  return dimensions;
}

STRIDESCOPE_HELPER size_t stridescope_global_id(uint axis) {
  return stridescope_group_id(axis) * stridescope_local_size(axis) + stridescope_local_id(axis) +
         stridescope_global_offset(axis);
}

STRIDESCOPE_HELPER size_t stridescope_global_size(uint axis) {
  return stridescope_num_groups(axis) * stridescope_local_size(axis);
}

#define get_local_id stridescope_local_id
#define get_local_size stridescope_local_size
#define get_group_id stridescope_group_id
#define get_num_groups stridescope_num_groups
#define get_global_offset stridescope_global_offset
#define get_global_id stridescope_global_id
#define get_global_size stridescope_global_size
#define get_work_dim stridescope_work_dim

// libclc's reaches no further than the work-group.
STRIDESCOPE_HELPER void stridescope_fence(uint flags) {
  if (flags & CLK_GLOBAL_MEM_FENCE) {
    __nvvm_membar_gl();
  } else {
    __nvvm_membar_cta();
  }
}

#define mem_fence stridescope_fence
#define read_mem_fence stridescope_fence
#define write_mem_fence stridescope_fence

// LLVM has no PTX for the quick forms. Their precision is the device's to choose.
#define native_sin sin
#define native_cos cos
#define native_tan tan
#define native_exp exp
#define native_exp2 exp2
#define native_exp10 exp10
#define native_log log
#define native_log2 log2
#define native_log10 log10
#define native_powr powr

#define mad_hi(a, b, c) ((__typeof__(mul_hi(a, b)))(mul_hi(a, b) + (c)))

// libclc has these for 32 bits only. To declare some is to hide all of its own.
#define STRIDESCOPE_ATOMIC(name, built_in, space, type)                     \
  STRIDESCOPE_OVERLOAD type atom_##name(volatile space type* p, type value) { \
    return __atomic_##built_in(p, value, __ATOMIC_RELAXED);                 \
  }
#define STRIDESCOPE_ATOMICS(space, type)                                                     \
  STRIDESCOPE_ATOMIC(add, fetch_add, space, type)                                            \
  STRIDESCOPE_ATOMIC(sub, fetch_sub, space, type)                                            \
  STRIDESCOPE_ATOMIC(min, fetch_min, space, type)                                            \
  STRIDESCOPE_ATOMIC(max, fetch_max, space, type)                                            \
  STRIDESCOPE_ATOMIC(and, fetch_and, space, type)                                            \
  STRIDESCOPE_ATOMIC(or, fetch_or, space, type)                                              \
  STRIDESCOPE_ATOMIC(xor, fetch_xor, space, type)                                            \
  STRIDESCOPE_ATOMIC(xchg, exchange_n, space, type)                                          \
  STRIDESCOPE_OVERLOAD type atom_inc(volatile space type* p) { return atom_add(p, (type)1); } \
  STRIDESCOPE_OVERLOAD type atom_dec(volatile space type* p) { return atom_sub(p, (type)1); } \
  STRIDESCOPE_OVERLOAD type atom_cmpxchg(volatile space type* p, type old, type value) {     \
    return __sync_val_compare_and_swap(p, old, value);                                       \
  }
#define STRIDESCOPE_IN_BOTH_SPACES(type) STRIDESCOPE_ATOMICS(global, type) STRIDESCOPE_ATOMICS(local, type)

STRIDESCOPE_IN_BOTH_SPACES(int)
STRIDESCOPE_IN_BOTH_SPACES(uint)
STRIDESCOPE_IN_BOTH_SPACES(long)
STRIDESCOPE_IN_BOTH_SPACES(ulong)

// Images, by section 8 of the specification. An image is the address of a TextureRecord, and a sampler is its bits.

typedef struct {
  ulong handle;
  ulong address;
  uint pitch_bytes;
  int4 extent;
  uint channel_bytes;
  uint channels;
  bool is_signed;
  bool is_floating;
  bool is_normalised;
  uint order;
} stridescope_image;

__attribute__((always_inline, nodebug)) constant void* __translate_sampler_initializer(int bits) {
  return (constant void*)(ulong)bits;
}

STRIDESCOPE_HELPER uint4 stridescope_record_part(ulong address) {
  uint x, y, z, w;
  __asm__("ld.global.site::own.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
  return (uint4)(x, y, z, w);
}

STRIDESCOPE_HELPER stridescope_image stridescope_open(global void* handle) {
  const uint4 place = stridescope_record_part((ulong)handle);
  const uint4 shape = stridescope_record_part((ulong)handle + 16);
  const stridescope_image image = {(ulong)handle,
                                   upsample(place.y, place.x),
                                   place.z,
                                   (int4)(shape.x, shape.y, shape.z & 0xffff, 1),
                                   shape.z >> 16 & 0xff,
                                   shape.z >> 24,
                                   (shape.w & 0xff) == 0,
                                   (shape.w & 0xff) == 2,
                                   (shape.w >> 16 & 4) != 0,
                                   CLK_R + (shape.w >> 24)};
  return image;
}

STRIDESCOPE_HELPER bool stridescope_holds(stridescope_image image, int4 at) {
  return (uint)at.x < (uint)image.extent.x & (uint)at.y < (uint)image.extent.y & (uint)at.z < (uint)image.extent.z;
}

// A surface's load from outside touches nothing, and is reported.
STRIDESCOPE_HELPER void stridescope_report_stray(stridescope_image image, int4 at) {
  uint unused;
  const int x_bytes = clamp(at.x, -(1 << 26), 1 << 26) * (int)(image.channel_bytes * image.channels);
  __asm__ volatile("suld.b.3d.b32.trap %0, [%1, {%2, %3, %4, %4}];"
                   : "=r"(unused)
                   : "l"(image.handle), "r"(x_bytes), "r"(at.y), "r"(at.z));
}

STRIDESCOPE_HELPER ulong stridescope_address(stridescope_image image, int4 at) {
  return image.address + (ulong)(uint)(at.z * image.extent.y + at.y) * image.pitch_bytes +
         (uint)at.x * image.channel_bytes * image.channels;
}

STRIDESCOPE_HELPER float stridescope_full_scale(stridescope_image image) {
  return (1 << (8 * image.channel_bytes - image.is_signed)) - 1;
}

#define STRIDESCOPE_LOAD(site)                                                                                     \
  if (size_bytes == 16)                                                                                            \
    __asm__ volatile("ld.global." site ".v4.b32 {%0, %1, %2, %3}, [%4];"                                           \
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                                          \
                     : "l"(address));                                                                              \
  if (size_bytes == 8) __asm__ volatile("ld.global." site ".v2.b32 {%0, %1}, [%2];" : "=r"(x), "=r"(y) : "l"(address)); \
  if (size_bytes == 4) __asm__ volatile("ld.global." site ".b32 %0, [%1];" : "=r"(x) : "l"(address));              \
  if (size_bytes == 2) __asm__ volatile("ld.global." site ".b16 %0, [%1];" : "=r"(x) : "l"(address));              \
  if (size_bytes == 1) __asm__ volatile("ld.global." site ".b8 %0, [%1];" : "=r"(x) : "l"(address));

STRIDESCOPE_HELPER uint stridescope_from_half(uint bits) {
  float value;
  __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((ushort)bits));
  return as_uint(value);
}

STRIDESCOPE_HELPER uint stridescope_to_half(float value) {
  ushort bits;
  __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

// As they lie in memory, each in a word: a float, or an integer extended by its sign.
STRIDESCOPE_HELPER uint4 stridescope_channels(stridescope_image image, int4 at, bool is_moved) {
  const ulong address = stridescope_address(image, at);
  const uint size_bytes = image.channel_bytes * image.channels;
  uint x = 0, y = 0, z = 0, w = 0;
  if (is_moved) {
    STRIDESCOPE_LOAD("site::texel.site::moved")
  } else {
    STRIDESCOPE_LOAD("site::texel")
  }
  if (image.channel_bytes == 4) return (uint4)(x, y, z, w);
  const uint spare_bits = 32 - 8 * image.channel_bytes;
  const uint4 on_top = image.channel_bytes == 1 ? (uint4)(x << 24, x << 16, x << 8, x) : (uint4)(x << 16, x, y << 16, y);
  const uint4 whole = image.is_signed ? as_uint4(as_int4(on_top) >> spare_bits) : on_top >> spare_bits;
  if (image.is_floating)
    return (uint4)(stridescope_from_half(whole.x), stridescope_from_half(whole.y), stridescope_from_half(whole.z),
                   stridescope_from_half(whole.w));
  if (!image.is_normalised) return whole;
  return as_uint4(fmax(convert_float4(as_int4(whole)) / stridescope_full_scale(image), -1.0f));
}

STRIDESCOPE_HELPER uint4 stridescope_as_colour(stridescope_image image, uint4 channels) {
  const uint one = image.is_floating || image.is_normalised ? as_uint(1.0f) : 1;
  if (image.order == CLK_A) return (uint4)(0, 0, 0, channels.x);
  if (image.order == CLK_RA) return (uint4)(channels.x, 0, 0, channels.y);
  if (image.order == CLK_BGRA) return channels.zyxw;
  if (image.order == CLK_ARGB) return channels.yzwx;
  if (image.order == CLK_INTENSITY) return channels.xxxx;
  if (image.order == CLK_LUMINANCE) return (uint4)(channels.xxx, one);
  return image.channels == 4 ? channels : (uint4)(channels.xy, 0, one);
}

// A sampler's addressing mode is in these bits.
#define STRIDESCOPE_MODE(sampler) (sampler & 0xe)

STRIDESCOPE_HELPER uint4 stridescope_texel(stridescope_image image, uint sampler, int4 at, bool was_folded) {
  const uint mode = STRIDESCOPE_MODE(sampler);
  const bool is_inside = stridescope_holds(image, at);
  if (!is_inside && mode == CLK_ADDRESS_NONE && (sampler & CLK_FILTER_LINEAR) == 0) {
    stridescope_report_stray(image, at);
    return 0;
  }
  if (!is_inside && mode == CLK_ADDRESS_CLAMP) return 0;
  if (mode == CLK_ADDRESS_REPEAT) at += (image.extent & (at < 0)) - (image.extent & (at >= image.extent));
  return stridescope_channels(image, clamp(at, (int4)0, image.extent - 1), was_folded || !is_inside);
}

STRIDESCOPE_HELPER uint4 stridescope_sample(stridescope_image image, uint sampler, float4 at, int axes) {
  const float4 given = at;
  if (STRIDESCOPE_MODE(sampler) == CLK_ADDRESS_REPEAT) at -= floor(at);
  if (STRIDESCOPE_MODE(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2 * rint(0.5f * at));
  const bool was_folded = any(at != given);
  if (sampler & CLK_NORMALIZED_COORDS_TRUE) at *= convert_float4(image.extent);
  const bool filters = (sampler & CLK_FILTER_LINEAR) != 0;
  if (filters) at -= (float4)(0.5f, 0.5f, axes == 3 ? 0.5f : 0, 0);
  at = clamp(at, -0x1p24f, 0x1p24f);
  const int4 first = convert_int4(floor(at));
  const float4 share = filters ? at - floor(at) : (float4)0;
  float4 sum = 0;
#pragma nounroll
  for (int corner = 0; corner < 1 << axes; ++corner) {
    const int4 step = (int4)(corner & 1, corner >> 1 & 1, corner >> 2, 0);
    const float4 weights = step != 0 ? share : 1 - share;
    const float weight = weights.x * weights.y * weights.z;
    if (weight == 0) continue;
    const uint4 channels = stridescope_texel(image, sampler, first + step, was_folded);
    if (!filters) return channels;
    sum += weight * as_float4(channels);
  }
  return as_uint4(sum);
}

STRIDESCOPE_HELPER uint4 stridescope_packed(stridescope_image image, uint4 colour) {
  uint4 channels = colour;
  if (image.order == CLK_A) channels = colour.wwww;
  if (image.order == CLK_RA) channels = colour.xwww;
  if (image.order == CLK_BGRA) channels = colour.zyxw;
  if (image.order == CLK_ARGB) channels = colour.wxyz;
  if (image.channel_bytes == 4) return channels;
  const float4 values = as_float4(channels);
  const float most = stridescope_full_scale(image);
  const float least = image.is_signed ? -most - 1 : 0;
  if (image.is_floating) {
    channels = (uint4)(stridescope_to_half(values.x), stridescope_to_half(values.y), stridescope_to_half(values.z),
                       stridescope_to_half(values.w));
  } else if (image.is_normalised) {
    channels = as_uint4(convert_int4(rint(clamp(values == values ? values * most : 0, least, most))));
  } else {
    channels = image.is_signed ? as_uint4(clamp(as_int4(channels), (int)least, (int)most)) : min(channels, (uint)most);
  }
  channels &= (1U << 8 * image.channel_bytes) - 1;
  if (image.channel_bytes == 1) return channels.x | channels.y << 8 | channels.z << 16 | channels.w << 24;
  return (uint4)(channels.x | channels.y << 16, channels.z | channels.w << 16, 0, 0);
}

STRIDESCOPE_HELPER void stridescope_write(stridescope_image image, int4 at, uint4 colour) {
  if (!stridescope_holds(image, at)) {
    stridescope_report_stray(image, at);
    return;
  }
  const uint4 bits = stridescope_packed(image, colour);
  const ulong address = stridescope_address(image, at);
  const uint size_bytes = image.channel_bytes * image.channels;
  if (size_bytes == 16)
    __asm__ volatile("st.global.site::surface.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(bits.x), "r"(bits.y),
                     "r"(bits.z), "r"(bits.w));
  if (size_bytes == 8)
    __asm__ volatile("st.global.site::surface.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(bits.x), "r"(bits.y));
  if (size_bytes == 4) __asm__ volatile("st.global.site::surface.b32 [%0], %1;" ::"l"(address), "r"(bits.x));
  if (size_bytes == 2) __asm__ volatile("st.global.site::surface.b16 [%0], %1;" ::"l"(address), "r"(bits.x));
  if (size_bytes == 1) __asm__ volatile("st.global.site::surface.b8 [%0], %1;" ::"l"(address), "r"(bits.x));
}

STRIDESCOPE_HELPER int stridescope_data_type(stridescope_image image) {
  if (image.is_floating) return image.channel_bytes == 2 ? CLK_HALF_FLOAT : CLK_FLOAT;
  const int wider = image.channel_bytes / 2;
  if (image.is_normalised) return (image.is_signed ? CLK_SNORM_INT8 : CLK_UNORM_INT8) + wider;
  return (image.is_signed ? CLK_SIGNED_INT8 : CLK_UNSIGNED_INT8) + wider;
}

#define STRIDESCOPE_OPEN(image) stridescope_open(__builtin_astype(image, global void*))
#define STRIDESCOPE_BITS(sampler) (uint)(ulong) __builtin_astype(sampler, constant void*)
#define STRIDESCOPE_PLANE(vector, at) (vector)(at, 0, 0)
#define STRIDESCOPE_VOLUME(vector, at) (vector)(at.xyz, 0)

#define STRIDESCOPE_ACCESSES(suffix, colour, image_type, width, axes, place)                                   \
  STRIDESCOPE_OVERLOAD colour read_image##suffix(read_only image_type handle, sampler_t sampler, float##width at) { \
    const stridescope_image image = STRIDESCOPE_OPEN(handle);                                                  \
    return as_##colour(                                                                                        \
        stridescope_as_colour(image, stridescope_sample(image, STRIDESCOPE_BITS(sampler), place(float4, at), axes))); \
  }                                                                                                            \
  STRIDESCOPE_OVERLOAD colour read_image##suffix(read_only image_type handle, sampler_t sampler, int##width at) { \
    const stridescope_image image = STRIDESCOPE_OPEN(handle);                                                  \
    return as_##colour(                                                                                        \
        stridescope_as_colour(image, stridescope_texel(image, STRIDESCOPE_BITS(sampler), place(int4, at), false))); \
  }                                                                                                            \
  STRIDESCOPE_OVERLOAD colour read_image##suffix(read_only image_type handle, int##width at) {                 \
    const stridescope_image image = STRIDESCOPE_OPEN(handle);                                                  \
    return as_##colour(stridescope_as_colour(image, stridescope_texel(image, 0, place(int4, at), false)));     \
  }                                                                                                            \
  STRIDESCOPE_OVERLOAD void write_image##suffix(write_only image_type handle, int##width at, colour value) {   \
    stridescope_write(STRIDESCOPE_OPEN(handle), place(int4, at), as_uint4(value));                             \
  }

#define STRIDESCOPE_QUERIES(access)                                                                              \
  STRIDESCOPE_OVERLOAD int2 get_image_dim(access image2d_t image) { return STRIDESCOPE_OPEN(image).extent.xy; }  \
  STRIDESCOPE_OVERLOAD int4 get_image_dim(access image3d_t image) {                                              \
    return (int4)(STRIDESCOPE_OPEN(image).extent.xyz, 0);                                                        \
  }                                                                                                              \
  STRIDESCOPE_OVERLOAD int get_image_depth(access image3d_t image) { return get_image_dim(image).z; }            \
  STRIDESCOPE_COMMON_QUERIES(access image2d_t)                                                                   \
  STRIDESCOPE_COMMON_QUERIES(access image3d_t)

#define STRIDESCOPE_COMMON_QUERIES(image_type)                                                        \
  STRIDESCOPE_OVERLOAD int get_image_width(image_type image) { return get_image_dim(image).x; }       \
  STRIDESCOPE_OVERLOAD int get_image_height(image_type image) { return get_image_dim(image).y; }      \
  STRIDESCOPE_OVERLOAD int get_image_channel_order(image_type image) {                                \
    return STRIDESCOPE_OPEN(image).order;                                                             \
  }                                                                                                   \
  STRIDESCOPE_OVERLOAD int get_image_channel_data_type(image_type image) {                            \
    return stridescope_data_type(STRIDESCOPE_OPEN(image));                                            \
  }

STRIDESCOPE_ACCESSES(f, float4, image2d_t, 2, 2, STRIDESCOPE_PLANE)
STRIDESCOPE_ACCESSES(i, int4, image2d_t, 2, 2, STRIDESCOPE_PLANE)
STRIDESCOPE_ACCESSES(ui, uint4, image2d_t, 2, 2, STRIDESCOPE_PLANE)
STRIDESCOPE_ACCESSES(f, float4, image3d_t, 4, 3, STRIDESCOPE_VOLUME)
STRIDESCOPE_ACCESSES(i, int4, image3d_t, 4, 3, STRIDESCOPE_VOLUME)
STRIDESCOPE_ACCESSES(ui, uint4, image3d_t, 4, 3, STRIDESCOPE_VOLUME)
STRIDESCOPE_QUERIES(read_only)
STRIDESCOPE_QUERIES(write_only)
