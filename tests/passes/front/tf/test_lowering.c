#include "passes/front/tf/tf.h"
#include "tests/support/values.h"

static const char operands[] =
    "m = Const([1, -2, 3, 4, 5, -6]) : f32[2,3]\n"
    "v = Const([2, -1, 0.5]) : f32[3]\n"
    "image = Const([1, 2, 4, 8, 3, -5, 7, 0, 6]) : f32[1,3,3,1]\n"
    "pixels = Const([1, 2, 3, 4, -1, 0, 2, 5]) : f32[1,2,2,2]\n"
    "kernel = Const([1, 2, -1, 3]) : f32[2,2,1,1]\n"
    "mixer = Const([1, 2, -1, 3]) : f32[1,1,2,2]\n"
    "pair = Const([2, 0.5]) : f32[2]\n"
    "colours = Const([0.2, 0.5, 0.9, 1, 0.25, 0.5]) : f32[1,2,3]\n"
    "boxes = Const([0, 0, 1, 1, 0, 0.1, 1, 1.1, 2, 2, 3, 3]) : f32[3,4]\n"
    "box = Const([0.25, 0, 1.25, 0.75]) : f32[1,4]\n"
    "pads = Const([1, 0, 0, 2]) : i32[2,2]\n"
    "places = Const([2, 0, 2]) : i32[3,1]\n";

typedef struct Example {
    const char *op, *type, *values;
} Example;

