// The start of every program. The registry defines MAX_THREADS, the HAS_ capabilities and the
// kernel's parameters before it.

// Conditions on defines are written as plain C, which the compiler folds.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

#if HAS_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
// Makes a context with doubles masked refuse them, as a device without them would.
#define double this_device_has_no_doubles
#endif

// KERNEL declares a kernel with its launch bounds.
#define GROUP_SIZE __attribute__((reqd_work_group_size(MAX_THREADS, 1, 1)))
#if defined(NVIDIA_REGISTERS)
// NVIDIA's assembler ignores the register option for a kernel that states its group size.
#define KERNEL kernel
#elif defined(AMD_WAVES_PER_SIMD)
#define KERNEL kernel GROUP_SIZE __attribute__((amdgpu_waves_per_eu(AMD_WAVES_PER_SIMD)))
#elif defined(INTEL_SUB_GROUP_SIZE)
#define KERNEL kernel GROUP_SIZE __attribute__((intel_reqd_sub_group_size(INTEL_SUB_GROUP_SIZE)))
#else
#define KERNEL kernel GROUP_SIZE
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define LOOP _Pragma("unroll 1")

// For a long function on a rare path. Inlined, it would take long to compile, and keep Intel's
// compiler from unrolling the loop around it. On AMD, a call would need a stack in memory.
#ifdef __AMDGCN__
#define RARE INLINE
#else
#define RARE static __attribute__((noinline))
#endif

// Has a variable computed by this point. AMD's compiler would load all the terms of a long sum
// first, and run out of registers.
#ifdef __AMDGCN__
#define COMPUTE_NOW(variable) __asm__ volatile("" : "+v"(variable))
#else
#define COMPUTE_NOW(variable)
#endif

// Keeps later loads from starting before this point, by a branch that is never taken. In a kernel
// with barriers, Intel's scheduler would start too many, and run out of registers.
#ifdef INTEL_SUB_GROUP_SIZE
#define LOAD_NO_EARLIER() (get_global_offset(0) ? mem_fence(CLK_GLOBAL_MEM_FENCE) : (void)0)
#else
#define LOAD_NO_EARLIER()
#endif

#if MAX_THREADS == 1
// One thread has nothing to wait for. PoCL 5 crashes on some barriers that the optimiser has moved.
#undef barrier
#define barrier(fences) ((void)0)
#endif

#if defined(POCL_DEVICE_ADDRESS_BITS) && MAX_THREADS > 1
// PoCL mixes up a group's threads once the optimiser has merged their tests across barriers.
typedef volatile uint GroupIndex;
#else
typedef uint GroupIndex;
#endif

#ifdef POCL_DEVICE_ADDRESS_BITS
// A condition that is tested on both sides of a barrier. PoCL aborts if the optimiser has copied
// the barrier into the branches.
typedef volatile bool GroupFlag;
#else
typedef bool GroupFlag;
#endif

// Shares the indices below `count` among the threads of a group.
#define FOR_GROUP(index, count)                                                                    \
    for (GroupIndex index = get_local_id(0); index < (count); index += MAX_THREADS)
