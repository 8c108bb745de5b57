#include "tests/support/scratch.h"

#define OUTPUT(id, dims) "<output><port id='" id "' precision='FP32'>" dims "</port></output>"
#define EDGE(from, from_port, to, to_port)                                                         \
    "<edge from-layer='" from "' from-port='" from_port "' to-layer='" to "' to-port='" to_port    \
    "'/>"
#define ONE_INPUT "<input><port id='0'/></input>"
#define TWO_INPUTS "<input><port id='0'/><port id='1'/></input>"

/* x, then `layers`, and a Result of port 7 of layer 1, which reads x. */
static void write_net(Scratch *scratch, int version, const char *layers, const char *edges) {
    scratch_write(
        scratch, "a.xml",
        arena_format(
            &scratch->arena,
            "<?xml version='1.0'?>\n<net name='../net' version='%d'><layers>\n"
            "<layer id='0' name='x' type='Parameter' version='opset1'>"
            "<data shape='1..8,2,4,4' element_type='f32'/>" OUTPUT(
                "0",
                "") "</layer>\n%s\n"
                    "<layer id='9' name='sink' type='Result' version='opset1'>" ONE_INPUT "</layer>"
                    "</layers><edges>" EDGE("0", "0", "1", "0") EDGE(
                        "1", "7", "9",
                        "0") "%s</edges>"
                             "<rt_info><model_info><labels value='cat dog'/></model_info></rt_info></net>",
            version, layers, edges));
}

static const char *print_net(Scratch *scratch) {
    return scratch_print(scratch, scratch_open(scratch, "a.xml"));
}

static const char *write_back(Scratch *scratch) {
    scratch_export(scratch, scratch_open(scratch, "a.xml"), "b.xml", (WriteOptions){0});
    return scratch_read(scratch, "b.xml");
}

static void older_versions_become_our_ops(void **state) {
    static const char *const cases[][2] = {
        {"type='MaxPool' version='opset1'><data strides='2,2' kernel='2, 2' pads_begin='0,0' "
         "pads_end='0,0' rounding_type='FLOOR'/>",
         "n = MaxPool(x, "},
        {"type='Softmax' version='opset1'><data axis='2'/>",
         "n = SoftMax(x, axis=2) : f32[?,2,4,4]"},
        {"type='ShapeOf' version='opset1'>", "n = ShapeOf(x) : i64[4]"},
        {"type='Gelu' version='opset2'>", "n = Gelu(x"},
        {"type='ShapeOf' version='opset99'>", "n = ir.ShapeOf(x) : f32[...] version 99"},
        {"type='ReLU' version='opset1'><data novelty='1'/>", "n = ir.ReLU(x, novelty=\"1\")"},
    };
    Scratch *scratch = *state;
    scratch_write(scratch, "a.bin", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_net(scratch, 10,
                  arena_format(&scratch->arena,
                               "<layer id='1' name='n' %s" ONE_INPUT OUTPUT("7", "") "</layer>",
                               cases[i][0]),
                  "");
        assert_contains(print_net(scratch), cases[i][1]);
        assert_contains(print_net(scratch), "\nn = Result(n");
    }
}

static void unknown_layers_are_written_back(void **state) {
    scratch_write(*state, "a.bin", "..nf4!");
    write_net(
        *state, 11,
        "<layer id='1' name='n' type='Odd' version='extension'><data mode='a &amp; b'/>"
        "<rt_info><attribute name='fused_names' version='0' value='p,q'/></rt_info>" TWO_INPUTS
        "<output><port id='7' precision='I32' names='out,also'><dim>-1</dim><dim>5</dim></port></output></layer>"
        "<layer id='2' name='c' type='Const' version='opset1'>"
        "<data element_type='nf4' shape='8' offset='2' size='4'/>" OUTPUT(
            "0", "<dim>8</dim>") "</layer>",
        EDGE("2", "0", "1", "1"));
    const char *xml = write_back(*state);
    assert_contains(xml, "<net name=\"../net\"");
    assert_contains(xml, "type=\"Odd\" version=\"extension\">");
    assert_contains(xml, "<data mode=\"a &amp; b\"/>");
    assert_contains(xml, "<attribute name=\"fused_names\" version=\"0\" value=\"p,q\"/>");
    assert_contains(xml, "precision=\"I32\" names=\"out,also\"><dim>-1</dim><dim>5</dim>");
    assert_contains(xml, "output_names=\"out,also\"");
    assert_contains(xml, "element_type=\"nf4\" shape=\"8\" offset=\"0\" size=\"4\"");
    assert_contains(xml, "<labels value=\"cat dog\"></labels></model_info></rt_info>");
    assert_string_equal(scratch_open(*state, "a.xml")->name, "a");
    assert_contains(print_net(*state), "out = Result(n)");
    const Model *written = scratch_open(*state, "b.xml");
    assert_memory_equal(LIST_LAST(&written->files)->bytes, "nf4!", 4);
}

