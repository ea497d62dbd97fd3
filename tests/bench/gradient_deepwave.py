"""Times a gradient over four shots of Marmousi, in alternation with Deepwave. Both keep every step, in float32.

It is apart from Devito's, since PyTorch brings an OpenMP runtime of its own.
"""

import math
import sys

import peer_deepwave
from gradients import Rival, compare

RIVALS = {"deepwave": Rival(lambda job, _: peer_deepwave.DeepwaveGradient(job), (2.0, math.inf), 0.01)}

if __name__ == "__main__":
    sys.exit(compare(__doc__, f"Deepwave {peer_deepwave.VERSION}", RIVALS))
