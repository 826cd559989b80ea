"""Builds a C function for a chip at -Os, and runs it in simavr or QEMU. It needs no packages."""

import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ARM = ["arm-none-eabi-gcc", "-mthumb", "-nostartfiles", "--specs=nano.specs", "-T", str(HERE / "arm.ld")]
COMPILERS = {
    "avr": ["avr-gcc", "-mmcu=atmega328p", "-std=gnu11"],
    "cortex-m0": [*ARM, "-mcpu=cortex-m0"],
    "cortex-m4f": [*ARM, "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"],
}
BOARDS = {"cortex-m0": "microbit", "cortex-m4f": "mps2-an386"}


@dataclass
class Measured:
    """Flash and stack are beyond those of a function that copies one value."""

    flash: int
    cycles: int
    ram: int
    outputs: list[list[float]]


@dataclass(frozen=True)
class Signature:
    name: str
    is_float: bool
    inputs: int
    outputs: int = 1


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stdout + done.stderr


def count_instructions(trace: Path, function: str) -> int:
    """The longest stretch from entering the function until control is back in its caller."""
    longest = length = 0
    with trace.open() as lines:
        for symbol in (line.rsplit(maxsplit=1)[-1] for line in lines):
            length = length + 1 if symbol == function or (length and symbol != "probe") else 0
            longest = max(longest, length)
    return longest


def build_and_run(
    chip: str, source: str, signature: Signature, rows: Sequence[Sequence[float]], flags: Sequence[str]
) -> Measured:
    kind = "float" if signature.is_float else "int16_t"
    cases = ", ".join("{" + ", ".join(map(str, row)) + "}" for row in rows)
    # AVR's timer has 16 bits, so float code is timed in ticks of 8 cycles.
    macros = dict(FUNCTION=signature.name, VALUE=kind, ROWS=len(rows), TICK=8 if signature.is_float else 1)
    macros |= dict(INPUTS=signature.inputs, OUTPUTS=signature.outputs)
    with tempfile.TemporaryDirectory() as name:
        folder, compiler = Path(name), COMPILERS[chip]
        defines = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
        (folder / "cases.h").write_text(
            f"{defines}static const {kind} cases[][INPUTS] IN_FLASH = {{{cases}}};\n"
        )
        (folder / "code.c").write_text(source)
        small = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-fno-strict-aliasing"]
        run(
            folder,
            *compiler,
            *small,
            *flags,
            "-I.",
            str(HERE / "probe.c"),
            "code.c",
            "-lm",
            "-o",
            "probe.elf",
        )
        text, data = run(folder, compiler[0].replace("gcc", "size"), "probe.elf").splitlines()[1].split()[:2]
        if chip == "avr":
            printed = run(folder, "simavr", "-m", "atmega328p", "-f", "16000000", "probe.elf")
        else:
            board = ["-M", BOARDS[chip], "-nographic", "-monitor", "none", "-serial", "none", "-nic", "none"]
            trace = ["-singlestep", "-d", "exec,nochain", "-D", "trace"]
            printed = run(folder, "qemu-system-arm", *board, "-semihosting", *trace, "-kernel", "probe.elf")
        lines = [[int(word, 16) for word in line.split()] for line in re.findall(r"=([0-9a-f ]+)", printed)]
        if len(lines) != len(rows):
            raise RuntimeError(f"the {chip} program stopped early: {printed[-500:]}")
        # Reading the timer takes 2 cycles, and passing the arguments 4.
        cycles = (
            max(line[0] for line in lines) - 6
            if chip == "avr"
            else count_instructions(folder / "trace", signature.name)
        )
    layout = "<f" if signature.is_float else "<hxx"
    outputs = [[struct.unpack(layout, struct.pack("<I", word))[0] for word in line[2:]] for line in lines]
    return Measured(int(text) + int(data), cycles, max(line[1] for line in lines), outputs)


@cache
def empty(chip: str, signature: Signature, rows: int) -> Measured:
    kind = "float" if signature.is_float else "__INT16_TYPE__"
    source = f"void {signature.name}(const {kind} *in, {kind} *out) {{ out[0] = in[0]; }}\n"
    return build_and_run(chip, source, signature, [[1] * signature.inputs] * rows, [])


def measure(
    chip: str, source: str, signature: Signature, rows: Sequence[Sequence[float]], flags: Sequence[str] = ()
) -> Measured:
    """The time is the worst over the rows: cycles on AVR, and instructions on Arm."""
    full, base = build_and_run(chip, source, signature, rows, flags), empty(chip, signature, len(rows))
    return Measured(full.flash - base.flash, full.cycles, full.ram - base.ram, full.outputs)
