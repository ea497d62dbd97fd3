"""Times a gradient over four shots of Marmousi, in alternation with Devito and with a tenth of the memory.

Otherwise each side keeps every forward step, in float32.
"""

import math
import sys

import peer_devito
from gradients import OurGradient, Rival, compare

RIVALS = {
    # Devito's sponge reflects much more than a matched layer, and the points lie beside it.
    "devito": Rival(lambda job, _: peer_devito.DevitoGradient(job), (1.5, math.inf), 0.3),
    "tenth": Rival(lambda job, ours: OurGradient(job, memory=ours.survey.replay.memory // 10), (0, 1.7), 0),
}

if __name__ == "__main__":
    sys.exit(compare(__doc__, f"Devito {peer_devito.VERSION}", RIVALS))
