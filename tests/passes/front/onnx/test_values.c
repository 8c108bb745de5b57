/* Single ONNX ops after lowering. The expected numbers are those of ONNX Runtime 1.26. In a call,
 * wave[2,3] stands for a constant of that shape with the elements sin(1), sin(2) and so on. */
#include "tests/support/values.h"

typedef struct Case {
    const char *call, *form, *elements;
    int port;
} Case;

/* Returns what follows the shape. */
static const char *append_wave(Text *graph, const char *shape) {
    char *end = (char *)shape;
    long count = 1;
    while (*end != ']')
        count *= strtol(end + 1, &end, 10);
    text_format(graph, "Reshape(Sin(Range(1, %ld, 1, output_type=f32)), %.*s])", count + 1,
                (int)(end - shape), shape);
    return end + 1;
}

static void assert_cases(const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Text graph = {0};
        text_append(&graph, "node = onnx.");
        const char *rest = cases[i].call;
        for (const char *wave = strstr(rest, "wave["); wave; wave = strstr(rest, "wave[")) {
            text_append_bytes(&graph, rest, (size_t)(wave - rest));
            rest = append_wave(&graph, strchr(wave, '['));
        }
        text_format(&graph, "%s\ny = Result(node:%d)\n", rest, cases[i].port);
        Session *session = support_run(text_string(&graph), "onnx-lower");
        assert_output(session, cases[i].form, cases[i].elements);
        session_free(session);
        text_free(&graph);
    }
}

