// What OpenCL C spells differently from C.
#define LOCAL_VARIABLE local
#define VECTOR(T, ...) ((T)(__VA_ARGS__))
#define COMPONENT(v, name, index) (v).name
#define SWIZZLE(v, name, ...) (v).name
