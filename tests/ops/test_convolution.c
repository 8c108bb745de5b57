/* The expected values are from PyTorch in f64, and from ONNX Runtime for DeformConv. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"Convolution(f32[1,2,5], f32[2,2,3])",
     "f32[1,2,3] -2.328125 -1.578125 2.765625 3.15625 -1.5625 -2.6875"},
    {"Convolution(f32[2,3,9,8], f32[4,3,3,2], strides=[2,1], dilations=[1,2], "
     "pads_begin=[1,0], pads_end=[2,1])",
     "f32[2,4,5,7] 8.742993 -156.8411 21.58314"},
    {"Convolution(f32[1,1,6], f32[1,1,3], strides=[2], auto_pad=\"same_upper\")",
     "f32[1,1,3] -1.125 1.171875 0.625"},
    {"Convolution(f32[1,1,6], f32[1,1,3], strides=[2], auto_pad=\"same_lower\")",
     "f32[1,1,3] 1.625 -0.875 -1.8125"},
    {"Convolution(f32[1,1,6], f32[1,1,3], pads_begin=[-1], pads_end=[0])",
     "f32[1,1,3] -0.875 1.171875 -1.8125"},
    {"Convolution(f16[1,2,4,5,4], f16[3,2,2,3,2], pads_begin=[1,1,0], pads_end=[1,1,0])",
     "f16[1,3,5,5,3] -13.38418 32.58796 -83.60655"},
    {"Convolution(f32[1,80,31,29], f32[17,80,3,3], pads_begin=[1,1], pads_end=[1,1])",
     "f32[1,17,31,29] -16.33972 -13.85082 17.28221"},
    {"Convolution(f32[2,700,25,20], f32[9,700,1,1])",
     "f32[2,9,25,20] 412.5052 -24.07063 -3328.873"},
    {"Convolution(f32[1,0,3], f32[1,0,2])", "f32[1,1,2] 0 0"},
    {"GroupConvolution(f32[2,4,5,5], f32[2,3,2,2,2])", "f32[2,6,4,4] 0.5482842 -11.46822 5.117365"},
    {"GroupConvolution(f32[2,10,190,180], f32[10,2,1,3,3], pads_begin=[1,1], pads_end=[1,1])",
     "f32[2,20,190,180] 3.347378 26.10902 170.4955"},
    {"GroupConvolution(f32[1,3,7,7], f32[3,1,1,3,3], strides=[2,2])",
     "f32[1,3,3,3] -19.25437 6.085275 -6.791567"},
    {"ConvolutionBackpropData(f32[1,3,40,30], f32[3,40,3,3], strides=[2,2], "
     "pads_begin=[1,1], pads_end=[1,1], output_padding=[1,0])",
     "f32[1,40,80,59] -19.9434 -438.1885 51.02309"},
    {"ConvolutionBackpropData(f32[1,1,3], f32[1,1,3], [6], strides=[2], "
     "auto_pad=\"same_upper\")",
     "f32[1,1,6] 0.375 -0.3125 -0.5 1.171875 0.0625 -0.15625"},
    {"GroupConvolutionBackpropData(f32[2,4,5], f32[2,2,3,2], dilations=[2])",
     "f32[2,6,7] -2.225105 0.3864686 -1.298852"},
    {"DeformableConvolution(f32[2,4,4,5], f32[2,16,3,4], f32[2,2,2,2], f32[2,8,3,4], "
     "group=2, deformable_group=2, bilinear_interpolation_pad=true)",
     "f32[2,2,3,4] 2.782412 -10.3177 3.024218"},
    {"Col2Im(f32[2,12,15], [5,6], [2,3], strides=[2,1], dilations=[1,2], pads_begin=[1,1], "
     "pads_end=[1,2])",
     "f32[2,2,5,6] 3.492988 11.69971 -7.049754"},
    {"ExtractImagePatches(f32[2,3,5,5], sizes=[2,2], strides=[2,2], rates=[2,2])",
     "f32[2,12,2,2] 2.664532 5.942632 0.896962"},
};

static const LayerCase types[] = {
    {"Convolution(f32[n,3,h,w], f32[8,3,3,3], pads_begin=[1,1], pads_end=[1,1])", "f32[n,8,h,w]"},
    {"Convolution(f32[n,3,h,224], f32[8,3,7,7], strides=[2,2], auto_pad=\"same_upper\")",
     "f32[n,8,?,112]"},
    {"Convolution(f32[...], f32[8,3,3])", "f32[?,8,?]"},
    {"GroupConvolution(f32[...], f32[...])", "f32[...]"},
    {"ConvolutionBackpropData(f32[n,3,h], f32[3,5,2], strides=[2])", "f32[n,5,2*h]"},
    {"ConvolutionBackpropData(f32[n,3,4], f32[3,5,2], i64[1])", "f32[n,5,?]"},
};

static const LayerCase refusals[] = {
    {"Convolution(f32[1,3,8], f32[4,2,3])", "the data has 3 channels, but the weights are for 2"},
    {"Convolution(f32[1,1,2], f32[1,1,3])", "reaches over 3 elements"},
    {"Convolution(f32[1,1,4], f32[1,1,1,1])", "must have rank 3"},
    {"Convolution(f32[1,1,4], f32[1,1,1], strides=[0])", "strides holds 0"},
    {"Convolution(f32[1,1,4], f32[1,1,1], dilations=[1,1])", "2 entries, for 1 spatial"},
    {"ConvolutionBackpropData(f32[1,1,2], f32[1,1,1], pads_begin=[3], pads_end=[0])",
     "pads are larger"},
    {"DeformableConvolution(f32[1,1,3,3], f32[1,4,2,2], f32[1,1,2,2])",
     "must have the shape [1,8,2,2]"},
    {"Col2Im(f32[4,5], [3,3], [2,2])", "must have the shape [4,4]"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
