// Questions about a dataset's ReadOptions, for the service and its clients alike.
#ifndef EMFOLD_PROTO_CPP_SUPPORT_FORMATS_H_
#define EMFOLD_PROTO_CPP_SUPPORT_FORMATS_H_

#include "emfold/v1/dataset.pb.h"

namespace emfold {

inline bool IsGrouped(const v1::ReadOptions& options) {
  return options.one_sequence() || !options.group_by().empty();
}

inline bool IsJson(v1::ReadOptions::Format format) {
  return format == v1::ReadOptions::FORMAT_JSON_LINES ||
         format == v1::ReadOptions::FORMAT_JSON_ARRAY;
}

inline bool IsColumnar(v1::ReadOptions::Format format) {
  return format == v1::ReadOptions::FORMAT_PARQUET || format == v1::ReadOptions::FORMAT_ARROW;
}

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_FORMATS_H_
