emfold_library(emfold_base
  SOURCES cores.cc thread_pool.cc
  USES emfold_support absl::flat_hash_map absl::flat_hash_set absl::synchronization
       Boost::headers Threads::Threads)
