"""Saves nets as N.onnx, and prints onnxruntime's answers for (i - 10) / 4, i / 8 and 100 + i."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from skl2onnx import to_onnx
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

warnings.simplefilter("ignore")
x = np.array([[(i - 10) / 4, i / 8, 100 + i] for i in range(20)], "f4")
y = np.sin(x[:, 2])
random = np.random.default_rng(0)


def graph(body, **shapes):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 20]> g (float[N, 3] x) => (float[N, M] y) {{ {body} }}'
    )
    for name, shape in shapes.items():
        values = (
            np.array(shape, "f4")
            if isinstance(shape, list | float)
            else random.uniform(-1, 1, shape).astype("f4")
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model


def fitted(scaler, net, target):
    net.set_params(hidden_layer_sizes=(5, 4), solver="lbfgs", max_iter=50, random_state=0)
    return to_onnx(make_pipeline(scaler, net).fit(x, target), x[:1])


models = [
    fitted(StandardScaler(), MLPRegressor(), y),
    fitted(MinMaxScaler(), MLPRegressor(activation="logistic"), np.c_[y, y * y]),
    fitted(StandardScaler(), MLPClassifier(activation="tanh"), np.where(y > 0, "up", "down")),
    fitted(StandardScaler(), MLPClassifier(), 10 * np.digitize(y, [-0.5, 0.5])),
    # As PyTorch writes them: a skip connection, a shape worked out at run time, and softsign spelled out.
    graph(
        """s = Shape(x) r = Reshape(x, s) c = Sub(r, mean)
        a = Gemm<transB = 1, alpha = 0.5, beta = 2.0>(c, w, b) h = Tanh(a)
        t = Transpose(v) m = MatMul(h, t) p = PRelu(m, leak) k = Add(h, p)
        n = Abs(k) d = Add(n, one) y = Div(k, d)""",
        mean=[0.0, 1.0, 110.0],
        w=(4, 3),
        b=(4,),
        v=(4, 4),
        leak=(4,),
        one=1.0,
    ),
    # As Keras does.
    graph(
        """n = BatchNormalization(x, gain, b, mean, variance) m = MatMul(n, w)
        l = LeakyRelu<alpha = 0.3>(m) g = Sigmoid(l) s = Mul(l, g) c = Clip(s, low, high)
        h = HardSigmoid(m) j = Concat<axis = 1>(c, h) o = MatMul(j, v) y = Mul(o, high)""",
        gain=(3,),
        b=(3,),
        mean=[0.0, 1.0, 110.0],
        variance=[2.0, 1.0, 30.0],
        w=(3, 40),
        v=(80, 2),
        low=0.0,
        high=0.6,
    ),
    graph("m = MatMul(x, w) e = Elu(m) y = MatMul(e, w)", w=(3, 3)),
]
for number, model in enumerate(models):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    print(*session.run(None, {session.get_inputs()[0].name: x})[0].ravel())
    Path(f"{number}.data").unlink(missing_ok=True)
    onnx.save(
        model, f"{number}.onnx", save_as_external_data=True, location=f"{number}.data", size_threshold=300
    )
