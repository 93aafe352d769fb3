"""ffmpeg's OpenCL filters give what they give on PoCL, within rounding."""

from functools import partial
from pathlib import Path

from harness import get_debian_version, main, run

KERNEL = """
kernel void swirl(write_only image2d_t out, unsigned int frame, read_only image2d_t in) {
    const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1.0f - read_imagef(in, sampler, at + (int2)(at.y % 7, frame)));
}
"""
# A filter's pixel format, and the graph from the uploaded pictures [a] and [b] and maps [x] and [y].
# tonemap is missing because it needs two-channel images, which PoCL lacks.
FILTERS = {
    "avgblur": ("yuv420p", "[a]avgblur_opencl=3"),
    "boxblur": ("yuv420p", "[a]boxblur_opencl=2:1"),
    "colorkey": ("rgba", "[a]colorkey_opencl=red:0.4:0.2"),
    "convolution": ("yuv420p", "[a]convolution_opencl=0 -1 0 -1 5 -1 0 -1 0"),
    "deshake": ("yuv420p", "[a]deshake_opencl"),
    "dilation": ("yuv420p", "[a]dilation_opencl"),
    "erosion": ("yuv420p", "[a]erosion_opencl"),
    "nlmeans": ("yuv420p", "[a]nlmeans_opencl=s=8:r=5:p=3"),
    "overlay": ("yuv420p", "[a][b]overlay_opencl=x=40:y=24"),
    "pad": ("yuv420p", "[a]pad_opencl=w=200:h=160:x=8:y=12:color=blue"),
    "prewitt": ("yuv420p", "[a]prewitt_opencl"),
    "program": ("rgba", "[a]program_opencl=swirl.cl:swirl"),
    "remap": ("rgba", "[a][x][y]remap_opencl"),
    "roberts": ("yuv420p", "[a]roberts_opencl"),
    "sobel": ("yuv420p", "[a]sobel_opencl"),
    "transpose": ("yuv420p", "[a]transpose_opencl=clock"),
    "unsharp": ("yuv420p", "[a]unsharp_opencl=lx=5:ly=5:la=1.5"),
    "xfade": ("rgba", "[a][b]xfade_opencl=transition=wipeleft:duration=0.2:offset=0"),
}


def render(pixels: str, graph: str, **variables: str) -> bytes:
    shape = "size=160x128:duration=0.24"
    sources = {
        "[a]": f"testsrc2={shape},format={pixels}",
        "[b]": f"smptebars={shape},format={pixels}",
        "[x]": f"nullsrc={shape},format=gray16,geq=2+(X+Y)/2",
        "[y]": f"nullsrc={shape},format=gray16,geq=120-Y*0.9",
    }
    uploads = "".join(f"{source},hwupload{label};" for label, source in sources.items() if label in graph)
    device = ["-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o"]
    graph = f"{uploads}{graph},hwdownload,format={pixels}"
    run("ffmpeg", "-y", "-v", "error", *device, "-filter_complex", graph, "-f", "rawvideo", "out.raw", **variables)
    return Path("out.raw").read_bytes()


def check(pixels: str, graph: str) -> str:
    found = render(pixels, graph)
    expected = render(pixels, graph, OCL_ICD_VENDORS="/etc/OpenCL/vendors/pocl.icd")
    assert len(found) == len(expected) > 0, f"{len(found)} values, and {len(expected)} on PoCL"
    worst = max(abs(a - b) for a, b in zip(found, expected))
    assert worst <= 1, f"values differ by up to {worst}"
    return f"largest difference {worst}"


Path("swirl.cl").write_text(KERNEL)
main(f"ffmpeg {get_debian_version('ffmpeg')}", {name: partial(check, *FILTERS[name]) for name in FILTERS})
