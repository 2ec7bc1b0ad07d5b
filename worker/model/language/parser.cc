#include "worker/model/language/parser.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/alternatives.h"
#include "worker/model/language/autos.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/tokens.h"
#include "worker/model/language/well_formed.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

bool HasTilde(const Token& token) {
  return token.kind == Token::Kind::kWord && absl::StrContains(token.text, '~');
}

// Recursive descent over the grammar in parser.h. Each Parse method starts at its first token, and
// stops just past its last.
class Parser {
 public:
  Parser(absl::string_view source, std::vector<Token> tokens)
      : source_(source), tokens_(std::move(tokens)) {}

  absl::StatusOr<v1::ModelSpec> ParseAll() {
    v1::ModelSpec spec;
    EMFOLD_RETURN_IF_ERROR(ParseNode(spec, 1));
    if (Peek().kind != Token::Kind::kEnd) return Expected("the end of the model");
    for (const OpenSetting& open : open_settings_)
      MutableScalar(*open.node, *open.setting) = open.text;
    return spec;
  }

 private:
  // For the first token of each argument that has been parsed, the token after its last.
  using Ends = absl::flat_hash_map<size_t, size_t>;

  // A setting that lists alternatives. Until the text ends, its node holds the first of them,
  // because that decides which parameters the node has.
  struct OpenSetting {
    v1::ModelSpec* node;
    const Setting* setting;
    std::string text;
  };

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& Take() { return tokens_[next_++]; }

  bool TakeIf(char sign) {
    if (!Peek().Is(sign)) return false;
    ++next_;
    return true;
  }

  absl::Status Error(absl::string_view message) const {
    return ErrorAt(source_, Peek().position, message);
  }

  // A column's name may hold a tilde, so this counts only where the text is wrong anyway.
  bool IsAtFormula() const {
    return HasTilde(Peek()) || (Peek().IsName() && HasTilde(Peek(1))) ||
           (Peek().IsName() && next_ > 0 && HasTilde(tokens_[next_ - 1]));
  }

  absl::Status Expected(absl::string_view what, absl::string_view advice = "") const {
    if (IsAtFormula()) return Error(kFormulaHint);
    if (Peek().text == "c" && Peek(1).Is('(')) advice = "; write c(1, 2) as [1, 2]";
    const bool at_end = Peek().kind == Token::Kind::kEnd;
    return Error(absl::StrCat("expected ", what, ", but ", at_end ? "the text ends" : "found ",
                              at_end ? "" : Quoted(Peek().text), advice));
  }

  // Items between commas, then the closing sign. A comma may follow the last item.
  template <typename ParseItem>
  absl::Status ParseList(char closing, ParseItem parse_item) {
    do {
      EMFOLD_RETURN_IF_ERROR(parse_item());
    } while (TakeIf(',') && !Peek().Is(closing));
    if (TakeIf(closing)) return absl::OkStatus();
    return Expected(absl::StrCat("\",\" or ", Quoted({&closing, 1})),
                    Peek().IsName() ? "; a name with spaces needs quotes" : "");
  }

  absl::Status ParseNode(v1::ModelSpec& spec, int depth) {
    if (depth > kMaxDepth) return Error(absl::StrCat("models nest at most ", kMaxDepth, " deep"));
    if (Peek().kind != Token::Kind::kWord) return Expected("a model, such as gaussian(x)");
    if (Peek().text == kAuto) return ParseAuto(spec);
    const absl::StatusOr<const Family*> family = FindFamilyOrHint(Peek().text);
    if (!family.ok()) {
      const bool is_meant_as_family =
          Peek(1).Is('(') || AdviceOn(Peek().text, FamilyGuesses()).has_value();
      if (is_meant_as_family && !IsAtFormula()) return Error(family.status().message());
      return Expected("a model, such as gaussian(x)",
                      CountOf(Peek().text) > 0
                          ? "; a number of components comes first, as in mixture(3, gaussian(x))"
                          : "");
    }
    spec.set_family(Take().text);
    if (!in_length_ || (*family)->has_children()) {
      if (TakeIf('(')) return ParseArguments(**family, spec, depth);
      return Expected("\"(\"", "; a model names its columns, as in mixture(3, gaussian(x))");
    }
    if (TakeIf('(') && !TakeIf(')')) EMFOLD_RETURN_IF_ERROR(ParseArguments(**family, spec, depth));
    if (spec.columns().empty()) spec.add_columns()->set_name(kLengthColumn);
    return absl::OkStatus();
  }

