#include "src/graph/element.h"

#include <float.h>
#include <math.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "src/base/text.h"

#define INTEGER(name, precision, bits, lowest, highest)                                            \
    { name, precision, bits, false, true, (lowest) < 0, 0, lowest, (double)(highest) }
#define REAL(name, precision, bits, epsilon, highest)                                              \
    { name, precision, bits, true, false, true, epsilon, -(highest), highest }

static const ElementInfo elements[TYPE_COUNT] = {
    [TYPE_UNKNOWN] = {"dynamic", "UNSPECIFIED"},
    [TYPE_BOOLEAN] = {"boolean", "BOOL", 8, .highest = 1},
    [TYPE_I4] = INTEGER("i4", "I4", 4, -8, 7),
    [TYPE_I8] = INTEGER("i8", "I8", 8, INT8_MIN, INT8_MAX),
    [TYPE_I16] = INTEGER("i16", "I16", 16, INT16_MIN, INT16_MAX),
    [TYPE_I32] = INTEGER("i32", "I32", 32, INT32_MIN, INT32_MAX),
    [TYPE_I64] = INTEGER("i64", "I64", 64, INT64_MIN, INT64_MAX),
    [TYPE_U4] = INTEGER("u4", "U4", 4, 0, 15),
    [TYPE_U8] = INTEGER("u8", "U8", 8, 0, UINT8_MAX),
    [TYPE_U16] = INTEGER("u16", "U16", 16, 0, UINT16_MAX),
    [TYPE_U32] = INTEGER("u32", "U32", 32, 0, UINT32_MAX),
    [TYPE_U64] = INTEGER("u64", "U64", 64, 0, UINT64_MAX),
    [TYPE_F8E4M3] = REAL("f8e4m3", "F8E4M3", 8, 0x1p-3, 448),
    [TYPE_F8E5M2] = REAL("f8e5m2", "F8E5M2", 8, 0x1p-2, 57344),
    [TYPE_BF16] = REAL("bf16", "BF16", 16, 0x1p-7, 0x1.fep127),
    [TYPE_F16] = REAL("f16", "FP16", 16, 0x1p-10, 65504),
    [TYPE_F32] = REAL("f32", "FP32", 32, FLT_EPSILON, FLT_MAX),
    [TYPE_F64] = REAL("f64", "FP64", 64, DBL_EPSILON, DBL_MAX),
};

const ElementInfo *element_info(ElementType type) {
    return &elements[(unsigned)type < TYPE_COUNT ? type : TYPE_UNKNOWN];
}

const char *element_name(ElementType type) {
    return element_info(type)->name;
}

bool element_is_real(ElementType type) {
    return element_info(type)->is_real;
}

bool element_is_integer(ElementType type) {
    return element_info(type)->is_integer;
}

ElementType element_from_name(const char *name) {
    for (ElementType type = 0; type < TYPE_COUNT; type++)
        if (string_equal(name, elements[type].name))
            return type;
    return TYPE_UNKNOWN;
}

size_t element_size(ElementType type, size_t count) {
    return (count * (size_t)element_info(type)->bits + 7) / 8;
}

/* The layout of a real type that C lacks. */
typedef struct NarrowReal {
    int exponent_bits, fraction_bits;
    bool has_infinity; /* without one, only the highest code is NaN */
} NarrowReal;

#define F8E4M3 ((NarrowReal){4, 3, false})
#define F8E5M2 ((NarrowReal){5, 2, true})
#define BF16 ((NarrowReal){8, 7, true})
#define F16 ((NarrowReal){5, 10, true})

typedef union DoubleBits {
    double real;
    uint64_t bits;
} DoubleBits;

static inline double power_of_two(int exponent) {
    return (DoubleBits){.bits = (uint64_t)(exponent + 1023) << 52}.real;
}

static inline double narrow_decode(NarrowReal form, unsigned code) {
    unsigned sign = 1U << (form.exponent_bits + form.fraction_bits), one = 1U << form.fraction_bits;
    unsigned magnitude = code & (sign - 1), fraction = code & (one - 1);
    int exponent = (int)(magnitude >> form.fraction_bits);
    int bias = (1 << (form.exponent_bits - 1)) - 1;
    double value = (exponent ? one + fraction : fraction) *
                   power_of_two(MAX(exponent, 1) - bias - form.fraction_bits);
    if (form.has_infinity ? magnitude >= sign - one : magnitude == sign - 1)
        value = fraction ? NAN : INFINITY;
    return code & sign ? -value : value;
}

