"""Page.Standard.delete: removes the page's file."""

import json
import os
from pathlib import Path

inputs = json.loads(Path(os.environ["TOSCA_INPUTS"]).read_bytes())
Path(inputs["file"]).unlink(missing_ok=True)
print("{}")
