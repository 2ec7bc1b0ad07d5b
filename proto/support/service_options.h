#ifndef EMFOLD_PROTO_SUPPORT_SERVICE_OPTIONS_H_
#define EMFOLD_PROTO_SUPPORT_SERVICE_OPTIONS_H_

#include <string>

namespace emfold {

// What `emfold serve` passes on to `emfold-server`.
struct ServiceOptions {
  std::string listen = "127.0.0.1:50051";
  std::string metrics_listen = "127.0.0.1:9464";
  std::string state_dir;
  std::string data_root;
  // 0 shares out the cores.
  int threads = 0;
};

}  // namespace emfold

#endif  // EMFOLD_PROTO_SUPPORT_SERVICE_OPTIONS_H_