  absl::Status ParseAuto(v1::ModelSpec& spec) {
    spec.set_family(Take().text);
    if (!TakeIf('(') || TakeIf(')')) return absl::OkStatus();
    return ParseList(')', [&]() -> absl::Status {
      if (!Peek().IsName()) return Expected("a column");
      if (Peek(1).Is('(') || Peek(1).Is('=')) return Error(kAutoTakesColumns);
      TakeColumn(*spec.add_columns());
      return absl::OkStatus();
    });
  }

  absl::Status ParseArguments(const Family& family, v1::ModelSpec& spec, int depth) {
    EMFOLD_ASSIGN_OR_RETURN(const Ends parsed, ParseStructureFirst(family, spec, depth));
    absl::flat_hash_set<std::string> settings;
    return ParseList(')', [&] {
      if (!Peek(1).Is('=')) return ParsePositional(family, spec, depth);
      if (!settings.insert(Peek().text).second) {
        return Error(absl::StrCat(Quoted(Peek().text), " is given twice"));
      }
      const auto end = parsed.find(next_);
      if (end == parsed.end()) return ParseKeyword(family, spec, depth);
      next_ = end->second;
      return absl::OkStatus();
    });
  }

  // given=, lags= and factors= decide which parameters a node has, and may follow their starting
  // values. So this looks ahead for them among the node's arguments, and then returns to where it
  // began.
  absl::StatusOr<Ends> ParseStructureFirst(const Family& family, v1::ModelSpec& spec, int depth) {
    Ends ends;
    const size_t first = next_;
    for (int open = 0; open >= 0 && Peek().kind != Token::Kind::kEnd;) {
      const size_t start = next_;
      const std::string& name = Peek().text;
      const bool is_structure =
          name == kGivenSetting || name == kLagsSetting || name == kFactorsSetting;
      if (open == 0 && Peek(1).Is('=') && is_structure && family.takes(name)) {
        next_ += 2;
        EMFOLD_RETURN_IF_ERROR(ParseValue({.name = name, .row = FindSetting(name)}, spec, depth));
        ends[start] = next_;
        continue;
      }
      const Token& token = Take();
      if (token.Is('(') || token.Is('[')) ++open;
      if (token.Is(')') || token.Is(']')) --open;
    }
    next_ = first;
    return ends;
  }

  absl::Status ParseLength(v1::ModelSpec& spec, int depth) {
    if (spec.children().empty())
      return Error("the model of the steps comes first, and then length=");
    const bool was_in_length = std::exchange(in_length_, true);
    absl::Status status = ParseNode(*spec.add_children(), depth + 1);
    in_length_ = was_in_length;
    return status;
  }

  absl::Status ParsePositional(const Family& family, v1::ModelSpec& spec, int depth) {
    const bool is_model = Peek(1).Is('(') || (in_length_ && FindFamily(Peek().text).ok()) ||
                          (family.has_children() && Peek().text == kAuto);
    if (family.takes_count() && !spec.has_count() && spec.children().empty() &&
        spec.columns().empty() && Peek().kind == Token::Kind::kWord && !is_model) {
      return ParseCount(family, spec);
    }
    if (family.takes_length() && !spec.children().empty()) {
      return Error(absl::StrCat(
          family.name, " takes one model; join several with record(...), or write length=..."));
    }
    return family.has_children() ? ParseNode(*spec.add_children(), depth + 1)
                                 : ParseColumn(family, spec);
  }

