// The kernels for tables of labels and for topics, against plain scalar code.
#include <array>
#include <utility>
#include <vector>

#include "tests/worker/kernels/cases.h"
#include "worker/kernels/tables.h"
#include "worker/kernels/topics.h"

namespace emfold::kernels {
namespace {

TEST(Kernels, Transpose) {
  ForEachCase([](int rows, int lines) {
    for (const auto& [height, width] : {std::pair(lines, rows - 1), std::pair(rows - 3, lines)}) {
      Lines from(height, 1);
      Lines before(width, 2);
      Lines after = before;
      Transpose(from.tile(), after.tile());
      ExpectIncreased(after, before, height,
                      [&](int j, int i) { return from[i][j] - before[j][i]; });
    }
  });
}

// Few enough that they repeat inside every square.
constexpr int kKeys = 5;

std::vector<int32_t> RandomKeys(int count) {
  std::vector<int32_t> keys(count);
  KeyedRandom random(count);
  for (int32_t& key : keys) key = static_cast<int32_t>(random() % kKeys);
  return keys;
}

TEST(Kernels, Lookups) {
  ForEachCase([](int padded, int lines) {
    const int rows = padded - lines;
    const std::vector<int32_t> keys = RandomKeys(rows);
    Lines table(kKeys, 1);
    Lines tile(lines, 2);
    Lines scores = tile;
    AddLookups(keys.data(), rows, table.tile(), scores.tile());
    ExpectIncreased(scores, tile, rows, [&](int k, int i) { return table[keys[i]][k]; });
    Lines counts = table;
    AccumulateLookups(keys.data(), rows, tile.tile(), counts.tile());
    ExpectIncreased(counts, table, lines, [&](int key, int k) {
      return Sum(rows, [&](int i) { return keys[i] == key ? tile[k][i] : 0; });
    });
  });
}

TEST(Kernels, LabelsOfSeveralColumns) {
  ForEachCase([](int rows, int lines) {
    constexpr std::array<int32_t, kKeys> kLineOfCode = {3, 0, 4, 3, 1};
    const int count = 1 + (lines % 3);
    const std::vector<int32_t> drawn = RandomKeys(count * rows);
    const std::vector<uint32_t> codes(drawn.begin(), drawn.end());
    const auto line_of = [&](int j, int i) {
      return (j * kKeys) + kLineOfCode[codes[(j * rows) + i]];
    };
    Lines tables(count * kKeys, 1);
    Lines counts = tables;
    std::vector<LabelColumn<const double>> of_tables;
    std::vector<LabelColumn<double>> of_counts;
    for (int j = 0; j < count; ++j) {
      const uint32_t* own = &codes[static_cast<size_t>(j) * rows];
      of_tables.push_back({.codes = own,
                           .line_of_code = kLineOfCode.data(),
                           .table = tables.tile().Lines(j * kKeys, kKeys)});
      of_counts.push_back({.codes = own,
                           .line_of_code = kLineOfCode.data(),
                           .table = counts.tile().Lines(j * kKeys, kKeys)});
    }
    Lines tile(lines, 2);
    Lines scores = tile;
    AddLabels(of_tables, rows, scores.tile());
    ExpectIncreased(scores, tile, rows, [&](int k, int i) {
      return Sum(count, [&](int j) { return tables[line_of(j, i)][k]; });
    });
    AccumulateLabels(of_counts, rows, tile.tile());
    ExpectIncreased(counts, tables, lines, [&](int line, int k) {
      return Sum(rows, [&](int i) { return line_of(line / kKeys, i) == line ? tile[k][i] : 0; });
    });
  });
}

TEST(Kernels, SparseProducts) {
  ForEachCase([](int terms, int width) {
    const std::vector<int32_t> keys = RandomKeys(terms);
    Lines given(2, 1);
    const SparseRow row = {.keys = keys.data(), .counts = given[0], .size = terms};
    Lines table(1, 2);
    Lines before(1, 3);
    Lines sums = before;
    AddSparseProduct(row, {.data = table[0], .lines = kKeys, .stride = width}, sums[0]);
    ExpectIncreased(sums, before, width, [&](int /*line*/, int k) {
      return Sum(terms, [&](int n) { return given[0][n] * table[0][(keys[n] * width) + k]; });
    });
    Lines counts = table;
    AccumulateSparse(row, given[1], {.data = counts[0], .lines = kKeys, .stride = width});
    ExpectIncreased(counts, table, kKeys * width, [&](int /*line*/, int at) {
      return given[1][at % width] *
             Sum(terms, [&](int n) { return keys[n] == at / width ? given[0][n] : 0; });
    });
  });
}

// By the definition, with the tail of the series as an integral.
double SlowDigamma(double x) {
  constexpr int kTerms = 20'000;
  const double end = x + kTerms;
  return std::log(end) - (0.5 / end) - (1 / (12 * end * end)) -
         Sum(kTerms, [x](int n) { return 1 / (x + n); });
}

TEST(Kernels, ExpDigamma) {
  ForEachCase([](int rows, int count) {
    // The smallest would all underflow without their common factor.
    const double least = rows == kRowGroup ? 1e-3 : rows - 47.9;
    Lines x(1, 1, least, rows == kRowGroup ? 1.1e-3 : 30 * least);
    Lines shares(1, 2);
    ExpDigamma(x[0], count, shares[0]);
    for (int k = 0; k < count; ++k) {
      EXPECT_NEAR(std::log(shares[0][k] / shares[0][0]),
                  SlowDigamma(x[0][k]) - SlowDigamma(x[0][0]), 2e-12);
    }
  });
}

TEST(Kernels, ExplainWords) {
  ForEachCase([](int rows, int lines) {
    Lines topics(lines, 1, 0, 1);
    for (int k = 0; k < lines; ++k) topics[k][2] = 0;
    Lines words(4, 2, 0, 1);
    ExplainWords(topics.tile(), words[3],
                 {.rows = rows, .counts = words[0], .mixed = words[1], .ratios = words[2]});
    for (int i = 0; i < rows; ++i) {
      EXPECT_NEAR(words[1][i], Sum(lines, [&](int k) { return words[3][k] * topics[k][i]; }),
                  1e-14);
      EXPECT_DOUBLE_EQ(words[2][i], words[0][i] / std::max(words[1][i], kTinyProbability));
    }
  });
}

}  // namespace
}  // namespace emfold::kernels
