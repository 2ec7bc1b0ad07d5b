#include "server/fit/auto/column_names.h"

#include <gtest/gtest.h>

namespace emfold {
namespace {

TEST(KindOfName, KnowsNamesOfThingsThatAreNoQuantities) {
  for (const char* name : {"ID", "PatientID", "userid", "patient_no", "Case #", "subject"})
    EXPECT_EQ(KindOfName(name), NameKind::kIdentifier) << name;
  for (const char* name : {"zip", "Post Code", "postal_code", "homeZipCode"})
    EXPECT_EQ(KindOfName(name), NameKind::kPostcode) << name;
  EXPECT_EQ(KindOfName("phone_number"), NameKind::kPhone);
  EXPECT_EQ(KindOfName("region_code"), NameKind::kCode);
  EXPECT_EQ(KindOfName("visit.date"), NameKind::kTime);
}

TEST(KindOfName, LeavesMeasurementsAlone) {
  for (const char* name : {"", "NO", "uric_acid", "lipid", "phone_calls", "number_of_patients",
                           "patient_age", "atomic_number", "body_mass_index", "customers"})
    EXPECT_EQ(KindOfName(name), NameKind::kOther) << name;
}

}  // namespace
}  // namespace emfold
