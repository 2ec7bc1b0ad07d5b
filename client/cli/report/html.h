// Markup that text can enter only by being escaped.
#ifndef EMFOLD_CLIENT_CLI_REPORT_HTML_H_
#define EMFOLD_CLIENT_CLI_REPORT_HTML_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace emfold {

class Html {
 public:
  using Attributes = std::vector<std::pair<const char*, std::string>>;

  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): any text is safe to put in a page this way.
  Html(absl::string_view text);
  Html(const std::string& text) : Html(absl::string_view(text)) {}
  Html(const char* text) : Html(absl::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  static Html Tag(const char* name, const Html& content, const Attributes& attributes = {});
  // A whole page, which may load nothing and run nothing.
  static std::string Page(absl::string_view title, const char* style, const Html& body);

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html left, const Html& right) { return left += right; }
  bool empty() const { return markup_.empty(); }

 private:
  std::string markup_;
};

using HtmlRows = std::vector<std::vector<Html>>;

// The header may be empty. The page's style knows each `kind`.
Html Table(const std::vector<Html>& header, const HtmlRows& rows, const char* kind);
// Empty if the content is.
Html Section(const char* title, const Html& content);
Html Remark(const Html& text);

// A bar of coloured stretches, each a share of its full width.
Html StackedBar(const std::vector<std::pair<double, std::string>>& stretches);

std::string ColourOf(int component);
// A dot of the component's colour, and its name.
Html Legend(int component, const std::string& name);

std::string Percent(double share);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_HTML_H_
