"""Marine segmentation for MMSegmentation. Importing the package registers all of its parts."""

import sys
from pathlib import Path

# The command line registers on demand, so that `check` and `--help` do not wait for torch.
if Path(sys.argv[0] if sys.argv else "").stem != "mmseg-marine":
    from . import registration  # noqa: F401