/* The results are those of TensorFlow 2.19's kernels. */
static const Example examples[] = {
    {"Rsqrt(pair)", "f32[2]", "0.707107 1.41421"},
    {"Expm1(f32([1e-9, -2]))", "f32[2]", "1e-09 -0.864665"},
    {"Atan2(f32([1, -1, 1, 0]), f32([-1, -1, 0, 2]))", "f32[4]", "2.35619 -2.35619 1.5708 0"},
    {"FloorDiv(i32([7, -7]), i32(2))", "i32[2]", "3 -4"},
    {"TruncateDiv(i32([7, -7]), i32(2))", "i32[2]", "3 -3"},
    {"FloorDiv(v, f32(0.75))", "f32[3]", "2 -2 0"},
    {"FloorMod(i32([7, -7]), i32(3))", "i32[2]", "1 2"},
    {"DivNoNan(pair, f32([0, 2]))", "f32[2]", "0 0.25"},
    {"Select(boolean([1, 0]), m, tf.Neg(m))", "f32[2,3]", "1 -2 3 -4 -5 6"},
    {"ClipByValue(v, f32(0), f32(1))", "f32[3]", "1 0 0.5"},
    {"FakeQuantWithMinMaxArgs(v, min=-0.7, max=1.3, num_bits=3)", "f32[3]",
     "1.42857 -0.571429 0.571429"},
    {"LeakyRelu(v)", "f32[3]", "2 -0.2 0.5"},
    {"Selu(v)", "f32[3]", "2.1014 -1.11133 0.525351"},
    {"FusedBatchNormV3(pixels, pair, pair, pair, pair, is_training=false, epsilon=0.5)",
     "f32[1,2,2,2]", "0.735089 1.25 3.26491 2.25 -1.79473 0.25 2 2.75"},
    {"FusedBatchNormV3(pixels, pair, pair, pair, pair)", "f32[1,2,2,2]",
     "1.66195 0.304719 4.36638 0.825468 -1.04249 -0.216029 3.01416 1.08584"},
    {"LRN(pixels, depth_radius=1, alpha=0.3)", "f32[1,2,2,2]",
     "0.632456 1.26491 1.02899 1.37199 -0.877058 0 0.642161 1.6054"},
    {"BiasAdd(pixels, pair, data_format=\"NCHW\")", "f32[1,2,2,2]", "3 4 5 6 -0.5 0.5 2.5 5.5"},
    {"Mean(m, i32(-1), keep_dims=true)", "f32[2,1]", "0.666667 1"},
    {"Cumprod(m, i32(1), exclusive=true, reverse=true)", "f32[2,3]", "-6 3 1 -30 -6 1"},
    {"ArgMax(f32([1, 3, 3]), i32(0))", "i64[]", "1"},
    {"UpperBound(tf.Abs(m), tf.Abs(m))", "i32[2,3]", "1 2 3 1 2 3"},
    {"Bincount(i32([2, 0, 2]), i32(3), v)", "f32[3]", "-1 0 2.5"},
    {"Size(m)", "i32[]", "6"},
    {"StridedSlice(m, i32([-1, 0, 0]), i32([0, 0, 0]), i32([1, 1, -1]), begin_mask=5, "
     "end_mask=4, new_axis_mask=2, shrink_axis_mask=3)",
     "f32[1,3]", "-6 5 4"},
    {"StridedSlice(pixels, i32([0, 1]), i32([0, 2]), i32([1, 1]), ellipsis_mask=1, "
     "shrink_axis_mask=2)",
     "f32[1,2,2]", "2 4 0 5"},
    {"Slice(m, i32([1, 1]), i32([1, -1]))", "f32[1,2]", "5 -6"},
    {"MirrorPad(m, pads, mode=\"SYMMETRIC\")", "f32[3,5]", "1 -2 3 3 -2 1 -2 3 3 -2 4 5 -6 -6 5"},
    {"PadV2(m, pads, f32(7))", "f32[3,5]", "7 7 7 7 7 1 -2 3 7 7 4 5 -6 7 7"},
    {"ReverseV2(m, i32([-1]))", "f32[2,3]", "3 -2 1 -6 5 4"},
    {"DepthToSpace(tf.Reshape(pixels, i32([1, 1, 1, 8])), block_size=2)", "f32[1,2,2,2]",
     "1 2 3 4 -1 0 2 5"},
    {"GatherV2(m, i32([2, 0]), i32(1), batch_dims=1)", "f32[2]", "3 4"},
    {"ScatterNd(places, v, i32([4]))", "f32[4]", "-1 0 2.5 0"},
    {"UnsortedSegmentMax(v, i32([1, 0, -1]), i32(2))", "f32[2]", "-1 2"},
    {"SegmentMean(v, i32([0, 0, 2]))", "f32[3]", "0.5 0 0.5"},
    {"SegmentMin(v, i32([0, 0, 2]))", "f32[3]", "-1 0 0.5"},
    {"DynamicStitch(i32([3, 0]), i32([1, 0, 2]), pair, v)", "f32[4]", "-1 2 0.5 2"},
    {"TensorStridedSliceUpdate(m, i32([0, 1]), i32([2, 3]), i32([1, 1]), pair)", "f32[2,3]",
     "1 2 0.5 4 2 0.5"},
    {"ComplexAbs(tf.RFFT(f32([1, 4, -2, 0]), i32([4])))", "f32[3]", "3 5 5"},
    {"MatrixBandPart(m, i32(0), i32(1))", "f32[2,3]", "1 -2 0 0 5 -6"},
    {"MatrixDiagV3(pair, i32(-1), i32(-1), i32(-1), f32(9))", "f32[3,3]", "9 9 9 2 9 9 9 0.5 9"},
    {"MatrixSetDiagV3(m, pair, i32(1))", "f32[2,3]", "1 2 3 4 5 0.5"},
    {"MatrixDiagPartV3(m, i32(1), f32(0))", "f32[2]", "-2 -6"},
    {"Conv2D(image, kernel, strides=[1, 2, 2, 1], padding=\"SAME\")", "f32[1,2,2,1]", "6 9 7 6"},
    {"Conv2D(pixels, tf.Reshape(mixer, i32([2, 1, 1, 2])), strides=[1, 1, 1, 1], "
     "padding=\"VALID\")",
     "f32[1,1,2,2]", "2 4 1 23"},
    {"DepthwiseConv2dNative(pixels, mixer, strides=[1, 1, 1, 1], padding=\"VALID\")",
     "f32[1,2,2,4]", "1 2 -2 6 3 6 -4 12 -1 -2 0 0 2 4 -5 15"},
    {"Conv2DBackpropInput(i32([1, 3, 3, 1]), kernel, image, strides=[1, 1, 1, 1], "
     "padding=\"SAME\")",
     "f32[1,3,3,1]", "1 4 8 7 20 3 -1 35 20"},
    {"Conv2DBackpropInput(i32([1, 3, 2, 1]), kernel, tf.Reshape(f32(2), i32([1, 1, 1, "
     "1])), strides=[1, 2, 2, 1], padding=\"VALID\")",
     "f32[1,3,2,1]", "2 4 -2 6 0 0"},
    {"AvgPool(image, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding=\"SAME\")", "f32[1,2,2,1]",
     "3.5 -0.5 3.5 6"},
    {"MaxPool(image, ksize=[1, 2, 1, 1], strides=[1, 1, 2, 1], padding=\"VALID\")", "f32[1,2,2,1]",
     "8 4 8 6"},
    {"ResizeBilinear(image, i32([2, 4]), half_pixel_centers=true)", "f32[1,2,4,1]",
     "2.75 2.4375 2.0625 1.75 7.25 3.1875 1.6875 3.25"},
    {"ResizeNearestNeighbor(image, i32([2, 5]), align_corners=true)", "f32[1,2,5,1]",
     "1 2 2 4 4 7 0 0 6 6"},
    {"Sum(tf.ResizeNearestNeighbor(image, i32([3, 123])), i32([0, 2, 3]))", "f32[3]",
     "284 259 534"},
    {"ResizeBicubic(image, i32([2, 4]), half_pixel_centers=true)", "f32[1,2,4,1]",
     "2.35532 2.30523 2.17253 2.04042 7.69577 2.89215 1.28359 3.87853"},
    {"ResizeArea(image, i32([2, 2]))", "f32[1,2,2,1]", "3 1.44444 5.22222 1.88889"},
    {"ScaleAndTranslate(image, i32([2, 2]), f32([0.5, 0.75]), f32([0, 0]))", "f32[1,2,2,1]",
     "4.42935 1.0538 5.98053 1.58976"},
    {"CombinedNonMaxSuppression(tf.Reshape(boxes, i32([1, 3, 1, 4])), "
     "tf.Reshape(v, i32([1, 3, 1])), i32(3), i32(3), f32(0.5), f32(-2))",
     "f32[1,3,4]", "0 0 1 1 1 1 1 1 0 0 0 0"},
    {"RGBToHSV(colours)", "f32[1,2,3]", "0.595238 0.777778 0.9 0.944444 0.75 1"},
    {"AdjustHue(colours, f32(-0.3))", "f32[1,2,3]", "0.36 0.9 0.2 0.25 0.35 1"},
    {"CropAndResize(image, box, i32([0]), i32([3, 2]), extrapolation_value=-1.0)", "f32[1,3,2,1]",
     "4.5 1 7.5 1 -1 -1"},
    {"NonMaxSuppressionV3(boxes, v, i32(3), f32(0.5), f32(0))", "i32[2]", "0 2"},
    {"LinSpace(f32(1), f32(2), i32(3))", "f32[3]", "1 1.5 2"},
};

