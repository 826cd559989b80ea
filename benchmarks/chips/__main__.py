"""Usage: python3 -m chips CHIP FILE.c FUNCTION OUTPUTS ROWS. ROWS is JSON, and so is what is printed."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import Signature, measure

chip, file, function, outputs, text = sys.argv[1:]
rows = json.loads(text)
signature = Signature(function, not function.endswith("_fixed"), len(rows[0]), int(outputs))
print(json.dumps(asdict(measure(chip, f'#include "{Path(file).resolve()}"\n', signature, rows))))