static inline unsigned narrow_encode(NarrowReal form, double value) {
    unsigned sign = 1U << (form.exponent_bits + form.fraction_bits), one = 1U << form.fraction_bits;
    unsigned overflow = form.has_infinity ? sign - one : sign - 1;
    int bias = (1 << (form.exponent_bits - 1)) - 1;
    DoubleBits magnitude = {fabs(value)};
    int exponent = MAX((int)(magnitude.bits >> 52) - 1023, 1 - bias);
    unsigned code = isnan(value) ? sign - 1 : overflow;
    if (exponent <= bias + 1) {
        /* The addition rounds to the nearest even, and leaves the digits in the lowest bits. */
        DoubleBits sum = {magnitude.real + power_of_two(exponent - form.fraction_bits + 52)};
        code = MIN((unsigned)(exponent + bias - 1) * one + (unsigned)sum.bits, overflow);
    }
    return signbit(value) ? code | sign : code;
}

static int load_nibble(const void *data, size_t index) {
    return ((const uint8_t *)data)[index / 2] >> (index % 2 * 4) & 15;
}

/* Storing a low half clears the high one, so elements must be stored in rising order. */
static void store_nibble(void *data, size_t index, int64_t value) {
    uint8_t *byte = (uint8_t *)data + index / 2;
    *byte = (uint8_t)(index % 2 ? (*byte & 15) | (value & 15) << 4 : value & 15);
}

static inline int64_t truncate_real(double real) {
    if (real >= 0x1p63)
        return INT64_MAX;
    return real >= -0x1p63 ? (int64_t)real : real < 0 ? INT64_MIN : 0;
}

static inline uint64_t truncate_unsigned(double real) {
    if (real >= 0x1p63)
        return real >= 0x1p64 ? UINT64_MAX : (uint64_t)real;
    return (uint64_t)truncate_real(real);
}

#define SAME(x) (x)

/* Both leave the switch that they are in. */
#define LOAD(Stored, expression)                                                                   \
    for (size_t i = 0; i < count; i++) {                                                           \
        Stored x;                                                                                  \
        memcpy(&x, (const char *)data + (first + i) * sizeof x, sizeof x);                         \
        out[i] = (expression);                                                                     \
    }                                                                                              \
    break

#define STORE(Stored, expression)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        Stored stored = (Stored)(expression);                                                      \
        memcpy((char *)data + (first + i) * sizeof stored, &stored, sizeof stored);                \
    }                                                                                              \
    break

// clang-format off
#define LOAD_ANY(from_real)                                                                        \
    switch (type) {                                                                                \
    case TYPE_BOOLEAN: LOAD(uint8_t, x != 0);                                                      \
    case TYPE_I8: LOAD(int8_t, (int)x);                                                            \
    case TYPE_I16: LOAD(int16_t, x);                                                               \
    case TYPE_I32: LOAD(int32_t, x);                                                               \
    case TYPE_I64: LOAD(int64_t, x);                                                               \
    case TYPE_U8: LOAD(uint8_t, x);                                                                \
    case TYPE_U16: LOAD(uint16_t, x);                                                              \
    case TYPE_U32: LOAD(uint32_t, x);                                                              \
    case TYPE_U64: LOAD(uint64_t, x);                                                              \
    case TYPE_F8E4M3: LOAD(uint8_t, from_real(narrow_decode(F8E4M3, x)));                          \
    case TYPE_F8E5M2: LOAD(uint8_t, from_real(narrow_decode(F8E5M2, x)));                          \
    case TYPE_BF16: LOAD(uint16_t, from_real(narrow_decode(BF16, x)));                             \
    case TYPE_F16: LOAD(uint16_t, from_real(narrow_decode(F16, x)));                               \
    case TYPE_F32: LOAD(float, from_real(x));                                                      \
    case TYPE_F64: LOAD(double, from_real(x));                                                     \
    default:                                                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            int nibble = type == TYPE_UNKNOWN ? 0 : load_nibble(data, first + i);                  \
            out[i] = type == TYPE_I4 ? (nibble ^ 8) - 8 : nibble;                                  \
        }                                                                                          \
    }

