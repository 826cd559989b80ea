"""The jobs of jobs.toml, and fits of them that are built and run on a simulated chip."""

import ast
import math
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from chips import Measured, Signature, measure
from product import HERE, Array, Run, leastnet

FUNCTIONS: dict[str, object] = dict(ln=np.log, log10=np.log10, exp=np.exp, sqrt=np.sqrt, sin=np.sin)
FUNCTIONS |= dict(cos=np.cos, atan=np.arctan)
FUNCTIONS |= dict(
    erf=np.vectorize(math.erf), tanh=np.tanh, max=np.maximum, min=np.minimum, abs=np.abs, pi=np.pi
)
C_NAMES = dict(ln="logf", max="fmaxf", min="fminf", abs="fabsf")


@dataclass
class Job:
    name: str
    formula: str
    ranges: dict[str, list[float]]
    budget: float
    integer: list[str] = field(default_factory=list)

    def source(self) -> list[str]:
        words = ["--formula", self.formula]
        for name, (low, high) in self.ranges.items():
            words += ["--range", f"{name}={low}..{high}", *(["--integer", name] * (name in self.integer))]
        return words

    def points(self, count: int, seed: int = 0) -> Array:
        """About a sixth of the values lie on an end of their range."""
        low, high = np.array(list(self.ranges.values()), float).T
        shares = np.random.default_rng(seed).uniform(-0.1, 1.1, (count, len(low))).clip(0, 1)
        points = low + shares * (high - low)
        return np.asarray(np.where([name in self.integer for name in self.ranges], points.round(), points))

    def statements(self) -> list[ast.Assign]:
        return [
            line for line in ast.parse(self.formula.replace("^", "**")).body if isinstance(line, ast.Assign)
        ]

    def values(self, points: Array) -> Array:
        names: dict[str, Any] = dict(zip(self.ranges, points.T, strict=True))
        exec(self.formula.replace("^", "**"), dict(FUNCTIONS), names)
        return np.asarray(names["y"])

    def as_c(self) -> str:
        lines = [f"const float {name} = in[{at}];" for at, name in enumerate(self.ranges)]
        lines += [
            f"const float {ast.unparse(line.targets[0])} = {c_text(line.value)};"
            for line in self.statements()
        ]
        return (
            "#include <math.h>\nvoid f(const float *in, float *out) {\n"
            + "\n".join(lines)
            + "\n*out = y;\n}\n"
        )


def c_text(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=int() | float() as value):
            return f"{float(value)}f"
        case ast.Name(id=name):
            return f"{math.pi}f" if name == "pi" else name
        case ast.UnaryOp(operand=operand):
            return f"(-{c_text(operand)})"
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return f"{C_NAMES.get(name, name + 'f')}({', '.join(map(c_text, arguments))})"
        case ast.BinOp(left=base, op=ast.Pow(), right=ast.Constant(value=int() as power)) if power in (2, 3):
            return "(" + " * ".join([c_text(base)] * power) + ")"
        case ast.BinOp(left=base, op=ast.Pow(), right=power_node):
            return f"powf({c_text(base)}, {c_text(power_node)})"
        case ast.BinOp(left=left, op=operator, right=right):
            sign = {"Add": "+", "Sub": "-", "Mult": "*", "Div": "/"}[type(operator).__name__]
            return f"({c_text(left)} {sign} {c_text(right)})"
    raise ValueError(ast.dump(node))


JOBS = [Job(name, **job) for name, job in tomllib.loads((HERE / "jobs.toml").read_text()).items()]


def fit_and_measure(job: Job, chips: list[str], *options: object) -> tuple[Run, Any, list[Measured]]:
    """Fits for the first chip. Returns that run, what `inspect` says, and what each chip did."""
    with tempfile.TemporaryDirectory() as name:
        code, model = Path(name, "f.c"), Path(name, "f.json")
        run = leastnet(
            "fit", *job.source(), "--chip", chips[0], "--seed", 0, "-o", code, "-o", model, *options
        )
        rows, ports = job.points(24), run.result["fixed"]
        if ports:
            offsets, steps = np.array([[port["offset"], port["step"]] for port in ports["inputs"]]).T
            rows = ((rows - offsets) / steps).round().clip(-32768, 32767).astype(int)
        signature = Signature("f_fixed" if ports else "f", not ports, len(job.ranges))
        costs = [measure(chip, f'#include "{code}"\n', signature, rows.tolist()) for chip in chips]
        return run, leastnet("inspect", model).result, costs