  absl::Status ParseCount(const Family& family, v1::ModelSpec& spec) {
    const std::pair<std::string, std::string> ends =
        absl::StrSplit(Peek().text, absl::MaxSplits("..", 1));
    if (absl::StrContains(Peek().text, "..")) spec.set_max_count(CountOf(ends.second));
    const int count = CountOf(ends.first);
    // R writes a range as 1:6.
    if (absl::StrContains(Peek().text, ':') ||
        (spec.has_max_count() && (count == 0 || spec.max_count() < count))) {
      return Expected("a range of counts from low to high, such as 1..6");
    }
    if (count == 0) {
      return Expected(family.has_children() ? "a model, or a whole number of components from 1 up"
                                            : "a whole number of topics from 1 up");
    }
    Take();
    spec.set_count(count);
    return absl::OkStatus();
  }

  absl::Status ParseColumn(const Family& family, v1::ModelSpec& spec) {
    if (!Peek().IsName()) return Expected("a column");
    if (IsRegression(spec) && !spec.columns().empty() && IsAtFactor()) {
      v1::Predictor& factor = *spec.add_given();
      EMFOLD_RETURN_IF_ERROR(ParsePredictor(factor));
      *spec.add_columns() = factor.column();
      return absl::OkStatus();
    }
    if (Peek(1).Is('(')) {
      return Error(absl::StrCat(family.name,
                                " takes columns, not models; join models with "
                                "record(...), or put a name with brackets in quotes"));
    }
    // Such a family needs two columns, so y~x alone cannot be a column's name.
    if (IsRegression(spec) && spec.columns().empty() && HasTilde(Peek()) && Peek(1).Is(')') &&
        !absl::StrContains(Peek().text, '*')) {
      return Error(kFormulaHint);
    }
    TakeColumn(*spec.add_columns());
    return absl::OkStatus();
  }

  void TakeColumn(v1::ColumnSelector& column) {
    column.set_is_pattern(Peek().kind == Token::Kind::kWord && absl::StrContains(Peek().text, '*'));
    column.set_name(Take().text);
  }

  bool IsAtFactor() const { return Peek().text == "factor" && Peek(1).Is('('); }

  absl::Status ParsePredictor(v1::Predictor& predictor) {
    predictor.set_is_factor(IsAtFactor());
    if (predictor.is_factor()) next_ += 2;
    if (!Peek().IsName()) return Expected("a column");
    if (Peek(1).Is('(')) {
      return Error(
          "a predictor is a column or factor(column), and several go in brackets, as in "
          "given=[a, b]; add any other function of a column to the data");
    }
    TakeColumn(*predictor.mutable_column());
    return !predictor.is_factor() || TakeIf(')') ? absl::OkStatus() : Expected("\")\"");
  }

  // Whether a keyword that names both a parameter and a setting, as `initial` does, is the setting.
  bool IsAtWordFor(const Family& family) const {
    return family.takes(Peek().text) && Peek(2).IsName() && std::isnan(ParseNumber(Peek(2).text)) &&
           !Peek(3).Is('(');
  }

  // name=value, which is a setting or a parameter's starting value.
  absl::Status ParseKeyword(const Family& family, v1::ModelSpec& spec, int depth) {
    if (!Peek().IsName()) return Expected("a name");
    const std::string& name = Peek().text;
    std::vector<std::string> known = ParameterNames(spec);
    if (std::ranges::count(known, name) > 0 && !IsAtWordFor(family)) {
      if (const auto hint = DerivedHint(spec, name)) return Error(*hint);
      next_ += 2;
      return ParseArray(name, *spec.add_parameters());
    }
    for (const NodeSetting& setting : SettingsOf(family, spec)) {
      if (setting.row->is_positional) continue;
      if (setting.name == name) {
        next_ += 2;
        return ParseValue(setting, spec, depth);
      }
      known.push_back(setting.name);
    }
    return Error(absl::StrCat(family.name, " has no setting ", Quoted(name), "; ",
                              SettingHint(spec, name, known)));
  }