static void arithmetic_follows_onnx(void **state) {
    (void)state;
    static const Case cases[] = {
        {"Div(i64([-7, 7]), i64([2, -2])) version 21", "i64[2]", "-3 -3"},
        {"Mod(i64([-7, 7]), i64([3, -3])) version 21", "i64[2]", "2 -2"},
        {"Mod(i64([-7, 7]), i64([3, -3]), fmod=1) version 21", "i64[2]", "-1 1"},
        {"Pow(i64([4, 9]), f32([0.5, 1.5])) version 21", "i64[2]", "2 27"},
        {"Mean(f32([1, 2]), f32([3]), f32([5, 7])) version 21", "f32[2]", "3 4"},
        {"Clip(f32([-2, 0, 2]), f32(1), f32(-1)) version 21", "f32[3]", "-1 -1 -1"},
        {"Clip(f32([-2, 0, 2]), _, f32(1)) version 21", "f32[3]", "-2 0 1"},
        {"Clip(f32([-2, 0, 2]), min=-0.5) version 7", "f32[3]", "-0.5 0 2"},
        {"Clip(f32(-2), f32([0])) version 21", "f32[]", "0"},
        {"PRelu(wave[1,2,2], f32([2, 3])) version 21", "f32[1,2,2]",
         "0.841471 0.909297 0.14112 -2.27041"},
        {"PRelu(Reshape(f32([-1, -1, -1, -1]), [1, 2, 2]), f32([2, 3])) version 21", "f32[1,2,2]",
         "-2 -3 -2 -3"},
        {"Celu(f32([-1, 1]), alpha=2.0) version 21", "f32[2]", "-0.786939 1"},
        {"Shrink(f32([-2, 0.2, 2]), bias=0.25) version 21", "f32[3]", "-1.75 0 1.75"},
        {"Gemm(wave[2,2], wave[3,2], f32([1, 2, 3]), transB=1, alpha=0.5, beta=2.0) "
         "version 21",
         "f32[2,3]", "2.76745 3.71529 5.46951 1.71529 4.29633 6.03807"},
        {"Einsum(wave[2,2], equation=\"i i -> i\") version 21", "f32[2]", "0.841471 -0.756802"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void ops_mean_what_they_do_at_the_opset(void **state) {
    (void)state;
    static const Case cases[] = {
        {"Softmax(wave[1,2,2], axis=1) version 11", "f32[1,2,2]",
         "0.361163 0.386509 0.179285 0.0730435"},
        {"Softmax(wave[1,2,2], axis=1) version 13", "f32[1,2,2]",
         "0.668266 0.841055 0.331734 0.158945"},
        {"Hardmax(wave[2,3]) version 21", "f32[2,3]", "0 1 0 0 0 1"},
        {"ReduceSum(wave[2,2], axes=[1]) version 11", "f32[2,1]", "1.75077 -0.615682"},
        {"ReduceSum(wave[2,2], keepdims=0) version 21", "f32[]", "1.13509"},
        {"ReduceSumSquare(wave[2], noop_with_empty_axes=1) version 21", "f32[2]",
         "0.708073 0.826822"},
        {"ReduceLogSumExp(f32([1000, 1000])) version 21", "f32[1]", "1000.69"},
        {"Split(wave[5], num_outputs=2) : ?[...], ?[...] version 21", "f32[2]",
         "-0.756802 -0.958924", 1},
        {"Slice(wave[5], starts=[1], ends=[-2]) version 9", "f32[2]", "0.909297 0.14112"},
        {"Pad(f32([1]), pads=[1, 0], value=3.0) version 10", "f32[2]", "3 1"},
        {"Upsample(wave[1,1,1,2], f32([1, 1, 1, 2]), mode=\"linear\") version 9", "f32[1,1,1,4]",
         "0.841471 0.875384 0.909297 0.909297"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void data_moves_to_the_right_places(void **state) {
    (void)state;
    static const Case cases[] = {
        {"Slice(f32([1, 2, 3]), i64([-1]), i64([-9223372036854775807]), i64([0]), "
         "i64([-2])) version 21",
         "f32[2]", "3 1"},
        {"Pad(f32([1, 2, 3, 4]), i64([-1, 2]), mode=\"wrap\") version 21", "f32[5]", "2 3 4 2 3"},
        {"Pad(wave[1,2], i64([1, 0]), _, i64([-1]), mode=\"edge\") version 21", "f32[1,3]",
         "0.841471 0.841471 0.909297"},
        {"CenterCropPad(f32([1, 2, 3, 4, 5]), i64([2])) version 21", "f32[2]", "2 3"},
        {"Flatten(wave[2,1,2], axis=-1) version 21", "f32[2,2]",
         "0.841471 0.909297 0.14112 -0.756802"},
        {"GatherElements(wave[3,2], Reshape(i64([1, 0, -1]), [1, 3]), axis=1) version 21",
         "f32[1,3]", "0.909297 0.841471 0.909297"},
        {"ScatterElements(f32([1, 2]), i64([1, 1]), f32([3, 4]), reduction=\"mul\") version "
         "21",
         "f32[2]", "1 24"},
        {"OneHot(i64([-1, 0]), i64(3), f32([2, 5])) version 21", "f32[2,3]", "2 2 5 5 2 2"},
        {"Trilu(wave[2,3], i64(1)) version 21", "f32[2,3]", "0 0.909297 0.14112 0 0 -0.279415"},
        {"ArgMax(f32([2, 1, 2]), select_last_index=1, keepdims=0) version 21", "i64[]", "2"},
        {"Compress(f32([1, 2, 3]), boolean([false, true])) version 21", "f32[1]", "2"},
        {"DepthToSpace(wave[1,8,1,1], blocksize=2, mode=\"CRD\") version 21", "f32[1,2,2,2]",
         "0.841471 0.909297 0.14112 -0.756802 -0.958924 -0.279415 0.656987 0.989358"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void windows_are_placed_as_in_onnx(void **state) {
    (void)state;
    static const Case cases[] = {
        {"Conv(wave[1,2,3], wave[2,1,2], f32([1, 2]), group=2, auto_pad=\"SAME_LOWER\") "
         "version 21",
         "f32[1,2,3]", "1.76515 2.5349 1.89347 2.57275 2.61892 2.07614"},
        {"ConvTranspose(wave[1,1,2], wave[1,1,3], strides=[2], auto_pad=\"SAME_UPPER\") "
         "version 21",
         "f32[1,1,4]", "0.708073 0.765147 0.883896 0.826822"},
        {"ConvTranspose(wave[1,1,2], wave[1,1,3], strides=[2], auto_pad=\"SAME_LOWER\") "
         "version 21",
         "f32[1,1,4]", "0.765147 0.883896 0.826822 0.12832"},
        {"MaxPool(wave[1,1,5], kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1) "
         "version 21",
         "f32[1,1,3]", "0.841471 0.909297 -0.756802"},
        {"MaxPool(wave[1,1,5], kernel_shape=[2], strides=[2], auto_pad=\"SAME_LOWER\") : "
         "?[...], ?[...] version 21",
         "i64[1,1,3]", "0 1 3", 1},
        {"AveragePool(wave[1,1,4], kernel_shape=[3], strides=[2], pads=[1, 1], "
         "ceil_mode=1, count_include_pad=1) version 21",
         "f32[1,1,3]", "0.583589 0.0978716 -0.378401"},
        {"Resize(wave[1,1,1,3], _, _, i64([1, 1, 1, 5]), mode=\"linear\", "
         "coordinate_transformation_mode=\"align_corners\") version 21",
         "f32[1,1,1,5]", "0.841471 0.875384 0.909297 0.525209 0.14112"},
        {"Resize(wave[1,1,1,8], _, _, i64([1, 1, 1, 3]), mode=\"linear\", antialias=1) "
         "version 21",
         "f32[1,1,1,3]", "0.607039 -0.516815 0.471931"},
        {"Resize(wave[1,1,1,8], _, _, i64([1, 1, 1, 3]), mode=\"cubic\", antialias=1) "
         "version 21",
         "f32[1,1,1,3]", "0.675676 -0.705354 0.496828"},
        {"NonMaxSuppression(Reshape(f32([0, 0, 1, 1, 2, 2, 3, 3]), [1, 2, 4]), "
         "Reshape(f32([1, 2]), [1, 1, 2]), i64([5])) version 21",
         "i64[2,3]", "0 0 1 0 0 0"},
        {"DFT(wave[1,3,1], i64(4), onesided=1) version 21", "f32[1,3,2]",
         "1.89189 0 0.700351 -0.909297 0.0732936 7.94933e-08"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void normalisations_match(void **state) {
    (void)state;
    static const Case cases[] = {
        {"LayerNormalization(wave[1,2,2], wave[2,2], axis=1) version 21", "f32[1,2,2]",
         "0.698508 0.846609 -0.0299638 1.17216"},
        {"LayerNormalization(wave[2,3], wave[3]) : ?[...], ?[...], ?[...] version 21", "f32[2,1]",
         "2.87972 3.50986", 2},
        {"RMSNormalization(wave[1,3], wave[3]) version 23", "f32[1,3]",
         "0.983549 1.1485 0.0276627"},
        {"InstanceNormalization(wave[1,2,3], f32([1, 2]), f32([3, 4])) version 21", "f32[1,2,3]",
         "3.60717 3.80249 1.59035 3.35591 1.93707 6.70702"},
        {"LpNormalization(f32([1, -3]), p=1) version 21", "f32[2]", "0.25 -0.75"},
        {"LRN(wave[1,3,1,1], size=3, alpha=0.5, bias=1.5) version 21", "f32[1,3,1,1]",
         "0.551671 0.595294 0.0973269"},
        {"com.microsoft.SkipLayerNormalization(wave[1,1,3], wave[1,1,3], f32([1, 2, 3]), "
         "f32([0, 1, 0]), f32([3, 2, 1])) version 1",
         "f32[1,1,3]", "0.985103 1.77237 -4.11387"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void recurrent_gates_keep_their_order(void **state) {
    (void)state;
    static const Case cases[] = {
        {"LSTM(wave[2,1,1], wave[2,4,1], wave[2,4,1], wave[2,8], hidden_size=1, "
         "direction=\"bidirectional\") version 21",
         "f32[2,2,1,1]", "-0.1939 0.0189445 -0.270633 0.0201337"},
        {"GRU(wave[2,1,1], wave[1,6,1], wave[1,6,2], wave[1,12], hidden_size=2, "
         "linear_before_reset=1) version 21",
         "f32[2,1,1,2]", "-0.0976335 -0.0341472 -0.190436 -0.0638424"},
        {"RNN(wave[2,2,1], wave[1,1,1], wave[1,1,1], _, i32([2, 1]), hidden_size=1) : "
         "?[...], ?[...] version 21",
         "f32[1,2,1]", "0.559151 0.644099", 1},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void quantisation_rounds_and_saturates(void **state) {
    (void)state;
    static const Case cases[] = {
        {"QuantizeLinear(f32([0.5, 1.5, 2.5, -200]), f32(1), i8(1)) version 21", "i8[4]",
         "1 3 3 -128"},
        {"DequantizeLinear(Reshape(u8([1, 2, 3, 4]), [1, 4]), Reshape(f32([2, 3]), [1, "
         "2]), Reshape(u8([1, 2]), [1, 2]), block_size=2) version 21",
         "f32[1,4]", "0 2 3 6"},
        {"DynamicQuantizeLinear(f32([-1, 0.3, 2])) : ?[...], ?[...], ?[...] version 21", "u8[3]",
         "0 111 255"},
        {"MatMulInteger(Reshape(u8([1, 2, 3, 4]), [2, 2]), Reshape(u8([5, 6, 7, 8]), [2, "
         "2]), u8(2), u8([1, 9])) version 21",
         "i32[2,2]", "-4 3 16 -5"},
        {"com.microsoft.QGemm(Reshape(u8([1, 2]), [1, 2]), f32(2), u8(1), Reshape(u8([5, "
         "6, 7, 8]), [2, 2]), f32([1, 3]), u8([1, 2]), i32([10, 20]), transB=1) version 1",
         "f32[1,2]", "30 156"},
        {"com.microsoft.QLinearGlobalAveragePool(Reshape(u8([1, 2, 9]), [1, 1, 3]), "
         "f32(2), u8(1), f32(0.5), u8(3), channels_last=0) version 1",
         "u8[1,1,1]", "15"},
    };
    assert_cases(cases, COUNT_OF(cases));
}

static void attention_masks_and_rotates(void **state) {
    (void)state;
    static const Case cases[] = {
        {"Attention(wave[1,2,4], wave[1,2,2], wave[1,2,2], q_num_heads=2, kv_num_heads=1, "
         "is_causal=1) version 23",
         "f32[1,2,4]", "0.841471 0.909297 0.841471 0.909297 0.357638 -0.241716 0.712759 0.603097"},
        {"Attention(wave[1,1,1,2], wave[1,1,2,2], wave[1,1,2,2], softcap=0.5) version 23",
         "f32[1,1,1,2]", "0.627423 0.400089"},
        {"RotaryEmbedding(wave[1,1,1,4], wave[2,2], wave[2,2], Reshape(i64([1]), [1, 1]), "
         "interleaved=0) version 23",
         "f32[1,1,1,4]", "0.0988335 -1.26091 0.138663 -0.115409"},
        {"RotaryEmbedding(wave[1,1,1,4], wave[2,2], wave[2,2], Reshape(i64([1]), [1, 1]), "
         "interleaved=1) version 23",
         "f32[1,1,1,4]", "-0.00957167 0.247068 -0.67955 0.46595"},
        {"com.microsoft.MultiHeadAttention(wave[1,2,2], wave[1,3,2], wave[1,3,2], _, "
         "Reshape(i32([1, 0, 1]), [1, 3]), num_heads=1) version 1",
         "f32[1,2,2]", "0.593778 0.745758 -0.260689 0.181595"},
        {"com.microsoft.Attention(wave[1,2,2], wave[2,6], wave[6], num_heads=2, "
         "unidirectional=1) version 1",
         "f32[1,2,2]", "-2.67512 -1.00244 -1.71651 -0.346161"},
        /* Only the second token lies between start and end, so each result is its value. */
        {"com.microsoft.Attention(wave[1,3,1], Reshape(f32([1, 1, 1]), [1, 3]), f32([0, 0, 0]), "
         "i32([2, 1]), num_heads=1) version 1",
         "f32[1,3,1]", "0.909297 0.909297 0.909297"},
        {"com.microsoft.GroupQueryAttention(wave[1,1,1], wave[1,1,1], wave[1,1,1], wave[1,1,3,1], "
         "wave[1,1,3,1], i32([1]), i32(4), num_heads=1, kv_num_heads=1) : ?[...], ?[...] version 1",
         "f32[1,1,4,1]", "0.841471 0.841471 0 0", 1},
    };
    assert_cases(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_follows_onnx),
        cmocka_unit_test(ops_mean_what_they_do_at_the_opset),
        cmocka_unit_test(data_moves_to_the_right_places),
        cmocka_unit_test(windows_are_placed_as_in_onnx),
        cmocka_unit_test(normalisations_match),
        cmocka_unit_test(recurrent_gates_keep_their_order),
        cmocka_unit_test(quantisation_rounds_and_saturates),
        cmocka_unit_test(attention_masks_and_rotates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