#define STORE_ANY(to_signed, to_unsigned)                                                          \
    switch (type) {                                                                                \
    case TYPE_BOOLEAN: STORE(uint8_t, in[i] != 0);                                                 \
    case TYPE_I8: case TYPE_U8: STORE(uint8_t, to_signed(in[i]));                                  \
    case TYPE_I16: case TYPE_U16: STORE(uint16_t, to_signed(in[i]));                               \
    case TYPE_I32: case TYPE_U32: STORE(uint32_t, to_signed(in[i]));                               \
    case TYPE_I64: STORE(int64_t, to_signed(in[i]));                                               \
    case TYPE_U64: STORE(uint64_t, to_unsigned(in[i]));                                            \
    case TYPE_F8E4M3: STORE(uint8_t, narrow_encode(F8E4M3, (double)in[i]));                        \
    case TYPE_F8E5M2: STORE(uint8_t, narrow_encode(F8E5M2, (double)in[i]));                        \
    case TYPE_BF16: STORE(uint16_t, narrow_encode(BF16, (double)in[i]));                           \
    case TYPE_F16: STORE(uint16_t, narrow_encode(F16, (double)in[i]));                             \
    case TYPE_F32: STORE(float, in[i]);                                                            \
    case TYPE_F64: STORE(double, in[i]);                                                           \
    default:                                                                                       \
        for (size_t i = 0; i < count && type != TYPE_UNKNOWN; i++)                                 \
            store_nibble(data, first + i, to_signed(in[i]));                                       \
    }
// clang-format on

void elements_load_reals(ElementType type, const void *data, size_t first, size_t count,
                         double *out) {
    LOAD_ANY(SAME)
}

void elements_load_integers(ElementType type, const void *data, size_t first, size_t count,
                            int64_t *out) {
    LOAD_ANY(truncate_real)
}

void elements_store_reals(ElementType type, void *data, size_t first, size_t count,
                          const double *in) {
    STORE_ANY(truncate_real, truncate_unsigned)
}

void elements_store_integers(ElementType type, void *data, size_t first, size_t count,
                             const int64_t *in) {
    STORE_ANY(SAME, SAME)
}

#ifdef __x86_64__
__attribute__((target("avx,f16c"))) static size_t halve_by_eights(const float *in, uint16_t *out,
                                                                  size_t count) {
    for (size_t i = 0; i + 8 <= count; i += 8) {
        __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
        memcpy(out + i, &halves, sizeof halves);
    }
    return count - count % 8;
}
#endif

/* Compressing weights is the one conversion that is worth the processor's own instruction. Returns
 * how many elements it has done. */
static size_t convert_directly(ElementType from, const void *in, ElementType to, void *out,
                               size_t count) {
#ifdef __x86_64__
    if (from == TYPE_F32 && to == TYPE_F16 && __builtin_cpu_supports("avx2"))
        return halve_by_eights(in, out, count);
#else
    (void)from, (void)in, (void)to, (void)out, (void)count;
#endif
    return 0;
}

void elements_convert(ElementType from, const void *in, ElementType to, void *out, size_t count) {
    enum {
        BLOCK = 512
    };
    bool through_reals = element_is_real(from) || element_is_real(to);
    for (size_t first = convert_directly(from, in, to, out, count); first < count; first += BLOCK) {
        size_t part = MIN(count - first, BLOCK);
        if (through_reals) {
            double reals[BLOCK];
            elements_load_reals(from, in, first, part, reals);
            elements_store_reals(to, out, first, part, reals);
        } else {
            int64_t integers[BLOCK];
            elements_load_integers(from, in, first, part, integers);
            elements_store_integers(to, out, first, part, integers);
        }
    }
}

double element_real(ElementType type, const void *data, size_t index) {
    double real;
    elements_load_reals(type, data, index, 1, &real);
    return real;
}

int64_t element_integer(ElementType type, const void *data, size_t index) {
    int64_t integer;
    elements_load_integers(type, data, index, 1, &integer);
    return integer;
}