  absl::Status ParseValue(const NodeSetting& setting, v1::ModelSpec& spec, int depth) {
    const Setting& row = *setting.row;
    switch (row.type->shape) {
      case ValueType::Shape::kScalar:
        if (ListsAlternatives(row, Peek().text)) return ParseAlternatives(row, spec);
        return ParseScalar(row, spec, MutableScalar(spec, row));
      case ValueType::Shape::kList: {
        const auto parse_item = [&] {
          return ParseScalar(row, spec, *MutableList(spec, row).Add());
        };
        return TakeIf('[') ? ParseList(']', parse_item) : parse_item();
      }
      case ValueType::Shape::kArray:
        return ParseArray(setting.name, *spec.add_priors());
      case ValueType::Shape::kPredictors: {
        const auto parse_item = [&] { return ParsePredictor(*spec.add_given()); };
        if (!TakeIf('[')) return parse_item();
        return TakeIf(']') ? absl::OkStatus() : ParseList(']', parse_item);
      }
      case ValueType::Shape::kModel:
        break;
    }
    return ParseLength(spec, depth);
  }

  absl::Status ParseAlternatives(const Setting& setting, v1::ModelSpec& spec) {
    const size_t position = Peek().position;
    std::string text;
    if (TakeIf('[')) {
      std::vector<std::string> items;
      const auto parse_item = [&] { return ParseScalar(setting, spec, items.emplace_back()); };
      EMFOLD_RETURN_IF_ERROR(ParseList(']', parse_item));
      text = absl::StrCat("[", absl::StrJoin(items, ", "), "]");
    } else {
      text = Take().text;
    }
    const absl::StatusOr<std::vector<std::string>> values = ReadAlternatives(setting, text);
    if (!values.ok()) return ErrorAt(source_, position, values.status().message());
    MutableScalar(spec, setting) = values->front();
    open_settings_.push_back({.node = &spec, .setting = &setting, .text = std::move(text)});
    return absl::OkStatus();
  }

  absl::Status ParseScalar(const Setting& setting, const v1::ModelSpec& spec, std::string& text) {
    if (!Peek().IsName() || !setting.type->read(Peek().text))
      return Expected(setting.type->description);
    const absl::Status status = CheckChoice(spec, setting, Peek().text);
    if (!status.ok()) return Error(status.message());
    text = Take().text;
    return absl::OkStatus();
  }

  absl::Status ParseArray(const std::string& name, v1::Parameter& array) {
    array.set_name(name);
    return ParseNumbers(array, 0);
  }

  // The first number fixes how many axes there are, and the first list on each axis its length.
  absl::Status ParseNumbers(v1::Parameter& parameter, int axis) {
    const bool first = parameter.values().empty();
    if (first ? !Peek().Is('[') : axis == parameter.shape_size()) {
      const double number = ParseNumber(Peek().text);
      if (Peek().kind != Token::Kind::kWord || !std::isfinite(number)) return Expected("a number");
      Take();
      parameter.add_values(number);
      return absl::OkStatus();
    }
    if (axis == kMaxDepth) return Error(absl::StrCat("lists nest at most ", kMaxDepth, " deep"));
    const size_t opening = Peek().position;
    if (!TakeIf('[')) return Expected("a list like the one before");
    if (first) parameter.add_shape(0);
    int length = 0;
    EMFOLD_RETURN_IF_ERROR(ParseList(']', [&] {
      ++length;
      return ParseNumbers(parameter, axis + 1);
    }));
    if (first) parameter.set_shape(axis, length);
    if (length == parameter.shape(axis)) return absl::OkStatus();
    return ErrorAt(source_, opening,
                   absl::StrCat("this list has length ", length, ", but the one before has ",
                                parameter.shape(axis)));
  }

  absl::string_view source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  // Whether the parser is inside the value of length=.
  bool in_length_ = false;
  std::vector<OpenSetting> open_settings_;
};

}  // namespace

absl::StatusOr<v1::ModelSpec> ParseSpec(absl::string_view source) {
  if (source.size() > kMaxSpecTextBytes) {
    return BadInput("the model's text is over the limit of ", kMaxSpecTextBytes >> 20U,
                    " MiB; use counts and patterns, or give its values with --init-from");
  }
  EMFOLD_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenise(source));
  return Parser(source, std::move(tokens)).ParseAll();
}

}  // namespace emfold