static Session *lower_on_inputs(const char *op) {
    Text graph = {0};
    text_format(&graph,
                "%sx = Parameter() : f32[batch,height,8,1]\nn = Parameter() : i32[]\n"
                "sizes = Parameter() : i32[4]\nnode = tf.%s\ny = Result(node)",
                operands, op);
    Session *session = support_run(text_string(&graph), "tf-lower");
    text_free(&graph);
    return session;
}

static void lowerings_compute_what_tensorflow_does(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        Session *session = lower_on_inputs(examples[i].op);
        assert_output(session, examples[i].type, examples[i].values);
        session_free(session);
    }
}

/* The fusions look for some of these, and others avoid a fault of the runtime. */
static const char *const spellings[][2] = {
    {"Square(x)", "Multiply"},
    {"Rsqrt(x)", "Power"},
    {"FloorDiv(n, i32(2))", "FloorMod Subtract Divide"},
    {"FloorDiv(tf.Shape(x), i32(2))", "ShapeOf Divide"},
    {"ResizeNearestNeighbor(image, i32([6, 12]))", "Transpose Interpolate Transpose"},
    {"Relu6(x)", "Clamp"},
    {"ClipByValue(x, f32(2), f32(1))", "Minimum Maximum"},
    {"BiasAdd(x, f32([1]))", "Add"},
    {"Sum(x, i32([]))", "Identity"},
    {"LRN(x, bias=1.5)", "Transpose LRN Multiply Transpose"},
    {"StridedSlice(x, sizes, sizes, sizes, new_axis_mask=2, shrink_axis_mask=1)",
     "Unsqueeze StridedSlice"},
    {"Pack(x, x, axis=-1)", "Unsqueeze Unsqueeze Concat"},
    {"MaxPool(x, ksize=[1, 1, 2, 1], padding=\"VALID\", data_format=\"NCHW\")", "MaxPool"},
    {"Conv2D(x, kernel, padding=\"SAME\")", "Transpose Transpose Convolution Transpose"},
};

