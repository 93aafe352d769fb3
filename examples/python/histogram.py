"""Counts bytes on the first OpenCL device, and checks the counts. Needs `pip install pyopencl`."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void histogram(global uint *counts, global const uchar *data) {
    atomic_inc(&counts[data[get_global_id(0)]]);
}
"""

device = cl.get_platforms()[0].get_devices()[0]
queue = cl.CommandQueue(cl.Context([device]))
data = np.random.default_rng(1).integers(0, 256, 1_000_000, np.uint8)

counts = cl.array.zeros(queue, 256, np.uint32)
program = cl.Program(queue.context, SOURCE).build()
program.histogram(queue, data.shape, None, counts.data, cl.array.to_device(queue, data).data)

assert (counts.get() == np.bincount(data)).all()
print(f"Counted {data.size} bytes correctly on {device.name}")
