/* The examples of the loop passes, as text graphs. */
#pragma once

/* Squares x three times. */
#define EXAMPLE_WHILE(back_edges)                                                                  \
    "x = Parameter() : f32[2]\n"                                                                   \
    "loop = tf.While(i32(0), x) : i32[], f32[2]\n"                                                 \
    "body {\n"                                                                                     \
    "    i = Parameter() : i32[]\n"                                                                \
    "    value = Parameter() : f32[2]\n"                                                           \
    "    next_i = Result(tf.AddV2(i, i32(1)))\n"                                                   \
    "    next_value = Result(tf.Square(value))\n"                                                  \
    "    input(0, i)\n"                                                                            \
    "    input(1, value)\n"                                                                        \
    "    output(0, next_i)\n"                                                                      \
    "    output(1, next_value)\n" back_edges "}\n"                                                 \
    "cond {\n"                                                                                     \
    "    i = Parameter() : i32[]\n"                                                                \
    "    value = Parameter() : f32[2]\n"                                                           \
    "    go_on = Result(tf.Less(i, i32(3)))\n"                                                     \
    "    input(0, i)\n"                                                                            \
    "    input(1, value)\n"                                                                        \
    "    output(0, go_on)\n"                                                                       \
    "}\n"                                                                                          \
    "y = Result(loop:1)\n"

#define EXAMPLE_BACK_EDGES                                                                         \
    "    back_edge(next_i, i)\n"                                                                   \
    "    back_edge(next_value, value)\n"

/* Multiplies each row of x by a gain. */
#define EXAMPLE_LOOP                                                                               \
    "x = Parameter() : f32[3,2]\n"                                                                 \
    "gain = Parameter() : f32[2]\n"                                                                \
    "unstacked = tf.TensorListFromTensor(x, i32([2]))\n"                                           \
    "empty = tf.TensorListReserve(i32([2]), i32(3), element_dtype=f32)\n"                          \
    "loop = tf.Loop(i64(3), boolean(true), i32(0), unstacked, empty, gain) "                       \
    ": i32[], ?[...], ?[...], f32[2]\n"                                                            \
    "body {\n"                                                                                     \
    "    i = Parameter() : i32[]\n"                                                                \
    "    rows = Parameter() : ?[...]\n"                                                            \
    "    list = Parameter() : ?[...]\n"                                                            \
    "    factor = Parameter() : f32[2]\n"                                                          \
    "    row = tf.Mul(tf.TensorListGetItem(rows, i, i32([2])), factor)\n"                          \
    "    next_i = Result(tf.AddV2(i, i32(1)))\n"                                                   \
    "    next_rows = Result(rows)\n"                                                               \
    "    next_list = Result(tf.TensorListSetItem(list, i, row))\n"                                 \
    "    next_factor = Result(factor)\n"                                                           \
    "    go_on = Result(boolean(true))\n"                                                          \
    "    input(2, i)\n"                                                                            \
    "    input(3, rows)\n"                                                                         \
    "    input(4, list)\n"                                                                         \
    "    input(5, factor)\n"                                                                       \
    "    output(0, next_i)\n"                                                                      \
    "    output(1, next_rows)\n"                                                                   \
    "    output(2, next_list)\n"                                                                   \
    "    output(3, next_factor)\n"                                                                 \
    "    back_edge(next_i, i)\n"                                                                   \
    "    back_edge(next_rows, rows)\n"                                                             \
    "    back_edge(next_list, list)\n"                                                             \
    "    back_edge(next_factor, factor)\n"                                                         \
    "    condition(go_on)\n"                                                                       \
    "}\n"                                                                                          \
    "y = Result(tf.TensorListStack(loop:2, i32([2])))\n"
