"""CLBlast's own tests against a reference BLAS, in each precision, for routines of each level."""

import re
from functools import partial

from harness import get_debian_version, main, run

# The test of amax is missing: in half precision it cannot represent the index, on any driver.
ROUTINES = "axpy dot dotc nrm2 asum scal gemv ger symv trsv gemm symm syrk herk trsm".split()


def check(routine: str) -> str:
    output = run(f"clblast_test_x{routine}", "-q")
    passed, skipped, failed = (
        sum(map(int, re.findall(rf"(\d+) test\(s\) {word}", re.sub(r"\x1b\[[\d;]*m", "", output))))
        for word in ("passed", "skipped", "failed")
    )
    assert passed > 0 and failed == 0, output[-3000:]
    return f"{passed} passed, {skipped} skipped"


main(f"CLBlast {get_debian_version('clblast-tests')}", {f"x{r}": partial(check, r) for r in ROUTINES})
