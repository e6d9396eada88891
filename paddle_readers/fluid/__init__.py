"""The names of `paddle.fluid`, with the behaviour of Paddle 1.8.5, on today's Paddle.

>>> import numpy as np
>>> from paddle_readers import fluid
>>> from paddle_readers.fluid.dygraph.nn import Linear
>>> with fluid.dygraph.guard():
...     scores = Linear(4, 3, act="softmax")(fluid.dygraph.to_variable(np.ones((2, 4), "float32")))
...     print(fluid.layers.reduce_sum(scores).numpy().round())
[2.]
"""

import sys

from paddle_readers.fluid._paths import OldPaths, populate

populate(sys.modules[__name__])
sys.meta_path.append(OldPaths())
