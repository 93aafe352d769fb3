//! The built-in functions of OpenCL C, as one unit.
//!
//! The functions that are not `static` are the declarations that programs see. Every function is
//! overloadable, and an unqualified pointer takes any address space. A file may use what the
//! files above it define.

#include "intrinsics.h"

#include "builtins/work_item.cl"
#include "builtins/synchronization.cl"
#include "builtins/integer.cl"
#include "builtins/bits.cl"
#include "builtins/relational.cl"
#include "builtins/math/math.cl"
#include "builtins/rounding.cl"
#include "builtins/convert.cl"
#include "builtins/common.cl"
#include "builtins/geometric.cl"
#include "builtins/load_store.cl"
#include "builtins/shuffle.cl"
#include "builtins/async_copy.cl"
#include "builtins/atomic.cl"
#include "builtins/float_atomic.cl"
#include "builtins/sub_group.cl"
#include "builtins/ballot.cl"
#include "builtins/work_group.cl"
#include "builtins/reduce_scan.cl"
#include "builtins/image/image.cl"
#include "builtins/check.cl"
#include "builtins/clang.cl"
#include "builtins/gnu_atomic.cl"
#include "builtins/amd_media_ops.cl"
#include "builtins/intel_sub_group.cl"
#include "builtins/ptx/ptx.cl"