static const char reshape_layers[] =
    "<layer id='1' name='n' type='Reshape' version='opset1'><data special_zero='false'/>" TWO_INPUTS
        OUTPUT(
            "7",
            "<dim>-1</dim><dim>32</dim>") "</layer>"
                                          "<layer id='2' name='c' type='Const' version='opset1'>"
                                          "<data element_type='i64' shape='2' offset='0' size='16'/>" OUTPUT(
                                              "0", "<dim>2</dim>") "</layer>";

static void it_opens_without_weights(void **state) {
    write_net(*state, 11, reshape_layers, EDGE("2", "0", "1", "1"));
    Model *model = scratch_open(*state, "a.xml");
    assert_contains(scratch_print(*state, model),
                    "Reshape(x, c, special_zero=\"false\") : f32[?,32]");
    assert_contains(model->notes.items[0], "a.bin is missing");
    Error error;
    assert_false(formats_write(model, scratch_path(*state, "b.xml"), NULL, &error));
    assert_contains(error.message, "absent");
}

static void the_wrong_weights_are_refused(void **state) {
    write_net(*state, 11, reshape_layers, EDGE("2", "0", "1", "1"));
    scratch_write(*state, "a.bin", "too short");
    assert_contains(scratch_refusal(*state, "a.xml"), "layer c: its bytes lie past the end of");
    scratch_write(*state, "a.bin", "version https://git-lfs.github.com/spec/v1\n");
    assert_contains(scratch_refusal(*state, "a.xml"), "a.bin: this is a Git LFS pointer");
}

static void an_impossible_layer_opens_and_is_not_exported(void **state) {
    scratch_write(*state, "a.bin", "");
    write_net(
        *state, 11,
        "<layer id='1' name='n' type='SoftMax' version='opset8'><data axis='9'/>" ONE_INPUT OUTPUT(
            "7", "") "</layer>",
        "");
    Error error;
    assert_false(
        formats_write(scratch_open(*state, "a.xml"), scratch_path(*state, "b.xml"), NULL, &error));
    assert_contains(error.message, "node n: axis 9");
}

static void broken_graphs_are_refused(void **state) {
#define ADD "<layer id='1' name='n' type='Add' version='opset1'>" TWO_INPUTS OUTPUT("7", "")
    static const char *const cases[][3] = {
        {ADD "</layer>", "", "layer n: no edge leads to input 1"},
        {ADD "</layer>", EDGE("1", "7", "1", "1"), "cycle"},
        {ADD "</layer>", EDGE("5", "0", "1", "1"), "layer id 5"},
        {ADD "</layer>", EDGE("0", "3", "1", "1"), "a port that is not there"},
        {ADD "</layer>", EDGE("0", "0", "1", "0"), "two edges"},
        {ADD "</layer>" ADD "</layer>", "", "two layers have the id 1"},
        {ADD
         "<port_map><input external_port_id='0' internal_layer_id='4'/></port_map><body/></layer>",
         EDGE("0", "0", "1", "1"), "names no layer of its body"},
        {ADD, "", "line 5: the XML is malformed"},
        {"<layer id='one'/>", "", "line 4: the attribute 'id'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_net(*state, 11, cases[i][0], cases[i][1]);
        assert_contains(scratch_refusal(*state, "a.xml"), cases[i][2]);
    }
}

static void other_xml_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"<net version='7'/>", "this is IR version 7"},
        {"<net version='11'/>", "it has no layers"},
        {"<annotation/>", "not OpenVINO IR"},
        {"plain words", "malformed"},
        {"<!DOCTYPE net [<!ENTITY e SYSTEM 'a.bin'>]><net version='11'>&e;</net>", "DOCTYPE"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write(*state, "a.xml", cases[i][0]);
        assert_contains(scratch_refusal(*state, "a.xml"), cases[i][1]);
    }
}

static void limits_hold(void **state) {
    static const char *const cases[][3] = {
        {"<net version='11'>", "<layers><layer id='%d' type='Loop'><body>", "nested more than 16"},
        {"<net version='11'>", "<a%d>", "nested more than"},
        {"<net version='11'><a", " a%d=''", "attributes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text xml = {0};
        text_append(&xml, cases[i][0]);
        for (int n = 0; n < 10000; n++)
            text_format(&xml, cases[i][1], n);
        scratch_write(*state, "a.xml", text_string(&xml));
        text_free(&xml);
        assert_contains(scratch_refusal(*state, "a.xml"), cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(older_versions_become_our_ops),
        scratch_test(unknown_layers_are_written_back),
        scratch_test(it_opens_without_weights),
        scratch_test(the_wrong_weights_are_refused),
        scratch_test(an_impossible_layer_opens_and_is_not_exported),
        scratch_test(broken_graphs_are_refused),
        scratch_test(other_xml_is_refused),
        scratch_test(limits_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
