// Tells from a column's name what its cells may be. The rules of `auto` act on this only if the
// cells agree.
#ifndef EMFOLD_SERVER_FIT_AUTO_COLUMN_NAMES_H_
#define EMFOLD_SERVER_FIT_AUTO_COLUMN_NAMES_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace emfold {

enum class NameKind : uint8_t { kOther, kIdentifier, kCode, kPostcode, kPhone, kTime };

// The end of a name decides: "home_phone" holds phone numbers, and "phone_calls" does not.
NameKind KindOfName(absl::string_view name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_COLUMN_NAMES_H_
