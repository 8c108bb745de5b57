graphstep 1
# A small image embedder, spelled the way exporters spell one. `make demo` opens it.
# Press n for the next rewrite, ] for the next pass, and w to see why one GELU stays unfused.

image = Parameter() : f32[batch,3,32,32]

# The padding and the batch normalisation fold into the convolution; x * sigmoid(x) is a Swish.
stem/pads    = Const([0, 0, 1, 1, 0, 0, 1, 1]) : i64[8]
stem/kernel  = Const(random=1) : f32[16,3,3,3]
stem/gamma   = Const(random=2) : f32[16]
stem/beta    = Const(random=3) : f32[16]
stem/mean    = Const(random=4) : f32[16]
stem/var     = Const(0.8) : f32[16]
stem/pad     = onnx.Pad(image, stem/pads) version 17
stem/conv    = onnx.Conv(stem/pad, stem/kernel, strides=[2, 2])
stem/norm    = onnx.BatchNormalization(stem/conv, stem/gamma, stem/beta, stem/mean, stem/var)
stem/sigmoid = onnx.Sigmoid(stem/norm)
stem/act     = onnx.Mul(stem/norm, stem/sigmoid)

# Two means in a row are one.
pool/cols = ReduceMean(stem/act, [3])
pool/rows = ReduceMean(pool/cols, [2])

# A GELU, written out. Its square root of two is known before the model runs, so it folds.
fc1/weights = Const(random=5) : f32[16,32]
fc1/dense   = onnx.MatMul(pool/rows, fc1/weights)
fc1/root    = onnx.Sqrt(f32(2))
fc1/div     = onnx.Div(fc1/dense, fc1/root)
fc1/erf     = onnx.Erf(fc1/div)
fc1/add     = onnx.Add(fc1/erf, f32(1))
fc1/mul     = onnx.Mul(fc1/dense, fc1/add)
fc1/act     = onnx.Mul(fc1/mul, f32(0.5))

# The same again, but someone typed 1.14 for 1.41.
fc2/weights = Const(random=6) : f32[32,8]
fc2/dense   = onnx.MatMul(fc1/act, fc2/weights)
fc2/div     = onnx.Div(fc2/dense, f32(1.14421))
fc2/erf     = onnx.Erf(fc2/div)
fc2/add     = onnx.Add(fc2/erf, f32(1))
fc2/mul     = onnx.Mul(fc2/dense, fc2/add)
fc2/act     = onnx.Mul(fc2/mul, f32(0.5))
dropout     = onnx.Identity(fc2/act)

# Five nodes that scale each row to unit length.
l2/square = Multiply(dropout, dropout)
l2/sum    = ReduceSum(l2/square, [1], keep_dims=true)
l2/max    = Maximum(l2/sum, 1e-9)
l2/rsqrt  = Power(l2/max, -0.5)
l2/scale  = Multiply(dropout, l2/rsqrt)

embedding = Result(l2/scale)
