graphstep 1
# No built-in pass fuses this. softsign.rules does.

x    = Parameter() : f32[batch,16]
abs  = Abs(x)
add  = Add(abs, 1)
soft = Divide(x, add)
y    = Result(soft)