static void lowerings_add_no_needless_node(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Session *session = lower_on_inputs(spellings[i][0]);
        assert_ops(session, spellings[i][1]);
        session_free(session);
    }
}

static const char *const refusals[][2] = {
    {"Relu(x, slope=2)", "attribute 'slope'"},
    {"Conv2D(x, kernel, strides=[2, 1, 1, 1], padding=\"SAME\")", "on the batch or the channels"},
    {"Conv2D(x, kernel, strides=[1, 1], padding=\"SAME\")", "has 2 numbers"},
    {"Conv2D(x, kernel, strides=[1, 0, 1, 1], padding=\"SAME\")", "out of range"},
    {"Conv2D(x, kernel, padding=\"SAME\", data_format=\"NCHW_VECT_C\")", "NCHW_VECT_C"},
    {"Conv2D(x, kernel)", "padding is absent"},
    {"Conv2D(x)", "input 1 is missing"},
    {"ArgMax(x, n)", "must be constant"},
    {"ResizeBicubic(x, i32([4, 4]))", "fixed sizes"},
    {"MatrixDiagPartV3(x, i32([0, 1]), f32(0))", "one diagonal"},
    {"Cast(x, DstT=\"complex64\")", "no type complex64"},
    {"VariableV2()", "freeze the graph"},
    {"ReadVariableOp(x, after_write=\"count\")", "what count writes"},
};

static void what_cannot_be_lowered_stays_with_the_cause(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        Session *session = lower_on_inputs(refusals[i][0]);
        Error error;
        const Node *node = model_find_node(session->model, "node", &error);
        assert_ok(node, &error);
        assert_non_null(node->refusal);
        assert_contains(node->refusal, refusals[i][1]);
        session_free(session);
    }
}

static void every_row_copes_with_wrong_inputs(void **state) {
    static const char *const inputs[] = {"",
                                         "x",
                                         "n, sizes",
                                         "sizes, x, n",
                                         "x, x, x, x, x, x, x",
                                         "n, n, n, n, n",
                                         "m, pads, v, v"};
    (void)state;
    for (const Lowering *const *family = tf_frontend.families; *family; family++) {
        for (const Lowering *row = *family; row->op; row++) {
            for (size_t i = 0; i < COUNT_OF(inputs); i++) {
                Text op = {0};
                text_format(&op, "%s(%s)", row->op, inputs[i]);
                Session *session = lower_on_inputs(text_string(&op));
                FOR_EACH_NODE (node, session->model->graph)
                    if (node_has_trait(node, OP_OPAQUE) && !node->refusal)
                        fail_msg("%s is neither lowered nor refused", text_string(&op));
                session_free(session);
                text_free(&op);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowerings_compute_what_tensorflow_does),
        cmocka_unit_test(lowerings_add_no_needless_node),
        cmocka_unit_test(what_cannot_be_lowered_stays_with_the_cause),
        cmocka_unit_test(every_row_copes_with_wrong_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
