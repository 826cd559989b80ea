"""Builds a Verilog module for an iCE40 UP5K with yosys and nextpnr. As a program, it prints JSON."""

import json
import re
import subprocess
import sys
from pathlib import Path

PLACE = "nextpnr-ice40 --up5k --package sg48 --pcf-allow-unconstrained --timing-allow-fail --freq 30".split()


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stderr


def synthesise(name: str) -> dict[str, float]:
    """What NAME.v takes by itself. It also leaves the netlist in NAME_gates.v."""
    run(
        "yosys",
        "-q",
        "-p",
        f"synth_ice40 -dsp -top {name} -json {name}_gates.json; write_verilog {name}_gates.v",
        f"{name}.v",
    )
    kinds = [
        cell["type"]
        for cell in json.loads(Path(f"{name}_gates.json").read_text())["modules"][name]["cells"].values()
    ]
    cells = re.findall(r"ICESTORM_LC: +(\d+)", run(*PLACE, "--pack-only", "--json", f"{name}_gates.json"))
    return {
        "cells": int(cells[0]),
        "luts": kinds.count("SB_LUT4"),
        "dsps": kinds.count("SB_MAC16"),
        "rams": kinds.count("SB_RAM40_4K"),
    }


def megahertz(name: str) -> float:
    """After place and route. The package has few pins, so shift registers feed and drain the ports."""
    ports = json.loads(Path(f"{name}_gates.json").read_text())["modules"][name]["ports"]
    widths, links = {"input": 0, "output": 0}, [".clk(clk)"]
    for port, found in ports.items():
        if port != "clk":
            links.append(
                f".{port}({found['direction']}s[{widths[found['direction']]} +: {len(found['bits'])}])"
            )
            widths[found["direction"]] += len(found["bits"])
    Path(f"{name}_top.v").write_text(f"""module top (input clk, input given, output taken);
        reg [{widths["input"] - 1}:0] inputs;
        wire [{widths["output"] - 1}:0] outputs;
        reg [{widths["output"]}:0] drain;
        always @(posedge clk) begin inputs <= {{inputs, given}}; drain <= {{drain ^ outputs, 1'b0}}; end
        assign taken = drain[{widths["output"]}];
        {name} dut ({", ".join(links)});
    endmodule""")
    run("yosys", "-q", "-p", f"synth_ice40 -dsp -top top -json {name}_top.json", f"{name}.v", f"{name}_top.v")
    return float(
        re.findall(
            r"Max frequency for clock +'clk.*?: ([\d.]+) MHz", run(*PLACE, "--json", f"{name}_top.json")
        )[-1]
    )


if __name__ == "__main__":
    figures = synthesise(sys.argv[1])
    print(json.dumps(figures | ({"megahertz": megahertz(sys.argv[1])} if "--route" in sys.argv else {})))
