emfold_library(emfold_kernels
  SOURCES centred.cc chain.cc elementwise.cc instruction_set.cc products.cc softmax.cc tables.cc
          topics.cc
  PRIVATE hwy::hwy)
# Register tiles need vectors of a known size, so Arm CPUs with SVE use NEON. SSSE3 and AVX3_DL add
# nothing for doubles.
target_compile_definitions(emfold_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_SSSE3|HWY_AVX3_DL)")
