emfold_library(emfold_base
  SOURCES checksum.cc cores.cc memory.cc strand.cc thread_pool.cc
  USES emfold_support absl::flat_hash_map absl::flat_hash_set absl::synchronization
       Boost::headers Threads::Threads
  PRIVATE PkgConfig::xxhash)
